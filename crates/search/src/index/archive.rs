//! An index on disk: one file with a version, a checksum, the listings of folders and tantivy's files.
//!
//! Being one file, it is replaced at once and needs no lock. Being checked whole, no damage reaches tantivy.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use tantivy::Directory;
use tantivy::directory::RamDirectory;
use twox_hash::XxHash3_64;

use super::IndexError;
use crate::folder::Listing;

/// Raise it when the layout changes, or what counts as a word or a definition.
const FORMAT: u32 = 1;

type Packed<'a> = (Vec<(u64, &'a [u8], &'a [u8])>, Vec<(&'a str, &'a [u8])>);

#[derive(Default)]
pub struct Archive {
    /// By the fingerprint of the folder.
    pub listings: FxHashMap<u64, Listing>,
    pub directory: RamDirectory,
}

fn header() -> String {
    format!("inbounds {} index {FORMAT}, {}\n", env!("CARGO_PKG_VERSION"), tantivy::version_string())
}

impl Archive {
    pub fn read(file: &Path) -> Result<Archive, IndexError> {
        let bytes = fs::read(file)?;
        let sealed = bytes.strip_prefix(header().as_bytes()).and_then(<[u8]>::split_first_chunk);
        let body = sealed.filter(|(sum, body)| u64::from_le_bytes(**sum) == XxHash3_64::oneshot(body));
        let packed: Option<Packed> = body.and_then(|(_, body)| postcard::from_bytes(body).ok());
        let (listings, files) = packed.ok_or_else(|| IndexError("it is damaged or of another version".into()))?;
        let directory = RamDirectory::create();
        files.into_iter().try_for_each(|(name, contents)| directory.atomic_write(Path::new(name), contents))?;
        let listing = |(key, files, folders): (u64, &[u8], &[u8])| {
            (key, Listing { files: files.into(), folders: folders.into() })
        };
        Ok(Archive { listings: listings.into_iter().map(listing).collect(), directory })
    }

    /// `names` are the files of the directory to keep.
    pub fn write(&self, file: &Path, names: impl Iterator<Item = PathBuf>) -> io::Result<()> {
        let files: Vec<_> = names.filter_map(|name| Some((self.directory.atomic_read(&name).ok()?, name))).collect();
        let packed: Packed = (
            self.listings.iter().map(|(&key, listing)| (key, &listing.files[..], &listing.folders[..])).collect(),
            files.iter().filter_map(|(contents, name)| Some((name.to_str()?, &contents[..]))).collect(),
        );
        let body = postcard::to_allocvec(&packed).map_err(|error| io::Error::other(error.to_string()))?;
        let folder = file.parent().unwrap_or(file);
        fs::create_dir_all(folder)?;
        let mut partial = tempfile::NamedTempFile::new_in(folder)?;
        let parts = [header().into_bytes(), XxHash3_64::oneshot(&body).to_le_bytes().into(), body];
        parts.iter().try_for_each(|part| partial.write_all(part))?;
        partial.persist(file)?;
        Ok(())
    }
}

/// A reader that starts no thread to watch for changes.
pub fn searcher(index: &tantivy::Index) -> tantivy::Result<tantivy::Searcher> {
    let reader: tantivy::IndexReader =
        index.reader_builder().reload_policy(tantivy::ReloadPolicy::Manual).try_into()?;
    Ok(reader.searcher())
}
