//! Symbols: finding them by name, defining them, and working out what they stand for.

use std::ops::{Index, IndexMut};

use inbounds_ir::{GlobalId, GlobalKind, Linkage, Sym, ThreadLocal, Visibility};
use object::elf::*;

use super::{Address, Object, SectionId};
use crate::Refusal;
use crate::names::{PRIVATE_PREFIX, UNNAMED_PREFIX, global_name};

/// How many symbols may be defined by one another in a row, which also ends a cycle.
const CHAIN_LIMIT: u32 = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SymbolId(pub u32);

/// `plus - minus + addend`
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Sum<T> {
    pub plus: Option<T>,
    pub minus: Option<T>,
    pub addend: i64,
}

impl<T: Copy + PartialEq> Sum<T> {
    pub fn number(addend: i64) -> Sum<T> {
        Sum { plus: None, minus: None, addend }
    }

    pub fn of(term: T) -> Sum<T> {
        Sum { plus: Some(term), minus: None, addend: 0 }
    }

    pub fn as_number(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.addend)
    }

    pub fn negated(self) -> Sum<T> {
        Sum { plus: self.minus, minus: self.plus, addend: self.addend.wrapping_neg() }
    }

    pub fn offset(self, number: i64) -> Sum<T> {
        Sum { addend: self.addend.wrapping_add(number), ..self }
    }

    /// `None` if it would have two terms of one sign.
    pub fn add(mut self, mut other: Sum<T>) -> Option<Sum<T>> {
        for (plus, minus) in [(&mut self.plus, &mut other.minus), (&mut other.plus, &mut self.minus)] {
            if plus == minus {
                *plus = None;
                *minus = None;
            }
        }
        if self.plus.and(other.plus).is_some() || self.minus.and(other.minus).is_some() {
            return None;
        }
        Some(Sum { plus: self.plus.or(other.plus), minus: self.minus.or(other.minus), ..self.offset(other.addend) })
    }
}

impl From<Address> for Sum<SymbolId> {
    fn from(Address(symbol, addend): Address) -> Sum<SymbolId> {
        Sum::of(symbol).offset(addend)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Definition {
    Undefined,
    At(SectionId, u64),
    Common {
        align: u64,
    },
    Equal(Sum<SymbolId>),
    /// Defined by assembly text that is printed as it is.
    InText,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    /// Empty for one that only this file can refer to, and that is known by its `global` or not at all.
    pub name: Sym,
    pub global: Option<GlobalId>,
    pub definition: Definition,
    pub size: u64,
    /// An `STB_` constant. If none is stated, a definition is local and anything else global.
    pub binding: Option<u8>,
    pub kind: u8,
    pub visibility: u8,
    /// Whether it is in the symbol table only if a relocation needs it.
    pub is_private: bool,
    /// Whether printed code refers to it.
    pub is_used_in_text: bool,
}

impl Symbol {
    pub fn is_defined(&self) -> bool {
        self.definition != Definition::Undefined
    }

    pub fn is_local(&self) -> bool {
        self.is_defined() && self.binding.is_none_or(|binding| binding == STB_LOCAL)
    }
}

impl Object<'_> {
    pub fn anonymous(&mut self, definition: Definition) -> SymbolId {
        self.symbols.push(Symbol {
            name: Sym::EMPTY,
            global: None,
            definition,
            size: 0,
            binding: None,
            kind: STT_NOTYPE,
            visibility: STV_DEFAULT,
            is_private: true,
            is_used_in_text: false,
        });
        SymbolId(self.symbols.len() as u32 - 1)
    }

    /// The same value as one symbol plus a number.
    pub fn address_of(&mut self, sum: Sum<SymbolId>) -> Address {
        match sum {
            Sum { plus: Some(plus), minus: None, addend } => Address(plus, addend),
            _ => Address(self.anonymous(Definition::Equal(sum)), 0),
        }
    }

    pub fn global(&self, id: GlobalId) -> SymbolId {
        self.globals[id]
    }

    pub fn named(&mut self, name: Sym) -> SymbolId {
        if let Some(&symbol) = self.named.get(&name) {
            return symbol;
        }
        let private = self.m.text(name).strip_prefix(PRIVATE_PREFIX.as_bytes());
        let symbol = private.and_then(|rest| self.private_global(rest)).unwrap_or_else(|| {
            let symbol = self.anonymous(Definition::Undefined);
            self[symbol].name = name;
            self[symbol].is_private = private.is_some();
            symbol
        });
        self.named.insert(name, symbol);
        symbol
    }

    fn private_global(&self, name: &[u8]) -> Option<SymbolId> {
        let id = match name.strip_prefix(UNNAMED_PREFIX.as_bytes()) {
            Some(digits) => GlobalId::from_index(str::from_utf8(digits).ok()?.parse::<u32>().ok()? as usize),
            None => self.m.lookup(self.m.sym(name))?,
        };
        let symbol = *self.globals.get(id)?;
        self.symbols
            .get(symbol.0 as usize)
            .is_some_and(|found| found.global == Some(id) && found.is_private)
            .then_some(symbol)
    }

    pub(super) fn declare(&mut self, id: GlobalId) {
        let m = self.m;
        let global = m.global(id);
        let is_private = global.linkage == Linkage::Private;
        let symbol = match m.name(id) {
            [1, ..] => self.named(m.sym(global_name(m, id))),
            _ if is_private => self.anonymous(Definition::Undefined),
            [] => self.named(m.sym(global_name(m, id))),
            _ => self.named(global.name),
        };
        self.globals[id] = symbol;
        let is_defined = !global.is_declaration() && global.linkage != Linkage::AvailableExternally;
        let symbol = &mut self[symbol];
        // `@name` and `@"\01name"` are one symbol, which its definition describes.
        if symbol.global.is_some() && !is_defined {
            return;
        }
        symbol.global = Some(id);
        symbol.is_private = is_private;
        symbol.binding = match global.linkage {
            Linkage::Internal | Linkage::Private => Some(STB_LOCAL),
            Linkage::ExternWeak | Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::Weak | Linkage::WeakOdr => {
                Some(STB_WEAK)
            }
            _ => is_defined.then_some(STB_GLOBAL),
        };
        symbol.visibility = match global.visibility {
            Visibility::Default => STV_DEFAULT,
            Visibility::Hidden => STV_HIDDEN,
            Visibility::Protected => STV_PROTECTED,
        };
        symbol.kind = match global.kind {
            _ if global.thread_local != ThreadLocal::No => STT_TLS,
            _ if !is_defined => STT_NOTYPE,
            GlobalKind::IFunc(_) => STT_GNU_IFUNC,
            _ if global.value_type.is_function() => STT_FUNC,
            _ => STT_OBJECT,
        };
    }

    pub fn define(&mut self, symbol: SymbolId, definition: Definition) -> Result<(), Refusal> {
        if self[symbol].is_defined() {
            return Err(Refusal::new(format_args!("a second definition of '{}'", self.display_name(symbol))));
        }
        self[symbol].definition = definition;
        Ok(())
    }

    /// A definition gains the versioned name, and a reference is to that name alone.
    pub(super) fn apply_versions(&mut self) -> Result<(), Refusal> {
        for (symbol, name) in std::mem::take(&mut self.versions) {
            if self[symbol].is_defined() {
                let versioned = self.named(name);
                self.define(versioned, Definition::Equal(Sum::of(symbol)))?;
                self[versioned].binding = self[symbol].binding;
                self[versioned].visibility = self[symbol].visibility;
            } else {
                self[symbol].name = name;
            }
        }
        Ok(())
    }

    pub fn display_name(&self, symbol: SymbolId) -> String {
        let name = match self[symbol].global {
            Some(id) if self[symbol].name.is_empty() => global_name(self.m, id),
            _ => self.m.text(self[symbol].name).into(),
        };
        String::from_utf8_lossy(&name).into_owned()
    }

    /// The same value, in terms of symbols that are not defined by others. A distance within a section is a number.
    pub fn evaluate(&self, sum: Sum<SymbolId>) -> Result<Sum<SymbolId>, Refusal> {
        self.evaluate_within(sum, &mut { CHAIN_LIMIT })
            .ok_or_else(|| Refusal::new("an expression of symbols that is circular, or that no relocation expresses"))
    }

    fn evaluate_within(&self, sum: Sum<SymbolId>, steps: &mut u32) -> Option<Sum<SymbolId>> {
        *steps = steps.checked_sub(1)?;
        let mut term = |symbol: Option<SymbolId>| match symbol.map(|symbol| (symbol, self[symbol].definition)) {
            None => Some(Sum::number(0)),
            Some((_, Definition::Equal(inner))) => self.evaluate_within(inner, steps),
            Some((symbol, _)) => Some(Sum::of(symbol)),
        };
        let total = term(sum.plus)?.add(term(sum.minus)?.negated())?.offset(sum.addend);
        let place = |symbol: Option<SymbolId>| symbol.map(|symbol| self[symbol].definition);
        match (place(total.plus), place(total.minus)) {
            (Some(Definition::At(section, to)), Some(Definition::At(other, from))) if section == other => {
                Some(Sum::number(total.addend).offset(to.wrapping_sub(from) as i64))
            }
            _ => Some(total),
        }
    }
}

impl Index<SymbolId> for Object<'_> {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.0 as usize]
    }
}

impl IndexMut<SymbolId> for Object<'_> {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.symbols[id.0 as usize]
    }
}
