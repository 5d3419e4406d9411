//! Reading a list's bytes, whose pages may or may not be adjacent.

use super::damaged;
use super::kernels::prefetch;
use crate::Result;
use crate::volumes::{Append, Volume};
use bumpalo::Bump;
use bytemuck::Pod;

/// A pinned volume, and room for copies of whatever straddles two distant pages.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub volume: &'a Volume,
    pub spill: &'a Bump,
}

impl<'a> Source<'a> {
    #[inline]
    pub fn get(self, offset: usize, len: usize) -> Result<&'a [u8]> {
        self.volume.borrow(offset, len).map_or_else(|| self.copy(offset, len), Ok)
    }

    #[inline(never)]
    fn copy(self, offset: usize, len: usize) -> Result<&'a [u8]> {
        let len = self.volume.has(offset, len).then_some(len).ok_or_else(damaged)?;
        let copy = self.spill.alloc_slice_fill_copy(len, 0);
        self.volume.copy_to(offset, copy).map(|()| &*copy)
    }

    #[inline]
    pub fn read<T: Pod>(self, offset: u32) -> Result<T> {
        self.get(offset as usize, size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// Starts fetching the head of a block into the processor's cache.
    #[inline(always)]
    pub fn prefetch(self, extent: Extent) {
        if let Some(head) = self.volume.borrow(extent.offset as usize, 384) {
            head.iter().step_by(64).for_each(prefetch);
        }
    }

    #[inline(always)]
    pub fn block(self, extent: Extent) -> Block<'a> {
        let whole =
            self.volume.borrow(extent.offset as usize, extent.len as usize).unwrap_or_default();
        Block { whole, extent, volume: Some(self.volume), spill: self.spill }
    }
}

/// Where a block is. A volume is small enough for 32 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Extent {
    pub offset: u32,
    pub len: u32,
}

impl Extent {
    pub fn append(out: &mut dyn Append, bytes: &[u8]) -> Result<Self> {
        let offset = if bytes.is_empty() { 0 } else { out.append(bytes)? as u32 };
        Ok(Self { offset, len: bytes.len() as u32 })
    }

    pub fn bytes<'a>(self, source: Source<'a>) -> Result<&'a [u8]> {
        if self.len == 0 { Ok(&[]) } else { source.get(self.offset as usize, self.len as usize) }
    }

    pub fn copy(self, source: Source, out: &mut dyn Append) -> Result<Self> {
        Self::append(out, self.bytes(source)?)
    }
}

/// A long run of bytes, of which only the parts asked for are ever copied.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    /// Empty if the pages are scattered.
    whole: &'a [u8],
    pub extent: Extent,
    volume: Option<&'a Volume>,
    pub spill: &'a Bump,
}

impl<'a> Block<'a> {
    /// Bytes that this process has made, and that are in no volume.
    pub fn detached(bytes: &'a [u8], spill: &'a Bump) -> Self {
        Self {
            whole: bytes,
            extent: Extent { offset: 0, len: bytes.len() as u32 },
            volume: None,
            spill,
        }
    }

    fn source(&self) -> Result<Source<'a>> {
        Ok(Source { volume: self.volume.ok_or_else(damaged)?, spill: self.spill })
    }

    #[inline(always)]
    pub fn get(&self, offset: usize, len: usize) -> Result<&'a [u8]> {
        match self.whole.get(offset..offset.wrapping_add(len)) {
            Some(bytes) => Ok(bytes),
            None => self.get_scattered(offset, len),
        }
    }

    /// Makes every later read a borrow, at the price of one copy if the pages are scattered.
    pub fn load(&mut self) -> Result<()> {
        if self.whole.is_empty() {
            self.whole = self.extent.bytes(self.source()?)?;
        }
        Ok(())
    }

    /// All the bytes, or none if they are scattered and have not been loaded.
    #[inline(always)]
    pub fn adjacent(&self) -> &'a [u8] {
        self.whole
    }

    /// How far into its cache line the byte at `offset` is.
    #[inline(always)]
    pub fn place_in_line(&self, offset: usize) -> usize {
        (self.whole.as_ptr().addr() + offset) % 64
    }

    /// Starts fetching the byte at `offset` into the processor's cache.
    #[inline(always)]
    pub fn prefetch(&self, offset: usize) {
        self.whole.get(offset).into_iter().for_each(prefetch);
    }

    #[cold]
    #[inline(never)]
    fn get_scattered(&self, offset: usize, len: usize) -> Result<&'a [u8]> {
        if offset.saturating_add(len) > self.extent.len as usize {
            return Err(damaged());
        }
        self.source()?.get(self.extent.offset as usize + offset, len)
    }

    #[inline(always)]
    pub fn read<T: Pod>(&self, offset: usize) -> Result<T> {
        self.get(offset, size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }
}
