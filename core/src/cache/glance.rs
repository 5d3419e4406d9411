//! Reading a value with as little copying as its type allows, for a binding's hottest call.

use super::read::Copied;
use super::{Buffer, Cache};
use crate::Result;
use crate::memory::{Checked, Cursor, PAGE_SIZE, Region};
use crate::os::Window;
use crate::table::{Hit, Item, Seen, Witness};
use crate::value::{self, Glimpse, Head, StringKind};
use std::mem::MaybeUninit;

/// Shorter strings are returned encoded: a language may have its own way to make them.
const LONG_STRING_LEN: usize = 8;
/// From this size on a value may deserve an image, which takes a [`Large`].
const LARGE_LEN: usize = PAGE_SIZE / 2;

/// The outcome of [`Cache::fetch`].
pub enum Fetched<'a, 'b> {
    /// The encoded value.
    Encoded(&'b [u8]),
    /// A string that has not been copied yet.
    LongString(LongString<'a>),
}

/// The outcome of [`Cache::glance`].
pub enum Glance<'a> {
    /// The key has no value.
    Missing,
    /// An integer.
    Integer(i64),
    /// A string that has not been copied yet.
    LongString(LongString<'a>),
    /// Any other small value, not copied yet.
    Other(Uncopied<'a>),
    /// A value that is large or goes on in another page, not copied yet.
    Large(Large<'a>),
    /// It takes more than a glance: call [`Cache::fetch`].
    Unsure,
}

/// An encoded value still in shared memory.
#[derive(Clone, Copy)]
pub struct Uncopied<'a> {
    window: Window<'a>,
    witness: Witness<'a>,
    len: usize,
}

impl Uncopied<'_> {
    /// Answers `None` if the entry may have changed meanwhile; call [`Cache::get_again`] then.
    #[inline(always)]
    pub fn copy_into<'b>(&self, buffer: &'b mut Buffer) -> Option<&'b [u8]> {
        // Whole words are quicker to copy, and the value has slack after it.
        let room = buffer.room_for(self.len.max(Window::SLACK));
        self.window.read(room)?;
        self.witness.holds().then(|| &room[..self.len])
    }
}

/// An entry still in shared memory, which may lie in several pages.
#[derive(Clone, Copy)]
pub struct Large<'a> {
    pub(crate) item: Item<'a>,
    pub(crate) witness: Witness<'a>,
}

impl<'a> Large<'a> {
    /// Answers `None` if the entry may have changed meanwhile; call [`Cache::get_again`] then.
    #[inline]
    pub fn fetch<'b>(&self, buffer: &'b mut Buffer) -> Option<Fetched<'a, 'b>> {
        let taken = self.take(buffer).ok()?;
        self.witness.holds().then(|| taken.fetched(buffer))
    }

    #[inline(always)]
    fn take(&self, buffer: &mut Buffer) -> Checked<Taken<'a>> {
        match LongString::of(self)? {
            Some(string) => Ok(Taken::Deferred(string)),
            None => buffer.fill(self.item).map(Taken::InBuffer),
        }
    }
}

/// A string still in shared memory, for copying straight into a string of the host language. It
/// holds no pin, so nothing is lost if allocating that string never returns.
#[derive(Clone, Copy)]
pub struct LongString<'a> {
    source: Source<'a>,
    witness: Witness<'a>,
    len: usize,
    kind: StringKind,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    InPage(Window<'a>),
    Pages(&'a Region, Cursor),
}

#[expect(clippy::len_without_is_empty, reason = "it is never empty")]
impl<'a> LongString<'a> {
    #[inline(always)]
    fn of(&Large { item, witness }: &Large<'a>) -> Checked<Option<Self>> {
        let (region, (mut start, body_len)) = (item.region(), item.body()?);
        if body_len < PAGE_SIZE / 4 || !item.is_plain() {
            return Ok(None);
        }
        let Some((kind, head_len, len)) =
            value::string_head(item.read_prefix(&mut [0; Head::MAX_LEN])?)
        else {
            return Ok(None);
        };
        start.skip(region, head_len)?;
        Ok((body_len - head_len == len).then_some(Self {
            source: Source::Pages(region, start),
            witness,
            len,
            kind,
        }))
    }

    /// Its length in bytes.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// What is known of its encoding.
    #[inline(always)]
    pub fn kind(&self) -> StringKind {
        self.kind
    }

    /// Fills `destination`, which must be as long. Answers false if the entry may have changed
    /// meanwhile; call [`Cache::get_again`] then.
    #[inline(always)]
    pub fn copy_to(&self, destination: &mut [MaybeUninit<u8>]) -> bool {
        let is_copied = match self.source {
            Source::InPage(window) => window.read(destination).is_some(),
            Source::Pages(region, mut start) => start.read(region, destination).is_ok(),
        };
        is_copied && destination.len() == self.len && self.witness.holds()
    }
}

impl<'a> Cache<'a> {
    /// The start of a read, unless the entry is unusual or close to its expiry. The lengths in a
    /// hit have been validated, and the rest has not.
    #[inline(always)]
    pub(super) fn find_at_once(&self, key: &[u8], counts: bool) -> Option<Option<Hit<'a>>> {
        let table = self.table_at_once(key)?;
        let Some(mut hit) = table.read_at_once(self.scope_to_read()?, key)? else {
            return self.is_local.then(|| {
                counts.then(|| table.count_read(false));
                None
            });
        };
        if hit.found.item.is_dependent() {
            let block_len = table.check_at_once(hit.body)?;
            (hit.body, hit.len) = (hit.body.after(block_len)?, hit.len.checked_sub(block_len)?);
        }
        if self.clock.may_have_reached(hit.found.item.expires_at_ms()) || !hit.witness.holds() {
            return None;
        }
        if counts {
            hit.note_use();
            table.count_read(true);
        }
        Some(Some(hit))
    }

    /// [`Self::find_at_once`] for a read that counts.
    #[inline(always)]
    pub(super) fn use_at_once(&self, key: &[u8]) -> Option<Option<Hit<'a>>> {
        self.find_at_once(key, true)
    }

    /// The usual case of [`Cache::fetch`], inlined, for a caller that has nothing to spare.
    #[inline(always)]
    pub fn glance(&self, key: &[u8]) -> Glance<'a> {
        let Some(hit) = self.use_at_once(key) else { return Glance::Unsure };
        let Some(hit @ Hit { found, witness, body, len }) = hit else { return Glance::Missing };
        let large = || Glance::Large(Large { item: found.item, witness });
        let other = |window, len| match len {
            ..LARGE_LEN => Glance::Other(Uncopied { window, witness, len }),
            _ => large(),
        };
        let Some(first_word) = body.word().filter(|_| hit.is_in_page()) else { return large() };
        let integer = if let Some(count) = found.item.count() {
            count.get() as i64
        } else if !found.item.is_plain() {
            let version_len = found.item.version_len().unwrap_or(0);
            let (Some(window), Some(len)) = (body.after(version_len), len.checked_sub(version_len))
            else {
                return Glance::Unsure;
            };
            return other(window, len);
        } else {
            match value::glimpse(first_word, len) {
                Glimpse::Integer(integer) => integer,
                Glimpse::String(kind, head_len) if len >= head_len + LONG_STRING_LEN => {
                    let Some(source) = body.after(head_len).map(Source::InPage) else {
                        return Glance::Unsure;
                    };
                    return Glance::LongString(LongString {
                        source,
                        witness,
                        len: len - head_len,
                        kind,
                    });
                }
                _ => return other(body, len),
            }
        };
        if witness.holds() { Glance::Integer(integer) } else { Glance::Unsure }
    }

    /// After [`Glance::Unsure`], looks by the general way. Whatever it finds is [`Glance::Large`].
    pub fn glance_again(&self, key: &[u8]) -> Result<Glance<'a>> {
        // A frame has to see the read.
        let Some((table, key)) = self.locate_to_read(key)?.filter(|_| self.frame.is_none()) else {
            return Ok(Glance::Unsure);
        };
        let found = table.read_live(&key, |seen| {
            seen.note_use();
            Ok(Large { item: seen.item, witness: seen.witness })
        })?;
        if found.is_none() && !self.is_local {
            return Ok(Glance::Unsure);
        }
        table.count_read(found.is_some());
        Ok(found.map_or(Glance::Missing, Glance::Large))
    }

    /// Like [`Cache::get`], but leaves a long string for the caller to copy.
    #[inline]
    pub fn fetch<'b>(&self, key: &[u8], buffer: &'b mut Buffer) -> Result<Option<Fetched<'a, 'b>>> {
        if let Some(remote) = self.remote() {
            return Ok(self
                .read_remotely(remote, key, buffer, true)?
                .map(|entry| Fetched::Encoded(entry.value)));
        }
        let take = |Seen { item, witness, .. }| Large { item, witness }.take(buffer);
        Ok(self.use_entry(key, take)?.map(|taken| taken.fetched(buffer)))
    }
}

/// What a fetch takes from an item.
enum Taken<'a> {
    InBuffer(Copied),
    Deferred(LongString<'a>),
}

impl<'a> Taken<'a> {
    #[inline(always)]
    fn fetched(self, buffer: &Buffer) -> Fetched<'a, '_> {
        match self {
            Self::InBuffer(copied) => Fetched::Encoded(buffer.value(copied)),
            Self::Deferred(string) => Fetched::LongString(string),
        }
    }
}
