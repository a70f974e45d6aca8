//! Metadata of any kind: making nodes, attaching them and reading them.

use std::collections::HashMap;

use inbounds_dialect::rewrite::{edit_metadata, map_roots};
use inbounds_ir::metadata_schema::{FieldSpec, Shown, Syntax};
use inbounds_ir::{self as ir, NodeKind, Sym};

use super::edit::check_name;
use super::error::require;
use super::{Error, Metadata, Module, Result, Value};

/// A part of a node of metadata. Nodes, constants, strings, numbers and booleans convert to one.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Field {
    /// `null`, or a field that is left out.
    Null,
    /// Another node.
    Node(Metadata),
    /// A constant.
    Value(Value),
    /// A string, or in debug information the name of a number: `"DW_TAG_member"`, `"DIFlagPublic | DIFlagArtificial"`.
    Text(String),
    /// A number of debug information, where `true` is 1. In a tuple it becomes an `i64` constant.
    Int(i128),
}

macro_rules! conversions {
    ($($source:ty => $convert:expr,)*) => {$(
        impl From<$source> for Field {
            fn from(source: $source) -> Field {
                ($convert)(source)
            }
        }
    )*};
}

conversions! {
    Metadata => Field::Node,
    Option<Metadata> => |node: Option<_>| node.map_or(Field::Null, Field::Node),
    Value => Field::Value,
    &str => |text: &str| Field::Text(text.to_owned()),
    bool => |number: bool| Field::Int(number.into()),
    i32 => |number: i32| Field::Int(number.into()),
    u32 => |number: u32| Field::Int(number.into()),
    i64 => |number: i64| Field::Int(number.into()),
    u64 => |number: u64| Field::Int(number.into()),
}

/// # Metadata
///
/// A node never changes. To make a cycle, or to change a node, [replace](Module::replace_metadata) it.
impl Module {
    /// `!{fields}`. Equal tuples are one node.
    pub fn metadata_tuple(&self, fields: &[Field]) -> Result<Metadata> {
        let fields = fields.iter().map(|field| self.plain_field(field)).collect::<Result<Vec<_>>>()?;
        Ok(self.metadata_handle(self.ir.tuple(&fields)))
    }

    /// A node of debug information by its name in the IR, such as `"DINamespace"`, from its fields by theirs.
    pub fn debug_node(&self, kind: &str, fields: &[(&str, Field)]) -> Result<Metadata> {
        let known = NodeKind::from_name(kind.as_bytes()).filter(|kind| !kind.has_list());
        let kind = known.ok_or_else(|| Error::new(format_args!("'{kind}' is not a kind of node with named fields")))?;
        let mut slots = kind.default_fields();
        for (name, field) in fields {
            let about = |cause: &str| Error::new(format_args!("the field '{name}' of {}: {cause}", kind.name()));
            let slot = kind.find_slot(name).ok_or_else(|| about("there is none"))?;
            let typed = self.typed_field(&kind.fields()[slot], field).map_err(|error| about(&error.to_string()))?;
            slots[slot] = typed.unwrap_or(slots[slot]);
        }
        for (spec, slot) in kind.fields().iter().zip(&slots) {
            let is_given = fields.iter().any(|field| field.0 == spec.name);
            if spec.required && (!is_given || (spec.syntax == Syntax::NonNullNode && *slot == ir::Field::Null)) {
                return Err(Error::new(format_args!("{} needs the field '{}'", kind.name(), spec.name)));
            }
        }
        Ok(self.metadata_handle(self.ir.unique_node(kind, &slots)))
    }

    /// A copy of a node that is `distinct`: equal to no other.
    pub fn distinct(&self, node: Metadata) -> Result<Metadata> {
        let node = self.ir.node(self.check_metadata(node)?);
        require(!matches!(node.kind, NodeKind::DIExpression | NodeKind::DIArgList), "this kind is never distinct")?;
        Ok(self.metadata_handle(self.ir.distinct_node(node.kind, |_| node.fields.clone())))
    }

    /// A node that stands in for one that cannot be made yet, such as a struct that points to itself.
    pub fn metadata_placeholder(&self) -> Metadata {
        self.metadata_handle(self.ir.distinct_node(NodeKind::Tuple, |_| Box::default()))
    }

    /// Makes everything that refers to `old`, now or later, refer to `new`. That may be `new` itself.
    pub fn replace_metadata(&mut self, old: Metadata, new: Metadata) -> Result<()> {
        let (old, new) = (self.check_metadata(old)?, self.check_metadata(new)?);
        if old != new {
            self.notes.replacements.insert(old, new);
            self.is_edited = true;
        }
        Ok(())
    }

    /// A node as the argument of an intrinsic.
    pub fn metadata_value(&self, node: Metadata) -> Result<Value> {
        Ok(self.constant_handle(self.check_metadata(node)?.into()))
    }

    /// A string of metadata as the argument of an intrinsic, such as `"round.dynamic"`.
    pub fn metadata_string(&self, text: &str) -> Value {
        self.constant_handle(ir::Value::metadata_string(self.ir.sym(text)))
    }

    /// `"Tuple"`, or the name of a node of debug information.
    pub fn metadata_kind(&self, node: Metadata) -> Result<&'static str> {
        Ok(self.ir.node(self.check_metadata(node)?).kind.name())
    }

    /// The members of a tuple or an expression.
    pub fn metadata_members(&self, node: Metadata) -> Result<Vec<Field>> {
        let node = self.ir.node(self.check_metadata(node)?);
        Ok(node.fields[node.kind.fields().len()..].iter().map(|&field| self.public_field(field, false)).collect())
    }

    /// A field of a node of debug information, such as `"line"`. Named numbers are given as numbers.
    pub fn metadata_field(&self, node: Metadata, name: &str) -> Result<Field> {
        let node = self.ir.node(self.check_metadata(node)?);
        let lacks = || Error::new(format_args!("{} has no field '{name}'", node.kind.name()));
        let slot = node.kind.find_slot(name).ok_or_else(lacks)?;
        let is_signed =
            matches!(node.kind.fields()[slot].syntax, Syntax::Signed(_) | Syntax::SignedOrNode | Syntax::BigInt);
        Ok(self.public_field(node.fields[slot], is_signed))
    }

    /// What is attached to an instruction or a global, each with its kind, such as `"tbaa"` or `"dbg"`.
    pub fn attachments(&self, value: impl Into<Value>) -> Result<Vec<(String, Metadata)>> {
        let value = value.into();
        let entries = if value.id.as_global().is_some() {
            self.ir.global(self.check_global(value)?).metadata.clone()
        } else {
            let (f, inst) = self.check_instruction(value)?;
            let location = f.location(inst).map(|location| (Sym::DBG, location));
            [location.as_slice(), self.ir.attached(f.attachments(inst))].concat()
        };
        Ok(entries.into_iter().map(|(kind, node)| (self.string(kind), self.metadata_handle(node))).collect())
    }

    /// The attachment of one kind.
    pub fn metadata(&self, value: impl Into<Value>, kind: &str) -> Result<Option<Metadata>> {
        Ok(self.attachments(value)?.into_iter().find(|entry| entry.0 == kind).map(|entry| entry.1))
    }

    /// Sets or removes the attachment of one kind. That of an instruction for `"dbg"` is its debug location.
    pub fn set_metadata(&mut self, value: impl Into<Value>, kind: &str, node: Option<Metadata>) -> Result<()> {
        require(!kind.is_empty(), "a kind of metadata needs a name")?;
        let (value, kind) = (value.into(), self.ir.sym(check_name(kind)?));
        let node = node.map(|node| self.check_metadata(node)).transpose()?;
        if value.id.as_global().is_some() {
            let entries = &mut self.object_mut(value)?.metadata;
            entries.retain(|entry| entry.0 != kind);
            entries.extend(node.map(|node| (kind, node)));
        } else {
            let (f, inst) = self.check_instruction(value)?;
            let owner = f.id();
            if kind == Sym::DBG {
                node.map_or(Ok(()), |node| self.check_kind(node, NodeKind::DILocation))?;
                self.body_mut(owner)?.set_location(inst, node);
            } else {
                let attachments = self.ir.with_attachment(f.attachments(inst), kind, node);
                self.body_mut(owner)?.set_attachments(inst, attachments);
            }
        }
        if kind.fixed_metadata_rank().is_none() && !self.ir.custom_metadata_kinds.contains(&kind) {
            self.ir.custom_metadata_kinds.push(kind);
        }
        Ok(())
    }

    /// The nodes of the module's list of this name, such as `"llvm.ident"`.
    pub fn named_metadata(&self, name: &str) -> Vec<Metadata> {
        self.ir.named_nodes(name).iter().map(|&node| self.metadata_handle(node)).collect()
    }

    /// Replaces a list of the module. Without nodes, the list is removed.
    pub fn set_named_metadata(&mut self, name: &str, nodes: &[Metadata]) -> Result<()> {
        require(!name.is_empty(), "a list of metadata needs a name")?;
        let name = self.ir.sym(check_name(name)?);
        let nodes = nodes.iter().map(|&node| self.check_metadata(node)).collect::<Result<Vec<_>>>()?;
        let lists = &mut self.ir.named_metadata;
        match lists.iter().position(|list| list.0 == name) {
            Some(index) if nodes.is_empty() => drop(lists.remove(index)),
            Some(index) => lists[index].1 = nodes,
            None => lists.extend((!nodes.is_empty()).then_some((name, nodes))),
        }
        self.is_edited = true;
        Ok(())
    }

    /// The value of a module flag, such as `"PIC Level"`.
    pub fn module_flag(&self, key: &str) -> Option<Field> {
        self.ir.flag(key).map(|field| self.public_field(field, false))
    }

    /// Sets a module flag. `behavior` says what linking does with different values, numbered as in the IR: 1 is an
    /// error, 2 a warning, 7 the greatest. A number becomes an `i32`.
    pub fn set_module_flag(&mut self, behavior: u32, key: &str, value: impl Into<Field>) -> Result<()> {
        let word = |number: i128| self.const_int(super::Type::I32, number as i64).map(Field::Value);
        let value = match value.into() {
            Field::Int(number) => word(number)?,
            other => other,
        };
        let mut flags = self.named_metadata("llvm.module.flags");
        flags.retain(|&flag| self.metadata_members(flag).is_ok_and(|fields| fields.get(1) != Some(&key.into())));
        flags.push(self.metadata_tuple(&[word(behavior.into())?, key.into(), value])?);
        self.set_named_metadata("llvm.module.flags", &flags)
    }

    pub(super) fn check_kind(&self, node: ir::Md, kind: NodeKind) -> Result<()> {
        let is_right = self.ir.node(node).kind == kind;
        if is_right { Ok(()) } else { Err(Error::new(format_args!("the node is not a {}", kind.name()))) }
    }

    fn plain_field(&self, field: &Field) -> Result<ir::Field> {
        Ok(match *field {
            Field::Null => ir::Field::Null,
            Field::Node(node) => ir::Field::Node(self.check_metadata(node)?),
            Field::Value(value) => ir::Field::Value(self.check_constant(value)?.1),
            Field::Text(ref text) => ir::Field::Str(self.ir.sym(text)),
            Field::Int(number) => ir::Field::Value(self.ir.int(ir::Type::I64, number as i64)),
        })
    }

    /// `None` leaves the default.
    fn typed_field(&self, spec: &FieldSpec, field: &Field) -> Result<Option<ir::Field>> {
        let within = |number: i128, range: std::ops::Range<i128>| {
            require(range.contains(&number), "the number is out of range")?;
            Ok::<_, Error>(self.ir.int_field(number as u64))
        };
        Ok(Some(match (spec.syntax, field) {
            (_, Field::Null) => return Ok(None),
            (Syntax::String, Field::Text(text)) if text.is_empty() && spec.shown != Shown::IfPresent => {
                return Ok(None);
            }
            (Syntax::String, Field::Text(_))
            | (Syntax::Node | Syntax::NonNullNode, _)
            | (Syntax::UnsignedOrNode | Syntax::SignedOrNode, Field::Node(_)) => self.plain_field(field)?,
            (Syntax::Bool, &Field::Int(number)) => within(number, 0..2)?,
            (Syntax::Unsigned(bits), &Field::Int(number)) => within(number, 0..1 << bits)?,
            (Syntax::Signed(bits), &Field::Int(number)) => within(number, -(1 << (bits - 1))..1 << (bits - 1))?,
            (Syntax::UnsignedOrNode, &Field::Int(number)) => within(number, 0..1 << 64)?,
            (Syntax::SignedOrNode, &Field::Int(number)) => within(number, -(1 << 63)..1 << 63)?,
            (Syntax::BigInt, &Field::Int(number)) => {
                inbounds_dialect::reading::big_field(&self.ir, &ir::Int::from_i128(128, number)).expect("128 bits fit")
            }
            (Syntax::Named(names), &Field::Int(number)) => within(number, 0..i128::from(names.limit()) + 1)?,
            (Syntax::Flags(_), &Field::Int(number)) => within(number, 0..1 << 32)?,
            (Syntax::Named(names) | Syntax::Flags(names), Field::Text(text)) => {
                let mut number = 0;
                for name in text.split('|').map(str::trim) {
                    let unknown = || Error::new(format_args!("'{name}' is not one of its names"));
                    number |= names.number(name.as_bytes()).ok_or_else(unknown)?;
                }
                ir::Field::Int(number)
            }
            _ => return Err(Error::new("it takes another kind of value")),
        }))
    }

    fn public_field(&self, field: ir::Field, is_signed: bool) -> Field {
        match field {
            ir::Field::Null => Field::Null,
            ir::Field::Int(number) => number.into(),
            ir::Field::Wide(wide) => {
                let number = self.ir.as_int(wide);
                let number =
                    number.and_then(|int| if is_signed { int.to_i128() } else { int.to_u64().map(Into::into) });
                number.map_or(Field::Value(self.constant_handle(wide)), Field::Int)
            }
            ir::Field::Node(node) => Field::Node(self.metadata_handle(node)),
            ir::Field::Str(text) => Field::Text(self.string(text)),
            ir::Field::Value(value) if self.refers_to_removed(value) => Field::Null,
            ir::Field::Value(value) => Field::Value(self.constant_handle(value)),
        }
    }

    pub(super) fn replacement(&self, mut node: ir::Md) -> ir::Md {
        while let Some(&next) = self.notes.replacements.get(&node) {
            node = next;
        }
        node
    }

    /// For a copy of the module.
    pub(super) fn apply_replacements(&self, m: &mut ir::Module) {
        const GLOBALS: usize = NodeKind::DICompileUnit.slot("globals");
        let mut lists = HashMap::<ir::Md, Vec<ir::Field>>::new();
        for &(unit, described) in &self.notes.described_globals {
            let unit = self.replacement(unit);
            let listed = || m.node(unit).fields.get(GLOBALS)?.as_node().map(|list| m.node(list).fields.to_vec());
            lists.entry(unit).or_insert_with(|| listed().unwrap_or_default()).push(ir::Field::Node(described));
        }
        let mut units = HashMap::new();
        for (unit, list) in lists.into_iter().filter(|entry| m.node(entry.0).kind == NodeKind::DICompileUnit) {
            let mut fields = m.node(unit).fields.clone();
            fields[GLOBALS] = ir::Field::Node(m.tuple(&list));
            units.insert(unit, m.distinct_node(NodeKind::DICompileUnit, |_| fields));
        }
        if units.is_empty() && self.notes.replacements.is_empty() {
            return;
        }
        let replaced = |node| {
            let node = self.replacement(node);
            units.get(&node).copied().unwrap_or(node)
        };
        map_roots(m, replaced);
        edit_metadata(m, |_, _, fields| {
            for field in fields {
                if let ir::Field::Node(node) = field {
                    *node = replaced(*node);
                }
            }
        });
    }
}
