//! The cache of a store that has a remote.
//!
//! A plain read or write is one command. Whatever has a condition reads the record, decides here,
//! and swaps it if it has not changed, which is the same on Redis and on Memcached.
//!
//! Each call copies its arguments before it first waits for a server.

mod counters;
mod lease;
mod ledger;
mod read;
mod record;
mod scan;
mod shelf;
mod survey;
mod tags;
mod write;

pub use lease::{Claimant, Holding, Turn};
pub use record::{HEAD_LEN, Need};
pub use scan::RemoteScan;

use super::Remote;
use crate::cache::check_len;
use crate::table::Clock;
use crate::{Frame, Result, Store};
use bumpalo::Bump;
use record::Record;
use shelf::Put;
use survey::{Source, Survey};

#[derive(Clone, Copy)]
pub struct RemoteCache<'a> {
    pub store: &'a Store,
    pub remote: &'a Remote,
    pub clock: Clock,
    pub frame: Option<&'a Frame>,
}

/// A record and its key's state, from the server itself.
struct Standing<'s> {
    survey: &'s Survey<'s>,
    key: &'s [u8],
    clock: Clock,
    remote: &'s Remote,
}

impl Standing<'_> {
    /// Replaces or deletes the record, and answers false if somebody else has changed it first.
    fn replace(&self, record: Option<Record>) -> Result<bool> {
        let stored = self.survey.stored(self.key)?;
        let mut record = record.unwrap_or_default();
        record.head.generation = self.survey.generation(self.key)?;
        let content = record.content(self.clock);
        if content.is_none() && stored.is_none() {
            return Ok(true);
        }
        self.remote.put_one(Put { key: self.key, content, expect: stored.into() })
    }
}

impl RemoteCache<'_> {
    fn key(self, name: &[u8]) -> Result<Vec<u8>> {
        check_len("key", name)?;
        Ok(self.remote.entry_key(self.store.scope, name))
    }

    fn keys_of<'n, 'k>(
        self,
        names: impl ExactSizeIterator<Item = &'n [u8]>,
        arena: &'k Bump,
    ) -> Result<Vec<&'k [u8]>> {
        let (prefix, mut keys) = (self.key(&[])?, Vec::with_capacity(names.len()));
        for name in names {
            check_len("key", name)?;
            let key = arena.alloc_slice_fill_copy(prefix.len() + name.len(), 0);
            key[..prefix.len()].copy_from_slice(&prefix);
            key[prefix.len()..].copy_from_slice(name);
            keys.push(&*key);
        }
        Ok(keys)
    }

    /// Repeats `change`, with a fresh look at `key` each time, while it answers `None`.
    fn update<T>(
        self,
        key: &[u8],
        mut change: impl FnMut(Standing) -> Result<Option<T>>,
    ) -> Result<T> {
        self.remote.until_uncontested(|| {
            let survey = Survey::of(self, &[key], Source::Server, Source::Server);
            change(Standing { survey: &survey, key, clock: self.clock, remote: self.remote })
        })
    }
}
