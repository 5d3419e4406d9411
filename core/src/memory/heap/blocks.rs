//! The allocator. Each page is cut into blocks of one size, and pages with room are listed by size.
//!
//! ```text
//! 0             16      20         24     28         32             64
//! | free bitmap | class | previous | next | saved in | for a copy… | blocks…
//! ```

use super::{FIRST_CLASS, Heap, IN_USE, PAGE_COUNT, page_of, start_of};
use crate::Result;
use crate::memory::{Checked, Damaged, PAGE_SIZE, PageId};
use rapidhash::{RapidHashMap, RapidHashSet};

/// A block's address, in units of 16 bytes. Zero means none.
pub type Block = u32;

const UNIT: usize = 16;
const CLASS: usize = 16;
const PREVIOUS: usize = 20;
const NEXT: usize = 24;
pub(super) const SAVED_IN: usize = 28;
const HEADER_LEN: usize = 64;
/// Too few to be worth checking ahead.
const FEW_PAGES: u32 = 8;
pub const LARGEST_BLOCK: usize = PAGE_SIZE - HEADER_LEN;
pub(super) const CLASSES: usize = 16;
const SIZES: [usize; CLASSES] =
    [32, 48, 64, 96, 128, 192, 256, 336, 400, 496, 672, 800, 1008, 1344, 2016, LARGEST_BLOCK];

#[inline(always)]
pub fn address_of(block: Block) -> usize {
    block as usize * UNIT
}

fn class_for(len: usize) -> usize {
    SIZES[..CLASSES - 1].iter().filter(|&&size| size < len).count()
}

/// The size of the block that a request for `len` bytes gets.
pub fn capacity_for(len: usize) -> usize {
    SIZES[class_for(len)]
}

fn all_free(class: usize) -> u128 {
    (1 << (LARGEST_BLOCK / SIZES[class])) - 1
}

impl Heap<'_> {
    /// A block of at least `len` bytes, up to [`LARGEST_BLOCK`], with any contents.
    pub fn allocate(&mut self, len: usize) -> Result<Block> {
        let class = class_for(len);
        let page = match self.root(FIRST_CLASS + class) as PageId {
            0 => self.add_page(class)?,
            page => page,
        };
        let (found_class, free) = self.page_state(page)?;
        if found_class != class || free == 0 {
            return Err(Damaged.into());
        }
        self.write(start_of(page), &(free & (free - 1)).to_le_bytes())?;
        if free.is_power_of_two() {
            self.unlist(page, class)?;
        }
        let offset = HEADER_LEN + free.trailing_zeros() as usize * SIZES[class];
        Ok(((start_of(page) + offset) / UNIT) as Block)
    }

    /// Refuses `count` blocks of `len` bytes if they cannot fit, before any of the cache is evicted
    /// for them.
    pub fn foresee(&self, count: usize, len: usize) -> Result<()> {
        let class = class_for(len);
        let pages = (count / (LARGEST_BLOCK / SIZES[class])) as u32;
        if pages < FEW_PAGES || self.supply.permit(pages, self.allowance).is_ok() {
            return Ok(());
        }
        let at_hand = self.pages_with_room(class)?.len() as u32;
        self.supply.permit(pages.saturating_sub(at_hand), self.allowance)
    }

    /// Frees a block at the commit.
    #[inline]
    pub fn free(&mut self, block: Block) {
        self.freed.push(block);
    }

    /// How many blocks the commit will free.
    pub fn pending_frees(&self) -> usize {
        self.freed.len()
    }

    #[inline(never)]
    pub(super) fn free_now(&mut self) -> Result<()> {
        while let Some(block) = self.freed.pop() {
            let (page, class, free, bit) = self.locate(block)?;
            self.write(start_of(page), &(free | bit).to_le_bytes())?;
            if free == 0 {
                self.list(page, class)?;
            }
            // The last page of a size stays, or a queue that keeps emptying would keep asking for one.
            if free | bit == all_free(class) && self.neighbours(page)? != (0, 0) {
                self.remove_page(page, class)?;
            }
        }
        Ok(())
    }

    /// A live block's page, that page's class and bitmap, and the block's bit.
    fn locate(&self, block: Block) -> Checked<(PageId, usize, u128, u128)> {
        let page = page_of(address_of(block));
        let (class, free) = self.page_state(page)?;
        let offset = (address_of(block) % PAGE_SIZE).checked_sub(HEADER_LEN).ok_or(Damaged)?;
        let bit = 1 << (offset / SIZES[class]);
        let is_live = offset.is_multiple_of(SIZES[class]) && all_free(class) & !free & bit != 0;
        is_live.then_some((page, class, free, bit)).ok_or(Damaged)
    }

    fn page_state(&self, page: PageId) -> Checked<(usize, u128)> {
        let class = self.u32_at(start_of(page) + CLASS)? as usize;
        let free = u128::from_le_bytes(self.array(start_of(page))?);
        let is_sound = class < CLASSES
            && free & !all_free(class) == 0
            && self.member.region.is_single_page_of(page, IN_USE);
        is_sound.then_some((class, free)).ok_or(Damaged)
    }

    fn add_page(&mut self, class: usize) -> Result<PageId> {
        let (page, save) = (self.adopt_page()?, self.save_number());
        let header = self.view.bytes_mut(start_of(page), HEADER_LEN)?;
        header[..CLASS].copy_from_slice(&all_free(class).to_le_bytes());
        header[CLASS..PREVIOUS].copy_from_slice(&(class as u32).to_le_bytes());
        header[SAVED_IN..SAVED_IN + 4].copy_from_slice(&save.to_le_bytes());
        self.set_root(PAGE_COUNT, self.root(PAGE_COUNT).wrapping_add(1))?;
        self.list(page, class)?;
        Ok(page)
    }

    fn remove_page(&mut self, page: PageId, class: usize) -> Result<()> {
        self.preserve(start_of(page));
        self.unlist(page, class)?;
        self.set_root(PAGE_COUNT, self.root(PAGE_COUNT).wrapping_sub(1))?;
        self.retire_page(page)
    }

    fn neighbours(&self, page: PageId) -> Checked<(PageId, PageId)> {
        Ok((self.u32_at(start_of(page) + PREVIOUS)?, self.u32_at(start_of(page) + NEXT)?))
    }

    fn link(&mut self, page: PageId, side: usize, neighbour: PageId) -> Result<()> {
        self.page_state(page)?;
        self.write(start_of(page) + side, &neighbour.to_le_bytes())
    }

    fn list(&mut self, page: PageId, class: usize) -> Result<()> {
        let first = self.root(FIRST_CLASS + class) as PageId;
        self.link(page, PREVIOUS, 0)?;
        self.link(page, NEXT, first)?;
        if first != 0 {
            self.link(first, PREVIOUS, page)?;
        }
        self.set_root(FIRST_CLASS + class, page.into())
    }

    fn unlist(&mut self, page: PageId, class: usize) -> Result<()> {
        let (previous, next) = self.neighbours(page)?;
        if next != 0 {
            self.link(next, PREVIOUS, previous)?;
        }
        match previous {
            0 => self.set_root(FIRST_CLASS + class, next.into()),
            _ => self.link(previous, NEXT, next),
        }
    }

    fn pages_with_room(&self, class: usize) -> Checked<Vec<PageId>> {
        let (mut pages, mut page) = (Vec::new(), self.root(FIRST_CLASS + class) as PageId);
        while page != 0 {
            // A cycle would come back to a page from the wrong side.
            let (previous, next) = self.neighbours(page)?;
            if previous != pages.last().copied().unwrap_or(0) || self.page_state(page)?.0 != class {
                return Err(Damaged);
            }
            pages.push(std::mem::replace(&mut page, next));
        }
        Ok(pages)
    }

    /// Gives back the pages that were kept ready, between changes. Answers whether there were any.
    pub fn shrink(&mut self) -> Result<bool> {
        let before = self.root(PAGE_COUNT);
        for class in 0..CLASSES {
            for page in self.pages_with_room(class)? {
                if self.page_state(page)?.1 == all_free(class) {
                    self.remove_page(page, class)?;
                }
            }
        }
        self.commit()?;
        if self.root(PAGE_COUNT) == 0 {
            self.release_log_pages();
        }
        Ok(self.root(PAGE_COUNT) < before)
    }

    /// Checks that exactly these blocks are in use, each with its length, and that the lists of
    /// pages are right.
    pub fn audit(&mut self, blocks: &[(Block, usize)]) -> Checked<()> {
        self.release_strays();
        let mut reached = RapidHashMap::<PageId, u128>::default();
        for &(block, len) in blocks {
            let (page, class, _, bit) = self.locate(block)?;
            let bits = reached.entry(page).or_default();
            if *bits & bit != 0 || class != class_for(len) {
                return Err(Damaged);
            }
            *bits |= bit;
        }
        let mut listed = RapidHashSet::default();
        for class in 0..CLASSES {
            listed.extend(self.pages_with_room(class)?);
        }
        let mut pages = Vec::new();
        self.member
            .region
            .survey(|page, holder| pages.extend((holder == Some(IN_USE)).then_some(page)));
        for &page in &pages {
            let (class, free) = self.page_state(page)?;
            let used = reached.get(&page).copied().unwrap_or(0);
            if free | used != all_free(class) || (free != 0) != listed.contains(&page) {
                return Err(Damaged);
            }
        }
        (pages.len() as u64 == self.root(PAGE_COUNT)).then_some(()).ok_or(Damaged)
    }
}
