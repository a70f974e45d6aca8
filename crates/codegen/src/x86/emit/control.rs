//! Jumps, calls and returns.

use inbounds_ir::HandleMap;
use smallvec::smallvec;

use super::{Emitter, label_of};
use crate::listing::{CallSite, Item, Label, Modifier, Reference, Target};
use crate::machine::{BlockId, Inst, Op, Step, Traits, span};
use crate::x86::convention::Convention;
use crate::x86::frame::Framing;
use crate::x86::instruction::{Condition, Instruction, Mnemonic, Operand, Prefix};

/// The steps of a block that is copied to where a jump to it would be: one that ends in an indirect jump, of which each
/// copy is predicted on its own, and any other.
const DISPATCH_COPY_LIMIT: usize = 12;
const COPY_LIMIT: usize = 4;
/// A jump that runs less often for each call is not worth a copy of its target.
const COPY_FREQUENCY: f32 = 2.0;

fn target(label: Label) -> Operand {
    Operand::Reference(Reference { target: Target::Label(label), modifier: Modifier::None }, 0)
}

impl Emitter<'_> {
    /// Fills in the jump tables and the addresses of blocks. Returns which blocks an indirect branch may reach.
    pub(super) fn list_indirect_targets(&mut self) -> HandleMap<BlockId, bool> {
        let code = self.code;
        let selection = self.selection;
        let mut is_placed = HandleMap::filled(code.block_count(), false);
        code.order.iter().for_each(|&block| is_placed[block] = true);
        let placed = |block: BlockId| if is_placed[block] { block } else { code.order[0] };
        for (block, entries) in &selection.tables {
            let edges = &code.blocks[*block].edges;
            self.listing.tables.push(entries.iter().map(|&edge| label_of(placed(edges[edge as usize].to))).collect());
        }
        // An address stands for the start of the edge, where its moves are.
        let mut addresses: rustc_hash::FxHashMap<_, _> = selection.labelled.iter().copied().collect();
        for (block, labels) in &selection.indirect_labels {
            let edges = labels.iter().zip(&code.blocks[*block].edges);
            addresses.extend(edges.filter_map(|(label, edge)| label.map(|label| (label, edge.to))));
        }
        let mut is_target = HandleMap::filled(code.block_count(), false);
        for (label, _) in &selection.labelled {
            let block = placed(addresses[label]);
            is_target[block] = true;
            self.listing.block_addresses.push((*label, label_of(block)));
        }
        for &block in selection.pads.keys() {
            is_target[code.blocks[block].edges[1].to] = true;
        }
        is_target
    }

    pub(super) fn jump(&mut self, label: Label) {
        self.put(Mnemonic::Jmp, [target(label)]);
    }

    pub(super) fn jump_if(&mut self, condition: Condition, label: Label) {
        let jump = Instruction {
            mnemonic: Mnemonic::Jcc,
            condition,
            prefix: Prefix::None,
            operands: smallvec![target(label)],
        };
        self.listing.items.push(Item::Instruction(jump));
    }

    fn go_to(&mut self, block: BlockId, next: Option<BlockId>) {
        if next != Some(block) {
            self.jump(label_of(block));
        }
    }

    pub(super) fn terminator(&mut self, block: BlockId, next: Option<BlockId>) {
        let inst = self.code.terminator(block);
        let edges = &self.code.blocks[block].edges;
        let is_silent = inst.op == Op::Jump && next == Some(edges[0].to) && self.selection.optimizes;
        if !is_silent && inst.op != Op::Unreachable {
            self.locate(inst);
        }
        match inst.op {
            Op::Jump if next != Some(edges[0].to) && self.is_worth_copying(block, edges[0].to, next) => {
                self.block(edges[0].to, next)
            }
            Op::Jump => self.go_to(edges[0].to, next),
            Op::Branch => self.branch(block, next),
            Op::TableJump | Op::IndirectJump => self.transfer_control(Mnemonic::Jmp, inst),
            Op::Call => {
                self.call(inst, Some((label_of(edges[1].to), self.selection.pads[&block])));
                self.go_to(edges[0].to, next);
            }
            Op::Assembly(index) => {
                self.assembly(index, inst, edges);
                self.go_to(edges[0].to, next);
            }
            Op::Return | Op::TailCall => {
                if self.selection.needs.convention != Convention::PreserveAll {
                    self.clear_upper_halves(inst);
                }
                self.epilogue(inst);
                if inst.op == Op::Return {
                    self.put(Mnemonic::Ret, [])
                } else {
                    self.transfer_control(Mnemonic::Jmp, inst)
                }
            }
            Op::Unreachable => {}
            op => unreachable!("{op:?} ends no block"),
        }
    }

    fn is_worth_copying(&self, from: BlockId, block: BlockId, next: Option<BlockId>) -> bool {
        let code = self.code;
        let own = &code.blocks[block];
        let steps = &code.steps[span(&own.steps)];
        let is_fruitful = match code.terminator(block).op {
            Op::IndirectJump => steps.len() <= DISPATCH_COPY_LIMIT,
            Op::Return => steps.len() <= 2 && (self.frame.is_empty() || self.framing == Framing::Without),
            Op::Branch => {
                let falls_through = own.edges.iter().any(|edge| Some(edge.to) == next);
                let is_taken_anyway =
                    own.edges.iter().any(|edge| edge.probability > 0.8 && code.loop_at(edge.to).is_some());
                steps.len() <= COPY_LIMIT
                    && code.blocks[from].frequency >= COPY_FREQUENCY
                    && (falls_through || is_taken_anyway)
            }
            _ => false,
        };
        let is_unique = |step: &Step| matches!(*step, Step::Inst(index) if matches!(code.insts[index as usize].op, Op::Assembly(_) | Op::Call));
        is_fruitful
            && self.selection.optimizes
            && !self.is_small
            && self.frame.framing[block] == self.framing
            && !steps.iter().any(is_unique)
    }

    fn branch(&mut self, block: BlockId, next: Option<BlockId>) {
        let inst = self.code.terminator(block);
        let [taken, other] = &self.code.blocks[block].edges[..] else { unreachable!("two edges") };
        let is_turned = next == Some(taken.to) || (next != Some(other.to) && other.probability > taken.probability);
        if inst.traits.contains(Traits::OR_PARITY) {
            self.jump_if(inst.condition, label_of(taken.to));
            return self.branch_between(Condition::Parity, [taken.to, other.to], is_turned, next);
        }
        self.branch_between(inst.condition, [taken.to, other.to], is_turned, next);
    }

    fn branch_between(
        &mut self,
        condition: Condition,
        [if_true, if_false]: [BlockId; 2],
        is_turned: bool,
        next: Option<BlockId>,
    ) {
        let (condition, first, second) =
            if is_turned { (condition.inverse(), if_false, if_true) } else { (condition, if_true, if_false) };
        self.jump_if(condition, label_of(first));
        self.go_to(second, next);
    }

    /// A call or a jump to what the operands of `inst` say.
    fn transfer_control(&mut self, mnemonic: Mnemonic, inst: &Inst) {
        let direct =
            inst.memory.filter(|_| inst.traits.contains(Traits::DIRECT)).and_then(|memory| memory.address.reference());
        let is_untracked = self.marks_targets
            && direct.is_none()
            && (inst.op == Op::TableJump || inst.traits.contains(Traits::NO_TRACK));
        let prefix = if is_untracked { Prefix::NoTrack } else { Prefix::None };
        let operands = direct.map_or_else(|| self.operands(inst), |callee| smallvec![Operand::Reference(callee, 0)]);
        self.listing.items.push(Item::Instruction(Instruction {
            mnemonic,
            condition: Condition::default(),
            prefix,
            operands,
        }));
    }

    fn clear_upper_halves(&mut self, inst: &Inst) {
        if self.is_dirty && inst.traits.contains(Traits::NO_WIDE_VECTORS) {
            self.put(Mnemonic::Vzeroupper, []);
            self.is_dirty = false;
        }
    }

    pub(super) fn call(&mut self, inst: &Inst, pad: Option<(Label, u32)>) {
        self.clear_upper_halves(inst);
        // Where a function has a table, a call that is not in it ends the program when it unwinds.
        let is_listed = pad.is_some() || (inst.traits.contains(Traits::UNWINDS) && !self.selection.pads.is_empty());
        if is_listed {
            let continued = self.listing.call_sites.pop_if(|site| site.pad == pad);
            let begin = continued.map_or_else(|| self.label_here(), |site| site.begin);
            self.transfer_control(Mnemonic::Call, inst);
            let end = self.label_here();
            self.listing.call_sites.push(CallSite { begin, end, pad });
        } else {
            self.transfer_control(Mnemonic::Call, inst);
        }
        if self.marks_targets && inst.traits.contains(Traits::RETURNS_TWICE) {
            self.put(Mnemonic::Endbr64, []);
        }
    }
}
