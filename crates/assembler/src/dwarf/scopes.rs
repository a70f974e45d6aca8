//! The code of a function: its blocks, the calls that were inlined into it, and where its variables are.

use gimli::constants::*;
use inbounds_ir::{Md, Module, NodeKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::entries::{EntryId, Value};
use super::expression::{Expression, fragment_of};
use super::fields::{Node, SCOPE_LIMIT};
use super::nodes::tag_of;
use super::{Function, Line, Writer};
use crate::listing::{Label, VariableLocation};

/// A scope or a variable, and the call through which it was inlined.
type Key = (Md, Option<Md>);

/// One instance of a block or a function that has code.
struct Scope<'a> {
    node: Node<'a>,
    call: Option<Node<'a>>,
    parent: Option<usize>,
    spans: Vec<[Label; 2]>,
    /// Variables and imports.
    members: Vec<Node<'a>>,
}

struct Scopes<'a> {
    /// Each comes after the one around it. The first is the function.
    all: Vec<Scope<'a>>,
    numbers: FxHashMap<Key, usize>,
    locations: FxHashMap<Key, Vec<&'a VariableLocation>>,
}

fn key(node: Node, call: Option<Node>) -> Key {
    (node.id, call.map(|call| call.id))
}

impl<'a> Scopes<'a> {
    fn of(m: &'a Module, function: &'a Function) -> Scopes<'a> {
        let node = Node::new(m, function.subprogram);
        let root =
            Scope { node, call: None, parent: None, spans: vec![[function.start, function.end]], members: Vec::new() };
        let mut scopes = Scopes {
            all: vec![root],
            numbers: FxHashMap::from_iter([(key(node, None), 0)]),
            locations: FxHashMap::default(),
        };
        for (location, span) in function.spans(m) {
            let mut number = scopes.find(location);
            while let Some(parent) = scopes.all[number].parent {
                let spans = &mut scopes.all[number].spans;
                match spans.last_mut() {
                    Some(last) if last[1] == span[0] => last[1] = span[1],
                    _ => spans.push(span),
                }
                number = parent;
            }
        }
        for number in 0..scopes.all.len() {
            let Scope { node, call, .. } = scopes.all[number];
            for member in node.nodes(slot!("retainedNodes")).filter(|member| member.kind() != NodeKind::DILabel) {
                scopes.add_member(member, call);
            }
        }
        for location in &function.variables {
            let call = location.inlined_at.map(|call| Node::new(m, call));
            scopes.add_member(Node::new(m, location.variable), call).push(location);
        }
        scopes
    }

    fn find(&mut self, location: Node<'a>) -> usize {
        let of_location = |location: Node<'a>| Some((location.scope()?, location.node(slot!("inlinedAt"))));
        let outer = |&(scope, call): &(Node<'a>, Option<Node<'a>>)| {
            if scope.kind() == NodeKind::DISubprogram { of_location(call?) } else { Some((scope.scope()?, call)) }
        };
        let mut missing = SmallVec::<[_; 4]>::new();
        let mut chain = std::iter::successors(of_location(location), outer).take(SCOPE_LIMIT);
        let mut number = loop {
            let Some((node, call)) = chain.next() else { return 0 };
            match self.numbers.get(&key(node, call)) {
                Some(&number) => break number,
                None => missing.push((node, call)),
            }
        };
        for (node, call) in missing.into_iter().rev() {
            self.all.push(Scope { node, call, parent: Some(number), spans: Vec::new(), members: Vec::new() });
            number = self.all.len() - 1;
            self.numbers.insert(key(node, call), number);
        }
        number
    }

    /// One whose scope has no code is left out.
    fn add_member(&mut self, member: Node<'a>, call: Option<Node>) -> &mut Vec<&'a VariableLocation> {
        self.locations.entry(key(member, call)).or_insert_with(|| {
            if let Some(&number) = member.scope().and_then(|scope| self.numbers.get(&key(scope, call))) {
                self.all[number].members.push(member);
            }
            Vec::new()
        })
    }
}

impl<'a> Writer<'_, 'a> {
    pub(super) fn note_inlined(&mut self, function: &Function) {
        let mut seen = FxHashSet::default();
        for &(_, line) in &function.lines {
            let Line::Location(Some(location)) = line else { continue };
            let mut location = Node::new(self.m, location);
            while let Some(call) = location.node(slot!("inlinedAt")) {
                self.inlined.extend(location.subprogram().map(|subprogram| subprogram.id));
                if !seen.insert(call.id) {
                    break;
                }
                location = call;
            }
        }
    }

    pub(super) fn add_function(&mut self, unit: usize, function: &'a Function) {
        let mut scopes = Scopes::of(self.m, function);
        let is_also_inlined = self.inlined.contains(&function.subprogram);
        let mut entries: Vec<EntryId> = Vec::with_capacity(scopes.all.len());
        for scope in &mut scopes.all {
            let parent = scope.parent.map_or(self.units[unit].root, |parent| entries[parent]);
            let is_function = scope.node.kind() == NodeKind::DISubprogram;
            if !is_function && scope.members.is_empty() {
                entries.push(parent);
                continue;
            }
            let is_instance = is_also_inlined || scope.call.is_some();
            let entry = match scope.call {
                Some(call) if is_function => self.add_inlined_call(parent, scope.node, call),
                _ if is_instance => self.add_instance(parent, tag_of(scope.node), scope.node),
                _ if is_function => self.entry(unit, scope.node),
                _ => self.own_entry(parent, scope.node),
            };
            entries.push(entry);
            if let [span] = scope.spans[..] {
                self.entries.set(entry, DW_AT_low_pc, Value::Address(&function.code, span[0]));
                self.entries.set(entry, DW_AT_high_pc, Value::Length(&function.code, span));
            } else {
                let ranges = self.write_ranges(function, &scope.spans);
                self.entries.set(entry, DW_AT_ranges, Value::Offset(ranges));
            }
            // Parameters come first, in their order.
            scope.members.sort_by_key(|member| member.number(slot!("arg")).wrapping_sub(1));
            for &member in &scope.members {
                let locations = &scopes.locations[&key(member, scope.call)];
                let own = self.entry(unit, member);
                if !is_instance {
                    self.locate_variable(own, function, locations);
                } else if !locations.is_empty() || tag_of(member) == DW_TAG_formal_parameter {
                    let instance = self.add_instance(entry, tag_of(member), member);
                    self.locate_variable(instance, function, locations);
                }
            }
        }
        let mut frame_base = Expression::default();
        frame_base.push(DW_OP_call_frame_cfa);
        self.entries.set_expression(entries[0], DW_AT_frame_base, frame_base);
    }

    /// The entry of a block that is nowhere inlined. The blocks between it and `parent` have none.
    fn own_entry(&mut self, parent: EntryId, block: Node<'a>) -> EntryId {
        *self.known.entry(block.id).or_insert_with(|| self.entries.add(parent, DW_TAG_lexical_block))
    }

    fn add_instance(&mut self, parent: EntryId, tag: DwTag, node: Node<'a>) -> EntryId {
        let entry = self.entries.add(parent, tag);
        self.refer(entry, DW_AT_abstract_origin, Some(node));
        entry
    }

    fn add_inlined_call(&mut self, parent: EntryId, callee: Node<'a>, call: Node) -> EntryId {
        let entry = self.add_instance(parent, DW_TAG_inlined_subroutine, callee);
        let file = call.node(slot!("scope")).and_then(|scope| scope.node(slot!("file")));
        let file = self.units[self.entries.unit(entry)].files.number(file);
        self.entries.set(entry, DW_AT_call_file, Value::Unsigned(file));
        self.entries.set(entry, DW_AT_call_line, Value::Unsigned(call.number(slot!("line"))));
        self.entries.set_nonzero(entry, DW_AT_call_column, call.number(slot!("column")));
        entry
    }

    fn locate_variable(&mut self, entry: EntryId, function: &Function, locations: &[&VariableLocation]) {
        let m = self.m;
        let is_lasting = |span: [Label; 2]| function.code.distance(span[0], span[1]) != Some(0);
        let lower = |location: &&VariableLocation| {
            Some((location.span, fragment_of(m, location.expression), Expression::of_location(m, location)?))
        };
        let mut pieces: Vec<_> =
            locations.iter().filter(|location| location.span.is_none_or(is_lasting)).filter_map(lower).collect();
        pieces.sort_by_key(|piece| piece.0.map(|span| span[0].0));
        let join = |active: &[usize]| {
            Expression::of_pieces(active.iter().map(|&index| (pieces[index].1.clone(), &pieces[index].2)).collect())
        };
        let mut next = pieces.partition_point(|piece| piece.0.is_none());
        let mut active: Vec<usize> = (0..next).collect();
        if next == pieces.len() {
            if next > 0 {
                self.entries.set_expression(entry, DW_AT_location, join(&active));
            }
            return;
        }
        let mut bounds: Vec<Label> = pieces.iter().filter_map(|piece| piece.0).flatten().collect();
        bounds.sort_unstable_by_key(|label| label.0);
        bounds.dedup();
        let mut list: Vec<([Label; 2], Vec<u8>)> = Vec::new();
        for &[start, end] in bounds.array_windows() {
            active.retain(|&index| pieces[index].0.is_none_or(|span| span[1].0 > start.0));
            while pieces.get(next).is_some_and(|piece| piece.0.is_some_and(|span| span[0] == start)) {
                active.push(next);
                next += 1;
            }
            if active.is_empty() || !is_lasting([start, end]) {
                continue;
            }
            let bytes = join(&active).bytes;
            match list.last_mut() {
                Some((span, last)) if *last == bytes && (span[1] == start || !is_lasting([span[1], start])) => {
                    span[1] = end
                }
                _ => list.push(([start, end], bytes)),
            }
        }
        let list = self.write_locations(function, &list);
        self.entries.set(entry, DW_AT_location, Value::Offset(list));
    }
}
