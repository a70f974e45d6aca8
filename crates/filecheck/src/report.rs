//! Words the outcome of each search, as diagnostics and as events for the input dump.

use std::ops::Range;

use rapidfuzz::distance::levenshtein;

use crate::directive::{Directive, Kind};
use crate::regex::Match;
use crate::source::{Error, Printer, Severity};
use crate::variables::Variables;
use crate::{DumpInput, Options, text};

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Found,
    FoundButExcluded,
    FoundOnWrongLine,
    Discarded,
    Absent,
    Missing,
    InvalidPattern,
    NearMiss,
}

pub struct Event<'d, 'a> {
    pub directive: &'d Directive<'a>,
    pub outcome: Outcome,
    pub range: Range<usize>,
    pub note: Option<String>,
}

pub struct Reporter<'d, 'a> {
    pub options: &'a Options,
    pub input: &'a [u8],
    pub printer: &'d mut Printer<'a>,
    pub events: Vec<Event<'d, 'a>>,
    /// Where the events of the latest match start.
    pub latest_match: usize,
}

impl<'d, 'a> Reporter<'d, 'a> {
    /// Remarks go into the dump if there may be one.
    fn prints_remarks(&self) -> bool {
        self.options.dump_input == DumpInput::Never
    }

    fn record(&mut self, directive: &'d Directive<'a>, outcome: Outcome, range: Range<usize>, note: Option<String>) {
        if self.options.dump_input != DumpInput::Never {
            self.events.push(Event { directive, outcome, range, note });
        }
    }

    fn note(&mut self, range: Range<usize>, message: &str) {
        self.printer.message(Severity::Note, &self.input[range], message);
    }

    fn headline(&mut self, directive: &Directive, is_error: bool, verb: &str, repetition: u32) {
        let expectation = if directive.kind == Kind::Not { "excluded" } else { "expected" };
        let mut message = format!("{}: {expectation} string {verb} in input", directive.name());
        if let Kind::Count(count) = directive.kind {
            message += &format!(" ({repetition} out of {count})");
        }
        self.printer.message(if is_error { Severity::Error } else { Severity::Remark }, directive.at, &message);
    }

    pub fn found(
        &mut self,
        directive: &'d Directive<'a>,
        range: Range<usize>,
        searched_from: usize,
        found: &Match,
        repetition: u32,
        variables: &Variables<'a>,
    ) {
        let is_error = directive.kind == Kind::Not;
        self.latest_match = self.events.len();
        if !is_error && self.options.verbosity <= u8::from(directive.kind == Kind::EndOfInput) {
            return;
        }
        let outcome = if is_error { Outcome::FoundButExcluded } else { Outcome::Found };
        let prints = is_error || self.prints_remarks();
        self.record(directive, outcome, range.clone(), None);
        if prints {
            self.headline(directive, is_error, "found", repetition);
            self.note(range.clone(), "found here");
        }
        let substitutions = directive.pattern.substitution_notes(variables).into_iter();
        let captures = directive.pattern.capture_notes(found).into_iter();
        let captures = captures.map(|(range, note)| (searched_from + range.start..searched_from + range.end, note));
        for (range, note) in substitutions.map(|note| (range.start..range.start, note)).chain(captures) {
            if prints {
                self.note(range.clone(), &note);
            }
            self.record(directive, outcome, range, Some(note));
        }
    }

    pub fn not_found(
        &mut self,
        directive: &'d Directive<'a>,
        region: Range<usize>,
        errors: &[Error],
        repetition: u32,
        variables: &Variables<'a>,
    ) {
        let outcome = match directive.kind {
            _ if !errors.is_empty() => Outcome::InvalidPattern,
            Kind::Not if self.options.verbosity < 2 => return,
            Kind::Not => Outcome::Absent,
            _ => Outcome::Missing,
        };
        let prints = outcome != Outcome::Absent || self.prints_remarks();
        let start = region.start..region.start;
        self.record(directive, outcome, region.clone(), None);
        for error in errors {
            self.printer.error(error);
            self.record(directive, outcome, start.clone(), Some(error.message.clone()));
        }
        if prints && errors.is_empty() {
            self.headline(directive, outcome == Outcome::Missing, "not found", repetition);
            self.note(start.clone(), "scanning from here");
        }
        for note in directive.pattern.substitution_notes(variables) {
            if prints {
                self.note(start.clone(), &note);
            }
            self.record(directive, outcome, start.clone(), Some(note));
        }
        if directive.kind != Kind::Not
            && let Some(offset @ 1..) = near_miss(&directive.pattern.example(), &self.input[region.clone()])
        {
            let place = region.start + offset..region.start + offset;
            self.note(place.clone(), "possible intended match here");
            self.record(directive, Outcome::NearMiss, place, None);
        }
    }

    fn revise_latest_match(&mut self, outcome: Outcome) {
        self.events[self.latest_match..].iter_mut().for_each(|event| event.outcome = outcome);
    }

    pub fn discarded(&mut self, earlier: Range<usize>) {
        if self.options.verbosity > 1 {
            self.revise_latest_match(Outcome::Discarded);
            if self.prints_remarks() {
                self.note(earlier, "match discarded, overlaps earlier DAG match here");
            }
        }
    }

    pub fn wrong_line(
        &mut self,
        directive: &'d Directive<'a>,
        previous_end: usize,
        found: Range<usize>,
        next_line: Option<usize>,
    ) {
        let complaint = match (directive.kind, next_line) {
            (Kind::Same, _) => "is not on the same line as the previous match",
            (_, None) => "is on the same line as previous match",
            (_, Some(_)) => "is not on the line after the previous match",
        };
        let suffix = directive.kind.suffix().unwrap_or_default();
        self.printer.message(Severity::Error, directive.at, &format!("{}-{suffix}: {complaint}", directive.prefix));
        self.note(found.start..found.start, "'next' match was here");
        self.note(previous_end..previous_end, "previous match ended here");
        if let Some(line) = next_line.filter(|_| directive.kind != Kind::Same) {
            self.note(line..line, "non-matching line after previous match is here");
        }
        match self.options.verbosity {
            0 => self.record(directive, Outcome::FoundOnWrongLine, found, None),
            _ => self.revise_latest_match(Outcome::FoundOnWrongLine),
        }
    }
}

/// Where the text comes closest to the example, counting an edit as a hundred lines of distance.
fn near_miss(example: &[u8], text: &[u8]) -> Option<usize> {
    const WINDOW: usize = 4096;
    const EDIT: usize = 100;
    const LONGEST_EXAMPLE: usize = 4096;
    if example.len() > LONGEST_EXAMPLE {
        return None;
    }
    let comparator = levenshtein::BatchComparator::new(example.iter().copied());
    let (mut best, mut best_cost, mut line_start) = (None, 50 * EDIT, 0);
    for (lines_before, line) in text.split_inclusive(|&byte| byte == b'\n').enumerate() {
        let content = line.strip_suffix(b"\n").unwrap_or(line);
        // Moving on by one byte changes the distance by at most two, so the worst candidates rule out their neighbours.
        let mut at_least = 0usize;
        for column in 0..line.len().min(WINDOW - line_start) {
            let candidate = &content[column..content.len().min(column + example.len())];
            let lines = lines_before + usize::from(column == content.len());
            at_least = at_least.saturating_sub(2).max(example.len() - candidate.len());
            if !text::is_blank(line[column]) && at_least * EDIT + lines < best_cost {
                at_least = comparator.distance(candidate.iter().copied());
                if at_least * EDIT + lines < best_cost {
                    (best, best_cost) = (Some(line_start + column), at_least * EDIT + lines);
                }
            }
        }
        line_start += line.len();
        if line_start >= WINDOW {
            break;
        }
    }
    best
}
