//! Compiles a pattern into steps. Compiling is a single cheap pass, done afresh for each search,
//! because the values of variables are part of the pattern.

use std::ops::Range;

use super::{Anchor, ByteSet, Node};

/// Counted repetitions are unrolled, and nested ones multiply.
const MAX_STEPS: usize = 1 << 20;

#[derive(Clone, Debug)]
pub(super) enum Step {
    Literal(Range<usize>),
    Set(ByteSet),
    /// Any number of bytes from a set, most first.
    Run {
        set: ByteSet,
        choice: usize,
    },
    /// Goes on to the next step, and later tries `other`.
    Fork {
        other: usize,
        choice: usize,
    },
    Jump(usize),
    Anchor(Anchor),
    Mark(usize),
    BackReference(usize),
}

#[derive(Default)]
pub struct Program {
    pub(super) steps: Vec<Step>,
    pub(super) bytes: Vec<u8>,
    /// The first step of each part of the outermost sequence. No jump crosses these.
    pub(super) parts: Vec<usize>,
    /// How many steps can go two ways. Only they need remembering during a search.
    pub(super) choices: usize,
    pub(super) marks: usize,
    pub(super) referenced_groups: Vec<usize>,
    /// Whether taking the greedy choice everywhere could divide a match otherwise than POSIX does.
    pub(super) ambiguous: bool,
    pub(super) spans_lines: bool,
    pub(super) ignore_case: bool,
    work: usize,
}

impl Program {
    /// Empties the program and keeps its buffers.
    pub fn reset(&mut self, ignore_case: bool) {
        self.steps.clear();
        self.bytes.clear();
        self.parts.clear();
        self.referenced_groups.clear();
        (self.choices, self.marks, self.work) = (0, 0, 0);
        (self.ambiguous, self.spans_lines, self.ignore_case) = (false, false, ignore_case);
    }

    pub fn push_literal(&mut self, text: &[u8]) {
        let follows_literal = self.parts.last().is_some_and(|&part| part + 1 == self.steps.len());
        match self.steps.last_mut() {
            Some(Step::Literal(range)) if follows_literal => {
                range.end += text.len();
                self.store(text);
            }
            _ => {
                self.parts.push(self.steps.len());
                self.literal(text);
            }
        }
    }

    pub fn push_nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            match node {
                Node::Byte(byte) => self.push_literal(&[*byte]),
                Node::Group(group, body) => {
                    self.open_group(*group);
                    self.push_nodes(body);
                    self.close_group(*group);
                }
                _ => {
                    self.parts.push(self.steps.len());
                    self.emit(node);
                }
            }
        }
    }

    pub fn open_group(&mut self, group: usize) {
        self.parts.push(self.steps.len());
        self.mark(2 * group);
    }

    pub fn close_group(&mut self, group: usize) {
        self.parts.push(self.steps.len());
        self.mark(2 * group + 1);
    }

    pub(super) fn is_too_large(&self) -> bool {
        self.work > MAX_STEPS
    }

    fn mark(&mut self, mark: usize) {
        self.marks = self.marks.max((mark | 1) + 1);
        self.steps.push(Step::Mark(mark));
    }

    fn store(&mut self, text: &[u8]) {
        self.spans_lines |= text.contains(&b'\n');
        self.bytes.extend_from_slice(text);
    }

    fn literal(&mut self, text: &[u8]) {
        self.steps.push(Step::Literal(self.bytes.len()..self.bytes.len() + text.len()));
        self.store(text);
    }

    fn choice(&mut self) -> usize {
        self.choices += 1;
        self.choices - 1
    }

    fn fork(&mut self) -> usize {
        let choice = self.choice();
        self.steps.push(Step::Fork { other: 0, choice });
        self.steps.len() - 1
    }

    /// Points a fork or jump at the next step to be emitted.
    fn land(&mut self, from: usize) {
        let here = self.steps.len();
        if let Step::Fork { other: target, .. } | Step::Jump(target) = &mut self.steps[from] {
            *target = here;
        }
    }

    fn emit(&mut self, node: &Node) {
        self.work += 1;
        if self.is_too_large() {
            return;
        }
        match node {
            Node::Byte(byte) => self.literal(&[*byte]),
            Node::Set(set) => {
                self.spans_lines |= set.contains(b'\n');
                self.steps.push(Step::Set(*set));
            }
            Node::Anchor(anchor) => self.steps.push(Step::Anchor(*anchor)),
            Node::BackReference(group) => {
                self.marks = self.marks.max(2 * group + 2);
                if !self.referenced_groups.contains(group) {
                    self.referenced_groups.push(*group);
                }
                self.steps.push(Step::BackReference(*group));
            }
            Node::Group(group, body) => {
                self.mark(2 * group);
                body.iter().for_each(|node| self.emit(node));
                self.mark(2 * group + 1);
            }
            Node::Alternatives(branches) => self.alternatives(branches),
            Node::Repeat { body, min, max } => self.repeat(body, *min, *max),
        }
    }

    fn alternatives(&mut self, branches: &[Vec<Node>]) {
        self.ambiguous = true;
        let mut exits = Vec::new();
        for (index, branch) in branches.iter().enumerate() {
            let fork = (index + 1 < branches.len()).then(|| self.fork());
            branch.iter().for_each(|node| self.emit(node));
            if let Some(fork) = fork {
                exits.push(self.steps.len());
                self.steps.push(Step::Jump(0));
                self.land(fork);
            }
        }
        exits.into_iter().for_each(|exit| self.land(exit));
    }

    fn repeat(&mut self, body: &Node, min: u32, max: Option<u32>) {
        self.ambiguous |= matches!(body, Node::Group(..));
        (0..min).for_each(|_| self.emit(body));
        match (max, body) {
            (None, Node::Set(set)) => {
                self.spans_lines |= set.contains(b'\n');
                let choice = self.choice();
                self.steps.push(Step::Run { set: *set, choice });
            }
            (None, _) => {
                let fork = self.fork();
                self.emit(body);
                self.steps.push(Step::Jump(fork));
                self.land(fork);
            }
            (Some(max), _) => {
                let mut forks = Vec::new();
                for _ in min..max {
                    forks.push(self.fork());
                    self.emit(body);
                }
                forks.into_iter().for_each(|fork| self.land(fork));
            }
        }
    }
}
