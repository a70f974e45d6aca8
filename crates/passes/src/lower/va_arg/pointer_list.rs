//! The ABIs whose list is one pointer, to the next slot of 8 bytes.

use inbounds_ir::{FloatKind, Opcode, Type, Value};

use super::argument::Argument;
use super::emit::Emitter;
use crate::edit::Build;

pub fn apple_arm(e: &mut Emitter, argument: &Argument) -> Value {
    if argument.ty.is_float() && argument.size < 8 {
        // The caller widens even the floats that C does not promote.
        let slot = advance(e, &Argument::POINTER);
        let wide = e.load(Type::float(FloatKind::Double), slot);
        return e.b.cast(Opcode::FpTrunc, wide, argument.ty);
    }
    read(e, argument, argument.size > 16 && !argument.is_homogeneous())
}

/// Callers start a 16-byte-aligned argument at an even slot, which clang's own `va_arg` overlooks.
pub fn windows_arm(e: &mut Emitter, argument: &Argument) -> Value {
    read(e, argument, argument.size > 16)
}

pub fn windows_x64(e: &mut Emitter, argument: &Argument) -> Value {
    read(e, argument, !matches!(argument.size, 1 | 2 | 4 | 8))
}

fn read(e: &mut Emitter, argument: &Argument, is_indirect: bool) -> Value {
    let address = if is_indirect { read(e, &Argument::POINTER, false) } else { advance(e, argument) };
    e.load(argument.ty, address)
}

fn advance(e: &mut Emitter, argument: &Argument) -> Value {
    let list = e.field(0);
    let cursor = e.load(Type::PTR, list);
    let (slot, next) = e.stack_slot(cursor, argument.size, argument.align.min(16));
    e.store(next, list);
    slot
}
