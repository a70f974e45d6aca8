//! The record of one metadata node.

use inbounds_ir::NodeKind::{self, *};
use inbounds_ir::metadata_schema::dwarf;
use inbounds_ir::{Field, Int, Module, Node, Release, Type, Value};

use super::constant_pool::words;
use crate::codes::metadata::*;
use crate::columns::{self, *};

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
pub fn encode(m: &Module, node: &Node, ops: &mut Vec<u64>, mut reference: impl FnMut(Field) -> u64) -> u32 {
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

fn mentions_erased(m: &Module, value: Value) -> bool {
    let mut found = value.as_global().is_some_and(|id| m.global(id).is_erased());
    m.for_each_part(value, |part| found = found || mentions_erased(m, part));
    found
}
