//! The pool of pages that all shards share. It takes no lock, so a stopped process blocks nobody.
//!
//! A page's `holder` word is the truth, and is won by compare-and-swap. A two-level bitmap finds
//! free pages quickly: a bit too many costs one failed swap, and a bit lost to a death is restored
//! by [`Region::survey`].

use super::{Checked, Damaged, PAGE_SIZE, ProcessId, Region};
use crate::os::{Word32, Word64, clock, fence, file, shared_struct};
use std::ops::Range;
use std::sync::atomic::Ordering;

/// Memory is committed a megabyte at a time.
const GROWTH_PAGES: u32 = 256;

/// A page's number. Zero, which lies in the header, means none.
pub type PageId = u32;

shared_struct! {
    pub struct PageEntry {
        /// `kind:3 | who:33 | first page of the chain:28`, or zero when free.
        holder: Word64,
        pub(super) next: Word32,
        /// Set by whoever pins the segment that starts here; spares others a search.
        pub(super) maybe_pinned: Word32,
    }
}

/// What a page is used for, and by which shard or process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Log(u32),
    Index(u32),
    Overflow(u32),
    Process(ProcessId),
    /// The structures, for one of their uses.
    Heap(u32),
}

const FREE: u64 = 0;
const FIRST_PAGE_BITS: u32 = 28;

impl Holder {
    #[inline(always)]
    fn word(self, first: PageId) -> u64 {
        let (kind, who) = match self {
            Self::Log(shard) => (1, shard),
            Self::Index(shard) => (2, shard),
            Self::Overflow(shard) => (3, shard),
            Self::Process(id) => (4, id.bits()),
            Self::Heap(purpose) => (5, purpose),
        };
        kind << 61 | u64::from(who) << FIRST_PAGE_BITS | u64::from(first)
    }

    fn of(word: u64) -> Option<Self> {
        let who = (word >> FIRST_PAGE_BITS) as u32;
        match word >> 61 {
            1 => Some(Self::Log(who)),
            2 => Some(Self::Index(who)),
            3 => Some(Self::Overflow(who)),
            4 => ProcessId::new(who).map(Self::Process),
            5 => Some(Self::Heap(who)),
            _ => None,
        }
    }
}

/// Whether a claim may take the reserve.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    Ordinary,
    /// It moves records out of a segment that is about to be freed.
    Move,
}

/// Linked pages with one holder. They need not be adjacent, so memory cannot fragment.
#[derive(Clone, Copy, Default)]
pub struct Chain {
    pub first: PageId,
    pub last: PageId,
    pub pages: u32,
}

impl Region {
    #[inline(always)]
    pub(super) fn page(&self, page: PageId) -> Checked<&PageEntry> {
        let entry = self.page_table().get(page as usize);
        entry.filter(|_| page >= self.geometry.first_page).ok_or(Damaged)
    }

    pub fn committed(&self) -> Range<PageId> {
        let (first, count) = (self.geometry.first_page, self.geometry.page_count);
        first..self.header().committed_pages.get().clamp(first, count)
    }

    pub fn holder(&self, page: PageId) -> Option<Holder> {
        Holder::of(self.page(page).ok()?.holder.get())
    }

    /// Whether `page` is `holder`'s, and a chain by itself.
    #[inline(always)]
    pub fn is_single_page_of(&self, page: PageId, holder: Holder) -> bool {
        self.page_table()
            .get(page as usize)
            .is_some_and(|entry| entry.holder.get() == holder.word(page))
    }

    /// The first page of the chain that holds `address`.
    #[inline(always)]
    pub fn chain_at(&self, address: usize) -> Checked<PageId> {
        let holder = self.page((address / PAGE_SIZE) as u32)?.holder.get();
        Ok(holder as u32 % (1 << FIRST_PAGE_BITS))
    }

    /// The pages of a chain, for as long as they are `holder`'s. Each link is read before its page
    /// is yielded, so the caller may free or hand over the page.
    pub(super) fn walk(&self, first: PageId, holder: Holder) -> impl Iterator<Item = PageId> {
        let mut at = first;
        let pages = std::iter::from_fn(move || {
            let entry =
                self.page(at).ok().filter(|entry| entry.holder.get() == holder.word(first))?;
            Some(std::mem::replace(&mut at, entry.next.get()))
        });
        pages.take(self.geometry.page_count as usize)
    }

    pub(super) fn hand_over(&self, first: PageId, from: Holder, to: Holder) {
        for page in self.walk(first, from) {
            self.page_table()[page as usize].holder.set(to.word(first));
        }
    }

    /// The bitmap's words that may have a free page, lowest first.
    fn free_words(&self) -> impl Iterator<Item = (usize, &Word64)> {
        let groups = (self.committed().end as usize).div_ceil(64 * 64);
        let summary = self.free_summary().iter().take(groups).enumerate();
        let indexes =
            summary.flat_map(|(group, word)| bits(word.get()).map(move |bit| group * 64 + bit));
        indexes.filter_map(|index| Some((index, self.free_bitmap().get(index)?)))
    }

    /// Counts free pages, stopping at `enough`.
    pub fn free_pages(&self, enough: u32) -> u32 {
        let mut count = 0;
        for (_, word) in self.free_words() {
            count += word.get().count_ones();
            if count >= enough {
                return enough;
            }
        }
        count
    }

    /// Free pages beyond the reserve, up to `enough`.
    pub fn spare_pages(&self, enough: u32) -> u32 {
        let reserve = self.geometry.reserve_pages;
        self.free_pages(enough.saturating_add(reserve)).saturating_sub(reserve)
    }

    /// Adds up to `wanted` pages to `chain`, and answers whether it got them all.
    pub fn extend(&self, chain: &mut Chain, wanted: u32, holder: Holder, urgency: Urgency) -> bool {
        let allowed = if urgency == Urgency::Move { wanted } else { self.spare_pages(wanted) };
        let (goal, limit) =
            (chain.pages.saturating_add(wanted), chain.pages.saturating_add(allowed));
        for (index, word) in self.free_words() {
            if chain.pages == limit {
                break;
            }
            let missing = (limit - chain.pages) as usize;
            let lowest = |free: u64| bits(free).take(missing).fold(0, |mask, bit| mask | 1 << bit);
            let before = word.update(|free| free & !lowest(free));
            let taken = lowest(before);
            if taken == before {
                self.summarise_empty(index, word);
            }
            bits(taken).for_each(|bit| self.claim((index * 64 + bit) as u32, chain, holder));
        }
        // A late reader that sees what is now written here must also see the version that freed it.
        fence(Ordering::Release);
        chain.pages == goal
    }

    fn claim(&self, page: PageId, chain: &mut Chain, holder: Holder) {
        let first = if chain.pages == 0 { page } else { chain.first };
        let Ok(entry) = self.page(page) else { return };
        if self.committed().contains(&page) && entry.holder.replace_if(FREE, holder.word(first)) {
            entry.next.set(0);
            if let Ok(last) = self.page(chain.last) {
                last.next.set(page);
            }
            *chain = Chain { first, last: page, pages: chain.pages + 1 };
        }
    }

    fn summarise_empty(&self, index: usize, word: &Word64) {
        self.free_summary()[index / 64].update(|summary| summary & !(1 << (index % 64)));
        fence(Ordering::SeqCst);
        if word.get() != 0 {
            self.offer(index, 0);
        }
    }

    fn offer(&self, index: usize, pages: u64) {
        self.free_bitmap()[index].update(|free| free | pages);
        let (summary, bit) = (&self.free_summary()[index / 64], 1 << (index % 64));
        fence(Ordering::SeqCst);
        if summary.get() & bit == 0 {
            summary.update(|summary| summary | bit);
        }
    }

    /// Sets the bits of free pages, one word at a time.
    fn offer_all(&self, pages: impl Iterator<Item = PageId>) {
        let (mut index, mut batch) = (0, 0);
        for page in pages {
            if page as usize / 64 != index && batch != 0 {
                self.offer(index, std::mem::take(&mut batch));
            }
            index = page as usize / 64;
            batch |= 1 << (page % 64);
        }
        if batch != 0 {
            self.offer(index, batch);
        }
    }

    /// Frees pages that the caller alone controls.
    pub fn release(&self, pages: impl Iterator<Item = PageId>) {
        self.offer_all(pages.inspect(|&page| self.page_table()[page as usize].holder.set(FREE)));
    }

    /// Frees every page whose holder is `gone` (`None` stands for a meaningless holder), racing
    /// safely with others who do the same. Returns how many.
    pub fn release_abandoned(&self, mut gone: impl FnMut(Option<Holder>) -> bool) -> usize {
        let mut count = 0;
        self.offer_all(self.committed().filter(|&page| {
            let word = &self.page_table()[page as usize].holder;
            let seen = word.get();
            let is_freed = seen != FREE && gone(Holder::of(seen)) && word.replace_if(seen, FREE);
            count += usize::from(is_freed);
            is_freed || seen == FREE
        }));
        count
    }

    /// Frees one page if it is still `holder`'s, racing safely with others who do the same.
    pub(super) fn release_single(&self, page: PageId, holder: Holder) {
        if self.page(page).is_ok_and(|entry| {
            entry.holder.replace_if(holder.word(page), FREE) || entry.holder.get() == FREE
        }) {
            self.offer_all([page].into_iter());
        }
    }

    /// Visits every page in use, and restores the bits of the free ones on the way.
    pub fn survey(&self, mut visit: impl FnMut(PageId, Option<Holder>)) {
        self.offer_all(self.committed().filter(|&page| {
            let word = self.page_table()[page as usize].holder.get();
            (word != FREE).then(|| visit(page, Holder::of(word))).is_none()
        }));
    }

    /// After damage to the header, takes every page that is held back under `committed`.
    pub fn restore_committed(&self) {
        let is_held = |entry: &PageEntry| entry.holder.get() != FREE;
        let (start, end) = (
            self.committed().end as usize,
            self.page_table().iter().rposition(is_held).map_or(0, |last| last + 1),
        );
        if end > start
            && file::commit(&self.file, start * PAGE_SIZE, (end - start) * PAGE_SIZE).is_ok()
        {
            self.header().committed_pages.update(|pages| pages.max(end as u32));
        }
    }

    /// False at `size`, and for a moment after the filesystem ran out.
    pub fn can_grow(&self) -> bool {
        self.committed().end < self.geometry.page_count
            && self.header().growth_refused_at_s.get() != clock::now_s()
    }

    /// Commits the next step of memory. The caller must be marked as reserving.
    pub(super) fn grow(&self) {
        let (header, start) = (self.header(), self.committed().end);
        let seen = header.committed_pages.get();
        let end = (start + GROWTH_PAGES).min(self.geometry.page_count);
        let (offset, len) = (start as usize * PAGE_SIZE, (end - start) as usize * PAGE_SIZE);
        if file::commit(&self.file, offset, len).is_err() {
            header.growth_refused_at_s.set(clock::now_s());
        } else if seen <= start && header.committed_pages.replace_if(seen, end) {
            self.mapping().populate(offset, len);
            self.offer_all(start..end);
        }
    }
}

/// The positions of the set bits, lowest first.
fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}
