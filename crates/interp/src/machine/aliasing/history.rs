//! Earlier accesses to an object, by the bytes that they touched.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The bytes whose accesses are listed together, one bit for each.
const CHUNK: usize = 64;

/// What a new access is to an earlier one nearby.
pub enum Relation {
    /// They must not touch the same byte.
    Conflicts,
    /// The new one conflicts with all that the earlier one does.
    Supersedes,
    /// The earlier one can conflict with nothing any more.
    Expired,
    Unrelated,
}

pub struct History<T> {
    chunks: FxHashMap<usize, SmallVec<[(u64, T); 2]>>,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        History { chunks: FxHashMap::default() }
    }
}

impl<T: Copy + PartialEq> History<T> {
    /// Adds an access, and returns an earlier one to the same bytes that it conflicts with.
    pub fn add(&mut self, bytes: &Range<usize>, access: T, mut relate: impl FnMut(&T) -> Relation) -> Option<T> {
        let mut conflict = None;
        for chunk in bytes.start / CHUNK..bytes.end.div_ceil(CHUNK) {
            let low = bytes.start.saturating_sub(chunk * CHUNK);
            let high = (bytes.end - chunk * CHUNK).min(CHUNK);
            let mut touched = u64::MAX >> (CHUNK - (high - low)) << low;
            let new_bytes = touched;
            let entries = self.chunks.entry(chunk).or_default();
            entries.retain(|(earlier_bytes, earlier)| {
                if *earlier == access {
                    touched |= *earlier_bytes;
                    return false;
                }
                match relate(earlier) {
                    Relation::Conflicts if *earlier_bytes & new_bytes != 0 => conflict = Some(*earlier),
                    Relation::Supersedes => *earlier_bytes &= !new_bytes,
                    Relation::Expired => return false,
                    Relation::Conflicts | Relation::Unrelated => {}
                }
                *earlier_bytes != 0
            });
            entries.push((touched, access));
        }
        conflict
    }
}
