//! Leases: one process computes a key while the others wait, or take its stale value.
//!
//! A lease is an item beside the entry it guards, under the same lock. It ends when its holder
//! commits, abandons it or dies, when the key is written or deleted, or when a waiter takes it
//! over: after `wait`, or at once if the waits form a cycle.

mod attempt;
mod waits;

pub use attempt::{Attempt, Begin};

use crate::memory::ProcessId;
use crate::remote::{Holding, RemoteCache};
use crate::table::{Clock, Condition, Key, Space, Table};
use crate::{Cache, Encoded, Frame, Result, Store, WriteOptions};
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
    key: Box<[u8]>,
}

impl Subject {
    fn cache(&self) -> Cache<'_> {
        let mut cache = self.store.cache().within(self.outer.as_ref());
        cache.clock = self.clock;
        cache
    }

    fn remote(&self) -> Option<RemoteCache<'_>> {
        self.cache().remote().filter(|_| self.space == Space::Cache)
    }

    fn locate(&self) -> Result<(Table<'_>, Key<'_>)> {
        let (table, key) = self.cache().locate(&self.key)?;
        let kept = || Key::new(table.member.region, self.space, 0, &self.key);
        Ok((table, if self.space == Space::Cache { key } else { kept() }))
    }
}

/// The right to compute a key. Dropping it lets a waiter compute instead.
pub struct Lease {
    subject: Subject,
    stamp: u64,
    /// The process that is to end the lease. None for a reentrant one, and once it has ended.
    releaser: Option<ProcessId>,
    /// In place of those two, for a lease on a remote.
    holding: Option<Holding>,
}

impl Lease {
    /// Counts the expiry given to [`Lease::commit`] from `now_ms`, by the caller's clock.
    pub fn at(mut self, now_ms: u64) -> Self {
        self.subject.clock = Clock(Some(now_ms));
        self
    }

    /// Stores the computed value and ends the lease. Answers false, storing nothing, if the key was
    /// written or deleted meanwhile.
    ///
    /// After a takeover the value is still stored, until the successor's replaces it. Otherwise a
    /// computation that always takes longer than `wait` would never be cached.
    pub fn commit<'v>(
        mut self,
        value: impl Into<Encoded<'v>>,
        options: impl Into<WriteOptions<'v>>,
    ) -> Result<bool> {
        let Subject { key, .. } = &self.subject;
        if let (Some(holding), Some(remote)) = (&mut self.holding, self.subject.remote()) {
            return holding.commit(remote, key, value.into(), options.into());
        }
        let stored =
            self.subject.cache().write(key, value.into(), options.into(), self.condition())?;
        self.releaser = None;
        Ok(stored)
    }

    pub(crate) fn condition(&self) -> Condition {
        Condition::Leased(self.stamp)
    }

    fn abandon(&self, releaser: ProcessId) -> Result<()> {
        let (table, key) = self.subject.locate()?;
        // A forked child inherits this value, but not the lease.
        if table.member.id != releaser {
            return Ok(());
        }
        table.edit(&key, |editor| {
            let ours = editor.find(&key.lease())?.filter(|lease| lease.item.stamp() == self.stamp);
            Ok(ours.map_or(Ok(()), |lease| editor.remove(lease))?)
        })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // If this fails, waiters take over after `wait`.
        let _ = match (&mut self.holding, self.subject.remote()) {
            (Some(holding), Some(remote)) => holding.abandon(remote, &self.subject.key),
            _ => self.releaser.map_or(Ok(()), |releaser| self.abandon(releaser)),
        };
    }
}
