//! The fields of every kind of metadata node, as one table that the reader, printer, verifier and passes share.
//!
//! A specialized node has one field per slot of [`NodeKind::fields`]. An absent reference, string or optional number
//! is null, and any other absent number is its default. A number from 0 to `u32::MAX` is stored inline, and any other
//! as an integer constant. Tuples, expressions and argument lists have no slots, only a list, and a `GenericDINode`
//! has its operands after its slots.

pub mod dwarf;
pub mod flags;
mod table;

pub use dwarf::Names;
pub use table::NodeKind;

use crate::Field;

/// How a field's value is written.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Syntax {
    /// Any metadata, or `null`.
    Node,
    /// Any metadata but `null`.
    NonNullNode,
    /// A string. The empty string is stored as null, unless the field is [`Shown::IfPresent`].
    String,
    /// A number of at most so many bits.
    Unsigned(u8),
    /// A signed number of at most so many bits.
    Signed(u8),
    /// A number of any size.
    BigInt,
    UnsignedOrNode,
    SignedOrNode,
    Bool,
    /// One of a family of names, or its number.
    Named(Names),
    /// Names of a family, or numbers, joined by `|`.
    Flags(Names),
}

/// When the printer writes a field.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shown {
    Always,
    UnlessDefault,
    /// Absence is stored as null, apart from zero and the empty string.
    IfPresent,
    Never,
}

#[derive(Clone, Copy, Debug)]
pub struct FieldSpec {
    pub name: &'static str,
    pub syntax: Syntax,
    pub required: bool,
    pub default: u32,
    pub shown: Shown,
}

impl FieldSpec {
    /// Whether an absent field is stored as null rather than as `default`.
    pub const fn absent_is_null(&self) -> bool {
        matches!(self.shown, Shown::IfPresent)
            || matches!(self.syntax, Syntax::Node | Syntax::NonNullNode | Syntax::String | Syntax::SignedOrNode)
    }
}

const fn same_name(a: &str, b: &str) -> bool {
    let a = a.as_bytes();
    let b = b.as_bytes();
    if a.len() != b.len() {
        return false;
    }
    let mut index = 0;
    while index < a.len() && a[index] == b[index] {
        index += 1;
    }
    index == a.len()
}

impl NodeKind {
    pub const fn find_slot(self, name: &str) -> Option<usize> {
        let fields = self.fields();
        let mut slot = 0;
        while slot < fields.len() {
            if same_name(fields[slot].name, name) {
                return Some(slot);
            }
            slot += 1;
        }
        None
    }

    /// The slot of a field. Use it in a constant, so that a misspelt name fails the build.
    pub const fn slot(self, name: &str) -> usize {
        self.find_slot(name).expect("the node has no such field")
    }

    /// The slots of a node in which every field is absent.
    pub fn default_fields(self) -> Vec<Field> {
        let absent = |spec: &FieldSpec| if spec.absent_is_null() { Field::Null } else { Field::Int(spec.default) };
        self.fields().iter().map(absent).collect()
    }

    /// Whether a list of any length follows the slots.
    pub const fn has_list(self) -> bool {
        matches!(self, NodeKind::Tuple | NodeKind::DIExpression | NodeKind::DIArgList | NodeKind::GenericDINode)
    }
}
