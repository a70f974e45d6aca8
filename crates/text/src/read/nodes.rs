//! Turns the numbered metadata into nodes, making equal nodes one.
//!
//! Tasks read the definitions in parallel, and intern each node whose operands are all known by then. The rest wait,
//! and are finished depth first. Which nodes wait depends on timing, but the members of a cycle always do, so the
//! result does not.

use std::ops::Range;
use std::sync::OnceLock;

use inbounds_ir::metadata_schema::flags;
use inbounds_ir::{Field, Md, Module, Node, NodeKind, Sym, batches};
use rayon::prelude::*;

use super::outline::{LEAST_BATCH, Outline, Span};
use super::reader::{Findings, Map, Reader, Scope, redefinition, undefined};
use crate::diagnostic::Result;
use crate::lexer::{Lexer, Token};

/// The numbered nodes, by their place among the definitions.
#[derive(Default)]
pub struct NodeTable {
    nodes: Vec<OnceLock<Md>>,
    /// How many of the first definitions have their place as their number.
    in_order: usize,
    other_places: Map<u32, u32>,
    /// From then on, no node waits.
    is_complete: bool,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Known(Field),
    /// The definition at this place.
    Numbered(u32),
    /// An earlier entry of the same [`Pending`].
    Waiting(u32),
}

struct WaitingNode {
    kind: NodeKind,
    distinct: bool,
    operands: Range<u32>,
    /// A distinct node has its handle from the start. Any other gets one when it is done or is found in a cycle.
    handle: Option<Md>,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    New,
    Open,
    Done,
}

/// The operands of the nodes that are being read, and the nodes that wait for others.
#[derive(Default)]
pub struct Pending {
    pub stack: Vec<Operand>,
    fields: Vec<Field>,
    nodes: Vec<WaitingNode>,
    operands: Vec<Operand>,
}

/// The name by which C++'s one-definition rule knows a composite type.
#[inline]
fn identifier(kind: NodeKind, operands: &[Operand]) -> Option<Sym> {
    match operands.get(const { NodeKind::DICompositeType.slot("identifier") }) {
        Some(Operand::Known(field)) if kind == NodeKind::DICompositeType => field.as_str(),
        _ => None,
    }
}

impl Reader<'_> {
    /// The node that `!N` names.
    #[inline]
    pub fn node_reference(&mut self) -> Result<Operand> {
        let (table, number) = (&self.scope.nodes, self.lexer.number);
        let place = if number < table.in_order as u64 {
            number as u32
        } else {
            let place = u32::try_from(number).ok().and_then(|number| table.other_places.get(&number));
            *place.ok_or_else(|| undefined(&self.lexer, "metadata"))?
        };
        let node = table.nodes[place as usize].get();
        Ok(self.take(node.map_or(Operand::Numbered(place), |&node| Operand::Known(Field::Node(node)))))
    }

    /// Makes a node of the operands on the stack from `base` on.
    pub fn finish_node(&mut self, kind: NodeKind, distinct: bool, base: usize) -> Operand {
        let (module, pending) = (self.module, &mut self.pending);
        let operands = &pending.stack[base..];
        pending.fields.clear();
        let known = |operand: &Operand| if let Operand::Known(field) = operand { Some(*field) } else { None };
        pending.fields.extend(operands.iter().map_while(known));
        let is_identified = !self.scope.nodes.is_complete && identifier(kind, operands).is_some();
        let node = if is_identified || pending.fields.len() < operands.len() {
            let handle = distinct.then(|| module.reserve_node());
            let start = pending.operands.len() as u32;
            pending.operands.extend_from_slice(operands);
            let operands = start..pending.operands.len() as u32;
            pending.nodes.push(WaitingNode { kind, distinct, operands, handle, state: State::New });
            handle
        } else if distinct {
            Some(module.distinct_node(kind, |_| pending.fields.as_slice().into()))
        } else {
            Some(module.unique_node(kind, &pending.fields))
        };
        pending.stack.truncate(base);
        node.map_or_else(|| Operand::Waiting(pending.nodes.len() as u32 - 1), |node| Operand::Known(Field::Node(node)))
    }

    fn node_definition(&mut self) -> Result<Operand> {
        self.lexer.advance();
        self.lexer.advance();
        let distinct = self.lexer.eat_word("distinct");
        if !distinct && self.lexer.eat_word("metadata") {
            self.note_removed_syntax();
        }
        if self.lexer.token == Token::MetadataNumber {
            return Err(self.lexer.unexpected("a metadata node"));
        }
        self.node_operand(distinct)
    }
}

pub fn define_all(module: &Module, scope: &mut Scope, outline: &Outline, findings: &mut Findings) -> Result<()> {
    let spans = &outline.nodes;
    let table = &mut scope.nodes;
    table.nodes.resize_with(spans.len(), OnceLock::new);
    table.in_order = outline.node_numbers.iter().zip(0..).take_while(|&(&number, place)| number == place).count();
    for (place, &number) in outline.node_numbers.iter().enumerate().skip(table.in_order) {
        if (number as usize) < table.in_order || table.other_places.insert(number, place as u32).is_some() {
            return Err(redefinition(&Lexer::new(scope.source, spans[place].start as usize)));
        }
    }

    read_all(module, scope, spans, findings)?;
    scope.nodes.is_complete = true;
    Ok(())
}

fn read_all(module: &Module, scope: &Scope, spans: &[Span], findings: &mut Findings) -> Result<()> {
    let read_batch = |places: Range<usize>| {
        let mut reader = Reader::new(module, scope);
        let mut waiting_places = Vec::new();
        for place in places {
            match reader.item(spans[place], Reader::node_definition)? {
                Operand::Known(Field::Node(node)) => _ = scope.nodes.nodes[place].set(node),
                _ => waiting_places.push((place, reader.pending.nodes.len() as u32 - 1)),
            }
        }
        Ok((reader.pending, waiting_places, reader.findings))
    };
    let ranges = batches::for_threads(spans.iter().map(|span| span.len()), LEAST_BATCH);
    let results: Vec<Result<_>> = ranges.into_par_iter().with_max_len(1).map(read_batch).collect();

    let mut all = Pending::default();
    let mut entries = vec![0; spans.len()];
    for result in results {
        let (pending, waiting_places, more) = result?;
        findings.absorb(more);
        for (place, entry) in waiting_places {
            entries[place] = all.nodes.len() as u32 + entry;
        }
        all.append(pending);
    }
    all.merge_identified_types(module);
    all.finish(module, |place| match scope.nodes.nodes[place as usize].get() {
        Some(&node) => Operand::Known(Field::Node(node)),
        None => Operand::Waiting(entries[place as usize]),
    });
    for (node, &entry) in scope.nodes.nodes.iter().zip(&entries) {
        node.get_or_init(|| all.nodes[entry as usize].handle.expect("every node is done"));
    }
    Ok(())
}

impl Pending {
    fn append(&mut self, other: Pending) {
        if self.nodes.is_empty() {
            *self = other;
            return;
        }
        let (first_node, first_operand) = (self.nodes.len() as u32, self.operands.len() as u32);
        self.nodes.extend(other.nodes.into_iter().map(|node| WaitingNode {
            operands: node.operands.start + first_operand..node.operands.end + first_operand,
            ..node
        }));
        self.operands.extend(other.operands.into_iter().map(|operand| match operand {
            Operand::Waiting(entry) => Operand::Waiting(entry + first_node),
            other => other,
        }));
    }

    /// The first type with an identifier becomes distinct. A later one with the same identifier and tag is the same
    /// node, and completes it if that was only a declaration.
    fn merge_identified_types(&mut self, module: &Module) {
        const TAG: u32 = NodeKind::DICompositeType.slot("tag") as u32;
        const FLAGS: u32 = NodeKind::DICompositeType.slot("flags") as u32;
        let mut firsts = Map::default();
        for entry in 0..self.nodes.len() {
            let WaitingNode { kind, distinct, operands: Range { start, end }, .. } = self.nodes[entry];
            let Some(name) = identifier(kind, &self.operands[start as usize..end as usize]) else { continue };
            let first = *firsts.entry(name).or_insert(entry);
            let numbers = |slot: u32| {
                [self.nodes[first].operands.start, start].map(|start| match self.operands[(start + slot) as usize] {
                    Operand::Known(Field::Int(number)) => number,
                    _ => 0,
                })
            };
            let ([first_tag, tag], [first_flags, flags]) = (numbers(TAG), numbers(FLAGS));
            if first == entry {
                self.nodes[entry].distinct = true;
                self.nodes[entry].handle.get_or_insert_with(|| module.reserve_node());
            } else if first_tag == tag && !distinct {
                if first_flags & !flags & flags::FORWARD_DECLARATION != 0 {
                    self.nodes[first].operands = start..end;
                }
                (self.nodes[entry].handle, self.nodes[entry].state) = (self.nodes[first].handle, State::Done);
            }
        }
    }

    /// Finishes every waiting node after its operands, with a stack of its own since chains have any length.
    fn finish(&mut self, module: &Module, look_up: impl Fn(u32) -> Operand) {
        let mut path: Vec<(usize, u32)> = Vec::new();
        for root in 0..self.nodes.len() {
            if self.nodes[root].state == State::New {
                path.push((root, self.nodes[root].operands.start));
            }
            while let Some((entry, next)) = path.last_mut() {
                let entry = *entry;
                self.nodes[entry].state = State::Open;
                if *next == self.nodes[entry].operands.end {
                    self.complete(module, entry);
                    path.pop();
                    continue;
                }
                let operand = &mut self.operands[*next as usize];
                match *operand {
                    Operand::Known(_) => *next += 1,
                    Operand::Numbered(place) => *operand = look_up(place),
                    Operand::Waiting(other) => {
                        let target = &mut self.nodes[other as usize];
                        // LLVM makes a node that is its own operand distinct.
                        target.distinct |= other as usize == entry;
                        if target.handle.is_some() || target.state == State::Open {
                            let handle = *target.handle.get_or_insert_with(|| module.reserve_node());
                            *operand = Operand::Known(Field::Node(handle));
                        } else {
                            path.push((other as usize, target.operands.start));
                        }
                    }
                }
            }
        }
    }

    fn complete(&mut self, module: &Module, entry: usize) {
        let node = &mut self.nodes[entry];
        let operands = &self.operands[node.operands.start as usize..node.operands.end as usize];
        self.fields.clear();
        self.fields.extend(operands.iter().map(|operand| match operand {
            Operand::Known(field) => *field,
            _ => unreachable!("a node is completed after its operands"),
        }));
        node.state = State::Done;
        match node.handle {
            Some(handle) => {
                module.fill_node(
                    handle,
                    Node { kind: node.kind, distinct: node.distinct, fields: self.fields.as_slice().into() },
                );
            }
            None => node.handle = Some(module.unique_node(node.kind, &self.fields)),
        }
    }
}
