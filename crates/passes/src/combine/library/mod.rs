//! Calls of the C library.
//!
//! ```text
//! isdigit(c)    =>    zext ((c - '0') <u 10)
//! ```

mod checked;
mod math;
mod output;
mod strings;

use inbounds_analysis::fold::constant_string;
use inbounds_ir::{Align, AttrKind, Flags, Inst, IntPredicate, Intrinsic, Opcode, Operation, Type, Value};
use inbounds_target::library::{self, LibraryFunction};
use smallvec::SmallVec;

use super::Combiner;
use super::builder::Values;
use crate::edit::Build;

impl<'a> Combiner<'a> {
    fn size_type(&self) -> Type {
        Type::int(self.m.index_width(Type::PTR))
    }

    pub(super) fn library_call(&mut self, inst: Inst) -> Option<Value> {
        let call = self.f.as_call(self.m, inst).filter(|call| !call.has(AttrKind::StrictFp))?;
        let function = LibraryFunction::called_by(self.m, self.f, &call)?;
        let name = function.name.as_bytes();
        let ty = self.ty(inst);
        let args = Values::from_slice(call.args);
        let value = match (name, &args[..]) {
            (b"free", &[pointer]) => return pointer.is_zero().then(|| self.erase(inst)),
            (b"realloc", &[pointer, size]) if pointer.is_zero() => self.call_library("malloc", ty, &[size])?,
            (b"abs" | b"labs" | b"llabs", &[x]) if self.ty(x) == ty => {
                self.intrinsic(Intrinsic::Abs, Flags::empty(), ty, &[x, Value::TRUE])
            }
            (b"ffs" | b"ffsl" | b"ffsll", &[x]) => {
                let zeros = self.intrinsic(Intrinsic::Cttz, Flags::empty(), self.ty(x), &[x, Value::TRUE]);
                let position = self.with_bits(Opcode::Add, zeros, 1);
                let position = self.resize_with(Opcode::ZExt, position, ty);
                let is_zero = self.compare(IntPredicate::Eq, x, self.m.zero(self.ty(x)));
                self.select(is_zero, self.m.zero(ty), position)
            }
            (b"isdigit" | b"isascii", &[x]) => {
                let (first, count) = if name == b"isdigit" { (b'0', 10) } else { (0, 128) };
                let offset = self.with_bits(Opcode::Sub, x, first.into());
                let is_within = self.compare(IntPredicate::Ult, offset, self.bits(ty, count));
                self.cast(Opcode::ZExt, is_within, ty)
            }
            (b"toascii", &[x]) => self.with_bits(Opcode::And, x, 127),
            _ if name.ends_with(b"_chk") => self.checked_call(inst, function.stem, &args)?,
            (b"snprintf", _) => self.bounded_print(&args)?,
            (b"atoi" | b"atol" | b"atoll", &[text]) => self.parsed_number(text, ty)?,
            (b"printf" | b"sprintf" | b"puts", _) => self.output_call(inst, name, &args)?,
            _ if ty.is_float() => self.math_call(inst, function.stem, &args)?,
            _ => self.string_call(inst, name, &args)?,
        };
        Some(self.replace_and_erase(inst, value))
    }

    /// A plain decimal number, which means the same in every locale, if it fits the type.
    fn parsed_number(&self, pointer: Value, ty: Type) -> Option<Value> {
        let text = std::str::from_utf8(self.text(pointer)?).ok()?;
        let number: i64 = text.parse().ok()?;
        (number.unsigned_abs() >> (ty.int_width()?.min(64) - 1) == 0).then(|| self.m.int(ty, number))
    }

    /// A constant string, without its terminator.
    fn text(&self, pointer: Value) -> Option<&'a [u8]> {
        let bytes = self.constant_bytes(pointer)?;
        Some(&bytes[..bytes.iter().position(|&byte| byte == 0)?])
    }

    fn constant_bytes(&self, pointer: Value) -> Option<&'a [u8]> {
        constant_string(self.m, pointer)
    }

    fn copy_bytes(&mut self, intrinsic: Intrinsic, to: Value, from: Value, len: Value) {
        let aligns = &[Align::ONE; 2][..1 + usize::from(intrinsic != Intrinsic::MemSet)];
        self.call_with_aligns(intrinsic, Type::VOID, &[to, from, len, Value::FALSE], aligns);
    }

    /// `None` if the function cannot be called here.
    fn call_library(&mut self, name: &str, result: Type, args: &[Value]) -> Option<Value> {
        self.call_variadic(name, result, args, None)
    }

    /// `fixed` is the number of parameters of a function that takes more arguments than those.
    fn call_variadic(&mut self, name: &str, result: Type, args: &[Value], fixed: Option<usize>) -> Option<Value> {
        let params: SmallVec<[Type; 4]> = args[..fixed.unwrap_or(args.len())].iter().map(|&arg| self.ty(arg)).collect();
        let (callee, sig) =
            library::declare(self.m, self.f, name, self.m.function_type(result, &params, fixed.is_some()))?;
        let operands: Values = std::iter::once(callee.into()).chain(args.iter().copied()).collect();
        let operation = Operation::call(Opcode::Call, self.m.intern_call_sig(sig), args.len(), result);
        Some(self.insert(operation, &operands).into())
    }
}
