//! Statistics and `verify`.

use super::Store;
use crate::Result;
use crate::memory::{PAGE_SIZE, Queue, Region, Shard};
use crate::os::Word64;
use crate::table::{Clock, Space, index_slots};
use serde::Serialize;

macro_rules! statistics {
    ($($(#[doc = $doc:literal])* $name:ident,)*) => {
        /// A store's figures, summed over its shards and processes without stopping either.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        pub struct Stats { $($(#[doc = $doc])* pub $name: u64,)* }

        impl Stats {
            /// What each figure means, in the order of [`Stats::fields`].
            pub const DESCRIPTIONS: &[&str] = &[$(concat!($($doc),*),)*];

            /// The figures that only rise, until a reset.
            pub const COUNTERS: &[&str] =
                &["hits", "misses", "writes", "evictions", "expirations", "recoveries"];

            /// Each figure with its name.
            pub fn fields(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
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

fn total<T>(parts: &[T], figure: impl Fn(&T) -> u64) -> u64 {
    parts.iter().map(figure).fold(0, u64::wrapping_add)
}

pub(super) fn kept_bytes(region: &Region) -> u64 {
    let pages = total(region.shards(), |shard| shard.log.queue(Queue::Kept).pages.get().into());
    (pages + region.structure_pages() as u64) * PAGE_SIZE as u64
}

/// The figures that only rise, in the order of the header's baseline.
fn counters(region: &Region) -> [u64; 6] {
    let of_shards = |word: fn(&Shard) -> &Word64| total(region.shards(), |shard| word(shard).get());
    [
        total(region.used_slots(), |process| process.hits.get()),
        total(region.used_slots(), |process| process.misses.get()),
        of_shards(|shard| &shard.writes),
        of_shards(|shard| &shard.evictions),
        of_shards(|shard| &shard.expirations),
        of_shards(|shard| &shard.recoveries),
    ]
}

impl Store {
    fn region(&self) -> Result<&Region> {
        Ok(self.attachment.member()?.region)
    }

    /// The store's figures.
    pub fn stats(&self) -> Result<Stats> {
        let region = self.region()?;
        let mut since_reset = counters(region);
        for (counter, baseline) in since_reset.iter_mut().zip(&region.header().counter_baseline) {
            *counter = counter.saturating_sub(baseline.get());
        }
        let [hits, misses, writes, evictions, expirations, recoveries] = since_reset;
        let bytes = |pages: u32| u64::from(pages) * PAGE_SIZE as u64;
        let (size, committed) = (region.geometry.size as u64, bytes(region.committed().end));
        let used = committed.saturating_sub(bytes(region.free_pages(u32::MAX)));
        let items =
            |space| total(region.shards(), |shard| shard.items[space as usize].get().into());
        Ok(Stats {
            size,
            committed,
            used,
            available: size - used,
            entries: items(Space::Cache),
            entry_bytes: total(region.shards(), |shard| {
                shard
                    .log
                    .live_bytes
                    .get()
                    .saturating_sub(shard.image_bytes.get())
                    .saturating_sub(shard.session_bytes.get())
            }),
            image_bytes: total(region.shards(), |shard| shard.image_bytes.get()),
            kept_bytes: kept_bytes(region),
            structure_keys: crate::structures::key_count(region),
            structure_bytes: bytes(region.structure_pages() as u32),
            sessions: items(Space::Session),
            session_bytes: total(region.shards(), |shard| shard.session_bytes.get()),
            locks: items(Space::Lock),
            index_bytes: total(region.shards(), |shard| bytes(shard.index_pages.get())),
            index_slots: total(region.shards(), index_slots),
            hits,
            misses,
            writes,
            evictions,
            expirations,
            recoveries,
            started_at_ms: region.header().started_at_ms.get(),
        })
    }

    /// Starts `hits`, `misses`, `writes`, `evictions`, `expirations` and `recoveries` from zero.
    pub fn reset_stats(&self) -> Result<()> {
        let region = self.region()?;
        region
            .header()
            .counter_baseline
            .iter()
            .zip(counters(region))
            .for_each(|(baseline, now)| baseline.set(now));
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
