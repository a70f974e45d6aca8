//! Which globals refer to which, and an order in which callees come before their callers.

use inbounds_ir::{Function, GlobalId, HandleMap, Module, Value};
use rustc_hash::FxHashSet;

/// Calls `visit` on the globals in a constant. `seen` keeps shared parts from being searched twice.
pub fn globals_in_constant(m: &Module, constant: Value, seen: &mut FxHashSet<Value>, visit: &mut impl FnMut(GlobalId)) {
    if let Some(id) = constant.as_global() {
        return visit(id);
    }
    let mut pending = smallvec::SmallVec::<[Value; 8]>::new();
    let mut next = constant.may_have_parts().then_some(constant);
    while let Some(value) = next {
        m.for_each_part(value, |part| match part.as_global() {
            Some(id) => visit(id),
            None if part.may_have_parts() && seen.insert(part) => pending.push(part),
            None => {}
        });
        next = pending.pop();
    }
}

/// The globals that a body refers to, once for each direct use.
pub fn references(m: &Module, f: &Function) -> Vec<GlobalId> {
    let mut found = Vec::new();
    let mut seen = FxHashSet::default();
    for inst in f.insts_by_id() {
        for &operand in f.operands(inst).iter().filter(|operand| operand.is_constant()) {
            globals_in_constant(m, operand, &mut seen, &mut |id| found.push(id));
        }
    }
    found
}

/// The strongly connected components of a graph, each after those that it has edges to.
pub fn components<'a>(
    capacity: usize,
    roots: impl Iterator<Item = GlobalId>,
    edges: impl Fn(GlobalId) -> &'a [GlobalId],
) -> Vec<Vec<GlobalId>> {
    const UNSEEN: usize = 0;
    const DONE: usize = usize::MAX;
    // For an open node, the lowest place on `open` that it is known to reach, counted from 1.
    let mut reach = HandleMap::filled(capacity, UNSEEN);
    let mut result = Vec::new();
    let mut open = Vec::new();
    let mut path = Vec::new();
    for root in roots {
        let mut entering = (reach[root] == UNSEEN).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                open.push(node);
                reach[node] = open.len();
                path.push((node, open.len(), edges(node)));
            }
            let Some((node, place, rest)) = path.last_mut() else { break };
            match rest.first() {
                Some(&next) if reach[next] == UNSEEN => entering = Some(next),
                Some(&next) => {
                    reach[*node] = reach[*node].min(reach[next]);
                    *rest = &rest[1..];
                }
                None => {
                    if reach[*node] == *place {
                        let component = open.split_off(*place - 1);
                        for &member in &component {
                            reach[member] = DONE;
                        }
                        result.push(component);
                    }
                    path.pop();
                }
            }
        }
    }
    result
}
