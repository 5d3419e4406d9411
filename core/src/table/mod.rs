//! The shared hash table: keys to items, for every keyspace.
//!
//! A writer locks one shard, writes a new item, publishes it with one store to a slot, advances the
//! bucket's version, and only then lets the old item's memory go. A reader takes no lock: it copies,
//! then checks that the version has not moved. There is no "being written" state to wait on.

mod bucket;
mod capacity;
mod condition;
mod dependency;
mod draft;
mod editor;
mod eviction;
mod growth;
mod guard;
mod image_budget;
mod item;
mod kept;
mod key;
#[cfg(test)]
mod ordering_tests;
mod probe;
mod ration;
mod read;
mod reclaim;
mod recovery;
mod space;
mod tags;
mod tenure;
mod walk;

pub use bucket::index_slots;
pub use condition::{Condition, Observed};
pub use dependency::{Basis, Dependency};
pub use draft::{Body, Draft};
pub use editor::{Editor, Found};
pub use guard::timed_out;
pub use item::{Info, Item, NEVER};
pub use kept::set_structures_drain;
pub use key::{Key, MAX_KEY_LEN};
pub use probe::{Hit, PREFETCHED_KEYS};
pub use read::{Seen, Witness};
pub use space::Space;
use space::Spaces;
pub use tags::Tag;
pub use tenure::{Party, Tenure};
pub use walk::{Batch, Walk};

use crate::memory::Member;
use crate::os::clock;
use std::time::Duration;

/// The table, as one call sees it.
#[derive(Clone, Copy)]
pub struct Table<'r> {
    pub member: Member<'r>,
    pub clock: Clock,
    pub timeout: &'r Duration,
}

/// The time by which expiry is judged: the caller's, or else the system's.
#[derive(Clone, Copy, Default)]
pub struct Clock(pub Option<u64>);

impl Clock {
    #[inline(always)]
    pub fn now_ms(self) -> u64 {
        self.0.unwrap_or_else(clock::now_ms)
    }

    /// Most entries are far from expiring, which whole seconds show more cheaply.
    #[inline(always)]
    pub fn may_have_reached(self, time_ms: u64) -> bool {
        time_ms < NEVER && time_ms <= self.0.unwrap_or_else(|| clock::now_s() * 1000 + 999)
    }

    #[inline(always)]
    pub fn has_reached(self, time_ms: u64) -> bool {
        self.may_have_reached(time_ms) && time_ms <= self.now_ms()
    }
}
