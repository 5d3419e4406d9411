//! The heap of the structures: blocks that change in place under one lock, with an undo log.
//!
//! Every change, the allocator's too, is logged before it is made. A commit empties the log with
//! one store; whoever takes the lock from the dead plays it backwards.

mod bells;
mod blocks;
mod image;
mod secrets;
mod undo;

pub use bells::{Absence, Bell};
pub use blocks::{Block, LARGEST_BLOCK, address_of, capacity_for};
pub use image::Image;
pub use secrets::Secrets;

use super::lock::{self, Acquired};
use super::{Chain, Checked, Damaged, Holder, Member, PAGE_SIZE, PageId, Region, Urgency};
use crate::os::{Mapping, Word32, Word64, shared_struct};
use crate::{Error, ErrorKind, Result};
use smallvec::SmallVec;
use std::time::Duration;

/// Logged words for the heap's user, followed by the allocator's.
pub const ROOTS: usize = 8;
const PAGE_COUNT: usize = ROOTS;
const FIRST_CLASS: usize = PAGE_COUNT + 1;
const WORDS: usize = FIRST_CLASS + blocks::CLASSES;

/// A page of blocks.
const IN_USE: Holder = Holder::Heap(0);
/// A page of the log, or one on its way into or out of use. Recovery frees it.
const LOOSE: Holder = Holder::Heap(1);
/// A page as it was when a save began.
const COPY: Holder = Holder::Heap(2);

shared_struct! {
    #[repr(align(64))]
    pub struct HeapState {
        lock: Word32,
        /// The process that is saving, or zero.
        saver: Word32,
        /// The address after the log's last record, or zero.
        undo_end: Word64,
        /// Never repeats, so it needs no undoing.
        pub last_stamp: Word64,
        /// No key expires before this. Zero means that none does.
        pub due_ms: Word64,
        log_pages: [Word32; undo::KEPT_PAGES],
        save: image::SaveState,
        secrets: [Word64; size_of::<Secrets>() / 8],
        words: [Word64; WORDS],
        bells: bells::Bells,
    }
}

impl HeapState {
    /// A root as it is this instant, perhaps in the middle of a change.
    pub fn glimpse(&self, root: usize) -> u64 {
        self.words[root].get()
    }
}

impl Region {
    /// The pages that the structures take, their log included.
    pub fn structure_pages(&self) -> usize {
        let state = &self.header().heap;
        let log = state.log_pages.iter().filter(|page| page.get() != 0).count();
        (state.glimpse(PAGE_COUNT).min(self.geometry.page_count.into())) as usize + log
    }
}

/// Where pages come from. The calls are made with the heap locked.
pub trait Supply {
    /// Checks that the heap may have more pages, when it may pass its share by `allowance`.
    fn permit(&self, pages: u32, allowance: u32) -> Result<()>;
    /// The pages that the log and a save may borrow from the cache.
    fn spare_pages(&self) -> usize;
    /// Frees pages, by eviction if need be.
    fn free_pages(&self, pages: u32) -> Result<()>;
}

/// Fails unless `holds`. Marking that as rare matters: the compiler otherwise takes whatever follows
/// a few checks for rare itself, and inlines nothing there.
#[inline(always)]
pub fn expect(holds: bool) -> Checked<()> {
    expect_some(holds.then_some(()))
}

/// See [`expect`].
#[inline(always)]
pub fn expect_some<T>(value: Option<T>) -> Checked<T> {
    #[cold]
    fn damaged() -> Damaged {
        Damaged
    }
    let Some(value) = value else { return Err(damaged()) };
    Ok(value)
}

/// Blocks that nobody else is changing: the locked heap's, or an image's.
pub struct View<'r> {
    mapping: &'r Mapping,
    size: usize,
}

impl View<'_> {
    /// Nothing in the heap is larger, which bounds the work that damage can cause.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn bytes(&self, address: usize, len: usize) -> Checked<&[u8]> {
        // SAFETY: the lock keeps others out, and our own writes borrow the view mutably.
        expect_some(unsafe { self.mapping.lend(address, len) })
    }

    #[inline(always)]
    pub fn array<const N: usize>(&self, address: usize) -> Checked<[u8; N]> {
        self.bytes(address, N)?.try_into().map_err(|_| Damaged)
    }

    #[inline(always)]
    pub fn u32_at(&self, address: usize) -> Checked<u32> {
        self.array(address).map(u32::from_le_bytes)
    }

    #[inline(always)]
    pub fn prefetch(&self, address: usize, len: usize) {
        self.mapping.prefetch(address, len);
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn bytes_mut(&mut self, address: usize, len: usize) -> Checked<&mut [u8]> {
        // SAFETY: the lock keeps others out, and every slice of ours borrows the view.
        expect_some(unsafe { self.mapping.lend_mut(address, len) })
    }
}

/// A hold on the heap. Dropping it unlocks it.
pub struct Heap<'r> {
    view: View<'r>,
    pub member: Member<'r>,
    pub state: &'r HeapState,
    supply: &'r dyn Supply,
    is_locked: bool,
    /// The pages by which the change under way may pass the heap's share.
    pub allowance: u32,
    /// Whether nobody else sees the store, and any failure discards it. Its log then stays short.
    pub is_disposable: bool,
    log: undo::Log,
    /// Freed at the commit, so that a new block never holds anything that undoing would need.
    freed: SmallVec<[Block; 8]>,
    /// Pages that have been loose during this change.
    loose: Vec<PageId>,
}

impl<'r> std::ops::Deref for Heap<'r> {
    type Target = View<'r>;

    #[inline(always)]
    fn deref(&self) -> &View<'r> {
        &self.view
    }
}

impl<'r> Heap<'r> {
    /// Nothing may be read or changed until [`Self::lock`] has succeeded.
    #[inline(always)]
    pub fn unlocked(member: Member<'r>, supply: &'r dyn Supply) -> Self {
        Self {
            view: View { mapping: member.region.mapping(), size: member.region.geometry.size },
            member,
            state: &member.region.header().heap,
            supply,
            is_locked: false,
            allowance: 0,
            is_disposable: false,
            log: undo::Log::default(),
            freed: SmallVec::new(),
            loose: Vec::new(),
        }
    }

    /// Answers false if a living holder kept the lock for all of `patience`.
    #[inline(always)]
    pub fn lock(&mut self, patience: Duration) -> bool {
        let Some(acquired) = lock::acquire(&self.state.lock, self.member, patience) else {
            return false;
        };
        self.is_locked = true;
        if acquired == Acquired::FromTheDead || self.state.undo_end.get() != 0 {
            self.recover();
        }
        if self.state.secrets[0].get() == 0 {
            self.choose_secrets();
        }
        true
    }

    /// Undoes whatever has not been committed.
    #[inline(always)]
    pub fn unlock(&mut self) {
        if self.log.is_started() {
            self.roll_back();
        }
        if std::mem::take(&mut self.is_locked) {
            lock::release(&self.state.lock);
        }
    }

    #[cold]
    fn recover(&mut self) {
        self.roll_back();
        self.release_strays();
    }

    /// Frees the pages that a death left between owners, and answers how many.
    fn release_strays(&mut self) -> usize {
        let (region, is_saving) = (self.member.region, self.is_saving());
        let mut strays = Vec::new();
        region.survey(|page, holder| {
            let is_stray = match holder {
                Some(IN_USE) => false,
                Some(LOOSE) => self.state.log_pages.iter().all(|kept| kept.get() != page),
                Some(COPY) => !is_saving,
                other => matches!(other, Some(Holder::Heap(_))),
            };
            strays.extend(is_stray.then_some(page));
        });
        region.release(strays.iter().copied());
        strays.len()
    }

    #[inline(always)]
    pub fn root(&self, index: usize) -> u64 {
        self.state.words[index].get()
    }

    /// Lends bytes of one page for changing, having logged them.
    #[inline(always)]
    pub fn edit(&mut self, address: usize, len: usize) -> Result<&mut [u8]> {
        self.preserve(address);
        self.log_bytes(address, len)?;
        Ok(self.view.bytes_mut(address, len)?)
    }

    /// Like [`Self::edit`], for bytes that undoing will not need: a new block's, or free space.
    #[inline(always)]
    pub fn fill(&mut self, address: usize, len: usize) -> Result<&mut [u8]> {
        self.preserve(address);
        Ok(self.view.bytes_mut(address, len)?)
    }

    #[inline(always)]
    pub fn write(&mut self, address: usize, bytes: &[u8]) -> Result<()> {
        self.edit(address, bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }

    /// Makes the changes so far permanent.
    #[inline(always)]
    pub fn commit(&mut self) -> Result<()> {
        if !self.freed.is_empty() {
            self.free_now()?;
        }
        if self.log.is_started() {
            self.end_change();
        }
        Ok(())
    }

    #[inline(always)]
    fn end_change(&mut self) {
        self.state.undo_end.set(0);
        self.log.reset();
        if !self.loose.is_empty() {
            self.release_loose();
        }
    }

    #[inline(never)]
    fn release_loose(&mut self) {
        let region = self.member.region;
        region.release(self.loose.drain(..).filter(|&page| region.is_single_page_of(page, LOOSE)));
    }

    /// Takes one more page for a while, unless the cache has no more to give.
    fn borrow(&self, holder: Holder, borrowed: usize) -> Result<PageId> {
        if borrowed >= self.supply.spare_pages() {
            let message =
                "there is no room to make so large a change atomically; split it, or raise `size`";
            return Err(Error::new(ErrorKind::Full, message));
        }
        self.claim(holder)
    }

    fn claim(&self, holder: Holder) -> Result<PageId> {
        let mut chain = Chain::default();
        while !self.member.region.extend(&mut chain, 1, holder, Urgency::Ordinary) {
            self.supply.free_pages(1)?;
        }
        Ok(chain.first)
    }

    /// Forgets everything, without trusting any of it.
    pub fn wipe(&mut self) {
        self.freed.clear();
        self.end_change();
        self.cancel_save();
        self.state.words.iter().for_each(|word| word.set(0));
        self.state.log_pages.iter().for_each(|page| page.set(0));
        self.member.region.release_abandoned(|holder| matches!(holder, Some(Holder::Heap(_))));
    }
}

impl Drop for Heap<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.unlock();
    }
}

#[inline(always)]
fn page_of(address: usize) -> PageId {
    (address / PAGE_SIZE) as PageId
}

#[inline(always)]
fn start_of(page: PageId) -> usize {
    page as usize * PAGE_SIZE
}
