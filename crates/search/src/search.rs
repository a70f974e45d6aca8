//! Searching a tree: batches of files go to the pool, and their results are reported in the order of the walk.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};

use bstr::ByteSlice;

use crate::folder::{Folder, names};
use crate::index::Scoped;
use crate::walk::{Buffer, MAX_FILE_BYTES, Visit, Walk};
use crate::words::is_binary;
use crate::{FileMatches, Line, Pattern, Query, Shortlist};

const BATCH_FILES: usize = 128;
/// A batch that has read this much hands back the rest of its files.
const BATCH_BYTES: u64 = 2 << 20;
const BATCHES_PER_THREAD: usize = 8;
/// Each holds its folder open, and a process may have as few as 256 descriptors.
const MAX_BATCHES: usize = 96;

/// A search stops at the first file that would take it over one of these.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Files and folders that are looked at, read or not.
    pub files: u64,
    /// Bytes that are read.
    pub bytes: u64,
    /// Lines that are reported. A file without any counts as one.
    pub results: usize,
}

impl Budget {
    pub const UNLIMITED: Budget = Budget { files: u64::MAX, bytes: u64::MAX, results: usize::MAX };
}

/// With both a query and a pattern, the query chooses the files and the pattern their lines.
#[derive(Debug)]
pub struct Goal {
    pub query: Option<Query>,
    pub pattern: Option<Pattern>,
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub budget: Budget,
    /// What an index says about the query. Without it, every file is read.
    pub shortlist: Option<&'a Shortlist>,
    /// What `path:` sees before the path of a file within the root.
    pub path_prefix: &'a Path,
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    Found(&'a FileMatches),
    /// A file or a folder could not be searched. The path is as in [`FileMatches`].
    Failed(&'a Path, &'a io::Error),
    /// Bitcode, or a text in which a pattern might have matched, is not valid IR.
    Invalid(&'a Path, &'a str),
}

#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Summary {
    /// Files and folders that were looked at.
    pub files: u64,
    /// Bytes that were read.
    pub bytes: u64,
    /// Lines that were reported, and files without any.
    pub results: usize,
    /// Whether the budget or the caller ended the search early.
    pub is_cut_short: bool,
}

/// Searches a folder or a file. Links within a folder are not followed, and names that start with `.` are skipped.
pub fn search(goal: &Goal, root: &Path, options: &Options, report: impl FnMut(Event) -> ControlFlow<()>) -> Summary {
    let mut prefix = options.path_prefix.as_os_str().as_encoded_bytes().to_vec();
    let is_folder = fs::metadata(root).is_ok_and(|metadata| metadata.is_dir());
    if is_folder && !prefix.is_empty() && !prefix.ends_with(b"/") {
        prefix.push(b'/');
    }
    let shortlist = options.shortlist.and_then(|shortlist| shortlist.within(root));
    let job = Job { goal, is_folder, shortlist, budget: options.budget, prefix, is_over: AtomicBool::new(false) };
    let mut tally = Tally { budget: options.budget, summary: Summary::default(), report };
    let flow = if is_folder {
        job.search_folder(root, &mut tally)
    } else {
        tally.add(&mut job.search_file(File::open(root), &job.prefix, &mut Buffer::default()))
    };
    Summary { is_cut_short: flow.is_break(), ..tally.summary }
}

struct Job<'a> {
    goal: &'a Goal,
    is_folder: bool,
    shortlist: Option<Scoped<'a>>,
    budget: Budget,
    prefix: Vec<u8>,
    is_over: AtomicBool,
}

/// What came of one file, and of the files before it that needed no reading.
#[derive(Default)]
struct Outcome {
    files: u64,
    bytes: u64,
    found: Option<FileMatches>,
    failure: Option<(PathBuf, io::Error)>,
    fault: Option<(PathBuf, String)>,
}

struct Batch {
    visit: Arc<Visit>,
    /// Bytes of the folder's list of files.
    names: Range<usize>,
}

enum Slot {
    Waiting(Batch),
    Running(Receiver<(Vec<Outcome>, Vec<Batch>)>),
    Done(Outcome),
}

impl Batch {
    fn split(visit: &Arc<Visit>, range: Range<usize>, files: usize) -> impl Iterator<Item = Batch> {
        let mut start = range.start;
        std::iter::from_fn(move || {
            let length: usize =
                names(&visit.listing.files[start..range.end]).take(files).map(|name| name.len() + 1).sum();
            start += length;
            (length > 0).then(|| Batch { visit: visit.clone(), names: start - length..start })
        })
    }
}

impl Job<'_> {
    fn search_folder(&self, root: &Path, tally: &mut Tally<impl FnMut(Event) -> ControlFlow<()>>) -> ControlFlow<()> {
        let window = MAX_BATCHES.min(BATCHES_PER_THREAD * rayon::current_num_threads());
        let (mut walk, mut slots) = (Walk::new(root), VecDeque::new());
        let list = |folder: &Folder, path: &[u8]| {
            self.shortlist.as_ref().and_then(|known| known.listing(folder, path)).map_or_else(|| folder.list(), Ok)
        };
        rayon::in_place_scope_fifo(|scope| {
            loop {
                while slots.len() < window
                    && let Some(next) = walk.next(list)
                {
                    let failure = match next {
                        Ok(visit) => {
                            let batches = Batch::split(&visit, 0..visit.listing.files.len(), BATCH_FILES);
                            slots.extend(batches.map(Slot::Waiting));
                            None
                        }
                        Err((path, error)) => Some((path.to_path_lossy().into_owned(), error)),
                    };
                    slots.push_back(Slot::Done(Outcome { files: 1, failure, ..Outcome::default() }));
                }
                for slot in slots.iter_mut().take(window).filter(|slot| matches!(slot, Slot::Waiting(_))) {
                    let (sender, receiver) = mpsc::sync_channel(1);
                    if let Slot::Waiting(batch) = std::mem::replace(slot, Slot::Running(receiver)) {
                        scope.spawn_fifo(move |_| drop(sender.send(self.search_batch(&batch))));
                    }
                }
                let (mut outcomes, rest) = match slots.pop_front() {
                    Some(Slot::Running(receiver)) => wait(&receiver).unwrap_or_default(),
                    Some(Slot::Done(outcome)) => (vec![outcome], Vec::new()),
                    _ => return ControlFlow::Continue(()),
                };
                if outcomes.iter_mut().try_for_each(|outcome| tally.add(outcome)).is_break() {
                    self.is_over.store(true, Ordering::Relaxed);
                    return ControlFlow::Break(());
                }
                rest.into_iter().rev().for_each(|batch| slots.push_front(Slot::Waiting(batch)));
            }
        })
    }

    /// The outcomes, and batches of the files that are left.
    fn search_batch(&self, batch: &Batch) -> (Vec<Outcome>, Vec<Batch>) {
        let visit = &*batch.visit;
        let (mut outcomes, mut buffer) = (Vec::new(), Buffer::default());
        let mut sieve = self.shortlist.as_ref().and_then(|known| known.sieve(&visit.folder, &visit.path));
        let mut path = [&self.prefix[..], &visit.path].concat();
        let folder_length = path.len();
        let (mut start, mut bytes, mut unread) = (batch.names.start, 0, 0);
        for name in names(&visit.listing.files[batch.names.clone()]) {
            if bytes > BATCH_BYTES || self.is_over.load(Ordering::Relaxed) {
                break;
            }
            start += name.len() + 1;
            path.truncate(folder_length);
            path.extend_from_slice(name);
            if (self.goal.pattern.is_some() && !Pattern::admits_path(&path))
                || self.goal.query.as_ref().is_some_and(|query| !query.admits_path(&path))
                || sieve.as_mut().is_some_and(|rules_out| rules_out(name))
            {
                unread += 1;
                continue;
            }
            let mut outcome = self.search_file(visit.folder.file(name), &path, &mut buffer);
            // A file that went away during the search is none to report.
            outcome.failure.take_if(|(_, error)| error.kind() == ErrorKind::NotFound);
            outcome.files += std::mem::take(&mut unread);
            bytes = outcome.bytes.saturating_add(bytes);
            outcomes.push(outcome);
        }
        outcomes.push(Outcome { files: unread, ..Outcome::default() });
        let rest = Batch::split(&batch.visit, start..batch.names.end, outcomes.len().div_ceil(4));
        (outcomes, rest.collect())
    }

    /// `path` has the prefix.
    fn search_file(&self, file: io::Result<File>, path: &[u8], buffer: &mut Buffer) -> Outcome {
        let relative = || path[self.prefix.len()..].to_path_lossy().into_owned();
        let is_wanted = |start: &[u8]| self.goal.pattern.is_some() || !is_binary(start);
        let mut outcome = Outcome { files: 1, ..Outcome::default() };
        match file.and_then(|file| buffer.read(file, self.budget.bytes, is_wanted)) {
            Ok(contents) if !self.is_folder && !is_wanted(contents) => {
                outcome.failure = Some((relative(), io::Error::other("it is neither text nor bitcode")));
            }
            Ok(contents) => {
                outcome.bytes = contents.len() as u64;
                match self.lines(path, contents) {
                    Ok(lines) => outcome.found = lines.map(|lines| FileMatches { path: relative(), lines }),
                    Err(fault) => outcome.fault = Some((relative(), fault.message)),
                }
            }
            Err(error) if error.kind() == ErrorKind::FileTooLarge && self.budget.bytes < MAX_FILE_BYTES => {
                outcome.bytes = u64::MAX;
            }
            Err(error) => outcome.failure = Some((relative(), error)),
        }
        outcome
    }

    /// `None` if the file does not match. No binary file matches a query alone.
    fn lines(&self, path: &[u8], contents: &[u8]) -> Result<Option<Vec<Line>>, inbounds_formats::Fault> {
        let most = self.budget.results.saturating_add(1);
        let name = path.to_str_lossy();
        if let Some(query) = &self.goal.query {
            if is_binary(contents) {
                return Ok(None);
            }
            let shown = if self.goal.pattern.is_some() { 0 } else { most };
            let lines = query.lines(path, &inbounds_formats::readable(contents, &name)?, shown);
            if lines.is_none() || self.goal.pattern.is_none() {
                return Ok(lines);
            }
        }
        let Some(pattern) = &self.goal.pattern else { return Ok(None) };
        let contents = inbounds_encoding::to_utf8(contents);
        if self.is_folder && !pattern.may_match(&contents) {
            return Ok(None);
        }
        Ok(Some(pattern.lines(&name, &contents, most)?).filter(|lines| !lines.is_empty()))
    }
}

/// A thread of the pool works while it waits: it may be the only one.
fn wait<T>(receiver: &Receiver<T>) -> Option<T> {
    loop {
        match receiver.try_recv() {
            Ok(result) => return Some(result),
            Err(_) if rayon::yield_now() == Some(rayon::Yield::Executed) => {}
            Err(_) => return receiver.recv().ok(),
        }
    }
}

/// Charges outcomes to the budget in their order, so that where a search stops does not depend on timing.
struct Tally<F> {
    budget: Budget,
    summary: Summary,
    report: F,
}

impl<F: FnMut(Event) -> ControlFlow<()>> Tally<F> {
    fn add(&mut self, outcome: &mut Outcome) -> ControlFlow<()> {
        let Tally { budget, summary, report } = self;
        if outcome.files > budget.files - summary.files || outcome.bytes > budget.bytes - summary.bytes {
            return ControlFlow::Break(());
        }
        summary.files += outcome.files;
        summary.bytes += outcome.bytes;
        if let Some((path, error)) = &outcome.failure {
            report(Event::Failed(path, error))?;
        }
        if let Some((path, fault)) = &outcome.fault {
            report(Event::Invalid(path, fault))?;
        }
        let Some(found) = &mut outcome.found else { return ControlFlow::Continue(()) };
        let (room, count) = (budget.results - summary.results, found.lines.len().max(1));
        found.lines.truncate(room);
        summary.results += count.min(room);
        if room > 0 {
            report(Event::Found(found))?;
        }
        if count > room { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
