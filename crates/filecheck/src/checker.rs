//! Decides where in the input each directive may match.

use std::ops::Range;

use crate::directive::{Directive, Kind};
use crate::regex::{Match, Program};
use crate::report::Reporter;
use crate::variables::Variables;

/// A directive that matches in order, with the `-NOT` and `-DAG` directives that precede it.
struct Check<'d, 'a> {
    preceding: &'d [Directive<'a>],
    directive: &'d Directive<'a>,
}

pub struct Checker<'d, 'a> {
    pub input: &'a [u8],
    pub implicit_nots: &'d [Directive<'a>],
    pub variables: Variables<'a>,
    pub reporter: Reporter<'d, 'a>,
    pub program: Program,
}

impl<'d, 'a> Checker<'d, 'a> {
    /// Labels divide the input into blocks, and a failure in one block does not stop the next from being checked.
    pub fn passes(&mut self, directives: &'d [Directive<'a>]) -> bool {
        let checks: Vec<Check> = (directives.split_inclusive(|it| !matches!(it.kind, Kind::Not | Kind::Dag)))
            .filter_map(|group| group.split_last().map(|(directive, preceding)| Check { preceding, directive }))
            .collect();
        let (mut start, mut passed) = (0, true);
        for (index, block) in checks.split_inclusive(|check| check.directive.kind == Kind::Label).enumerate() {
            let mut end = self.input.len();
            if let Some(label) = block.last().map(|check| check.directive).filter(|it| it.kind == Kind::Label) {
                let Some(found) = self.expect(label, start..end, 1) else { return false };
                end = found.end;
            }
            if index > 0 && self.reporter.options.enable_var_scope {
                self.variables.clear_locals();
            }
            passed &= block.iter().try_fold(start, |position, check| self.check(check, position..end)).is_some();
            start = end;
        }
        passed
    }

    /// Returns where the match ends.
    fn check(&mut self, check: &Check<'d, 'a>, region: Range<usize>) -> Option<usize> {
        let directive = check.directive;
        let mut nots: Vec<&Directive> = self.implicit_nots.iter().collect();
        let mut start = region.start;
        for group in check.preceding.chunk_by(|first, second| first.kind == second.kind) {
            if group[0].kind == Kind::Not {
                nots.extend(group);
                continue;
            }
            let covered = self.match_in_any_order(group, start..region.end)?;
            self.exclude(&std::mem::take(&mut nots), start..covered.start)?;
            start = covered.end;
        }
        let mut found = self.expect(directive, start..region.end, 1)?;
        if let Kind::Count(count) = directive.kind {
            for repetition in 2..=count {
                let end = self.expect(directive, found.end..region.end, repetition)?.end;
                // A match of nothing would only repeat.
                if std::mem::replace(&mut found.end, end) == end && repetition > 2 {
                    break;
                }
            }
        }
        let skipped = start..found.start;
        if matches!(directive.kind, Kind::Next | Kind::Empty | Kind::Same) {
            let mut line_starts = line_starts(&self.input[skipped.clone()]).map(|offset| start + offset);
            let (next_line, line_after) = (line_starts.next(), line_starts.next());
            if next_line.is_some() == (directive.kind == Kind::Same) || line_after.is_some() {
                self.reporter.wrong_line(directive, start, found, next_line);
                return None;
            }
        }
        self.exclude(&nots, skipped)?;
        Some(found.end)
    }

    /// Matches a group of `-DAG` directives, and returns the range from the first match to the last.
    fn match_in_any_order(&mut self, group: &'d [Directive<'a>], region: Range<usize>) -> Option<Range<usize>> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for directive in group {
            let mut start = region.start;
            loop {
                let found = self.search(directive, start..region.end, 1).ok()??;
                let range = matched_range(directive, start, &found);
                let place = taken.partition_point(|earlier| earlier.end <= range.start);
                let overlapped = taken.get(place).filter(|earlier| earlier.start < range.end).cloned();
                let may_overlap = self.reporter.options.allow_deprecated_dag_overlap;
                if self.reporter.options.verbosity > 1 || overlapped.is_none() || may_overlap {
                    self.reporter.found(directive, range.clone(), start, &found, 1, &self.variables);
                }
                match (overlapped, taken.first_mut()) {
                    (_, Some(all)) if may_overlap => *all = all.start.min(range.start)..all.end.max(range.end),
                    (Some(earlier), _) => {
                        start = earlier.end;
                        self.reporter.discarded(earlier);
                        continue;
                    }
                    (None, _) => taken.insert(place, range),
                }
                break;
            }
        }
        Some(taken.first()?.start..taken.last()?.end)
    }

    /// Succeeds if none of the directives matches. Every one that does is reported.
    fn exclude(&mut self, nots: &[&'d Directive<'a>], region: Range<usize>) -> Option<()> {
        let mut passed = true;
        for directive in nots {
            let result = self.search(directive, region.clone(), 1);
            if let Ok(Some(found)) = &result {
                let range = matched_range(directive, region.start, found);
                self.reporter.found(directive, range, region.start, found, 1, &self.variables);
            }
            passed &= matches!(result, Ok(None));
        }
        passed.then_some(())
    }

    fn expect(&mut self, directive: &'d Directive<'a>, region: Range<usize>, repetition: u32) -> Option<Range<usize>> {
        let found = self.search(directive, region.clone(), repetition).ok()??;
        let range = matched_range(directive, region.start, &found);
        self.reporter.found(directive, range.clone(), region.start, &found, repetition, &self.variables);
        Some(range)
    }

    /// Reports everything but a match, whose meaning depends on the caller.
    fn search(
        &mut self,
        directive: &'d Directive<'a>,
        region: Range<usize>,
        repetition: u32,
    ) -> Result<Option<Match>, InvalidPattern> {
        if directive.kind == Kind::EndOfInput {
            return Ok(Some(Match::empty_at(region.len())));
        }
        let text = &self.input[region.clone()];
        let errors = match directive.pattern.search(text, directive.at, &mut self.variables, &mut self.program) {
            Ok(Some(found)) => return Ok(Some(found)),
            Ok(None) => Vec::new(),
            Err(errors) => errors,
        };
        self.reporter.not_found(directive, region, &errors, repetition, &self.variables);
        if errors.is_empty() { Ok(None) } else { Err(InvalidPattern) }
    }
}

struct InvalidPattern;

/// The place of a match in the whole input. That of `-EMPTY` leaves out the newline before the empty line.
fn matched_range(directive: &Directive, searched_from: usize, found: &Match) -> Range<usize> {
    searched_from + found.range.start + usize::from(directive.kind == Kind::Empty)..searched_from + found.range.end
}

/// The offset after each line break: LF, CR, or one of each.
fn line_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        offset += memchr::memchr2(b'\n', b'\r', &text[offset..])?;
        offset += if matches!(text[offset..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]) { 2 } else { 1 };
        Some(offset)
    })
}
