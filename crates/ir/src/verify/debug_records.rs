//! The operands of debug records.

use rustc_hash::FxHashMap;

use super::{Check, require};
use crate::NodeKind::*;
use crate::metadata_schema::dwarf::is_valid_expression;
use crate::{DebugRecord, Field, Function, Md, Module, RecordKind, Type, Value};

const FRAGMENT: u64 = 0x1000;
const ARTIFICIAL: u64 = 1 << 6;

/// How many typedefs and qualifiers are followed to find a size.
const TYPE_DEPTH_LIMIT: usize = 64;

/// The variable that a function's records give for each number of a parameter.
pub type Parameters = FxHashMap<u64, Md>;

pub fn check(m: &Module, f: &Function, record: &DebugRecord, parameters: &mut Parameters) -> Check {
    let kind = if record.kind == RecordKind::Label { DILabel } else { DILocalVariable };
    require!(m.node(record.variable).kind == kind, "a debug record names a node of the wrong kind");
    if record.kind == RecordKind::Label {
        return Ok(());
    }
    let expression = record.expression.ok_or("a debug record needs an expression")?;
    check_expression(m, expression)?;
    require!(record.is_list || record.values.len() == 1, "a debug record needs one value, or a list");
    for &value in &record.values {
        let ty = operand_type(m, f, value)?;
        require!(
            record.kind != RecordKind::Declare || record.is_list || ty.is_none_or(|ty| ty.is_ptr() || ty.is_int()),
            "#dbg_declare needs a pointer or an integer"
        );
    }
    if let RecordKind::Assign(assignment) = record.kind {
        require!(m.node(assignment.id).kind == DIAssignID, "#dbg_assign needs a DIAssignID");
        operand_type(m, f, assignment.address)?;
        check_expression(m, assignment.address_expression)?;
    }
    check_fragment(m, record.variable, expression)?;
    check_parameter(m, record, parameters)
}

fn check_expression(m: &Module, node: Md) -> Check {
    require!(m.node(node).kind == DIExpression, "a debug record names a node of the wrong kind");
    require!(is_valid_expression(&m.node(node).fields), "a debug record has an invalid expression");
    Ok(())
}

/// `None` for the empty node, which stands for a value that is gone.
fn operand_type(m: &Module, f: &Function, value: Value) -> Result<Option<Type>, String> {
    if let Some(node) = value.as_node() {
        require!(m.node(node).fields.is_empty(), "a debug record's value cannot be a node, unless that is empty");
        return Ok(None);
    }
    require!(!value.is_none() && value.as_metadata_string().is_none(), "a debug record's value is missing");
    require!(
        f.debug_stand_in(value).as_inst().is_none_or(|inst| inst.index() < f.inst_capacity() && f.is_live(inst)),
        "a debug record names an instruction that has been erased"
    );
    require!(
        value.as_arg().is_none_or(|index| index < f.arg_count()),
        "a debug record names an argument that has been removed"
    );
    let ty = f.type_of(m, value);
    require!(!matches!(ty, Type::VOID | Type::LABEL), "a debug record names something that has no value");
    Ok(Some(ty))
}

fn field(m: &Module, node: Md, name: &str) -> Field {
    let node = m.node(node);
    node.kind.find_slot(name).map_or(Field::Null, |slot| node.fields[slot])
}

/// `None` if it is not known, or is computed at run time.
fn variable_bits(m: &Module, variable: Md) -> Option<u64> {
    let mut ty = field(m, variable, "type").as_node()?;
    for _ in 0..TYPE_DEPTH_LIMIT {
        match m.field_u64(field(m, ty, "size")) {
            Some(bits @ 1..) => return Some(bits),
            _ if m.node(ty).kind == DIDerivedType => ty = field(m, ty, "baseType").as_node()?,
            _ => return None,
        }
    }
    None
}

fn check_fragment(m: &Module, variable: Md, expression: Md) -> Check {
    let [.., operator, offset, size] = *m.node(expression).fields else { return Ok(()) };
    // The number is an operand of something else unless what comes before it is whole.
    let steps = &m.node(expression).fields[..m.node(expression).fields.len() - 3];
    if m.field_u64(operator) != Some(FRAGMENT) || !is_valid_expression(steps) {
        return Ok(());
    }
    // Front ends describe the members of an anonymous union as artificial variables that share its storage.
    if m.field_u64(field(m, variable, "flags")).is_some_and(|flags| flags & ARTIFICIAL != 0) {
        return Ok(());
    }
    let (Some(bits), Some(offset), Some(size)) = (variable_bits(m, variable), m.field_u64(offset), m.field_u64(size))
    else {
        return Ok(());
    };
    require!(
        size < bits && offset <= bits - size,
        "a debug record's fragment must lie inside its variable, and be smaller"
    );
    Ok(())
}

fn check_parameter(m: &Module, record: &DebugRecord, parameters: &mut Parameters) -> Check {
    let location = m.node(record.location);
    if location.kind != DILocation || location.fields[const { DILocation.slot("inlinedAt") }] != Field::Null {
        return Ok(());
    }
    let number = m.node(record.variable).fields[const { DILocalVariable.slot("arg") }];
    if let Some(number @ 1..) = m.field_u64(number) {
        require!(
            *parameters.entry(number).or_insert(record.variable) == record.variable,
            "debug records give two variables for parameter {number}"
        );
    }
    Ok(())
}
