//! Rebuilding constants, the operands of a body, and the graph of metadata.

use inbounds_ir::{
    Attr, AttrList, AttrSet, Block, ConstExpr, Constant, Field, Function, Inst, Md, Module, Node, RecordKind, Type,
    Value,
};

use crate::Map;

/// A constant like `value`, of the type `ty` and with the parts that `map` gives. Nothing is folded.
pub fn with_parts(m: &Module, value: Value, ty: Type, mut map: impl FnMut(Value) -> Value) -> Value {
    let mut all = |parts: &[Value]| parts.iter().map(|&part| map(part)).collect::<Vec<_>>();
    match m.constant(value) {
        Some(Constant::Zero) => m.zero(ty),
        Some(Constant::Undef) => m.undef(ty),
        Some(Constant::Poison) => m.poison(ty),
        Some(Constant::Aggregate(members)) => m.aggregate(ty, &all(members)),
        Some(Constant::Splat(lane)) => m.splat(ty, map(lane)),
        Some(Constant::Expr(expr)) => m.const_expr(ConstExpr {
            operation: expr.operation.with_type(ty),
            operands: all(&expr.operands).into(),
            in_range: expr.in_range.clone(),
        }),
        Some(Constant::BlockAddress { function, label }) => m.block_address(ty, function, label),
        Some(Constant::DsoLocalEquivalent(global)) => m.dso_local_equivalent(ty, global),
        Some(Constant::NoCfi(global)) => m.no_cfi(ty, global),
        Some(Constant::PtrAuth(parts)) => m.ptr_auth(ty, &all(parts)),
        _ => value,
    }
}

pub fn instructions(body: &Function) -> Vec<Inst> {
    body.all_insts().collect()
}

/// Replaces the constants among an instruction's operands.
pub fn map_constant_operands(body: &mut Function, inst: Inst, mut map: impl FnMut(Value) -> Value) {
    for index in 0..body.operands(inst).len() {
        let old = body.operand(inst, index);
        if old.is_constant() {
            body.set_operand(inst, index, map(old));
        }
    }
}

/// Replaces the constants in the debug records above an instruction.
pub fn map_record_constants(body: &mut Function, inst: Inst, mut map: impl FnMut(Value) -> Value) {
    for id in body.records(inst).map(|entry| entry.0).collect::<Vec<_>>() {
        let operands = body.record_mut(id).into_iter().flat_map(|record| record.operands_mut());
        operands.filter(|operand| operand.is_constant()).for_each(|operand| *operand = map(*operand));
    }
}

/// Replaces the types in the attributes of parameters. `map` is told the parameter's index.
pub fn map_attribute_types(m: &Module, list: AttrList, mut map: impl FnMut(usize, Type) -> Type) -> AttrList {
    let has_type = |&set: &AttrSet| m.attrs(set).all().iter().any(|attr| matches!(attr, Attr::Type(..)));
    if !m.attr_sets(list).params.iter().any(has_type) {
        return list;
    }
    m.edit_attr_list(list, |sets| {
        for (index, set) in sets.params.iter_mut().enumerate() {
            *set = m.attr_set(m.attrs(*set).all().iter().map(|attr| match *attr {
                Attr::Type(kind, ty) => Attr::Type(kind, map(index, ty)),
                _ => attr.clone(),
            }));
        }
    })
}

/// Lends each body to `edit` in turn.
pub fn edit_bodies(m: &mut Module, mut edit: impl FnMut(&Module, &mut Function)) {
    for id in m.definitions().collect::<Vec<_>>() {
        if let Some(mut body) = m.take_body(id) {
            edit(m, &mut body);
            m.set_body(body);
        }
    }
}

/// Leads all edges from `from` to `to` through a new block, which is returned.
pub fn split_edges(body: &mut Function, from: Block, to: Block) -> Block {
    let (middle, terminator) = (body.add_block(Some(to)), body.terminator(from));
    let edges = body.replace_uses_if(to.into(), middle.into(), |_, entry| entry.user == terminator);
    (1..edges).for_each(|_| body.remove_incoming(to, from));
    body.replace_incoming_block(to, from, middle);
    body.append_jump(middle, to);
    middle
}

/// Replaces each node that the module itself refers to.
pub fn map_roots(m: &mut Module, mut map: impl FnMut(Md) -> Md) {
    m.named_metadata.iter_mut().flat_map(|entry| &mut entry.1).for_each(|node| *node = map(*node));
    for id in m.globals().to_vec() {
        m.global_mut(id).metadata.iter_mut().for_each(|entry| entry.1 = map(entry.1));
    }
    edit_bodies(m, |m, body| {
        for inst in instructions(body) {
            body.set_location(inst, body.location(inst).map(&mut map));
            body.set_attachments(inst, m.map_attachments(body.attachments(inst), |_, node| Some(map(node))));
            for index in 0..body.operands(inst).len() {
                if let Some(node) = body.operand(inst, index).as_node() {
                    body.set_operand(inst, index, map(node));
                }
            }
            for id in body.records(inst).map(|entry| entry.0).collect::<Vec<_>>() {
                let Some(record) = body.record_mut(id) else { continue };
                (record.variable, record.location) = (map(record.variable), map(record.location));
                if let RecordKind::Assign(assignment) = &mut record.kind {
                    assignment.id = map(assignment.id);
                }
            }
        }
    });
}

/// Gives `edit` a copy of the fields of every node in use. Nodes never change, so each one that it alters is made
/// anew, and so is each that leads to one.
pub fn edit_metadata(m: &mut Module, mut edit: impl FnMut(&Module, &Node, &mut Vec<Field>)) {
    let mut users: Map<Md, Vec<Md>> = Map::default();
    let mut stack = Vec::new();
    map_roots(m, |node| {
        stack.extend(users.insert(node, Vec::new()).is_none().then_some(node));
        node
    });
    let (mut edited, mut changed, mut fields) = (Map::default(), Vec::new(), Vec::new());
    while let Some(id) = stack.pop() {
        let node = m.node(id);
        fields.clear();
        fields.extend_from_slice(&node.fields);
        edit(m, node, &mut fields);
        for operand in fields.iter().filter_map(|field| field.as_node()) {
            let first_mention = || {
                stack.push(operand);
                Vec::new()
            };
            users.entry(operand).or_insert_with(first_mention).push(id);
        }
        if *fields != *node.fields {
            edited.insert(id, fields.clone());
            changed.push(id);
        }
    }
    let (mut copies, mut order) = (Map::default(), Vec::new());
    while let Some(id) = changed.pop() {
        copies.entry(id).or_insert_with(|| {
            changed.extend(&users[&id]);
            order.push(id);
            m.reserve_node()
        });
    }
    let copy = |node: Md| copies.get(&node).copied().unwrap_or(node);
    for &id in &order {
        let node = m.node(id);
        let fields = edited.get(&id).map_or(&*node.fields, Vec::as_slice).iter();
        let fields = fields.map(|&field| field.as_node().map_or(field, |operand| Field::Node(copy(operand))));
        m.fill_node(copy(id), Node { kind: node.kind, distinct: node.distinct, fields: fields.collect() });
    }
    if !order.is_empty() {
        map_roots(m, copy);
    }
}

/// Replaces the constants in all metadata. `None` becomes null.
pub fn map_metadata_constants(m: &mut Module, mut map: impl FnMut(&Module, Value) -> Option<Value>) {
    edit_metadata(m, |m, _, fields| {
        for field in fields {
            if let Some(value) = field.as_value().filter(|value| !value.is_small_int()) {
                *field = map(m, value).map_or(Field::Null, Field::Value);
            }
        }
    });
}

/// Brings the debug records up to date after instructions were erased. A writer has no number for one that is gone.
pub fn settle_records(m: &Module, body: &mut Function) {
    if body.has_debug_records() && body.inst_count() != body.inst_capacity() {
        body.compact(m);
    }
}
