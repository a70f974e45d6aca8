//! The bitstream: nested blocks of records, and the abbreviations that pack those.

use crate::codes::{CHAR6, Encoding, block, entry, info};
use crate::error::{Result, require};

/// Literal operands take no room in a record, so this bounds what a few bits can expand to.
const MAX_ABBREVIATION_LEN: u64 = 64;

/// Reads zeros beyond the end of the data. Its user compares the position with the end after each record.
struct Bits<'a> {
    data: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    /// At least the next 57 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let byte = self.position / 8;
        let word = match self.data.get(byte..byte + 8).and_then(<[u8]>::first_chunk) {
            Some(bytes) => u64::from_le_bytes(*bytes),
            None => last_word(self.data, byte),
        };
        word >> (self.position % 8)
    }

    /// Up to 32 bits.
    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    /// Bits beyond the 64th are lost.
    #[inline(always)]
    fn variable(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        let (mut value, mut shift) = (chunk & (more - 1), 0);
        while chunk & more != 0 && shift < 64 {
            shift += width - 1;
            chunk = self.fixed(width);
            value |= (chunk & (more - 1)).unbounded_shl(shift);
        }
        value
    }

    #[inline(always)]
    fn scalar(&mut self, encoding: Encoding) -> u64 {
        match encoding {
            Encoding::Literal(value) => value,
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Variable(width) => self.variable(width),
            _ => CHAR6[self.fixed(6) as usize].into(),
        }
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }
}

#[cold]
fn last_word(data: &[u8], start: usize) -> u64 {
    data.iter().skip(start).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// Empty if no record may use it.
type Abbreviation = Box<[Encoding]>;

/// Where the contents of a block are, in bits.
#[derive(Clone, Copy)]
pub struct Span {
    pub id: u32,
    width: u32,
    pub start: usize,
    pub end: usize,
}

/// The data, and the abbreviations that all blocks of a kind start with.
pub struct Stream<'a> {
    data: &'a [u8],
    /// What each block of such definitions holds, and where it starts. It applies from there to the next one.
    shared: Vec<(usize, [Vec<Abbreviation>; 32])>,
}

pub enum Entry {
    End,
    /// The reader is already behind it.
    Block(Span),
    /// The record's code. Its operands are in the buffer.
    Record(u32),
}

pub struct BlockReader<'a> {
    bits: Bits<'a>,
    span: Span,
    shared: &'a [Abbreviation],
    own: Vec<Abbreviation>,
    /// Where the last entry starts.
    pub start: usize,
    /// The bytes of the last record that had any.
    pub blob: &'a [u8],
}

impl<'a> Stream<'a> {
    pub fn new(data: &'a [u8]) -> Stream<'a> {
        Stream { data, shared: Default::default() }
    }

    /// The outermost blocks, which follow the magic number. Archives may pad them.
    pub fn top_blocks(&self) -> Result<Vec<Span>> {
        let mut reader = self.open(Span { id: u32::MAX, width: 2, start: 32, end: self.data.len() * 8 });
        let mut spans = Vec::new();
        while reader.bits.position + 64 < reader.span.end && reader.bits.peek() & 3 == entry::BLOCK.into() {
            if let Entry::Block(span) = reader.next(&mut Vec::new())? {
                spans.push(span);
            }
        }
        let rest = self.data.get(reader.bits.position / 8..).unwrap_or_default();
        require!(!rest.starts_with(crate::codes::MAGIC), "the file holds several modules");
        Ok(spans)
    }

    pub fn open(&self, span: Span) -> BlockReader<'_> {
        let in_effect = self.shared[..self.shared.partition_point(|entry| entry.0 < span.start)].last();
        let shared = in_effect.and_then(|entry| entry.1.get(span.id as usize)).map_or(&[][..], Vec::as_slice);
        let bits = Bits { data: self.data, position: span.start };
        BlockReader { bits, span, shared, own: Vec::new(), start: span.start, blob: &[] }
    }

    /// Calls `visit` with the code and the operands of each record, and skips inner blocks.
    #[inline]
    pub fn each_record(&self, span: Span, mut visit: impl FnMut(u32, Ops, &BlockReader) -> Result) -> Result {
        let (mut reader, mut ops) = (self.open(span), Vec::with_capacity(64));
        loop {
            match reader.next(&mut ops)? {
                Entry::End => return Ok(()),
                Entry::Block(_) => {}
                Entry::Record(code) => visit(code, Ops(&ops), &reader).map_err(|error| error.at(reader.start))?,
            }
        }
    }

    /// Takes in the block that defines abbreviations for other blocks. Such blocks must come in their order.
    pub fn learn(&mut self, span: Span) -> Result {
        debug_assert_eq!(span.id, block::INFO);
        let bits = Bits { data: self.data, position: span.start };
        let mut reader = BlockReader { bits, span, shared: &[], own: Vec::new(), start: span.start, blob: &[] };
        let (mut ops, mut target) = (Vec::new(), usize::MAX);
        let mut table: [Vec<Abbreviation>; 32] = Default::default();
        loop {
            let entry = reader.next(&mut ops)?;
            let defined = std::mem::take(&mut reader.own);
            if let Some(shared) = table.get_mut(target) {
                shared.extend(defined);
            }
            match (entry, &*ops) {
                (Entry::End, _) => break,
                (Entry::Record(info::SET_BLOCK), &[id, ..]) => target = id as usize,
                _ => {}
            }
        }
        self.shared.push((span.start, table));
        Ok(())
    }
}

impl BlockReader<'_> {
    #[inline]
    pub fn next(&mut self, ops: &mut Vec<u64>) -> Result<Entry> {
        self.entry(ops).map_err(|error| error.at(self.start))
    }

    #[inline]
    fn entry(&mut self, ops: &mut Vec<u64>) -> Result<Entry> {
        ops.clear();
        loop {
            self.start = self.bits.position;
            let found = match self.bits.fixed(self.span.width) as u32 {
                entry::END => {
                    self.bits.align();
                    require!(self.bits.position >= self.span.end, "a block ends before its stated length");
                    Entry::End
                }
                entry::BLOCK => Entry::Block(self.inner_block()?),
                entry::ABBREVIATION => {
                    self.abbreviation()?;
                    continue;
                }
                entry::RECORD => {
                    let mut bits = Bits { ..self.bits };
                    let (code, len) = (bits.variable(6), bits.variable(6));
                    let len = room(&bits, self.span, len, 6)?;
                    ops.extend((0..len).map(|_| bits.variable(6)));
                    self.bits = bits;
                    Entry::Record(code as u32)
                }
                id => Entry::Record(self.abbreviated((id - entry::FIRST_ABBREVIATED) as usize, ops)?),
            };
            require!(self.bits.position <= self.span.end, "a record runs past the end of its block");
            return Ok(found);
        }
    }

    fn inner_block(&mut self) -> Result<Span> {
        let (id, width) = (self.bits.variable(8), self.bits.variable(4));
        require!((2..=32).contains(&width), "a block has codes of {width} bits");
        self.bits.align();
        let (words, start) = (self.bits.fixed(32), self.bits.position);
        let fits = words <= (self.span.end.saturating_sub(start) / 32) as u64;
        require!(fits, "a block of {} bytes is cut short", words * 4);
        self.bits.position += words as usize * 32;
        Ok(Span { id: id.try_into().unwrap_or(u32::MAX), width: width as u32, start, end: self.bits.position })
    }

    fn abbreviation(&mut self) -> Result {
        use Encoding::*;
        let len = self.bits.variable(5);
        require!(len > 0 && room(&self.bits, self.span, len, 4).is_ok(), "an abbreviation has {len} operands");
        let encoding = |_| {
            if self.bits.fixed(1) == 1 {
                return Ok(Literal(self.bits.variable(8)));
            }
            Ok(match self.bits.fixed(3) {
                kind @ (1 | 2) => match (kind, self.bits.variable(5)) {
                    (_, 0) => Literal(0),
                    (1, width @ ..=32) => Fixed(width as u32),
                    (2, width @ 2..=32) => Variable(width as u32),
                    (_, width) => return Err(format!("an abbreviation has an operand of {width} bits").into()),
                },
                3 => Array,
                4 => Char6,
                5 => Blob,
                kind => return Err(format!("an abbreviation has the unknown encoding {kind}").into()),
            })
        };
        let encodings: Abbreviation = (0..len).map(encoding).collect::<Result<_>>()?;
        let before_array = encodings.iter().take_while(|encoding| !matches!(encoding, Array)).count();
        let is_usable = len <= MAX_ABBREVIATION_LEN
            && !matches!(encodings[0], Array | Blob)
            && matches!(encodings[before_array..], [] | [Array, Fixed(_) | Variable(_) | Char6]);
        // As in LLVM, only a record that uses it is at fault. Zig defines one with two arrays.
        self.own.push(if is_usable { encodings } else { Abbreviation::default() });
        Ok(())
    }

    #[inline]
    fn abbreviated(&mut self, index: usize, ops: &mut Vec<u64>) -> Result<u32> {
        let found = self.shared.get(index).or_else(|| self.own.get(index - self.shared.len()));
        let encodings = found.ok_or("a record uses an abbreviation that is not defined")?;
        let (&first, rest) = encodings.split_first().ok_or("a record uses a malformed or overlong abbreviation")?;
        let mut bits = Bits { ..self.bits };
        let code = bits.scalar(first);
        for &encoding in rest {
            match encoding {
                Encoding::Array => {
                    let (len, element) = (bits.variable(6), encodings[encodings.len() - 1]);
                    let elements = 0..room(&bits, self.span, len, 1)?;
                    match element {
                        Encoding::Fixed(width) => ops.extend(elements.map(|_| bits.fixed(width))),
                        Encoding::Variable(width) => ops.extend(elements.map(|_| bits.variable(width))),
                        _ => ops.extend(elements.map(|_| bits.scalar(Encoding::Char6))),
                    }
                    break;
                }
                Encoding::Blob => {
                    let len = bits.variable(6);
                    bits.align();
                    let (start, len) = (bits.position / 8, room(&bits, self.span, len, 8)?);
                    self.blob = bits.data.get(start..start + len).unwrap_or_default();
                    bits.position += len * 8;
                    bits.align();
                }
                scalar => ops.push(bits.scalar(scalar)),
            }
        }
        self.bits = bits;
        Ok(code as u32)
    }
}

/// `count`, if the rest of the block can hold so many items of `width` bits.
#[inline(always)]
fn room(bits: &Bits, span: Span, count: u64, width: usize) -> Result<usize> {
    let fits = count <= (span.end.saturating_sub(bits.position) / width) as u64;
    if fits { Ok(count as usize) } else { Err("a record is longer than the rest of its block".into()) }
}

/// The strings of a blob that starts with their lengths, and has their bytes from `offset` on.
pub fn split_strings<'a>(blob: &'a [u8], count: u64, offset: u64, mut visit: impl FnMut(&'a [u8])) -> Result {
    let (lengths, mut text) = blob.split_at_checked(offset as usize).ok_or("the strings start beyond their blob")?;
    require!(count <= lengths.len() as u64 * 8 / 6, "there are more strings than lengths");
    let mut bits = Bits { data: lengths, position: 0 };
    for _ in 0..count {
        visit(text.split_off(..bits.variable(6) as usize).ok_or("a string ends beyond its blob")?);
    }
    Ok(())
}

/// The operands of a record that have not been read yet.
#[derive(Clone, Copy)]
pub struct Ops<'a>(pub &'a [u64]);

impl<'a> Ops<'a> {
    #[inline(always)]
    pub fn next(&mut self) -> Result<u64> {
        self.optional().ok_or_else(|| "a record has too few operands".into())
    }

    #[inline(always)]
    pub fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    /// For an operand that old releases lack.
    #[inline(always)]
    pub fn or_zero(&mut self) -> u64 {
        self.optional().unwrap_or(0)
    }

    #[inline(always)]
    pub fn has_more(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn take(&mut self, count: u64) -> Result<Ops<'a>> {
        Ok(Ops(self.0.split_off(..count as usize).ok_or("a record has too few operands")?))
    }

    /// The operands that follow their own count.
    pub fn counted(&mut self) -> Result<Ops<'a>> {
        let count = self.next()?;
        self.take(count)
    }

    pub fn bytes(self) -> Vec<u8> {
        self.0.iter().map(|&op| op as u8).collect()
    }

    /// The entry of `table` that the next operand numbers.
    #[inline(always)]
    pub fn pick<T: Copy>(&mut self, table: &[T], what: &str) -> Result<T> {
        pick(table, self.next()?, what)
    }
}

#[inline(always)]
pub fn pick<T: Copy>(table: &[T], index: u64, what: &str) -> Result<T> {
    table.get(index as usize).copied().ok_or_else(|| unknown(what, index))
}

/// As [`pick`], where 0 is none and the entries count from 1.
#[inline]
pub fn pick_optional<T: Copy>(table: &[T], number: u64, what: &str) -> Result<Option<T>> {
    number.checked_sub(1).map(|index| pick(table, index, what)).transpose()
}

#[cold]
#[inline(never)]
pub fn unknown(what: &str, index: u64) -> crate::Error {
    format!("there is no {what} {index}").into()
}

/// A record that is kept for later.
pub struct Record {
    pub code: u32,
    pub ops: Box<[u64]>,
    pub start: usize,
}

#[test]
fn a_malformed_abbreviation_is_a_fault_only_where_it_is_used() {
    // As values with their widths: two arrays of bytes after the code 1.
    let array_of_bytes = [(3 << 1, 4), (1 << 1, 4), (8, 5)];
    let definition =
        [&[(entry::ABBREVIATION, 4), (5, 5), (1, 1), (1, 8)][..], &array_of_bytes, &array_of_bytes].concat();
    for (next, is_valid) in [(entry::END, true), (entry::FIRST_ABBREVIATED, false)] {
        let fields = definition.iter().copied().chain([(next, 4)]);
        let bits = fields.rfold(0u64, |bits, (value, width)| bits << width | u64::from(value));
        let data = bits.to_le_bytes();
        let outcome = Stream::new(&data).each_record(Span { id: 8, width: 4, start: 0, end: 64 }, |_, _, _| Ok(()));
        assert_eq!(outcome.is_ok(), is_valid);
    }
}
