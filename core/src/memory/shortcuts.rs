//! Where this process last found a key.
//!
//! From key to slot is a chain of dependent steps (hash, shard, shape, directory, bucket) that
//! takes longer than the rest of a read. Buckets never move, so for a key used before, the slot's
//! address stands in for them all. It is only a guess: the item there must still have the key.

use crate::os::Window;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const POSITION_BITS: u32 = 11;
const ADDRESS_BITS: u32 = 34;
const SHARD_BITS: u32 = 12;
const TAG_SHIFT: u32 = ADDRESS_BITS + SHARD_BITS;

/// Process-local. Each entry is `tag:18 | shard:12 | slot address / 8:34`.
pub struct Shortcuts([AtomicU64; 1 << POSITION_BITS]);

impl Default for Shortcuts {
    fn default() -> Self {
        Self([const { AtomicU64::new(0) }; _])
    }
}

/// The entry for one key.
#[derive(Clone, Copy)]
pub struct Shortcut<'r> {
    entry: &'r AtomicU64,
    tag: u64,
}

impl Shortcuts {
    /// Looks at a few bytes only. Keys that it confuses merely lose their shortcut.
    #[inline(always)]
    pub fn of(&self, key: &[u8]) -> Shortcut<'_> {
        let word = |bytes: Option<&[u8; 8]>| bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes));
        let sample = match key.len() {
            ..8 => Window::short_word(key),
            len => {
                word(key.last_chunk())
                    ^ word(key.first_chunk()).rotate_left(29)
                    ^ word(key[len / 2 - 4..].first_chunk()) >> 3
            }
        };
        let mixed = sample.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let tag = (mixed << POSITION_BITS) >> TAG_SHIFT | 1;
        Shortcut { entry: &self.0[(mixed >> (64 - POSITION_BITS)) as usize], tag }
    }
}

impl Shortcut<'_> {
    /// The shard, and the address of a slot in one of its home buckets.
    #[inline(always)]
    pub fn get(self) -> Option<(u32, usize)> {
        let entry = self.entry.load(Relaxed);
        let (shard, address) =
            ((entry >> ADDRESS_BITS) % (1 << SHARD_BITS), entry % (1 << ADDRESS_BITS) * 8);
        (entry >> TAG_SHIFT == self.tag).then_some((shard as u32, address as usize))
    }

    #[inline(always)]
    pub fn set(self, shard: u32, address: usize) {
        self.entry.store(
            self.tag << TAG_SHIFT | u64::from(shard) << ADDRESS_BITS | (address as u64 / 8),
            Relaxed,
        );
    }

    #[inline(always)]
    pub fn forget(self) {
        self.entry.store(0, Relaxed);
    }
}
