//! The attributor: facts about the whole module, and the changes that they allow.
//!
//! Each analysis starts from the best case and weakens it until nothing changes, so facts hold across recursion. A few
//! rounds let the results of one feed the others, with the function passes doing what needs no view across functions.

mod arguments;
mod attributes;
mod heap;
mod memory;
mod points_to;
mod program;
mod signatures;
mod values;

use inbounds_ir::{GlobalId, Module};

use self::points_to::PointsTo;
use self::program::Program;
use crate::context::Log;
use crate::manager;
use crate::pipeline::{Params, Pipeline};

/// Each round carries a fact through one more level of memory or of privatized arguments.
const ROUNDS: usize = 3;
const CLEAN_UP: &str = "function(sroa,early-cse,simplifycfg,adce)";

pub fn run(m: &mut Module, params: &Params, log: &mut Log) {
    let clean_up = Pipeline::parse(CLEAN_UP).expect("a valid pipeline");
    let mut cleaned = vec![None; m.global_capacity()];
    for round in 0..=ROUNDS {
        super::global_dce::remove_internal_functions(m, log);
        let program = Program::new(m);
        attributes::deduce(m, &program, log);
        let before = log.total();
        if round < ROUNDS {
            values::propagate(m, &program, log);
            let program = Program::new(m);
            let points_to = PointsTo::solve(m, &program);
            memory::describe_parameters(m, &points_to, log);
            let moves = heap::plan(m, &program, &points_to, round == 0, log);
            memory::forward_and_erase(m, &program, &points_to, log);
            heap::move_to_stack(m, moves);
            signatures::rewrite(m, &Program::new(m), log);
        }
        let version = |m: &Module, id: GlobalId| m.body(id).map(|body| (body.version(), m.function_info(id).attrs));
        let changed: Vec<GlobalId> =
            m.definitions().filter(|&id| round < ROUNDS && cleaned[id.index()] != version(m, id)).collect();
        if changed.is_empty() && log.total() == before {
            break;
        }
        // The callers of a function gain from its attributes too.
        let callers = changed.iter().flat_map(|&id| program.callers(id).iter().map(|site| site.0));
        let mut stale: Vec<GlobalId> = changed.iter().copied().chain(callers).collect();
        stale.sort_unstable_by_key(|id| id.index());
        stale.dedup();
        log.absorb(manager::run_on(m, &clean_up, &stale));
        stale.into_iter().for_each(|id| cleaned[id.index()] = version(m, id));
    }
    arguments::annotate_calls(m, &params.settings, log);
}
