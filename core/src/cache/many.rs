//! Calls on several keys, which take one round trip to each of a remote's nodes.

use super::read::versions_agree;
use super::{Buffer, Cache, Encoded, Entry, WriteOptions};
use crate::{Error, ErrorKind, Result};

/// An [`Entry`]'s value and version, owned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnedEntry {
    /// The encoded value.
    pub value: Vec<u8>,
    /// The version it was written with.
    pub version: Option<Vec<u8>>,
}

impl OwnedEntry {
    /// As [`Entry::suits`].
    pub fn suits(&self, version: Option<&[u8]>) -> bool {
        versions_agree(self.version.as_deref(), version)
    }
}

impl From<Entry<'_>> for OwnedEntry {
    fn from(entry: Entry) -> Self {
        Self { value: entry.value.into(), version: entry.version.map(Vec::from) }
    }
}

/// Holds back a batch's first [`ErrorKind::Full`] until its end, so that one value that does not fit
/// leaves no stale ones under the later keys.
#[derive(Default)]
pub struct Refusals(Option<Error>);

impl Refusals {
    /// Passes on any other outcome of one write.
    pub fn hold_back<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if error.kind() == ErrorKind::Full => {
                self.0.get_or_insert(error);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// Fails with the error that was held back, if any.
    pub fn report(&mut self) -> Result<()> {
        self.0.take().map_or(Ok(()), Err)
    }
}

impl Cache<'_> {
    /// The entry of each key, in order.
    pub fn get_many(&self, keys: &[Vec<u8>]) -> Result<Vec<Option<OwnedEntry>>> {
        let mut buffer = Buffer::new();
        let Some(remote) = self.remote() else {
            return Self::prefetching(Some(*self), keys.iter(), |key| Some(key))
                .map(|key| Ok(self.entry(key, &mut buffer)?.map(Into::into)))
                .collect();
        };
        let mut entries = vec![None; keys.len()];
        if let Some(copies) = self.copies()? {
            for (key, entry) in keys.iter().zip(&mut entries) {
                if let Some(copied) = copies.read(key, &mut buffer, true)? {
                    *entry = Some(buffer.entry(copied).into());
                }
            }
        }
        let places: Vec<_> = (0..keys.len()).filter(|&place| entries[place].is_none()).collect();
        let uncopied = places.iter().map(|&place| &keys[place][..]);
        remote.read(uncopied, |found, entry| entries[places[found]] = Some(entry.into()))?;
        let table = self.store.table(self.clock)?;
        entries.iter().for_each(|entry| table.count_read(entry.is_some()));
        Ok(entries)
    }

    /// Stores each value under its key. One that does not fit is an error once the rest are stored.
    /// After any other error, any of them may have been.
    pub fn set_many(&self, entries: &[(&[u8], Encoded, WriteOptions)]) -> Result<()> {
        if let Some(remote) = self.remote() {
            return remote.set_many(entries);
        }
        let mut refusals = Refusals::default();
        for &(key, value, options) in
            Self::prefetching(Some(*self), entries.iter(), |(key, ..)| Some(key))
        {
            refusals.hold_back(self.set(key, value, options))?;
        }
        refusals.report()
    }

    /// Removes entries, and answers how many there were.
    pub fn delete_many(&self, keys: &[Vec<u8>]) -> Result<u64> {
        match self.remote() {
            Some(remote) => remote.delete_many(keys),
            None => Self::prefetching(Some(*self), keys.iter(), |key| Some(key))
                .map(|key| self.delete(key).map(u64::from))
                .sum(),
        }
    }
}
