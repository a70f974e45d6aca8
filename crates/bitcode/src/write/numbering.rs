//! A list that gives each distinct item a number.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use crate::Map;

pub struct Numbering<T> {
    ids: Map<T, u32>,
    pub items: Vec<T>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Numbering { ids: Map::default(), items: Vec::new() }
    }
}

impl<T: Copy + Eq + Hash> Numbering<T> {
    /// Whether the item is new.
    #[inline]
    pub fn add(&mut self, item: T) -> bool {
        let Entry::Vacant(entry) = self.ids.entry(item) else { return false };
        entry.insert(self.items.len() as u32);
        self.items.push(item);
        true
    }

    #[inline]
    pub fn has(&self, item: T) -> bool {
        self.ids.contains_key(&item)
    }

    #[inline]
    pub fn id(&self, item: T) -> u64 {
        self.ids[&item].into()
    }

    pub fn count(&self) -> u64 {
        self.items.len() as u64
    }

    pub fn clear(&mut self) {
        self.items.drain(..).for_each(|item| _ = self.ids.remove(&item));
    }

    pub fn sort_by_key<K: Ord>(&mut self, mut key: impl FnMut(T) -> K) {
        self.items.sort_by_cached_key(|&item| key(item));
        self.ids.extend(self.items.iter().copied().zip(0..));
    }
}
