//! Getting room for a write, and refusing what cannot fit.

use super::guard::timed_out;
use super::reclaim::{Reclaimer, Stuck};
use super::{Draft, Table};
use crate::memory::{PAGE_SIZE, Reservation, lock};
use crate::os::interrupt;
use crate::{Error, ErrorKind, Result};
use std::time::{Duration, Instant};

const BACK_OFF: Duration = Duration::from_micros(100);
/// One value may take this much of what the index leaves; more would all but wipe the cache.
const LARGEST_VALUE_PERCENT: usize = 75;
/// Values above this fraction of the store are written one at a time.
const VERY_LARGE_SHARE: usize = 16;
const MAX_VALUE_LEN: usize = 2 << 30;

impl<'r> Table<'r> {
    /// Returns once `pages` were spare, which another process may yet take first.
    #[cold]
    pub fn make_room(self, pages: u32) -> Result<()> {
        let (len, mut since) = (pages as usize * PAGE_SIZE, None);
        self.check_fits(len)?;
        while let Err(stuck) = Reclaimer::free(self, pages) {
            self.wait_for_room(stuck, len, *since.get_or_insert_with(Instant::now))?;
        }
        Ok(())
    }

    /// Nothing could be evicted, so the memory is in other processes' hands, or there is none.
    fn wait_for_room(self, stuck: Stuck, len: usize, since: Instant) -> Result<()> {
        let (region, waited) = (self.member.region, since.elapsed());
        region.reap_reservations();
        if waited >= lock::LIVENESS_INTERVAL && interrupt::is_pending() {
            return Err(timed_out(self.timeout));
        }
        if waited < *self.timeout {
            // Uneven pauses keep two large writers from starving each other in step.
            std::thread::sleep(BACK_OFF * (1 + waited.subsec_nanos() % 8));
            return Ok(());
        }
        region.survey(|_, _| {});
        if stuck == Stuck::ShardsBusy || region.has_reservations() {
            return Err(timed_out(self.timeout));
        }
        Err(self.does_not_fit(len))
    }

    /// Several large writes at once would evict for all of them, though they may be for one key.
    /// The turn ends when the answer is dropped.
    pub fn turn_to_write(self) -> Option<impl Drop + use<'r>> {
        let turn = &self.member.region.header().large_write_lock;
        lock::acquire(turn, self.member, *self.timeout / 2)?;
        Some(scopeguard::guard(turn, lock::release))
    }

    /// Writes a draft that is too large to copy under a lock into pages of its own.
    #[inline(never)]
    pub fn reserve_and_fill(self, draft: Draft) -> Result<Reservation> {
        // Taking turns is a courtesy, so the write goes ahead if its turn does not come.
        let is_very_large = draft.len() > self.member.region.geometry.size / VERY_LARGE_SHARE;
        let _turn = is_very_large.then(|| self.turn_to_write());
        self.fill(draft)
    }

    fn fill(self, draft: Draft) -> Result<Reservation> {
        let (region, len, mut since) =
            (self.member.region, draft.key.bytes.len() + draft.body_len(), None);
        loop {
            let mut reservation = Reservation::new(self.member, draft.len());
            let stuck = loop {
                // Checked at every turn, since the filesystem may turn out to have less than `size`.
                self.check_fits(len)?;
                if reservation.gather() {
                    draft.write(region, reservation.record())?;
                    return Ok(reservation);
                }
                // Small steps spread a large request's evictions over all shards.
                let step = reservation.missing_pages().min(region.geometry.segment_pages);
                if let Err(stuck) = Reclaimer::free(self, step) {
                    break stuck;
                }
            };
            drop(reservation);
            self.wait_for_room(stuck, len, *since.get_or_insert_with(Instant::now))?;
        }
    }

    fn check_fits(self, len: usize) -> Result<()> {
        // Kept data always leaves this much, which spares most writes from adding it up.
        let is_large = len > self.member.region.geometry.size / 64;
        let kept_pages = || self.kept_pages() + self.session_pages();
        let fits = || len <= self.largest_value(if is_large { kept_pages() } else { 0 });
        if fits() || kept_pages() > 0 && self.drain_kept().is_ok() && fits() {
            Ok(())
        } else {
            Err(self.does_not_fit(len))
        }
    }

    fn largest_value(self, kept_pages: usize) -> usize {
        (self.usable_pages().saturating_sub(kept_pages) * PAGE_SIZE / 100 * LARGEST_VALUE_PERCENT)
            .min(MAX_VALUE_LEN)
    }

    /// What the fixed tables, the index and the filesystem leave.
    pub(super) fn usable_pages(self) -> usize {
        let (region, geometry) = (self.member.region, &self.member.region.geometry);
        let end = if region.can_grow() { geometry.page_count } else { region.committed().end };
        let usable_pages =
            (end - geometry.first_page).saturating_sub(geometry.reserve_pages) as usize;
        // Keys spread evenly, so a sample tells the size of the whole index.
        let sample = &region.shards()[..region.shards().len().min(4)];
        let sampled_pages =
            sample.iter().map(|shard| shard.index_pages.get() as usize).sum::<usize>();
        let index_pages = sampled_pages * (region.shards().len() / sample.len());
        usable_pages.saturating_sub(index_pages)
    }

    fn does_not_fit(self, len: usize) -> Error {
        let region = self.member.region;
        let (size, largest) =
            (region.geometry.size, self.largest_value(self.kept_pages() + self.session_pages()));
        let cause = if len > MAX_VALUE_LEN {
            format!("no store takes more than {MAX_VALUE_LEN} in one entry; split the value")
        } else if !region.can_grow() && region.committed().end < region.geometry.page_count {
            "the filesystem that holds the store is full; free or enlarge it (Docker: --shm-size), \
             or set `directory`"
                .to_owned()
        } else if len > largest {
            format!("a store of {size} bytes takes about {largest} in one entry; raise `size`")
        } else {
            format!(
                "kept data and reads under way hold the rest of the store's {size} bytes; raise `size`"
            )
        };
        Error::new(ErrorKind::Full, format!("{len} bytes do not fit: {cause}"))
    }
}
