//! Debug information: that each node's fields fit its kind.

use super::debug_info::is_local_scope;
use super::{Check, VerifyError, require};
use crate::NodeKind::{self, *};
use crate::metadata_schema::dwarf::{Names, is_valid_expression};
use crate::{Field, Md, Module};

const BOTH_REFERENCE_FLAGS: u64 = 3 << 13;
const BOTH_PASSING_FLAGS: u64 = 3 << 22;
const SUBPROGRAM_IS_DEFINITION: u64 = 8;

fn field(m: &Module, node: Md, name: &str) -> Field {
    let node = m.node(node);
    node.kind.find_slot(name).map_or(Field::Null, |slot| node.fields[slot])
}

fn is_type(kind: NodeKind) -> bool {
    matches!(
        kind,
        DIBasicType
            | DIDerivedType
            | DICompositeType
            | DISubroutineType
            | DIStringType
            | DISubrangeType
            | DIFixedPointType
    )
}

/// Checks every node that the globals and the named metadata lead to.
pub fn check_nodes(m: &Module) -> Result<(), VerifyError> {
    let units = m.named_nodes("llvm.dbg.cu");
    let attached = m.globals().iter().flat_map(|&id| m.global(id).metadata.iter().map(|entry| entry.1));
    let mut pending: Vec<Md> =
        m.named_metadata.iter().flat_map(|entry| entry.1.iter().copied()).chain(attached).collect();
    let mut is_seen = vec![false; m.node_count()];
    let mut walk = || {
        require!(
            units.iter().all(|&unit| m.node(unit).kind == DICompileUnit),
            "!llvm.dbg.cu may only list compile units"
        );
        let units: rustc_hash::FxHashSet<Md> = units.iter().copied().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_seen[node.index()], true) {
                require!(
                    m.node(node).kind != DICompileUnit || units.is_empty() || units.contains(&node),
                    "a compile unit is not listed in !llvm.dbg.cu"
                );
                check_node(m, node)?;
                pending.extend(
                    m.node(node)
                        .fields
                        .iter()
                        .filter_map(|field| field.as_node())
                        .filter(|node| !is_seen[node.index()]),
                );
            }
        }
        Check::Ok(())
    };
    walk().map_err(|message| VerifyError::new(message, None))
}

fn check_node(m: &Module, id: Md) -> Check {
    let node = m.node(id);
    if node.kind.has_list() {
        require!(node.kind != DIExpression || is_valid_expression(&node.fields), "a DIExpression is invalid");
        return Ok(());
    }
    for &slot in node.kind.reference_slots() {
        let Some(kind) = node.fields[usize::from(slot)].as_node().map(|target| m.node(target).kind) else { continue };
        let name = node.kind.fields()[usize::from(slot)].name;
        let is_valid = match name {
            "file" => kind == DIFile,
            "unit" => kind == DICompileUnit,
            "var" => kind == DIGlobalVariable,
            "expr" => kind == DIExpression,
            "type" if node.kind == DISubprogram => kind == DISubroutineType,
            "type" | "baseType" | "containingType" | "vtableHolder" => is_type(kind),
            "scope"
                if matches!(
                    node.kind,
                    DILocation | DILocalVariable | DILabel | DILexicalBlock | DILexicalBlockFile
                ) =>
            {
                is_local_scope(kind)
            }
            "scope" => {
                is_local_scope(kind)
                    || is_type(kind)
                    || matches!(kind, DIFile | DICompileUnit | DINamespace | DIModule | DICommonBlock)
            }
            "elements" | "types" | "templateParams" | "retainedNodes" | "thrownTypes" | "enums" | "retainedTypes"
            | "globals" | "imports" | "macros" => kind == Tuple,
            _ => true,
        };
        require!(is_valid, "the {name} of a {} cannot be a {}", node.kind.name(), kind.name());
    }
    require!(has_fitting_fields(m, id), "the fields of a {} do not fit its tag or each other", node.kind.name());
    Ok(())
}

/// The tags that a node of this kind may have, without their `DW_TAG_`. Empty for any.
fn tags(kind: NodeKind) -> &'static str {
    match kind {
        DIBasicType => "base_type unspecified_type string_type",
        DIDerivedType => {
            "typedef pointer_type ptr_to_member_type reference_type rvalue_reference_type const_type immutable_type volatile_type \
             restrict_type atomic_type LLVM_ptrauth_type member variable inheritance friend set_type template_alias"
        }
        DICompositeType => {
            "array_type structure_type union_type enumeration_type class_type variant_part variant namelist"
        }
        DIImportedEntity => "imported_module imported_declaration",
        DITemplateValueParameter => "template_value_parameter GNU_template_template_param GNU_template_parameter_pack",
        _ => "",
    }
}

fn has_fitting_fields(m: &Module, id: Md) -> bool {
    let node = m.node(id);
    let has = |name| field(m, id, name) != Field::Null;
    let number = |name| m.field_u64(field(m, id, name)).unwrap_or(0);
    let all_in = |name, test: fn(NodeKind) -> bool| {
        field(m, id, name).as_node().is_none_or(|list| {
            m.node(list).fields.iter().all(|entry| entry.as_node().is_some_and(|entry| test(m.node(entry).kind)))
        })
    };
    let tag = || Names::Tag.name(number("tag") as u32).unwrap_or("").trim_start_matches("DW_TAG_");
    let has_parameters =
        || all_in("templateParams", |kind| matches!(kind, DITemplateTypeParameter | DITemplateValueParameter));
    let has_one_reference_kind = || {
        number("flags") & BOTH_REFERENCE_FLAGS != BOTH_REFERENCE_FLAGS
            && number("flags") & BOTH_PASSING_FLAGS != BOTH_PASSING_FLAGS
    };
    let has_bounds = || {
        let is_bound = |bound: Md| matches!(m.node(bound).kind, DILocalVariable | DIGlobalVariable | DIExpression);
        node.fields.iter().all(|bound| bound.as_node().is_none_or(is_bound)) && !(has("count") && has("upperBound"))
    };
    if !tags(node.kind).is_empty() && {
        let tag = tag();
        !tags(node.kind).split(' ').any(|allowed| allowed == tag)
    } {
        return false;
    }
    match node.kind {
        DIDerivedType => {
            !has("dwarfAddressSpace") || matches!(tag(), "pointer_type" | "reference_type" | "rvalue_reference_type")
        }
        DICompositeType => {
            let is_array = tag() == "array_type";
            (if is_array {
                has("baseType")
            } else {
                !["dataLocation", "associated", "allocated", "rank"].into_iter().any(has)
            }) && (!has("discriminator") || tag() == "variant_part")
                && all_in("elements", |_| true)
                && has_parameters()
                && has_one_reference_kind()
        }
        DISubroutineType => has_one_reference_kind(),
        DISubrange => has_bounds(),
        DIGenericSubrange => has_bounds() && has("lowerBound") && has("stride") && (has("count") || has("upperBound")),
        DISubprogram => {
            let is_definition = number("spFlags") & SUBPROGRAM_IS_DEFINITION != 0;
            is_definition == has("unit")
                && (node.distinct || !is_definition)
                && (has("file") || number("line") == 0)
                && all_in("retainedNodes", |kind| {
                    matches!(kind, DILocalVariable | DILabel | DIImportedEntity) || is_type(kind)
                })
                && all_in("thrownTypes", is_type)
                && has_parameters()
                && has_one_reference_kind()
        }
        DIGlobalVariable => has_parameters() && (has("type") || number("isDefinition") == 0),
        DIGlobalVariableExpression => has("var"),
        DICompileUnit => {
            all_in("globals", |kind| kind == DIGlobalVariableExpression)
                && all_in("imports", |kind| kind == DIImportedEntity)
        }
        _ => true,
    }
}
