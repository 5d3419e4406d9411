//! Cache entries as records.
//!
//! ```text
//! entry    scope:64 | expires at, in ms:64 | stale for, in ms:64 | tags:32 | versions:32 | field… | value
//! field    length:32 | bytes             the key, each tag's name, and the version if there is one
//! ```
//! An entry's dependencies mean something only in its own store. Tags travel by name, and an entry
//! that rests on anything else is left out.

use crate::memory::{Checked, Damaged};
use crate::os::clock;
use crate::store::kept::{Emit, Keeper, Restore};
use crate::table::{Basis, Batch, Body, Dependency, Draft, Key, Seen, Space, Table, Walk};
use crate::{Buffer, ErrorKind, MAX_KEY_LEN, Result};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub struct CacheKeeper {
    left_out: AtomicU64,
}

impl CacheKeeper {
    pub fn left_out(&self) -> u64 {
        self.left_out.load(Relaxed)
    }

    /// Writes the entry of `key` into `record`, and answers false if there is none to save.
    fn encode(
        &self,
        from: Table,
        key: &Key,
        buffer: &mut Buffer,
        record: &mut Vec<u8>,
    ) -> Result<bool> {
        let copy = |seen: Seen| {
            let (item, mut dependencies) = (seen.item, Vec::new());
            if item.is_dependent() {
                dependencies = item.dependencies()?.collect::<Checked<_>>()?;
            }
            let times = [item.expires_at_ms(), item.stale_ms()];
            Ok((times, dependencies, (buffer.fill(item)?, seen.info())))
        };
        let Some(([expires_at_ms, stale_ms], tags, copied)) = from.read_live(key, copy)? else {
            return Ok(false);
        };
        if !tags.iter().all(|dependency| dependency.is(Basis::Tag)) {
            self.left_out.fetch_add(1, Relaxed);
            return Ok(false);
        }
        let entry = buffer.entry(copied);
        record.clear();
        record.extend([key.scope, expires_at_ms, stale_ms].map(u64::to_le_bytes).as_flattened());
        let counts = [tags.len() as u32, entry.version.is_some().into()];
        record.extend(counts.map(u32::to_le_bytes).as_flattened());
        push_field(record, key.bytes);
        for tag in tags {
            // It has been invalidated since the entry was read.
            let Some(name) = from.name_of(tag) else { return Ok(false) };
            push_field(record, &name);
        }
        entry.version.into_iter().for_each(|version| push_field(record, version));
        record.extend_from_slice(entry.value);
        Ok(true)
    }
}

fn push_field(record: &mut Vec<u8>, field: &[u8]) {
    record.extend((field.len() as u32).to_le_bytes());
    record.extend_from_slice(field);
}

impl Keeper for CacheKeeper {
    fn dump(&self, from: Table, emit: &mut Emit) -> Result<u64> {
        let (mut walk, mut batch) = (Walk::default(), Batch::default());
        let (mut buffer, mut record, mut count) = (Buffer::new(), Vec::new(), 0);
        loop {
            walk.fill(&from, &mut batch, &[], |item| {
                item.is_in(Space::Cache) && !crate::memory::is_copy(item.scope())
            })?;
            if batch.is_empty() {
                return Ok(count);
            }
            while let Some((scope, key, _)) = batch.pop_with_scope() {
                let key = Key::new(from.member.region, Space::Cache, scope, key);
                if self.encode(from, &key, &mut buffer, &mut record)? {
                    emit(&record)?;
                    count += 1;
                }
            }
        }
    }

    fn restore<'r>(&self, to: Table<'r>) -> Result<Box<dyn Restore + 'r>> {
        Ok(Box::new(Arrivals(to)))
    }
}

/// What is left of a record.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn array<const N: usize>(&mut self) -> Checked<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or(Damaged)?;
        self.0 = rest;
        Ok(*array)
    }

    fn long(&mut self) -> Checked<u64> {
        self.array().map(u64::from_le_bytes)
    }

    fn count(&mut self) -> Checked<usize> {
        self.array().map(|bytes| u32::from_le_bytes(bytes) as usize)
    }

    fn field(&mut self) -> Checked<&'a [u8]> {
        let len = self.count()?;
        self.0.split_off(..len).filter(|_| len <= MAX_KEY_LEN).ok_or(Damaged)
    }
}

struct Arrivals<'r>(Table<'r>);

impl Arrivals<'_> {
    fn store(&self, mut record: Fields) -> Result<()> {
        let (to, region, now_ms) = (self.0, self.0.member.region, clock::now_ms());
        let (scope, expires_at_ms, stale_ms) = (record.long()?, record.long()?, record.long()?);
        if expires_at_ms <= now_ms {
            return Ok(());
        }
        let (tags, versions) = (record.count()?, record.count()?);
        let key = Key::new(region, Space::Cache, scope, record.field()?);
        let tags = (0..tags).map(|_| Ok(to.tag(record.field()?)?.dependency));
        let dependencies = &Dependency::block(tags.collect::<Result<Vec<_>>>()?.into_iter());
        let version = (versions > 0).then(|| record.field()).transpose()?;
        let plain = Draft::new(key, Body::Bytes(record.0, &[]), expires_at_ms);
        let draft = Draft { stale_ms, dependencies, version, ..plain };
        let mut filled = draft.is_large(region).then(|| to.reserve_and_fill(draft)).transpose()?;
        to.edit(&key, |editor| editor.put(editor.find(&key)?, &draft, filled.as_mut(), now_ms))?;
        Ok(())
    }
}

impl Restore for Arrivals<'_> {
    fn push(&mut self, record: &[u8]) -> Result<()> {
        match self.store(Fields(record)) {
            // As good as evicted.
            Err(error) if error.kind() == ErrorKind::Full => Ok(()),
            outcome => outcome,
        }
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
