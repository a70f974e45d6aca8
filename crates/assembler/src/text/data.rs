//! The directives that put bytes into a section.

use super::cursor::Cursor;
use super::{Parsed, Reader};
use crate::leb128::Leb128;
use crate::object::{Field, Fixup};
use crate::unit::Padding;
use crate::x86::encode::{fits, push_nops};

const ALIGN_LIMIT: i64 = 1 << 22;

impl Reader<'_, '_> {
    /// Returns whether the directive is one of these.
    pub(super) fn data_directive(&mut self, name: &str, cursor: &mut Cursor) -> Parsed<bool> {
        match name {
            ".byte" => self.list(cursor, |reader, cursor| reader.integer(cursor, 1))?,
            ".short" | ".word" | ".hword" | ".value" | ".2byte" => {
                self.list(cursor, |reader, cursor| reader.integer(cursor, 2))?
            }
            ".long" | ".int" | ".4byte" => self.list(cursor, |reader, cursor| reader.integer(cursor, 4))?,
            ".quad" | ".8byte" => self.list(cursor, |reader, cursor| reader.integer(cursor, 8))?,
            ".ascii" | ".asciz" | ".string" | ".uleb128" | ".sleb128" | ".float" | ".single" | ".double" => {
                self.list(cursor, |reader, cursor| reader.literal(name, cursor))?;
            }
            ".zero" | ".skip" | ".space" => {
                let count = self.count(cursor, 1)?;
                let fill = self.optional_number(cursor)?.unwrap_or(0);
                self.unit.piece().bytes.extend(std::iter::repeat_n(fill as u8, count));
            }
            ".fill" => {
                let count = self.count(cursor, 8)?;
                let size = self.optional_number(cursor)?.unwrap_or(1).clamp(0, 8) as usize;
                // Only four bytes of the value count.
                let value = u64::from(self.optional_number(cursor)?.unwrap_or(0) as u32);
                self.unit.piece().bytes.extend(value.to_le_bytes()[..size].repeat(count));
            }
            ".nops" => {
                let count = self.count(cursor, 1)?;
                push_nops(&mut self.unit.piece().bytes, count);
            }
            ".align" | ".balign" | ".p2align" => self.align(name, cursor)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Items with commas between them.
    pub(super) fn list(
        &mut self,
        cursor: &mut Cursor,
        mut item: impl FnMut(&mut Self, &mut Cursor) -> Parsed,
    ) -> Parsed {
        let mut has_more = !cursor.is_at_end();
        while has_more {
            item(self, cursor)?;
            has_more = cursor.eat(",");
        }
        Ok(())
    }

    /// A comma and a number, either of which may be missing.
    pub(super) fn optional_number(&mut self, cursor: &mut Cursor) -> Parsed<Option<i64>> {
        if cursor.eat(",") && !matches!(cursor.peek(), None | Some(b',')) {
            self.number(cursor).map(Some)
        } else {
            Ok(None)
        }
    }

    /// Of things that have at most `size` bytes each.
    fn count(&mut self, cursor: &mut Cursor, size: usize) -> Parsed<usize> {
        let count = usize::try_from(self.number(cursor)?).map_err(|_| "a negative count")?;
        self.charge(count.saturating_mul(size))?;
        Ok(count)
    }

    fn integer(&mut self, cursor: &mut Cursor, size: u8) -> Parsed {
        let expression = self.expression(cursor)?;
        let (reference, mut number) = self.reference(&expression);
        let piece = self.unit.piece();
        if let Some(reference) = reference {
            let offset = piece.bytes.len() as u32;
            let addend = std::mem::take(&mut number);
            piece.fixups.push(Fixup {
                offset,
                field: Field::Absolute(size),
                modifier: reference.modifier,
                target: reference.target,
                addend,
            });
        }
        if !fits(number, size) || !expression.registers.is_empty() {
            return Err("a value that does not fit".to_owned());
        }
        piece.bytes.extend_from_slice(&number.to_le_bytes()[..size.into()]);
        Ok(())
    }

    fn literal(&mut self, directive: &str, cursor: &mut Cursor) -> Parsed {
        let mut bytes = Vec::new();
        match directive {
            ".ascii" => bytes = cursor.string()?,
            ".asciz" | ".string" => bytes = [cursor.string()?, vec![0]].concat(),
            ".uleb128" => bytes.push_uleb(self.number(cursor)? as u64),
            ".sleb128" => bytes.push_sleb(self.number(cursor)?),
            _ => {
                let text =
                    String::from_utf8_lossy(cursor.take_while(|byte| byte != b',').unwrap_or_default().trim_ascii());
                let refuse = |_| format!("the number '{text}'");
                match directive {
                    ".double" => bytes.extend(text.parse::<f64>().map_err(refuse)?.to_le_bytes()),
                    _ => bytes.extend(text.parse::<f32>().map_err(refuse)?.to_le_bytes()),
                }
            }
        }
        self.unit.piece().bytes.extend(bytes);
        Ok(())
    }

    fn align(&mut self, directive: &str, cursor: &mut Cursor) -> Parsed {
        let number = self.number(cursor)?;
        let align = if directive == ".p2align" { 1 << number.clamp(0, 62) } else { number.max(1) };
        if align.count_ones() != 1 || align > ALIGN_LIMIT {
            return Err("this alignment".to_owned());
        }
        self.charge(align as usize)?;
        let is_code = self.unit.piece().section.is_code();
        let fill = self.optional_number(cursor)?.map(|fill| fill as u8).filter(|&fill| !is_code || fill != 0x90);
        let limit =
            self.optional_number(cursor)?.filter(|&limit| limit > 0).map_or(u32::MAX, |limit| limit.min(align) as u32);
        self.unit.pad(Padding { align: align as u32, fill, limit });
        Ok(())
    }
}
