//! An item that is about to be written.

use super::item::{COUNTER, DEPENDENT, EXPIRY_BITS, EXTRAS, FIXED_WORDS, Layout, STALE_BITS};
use super::{Key, NEVER};
use crate::memory::{Checked, Cursor, RECORD_HEAD_ROOM, Region};
use crate::os::Word64;

/// Some 34 years, which is all that an item can record.
const MAX_STALE_MS: u64 = (1 << STALE_BITS) - 1;

#[derive(Clone, Copy)]
pub enum Body<'a> {
    /// A value in two parts.
    Bytes(&'a [u8], &'a [u8]),
    Counter {
        count: i64,
        created_at_ms: u64,
    },
}

/// The caller keeps the key and the version within `MAX_KEY_LEN`.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    pub key: Key<'a>,
    pub expires_at_ms: u64,
    pub stale_ms: u64,
    /// A [block](super::Dependency::block), or nothing. A counter has none.
    pub dependencies: &'a [u8],
    pub version: Option<&'a [u8]>,
    pub body: Body<'a>,
}

impl<'a> Draft<'a> {
    #[inline(always)]
    pub fn new(key: Key<'a>, body: Body<'a>, expires_at_ms: u64) -> Self {
        Self { key, expires_at_ms, stale_ms: 0, dependencies: &[], version: None, body }
    }

    #[inline(always)]
    pub(super) fn body_len(&self) -> usize {
        match self.body {
            Body::Bytes(head, tail) => {
                self.dependencies.len()
                    + self.version.map_or(0, <[u8]>::len)
                    + head.len()
                    + tail.len()
            }
            Body::Counter { .. } => 0,
        }
    }

    #[inline(always)]
    fn layout(&self) -> Layout {
        let extras = if self.stale_ms > 0 || self.version.is_some() { EXTRAS } else { 0 };
        let counter = if matches!(self.body, Body::Counter { .. }) { COUNTER } else { 0 };
        let dependent = if self.dependencies.is_empty() { 0 } else { DEPENDENT };
        Layout(
            Layout::identity(&self.key)
                | dependent
                | extras
                | counter
                | self.body_len().min(u32::MAX as usize) as u64,
        )
    }

    /// The bytes it will take.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.layout().len()
    }

    /// The bytes before its version and value.
    pub fn body_offset(&self) -> usize {
        self.layout().header_len() + self.key.bytes.len()
    }

    /// Whether it needs a segment of its own.
    #[inline(always)]
    pub fn is_large(&self, region: &Region) -> bool {
        self.len() > region.geometry.largest_shared_record()
    }

    #[inline(always)]
    pub fn due_ms(&self) -> u64 {
        self.expires_at_ms.saturating_add(self.stale_ms.min(MAX_STALE_MS)).min(NEVER)
    }

    /// Writes all but the stamp, which is given under the lock.
    pub fn write(&self, region: &Region, start: Cursor) -> Checked<()> {
        self.write_header(region.get(start.address())?, 0);
        let mut cursor = start.plus(self.layout().header_len());
        self.parts()
            .into_iter()
            .filter(|part| !part.is_empty())
            .try_for_each(|part| cursor.write(region, part))
    }

    #[inline(always)]
    pub(super) fn write_in_page(&self, region: &Region, start: Cursor, stamp: u64) -> Option<()> {
        let window = region.mapping().window(start.address())?;
        self.write_header(window.get()?, stamp);
        debug_assert!(self.dependencies.is_empty());
        let [key, _, version, head, tail] = self.parts();
        window
            .after(self.layout().header_len())?
            .write(key)?
            .write(version)?
            .write(head)?
            .write(tail)
            .map(drop)
    }

    #[inline(always)]
    fn parts(&self) -> [&'a [u8]; 5] {
        match self.body {
            Body::Bytes(head, tail) => {
                [self.key.bytes, self.dependencies, self.version.unwrap_or_default(), head, tail]
            }
            Body::Counter { .. } => [self.key.bytes, &[], &[], &[], &[]],
        }
    }

    #[inline(always)]
    fn write_header(&self, words: &[Word64; RECORD_HEAD_ROOM / 8], stamp: u64) {
        let layout = self.layout();
        words[0].set(layout.0);
        words[1].set(self.key.hash << EXPIRY_BITS | self.expires_at_ms.min(NEVER));
        words[2].set(stamp);
        let mut next = FIXED_WORDS;
        let mut push = |word| {
            words[next].set(word);
            next += 1;
        };
        if self.key.scope != 0 {
            push(self.key.scope);
        }
        if layout.has(EXTRAS) {
            let version_len = self.version.map_or(0, |version| version.len() as u64 + 1);
            push(version_len << STALE_BITS | self.stale_ms.min(MAX_STALE_MS));
        }
        if let Body::Counter { count, created_at_ms } = self.body {
            push(created_at_ms);
            push(count as u64);
        }
    }
}
