//! Reading entries.

use super::Cache;
use crate::Result;
use crate::memory::{Checked, Damaged};
use crate::os::Window;
use crate::table::{Hit, Info, Item, Key, Seen, Table};
use crate::value::Head;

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
    pub(super) fn room_for(&mut self, len: usize) -> &mut [u8] {
        if len > self.0.len() {
            self.grow(len);
        }
        &mut self.0[..len]
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        self.0 = vec![0; len.max(64).max(self.0.len().min(KEPT_BUFFER_LEN / 2) * 2)];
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

    #[inline(always)]
    fn fill_at_once(&mut self, hit: Hit) -> Option<(Copied, Info)> {
        let (item, len) = (hit.found.item, hit.len);
        let copied = if let Some(count) = item.count() {
            self.fill_with_count(count.get() as i64)
        } else if !hit.is_in_page() {
            self.fill_across_pages(item)?
        } else {
            // Whole words are quicker to copy, and the body has slack after it.
            hit.body.read(self.room_for(len.max(Window::SLACK)))?;
            Copied { version_len: item.version_len(), len }
        };
        let info = hit.info();
        if copied.version_len.unwrap_or(0) <= len && hit.witness.holds() {
            Some((copied, info))
        } else {
            None
        }
    }

    #[inline(never)]
    fn fill_across_pages(&mut self, item: Item) -> Option<Copied> {
        self.fill(item).ok()
    }

    /// Copies an entry that came from elsewhere.
    pub(crate) fn hold(&mut self, Entry { value, version, info }: Entry) -> (Copied, Info) {
        let version_len = version.map(<[u8]>::len);
        let len = version_len.unwrap_or(0) + value.len();
        let (start, rest) = self.room_for(len).split_at_mut(len - value.len());
        start.copy_from_slice(version.unwrap_or_default());
        rest.copy_from_slice(value);
        (Copied { version_len, len }, info)
    }

    /// Takes over the memory of `bytes`, which end with a version and a value of these lengths.
    pub(crate) fn adopt(
        &mut self,
        mut bytes: Vec<u8>,
        version_len: Option<usize>,
        value_len: usize,
    ) -> Copied {
        let len = version_len.unwrap_or(0) + value_len;
        bytes.drain(..bytes.len() - len);
        self.0 = bytes;
        Copied { version_len, len }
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

impl Entry<'_> {
    /// Whether it will do for a caller that wants `version`. None, on either side, suits any.
    #[inline]
    pub fn suits(&self, version: Option<&[u8]>) -> bool {
        versions_agree(self.version, version)
    }
}

#[inline]
pub(super) fn versions_agree(stored: Option<&[u8]>, wanted: Option<&[u8]>) -> bool {
    stored.zip(wanted).is_none_or(|(stored, wanted)| stored == wanted)
}

impl<'r> Table<'r> {
    /// Visits the entry of `key` unless it has expired or been invalidated.
    #[inline(always)]
    pub(crate) fn read_live<R>(
        &self,
        key: &Key,
        mut visit: impl FnMut(Seen<'r>) -> Checked<R>,
    ) -> Result<Option<R>> {
        let live = self.read(
            key,
            #[inline(always)]
            move |seen| if self.is_live(seen.item)? { visit(seen).map(Some) } else { Ok(None) },
        );
        Ok(live?.flatten())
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
        let visit = |seen: Seen<'a>| {
            seen.note_use();
            visit(seen)
        };
        let found = match self.frame {
            Some(frame) => frame.read(self.store, &table, &key, visit)?,
            None => table.read_live(&key, visit)?,
        };
        table.count_read(found.is_some());
        Ok(found)
    }

    /// The encoded value of `key`.
    #[inline(always)]
    pub fn get<'b>(&self, key: &[u8], buffer: &'b mut Buffer) -> Result<Option<&'b [u8]>> {
        Ok(self.entry(key, buffer)?.map(|entry| entry.value))
    }

    /// The value of `key` with its version and times.
    #[inline(always)]
    pub fn entry<'b>(&self, key: &[u8], buffer: &'b mut Buffer) -> Result<Option<Entry<'b>>> {
        match self.use_at_once(key) {
            Some(None) => Ok(None),
            Some(Some(hit)) => match buffer.fill_at_once(hit) {
                Some(copied) => Ok(Some(buffer.entry(copied))),
                None => self.peek_slowly(key, buffer),
            },
            None => self.entry_slowly(key, buffer),
        }
    }

    /// Like [`Cache::get`], after a read that has been counted and whose copy a writer spoiled.
    #[cold]
    pub fn get_again<'b>(&self, key: &[u8], buffer: &'b mut Buffer) -> Result<Option<&'b [u8]>> {
        Ok(self.peek_slowly(key, buffer)?.map(|entry| entry.value))
    }

    #[inline(never)]
    fn entry_slowly<'b>(&self, key: &[u8], buffer: &'b mut Buffer) -> Result<Option<Entry<'b>>> {
        if let Some(remote) = self.remote() {
            return self.read_remotely(remote, key, buffer, true);
        }
        let copied = self.use_entry(key, |seen| Ok((buffer.fill(seen.item)?, seen.info())))?;
        Ok(copied.map(|copied| buffer.entry(copied)))
    }

    /// Like [`Cache::entry`], but counts as no use of the entry.
    #[inline(always)]
    pub fn peek<'b>(&self, key: &[u8], buffer: &'b mut Buffer) -> Result<Option<Entry<'b>>> {
        match self.find_at_once(key, false).flatten().and_then(|hit| buffer.fill_at_once(hit)) {
            Some(copied) => Ok(Some(buffer.entry(copied))),
            None => self.peek_slowly(key, buffer),
        }
    }

    #[inline(never)]
    fn peek_slowly<'b>(&self, key: &[u8], buffer: &'b mut Buffer) -> Result<Option<Entry<'b>>> {
        if let Some(remote) = self.remote() {
            return self.read_remotely(remote, key, buffer, false);
        }
        let (table, key) = self.locate(key)?;
        let copied = table.read_live(&key, |seen| Ok((buffer.fill(seen.item)?, seen.info())))?;
        Ok(copied.map(|copied| buffer.entry(copied)))
    }

    /// An entry's times and size. It counts as no use of the entry.
    #[inline]
    pub fn info(&self, key: &[u8]) -> Result<Option<Info>> {
        match self.find_at_once(key, false).flatten().map(|hit| (hit.info(), hit.witness)) {
            Some((info, witness)) if witness.holds() => Ok(Some(info)),
            _ => self.info_slowly(key),
        }
    }

    #[inline(never)]
    fn info_slowly(&self, key: &[u8]) -> Result<Option<Info>> {
        if self.store.is_remote() {
            return Ok(self.peek(key, &mut Buffer::new())?.map(|entry| entry.info));
        }
        let (table, key) = self.locate(key)?;
        table.read_live(&key, |seen| Ok(seen.info()))
    }

    /// Whether `key` has a value.
    #[inline(always)]
    pub fn has(&self, key: &[u8]) -> Result<bool> {
        match self.use_at_once(key) {
            Some(hit) => Ok(hit.is_some()),
            None => self.has_slowly(key),
        }
    }

    #[inline(never)]
    fn has_slowly(&self, key: &[u8]) -> Result<bool> {
        if let Some(remote) = self.remote() {
            return Ok(self.read_remotely(remote, key, &mut Buffer::new(), true)?.is_some());
        }
        Ok(self.use_entry(key, |_| Ok(()))?.is_some())
    }
}
