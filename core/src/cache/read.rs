//! Reading entries.

use super::Cache;
use crate::Result;
use crate::memory::{Checked, Cursor, Damaged, Region};
use crate::table::{Info, Item, Key, Seen, Table, Witness};
use crate::value::{self, Head, StringKind};
use std::mem::MaybeUninit;

/// Below this, copying a string twice is cheaper than the second validation.
const LONG_STRING_LEN: usize = 2048;
const KEPT_BUFFER_LEN: usize = 256 << 10;

/// Where reads put their copy. Reuse one, and they do not allocate.
#[derive(Default)]
pub struct Buffer(Vec<u8>);

impl Buffer {
    /// An empty buffer.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// Frees the memory if a large value has made it grow.
    #[inline]
    pub fn trim(&mut self) {
        if self.0.len() > KEPT_BUFFER_LEN {
            self.0 = Vec::new();
        }
    }

    #[inline(always)]
    fn room_for(&mut self, len: usize) -> &mut [u8] {
        if len > self.0.len() {
            self.grow(len);
        }
        &mut self.0[..len]
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        self.0 = vec![0; len.max(self.0.len().min(KEPT_BUFFER_LEN / 2) * 2)];
    }

    /// Copies an item's version and value.
    #[inline(always)]
    pub(crate) fn fill(&mut self, item: Item) -> Checked<Copied> {
        if let Some(count) = item.count() {
            return Ok(self.fill_with_count(count.get() as i64));
        }
        let ((mut start, len), version_len) = (item.body()?, item.version_len());
        start.read(item.region(), self.room_for(len))?;
        if version_len.is_none_or(|version_len| version_len <= len) {
            Ok(Copied { version_len, len })
        } else {
            Err(Damaged)
        }
    }

    fn fill_with_count(&mut self, count: i64) -> Copied {
        let encoded = Head::integer(count);
        let len = encoded.as_bytes().len();
        self.room_for(len).copy_from_slice(encoded.as_bytes());
        Copied { version_len: None, len }
    }

    #[inline(always)]
    pub(crate) fn value(&self, copied: Copied) -> &[u8] {
        &self.0[copied.version_len.unwrap_or(0)..copied.len]
    }

    #[inline(always)]
    pub(crate) fn entry(&self, (copied, info): (Copied, Info)) -> Entry<'_> {
        Entry {
            value: self.value(copied),
            version: copied.version_len.map(|len| &self.0[..len]),
            info,
        }
    }
}

/// What a [`Buffer`] holds.
#[derive(Clone, Copy)]
pub(crate) struct Copied {
    version_len: Option<usize>,
    len: usize,
}

/// A copy of an entry.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'b> {
    /// The encoded value.
    pub value: &'b [u8],
    /// The version it was written with.
    pub version: Option<&'b [u8]>,
    /// Its times and size.
    pub info: Info,
}

/// The outcome of [`Cache::fetch`].
pub enum Fetched<'a, 'b> {
    /// The encoded value.
    Encoded(&'b [u8]),
    /// A string that has not been copied yet.
    LongString(LongString<'a>),
}

/// A string still in shared memory, for copying straight into a string of the host language. It
/// holds no pin, so nothing is lost if allocating that string never returns.
#[derive(Clone, Copy)]
pub struct LongString<'a> {
    region: &'a Region,
    witness: Witness<'a>,
    start: Cursor,
    len: usize,
    kind: StringKind,
}

#[expect(clippy::len_without_is_empty, reason = "it is never empty")]
impl<'a> LongString<'a> {
    #[inline(never)]
    fn of(seen: Seen<'a>) -> Checked<Option<Self>> {
        let (region, (mut start, body_len)) = (seen.item.region(), seen.item.body()?);
        let Some((kind, head_len, len)) =
            value::string_head(seen.item.read_prefix(&mut [0; Head::MAX_LEN])?)
        else {
            return Ok(None);
        };
        start.skip(region, head_len)?;
        Ok((body_len.checked_sub(head_len) == Some(len)).then_some(Self {
            region,
            witness: seen.witness,
            start,
            len,
            kind,
        }))
    }

    /// Its length in bytes.
    pub fn len(&self) -> usize {
        self.len
    }

    /// What is known of its encoding.
    pub fn kind(&self) -> StringKind {
        self.kind
    }

    /// Fills `destination`, which must be as long. Answers false if the entry may have changed
    /// meanwhile; read it with [`Cache::get`] then.
    pub fn copy_to(&self, destination: &mut [MaybeUninit<u8>]) -> bool {
        let mut start = self.start;
        destination.len() == self.len
            && start.read(self.region, destination).is_ok()
            && self.witness.holds()
    }
}

impl<'r> Table<'r> {
    /// Visits the entry of `key` unless it has expired.
    #[inline(always)]
    pub(crate) fn read_live<R>(
        &self,
        key: &Key,
        mut visit: impl FnMut(Seen<'r>) -> Checked<R>,
    ) -> Result<Option<R>> {
        let clock = self.clock;
        let unexpired = self.read(
            key,
            #[inline(always)]
            move |seen| {
                if clock.has_reached(seen.item.expires_at_ms()) {
                    Ok(None)
                } else {
                    visit(seen).map(Some)
                }
            },
        );
        Ok(unexpired?.flatten())
    }

    #[inline(always)]
    pub(crate) fn count_read(&self, hit: bool) {
        let process = self.member.process();
        (if hit { &process.hits } else { &process.misses }).add(1);
    }
}

impl<'a> Cache<'a> {
    /// A read that counts, for statistics and for eviction.
    #[inline(always)]
    pub(super) fn use_entry<R>(
        &self,
        key: &[u8],
        mut visit: impl FnMut(Seen<'a>) -> Checked<R>,
    ) -> Result<Option<R>> {
        let (table, key) = self.locate(key)?;
        let found = table.read_live(
            &key,
            #[inline(always)]
            move |seen| {
                seen.note_use();
                visit(seen)
            },
        )?;
        table.count_read(found.is_some());
        Ok(found)
    }

    /// The encoded value of `key`.
    #[inline]
    pub fn get<'b>(&self, key: &[u8], buffer: &'b mut Buffer) -> Result<Option<&'b [u8]>> {
        let copied = self.use_entry(
            key,
            #[inline(always)]
            |seen| buffer.fill(seen.item),
        )?;
        Ok(copied.map(|copied| buffer.value(copied)))
    }

    /// Like [`Cache::get`], but leaves a long string for the caller to copy.
    #[inline(always)]
    pub fn fetch<'b>(&self, key: &[u8], buffer: &'b mut Buffer) -> Result<Option<Fetched<'a, 'b>>> {
        let mut long_string = None;
        let copied = self.use_entry(
            key,
            #[inline(always)]
            |seen| {
                if seen.item.len() > LONG_STRING_LEN && seen.item.is_plain() {
                    long_string = LongString::of(seen)?;
                    if long_string.is_some() {
                        return Ok(None);
                    }
                }
                buffer.fill(seen.item).map(Some)
            },
        )?;
        Ok(copied.and_then(|copied| match copied {
            Some(copied) => Some(Fetched::Encoded(buffer.value(copied))),
            None => long_string.map(Fetched::LongString),
        }))
    }

    /// The value of `key` with its version and times.
    #[inline]
    pub fn entry<'b>(&self, key: &[u8], buffer: &'b mut Buffer) -> Result<Option<Entry<'b>>> {
        let copied = self.use_entry(
            key,
            #[inline(always)]
            |seen| Ok((buffer.fill(seen.item)?, seen.info())),
        )?;
        Ok(copied.map(|copied| buffer.entry(copied)))
    }

    /// Like [`Cache::entry`], but counts as no use of the entry.
    pub fn peek<'b>(&self, key: &[u8], buffer: &'b mut Buffer) -> Result<Option<Entry<'b>>> {
        let (table, key) = self.locate(key)?;
        let copied = table.read_live(&key, |seen| Ok((buffer.fill(seen.item)?, seen.info())))?;
        Ok(copied.map(|copied| buffer.entry(copied)))
    }

    /// An entry's times and size. It counts as no use of the entry.
    pub fn info(&self, key: &[u8]) -> Result<Option<Info>> {
        let (table, key) = self.locate(key)?;
        table.read_live(&key, |seen| Ok(seen.info()))
    }

    /// Whether `key` has a value.
    #[inline(always)]
    pub fn has(&self, key: &[u8]) -> Result<bool> {
        Ok(self.use_entry(key, |_| Ok(()))?.is_some())
    }
}
