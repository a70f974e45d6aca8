//! Natural loops: the cycles that are entered through one block, their header.

use inbounds_ir::{Block, DomTree, Field, Function, Handle, HandleMap, Inst, Module, Opcode, Sym, Value};
use smallvec::SmallVec;

const NONE: u32 = u32::MAX;
/// How many values of an exit's condition are looked at.
const TEST_BUDGET: usize = 20;

/// Loops are numbered so that each is directly followed by those inside it. Siblings are in reverse postorder.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Loop(u32);

impl Handle for Loop {
    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    /// One past the last loop inside this one.
    end: u32,
}

pub struct Loops {
    loops: HandleMap<Loop, LoopData>,
    innermost: HandleMap<Block, u32>,
    /// The blocks, sorted by their innermost loop, and where those of each loop start.
    blocks: Vec<Block>,
    starts: HandleMap<Loop, usize>,
}

/// A loop while the nest is being found, from the inside out.
struct Found {
    header: Block,
    parent: u32,
    /// Leads towards the outermost loop found so far.
    shortcut: u32,
    size: u32,
}

fn outermost(found: &mut [Found], mut index: u32) -> u32 {
    while found[index as usize].shortcut != index {
        let next = found[found[index as usize].shortcut as usize].shortcut;
        found[index as usize].shortcut = next;
        index = next;
    }
    index
}

impl Loops {
    pub fn new(f: &Function, dom: &DomTree) -> Loops {
        let mut found = Vec::<Found>::new();
        let mut innermost = f.block_map(NONE);
        let predecessors = |block| f.predecessors(block).filter(|&from| dom.is_reachable(from));
        let mut pending = Vec::new();
        for &header in dom.reverse_postorder().iter().rev() {
            pending.extend(predecessors(header).filter(|&from| dom.dominates(header, from)));
            if pending.is_empty() {
                continue;
            }
            let own = found.len() as u32;
            found.push(Found { header, parent: NONE, shortcut: own, size: 1 });
            innermost[header] = own;
            while let Some(block) = pending.pop() {
                if innermost[block] == NONE {
                    innermost[block] = own;
                    pending.extend(predecessors(block));
                    continue;
                }
                let inner = outermost(&mut found, innermost[block]) as usize;
                if inner != own as usize {
                    found[inner].parent = own;
                    found[inner].shortcut = own;
                    found[own as usize].size += found[inner].size;
                    pending.extend(predecessors(found[inner].header));
                }
            }
        }
        Loops::numbered(&found, innermost, dom)
    }

    fn numbered(found: &[Found], mut innermost: HandleMap<Block, u32>, dom: &DomTree) -> Loops {
        let unplaced = |entry: &Found| LoopData { header: entry.header, parent: None, depth: 1, end: 0 };
        let mut loops = HandleMap::from(found.iter().map(unplaced).collect::<Vec<_>>());
        let mut numbers = vec![0; found.len()];
        let mut next_free = vec![0; found.len()];
        let mut next_outermost = 0;
        for (index, entry) in found.iter().enumerate().rev() {
            let parent = numbers.get(entry.parent as usize).copied().map(Loop);
            let free = next_free.get_mut(entry.parent as usize).unwrap_or(&mut next_outermost);
            let number = std::mem::replace(free, *free + entry.size);
            numbers[index] = number;
            next_free[index] = number + 1;
            let depth = parent.map_or(1, |parent| loops[parent].depth + 1);
            loops[Loop(number)] = LoopData { header: entry.header, parent, depth, end: number + entry.size };
        }
        for index in innermost.values_mut() {
            if *index != NONE {
                *index = numbers[*index as usize];
            }
        }
        let home = |&block: &Block| innermost[block];
        let mut blocks: Vec<Block> =
            dom.reverse_postorder().iter().copied().filter(|block| home(block) != NONE).collect();
        blocks.sort_by_key(home);
        let starts: Vec<usize> =
            (0..=found.len() as u32).map(|number| blocks.partition_point(|block| home(block) < number)).collect();
        Loops { loops, innermost, blocks, starts: starts.into() }
    }

    pub fn count(&self) -> usize {
        self.loops.values().len()
    }

    /// Each loop comes ahead of those inside it.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        (0..self.loops.values().len() as u32).map(Loop)
    }

    /// `outer`, then all loops inside it.
    pub fn nest(&self, outer: Loop) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        (outer.0..self.loops[outer].end).map(Loop)
    }

    /// The innermost loop around a block.
    pub fn of(&self, block: Block) -> Option<Loop> {
        self.innermost.get(block).filter(|&&index| index != NONE).map(|&index| Loop(index))
    }

    pub fn header(&self, of: Loop) -> Block {
        self.loops[of].header
    }

    pub fn parent(&self, of: Loop) -> Option<Loop> {
        self.loops[of].parent
    }

    /// 1 for an outermost loop.
    pub fn depth(&self, of: Loop) -> usize {
        self.loops[of].depth as usize
    }

    /// Every loop encloses itself.
    pub fn encloses(&self, outer: Loop, inner: Loop) -> bool {
        (outer.0..self.loops[outer].end).contains(&inner.0)
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        self.of(block).is_some_and(|inner| self.encloses(outer, inner))
    }

    /// Whether a value is computed inside the loop.
    pub fn defines(&self, f: &Function, outer: Loop, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| self.contains(outer, f.block_of(inst)))
    }

    /// The header and the loop's own blocks in reverse postorder, then those of the loops inside.
    pub fn blocks(&self, of: Loop) -> &[Block] {
        &self.blocks[self.starts[of]..self.starts[Loop(self.loops[of].end)]]
    }

    /// The sources of the back edges, once for each edge.
    pub fn latches(&self, f: &Function, of: Loop) -> impl Iterator<Item = Block> {
        f.predecessors(self.header(of)).filter(move |&from| self.contains(of, from))
    }

    /// Whether a latch also has the back edge of a loop inside. Its `!llvm.loop` is then about that one.
    pub fn closes_inner_loop(&self, f: &Function, of: Loop, latch: Block) -> bool {
        f.successors(latch).any(|to| {
            self.of(to).is_some_and(|inner| {
                inner != of && self.header(inner) == to && self.encloses(of, inner) && self.contains(inner, latch)
            })
        })
    }

    /// The only block with a back edge.
    pub fn latch(&self, f: &Function, of: Loop) -> Option<Block> {
        only(self.latches(f, of))
    }

    /// The only block from which the loop is entered.
    pub fn entering_block(&self, f: &Function, of: Loop) -> Option<Block> {
        only(f.predecessors(self.header(of)).filter(|&from| !self.contains(of, from)))
    }

    /// The entering block, if it does nothing but jump to the header.
    pub fn preheader(&self, f: &Function, of: Loop) -> Option<Block> {
        self.entering_block(f, of).filter(|&block| f.jump_target(block).is_some())
    }

    pub fn is_exiting(&self, f: &Function, of: Loop, block: Block) -> bool {
        f.successors(block).any(|to| !self.contains(of, to))
    }

    /// A guess at whether the branch of a block depends only on counters and invariants.
    pub fn tests_counter(&self, f: &Function, of: Loop, block: Block) -> bool {
        let Some(branch) = f.branch(block) else { return false };
        let mut pending = SmallVec::<[Value; 8]>::from_slice(&[branch.condition]);
        for _ in 0..TEST_BUDGET {
            let Some(value) = pending.pop() else { return true };
            let Some(inst) = value.as_inst() else { continue };
            if !self.contains(of, f.block_of(inst)) {
                continue;
            }
            match f.opcode(inst) {
                Opcode::Phi if f.operands(inst).len() == 2 => pending.push(f.operand(inst, 0)),
                Opcode::Phi => {
                    let steps = |next| {
                        [Opcode::Add, Opcode::Sub, Opcode::Gep].into_iter().any(|opcode| {
                            f.defined_by(next, opcode).is_some_and(|step| {
                                f.operands(step).iter().filter(|&&operand| self.defines(f, of, operand)).count() == 1
                            })
                        })
                    };
                    if f.block_of(inst) != self.header(of) || !f.incoming(inst).take(2).any(|(next, _)| steps(next)) {
                        return false;
                    }
                }
                opcode if opcode.is_pure() => pending.extend_from_slice(f.operands(inst)),
                _ => return false,
            }
        }
        false
    }

    /// The blocks of the loop that have an edge out of it.
    pub fn exiting_blocks(&self, f: &Function, of: Loop) -> impl Iterator<Item = Block> {
        self.blocks(of).iter().copied().filter(move |&block| self.is_exiting(f, of, block))
    }

    /// The blocks outside the loop that it has an edge to, each once.
    pub fn exit_blocks(&self, f: &Function, of: Loop) -> SmallVec<[Block; 4]> {
        let mut seen = rustc_hash::FxHashSet::default();
        let targets = self.blocks(of).iter().flat_map(|&block| f.successors(block));
        targets.filter(|&to| !self.contains(of, to) && seen.insert(to)).collect()
    }
}

/// The name of an entry of `!llvm.loop`.
pub fn property_name(m: &Module, property: Field) -> Option<&[u8]> {
    Some(m.text(m.node(property.as_node()?).fields.first()?.as_str()?))
}

/// Whether a branch says that the loop which it closes must make progress.
pub fn must_progress(m: &Module, f: &Function, branch: Inst) -> bool {
    let Some(properties) = f.attachment(m, branch, Sym::LOOP) else { return false };
    m.node(properties).fields.iter().any(|&field| property_name(m, field) == Some(b"llvm.loop.mustprogress"))
}

/// The item that all items are equal to.
pub(crate) fn only<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}
