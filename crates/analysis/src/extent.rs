//! How many bytes a call touches through one pointer argument, and masked accesses.

use inbounds_ir::{Function, Inst, Intrinsic, Module, Value};

use crate::intrinsics::rare_stem;

/// The bytes from a pointer on: `count` elements of `stride` bytes.
#[derive(Clone, Copy, PartialEq)]
pub struct Extent {
    pub count: Value,
    pub stride: u64,
}

impl Extent {
    /// What an intrinsic accesses through each of its pointers, with no byte left out.
    pub fn of_block(m: &Module, f: &Function, inst: Inst) -> Option<Extent> {
        use Intrinsic::*;
        let stride = match f.intrinsic(m, inst)? {
            MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline => 1,
            _ => match rare_stem(m, f, inst)? {
                stem if stem.ends_with(".element.unordered.atomic") => 1,
                "experimental.memset.pattern" if f.call_arg(inst, 3) == Value::FALSE => {
                    let pattern = f.type_of(m, f.call_arg(inst, 1));
                    m.store_size(pattern).filter(|&size| m.alloc_size(pattern) == Some(size))?
                }
                _ => return None,
            },
        };
        Some(Extent { count: f.call_arg(inst, 2), stride })
    }

    pub fn bytes(self, m: &Module) -> Option<u64> {
        m.as_u64(self.count)?.checked_mul(self.stride)
    }
}

/// The most bytes that an intrinsic accesses through any of its pointers.
pub fn most_bytes(m: &Module, f: &Function, inst: Inst) -> Option<u64> {
    match MaskedAccess::of(m, f, inst) {
        Some(access) => m.store_size(f.type_of(m, access.value)),
        None => Extent::of_block(m, f, inst)?.bytes(m),
    }
}

/// A call of `llvm.masked.load` or `llvm.masked.store`.
#[derive(Clone, Copy)]
pub struct MaskedAccess {
    pub pointer: Value,
    pub mask: Value,
    /// What is stored, or the load itself.
    pub value: Value,
    /// For a load, where the lanes that are off come from.
    pub passthru: Option<Value>,
}

impl MaskedAccess {
    #[inline]
    pub fn of(m: &Module, f: &Function, inst: Inst) -> Option<MaskedAccess> {
        match (f.intrinsic(m, inst)?, f.call_args(inst)) {
            (Intrinsic::MaskedLoad, &[pointer, mask, passthru]) => {
                Some(MaskedAccess { pointer, mask, value: inst.into(), passthru: Some(passthru) })
            }
            (Intrinsic::MaskedStore, &[value, pointer, mask]) => {
                Some(MaskedAccess { pointer, mask, value, passthru: None })
            }
            _ => None,
        }
    }

    /// Whether this has the type of `other`, and every lane on that `other` has on.
    pub fn covers(&self, m: &Module, f: &Function, other: &MaskedAccess) -> bool {
        let ty = f.type_of(m, self.value);
        if ty != f.type_of(m, other.value) {
            return false;
        }
        if self.mask == other.mask {
            return self.mask.is_local() || crate::fold::is_well_defined(m, self.mask);
        }
        let covers_lane =
            |lane| m.member(self.mask, lane) == Some(Value::TRUE) || m.member(other.mask, lane) == Some(Value::FALSE);
        m.member_count(ty).is_some_and(|len| len <= crate::fold::MEMBER_LIMIT && (0..len).all(covers_lane))
    }
}
