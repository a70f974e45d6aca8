//! A slot that others can read but not write stays in memory, and the function's own loads are served from values.
//!
//! ```text
//! store i32 %x, ptr %slot                          =>    store i32 %x, ptr %slot
//! call void @f(ptr readonly captures(none) %slot)        call void @f(ptr readonly captures(none) %slot)
//! %v = load i32, ptr %slot                               ; %v is %x
//! ```
//!
//! Each place that is loaded gets a second slot, which every store to the place writes too, and which is then promoted.

use inbounds_ir::{Function, Inst, Module, Opcode};

use super::slices::{Slice, SlotUses};
use crate::edit::cleanup::erase_if_dead;
use crate::edit::{Build, Builder};

pub fn serve_loads(m: &Module, f: &mut Function, alloca: Inst, uses: &mut SlotUses) {
    // A write through a merged pointer has no known place.
    if !uses.merges.is_empty() || !uses.slices.iter().any(|slice| slice.reads && slice.ty.is_some()) {
        return;
    }
    uses.slices.retain(|slice| slice.ty.is_some() || !slice.reads);
    uses.slices.sort_by_key(|slice| slice.start);
    let mut rest = &uses.slices[..];
    while let Some(first) = rest.first() {
        let mut end = first.end;
        let mut len = 1;
        while let Some(next) = rest.get(len).filter(|next| next.start < end) {
            end = end.max(next.end);
            len += 1;
        }
        let overlapping;
        (overlapping, rest) = rest.split_at(len);
        mirror(m, f, alloca, overlapping);
    }
}

fn mirror(m: &Module, f: &mut Function, alloca: Inst, slices: &[Slice]) {
    let first = slices[0];
    let Some(ty) = first.ty else { return };
    let is_alike = |slice: &Slice| (slice.start, slice.ty) == (first.start, first.ty) && !slice.is_pinned;
    if !slices.iter().all(is_alike) || !slices.iter().any(|slice| slice.reads) {
        return;
    }
    let whole = *f.operation(alloca);
    let slot = Builder::before(m, f, alloca).alloca(alloca, ty, whole.align(), whole.ty);
    f.derive_name(slot.into(), alloca.into(), ".value");
    for slice in slices {
        if f.opcode(slice.inst) == Opcode::Store {
            let value = f.stored_value(slice.inst);
            Builder::before(m, f, slice.inst).store(value, slot.into(), whole.align());
        } else {
            let old = f.address(slice.inst);
            f.set_address(slice.inst, slot);
            erase_if_dead(m, f, old);
        }
    }
}
