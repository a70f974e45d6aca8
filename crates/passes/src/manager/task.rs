//! The passes of one stage on one function.

use std::time::{Duration, Instant};

use inbounds_ir::{AttrKind, Function, GlobalId, Module};
use smallvec::SmallVec;

use super::{Callees, running};
use crate::context::{FunctionState, PassContext};
use crate::coroutines::may_run_before_split;
use crate::edit::debug_info::salvage;
use crate::pipeline::{Action, Pass};

pub struct Task<'p> {
    pub body: Box<Function>,
    pub state: FunctionState,
    /// The passes that have found nothing to do in the function as it is now.
    idle: SmallVec<[&'p Pass; 8]>,
    first_version: u64,
    /// How often all passes have been started again, and the body's version when they last were.
    reruns: (u32, u64),
    pub times: Vec<(&'static str, Duration)>,
}

impl<'p> Task<'p> {
    /// Takes the body out of the module. `None` if it is gone.
    pub fn new(m: &mut Module, id: GlobalId, keeps_remarks: bool) -> Option<Task<'p>> {
        let body = m.take_body(id)?;
        let mut state = FunctionState::new(m.function_info(id).clone());
        state.log.remarks = keeps_remarks.then(Vec::new);
        Some(Task {
            first_version: body.version(),
            reruns: (0, body.version()),
            body,
            state,
            idle: SmallVec::new(),
            times: Vec::new(),
        })
    }

    pub fn wants(&self, m: &Module, pass: &Pass) -> bool {
        let attrs = m.attr_digest(self.state.info.attrs);
        // The inliner itself keeps to `alwaysinline` in an `optnone` function.
        let is_allowed = (!attrs.function_has(AttrKind::OptNone) || pass.info.name == "inline")
            && (!attrs.function_has(AttrKind::PresplitCoroutine) || may_run_before_split(pass.info.name));
        pass.info.is_required || (is_allowed && !self.idle.iter().any(|earlier| earlier.is_like(pass)))
    }

    /// Whether the pass changed anything.
    pub fn run(&mut self, m: &Module, pass: &'p Pass, callees: Option<&Callees>, is_timed: bool) -> bool {
        let Action::Function(run) = &pass.action else { return false };
        let version = self.body.version();
        let edit_count = self.body.edit_count();
        let header = self.state.info.clone();
        let start = is_timed.then(Instant::now);
        self.state.log.pass = pass.info.name;
        let mut context = PassContext { m, callees, state: &mut self.state };
        running::within(pass.info.name, m.name(self.body.id()), || run(&mut self.body, &mut context));
        self.times.extend(start.map(|start| (pass.info.name, start.elapsed())));
        let has_new_header = self.state.info != header;
        if self.body.version() != version || has_new_header {
            self.idle.clear();
        } else {
            self.idle.push(pass);
        }
        self.body.edit_count() != edit_count || has_new_header
    }

    /// For `devirt<limit>`: whether the last round has left a direct call that the inliner has not seen.
    pub fn starts_rerun(&mut self, m: &Module, limit: u32) -> bool {
        let f = &*self.body;
        let (count, version) = self.reruns;
        if count >= limit || version == f.version() {
            return false;
        }
        self.reruns = (count + 1, f.version());
        f.insts_by_id().any(|inst| {
            let callee = f.as_call(m, inst).and_then(|call| call.target);
            callee.is_some_and(|id| !m.global(id).is_declaration()) && !self.state.judged_calls.contains_key(&inst)
        })
    }

    pub fn settle(&mut self, m: &Module) {
        if self.body.version() != self.first_version {
            settle(m, &mut self.body);
        }
    }
}

/// Brings the debug records up to date, and drops what erased instructions have left in the tables.
pub fn settle(m: &Module, body: &mut Function) {
    salvage(m, body);
    body.compact(m);
}
