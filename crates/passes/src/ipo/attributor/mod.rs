//! `attributor`: deduces facts about the whole module, and makes the changes that they allow.
//!
//! ```text
//! %p = call ptr @malloc(i64 4)    =>    %p = alloca [4 x i8], align 16
//! call void @fill(ptr %p)               call void @fill(ptr %p)
//! call void @free(ptr %p)
//! ```
//!
//! Each analysis starts from the best case and weakens it until nothing changes, so facts hold across recursion. Only
//! bodies that the linker cannot replace are trusted. A few rounds let the results of one analysis feed the others,
//! with the function passes doing what needs no view across functions.

mod arguments;
mod attributes;
mod heap;
mod memory;
mod points_to;
mod targets;

use inbounds_ir::{AttrKind, Call, GlobalId, HandleMap, Module, Opcode};

use self::points_to::PointsTo;
use super::program::{Program, body};
use super::{constants, signatures};
use crate::log::Log;
use crate::manager;
use crate::pipeline::Pipeline;
use crate::pipeline::options;

/// Each round carries a fact through one more level of memory or of privatized arguments.
const ROUNDS: usize = 3;
/// Another round is worth its time if the last changed at least one instruction in this many.
const YIELD: usize = 100;
/// Below this many instructions, rounds take no time to speak of.
const SMALL_MODULE: usize = 20_000;
const CLEAN_UP: &str = "function(sroa,early-cse,simplifycfg,adce)";

options! {
    pub struct Options {
        /// Also write attributes at calls of declarations
        annotates_declarations: bool = false => "annotate-decl-cs",
        /// Also write the facts that only the attributor uses, as string attributes
        manifests_internal: bool = false => "manifest-internal",
    }
}

pub fn run(m: &mut Module, log: &mut Log, options: &Options) {
    let mut cleaner =
        Cleaner { pipeline: Pipeline::parse(CLEAN_UP).expect("a valid pipeline"), left_as: m.global_map(None) };
    super::global_dce::remove_internal_functions(m, log);
    cleaner.clean(m, log);
    let mut program = Program::new(m);
    attributes::deduce(m, &program, log);
    for round in 0..ROUNDS {
        let before = log.total();
        let size = program.functions().map(|id| body(m, id).inst_count()).sum::<usize>();
        constants::propagate(m, &program, log);
        program = Program::new(m);
        let points_to = PointsTo::solve(m, &program);
        memory::describe_parameters(m, &points_to, log);
        let moves = heap::plan(m, &program, &points_to, round == 0, log);
        memory::forward_and_erase(m, &program, &points_to, log);
        heap::move_to_stack(m, moves);
        signatures::rewrite(m, &Program::new(m), true, log);
        let changes = (log.total() - before) as usize;

        cleaner.clean(m, log);
        super::global_dce::remove_internal_functions(m, log);
        program = Program::new(m);
        attributes::deduce(m, &program, log);
        if log.total() == before || (changes * YIELD < size && size > SMALL_MODULE) {
            break;
        }
    }
    arguments::annotate_calls(m, options, log);
}

struct Cleaner {
    pipeline: Pipeline,
    /// Each function's version, and the number of its callees' attributes, when it was last cleaned.
    left_as: HandleMap<GlobalId, Option<(u64, u64)>>,
}

impl Cleaner {
    /// What the function passes could make use of. A callee matters once it cannot return, unwind or write.
    fn state(m: &Module, id: GlobalId) -> Option<(u64, u64)> {
        let f = body(m, id);
        let facts = |call: Call| {
            [
                call.has(AttrKind::NoReturn),
                call.has(AttrKind::NoUnwind) && call.has(AttrKind::WillReturn),
                !call.memory().writes(),
            ]
        };
        let needs_no_pad = |inst| {
            f.opcode(inst) == Opcode::Invoke && f.as_call(m, inst).is_some_and(|call| call.has(AttrKind::NoUnwind))
        };
        let count = |inst| {
            f.as_call(m, inst)
                .map_or(0, |call| facts(call).into_iter().chain([needs_no_pad(inst)]).map(u64::from).sum())
        };
        Some((f.version(), f.insts_by_id().map(count).sum()))
    }

    fn clean(&mut self, m: &mut Module, log: &mut Log) {
        let stale: Vec<GlobalId> = m.definitions().filter(|&id| self.left_as[id] != Self::state(m, id)).collect();
        log.absorb(manager::run_on(m, &self.pipeline, &stale));
        stale.into_iter().for_each(|id| self.left_as[id] = Self::state(m, id));
    }
}
