//! A lease's item.

use super::{Body, Draft, Editor, Found, Item, Key, NEVER, Table};
use crate::memory::{Checked, Damaged, PAGE_SIZE, ProcessId, Step};

/// An owner among all processes: `process id:32 | owner:64`, little-endian.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Party(pub [u8; 12]);

impl Party {
    pub fn new(process: ProcessId, owner: u64) -> Self {
        let mut bytes = [0; 12];
        bytes[..4].copy_from_slice(&process.bits().to_le_bytes());
        bytes[4..].copy_from_slice(&owner.to_le_bytes());
        Self(bytes)
    }
}

/// A lease's value: `holder:96 | taken at, in ms:64 | the first stamp, or zero:64`.
#[derive(Clone, Copy)]
pub struct Tenure {
    pub holder: Party,
    pub since_ms: u64,
    /// The stamp of the lease that this one descends from by takeovers, or else its own.
    pub first_stamp: u64,
}

impl Tenure {
    pub fn of(lease: Item) -> Checked<Self> {
        let mut bytes = [0; 28];
        let (holder, words) = lease.read_prefix(&mut bytes)?.split_first_chunk().ok_or(Damaged)?;
        let &[since_ms, first_stamp] = words.as_chunks().0 else { return Err(Damaged) };
        let first_stamp = Some(u64::from_le_bytes(first_stamp))
            .filter(|&stamp| stamp != 0)
            .unwrap_or(lease.stamp());
        Ok(Self { holder: Party(*holder), since_ms: u64::from_le_bytes(since_ms), first_stamp })
    }

    /// The first lease on a key.
    pub fn new(holder: Party, since_ms: u64) -> Self {
        Self { holder, since_ms, first_stamp: 0 }
    }

    #[inline(always)]
    fn with_draft<R>(self, key: &Key, put: impl FnOnce(&Draft) -> R) -> R {
        let words = [self.since_ms, self.first_stamp].map(u64::to_le_bytes);
        put(&Draft::new(key.lease(), Body::Bytes(&self.holder.0, words.as_flattened()), NEVER))
    }

    /// Publishes the lease on `key` in place of `old`, and returns its stamp.
    pub fn put<'r>(self, editor: Editor<'r>, key: &Key, old: Option<Found<'r>>) -> Step<u64> {
        self.with_draft(key, |draft| editor.put(old, draft, None, self.since_ms))
    }

    /// The same for a cache key that has no entry, unless that takes more than the usual steps.
    pub fn put_at_once(self, table: &Table, scope: u64, key: &[u8]) -> Option<u64> {
        let add = |editor: Editor, key: Key| {
            self.with_draft(&key, |draft| editor.put_at_once(None, draft, self.since_ms))?;
            Some(editor.index.shard.last_stamp.get())
        };
        (key.len() < PAGE_SIZE).then(|| table.edit_at_once(scope, key, |_, _, _| None, add))?
    }
}
