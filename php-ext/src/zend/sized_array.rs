//! Making PHP arrays of a known size, by writing their entries directly.

use std::ptr;

use super::array::{Bucket, Packed};
use super::{ArrayBuilder, OwnedStr, Value, Zval, sys};

/// A new list. It keeps its count in a register, and tells the table when it is finished or dropped.
pub struct ListBuilder {
    table: *mut sys::HashTable,
    entries: *mut Packed,
    len: usize,
    filled: usize,
}

impl ListBuilder {
    /// A list with room for exactly `len` values.
    #[inline(always)]
    pub fn new(len: usize) -> Self {
        let array = std::mem::ManuallyDrop::new(ArrayBuilder::sized(len));
        // SAFETY: the table is new.
        unsafe { sys::zend_hash_real_init_packed(array.0) };
        Self { table: array.0, entries: array.as_array().data().cast(), len, filled: 0 }
    }

    #[inline(always)]
    pub fn room(&self) -> usize {
        self.len - self.filled
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value) {
        assert!(self.filled < self.len);
        // SAFETY: the table has room for `len` entries, each of which starts with a zval.
        unsafe {
            let entry = self.entries.add(self.filled);
            (*entry.cast::<Zval>()).init(value);
            #[cfg(not(php82))]
            {
                (*entry).hash = self.filled as u64;
                (*entry).key = ptr::null_mut();
            }
        }
        self.filled += 1;
    }

    #[inline(always)]
    pub fn finish(self) -> Value {
        // SAFETY: the builder is not dropped, so this is the only call.
        unsafe { std::mem::ManuallyDrop::new(self).close() }.into()
    }

    /// # Safety
    /// The result owns the table, so this must be the builder's last use.
    #[inline(always)]
    unsafe fn close(&self) -> ArrayBuilder {
        // SAFETY: the counts cover exactly the entries that were written.
        let table = unsafe { &mut *self.table };
        (table.nNumUsed, table.nNumOfElements) = (self.filled as u32, self.filled as u32);
        table.nNextFreeElement = self.filled as i64;
        ArrayBuilder(self.table)
    }
}

impl Drop for ListBuilder {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: this is the last use.
        drop(unsafe { self.close() });
    }
}

/// A new hash table. A key that is set twice keeps its first place and its last value.
pub struct MapBuilder(pub(super) ArrayBuilder);

impl MapBuilder {
    /// A table with room for `len` entries.
    #[inline(always)]
    pub fn new(len: usize) -> Self {
        let array = ArrayBuilder::sized(len);
        // SAFETY: the table is new.
        unsafe { sys::zend_hash_real_init_mixed(array.0) };
        Self(array)
    }

    /// A table for the hits among so many keys. A long list may be mostly misses.
    pub fn for_hits(keys: usize) -> Self {
        Self::new(keys.min(1024))
    }

    #[inline(always)]
    pub fn set_index(&mut self, index: i64, value: Value) {
        if self.may_hold(index as u64) {
            return self.replace(Value::from(index).to_str().expect("an integer converts"), value);
        }
        // SAFETY: `may_hold` has checked for room and for the key. The table is ours.
        unsafe {
            self.append(index as u64, ptr::null_mut(), value);
            let next_free = &mut (*self.0.0).nNextFreeElement;
            *next_free = index.saturating_add(1).max(*next_free);
        }
    }

    /// Does `$array[$key] = $value`, quickest for a key whose hash is known.
    #[inline(always)]
    pub fn set(&mut self, key: OwnedStr, value: Value) {
        if let Some(index) = key.as_str().as_index() {
            return self.set_index(index, value);
        }
        let hash = key.as_str().known_hash();
        if hash == 0 || self.may_hold(hash) {
            return self.replace(key, value);
        }
        // SAFETY: `may_hold` has checked for room and for the key. The table is ours, and takes over the key.
        unsafe {
            if !key.as_str().is_interned() {
                (*self.0.0).u.flags &= !sys::HASH_FLAG_STATIC_KEYS;
            }
            self.append(hash, key.into_raw(), value);
        }
    }

    #[inline(always)]
    pub fn finish(self) -> Value {
        self.0.into()
    }

    /// Goes on in a builder that can grow.
    pub fn extended(self) -> ArrayBuilder {
        self.0
    }

    /// Leaves the unusual cases to PHP.
    #[inline(never)]
    fn replace(&mut self, key: OwnedStr, value: Value) {
        self.0.set(key, value);
    }

    /// Whether the table is full, or has a key with this hash.
    #[inline(always)]
    fn may_hold(&self, hash: u64) -> bool {
        let array = self.0.as_array();
        // SAFETY: the slot is inside the table, and a chain links only buckets in use.
        unsafe {
            let mut index = *self.slot(hash);
            while index != u32::MAX {
                let bucket = &*array.data().cast::<Bucket>().add(index as usize);
                if bucket.hash == hash {
                    return true;
                }
                index = bucket.value.extra.get();
            }
        }
        array.header().nNumUsed == array.header().nTableSize
    }

    /// # Safety
    /// The table must have room, and must not have the key.
    #[inline(always)]
    unsafe fn append(&mut self, hash: u64, key: *mut sys::zend_string, value: Value) {
        let (slot, buckets) = (self.slot(hash), self.0.as_array().data().cast::<Bucket>());
        // SAFETY: the next bucket is inside the table, and becomes the head of its chain.
        unsafe {
            let table = &mut *self.0.0;
            let value = Zval::holding(value);
            value.extra.set(slot.replace(table.nNumUsed));
            buckets.add(table.nNumUsed as usize).write(Bucket { value, hash, key });
            table.nNumUsed += 1;
            table.nNumOfElements += 1;
        }
    }

    /// The slots lie before the buckets, so a masked hash is a negative index.
    #[inline(always)]
    fn slot(&self, hash: u64) -> *mut u32 {
        let array = self.0.as_array();
        array
            .data()
            .cast::<u32>()
            .wrapping_offset((hash as u32 | array.header().nTableMask) as i32 as isize)
    }
}
