//! Laying a value out as immutable arrays and strings, which is how OPcache holds a script's literals.
//!
//! ```text
//! zval of the value | table, hash slots, entries | what those entries point at | …
//! ```
//!
//! Each array is followed by its contents, in the order in which `foreach` meets them. An image points only into itself.

use std::mem::offset_of;
use std::slice;

use rapidhash::RapidHashMap;

use super::array::{Bucket, DATA_AT, Packed};
use super::string::BYTES_AT;
use super::{Array, ArrayKey, Str, Value, View, Zval, sys};

/// Changes whenever this file lays anything out differently.
const LAYOUT_VERSION: u32 = 1;
/// Deeper values are decoded each time, which keeps this recursion within a fiber's stack.
const MAX_DEPTH: usize = 64;

/// PHP changes in place what is counted once, so everything here seems to be counted twice.
const REFCOUNT: u32 = 2;
const NOT_COLLECTABLE: u32 = 1 << 4;
const VALID_UTF8: u32 = 1 << 9;
const HASH_FLAG_UNINITIALIZED: u32 = 1 << 3;

/// Everything that an image's bytes depend on. Processes share images only if this is equal.
pub fn abi() -> Vec<u8> {
    // PHP hashes the bytes above 127 with or without a sign, by processor and by position.
    let hash = hash(&(0..=u8::MAX).rev().skip(1).collect::<Vec<_>>());
    let sizes = [size_of::<sys::HashTable>(), size_of::<Packed>(), size_of::<Bucket>(), BYTES_AT];
    let (api, debug, threads) = (sys::ZEND_MODULE_API_NO, sys::ZEND_DEBUG, sys::USING_ZTS);
    let (larder, processor) = (env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    format!("php {api} {debug} {threads} {processor} {sizes:?} {hash} {larder} {LAYOUT_VERSION}")
        .into_bytes()
}

fn hash(bytes: &[u8]) -> u64 {
    // SAFETY: PHP reads only those bytes.
    unsafe { sys::zend_hash_func(bytes.as_ptr().cast(), bytes.len()) }
}

/// An image that has no address yet: its pointers are offsets.
pub struct Layout {
    bytes: Vec<u8>,
    /// Where the pointers are.
    pointers: Vec<u32>,
}

impl Layout {
    /// None if the value holds objects or references, or would take more than `max_len` bytes. This allocates nothing
    /// from PHP, so it always returns.
    pub fn of(value: &Value, max_len: usize) -> Option<Layout> {
        let layout = Layout { bytes: Vec::new(), pointers: Vec::new() };
        let max_len = max_len.min(u32::MAX as usize);
        value.with_zval(|value| {
            let strings = RapidHashMap::default();
            let mut walk = Walk { layout, max_len, strings, recent: [(0, 0); _], empty: None };
            let root = walk.reserve(size_of::<Zval>())?;
            walk.value(root, value, 0)?;
            Some(walk.layout)
        })
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Writes the image as it must be to lie at `address`.
    pub fn place(&self, address: usize, image: &mut [u8]) {
        image.copy_from_slice(&self.bytes);
        let (words, _) = image.as_chunks_mut::<8>();
        for &pointer in &self.pointers {
            let word = &mut words[pointer as usize / 8];
            *word = (usize::from_ne_bytes(*word) + address).to_ne_bytes();
        }
    }
}

struct Walk<'v> {
    layout: Layout,
    max_len: usize,
    /// The offset of each string, by its text.
    strings: RapidHashMap<&'v [u8], usize>,
    /// The same by the original's address, which saves hashing the keys that every row shares.
    recent: [(usize, usize); 64],
    empty: Option<usize>,
}

impl<'v> Walk<'v> {
    /// Adds zeros, and gives their offset.
    fn reserve(&mut self, len: usize) -> Option<usize> {
        let at = self.layout.bytes.len();
        let end = Some(at + len.next_multiple_of(8)).filter(|&end| end <= self.max_len)?;
        self.layout.bytes.resize(end, 0);
        Some(at)
    }

    #[inline(always)]
    fn put(&mut self, at: usize, bytes: &[u8]) {
        self.layout.bytes[at..][..bytes.len()].copy_from_slice(bytes);
    }

    #[inline(always)]
    fn point(&mut self, at: usize, target: usize) {
        self.put(at, &target.to_ne_bytes());
        self.layout.pointers.push(at as u32);
    }

    /// The header that arrays and strings start with.
    fn mark_immutable(&mut self, at: usize, type_and_flags: u32) {
        let type_info = type_and_flags | NOT_COLLECTABLE | sys::GC_IMMUTABLE;
        self.put(at + offset_of!(sys::zend_refcounted_h, refcount), &REFCOUNT.to_ne_bytes());
        self.put(at + offset_of!(sys::zend_refcounted_h, u), &type_info.to_ne_bytes());
    }

    /// Fills the zval at `at`. Its type has no flags, so PHP neither counts nor frees what it points at.
    fn value(&mut self, at: usize, value: &'v Zval, depth: usize) -> Option<()> {
        let type_info = match value.view() {
            View::Undefined => sys::IS_UNDEF,
            View::Null => sys::IS_NULL,
            View::Bool(false) => sys::IS_FALSE,
            View::Bool(true) => sys::IS_TRUE,
            View::Integer(n) => {
                self.put(at, &n.to_ne_bytes());
                sys::IS_LONG
            }
            View::Float(number) => {
                self.put(at, &number.to_ne_bytes());
                sys::IS_DOUBLE
            }
            View::String(string) => {
                let string = self.string(string)?;
                self.point(at, string);
                sys::IS_STRING
            }
            View::Array(array) if depth < MAX_DEPTH => {
                let array = self.array(array, depth + 1)?;
                self.point(at, array);
                sys::IS_ARRAY
            }
            _ => return None,
        };
        self.put(at + offset_of!(sys::zval, u1), &type_info.to_ne_bytes());
        Some(())
    }

    fn string(&mut self, string: Str<'v>) -> Option<usize> {
        let (address, text) = (string.as_ptr().addr(), string.bytes());
        let slot = address / 32 % self.recent.len();
        if self.recent[slot].0 != address {
            let at = match self.strings.get(text) {
                Some(&at) => at,
                None => self.new_string(text)?,
            };
            self.recent[slot] = (address, at);
        }
        Some(self.recent[slot].1)
    }

    /// PHP would note the hash and the validity in the string when it first needs them, which it cannot do here.
    fn new_string(&mut self, text: &'v [u8]) -> Option<usize> {
        let at = self.reserve(BYTES_AT + text.len() + 1)?;
        let validity = if str::from_utf8(text).is_ok() { VALID_UTF8 } else { 0 };
        self.mark_immutable(at, sys::IS_STRING | validity);
        self.put(at + offset_of!(sys::zend_string, h), &hash(text).to_ne_bytes());
        self.put(at + offset_of!(sys::zend_string, len), &text.len().to_ne_bytes());
        self.put(at + BYTES_AT, text);
        self.strings.insert(text, at);
        Some(at)
    }

    /// Copies the table as PHP built it, less its spare room: PHP copies an immutable array before it adds to it.
    fn array(&mut self, array: Array<'v>, depth: usize) -> Option<usize> {
        let is_shared_empty = array.address() == (&raw const sys::zend_empty_array).addr();
        if is_shared_empty && self.empty.is_some() {
            return self.empty;
        }
        let slots_len = array.header().nTableMask.wrapping_neg() as usize * size_of::<u32>();
        let stride = if array.is_packed() { size_of::<Packed>() } else { size_of::<Bucket>() };
        let at = self.reserve(size_of::<sys::HashTable>() + slots_len + array.used() * stride)?;
        let entries_at = at + size_of::<sys::HashTable>() + slots_len;
        self.table(at, array, entries_at);
        // SAFETY: the slots lie before the entries, and the mask is minus their number, in a table with no entries too.
        let slots = unsafe { slice::from_raw_parts(array.data().sub(slots_len), slots_len) };
        self.put(entries_at - slots_len, slots);
        for (index, value) in array.places().enumerate().filter(|(_, value)| value.is_defined()) {
            let entry = entries_at + index * stride;
            if !array.is_packed() {
                // SAFETY: an array that is not packed has a bucket for each place.
                self.link(entry, unsafe { &*array.data().cast::<Bucket>().add(index) })?;
            } else if stride == size_of::<Bucket>() {
                self.put(entry + offset_of!(Bucket, hash), &index.to_ne_bytes());
            }
            self.value(entry, value, depth)?;
        }
        if is_shared_empty {
            self.empty = Some(at);
        }
        Some(at)
    }

    /// The destructor stays null, being an address in one process, and the internal pointer stays at the start.
    fn table(&mut self, at: usize, array: Array, entries_at: usize) {
        use sys::HashTable as Table;
        let kind = array.flags() & (sys::HASH_FLAG_PACKED | HASH_FLAG_UNINITIALIZED);
        let header = array.header();
        self.mark_immutable(at, sys::IS_ARRAY);
        self.point(at + DATA_AT, entries_at);
        for (field, value) in [
            (offset_of!(Table, u), kind | sys::HASH_FLAG_STATIC_KEYS),
            (offset_of!(Table, nTableMask), header.nTableMask),
            (offset_of!(Table, nNumUsed), header.nNumUsed),
            (offset_of!(Table, nNumOfElements), header.nNumOfElements),
            (offset_of!(Table, nTableSize), header.nTableSize),
        ] {
            self.put(at + field, &value.to_ne_bytes());
        }
        self.put(at + offset_of!(Table, nNextFreeElement), &header.nNextFreeElement.to_ne_bytes());
    }

    /// A bucket's key, and its place in its chain.
    fn link(&mut self, at: usize, bucket: &'v Bucket) -> Option<()> {
        self.put(at + offset_of!(sys::zval, u2), &bucket.value.extra.get().to_ne_bytes());
        self.put(at + offset_of!(Bucket, hash), &bucket.hash.to_ne_bytes());
        if let ArrayKey::String(key) = bucket.key() {
            let key = self.string(key)?;
            self.point(at + offset_of!(Bucket, key), key);
        }
        Some(())
    }
}
