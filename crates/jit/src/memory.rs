//! Pages from the kernel.

use std::io;
use std::ops::Range;

pub const PAGE: usize = 4096;

/// There is no way to ask for both writing and executing.
#[derive(Clone, Copy)]
pub enum Access {
    Read = libc::PROT_READ as isize,
    Write = (libc::PROT_READ | libc::PROT_WRITE) as isize,
    Execute = (libc::PROT_READ | libc::PROT_EXEC) as isize,
}

/// Starts as writable zeros.
pub struct Pages {
    mapping: Range<usize>,
    start: usize,
    size: usize,
}

impl Pages {
    pub fn new(size: usize, align: usize) -> io::Result<Pages> {
        let size = size.next_multiple_of(PAGE);
        let length = size + align.saturating_sub(PAGE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the kernel chooses addresses that nothing else has.
        let mapped = unsafe { libc::mmap(std::ptr::null_mut(), length, Access::Write as i32, flags, -1, 0) };
        if mapped == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let first = mapped as usize;
        Ok(Pages { mapping: first..first + length, start: first.next_multiple_of(align), size })
    }

    pub fn start(&self) -> usize {
        self.start
    }

    /// # Safety
    /// The pages are writable, and no code in them has run.
    pub unsafe fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the range is mapped, and only this borrows it.
        unsafe { std::slice::from_raw_parts_mut(self.start as *mut u8, self.size) }
    }

    /// `offsets` starts at a page.
    pub fn protect(&mut self, offsets: Range<usize>, access: Access) -> io::Result<()> {
        assert!(offsets.end <= self.size || offsets.is_empty());
        // SAFETY: the range is within the mapping, of which nothing is borrowed.
        let fails = !offsets.is_empty()
            && unsafe { libc::mprotect((self.start + offsets.start) as _, offsets.len(), access as i32) } != 0;
        if fails { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is this one's own.
        unsafe { libc::munmap(self.mapping.start as _, self.mapping.len()) };
    }
}
