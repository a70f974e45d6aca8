//! A table that gives equal values one index. Reads take no lock.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

const SHARDS: usize = 16;

pub(crate) struct Interner<T> {
    entries: boxcar::Vec<T>,
    /// Each slot keeps 32 bits of its hash, so that growing never touches the entries.
    shards: [Mutex<HashTable<(u32, u32)>>; SHARDS],
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { entries: boxcar::Vec::new(), shards: Default::default() }
    }
}

impl<T> Interner<T> {
    #[inline]
    pub fn get(&self, index: u32) -> &T {
        &self.entries[index as usize]
    }

    pub fn len(&self) -> usize {
        self.entries.count()
    }

    /// Adds an entry that is equal to no other.
    pub fn push_distinct(&self, entry: T) -> u32 {
        self.entries.push(entry) as u32
    }

    pub fn intern_with(&self, key: impl Hash, is_same: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> u32 {
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let full = FxBuildHasher.hash_one(key);
        let hash = (full ^ full >> 32) as u32;
        let shard = &self.shards[(hash.wrapping_mul(0x9e37_79b9) >> 28) as usize % SHARDS];
        let mut table = shard.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(index, _)) = table.find(spread(hash), |&(index, other)| other == hash && is_same(self.get(index)))
        {
            return index;
        }
        let index = self.push_distinct(make());
        table.insert_unique(spread(hash), (index, hash), |&(_, hash)| spread(hash));
        index
    }

    pub fn intern(&self, entry: T) -> u32
    where
        T: Hash + Eq + Clone,
    {
        self.intern_with(&entry, |other| *other == entry, || entry.clone())
    }

    pub fn intern_slice<E: Hash + Eq + Clone>(&self, slice: &[E]) -> u32
    where
        T: Borrow<[E]> + for<'a> From<&'a [E]>,
    {
        self.intern_with(slice, |other| other.borrow() == slice, || slice.into())
    }
}
