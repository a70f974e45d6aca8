//! What an index tells about one query: the files that cannot match it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use fst::{IntoStreamer, Streamer};
use rustc_hash::FxHashSet;

use super::archive::{self, Folders};
use super::segment::{LONG_WORD, Segment, read_dictionary, read_postings, stored};
use super::{Index, IndexError, fingerprint};
use crate::Query;
use crate::folder::{Folder, Listing};
use crate::query::term::{Field, Term, Word};

/// A wildcard that matches more words than this rules out nothing, since that would take longer than a scan.
const MAX_WORDS_READ: usize = 2000;

pub struct Shortlist {
    root: PathBuf,
    folders: Folders,
    /// The fingerprints of the indexed files that may match.
    candidates: FxHashSet<u64>,
}

impl Index {
    /// Fails if the index is of another version, or if a part that the query needs is damaged.
    pub fn shortlist(&self, query: &Query) -> Result<Shortlist, IndexError> {
        let (folders, segments) = archive::open(&self.file)?;
        let mut candidates = FxHashSet::default();
        for mut segment in segments {
            let has_words = query.terms.iter().map(|term| has_words(&mut segment, term));
            let has_words = has_words.collect::<io::Result<Vec<_>>>()?;
            for (number, &file) in segment.files.iter().enumerate() {
                // A term is false if one of its words is missing, and otherwise unknown.
                let verdict = query.root.holds(&mut |term| if has_words[term][number] { None } else { Some(false) });
                if verdict != Some(false) {
                    candidates.insert(file);
                }
            }
        }
        Ok(Shortlist { root: self.root.clone(), folders, candidates })
    }
}

/// Whether each file may have all words of a term.
fn has_words(segment: &mut Segment, term: &Term) -> io::Result<Vec<bool>> {
    let mut has_all = vec![true; segment.files.len()];
    let (field, words) = match term.field {
        Field::Uses => (Field::Full, &term.words_of_name()),
        field => (field, &term.words),
    };
    let Some(field) = segment.field(field) else { return Ok(has_all) };
    let dictionary = read_dictionary(&mut field.dictionary)?;
    for word in words {
        let Some(offsets) = look_up(&dictionary, word) else { continue };
        let mut has_word = vec![false; has_all.len()];
        for offset in offsets {
            for file in read_postings(&mut field.postings, offset)? {
                has_word[file as usize] = true;
            }
        }
        has_all.iter_mut().zip(has_word).for_each(|(has_all, has_word)| *has_all &= has_word);
    }
    Ok(has_all)
}

/// Where the postings of the matching words are. `None` if there are too many.
fn look_up(dictionary: &fst::Map<&[u8]>, word: &Word) -> Option<Vec<u64>> {
    let prefix = match word {
        Word::Exact(exact) => return Some(Vec::from_iter(dictionary.get(stored(exact)))),
        Word::Like { prefix, .. } => prefix,
    };
    let mut offsets = Vec::from_iter(dictionary.get(LONG_WORD));
    let mut stream = dictionary.range().ge(prefix).into_stream();
    while let Some((key, offset)) = stream.next()
        && key.starts_with(prefix)
    {
        if word.accepts(key) {
            offsets.push(offset);
        }
        if offsets.len() > MAX_WORDS_READ {
            return None;
        }
    }
    Some(offsets)
}

/// A shortlist, as it applies to a search of one folder.
pub(crate) struct Scoped<'a> {
    shortlist: &'a Shortlist,
    /// From the index's root to that folder.
    path: Vec<u8>,
}

impl Shortlist {
    pub(crate) fn within(&self, folder: &Path) -> Option<Scoped<'_>> {
        let folder = fs::canonicalize(folder).ok()?;
        let steps = folder.strip_prefix(&self.root).ok()?.iter();
        Some(Scoped {
            shortlist: self,
            path: steps.flat_map(|step| [step.as_encoded_bytes(), b"/"].concat()).collect(),
        })
    }
}

impl Scoped<'_> {
    /// The listing of a folder that has not changed. `path` is relative to the folder of the search.
    pub fn listing(&self, folder: &Folder, path: &[u8]) -> Option<Listing> {
        let path = [&self.path, path].concat();
        let known = self.shortlist.folders.get(&path)?;
        (known.fingerprint == Some(fingerprint(&path, folder.status().ok()?)))
            .then(|| Listing { files: known.files.to_vec(), folders: known.folders.to_vec() })
    }

    /// A test of whether the file of a name in that folder cannot match.
    pub fn sieve(&self, folder: &Folder, path: &[u8]) -> Option<impl FnMut(&[u8]) -> bool> {
        let mut path = [&self.path, path].concat();
        let (known, length) = (self.shortlist.folders.get(&path)?, path.len());
        Some(move |name: &[u8]| {
            path.truncate(length);
            path.extend_from_slice(name);
            folder.status_of(name).map(|status| fingerprint(&path, status)).is_ok_and(|found| {
                !self.shortlist.candidates.contains(&found)
                    && known
                        .indexed
                        .as_chunks()
                        .0
                        .binary_search_by_key(&found, |&bytes| u64::from_be_bytes(bytes))
                        .is_ok()
            })
        })
    }
}
