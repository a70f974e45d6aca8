//! The bytes behind a `writeonly` or `initializes` parameter that have not yet been written through it.

use std::ops::Range;

use inbounds_ir::{Attr, AttrKind, AttrSetData};

/// Beyond this, all bytes count as written, so that an access takes constant time.
const MAX_RANGES: usize = 32;

/// By their addresses.
#[derive(Default)]
pub struct Unwritten {
    ranges: Vec<Range<u64>>,
    /// Whether the function has promised to write them all.
    must_be_written: bool,
}

impl Unwritten {
    pub fn new(address: u64, sets: &[&AttrSetData]) -> Unwritten {
        if let Some(Attr::Ranges(ranges)) = sets.iter().find_map(|set| set.get(AttrKind::Initializes)) {
            let place = |offset| address.wrapping_add_signed(offset);
            return Unwritten {
                ranges: ranges.iter().map(|&(low, high)| place(low)..place(high)).collect(),
                must_be_written: true,
            };
        }
        let is_write_only = sets.iter().any(|set| set.has(AttrKind::WriteOnly));
        Unwritten { ranges: is_write_only.then_some(0..u64::MAX).into_iter().collect(), must_be_written: false }
    }

    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    pub fn overlaps(&self, bytes: &Range<u64>) -> bool {
        self.ranges.iter().any(|range| range.start < bytes.end && bytes.start < range.end)
    }

    pub fn remove(&mut self, bytes: &Range<u64>) {
        if self.overlaps(bytes) {
            let rest =
                |range: &Range<u64>| [range.start..range.end.min(bytes.start), range.start.max(bytes.end)..range.end];
            self.ranges = self.ranges.iter().flat_map(rest).filter(|range| !range.is_empty()).collect();
        }
        if self.ranges.len() > MAX_RANGES {
            self.ranges.clear();
        }
    }

    /// The bytes that become `undef` when the function returns.
    pub fn neglected(&self) -> &[Range<u64>] {
        if self.must_be_written { &self.ranges } else { &[] }
    }
}
