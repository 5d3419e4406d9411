//! Removing ranges of a list or a sorted set.
//!
//! Undoing a long removal could take more room than the store has left. So a command only commits
//! the intent, and then removes a little at a time. Whoever holds the lock finishes the job before
//! doing anything else, so nobody sees it half done.

use super::db::{Db, KEYS, Key, Old, TRIM};
use super::record::Object;
use crate::memory::Damaged;
use crate::{ErrorKind, Result};
use smallvec::SmallVec;
use std::ops::Range;

/// Few enough that the log's own pages nearly always suffice.
const STEP: usize = 16;
/// Searching a sorted set's index for one member costs about as much as sweeping past this many.
const SEARCH_COST: usize = 16;

fn pack(range: &Range<usize>) -> u64 {
    (range.len() as u64) << 32 | range.start as u64
}

fn unpack(word: u64) -> Range<usize> {
    word as u32 as usize..word as u32 as usize + (word >> 32) as usize
}

impl Db<'_> {
    /// Removes two ranges of ranks, the earlier first in the array. It must be a command's last change.
    pub fn trim(&mut self, key: &Key, ranges: [Range<usize>; 2]) -> Result<()> {
        let count = ranges[0].len() + ranges[1].len();
        let Some(mut object) = key.object().filter(|_| count > 0) else { return Ok(()) };
        if count > STEP && object.tree().is_some_and(|tree| tree.len() == count) {
            return self.delete(key).map(drop);
        }
        if count > STEP && self.is_lone_command {
            let rank = self.find(key.name)?.spot.path.rank(&self.heap)?;
            let intent = [rank as u64 + 1, pack(&ranges[0]), pack(&ranges[1])];
            return (TRIM..)
                .zip(intent)
                .try_for_each(|(root, word)| self.heap.set_root(root, word));
        }
        for mut range in ranges.into_iter().rev() {
            let mut swept = 0;
            while !range.is_empty() {
                range.end -= self.remove_some(&mut object, range.clone(), &mut swept)?;
            }
        }
        self.update(key, object)
    }

    /// Removes entries from the start of `range`, and answers how many.
    ///
    /// A large share of a sorted set first leaves the index, in one pass that has got to `swept`.
    /// The two trees' lengths tell a successor whether that pass is under way or done.
    fn remove_some(
        &mut self,
        object: &mut Object,
        range: Range<usize>,
        swept: &mut usize,
    ) -> Result<usize> {
        let (heap, tree) = (&mut self.heap, object.tree().ok_or(Damaged)?);
        let mut is_indexed = false;
        if let Object::Sorted(sorted) = object {
            let unindexed = tree.len().checked_sub(sorted.index.len()).ok_or(Damaged)?;
            is_indexed = unindexed == 0 && range.len() <= STEP.max(tree.len() / SEARCH_COST);
            if !is_indexed && unindexed < range.len() {
                *swept = sorted.sweep(heap, range, *swept)?;
                return Ok(0);
            }
        }
        let path = tree.path_to(heap, range.start)?;
        let most = if is_indexed { range.len().min(STEP) } else { range.len() };
        let count =
            Some(path.rest_of_leaf(heap)?.min(most)).filter(|&count| count > 0).ok_or(Damaged)?;
        let entries = tree.range(heap, range.start..range.start + count, false);
        for entry in entries.collect::<std::result::Result<SmallVec<[_; STEP]>, _>>()? {
            if is_indexed && let Object::Sorted(sorted) = object {
                sorted.unindex(heap, entry)?;
            }
            entry.name.free(heap)?;
        }
        match object {
            Object::Sorted(sorted) => sorted.order.remove(heap, &path, count)?,
            Object::List(list) => list.remove(heap, &path, count)?,
            _ => return Err(Damaged.into()),
        }
        Ok(count)
    }

    #[cold]
    pub fn finish_trim(&mut self) -> Result<()> {
        // The key must stay where it is until the end, even if it expires meanwhile.
        let now_ms = std::mem::take(&mut self.now_ms);
        let outcome = self.continue_trim();
        self.now_ms = now_ms;
        if let Err(error) = &outcome {
            self.heap.roll_back();
            if error.kind() == ErrorKind::Damaged {
                self.heap.set_root(TRIM, 0)?;
                self.heap.commit()?;
            }
        }
        outcome
    }

    fn continue_trim(&mut self) -> Result<()> {
        let (_, entry) = self.tree(KEYS)?.at(&self.heap, self.heap.root(TRIM) as usize - 1)?;
        let name = entry.name.get(&self.heap)?.into_owned();
        for root in [TRIM + 2, TRIM + 1] {
            let (mut range, mut swept) = (unpack(self.heap.root(root)), 0);
            while !range.is_empty() {
                let key = self.find(&name)?;
                let mut object = key.object().ok_or(Damaged)?;
                range.end -= self.remove_some(&mut object, range.clone(), &mut swept)?;
                self.put(&key, object, key.expires_at_ms(), Old::Reused)?;
                self.heap.set_root(root, pack(&range))?;
                self.heap.commit()?;
            }
        }
        self.heap.set_root(TRIM, 0)?;
        self.heap.commit()
    }
}
