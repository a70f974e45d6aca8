//! Structural search: the instructions of a module whose data flow has a shape.

mod guards;
mod matcher;
mod repair;

use std::cell::OnceCell;

use inbounds_analysis::Query;
use inbounds_formats::Fault;
use inbounds_ir::{DomTree, Function, Inst, Module, Opcode};
use inbounds_rules::{Kind, Op};
use inbounds_text::{Options, Places, Printer};
use rustc_hash::FxHashMap;

use crate::matches::{Line, line_around};
use matcher::PatternMatcher;

#[derive(Debug)]
pub struct Pattern {
    choices: Vec<inbounds_rules::Pattern>,
}

#[derive(Debug)]
pub struct PatternError {
    /// The pattern, or the choice of its alternatives that is at fault.
    pub text: String,
    /// In characters of that, from 1.
    pub column: usize,
    pub message: String,
}

impl std::fmt::Display for PatternError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "column {}: {}", self.column, self.message)
    }
}

struct Hit {
    /// Of the instruction, or of its function's name if the instruction is printed anew. `None` in bitcode.
    offset: Option<usize>,
    printed: Option<String>,
    function: String,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Pattern, PatternError> {
        let explained = |inbounds_rules::PatternError { text, column, mut message }| {
            if text.chars().nth(column - 1) == Some('%') {
                message = "a pattern names its values without `%`".to_owned();
            }
            PatternError { text, column, message }
        };
        Ok(Pattern { choices: inbounds_rules::compile_pattern(text).map_err(explained)? })
    }

    /// For a text that does not parse, a similar one that does.
    pub fn suggest(text: &str) -> Option<String> {
        repair::repair(text)
    }

    /// Whether a file in a folder is taken for IR.
    pub(crate) fn admits_path(path: &[u8]) -> bool {
        path.ends_with(b".ll") || path.ends_with(b".bc")
    }

    /// False if a text lacks the keyword of the outermost instruction, and so is not worth parsing.
    pub(crate) fn may_match(&self, source: &[u8]) -> bool {
        let is_spelt = |choice: &inbounds_rules::Pattern| match choice.node(choice.source).kind {
            Kind::Apply(Op::Inst(opcode)) if opcode != Opcode::Call => {
                memchr::memmem::find(source, opcode.name().as_bytes()).is_some()
            }
            _ => true,
        };
        inbounds_bitcode::is_bitcode(source) || self.choices.iter().any(is_spelt)
    }

    /// The first `most` lines with a match.
    pub(crate) fn lines(&self, name: &str, source: &[u8], most: usize) -> Result<Vec<Line>, Fault> {
        let m = inbounds_formats::read(source, &Options { name, ..Options::default() }, None, true)?;
        let places = OnceCell::new();
        let mut hits = Vec::new();
        let mut numbers = 0_usize..;
        for &id in m.globals() {
            if hits.len() >= most {
                break;
            }
            let number = if m.name(id).is_empty() { numbers.next().map(|number| number.to_string()) } else { None };
            let Some(f) = m.body(id) else { continue };
            let found = self.instructions(&m, f);
            if found.is_empty() {
                continue;
            }
            let name = number.as_ref().map_or(m.name(id), String::as_bytes);
            let places = places.get_or_init(|| (!inbounds_bitcode::is_bitcode(source)).then(|| Places::new(source)));
            let place = places.as_ref().and_then(|places| places.of(name));
            let offsets = place.as_ref().map(|(_, written)| align(f, written)).unwrap_or_default();
            let mut printer = None;
            for inst in found {
                let offset = offsets.get(&inst).copied();
                hits.push(Hit {
                    offset: offset.or(place.as_ref().map(|&(start, _)| start)),
                    printed: offset
                        .is_none()
                        .then(|| printer.get_or_insert_with(|| Printer::alone(&m, f)).instruction(inst)),
                    function: String::from_utf8_lossy(name).into_owned(),
                });
            }
        }
        Ok(lines_of_hits(source, hits).take(most).collect())
    }

    fn instructions(&self, m: &Module, f: &Function) -> Vec<Inst> {
        let dom = self.choices.iter().any(|choice| !choice.guards.is_empty()).then(|| DomTree::new(f));
        let matches = |inst: Inst| {
            let q = Query::new(m, f);
            // In code that cannot run, a value may be made of itself, and nothing is known about it.
            let is_reachable = dom.as_ref().is_some_and(|dom| dom.is_reachable(f.block_of(inst)));
            let q = match &dom {
                Some(dom) if is_reachable => q.with_dom(dom).at(inst),
                _ => q,
            };
            self.choices.iter().any(|pattern| PatternMatcher { pattern, m, f, q, is_reachable }.matches(inst))
        };
        f.all_insts().filter(|&inst| matches(inst)).collect()
    }
}

/// The offset of each instruction that can be told in the text. An upgrade may have added or dropped some, mostly calls.
fn align(f: &Function, written: &[(usize, Opcode)]) -> FxHashMap<Inst, usize> {
    let without = |skipped: Option<Opcode>| {
        let insts = f.all_insts().filter(move |&inst| Some(f.opcode(inst)) != skipped);
        let starts = written.iter().filter(move |&&(_, opcode)| Some(opcode) != skipped);
        let agree = insts.clone().map(|inst| f.opcode(inst).name()).eq(starts.clone().map(|(_, opcode)| opcode.name()));
        agree.then(|| insts.zip(starts.map(|&(offset, _)| offset)).collect())
    };
    without(None).or_else(|| without(Some(Opcode::Call))).unwrap_or_default()
}

fn lines_of_hits(text: &[u8], mut hits: Vec<Hit>) -> impl Iterator<Item = Line> {
    hits.sort_by_key(|hit| hit.offset);
    let mut number = 1;
    let mut counted = 0;
    let mut shown_end = 0;
    hits.into_iter().filter_map(move |Hit { offset, printed, function }| {
        if let Some(offset) = offset {
            number += memchr::memchr_iter(b'\n', &text[std::mem::replace(&mut counted, offset)..offset]).count();
        }
        let (line, start) = match printed {
            Some(printed) => (printed.lines().next().unwrap_or_default().into(), 0),
            None => {
                let offset = offset.filter(|&offset| offset >= shown_end)?;
                let around = line_around(text, offset);
                shown_end = around.end;
                (text[around.clone()].trim_ascii_end().to_vec(), offset - around.start)
            }
        };
        let matches = std::iter::once(start..line.len()).collect();
        Some(Line { number: offset.map_or(0, |_| number), text: line, matches, function: Some(function) })
    })
}
