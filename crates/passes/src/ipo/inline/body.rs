//! Copying a callee's body to a call. Constants are folded on the way, and blocks that they rule out are left behind.

use inbounds_analysis::effects::{is_lifetime_marker, may_unwind};
use inbounds_analysis::fold;
use inbounds_analysis::pointer::is_static_alloca;
use inbounds_ir::{
    Align, AttrKind, Block, CallSig, Constant, Field, Function, HandleMap, Inst, Intrinsic, Md, Module, Opcode,
    Operation, Sym, TailKind, Type, Value,
};
use smallvec::SmallVec;

use super::Summary;
use super::notes::InlinedNotes;
use super::unwind::Unwinding;
use crate::edit::Build;
use crate::edit::branches::{fold_terminator, target_for};
use crate::edit::cloner::{Cloner, Operands};
use crate::edit::{Builder, Position};

#[derive(Clone, Copy, Default)]
struct BlockCopy {
    /// The first and the last of the blocks that it has become. A block that nothing enters has neither.
    start: Option<Block>,
    end: Option<Block>,
    /// The one target that is left of its branch.
    only_target: Option<Block>,
}

struct Inliner<'a> {
    m: &'a Module,
    callee: &'a Function,
    summary: &'a Summary,
    call: Inst,
    call_location: Option<Md>,
    /// Above this instruction of the caller's entry block go the fixed stack slots.
    anchor: Inst,
    cloner: Cloner<'a, InlinedNotes<'a>>,
    blocks: HandleMap<Block, BlockCopy>,
    position: Position,
    /// The blocks that `invoke`s have added, each with the callee's block that it is part of.
    continuations: Vec<(Block, Block)>,
    phis: Vec<(Inst, Inst)>,
    calls: Vec<(Inst, Inst)>,
    returns: Vec<(Inst, Option<Value>)>,
    /// The slots whose lifetime is that of the inlined code.
    unmarked_slots: Vec<Inst>,
    keeps_tail_calls: bool,
    funclet: Option<Value>,
    convergence_token: Option<Value>,
    unwinding: Option<Unwinding>,
}

/// Returns the callee's calls with their copies.
pub fn inline(
    m: &Module,
    f: &mut Function,
    call: Inst,
    callee: &Function,
    summary: &Summary,
    anchor: Inst,
) -> Vec<(Inst, Inst)> {
    let is_invoke = f.opcode(call) == Opcode::Invoke;
    let cloner = Cloner::from_function(callee, f.call_args(call), InlinedNotes::new(m, f, call, callee, summary));
    let is_straight = !is_invoke && callee.opcode(callee.terminator(callee.entry())) == Opcode::Ret;
    let position = if is_straight { Position::Before(call) } else { Position::End(f.split_off_head(call)) };
    let bundle = |wanted| f.as_call(m, call)?.bundles().find(|&(tag, _)| tag == wanted)?.1.first().copied();
    let mut inliner = Inliner {
        m,
        callee,
        summary,
        call,
        call_location: f.location(call),
        anchor,
        cloner,
        blocks: callee.block_map(BlockCopy::default()),
        position,
        continuations: Vec::new(),
        phis: Vec::new(),
        calls: Vec::new(),
        returns: Vec::new(),
        unmarked_slots: Vec::new(),
        keeps_tail_calls: !is_invoke && f.operation(call).tail() == TailKind::Tail,
        funclet: bundle(Sym::FUNCLET),
        convergence_token: bundle(Sym::CONVERGENCE_CONTROL),
        unwinding: is_invoke.then(|| Unwinding::new(f, call)),
    };
    let saved_stack = inliner.enter(f);
    inliner.copy_blocks(f);
    inliner.complete_phis_and_records(f);
    inliner.leave(f, saved_stack);
    inliner.calls
}

impl<'a> Inliner<'a> {
    fn builder<'b>(&'b self, f: &'b mut Function) -> Builder<'b> {
        Builder { m: self.m, f, position: self.position, location: self.call_location }
    }

    /// Does what the call did on entry. Returns the stack pointer, if the callee moves that.
    fn enter(&mut self, f: &mut Function) -> Option<Inst> {
        let m = self.m;
        let callee = self.callee;
        let stack_pointer = Type::ptr(m.layout.alloca_address_space);
        if let Position::End(head) = self.position {
            // The records above the call belong before its code, not after it.
            let holder = f.append(head, Operation::void(Opcode::Unreachable), &[]);
            f.move_records(self.call, holder);
            f.erase(holder);
        }
        for index in 0..callee.arg_count() {
            let attrs = m.param_attrs(m.function_info(callee.id()).attrs, index);
            let Some((ty, size)) = attrs.ty(AttrKind::ByVal).and_then(|ty| Some((ty, m.alloc_size(ty)?))) else {
                continue;
            };
            let align = attrs.align().max(m.preferred_align(ty)).unwrap_or_default();
            let source = self.cloner.get(Value::arg(index));
            let anchor = self.anchor;
            let builder = &mut self.builder(f);
            let slot = builder.alloca(anchor, ty, align, stack_pointer);
            builder.call_intrinsic(Intrinsic::LifetimeStart, Type::VOID, &[slot.into()]);
            builder.memcpy((slot.into(), align), (source, Align::ONE), m.int(Type::I64, size as i64));
            self.cloner.set(Value::arg(index), slot);
            self.unmarked_slots.push(slot);
            self.keeps_tail_calls = false;
        }
        let mut lists: SmallVec<[Md; 4]> = self.cloner.notes.scopes.declarations().collect();
        for &scope in &self.summary.undeclared_scopes {
            lists.extend(self.cloner.notes.scopes.list(Some(m.tuple(&[Field::Node(scope)])), 0, false));
        }
        for list in lists {
            self.builder(f).call_intrinsic(Intrinsic::NoAliasScopeDecl, Type::VOID, &[list.into()]);
        }
        self.summary.has_dynamic_slots.then(|| self.builder(f).call_intrinsic(Intrinsic::StackSave, stack_pointer, &[]))
    }

    fn copy_blocks(&mut self, f: &mut Function) {
        let callee = self.callee;
        for &block in &self.summary.order {
            match self.blocks[block].start {
                Some(start) => self.position = Position::End(start),
                None if block != callee.entry() => continue,
                None => {}
            }
            for inst in callee.insts(block) {
                self.copy_inst(f, block, inst);
            }
            if let Position::End(end) = self.position {
                self.blocks[block].end = Some(end);
            }
        }
        let tail = f.block_of(self.call);
        self.continuations.sort_by_key(|continuation| continuation.0.index());
        for block in callee.blocks() {
            let first = self.continuations.partition_point(|continuation| continuation.0.index() < block.index());
            let continuations = self.continuations[first..].iter().take_while(|continuation| continuation.0 == block);
            for copy in self.blocks[block].start.into_iter().chain(continuations.map(|continuation| continuation.1)) {
                f.place_block(copy, Some(tail));
            }
        }
    }

    fn copy_of_block(&mut self, f: &mut Function, block: Block) -> Block {
        *self.blocks[block].start.get_or_insert_with(|| {
            let copy = f.create_block();
            self.cloner.copy_name(f, block.into(), copy.into());
            copy
        })
    }

    fn copy_inst(&mut self, f: &mut Function, block: Block, inst: Inst) {
        let m = self.m;
        let callee = self.callee;
        let mut operation = *callee.operation(inst);
        if operation.opcode == Opcode::Phi {
            return self.copy_phi(f, inst);
        }
        let mut operands = self.cloner.operands(f, inst);
        let is_entry_token =
            operation.ty == Type::TOKEN && callee.intrinsic(m, inst) == Some(Intrinsic::ConvergenceEntry);
        if let Some(value) = if is_entry_token { self.convergence_token } else { self.fold(f, &operation, &operands) } {
            self.cloner.set(inst, value);
            return self.copy_records_alone(f, inst);
        }
        if self.summary.is_reducible
            && let Some(target) = operands.first().and_then(|&tested| target_for(m, callee, inst, tested))
        {
            self.blocks[block].only_target = Some(target);
            operation = Operation::void(Opcode::Br);
            operands = smallvec::smallvec![target.into()];
        }
        if operation.opcode.is_terminator() {
            for operand in &mut operands {
                *operand = operand.as_block().map_or(*operand, |target| self.copy_of_block(f, target).into());
            }
        }
        let copy = match operation.opcode {
            Opcode::Alloca if is_static_alloca(m, callee, inst) => {
                self.copy_records_alone(f, inst);
                return self.copy_slot(f, inst, &operands);
            }
            Opcode::Ret => {
                // For now this stands for the way back, so that it can hold a location and records.
                let copy = self.position.add(f, Operation::void(Opcode::Unreachable), &[]);
                self.returns.push((copy, operands.first().copied()));
                copy
            }
            Opcode::Resume if self.unwinding.is_some() => {
                let copy = self.position.add(f, Operation::void(Opcode::Br), &[Value::NONE]);
                self.unwinding.iter_mut().for_each(|unwinding| unwinding.resumes.push((f.block_of(copy), operands[0])));
                copy
            }
            Opcode::Call | Opcode::Invoke => {
                let copy = self.copy_call(f, block, inst, operands);
                self.calls.push((inst, copy));
                copy
            }
            _ => self.position.add(f, operation, &operands),
        };
        if operation.opcode == Opcode::LandingPad
            && let Some(unwinding) = self.unwinding.as_ref()
        {
            unwinding.widen_pad(f, copy);
        }
        self.cloner.adopt(self.m, f, inst, copy);
        // Nothing new is known of an operand that is still the same kind of value.
        let is_alike = |(old, new): (&Value, &Value)| {
            old.is_constant() || (old.as_arg().is_some() == new.as_arg().is_some() && new.is_local())
        };
        if callee.is_settled(inst) && callee.operands(inst).iter().zip(f.operands(copy)).all(is_alike) {
            f.settle(copy);
        }
    }

    /// Only what needs no look at the caller, which is incomplete for now.
    fn fold(&self, f: &Function, operation: &Operation, operands: &[Value]) -> Option<Value> {
        match (operation.opcode, operands) {
            (Opcode::Select, &[condition, if_true, if_false]) if condition.as_bool().is_some() => {
                Some(if condition == Value::TRUE { if_true } else { if_false })
            }
            (Opcode::ExtractValue, &[aggregate, ref path @ ..]) => {
                inbounds_analysis::Query::new(self.m, f).find_member(aggregate, path)
            }
            _ if operation.ty.is_void() || !operands.iter().all(|operand| operand.is_constant()) => None,
            _ => fold::operation(self.m, operation, operands),
        }
    }

    fn copy_slot(&mut self, f: &mut Function, inst: Inst, operands: &[Value]) {
        let m = self.m;
        let callee = self.callee;
        let copy = f.insert(self.anchor, *callee.operation(inst), operands);
        self.cloner.adopt_in_place(f, inst, copy);
        f.set_location(copy, None);
        let is_plain = callee.operation(inst).marks().is_empty()
            && inbounds_analysis::pointer::alloca_size(m, callee, inst) != Some(0);
        if is_plain && !callee.users(inst).any(|user| is_lifetime_marker(m, callee, user)) {
            self.builder(f).call_intrinsic(Intrinsic::LifetimeStart, Type::VOID, &[copy.into()]);
            self.unmarked_slots.push(copy);
        }
    }

    fn copy_call(&mut self, f: &mut Function, block: Block, inst: Inst, mut operands: Operands) -> Inst {
        let m = self.m;
        let callee = self.callee;
        let mut operation = *callee.operation(inst);
        let intrinsic = callee.intrinsic(m, inst);
        // An argument may now point into the caller's frame, which `tail` rules out.
        if operation.tail() == TailKind::Tail && !self.keeps_tail_calls {
            operation = operation.with_tail(TailKind::None);
        }
        if intrinsic == Some(Intrinsic::NoAliasScopeDecl)
            && let Some(list) = self.cloner.notes.scopes.list(operands[1].as_node(), 0, false)
        {
            operands[1] = list.into();
        }
        let unwinds = may_unwind(m, callee, inst);
        if (intrinsic.is_none() || unwinds)
            && let Some(pad) = self.funclet
        {
            let mut sig: CallSig = m.call_sig(operation.sig()).clone();
            sig.bundles.insert(0, (Sym::FUNCLET, 1));
            operands.insert(1 + operation.arg_count(), pad);
            operation = operation.with_sig(m.intern_call_sig(sig));
        }
        let can_be_invoked = match m.constant(operands[0]) {
            Some(Constant::InlineAsm(asm)) => asm.can_unwind,
            _ => intrinsic.is_none() || operands[0].as_global().is_some_and(|id| is_invocable_intrinsic(m.name(id))),
        };
        match (&self.unwinding, self.position) {
            (Some(unwinding), Position::End(current))
                if operation.opcode == Opcode::Call && unwinds && can_be_invoked =>
            {
                let (invoke, next) = unwinding.invoke(f, current, operation, &operands);
                self.position = Position::End(next);
                self.continuations.push((block, next));
                invoke
            }
            _ => self.position.add(f, operation, &operands),
        }
    }

    /// Whether the copy has the edge between two of the callee's blocks. `None` if the source is still to be copied.
    fn has_edge(&self, from: Block, to: Block) -> Option<bool> {
        let copy = self.blocks[from];
        copy.end.map(|_| copy.only_target.is_none_or(|only| only == to))
    }

    fn copy_phi(&mut self, f: &mut Function, phi: Inst) {
        let callee = self.callee;
        let block = self.callee.block_of(phi);
        let rank = |block: Block| self.summary.rank[block];
        // Blocks are copied in reverse postorder, so only an edge back to a loop's start is still open.
        let may_enter = |from: Block| self.has_edge(from, block).unwrap_or(rank(from) >= rank(block));
        let mut values =
            callee.incoming(phi).filter(|incoming| may_enter(incoming.1)).map(|incoming| self.cloner.get(incoming.0));
        if let Some(only) = values.next().filter(|&first| !first.is_none() && values.all(|value| value == first)) {
            return self.cloner.set(phi, only);
        }
        let copy = self.position.add(f, *callee.operation(phi), &[]);
        self.phis.push((phi, copy));
        self.cloner.adopt(self.m, f, phi, copy);
    }

    /// For an instruction that leaves nothing at this place. Its records pass on to the next one.
    fn copy_records_alone(&mut self, f: &mut Function, inst: Inst) {
        if self.callee.records(inst).next().is_some() {
            let holder = self.position.add(f, Operation::void(Opcode::Unreachable), &[]);
            self.cloner.copy_records(self.m, f, inst, holder);
            f.erase(holder);
        }
    }

    fn complete_phis_and_records(&mut self, f: &mut Function) {
        let callee = self.callee;
        let mut operands = Vec::new();
        for &(phi, copy) in &self.phis {
            operands.clear();
            for (value, from) in
                callee.incoming(phi).filter(|incoming| self.has_edge(incoming.1, callee.block_of(phi)) == Some(true))
            {
                let source = self.blocks[from];
                let end = source.end.map_or(Value::NONE, Value::from);
                // Of several edges from a switch that was decided, one is left.
                if source.only_target.is_none() || !operands.contains(&end) {
                    operands.extend([self.cloner.get(value), end]);
                }
            }
            f.push_operands(copy, &operands);
        }
        self.cloner.resolve_records(self.m, f);
    }

    /// Does what returning did, and removes the call.
    fn leave(&mut self, f: &mut Function, saved_stack: Option<Inst>) {
        let m = self.m;
        let call = self.call;
        let tail = f.block_of(self.call);
        let mut results = Vec::new();
        for &(exit, result) in &self.returns {
            let builder = &mut Builder::before(m, f, exit);
            for &slot in &self.unmarked_slots {
                builder.call_intrinsic(Intrinsic::LifetimeEnd, Type::VOID, &[slot.into()]);
            }
            saved_stack.map(|saved| builder.call_intrinsic(Intrinsic::StackRestore, Type::VOID, &[saved.into()]));
            results.extend(result.map(|result| [result, f.block_of(exit).into()]));
            if f.block_of(exit) == tail {
                f.erase(exit)
            } else {
                f.rewrite(exit, Operation::void(Opcode::Br), &[tail.into()])
            }
        }
        // Debug records follow the result too, where that needs no phi.
        if f.is_used(call) || results.len() == 1 {
            let result = match results[..] {
                [[only, _]] if only != call => only,
                [] | [_] => m.poison(f.result_type(call)),
                _ => f.insert_phi(tail, f.result_type(call), results.as_flattened()).into(),
            };
            f.replace_uses(call, result);
        }
        if !self.returns.is_empty()
            && f.name(tail.into()).is_empty()
            && !f.name(f.entry().into()).is_empty()
            && tail != f.entry()
        {
            f.set_name(tail.into(), b"inlined.exit");
        }
        match self.unwinding.take() {
            Some(unwinding) => {
                unwinding.finish(f);
                fold_terminator(m, f, tail, Some(f.invoke_targets(call).0));
            }
            None => f.erase(call),
        }
    }
}

/// The few intrinsics that an `invoke` may call.
fn is_invocable_intrinsic(name: &[u8]) -> bool {
    let stems: [&[u8]; 5] = [
        b"llvm.wasm.",
        b"llvm.experimental.gc.statepoint",
        b"llvm.experimental.patchpoint",
        b"llvm.coro.",
        b"llvm.objc.clang.arc.noop.use",
    ];
    stems.iter().any(|stem| name.starts_with(stem))
}
