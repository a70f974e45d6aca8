//! What passes have to tell the user: counters, remarks, printed text and drawings.

use inbounds_ir::{Function, Inst, Module};

use crate::edit::debug_info::{SourcePlace, describe_location};
use crate::print::flow_graph::Drawing;

#[derive(Default)]
pub struct Log {
    /// The pass, what it counts, and the count.
    pub counters: Vec<(&'static str, &'static str, u64)>,
    /// Text for standard error. It appears in the module's order, whatever the threads do.
    pub text: Vec<u8>,
    pub drawings: Vec<Drawing>,
    /// `None` unless remarks are wanted.
    pub remarks: Option<Vec<Remark>>,
    pub pass: &'static str,
    /// Why the pipeline cannot go on.
    pub failure: Option<String>,
}

/// Something that a pass did, or could not do, at one place.
pub struct Remark {
    pub pass: &'static str,
    pub kind: RemarkKind,
    pub function: String,
    pub place: Option<SourcePlace>,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RemarkKind {
    Passed,
    Missed,
    /// What an analysis has found that rules an optimization out.
    Analysis,
}

/// The place in the source, or else the function, and the message.
impl std::fmt::Display for Remark {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.place {
            Some(place) => write!(out, "{place}: {}", self.message),
            None => write!(out, "@{}: {}", self.function, self.message),
        }
    }
}

impl Log {
    /// Adds to a figure of `-stats`.
    pub fn count(&mut self, what: &'static str, amount: usize) {
        if amount > 0 {
            self.add(self.pass, what, amount as u64);
        }
    }

    /// The sum of all figures, which grows with every change that is counted.
    pub fn total(&self) -> u64 {
        self.counters.iter().map(|entry| entry.2).sum()
    }

    pub fn remark(&mut self, m: &Module, f: &Function, inst: Inst, is_success: bool, message: std::fmt::Arguments) {
        self.remark_of_kind(m, f, inst, if is_success { RemarkKind::Passed } else { RemarkKind::Missed }, message);
    }

    pub fn remark_of_kind(
        &mut self,
        m: &Module,
        f: &Function,
        inst: Inst,
        kind: RemarkKind,
        message: std::fmt::Arguments,
    ) {
        if let Some(remarks) = &mut self.remarks {
            remarks.push(Remark {
                pass: self.pass,
                kind,
                function: String::from_utf8_lossy(m.name(f.id())).into_owned(),
                place: f.location(inst).and_then(|location| describe_location(m, location)),
                message: message.to_string(),
            });
        }
    }

    fn add(&mut self, pass: &'static str, what: &'static str, amount: u64) {
        match self.counters.iter_mut().find(|entry| entry.1 == what && entry.0 == pass) {
            Some(entry) => entry.2 += amount,
            None => self.counters.push((pass, what, amount)),
        }
    }

    pub fn absorb(&mut self, other: Log) {
        other.counters.into_iter().for_each(|(pass, what, amount)| self.add(pass, what, amount));
        self.failure = self.failure.take().or(other.failure);
        self.text.extend(other.text);
        self.drawings.extend(other.drawings);
        if let Some(remarks) = other.remarks {
            self.remarks.get_or_insert_default().extend(remarks);
        }
    }
}
