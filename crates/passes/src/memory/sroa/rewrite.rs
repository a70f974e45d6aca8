//! Replacing the accesses to a slot by accesses to its parts.

use inbounds_analysis::effects::MemoryTransfer;
use inbounds_analysis::pointer::underlying_object;
use inbounds_ir::{Align, Attr, CallSig, Function, Inst, Intrinsic, Module, Opcode, Sym, Type, Value};

use super::partition::{Partition, touched};
use super::slices::{Slice, SlotUses};
use crate::edit::Build;
use crate::edit::Builder;
use crate::edit::cleanup::replace_by_poison;
use crate::edit::debug_info::Declares;
use crate::memory::convert::{extract, insert, int_of_size, reinterpret, repeat_byte};

/// Leaves `alloca` and the pointers that are derived from it unused. Slots that may split further join `pending`.
pub fn rewrite(
    m: &Module,
    f: &mut Function,
    alloca: Inst,
    uses: &SlotUses,
    mut partitions: Vec<Partition>,
    declares: &mut Declares,
    pending: &mut Vec<Inst>,
) {
    let whole = *f.operation(alloca);
    let described = declares.take(f, alloca);
    for part in partitions.iter_mut().filter(|part| part.is_needed()) {
        let ty = part.ty.unwrap_or_else(|| m.array_type(Type::I8, part.size()));
        let slot = Builder::before(m, f, alloca).alloca(alloca, ty, whole.align().at_offset(part.start), whole.ty);
        f.derive_name(slot.into(), alloca.into(), ".sroa");
        for declare in &described {
            declares.add_part(m, f, declare, slot, (part.start, part.end));
        }
        part.slot = Some(slot);
    }
    for slice in &uses.slices {
        let parts = &partitions[touched(&partitions, slice)];
        if uses.has_barrier {
            f.set_attachment(m, slice.inst, Sym::INVARIANT_GROUP, None);
        }
        match MemoryTransfer::of(m, f, slice.inst) {
            Some(_) if slice.is_pinned => redirect_transfer(m, f, slice, &parts[0]),
            None if parts.len() > 1 && split_move(m, f, uses, slice, parts, pending).is_some() => {}
            Some(transfer) => {
                let other = underlying_object(m, f, if slice.reads { transfer.destination } else { transfer.source });
                pending.extend(f.defined_by(other, Opcode::Alloca));
                parts
                    .iter()
                    .for_each(|part| rewrite_transfer(&mut Builder::before(m, f, slice.inst), slice, transfer, part));
                f.erase(slice.inst);
            }
            None => rewrite_access(m, f, slice, parts),
        }
    }
    for &marker in &uses.lifetime_markers {
        for slot in partitions.iter().filter(|part| part.ty.is_none()).filter_map(|part| part.slot) {
            f.insert(marker, *f.operation(marker), &[f.callee(marker), slot.into()]);
        }
    }
    for &inst in uses.lifetime_markers.iter().chain(&uses.void) {
        if f.is_live(inst) {
            replace_by_poison(m, f, inst);
            f.erase(inst);
        }
    }
}

/// The bytes that a slice and a partition share.
struct Piece<'a> {
    part: &'a Partition,
    /// From the start of the partition.
    offset: u64,
    /// From the start of the slice.
    position: u64,
    size: u64,
}

impl<'a> Piece<'a> {
    fn new(slice: &Slice, part: &'a Partition) -> Piece<'a> {
        let start = slice.start.max(part.start);
        Piece { part, offset: start - part.start, position: start - slice.start, size: slice.end.min(part.end) - start }
    }

    /// The type in which the piece is moved when nothing else gives it one.
    fn natural_type(&self) -> Type {
        match self.part.ty {
            Some(ty) if self.size == self.part.size() => ty,
            _ => int_of_size(self.size),
        }
    }

    fn address(&self, builder: &mut Builder, slot: Inst) -> (Value, Align) {
        (builder.offset_pointer(slot.into(), self.offset), builder.f.operation(slot).align().at_offset(self.offset))
    }

    fn read(&self, builder: &mut Builder, ty: Type) -> Value {
        let Some(slot) = self.part.slot else { return builder.m.undef(ty) };
        let Some(held) = self.part.ty else {
            let (pointer, align) = self.address(builder, slot);
            return builder.load(ty, pointer, align).into();
        };
        let whole = builder.load(held, slot.into(), builder.f.operation(slot).align()).into();
        if held == ty { whole } else { extract(builder, whole, self.offset, ty) }
    }

    fn write(&self, builder: &mut Builder, value: Value) {
        let Some(slot) = self.part.slot else { return };
        let slot_align = builder.f.operation(slot).align();
        let (value, (pointer, align)) = match self.part.ty {
            None => (value, self.address(builder, slot)),
            Some(held) if self.size == self.part.size() => {
                (reinterpret(builder, value, held), (slot.into(), slot_align))
            }
            Some(held) => {
                let old = builder.load(held, slot.into(), slot_align).into();
                // In memory, poison stays in its own bytes. In one integer, it would spread to all the others.
                let [old, value] = [old, value].map(|part| if held.is_vector() { part } else { builder.freeze(part) });
                (insert(builder, old, self.offset, value), (slot.into(), slot_align))
            }
        };
        builder.store(value, pointer, align);
    }
}

fn rewrite_access(m: &Module, f: &mut Function, slice: &Slice, parts: &[Partition]) {
    let inst = slice.inst;
    let ty = slice.ty.expect("a load or a store");
    let builder = &mut Builder::before(m, f, inst);
    // An access that needs no conversion only gets a new address.
    if let [part] = parts
        && let Some(slot) = part.slot
        && part.ty.is_none_or(|held| held == ty)
    {
        let (pointer, align) = Piece::new(slice, part).address(builder, slot);
        f.set_address(inst, pointer);
        let operation = *f.operation(inst);
        return f.set_operation(inst, if operation.is_simple() { operation.with_align(align) } else { operation });
    }
    let piece_type = |piece: &Piece| if parts.len() == 1 { ty } else { int_of_size(piece.size) };
    let pieces = parts.iter().map(|part| Piece::new(slice, part));
    if slice.reads {
        let bits = if parts.len() == 1 { ty } else { int_of_size(slice.end - slice.start) };
        let value = pieces.fold(m.zero(bits), |whole, piece| {
            let value = piece.read(builder, piece_type(&piece));
            if parts.len() == 1 { value } else { insert(builder, whole, piece.position, value) }
        });
        let value = reinterpret(builder, value, ty);
        f.replace_uses(inst, value);
    } else {
        let whole = builder.f.stored_value(inst);
        for piece in pieces {
            let value =
                if parts.len() == 1 { whole } else { extract(builder, whole, piece.position, piece_type(&piece)) };
            piece.write(builder, value);
        }
    }
    f.erase(inst);
}

/// Gives a transfer that must stay as it is its new address.
fn redirect_transfer(m: &Module, f: &mut Function, slice: &Slice, part: &Partition) {
    let slot = part.slot.expect("a pinned part has a slot");
    let (pointer, align) = Piece::new(slice, part).address(&mut Builder::before(m, f, slice.inst), slot);
    let side = usize::from(slice.reads);
    let sig = m.call_sig(f.operation(slice.inst).sig());
    let attrs = m.edit_attr_list(sig.attrs, |sets| *sets.param_mut(side) = m.attr_set([Attr::align(align)]));
    let sig = m.intern_call_sig(CallSig { attrs, ..sig.clone() });
    f.set_operation(slice.inst, f.operation(slice.inst).with_sig(sig));
    f.set_call_arg(slice.inst, side, pointer);
}

/// An integer that only moves several parts from or to other memory is moved part by part.
fn split_move(
    m: &Module,
    f: &mut Function,
    uses: &SlotUses,
    slice: &Slice,
    parts: &[Partition],
    pending: &mut Vec<Inst>,
) -> Option<()> {
    let load = f.defined_by(f.accessed_value(slice.inst), Opcode::Load)?;
    let store = f.single_use(load).map(|entry| entry.user).filter(|&user| f.opcode(user) == Opcode::Store)?;
    let outside = if slice.reads { store } else { load };
    let is_own = uses.slices.binary_search_by_key(&outside.index(), |slice| slice.inst.index()).is_ok()
        || uses.void.contains(&outside);
    // Integers that are put together for one access of other memory are no worse than several accesses.
    let other = f.defined_by(underlying_object(m, f, f.address(outside)), Opcode::Alloca);
    let has_floats = parts.iter().any(|part| part.ty.is_some_and(|ty| !ty.is_int()));
    if is_own || !f.operation(outside).is_simple() || (other.is_none() && !has_floats) {
        return None;
    }
    let pointer = f.address(outside);
    let align = f.operation(outside).align();
    for part in parts {
        let piece = Piece::new(slice, part);
        let ty = piece.natural_type();
        let place = Builder::before(m, f, outside).offset_pointer(pointer, piece.position);
        let align = align.at_offset(piece.position);
        if slice.reads {
            let value = piece.read(&mut Builder::before(m, f, load), ty);
            Builder::before(m, f, store).store(value, place, align);
        } else {
            let value = Builder::before(m, f, load).load(ty, place, align);
            piece.write(&mut Builder::before(m, f, store), value.into());
        }
    }
    f.erase(store);
    f.erase(load);
    pending.extend(other);
    Some(())
}

fn rewrite_transfer(builder: &mut Builder, slice: &Slice, transfer: MemoryTransfer, part: &Partition) {
    let m = builder.m;
    let piece = Piece::new(slice, part);
    let Some(slot) = part.slot else { return };
    let len = m.int(builder.ty(transfer.len), piece.size as i64);
    if transfer.is_set() {
        if part.ty.is_some() {
            let value = repeat_byte(builder, transfer.source, piece.natural_type());
            return piece.write(builder, value);
        }
        let (pointer, align) = piece.address(builder, slot);
        builder.call_with_aligns(
            transfer.intrinsic,
            Type::VOID,
            &[pointer, transfer.source, len, Value::FALSE],
            &[align],
        );
        return;
    }
    if slice.reads && !part.is_written {
        return;
    }
    let side = usize::from(!slice.reads);
    let declared =
        m.param_attrs(m.call_sig(builder.f.operation(slice.inst).sig()).attrs, side).align().unwrap_or(Align::ONE);
    let other = builder.offset_pointer([transfer.destination, transfer.source][side], piece.position);
    let other = (other, declared.at_offset(piece.position));
    let outside = if part.ty.is_none() {
        let own = piece.address(builder, slot);
        let (to, from) = if slice.reads { (other, own) } else { (own, other) };
        let intrinsic = if transfer.intrinsic == Intrinsic::MemMove { Intrinsic::MemCpy } else { transfer.intrinsic };
        builder.call_with_aligns(intrinsic, Type::VOID, &[to.0, from.0, len, Value::FALSE], &[to.1, from.1])
    } else if slice.reads {
        let value = piece.read(builder, piece.natural_type());
        builder.store(value, other.0, other.1)
    } else {
        let load = builder.load(piece.natural_type(), other.0, other.1);
        piece.write(builder, load.into());
        load
    };
    let scopes = m.map_attachments(builder.f.attachments(slice.inst), |kind, node| {
        matches!(kind, Sym::ALIAS_SCOPE | Sym::NOALIAS).then_some(node)
    });
    builder.f.set_attachments(outside, scopes);
}
