//! Terminators, the copies on their edges, and landing pads.

use inbounds_ir::{AttrKind, Block, Constant, Inst, Mark, Opcode, Sym, TailKind, Value};
use smallvec::SmallVec;

use super::calls::Kind;
use super::compare::Test;
use super::{Selected, Selector};
use crate::Refusal;
use crate::listing::Pad;
use crate::machine::{BlockId, Edge, EdgeCopy, Op, Traits};
use crate::x86::instruction::Mnemonic;
use crate::x86::registers::{RAX, RDX};

/// How many tests one branch may be split into.
const SPLIT_DEPTH: u32 = 3;

/// Where an edge leads.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    /// A successor of the block at hand.
    Successor(Block),
    /// A block that its terminator has added.
    Added(BlockId),
}

impl Selector<'_> {
    /// Selects the terminator of a block. Returns the first instruction that this has covered.
    pub(super) fn select_end(&mut self, block: Block) -> Result<Inst, Refusal> {
        let f = self.f;
        let end = f.terminator(block);
        self.root = end;
        if let Some(call) = self.tail_call(end)? {
            return Ok(call);
        } else if !self.optimizes && matches!(f.opcode(end), Opcode::Ret | Opcode::Resume | Opcode::Unreachable) {
            self.keep_addresses();
        }
        match f.opcode(end) {
            Opcode::Ret => self.return_value(f.operands(end).first().copied()),
            Opcode::Br => self.jump(Destination::Successor(f.block_operand(end, 0))),
            Opcode::CondBr => {
                let branch = f.branch(block).expect("a branch");
                let targets = [branch.if_true, branch.if_false].map(Destination::Successor);
                self.branch_on(branch.condition, targets, self.probability(0), SPLIT_DEPTH);
            }
            Opcode::Switch => self.switch(end)?,
            Opcode::IndirectBr => self.indirect_jump(end)?,
            Opcode::CallBr => self.branching_assembly(end)?,
            Opcode::Invoke => self.invoke(end)?,
            Opcode::Resume | Opcode::Unreachable => {
                if f.opcode(end) == Opcode::Resume {
                    let exception = self.vars(f.operand(end, 0));
                    self.call_library("_Unwind_Resume", &exception[..exception.len().min(1)]);
                    self.pending.last_mut().expect("a call").traits |= Traits::UNWINDS;
                } else if f
                    .previous_inst(end)
                    .is_none_or(|inst| !f.as_call(self.m, inst).is_some_and(|call| call.has(AttrKind::NoReturn)))
                {
                    self.op(Mnemonic::Ud2).emit();
                }
                self.build(Op::Unreachable).emit();
                self.end_block(&[]);
            }
            opcode => return Err(Refusal::new(format_args!("the instruction {}", opcode.name()))),
        }
        Ok(end)
    }

    /// What a terminator returns, at once or through a block that does nothing else. `None` if it does not return.
    fn returned_by(&self, end: Inst) -> Option<Option<Value>> {
        let f = self.f;
        if f.opcode(end) == Opcode::Ret {
            return Some(f.operands(end).first().copied());
        }
        let next = f.jump_target(self.block)?;
        let is_hint = |inst| f.intrinsic(self.m, inst).is_some_and(|intrinsic| intrinsic.is_hint());
        let exit = f
            .insts(next)
            .find(|&inst| f.opcode(inst) != Opcode::Phi && !is_hint(inst))
            .filter(|&inst| f.opcode(inst) == Opcode::Ret)?;
        let passed = |value: Value| {
            f.defined_by(value, Opcode::Phi)
                .filter(|&phi| f.block_of(phi) == next)
                .map_or(value, |phi| f.incoming_value(phi, self.block))
        };
        Some(f.operands(exit).first().copied().map(passed))
    }

    fn tail_call(&mut self, end: Inst) -> Result<Option<Inst>, Refusal> {
        let is_marked = |&call: &Inst| matches!(self.f.operation(call).tail(), TailKind::Tail | TailKind::MustTail);
        let Some(inst) = self.last_call(end).filter(is_marked) else { return Ok(None) };
        let Some(returned) = self.returned_by(end) else { return Ok(None) };
        let call = self.f.as_call(self.m, inst).expect("a call");
        let plan = self.plan_call(inst, &call)?;
        if !self.f.is_must_tail(inst) && !self.may_jump(inst, &call, &plan, returned) {
            return Ok(None);
        }
        self.root = inst;
        self.emit_call(&call, &plan, Kind::Tail);
        self.end_block(&[]);
        Ok(Some(inst))
    }

    /// Of the edge with this index out of the block at hand.
    pub(super) fn probability(&self, index: usize) -> f32 {
        self.flow.map_or(0.5, |(_, frequencies)| frequencies.probabilities(self.block)[index])
    }

    /// A further block for the terminator at hand, which the one that is being written leads to with some probability.
    pub(super) fn add_block(&mut self, probability: f32) -> BlockId {
        let from = &self.out.code.blocks[self.current];
        let (frequency, in_loop) = (from.frequency * probability, from.in_loop);
        let block = self.out.code.add_block(frequency, in_loop);
        self.added.push(block);
        block
    }

    /// The copies for the phis of a successor.
    fn edge(&mut self, destination: Destination, probability: f32) -> Edge {
        let f = self.f;
        let mut copies = SmallVec::<[EdgeCopy; 8]>::new();
        let to = match destination {
            Destination::Added(block) => block,
            Destination::Successor(block) => {
                let is_finished = self.dom.rpo_index(block) > self.dom.rpo_index(self.block);
                for phi in f.phis(block) {
                    if self.demanded.contains(phi) || (!is_finished && f.is_used(phi)) {
                        let sources = self.passed_vars(f.incoming_value(phi, self.block));
                        copies.extend(self.own_vars(phi.into()).zip(sources).map(|(to, from)| EdgeCopy { to, from }));
                    }
                }
                self.blocks[block]
            }
        };
        let first = self.out.code.copies.len() as u32;
        self.out.code.copies.extend(copies);
        Edge { to, probability, copies: first..self.out.code.copies.len() as u32 }
    }

    /// To be called after the terminator has been built. What the edges need goes ahead of the code that sets the flags.
    pub(super) fn end_block(&mut self, edges: &[(Destination, f32)]) {
        let own = std::mem::take(&mut self.pending);
        let edges = edges.iter().map(|&(destination, probability)| self.edge(destination, probability)).collect();
        let needed = std::mem::replace(&mut self.pending, own);
        let code = &mut self.out.code;
        code.blocks[self.current].edges = edges;
        let insts = needed.into_iter().chain(self.pending.drain(..));
        if self.current == self.blocks[self.block] {
            self.reversed.extend(insts.rev());
        } else {
            let first = code.insts.len() as u32;
            code.insts.extend(insts);
            code.blocks[self.current].insts = first..code.insts.len() as u32;
        }
    }

    pub(super) fn jump(&mut self, destination: Destination) {
        self.build(Op::Jump).emit();
        self.end_block(&[(destination, 1.0)]);
    }

    /// Goes to the first target, with this probability, if the flags pass the test.
    pub(super) fn branch(&mut self, test: Test, targets: [Destination; 2], probability: f32) {
        let mut edges = [(targets[0], probability), (targets[1], 1.0 - probability)];
        if test.is_inverted {
            edges.swap(0, 1);
        }
        self.build(Op::Branch).when(test.condition).traits(test.traits()).emit();
        self.end_block(&edges);
    }

    /// Two comparisons that are joined only for this branch become a branch each.
    fn branch_on(&mut self, condition: Value, targets: [Destination; 2], probability: f32, depth: u32) {
        if targets[0] == targets[1] {
            return self.jump(targets[0]);
        }
        let junction = if depth > 0 { self.as_junction(condition) } else { None };
        let Some((is_and, [first, second])) = junction else {
            let test = self.test(condition);
            return self.branch(test, targets, probability);
        };
        // Each half is taken to decide the matter equally often.
        let deciding = if is_and { 1.0 - probability } else { probability };
        let going_on = 1.0 - deciding / 2.0;
        let later = deciding / 2.0 / going_on;
        let block = self.add_block(going_on);
        let next = Destination::Added(block);
        // The blocks of the first half come before this one.
        self.added.pop();
        if is_and {
            self.branch_on(first, [next, targets[1]], going_on, depth - 1);
        } else {
            self.branch_on(first, [targets[0], next], 1.0 - going_on, depth - 1);
        }
        self.added.push(block);
        self.current = block;
        self.branch_on(second, targets, if is_and { 1.0 - later } else { later }, depth - 1);
    }

    /// Whether a condition is an `and`, and its two sides.
    fn as_junction(&self, condition: Value) -> Option<(bool, [Value; 2])> {
        let f = self.f;
        let is_own =
            |value: Value| value.as_inst().filter(|&inst| f.has_one_use(inst) && f.block_of(inst) == self.block);
        let inst = is_own(condition)?;
        let (is_and, sides) = match (f.opcode(inst), f.operands(inst)) {
            (Opcode::And, &[first, second]) | (Opcode::Select, &[first, second, Value::FALSE]) => {
                (true, [first, second])
            }
            (Opcode::Or, &[first, second]) | (Opcode::Select, &[first, Value::TRUE, second]) => {
                (false, [first, second])
            }
            _ => return None,
        };
        let is_wanted = self.optimizes && f.attachment(self.m, self.root, Sym::UNPREDICTABLE).is_none();
        is_wanted.then_some((is_and, sides))
    }

    fn indirect_jump(&mut self, end: Inst) -> Selected {
        if !self.out.indirect_labels.is_empty() {
            return Err(Refusal::new("several indirectbr in a function"));
        }
        let mut targets: Vec<Block> = self.f.successors(self.block).collect();
        targets.sort_by_key(|&block| self.dom.rpo_index(block));
        targets.dedup();
        self.out
            .indirect_labels
            .push((self.current, targets.iter().map(|&block| self.f.address_label(block)).collect()));
        let address = self.var_or_memory(self.f.operand(end, 0));
        self.build(Op::IndirectJump).source(address, 8).emit();
        let share = 1.0 / targets.len() as f32;
        self.end_block(&targets.into_iter().map(|block| (Destination::Successor(block), share)).collect::<Vec<_>>());
        Ok(())
    }

    fn invoke(&mut self, inst: Inst) -> Selected {
        let f = self.f;
        let call = f.as_call(self.m, inst).expect("a call");
        let (normal, unwind) = f.invoke_targets(inst);
        if call.intrinsic.is_some() || matches!(self.m.constant(call.callee), Some(Constant::InlineAsm(_))) {
            return Err(Refusal::new("an invoke of an intrinsic or of inline assembly"));
        }
        let pad = self.describe_pad(f.first_non_phi(unwind))?;
        self.out.pads.insert(self.current, pad);
        let plan = self.plan_call(inst, &call)?;
        let returned = self.emit_call(&call, &plan, Kind::Ordinary);
        let unwinding = (Destination::Successor(unwind), self.probability(1));
        if returned.is_complete() {
            self.take_result(returned);
            self.end_block(&[(Destination::Successor(normal), self.probability(0)), unwinding]);
        } else {
            let block = self.add_block(self.probability(0));
            self.end_block(&[(Destination::Added(block), self.probability(0)), unwinding]);
            self.current = block;
            self.take_result(returned);
            self.jump(Destination::Successor(normal));
        }
        Ok(())
    }

    /// The number by which the personality routine says that it has matched this type.
    pub(super) fn type_selector(&mut self, type_info: Value) -> i32 {
        let known = &mut self.out.listing.type_infos;
        let index = known.iter().position(|&other| other == type_info).unwrap_or_else(|| {
            known.push(type_info);
            known.len() - 1
        });
        index as i32 + 1
    }

    /// Returns an index into the listing's pads.
    fn describe_pad(&mut self, inst: Inst) -> Result<u32, Refusal> {
        let m = self.m;
        if self.f.opcode(inst) != Opcode::LandingPad {
            return Err(Refusal::new("exception handling by funclets"));
        }
        let mut pad = Pad { clauses: Vec::new(), is_cleanup: self.f.operation(inst).marks().contains(Mark::CLEANUP) };
        for &clause in self.f.operands(inst) {
            let ty = self.ty(clause);
            pad.clauses.push(if ty.is_array() {
                let members = (0..m.member_count(ty).unwrap_or(0)).filter_map(|index| m.member(clause, index));
                let filter = members.map(|member| self.type_selector(member)).collect();
                let filters = &mut self.out.listing.filters;
                let index = filters.iter().position(|other| *other == filter).unwrap_or_else(|| {
                    filters.push(filter);
                    filters.len() - 1
                });
                -1 - index as i32
            } else {
                self.type_selector(clause)
            });
        }
        let pads = &mut self.out.listing.pads;
        let index = pads.iter().position(|other| *other == pad).unwrap_or_else(|| {
            pads.push(pad);
            pads.len() - 1
        });
        Ok(index as u32)
    }

    pub(super) fn landing_pad(&mut self, inst: Inst) {
        let arriving: SmallVec<[_; 2]> = self.own_vars(inst.into()).zip([RAX, RDX]).collect();
        if self.own_vars(inst.into()).len() > 2 {
            self.refuse("a landingpad of more than two values");
        }
        self.define_fixed(&arriving);
    }
}
