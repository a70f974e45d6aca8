//! The metadata that a module reaches, numbered in the order in which it is written.

use inbounds_ir::{Field, Md, Module, Sym, Value};

use super::nodes::encode;
use super::numbering::Numbering;

/// In [`Graph::places`], for a node that has been seen but is not numbered yet.
const OPEN: u32 = u32::MAX;

#[derive(Default)]
pub struct Graph {
    pub strings: Numbering<Sym>,
    pub values: Numbering<Value>,
    pub nodes: Vec<Md>,
    /// By [`Md::index`]: the place among the nodes plus one.
    pub places: Vec<u32>,
    pub ops: Vec<u64>,
}

/// An operand that is a node or a string.
#[inline]
pub fn as_field(value: Value) -> Option<Field> {
    value.as_node().map(Field::Node).or_else(|| value.as_metadata_string().map(Field::Str))
}

impl Graph {
    /// Numbers all that `root` leads to. Readers are quickest if only distinct nodes refer to later ones, so a
    /// distinct node comes as soon as it is seen, and any other after its operands.
    pub fn add(&mut self, m: &Module, root: Field) {
        let (mut pending, mut distinct, mut ops) = (Vec::new(), Vec::new(), std::mem::take(&mut self.ops));
        self.meet(m, root, &mut pending, &mut distinct);
        while let Some((node, has_operands)) = pending.pop().or_else(|| Some((distinct.pop()?, false))) {
            if has_operands {
                self.number(node);
                continue;
            }
            if !m.node(node).distinct {
                if self.places[node.index()] != 0 {
                    continue;
                }
                self.places[node.index()] = OPEN;
                pending.push((node, true));
            }
            encode(m, m.node(node), &mut ops, |field| {
                self.meet(m, field, &mut pending, &mut distinct);
                1
            });
        }
        self.ops = ops;
    }

    #[inline]
    pub fn meet(&mut self, m: &Module, field: Field, pending: &mut Vec<(Md, bool)>, distinct: &mut Vec<Md>) {
        match field {
            Field::Str(text) => _ = self.strings.add(text),
            Field::Value(value) => _ = self.values.add(value),
            Field::Node(node) => {
                if self.places.len() <= node.index() {
                    self.places.resize(m.node_count(), 0);
                }
                if self.places[node.index()] == 0 && m.node(node).distinct {
                    self.number(node);
                    distinct.push(node);
                } else if self.places[node.index()] == 0 {
                    pending.push((node, false));
                }
            }
            _ => {}
        }
    }

    pub fn number(&mut self, node: Md) {
        self.nodes.push(node);
        self.places[node.index()] = self.nodes.len() as u32;
    }

    pub fn count(&self) -> u64 {
        self.strings.count() + self.values.count() + self.nodes.len() as u64
    }

    #[inline]
    pub fn id(&self, node: Md) -> u64 {
        self.reference(Field::Node(node)) - 1
    }

    /// The id plus one, or 0 for none.
    #[inline]
    pub fn reference(&self, field: Field) -> u64 {
        match field {
            Field::Node(node) => self.strings.count() + self.values.count() + u64::from(self.places[node.index()]),
            Field::Str(text) => self.strings.id(text) + 1,
            Field::Value(value) => self.strings.count() + self.values.id(value) + 1,
            _ => 0,
        }
    }
}
