//! The functions of `string.h`.
//!
//! ```text
//! strcpy(to, "ab")    =>    memcpy(to, "ab", 3)
//! ```

use inbounds_analysis::fold;
use inbounds_analysis::pointer::strip_constant_offset;
use inbounds_ir::{Align, Flags, Inst, IntPredicate, Intrinsic, Opcode, Operation, Type, Value};

use crate::combine::Combiner;
use crate::edit::Build;

/// Constant strings longer than this are not searched for each other.
const SEARCH_LIMIT: usize = 1 << 10;

impl Combiner<'_> {
    pub(super) fn string_call(&mut self, inst: Inst, name: &[u8], args: &[Value]) -> Option<Value> {
        let ty = self.ty(inst);
        let size_type = self.size_type();
        let m = self.m;
        let size = |count: usize| m.int(size_type, count as i64);
        let count = |value| usize::try_from(m.as_u64(value)?).ok();
        Some(match (name, args) {
            (b"strlen", &[s]) => match (self.text(s), self.f.matching(s, Opcode::Select)) {
                (Some(text), _) => size(text.len()),
                (_, Some([condition, a, b])) => {
                    self.select(condition, size(self.text(a)?.len()), size(self.text(b)?.len()))
                }
                _ => {
                    if !self.is_only_tested_for_zero(inst) {
                        return None;
                    }
                    // The byte is not the length, so it goes to the tests alone and not to debug records.
                    let byte = self.first_byte(s, ty);
                    while let Some(entry) = { self.f.uses(inst).next() } {
                        self.set_operand(entry.user, 0, byte);
                    }
                    self.m.poison(ty)
                }
            },
            (b"wcslen", &[s]) => match self.f.matching(s, Opcode::Select) {
                Some([condition, a, b]) => {
                    self.select(condition, size(self.wide_length(a)?), size(self.wide_length(b)?))
                }
                None => size(self.wide_length(s)?),
            },
            (b"bzero", &[to, len]) => {
                self.copy_bytes(Intrinsic::MemSet, to, m.zero(Type::I8), len);
                to
            }
            (b"bcopy", &[from, to, len]) => {
                self.copy_bytes(Intrinsic::MemMove, to, from, len);
                to
            }
            (b"memccpy", &[.., len]) if len.is_zero() => m.zero(ty),
            (b"strpbrk", &[_, set]) if self.text(set) == Some(b"") => m.zero(ty),
            (b"strspn", &[s, set]) if self.text(s) == Some(b"") || self.text(set) == Some(b"") => size(0),
            (b"strcspn", &[s, _]) if self.text(s) == Some(b"") => size(0),
            (b"strcpy", &[to, from]) if to == from => to,
            (b"strnlen", &[_, limit]) if limit.is_zero() => limit,
            (b"strnlen", &[s, limit]) => {
                self.intrinsic(Intrinsic::UMin, Flags::empty(), ty, &[limit, size(self.text(s)?.len())])
            }
            (b"strcmp" | b"strncmp" | b"memcmp" | b"bcmp", _) => self.compare_bytes(inst, name, args)?,
            (b"strchr" | b"strrchr", &[s, wanted]) => {
                let text = self.text(s)?;
                let wanted = m.as_u64(wanted)? as u8;
                let found = if name == b"strchr" {
                    text.iter().position(|&byte| byte == wanted)
                } else {
                    text.iter().rposition(|&byte| byte == wanted)
                };
                self.position(s, if wanted == 0 { Some(text.len()) } else { found })
            }
            (b"memchr" | b"memrchr", &[_, _, len]) if len.is_zero() => m.zero(ty),
            (b"memchr" | b"memrchr", &[s, wanted, len]) if count(len) == Some(1) => {
                let byte = self.first_byte(s, Type::I8);
                let wanted = self.cast(Opcode::Trunc, wanted, Type::I8);
                let is_found = self.compare(IntPredicate::Eq, byte, wanted);
                self.select(is_found, s, m.zero(ty))
            }
            (b"memchr", &[s, wanted, len]) => {
                let wanted = m.as_u64(wanted)? as u8;
                let Some(at) = self.constant_bytes(s)?.iter().position(|&byte| byte == wanted) else {
                    return Some(m.zero(ty));
                };
                let is_short = self.compare(IntPredicate::Ule, len, size(at));
                let found = self.position(s, Some(at));
                self.select(is_short, m.zero(ty), found)
            }
            (b"memrchr", &[s, wanted, len]) => {
                let wanted = m.as_u64(wanted)? as u8;
                self.position(s, self.constant_bytes(s)?.get(..count(len)?)?.iter().rposition(|&byte| byte == wanted))
            }
            (b"strstr", &[s, part]) if s == part || self.text(part) == Some(b"") => s,
            (b"strstr" | b"strpbrk" | b"strspn" | b"strcspn", &[s, other]) => {
                let text = self.text(s)?;
                let other = self.text(other).filter(|other| other.len() <= SEARCH_LIMIT)?;
                let first = text.iter().position(|byte| other.contains(byte) != (name == b"strspn"));
                match name {
                    b"strstr" => self.position(s, text.windows(other.len()).position(|window| window == other)),
                    b"strpbrk" => self.position(s, first),
                    _ => size(first.unwrap_or(text.len())),
                }
            }
            (b"strcpy" | b"stpcpy", &[to, from]) => {
                let len = self.text(from)?.len();
                self.copy_bytes(Intrinsic::MemCpy, to, from, size(len + 1));
                self.position(to, Some(if name == b"stpcpy" { len } else { 0 }))
            }
            (b"strncpy" | b"strncat", &[to, _, len]) if len.is_zero() => to,
            (b"strcat" | b"strncat", &[to, from, ..]) if self.text(from)?.is_empty() => to,
            (b"strncpy", &[to, from, len]) => {
                match self.text(from)?.len() {
                    0 => self.copy_bytes(Intrinsic::MemSet, to, m.zero(Type::I8), len),
                    known if count(len)? <= known + 1 => self.copy_bytes(Intrinsic::MemCpy, to, from, len),
                    _ => return None,
                }
                to
            }
            (b"memcpy" | b"memmove" | b"mempcpy", &[to, from, len]) => {
                self.copy_bytes(if name == b"memmove" { Intrinsic::MemMove } else { Intrinsic::MemCpy }, to, from, len);
                if name == b"mempcpy" {
                    self.build(Operation::gep(Type::I8, ty).with_flags(Flags::INBOUNDS), &[to, len])
                } else {
                    to
                }
            }
            (b"memset", &[to, fill, len]) => {
                let byte = self.cast(Opcode::Trunc, fill, Type::I8);
                self.copy_bytes(Intrinsic::MemSet, to, byte, len);
                to
            }
            _ => return None,
        })
    }

    fn wide_length(&self, pointer: Value) -> Option<usize> {
        let unit = self.m.field_u64(self.m.flag("wchar_size")?).filter(|size| matches!(size, 2 | 4))?;
        let (base, start) = strip_constant_offset(self.m, self.f, pointer);
        let contents = crate::memory::constant_contents(self.m, self.f, base)?;
        for len in 0..SEARCH_LIMIT {
            let offset = start.checked_add(len as i64 * unit as i64)?;
            if self.m.as_int(fold::load_at(self.m, contents, offset, Type::int(8 * unit as u32))?)?.is_zero() {
                return Some(len);
            }
        }
        None
    }

    fn position(&mut self, start: Value, offset: Option<usize>) -> Value {
        offset.map_or(self.m.zero(Type::PTR), |offset| self.step_bytes(start, offset as i64, Flags::INBOUNDS))
    }

    fn first_byte(&mut self, pointer: Value, ty: Type) -> Value {
        let byte = self.load(Type::I8, pointer, Align::ONE);
        self.cast(Opcode::ZExt, byte.into(), ty)
    }

    fn is_only_tested_for_zero(&self, inst: Inst) -> bool {
        let is_test = |user: Inst| {
            self.f.as_icmp(user.into()).is_some_and(|(predicate, _, other)| predicate.is_equality() && other.is_zero())
        };
        self.f.users(inst).all(is_test)
    }

    fn compare_bytes(&mut self, inst: Inst, name: &[u8], args: &[Value]) -> Option<Value> {
        let &[a, b, ..] = args else { return None };
        let ty = self.ty(inst);
        let is_text = name.starts_with(b"str");
        let len = args.get(2).map_or(Some(u64::MAX), |&len| self.m.as_u64(len));
        if a == b || len == Some(0) {
            return Some(self.m.zero(ty));
        }
        let len = usize::try_from(len?).unwrap_or(usize::MAX);
        let known = |pointer| {
            if is_text {
                self.text(pointer).map(|text| &text[..text.len().min(len)])
            } else {
                self.constant_bytes(pointer)?.get(..len)
            }
        };
        match (known(a), known(b)) {
            (Some(a), Some(b)) => Some(self.m.int(ty, a.cmp(b) as i64)),
            (left, right) if len == 1 || left == Some(b"") || right == Some(b"") => {
                let a = self.first_byte(a, ty);
                let b = self.first_byte(b, ty);
                Some(self.binary(Opcode::Sub, a, b))
            }
            _ => None,
        }
    }
}
