//! The state of reading: what the whole module knows, and what each task keeps for itself.

use std::borrow::Cow;
use std::collections::HashMap;

use inbounds_dialect::reading::MAX_NESTING;
use inbounds_ir::{
    Attachments, Attr, AttrSet, Block, CallSigId, Comdat, GlobalId, Md, Module, Release, Sym, Type, Value,
};

use super::calls::CallShape;
use super::locals::Locals;
use super::nodes::{NodeTable, Pending};
use super::outline::Span;
use crate::diagnostic::{Error, Result, excerpt, fail};
use crate::lexer::{Lexer, Token};

pub type Map<K, V> = HashMap<K, V, foldhash::fast::RandomState>;

/// Definitions that have a name or a number.
pub struct Table<'s, T> {
    named: Map<Cow<'s, [u8]>, T>,
    numbered: Map<u64, T>,
}

impl<'s, T: Copy> Table<'s, T> {
    pub fn new() -> Self {
        Table { named: Map::default(), numbered: Map::default() }
    }

    /// The definition that the current token names.
    #[inline]
    pub fn get(&self, lexer: &Lexer) -> Option<T> {
        match lexer.token {
            Token::GlobalNumber | Token::LocalNumber => self.numbered.get(&lexer.number).copied(),
            _ => self.named.get(&*lexer.decoded()).copied(),
        }
    }

    pub fn define(&mut self, lexer: &Lexer<'s>, value: T) -> Result<()> {
        let old = match lexer.token {
            Token::GlobalNumber | Token::LocalNumber => self.numbered.insert(lexer.number, value),
            _ => self.named.insert(checked_name(lexer)?, value),
        };
        if old.is_some() { Err(redefinition(lexer)) } else { Ok(()) }
    }

    pub fn define_number(&mut self, number: u64, value: T) {
        self.numbered.insert(number, value);
    }
}

/// The current name, which must have no zero byte.
#[inline]
pub fn checked_name<'s>(lexer: &Lexer<'s>) -> Result<Cow<'s, [u8]>> {
    let name = lexer.decoded();
    let is_quoted = lexer.end() - lexer.start > lexer.text.len() + 1;
    if is_quoted && name.contains(&0) { fail(lexer.start, "a name cannot contain a zero byte") } else { Ok(name) }
}

#[cold]
pub fn redefinition(lexer: &Lexer) -> Error {
    Error::new(lexer.start, format!("'{}' is defined twice", excerpt(lexer.spelling())))
}

#[cold]
pub fn undefined(lexer: &Lexer, what: &str) -> Error {
    Error::new(lexer.start, format!("use of undefined {what} '{}'", excerpt(lexer.spelling())))
}

/// What a star in a type means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pointers {
    /// That the text must be read in another way.
    Opaque,
    Typed,
    /// The same as `ptr`.
    Mixed,
}

/// The module-level names.
pub struct Scope<'s> {
    pub source: &'s [u8],
    pub pointers: Pointers,
    pub types: Table<'s, Type>,
    pub globals: Table<'s, (GlobalId, Type)>,
    pub comdats: Map<Sym, Comdat>,
    pub attribute_groups: Map<u64, Vec<Attr>>,
    pub nodes: NodeTable,
}

impl<'s> Scope<'s> {
    pub fn new(source: &'s [u8], pointers: Pointers) -> Scope<'s> {
        Scope {
            source,
            pointers,
            types: Table::new(),
            globals: Table::new(),
            comdats: Map::default(),
            attribute_groups: Map::default(),
            nodes: NodeTable::default(),
        }
    }
}

/// What a task has met that concerns the whole module. Each `usize` is an offset in the source.
#[derive(Default)]
pub struct Findings {
    pub metadata_kinds: Vec<(usize, Sym)>,
    pub block_addresses: Vec<(usize, GlobalId, Sym)>,
    pub numbered_blocks: Vec<(GlobalId, u32, Block)>,
    /// Stand-ins for intrinsics that are called but not declared.
    pub undeclared_intrinsics: Vec<(usize, GlobalId)>,
    /// Whether any function has debug information.
    pub debug_info: bool,
    /// Whether a call of a debug intrinsic lacked what a record needs.
    pub broken_debug_info: bool,
    /// The first debug record, and the first call of a debug intrinsic. A module has one kind or the other.
    pub first_record: Option<usize>,
    pub first_debug_call: Option<usize>,
    /// Whether there is syntax that release 3.7 no longer had.
    pub removed_syntax: bool,
    /// The release that is needed by syntax which no single word shows.
    pub least_release: Option<Release>,
    pub retired_expressions: bool,
}

impl Findings {
    pub fn absorb(&mut self, other: Findings) {
        self.metadata_kinds.extend(other.metadata_kinds);
        self.block_addresses.extend(other.block_addresses);
        self.numbered_blocks.extend(other.numbered_blocks);
        self.undeclared_intrinsics.extend(other.undeclared_intrinsics);
        self.debug_info |= other.debug_info;
        self.removed_syntax |= other.removed_syntax;
        self.least_release = self.least_release.max(other.least_release);
        self.retired_expressions |= other.retired_expressions;
        self.first_record = self.first_record.or(other.first_record);
        self.first_debug_call = self.first_debug_call.or(other.first_debug_call);
        self.broken_debug_info |= other.broken_debug_info;
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Filler {
    Zero,
    Undef,
    Poison,
}

/// Answers of the module's interners, which would otherwise cost a lock each.
#[derive(Default)]
pub struct Caches<'a> {
    /// Array and struct types by their text.
    pub spelt_types: Map<&'a [u8], Type>,
    /// A parameter's attributes by their text, up to the name that follows them.
    pub spelt_attrs: Map<&'a [u8], AttrSet>,
    pub fillers: Map<(Filler, Type), Value>,
    pub attr_sets: Map<Box<[Attr]>, AttrSet>,
    pub group_sets: Map<u64, AttrSet>,
    pub call_sigs: Map<CallShape, (CallSigId, Type)>,
    pub metadata_kinds: Map<&'a [u8], Sym>,
    pub attachments: Map<Box<[(Sym, Md)]>, Attachments>,
}

pub struct Reader<'a> {
    pub lexer: Lexer<'a>,
    pub module: &'a Module,
    pub scope: &'a Scope<'a>,
    pub findings: Findings,
    pub caches: Caches<'a>,
    pub locals: Locals<'a>,
    pub pending: Pending,
    /// The operands of the instruction that is being read.
    pub operands: Vec<Value>,
    pub attrs: Vec<Attr>,
    pub call_shape: CallShape,
    depth: u32,
}

impl<'a> Reader<'a> {
    pub fn new(module: &'a Module, scope: &'a Scope<'a>) -> Reader<'a> {
        Reader {
            lexer: Lexer::new(scope.source, scope.source.len()),
            module,
            scope,
            findings: Findings::default(),
            caches: Caches::default(),
            locals: Locals::default(),
            pending: Pending::default(),
            operands: Vec::new(),
            attrs: Vec::new(),
            call_shape: CallShape::default(),
            depth: 0,
        }
    }

    /// Reads one top-level item.
    #[inline]
    pub fn item<T>(&mut self, span: Span, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.lexer.start != span.start as usize {
            self.lexer.seek(span.start as usize);
        }
        let item = read(self)?;
        span.expect_end(&self.lexer)?;
        Ok(item)
    }

    /// Every recursion of the reader goes through here.
    #[inline]
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return fail(self.lexer.start, format!("nesting is deeper than the limit of {MAX_NESTING}"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Whether a short text may skip `nested` with no change in what is refused.
    pub fn has_room_to_nest(&self) -> bool {
        self.depth < MAX_NESTING / 2
    }

    /// Reads items that are separated by commas, and the token that closes them.
    #[inline]
    pub fn list(&mut self, close: Token, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.lexer.token != close {
            loop {
                item(self)?;
                if !self.lexer.eat(Token::Comma) {
                    break;
                }
            }
        }
        self.lexer.expect(close)
    }

    #[inline]
    pub fn parenthesized<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.lexer.expect(Token::OpenParen)?;
        let inside = read(self)?;
        self.lexer.expect(Token::CloseParen)?;
        Ok(inside)
    }

    #[inline(always)]
    pub fn comma(&mut self) -> Result<()> {
        self.lexer.expect(Token::Comma)
    }

    pub fn string_sym(&mut self) -> Result<Sym> {
        Ok(self.module.sym(self.lexer.string()?))
    }

    /// A type as a message quotes it.
    pub fn show(&self, ty: Type) -> String {
        format!("'{}'", excerpt(crate::type_to_string(self.module, ty).as_bytes()))
    }

    /// Fails unless `holds`, saying what was `wanted` in place of the type at `offset`.
    #[inline(always)]
    pub fn require(&self, holds: bool, offset: usize, wanted: &str, found: Type) -> Result<()> {
        if holds { Ok(()) } else { Err(self.wrong_type(offset, wanted, found)) }
    }

    #[cold]
    pub fn wrong_type(&self, offset: usize, wanted: &str, found: Type) -> Error {
        Error::new(offset, format!("expected {wanted}, but found the type {}", self.show(found)))
    }

    #[inline(always)]
    pub fn require_same(&self, offset: usize, wanted: Type, found: Type) -> Result<()> {
        if wanted == found { Ok(()) } else { Err(self.mismatch(offset, wanted, found)) }
    }

    #[cold]
    fn mismatch(&self, offset: usize, wanted: Type, found: Type) -> Error {
        self.wrong_type(offset, &format!("the type {}", self.show(wanted)), found)
    }
}
