//! An item that is about to be written.

use super::item::{COUNTER, EXPIRY_BITS, EXTRAS, FIXED_WORDS, Layout, STALE_BITS};
use super::{Key, NEVER};
use crate::memory::{Checked, Cursor, RECORD_HEAD_ROOM, Region};
use crate::os::Word64;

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
    pub version: Option<&'a [u8]>,
    pub body: Body<'a>,
}

impl<'a> Draft<'a> {
    #[inline(always)]
    pub fn new(key: Key<'a>, body: Body<'a>, expires_at_ms: u64) -> Self {
        Self { key, expires_at_ms, stale_ms: 0, version: None, body }
    }

    #[inline(always)]
    pub(super) fn body_len(&self) -> usize {
        match self.body {
            Body::Bytes(head, tail) => {
                self.version.map_or(0, <[u8]>::len) + head.len() + tail.len()
            }
            Body::Counter { .. } => 0,
        }
    }

    #[inline(always)]
    fn layout(&self) -> Layout {
        let extras = if self.stale_ms > 0 || self.version.is_some() { EXTRAS } else { 0 };
        let counter = if matches!(self.body, Body::Counter { .. }) { COUNTER } else { 0 };
        Layout(
            Layout::identity(&self.key)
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

    /// Whether it needs a segment of its own.
    #[inline(always)]
    pub fn is_large(&self, region: &Region) -> bool {
        self.len() > region.geometry.largest_shared_record()
    }

    #[inline(always)]
    pub fn due_ms(&self) -> u64 {
        self.expires_at_ms.saturating_add(self.stale_ms).min(NEVER)
    }

    /// Writes all but the stamp, which is given under the lock.
    #[inline(always)]
    pub fn write(&self, region: &Region, start: Cursor) -> Checked<()> {
        let layout = self.layout();
        let words: &[Word64; RECORD_HEAD_ROOM / 8] = region.get(start.address())?;
        words[0].set(layout.0);
        words[1].set(self.key.hash << EXPIRY_BITS | self.expires_at_ms.min(NEVER));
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
            push(version_len << STALE_BITS | self.stale_ms.min((1 << STALE_BITS) - 1));
        }
        if let Body::Counter { count, created_at_ms } = self.body {
            push(created_at_ms);
            push(count as u64);
        }

        let mut cursor = start.plus(layout.header_len());
        cursor.write(region, self.key.bytes)?;
        if let Body::Bytes(head, tail) = self.body {
            if let Some(version) = self.version {
                cursor.write(region, version)?;
            }
            cursor.write(region, head)?;
            cursor.write(region, tail)?;
        }
        Ok(())
    }
}
