//! A list for each of some handles, all in one table.

use std::ops::Range;

use inbounds_ir::Handle;

pub struct Lists<T> {
    starts: Vec<u32>,
    pub items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// The items of one key keep their order.
    pub fn group<K: Handle>(key_count: usize, pairs: &[(K, T)]) -> Lists<T> {
        let mut starts = vec![0; key_count + 2];
        pairs.iter().for_each(|(key, _)| starts[key.index() + 2] += 1);
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs {
            let next = &mut starts[key.index() + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        Lists { starts, items }
    }

    #[inline]
    pub fn range(&self, key: impl Handle) -> Range<usize> {
        self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize
    }

    #[inline]
    pub fn of(&self, key: impl Handle) -> &[T] {
        &self.items[self.range(key)]
    }
}
