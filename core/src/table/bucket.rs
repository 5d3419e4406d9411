//! One shard's index: buckets of one cache line, in pages that never move.
//!
//! ```text
//! bucket   version:32 | overflow bucket:32 | 7 slots
//! slot     hash:25 | live:1 | frequency:2 | item address / 8:36
//! ```
//! A slot that is neither live nor zero is a *ghost*: S3-FIFO's memory of a key evicted on
//! probation, with the shard's ghost clock in place of the address. Ghosts use spare slots, so
//! they cost no memory and no extra lookup.

use crate::memory::{Checked, Damaged, PAGE_SIZE, Region, Shard};
use crate::os::{Word32, Word64, fence, shared_struct};
use std::sync::atomic::Ordering;

pub const SLOTS: usize = 7;
pub const BUCKET_LEN: usize = size_of::<Bucket>();
pub const BUCKETS_PER_PAGE: u32 = (PAGE_SIZE / BUCKET_LEN) as u32;
/// Items record this many bits of their hash, which bounds a shard's buckets.
pub const BUCKET_BITS: u32 = 20;
pub const MAX_FREQUENCY: u8 = 3;
/// No honest chain comes near this; a damaged one may loop.
const MAX_CHAIN: u32 = 1024;

shared_struct! {
    #[repr(align(64))]
    pub struct Bucket {
        /// Advances whenever an item leaves this bucket or its overflow buckets.
        pub version: Word32,
        /// The next bucket's address / 64, or zero.
        pub overflow: Word32,
        pub slots: [Word64; SLOTS],
    }
}

impl Bucket {
    /// After this, the memory of items that left the chain may be reused.
    #[inline(always)]
    pub fn advance_version(&self) {
        self.version.add(1);
        fence(Ordering::Release);
    }

    #[inline(always)]
    pub fn linked(region: &Region, link: u32) -> Checked<Option<&Self>> {
        (link != 0).then(|| region.get(link as usize * BUCKET_LEN)).transpose()
    }

    /// This bucket, then its overflow buckets.
    #[inline(always)]
    pub fn chain<'r>(&'r self, region: &'r Region) -> impl Iterator<Item = Checked<&'r Self>> {
        let (mut previous, mut length) = (None::<&Self>, 0);
        std::iter::from_fn(move || {
            length += 1;
            let next = match previous.take() {
                _ if length == 1 => Ok(self),
                _ if length == MAX_CHAIN => Err(Damaged),
                previous => Self::linked(region, previous?.overflow.get()).transpose()?,
            };
            previous = next.ok();
            Some(next)
        })
    }

    /// The live slots at one look. Which they are is found with no branch to mispredict.
    #[inline(always)]
    pub fn live_slots(&self) -> impl Iterator<Item = Slot> + use<> {
        let (mut live, mut count) = ([Slot(0); SLOTS + 1], 0);
        for word in &self.slots {
            let slot = Slot(word.get());
            live[count] = slot;
            count += usize::from(slot.is_live());
        }
        live.into_iter().take(count)
    }

    /// Starts loading the first `len` bytes of each item.
    #[inline(always)]
    pub fn prefetch_items(&self, region: &Region, len: usize) {
        for slot in self.slots.iter().map(|word| Slot(word.get())) {
            region.mapping().prefetch(if slot.is_live() { slot.address() } else { 0 }, len);
        }
    }

    pub fn empty(&self) {
        self.slots.iter().for_each(|slot| slot.set(0));
        self.overflow.set(0);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot(pub u64);

impl Slot {
    const ADDRESS_BITS: u32 = 36;
    const LIVE_SHIFT: u32 = Self::ADDRESS_BITS + 2;
    const HASH_SHIFT: u32 = Self::LIVE_SHIFT + 1;

    #[inline(always)]
    pub fn live(hash: u64, frequency: u8, address: usize) -> Self {
        let frequency = u64::from(frequency.min(MAX_FREQUENCY)) << Self::ADDRESS_BITS;
        Self(hash << Self::HASH_SHIFT | 1 << Self::LIVE_SHIFT | frequency | (address as u64 / 8))
    }

    pub fn ghost(hash: u64, clock: u64) -> Self {
        // The frequency bit keeps it from being zero.
        Self(
            hash << Self::HASH_SHIFT
                | 1 << Self::ADDRESS_BITS
                | (clock % (1 << Self::ADDRESS_BITS)),
        )
    }

    #[inline(always)]
    pub fn is_live(self) -> bool {
        self.0 & 1 << Self::LIVE_SHIFT != 0
    }

    #[inline(always)]
    pub fn may_hold(self, hash: u64) -> bool {
        self.0 >> Self::LIVE_SHIFT == Self::live(hash, 0, 0).0 >> Self::LIVE_SHIFT
    }

    #[inline(always)]
    pub fn is_ghost_of(self, hash: u64) -> bool {
        self.0 >> Self::ADDRESS_BITS == Self::ghost(hash, 0).0 >> Self::ADDRESS_BITS
    }

    /// Ghosts made since this one. An empty slot is older than any.
    #[inline(always)]
    pub fn age(self, clock: u64) -> u64 {
        if self.0 == 0 { u64::MAX } else { clock.wrapping_sub(self.0) % (1 << Self::ADDRESS_BITS) }
    }

    #[inline(always)]
    pub fn hash(self) -> u64 {
        self.0 >> Self::HASH_SHIFT
    }

    #[inline(always)]
    pub fn frequency(self) -> u8 {
        (self.0 >> Self::ADDRESS_BITS) as u8 & MAX_FREQUENCY
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        (self.0 % (1 << Self::ADDRESS_BITS)) as usize * 8
    }

    /// Counts a use, writing nothing once the frequency has saturated.
    #[inline(always)]
    pub fn note_use(self, word: &Word64) {
        if self.frequency() < MAX_FREQUENCY {
            word.replace_if(self.0, self.0 + (1 << Self::ADDRESS_BITS));
        }
    }
}

/// Linear hashing's state in one word, `moves:22 | mask:21 | buckets:21`. It changes whenever a
/// slot moves, so a miss counts only if it stayed the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape(pub u64);

impl Shape {
    const FIELD: u32 = BUCKET_BITS + 1;

    #[inline(always)]
    pub fn buckets(self) -> u32 {
        self.0 as u32 % (1 << Self::FIELD)
    }

    #[inline(always)]
    fn mask(self) -> u32 {
        (self.0 >> Self::FIELD) as u32 % (1 << Self::FIELD)
    }

    /// The next shape, with this many buckets.
    pub fn with_buckets(self, buckets: u32) -> Self {
        let moves = (self.0 >> (2 * Self::FIELD)) + 1;
        let mask = buckets.next_power_of_two() - 1;
        Self(moves << (2 * Self::FIELD) | u64::from(mask) << Self::FIELD | u64::from(buckets))
    }

    #[inline(always)]
    pub fn bucket_of(self, hash: u64) -> u32 {
        let bucket = hash as u32 & self.mask();
        if bucket < self.buckets() { bucket } else { bucket & self.mask() >> 1 }
    }

    /// The hash bits that all keys of `bucket` share.
    pub fn mask_of(self, bucket: u32) -> u32 {
        let sibling = bucket | self.mask().div_ceil(2);
        if sibling < self.buckets() { self.mask() } else { self.mask() >> 1 }
    }
}

#[derive(Clone, Copy)]
pub struct Index<'r> {
    pub region: &'r Region,
    pub number: u32,
    pub shard: &'r Shard,
}

impl<'r> Index<'r> {
    #[inline(always)]
    pub fn new(region: &'r Region, number: u32) -> Self {
        Self { region, number, shard: &region.shards()[number as usize] }
    }

    #[inline(always)]
    pub fn shape(self) -> Shape {
        Shape(self.shard.shape.get())
    }

    #[inline(always)]
    pub fn bucket(self, number: u32) -> Checked<&'r Bucket> {
        self.region.get(self.address_of(number)?)
    }

    #[inline(always)]
    pub fn address_of(self, number: u32) -> Checked<usize> {
        let page =
            self.region.directory_entry(self.number, (number / BUCKETS_PER_PAGE) as usize)?;
        Ok(page.get() as usize * PAGE_SIZE + (number % BUCKETS_PER_PAGE) as usize * BUCKET_LEN)
    }

    /// The first bucket of the chain for `hash`, unless the shard has no buckets yet.
    #[inline(always)]
    pub fn home(self, shape: Shape, hash: u64) -> Checked<Option<&'r Bucket>> {
        (shape.buckets() != 0).then(|| self.bucket(shape.bucket_of(hash))).transpose()
    }

    /// Has the next writer rebuild the shard.
    #[cold]
    pub fn report_damage(self) -> crate::Error {
        self.shard.suspect.set(1);
        Damaged.into()
    }
}

/// The slots of a shard's home buckets.
pub fn index_slots(shard: &Shard) -> u64 {
    u64::from(Shape(shard.shape.get()).buckets()) * SLOTS as u64
}
