//! Formatted output with a format that needs no formatting.
//!
//! ```text
//! printf("%s\n", s)    =>    puts(s)    ; if the result is not used
//! ```

use inbounds_ir::{Align, Flags, Inst, Intrinsic, Opcode, Type, Value};

use crate::combine::Combiner;
use crate::edit::Build;

impl Combiner<'_> {
    pub(super) fn output_call(&mut self, inst: Inst, name: &[u8], args: &[Value]) -> Option<Value> {
        let is_used = self.f.is_used(inst);
        let int = self.ty(inst);
        let put = |c: &mut Self, byte: u8| c.call_library("putchar", int, &[c.m.int(int, byte.into())]);
        let format = self.text(*args.get(usize::from(name == b"sprintf"))?)?;
        match (name, format, args) {
            (b"printf", b"", _) => Some(self.m.zero(int)),
            (b"puts", b"", _) if !is_used => put(self, b'\n'),
            (b"printf", &[byte], _) if !is_used && byte != b'%' => put(self, byte),
            (b"printf", b"%c", &[_, x]) if !is_used && self.ty(x) == int => self.call_library("putchar", int, &[x]),
            (b"printf", b"%s\n", &[_, x]) if !is_used && self.ty(x) == Type::PTR => {
                self.call_library("puts", int, &[x])
            }
            (b"sprintf", _, &[to, from]) if !format.contains(&b'%') => {
                Some(self.print_constant(to, from, format.len()))
            }
            (b"sprintf", b"%s", &[to, _, from]) if self.ty(from) == Type::PTR => match self.text(from) {
                Some(text) => Some(self.print_constant(to, from, text.len())),
                None if is_used => None,
                None => {
                    self.call_library("strcpy", Type::PTR, &[to, from])?;
                    Some(self.m.poison(int))
                }
            },
            (b"sprintf", b"%c", &[to, _, x]) if self.ty(x) == int => {
                let byte = self.cast(Opcode::Trunc, x, Type::I8);
                let end = self.step_bytes(to, 1, Flags::INBOUNDS);
                self.store(byte, to, Align::ONE);
                self.store(self.m.zero(Type::I8), end, Align::ONE);
                Some(self.m.int(int, 1))
            }
            _ => None,
        }
    }

    /// `snprintf` of a constant text that fits, or that is only measured.
    pub(super) fn bounded_print(&mut self, args: &[Value]) -> Option<Value> {
        let &[to, room, format, ref rest @ ..] = args else { return None };
        let from = match (self.text(format)?, rest) {
            (b"%s", &[from]) if self.ty(from) == Type::PTR => from,
            (text, []) if !text.contains(&b'%') => format,
            _ => return None,
        };
        let len = self.text(from)?.len();
        // POSIX lets a call fail if either number is beyond an `int`.
        let room = self.m.as_u64(room).filter(|&room| room.max(len as u64) <= i16::MAX as u64)?;
        match room {
            0 => Some(self.m.int(self.ty(self.at), len as i64)),
            _ => (room > len as u64).then(|| self.print_constant(to, from, len)),
        }
    }

    fn print_constant(&mut self, to: Value, from: Value, len: usize) -> Value {
        self.copy_bytes(Intrinsic::MemCpy, to, from, self.m.int(self.size_type(), len as i64 + 1));
        self.m.int(self.ty(self.at), len as i64)
    }
}
