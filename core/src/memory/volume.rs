//! A segment seen as one flat, append-only space of bytes.
//!
//! ```text
//! first page   | segment header | the record | … | control | directory of directories |
//! then         | directory | 1,024 data pages | directory | 1,024 data pages | …
//! ```
//! Pages join the space in the order of the segment's chain, so a death between lengthening the
//! chain and listing its pages loses nothing.

use super::{Checked, Damaged, PAGE_SIZE, PageId, Pin, Region, Reservation, Setback, Step};
use crate::os::{Word32, Word64, shared_struct};

const CONTROL_OFFSET: usize = 1536;
const DIRECTORIES: usize = 512;
const PAGES_PER_DIRECTORY: usize = PAGE_SIZE / size_of::<Word32>();
pub const MAX_VOLUME_LEN: u64 = (DIRECTORIES * PAGES_PER_DIRECTORY * PAGE_SIZE) as u64;

shared_struct! {
    pub struct Control {
        /// The offset that readers start from. Changing it publishes an edit.
        pub root: Word64,
        /// Bytes below this are never written again.
        pub len: Word64,
        /// Held while editing or carrying over.
        pub lock: Word32,
        /// Non-zero once the store's successor has it.
        pub is_carried: Word32,
        /// `data pages listed:32 | the last page of the chain that is in use:32`
        listed: Word64,
        directories: [Word32; DIRECTORIES],
    }
}

/// A volume's pages, borrowed from the pin or the reservation that keeps them.
#[derive(Clone, Copy)]
pub struct VolumePages<'v> {
    region: &'v Region,
    pub control: &'v Control,
}

impl<'v> VolumePages<'v> {
    #[inline(always)]
    pub fn of(region: &'v Region, first_page: PageId) -> Checked<Self> {
        Ok(Self { region, control: region.get(first_page as usize * PAGE_SIZE + CONTROL_OFFSET)? })
    }

    #[inline(always)]
    pub fn pinned(pin: &'v Pin) -> Checked<Self> {
        Self::of(pin.region(), pin.segment())
    }

    #[inline(always)]
    pub fn reserved(reservation: &'v Reservation) -> Checked<Self> {
        Self::of(reservation.region(), reservation.first_page())
    }

    /// The pages that `len` bytes take beside the first, with their directories.
    pub fn pages_for(len: u64) -> u32 {
        let pages = (len as usize).div_ceil(PAGE_SIZE);
        (pages + pages.div_ceil(PAGES_PER_DIRECTORY)) as u32
    }

    /// Makes a reservation's first page an empty volume.
    pub fn format(reservation: &Reservation) -> Checked<()> {
        let control = VolumePages::reserved(reservation)?.control;
        control.lock.set(0);
        control.is_carried.set(0);
        control.listed.set(reservation.first_page().into());
        Ok(())
    }

    /// The entries of a directory, from that of data page `index` on.
    #[inline(always)]
    fn directory_from(self, index: usize) -> Checked<&'v [Word32]> {
        let page = self.control.directories.get(index / PAGES_PER_DIRECTORY).ok_or(Damaged)?.get();
        let directory: &[Word32; PAGES_PER_DIRECTORY] =
            self.region.get(page as usize * PAGE_SIZE)?;
        Ok(&directory[index % PAGES_PER_DIRECTORY..])
    }

    /// The address of `offset`, and how many of the `len` bytes from there are adjacent.
    #[inline(always)]
    fn run(self, offset: usize, len: usize) -> Checked<(usize, usize)> {
        let (pages, skipped) = (self.directory_from(offset / PAGE_SIZE)?, offset % PAGE_SIZE);
        let wanted = (skipped + len).div_ceil(PAGE_SIZE).min(pages.len());
        let (first, mut count) = (pages[0].get() as usize, 1);
        while count < wanted && pages[count].get() as usize == first + count {
            count += 1;
        }
        Ok((first * PAGE_SIZE + skipped, (count * PAGE_SIZE - skipped).min(len)))
    }

    /// Written bytes, if they are adjacent.
    #[inline(always)]
    pub fn borrow(self, offset: usize, len: usize) -> Option<&'v [u8]> {
        let (address, adjacent) = self.run(offset, len).ok()?;
        (adjacent == len).then(|| self.lend(address, len).ok())?
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn lend(self, address: usize, len: usize) -> Checked<&'v [u8]> {
        // SAFETY: written bytes are never written again, and the pin or reservation that `'v`
        // borrows keeps the pages from being reused.
        unsafe { self.region.mapping().lend(address, len) }.ok_or(Damaged)
    }

    /// Copies written bytes, wherever their pages are.
    pub fn copy_to(self, mut offset: usize, mut destination: &mut [u8]) -> Checked<()> {
        while !destination.is_empty() {
            let (address, adjacent) = self.run(offset, destination.len())?;
            let (filled, rest) = destination.split_at_mut(adjacent);
            filled.copy_from_slice(self.lend(address, adjacent)?);
            (offset, destination) = (offset + adjacent, rest);
        }
        Ok(())
    }

    /// Writes past the written bytes. If the chain is too short, it says by how many pages.
    pub fn write(self, offset: u64, mut bytes: &[u8]) -> Step<()> {
        let mut offset = offset as usize;
        self.list_pages((offset + bytes.len()).div_ceil(PAGE_SIZE))?;
        while !bytes.is_empty() {
            let (address, adjacent) = self.run(offset, bytes.len())?;
            self.region.mapping().write(address, &bytes[..adjacent]).ok_or(Damaged)?;
            (offset, bytes) = (offset + adjacent, &bytes[adjacent..]);
        }
        Ok(())
    }

    fn list_pages(self, needed: usize) -> Step<()> {
        let listed = self.control.listed.get();
        let mut last = listed as PageId;
        for index in (listed >> 32) as usize..needed {
            let starts_directory = index.is_multiple_of(PAGES_PER_DIRECTORY);
            let mut take = || -> Step<PageId> {
                last = self.region.page(last)?.next.get();
                let missing = (needed - index) as u32 + u32::from(starts_directory);
                if last == 0 { Err(Setback::NeedsPages(missing)) } else { Ok(last) }
            };
            if starts_directory {
                self.control
                    .directories
                    .get(index / PAGES_PER_DIRECTORY)
                    .ok_or(Damaged)?
                    .set(take()?);
            }
            let page = take()?;
            self.directory_from(index)?[0].set(page);
            self.control.listed.set((index as u64 + 1) << 32 | u64::from(page));
        }
        Ok(())
    }
}
