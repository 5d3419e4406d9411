//! The request's heap, and its limit.

use std::{alloc::Layout, ffi::c_int};

use super::{Result, Thrown, sys};

/// Takes memory from the request's heap, or ends the request.
#[inline(always)]
pub(super) fn allocate(size: usize) -> *mut u8 {
    // SAFETY: sizes come from things that are already in memory, so they are far below `isize::MAX`.
    ext_php_rs::alloc::emalloc(unsafe { Layout::from_size_align_unchecked(size, 8) })
}

/// Tells a loop that `memory_limit` was passed, on the builds of PHP that go on allocating until they kill the process.
#[derive(Clone, Copy)]
pub struct MemoryWatch(*const c_int);

impl MemoryWatch {
    /// Smaller allocations stay well within what those builds tolerate.
    const LARGE: usize = 1 << 20;

    #[inline]
    pub fn new() -> Self {
        // SAFETY: a request is running.
        Self(unsafe { sys::larder_memory_state() })
    }

    /// Fails if PHP is waiting to raise the fatal error.
    #[inline(always)]
    pub fn check(self) -> Result<()> {
        // SAFETY: the state lasts as long as the thread.
        if unsafe { *self.0 } == 1 { Err(Thrown) } else { Ok(()) }
    }

    /// Fails if `size` more bytes would pass the limit.
    #[inline(always)]
    pub fn foresee(size: usize) -> Result<()> {
        if size < Self::LARGE {
            return Ok(());
        }
        // SAFETY: a request is running.
        unsafe { sys::larder_foresee_allocation(size) };
        Self::new().check()
    }
}
