//! A file mapped into memory, reached only through bounds-checked offsets.

use super::word::before_copy;
use super::{Shared, Window, racy};
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::ptr::NonNull;

/// The unit of a store's memory. The kernel's pages are this size or a multiple of it.
pub const PAGE_SIZE: usize = 4096;
const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;

/// A byte of a copy's destination, initialised or not.
pub trait Byte: sealed::Sealed {}
impl Byte for u8 {}
impl Byte for MaybeUninit<u8> {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for u8 {}
    impl Sealed for std::mem::MaybeUninit<u8> {}
}

/// Shared memory. Accessors answer `None` for a range outside it.
pub struct Mapping {
    base: NonNull<u8>,
    len: usize,
    /// Offsets below this count as outside.
    floor: usize,
    above_floor: usize,
}

// SAFETY: every access is atomic or goes through `racy`.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn new(file: &File, len: usize) -> io::Result<Self> {
        Self::map(len, libc::MAP_SHARED, file.as_raw_fd())
    }

    /// Zeros of this process's own, which take memory a small page at a time as they are written.
    pub fn private(len: usize) -> io::Result<Self> {
        Self::map(len, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1)
            .inspect(|mapping| mapping.advise(0, len, super::system::SMALL_PAGES_ADVICE))
    }

    fn map(len: usize, flags: i32, descriptor: i32) -> io::Result<Self> {
        let len = len.next_multiple_of(PAGE_SIZE);

        // SAFETY: without `MAP_FIXED` the kernel replaces nothing.
        let base =
            unsafe { libc::mmap(std::ptr::null_mut(), len, READ_WRITE, flags, descriptor, 0) };
        match NonNull::new(base.cast()) {
            Some(start) if base != libc::MAP_FAILED => {
                Ok(Self { base: start, len, floor: 0, above_floor: len })
            }
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// From now on refuses offsets below `floor`, so that no stray one reaches the arrays there.
    pub fn fence_off(&mut self, floor: usize) {
        self.floor = floor.min(self.len);
        self.above_floor = self.len - self.floor;
    }

    #[inline(always)]
    fn range(&self, offset: usize, len: usize) -> Option<*mut u8> {
        let is_inside = offset >= self.floor && offset.checked_add(len)? <= self.len;
        is_inside.then(|| self.base.as_ptr().wrapping_add(offset))
    }

    /// From `offset` to the end of its page.
    #[inline(always)]
    pub fn window(&self, offset: usize) -> Option<Window<'_>> {
        let is_inside = offset.wrapping_sub(self.floor) < self.above_floor;
        // SAFETY: the mapping is whole pages, so the rest of this one is inside too.
        is_inside.then(|| unsafe {
            Window::new(self.base.as_ptr().add(offset), PAGE_SIZE - offset % PAGE_SIZE)
        })
    }

    /// Something that lies within one page.
    #[inline(always)]
    pub fn get<T: Shared>(&self, offset: usize) -> Option<&T> {
        self.window(offset)?.get()
    }

    /// Checks the bounds of an array once, for use on hot paths.
    ///
    /// # Safety
    /// The array must not outlive the mapping.
    pub unsafe fn array<T: Shared>(&self, offset: usize, count: usize) -> Option<MappedArray<T>> {
        self.range(offset, count.checked_mul(size_of::<T>())?)?;
        (count > 0 && offset.is_multiple_of(align_of::<T>())).then_some(())?;
        let first = NonNull::new(self.base.as_ptr().wrapping_add(offset).cast())?;
        Some(MappedArray(NonNull::slice_from_raw_parts(first, count)))
    }

    /// Lends bytes without copying them.
    ///
    /// # Safety
    /// Nobody may write them while the slice lives.
    #[inline(always)]
    pub unsafe fn lend(&self, offset: usize, len: usize) -> Option<&[u8]> {
        // SAFETY: in bounds, and the caller vouches that they stay as they are.
        self.range(offset, len).map(|start| unsafe { std::slice::from_raw_parts(start, len) })
    }

    /// Lends bytes for changing. It counts as one write.
    ///
    /// # Safety
    /// Nobody else may read or write them while the slice lives.
    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn lend_mut(&self, offset: usize, len: usize) -> Option<&mut [u8]> {
        let start = self.range(offset, len)?;
        before_copy(start, len);
        // SAFETY: in bounds, and the caller vouches that they are its alone.
        Some(unsafe { std::slice::from_raw_parts_mut(start, len) })
    }

    /// Copies bytes out. They may be torn: validate before use.
    #[inline(always)]
    pub fn read<B: Byte>(&self, offset: usize, destination: &mut [B]) -> Option<()> {
        let from = self.range(offset, destination.len())?;
        // SAFETY: the source is in bounds, and a mutable loan of it is nobody else's to read.
        unsafe { racy::copy(from, destination.as_mut_ptr().cast(), destination.len()) };
        Some(())
    }

    #[inline(always)]
    pub fn write(&self, offset: usize, bytes: &[u8]) -> Option<()> {
        let to = self.range(offset, bytes.len())?;
        before_copy(to, bytes.len());
        // SAFETY: the destination is in bounds, and bytes that are lent are never written.
        unsafe { racy::copy(bytes.as_ptr(), to, bytes.len()) };
        Some(())
    }

    /// Copies between two ranges that do not overlap.
    #[inline]
    pub fn copy(&self, from: usize, to: usize, len: usize) -> Option<()> {
        let (source, destination) = (self.range(from, len)?, self.range(to, len)?);
        before_copy(destination, len);
        // SAFETY: both are in bounds, and apart.
        (from.abs_diff(to) >= len).then(|| unsafe { racy::copy(source, destination, len) })
    }

    /// Starts loading a range into the processor's cache.
    #[inline(always)]
    pub fn prefetch(&self, offset: usize, len: usize) {
        let start = self.base.as_ptr().wrapping_add(offset);
        (0..len.div_ceil(64)).for_each(|line| racy::prefetch(start.wrapping_add(line * 64)));
    }

    /// Faults a range in with one call rather than a trap per page. Older kernels refuse.
    pub fn populate(&self, offset: usize, len: usize) {
        self.advise(offset, len, super::system::POPULATE_ADVICE);
    }

    fn advise(&self, offset: usize, len: usize, advice: i32) {
        if let Some(start) = self.range(offset, len) {
            // SAFETY: none of our advice changes any contents.
            unsafe { libc::madvise(start.cast(), len, advice) };
        }
    }

    /// Lets go of the file's memory, leaving private zeros for any thread still looking.
    pub fn hollow(&self) {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // Strict overcommit may refuse the zeros, and `MAP_FIXED` would then leave nothing mapped.
        // SAFETY: it replaces our own range only, whose users accept any bits at any time.
        unsafe {
            let zeros = libc::mmap(std::ptr::null_mut(), self.len, READ_WRITE, flags, -1, 0);
            if zeros != libc::MAP_FAILED
                && !super::system::move_mapping(zeros, self.base.addr().get(), self.len)
            {
                libc::munmap(zeros, self.len);
            }
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: every reference into the range borrowed `self`.
        unsafe { libc::munmap(self.base.as_ptr().cast(), self.len) };
    }
}

/// An array inside a [`Mapping`], never empty.
pub struct MappedArray<T>(NonNull<[T]>);

// SAFETY: it is a shared slice of `Sync` elements.
unsafe impl<T: Shared> Send for MappedArray<T> {}
// SAFETY: as above.
unsafe impl<T: Shared> Sync for MappedArray<T> {}

impl<T> MappedArray<T> {
    #[inline(always)]
    pub fn first(&self) -> &T {
        // SAFETY: `Mapping::array` checked the first element, and the mapping outlives us.
        unsafe { self.0.cast().as_ref() }
    }
}

impl<T> std::ops::Deref for MappedArray<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `Mapping::array` checked the range, and the mapping outlives us.
        unsafe { self.0.as_ref() }
    }
}
