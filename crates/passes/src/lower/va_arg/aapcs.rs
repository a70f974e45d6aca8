//! AAPCS64, whose list is `{ stack, gr_top, vr_top, gr_offs, vr_offs }`.

use inbounds_ir::{IntPredicate, Opcode, Type, Value};

use super::argument::Argument;
use super::emit::Emitter;
use crate::edit::Build;

/// One kind of saved register: the places of its two fields in the list, and the size of each.
struct Bank {
    top: u64,
    offset: u64,
    slot: u64,
}

const GENERAL: Bank = Bank { top: 8, offset: 24, slot: 8 };
const VECTOR: Bank = Bank { top: 16, offset: 28, slot: 16 };

/// Where an argument is: in the saved registers if `is_saved`, and otherwise on the stack.
struct Place {
    is_saved: Value,
    saved: Value,
    stack: Value,
}

pub fn read(e: &mut Emitter, argument: &Argument) -> Value {
    let m = e.b.m;
    // On a big-endian target a scalar lies at the end of its slot, and an aggregate at the start.
    let padding = |ty: Type, slot: u64| match m.store_size(ty) {
        Some(size) if m.layout.big_endian && !ty.is_aggregate() => slot.saturating_sub(size),
        _ => 0,
    };
    if argument.is_homogeneous() {
        let place = advance(e, argument, &VECTOR, argument.leaves.len() as u64);
        let pieces = argument.leaves.iter().zip(0..).map(|(leaf, index)| {
            let saved = e.step(place.saved, index * VECTOR.slot + padding(leaf.ty, VECTOR.slot));
            let stack = e.step(place.stack, leaf.offset + padding(argument.ty, 8));
            (leaf.ty, e.b.select(place.is_saved, saved, stack), leaf.offset)
        });
        let pieces: Vec<_> = pieces.collect();
        return e.gather(argument, &pieces);
    }
    let address = if argument.size > 16 {
        read(e, &Argument::POINTER)
    } else {
        let place = advance(e, argument, &GENERAL, argument.size.div_ceil(8));
        let slot = e.b.select(place.is_saved, place.saved, place.stack);
        e.step(slot, padding(argument.ty, 8))
    };
    e.load(argument.ty, address)
}

/// Takes `count` registers of a bank, or else room on the stack.
fn advance(e: &mut Emitter, argument: &Argument, bank: &Bank, count: u64) -> Place {
    let offset_field = e.field(bank.offset);
    let old = e.load(Type::I32, offset_field);
    let mut start = old;
    if bank.slot == 8 && argument.align >= 16 {
        let raised = e.arithmetic(Opcode::Add, old, 15);
        start = e.arithmetic(Opcode::And, raised, -16);
    }
    let end = e.arithmetic(Opcode::Add, start, (count * bank.slot) as i64);
    // An argument that does not fit uses up the registers that are left.
    let has_any = e.compare(IntPredicate::Slt, old, 0);
    e.update(offset_field, has_any, end, old);
    let is_saved = e.compare(IntPredicate::Sle, end, 0);
    let top_field = e.field(bank.top);
    let top = e.load(Type::PTR, top_field);
    let saved = e.index(top, start);

    let stack_field = e.field(0);
    let cursor = e.load(Type::PTR, stack_field);
    let (stack, next) = e.stack_slot(cursor, argument.size, argument.align.min(16));
    e.update(stack_field, is_saved, cursor, next);
    Place { is_saved, saved, stack }
}
