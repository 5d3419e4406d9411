//! Entries and children on their way into a node.

use crate::Result;
use crate::memory::heap::Heap;
use crate::structures::stored::Stored;

/// The tag of a blob's reference. Any other tag is a length.
pub const BLOB: u8 = u8::MAX;
pub const LONGEST_INLINE: usize = BLOB as usize - 1;

/// The bytes that a part with this tag takes.
#[inline(always)]
pub fn span(tag: u8) -> usize {
    if tag == BLOB { 8 } else { tag.into() }
}

/// A name or a value.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    Inline(&'a [u8]),
    /// Its reference.
    Blob([u8; 8]),
}

impl<'a> Part<'a> {
    pub const EMPTY: Self = Self::Inline(&[]);

    /// Puts `bytes` in a blob if they are longer than `limit`.
    #[inline(always)]
    pub fn new(heap: &mut Heap, bytes: &'a [u8], limit: usize) -> Result<Self> {
        if bytes.len() <= limit {
            Ok(Self::Inline(bytes))
        } else {
            Ok(Self::Blob(Stored::create(heap, bytes)?.reference()))
        }
    }

    /// For bytes that are stored already.
    #[inline(always)]
    pub fn again(stored: Stored, bytes: &'a [u8]) -> Self {
        if stored.is_blob() { Self::Blob(stored.reference()) } else { Self::Inline(bytes) }
    }

    #[inline(always)]
    fn encoded(&self) -> (u8, &[u8]) {
        match self {
            Self::Inline(bytes) => (bytes.len() as u8, bytes),
            Self::Blob(reference) => (BLOB, reference),
        }
    }
}

/// A key with a name and a value, or with a child and its number of entries.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub key: u64,
    pub tags: [u8; 2],
    /// To be written end to end.
    pub parts: [&'a [u8]; 2],
}

impl<'a> Item<'a> {
    #[inline(always)]
    pub fn entry(key: u64, name: &'a Part, value: &'a Part) -> Self {
        let (name, value) = (name.encoded(), value.encoded());
        Self { key, tags: [name.0, value.0], parts: [name.1, value.1] }
    }

    pub fn child(key: u64, word: &'a [u8; 8]) -> Self {
        Self { key, tags: [8, 0], parts: [word, &[]] }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.parts[0].len() + self.parts[1].len()
    }

    #[inline(always)]
    pub fn write_parts(&self, bytes: &mut [u8]) {
        let (first, second) = bytes.split_at_mut(self.parts[0].len());
        first.copy_from_slice(self.parts[0]);
        if !second.is_empty() {
            second.copy_from_slice(self.parts[1]);
        }
    }
}
