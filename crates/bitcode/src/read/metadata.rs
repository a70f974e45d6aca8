//! The numbered metadata, and the blocks that add to it.
//!
//! A node is interned at once if its operands are known. The rest wait for the end of the block, and are finished depth
//! first.

use std::ops::Range;

use inbounds_ir::{Field, Md, Module, Node, NodeKind, Sym, Type};

use super::constants::Values;
use super::findings::Findings;
use super::nodes;
use super::old_debug::OldLinks;
use super::stream::{Ops, Span, Stream, split_strings, unknown};
use crate::Map;
use crate::codes::metadata::*;
use crate::error::{Error, Result, require};

#[derive(Clone, Copy)]
pub enum Item {
    Known(Field),
    /// A node without a handle yet, by its place among the waiting ones.
    Waiting(u32),
    /// A value of the function, by its type and its id.
    Local(Type, u32),
    /// A `DIArgList`, by its place among the lists.
    List(u32),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Known(Field),
    Id(u64),
}

pub struct Waiting {
    pub kind: NodeKind,
    pub distinct: bool,
    pub operands: Range<usize>,
    /// A distinct node has its handle from the start. Any other gets one when it is done or is found in a cycle.
    pub handle: Option<Md>,
    pub id: u64,
    start: usize,
    is_visited: bool,
}

/// The module's metadata, followed by that of one function.
#[derive(Default)]
pub struct Metadata<'a> {
    shared: &'a [Item],
    pub own: Vec<Item>,
    pub lists: Vec<Box<[u64]>>,
    /// The operands of the waiting nodes, and then those of the node that is being read.
    pub operands: Vec<Operand>,
    pub waiting: Vec<Waiting>,
    pub old: OldLinks,
    fields: Vec<Field>,
    kinds: Vec<(u64, Sym)>,
    /// Named metadata and the attachments of globals, each with the place of its record.
    named: Vec<(usize, Sym, Box<[u64]>)>,
    attached: Vec<(usize, Box<[u64]>)>,
}

impl<'a> Metadata<'a> {
    pub fn new(shared: &'a [Item]) -> Metadata<'a> {
        Metadata { shared, ..Metadata::default() }
    }

    pub fn count(&self) -> u64 {
        (self.shared.len() + self.own.len()) as u64
    }

    #[inline]
    pub fn get(&self, id: u64) -> Option<Item> {
        match (id as usize).checked_sub(self.shared.len()) {
            Some(index) => self.own.get(index).copied(),
            None => self.shared.get(id as usize).copied(),
        }
    }

    #[inline]
    pub fn node(&self, id: u64) -> Result<Md> {
        match self.get(id) {
            Some(Item::Known(Field::Node(node))) => Ok(node),
            _ => Err(unknown("metadata node", id)),
        }
    }

    /// `number` is an id plus one, or 0 for none.
    #[inline]
    pub fn operand(&self, number: u64) -> Operand {
        let Some(id) = number.checked_sub(1) else { return Operand::Known(Field::Null) };
        if let Some(Item::Known(field)) = self.get(id) { Operand::Known(field) } else { Operand::Id(id) }
    }

    pub fn read_block(
        &mut self,
        m: &Module,
        types: &[Type],
        values: &Values,
        stream: &Stream,
        span: Span,
        findings: &mut Findings,
    ) -> Result {
        let mut name = Sym::EMPTY;
        let value = |ty: Type, id: u64| match values.constant(id) {
            Ok((found, value)) if found == ty => Item::Known(Field::Value(value)),
            _ => Item::Local(ty, id as u32),
        };
        stream.each_record(span, |code, mut ops, reader| {
            let base = self.operands.len();
            match code {
                STRINGS => split_strings(reader.blob, ops.next()?, ops.next()?, |text| {
                    self.own.push(Item::Known(Field::Str(m.sym(text))));
                })?,
                OLD_STRING => self.own.push(Item::Known(Field::Str(m.sym(super::old_debug::current_string(ops.bytes()))))),
                OLD_LOCAL_NODE if !matches!(*ops.0, [ty, _] if types.get(ty as usize).is_some_and(|&ty| ty != Type::METADATA && !ty.is_void())) => {
                    self.own.push(Item::Known(Field::Node(m.tuple(&[]))));
                }
                VALUE | OLD_LOCAL_NODE => self.own.push(value(ops.pick(types, "type")?, ops.next()?)),
                NODE | DISTINCT_NODE => {
                    ops.0.iter().for_each(|&number| self.operands.push(self.operand(number)));
                    self.add_node(m, NodeKind::Tuple, code == DISTINCT_NODE, base, reader.start)?;
                }
                OLD_NODE => {
                    while ops.has_more() {
                        let operand = match (ops.pick(types, "type")?, ops.next()?) {
                            (Type::METADATA, id) => self.operand(id.saturating_add(1)),
                            (Type::VOID, _) => Operand::Known(Field::Null),
                            (_, id) => Operand::Known(Field::Value(values.constant(id)?.1)),
                        };
                        self.operands.push(operand);
                    }
                    self.add_node(m, NodeKind::Tuple, false, base, reader.start)?;
                }
                ARG_LIST => {
                    self.own.push(Item::List(self.lists.len() as u32));
                    self.lists.push(ops.0.into());
                }
                NAME => name = m.sym(ops.bytes()),
                NAMED_NODE => self.named.push((reader.start, name, ops.0.into())),
                KIND => self.kinds.push((ops.next()?, m.sym(ops.bytes()))),
                GLOBAL_ATTACHMENT => self.attached.push((reader.start, ops.0.into())),
                INDEX | INDEX_OFFSET => {}
                _ => {
                    let (kind, distinct) = self.debug_node(m, code, ops, findings)?;
                    self.add_node(m, kind, distinct, base, reader.start)?;
                }
            }
            Ok(())
        })?;
        self.upgrade_links(m);
        self.finish(m)
    }

    /// Makes a node of the operands from `base` on.
    #[inline]
    pub fn add_node(&mut self, m: &Module, kind: NodeKind, distinct: bool, base: usize, start: usize) -> Result {
        let handle = distinct.then(|| m.reserve_node());
        let is_ready =
            self.take_fields(base..self.operands.len()) && (!self.old.is_needed || kind == NodeKind::DIExpression);
        let item = if is_ready {
            self.operands.truncate(base);
            Item::Known(Field::Node(self.complete(m, kind, distinct, handle)?))
        } else {
            let (operands, id) = (base..self.operands.len(), self.count());
            self.waiting.push(Waiting { kind, distinct, operands, handle, id, start, is_visited: false });
            handle.map_or(Item::Waiting(self.waiting.len() as u32 - 1), |node| Item::Known(Field::Node(node)))
        };
        self.own.push(item);
        Ok(())
    }

    /// A distinct `DIGlobalVariableExpression` that the file lacks, and that so has no id.
    pub fn add_pair(&mut self, parts: [Operand; 2], m: &Module) -> Md {
        let (kind, handle, base) = (NodeKind::DIGlobalVariableExpression, m.reserve_node(), self.operands.len());
        self.operands.extend(parts);
        let (operands, id) = (base..base + 2, u64::MAX);
        self.waiting.push(Waiting {
            kind,
            distinct: true,
            operands,
            handle: Some(handle),
            id,
            start: 0,
            is_visited: false,
        });
        handle
    }

    /// Whether all those operands are known.
    #[inline]
    fn take_fields(&mut self, operands: Range<usize>) -> bool {
        let known = |operand: &Operand| if let Operand::Known(field) = operand { Some(*field) } else { None };
        self.fields.clear();
        self.fields.extend(self.operands[operands.clone()].iter().map_while(known));
        self.fields.len() == operands.len()
    }

    #[inline]
    fn complete(&mut self, m: &Module, kind: NodeKind, distinct: bool, handle: Option<Md>) -> Result<Md> {
        nodes::check_fields(m, kind, &mut self.fields)?;
        let Some(handle) = handle else { return Ok(m.unique_node(kind, &self.fields)) };
        m.fill_node(handle, Node { kind, distinct, fields: self.fields.as_slice().into() });
        Ok(handle)
    }

    /// Finishes every waiting node after its operands, with a stack of its own since chains have any length.
    fn finish(&mut self, m: &Module) -> Result {
        let mut path = Vec::new();
        for root in 0..self.waiting.len() {
            path.extend((!self.waiting[root].is_visited).then(|| (root, self.waiting[root].operands.start)));
            while let Some((place, next)) = path.last_mut() {
                let place = *place;
                self.waiting[place].is_visited = true;
                let Waiting { kind, distinct, ref operands, handle, id, start, .. } = self.waiting[place];
                if *next == operands.end {
                    self.take_fields(operands.clone());
                    let node = self.complete(m, kind, distinct, handle).map_err(|error| error.at(start))?;
                    if !distinct || matches!(self.get(id), Some(Item::Waiting(_))) {
                        self.own[id as usize - self.shared.len()] = Item::Known(Field::Node(node));
                    }
                    path.pop();
                    continue;
                }
                if let Operand::Id(id) = self.operands[*next] {
                    self.operands[*next] = Operand::Known(match self.get(id) {
                        Some(Item::Known(field)) => field,
                        Some(Item::Waiting(other)) => {
                            let target = &mut self.waiting[other as usize];
                            if !target.is_visited {
                                path.push((other as usize, target.operands.start));
                                continue;
                            }
                            // LLVM makes a node that is its own operand distinct.
                            target.distinct |= other as usize == place;
                            Field::Node(*target.handle.get_or_insert_with(|| m.reserve_node()))
                        }
                        _ => return Err(unknown("metadata that a node can hold with the number", id).at(start)),
                    });
                }
                *next += 1;
            }
        }
        self.waiting.clear();
        self.operands.clear();
        Ok(())
    }

    /// The pairs of a kind and a node that make up the rest of a record.
    pub fn attachments(&self, kinds: &Map<u64, Sym>, mut ops: Ops, into: &mut Vec<(Sym, Md)>) -> Result {
        while let Some(number) = ops.optional() {
            let kind = *kinds.get(&number).ok_or_else(|| unknown("kind of metadata", number))?;
            // Up to 3.5, a value of the function could be attached, to no effect.
            match ops.next()? {
                id if matches!(self.get(id), Some(Item::Local(..))) => {}
                id => into.push((kind, self.node(id)?)),
            }
        }
        Ok(())
    }

    /// Gives the module its named metadata and the globals their attachments, and returns the tables for functions.
    pub fn hand_over(
        self,
        m: &mut Module,
        values: &Values,
        findings: &mut Findings,
    ) -> Result<(Vec<Item>, Map<u64, Sym>)> {
        let is_local = |item: &Item| matches!(item, Item::Local(..) | Item::List(_));
        require!(!self.own.iter().any(is_local), "metadata outside a function names a value that is no constant");
        let (kinds, mut seen): (Map<u64, Sym>, _) = (self.kinds.iter().copied().collect(), Map::default());
        require!(kinds.values().all(|kind| !kind.is_empty()), "a kind of metadata has no name");
        let custom = self.kinds.iter().map(|entry| entry.1).filter(|kind| kind.fixed_metadata_rank().is_none());
        m.custom_metadata_kinds = custom.filter(|&kind| seen.insert(kind, ()).is_none()).collect();
        let mut places = Map::default();
        for (start, name, ids) in &self.named {
            let nodes: Result<Vec<Md>> = ids.iter().map(|&id| self.node(id)).collect();
            let nodes = if name.is_empty() { Err("named metadata has no name".into()) } else { nodes };
            let place = *places.entry(*name).or_insert(m.named_metadata.len());
            if place == m.named_metadata.len() {
                m.named_metadata.push((*name, Vec::new()));
            }
            m.named_metadata[place].1.extend(nodes.map_err(|error| error.at(*start))?);
        }
        for (start, ops) in &self.attached {
            let (mut ops, at) = (Ops(ops), |error: Error| error.at(*start));
            let global = values.constant(ops.or_zero()).map_err(at)?.1.as_global();
            let global = m.global_mut(global.ok_or_else(|| at("only a global can have attachments".into()))?);
            self.attachments(&kinds, ops, &mut global.metadata).map_err(at)?;
            findings.debug_info |= global.attachment(Sym::DBG).is_some();
        }
        self.attach_old_links(m);
        Ok((self.own, kinds))
    }
}
