//! A sorted set: a tree ordered by score and member, and an index from member to score.

use super::map::Spot;
use super::tree::{Entry, Part, Path, Tree};
use crate::Result;
use crate::memory::heap::{Heap, View};
use crate::memory::{Checked, Damaged};
use rapidhash::RapidHashMap;
use std::ops::Range;

/// Both trees hold a member up to this long, and share a blob for a longer one.
pub const LONGEST_INLINE: usize = 56;
const SIGN: u64 = 1 << 63;

#[derive(Clone, Copy, Default)]
pub struct Sorted {
    /// Owns the members' blobs.
    pub order: Tree,
    /// Its values are the other tree's keys.
    pub index: Tree,
}

/// Keys compare as their scores do. Adding zero makes -0 into 0.
#[inline(always)]
pub fn key_of(score: f64) -> u64 {
    let bits = (score + 0.0).to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}

#[inline(always)]
pub fn score_of(key: u64) -> f64 {
    f64::from_bits(if key & SIGN == 0 { !key } else { key & !SIGN })
}

/// A score among an object's elements.
#[inline(always)]
pub fn read_score(bytes: &[u8]) -> Checked<f64> {
    bytes.try_into().map(f64::from_le_bytes).ok().filter(|score| !score.is_nan()).ok_or(Damaged)
}

/// The score in an entry of the index.
#[inline(always)]
pub fn indexed_score(view: &View, entry: Entry) -> Checked<f64> {
    let bytes = (*entry.value.get(view)?).try_into().map_err(|_| Damaged)?;
    Ok(score_of(u64::from_le_bytes(bytes)))
}

impl Sorted {
    pub fn len(self) -> usize {
        self.order.len()
    }

    #[inline(always)]
    pub fn find(self, heap: &Heap, member: &[u8]) -> Checked<(Spot, Option<f64>)> {
        let spot = self.index.find(heap, member)?;
        Ok((spot, spot.entry.map(|entry| indexed_score(heap, entry)).transpose()?))
    }

    /// The way to a member that is known to have this score.
    pub fn path_of(self, view: &View, score: f64, member: &[u8]) -> Checked<Path> {
        let spot = self.order.find_hashed(view, key_of(score), member)?;
        spot.entry.map(|_| spot.path).ok_or(Damaged)
    }

    /// Adds a member or moves it. `spot` comes from [`Self::find`].
    pub fn set(&mut self, heap: &mut Heap, spot: &Spot, member: &[u8], score: f64) -> Result<()> {
        let key = key_of(score);
        let Some(entry) = spot.entry else {
            let name = Part::new(heap, member, LONGEST_INLINE)?;
            let place = self.order.search(heap, key, member)?.path;
            self.order.insert(heap, &place, key, name, Part::EMPTY)?;
            return self.index.insert(
                heap,
                &spot.path,
                spot.hash,
                name,
                Part::Inline(&key.to_le_bytes()),
            );
        };
        self.order.prefetch(heap, key)?;
        let from = self.path_of(heap, indexed_score(heap, entry)?, member)?;
        let mut to = self.order.search(heap, key, member)?.path;
        entry.value.write(heap, 0, &key.to_le_bytes())?;
        if Tree::rekey(heap, &from, &to, key)? {
            return Ok(());
        }
        let frees = heap.pending_frees();
        self.order.remove(heap, &from, 1)?;
        // A removal from another leaf leaves the way as it was, unless a node went.
        if heap.pending_frees() != frees {
            to = self.order.search(heap, key, member)?.path;
        }
        self.order.insert(heap, &to, key, Part::again(entry.name, member), Part::EMPTY)
    }

    /// Answers whether the member was there.
    pub fn delete(&mut self, heap: &mut Heap, member: &[u8]) -> Result<bool> {
        let (Spot { path, entry: Some(entry), .. }, Some(score)) = self.find(heap, member)? else {
            return Ok(false);
        };
        self.order.delete(heap, &self.path_of(heap, score, member)?, entry)?;
        self.index.remove(heap, &path, 1)?;
        Ok(true)
    }

    pub fn copy(self, heap: &mut Heap) -> Result<Self> {
        let mut copies = RapidHashMap::default();
        let order = self.order.copy(heap, |heap, blob| {
            blob.copy(heap).inspect(|&copy| _ = copies.insert(blob.reference(), copy))
        })?;
        let index = self
            .index
            .copy(heap, |_, blob| Ok(*copies.get(&blob.reference()).ok_or(Damaged)?))?;
        Ok(Self { order, index })
    }

    /// Takes the members with these `ranks` out of one leaf of the index, from its entry `start` on.
    /// Answers where to go on.
    pub fn sweep(&mut self, heap: &mut Heap, ranks: Range<usize>, start: usize) -> Result<usize> {
        let (first, last) =
            (self.order.at(heap, ranks.start)?.1, self.order.at(heap, ranks.end - 1)?.1);
        let path = self.index.path_to(heap, start)?;
        let kept = self.index.sift(heap, &path, |view, entry| {
            let key = key_of(indexed_score(view, entry)?);
            let compare = |bound: Entry| {
                if key == bound.key {
                    entry.name.compare(view, &bound.name.get(view)?)
                } else {
                    Ok(key.cmp(&bound.key))
                }
            };
            Ok(compare(first)?.is_ge() && compare(last)?.is_le())
        })?;
        Ok(start + kept)
    }

    /// Takes an entry of the order out of the index.
    pub fn unindex(&mut self, heap: &mut Heap, entry: Entry) -> Result<()> {
        let spot = self.index.find(heap, &entry.name.get(heap)?)?;
        spot.entry.ok_or(Damaged)?;
        self.index.remove(heap, &spot.path, 1)
    }
}
