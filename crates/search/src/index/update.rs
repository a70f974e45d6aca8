//! Building an index, or bringing it up to date. Only files that it does not know are read.

use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::archive::{self, KnownFolder};
use super::segment::{Segment, SegmentBuilder};
use super::{Index, IndexError, fingerprint};
use crate::MAX_FILE_BYTES;
use crate::folder::{Entry, Status, names, open_within};
use crate::walk::{Buffer, Walk};
use crate::words::is_binary;

/// How much a thread reads before it packs the words into a segment, which bounds its memory.
const BATCH_BYTES: u64 = 16 << 20;
/// The first segment is left alone until one file in this many has come or gone.
const FILES_PER_CHANGE: usize = 8;

/// A path from the index's root, and the status that the file had there.
type NewFile = (Vec<u8>, Status);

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
        let mut segments = archive::read_segments(&self.file).unwrap_or_default();
        let known = files_of(&segments);
        let mut present = FxHashSet::default();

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
                present.insert(current);
                if !known.contains(&current) {
                    progress.new_files += 1;
                    progress.new_bytes += status.size;
                    new.push((path, status));
                }
            }
            indexed.sort_unstable();
            folders.push((visit.path.clone(), key, visit.listing.clone(), indexed));
            report(progress);
        }

        let progress = Mutex::new(progress);
        let count_read = |bytes| {
            let mut progress = progress.lock().unwrap_or_else(PoisonError::into_inner);
            progress.bytes_read += bytes;
            report(*progress);
        };
        let added = batches(&new).into_par_iter().with_max_len(1).map(|batch| self.read_batch(batch, count_read));
        segments.extend(added.collect::<io::Result<Vec<_>>>()?);
        let mut segments = compact(segments, &present)?;

        let known = files_of(&segments);
        let folders = folders.into_iter().map(|(path, fingerprint, listing, files)| {
            let indexed = files.into_iter().filter(|file| known.contains(file)).flat_map(u64::to_be_bytes).collect();
            let [files, folders, indexed] = [listing.files, listing.folders, indexed].map(Bytes::from);
            (path, KnownFolder { fingerprint, files, folders, indexed })
        });
        archive::write(&self.file, &self.partial_file(), &folders.collect(), &mut segments)?;
        Ok(progress.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn read_batch(&self, files: &[NewFile], count_read: impl Fn(u64)) -> io::Result<Segment> {
        let mut builder = SegmentBuilder::default();
        let mut buffer = Buffer::default();
        for (path, status) in files {
            // If the file changes after its status was taken, the fingerprint never matches again.
            if await_settled(*status)
                && let Ok(Entry::File(file)) = open_within(&self.root, path)
                && let Ok(contents) = buffer.read(file, MAX_FILE_BYTES, |start| !is_binary(start))
                && let Ok(text) = inbounds_formats::readable(if is_binary(contents) { &[] } else { contents }, "")
            {
                builder.add_file(fingerprint(path, *status), &text);
            }
            count_read(status.size);
        }
        builder.finish()
    }
}

fn files_of(segments: &[Segment]) -> FxHashSet<u64> {
    segments.iter().flat_map(|segment| &segment.files).copied().collect()
}

fn batches(files: &[NewFile]) -> Vec<&[NewFile]> {
    let mut bytes = 0;
    let is_last = |(_, status): &NewFile| {
        bytes += status.size;
        let is_full = bytes >= BATCH_BYTES;
        if is_full {
            bytes = 0;
        }
        is_full
    };
    files.split_inclusive(is_last).collect()
}

/// Leaves at most two segments: a large one that is seldom rewritten, and one of the files that came after it.
fn compact(mut segments: Vec<Segment>, present: &FxHashSet<u64>) -> io::Result<Vec<Segment>> {
    let Some((first, later)) = segments.split_first() else { return Ok(segments) };
    let gone = first.files.iter().filter(|file| !present.contains(file)).count();
    let added: usize = later.iter().map(|segment| segment.files.len()).sum();
    let keeps_first = (gone + added) * FILES_PER_CHANGE <= first.files.len();
    let rest = segments.split_off(usize::from(keeps_first));
    if !rest.is_empty() {
        segments.push(Segment::merge(rest, present)?);
    }
    Ok(segments)
}
