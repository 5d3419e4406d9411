//! Reading PHP arrays.

use std::{marker::PhantomData, mem, ptr::NonNull, slice};

use super::{OwnedStr, Str, Value, Zval, sys};

/// An entry of a hash table.
#[repr(C)]
pub(super) struct Bucket {
    pub value: Zval,
    /// The key's hash, or the key itself if it is an integer.
    pub hash: u64,
    pub key: *mut sys::zend_string,
}

const _: () = assert!(size_of::<Bucket>() == size_of::<sys::Bucket>());

/// What a packed array holds for each index. Both kinds start with the value.
#[cfg(php82)]
pub(super) type Packed = Zval;
#[cfg(not(php82))]
pub(super) type Packed = Bucket;

/// The place of the pointer to a table's entries, which is a field or a union depending on PHP's version.
pub(super) const DATA_AT: usize = mem::offset_of!(sys::HashTable, nNumUsed) - size_of::<usize>();

#[derive(Clone, Copy)]
pub enum ArrayKey<'a> {
    Integer(i64),
    String(Str<'a>),
}

/// A borrowed array or property table.
#[derive(Clone, Copy)]
pub struct Array<'a>(NonNull<sys::HashTable>, PhantomData<&'a ()>);

impl<'a> Array<'a> {
    /// # Safety
    /// `table` must be valid, and keep its entries in place, for `'a`.
    #[inline(always)]
    pub(super) unsafe fn from_raw(table: *mut sys::HashTable) -> Self {
        // SAFETY: a valid table is not null.
        Array(unsafe { NonNull::new_unchecked(table) }, PhantomData)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.header().nNumOfElements as usize
    }

    pub fn address(self) -> usize {
        self.0.addr().get()
    }

    /// Whether the keys are 0, 1, 2… in that order.
    #[inline(always)]
    pub fn is_list(self) -> bool {
        if self.is_packed() {
            return self.used() == self.len();
        }
        self.pairs()
            .zip(0..)
            .all(|((key, _), index)| matches!(key, ArrayKey::Integer(n) if n == index))
    }

    #[inline(always)]
    pub fn values(self) -> impl Iterator<Item = &'a Zval> + Clone {
        self.places().filter(|value| value.is_defined())
    }

    #[inline(always)]
    pub fn pairs(self) -> impl Iterator<Item = (ArrayKey<'a>, &'a Zval)> + Clone {
        let packed = self.is_packed();
        let places = self.places().enumerate().filter(|(_, value)| value.is_defined());
        places.map(move |(index, value)| {
            if packed {
                return (ArrayKey::Integer(index as i64), value);
            }
            // SAFETY: an array that is not packed has a bucket for each place.
            (unsafe { &*self.data().cast::<Bucket>().add(index) }.key(), value)
        })
    }

    #[inline(always)]
    pub fn prefetch_header(self) {
        larder::prefetch(self.0.as_ptr().cast());
    }

    /// Starts fetching the first entries into the processor's cache, which takes the header.
    #[inline(always)]
    pub fn prefetch_entries(self) {
        (0..4).for_each(|line| larder::prefetch(self.data().wrapping_add(64 * line)));
    }

    /// The value at a place, which in a list is its index.
    #[inline(always)]
    pub(super) fn nth(self, index: usize) -> Option<&'a Zval> {
        // SAFETY: as in `places`.
        (index < self.used())
            .then(|| unsafe { &*self.data().add(index * self.stride()).cast::<Zval>() })
    }

    /// A number that arrays with the same keys share, if this one is a map with no gaps left by `unset`.
    #[inline(always)]
    pub fn fingerprint(self) -> Option<u64> {
        let buckets = self.dense_buckets()?;
        Some(buckets.first()?.hash ^ buckets.last()?.hash.rotate_left(21) ^ buckets.len() as u64)
    }

    /// Whether both arrays have a [`fingerprint`](Self::fingerprint), and the same keys in the same order.
    #[inline(always)]
    pub fn has_keys_of(self, other: Array) -> bool {
        let (Some(ours), Some(theirs)) = (self.dense_buckets(), other.dense_buckets()) else {
            return false;
        };
        ours.len() == theirs.len()
            && ours
                .iter()
                .zip(theirs)
                .all(|(a, b)| a.hash == b.hash && (a.key == b.key || a.has_text_of(b)))
    }

    #[inline(always)]
    pub(super) fn header(self) -> &'a sys::HashTable {
        // SAFETY: the table is valid.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub(super) fn flags(self) -> u32 {
        // SAFETY: both members of the union are plain integers.
        unsafe { self.header().u.flags }
    }

    #[inline(always)]
    pub(super) fn data(self) -> *mut u8 {
        // SAFETY: the table is valid.
        unsafe { data_pointer(self.0.as_ptr()).read() }
    }

    #[inline(always)]
    pub(super) fn is_packed(self) -> bool {
        self.flags() & sys::HASH_FLAG_PACKED != 0
    }

    #[inline(always)]
    pub(super) fn used(self) -> usize {
        self.header().nNumUsed as usize
    }

    /// Every value in use, with the undefined ones that `unset` leaves.
    #[inline(always)]
    pub(super) fn places(self) -> impl Iterator<Item = &'a Zval> + Clone {
        let (data, stride) = (self.data(), self.stride());
        // SAFETY: the first `used` entries are initialised, and each starts with a zval.
        (0..self.used()).map(move |index| unsafe { &*data.add(index * stride).cast::<Zval>() })
    }

    #[inline(always)]
    fn stride(self) -> usize {
        if self.is_packed() { size_of::<Packed>() } else { size_of::<Bucket>() }
    }

    #[inline(always)]
    fn dense_buckets(self) -> Option<&'a [Bucket]> {
        let dense = !self.is_packed() && self.used() == self.len() && self.len() > 0;
        // SAFETY: such a table has `used` live buckets.
        dense.then(|| unsafe { slice::from_raw_parts(self.data().cast(), self.used()) })
    }
}

impl Bucket {
    #[inline(always)]
    pub fn key(&self) -> ArrayKey<'_> {
        if self.key.is_null() {
            return ArrayKey::Integer(self.hash as i64);
        }
        // SAFETY: a live bucket owns its key.
        ArrayKey::String(unsafe { Str::from_raw(self.key) })
    }

    #[inline]
    fn has_text_of(&self, other: &Bucket) -> bool {
        matches!((self.key(), other.key()), (ArrayKey::String(a), ArrayKey::String(b)) if a.bytes() == b.bytes())
    }
}

#[inline(always)]
pub(super) fn data_pointer(table: *mut sys::HashTable) -> *mut *mut u8 {
    table.wrapping_byte_add(DATA_AT).cast()
}

impl<'a> ArrayKey<'a> {
    #[inline(always)]
    pub fn bytes(self) -> Option<&'a [u8]> {
        if let ArrayKey::String(key) = self { Some(key.bytes()) } else { None }
    }

    pub fn to_str(self) -> OwnedStr {
        match self {
            ArrayKey::Integer(n) => Value::from(n).to_str().expect("an integer converts"),
            ArrayKey::String(key) => key.to_owned(),
        }
    }
}
