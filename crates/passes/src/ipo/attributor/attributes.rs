//! The attributes of functions: up the call graph from their bodies, then down it from their callers.

use std::collections::VecDeque;

use inbounds_ir::{Attr, AttrKind, AttrList, DomTree, GlobalId, Module};
use rustc_hash::FxHashMap;

use super::arguments;
use crate::ipo::function_attrs::{best_case, deduced};
use crate::ipo::program::{Program, body, is_transparent};
use crate::log::Log;

/// How often, on average, a cycle's code may be looked at before the best case is given up.
const VISITS: usize = 12;

pub fn deduce(m: &mut Module, program: &Program, log: &mut Log) {
    let before: Vec<(GlobalId, AttrList)> = program.functions().map(|id| (id, m.function_info(id).attrs)).collect();
    for cycle in &program.cycles {
        let members: Vec<GlobalId> = cycle.iter().copied().filter(|&id| is_transparent(m, id)).collect();
        if !program.is_recursive(cycle[0]) || !settle_cycle(m, program, &members) {
            members
                .iter()
                .for_each(|&id| m.function_info_mut(id).attrs = from_body(m, program, id, m.function_info(id).attrs));
        }
        members.iter().for_each(|&id| m.function_info_mut(id).attrs = arguments::from_own_code(m, body(m, id)));
    }
    for id in program.functions().rev().filter(|&id| program.is_closed(id) && !program.callers(id).is_empty()) {
        let mut attrs = arguments::from_callers(m, program, id);
        // Any way back here leads through its one caller, which is not entered again.
        let caller = program.callers(id)[0].0;
        let never_reenters = |site: &(GlobalId, _)| {
            site.0 == caller && m.function_attrs(m.function_info(caller).attrs).has(AttrKind::NoRecurse)
        };
        if !program.is_recursive(id) && program.callers(id).iter().all(never_reenters) {
            attrs = m.edit_attr_list(attrs, |sets| {
                sets.function = m.with_attrs(sets.function, [Attr::Flag(AttrKind::NoRecurse)])
            });
        }
        m.function_info_mut(id).attrs = attrs;
    }
    log.count(
        "functions given attributes",
        before.into_iter().filter(|&(id, attrs)| m.function_info(id).attrs != attrs).count(),
    );
}

fn from_body(m: &Module, program: &Program, id: GlobalId, declared: AttrList) -> AttrList {
    deduced(m, body(m, id), &DomTree::new(body(m, id)), declared, program.is_recursive(id))
}

/// Assumes the best of all members, and takes back what their bodies contradict. False, with nothing changed, if that
/// takes too long.
fn settle_cycle(m: &mut Module, program: &Program, members: &[GlobalId]) -> bool {
    let mut declared: FxHashMap<GlobalId, (AttrList, bool)> =
        members.iter().map(|&id| (id, (m.function_info(id).attrs, true))).collect();
    members.iter().for_each(|&id| m.function_info_mut(id).attrs = best_case(m, body(m, id), declared[&id].0));
    let size = |m: &Module, id: GlobalId| body(m, id).inst_count() + program.callers(id).len();
    let mut budget = VISITS * members.iter().map(|&id| size(m, id)).sum::<usize>();
    let mut pending = VecDeque::from_iter(members.iter().copied());
    while let Some(id) = pending.pop_front() {
        let Some(left) = budget.checked_sub(size(m, id)) else {
            members.iter().for_each(|&id| m.function_info_mut(id).attrs = declared[&id].0);
            return false;
        };
        budget = left;
        declared.entry(id).and_modify(|entry| entry.1 = false);
        let mut attrs = from_body(m, program, id, declared[&id].0);
        // Members could go on vouching for each other's `willreturn` after its first ground has been taken back.
        if !m.function_attrs(declared[&id].0).has(AttrKind::WillReturn) {
            attrs =
                m.edit_attr_list(attrs, |sets| sets.function = m.without_attrs(sets.function, &[AttrKind::WillReturn]));
        }
        if std::mem::replace(&mut m.function_info_mut(id).attrs, attrs) != attrs {
            let callers = program.callers(id).iter().map(|site| site.0);
            pending.extend(
                callers.filter(|caller| {
                    declared.get_mut(caller).is_some_and(|entry| !std::mem::replace(&mut entry.1, true))
                }),
            );
        }
    }
    true
}
