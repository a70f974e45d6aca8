//! Stack slots and heap blocks that nothing reads.
//!
//! ```text
//! %p = alloca i32               =>    (nothing)
//! store i32 1, ptr %p
//! ```

use inbounds_analysis::allocation::{AllocatorCall, Role};
use inbounds_analysis::effects::{MemoryTransfer, is_lifetime_marker};
use inbounds_analysis::pointer::null_is_valid;
use inbounds_ir::{CallSig, Inst, IntPredicate, Intrinsic, Opcode, Operation, Sym, Type, Value};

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

    /// Adds an `invoke` that keeps the edges of one which is about to go, since this pass changes no edge.
    fn invoke_nothing(&mut self, invoke: Inst) {
        let (normal, unwind) = self.f.invoke_targets(invoke);
        let sig = CallSig::plain(self.m.function_type(Type::VOID, &[], false));
        let callee = self.m.declare_intrinsic(Intrinsic::DoNothing, sig.function_type);
        let operation = Operation::call(Opcode::Invoke, self.m.intern_call_sig(sig), 0, Type::VOID);
        self.f.insert(invoke, operation, &[callee.into(), normal.into(), unwind.into()]);
    }
}
