//! What an instruction may do besides computing its result.

use inbounds_ir::{
    Access, Align, AtomicOrdering, AttrKind, Function, Inst, Intrinsic, Module, Opcode, Operation, Value,
};
use inbounds_target::intrinsics::is_convergent;

use crate::constrained::{Constrained, Exceptions};
use crate::pointer::is_dereferenceable;

/// Whether a load or a store is not volatile and orders no other access.
#[inline]
pub fn is_unordered(operation: &Operation) -> bool {
    !operation.is_volatile() && operation.ordering() <= AtomicOrdering::Unordered
}

/// How an instruction may touch any memory. An ordered or volatile access counts as both reading and writing.
#[inline]
pub fn memory_access(m: &Module, f: &Function, inst: Inst) -> Access {
    let operation = f.operation(inst);
    match operation.opcode {
        Opcode::Load if is_unordered(operation) => Access::READ,
        Opcode::Store if is_unordered(operation) => Access::WRITE,
        Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw | Opcode::VaArg => {
            Access::READ_WRITE
        }
        Opcode::CatchPad | Opcode::CatchRet => Access::READ_WRITE,
        Opcode::Call | Opcode::Invoke | Opcode::CallBr => f.as_call(m, inst).map_or(Access::READ_WRITE, |call| {
            if matches!(call.intrinsic, Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) {
                return Access::READ_WRITE;
            }
            let effects = call.memory();
            let only_if = |holds, access| if holds { access } else { Access::empty() };
            only_if(effects.reads(), Access::READ) | only_if(effects.writes(), Access::WRITE)
        }),
        _ => Access::empty(),
    }
}

#[inline]
pub fn may_write(m: &Module, f: &Function, inst: Inst) -> bool {
    memory_access(m, f, inst).contains(Access::WRITE)
}

/// Whether an exception may leave the instruction, to its own unwind target or to the caller.
pub fn may_unwind(m: &Module, f: &Function, inst: Inst) -> bool {
    match f.opcode(inst) {
        Opcode::Resume | Opcode::CleanupRet | Opcode::CatchSwitch => true,
        _ => f.as_call(m, inst).is_some_and(|call| !call.has(AttrKind::NoUnwind)),
    }
}

/// Whether the instruction ends, by completing or by unwinding. A volatile access may trap for good.
pub fn will_return(m: &Module, f: &Function, inst: Inst) -> bool {
    match f.as_call(m, inst) {
        Some(call) => call.has(AttrKind::WillReturn) && !is_volatile_transfer(m, f, inst),
        None => !f.operation(inst).is_volatile(),
    }
}

/// Whether execution always goes on to the next instruction, short of undefined behaviour.
#[inline]
pub fn always_continues(m: &Module, f: &Function, inst: Inst) -> bool {
    match f.opcode(inst) {
        opcode if opcode.is_pure() => true,
        Opcode::Call => f.as_call(m, inst).is_some_and(|call| {
            call.has(AttrKind::WillReturn)
                && call.has(AttrKind::NoUnwind)
                && (call.intrinsic.is_none() || !is_volatile_transfer(m, f, inst))
        }),
        _ => will_return(m, f, inst) && !may_unwind(m, f, inst),
    }
}

fn is_volatile_transfer(m: &Module, f: &Function, inst: Inst) -> bool {
    MemoryTransfer::of(m, f, inst).is_some_and(|transfer| transfer.is_volatile)
}

/// Whether the instruction can be erased if its result is not used.
#[inline]
pub fn is_removable(m: &Module, f: &Function, inst: Inst) -> bool {
    match f.opcode(inst) {
        Opcode::Phi | Opcode::Alloca => true,
        Opcode::Load => is_unordered(f.operation(inst)),
        Opcode::Call => is_removable_call(m, f, inst),
        opcode => opcode.is_pure(),
    }
}

#[inline]
pub fn is_dead(m: &Module, f: &Function, inst: Inst) -> bool {
    !f.is_used(inst) && is_removable(m, f, inst)
}

/// Whether a call or an invoke has no effect but its result.
pub fn is_removable_call(m: &Module, f: &Function, inst: Inst) -> bool {
    let Some(call) = f.as_call(m, inst) else { return false };
    match call.intrinsic {
        Some(Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet) => false,
        Some(Intrinsic::Assume) => call.args[0] == Value::TRUE && call.sig.bundles.is_empty(),
        Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => call.args[0].is_undef_or_poison(),
        Some(Intrinsic::StackSave | Intrinsic::LaunderInvariantGroup) => true,
        Some(Intrinsic::Guard) => call.args[0] == Value::TRUE,
        Some(Intrinsic::Other) if let Some(constrained) = Constrained::of(m, f, inst) => {
            constrained.exceptions != Exceptions::Strict
                || crate::fold::constrained(m, &constrained, f.result_type(inst))
                    .is_some_and(|result| !result.may_raise)
        }
        None if crate::library::folded_math(m, f, inst).is_some() => true,
        _ => call.has(AttrKind::NoUnwind) && call.has(AttrKind::WillReturn) && !call.memory().writes(),
    }
}

/// A lifetime marker, an assumption or a scope declaration: an instruction that only informs the optimizer.
#[inline]
pub fn is_hint(m: &Module, f: &Function, inst: Inst) -> bool {
    f.intrinsic(m, inst).is_some_and(Intrinsic::is_hint)
}

pub fn is_lifetime_marker(m: &Module, f: &Function, inst: Inst) -> bool {
    matches!(f.intrinsic(m, inst), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
}

/// Whether the instruction may run where it did not before, once the metadata and attributes that make a bad value
/// undefined behaviour are dropped.
pub fn is_speculatable(m: &Module, f: &Function, inst: Inst) -> bool {
    let operation = f.operation(inst);
    match operation.opcode {
        Opcode::UDiv | Opcode::URem => m.as_splat_int(f.operand(inst, 1)).is_some_and(|divisor| !divisor.is_zero()),
        Opcode::SDiv | Opcode::SRem => {
            m.as_splat_int(f.operand(inst, 1)).is_some_and(|divisor| !divisor.is_zero() && !divisor.is_all_ones())
        }
        Opcode::Load => {
            operation.is_simple()
                && m.store_size(operation.ty)
                    .is_some_and(|size| can_speculate_load(m, f, f.address(inst), size, operation.align()))
        }
        Opcode::Call => f.as_call(m, inst).is_some_and(|call| {
            call.function_attrs()[1].has(AttrKind::Speculatable)
                && call.sig.bundles.is_empty()
                && !is_convergent(m, &call)
        }),
        opcode => opcode.is_pure(),
    }
}

/// Whether a load that the program does not make is harmless wherever `pointer` is available.
pub fn can_speculate_load(m: &Module, f: &Function, pointer: Value, size: u64, align: Align) -> bool {
    is_dereferenceable(m, f, pointer, size, align) && !is_sanitized(m, f)
}

/// Whether the function calls `setjmp` or the like. Control can then go from any later call back to that one, along no
/// edge of the graph.
pub fn calls_returns_twice(m: &Module, f: &Function) -> bool {
    f.insts_by_id().any(|inst| f.as_call(m, inst).is_some_and(|call| call.has(AttrKind::ReturnsTwice)))
}

/// Whether a sanitizer would report a load that the source does not have.
pub fn is_sanitized(m: &Module, f: &Function) -> bool {
    use AttrKind::*;
    let attrs = m.function_attrs(m.function_info(f.id()).attrs);
    [SanitizeAddress, SanitizeHwAddress, SanitizeThread, SanitizeMemory, SanitizeMemTag, SanitizeType]
        .iter()
        .any(|&kind| attrs.has(kind))
}

/// A call of `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
#[derive(Clone, Copy)]
pub struct MemoryTransfer {
    pub intrinsic: Intrinsic,
    pub destination: Value,
    /// The pointer that is read, or the byte of a `memset`.
    pub source: Value,
    pub len: Value,
    pub is_volatile: bool,
}

impl MemoryTransfer {
    #[inline]
    pub fn of(m: &Module, f: &Function, inst: Inst) -> Option<MemoryTransfer> {
        use Intrinsic::*;
        let intrinsic = f
            .intrinsic(m, inst)
            .filter(|found| matches!(found, MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline))?;
        let &[destination, source, len, volatile] = f.call_args(inst) else { return None };
        Some(MemoryTransfer { intrinsic, destination, source, len, is_volatile: volatile != Value::FALSE })
    }

    pub fn is_set(&self) -> bool {
        matches!(self.intrinsic, Intrinsic::MemSet | Intrinsic::MemSetInline)
    }
}

/// Whether this is a fence that later accesses may move above, so that what memory was known to hold still counts.
#[inline]
pub fn only_releases(operation: &Operation) -> bool {
    operation.opcode == Opcode::Fence && operation.ordering() == AtomicOrdering::Release
}
