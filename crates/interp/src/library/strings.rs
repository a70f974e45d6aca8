//! The `mem` and `str` families.

use std::cmp::Ordering;

use inbounds_ir::{Access, Int, Type};

use crate::machine::{Machine, Site};
use crate::memory::Byte;
use crate::stop::Res;
use crate::value::{Doubt, Scalar, Val};

impl Machine<'_> {
    pub(super) fn byte_at(&mut self, pointer: &Val, offset: u64) -> Res<u8> {
        self.spend(1)?;
        let byte = self.load(&Self::advanced(pointer, offset), Type::I8, 1)?;
        Ok(self.eval.definite(&byte, "a byte that a library function reads")?.bits.low_word() as u8)
    }

    /// The bytes before the first zero, but at most `limit`.
    pub(super) fn string(&mut self, pointer: &Val, limit: u64) -> Res<Vec<u8>> {
        let bytes = (0..limit).map(|offset| self.byte_at(pointer, offset));
        bytes.take_while(|byte| !matches!(byte, Ok(0))).collect()
    }

    pub fn put_string(&mut self, pointer: &Val, text: &[u8]) -> Res<()> {
        let (object, at) = self.reach(pointer, text.len() as u64 + 1, 1, Access::WRITE)?;
        for (to, &from) in self.memory[object].bytes[at..].iter_mut().zip(text.iter().chain(&[0])) {
            *to = Byte::known(from);
        }
        Ok(())
    }

    fn compare_bytes(&mut self, site: &Site, limit: u64, ends_at_zero: bool) -> Res<Val> {
        let width = self.eval.width(site.result)?;
        for offset in 0..limit {
            let (a, b) = (self.byte_at(&site.args[0], offset)?, self.byte_at(&site.args[1], offset)?);
            match a.cmp(&b) {
                Ordering::Equal if a == 0 && ends_at_zero => break,
                Ordering::Equal => {}
                _ => {
                    // C defines only the sign.
                    let open = if self.is_validating() { Int::signed_max(width) } else { Int::zero(width) };
                    return Ok(
                        Scalar::masked(Int::from_i64(width, i64::from(a) - i64::from(b)), open, Doubt::Bits).into()
                    );
                }
            }
        }
        Ok(Val::int(width, 0))
    }

    fn found(&self, site: &Site, offset: Option<usize>) -> Res<Val> {
        offset.map_or_else(|| self.integer_result(site, 0), |at| Ok(Self::advanced(&site.args[0], at as u64)))
    }

    pub(super) fn strings(&mut self, name: &str, shape: &str, site: &Site) -> Res<Option<Val>> {
        let args = &site.args;
        let limit = |machine: &Self, index: usize| args.get(index).map_or(Ok(u64::MAX), |size| machine.count(size));
        Ok(Some(match (name, shape) {
            ("memcpy" | "memmove" | "mempcpy", "p:ppi") => {
                self.copy(&args[0], &args[1], limit(self, 2)?, name == "memmove")?;
                Self::advanced(&args[0], if name == "mempcpy" { limit(self, 2)? } else { 0 })
            }
            ("memset", "p:pii") => {
                self.set(&args[0], &args[1], limit(self, 2)?)?;
                args[0].clone()
            }
            ("bzero", "v:pi") => {
                self.set(&args[0], &Val::int(8, 0), limit(self, 1)?)?;
                Val::NOTHING
            }
            ("bcopy", "v:ppi") => {
                self.copy(&args[1], &args[0], limit(self, 2)?, true)?;
                Val::NOTHING
            }
            ("memcmp" | "bcmp", "i:ppi") => {
                let size = limit(self, 2)?;
                for pointer in args[..2].iter().filter(|_| size > 0) {
                    self.reach(pointer, size, 1, Access::READ)?;
                }
                match self.compare_bytes(site, size, false)? {
                    Val::Scalar(order) if name == "bcmp" && !order.is_known() => Val::any(order.width(), Doubt::Bits),
                    order => order,
                }
            }
            ("strcmp", "i:pp") | ("strncmp", "i:ppi") => self.compare_bytes(site, limit(self, 2)?, true)?,
            ("memchr", "p:pii") => {
                let (wanted, size) = (self.signed_argument(&args[1])? as u8, limit(self, 2)?);
                let mut offset = 0;
                while offset < size && self.byte_at(&args[0], offset)? != wanted {
                    offset += 1;
                }
                self.found(site, (offset < size).then_some(offset as usize))?
            }
            ("strlen", "i:p") | ("strnlen", "i:pi") => {
                let length = self.string(&args[0], limit(self, 1)?)?.len();
                self.integer_result(site, length as u64)?
            }
            ("memrchr", "p:pii") => {
                let wanted = self.signed_argument(&args[1])? as u8;
                let text = (0..limit(self, 2)?).map(|at| self.byte_at(&args[0], at)).collect::<Res<Vec<_>>>()?;
                self.found(site, text.iter().rposition(|&byte| byte == wanted))?
            }
            ("wcslen", "i:p")
                if let Some(size @ (2 | 4)) =
                    self.module.flag("wchar_size").and_then(|it| self.module.field_u64(it)) =>
            {
                let mut length = 0;
                loop {
                    self.spend(1)?;
                    let unit = self.load(&Self::advanced(&args[0], length * size), Type::int(8 * size as u32), 1)?;
                    if self.signed_argument(&unit)? == 0 {
                        break self.integer_result(site, length)?;
                    }
                    length += 1;
                }
            }
            ("__memcpy_chk" | "__memmove_chk" | "__mempcpy_chk", "p:ppii") | ("__memset_chk", "p:piii") => {
                if limit(self, 2)? > limit(self, 3)? {
                    // Optimizers drop the check where they take the overflow for undefined.
                    return self.eval.doubtful("a buffer overflows");
                }
                return self.strings(&name[2..name.len() - 4], &shape[..5], site);
            }
            ("strchr" | "strrchr", "p:pi") => {
                let (mut text, wanted) = (self.string(&args[0], u64::MAX)?, self.signed_argument(&args[1])? as u8);
                text.push(0);
                let mut offsets = (0..text.len()).filter(|&at| text[at] == wanted);
                self.found(site, if name == "strchr" { offsets.next() } else { offsets.next_back() })?
            }
            ("strstr" | "strpbrk", "p:pp") | ("strspn" | "strcspn", "i:pp") => {
                let (text, other) = (self.string(&args[0], u64::MAX)?, self.string(&args[1], u64::MAX)?);
                self.spend_on_bytes((text.len() * other.len()) as u64)?;
                let span = text.iter().take_while(|byte| other.contains(byte) == (name == "strspn")).count();
                match name {
                    "strstr" => self.found(site, (0..=text.len()).find(|&at| text[at..].starts_with(&other)))?,
                    "strpbrk" => self.found(site, (span < text.len()).then_some(span))?,
                    _ => self.integer_result(site, span as u64)?,
                }
            }
            ("strcpy" | "stpcpy" | "strcat", "p:pp") | ("strncat", "p:ppi") => {
                let start = if name.ends_with("cat") { self.string(&args[0], u64::MAX)?.len() } else { 0 };
                let text = self.string(&args[1], limit(self, 2)?)?;
                let to = Self::advanced(&args[0], start as u64);
                self.copy(&to, &args[1], text.len() as u64 + u64::from(name != "strncat"), false)?;
                self.put_string(&to, &text)?;
                Self::advanced(&args[0], if name == "stpcpy" { text.len() as u64 } else { 0 })
            }
            ("strncpy" | "stpncpy", "p:ppi") => {
                let size = limit(self, 2)?;
                let length = self.string(&args[1], size)?.len() as u64;
                self.copy(&args[0], &args[1], length, false)?;
                self.set(&Self::advanced(&args[0], length), &Val::int(8, 0), size - length)?;
                Self::advanced(&args[0], if name == "stpncpy" { length } else { 0 })
            }
            ("strdup" | "__strdup", "p:p") | ("strndup" | "__strndup", "p:pi") => {
                let text = self.string(&args[0], limit(self, 1)?)?;
                let copy = self.malloc(text.len() as u64 + 1, super::allocation::HEAP_ALIGN, site)?;
                self.put_string(&copy, &text)?;
                copy
            }
            _ => return Ok(None),
        }))
    }
}
