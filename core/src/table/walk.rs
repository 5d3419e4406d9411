//! Iteration with no lock.
//!
//! The cursor counts through hash bits in reverse. A split divides a bucket into two that are
//! adjacent in that order, so a key that is present throughout is seen exactly once.

use super::bucket::{BUCKET_LEN, Bucket, Index, Shape, Slot};
use super::read::{PatientReader, Seen};
use super::{Info, Item, Table};
use crate::Result;
use crate::memory::Checked;
use std::ops::Range;

/// How many steps ahead items are fetched.
const AHEAD: u32 = 3;
/// A shard with fewer is over before fetching ahead pays.
const COLD_BUCKETS: u32 = 16;

/// The cursor after `steps` buckets whose keys share the hash bits in `mask`.
fn advanced(cursor: u32, mask: u32, steps: u32) -> u32 {
    let skipped = (steps - 1).unbounded_shl(mask.leading_zeros());
    (cursor | !mask).reverse_bits().wrapping_add(skipped).wrapping_add(1).reverse_bits()
}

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
    /// Refills `batch` with the next bucket that has `wanted` items with keys that start with
    /// `prefix`, or empties it at the end.
    pub fn fill(
        &mut self,
        table: &Table,
        batch: &mut Batch,
        prefix: &[u8],
        wanted: impl Fn(Item) -> bool,
    ) -> Result<()> {
        let region = table.member.region;
        batch.rows.clear();
        while batch.is_empty() && (self.shard as usize) < region.shards().len() {
            let index = Index::new(region, self.shard);
            let mask = self
                .read_bucket(table, index, batch, &wanted)
                .map_err(|_| index.report_damage())?;
            if !prefix.is_empty() {
                batch.rows.retain(|(key, ..)| batch.keys[key.clone()].starts_with(prefix));
            }
            self.cursor = advanced(self.cursor, mask, 1);
            self.shard += u32::from(self.cursor == 0);
        }
        Ok(())
    }

    /// Starts fetching a later bucket, and the items of a nearer one, so that the cache misses overlap.
    #[inline]
    fn look_ahead(&self, index: Index, shape: Shape) {
        let (mapping, mask) = (index.region.mapping(), shape.mask_of(0));
        let address =
            |steps| index.address_of(shape.bucket_of(advanced(self.cursor, mask, steps).into()));
        if shape.buckets() < COLD_BUCKETS {
            return;
        }
        address(2 * AHEAD).into_iter().for_each(|address| mapping.prefetch(address, BUCKET_LEN));
        if let Ok(bucket) = address(AHEAD).and_then(|address| index.region.get::<Bucket>(address)) {
            for slot in
                bucket.slots.iter().map(|word| Slot(word.get())).filter(|slot| slot.is_live())
            {
                mapping.prefetch(slot.address(), 128);
            }
        }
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
            self.look_ahead(index, shape);
            let is_empty = |bucket: &Bucket| {
                bucket.slots.iter().all(|word| !Slot(word.get()).is_live())
                    && bucket.overflow.get() == 0
            };
            if index.home(shape, self.cursor.into()).is_ok_and(|home| home.is_none_or(is_empty))
                && index.shape() == shape
            {
                return Ok(shape.mask_of(home));
            }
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
