//! The program's allocator: a free list for each size and thread, in front of the system's.
//!
//! A run makes millions of small, short-lived tables and then exits, so blocks are never merged or given back. The
//! fast allocators on offer are written in C.

#![expect(unsafe_code, reason = "an allocator hands out raw memory")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};

const GRAIN: usize = 16;
const LARGEST_BLOCK: usize = 512 << 10;
const CLASSES: usize = 57;
const HUGE_PAGE: usize = 2 << 20;
/// The command line and other short work fit into this much, and are spared clearing a huge page.
const FIRST_CHUNK: usize = 256 << 10;

static HAS_STARTED: AtomicBool = AtomicBool::new(false);
static KEEPS_BLOCKS: AtomicBool = AtomicBool::new(false);

/// Until this is called, each block comes from the system and goes back to it. There is no way back.
pub fn keep_freed_blocks() {
    KEEPS_BLOCKS.store(true, Ordering::SeqCst);
}

/// A block of the system's has the full size of its class, since it may join a free list later.
fn block_layout(size: usize) -> Layout {
    // SAFETY: the size is small, and the alignment is a power of two.
    unsafe { Layout::from_size_align_unchecked(size, GRAIN) }
}

struct Cache {
    /// The first free block of each size. A free block starts with the address of the next.
    free: [Cell<*mut u8>; CLASSES],
    /// What is left of the newest chunk.
    unused: Cell<(*mut u8, usize)>,
}

thread_local! {
    static CACHE: Cache = const {
        Cache { free: [const { Cell::new(null_mut()) }; CLASSES], unused: Cell::new((null_mut(), 0)) }
    };
}

/// The class of a request and the size of its blocks: four sizes for each power of two. `None` is left to the system.
#[inline]
fn class_of(layout: Layout) -> Option<(usize, usize)> {
    if layout.size() > LARGEST_BLOCK || layout.align() > GRAIN {
        return None;
    }
    let step_log = (layout.size().saturating_sub(1) | (4 * GRAIN)).ilog2() - 2;
    let steps = layout.size().div_ceil(1 << step_log);
    Some((4 * (step_log - GRAIN.ilog2()) as usize + steps, steps << step_log))
}

/// Asks for huge pages in a large block, which saves most page faults.
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if !block.is_null() && size >= block.align_offset(HUGE_PAGE) + HUGE_PAGE {
        // The range is widened to whole pages, so that the block stays one mapping and can be moved as one.
        let lead = block.addr() % 4096;
        // SAFETY: the advice changes no contents, and a failure leaves ordinary pages.
        unsafe { libc::madvise(block.wrapping_sub(lead).cast(), lead + size, libc::MADV_HUGEPAGE) };
    }
    block
}

impl Cache {
    fn carve(&self, size: usize) -> *mut u8 {
        if !KEEPS_BLOCKS.load(Ordering::Relaxed) {
            // SAFETY: the size is not zero.
            return unsafe { System.alloc(block_layout(size)) };
        }
        let (mut start, mut left) = self.unused.get();
        if left < size {
            left =
                if HAS_STARTED.swap(true, Ordering::Relaxed) || size > FIRST_CHUNK { HUGE_PAGE } else { FIRST_CHUNK };
            // SAFETY: the size is not zero, and the alignment is a power of two.
            start = advised(
                unsafe {
                    System.alloc(Layout::from_size_align_unchecked(left, if left == HUGE_PAGE { left } else { GRAIN }))
                },
                left,
            );
            if start.is_null() {
                return start;
            }
        }
        self.unused.set((start.wrapping_add(size), left - size));
        start
    }
}

pub struct Allocator;

// SAFETY: a block is in at most one free list, only while it is not in use. Chunks are never freed, so a block may
// join the list of another thread than the one that carved it. Sizes and addresses are multiples of `GRAIN`.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some((class, size)) = class_of(layout) else {
            return advised(unsafe { System.alloc(layout) }, layout.size());
        };
        CACHE.with(|cache| match cache.free[class].get() {
            block if block.is_null() => cache.carve(size),
            block => cache.free[class].replace(unsafe { block.cast::<*mut u8>().read() }),
        })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match class_of(layout) {
            Some((_, size)) if !KEEPS_BLOCKS.load(Ordering::Relaxed) => unsafe {
                System.dealloc(block, block_layout(size))
            },
            Some((class, _)) => {
                CACHE.with(|cache| unsafe { block.cast::<*mut u8>().write(cache.free[class].replace(block)) })
            }
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if class_of(layout).is_none() {
            return unsafe { System.alloc_zeroed(layout) };
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let new_layout = unsafe { Layout::from_size_align_unchecked(size, layout.align()) };
        match (class_of(layout), class_of(new_layout)) {
            (None, None) => advised(unsafe { System.realloc(block, layout, size) }, size),
            (old, new) if old == new => block,
            _ => unsafe {
                let moved = self.alloc(new_layout);
                if !moved.is_null() {
                    ptr::copy_nonoverlapping(block, moved, layout.size().min(size));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_class_has_one_size_that_fits() {
        let mut sizes = [0; CLASSES];
        for wanted in 1..=LARGEST_BLOCK {
            let (class, size) = class_of(Layout::from_size_align(wanted, 1).unwrap()).unwrap();
            assert!(size >= wanted && size.is_multiple_of(GRAIN) && [0, size].contains(&sizes[class]));
            sizes[class] = size;
        }
    }
}
