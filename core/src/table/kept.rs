//! Kept data: what is never evicted, and so must be rationed.

use super::{Editor, Table};
use crate::memory::{PAGE_SIZE, PageId, Queue, Segment, Step, Urgency};
use crate::os::clock;
use crate::{Error, ErrorKind, Result};
use std::sync::OnceLock;

/// The share of a store that lists and structures may take, and the total with sessions and locks.
const KEPT_PERCENT: usize = 70;
const WITH_SESSIONS_PERCENT: usize = 80;
/// What must be left to the cache, of the store: for good, and while a volume is being built.
const CACHE_PERCENT: usize = 10;
const CACHE_WHILE_BUILDING_PERCENT: usize = 4;
/// Kept data may take more pages in a copy, whose hashes differ, and a full store must fit its size.
const COPY_MARGIN_PERCENT: usize = 20;
/// Lets a full store take its own snapshot back after a few more writes.
const MERGE_SLACK_PERCENT: usize = 2;

static STRUCTURES_DRAIN: OnceLock<fn(Table)> = OnceLock::new();

/// Says how to free expired structures, which share the quota but are not in the table.
pub fn set_structures_drain(drain: fn(Table)) {
    STRUCTURES_DRAIN.get_or_init(|| drain);
}

impl Editor<'_> {
    /// Adds pages to a volume, published or retired, which the caller has pinned.
    pub fn lengthen(self, volume: PageId, pages: u32) -> Step<()> {
        self.log().lengthen(Segment::new(self.index.region, volume)?, pages, Urgency::Ordinary)
    }
}

impl Table<'_> {
    /// The pages of lists and structures.
    pub fn kept_pages(self) -> usize {
        self.member
            .region
            .shards()
            .iter()
            .map(|shard| shard.log.queue(Queue::Kept).pages.get() as usize)
            .sum::<usize>()
            + self.member.region.structure_pages()
    }

    /// The bytes that lists and structures could take if nothing else did.
    pub fn most_kept_len(self) -> usize {
        self.member.region.geometry.page_count as usize * KEPT_PERCENT / 100 * PAGE_SIZE
    }

    /// The pages that could be taken for a while, beside the volumes that are published, being
    /// built, or retired but still pinned.
    pub fn pages_for_building(self) -> usize {
        let (region, total) = (self.member.region, self.member.region.geometry.page_count as usize);
        let retired = region
            .shards()
            .iter()
            .map(|shard| shard.log.queue(Queue::Retired).pages.get() as usize)
            .sum::<usize>();
        let taken = self.kept_pages() + self.session_pages() + retired + region.reserved_pages();
        self.usable_pages().saturating_sub(total * CACHE_WHILE_BUILDING_PERCENT / 100 + taken)
    }

    /// Checks that a volume with `held` reserved pages may have `more`, given that `replaced` of
    /// the kept ones will then go.
    pub fn check_quota(self, held: u32, more: u32, replaced: u32) -> Result<()> {
        let (total, pages) = (self.member.region.geometry.page_count as usize, held + more);
        let room = || {
            let limit = (total * (KEPT_PERCENT + self.margin_percent()) / 100)
                .min(self.limit_with_sessions().saturating_sub(self.session_pages()));
            (limit + replaced as usize)
                .saturating_sub(self.kept_pages())
                .min(held as usize + self.pages_for_building())
        };
        if pages as usize <= room() {
            return Ok(());
        }
        self.member.region.reap_reservations();
        self.drain_kept()?;
        let room = room();
        if pages as usize <= room {
            return Ok(());
        }
        let message = format!(
            "lists and structures may take {KEPT_PERCENT}% of the store's {} bytes \
             ({WITH_SESSIONS_PERCENT}% with sessions), which leaves {} for this write; raise `size`, \
             or remove some",
            total * PAGE_SIZE,
            room * PAGE_SIZE
        );
        Err(Error::new(ErrorKind::Full, message))
    }

    /// Checks a store into which a snapshot and another store's data have been copied. The margin of
    /// a copy is no room for both: only the `larger_part`'s pages may pass the shares.
    pub fn check_merged(self, larger_part: usize) -> Result<()> {
        let (total, kept) = (self.member.region.geometry.page_count as usize, self.kept_pages());
        let taken = kept + self.session_pages();
        let is_within =
            kept * 100 <= total * KEPT_PERCENT && taken * 100 <= total * WITH_SESSIONS_PERCENT;
        if is_within || taken <= larger_part + total * MERGE_SLACK_PERCENT / 100 {
            return Ok(());
        }
        let message = format!(
            "with what the store has already, lists and structures would pass their {KEPT_PERCENT}% \
             of it ({WITH_SESSIONS_PERCENT}% with sessions); raise `size`, or remove some"
        );
        Err(Error::new(ErrorKind::Full, message))
    }

    fn margin_percent(self) -> usize {
        if self.member.region.header().is_refilling.get() == 0 { 0 } else { COPY_MARGIN_PERCENT }
    }

    fn limit_with_sessions(self) -> usize {
        let (total, margin) =
            (self.member.region.geometry.page_count as usize, self.margin_percent());
        let for_cache = CACHE_PERCENT.saturating_sub(margin).max(CACHE_WHILE_BUILDING_PERCENT);
        (total * (WITH_SESSIONS_PERCENT + margin) / 100)
            .min(self.usable_pages().saturating_sub(total * for_cache / 100))
    }

    /// The pages that sessions and locks may yet take.
    pub(super) fn room_for_sessions(self) -> usize {
        self.limit_with_sessions().saturating_sub(self.kept_pages() + self.session_pages())
    }

    pub(super) fn sessions_do_not_fit(self, len: usize) -> Error {
        let message = format!(
            "{len} bytes do not fit: sessions and locks, with lists and structures, may take \
             {WITH_SESSIONS_PERCENT}% of the store's {} bytes; raise `size`, or let sessions expire \
             sooner",
            self.member.region.geometry.size
        );
        Error::new(ErrorKind::Full, message)
    }

    /// Removes the volumes, sessions and locks that are past their time.
    pub(super) fn drain_kept(self) -> Result<()> {
        self.kept_names()?;
        STRUCTURES_DRAIN.get().inspect(|drain| drain(self));
        self.drain_sessions()
    }

    /// The names of all volumes. Those past their time are removed instead.
    pub fn kept_names(self) -> Result<Vec<Vec<u8>>> {
        let (now_ms, mut names) = (clock::now_ms().min(self.clock.now_ms()), Vec::new());
        for number in 0..self.member.region.shards().len() as u32 {
            self.edit_shard(number, |editor| {
                editor.log().free_retired()?;
                editor.log().segments(Queue::Kept).try_for_each(|segment| {
                    editor.sift(segment?, now_ms, false, |_, item| {
                        let mut name = Vec::new();
                        item.append_key_to(&mut name)?;
                        names.push(name);
                        Ok(())
                    })
                })
            })?;
        }
        Ok(names)
    }
}
