//! Scattered pages of a file, mapped side by side at a chosen address.

use super::PAGE_SIZE;
use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Projection {
    address: usize,
    len: usize,
    protection: libc::c_int,
    is_private: AtomicBool,
}

impl Projection {
    /// Answers `None` if the addresses are taken, or the kernel's pages are larger than ours.
    /// Writing never changes the file: it faults, or copies the page if `is_writable`.
    pub fn new(
        file: &File,
        address: usize,
        runs: &[Range<usize>],
        is_writable: bool,
    ) -> Option<Self> {
        let protection = libc::PROT_READ | if is_writable { libc::PROT_WRITE } else { 0 };
        let len = runs.iter().map(Range::len).sum();
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the first mapping replaces nothing, and the later ones only parts of it.
        unsafe {
            if libc::sysconf(libc::_SC_PAGESIZE) != PAGE_SIZE as libc::c_long {
                return None;
            }
            let start = libc::mmap(address as _, len, libc::PROT_NONE, flags, -1, 0);
            let this = (start != libc::MAP_FAILED).then(|| Self {
                address: start as usize,
                len,
                protection,
                is_private: false.into(),
            })?;
            let (mut next, flags) =
                (this.address, libc::MAP_PRIVATE | libc::MAP_NORESERVE | libc::MAP_FIXED);
            let mut project = |run: &Range<usize>| {
                next += run.len();
                let at = (next - run.len()) as _;
                libc::mmap(at, run.len(), protection, flags, file.as_raw_fd(), run.start as _) == at
            };
            (this.address == address && runs.iter().all(&mut project)).then_some(this)
        }
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn is_private(&self) -> bool {
        self.is_private.load(Relaxed)
    }

    /// Puts a private copy in the pages' place, in one step that threads reading them cannot see.
    pub fn make_private(&self) {
        let (protection, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the copy is a fresh mapping, and it replaces only our own, with equal bytes.
        unsafe {
            let copy = libc::mmap(std::ptr::null_mut(), self.len, protection, flags, -1, 0);
            if copy == libc::MAP_FAILED {
                return;
            }
            super::racy::copy(self.address as _, copy.cast(), self.len);
            libc::mprotect(copy, self.len, self.protection);
            if !super::system::move_mapping(copy, self.address, self.len) {
                libc::munmap(copy, self.len);
                return;
            }
        }
        self.is_private.store(true, Relaxed);
    }
}

impl Drop for Projection {
    fn drop(&mut self) {
        // SAFETY: the range is ours, and whoever was given its address has let go of `self`.
        unsafe { libc::munmap(self.address as _, self.len) };
    }
}
