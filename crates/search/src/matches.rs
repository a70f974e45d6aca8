//! What a search finds, and how OpenGrok shortens a line of it.

use std::ops::Range;
use std::path::PathBuf;

use bstr::ByteSlice;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct FileMatches {
    /// Relative to the root of the search, and empty if that is the file itself.
    pub path: PathBuf,
    /// Empty if the file matches only by its path, or by what it lacks.
    pub lines: Vec<Line>,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Line {
    /// From 1. An instruction of bitcode has 0.
    pub number: usize,
    /// Without the line's end, or a byte order mark.
    pub text: Vec<u8>,
    /// Bytes of `text`: in order, apart from each other, and never empty.
    pub matches: Vec<Range<usize>>,
    /// The function in which a pattern matched.
    pub function: Option<String>,
}

/// The part of a line that is shown.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Cut {
    /// Bytes of the line.
    pub range: Range<usize>,
    /// Whether `…` stands before that part, and whether after it.
    pub before: bool,
    pub after: bool,
}

const WIDTH: usize = 100;
/// How far before the middle of the matches a cut starts.
const LEAD: usize = 76;

impl Line {
    pub fn whole(&self) -> Cut {
        Cut { range: 0..self.text.len(), before: false, after: false }
    }

    /// At most 100 characters, ellipses included.
    pub fn cut(&self) -> Cut {
        let count = |bytes: &[u8]| bytes.chars().count();
        let text = &self.text[..];
        let length = count(text);
        if length <= WIDTH {
            return self.whole();
        }
        let leading = text.len() - text.trim_ascii_start().len();
        let trailing = text.len() - text.trim_ascii_end().len();
        let first = count(&text[..self.matches.first().map_or(0, |found| found.start)]);
        let last = count(&text[..self.matches.last().map_or(0, |found| found.end)]);
        let rest_fits = trailing + WIDTH - 1 + leading >= length + usize::from(leading > 0);
        let start = if last < WIDTH || rest_fits {
            leading
        } else {
            leading.max(first.min(first.midpoint(last).saturating_sub(LEAD)))
        };
        let offset = |characters| text.char_indices().nth(characters).map_or(text.len(), |found| found.0);
        let last_start = length - (WIDTH - 1);
        match start {
            0 => Cut { range: 0..offset(WIDTH - 1), before: false, after: true },
            _ if start >= last_start => Cut { range: offset(last_start)..text.len(), before: true, after: false },
            _ => Cut { range: offset(start)..offset(start + WIDTH - 2), before: true, after: true },
        }
    }

    /// The text of a cut in pieces, and whether each is a match.
    pub fn pieces(&self, cut: &Cut) -> impl Iterator<Item = (&[u8], bool)> {
        let Range { start, end } = cut.range;
        let edges = self.matches.iter().flat_map(|found| [found.start, found.end]).chain([end]);
        let pieces = edges.enumerate().scan(start, move |from, (index, edge)| {
            let to = edge.clamp(start, end);
            Some((&self.text[std::mem::replace(from, to)..to], index % 2 == 1))
        });
        pieces.filter(|piece| !piece.0.is_empty())
    }
}

/// The line of `text` around an offset, without its `\n`.
pub(crate) fn line_around(text: &[u8], offset: usize) -> Range<usize> {
    let start = memchr::memrchr(b'\n', &text[..offset]).map_or(0, |end| end + 1);
    start..memchr::memchr(b'\n', &text[offset..]).map_or(text.len(), |length| offset + length)
}

/// The first lines that hold these ranges of `text`, none of which spans lines.
pub(crate) fn lines_of(text: &[u8], mut ranges: Vec<Range<usize>>, most: usize) -> Vec<Line> {
    ranges.sort_unstable_by_key(|range| range.start);
    let mut ranges = ranges.into_iter().peekable();
    let (mut lines, mut number, mut counted) = (Vec::new(), 1, 0);
    while let Some(first) = ranges.peek().filter(|_| lines.len() < most) {
        let Range { start, end } = line_around(text, first.start);
        number += memchr::memchr_iter(b'\n', &text[counted..start]).count();
        counted = start;
        let line = text[start..end].strip_suffix(b"\r").unwrap_or(&text[start..end]);
        let mut matches: Vec<Range<usize>> = Vec::new();
        while let Some(range) = ranges.next_if(|range| range.start <= end) {
            let range = range.start - start..line.len().min(range.end - start);
            match matches.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ if range.is_empty() => {}
                _ => matches.push(range),
            }
        }
        lines.push(Line { number, text: line.to_vec(), matches, function: None });
    }
    lines
}
