//! x86-64 System V, whose list is `{ gp_offset, fp_offset, overflow_arg_area, reg_save_area }`.

use inbounds_ir::{FloatKind, IntPredicate, Module, Opcode, Type, Value};

use super::argument::Argument;
use super::emit::Emitter;
use crate::edit::Build;

const STACK_FIELD: u64 = 8;
const SAVE_AREA_FIELD: u64 = 16;

/// The class of an eightbyte. Of two members that share one, the greater class wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Padding,
    /// The upper half of the vector register that holds the eightbyte before.
    SseUp,
    Sse,
    Integer,
}

/// For each kind of register: its field in the list, the size of one, and where they end in the save area.
const BANKS: [(Class, u64, u64, u64); 2] = [(Class::Integer, 0, 8, 48), (Class::Sse, 4, 16, 176)];

/// `None` for an argument that is always on the stack. So is a vector of over 16 bytes, unless it is named.
fn classify(m: &Module, argument: &Argument) -> Option<[Class; 2]> {
    if argument.size > 16 {
        return None;
    }
    let mut classes = [Class::Padding; 2];
    for leaf in &argument.leaves {
        let is_lone_double = leaf.ty == m.vector_type(Type::float(FloatKind::Double), 1, false);
        let is_aligned = leaf.offset.is_multiple_of(m.abi_align(leaf.ty)?.bytes());
        if !is_aligned || is_lone_double || leaf.ty.float_kind() == Some(FloatKind::X87) {
            return None;
        }
        let is_sse = leaf.ty.is_float() || (leaf.ty.is_vector() && leaf.size >= 8);
        let first = (leaf.offset / 8) as usize;
        let last = ((leaf.offset + leaf.size - 1) / 8) as usize;
        classes[first] = classes[first].max(if is_sse { Class::Sse } else { Class::Integer });
        if last > first {
            classes[last] = classes[last].max(if is_sse { Class::SseUp } else { Class::Integer });
        }
    }
    Some(classes)
}

pub fn read(e: &mut Emitter, argument: &Argument) -> Value {
    let stack_field = e.field(STACK_FIELD);
    let cursor = e.load(Type::PTR, stack_field);
    let (stack, next) = e.stack_slot(cursor, argument.size, argument.align);
    let Some(classes) = classify(e.b.m, argument) else {
        e.store(next, stack_field);
        return e.load(argument.ty, stack);
    };

    // The argument is in registers only if all of it fits. If not, later ones may still use them.
    let mut is_saved = Value::TRUE;
    let mut used = Vec::new();
    for (class, field, slot, end) in BANKS {
        let bytes = slot * classes.iter().filter(|&&other| other == class).count() as u64;
        if bytes > 0 {
            let field = e.field(field);
            let offset = e.load(Type::I32, field);
            let fits = e.compare(IntPredicate::Ule, offset, (end - bytes) as i64);
            is_saved = e.b.binary(Opcode::And, is_saved, fits);
            used.push((class, slot, field, offset, bytes));
        }
    }
    e.update(stack_field, is_saved, cursor, next);
    let area_field = e.field(SAVE_AREA_FIELD);
    let area = e.load(Type::PTR, area_field);
    let is_contiguous = matches!(classes, [Class::Integer, Class::Integer] | [Class::Sse, Class::SseUp]);
    let mut pieces = Vec::new();
    for (class, slot, field, offset, bytes) in used {
        let advanced = e.arithmetic(Opcode::Add, offset, bytes as i64);
        e.update(field, is_saved, advanced, offset);
        let first = e.index(area, offset);
        let eightbytes = (0..if is_contiguous { 1 } else { 2 }).filter(|&index| classes[index as usize] == class);
        for (index, register) in eightbytes.zip(0..) {
            let saved = e.step(first, register * slot);
            let spilled = e.step(stack, index * 8);
            pieces.push((Type::I64, e.b.select(is_saved, saved, spilled), index * 8));
        }
    }
    e.gather(argument, &pieces)
}
