//! Attributes, their groups, and calling conventions.

use inbounds_dialect::reading::legacy_memory;
use inbounds_ir::{Align, Attr, AttrForm, AttrKind, AttrSet, Capture, Captures, MemoryEffects, Module, Sym};

use super::outline::Span;
use super::reader::{Map, Reader, Scope};
use crate::diagnostic::{Result, fail};
use crate::keywords::{self, value_of};
use crate::lexer::Token;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Param,
    Result,
}

pub fn define_groups(module: &Module, scope: &mut Scope, spans: &[Span]) -> Result<()> {
    let mut groups: Map<u64, Vec<Attr>> = Map::default();
    let mut reader = Reader::new(module, scope);
    for &span in spans {
        reader.item(span, |reader| {
            reader.lexer.advance();
            let number = reader.lexer.number;
            [Token::GroupNumber, Token::Equals, Token::OpenBrace]
                .into_iter()
                .try_for_each(|token| reader.lexer.expect(token))?;
            reader.function_attr_run(true)?;
            if reader.attrs.is_empty() {
                return Err(reader.lexer.unexpected("an attribute"));
            }
            groups.entry(number).or_default().append(&mut reader.attrs);
            reader.lexer.expect(Token::CloseBrace)
        })?;
    }
    scope.attribute_groups = groups;
    Ok(())
}

impl Reader<'_> {
    #[inline]
    pub fn convention(&mut self) -> Result<u16> {
        match self.lexer.peek_word() {
            b"" | b"void" | b"ptr" | b"noundef" | [b'i', b'0'..=b'9', ..] => Ok(0),
            _ => self.rare_convention(),
        }
    }

    fn rare_convention(&mut self) -> Result<u16> {
        const GREATEST: u64 = 1023;
        if let [b'c', b'c', digits @ ..] = self.lexer.peek_word()
            && digits.iter().all(u8::is_ascii_digit)
        {
            self.lexer.seek(self.lexer.start + 2);
            return Ok(self.lexer.natural(GREATEST)? as u16);
        }
        if self.lexer.eat_word("riscv_vls_cc") {
            let start = self.lexer.start;
            let has_length = self.lexer.token == Token::OpenParen;
            let bits = if has_length { self.parenthesized(|reader| reader.lexer.natural(1 << 16))? } else { 128 };
            if bits < 32 || !bits.is_power_of_two() {
                return fail(start, "the vector length must be a power of two from 32 to 65536");
            }
            return Ok(keywords::RISCV_VLS_CONVENTIONS.start() + (bits / 32).ilog2() as u16);
        }
        let number =
            |word: &[u8]| value_of(keywords::CONVENTIONS, word).or_else(|| value_of(keywords::OLD_CONVENTIONS, word));
        Ok(self.lexer.eat_keyword(number).unwrap_or(0))
    }

    /// The attributes of a parameter, an argument or a result.
    #[inline]
    pub fn value_attrs(&mut self, place: Place) -> Result<AttrSet> {
        match (self.lexer.token, self.lexer.text) {
            (Token::Word, b"void" | b"ptr" | [b'i', b'0'..=b'9', ..]) => Ok(AttrSet::EMPTY),
            (Token::Word, _) if place == Place::Param => self.param_attrs_by_text(),
            (Token::Word | Token::String, _) => self.value_attr_run(place),
            _ => Ok(AttrSet::EMPTY),
        }
    }

    /// Compilers repeat a few long runs of attributes, which are recognized here without lexing them.
    fn param_attrs_by_text(&mut self) -> Result<AttrSet> {
        let Some(text) = self.lexer.text_before(*b"%@", 160) else { return self.value_attr_run(Place::Param) };
        let end = self.lexer.start + text.len();
        if let Some(&set) = self.caches.spelt_attrs.get(text) {
            self.lexer.seek(end);
            return Ok(set);
        }
        let set = self.value_attr_run(Place::Param)?;
        if self.lexer.start == end {
            self.caches.spelt_attrs.insert(text, set);
        }
        Ok(set)
    }

    pub fn value_attr_run(&mut self, place: Place) -> Result<AttrSet> {
        loop {
            let word = self.lexer.peek_word();
            let attr = if self.lexer.token == Token::String {
                self.string_attr()?
            } else if word.is_empty() {
                break;
            } else if word == b"noundef" {
                self.take(Attr::Flag(AttrKind::NoUndef))
            } else if let Some(kind) = AttrKind::from_name(word) {
                match place {
                    Place::Param if !kind.applies_to_params() => return self.misplaced(kind, "parameters"),
                    Place::Result if !kind.applies_to_results() => return self.misplaced(kind, "results"),
                    _ => self.keyword_attr(kind, false)?,
                }
            } else if word == b"nocapture" && place == Place::Param {
                self.take(Attr::captures(Captures::NONE))
            } else {
                break;
            };
            self.push_attr(attr);
        }
        Ok(self.take_attr_set())
    }

    /// Some arguments say nothing, and then there is no attribute.
    #[inline]
    fn push_attr(&mut self, attr: Attr) {
        if !matches!(attr, Attr::Int(AttrKind::VScaleRange, 0)) {
            self.attrs.push(attr);
        }
    }

    fn misplaced<T>(&self, kind: AttrKind, place: &str) -> Result<T> {
        fail(self.lexer.start, format!("the attribute '{}' does not apply to {place}", kind.name()))
    }

    fn take_attr_set(&mut self) -> AttrSet {
        if self.attrs.is_empty() {
            return AttrSet::EMPTY;
        }
        let set = self.caches.attr_sets.get(self.attrs.as_slice()).copied().unwrap_or_else(|| {
            let set = self.module.attr_set(self.attrs.iter().cloned());
            self.caches.attr_sets.insert(self.attrs.as_slice().into(), set);
            set
        });
        self.attrs.clear();
        set
    }

    /// The attributes of a function, a call or a variable, with their groups expanded.
    #[inline]
    pub fn function_attrs(&mut self) -> Result<AttrSet> {
        let may_go_on = |token| matches!(token, Token::GroupNumber | Token::String);
        if self.lexer.token == Token::GroupNumber {
            let (start, number) = self.take((self.lexer.start, self.lexer.number));
            if !may_go_on(self.lexer.token) && !self.at_function_attr() {
                let group = || self.scope.attribute_groups.get(&number).into_iter().flatten().cloned();
                return Ok(*self.caches.group_sets.entry(number).or_insert_with(|| self.module.attr_set(group())));
            }
            self.lexer.seek(start);
        } else if !may_go_on(self.lexer.token) && !self.at_function_attr() {
            return Ok(AttrSet::EMPTY);
        }
        self.function_attr_run(false)?;
        Ok(self.take_attr_set())
    }

    #[inline]
    fn at_function_attr(&self) -> bool {
        match self.lexer.peek_word() {
            b"" | b"store" | b"br" | b"call" | b"to" | b"ret" => false,
            word => AttrKind::from_name(word).is_some() || legacy_memory(word).is_some() || word == b"address_safety",
        }
    }

    /// Leaves the attributes in `self.attrs`. `align` is among them, though it belongs to the function itself.
    fn function_attr_run(&mut self, in_group: bool) -> Result<()> {
        let (mut memory, mut groups) = (MemoryEffects::ANY, Vec::new());
        loop {
            if self.lexer.token == Token::GroupNumber && !in_group {
                groups.push(self.take(self.lexer.number));
            } else if self.lexer.token == Token::String {
                let attr = self.string_attr()?;
                self.push_attr(attr);
            } else if let Some(effects) = self.lexer.eat_keyword(legacy_memory) {
                memory = memory & effects;
            } else if self.lexer.eat_word("address_safety") {
                self.attrs.push(Attr::Flag(AttrKind::SanitizeAddress));
            } else if let Some(kind) = AttrKind::from_name(self.lexer.peek_word()) {
                if !kind.applies_to_functions() && kind != AttrKind::Align {
                    return self.misplaced(kind, "functions");
                }
                let attr = self.keyword_attr(kind, in_group)?;
                self.push_attr(attr);
            } else {
                break;
            }
        }
        if memory != MemoryEffects::ANY {
            self.attrs.push(Attr::memory(memory));
        }
        // Only a group's last mention counts, so repeating a large one costs nothing.
        let last_mention: Map<u64, usize> = groups.iter().copied().zip(0..).collect();
        for (_, number) in groups.iter().enumerate().filter(|&(index, number)| last_mention[number] == index) {
            self.attrs.extend(self.scope.attribute_groups.get(number).into_iter().flatten().cloned());
        }
        Ok(())
    }

    fn string_attr(&mut self) -> Result<Attr> {
        let key = self.string_sym()?;
        Ok(Attr::String(key, if self.lexer.eat(Token::Equals) { self.string_sym()? } else { Sym::EMPTY }))
    }

    /// The number after `align`.
    #[inline]
    pub fn alignment(&mut self) -> Result<Align> {
        let start = self.lexer.start;
        match Align::new(self.lexer.natural(u64::MAX)?) {
            Some(align) => Ok(align),
            None => fail(start, "an alignment must be a power of two, and at most 4294967296"),
        }
    }

    fn keyword_attr(&mut self, kind: AttrKind, in_group: bool) -> Result<Attr> {
        self.lexer.advance();
        Ok(match kind.form() {
            AttrForm::Flag => Attr::Flag(kind),
            AttrForm::Type if self.is_typed() && self.lexer.token != Token::OpenParen => {
                Attr::Type(kind, inbounds_dialect::UNSTATED_TYPE)
            }
            AttrForm::Type => Attr::Type(kind, self.parenthesized(Self::ty)?),
            AttrForm::Range => self.parenthesized(Self::range)?,
            AttrForm::Ranges => self.parenthesized(Self::ranges)?,
            AttrForm::Int => Attr::Int(
                kind,
                match kind {
                    AttrKind::Align | AttrKind::AlignStack if in_group => {
                        self.lexer.expect(Token::Equals)?;
                        self.alignment()?.bytes()
                    }
                    AttrKind::Align if self.lexer.token != Token::OpenParen => self.alignment()?.bytes(),
                    AttrKind::UwTable if self.lexer.token != Token::OpenParen => 2,
                    _ => self.parenthesized(|reader| reader.packed_argument(kind))?,
                },
            ),
        })
    }

    /// What stands in the parentheses of an attribute that holds an integer.
    fn packed_argument(&mut self, kind: AttrKind) -> Result<u64> {
        let start = self.lexer.start;
        match kind {
            AttrKind::Align | AttrKind::AlignStack => Ok(self.alignment()?.bytes()),
            AttrKind::UwTable => self.keyword(&[("sync", 1), ("async", 2)], "'sync' or 'async'"),
            AttrKind::Memory => Ok(self.memory_effects()?.0.into()),
            AttrKind::Captures => Ok(self.captures()?.bits()),
            AttrKind::NoFpClass => self.float_classes(),
            AttrKind::AllocKind => {
                let text = self.lexer.string()?;
                let mut kinds = text.split(|&byte| byte == b',').map(|word| value_of(keywords::ALLOCATION_KINDS, word));
                let bits = kinds.try_fold(0, |all, kind| Some(all | kind?));
                bits.map_or_else(|| fail(start, "unknown kind of allocation"), Ok)
            }
            AttrKind::AllocSize | AttrKind::VScaleRange => {
                let first = self.lexer.natural_u32()?;
                let second = if self.lexer.eat(Token::Comma) { Some(self.lexer.natural_u32()?) } else { None };
                if kind == AttrKind::AllocSize && second == Some(first) {
                    return fail(start, "'allocsize' names one parameter twice");
                }
                let absent = if kind == AttrKind::AllocSize { u32::MAX } else { first };
                Ok(u64::from(first) << 32 | u64::from(second.unwrap_or(absent)))
            }
            _ => match self.lexer.natural(u64::MAX)? {
                0 => fail(start, "the number of dereferenceable bytes cannot be zero"),
                bytes => Ok(bytes),
            },
        }
    }

    pub fn keyword<T: Copy>(&mut self, table: &[(&str, T)], wanted: &str) -> Result<T> {
        self.lexer.eat_keyword(|word| value_of(table, word)).ok_or_else(|| self.lexer.unexpected(wanted))
    }

    /// Takes `name:` if `lookup` knows the name. A space may stand before the colon.
    fn prefix<T>(&mut self, lookup: impl FnOnce(&[u8]) -> Option<T>) -> Result<Option<T>> {
        let token = self.lexer.token;
        let Some(found) = lookup(self.lexer.text).filter(|_| matches!(token, Token::Label | Token::Word)) else {
            return Ok(None);
        };
        self.lexer.advance();
        if token == Token::Word {
            self.lexer.expect(Token::Colon)?;
        }
        Ok(Some(found))
    }

    fn memory_effects(&mut self) -> Result<MemoryEffects> {
        let (mut effects, mut seen_kind) = (MemoryEffects::NONE, false);
        loop {
            let start = self.lexer.start;
            let kind = self.prefix(|word| value_of(keywords::MEMORY_KINDS, word))?;
            let access = self.keyword(keywords::ACCESSES, "'none', 'read', 'write' or 'readwrite'")?;
            effects = match kind {
                Some(kind) => effects.with(kind, access),
                None if seen_kind => return fail(start, "the default access must come first"),
                None => MemoryEffects::everywhere(access),
            };
            seen_kind |= kind.is_some();
            if !self.lexer.eat(Token::Comma) {
                return Ok(effects);
            }
        }
    }

    fn captures(&mut self) -> Result<Captures> {
        let (mut other, mut returned): (Option<Capture>, Option<Capture>) = (None, None);
        let mut in_returned = false;
        loop {
            let start = self.lexer.start;
            if self.prefix(|word| (word == b"ret").then_some(()))?.is_some()
                && std::mem::replace(&mut in_returned, true)
            {
                return fail(start, "'ret' is given twice");
            }
            let component = match self.lexer.eat_word("none") {
                true => Capture::empty(),
                false => self.keyword(keywords::CAPTURES, "a component of a pointer")?,
            };
            let current = if in_returned { &mut returned } else { &mut other };
            if current.is_some_and(|so_far| so_far.is_empty() || component.is_empty()) {
                return fail(start, "'none' cannot be combined with other components");
            }
            *current = Some(current.unwrap_or(component) | component);
            if !self.lexer.eat(Token::Comma) {
                let other = other.unwrap_or(Capture::empty());
                return Ok(Captures { other, returned: returned.unwrap_or(other) });
            }
        }
    }

    fn float_classes(&mut self) -> Result<u64> {
        if self.lexer.token == Token::Natural && self.lexer.number != 0 {
            return self.lexer.natural(0x3ff);
        }
        let mut classes = 0;
        while classes == 0 || self.lexer.token != Token::CloseParen {
            classes |= self.keyword(keywords::FLOAT_CLASSES, "a class of floating-point numbers")?;
        }
        Ok(classes)
    }

    fn range(&mut self) -> Result<Attr> {
        let start = self.lexer.start;
        let ty = self.ty()?;
        let width = ty.int_width().ok_or_else(|| self.wrong_type(start, "an integer type", ty))?;
        let low = self.exact_int(width)?;
        self.comma()?;
        let high = self.exact_int(width)?;
        if low == high && !low.is_zero() {
            return fail(start, "only the empty range, from 0 to 0, may have equal limits");
        }
        Ok(Attr::Range(low, high))
    }

    fn ranges(&mut self) -> Result<Attr> {
        let mut ranges: Vec<(i64, i64)> = Vec::new();
        while ranges.is_empty() || self.lexer.eat(Token::Comma) {
            let start = self.lexer.start;
            let (low, high) = self.parenthesized(|reader| {
                let low = reader.lexer.signed()?;
                reader.comma()?;
                Ok((low, reader.lexer.signed()?))
            })?;
            if low >= high || ranges.last().is_some_and(|last| low <= last.1) {
                return fail(start, "ranges must be in order, not empty, and apart from each other");
            }
            ranges.push((low, high));
        }
        Ok(Attr::Ranges(ranges.into()))
    }
}
