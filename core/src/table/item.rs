//! An item: one key and its value, as a record in a log.
//!
//! ```text
//! layout   flags:8 | space:4 | key length:20 | length after the key:32
//! expiry   low hash bits:20 | expires at, in ms:44             changes in place
//! stamp    written at, in ms:44 | sequence:20                  changes in place for a counter
//! scope                                                        if SCOPED
//! extras   version length + 1:24 | stale for, in ms:40         if EXTRAS
//! created at, count                                            if COUNTER; the count changes in place
//! key
//! dependencies                                                 if DEPENDENT
//! version, value, padding to 8 bytes
//! ```

use super::dependency::{COUNT_LEN, DEPENDENCY_LEN};
use super::space::Spaces;
use super::{Key, Space};
use crate::memory::{
    Checked, Cursor, Damaged, ProcessId, RECORD_HEAD_ROOM, Region, SPACES, Segment,
};
use crate::os::{Window, Word64};

pub(super) const EXPIRY_BITS: u32 = 44;
/// The expiry of an item that has none: the year 2527.
pub const NEVER: u64 = (1 << EXPIRY_BITS) - 1;
pub(super) const STALE_BITS: u32 = 40;
pub(super) const SEQUENCE_BITS: u32 = 20;
pub(super) const FIXED_WORDS: usize = 3;

const KEY_SHIFT: u32 = 32;
const SPACE_SHIFT: u32 = 52;
const SCOPED: u64 = 1 << 56;
pub(super) const EXTRAS: u64 = 1 << 57;
pub(super) const COUNTER: u64 = 1 << 58;
/// A hint that the item has left the index, which saves looking for it there.
const UNPUBLISHED: u64 = 1 << 59;
pub(super) const DEPENDENT: u64 = 1 << 60;

/// An item's first word, from which the position of every other part follows.
#[derive(Clone, Copy)]
pub(super) struct Layout(pub u64);

impl Layout {
    /// The bits that must be equal for two keys to be.
    const IDENTITY: u64 = (SCOPED << 1) - (1 << KEY_SHIFT);

    #[inline(always)]
    pub fn identity(key: &Key) -> u64 {
        let scoped = if key.scope == 0 { 0 } else { SCOPED };
        scoped | (key.space as u64) << SPACE_SHIFT | (key.bytes.len() as u64) << KEY_SHIFT
    }

    #[inline(always)]
    pub fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    /// The index of the word that `flag` adds. Flags are ordered as their words are, and
    /// `COUNTER`, the last, adds two.
    #[inline(always)]
    fn word_of(self, flag: u64) -> usize {
        let earlier = (self.0 & (flag - 1)) / SCOPED;
        FIXED_WORDS + (earlier & 1) as usize + (earlier >> 1) as usize
    }

    #[inline(always)]
    pub fn header_len(self) -> usize {
        // One byte for each combination of the three flags.
        usize::from((0x3830_3028_2820_2018_u64 >> ((self.0 / SCOPED) % 8 * 8)) as u8)
    }

    #[inline(always)]
    fn key_len(self) -> usize {
        (self.0 >> KEY_SHIFT) as usize & super::MAX_KEY_LEN
    }

    #[inline(always)]
    fn body_len(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (self.header_len() + self.key_len() + self.body_len() + 7) & !7
    }
}

/// What is known of an entry besides its key and value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Info {
    /// When it was stored, in milliseconds since the Unix epoch. Without an expiry it may be up to a
    /// second early.
    pub created_at_ms: u64,
    /// When it last changed. Only a counter changes after it is stored.
    pub modified_at_ms: u64,
    /// When it expires.
    pub expires_at_ms: Option<u64>,
    /// Never the same for two values of one key.
    pub stamp: u64,
    /// The bytes it takes in the store.
    pub size: u64,
    /// Uses since eviction last considered it, up to three.
    pub recent_hits: u8,
}

#[derive(Clone, Copy)]
pub struct Item<'r> {
    region: &'r Region,
    pub(super) address: usize,
    layout: Layout,
    words: &'r [Word64; RECORD_HEAD_ROOM / 8],
    window: Window<'r>,
}

impl<'r> Item<'r> {
    #[inline(always)]
    pub(super) fn at(region: &'r Region, address: usize) -> Checked<Self> {
        let window = region.mapping().window(address).ok_or(Damaged)?;
        let words: &[Word64; _] = window.get().ok_or(Damaged)?;
        Ok(Self { region, address, layout: Layout(words[0].get()), words, window })
    }

    #[inline(always)]
    pub fn region(self) -> &'r Region {
        self.region
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.layout.len()
    }

    #[inline(always)]
    pub fn segment(self) -> Checked<Segment<'r>> {
        Segment::holding(self.region, self.address)
    }

    #[inline(always)]
    fn optional(self, flag: u64) -> Option<u64> {
        if self.layout.has(flag) { Some(self.words[self.layout.word_of(flag)].get()) } else { None }
    }

    #[inline(always)]
    pub(super) fn space_number(self) -> usize {
        (self.layout.0 >> SPACE_SHIFT) as usize % SPACES
    }

    #[inline(always)]
    pub fn is_in(self, space: Space) -> bool {
        self.space_number() == space as usize
    }

    pub fn scope(self) -> u64 {
        self.optional(SCOPED).unwrap_or(0)
    }

    #[inline(always)]
    fn key_start(self) -> Cursor {
        Cursor::at(self.address).plus(self.layout.header_len())
    }

    #[inline(always)]
    fn may_have_key(self, key: &Key) -> bool {
        self.layout.0 & Layout::IDENTITY == Layout::identity(key)
            && (key.scope == 0 || self.words[FIXED_WORDS].get() == key.scope)
    }

    #[inline]
    pub(super) fn has_key(self, key: &Key) -> Checked<bool> {
        Ok(self.may_have_key(key) && self.key_start().equals(self.region, key.bytes)?)
    }

    /// The rest of the page after the key. Answers `None` for another key, and for one that goes on
    /// in another page.
    #[inline(always)]
    pub(super) fn body_if_key_is(self, key: &Key) -> Option<Window<'r>> {
        if !self.may_have_key(key) {
            return None;
        }
        // Found by predictable branches, the key's position need not wait for the layout to load.
        let stored_key = if self.layout.0 & (SCOPED | EXTRAS | COUNTER) == 0 {
            self.window.after(FIXED_WORDS * 8)?
        } else {
            unlikely();
            self.window.after(self.layout.header_len())?
        };
        let body = stored_key.after(key.bytes.len())?;
        stored_key.equals(key.bytes)?.then_some(body)
    }

    /// The bytes after the key.
    #[inline(always)]
    pub(super) fn body_len(self) -> usize {
        self.layout.body_len()
    }

    #[inline(always)]
    pub fn is_dependent(self) -> bool {
        self.layout.has(DEPENDENT)
    }

    /// The key and its length, unless it reaches the end of its page.
    #[inline(always)]
    pub(super) fn key_in_page(self) -> Option<(Window<'r>, usize)> {
        let (window, len) = (self.window.after(self.layout.header_len())?, self.layout.key_len());
        (len + Window::SLACK <= window.len()).then_some((window, len))
    }

    pub fn append_key_to(self, bytes: &mut Vec<u8>) -> Checked<()> {
        let start = bytes.len();
        bytes.resize(start + self.layout.key_len(), 0);
        self.key_start().read(self.region, &mut bytes[start..])
    }

    #[inline(always)]
    fn after_key(self) -> Checked<(Cursor, usize)> {
        let mut start = self.key_start();
        start.skip(self.region, self.layout.key_len())?;
        let len = self.layout.body_len();
        if len < self.region.geometry.size { Ok((start, len)) } else { Err(Damaged) }
    }

    /// Where the first dependency starts, and their number.
    pub(super) fn dependency_list(self) -> Checked<(Cursor, usize)> {
        let ((mut start, len), mut count) = (self.after_key()?, [0; COUNT_LEN]);
        if !self.is_dependent() {
            return Ok((start, 0));
        }
        let room = len.checked_sub(COUNT_LEN).ok_or(Damaged)? / DEPENDENCY_LEN;
        start.read(self.region, &mut count)?;
        let count = u64::from_le_bytes(count);
        if count <= room as u64 { Ok((start, count as usize)) } else { Err(Damaged) }
    }

    /// Where the version and the value start, and their combined length.
    #[inline(always)]
    pub fn body(self) -> Checked<(Cursor, usize)> {
        if !self.is_dependent() {
            return self.after_key();
        }
        let (mut start, count) = self.dependency_list()?;
        start.skip(self.region, count * DEPENDENCY_LEN)?;
        Ok((start, self.body_len() - COUNT_LEN - count * DEPENDENCY_LEN))
    }

    /// The first bytes of the body, as many as fit in `prefix`.
    #[inline(always)]
    pub fn read_prefix(self, prefix: &mut [u8]) -> Checked<&[u8]> {
        let (mut start, len) = self.body()?;
        let len = len.min(prefix.len());
        // Filling all of it is a few moves of a known size.
        let window = self.region.mapping().window(start.address()).filter(|_| start.room() > 0);
        if window.and_then(|window| window.read(prefix)).is_none() {
            start.read(self.region, &mut prefix[..len])?;
        }
        Ok(&prefix[..len])
    }

    /// Whether the body is the whole value: it has no version and is not a counter.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        !self.layout.has(EXTRAS | COUNTER)
    }

    #[inline(always)]
    pub fn version_len(self) -> Option<usize> {
        (self.optional(EXTRAS)? >> STALE_BITS).checked_sub(1).map(|len| len as usize)
    }

    #[inline(always)]
    pub fn stale_ms(self) -> u64 {
        self.optional(EXTRAS).map_or(0, |extras| extras % (1 << STALE_BITS))
    }

    #[inline(always)]
    pub fn count(self) -> Option<&'r Word64> {
        if self.layout.has(COUNTER) {
            Some(&self.words[self.layout.word_of(COUNTER) + 1])
        } else {
            None
        }
    }

    #[inline(always)]
    pub fn expires_at_ms(self) -> u64 {
        self.words[1].get() & NEVER
    }

    /// When it may be dropped: later than its expiry if it may be served stale.
    #[inline(always)]
    pub fn due_ms(self) -> u64 {
        (self.expires_at_ms() + self.stale_ms()).min(NEVER)
    }

    pub(super) fn set_expires_at_ms(self, time_ms: u64) {
        self.words[1].set(self.words[1].get() & !NEVER | time_ms.min(NEVER));
    }

    /// Enough of the key's hash to find its bucket.
    #[inline(always)]
    pub(super) fn low_hash(self) -> u64 {
        self.words[1].get() >> EXPIRY_BITS
    }

    #[inline(always)]
    pub fn stamp(self) -> u64 {
        self.words[2].get()
    }

    #[inline(always)]
    pub(super) fn set_stamp(self, stamp: u64) {
        self.words[2].set(stamp);
    }

    #[inline(always)]
    pub fn created_at_ms(self) -> u64 {
        self.optional(COUNTER).unwrap_or(self.stamp() >> SEQUENCE_BITS)
    }

    /// Makes a counter's creation time that of its stamp.
    #[inline(always)]
    pub(super) fn mark_created(self) {
        self.words[self.layout.word_of(COUNTER)].set(self.stamp() >> SEQUENCE_BITS);
    }

    #[inline(always)]
    pub(super) fn info(self, recent_hits: u8) -> Info {
        let stamp = self.stamp();
        Info {
            created_at_ms: self.created_at_ms(),
            modified_at_ms: stamp >> SEQUENCE_BITS,
            expires_at_ms: Some(self.expires_at_ms()).filter(|&time_ms| time_ms < NEVER),
            stamp,
            size: self.len() as u64,
            recent_hits,
        }
    }

    #[inline(always)]
    pub(super) fn is_unpublished(self) -> bool {
        self.layout.has(UNPUBLISHED)
    }

    #[inline(always)]
    pub(super) fn mark_unpublished(self) {
        self.words[0].set(self.layout.0 | UNPUBLISHED);
    }

    /// Kept items are never evicted.
    #[inline(always)]
    pub(super) fn is_kept(self) -> bool {
        !Spaces::EVICTED.contains(self.space_number())
    }

    /// Whether it is a lease or a wait, which lasts no longer than its process.
    #[inline(always)]
    pub(super) fn is_lease(self) -> bool {
        Spaces::LEASES.contains(self.space_number())
    }

    #[inline(always)]
    pub(super) fn is_rationed(self) -> bool {
        Spaces::RATIONED.contains(self.space_number())
    }

    /// Whether it is the lease or the wait of a process that has died. One that came from an earlier
    /// store names no process, and ends by its expiry.
    #[inline]
    pub fn is_orphan(self) -> bool {
        let mut id = [0; 4];
        self.is_lease()
            && (self.read_prefix(&mut id).is_err()
                || ProcessId::new(u32::from_le_bytes(id))
                    .map_or(self.expires_at_ms() == NEVER, |id| !self.region.is_alive(id)))
    }
}

#[cold]
#[inline(always)]
fn unlikely() {}
