//! Which values are live across a suspend point.

use inbounds_analysis::pointer::is_static_alloca;
use inbounds_ir::{Block, DomTree, Function, HandleMap, HandleSet, Inst, Module, Opcode, Value};
use rustc_hash::FxHashSet;

use super::shape::Suspend;

/// The control flow of a coroutine once it has been resumed.
pub struct Flow {
    ramp_only: FxHashSet<(Block, Block)>,
    /// The number of the suspend point that each block goes on from.
    resumes: HandleMap<Block, Option<usize>>,
    suspending: HandleSet<Block>,
    resumed: HandleSet<Block>,
    past_end: HandleSet<Block>,
}

fn reachable(f: &Function, mut pending: Vec<Block>, has_edge: impl Fn(Block, Block) -> bool) -> HandleSet<Block> {
    let mut reached = f.block_set();
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            pending.extend(f.successors(block).filter(|&next| has_edge(block, next)));
        }
    }
    reached
}

impl Flow {
    pub fn new(f: &Function, suspends: &[Suspend], ramp_only: FxHashSet<(Block, Block)>) -> Flow {
        let mut resumes = f.block_map(None);
        let mut suspending = f.block_set();
        for (number, point) in suspends.iter().enumerate() {
            resumes[point.resume] = Some(number);
            suspending.insert(f.block_of(point.call));
        }
        let starts = suspends.iter().map(|point| point.resume).collect();
        let resumed = reachable(f, starts, |from, to| !ramp_only.contains(&(from, to)));
        let past_end = reachable(f, ramp_only.iter().map(|edge| edge.1).collect(), |_, _| true);
        Flow { ramp_only, resumes, suspending, resumed, past_end }
    }

    /// Whether a block can run in another part than the ramp.
    pub fn is_resumed(&self, block: Block) -> bool {
        self.resumed.contains(block)
    }

    /// Whether a block runs only in the ramp, and at a time when the frame may be gone.
    pub fn is_past_end(&self, block: Block) -> bool {
        self.past_end.contains(block) && !self.is_resumed(block)
    }

    pub fn ends_in_suspend(&self, block: Block) -> bool {
        self.suspending.contains(block)
    }

    /// The successors of a block, without the way out of a suspend point.
    pub fn continuations(&self, f: &Function, block: Block) -> impl Iterator<Item = Block> {
        f.successors(block).filter(move |&next| !self.ends_in_suspend(block) || self.resumes[next].is_some())
    }

    /// The suspend points after which the start of one of these blocks can be reached, along no block that `stops`.
    pub fn suspends_before(&self, f: &Function, mut pending: Vec<Block>, stops: impl Fn(Block) -> bool) -> Vec<usize> {
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        while let Some(block) = pending.pop() {
            if !self.is_resumed(block) || !seen.insert(block) {
                continue;
            }
            found.extend(self.resumes[block]);
            let leads_here = |&above: &Block| !stops(above) && !self.ramp_only.contains(&(above, block));
            pending.extend(f.predecessors(block).filter(leads_here));
        }
        found.sort_unstable();
        found
    }
}

/// The instructions that any part can compute anew at its start: fixed stack slots, and constant offsets from them
/// and from the frame. Each comes after its operands.
pub fn fixed_addresses(m: &Module, f: &Function, dom: &DomTree, begin: Inst) -> Vec<Inst> {
    let mut is_fixed = f.inst_set();
    is_fixed.insert(begin);
    let mut fixed = Vec::new();
    for inst in dom.reverse_postorder().iter().flat_map(|&block| f.insts(block)) {
        let is_offset = matches!(f.opcode(inst), Opcode::Gep | Opcode::BitCast | Opcode::AddrSpaceCast)
            && f.operand(inst, 0).as_inst().is_some_and(|base| is_fixed.contains(base))
            && f.operands(inst)[1..].iter().all(|index| index.is_constant());
        if is_offset || is_static_alloca(m, f, inst) {
            is_fixed.insert(inst);
            fixed.push(inst);
        }
    }
    fixed
}

/// A value that the frame must hold.
pub struct Crossing {
    pub value: Value,
    /// The suspend points at which it is live.
    pub suspends: Vec<usize>,
}

/// The block that a value is defined in.
pub fn home(f: &Function, value: Value) -> Block {
    value.as_inst().map_or(f.entry(), |inst| f.block_of(inst))
}

/// In the order of the text. The values that `is_exempt` names are left out.
pub fn crossing_values(f: &Function, flow: &Flow, is_exempt: impl Fn(Value) -> bool) -> Vec<Crossing> {
    let mut found = Vec::new();
    for value in (0..f.arg_count()).map(Value::arg).chain(f.all_insts().map(Value::from)) {
        let home = home(f, value);
        let needs: Vec<Block> = f.uses(value).map(|entry| f.use_block(entry)).filter(|&block| block != home).collect();
        if needs.is_empty() || is_exempt(value) {
            continue;
        }
        let suspends = flow.suspends_before(f, needs, |block| block == home);
        if !suspends.is_empty() {
            found.push(Crossing { value, suspends });
        }
    }
    found
}
