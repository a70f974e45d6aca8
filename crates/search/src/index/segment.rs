//! An inverted index of some files: for each field, a sorted dictionary of words, and the files that have each word.
//!
//! A segment never changes. New files make new segments, and merging drops the files that are gone.

use std::collections::BTreeMap;
use std::io;

use fst::Streamer;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::part::{Part, damaged};
use crate::query::term::{Field, defined_names};
use crate::symbols::symbols;
use crate::words::{fold, identifiers, words};

/// Longer words are all stored as `LONG_WORD`, which any wildcard may match.
const LONGEST_WORD: usize = 255;
pub const LONG_WORD: &[u8] = b"\n";
/// The most bytes that postcard takes for a `u32`.
const VARINT_BYTES: usize = 5;

pub fn stored(word: &[u8]) -> &[u8] {
    if word.len() > LONGEST_WORD { LONG_WORD } else { word }
}

/// The place of a file in [`Segment::files`].
pub type FileNumber = u32;

pub struct Segment {
    /// The fingerprint of each file.
    pub files: Vec<u64>,
    /// For `full:`, `refs:` and `defs:`.
    pub fields: [FieldIndex; 3],
}

pub struct FieldIndex {
    /// An [`fst::Map`] from each word to the offset of its list in `postings`.
    pub dictionary: Part,
    /// Lists of file numbers, each number as its distance from the one before.
    pub postings: Part,
}

pub fn read_dictionary(part: &mut Part) -> io::Result<fst::Map<&[u8]>> {
    fst::Map::new(part.read_all()?).map_err(|_| damaged())
}

pub fn read_postings(part: &mut Part, offset: u64) -> io::Result<Vec<FileNumber>> {
    let offset = offset as usize;
    let count: u32 = postcard::from_bytes(part.read(offset, VARINT_BYTES)?).map_err(|_| damaged())?;
    let bytes = part.read(offset, (count as usize + 1) * VARINT_BYTES)?;
    let mut files: Vec<FileNumber> = postcard::from_bytes(bytes).map_err(|_| damaged())?;
    for at in 1..files.len() {
        files[at] += files[at - 1];
    }
    Ok(files)
}

impl Segment {
    /// `None` for paths, which are not indexed.
    pub fn field(&mut self, field: Field) -> Option<&mut FieldIndex> {
        let [full, refs, defs] = &mut self.fields;
        match field {
            Field::Full => Some(full),
            Field::Refs => Some(refs),
            Field::Defs => Some(defs),
            Field::Uses | Field::Path => None,
        }
    }

    /// One segment of the files in `segments` whose fingerprints are in `kept`.
    pub fn merge(segments: Vec<Segment>, kept: &FxHashSet<u64>) -> io::Result<Segment> {
        let mut files = Vec::new();
        let mut new_numbers = Vec::new();
        let mut sources: [Vec<FieldIndex>; 3] = Default::default();
        for segment in segments {
            let mut numbers = vec![None; segment.files.len()];
            for (number, file) in numbers.iter_mut().zip(segment.files) {
                if kept.contains(&file) {
                    *number = Some(files.len() as FileNumber);
                    files.push(file);
                }
            }
            new_numbers.push(numbers);
            for (list, field) in sources.iter_mut().zip(segment.fields) {
                list.push(field);
            }
        }
        let merged = sources.into_par_iter().map(|fields| merge_field(fields, &new_numbers));
        let fields = merged.collect::<io::Result<Vec<_>>>()?.try_into().map_err(|_| damaged())?;
        Ok(Segment { files, fields })
    }
}

fn merge_field(mut sources: Vec<FieldIndex>, new_numbers: &[Vec<Option<FileNumber>>]) -> io::Result<FieldIndex> {
    let mut dictionaries = Vec::new();
    let mut postings = Vec::new();
    for source in &mut sources {
        dictionaries.push(read_dictionary(&mut source.dictionary)?);
        postings.push(&mut source.postings);
    }
    let mut writer = FieldWriter::new();
    let mut union = dictionaries.iter().collect::<fst::map::OpBuilder>().union();
    while let Some((word, entries)) = union.next() {
        let mut files = Vec::new();
        for entry in entries {
            let old_numbers = read_postings(postings[entry.index], entry.value)?;
            files.extend(old_numbers.into_iter().filter_map(|old| new_numbers[entry.index][old as usize]));
        }
        if !files.is_empty() {
            writer.add(word, files)?;
        }
    }
    writer.finish()
}

struct FieldWriter {
    dictionary: fst::MapBuilder<Vec<u8>>,
    postings: Vec<u8>,
}

impl FieldWriter {
    fn new() -> FieldWriter {
        FieldWriter { dictionary: fst::MapBuilder::memory(), postings: Vec::new() }
    }

    /// Words must come in order.
    fn add(&mut self, word: &[u8], mut files: Vec<FileNumber>) -> io::Result<()> {
        files.sort();
        files.dedup();
        for at in (1..files.len()).rev() {
            files[at] -= files[at - 1];
        }
        self.dictionary.insert(word, self.postings.len() as u64).map_err(io::Error::other)?;
        self.postings = postcard::to_extend(&files, std::mem::take(&mut self.postings)).map_err(io::Error::other)?;
        Ok(())
    }

    fn finish(self) -> io::Result<FieldIndex> {
        let dictionary = self.dictionary.into_inner().map_err(io::Error::other)?;
        Ok(FieldIndex { dictionary: dictionary.into(), postings: self.postings.into() })
    }
}

type Occurrences = FxHashMap<Box<[u8]>, Vec<FileNumber>>;

#[derive(Default)]
pub struct SegmentBuilder {
    files: Vec<u64>,
    /// As they are written. Each is folded and split into identifiers once, at the end.
    words: Occurrences,
    definitions: Occurrences,
}

impl SegmentBuilder {
    pub fn add_file(&mut self, fingerprint: u64, text: &[u8]) {
        let file = self.files.len() as FileNumber;
        self.files.push(fingerprint);
        let record = |occurrences: &mut Occurrences, word: &[u8]| match occurrences.get_mut(word) {
            Some(files) if files.last() == Some(&file) => {}
            Some(files) => files.push(file),
            None => drop(occurrences.insert(word.into(), vec![file])),
        };
        for range in words(text) {
            record(&mut self.words, &text[range]);
        }
        for name in symbols(text).iter().flat_map(defined_names) {
            record(&mut self.definitions, name);
        }
    }

    pub fn finish(self) -> io::Result<Segment> {
        type Sorted = BTreeMap<Vec<u8>, Vec<FileNumber>>;
        let add = |field: &mut Sorted, word: &[u8], files: &[FileNumber]| {
            field.entry(stored(word).into()).or_default().extend_from_slice(files);
        };
        let [mut full, mut refs, mut defs] = <[Sorted; 3]>::default();
        let mut folded = Vec::new();
        for (word, files) in self.words {
            fold(&word, &mut folded);
            add(&mut full, &folded, &files);
            for range in identifiers(&word) {
                add(&mut refs, &word[range], &files);
            }
        }
        for (name, files) in self.definitions {
            add(&mut defs, &name, &files);
        }
        let write = |field: Sorted| {
            let mut writer = FieldWriter::new();
            for (word, files) in field {
                writer.add(&word, files)?;
            }
            writer.finish()
        };
        Ok(Segment { files: self.files, fields: [write(full)?, write(refs)?, write(defs)?] })
    }
}
