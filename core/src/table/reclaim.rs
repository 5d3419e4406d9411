//! Which memory to win back next, and from which shard.
//!
//! In order: what dead processes reserved, what is only waiting for a pin to go, expired items,
//! garbage, memory not yet committed, and last the coldest items. It runs with no lock held, takes
//! one shard's at a time, and passes over shards that are busy.

use super::Table;
use super::bucket::MAX_FREQUENCY;
use super::eviction::Pressure;
use super::guard::Guard;
use super::recovery::Scrutiny;
use crate::memory::{PAGE_SIZE, Queue, Region, Setback, Shard};
use crate::os::clock;
use std::time::Duration;

/// Shards compared at a time; larger stores are sampled.
const WINDOW: usize = 32;
const SMALL_QUEUE_PERCENT: u64 = 10;
/// Garbage is compacted above these shares of a shard: while memory can grow, and once it cannot.
const GARBAGE_PERCENT_GROWING: u64 = 50;
const GARBAGE_PERCENT_FULL: u64 = 10;
/// And above this one, where sessions have left the cache less than their garbage takes.
const GARBAGE_PERCENT_CRAMPED: u64 = 3;
/// Fruitless jobs in a row before each rise in pressure. After half as many, tidying gives way.
const PATIENCE: u32 = 32;
const REAP_INTERVAL_MS: u64 = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Job {
    FreeRetired,
    Expire,
    Compact,
    Evict(Queue),
}

/// Why no more pages could be freed for now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stuck {
    ShardsBusy,
    NothingToEvict,
}

/// One call's search for pages.
pub(super) struct Reclaimer<'r> {
    table: Table<'r>,
    region: &'r Region,
    now_ms: u64,
    first_shard: usize,
    /// Shards of the window, as bits: found busy, and already asked for their retired segments.
    busy: u32,
    asked: u32,
    fruitless_tidying: u32,
    fruitless_evictions: u32,
}

impl<'r> Reclaimer<'r> {
    /// Frees pages until `pages` are spare.
    pub fn free(table: Table<'r>, pages: u32) -> Result<(), Stuck> {
        let (region, real_now_ms) = (table.member.region, clock::now_ms());
        if real_now_ms.abs_diff(region.header().reaped_at_ms.get()) >= REAP_INTERVAL_MS {
            region.header().reaped_at_ms.set(real_now_ms);
            region.reap_reservations();
        }
        // A caller's clock may spare entries that the real one would expire, never the reverse.
        let now_ms = real_now_ms.min(table.clock.now_ms());
        let mut this = Self {
            table,
            region,
            now_ms,
            first_shard: 0,
            busy: 0,
            asked: 0,
            fruitless_tidying: 0,
            fruitless_evictions: 0,
        };
        let turn = region.header().rotation.update(|turn| turn.wrapping_add(1)) as usize;
        let windows = region.shards().len().div_ceil(WINDOW);
        let mut stuck = Stuck::NothingToEvict;
        for step in 0..windows {
            (this.first_shard, this.busy, this.asked) = ((turn + step) % windows * WINDOW, 0, 0);
            if this.free_in_window(pages) {
                return Ok(());
            }
            stuck = if this.busy == 0 { stuck } else { Stuck::ShardsBusy };
        }
        Err(stuck)
    }

    fn free_in_window(&mut self, pages: u32) -> bool {
        while self.region.spare_pages(pages) < pages {
            let can_grow = self.region.can_grow();
            let tidying = self.tidying_job(can_grow);
            if tidying.is_none() && can_grow {
                self.table.member.grow();
                continue;
            }
            let Some((position, job)) = tidying.or_else(|| self.eviction_job()) else {
                return false;
            };
            self.run(position, job);
        }
        true
    }

    fn window(&self) -> impl Iterator<Item = (usize, &'r Shard)> + use<'r> {
        let busy = self.busy;
        let shards = self.region.shards()[self.first_shard..].iter().take(WINDOW).enumerate();
        shards.filter(move |(position, _)| busy & 1 << position == 0)
    }

    fn tidying_job(&self, can_grow: bool) -> Option<(usize, Job)> {
        let has_retired = |(position, shard): &(usize, &Shard)| {
            self.asked & 1 << position == 0 && shard.log.queue(Queue::Retired).pages.get() > 0
        };
        if let Some((position, _)) = self.window().find(has_retired) {
            return Some((position, Job::FreeRetired));
        }
        if self.fruitless_tidying >= PATIENCE / 2 {
            return None;
        }
        let holding = self.window().filter(|(_, shard)| shard.log.live_bytes.get() > 0);
        let earliest = holding.map(|(position, shard)| (shard.log.due_ms.get(), position)).min();
        if let Some((_, position)) = earliest.filter(|&(due_ms, _)| due_ms <= self.now_ms) {
            return Some((position, Job::Expire));
        }
        let is_littered = |(_, shard): &(usize, &Shard)| {
            let (garbage, live) = (shard.log.garbage_bytes.get(), shard.log.live_bytes.get());
            let bytes = |queue| u64::from(shard.log.queue(queue).pages.get()) * PAGE_SIZE as u64;
            let garbage_percent = if can_grow {
                GARBAGE_PERCENT_GROWING
            } else if garbage > bytes(Queue::Small) + bytes(Queue::Main) {
                GARBAGE_PERCENT_CRAMPED
            } else {
                GARBAGE_PERCENT_FULL
            };
            garbage >= 2 * PAGE_SIZE as u64
                && garbage / garbage_percent >= garbage.saturating_add(live) / 100
        };
        self.window().find(is_littered).map(|(position, _)| (position, Job::Compact))
    }

    /// Treats the window's queues as one pair, and picks the oldest segment of the one to shrink.
    fn eviction_job(&self) -> Option<(usize, Job)> {
        if self.fruitless_evictions >= PATIENCE * (u32::from(MAX_FREQUENCY) + 2) {
            return None;
        }
        let pages = |queue| {
            self.window()
                .map(|(_, shard)| u64::from(shard.log.queue(queue).pages.get()))
                .sum::<u64>()
        };
        let (small, main) = (pages(Queue::Small), pages(Queue::Main));
        // When all of the main queue is warm, newcomers give way before any of it does.
        let share = if self.fruitless_evictions < PATIENCE / 2 { SMALL_QUEUE_PERCENT } else { 0 };
        let queue = if small * 100 > (small + main) * share { Queue::Small } else { Queue::Main };
        let filled = self.window().filter(|(_, shard)| shard.log.queue(queue).pages.get() > 0);
        let (position, _) =
            filled.min_by_key(|(_, shard)| shard.log.queue(queue).oldest_sequence.get())?;
        Some((position, Job::Evict(queue)))
    }

    fn run(&mut self, position: usize, job: Job) {
        let number = (self.first_shard + position) as u32;
        let Some(guard) = Guard::lock(self.table.member, number, Duration::ZERO) else {
            self.busy |= 1 << position;
            return;
        };
        let pressure = Pressure {
            cold_frequency: (self.fruitless_evictions / PATIENCE).min(MAX_FREQUENCY.into()) as u8,
            evict_stranded: self.fruitless_evictions >= PATIENCE / 2,
        };
        let (editor, state) = (guard.0, &guard.0.index.shard.log);
        let before = state.pages();
        let outcome = match job {
            Job::FreeRetired => Ok(()),
            Job::Expire => editor.expire(self.now_ms),
            // Another process may have got there first.
            Job::Compact if state.garbage_bytes.get() == 0 => Ok(()),
            Job::Compact => editor.compact(self.now_ms),
            Job::Evict(queue) => editor.evict(queue, self.now_ms, pressure),
        };
        if matches!(outcome, Err(Setback::Damaged)) || editor.log().free_retired().is_err() {
            editor.recover(Scrutiny::Thorough);
        }
        let is_fruitful = state.pages() < before;
        guard.unlock();
        let fruitless = match job {
            Job::FreeRetired => return self.asked |= 1 << position,
            Job::Evict(_) => &mut self.fruitless_evictions,
            Job::Expire | Job::Compact => &mut self.fruitless_tidying,
        };
        *fruitless = if is_fruitful { 0 } else { *fruitless + 1 };
    }
}
