//! A tree ordered by the hashes of its names: the keyspace, hashes, sets, and a sorted set's index.
//!
//! Unlike a hash table it never rehashes, a hash makes a stable cursor, and ranks give a fair
//! random member.

use super::tree::{Entry, Form, LONGEST_INLINE, Part, Path, Tree};
use crate::Result;
use crate::memory::Checked;
use crate::memory::heap::{Heap, View};

/// Where a name is, or would go.
#[derive(Clone, Copy)]
pub struct Spot {
    pub hash: u64,
    pub path: Path,
    pub entry: Option<Entry>,
}

/// It has 53 bits, so that a cursor is exact as any language's number.
#[inline(always)]
pub fn hash_of(heap: &Heap, name: &[u8]) -> u64 {
    heap.hash(name) >> 11
}

impl Tree {
    #[inline(always)]
    pub fn find(self, heap: &Heap, name: &[u8]) -> Checked<Spot> {
        self.find_hashed(heap, hash_of(heap, name), name)
    }

    #[inline(always)]
    pub fn find_hashed(self, view: &View, hash: u64, name: &[u8]) -> Checked<Spot> {
        let found = self.search(view, hash, name)?;
        Ok(Spot { hash, path: found.path, entry: found.entry(hash) })
    }

    /// Adds a name or changes its value, making and freeing blobs as needed.
    #[inline(always)]
    pub fn set(&mut self, heap: &mut Heap, spot: &Spot, name: &[u8], value: &[u8]) -> Result<()> {
        self.set_as(Form::Sorted, heap, spot, name, value)
    }

    /// An empty tree gets a leaf of this `form`.
    #[inline(always)]
    fn set_as(
        &mut self,
        form: Form,
        heap: &mut Heap,
        spot: &Spot,
        name: &[u8],
        value: &[u8],
    ) -> Result<()> {
        let Some(old) = spot.entry else {
            let (name, value) =
                (Part::new(heap, name, LONGEST_INLINE)?, Part::new(heap, value, LONGEST_INLINE)?);
            return self.insert_as(form, heap, &spot.path, (spot.hash, name, value));
        };
        if !old.value.is_blob() && old.value.len() == value.len() {
            return old.value.write(heap, 0, value);
        }
        old.value.free(heap)?;
        let value = Part::new(heap, value, LONGEST_INLINE)?;
        self.replace(heap, &spot.path, spot.hash, Part::again(old.name, name), value)
    }

    /// Removes an entry, and frees its blobs.
    #[inline]
    pub fn delete(&mut self, heap: &mut Heap, path: &Path, entry: Entry) -> Result<()> {
        entry.name.free(heap)?;
        entry.value.free(heap)?;
        self.remove(heap, path, 1)
    }

    /// Answers whether the name was there.
    pub fn delete_name(&mut self, heap: &mut Heap, name: &[u8]) -> Result<bool> {
        let spot = self.find(heap, name)?;
        spot.entry.map_or(Ok(false), |entry| self.delete(heap, &spot.path, entry).map(|()| true))
    }

    /// Adds to a set, and answers whether the member is new.
    pub fn add_member(&mut self, heap: &mut Heap, member: &[u8]) -> Result<bool> {
        let spot = self.find(heap, member)?;
        self.set(heap, &spot, member, b"").map(|()| spot.entry.is_none())
    }

    /// Sets a hash's field, and answers whether it is new.
    pub fn set_field(&mut self, heap: &mut Heap, name: &[u8], value: &[u8]) -> Result<bool> {
        if self.has_outgrown_arrival_order(heap)? {
            self.sort(heap)?;
        }
        let spot = self.find(heap, name)?;
        self.set_as(Form::Unsorted, heap, &spot, name, value)?;
        Ok(spot.entry.is_none())
    }
}
