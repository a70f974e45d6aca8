//! Writes the bitstream.

use crate::codes::Encoding::{self, *};
use crate::codes::{block, constant, entry, info, inst, metadata, name};

/// A record takes the first abbreviation with its code and its length. Only operands that always fit are `Fixed`.
type Abbreviations = &'static [(u32, &'static [Encoding])];

/// The code of the one record in the string table.
pub const BLOB: u32 = 1;
/// The bits of an entry's code, in every block.
const WIDTH: u32 = 4;
const NUMBER: Encoding = Variable(6);
const SMALL: Encoding = Variable(4);
/// The blocks of which there are many. Their abbreviations are defined once.
const FREQUENT: [u32; 3] = [block::FUNCTION, block::CONSTANTS, block::NAMES];

fn abbreviations(id: u32) -> Abbreviations {
    match id {
        block::FUNCTION => &[
            (inst::LOAD, &[NUMBER, NUMBER, SMALL, Fixed(1)]),
            (inst::LOCATION, &[Variable(8), NUMBER, Variable(8), NUMBER]),
            (inst::STORE, &[NUMBER, NUMBER, SMALL, Fixed(1)]),
            (inst::GEP, &[Fixed(3), Array, NUMBER]),
            (inst::CALL, &[Array, NUMBER]),
            (inst::BR, &[Array, NUMBER]),
            (inst::SAME_LOCATION, &[]),
            (inst::CAST, &[NUMBER, NUMBER, Fixed(4)]),
            (inst::COMPARE, &[NUMBER, NUMBER, Fixed(6)]),
            (inst::BINARY, &[Array, NUMBER]),
            (inst::ALLOCA, &[NUMBER, NUMBER, Variable(8), Variable(8)]),
            (inst::DEBUG_PLAIN_VALUE, &[Array, Variable(8)]),
        ],
        block::CONSTANTS => &[
            (constant::INT, &[Variable(8)]),
            (constant::SET_TYPE, &[NUMBER]),
            (constant::NULL, &[]),
            (constant::STRING, &[Array, Fixed(8)]),
            (constant::C_STRING, &[Array, Fixed(8)]),
        ],
        block::NAMES => &[(name::VALUE, &[Variable(8), Array, Fixed(8)]), (name::BLOCK, &[NUMBER, Array, Fixed(8)])],
        block::STRING_TABLE => &[(BLOB, &[Blob])],
        block::METADATA => &[(metadata::STRINGS, &[NUMBER, NUMBER, Blob])],
        _ => &[],
    }
}

#[derive(Default)]
pub struct Writer {
    bytes: Vec<u8>,
    /// The bits that do not fill a word yet.
    pending: u64,
    pending_count: u32,
    /// Those of the innermost block.
    abbreviations: Abbreviations,
    /// How many blocks are open.
    depth: u32,
}

impl Writer {
    /// For the contents of a block, which [`Writer::insert_block`] then puts in its place.
    pub fn inside(id: u32) -> Writer {
        Writer { abbreviations: abbreviations(id), depth: 1, ..Writer::default() }
    }

    /// Up to 32 bits.
    #[inline(always)]
    pub fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.pending_count;
        self.pending_count += width;
        if self.pending_count >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            (self.pending, self.pending_count) = (self.pending >> 32, self.pending_count - 32);
        }
    }

    #[inline(always)]
    pub fn variable(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_count) % 32);
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        self.align();
        self.bytes
    }

    /// The contents of the block that this writer is inside.
    pub fn into_block(mut self) -> Vec<u8> {
        self.fixed(entry::END.into(), WIDTH);
        self.into_bytes()
    }

    fn block_header(&mut self, id: u32, words: usize) {
        self.fixed(entry::BLOCK.into(), if self.depth == 0 { 2 } else { WIDTH });
        self.variable(id.into(), 8);
        self.variable(WIDTH.into(), 4);
        self.align();
        self.fixed(words as u64, 32);
    }

    pub fn insert_block(&mut self, id: u32, contents: &[u8]) {
        self.block_header(id, contents.len() / 4);
        self.bytes.extend_from_slice(contents);
    }

    pub fn block<T>(&mut self, id: u32, fill: impl FnOnce(&mut Writer) -> T) -> T {
        self.block_header(id, 0);
        let (start, outer) = (self.bytes.len(), std::mem::replace(&mut self.abbreviations, abbreviations(id)));
        self.depth += 1;
        let result = fill(self);
        self.fixed(entry::END.into(), WIDTH);
        self.align();
        (self.abbreviations, self.depth) = (outer, self.depth - 1);
        let words = ((self.bytes.len() - start) / 4) as u32;
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
        result
    }

    pub fn share_abbreviations(&mut self) {
        self.block(block::INFO, |out| {
            for id in FREQUENT {
                out.record(info::SET_BLOCK, &[id.into()]);
                abbreviations(id).iter().for_each(|&(code, encodings)| out.define(code, encodings));
            }
        });
    }

    fn define(&mut self, code: u32, encodings: &[Encoding]) {
        self.fixed(entry::ABBREVIATION.into(), WIDTH);
        self.variable(encodings.len() as u64 + 1, 5);
        for &encoding in [Literal(code.into())].iter().chain(encodings) {
            // The lowest bit marks a literal.
            let (kind, argument) = match encoding {
                Literal(value) => {
                    self.fixed(1, 1);
                    self.variable(value, 8);
                    continue;
                }
                Fixed(width) => (1, Some(width)),
                Variable(width) => (2, Some(width)),
                Array => (3, None),
                Char6 => (4, None),
                Blob => (5, None),
            };
            self.fixed(kind << 1, 4);
            argument.into_iter().for_each(|width| self.variable(width.into(), 5));
        }
    }

    /// The record of the block's only abbreviation, which ends in a blob.
    pub fn blob(&mut self, ops: &[u64], blob: &[u8]) {
        let (code, encodings) = self.abbreviations[0];
        self.define(code, encodings);
        self.fixed(entry::FIRST_ABBREVIATED.into(), WIDTH);
        ops.iter().chain([&(blob.len() as u64)]).for_each(|&op| self.variable(op, 6));
        self.align();
        self.bytes.extend_from_slice(blob);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    #[inline]
    pub fn record(&mut self, code: u32, ops: &[u64]) {
        let fits = |&(own, encodings): &(u32, &[Encoding])| {
            own == code && (encodings.len() == ops.len() || matches!(encodings, [.., Array, _]))
        };
        let Some(index) = self.abbreviations.iter().position(fits) else {
            self.fixed(entry::RECORD.into(), WIDTH);
            self.variable(code.into(), 6);
            return self.array(ops, NUMBER);
        };
        self.fixed(u64::from(entry::FIRST_ABBREVIATED) + index as u64, WIDTH);
        let encodings = self.abbreviations[index].1;
        for (place, &encoding) in encodings.iter().enumerate() {
            match encoding {
                Fixed(width) => self.fixed(ops[place], width),
                Variable(width) => self.variable(ops[place], width),
                _ => return self.array(&ops[place..], encodings[place + 1]),
            }
        }
    }

    #[inline]
    fn array(&mut self, ops: &[u64], element: Encoding) {
        self.variable(ops.len() as u64, 6);
        match element {
            Fixed(width) => ops.iter().for_each(|&op| self.fixed(op, width)),
            Variable(width) => ops.iter().for_each(|&op| self.variable(op, width)),
            _ => unreachable!("the abbreviations have no other arrays"),
        }
    }

    /// A record that ends in a string.
    pub fn text(&mut self, code: u32, first: &[u64], text: &[u8]) {
        self.record(code, &first.iter().copied().chain(widened(text)).collect::<Vec<_>>());
    }
}

pub fn widened(text: &[u8]) -> impl Iterator<Item = u64> {
    text.iter().map(|&byte| byte.into())
}
