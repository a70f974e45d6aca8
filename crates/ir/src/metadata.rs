//! Metadata nodes and the lists of them that hang on instructions. Nodes never change once they are filled.

use std::num::NonZeroU32;
use std::sync::OnceLock;

use crate::{Context, Int, NodeKind, Sym, Value};

/// A metadata node.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Md(NonZeroU32);

impl Md {
    #[inline]
    pub(crate) fn from_index(index: u32) -> Md {
        Md(NonZeroU32::MIN.saturating_add(index))
    }

    /// A key for dense side tables, below [`Context::node_count`]. It must not decide the order of any output.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Field {
    Null,
    Int(u32),
    /// An integer field beyond `u32`, as an integer constant.
    Wide(Value),
    Node(Md),
    Str(Sym),
    /// A constant used as metadata.
    Value(Value),
}

impl Field {
    #[inline]
    pub fn as_node(self) -> Option<Md> {
        if let Field::Node(node) = self { Some(node) } else { None }
    }

    pub fn as_str(self) -> Option<Sym> {
        if let Field::Str(text) = self { Some(text) } else { None }
    }

    pub fn as_value(self) -> Option<Value> {
        if let Field::Value(value) = self { Some(value) } else { None }
    }
}

impl From<Option<Md>> for Field {
    fn from(node: Option<Md>) -> Field {
        node.map_or(Field::Null, Field::Node)
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub distinct: bool,
    /// One for each slot of the kind's schema, or a free list for tuples and expressions.
    pub fields: Box<[Field]>,
}

/// The metadata of an instruction, apart from its debug location.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Attachments(u32);

impl Attachments {
    pub const NONE: Attachments = Attachments(0);

    /// A key for dense side tables. It must not decide the order of any output.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Context {
    #[inline]
    pub fn node(&self, node: Md) -> &Node {
        self.filled_node(node).expect("a reserved node is filled before it is read")
    }

    /// For readers, which meet nodes that are only reserved.
    pub fn filled_node(&self, node: Md) -> Option<&Node> {
        self.nodes.get(node.index() as u32).get()
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn unique_node(&self, kind: NodeKind, fields: &[Field]) -> Md {
        let is_same =
            |entry: &OnceLock<Node>| entry.get().is_some_and(|node| node.kind == kind && *node.fields == *fields);
        let make = || Node { kind, distinct: false, fields: fields.into() }.into();
        Md::from_index(self.nodes.intern_with((kind, fields), is_same, make))
    }

    pub fn tuple(&self, fields: &[Field]) -> Md {
        self.unique_node(NodeKind::Tuple, fields)
    }

    /// A handle for a node that is distinct or part of a cycle. It is equal to no other node.
    pub fn reserve_node(&self) -> Md {
        Md::from_index(self.nodes.push_distinct(OnceLock::new()))
    }

    pub fn fill_node(&self, reserved: Md, node: Node) {
        assert!(self.nodes.get(reserved.index() as u32).set(node).is_ok(), "a node is filled once");
    }

    /// A distinct node, whose fields may mention the node itself.
    pub fn distinct_node(&self, kind: NodeKind, fields: impl FnOnce(Md) -> Box<[Field]>) -> Md {
        let node = self.reserve_node();
        self.fill_node(node, Node { kind, distinct: true, fields: fields(node) });
        node
    }

    pub fn int_field(&self, value: u64) -> Field {
        u32::try_from(value).map_or_else(|_| Field::Wide(self.const_int(Int::new(64, value))), Field::Int)
    }

    /// The number in an integer field or in an integer constant.
    pub fn field_u64(&self, field: Field) -> Option<u64> {
        match field {
            Field::Int(value) => Some(value.into()),
            Field::Wide(value) | Field::Value(value) => self.as_u64(value),
            _ => None,
        }
    }

    /// At most one node for each kind, in any order.
    pub fn attachment_list(&self, entries: &[(Sym, Md)]) -> Attachments {
        if entries.is_empty() { Attachments::NONE } else { Attachments(self.attachments.intern_slice(entries)) }
    }

    #[inline]
    pub fn attached(&self, list: Attachments) -> &[(Sym, Md)] {
        if list == Attachments::NONE { &[] } else { self.attachments.get(list.0) }
    }

    #[inline]
    pub fn attachment(&self, list: Attachments, kind: Sym) -> Option<Md> {
        self.attached(list).iter().find(|entry| entry.0 == kind).map(|entry| entry.1)
    }

    pub fn with_attachment(&self, list: Attachments, kind: Sym, node: Option<Md>) -> Attachments {
        if self.attachment(list, kind) == node {
            return list;
        }
        let others = self.attached(list).iter().copied().filter(|entry| entry.0 != kind);
        let entries: smallvec::SmallVec<[_; 6]> = others.chain(node.map(|node| (kind, node))).collect();
        self.attachment_list(&entries)
    }

    /// The list with each node replaced by what `map` gives, or left out for `None`.
    pub fn map_attachments(&self, list: Attachments, mut map: impl FnMut(Sym, Md) -> Option<Md>) -> Attachments {
        let old = self.attached(list);
        let new: smallvec::SmallVec<[_; 6]> =
            old.iter().filter_map(|&(kind, node)| Some((kind, map(kind, node)?))).collect();
        if *new == *old { list } else { self.attachment_list(&new) }
    }
}
