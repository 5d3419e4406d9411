//! Where everything lies. All of it follows from the store's size.
//!
//! ```text
//! | header | shards | processes | index directories | page table | free bitmap | summary | pages… |
//! ```

use super::layout;
use super::members::{MAX_PROCESSES, Process};
use super::pool::PageEntry;
use super::segment::LogState;
use crate::os::{PAGE_SIZE, Word32, Word64, shared_struct};

pub const MIN_SIZE: u64 = 1 << 20;
/// Recovery reads the whole page table, which beyond this would stall a shard for over 50 ms.
pub const MAX_SIZE: u64 = 32 << 30;

/// How many keyspaces the index can tell apart.
pub const SPACES: usize = 16;

shared_struct! {
    /// One independently locked part of the index, with the log that holds its items.
    #[repr(align(128))]
    pub struct Shard {
        /// All that readers need, kept off the lines that writers dirty.
        pub shape: Word64,
        _padding: [Word64; 7],
        pub lock: Word32,
        /// Non-zero when the derived state cannot be trusted.
        pub suspect: Word32,
        pub last_stamp: Word64,
        /// The items of every space.
        pub entries: Word32,
        /// Tells the holder of the lock to ring `lease_bell`.
        pub has_ended_lease: Word32,
        pub writes: Word64,
        /// The items of each space.
        pub items: [Word32; SPACES],
        pub log: LogState,
        pub index_pages: Word32,
        pub first_spare_bucket: Word32,
        pub spare_buckets: Word32,
        /// Waiters for a lease sleep on this.
        pub lease_bell: Word32,
        pub ghost_clock: Word64,
        pub evictions: Word64,
        pub expirations: Word64,
        pub recoveries: Word64,
        pub image_bytes: Word64,
        /// The bytes of sessions and named locks.
        pub session_bytes: Word64,
        /// The latest invalidation of a tag that the shard no longer holds.
        pub forgotten_invalidation: Word64,
    }
}

/// An array's offset in the store, and its number of elements.
#[derive(Clone, Copy)]
pub struct Extent {
    pub offset: usize,
    pub count: usize,
}

#[derive(Clone, Copy)]
pub struct Geometry {
    pub layout: u32,
    pub size: usize,
    pub shards: Extent,
    pub processes: Extent,
    pub directories: Extent,
    pub page_table: Extent,
    pub free_bitmap: Extent,
    pub free_summary: Extent,
    /// Index pages that one shard may have.
    pub directory_len: usize,
    /// Pages are numbered from the start of the file; those before this one hold the tables.
    pub first_page: u32,
    pub page_count: u32,
    /// A segment stops growing at this many pages.
    pub segment_pages: u32,
    /// Free pages that only moves may take, since emptying a segment needs room before it gives any.
    pub reserve_pages: u32,
}

impl Geometry {
    /// Answers `None` for a size out of range.
    pub fn of(size: u64) -> Option<Self> {
        Self::in_layout(layout::own(), size)
    }

    /// Also answers `None` for a layout that this release does not know.
    pub(super) fn in_layout(layout: u32, size: u64) -> Option<Self> {
        let size = (MIN_SIZE..=MAX_SIZE).contains(&size).then_some(size as usize)?;
        let pages = size / PAGE_SIZE;
        // Enough shards that writers seldom meet, and that rebuilding one takes milliseconds.
        let shards = 1 << (size >> 22).min(32).max(size >> 23).clamp(1, 4096).ilog2();
        let directory_len = (pages / shards).div_ceil(2);
        let segment_pages = (pages / 128).clamp(4, 16);

        let mut end = layout::tables_offset(layout)?;
        let mut place = |count: usize, element_size: usize| {
            let offset = end;
            end = (offset + count * element_size).next_multiple_of(64);
            Extent { offset, count }
        };
        Some(Self {
            layout,
            size: pages * PAGE_SIZE,
            shards: place(shards, size_of::<Shard>()),
            processes: place((pages / 2).clamp(256, MAX_PROCESSES), size_of::<Process>()),
            directories: place(shards * directory_len, size_of::<Word32>()),
            page_table: place(pages, size_of::<PageEntry>()),
            free_bitmap: place(pages.div_ceil(64), size_of::<Word64>()),
            free_summary: place(pages.div_ceil(64 * 64), size_of::<Word64>()),
            directory_len,
            first_page: end.div_ceil(PAGE_SIZE) as u32,
            page_count: pages as u32,
            segment_pages: segment_pages as u32,
            reserve_pages: ((segment_pages * 3 / 2 + 2) * (shards / 2).clamp(1, 8)) as u32,
        })
    }

    /// Records up to this size share segments, and are written under the lock.
    #[inline(always)]
    pub fn largest_shared_record(&self) -> usize {
        self.segment_pages as usize * PAGE_SIZE / 2
    }
}
