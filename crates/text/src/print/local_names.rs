//! The printed name of each value and block of one function.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use inbounds_ir::{Function, Value};

use super::output::Output;

/// Where a name is in `LocalNames::text`.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    len: u32,
}

#[derive(Default)]
pub struct LocalNames {
    text: Output,
    /// For arguments, then blocks, then instructions.
    spans: Vec<Span>,
    first_block: usize,
    first_inst: usize,
    taken: HashTable<Span>,
    hasher: foldhash::fast::RandomState,
}

impl LocalNames {
    pub fn of(function: &Function) -> LocalNames {
        let mut names = LocalNames::default();
        names.assign(function);
        names
    }

    #[inline]
    fn place(&self, value: Value) -> usize {
        match (value.as_inst(), value.as_block()) {
            (Some(inst), _) => self.first_inst + inst.index(),
            (_, Some(block)) => self.first_block + block.index(),
            _ => value.as_arg().unwrap_or(usize::MAX),
        }
    }

    /// Numbers the unnamed values. Of the values that share a name, the first keeps it and the others get a suffix.
    pub fn assign(&mut self, function: &Function) {
        self.first_block = function.arg_count();
        self.first_inst = self.first_block + function.block_capacity();
        self.text.clear();
        self.spans.clear();
        self.spans.resize(self.first_inst + function.inst_capacity(), Span::default());
        // Clearing costs as much as the table is large.
        if self.taken.capacity() > 4 * self.spans.len().max(64) {
            self.taken = HashTable::new();
        }
        self.taken.clear();

        let (mut next_number, mut duplicates) = (0u32, Vec::new());
        let mut visit = |value: Value| match function.name(value) {
            [] => {
                let (place, start) = (self.place(value), self.text.len() as u32);
                self.text.byte(b'%');
                self.text.number(next_number);
                self.spans[place] = Span { start, len: self.text.len() as u32 - start };
                next_number += 1;
            }
            name if self.claim(value, name) => {}
            _ => duplicates.push(value),
        };
        (0..function.arg_count()).map(Value::arg).for_each(&mut visit);
        for block in function.blocks() {
            visit(block.into());
            for inst in function.insts(block).filter(|&inst| !function.result_type(inst).is_void()) {
                visit(inst.into());
            }
        }

        let (mut suffix, mut candidate) = (0u32, Output::default());
        for value in duplicates {
            loop {
                suffix += 1;
                candidate.clear();
                candidate.bytes(function.name(value));
                candidate.number(suffix);
                if self.claim(value, candidate.as_bytes()) {
                    break;
                }
            }
        }
        // Room for `Output::prefix_of` to read past the last name.
        self.text.bytes(&[0; 16]);
    }

    /// Gives `value` a name, unless another value has it.
    fn claim(&mut self, value: Value, name: &[u8]) -> bool {
        let start = self.text.len() as u32;
        self.text.byte(b'%');
        self.text.name(name);
        let span = Span { start, len: self.text.len() as u32 - start };
        let text = |span: &Span| &self.text.as_bytes()[span.start as usize..][..span.len as usize];
        let hash = |span: &Span| self.hasher.hash_one(text(span));
        let hashbrown::hash_table::Entry::Vacant(entry) =
            self.taken.entry(hash(&span), |other| text(other) == text(&span), hash)
        else {
            return false;
        };
        entry.insert(span);
        let place = self.place(value);
        self.spans[place] = span;
        true
    }

    /// Writes the name with its `%`.
    #[inline]
    pub fn write(&self, value: Value, out: &mut Output) {
        match self.spans.get(self.place(value)) {
            Some(&Span { start, len: len @ 1.. }) => {
                out.prefix_of(&self.text.as_bytes()[start as usize..], len as usize)
            }
            _ => out.text("<badref>"),
        }
    }

    pub fn get(&self, value: Value) -> &[u8] {
        let Span { start, len } = self.spans[self.place(value)];
        &self.text.as_bytes()[start as usize..][..len as usize]
    }
}
