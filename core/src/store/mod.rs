//! Opening stores, and what applies to a store as a whole.

mod attachment;
mod derived_name;
mod handover;
#[cfg(test)]
mod handover_tests;
pub(crate) mod kept;
mod named;
mod private;
mod stats;
mod succession;
mod turn;

pub use derived_name::derived_name;
pub use private::PrivateStores;
pub use stats::{Report, Stats};

use crate::memory::Geometry;
use crate::remote::Remote;
use crate::settings::bad_size;
use crate::table::{Clock, Table};
use crate::{Cache, Result, Settings};
use attachment::Attachment;
pub(crate) use attachment::View;
use handover::{Change, hand_over};
use named::{Access, Named};
use std::path::Path;
use std::sync::Arc;

const DEFAULT_SIZE: u64 = 256 << 20;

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
    /// Opens the store that `settings.store` names, creating it if there is none.
    pub fn open(settings: &Settings) -> Result<Self> {
        Self::named(settings, Access::Application)
    }

    /// As [`open`](Self::open), except that root creates a missing store for the user with the id
    /// `owner`, and trusts one that is theirs. A console run as root then shares the application's.
    pub fn open_for(settings: &Settings, owner: u32) -> Result<Self> {
        let is_root = crate::os::users::effective_user() == crate::os::users::ROOT;
        Self::named(settings, if is_root { Access::OnBehalfOf(owner) } else { Access::Application })
    }

    /// Opens a store for an operator: it is never created, and may be anybody's that the operating
    /// system lets this user open.
    pub fn open_existing(settings: &Settings) -> Result<Self> {
        Self::named(settings, Access::Operator)
    }

    /// As [`open_existing`](Self::open_existing), for saving alone. The store may still have an
    /// older layout, as it does at the shutdown that follows installing a new release.
    pub fn open_to_save(settings: &Settings) -> Result<Self> {
        Self::named(settings, Access::Saver)
    }

    /// Creates a named store, which must not exist yet. Only root may name another `owner`.
    pub fn create(settings: &Settings, owner: Option<&str>) -> Result<Self> {
        Named::new(settings, Access::Operator)?.create_for(owner)?;
        Self::open_existing(settings)
    }

    /// Creates a store with no name, shared by this process and the children it forks from now on.
    pub fn temporary(settings: &Settings) -> Result<Self> {
        PrivateStores::new(1)?.open(settings)
    }

    /// Removes a named store. Applications that have it open go on with a new, empty one.
    pub fn destroy(settings: &Settings) -> Result<()> {
        Named::new(settings, Access::Operator)?.destroy()
    }

    /// Gives a named store a new size, and this release's layout, while it stays in use. Kept data,
    /// the owner and the mode stay; the cache starts empty. On an error nothing has changed.
    pub fn resize(settings: &Settings, size: u64) -> Result<()> {
        let named = Named::new(settings, Access::Operator)?;
        hand_over(&named, Change::Resize(named.checked_size(Some(size))?))
    }

    /// Replaces a named store by one that has what `fill` gives it, and the rest of its kept data.
    pub(crate) fn refill(
        settings: &Settings,
        fill: &mut handover::Fill,
        sources_size: u64,
    ) -> Result<()> {
        hand_over(&Named::new(settings, Access::Operator)?, Change::Load(fill, sources_size))
    }

    /// The names of the stores in `directory`, sorted.
    pub fn names(directory: &Path) -> Result<Vec<String>> {
        named::names(directory)
    }

    fn named(settings: &Settings, access: Access) -> Result<Self> {
        Remote::check(settings)?;
        Self::new(Attachment::named(Named::new(settings, access)?)?, settings, access)
    }

    fn new(attachment: Arc<Attachment>, settings: &Settings, access: Access) -> Result<Self> {
        let scope = scope_of(settings.release.as_deref());
        let local = Self { attachment, settings: Arc::new(settings.clone()), scope, remote: None };
        Ok(Self { remote: Remote::open(&local, settings, access.is_operator())?, ..local })
    }

    /// The same store, with the cache keys of another `release`.
    pub fn with_release(&self, release: Option<&str>) -> Self {
        let settings = Settings { release: release.map(String::from), ..self.settings().clone() };
        Self { scope: scope_of(release), settings: Arc::new(settings), ..self.clone() }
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

fn geometry_of(size: u64) -> Result<Geometry> {
    Geometry::of(size).ok_or_else(|| bad_size(&size.to_string()))
}
