//! Register allocation, in one walk over the blocks in reverse postorder.
//!
//! The walk keeps track of what each register holds. When it needs one and none is free, it takes that of the variable
//! whose next use is furthest away, by an estimate that weighs each path with its probability (`distances`). So a
//! variable can change its place anywhere, and a call on a cold path costs the hot paths nothing.
//!
//! A block starts with the registers as its hottest predecessor leaves them, and a loop with those variables in
//! registers that it uses most (`entry`). Moves on the other edges make up the difference (`edges`). The variables that
//! a phi joins become one where their lives do not overlap (`coalesce`). A spilled variable is stored either where it
//! loses its register or where it is defined, whichever happens less often (`spills`).

mod check;
mod choice;
mod coalesce;
mod distances;
mod edges;
mod entry;
mod instruction;
mod liveness;
mod moves;
mod spills;
mod state;
mod usage;

use std::ops::Range;

use inbounds_ir::HandleMap;

use self::liveness::Liveness;
use self::state::{Registers, Snapshot};
use self::usage::Usage;
use crate::lists::Lists;
use crate::machine::{BlockId, Function, LoopId, Reg, RegSet, RegisterFile, Step, Var, span};
use crate::{Refusal, Settings};

/// The next use of a variable that has none.
const DEAD: u32 = u32::MAX;

/// An edge, by its source and its index there.
type EdgeId = (BlockId, u32);

struct Allocator<'a> {
    f: &'a mut Function,
    file: RegisterFile,
    optimizes: bool,
    live: Liveness,
    usage: Usage,
    predecessors: Lists<EdgeId>,
    loop_blocks: Lists<BlockId>,
    regs: Registers,
    /// The callee-saved registers that are paid for already.
    opened: RegSet,
    /// The register that each variable should return to.
    preferred: HandleMap<Var, Reg>,
    /// The registers that each loop begins with.
    loop_regs: HandleMap<LoopId, RegSet>,
    entries: HandleMap<BlockId, Snapshot>,
    exits: HandleMap<BlockId, Option<Snapshot>>,
    /// The index of the instruction that next uses each variable, or one past the block's end that stands for a distance.
    next_use: HandleMap<Var, u32>,
    /// The same for each operand, once its instruction has run.
    use_after: Vec<u32>,
    /// Zero between uses.
    weights: HandleMap<Var, f32>,
    spills: spills::Spills,
    block: BlockId,
    position: u32,
    steps: Vec<Step>,
}

/// Gives each operand a register and each block its steps. Blocks are added for the edges that need moves.
pub fn run(f: &mut Function, file: RegisterFile, settings: &Settings) -> Result<(), Refusal> {
    let edges = f
        .order
        .iter()
        .flat_map(|&from| (0..).zip(&f.blocks[from].edges).map(move |(index, edge)| (edge.to, (from, index))));
    let predecessors = Lists::group(f.block_count(), &edges.collect::<Vec<_>>());
    let mut live = Liveness::new(f, &predecessors);
    let selected_copies = settings.verifies.then(|| (f.copies.clone(), f.blocks.values().to_vec()));
    if settings.optimizes && !f.copies.is_empty() && !f.may_return_twice {
        coalesce::run(f, &mut live);
    }
    if settings.optimizes {
        distances::estimate(f, &mut live);
    }
    let usage = Usage::new(f, &mut live, settings.optimizes);
    let spills = spills::Spills::new(f);
    let mut allocator = Allocator {
        file,
        optimizes: settings.optimizes,
        live,
        usage,
        predecessors,
        loop_blocks: entry::loop_blocks(f),
        regs: Registers::new(f.var_count()),
        opened: RegSet::EMPTY,
        preferred: HandleMap::filled(f.var_count(), Reg::NONE),
        loop_regs: HandleMap::filled(f.loops.values().len(), RegSet::EMPTY),
        entries: HandleMap::filled(f.block_count(), Snapshot::EMPTY),
        exits: HandleMap::filled(f.block_count(), None),
        next_use: HandleMap::filled(f.var_count(), DEAD),
        use_after: vec![DEAD; f.operands.len()],
        weights: HandleMap::filled(f.var_count(), 0.0),
        spills,
        block: f.order[0],
        position: 0,
        steps: Vec::with_capacity(f.insts.len() + f.insts.len() / 2),
        f,
    };
    for index in 0..allocator.f.order.len() {
        allocator.allocate_block(allocator.f.order[index])?;
    }
    allocator.choose_store_places();
    let edge_steps = allocator.connect_edges();
    allocator.assign_slots();
    if let Some((copies, blocks)) = selected_copies {
        check::run(allocator.f, &allocator.steps, &edge_steps, &copies, &blocks);
    }
    allocator.splice(&edge_steps);
    Ok(())
}

/// The moves of each edge, as a range of the steps.
type EdgeSteps = Lists<(u32, u32)>;

impl Allocator<'_> {
    fn allocate_block(&mut self, block: BlockId) -> Result<(), Refusal> {
        self.block = block;
        let insts = self.f.blocks[block].insts.clone();
        self.position = insts.start;
        self.find_next_uses(block, &insts);
        self.enter_block(block);
        self.entries[block] = self.regs.now;
        let first = self.steps.len() as u32;
        for position in insts {
            self.position = position;
            self.allocate_inst()?;
        }
        self.f.blocks[block].steps = first..self.steps.len() as u32;
        self.exits[block] = Some(self.regs.now);
        self.regs.clear();
        let next_use = &mut self.next_use;
        self.live.for_each_out(self.f, block, |var, _, _| next_use[var] = DEAD);
        Ok(())
    }

    /// Leaves in `next_use` what holds at the start of the block.
    fn find_next_uses(&mut self, block: BlockId, insts: &Range<u32>) {
        let Allocator { f, live, next_use, use_after, spills, .. } = self;
        for &(var, distance) in live.outgoing(f, block) {
            next_use[var] = insts.end + u32::from(distance);
            spills.touch(var, insts.end - 1);
        }
        for edge in &f.blocks[block].edges {
            f.copies_of(edge).iter().for_each(|copy| spills.touch(copy.to, insts.end - 1));
        }
        for (position, inst) in insts.clone().zip(&f.insts[span(insts)]).rev() {
            let operands = f.operands_of(inst);
            let after = &mut use_after[inst.operands()];
            for (operand, after) in operands.iter().zip(&mut *after).filter(|(operand, _)| !operand.is_use()) {
                *after = std::mem::replace(&mut next_use[operand.var], DEAD);
            }
            for (operand, after) in operands.iter().zip(after) {
                spills.touch(operand.var, position);
                if operand.is_use() {
                    *after = next_use[operand.var];
                }
            }
            operands.iter().filter(|operand| operand.is_use()).for_each(|operand| next_use[operand.var] = position);
        }
        live.incoming(block).iter().for_each(|&(var, _)| spills.touch(var, insts.start));
    }

    fn frequency(&self) -> f32 {
        self.f.blocks[self.block].frequency
    }
}
