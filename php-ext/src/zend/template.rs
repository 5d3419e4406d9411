//! Making many arrays with the same keys.

use std::ptr;

use super::array::{Bucket, data_pointer};
use super::memory::allocate;
use super::{ArrayBuilder, ArrayKey, MapBuilder, Value, sys};

/// A finished hash table whose values are all null. Copying it is much faster than hashing its keys again.
pub struct Template(ArrayBuilder);

impl Template {
    /// Takes the keys of `map`, which must hold only nulls.
    pub fn new(map: MapBuilder) -> Self {
        let map = map.0;
        assert!(map.as_array().fingerprint().is_some(), "a template needs a hash table with keys");
        Self(map)
    }

    pub fn len(&self) -> usize {
        self.0.as_array().len()
    }

    /// A new array with the template's keys.
    #[inline(always)]
    pub fn copy(&self) -> Row {
        let source = self.0.as_array();
        let header = source.header();
        // The hash slots lie before the buckets, and the mask is minus their number.
        let slot_bytes = header.nTableMask.wrapping_neg() as usize * size_of::<u32>();
        // SAFETY: the copy has the source's sizes, and shares only its keys, which it counts.
        unsafe {
            let slots = match header.nTableSize {
                sys::HT_MIN_SIZE => sys::larder_allocate_smallest_entries(),
                size => allocate(slot_bytes + size as usize * size_of::<Bucket>()),
            };
            slots.copy_from_nonoverlapping(
                source.data().sub(slot_bytes),
                slot_bytes + source.len() * size_of::<Bucket>(),
            );
            let table = sys::larder_allocate_table();
            ptr::copy_nonoverlapping(header, table, 1);
            data_pointer(table).write(slots.add(slot_bytes));
            if source.flags() & sys::HASH_FLAG_STATIC_KEYS == 0 {
                for (key, _) in source.pairs() {
                    if let ArrayKey::String(key) = key {
                        key.to_owned().into_raw();
                    }
                }
            }
            Row(ArrayBuilder(table))
        }
    }
}

/// A copy of a [`Template`], still without its values.
pub struct Row(ArrayBuilder);

impl Row {
    /// The array, with a value from `next` for each key; or none if that stops early.
    #[inline(always)]
    pub fn fill(self, mut next: impl FnMut() -> Option<Value>) -> Option<Value> {
        let (buckets, len) = (self.0.as_array().data().cast::<Bucket>(), self.0.as_array().len());
        for index in 0..len {
            let value = next()?;
            // SAFETY: a template has `len` buckets with no gaps, and their nulls need no release.
            unsafe { (*buckets.add(index)).value.init(value) };
        }
        Some(self.0.into())
    }
}
