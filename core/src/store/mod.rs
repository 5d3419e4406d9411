//! A process's handle on a store, which follows the store to its successors.

mod attachment;
mod handover;
#[cfg(test)]
mod handover_tests;
pub(crate) mod kept;
mod named;
mod stats;
mod succession;
mod turn;

pub(crate) use attachment::{Attachment, View};
pub(crate) use handover::{Change, hand_over};
pub(crate) use named::{Access, Named, names};
pub use stats::{Report, Stats};

use crate::memory::Geometry;
use crate::remote::Remote;
use crate::settings::bad_size;
use crate::table::{Clock, Table};
use crate::{Cache, Result, Settings};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub(crate) const DEFAULT_SIZE: u64 = 256 << 20;

/// A handle on a store. Clones share everything, and any thread or forked child may use one.
#[derive(Clone)]
pub struct Store {
    pub(crate) attachment: Arc<Attachment>,
    settings: Arc<Settings>,
    /// The hash of `release`, or zero for none.
    pub(crate) scope: u64,
    remote: Option<Arc<Remote>>,
}

impl Store {
    pub(crate) fn new(
        attachment: Arc<Attachment>,
        settings: &Settings,
        access: Access,
    ) -> Result<Self> {
        let scope = scope_of(settings.release.as_deref());
        let local = Self { attachment, settings: Arc::new(settings.clone()), scope, remote: None };
        Ok(Self { remote: Remote::open(&local, settings, access.is_operator())?, ..local })
    }

    /// The same store, with the cache keys of another `release`.
    pub fn with_release(&self, release: Option<&str>) -> Self {
        let settings = Settings { release: release.map(String::from), ..self.settings().clone() };
        Self { scope: scope_of(release), settings: Arc::new(settings), ..self.clone() }
    }

    /// The same store, with another `timeout` for the locks in shared memory. A remote keeps its own.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { settings: Arc::new(Settings { timeout, ..self.settings().clone() }), ..self.clone() }
    }

    /// Whether a server holds this store's data.
    #[inline(always)]
    pub fn is_remote(&self) -> bool {
        self.remote.is_some()
    }

    /// What this host keeps for itself in the same memory. It never sees the copies of a remote.
    pub fn local(&self) -> Self {
        Self { remote: None, ..self.clone() }
    }

    #[inline(always)]
    pub(crate) fn remote(&self) -> Option<&Remote> {
        self.remote.as_deref()
    }

    /// The settings that this handle was opened with.
    #[inline(always)]
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The file of a named store.
    pub fn path(&self) -> Option<&Path> {
        self.attachment.path()
    }

    /// The same for handles that share their hold on a store, for as long as any of them lives.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.attachment).addr()
    }

    /// The store's size in bytes, which a resize may change at any time.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.attachment.size()
    }

    /// The cache keyspace.
    #[inline(always)]
    pub fn cache(&self) -> Cache<'_> {
        Cache::new(self)
    }

    #[inline(always)]
    pub(crate) fn table(&self, clock: Clock) -> Result<Table<'_>> {
        Ok(Table { member: self.attachment.member()?, clock, timeout: &self.settings.timeout })
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Store").field("path", &self.path()).finish_non_exhaustive()
    }
}

/// Scopes with the top bit are those of copies.
fn scope_of(release: Option<&str>) -> u64 {
    release.map_or(0, |release| (rapidhash::v3::rapidhash_v3(release.as_bytes()) >> 1).max(1))
}

pub(crate) fn geometry_of(size: u64) -> Result<Geometry> {
    Geometry::of(size).ok_or_else(|| bad_size(&size.to_string()))
}
