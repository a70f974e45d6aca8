//! Dropping debug information.

use inbounds_ir::{Field, Inst, Md, Module, NodeKind, Sym};

use crate::Map;

/// How far below a loop's id its properties are searched for locations.
const LOOP_PROPERTY_DEPTH: u32 = 8;

pub fn is_debug_list(module: &Module, name: Sym) -> bool {
    module.text(name).starts_with(b"llvm.dbg.") || module.text(name) == b"llvm.gcov"
}

/// Removes all locations, records and debug metadata from a module.
pub fn strip_debug_info(module: &mut Module) {
    let mut lists = std::mem::take(&mut module.named_metadata);
    lists.retain(|entry| !is_debug_list(module, entry.0));
    module.named_metadata = lists;
    let heap_site = module.sym("heapallocsite");
    let mut stripped = Map::default();
    for id in module.globals().to_vec() {
        module.global_mut(id).metadata.retain(|entry| entry.0 != Sym::DBG);
        let Some(mut body) = module.take_body(id) else { continue };
        for inst in body.insts_by_id().collect::<Vec<Inst>>() {
            body.set_location(inst, None);
            body.drop_records(inst);
            let kept = module.map_attachments(body.attachments(inst), |kind, node| match kind {
                Sym::LOOP => without_locations(module, node, LOOP_PROPERTY_DEPTH, &mut stripped),
                _ => (kind != Sym::DI_ASSIGN_ID && kind != heap_site).then_some(node),
            });
            body.set_attachments(inst, kept);
        }
        module.set_body(body);
    }
}

/// A loop's id or property without the locations in it, or `None` if nothing else is left.
fn without_locations(module: &Module, id: Md, depth: u32, known: &mut Map<Md, Option<Md>>) -> Option<Md> {
    let node = module.node(id);
    if node.kind != NodeKind::Tuple || depth == 0 {
        return (node.kind != NodeKind::DILocation).then_some(id);
    }
    if let Some(&result) = known.get(&id) {
        return result;
    }
    known.insert(id, Some(id));
    let strip = |&field: &Field| match field {
        Field::Node(inner) => without_locations(module, inner, depth - 1, known).map(Field::Node),
        other => Some(other),
    };
    let fields: Vec<Field> = node.fields.iter().filter_map(strip).collect();
    let result = if *fields == *node.fields {
        Some(id)
    } else if fields.iter().all(|&field| field == Field::Node(id)) {
        None
    } else if node.distinct {
        let renamed =
            |new| fields.iter().map(|&field| if field == Field::Node(id) { Field::Node(new) } else { field }).collect();
        Some(module.distinct_node(NodeKind::Tuple, renamed))
    } else {
        Some(module.tuple(&fields))
    };
    known.insert(id, result);
    result
}
