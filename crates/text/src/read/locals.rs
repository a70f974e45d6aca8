//! The names and numbers of one function's values and blocks.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use inbounds_ir::{Block, Function, GlobalId, Inst, RecordId, Type, Value};

use super::reader::{Map, Reader, checked_name, undefined};
use crate::diagnostic::{Result, excerpt, fail};
use crate::lexer::{Lexer, Token};
use inbounds_ir::typing::Typed;

/// A table that has grown beyond this is dropped rather than cleared, since clearing costs its whole size.
const KEPT_CAPACITY: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key<'a> {
    Name(&'a [u8]),
    Number(u64),
    /// Nothing is written, so the next number applies.
    Implicit,
}

/// A name where it is written.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    pub key: Key<'a>,
    pub offset: usize,
}

pub struct Locals<'a> {
    pub function: Function,
    pub is_variadic: bool,
    pub current_block: Block,
    /// Before 3.7, each `landingpad` named it.
    pub personality: Option<Value>,
    /// Defined values, and blocks from their first mention on.
    named: Map<&'a [u8], Typed>,
    /// In rising order, mostly without gaps.
    numbered: Vec<(u32, Typed)>,
    awaited_blocks: Map<u64, Block>,
    /// Where each block is first mentioned.
    block_mentions: Vec<usize>,
    argument_names: Vec<&'a [u8]>,
    /// The uses of values that are not yet defined. Each is read as an argument beyond the real ones.
    awaited_values: Vec<(Mention<'a>, Type)>,
    /// How many of `awaited_values` have been through `hide_awaited`.
    hidden_count: usize,
    open_operands: Vec<(Inst, u32, Value)>,
    pub open_records: Vec<RecordId>,
}

fn empty_function() -> Function {
    Function::new(GlobalId::from_index(0), &[])
}

impl Default for Locals<'_> {
    fn default() -> Self {
        Locals {
            function: empty_function(),
            is_variadic: false,
            current_block: Block::from_index(0),
            personality: None,
            named: Map::default(),
            numbered: Vec::new(),
            awaited_blocks: Map::default(),
            block_mentions: Vec::new(),
            argument_names: Vec::new(),
            awaited_values: Vec::new(),
            hidden_count: 0,
            open_operands: Vec::new(),
            open_records: Vec::new(),
        }
    }
}

impl<'a> Locals<'a> {
    pub fn reset(&mut self) {
        if self.named.capacity() > KEPT_CAPACITY {
            self.named = Map::with_capacity_and_hasher(KEPT_CAPACITY / 4, Default::default());
        }
        if self.awaited_blocks.capacity() > KEPT_CAPACITY {
            self.awaited_blocks = Map::default();
        }
        self.named.clear();
        self.numbered.clear();
        self.awaited_blocks.clear();
        self.block_mentions.clear();
        self.argument_names.clear();
        self.awaited_values.clear();
        self.hidden_count = 0;
        self.open_operands.clear();
        self.open_records.clear();
    }

    pub fn define_argument(&mut self, mention: Mention<'a>, ty: Type) -> Result<()> {
        let value = Value::arg(self.argument_names.len());
        self.argument_names.push(if let Key::Name(name) = mention.key { name } else { b"" });
        self.bind(mention, (ty, value))
    }

    pub fn start_body(&mut self, id: GlobalId, params: &[Type]) {
        self.function = Function::new(id, params);
        for (index, name) in self.argument_names.iter().enumerate() {
            self.function.set_name(Value::arg(index), name);
        }
    }

    #[inline]
    fn number_for(&self, mention: Mention) -> Result<u32> {
        let least = self.numbered.last().map_or(0, |last| u64::from(last.0) + 1);
        let number = if let Key::Number(number) = mention.key { number } else { least };
        match u32::try_from(number) {
            Ok(fitting) if number >= least => Ok(fitting),
            _ => fail(mention.offset, format!("this value's number must be from {least} to {}", u32::MAX)),
        }
    }

    #[inline]
    fn bind(&mut self, mention: Mention<'a>, typed: Typed) -> Result<()> {
        let Key::Name(name) = mention.key else {
            self.numbered.push((self.number_for(mention)?, typed));
            return Ok(());
        };
        match self.named.insert(name, typed) {
            None => Ok(()),
            Some(_) => fail(mention.offset, format!("the name '%{}' is already taken", excerpt(name))),
        }
    }

    #[inline]
    pub fn define_result(&mut self, mention: Mention<'a>, inst: Inst, ty: Type) -> Result<()> {
        if let Key::Name(name) = mention.key {
            self.function.set_name(inst.into(), name);
        }
        self.bind(mention, (ty, inst.into()))
    }

    fn create_block(&mut self, offset: usize) -> Block {
        self.block_mentions.push(offset);
        self.function.create_block()
    }

    /// Starts a block, and returns it with its number, if it has one.
    pub fn define_block(&mut self, mention: Mention<'a>) -> Result<(Block, Option<u32>)> {
        let (block, number) = if let Key::Name(name) = mention.key {
            let block = self.block(mention)?;
            if self.function.has_block(block) {
                return fail(mention.offset, format!("the block '%{}' is defined twice", excerpt(name)));
            }
            self.function.set_name(block.into(), name);
            (block, None)
        } else {
            let number = self.number_for(mention)?;
            let block = self.awaited_blocks.remove(&number.into()).unwrap_or_else(|| self.create_block(mention.offset));
            self.numbered.push((number, (Type::LABEL, block.into())));
            (block, Some(number))
        };
        self.function.place_block(block, None);
        self.current_block = block;
        Ok((block, number))
    }

    #[inline]
    fn find_number(&self, number: u64) -> Option<Typed> {
        match self.numbered.get(number as usize) {
            Some(&(found, typed)) if u64::from(found) == number => Some(typed),
            _ if self.numbered.last().is_none_or(|last| u64::from(last.0) < number) => None,
            _ => self.numbered.binary_search_by_key(&number, |entry| entry.0.into()).ok().map(|at| self.numbered[at].1),
        }
    }

    #[inline]
    fn find(&self, key: Key) -> Option<Typed> {
        match key {
            Key::Name(name) => self.named.get(name).copied(),
            Key::Number(number) => self.find_number(number),
            Key::Implicit => None,
        }
    }

    fn block(&mut self, mention: Mention<'a>) -> Result<Block> {
        let mut create = || {
            self.block_mentions.push(mention.offset);
            self.function.create_block()
        };
        let value = match mention.key {
            Key::Name(name) => self.named.entry(name).or_insert_with(|| (Type::LABEL, create().into())).1,
            Key::Number(number) if self.numbered.last().is_none_or(|last| u64::from(last.0) < number) => {
                return Ok(match self.awaited_blocks.entry(number) {
                    Entry::Occupied(entry) => *entry.get(),
                    Entry::Vacant(entry) => *entry.insert(create()),
                });
            }
            key => self.find(key).map_or(Value::NONE, |typed| typed.1),
        };
        value.as_block().map_or_else(|| fail(mention.offset, "this is not a basic block"), Ok)
    }

    #[inline]
    fn awaited_index(&self, value: Value) -> Option<usize> {
        value.as_arg()?.checked_sub(self.argument_names.len())
    }

    pub fn is_awaited(&self, value: Value) -> bool {
        self.awaited_index(value).is_some()
    }

    /// Blanks the operands of the next instruction that are not yet defined, and remembers to fill them in.
    #[inline]
    pub fn hide_awaited(&mut self, operands: &mut [Value]) {
        if std::mem::replace(&mut self.hidden_count, self.awaited_values.len()) == self.awaited_values.len() {
            return;
        }
        let user = Inst::from_index(self.function.inst_capacity());
        for (position, operand) in operands.iter_mut().enumerate() {
            if self.is_awaited(*operand) {
                self.open_operands.push((user, position as u32, std::mem::replace(operand, Value::NONE)));
            }
        }
    }
}

impl<'a> Reader<'a> {
    #[inline]
    fn local_name(&self) -> Result<&'a [u8]> {
        Ok(match checked_name(&self.lexer)? {
            Cow::Borrowed(name) => name,
            Cow::Owned(name) => self.module.text(self.module.sym(name)),
        })
    }

    /// Takes the name or number that a definition may start with.
    #[inline]
    pub fn definition_name(&mut self, named: Token, numbered: Token) -> Result<Mention<'a>> {
        let offset = self.lexer.start;
        let key = match self.lexer.token {
            token if token == numbered => Key::Number(self.lexer.number),
            token if token == named && self.lexer.text.is_empty() => Key::Implicit,
            token if token == named => Key::Name(self.local_name()?),
            _ => return Ok(Mention { key: Key::Implicit, offset }),
        };
        Ok(self.take(Mention { key, offset }))
    }

    /// The type of the value that the current token names, if it is defined by now.
    pub fn type_of_local(&self) -> Result<Option<Type>> {
        let key = if self.lexer.token == Token::LocalName {
            Key::Name(self.local_name()?)
        } else {
            Key::Number(self.lexer.number)
        };
        Ok(self.locals.find(key).map(|typed| typed.0))
    }

    pub fn value(&mut self, ty: Type) -> Result<Value> {
        let key = match self.lexer.token {
            Token::LocalNumber => Key::Number(self.lexer.number),
            Token::LocalName => Key::Name(self.local_name()?),
            _ => return self.constant(ty),
        };
        let offset = self.take(self.lexer.start);
        match self.locals.find(key) {
            Some((found, value)) if found == ty && ty != Type::LABEL => Ok(value),
            found => self.unknown_value(Mention { key, offset }, ty, found),
        }
    }

    #[inline(never)]
    fn unknown_value(&mut self, mention: Mention<'a>, ty: Type, found: Option<Typed>) -> Result<Value> {
        self.require(super::types::can_be_passed(ty), mention.offset, "a value", ty)?;
        self.require_same(mention.offset, ty, found.map_or(ty, |found| found.0))?;
        self.locals.awaited_values.push((mention, ty));
        Ok(Value::arg(self.locals.argument_names.len() + self.locals.awaited_values.len() - 1))
    }

    #[inline]
    pub fn typed_value(&mut self) -> Result<Typed> {
        let ty = self.ty()?;
        Ok((ty, self.value(ty)?))
    }

    /// A block's name, without `label`.
    pub fn block_name(&mut self) -> Result<Value> {
        if !matches!(self.lexer.token, Token::LocalName | Token::LocalNumber) {
            return Err(self.lexer.unexpected("the name of a block"));
        }
        let mention = self.definition_name(Token::LocalName, Token::LocalNumber)?;
        Ok(self.locals.block(mention)?.into())
    }

    /// Fills in the uses that came before their definitions, and hands the function over.
    pub fn finish_function(&mut self) -> Result<Box<Function>> {
        let undefined_at = |offset, what| undefined(&Lexer::new(self.scope.source, offset), what);
        let mut values = Vec::with_capacity(self.locals.awaited_values.len());
        for &(mention, ty) in &self.locals.awaited_values {
            let (found, value) = self.locals.find(mention.key).ok_or_else(|| undefined_at(mention.offset, "value"))?;
            self.require_same(mention.offset, ty, found)?;
            values.push(value);
        }
        let mut function = Box::new(std::mem::replace(&mut self.locals.function, empty_function()));
        let locals = &self.locals;
        if let Some(index) = (0..function.block_capacity()).find(|&index| !function.has_block(Block::from_index(index)))
        {
            return Err(undefined_at(locals.block_mentions[index], "block"));
        }
        let resolved = |value| locals.awaited_index(value).map_or(value, |index| values[index]);
        for &(user, position, awaited) in &locals.open_operands {
            function.set_operand(user, position as usize, resolved(awaited));
        }
        for &id in &locals.open_records {
            for operand in function.record_mut(id).into_iter().flat_map(|record| record.operands_mut()) {
                *operand = resolved(*operand);
            }
        }
        Ok(function)
    }
}
