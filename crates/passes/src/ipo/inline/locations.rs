//! The debug information of inlined code: each location says at which call it was inlined.

use inbounds_ir::{DebugRecord, Field, Function, Inst, Md, Module, NodeKind, RecordKind};
use rustc_hash::FxHashMap;

use crate::edit::debug_info::INLINED_AT;

pub struct Locations<'a> {
    m: &'a Module,
    /// A distinct copy of the call's location, since two calls in one place are two inlined frames.
    call: Option<Md>,
    /// Whether the caller wants all inlined code on the line of the call.
    hides_frames: bool,
    copies: FxHashMap<Md, Md>,
}

impl<'a> Locations<'a> {
    pub fn new(m: &'a Module, f: &Function, call: Inst) -> Locations<'a> {
        let attrs = m.function_attrs(m.function_info(f.id()).attrs);
        let hides_frames = m.string_attr(attrs, "no-inline-line-tables").is_some();
        let frame = |call| m.distinct_node(NodeKind::DILocation, |_| m.node(call).fields.clone());
        let call = if hides_frames { f.location(call) } else { f.location(call).map(frame) };
        Locations { m, call, hides_frames, copies: FxHashMap::default() }
    }

    /// `None` if the call has no location, and so its function no debug information.
    pub fn inlined(&mut self, location: Md) -> Option<Md> {
        if self.hides_frames {
            return self.call;
        }
        let m = self.m;
        let mut outer = self.call?;
        let mut chain = smallvec::SmallVec::<[Md; 8]>::new();
        for link in std::iter::successors(Some(location), |&link| m.node(link).fields[INLINED_AT].as_node()) {
            if let Some(&copy) = self.copies.get(&link) {
                outer = copy;
                break;
            }
            chain.push(link);
        }
        for link in chain.into_iter().rev() {
            let node = m.node(link);
            let mut fields = smallvec::SmallVec::<[Field; 8]>::from_slice(&node.fields);
            fields[INLINED_AT] = Field::Node(outer);
            outer = if node.distinct {
                m.distinct_node(node.kind, |_| fields[..].into())
            } else {
                m.unique_node(node.kind, &fields)
            };
            self.copies.insert(link, outer);
        }
        Some(outer)
    }

    /// A loop's identity, which is its own in each copy and holds the locations of its start and end.
    pub fn loop_id(&mut self, id: Md) -> Md {
        if let Some(&copy) = self.copies.get(&id) {
            return copy;
        }
        let m = self.m;
        let copy = m.distinct_node(NodeKind::Tuple, |copy| {
            let map = |&field: &Field| match field.as_node() {
                Some(node) if node == id => Some(Field::Node(copy)),
                Some(node) if m.node(node).kind == NodeKind::DILocation => self.inlined(node).map(Field::Node),
                _ => Some(field),
            };
            m.node(id).fields.iter().filter_map(map).collect()
        });
        self.copies.insert(id, copy);
        copy
    }

    /// The link between a store and its `#dbg_assign`s, which may not span two functions.
    pub fn assignment_id(&mut self, id: Md) -> Md {
        *self.copies.entry(id).or_insert_with(|| self.m.distinct_node(NodeKind::DIAssignID, |_| [].into()))
    }

    pub fn record(&mut self, record: &DebugRecord) -> Option<DebugRecord> {
        if self.hides_frames {
            return None;
        }
        let mut copy = DebugRecord { location: self.inlined(record.location)?, ..record.clone() };
        if let RecordKind::Assign(assignment) = &mut copy.kind {
            assignment.id = self.assignment_id(assignment.id);
        }
        Some(copy)
    }
}
