//! The bytes from some offset to the end of its page: checked against the mapping once, and then
//! only against a length that the compiler can reason about.

use super::word::before_copy;
use super::{Byte, PAGE_SIZE, Shared, racy};
use std::marker::PhantomData;

/// Up to this length, a few word moves beat a call to `memcpy`. They also avoid its masked stores,
/// which a load that follows soon has to wait for.
const SHORT: usize = 32;

#[derive(Clone, Copy)]
pub struct Window<'m> {
    start: *mut u8,
    len: usize,
    mapping: PhantomData<&'m ()>,
}

impl<'m> Window<'m> {
    /// What [`Self::equals`] and [`Self::write`] may touch beyond their bytes.
    pub const SLACK: usize = 8;

    /// # Safety
    /// The bytes must end at the end of a page, stay mapped for `'m`, and never be lent mutably.
    #[inline(always)]
    pub(super) unsafe fn new(start: *mut u8, len: usize) -> Self {
        Self { start, len, mapping: PhantomData }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn after(self, skipped: usize) -> Option<Self> {
        Some(Self {
            start: self.start.wrapping_add(skipped),
            len: self.len.checked_sub(skipped)?,
            ..self
        })
    }

    #[inline(always)]
    pub fn get<T: Shared>(self) -> Option<&'m T> {
        let start = self.start.cast::<T>();
        // SAFETY: in bounds, aligned (the window ends with its page), and valid for any bits.
        (size_of::<T>() <= self.len && (PAGE_SIZE - self.len).is_multiple_of(align_of::<T>()))
            .then(|| unsafe { &*start })
    }

    /// Fewer than eight bytes as a little-endian word, without a loop.
    #[inline(always)]
    pub fn short_word(bytes: &[u8]) -> u64 {
        let len = bytes.len();
        if let (Some(low), Some(high)) = (bytes.first_chunk(), bytes.last_chunk()) {
            u64::from(u32::from_le_bytes(*low))
                | u64::from(u32::from_le_bytes(*high)) << ((len - 4) * 8)
        } else if let (Some(low), Some(&high)) = (bytes.first_chunk(), bytes.last()) {
            u64::from(u16::from_le_bytes(*low)) | u64::from(high) << ((len - 1) * 8)
        } else {
            bytes.first().map_or(0, |&byte| byte.into())
        }
    }

    /// The first eight bytes, at any alignment. They may be torn.
    #[inline(always)]
    pub fn word(self) -> Option<u64> {
        // SAFETY: in bounds.
        (self.len >= 8).then(|| unsafe { racy::load(self.start) })
    }

    /// Whether it starts with `bytes`. The answer needs validating, like a copy.
    #[inline(always)]
    pub fn equals(self, bytes: &[u8]) -> Option<bool> {
        let len = bytes.len();
        if len + Self::SLACK > self.len {
            return None;
        }
        // SAFETY: each load below ends within the length just checked.
        let stored = |at: usize| unsafe { racy::load(self.start.add(at)) };
        if len < 8 {
            return Some((stored(0) ^ Self::short_word(bytes)) & ((1 << (len * 8)) - 1) == 0);
        }
        let differs = |at: usize| stored(at) ^ word_at(bytes, at);
        let (mut difference, mut at) = (0, len - 8);
        while at >= 32 {
            difference |= differs(at) | differs(at - 8) | differs(at - 16) | differs(at - 24);
            at -= 32;
        }
        while at > 0 {
            difference |= differs(at);
            at = at.saturating_sub(8);
        }
        Some(difference | differs(0) == 0)
    }

    /// Copies bytes out. They may be torn: validate before use.
    #[inline(always)]
    pub fn read<B: Byte>(self, destination: &mut [B]) -> Option<()> {
        let (to, len) = (destination.as_mut_ptr().cast::<u8>(), destination.len());
        if len > self.len {
            return None;
        }
        // SAFETY: both sides have `len` bytes, and the destination is not in the mapping.
        unsafe {
            if (8..=SHORT).contains(&len) {
                let mut at = len;
                while at > 0 {
                    at = at.saturating_sub(8);
                    to.add(at).cast::<u64>().write_unaligned(racy::load(self.start.add(at)));
                }
            } else {
                racy::copy(self.start, to, len);
            }
        }
        Some(())
    }

    /// Writes `bytes`, perhaps spoiling the slack, and returns what follows them.
    #[inline(always)]
    pub fn write(self, bytes: &[u8]) -> Option<Self> {
        let len = bytes.len();
        if len + Self::SLACK > self.len {
            return None;
        }
        before_copy(self.start, len);
        // SAFETY: each store ends within the length just checked, and lent bytes are never written.
        unsafe {
            match len {
                0 => {}
                1..8 => racy::store(self.start, Self::short_word(bytes)),
                8..=SHORT => {
                    let mut at = len;
                    while at > 0 {
                        at = at.saturating_sub(8);
                        racy::store(self.start.add(at), word_at(bytes, at));
                    }
                }
                _ => racy::copy(bytes.as_ptr(), self.start, len),
            }
        }
        self.after(len)
    }
}

#[inline(always)]
fn word_at(bytes: &[u8], at: usize) -> u64 {
    debug_assert!(at + 8 <= bytes.len());
    // SAFETY: every caller counts `at` down from eight before the end.
    unsafe { bytes.as_ptr().add(at).cast::<u64>().read_unaligned() }
}
