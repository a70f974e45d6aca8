//! The names, locations and metadata of inlined instructions.

use inbounds_ir::{Attachments, DebugRecord, Function, Inst, Md, Module, Opcode, Operation, Sym};

use super::Summary;
use super::locations::Locations;
use super::scopes::Scopes;
use crate::edit::cloner::Notes;

pub struct InlinedNotes<'a> {
    m: &'a Module,
    summary: &'a Summary,
    call_location: Option<Md>,
    /// Whether the callee has debug information.
    has_own_locations: bool,
    locations: Locations<'a>,
    pub scopes: Scopes<'a>,
}

impl<'a> InlinedNotes<'a> {
    pub fn new(m: &'a Module, f: &Function, call: Inst, callee: &Function, summary: &'a Summary) -> InlinedNotes<'a> {
        InlinedNotes {
            m,
            summary,
            call_location: f.location(call),
            has_own_locations: m.global(callee.id()).attachment(Sym::DBG).is_some(),
            locations: Locations::new(m, f, call),
            scopes: Scopes::new(m, &summary.parameter_scopes),
        }
    }
}

impl Notes for InlinedNotes<'_> {
    const SUFFIX: &'static str = ".i";

    fn location(&mut self, callee: &Function, original: Inst) -> Option<Md> {
        match callee.location(original) {
            Some(location) if self.has_own_locations => self.locations.inlined(location),
            // A call must have a location.
            None if self.has_own_locations && !callee.opcode(original).is_call_like() => None,
            _ => self.call_location,
        }
    }

    fn attachments(&mut self, callee: &Function, original: Inst, copy: &Operation) -> Attachments {
        if callee.opcode(original) == Opcode::Ret {
            return Attachments::NONE;
        }
        let has_new_form = copy.opcode != callee.opcode(original);
        let own = self.m.map_attachments(callee.attachments(original), |kind, node| match kind {
            Sym::LOOP => Some(self.locations.loop_id(node)),
            Sym::DI_ASSIGN_ID => Some(self.locations.assignment_id(node)),
            Sym::PROF | Sym::UNPREDICTABLE if has_new_form => None,
            _ => Some(node),
        });
        self.scopes.attachments(own, self.summary.parameter_scopes.marks(original))
    }

    fn record(&mut self, record: &DebugRecord) -> Option<DebugRecord> {
        self.locations.record(record)
    }
}
