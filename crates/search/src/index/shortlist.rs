//! What an index tells about one query: the files that cannot match it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rustc_hash::FxHashSet;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocSet, InvertedIndexReader, SegmentReader, TERMINATED};

use super::archive::{self, Folders};
use super::{Fields, Index, IndexError, LONG_WORD, fingerprint, fingerprints, segments, stored};
use crate::Query;
use crate::folder::{Folder, Listing};
use crate::query::term::{Term, Word};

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
        let (folders, archive) = archive::open(&self.file)?;
        let (fields, segments) = (Fields::new().0, segments(&tantivy::Index::open(archive)?)?);
        let mut candidates = FxHashSet::default();
        for segment in &segments {
            let has_words = query.terms.iter().map(|term| has_words(segment, &fields, term));
            let has_words = has_words.collect::<tantivy::Result<Vec<_>>>()?;
            let may_match = |&doc: &u32| {
                query.root.holds(&mut |term| (!has_words[term][doc as usize]).then_some(false)) != Some(false)
            };
            candidates.extend((0..segment.max_doc()).filter(may_match).filter_map(fingerprints(segment)?));
        }
        Ok(Shortlist { root: self.root.clone(), folders, candidates })
    }
}

/// Whether each document has all words of a term.
fn has_words(segment: &SegmentReader, fields: &Fields, term: &Term) -> tantivy::Result<Vec<bool>> {
    let mut has_all = vec![true; segment.max_doc() as usize];
    let Some(field) = fields.of(term.field) else { return Ok(has_all) };
    let words = segment.inverted_index(field)?;
    for word in &term.words {
        let mut has_word = vec![false; has_all.len()];
        for_each_document(&words, word, segment.max_doc(), |doc| has_word[doc as usize] = true)?;
        has_all.iter_mut().zip(has_word).for_each(|(has_all, has_word)| *has_all &= has_word);
    }
    Ok(has_all)
}

fn for_each_document(
    words: &InvertedIndexReader,
    word: &Word,
    count: u32,
    mut visit: impl FnMut(u32),
) -> io::Result<()> {
    let visit_all = |info: &_, visit: &mut dyn FnMut(u32)| {
        let mut postings = words.read_postings_from_terminfo(info, IndexRecordOption::Basic)?;
        while postings.doc() != TERMINATED {
            visit(postings.doc());
            postings.advance();
        }
        Ok::<(), io::Error>(())
    };
    let exact = match word {
        Word::Exact(exact) => stored(exact),
        Word::Like { prefix, .. } => {
            let mut stream = words.terms().range().ge(prefix).into_stream()?;
            let mut read = 0;
            while stream.advance() && stream.key().starts_with(prefix) {
                if word.accepts(stream.key()) {
                    read += 1;
                    if read > MAX_WORDS_READ {
                        (0..count).for_each(visit);
                        return Ok(());
                    }
                    visit_all(stream.value(), &mut visit)?;
                }
            }
            LONG_WORD
        }
    };
    words.terms().get(exact)?.map_or(Ok(()), |info| visit_all(&info, &mut visit))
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
