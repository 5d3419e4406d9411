//! Going through many entries, without holding up writers.

use super::Cache;
use crate::Result;
use crate::os::clock;
use crate::remote::RemoteScan;
use crate::table::{Batch, Info, Item, Space, Table, Walk};
use memchr::memmem::Finder;

/// The most buckets that [`Scan::next_few`] reads, and about the most bytes that it returns.
const FEW_BUCKETS: usize = 256;
const FEW_KEYS_LEN: usize = 64 << 10;

/// A resumable walk over a cache's keys, in no order and in constant memory. It takes no lock, and
/// returns once each key that is present throughout.
#[derive(Default)]
pub struct Scan {
    prefix: Vec<u8>,
    local: LocalScan,
    remote: RemoteScan,
}

#[derive(Default)]
struct LocalScan {
    walk: Walk,
    batch: Batch,
}

impl Scan {
    /// Only the keys that start with `prefix`.
    pub fn with_prefix(prefix: &[u8]) -> Self {
        Self { prefix: prefix.into(), ..Self::default() }
    }

    /// The next key that has a value.
    #[inline]
    pub fn next(&mut self, cache: &Cache) -> Result<Option<(&[u8], Info)>> {
        if let Some(remote) = cache.remote() {
            return self.remote.next(remote, &self.prefix);
        }
        self.local.next(cache, &self.prefix, is_entry)
    }

    /// Those of the next few keys that contain `part`, which may be none, or `None` at the end. A
    /// search for rare keys thus returns often enough for the caller to check for interrupts.
    pub fn next_few(&mut self, cache: &Cache, part: &[u8]) -> Result<Option<Vec<Vec<u8>>>> {
        let finder = Finder::new(part);
        let has_part = |key: &[u8]| finder.find(key).is_some();
        match cache.remote() {
            Some(remote) => self.remote.next_few(remote, &self.prefix, has_part),
            None => self.local.next_few(cache, &self.prefix, has_part),
        }
    }
}

impl LocalScan {
    fn next(
        &mut self,
        cache: &Cache,
        prefix: &[u8],
        wanted: impl Fn(&Table, Item) -> bool,
    ) -> Result<Option<(&[u8], Info)>> {
        if self.batch.is_empty() {
            let table = cache.store.table(cache.clock)?;
            self.walk.fill(&table, &mut self.batch, prefix, |item| {
                item.scope() == cache.store.scope && wanted(&table, item)
            })?;
        }
        Ok(self.batch.pop())
    }

    fn next_few(
        &mut self,
        cache: &Cache,
        prefix: &[u8],
        matches: impl Fn(&[u8]) -> bool,
    ) -> Result<Option<Vec<Vec<u8>>>> {
        let (Self { walk, batch }, table) = (self, cache.store.table(cache.clock)?);
        if batch.is_empty() && walk.is_over(&table) {
            return Ok(None);
        }
        let wanted = |item: Item| item.scope() == cache.store.scope && is_entry(&table, item);
        let (mut found, mut bytes, mut buckets) = (Vec::new(), 0, FEW_BUCKETS);
        loop {
            while let Some((key, _)) = batch.pop() {
                if matches(key) {
                    found.push(key.to_vec());
                    bytes += key.len();
                }
            }
            if bytes >= FEW_KEYS_LEN || buckets == 0 || walk.is_over(&table) {
                return Ok(Some(found));
            }
            buckets = walk.fill_within(buckets, &table, batch, prefix, wanted)?;
        }
    }
}

fn is_entry(table: &Table, item: Item) -> bool {
    item.is_in(Space::Cache) && table.is_live(item).unwrap_or(false)
}

/// Deleting covers leases and vacancies too: what is being computed may predate the deletion.
fn is_deletable(item: Item) -> bool {
    item.is_in(Space::Cache) || item.is_in(Space::Lease) || item.is_in(Space::Vacancy)
}

impl Cache<'_> {
    /// The keys that start with `prefix`, in no order.
    pub fn keys(&self, prefix: &[u8]) -> Result<Vec<Vec<u8>>> {
        if let Some(remote) = self.remote() {
            return remote.keys(prefix);
        }
        let (mut scan, mut keys) = (Scan::with_prefix(prefix), Vec::new());
        while let Some((key, _)) = scan.next(self)? {
            keys.push(key.to_vec());
        }
        Ok(keys)
    }

    /// Deletes the entries whose key `matches`, and returns how many. No lock is held while
    /// `matches` runs.
    pub fn delete_where(&self, mut matches: impl FnMut(&[u8]) -> bool) -> Result<u64> {
        if let Some(remote) = self.remote() {
            return remote.delete_where(&[], matches);
        }
        let (mut scan, mut deleted) = (LocalScan::default(), 0);
        while let Some((key, _)) = scan.next(self, &[], |_, item| is_deletable(item))? {
            deleted += u64::from(matches(key) && self.delete(key)?);
        }
        Ok(deleted)
    }

    /// Deletes the entries whose key starts with `prefix`, and returns how many.
    pub fn delete_prefix(&self, prefix: &[u8]) -> Result<u64> {
        if let Some(remote) = self.remote() {
            return remote.delete_prefix(prefix);
        }
        self.delete_where(|key| key.starts_with(prefix))
    }

    /// Deletes every entry of this `release`, and returns how many. All images go too.
    pub fn clear(&self) -> Result<u64> {
        if let Some(remote) = self.remote() {
            return remote.delete_prefix(&[]);
        }

        self.store.table(self.clock)?.remove_where(|item| {
            item.is_in(Space::Image) || item.scope() == self.store.scope && is_deletable(item)
        })
    }

    /// Drops expired entries now, rather than when their memory is needed. Returns how many.
    pub fn cleanup(&self) -> Result<u64> {
        // The caller's clock speaks only for its own entries.
        let (own_ms, others_ms) = (self.clock.now_ms(), self.clock.now_ms().min(clock::now_ms()));
        let is_own = |item: Item| item.is_in(Space::Cache) && item.scope() == self.store.scope;
        self.store
            .table(self.clock)?
            .remove_where(|item| item.due_ms() <= if is_own(item) { own_ms } else { others_ms })
    }
}
