//! A run of bytes in an index. Its blocks are read when they are first needed, and checked against their sums, so a
//! query reads little and no damage goes further than this file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use twox_hash::XxHash3_64;

const BLOCK_BYTES: usize = 32 << 10;

pub struct Part {
    /// Zero where a block is still unread.
    bytes: Vec<u8>,
    /// `None` for a part that was made in memory.
    source: Option<Source>,
}

struct Source {
    file: Arc<Mutex<File>>,
    start: u64,
    /// The sum of each block that is still unread.
    unread: Vec<Option<u64>>,
}

pub fn damaged() -> io::Error {
    io::Error::other("it is damaged or of another version")
}

pub fn block_sums(bytes: &[u8]) -> Vec<u64> {
    bytes.chunks(BLOCK_BYTES).map(XxHash3_64::oneshot).collect()
}

impl From<Vec<u8>> for Part {
    fn from(bytes: Vec<u8>) -> Part {
        Part { bytes, source: None }
    }
}

impl Part {
    pub fn in_file(file: Arc<Mutex<File>>, start: u64, length: usize, sums: Vec<u64>) -> Part {
        let unread = sums.into_iter().map(Some).collect();
        Part { bytes: vec![0; length], source: Some(Source { file, start, unread }) }
    }

    /// Gives fewer than `length` bytes where the part ends.
    pub fn read(&mut self, offset: usize, length: usize) -> io::Result<&[u8]> {
        let end = self.bytes.len().min(offset + length);
        if let Some(source) = &mut self.source {
            let blocks = self.bytes.chunks_mut(BLOCK_BYTES).enumerate();
            for (number, block) in blocks.take(end.div_ceil(BLOCK_BYTES)).skip(offset / BLOCK_BYTES) {
                source.load(number, block)?;
            }
        }
        self.bytes.get(offset..end).ok_or_else(damaged)
    }

    pub fn read_all(&mut self) -> io::Result<&[u8]> {
        self.read(0, self.bytes.len())
    }
}

impl Source {
    fn load(&mut self, number: usize, block: &mut [u8]) -> io::Result<()> {
        let Some(sum) = *self.unread.get(number).ok_or_else(damaged)? else { return Ok(()) };
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.start + (number * BLOCK_BYTES) as u64))?;
        file.read_exact(block)?;
        if XxHash3_64::oneshot(block) != sum {
            return Err(damaged());
        }
        self.unread[number] = None;
        Ok(())
    }
}
