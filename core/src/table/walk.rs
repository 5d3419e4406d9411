//! Iteration with no lock.
//!
//! The cursor counts through hash bits in reverse. A split divides a bucket into two that are
//! adjacent in that order, so a key that is present throughout is seen exactly once.

use super::bucket::{Index, Slot};
use super::read::{PatientReader, Seen};
use super::{Info, Item, Table};
use crate::Result;
use crate::memory::Checked;
use std::ops::Range;

/// The keys of one bucket.
#[derive(Default)]
pub struct Batch {
    keys: Vec<u8>,
    rows: Vec<(Range<usize>, Info, u64)>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn pop(&mut self) -> Option<(&[u8], Info)> {
        self.pop_with_scope().map(|(_, key, info)| (key, info))
    }

    pub fn pop_with_scope(&mut self) -> Option<(u64, &[u8], Info)> {
        self.rows.pop().map(|(key, info, scope)| (scope, &self.keys[key], info))
    }
}

#[derive(Default)]
pub struct Walk {
    shard: u32,
    cursor: u32,
}

impl Walk {
    /// Refills `batch` with the next bucket that has `wanted` items, or empties it at the end.
    pub fn fill(
        &mut self,
        table: &Table,
        batch: &mut Batch,
        wanted: impl Fn(Item) -> bool,
    ) -> Result<()> {
        let region = table.member.region;
        batch.rows.clear();
        while batch.is_empty() && (self.shard as usize) < region.shards().len() {
            let index = Index::new(region, self.shard);
            let mask = self
                .read_bucket(table, index, batch, &wanted)
                .map_err(|_| index.report_damage())?;
            self.cursor = (self.cursor | !mask).reverse_bits().wrapping_add(1).reverse_bits();
            self.shard += u32::from(self.cursor == 0);
        }
        Ok(())
    }

    /// Returns the hash bits that the bucket's keys share.
    fn read_bucket<'r>(
        &self,
        table: &Table<'r>,
        index: Index<'r>,
        Batch { keys, rows }: &mut Batch,
        wanted: &impl Fn(Item) -> bool,
    ) -> Checked<u32> {
        let mut reader = PatientReader::new(table.member);
        loop {
            keys.clear();
            rows.clear();
            let shape = index.shape();
            let home = shape.bucket_of(self.cursor.into());
            // Halfway through a split, a bucket still holds slots that have been copied out.
            let belongs = |slot: Slot| slot.is_live() && shape.bucket_of(slot.hash()) == home;
            let copy_key = |seen: Seen| {
                let start = keys.len();
                let copy = || {
                    seen.item
                        .append_key_to(keys)
                        .map(|()| (start..keys.len(), seen.info(), seen.item.scope()))
                };
                wanted(seen.item).then(copy).transpose()
            };
            let keep = |row: Option<(Range<usize>, Info, u64)>| {
                // A slot that is moving along its chain is briefly there twice.
                let row = row.filter(|(_, info, _)| {
                    rows.iter().all(|(_, other, _)| other.stamp != info.stamp)
                });
                rows.extend(row);
                false
            };
            if reader.read_chain(index, shape, self.cursor.into(), belongs, copy_key, keep)? {
                return Ok(shape.mask_of(home));
            }
        }
    }
}
