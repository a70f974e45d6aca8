//! Building SSA form for one variable at a time. Only the phis that some use needs are created.

use inbounds_ir::{Block, DomTree, Function, HandleMap, Inst, Module, Opcode, Type, Value};

const NO_SITE: u32 = u32::MAX;

/// A block that defines the variable, or where definitions meet.
struct Site {
    block: Block,
    /// The last definition. The value of a store is read when it is needed, so it may be replaced in the meantime.
    last: Option<Inst>,
    is_join: bool,
    phi: Option<Inst>,
}

pub struct SsaBuilder<'a> {
    m: &'a Module,
    dom: &'a DomTree,
    /// The dominance frontiers, as linked lists: the first entry of each block, and each entry's block and successor.
    frontier_heads: HandleMap<Block, u32>,
    frontier_entries: Vec<(Block, u32)>,
    ty: Type,
    sites: Vec<Site>,
    site_of: HandleMap<Block, u32>,
    /// From which place in the dominator tree's preorder on which site is the nearest dominating one.
    spans: Vec<(usize, u32)>,
    /// The phis of the current variable.
    pub phis: Vec<Inst>,
    filled: usize,
}

impl<'a> SsaBuilder<'a> {
    pub fn new(m: &'a Module, f: &Function, dom: &'a DomTree) -> SsaBuilder<'a> {
        let mut heads = f.block_map(NO_SITE);
        let mut entries = Vec::<(Block, u32)>::new();
        for &block in dom.reverse_postorder().iter().filter(|&&block| !f.has_one_use(block)) {
            for predecessor in f.predecessors(block).filter(|&predecessor| dom.is_reachable(predecessor)) {
                let mut runner = Some(predecessor);
                while runner != dom.parent(block)
                    && let Some(current) = runner
                {
                    let head = &mut heads[current];
                    if entries.get(*head as usize).is_some_and(|entry| entry.0 == block) {
                        break;
                    }
                    entries.push((block, std::mem::replace(head, entries.len() as u32)));
                    runner = dom.parent(current);
                }
            }
        }
        SsaBuilder {
            m,
            dom,
            frontier_heads: heads,
            frontier_entries: entries,
            ty: Type::VOID,
            sites: Vec::new(),
            site_of: f.block_map(NO_SITE),
            spans: Vec::new(),
            phis: Vec::new(),
            filled: 0,
        }
    }

    fn site(&mut self, block: Block) -> &mut Site {
        if self.site_of[block] == NO_SITE {
            self.site_of[block] = self.sites.len() as u32;
            self.sites.push(Site { block, last: None, is_join: false, phi: None });
        }
        &mut self.sites[self.site_of[block] as usize]
    }

    /// Starts a variable, defined by stores or phis in reachable blocks. Of several definitions in one block, the last counts.
    pub fn start(&mut self, ty: Type, definitions: impl Iterator<Item = (Block, Inst)>) {
        self.sites.drain(..).for_each(|site| self.site_of[site.block] = NO_SITE);
        self.phis.clear();
        self.ty = ty;
        self.filled = 0;
        definitions.for_each(|(block, definition)| self.site(block).last = Some(definition));
        let mut next = 0;
        while let Some(site) = self.sites.get(next) {
            let mut entry = self.frontier_heads[site.block];
            while let Some(&(block, following)) = self.frontier_entries.get(entry as usize) {
                self.site(block).is_join = true;
                entry = following;
            }
            next += 1;
        }
        self.index_sites();
    }

    fn index_sites(&mut self) {
        let dom = self.dom;
        self.sites.sort_unstable_by_key(|site| dom.preorder_index(site.block));
        self.spans.clear();
        let mut open = smallvec::SmallVec::<[(usize, u32); 16]>::new();
        for index in 0..=self.sites.len() {
            let block = self.sites.get(index).map(|site| site.block);
            let start = block.map_or(usize::MAX, |block| dom.preorder_index(block));
            while let Some(&(end, _)) = open.last().filter(|span| span.0 <= start) {
                open.pop();
                self.spans.push((end, open.last().map_or(NO_SITE, |span| span.1)));
            }
            if let Some(block) = block {
                self.site_of[block] = index as u32;
                self.spans.push((start, index as u32));
                open.push((start + dom.subtree(block).len(), index as u32));
            }
        }
    }

    fn phi_of(&mut self, f: &mut Function, site: u32) -> Value {
        let site = &mut self.sites[site as usize];
        let phi = site.phi.get_or_insert_with(|| {
            let phi = f.insert_phi(site.block, self.ty, &[]);
            self.phis.push(phi);
            phi
        });
        (*phi).into()
    }

    pub fn value_at_end(&mut self, f: &mut Function, block: Block) -> Value {
        if !self.dom.is_reachable(block) {
            return self.m.poison(self.ty);
        }
        let span = self.spans.partition_point(|span| span.0 <= self.dom.preorder_index(block));
        let site = span.checked_sub(1).map_or(NO_SITE, |span| self.spans[span].1);
        match self.sites.get(site as usize).map(|site| site.last) {
            None => self.m.undef(self.ty),
            Some(Some(phi)) if f.opcode(phi) == Opcode::Phi => phi.into(),
            Some(Some(store)) => f.stored_value(store),
            Some(None) => self.phi_of(f, site),
        }
    }

    /// For a reachable block.
    pub fn value_at_start(&mut self, f: &mut Function, block: Block) -> Value {
        let site = self.site_of[block];
        if self.sites.get(site as usize).is_some_and(|site| site.is_join) {
            return self.phi_of(f, site);
        }
        match self.dom.parent(block) {
            Some(parent) => self.value_at_end(f, parent),
            None => self.m.undef(self.ty),
        }
    }

    /// Gives the new phis their operands. Until then they have none.
    pub fn finish(&mut self, f: &mut Function) {
        let mut operands = Vec::new();
        while let Some(&phi) = self.phis.get(self.filled) {
            self.filled += 1;
            operands.clear();
            operands.extend(f.predecessors(f.block_of(phi)).flat_map(|block| [block.into(), Value::NONE]));
            operands.reverse();
            for pair in operands.chunks_exact_mut(2) {
                pair[0] = self.value_at_end(f, pair[1].as_block().expect("a predecessor"));
            }
            f.push_operands(phi, &operands);
        }
    }
}
