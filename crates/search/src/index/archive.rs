//! An index on disk: one file with a version, a table of contents, and the parts of its segments.
//!
//! Being one file, it is replaced at once and needs no lock.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use rustc_hash::FxHashMap;
use twox_hash::XxHash3_64;

use super::part::{Part, block_sums, damaged};
use super::segment::{FieldIndex, Segment};

/// Raise it when the layout changes, or what counts as a word or a definition.
const FORMAT: u32 = 3;

/// The folders, the files of each segment, and the length and the sums of each part.
type Table<'a> = (Vec<PackedFolder<'a>>, Vec<Vec<u64>>, Vec<(usize, Vec<u64>)>);
type PackedFolder<'a> = (&'a [u8], Option<u64>, &'a [u8], &'a [u8], &'a [u8]);

/// By their paths.
pub type Folders = FxHashMap<Vec<u8>, KnownFolder>;

pub struct KnownFolder {
    /// While the folder has this fingerprint, the listing holds.
    pub fingerprint: Option<u64>,
    /// Those of its [`crate::folder::Listing`].
    pub files: Bytes,
    pub folders: Bytes,
    /// The fingerprints of the files that are in the index, as big-endian numbers of 8 bytes, in order.
    pub indexed: Bytes,
}

fn header() -> String {
    format!("inbounds {} index {FORMAT}\n", env!("CARGO_PKG_VERSION"))
}

fn read_table(file: &mut File, size: u64) -> io::Result<Bytes> {
    let mut take = |count: u64| {
        let mut bytes = Vec::with_capacity(count.min(size) as usize);
        (&mut *file).take(count).read_to_end(&mut bytes).map(|_| bytes)
    };
    if take(header().len() as u64)? != header().as_bytes() {
        return Err(damaged());
    }
    let [length, sum] = [take(8)?, take(8)?].map(|bytes| u64::from_le_bytes(bytes.try_into().unwrap_or_default()));
    let table = take(length)?;
    if XxHash3_64::oneshot(&table) == sum { Ok(table.into()) } else { Err(damaged()) }
}

/// Reads only the table of contents.
pub fn open(path: &Path) -> io::Result<(Folders, Vec<Segment>)> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    let table = read_table(&mut file, size)?;
    let (folders, segment_files, parts): Table = postcard::from_bytes(&table).map_err(|_| damaged())?;
    let mut start = file.stream_position()?;
    if start + parts.iter().map(|part| part.0 as u64).sum::<u64>() != size {
        return Err(damaged());
    }

    let file = Arc::new(Mutex::new(file));
    let mut parts = parts.into_iter();
    let mut next_part = || -> io::Result<Part> {
        let (length, sums) = parts.next().ok_or_else(damaged)?;
        let part = Part::in_file(file.clone(), start, length, sums);
        start += length as u64;
        Ok(part)
    };
    let mut next_field = || io::Result::Ok(FieldIndex { dictionary: next_part()?, postings: next_part()? });
    let mut segments = Vec::new();
    for files in segment_files {
        segments.push(Segment { files, fields: [next_field()?, next_field()?, next_field()?] });
    }

    let unpack = |(path, fingerprint, files, folders, indexed): PackedFolder| {
        // Copying the lists out of the table would slow every search.
        let [files, folders, indexed] = [files, folders, indexed].map(|list| table.slice_ref(list));
        (path.into(), KnownFolder { fingerprint, files, folders, indexed })
    };
    Ok((folders.into_iter().map(unpack).collect(), segments))
}

/// The contents of all parts, in the order of the file.
fn read_parts(segments: &mut [Segment]) -> io::Result<Vec<&[u8]>> {
    let fields = segments.iter_mut().flat_map(|segment| &mut segment.fields);
    fields.flat_map(|field| [field.dictionary.read_all(), field.postings.read_all()]).collect()
}

/// Reads and checks all of an archive.
pub fn read_segments(path: &Path) -> io::Result<Vec<Segment>> {
    let (_, mut segments) = open(path)?;
    read_parts(&mut segments)?;
    Ok(segments)
}

/// The file is called `partial` until it is complete.
pub fn write(path: &Path, partial: &Path, folders: &Folders, segments: &mut [Segment]) -> io::Result<()> {
    let mut table = Table::default();
    for (path, known) in folders {
        table.0.push((path, known.fingerprint, &known.files, &known.folders, &known.indexed));
    }
    table.1 = segments.iter().map(|segment| segment.files.clone()).collect();
    let parts = read_parts(segments)?;
    table.2 = parts.iter().map(|part| (part.len(), block_sums(part))).collect();
    let table = postcard::to_allocvec(&table).map_err(io::Error::other)?;
    let seal = [table.len() as u64, XxHash3_64::oneshot(&table)].map(u64::to_le_bytes);

    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let _ = fs::remove_file(partial);
    let name = partial.file_name().unwrap_or_default();
    let mut file = tempfile::Builder::new().prefix(name).rand_bytes(0).tempfile_in(folder)?;
    for bytes in [header().as_bytes(), seal.as_flattened(), &table].into_iter().chain(parts) {
        file.write_all(bytes)?;
    }
    file.persist(path)?;
    Ok(())
}
