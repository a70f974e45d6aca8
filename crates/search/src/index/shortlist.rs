//! What an index tells about one query: the files that cannot match it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rustc_hash::FxHashSet;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocSet, InvertedIndexReader, SegmentReader, TERMINATED};

use super::archive::{self, Listings};
use super::{Fields, Index, IndexError, LONG_WORD, fingerprint, fingerprints, segments, stored};
use crate::Query;
use crate::folder::{Folder, Listing};
use crate::query::term::{Term, Word};

/// A wildcard that matches more words than this rules out nothing, since that would take longer than a scan.
const MAX_WORDS_READ: usize = 2000;

pub struct Shortlist {
    root: PathBuf,
    listings: Listings,
    ruled_out: FxHashSet<u64>,
}

impl Index {
    /// Fails if the index is of another version, or if a part that the query needs is damaged.
    pub fn shortlist(&self, query: &Query) -> Result<Shortlist, IndexError> {
        let (listings, archive) = archive::open(&self.file)?;
        let (fields, segments) = (Fields::new().0, segments(&tantivy::Index::open(archive)?)?);
        let mut ruled_out = FxHashSet::default();
        ruled_out.reserve(segments.iter().map(|segment| segment.max_doc() as usize).sum());
        for segment in &segments {
            let candidates = query.terms.iter().map(|term| candidates(segment, &fields, term));
            let candidates = candidates.collect::<tantivy::Result<Vec<_>>>()?;
            let is_ruled_out =
                |doc: usize| query.root.holds(&mut |term| (!candidates[term][doc]).then_some(false)) == Some(false);
            let documents = fingerprints(segment)?.into_iter().enumerate();
            ruled_out.extend(documents.filter(|entry| is_ruled_out(entry.0)).map(|entry| entry.1));
        }
        Ok(Shortlist { root: self.root.clone(), listings, ruled_out })
    }
}

/// Whether each document has all words of a term.
fn candidates(segment: &SegmentReader, fields: &Fields, term: &Term) -> tantivy::Result<Vec<bool>> {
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
    pub path: Vec<u8>,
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
        self.shortlist.listings.get(&fingerprint(&[&self.path, path].concat(), folder.status().ok()?)).cloned()
    }

    /// `path` leads from the index's root to the file.
    pub fn rules_out(&self, folder: &Folder, name: &[u8], path: &[u8]) -> bool {
        folder.status_of(name).is_ok_and(|status| self.shortlist.ruled_out.contains(&fingerprint(path, status)))
    }
}
