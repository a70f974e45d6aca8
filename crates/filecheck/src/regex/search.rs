//! Backtracking on an explicit stack that never visits a state twice. Without back references a state is a step and
//! a position, so a search is linear in the text. With them it includes the referenced groups, and has a budget.

use std::ops::Range;

use memchr::{memmem, memrchr};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Anchor;
use super::program::{Program, Step};

const UNSET: usize = usize::MAX;
const MAX_VISITED_WORDS: usize = 1 << 26;
const MAX_REFERENCE_STATES: usize = 1 << 21;
const KEPT_REFERENCE_STATES: usize = 1 << 16;
const REFERENCE_WORK: usize = 1 << 23;
const REFERENCE_WORK_PER_BYTE: usize = 256;

#[derive(Debug)]
pub struct TooCostly;

pub struct Match {
    pub range: Range<usize>,
    marks: Vec<usize>,
}

impl Match {
    pub fn empty_at(position: usize) -> Self {
        Self { range: position..position, marks: Vec::new() }
    }

    pub fn group(&self, group: usize) -> Range<usize> {
        self.marks[2 * group]..self.marks[2 * group + 1]
    }
}

enum Pending {
    /// Resume at a step from each position of a range, last first.
    Resume {
        step: usize,
        positions: Range<usize>,
    },
    RestoreMark {
        mark: usize,
        position: usize,
    },
}

struct Search<'a> {
    program: &'a Program,
    text: &'a [u8],
    pending: Vec<Pending>,
    marks: Vec<usize>,
    /// One bit for each choice at each position from `base` on.
    visited: Vec<u64>,
    base: usize,
    furthest: usize,
    /// A choice, a position, and the number that `group_places` gives to the places of the referenced groups.
    visited_with_groups: FxHashSet<[usize; 3]>,
    group_places: FxHashMap<Vec<usize>, usize>,
    current_places: (Vec<usize>, usize),
    budget: usize,
}

impl Program {
    pub fn find(&self, text: &[u8]) -> Result<Option<Match>, TooCostly> {
        if self.is_too_large() {
            return Err(TooCostly);
        }
        if let ([Step::Literal(_)], false) = (&self.steps[..], self.ignore_case) {
            let found = find_literal(text, &self.bytes);
            return Ok(found.map(|start| Match { range: start..start + self.bytes.len(), marks: Vec::new() }));
        }
        let mut search = Search {
            program: self,
            text,
            pending: Vec::new(),
            marks: vec![UNSET; self.marks],
            visited: Vec::new(),
            base: 0,
            furthest: 0,
            visited_with_groups: FxHashSet::default(),
            group_places: FxHashMap::default(),
            current_places: (Vec::new(), 0),
            budget: REFERENCE_WORK + REFERENCE_WORK_PER_BYTE * text.len(),
        };
        let literal_at = |step: usize| match self.steps.get(step) {
            Some(Step::Literal(range)) if !self.ignore_case && !range.is_empty() => Some(&self.bytes[range.clone()]),
            _ => None,
        };
        let first_step = self.steps.iter().position(|step| !matches!(step, Step::Mark(_))).unwrap_or(0);
        let prefix = literal_at(first_step).filter(|_| self.parts.contains(&first_step));
        let required = (self.part_ranges().filter(|part| part.len() == 1).filter_map(|part| literal_at(part.start)))
            .max_by_key(|literal| literal.len());
        let mut start = 0;
        while start <= text.len() {
            // A match can only start before an occurrence of the pattern's longest literal, and mostly on its line.
            let mut end = text.len();
            if let Some(required) = required {
                let Some(found) = find_literal(&text[start..], required).map(|found| start + found) else { break };
                if !self.spans_lines {
                    start = memrchr(b'\n', &text[start..found]).map_or(start, |newline| start + newline + 1);
                }
                end = found;
            }
            while start <= end {
                if let Some(prefix) = prefix {
                    let window = &text[start..text.len().min(end + prefix.len())];
                    let Some(skipped) = find_literal(window, prefix) else { break };
                    start += skipped;
                }
                if let Some(found) = search.longest_from(start)? {
                    return Ok(Some(found));
                }
                start += 1;
            }
            start = end + 1;
        }
        Ok(None)
    }

    fn part_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let ends = self.parts.iter().skip(1).copied().chain([self.steps.len()]);
        self.parts.iter().zip(ends).map(|(&start, end)| start..end)
    }
}

/// Most literals are within a few bytes of the previous match, where setting up a vector search would dominate.
fn find_literal(text: &[u8], literal: &[u8]) -> Option<usize> {
    const NEARBY: usize = 8;
    let nearby = (0..=NEARBY.min(text.len())).find(|&start| {
        literal.first().is_none_or(|first| text.get(start) == Some(first)) && text[start..].starts_with(literal)
    });
    nearby.or_else(|| memmem::find(text, literal))
}

impl Search<'_> {
    fn longest_from(&mut self, start: usize) -> Result<Option<Match>, TooCostly> {
        // States that failed for an earlier start fail for this one too, so they stay visited while in reach.
        if start > self.furthest || self.visited_with_groups.len() > KEPT_REFERENCE_STATES {
            self.forget(start);
        }
        let mut best: Option<Match> = None;
        self.explore(0..self.program.steps.len(), start, |end, marks| {
            if best.as_ref().is_none_or(|best| end > best.range.end) {
                best = Some(Match { range: start..end, marks: marks.to_vec() });
            }
        })?;
        if let Some(found) = &mut best
            && self.program.ambiguous
            && self.program.referenced_groups.is_empty()
        {
            self.divide(found)?;
        }
        Ok(best)
    }

    /// Gives each part of the pattern, from the left, the longest text that lets the rest end where the match does.
    fn divide(&mut self, found: &mut Match) -> Result<(), TooCostly> {
        let program = self.program;
        let mut position = found.range.start;
        for part in program.part_ranges().filter(|part| !part.is_empty()) {
            if let [Step::Mark(mark)] = program.steps[part.clone()] {
                found.marks[mark] = position;
                continue;
            }
            let mut ends = Vec::new();
            self.forget(position);
            self.explore(part.clone(), position, |end, _| ends.push(end))?;
            ends.sort_unstable();
            self.forget(position);
            while let Some(end) = ends.pop() {
                let mut completes = ends.is_empty();
                if !completes {
                    self.explore(part.end..program.steps.len(), end, |last, _| completes |= last == found.range.end)?;
                }
                if completes {
                    position = end;
                    break;
                }
            }
        }
        Ok(())
    }

    fn forget(&mut self, base: usize) {
        self.visited.clear();
        if !self.visited_with_groups.is_empty() {
            (self.visited_with_groups, self.group_places, self.current_places) = Default::default();
        }
        (self.base, self.furthest) = (base, base);
    }

    #[inline]
    fn is_first_visit(&mut self, choice: usize, position: usize) -> Result<bool, TooCostly> {
        self.furthest = self.furthest.max(position);
        if !self.program.referenced_groups.is_empty() {
            return self.is_first_visit_with_groups(choice, position);
        }
        let bit = (position - self.base) * self.program.choices + choice;
        if bit / 64 >= self.visited.len() {
            if bit / 64 > MAX_VISITED_WORDS {
                return Err(TooCostly);
            }
            self.visited.resize(bit / 64 + 8, 0);
        }
        let word = &mut self.visited[bit / 64];
        let is_first = *word >> (bit % 64) & 1 == 0;
        *word |= 1 << (bit % 64);
        Ok(is_first)
    }

    fn is_first_visit_with_groups(&mut self, choice: usize, position: usize) -> Result<bool, TooCostly> {
        self.budget = self.budget.checked_sub(1).ok_or(TooCostly)?;
        if self.visited_with_groups.len() > MAX_REFERENCE_STATES {
            return Err(TooCostly);
        }
        let groups = self.program.referenced_groups.iter().flat_map(|group| [2 * group, 2 * group + 1]);
        let places = groups.map(|mark| self.marks[mark]);
        if !places.clone().eq(self.current_places.0.iter().copied()) {
            self.budget = self.budget.checked_sub(self.program.referenced_groups.len()).ok_or(TooCostly)?;
            let (places, unused): (Vec<usize>, _) = (places.collect(), self.group_places.len());
            self.current_places = (places.clone(), *self.group_places.entry(places).or_insert(unused));
        }
        Ok(self.visited_with_groups.insert([choice, position, self.current_places.1]))
    }

    /// Calls `reached` with every position at which the steps can end, in order of preference.
    fn explore(
        &mut self,
        steps: Range<usize>,
        start: usize,
        mut reached: impl FnMut(usize, &[usize]),
    ) -> Result<(), TooCostly> {
        self.pending.push(Pending::Resume { step: steps.start, positions: start..start + 1 });
        while let Some(pending) = self.pending.last_mut() {
            match pending {
                Pending::Resume { step, positions } => {
                    let step = *step;
                    if let Some(position) = positions.next_back() {
                        if let Some(end) = self.follow(step..steps.end, position)? {
                            reached(end, &self.marks);
                        }
                        continue;
                    }
                }
                Pending::RestoreMark { mark, position } => self.marks[*mark] = *position,
            }
            self.pending.pop();
        }
        Ok(())
    }

    /// Follows the preferred choices to the end of the steps, leaving the others pending.
    #[inline]
    fn follow(&mut self, mut steps: Range<usize>, mut position: usize) -> Result<Option<usize>, TooCostly> {
        let (program, text) = (self.program, self.text);
        let length_at = |position: usize, expected: &[u8]| {
            let actual = text.get(position..position + expected.len())?;
            let same = match program.ignore_case {
                true => actual.eq_ignore_ascii_case(expected),
                false => actual.first() == expected.first() && actual == expected,
            };
            same.then_some(expected.len())
        };
        while let Some(step) = steps.next() {
            let consumed = match &program.steps[step] {
                Step::Literal(range) => length_at(position, &program.bytes[range.clone()]),
                Step::Set(set) => text.get(position).is_some_and(|&byte| set.contains(byte)).then_some(1),
                Step::Anchor(anchor) => holds(*anchor, text, position).then_some(0),
                Step::BackReference(group) => {
                    text.get(self.marks[2 * group]..self.marks[2 * group + 1]).and_then(|it| length_at(position, it))
                }
                Step::Run { set, choice } => {
                    let mut end = position;
                    while self.is_first_visit(*choice, end)? {
                        end += 1;
                        if !text.get(end - 1).is_some_and(|&byte| set.contains(byte)) {
                            break;
                        }
                    }
                    self.pending.push(Pending::Resume { step: step + 1, positions: position..end });
                    None
                }
                Step::Fork { other, choice } => self.is_first_visit(*choice, position)?.then(|| {
                    self.pending.push(Pending::Resume { step: *other, positions: position..position + 1 });
                    0
                }),
                Step::Jump(target) => {
                    steps.start = *target;
                    Some(0)
                }
                Step::Mark(mark) => {
                    let previous = std::mem::replace(&mut self.marks[*mark], position);
                    self.pending.push(Pending::RestoreMark { mark: *mark, position: previous });
                    Some(0)
                }
            };
            let Some(consumed) = consumed else { return Ok(None) };
            position += consumed;
        }
        Ok(Some(position))
    }
}

fn holds(anchor: Anchor, text: &[u8], position: usize) -> bool {
    let (before, after) = (text[..position].last(), text.get(position));
    let in_word = |byte: Option<&u8>| byte.is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match anchor {
        Anchor::LineStart => before.is_none_or(|&byte| byte == b'\n'),
        Anchor::LineEnd => after.is_none_or(|&byte| byte == b'\n'),
        Anchor::WordStart => !in_word(before) && in_word(after),
        Anchor::WordEnd => in_word(before) && !in_word(after),
    }
}
