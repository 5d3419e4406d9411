//! Leases: one process computes a key while the others wait, or take its stale value.
//!
//! A lease is an item beside the entry it guards, under the same lock. It ends when its holder
//! commits, abandons it or dies, when the key is written or deleted, or when a waiter takes it
//! over: after `wait`, or at once if the waits form a cycle.

mod attempt;
mod lease;
mod remember;
mod waits;

pub use attempt::{Attempt, Begin};
pub use lease::Lease;
pub(crate) use lease::{is_stuck, release_later};
pub use remember::{Next, Recipe, Remembering};

use crate::remote::RemoteCache;
use crate::table::{Clock, Key, Space, Table};
use crate::{Cache, Frame, Result, Store};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicU64, Ordering};

/// Who, within a process, holds a lease: a request, a thread or a fiber. An owner that asks again
/// for a lease it holds gets it at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Owner(u64);

impl Owner {
    /// An owner that differs from every other in this process.
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// One key of one store, owned, so that a binding can keep it between calls.
#[derive(Clone)]
struct Subject {
    store: Store,
    clock: Clock,
    /// The frame around the caller.
    outer: Option<Frame>,
    space: Space,
    key: SmallVec<[u8; 64]>,
}

impl Subject {
    fn cache(&self) -> Cache<'_> {
        let mut cache = self.store.cache().within(self.outer.as_ref());
        cache.clock = self.clock;
        cache
    }

    fn is_remote(&self) -> bool {
        self.store.is_remote() && self.space == Space::Cache
    }

    fn remote(&self) -> Option<RemoteCache<'_>> {
        if self.is_remote() { self.cache().remote() } else { None }
    }

    fn locate(&self) -> Result<(Table<'_>, Key<'_>)> {
        let (table, key) = self.cache().locate(&self.key)?;
        let kept = || Key::new(table.member.region, self.space, 0, &self.key);
        Ok((table, if self.space == Space::Cache { key } else { kept() }))
    }
}
