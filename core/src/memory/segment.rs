//! Segments, the unit in which log memory is freed, and the queues that order them by age.
//!
//! ```text
//! | header: 64 bytes | record | record | rec… |  →  | …ord | record | unused |
//! ```
//! Records are 8-aligned and may cross pages, but their first bytes never do.

use super::{Chain, Checked, Cursor, Damaged, PAGE_SIZE, PageId, Region};
use crate::os::{Word32, Word64, shared_struct};
use rapidhash::RapidHashSet;

pub const SEGMENT_HEADER_LEN: usize = size_of::<SegmentHeader>();
/// A record starts on the next page when this one has fewer bytes left.
pub const RECORD_HEAD_ROOM: usize = 56;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Queue {
    /// New records, on probation.
    Small,
    /// Records that have proved useful.
    Main,
    /// Volumes, which are never evicted.
    Kept,
    /// Sessions and locks, which are never evicted either, and so are only compacted.
    Sessions,
    /// No live record is left; the pages are freed once no pin names them.
    Retired,
}

shared_struct! {
    pub struct QueueState {
        pub(super) oldest: Word32,
        pub(super) newest: Word32,
        /// The segment being appended to.
        pub(super) open: Word32,
        pub pages: Word32,
        /// Where its last record ends.
        pub(super) end: Word64,
        /// The oldest segment's sequence number, for comparing shards without their locks.
        pub oldest_sequence: Word64,
    }
}

shared_struct! {
    pub struct LogState {
        /// Bytes of published records.
        pub live_bytes: Word64,
        /// Bytes of unpublished records in segments that are not retired.
        pub garbage_bytes: Word64,
        /// No record expires before this.
        pub due_ms: Word64,
        /// Tells the holder of the lock to try freeing the retired segments.
        pub(super) has_retired: Word32,
        queues: [QueueState; 5],
    }
}

impl LogState {
    #[inline(always)]
    pub fn has_retired(&self) -> bool {
        self.has_retired.get() != 0
    }

    #[inline(always)]
    pub fn queue(&self, queue: Queue) -> &QueueState {
        &self.queues[queue as usize]
    }

    pub fn pages(&self) -> u32 {
        self.queues.iter().fold(0, |sum, queue| sum.wrapping_add(queue.pages.get()))
    }
}

shared_struct! {
    /// `used_bytes`, `queue` and `sequence` survive recovery; the rest is derived.
    #[repr(align(64))]
    pub struct SegmentHeader {
        pub(super) used_bytes: Word64,
        pub(super) live_bytes: Word64,

        pub(super) due_ms: Word64,
        pub(super) sequence: Word64,

        pub(super) pages: Word32,
        pub(super) last_page: Word32,
        pub(super) queue: Word32,
        pub(super) older: Word32,
        pub(super) newer: Word32,
    }
}

#[derive(Clone, Copy)]
pub struct Segment<'r> {
    /// The number of its first page.
    pub id: PageId,
    pub(super) header: &'r SegmentHeader,
}

impl<'r> Segment<'r> {
    #[inline(always)]
    pub fn new(region: &'r Region, id: PageId) -> Checked<Self> {
        Ok(Self { id, header: region.get(id as usize * PAGE_SIZE)? })
    }

    #[inline(always)]
    pub fn holding(region: &'r Region, address: usize) -> Checked<Self> {
        Self::new(region, region.chain_at(address)?)
    }

    #[inline(always)]
    pub fn queue(self) -> Queue {
        match self.header.queue.get() {
            0 => Queue::Small,
            1 => Queue::Main,
            2 => Queue::Kept,
            3 => Queue::Sessions,
            _ => Queue::Retired,
        }
    }

    pub fn pages(self) -> u32 {
        self.header.pages.get()
    }

    pub fn due_ms(self) -> u64 {
        self.header.due_ms.get()
    }

    /// Changes when it is requeued.
    pub fn sequence(self) -> u64 {
        self.header.sequence.get()
    }

    pub fn garbage_bytes(self) -> u64 {
        self.header.used_bytes.get().saturating_sub(self.header.live_bytes.get())
    }

    /// The part of its records' bytes that is garbage, in percent.
    pub fn garbage_percent(self) -> u64 {
        self.garbage_bytes().saturating_mul(100) / self.header.used_bytes.get().max(1)
    }

    /// Each record's position depends on the one before, so a walk would wait for memory at each.
    pub fn prefetch(self, region: &Region) {
        let pages =
            region.holder(self.id).into_iter().flat_map(|holder| region.walk(self.id, holder));
        let shared_pages =
            if self.pages() <= 2 * region.geometry.segment_pages { self.pages() } else { 0 };
        pages
            .take(shared_pages as usize)
            .for_each(|page| region.mapping().prefetch(page as usize * PAGE_SIZE, PAGE_SIZE));
    }

    /// Its pages, unless damage to the page table has cut its chain short, or made a loop of it.
    pub fn whole_chain(self, region: &Region) -> Checked<RapidHashSet<PageId>> {
        let pages = Vec::from_iter(region.walk(self.id, region.holder(self.id).ok_or(Damaged)?));
        let last = region.page(*pages.last().ok_or(Damaged)?)?;
        // A death may leave the count behind the chain, but never a link to another's page.
        let is_whole = pages.len() == self.pages() as usize || last.next.get() == 0;
        is_whole.then(|| pages.into_iter().collect()).ok_or(Damaged)
    }

    pub fn records(self) -> Records {
        let first = Cursor::at(self.id as usize * PAGE_SIZE + SEGMENT_HEADER_LEN);
        Records { next: first, bytes_left: self.header.used_bytes.get() }
    }

    pub(super) fn chain(self) -> Chain {
        Chain { first: self.id, last: self.header.last_page.get(), pages: self.header.pages.get() }
    }

    pub(super) fn set_chain(self, chain: Chain) {
        self.header.last_page.set(chain.last);
        self.header.pages.set(chain.pages);
    }

    /// Adds it to `queue` as the newest.
    pub(super) fn link(self, region: &Region, log: &LogState, queue: Queue) -> Checked<()> {
        let state = log.queue(queue);
        let newest = state.newest.get();
        self.header.queue.set(queue as u32);
        self.header.older.set(newest);
        self.header.newer.set(0);
        if newest == 0 {
            state.oldest.set(self.id);
            state.oldest_sequence.set(self.header.sequence.get());
        } else {
            Segment::new(region, newest)?.header.newer.set(self.id);
        }
        state.newest.set(self.id);
        state.pages.add(self.header.pages.get());
        Ok(())
    }

    /// Takes it out of its queue, closing it if it was open.
    pub(super) fn unlink(self, region: &Region, log: &LogState) -> Checked<()> {
        let state = log.queue(self.queue());
        let (older, newer) = (self.header.older.get(), self.header.newer.get());
        let neighbour = |id| (id != 0).then(|| Segment::new(region, id)).transpose();
        let after = neighbour(newer)?;
        after.map_or(&state.newest, |after| &after.header.older).set(older);
        if let Some(before) = neighbour(older)? {
            before.header.newer.set(newer);
        } else {
            state.oldest.set(newer);
            state.oldest_sequence.set(after.map_or(0, |after| after.header.sequence.get()));
        }
        if state.open.get() == self.id {
            state.open.set(0);
        }
        state.pages.subtract(self.header.pages.get());
        Ok(())
    }
}

/// A walk over a segment's records, live or not. The caller knows their lengths.
pub struct Records {
    next: Cursor,
    bytes_left: u64,
}

impl Records {
    /// The address of the next record.
    #[inline]
    pub fn peek(&mut self, region: &Region) -> Checked<Option<usize>> {
        if self.bytes_left == 0 {
            return Ok(None);
        }
        if self.next.room() < RECORD_HEAD_ROOM {
            self.next = self.next.next_page(region)?;
        }
        if self.bytes_left > region.geometry.size as u64 {
            Err(Damaged)
        } else {
            Ok(Some(self.next.address()))
        }
    }

    #[inline]
    pub fn pass(&mut self, region: &Region, len: usize) -> Checked<()> {
        self.bytes_left = self.bytes_left.checked_sub(len as u64).ok_or(Damaged)?;
        // Not following the last record's pages spares a large one a long walk.
        if self.bytes_left == 0 { Ok(()) } else { self.next.skip(region, len) }
    }
}
