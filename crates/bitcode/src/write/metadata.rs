//! The module's metadata: its strings, then its constants, then its nodes.

use inbounds_ir::NodeKind::{self, *};
use inbounds_ir::metadata_schema::dwarf;
use inbounds_ir::{Field, Int, Md, Module, Node, Release, Sym, Type, Value};

use super::constants::words;
use super::plan::{Numbering, Plan};
use super::stream::Writer;
use crate::codes::{block, metadata::*};
use crate::columns::{self, *};

/// In [`Graph::places`], for a node that has been seen but is not numbered yet.
const OPEN: u32 = u32::MAX;

#[derive(Default)]
pub struct Graph {
    strings: Numbering<Sym>,
    pub values: Numbering<Value>,
    nodes: Vec<Md>,
    /// By [`Md::index`]: the place among the nodes plus one.
    places: Vec<u32>,
    ops: Vec<u64>,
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
    fn meet(&mut self, m: &Module, field: Field, pending: &mut Vec<(Md, bool)>, distinct: &mut Vec<Md>) {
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

    fn number(&mut self, node: Md) {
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

pub fn push_attachments(plan: &Plan, entries: &[(Sym, Md)], ops: &mut Vec<u64>) {
    ops.extend(entries.iter().flat_map(|&(kind, node)| [plan.metadata_kinds.id(kind), plan.metadata.id(node)]));
}

pub fn write(plan: &Plan, out: &mut Writer) {
    let (m, graph, mut ops) = (plan.m, &plan.metadata, Vec::new());
    out.block(block::METADATA_KINDS, |out| {
        (0..).zip(&plan.metadata_kinds.items).for_each(|(id, &kind)| out.text(KIND, &[id], m.text(kind)));
    });
    out.block(block::METADATA, |out| {
        if graph.strings.count() > 0 {
            let (texts, mut lengths) = (graph.strings.items.iter().map(|&text| m.text(text)), Writer::default());
            texts.clone().for_each(|text| lengths.variable(text.len() as u64, 6));
            let mut blob = lengths.into_bytes();
            let offset = blob.len() as u64;
            texts.for_each(|text| blob.extend_from_slice(text));
            out.blob(&[graph.strings.count(), offset], &blob);
        }
        for &value in &graph.values.items {
            out.record(VALUE, &[plan.types.id(m.constant_type(value)), plan.constants.id(plan, value)]);
        }
        for &node in &graph.nodes {
            out.record(encode(m, m.node(node), &mut ops, |field| graph.reference(field)), &ops);
        }
        for (name, nodes) in &m.named_metadata {
            out.text(NAME, &[], m.text(*name));
            out.record(NAMED_NODE, &nodes.iter().map(|&node| graph.id(node)).collect::<Vec<_>>());
        }
        // A function with a body has its attachments there.
        for &id in m.globals().iter().filter(|&&id| !m.global(id).metadata.is_empty() && m.body(id).is_none()) {
            ops = vec![plan.constants.id(plan, id.into())];
            push_attachments(plan, &m.global(id).metadata, &mut ops);
            out.record(GLOBAL_ATTACHMENT, &ops);
        }
    });
}

fn mentions_erased(m: &Module, value: Value) -> bool {
    let mut found = value.as_global().is_some_and(|id| m.global(id).is_erased());
    m.for_each_part(value, |part| found = found || mentions_erased(m, part));
    found
}

/// The layout of a kind in a release, and the flags that announce it.
fn layout(kind: NodeKind, release: Release) -> (&'static [Column], u64) {
    let (before, today) = (|major| release < Release::v(major), record_of(kind).1);
    match kind {
        DISubrange if before(11) => (SUBRANGE_7, 2),
        DIEnumerator if before(11) => (ENUMERATOR_3, 0),
        DISubprogram if before(8) => (SUBPROGRAM_4, 2),
        DIGlobalVariable if before(8) => (GLOBAL_VARIABLE_3, 2),
        DITemplateValueParameter if before(11) => (TEMPLATE_VALUE_3, 0),
        DIModule if before(11) => (MODULE_3, 0),
        DIStringType if before(14) => (STRING_TYPE_12, 0),
        DICompositeType | DISubroutineType | DILocalVariable => (today, 2),
        DISubrange | DIEnumerator | DIGlobalVariable => (today, 4),
        DISubprogram | DIExpression => (today, 6),
        _ => (today, 0),
    }
}

/// Fills `ops` with the record of a node, and returns its code. `reference` numbers what the node refers to.
#[inline]
fn encode(m: &Module, node: &Node, ops: &mut Vec<u64>, mut reference: impl FnMut(Field) -> u64) -> u32 {
    let (kind, fields) = (node.kind, &*node.fields);
    let mut reference = |field: Field| match field {
        Field::Null => 0,
        Field::Value(value) if mentions_erased(m, value) => 0,
        Field::Int(_) | Field::Wide(_) if kind == DIGenericSubrange => {
            reference(Field::Node(m.unique_node(DIExpression, &[Field::Int(dwarf::OP_CONSTS), field])))
        }
        Field::Int(_) | Field::Wide(_) => {
            reference(Field::Value(m.int(Type::I64, m.field_u64(field).unwrap_or(0) as i64)))
        }
        _ => reference(field),
    };
    ops.clear();
    if kind == Tuple {
        ops.extend(fields.iter().map(|&field| reference(field)));
        return if node.distinct { DISTINCT_NODE } else { NODE };
    }
    let (columns, mut flags) = layout(kind, m.form.release);
    let number = |slot: usize| match fields[slot] {
        Field::Wide(value) => m.as_int(value).map(|int| int.low_word()),
        field => m.field_u64(field),
    };
    let is_computed =
        |column: &Column| column.form == Form::Size && !matches!(fields[column.slot], Field::Int(_) | Field::Wide(_));
    let computes_sizes = columns.iter().any(is_computed);
    flags |= if computes_sizes { size_flag(kind) } else { 0 } | flag_slot(kind).and_then(number).unwrap_or(0) << 1;
    ops.push(flags | u64::from(node.distinct));
    for column in
        columns.iter().take_while(|column| column.since.is_none_or(|major| m.form.release >= Release::v(major)))
    {
        let slot = column.slot;
        ops.push(match column.form {
            Form::Skip => 0,
            Form::Ref => reference(fields[slot]),
            Form::Required => reference(fields[slot]).wrapping_sub(1),
            Form::Size if computes_sizes => reference(fields[slot]),
            Form::Num | Form::Size | Form::ZeroIfAbsent => number(slot).unwrap_or(0),
            Form::Rotated => number(slot).map_or(0, |bits| if (bits as i64) < 0 { !(bits << 1) } else { bits << 1 }),
            Form::PlusOne => number(slot).map_or(0, |number| number + 1),
            Form::Max32IfAbsent => number(slot).unwrap_or(u32::MAX.into()),
            Form::Max64IfAbsent => number(slot).unwrap_or(u64::MAX),
            Form::PtrAuth => {
                let parts = PTRAUTH_WIDTHS.iter().enumerate().rev();
                parts.fold(0, |all, (index, width)| all << width | number(slot + index).unwrap_or(0))
            }
        });
    }
    let big = |slot: usize| match fields[slot] {
        Field::Wide(value) => m.as_int(value).unwrap_or_else(|| Int::zero(64)),
        _ => Int::new(64, number(slot).unwrap_or(0)),
    };
    match kind {
        DIExpression => ops.extend((0..fields.len()).filter_map(number)),
        GenericDINode => ops.extend(fields[kind.fields().len()..].iter().map(|&field| reference(field))),
        DIFile if fields[const { DIFile.slot("source") }] == Field::Null => _ = ops.pop(),
        DIEnumerator if flags & 4 != 0 => {
            let int = big(const { DIEnumerator.slot("value") });
            // An unsigned number needs no word for its sign.
            let width = if flags & 2 == 0 {
                int.width()
            } else {
                (int.width() - int.leading_zeros()).max(1).next_multiple_of(64)
            };
            ops[1] = width.into();
            ops.extend(words(&int));
        }
        DIFixedPointType => {
            for int in
                [const { DIFixedPointType.slot("numerator") }, const { DIFixedPointType.slot("denominator") }].map(big)
            {
                let words = words(&int);
                ops.extend([(words.len() as u64) << 32 | u64::from(int.width())].into_iter().chain(words));
            }
        }
        DICompileUnit => {
            let name =
                number(const { DICompileUnit.slot("sourceLanguageName") }).map(|name| name | columns::LANGUAGE_NAME);
            ops[1] = name.or(number(const { DICompileUnit.slot("language") })).unwrap_or(0);
        }
        DISubprogram if flags & 4 == 0 => {
            let bits = number(const { DISubprogram.slot("spFlags") }).unwrap_or(0);
            OLD_SUBPROGRAM_FLAGS.iter().for_each(|&(index, shift, mask)| ops[index] = bits >> shift & u64::from(mask));
        }
        _ => {}
    }
    record_of(kind).0
}
