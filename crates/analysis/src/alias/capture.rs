//! Whether a pointer can become known outside the values that are computed from it.

use inbounds_ir::{Access, AttrKind, Function, Inst, Module, Opcode, Value};
use smallvec::SmallVec;

/// How many uses one search looks at.
const USE_BUDGET: usize = 200;

/// All that a function does with one pointer.
#[derive(Clone, Copy, Debug, Default)]
pub struct PointerUses {
    /// Others may come to access memory through it. Then `access` says nothing.
    pub escapes: bool,
    /// Its address may be observed, if only by a comparison.
    pub address_observed: bool,
    pub returned: bool,
    pub access: Access,
}

impl PointerUses {
    const ANYTHING: PointerUses =
        PointerUses { escapes: true, address_observed: true, returned: true, access: Access::READ_WRITE };

    pub fn of(m: &Module, f: &Function, pointer: Value) -> PointerUses {
        Self::survey(m, f, pointer, &mut |_| false)
    }

    /// Goes on past each use through which the pointer escapes for as long as `tolerates` holds, and ignores those.
    pub fn survey(m: &Module, f: &Function, pointer: Value, tolerates: &mut dyn FnMut(Inst) -> bool) -> PointerUses {
        let mut found = PointerUses::default();
        let mut derived: SmallVec<[Value; 16]> = smallvec::smallvec![pointer];
        let mut next = 0;
        let mut budget = USE_BUDGET;
        while let Some(&value) = derived.get(next) {
            next += 1;
            for entry in f.uses(value) {
                let user = entry.user;
                let index = f.operand_index(entry);
                let operation = f.operation(user);
                if budget == 0 {
                    return PointerUses::ANYTHING;
                }
                budget -= 1;
                let mut derives = false;
                match operation.opcode {
                    Opcode::Load if !operation.is_volatile() => {
                        found.access |= crate::effects::memory_access(m, f, user)
                    }
                    Opcode::Store if index == 1 && !operation.is_volatile() => {
                        found.access |= crate::effects::memory_access(m, f, user)
                    }
                    Opcode::AtomicRmw | Opcode::CmpXchg if index == 0 && !operation.is_volatile() => {
                        found.access = Access::READ_WRITE
                    }
                    Opcode::Gep if operation.ty.is_ptr() => derived.push(user.into()),
                    Opcode::Phi | Opcode::Select | Opcode::BitCast | Opcode::AddrSpaceCast => derives = true,
                    Opcode::ICmp => found.address_observed = true,
                    Opcode::Ret => found.returned = true,
                    Opcode::Call
                        if operation.ty.is_ptr() && crate::intrinsics::same_object(m, f, user) == Some(index) =>
                    {
                        derives = true
                    }
                    _ => {
                        let call = f.as_call(m, user);
                        if call.is_some_and(|call| call.intrinsic == Some(inbounds_ir::Intrinsic::Assume)) {
                            continue;
                        }
                        let Some(call) = call.filter(|call| (1..=call.args.len()).contains(&index)) else {
                            if tolerates(user) {
                                continue;
                            }
                            return PointerUses::ANYTHING;
                        };
                        let captures = call.param_captures(index - 1);
                        let is_volatile =
                            crate::effects::MemoryTransfer::of(m, f, user).is_some_and(|transfer| transfer.is_volatile);
                        derives = !captures.returned.is_empty() || call.param_has(index - 1, AttrKind::Returned);
                        derives &= !operation.ty.is_void();
                        if captures.other.intersects(inbounds_ir::Capture::PROVENANCE)
                            || is_volatile
                            || (derives && !operation.ty.is_ptr())
                        {
                            if tolerates(user) {
                                continue;
                            }
                            return PointerUses::ANYTHING;
                        }
                        found.address_observed |= !captures.other.is_empty();
                        found.access |=
                            call.param_access(index - 1) & call.memory().get(inbounds_ir::MemoryKind::Argument);
                    }
                }
                if derives && !derived.contains(&user.into()) {
                    derived.push(user.into());
                }
            }
        }
        found
    }
}

/// Whether `inst` is a call that keeps and returns its pointers only for reading, if at all.
pub fn only_lends(m: &Module, f: &Function, inst: Inst) -> bool {
    let Some(call) = f.as_call(m, inst) else { return false };
    let is_lent = |index: usize| {
        let captures = call.param_captures(index);
        let may_write = (captures.other | captures.returned).contains(inbounds_ir::Capture::PROVENANCE)
            || call.param_has(index, AttrKind::Returned);
        !may_write || call.args[index].is_constant() || !m.scalar_type(f.type_of(m, call.args[index])).is_ptr()
    };
    call.intrinsic.is_none() && call.sig.bundles.is_empty() && (0..call.args.len()).all(is_lent)
}
