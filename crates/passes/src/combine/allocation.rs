//! Stack slots and heap blocks that nothing reads.
//!
//! ```text
//! %p = alloca i32               =>    (nothing)
//! store i32 1, ptr %p
//! ```

use inbounds_analysis::allocation::{AllocatorCall, Role};
use inbounds_analysis::effects::{MemoryTransfer, is_lifetime_marker};
use inbounds_analysis::intrinsics::behind_barrier;
use inbounds_analysis::pointer::{null_is_valid, underlying_object};
use inbounds_ir::{
    Access, AttrKind, CallSig, Captures, Inst, IntPredicate, Intrinsic, MemoryKind, Opcode, Operation, Sym, Type, Value,
};

use super::Combiner;
use crate::edit::Build;

/// An object with more uses than this, counting those of derived pointers, is left alone.
const USE_LIMIT: usize = 128;

impl Combiner<'_> {
    pub(super) fn visit_alloca(&mut self, inst: Inst) -> Option<Value> {
        let operation = *self.f.operation(inst);
        let count = self.f.operand(inst, 0);
        if !operation.marks().is_empty() {
            return None;
        }
        if let Some(count) = self.m.as_u64(count).filter(|&count| {
            count != 1
                && self.m.alloc_size(operation.element_type()).is_some_and(|size| size.checked_mul(count).is_some())
        }) {
            let array =
                Operation::alloca(self.m.array_type(operation.element_type(), count), operation.align(), operation.ty);
            let slot = self.insert(array, &[self.m.int(Type::I32, 1)]);
            self.f.set_attachments(slot, self.f.attachments(inst));
            return Some(slot.into());
        }
        self.erase_unread(inst, None)
    }

    pub(super) fn heap_block(&mut self, inst: Inst) -> Option<Value> {
        if !self.ty(inst).is_ptr() {
            return None;
        }
        let made = AllocatorCall::of(self.m, self.f, inst)?;
        if !matches!(made.role, Role::Allocates(_)) || made.may_be_refused(self.m) {
            return None;
        }
        let family = self.m.sym(made.family);
        self.erase_unread(inst, Some(family))
    }

    /// Erases an object with all its users, if those only write it, compare it with null, or are calls of the
    /// allocators of its `family`.
    fn erase_unread(&mut self, object: Inst, family: Option<Sym>) -> Option<Value> {
        let mut pointers = vec![object];
        let mut ends = Vec::new();
        let mut budget = USE_LIMIT;
        // Loads do not keep a slot that nothing writes.
        let is_blank =
            family.is_none() && self.f.users(object).take(USE_LIMIT).all(|user| self.f.opcode(user) == Opcode::Load);
        let mut next = 0;
        while let Some(&pointer) = pointers.get(next) {
            next += 1;
            for entry in self.f.uses(pointer) {
                budget = budget.checked_sub(1)?;
                let user = entry.user;
                let index = self.f.operand_index(entry);
                let is_harmless = match self.f.opcode(user) {
                    Opcode::Gep | Opcode::BitCast | Opcode::AddrSpaceCast => {
                        pointers.push(user);
                        continue;
                    }
                    Opcode::Call if behind_barrier(self.m, self.f, user.into()).is_some() => {
                        pointers.push(user);
                        continue;
                    }
                    Opcode::Load => is_blank && self.f.operation(user).is_simple(),
                    Opcode::Store => index == 1 && !self.f.operation(user).is_volatile(),
                    Opcode::ICmp => {
                        let is_null_test = self.f.operation(user).predicate().is_equality()
                            && self.f.operand(user, 1 - index).is_zero();
                        is_null_test
                            && self.f.opcode(pointer) == self.f.opcode(object)
                            && !null_is_valid(self.m, self.f, self.ty(object))
                    }
                    Opcode::Call if let Some(call) = AllocatorCall::of(self.m, self.f, user) => {
                        let is_own = family.is_some_and(|family| self.m.text(family) == call.family);
                        if is_own && call.role == Role::Resizes(pointer.into()) && !call.may_be_refused(self.m) {
                            pointers.push(user);
                            continue;
                        }
                        is_own && call.role == Role::Frees(pointer.into())
                    }
                    Opcode::Call => {
                        is_lifetime_marker(self.m, self.f, user)
                            || MemoryTransfer::of(self.m, self.f, user)
                                .is_some_and(|transfer| index == 1 && !transfer.is_volatile)
                            || self.only_writes_to(user, object)
                    }
                    _ => false,
                };
                if !is_harmless {
                    return None;
                }
                ends.push(user);
            }
        }
        for user in ends {
            if let Some((predicate, ..)) = self.f.as_icmp(user.into()) {
                self.replace(user, Value::bool(predicate == IntPredicate::Ne));
            } else if self.f.is_live(user) && self.f.opcode(user) == Opcode::Load {
                self.replace_and_erase(user, self.m.undef(self.ty(user)));
            } else if self.f.is_live(user) {
                self.erase(user);
            }
        }
        if self.f.opcode(object) == Opcode::Invoke {
            self.invoke_nothing(object);
        }
        for pointer in pointers.into_iter().rev() {
            self.erase(pointer);
        }
        Some(object.into())
    }

    /// Whether a call has no result that is used, and no effect but on `object`.
    fn only_writes_to(&self, inst: Inst, object: Inst) -> bool {
        let Some(call) = self.f.as_call(self.m, inst) else { return false };
        let spares_others = |index: usize| {
            !self.m.scalar_type(self.ty(call.args[index])).is_ptr()
                || !call.param_access(index).contains(Access::WRITE)
                || underlying_object(self.m, self.f, call.args[index]) == object
        };
        call.intrinsic.is_none()
            && !self.f.is_used(inst)
            && call.has(AttrKind::WillReturn)
            && call.has(AttrKind::NoUnwind)
            && call.sig.bundles.is_empty()
            && !self.f.is_must_tail(inst)
            && !call.memory().with(MemoryKind::Argument, Access::empty()).writes()
            && (0..call.args.len()).all(spares_others)
    }

    /// A slot whose address nothing learns can be placed so that it equals none of the pointers that it is compared with.
    pub(super) fn compare_hidden_slot(&mut self, test: Inst) -> Option<Value> {
        let slot_of = |pointer| self.f.defined_by(underlying_object(self.m, self.f, pointer), Opcode::Alloca);
        let slot = self.f.operands(test).iter().find_map(|&pointer| slot_of(pointer))?;
        let mut pointers = vec![slot];
        let mut tests = Vec::new();
        let mut budget = USE_LIMIT;
        while let Some(pointer) = pointers.pop() {
            for entry in self.f.uses(pointer) {
                budget = budget.checked_sub(1)?;
                let user = entry.user;
                let index = self.f.operand_index(entry);
                let operation = self.f.operation(user);
                match operation.opcode {
                    Opcode::Gep
                        if operation.ty.is_ptr()
                            && self.f.operands(user)[1..].iter().all(|step| step.is_constant()) =>
                    {
                        pointers.push(user)
                    }
                    Opcode::Load if !operation.is_volatile() => {}
                    Opcode::Store if index == 1 && !operation.is_volatile() => {}
                    Opcode::ICmp if operation.predicate().is_equality() => tests.push(user),
                    Opcode::Call => {
                        let call = self.f.as_call(self.m, user)?;
                        let param = index.checked_sub(1).filter(|&param| param < call.args.len())?;
                        if call.param_captures(param) != Captures::NONE || call.param_has(param, AttrKind::Returned) {
                            return None;
                        }
                    }
                    _ => return None,
                }
            }
        }
        // A test that is found twice compares the slot with itself, and a loop may try every address.
        let is_own = |test: &Inst| tests.iter().filter(|&other| other == test).count() > 1;
        let may_search = |&test: &Inst| {
            let varies =
                |&side: &Value| self.f.defined_by(underlying_object(self.m, self.f, side), Opcode::Phi).is_some();
            self.f.operands(test).iter().any(varies)
        };
        if !tests.contains(&test) || tests.iter().any(is_own) || tests.iter().any(may_search) {
            return None;
        }
        for found in tests {
            self.replace(found, Value::bool(self.f.operation(found).predicate() == IntPredicate::Ne));
        }
        Some(test.into())
    }

    /// Adds an `invoke` that keeps the edges of one which is about to go, since this pass changes no edge.
    fn invoke_nothing(&mut self, invoke: Inst) {
        let (normal, unwind) = self.f.invoke_targets(invoke);
        let sig = CallSig::plain(self.m.function_type(Type::VOID, &[], false));
        let callee = self.m.declare_intrinsic(Intrinsic::DoNothing, sig.function_type);
        let operation = Operation::call(Opcode::Invoke, self.m.intern_call_sig(sig), 0, Type::VOID);
        self.f.insert(invoke, operation, &[callee.into(), normal.into(), unwind.into()]);
    }
}
