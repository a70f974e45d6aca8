//! Labels, and the directives about symbols.

use inbounds_ir::Sym;
use object::elf::*;

use super::cursor::{Cursor, is_word_byte};
use super::{Parsed, Reader};
use crate::unit::Statement;

impl Reader<'_, '_> {
    /// Takes the labels that a statement starts with, and an assignment. Returns whether that was all.
    pub(super) fn labels_and_assignment(&mut self, cursor: &mut Cursor) -> Parsed<bool> {
        loop {
            let mut ahead = *cursor;
            let Ok(name) = ahead.name() else { return Ok(cursor.is_at_end()) };
            if ahead.eat("=") {
                self.assign(self.m.sym(name), &mut ahead)?;
                return if ahead.is_at_end() { Ok(true) } else { Err(ahead.unexpected()) };
            } else if !ahead.eat(":") {
                return Ok(false);
            }
            *cursor = ahead;
            if let Some(number) = str::from_utf8(&name).ok().and_then(|digits| digits.parse().ok()) {
                let label = self.state.ahead.remove(&number).unwrap_or_else(|| self.unit.new_label());
                self.unit.bind(label);
                self.state.behind.insert(number, label);
            } else {
                let name = self.m.sym(name);
                let label = self.unit.here();
                self.state.named_labels.insert(name, label);
                self.unit.statements.push((name, Statement::Label(label)));
            }
        }
    }

    fn assign(&mut self, name: Sym, cursor: &mut Cursor) -> Parsed {
        if self.m.text(name) == b"." {
            return Err("an assignment to the location counter".to_owned());
        }
        let sum = self.sum(cursor)?;
        match sum.as_number() {
            Some(number) => self.state.definitions.constants.insert(name, number),
            None => self.state.definitions.constants.remove(&name),
        };
        self.unit.statements.push((name, Statement::Equal(sum)));
        Ok(())
    }

    /// Returns whether the directive is one of these.
    pub(super) fn symbol_directive(&mut self, directive: &str, cursor: &mut Cursor) -> Parsed<bool> {
        let statement = match directive {
            ".globl" | ".global" | ".extern" => Statement::Binding(STB_GLOBAL),
            ".weak" => Statement::Binding(STB_WEAK),
            ".local" => Statement::Binding(STB_LOCAL),
            ".hidden" => Statement::Visibility(STV_HIDDEN),
            ".protected" => Statement::Visibility(STV_PROTECTED),
            ".internal" => Statement::Visibility(STV_INTERNAL),
            ".set" | ".equ" | ".equiv" | ".type" | ".size" | ".comm" | ".lcomm" | ".symver" => {
                let name = self.m.sym(cursor.name()?);
                cursor.eat(",");
                return self.describe(directive, name, cursor).map(|()| true);
            }
            _ => return Ok(false),
        };
        self.list(cursor, |reader, cursor| {
            let name = reader.m.sym(cursor.name()?);
            if directive != ".extern" {
                reader.unit.statements.push((name, statement));
            }
            Ok(())
        })?;
        Ok(true)
    }

    fn describe(&mut self, directive: &str, name: Sym, cursor: &mut Cursor) -> Parsed {
        let statement = match directive {
            ".size" => Statement::Size(self.sum(cursor)?),
            ".type" => {
                _ = cursor.eat("@") || cursor.eat("%");
                Statement::Kind(match &*cursor.name()? {
                    b"function" | b"STT_FUNC" => STT_FUNC,
                    b"object" | b"STT_OBJECT" => STT_OBJECT,
                    b"tls_object" | b"STT_TLS" => STT_TLS,
                    b"notype" | b"STT_NOTYPE" => STT_NOTYPE,
                    b"gnu_indirect_function" | b"STT_GNU_IFUNC" => STT_GNU_IFUNC,
                    _ => return Err("this type of symbol".to_owned()),
                })
            }
            ".comm" | ".lcomm" => {
                let size = u64::try_from(self.number(cursor)?).map_err(|_| "a negative size")?;
                let align =
                    self.optional_number(cursor)?.map_or(size.next_power_of_two().min(16), |align| align as u64);
                if !align.is_power_of_two() {
                    return Err("this alignment".to_owned());
                } else if directive == ".lcomm" {
                    self.unit.statements.push((name, Statement::Binding(STB_LOCAL)));
                }
                Statement::Common { size, align }
            }
            ".symver" => match cursor.take_while(|byte| is_word_byte(byte) || byte == b'@') {
                Some(versioned) if !versioned.windows(3).any(|part| part == b"@@@") => {
                    Statement::Version(self.m.sym(versioned))
                }
                _ => return Err("this version".to_owned()),
            },
            _ => return self.assign(name, cursor),
        };
        self.unit.statements.push((name, statement));
        Ok(())
    }
}
