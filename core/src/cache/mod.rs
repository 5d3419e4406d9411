//! The cache keyspace: values by key, with expiry, evicted entry by entry when memory is full.

mod ahead;
mod condition;
mod copies;
mod counters;
mod frame;
mod glance;
mod many;
mod options;
mod read;
mod scan;
mod typed;
mod write;

pub use condition::Condition;
pub(crate) use counters::{Counted, Refusal};
pub(crate) use frame::observe;
pub use frame::{Frame, Tracking};
pub use glance::{Fetched, Glance, Large, LongString, Uncopied};
pub use many::{OwnedEntry, Refusals};
pub use options::{Encoded, Expiry, WriteOptions};
pub(crate) use read::Copied;
pub use read::{Buffer, Entry};
pub use scan::Scan;

use crate::memory::PAGE_SIZE;
use crate::store::View;
use crate::table::{Clock, Key, Space, Table};
use crate::{Error, ErrorKind, MAX_KEY_LEN, Result, Store};

/// A store's cache. It costs nothing to make.
///
/// Reads never wait. Writes wait for another process's for at most the store's `timeout`.
#[derive(Clone, Copy)]
pub struct Cache<'a> {
    pub(crate) store: &'a Store,
    pub(crate) clock: Clock,
    pub(crate) frame: Option<&'a Frame>,
    /// Copied out of `store`, which saves hot calls a step.
    view: View<'a>,
    scope: u64,
    is_local: bool,
}

impl<'a> Cache<'a> {
    #[inline(always)]
    pub(crate) fn new(store: &'a Store) -> Self {
        let (view, scope) = (store.attachment.view(), store.scope);
        Self {
            store,
            clock: Clock::default(),
            frame: None,
            view,
            scope,
            is_local: !store.is_remote(),
        }
    }

    /// The store that it belongs to.
    #[inline(always)]
    pub fn store(self) -> &'a Store {
        self.store
    }

    /// Sets and judges expiry as if the time were `now_ms`, in milliseconds since the Unix epoch.
    #[inline(always)]
    pub fn at(self, now_ms: u64) -> Self {
        Self { clock: Clock(Some(now_ms)), ..self }
    }

    /// The start of each `…_at_once` path: the usual case of a hot call, inlined, with no error to
    /// report. Where one answers `None`, the call starts again on the general path.
    #[inline(always)]
    fn table_at_once(&self, key: &[u8]) -> Option<Table<'a>> {
        let member = self.view.member()?;
        (key.len() < PAGE_SIZE && self.frame.is_none()).then_some(Table {
            member,
            clock: self.clock,
            timeout: &self.store.settings().timeout,
        })
    }

    /// Like [`Self::table_at_once`], for a write, which a remote has to get.
    #[inline(always)]
    fn table_to_write_at_once(&self, key: &[u8]) -> Option<Table<'a>> {
        if self.is_local { self.table_at_once(key) } else { None }
    }

    #[inline]
    pub(crate) fn locate<'k>(&self, key: &'k [u8]) -> Result<(Table<'a>, Key<'k>)> {
        check_len("key", key)?;
        let table = self.store.table(self.clock)?;
        Ok((table, Key::new(table.member.region, Space::Cache, self.store.scope, key)))
    }
}

#[inline(always)]
pub(crate) fn check_len(what: &str, bytes: &[u8]) -> Result<()> {
    if bytes.len() <= MAX_KEY_LEN { Ok(()) } else { Err(too_long(what, bytes.len())) }
}

#[cold]
fn too_long(what: &str, len: usize) -> Error {
    let message =
        format!("a {what} may have {MAX_KEY_LEN} bytes, and this one has {len}; use its hash");
    Error::new(ErrorKind::Argument, message)
}
