//! A position in the stream of bytes that a chain of pages forms.

use super::{Checked, Damaged, PAGE_SIZE, PageId, Region};
use crate::os::Byte;

/// `offset` may equal the page size: the link is followed only when a byte is needed.
#[derive(Clone, Copy)]
pub struct Cursor {
    page: PageId,
    offset: u32,
}

impl Cursor {
    #[inline(always)]
    pub fn at(address: usize) -> Self {
        Self { page: (address / PAGE_SIZE) as u32, offset: (address % PAGE_SIZE) as u32 }
    }

    /// The position after a record that ends at `address`, which may be the end of a page.
    #[inline(always)]
    pub(super) fn ending_at(address: usize) -> Self {
        Self::at(address.wrapping_sub(1)).plus(1)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.page as usize * PAGE_SIZE + self.offset as usize
    }

    pub fn page(self) -> PageId {
        self.page
    }

    /// Bytes left in this page.
    #[inline(always)]
    pub fn room(self) -> usize {
        PAGE_SIZE - self.offset as usize
    }

    /// Moves on within the page. `len` must not exceed [`Self::room`].
    #[inline(always)]
    pub fn plus(self, len: usize) -> Self {
        Self { offset: self.offset + len as u32, ..self }
    }

    #[inline]
    pub(super) fn room_in_chain(self, region: &Region, enough: usize) -> usize {
        let (mut room, mut cursor) = (self.room(), self);
        while let Some(next) = (room < enough).then(|| cursor.next_page(region).ok()).flatten() {
            (room, cursor) = (room + PAGE_SIZE, next);
        }
        room
    }

    #[inline]
    pub(super) fn next_page(self, region: &Region) -> Checked<Self> {
        let page = region.page(self.page)?.next.get();
        region.page(page).map(|_| Self { page, offset: 0 })
    }

    /// Advances by `len`, calling `each(address, range of the len bytes)` per contiguous run.
    #[inline(always)]
    fn advance(
        &mut self,
        region: &Region,
        len: usize,
        mut each: impl FnMut(usize, std::ops::Range<usize>) -> Option<()>,
    ) -> Checked<()> {
        if len > self.room() {
            return self.advance_across_pages(region, len, &mut each);
        }
        each(self.address(), 0..len).ok_or(Damaged)?;
        *self = self.plus(len);
        Ok(())
    }

    #[inline(never)]
    fn advance_across_pages(
        &mut self,
        region: &Region,
        len: usize,
        each: &mut dyn FnMut(usize, std::ops::Range<usize>) -> Option<()>,
    ) -> Checked<()> {
        let (mut run_address, mut run_start, mut done) = (self.address(), 0, 0);
        loop {
            let step = self.room().min(len - done);
            *self = self.plus(step);
            done += step;
            if done == len {
                return each(run_address, run_start..done).ok_or(Damaged);
            }
            let next = self.next_page(region)?;
            if next.address() != self.address() {
                each(run_address, run_start..done).ok_or(Damaged)?;
                (run_address, run_start) = (next.address(), done);
            }
            *self = next;
        }
    }

    #[inline(always)]
    pub fn skip(&mut self, region: &Region, len: usize) -> Checked<()> {
        self.advance(region, len, |_, _| Some(()))
    }

    #[inline(always)]
    pub fn read<B: Byte>(&mut self, region: &Region, destination: &mut [B]) -> Checked<()> {
        self.advance(region, destination.len(), |at, run| {
            region.mapping().read(at, &mut destination[run])
        })
    }

    #[inline(always)]
    pub fn write(&mut self, region: &Region, bytes: &[u8]) -> Checked<()> {
        self.advance(region, bytes.len(), |at, run| region.mapping().write(at, &bytes[run]))
    }

    pub fn equals(mut self, region: &Region, bytes: &[u8]) -> Checked<bool> {
        if let Some(equal) = region
            .mapping()
            .window(self.address())
            .filter(|_| self.room() > 0)
            .and_then(|window| window.equals(bytes))
        {
            return Ok(equal);
        }
        // Comparing by words could read into the next page, which may not be committed.
        let mut chunk = [0; 256];
        for expected in bytes.chunks(chunk.len()) {
            let stored = &mut chunk[..expected.len()];
            self.read(region, stored)?;
            if stored != expected {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn copy_to(mut self, region: &Region, mut destination: Self, len: usize) -> Checked<()> {
        self.advance(region, len, |from, run| {
            let copy = |to, part: std::ops::Range<usize>| {
                region.mapping().copy(from + part.start, to, part.len())
            };
            destination.advance(region, run.len(), copy).ok()
        })
    }
}
