//! Building an index, or bringing it up to date. Only files that it does not know are read.

use std::sync::Mutex;
use std::sync::PoisonError;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tantivy::directory::OwnedBytes;
use tantivy::{IndexWriter, TantivyDocument, Term};

use super::archive::KnownFolder;
use super::{Fields, Index, IndexError, archive, fingerprint, fingerprints, segments, stored};
use crate::folder::{Entry, Status, names, open_within};
use crate::query::term::defined_names;
use crate::walk::{Buffer, Walk};
use crate::words::{fold, identifiers, is_binary, words};
use crate::{MAX_FILE_BYTES, symbols};

const WRITER_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Progress {
    /// All files of the tree.
    pub files: u64,
    /// Those that are new or have changed, and their size.
    pub new_files: u64,
    pub new_bytes: u64,
    pub bytes_read: u64,
}

/// Waits until a further write would give another status. False if that is not soon, as with a clock that is ahead.
fn await_settled(status: Status) -> bool {
    // Some file systems count in steps of two seconds. The others follow the kernel's tick.
    let step = Duration::from_millis(if status.changed % 10_000_000 == 0 { 2100 } else { 30 });
    let settled = UNIX_EPOCH + Duration::from_nanos(status.changed.max(0) as u64) + step;
    let wait = settled.duration_since(SystemTime::now()).unwrap_or_default();
    if !wait.is_zero() && wait <= step {
        std::thread::sleep(wait);
    }
    wait <= step
}

impl Index {
    /// What cannot be read is left out, so that each search tries it again and reports it.
    pub fn update(&self, report: impl Fn(Progress) + Sync) -> Result<Progress, IndexError> {
        let ((fields, schema), directory) = (Fields::new(), archive::unpack(&self.file).unwrap_or_default());
        let index = tantivy::Index::open_or_create(directory.clone(), schema)?;
        let mut gone = documents(&index)?;

        let (mut walk, mut folders, mut new) = (Walk::new(&self.root), Vec::new(), Vec::new());
        let (mut progress, mut key) = (Progress::default(), None);
        while let Some(visit) = walk.next(|folder, path| {
            key =
                Some(folder.status()?).filter(|&status| await_settled(status)).map(|status| fingerprint(path, status));
            folder.list()
        }) {
            let visit = match visit {
                Ok(visit) => visit,
                Err((path, error)) if path.is_empty() => return Err(error.into()),
                Err(_) => continue,
            };
            let mut indexed = Vec::new();
            for name in names(&visit.listing.files) {
                let (Ok(status), path) = (visit.folder.status_of(name), [&visit.path, name].concat()) else { continue };
                progress.files += 1;
                let current = fingerprint(&path, status);
                indexed.push(current);
                if !gone.remove(&current) {
                    (progress.new_files, progress.new_bytes) =
                        (progress.new_files + 1, progress.new_bytes + status.size);
                    new.push((path, status));
                }
            }
            indexed.sort_unstable();
            folders.push((visit.path.clone(), key, visit.listing.clone(), indexed));
            report(progress);
        }

        let mut writer: IndexWriter = index.writer(WRITER_BYTES)?;
        for fingerprint in gone {
            writer.delete_term(Term::from_field_u64(fields.fingerprint, fingerprint));
        }
        let progress = Mutex::new(progress);
        new.par_iter().try_for_each_init(Buffer::default, |buffer, (path, status)| {
            // If the file changes after its status was taken, the fingerprint never matches again.
            if await_settled(*status)
                && let Ok(Entry::File(file)) = open_within(&self.root, path)
                && let Ok(contents) = buffer.read(file, MAX_FILE_BYTES, |start| !is_binary(start))
                && let Ok(text) = inbounds_formats::readable(if is_binary(contents) { &[] } else { contents }, "")
            {
                writer.add_document(document(&fields, fingerprint(path, *status), &text))?;
            }
            let mut progress = progress.lock().unwrap_or_else(PoisonError::into_inner);
            progress.bytes_read += status.size;
            report(*progress);
            Ok::<(), IndexError>(())
        })?;
        writer.commit()?;
        writer.wait_merging_threads()?;

        let present = documents(&index)?;
        let folders = folders.into_iter().map(|(path, fingerprint, listing, files)| {
            let indexed = files.into_iter().filter(|file| present.contains(file)).flat_map(u64::to_be_bytes).collect();
            let [files, folders, indexed] = [listing.files, listing.folders, indexed].map(OwnedBytes::new);
            (path, KnownFolder { fingerprint, files, folders, indexed })
        });
        let mut files = index.directory().list_managed_files();
        files.extend(["meta.json", ".managed.json"].map(Into::into));
        archive::write(
            self,
            &folders.collect(),
            &directory,
            &Vec::from_iter(files.iter().filter_map(|name| name.to_str())),
        )?;
        Ok(progress.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

fn documents(index: &tantivy::Index) -> tantivy::Result<FxHashSet<u64>> {
    let mut all = FxHashSet::default();
    for segment in segments(index)? {
        all.extend(segment.doc_ids_alive().filter_map(fingerprints(&segment)?));
    }
    Ok(all)
}

fn document(fields: &Fields, fingerprint: u64, text: &[u8]) -> TantivyDocument {
    let (mut document, mut folded) = (TantivyDocument::new(), Vec::new());
    document.add_u64(fields.fingerprint, fingerprint);
    let mut names = FxHashSet::default();
    for word in words(text).map(|range| &text[range]).collect::<FxHashSet<_>>() {
        fold(word, &mut folded);
        document.add_bytes(fields.full, stored(&folded));
        names.extend(identifiers(word).map(|range| &word[range]));
    }
    names.into_iter().for_each(|name| document.add_bytes(fields.refs, stored(name)));
    let defined: FxHashSet<_> = symbols(text).iter().flat_map(defined_names).collect();
    defined.into_iter().for_each(|name| document.add_bytes(fields.defs, stored(name)));
    document
}
