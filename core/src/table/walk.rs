//! Iteration with no lock.
//!
//! The cursor counts through hash bits in reverse. A split divides a bucket into two that are
//! adjacent in that order, so a key that is present throughout is seen exactly once.

use super::bucket::{BUCKET_LEN, Bucket, Index, Shape, Slot};
use super::read::{PatientReader, Seen};
use super::{Info, Item, Table, Witness};
use crate::Result;
use crate::memory::Checked;
use std::ops::Range;

/// How many steps ahead items are fetched.
const AHEAD: u32 = 3;
/// Shards with fewer mostly fit in the processor's cache, and fetching ahead does not pay.
const COLD_ENTRIES: u32 = 256;

/// The cursor after `steps` buckets whose keys share the hash bits in `mask`.
fn advanced(cursor: u32, mask: u32, steps: u32) -> u32 {
    let skipped = (steps - 1).unbounded_shl(mask.leading_zeros());
    (cursor | !mask).reverse_bits().wrapping_add(skipped).wrapping_add(1).reverse_bits()
}

/// The keys of one bucket.
#[derive(Default)]
pub struct Batch {
    /// It may be longer than the keys, which saves zeroing it for each.
    keys: Vec<u8>,
    rows: Vec<(Range<usize>, Info, u64)>,
}

impl Batch {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<(&[u8], Info)> {
        self.pop_with_scope().map(|(_, key, info)| (key, info))
    }

    #[inline(always)]
    pub fn pop_with_scope(&mut self) -> Option<(u64, &[u8], Info)> {
        self.rows.pop().map(|(key, info, scope)| (scope, &self.keys[key], info))
    }

    /// The usual case of reading a bucket: no overflow, no writer, and each key within its page.
    /// What it takes has yet to be validated.
    #[inline(always)]
    fn take_at_once(
        &mut self,
        index: Index,
        slots: impl Iterator<Item = Slot>,
        prefix: &[u8],
        wanted: &impl Fn(Item) -> bool,
    ) -> Option<()> {
        let mut end = 0;
        for slot in slots {
            let item = Item::at(index.region, slot.address()).ok()?;
            let (key, len) = item.key_in_page()?;
            if (prefix.is_empty() || len >= prefix.len() && key.equals(prefix)?) && wanted(item) {
                if self.keys.len() < end + len {
                    self.keys.resize(end + len, 0);
                }
                key.read(&mut self.keys[end..end + len])?;
                self.rows.push((end..end + len, item.info(slot.frequency()), item.scope()));
                end += len;
            }
        }
        Some(())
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
        self.fill_within(usize::MAX, table, batch, prefix, wanted).map(drop)
    }

    /// Like [`Self::fill`], but reads no more than so many `buckets`. Answers how many are to spare.
    #[inline]
    pub fn fill_within(
        &mut self,
        mut buckets: usize,
        table: &Table,
        batch: &mut Batch,
        prefix: &[u8],
        wanted: impl Fn(Item) -> bool,
    ) -> Result<usize> {
        batch.rows.clear();
        while batch.is_empty() && buckets > 0 && !self.is_over(table) {
            let index = Index::new(table.member.region, self.shard);
            let mask = match self.read_bucket_at_once(index, batch, prefix, &wanted) {
                Some(mask) => mask,
                None => self.read_bucket(table, index, batch, prefix, &wanted).map_err(|_| {
                    // The bucket will be read again, and these may lack the prefix.
                    batch.rows.clear();
                    index.report_damage()
                })?,
            };
            self.cursor = advanced(self.cursor, mask, 1);
            self.shard += u32::from(self.cursor == 0);
            buckets -= 1;
        }
        Ok(buckets)
    }

    #[inline]
    pub fn is_over(&self, table: &Table) -> bool {
        self.shard as usize >= table.member.region.shards().len()
    }

    /// Starts fetching a later bucket, and the items of a nearer one, so that the cache misses overlap.
    #[inline]
    fn look_ahead(&self, index: Index, shape: Shape) {
        let (mapping, mask) = (index.region.mapping(), shape.mask_of(0));
        let address =
            |steps| index.address_of(shape.bucket_of(advanced(self.cursor, mask, steps).into()));
        if index.shard.entries.get() < COLD_ENTRIES {
            return;
        }
        address(2 * AHEAD).into_iter().for_each(|address| mapping.prefetch(address, BUCKET_LEN));
        if let Ok(bucket) = address(AHEAD).and_then(|address| index.region.get::<Bucket>(address)) {
            bucket.prefetch_items(index.region, 128);
        }
    }

    #[inline(always)]
    fn read_bucket_at_once(
        &self,
        index: Index,
        batch: &mut Batch,
        prefix: &[u8],
        wanted: &impl Fn(Item) -> bool,
    ) -> Option<u32> {
        let shape = index.shape();
        let number = shape.bucket_of(self.cursor.into());
        let home = index.home(shape, self.cursor.into()).ok()??;
        self.look_ahead(index, shape);
        let witness = Witness::of(home);
        (home.overflow.get() == 0).then_some(())?;
        let slots = home.live_slots().filter(|slot| shape.bucket_of(slot.hash()) == number);
        batch.take_at_once(index, slots, prefix, wanted)?;
        (witness.holds() && index.shape() == shape).then(|| shape.mask_of(number))
    }

    /// Returns the hash bits that the bucket's keys share.
    #[inline(never)]
    fn read_bucket<'r>(
        &self,
        table: &Table<'r>,
        index: Index<'r>,
        Batch { keys, rows }: &mut Batch,
        prefix: &[u8],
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
                rows.retain(|(key, ..)| keys[key.clone()].starts_with(prefix));
                return Ok(shape.mask_of(home));
            }
        }
    }
}
