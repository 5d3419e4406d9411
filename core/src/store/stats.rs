//! Statistics and `verify`.

use super::Store;
use crate::Result;
use crate::memory::{PAGE_SIZE, Queue, Region, Shard};
use crate::table::{Clock, Space, index_slots};
use serde::Serialize;

macro_rules! statistics {
    ($($(#[doc = $doc:literal])* $name:ident,)*) => {
        /// A store's figures, summed over its shards and processes without stopping either.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
        pub struct Stats { $($(#[doc = $doc])* pub $name: u64,)* }

        impl Stats {
            /// What each figure means, in the order of [`Stats::fields`].
            pub const DESCRIPTIONS: &[&str] = &[$(concat!($($doc),*),)*];

            /// The figures that only rise, until a reset.
            pub const COUNTERS: &[&str] =
                &["hits", "misses", "writes", "evictions", "expirations", "recoveries"];

            /// Each figure with its name.
            pub fn fields(&self) -> impl Iterator<Item = (&'static str, u64)> + Clone + use<> {
                [$((stringify!($name), self.$name),)*].into_iter()
            }
        }
    };
}

statistics! {
    /// The most bytes that the store may use.
    size,
    /// Bytes taken from the operating system so far.
    committed,
    /// Bytes that are not free: entries, garbage, the index and the fixed tables.
    used,
    /// `size` less `used`.
    available,
    /// Entries of every `release`, counting expired ones that have not been dropped yet.
    entries,
    /// The bytes of those entries, with their headers.
    entry_bytes,
    /// The bytes of images, which let PHP read values in place.
    image_bytes,
    /// The bytes that lists and structures take.
    kept_bytes,
    /// Keys of the structures, counting expired ones that have not been dropped yet.
    structure_keys,
    /// The bytes of those structures.
    structure_bytes,
    /// Sessions, counting expired ones that have not been dropped yet.
    sessions,
    /// The bytes of those sessions, and of named locks.
    session_bytes,
    /// Named locks, likewise.
    locks,
    /// The bytes of the index.
    index_bytes,
    /// Slots in the index, which grows as needed.
    index_slots,
    /// Reads that found their key. Threads running at once may lose a few counts.
    hits,
    /// Reads that did not.
    misses,
    /// Values stored.
    writes,
    /// Live entries dropped to make room.
    evictions,
    /// Expired entries dropped to make room.
    expirations,
    /// Shards rebuilt after a death or damage.
    recoveries,
    /// When the store was created, in milliseconds since the Unix epoch.
    started_at_ms,
}

/// The outcome of [`Store::verify`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Report {
    /// What was wrong, and has been repaired.
    pub problems: Vec<String>,
    /// Entries afterwards.
    pub entries: u64,
    /// Bytes in use afterwards.
    pub used_bytes: u64,
}

impl Report {
    /// Whether nothing was wrong.
    pub fn is_clean(&self) -> bool {
        self.problems.is_empty()
    }
}

fn bytes(pages: u32) -> u64 {
    u64::from(pages) * PAGE_SIZE as u64
}

fn used_bytes(region: &Region) -> u64 {
    bytes(region.committed().end.saturating_sub(region.free_pages(u32::MAX)))
}

/// A damaged figure may be anything.
fn add(total: &mut u64, part: impl Into<u64>) {
    *total = total.wrapping_add(part.into());
}

impl Stats {
    /// With the counters as they stand, whatever was reset.
    #[inline(always)]
    fn of(region: &Region) -> Self {
        let (size, used) = (region.geometry.size as u64, used_bytes(region));
        let structure_bytes = bytes(region.structure_pages() as u32);
        let mut stats = Self {
            size,
            committed: bytes(region.committed().end),
            used,
            available: size - used,
            kept_bytes: structure_bytes,
            structure_keys: crate::structures::key_count(region),
            structure_bytes,
            started_at_ms: region.header().started_at_ms.get(),
            ..Self::default()
        };
        region.shards().iter().for_each(|shard| stats.include(shard));
        for process in region.used_slots() {
            add(&mut stats.hits, process.hits.get());
            add(&mut stats.misses, process.misses.get());
        }
        stats
    }

    #[inline(always)]
    fn include(&mut self, shard: &Shard) {
        let items = |space: Space| shard.items[space as usize].get();
        let (images, sessions) = (shard.image_bytes.get(), shard.session_bytes.get());
        let entry_bytes =
            shard.log.live_bytes.get().saturating_sub(images).saturating_sub(sessions);
        add(&mut self.entries, items(Space::Cache));
        add(&mut self.entry_bytes, entry_bytes);
        add(&mut self.image_bytes, images);
        add(&mut self.kept_bytes, bytes(shard.log.queue(Queue::Kept).pages.get()));
        add(&mut self.sessions, items(Space::Session));
        add(&mut self.session_bytes, sessions);
        add(&mut self.locks, items(Space::Lock));
        add(&mut self.index_bytes, bytes(shard.index_pages.get()));
        add(&mut self.index_slots, index_slots(shard));
        add(&mut self.writes, shard.writes.get());
        add(&mut self.evictions, shard.evictions.get());
        add(&mut self.expirations, shard.expirations.get());
        add(&mut self.recoveries, shard.recoveries.get());
    }

    /// The figures that only rise, in the order of the header's baseline.
    #[inline(always)]
    fn counters(&mut self) -> [&mut u64; 6] {
        let Self { hits, misses, writes, evictions, expirations, recoveries, .. } = self;
        [hits, misses, writes, evictions, expirations, recoveries]
    }
}

impl Store {
    fn region(&self) -> Result<&Region> {
        Ok(self.attachment.member()?.region)
    }

    /// The store's figures.
    pub fn stats(&self) -> Result<Stats> {
        let region = self.region()?;
        let mut stats = Stats::of(region);
        for (counter, baseline) in
            stats.counters().into_iter().zip(&region.header().counter_baseline)
        {
            *counter = counter.saturating_sub(baseline.get());
        }
        Ok(stats)
    }

    /// [`Stats::available`] alone, which takes no look at the shards.
    pub fn available(&self) -> Result<u64> {
        self.region().map(|region| region.geometry.size as u64 - used_bytes(region))
    }

    /// Starts `hits`, `misses`, `writes`, `evictions`, `expirations` and `recoveries` from zero.
    pub fn reset_stats(&self) -> Result<()> {
        let region = self.region()?;
        let baselines = region.header().counter_baseline.iter();
        baselines.zip(Stats::of(region).counters()).for_each(|(baseline, now)| baseline.set(*now));
        Ok(())
    }

    /// How many living processes are attached. It asks the kernel about each.
    pub fn processes(&self) -> Result<usize> {
        Ok(self.region()?.live_processes())
    }

    /// Checks every page, slot and item while the store stays in use, and repairs what is wrong.
    /// It also frees whatever dead processes left, which does not count as a problem.
    pub fn verify(&self) -> Result<Report> {
        let table = self.table(Clock::default())?;
        let mut problems = table.verify()?;
        if let Some(problem) = crate::structures::verify(table)? {
            problems.push(problem);
            // Their damaged log may have led the repair into other pages.
            problems.extend(table.verify()?);
        }
        let stats = self.stats()?;
        Ok(Report { problems, entries: stats.entries, used_bytes: stats.used })
    }
}
