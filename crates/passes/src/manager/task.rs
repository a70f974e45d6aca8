//! The passes of one stage on one function.

use std::time::{Duration, Instant};

use inbounds_ir::{AttrKind, Function, GlobalId, Module};
use smallvec::SmallVec;

use super::{Callees, running};
use crate::context::{FunctionState, PassContext};
use crate::edit::debug_info::salvage;
use crate::pipeline::{Action, Pass, PassInfo};

pub struct Task {
    pub body: Box<Function>,
    pub state: FunctionState,
    /// The passes that have left the body as it is now.
    unchanged_since: SmallVec<[&'static PassInfo; 8]>,
    first_version: u64,
    pub times: Vec<(&'static str, Duration)>,
}

impl Task {
    /// Takes the body out of the module. `None` if it is gone.
    pub fn new(m: &mut Module, id: GlobalId) -> Option<Task> {
        let body = m.take_body(id)?;
        let state = FunctionState::new(m.function_info(id).clone());
        Some(Task { first_version: body.version(), body, state, unchanged_since: SmallVec::new(), times: Vec::new() })
    }

    pub fn wants(&self, m: &Module, pass: &Pass) -> bool {
        // The inliner itself keeps to `alwaysinline` in an `optnone` function.
        let is_allowed = !m.attr_digest(self.state.info.attrs).function_has(AttrKind::OptNone)
            || pass.info.is_required
            || pass.info.name == "inline";
        let is_repeat = || self.unchanged_since.iter().any(|&info| std::ptr::eq(info, pass.info));
        is_allowed && !(pass.params.in_preset && pass.params.is_plain() && is_repeat())
    }

    /// Whether the pass changed anything.
    pub fn run(&mut self, m: &Module, pass: &Pass, callees: Option<&Callees>, is_timed: bool) -> bool {
        let (Action::Function(run) | Action::BottomUp(run)) = pass.info.action else { return false };
        let version = self.body.version();
        let attrs = self.state.info.attrs;
        let start = is_timed.then(Instant::now);
        self.state.log.pass = pass.info.name;
        if pass.params.settings.keeps_remarks {
            self.state.log.remarks.get_or_insert_default();
        }
        let mut context = PassContext { m, params: &pass.params, callees, state: &mut self.state };
        running::within(pass.info.name, m.name(self.body.id()), || run(&mut self.body, &mut context));
        self.times.extend(start.map(|start| (pass.info.name, start.elapsed())));
        if self.body.version() != version {
            self.unchanged_since.clear();
        }
        self.unchanged_since.push(pass.info);
        self.body.version() != version || self.state.info.attrs != attrs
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
