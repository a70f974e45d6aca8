//! An index on disk: one file with a version, a table of contents, and tantivy's files.
//!
//! Being one file, it is replaced at once and needs no lock. Each part that is read is checked against its sum, so no
//! damage reaches tantivy, and a query reads only the little that it needs.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{FileHandle, OwnedBytes, RamDirectory, WatchCallback, WatchHandle, WritePtr};
use tantivy::{Directory, HasLen};
use twox_hash::XxHash3_64;

/// Raise it when the layout changes, or what counts as a word or a definition.
const FORMAT: u32 = 2;
const BLOCK_BYTES: usize = 32 << 10;

/// The folders, and the name of each member with its length and the sums of its blocks.
type Table<'a> = (Vec<PackedFolder<'a>>, Vec<(&'a str, usize, Vec<u64>)>);
type PackedFolder<'a> = (&'a [u8], Option<u64>, &'a [u8], &'a [u8], &'a [u8]);

/// By their paths.
pub type Folders = FxHashMap<Vec<u8>, KnownFolder>;

pub struct KnownFolder {
    /// While the folder has this fingerprint, the listing holds.
    pub fingerprint: Option<u64>,
    /// Those of its [`crate::folder::Listing`].
    pub files: OwnedBytes,
    pub folders: OwnedBytes,
    /// The fingerprints of the files that are in the index, as big-endian numbers of 8 bytes, in order.
    pub indexed: OwnedBytes,
}

/// Tantivy's files, which can only be read.
#[derive(Clone, Debug)]
pub struct Archive(FxHashMap<PathBuf, Arc<Member>>);

#[derive(Debug)]
struct Member {
    file: Arc<Mutex<File>>,
    start: u64,
    length: usize,
    sums: Vec<u64>,
}

fn header() -> String {
    format!("inbounds {} index {FORMAT}, {}\n", env!("CARGO_PKG_VERSION"), tantivy::version_string())
}

fn damaged() -> io::Error {
    io::Error::other("it is damaged or of another version")
}

pub fn open(path: &Path) -> io::Result<(Folders, Archive)> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut take = |count: u64| {
        let mut bytes = Vec::with_capacity(count.min(size) as usize);
        (&mut file).take(count).read_to_end(&mut bytes).map(|_| bytes)
    };
    let version = take(header().len() as u64)?;
    let [length, sum] = [take(8)?, take(8)?].map(|bytes| u64::from_le_bytes(bytes.try_into().unwrap_or_default()));
    let table = Some(take(length)?).filter(|table| version == header().as_bytes() && XxHash3_64::oneshot(table) == sum);
    let table = OwnedBytes::new(table.ok_or_else(damaged)?);
    let (folders, members): Table = postcard::from_bytes(&table).map_err(|_| damaged())?;

    let (mut end, file) = (file.stream_position()?, Arc::new(Mutex::new(file)));
    let member = |(name, length, sums): (&str, usize, Vec<u64>)| {
        end += length as u64;
        (name.into(), Arc::new(Member { file: file.clone(), start: end - length as u64, length, sums }))
    };
    let archive = Archive(members.into_iter().map(member).collect());
    // Copying the lists out of the table would slow every search.
    let shared = |part: &[u8]| {
        let start = part.as_ptr().addr() - table.as_ptr().addr();
        table.slice(start..start + part.len())
    };
    let folder = |(path, fingerprint, files, folders, indexed): PackedFolder| {
        (
            path.into(),
            KnownFolder { fingerprint, files: shared(files), folders: shared(folders), indexed: shared(indexed) },
        )
    };
    if end == size { Ok((folders.into_iter().map(folder).collect(), archive)) } else { Err(damaged()) }
}

/// Checks all of an archive, and returns a copy that can be changed.
pub fn unpack(path: &Path) -> io::Result<RamDirectory> {
    let directory = RamDirectory::create();
    for (name, member) in open(path)?.1.0 {
        directory.atomic_write(&name, &member.read_bytes(0..member.length)?)?;
    }
    Ok(directory)
}

/// `names` are the files of the directory to keep.
pub fn write(index: &super::Index, folders: &Folders, directory: &RamDirectory, names: &[&str]) -> io::Result<()> {
    let read = |name: &str| directory.open_read(Path::new(name)).ok()?.read_bytes().ok();
    let members: Vec<_> = names.iter().filter_map(|&name| Some((name, read(name)?))).collect();
    let sums = |contents: &[u8]| contents.chunks(BLOCK_BYTES).map(XxHash3_64::oneshot).collect();
    let table: Table = (
        folders
            .iter()
            .map(|(path, known)| {
                (&path[..], known.fingerprint, &known.files[..], &known.folders[..], &known.indexed[..])
            })
            .collect(),
        members.iter().map(|(name, contents)| (*name, contents.len(), sums(contents))).collect(),
    );
    let table = postcard::to_allocvec(&table).map_err(|error| io::Error::other(error.to_string()))?;
    let folder = index.file.parent().unwrap_or(&index.file);
    fs::create_dir_all(folder)?;
    let name = index.partial_file();
    let _ = fs::remove_file(&name);
    let mut partial =
        tempfile::Builder::new().prefix(name.file_name().unwrap_or_default()).rand_bytes(0).tempfile_in(folder)?;
    let seal = [table.len() as u64, XxHash3_64::oneshot(&table)].map(u64::to_le_bytes);
    [header().as_bytes(), seal.as_flattened(), &table].into_iter().try_for_each(|part| partial.write_all(part))?;
    members.iter().try_for_each(|(_, contents)| partial.write_all(contents))?;
    partial.persist(&index.file)?;
    Ok(())
}

impl HasLen for Member {
    fn len(&self) -> usize {
        self.length
    }
}

impl FileHandle for Member {
    fn read_bytes(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        let first = range.start / BLOCK_BYTES;
        let start = first * BLOCK_BYTES;
        let mut bytes = vec![0; range.end.next_multiple_of(BLOCK_BYTES).min(self.length) - start];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.start + start as u64))?;
        file.read_exact(&mut bytes)?;
        if !bytes.chunks(BLOCK_BYTES).zip(&self.sums[first..]).all(|(block, &sum)| XxHash3_64::oneshot(block) == sum) {
            return Err(damaged());
        }
        Ok(OwnedBytes::new(bytes).slice(range.start - start..range.end - start))
    }
}

impl Directory for Archive {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        Ok(self.0.get(path).ok_or_else(|| OpenReadError::FileDoesNotExist(path.into()))?.clone())
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        let contents = self.open_read(path)?.read_bytes();
        contents.map(|contents| contents.to_vec()).map_err(|error| OpenReadError::wrap_io_error(error, path.into()))
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        Ok(self.0.contains_key(path))
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        Err(DeleteError::IoError { io_error: Arc::new(io::ErrorKind::Unsupported.into()), filepath: path.into() })
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        Err(OpenWriteError::wrap_io_error(io::ErrorKind::Unsupported.into(), path.into()))
    }

    fn atomic_write(&self, _: &Path, _: &[u8]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}
