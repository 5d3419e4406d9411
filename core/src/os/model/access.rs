//! What tests have in place of the standard atomics, the fence and the plain copies. Outside a
//! model they do what those do.

use super::shadow::{self, Place};
use super::{Weakening, is_running};
use std::panic::Location;
use std::sync::atomic::Ordering::{self, Relaxed};

macro_rules! atomic {
    ($name:ident, $int:ty) => {
        #[repr(transparent)]
        pub struct $name(std::sync::atomic::$name);

        impl $name {
            pub fn as_ptr(&self) -> *mut $int {
                self.0.as_ptr()
            }

            fn place(&self) -> Place {
                Place { address: self.as_ptr() as usize, len: size_of::<$int>() }
            }

            #[inline]
            pub fn load(&self, order: Ordering) -> $int {
                if !is_running() {
                    return self.0.load(order);
                }
                self.place().load(weakened(Weakening::Loads, order)) as $int
            }

            #[inline]
            pub fn store(&self, value: $int, order: Ordering) {
                if !is_running() {
                    return self.0.store(value, order);
                }
                self.place().store(value.into(), weakened(Weakening::Stores, order));
            }

            pub fn fetch_update(
                &self,
                success: Ordering,
                failure: Ordering,
                change: impl Fn($int) -> Option<$int>,
            ) -> Result<$int, $int> {
                if !is_running() {
                    return self.0.fetch_update(success, failure, change);
                }
                let change = |old| change(old as $int).map(u64::from);
                let outcome = self.place().update(success, failure, change);
                outcome.map(|old| old as $int).map_err(|old| old as $int)
            }

            pub fn compare_exchange(
                &self,
                expected: $int,
                new: $int,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$int, $int> {
                self.fetch_update(success, failure, |old| (old == expected).then_some(new))
            }

            pub fn swap(&self, new: $int, order: Ordering) -> $int {
                let (Ok(old) | Err(old)) = self.fetch_update(order, Relaxed, |_| Some(new));
                old
            }
        }
    };
}

atomic!(AtomicU32, u32);
atomic!(AtomicU64, u64);

fn weakened(by: Weakening, order: Ordering) -> Ordering {
    if shadow::with(|memory| memory.weakening == Some(by)) { Relaxed } else { order }
}

#[track_caller]
pub fn fence(order: Ordering) {
    if !is_running() {
        return std::sync::atomic::fence(order);
    }
    let site = Location::caller();
    let is_removed = shadow::with(|memory| {
        memory.fences.insert(site);
        memory.weakening == Some(Weakening::Fence(site))
    });
    if !is_removed {
        shadow::keeping_identity(|| loom::sync::atomic::fence(order));
    }
}

/// A plain copy, as relaxed loads and stores of the aligned words that it covers.
///
/// # Safety
/// Both ranges must be mapped, and must not overlap.
pub unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
    let (mut bytes, is_shared) =
        (vec![0; len], |address| shadow::with(|memory| memory.range.contains(&address)));
    if is_shared(from as usize) {
        for (place, in_word, in_copy) in words(from as usize, len) {
            bytes[in_copy].copy_from_slice(&place.load(Relaxed).to_ne_bytes()[in_word]);
        }
    } else {
        // SAFETY: the caller vouches for the source.
        unsafe { from.copy_to(bytes.as_mut_ptr(), len) };
    }
    if is_shared(to as usize) {
        for (place, in_word, in_copy) in words(to as usize, len) {
            let mut word = place.latest().to_ne_bytes();
            word[in_word].copy_from_slice(&bytes[in_copy]);
            place.store(u64::from_ne_bytes(word), Relaxed);
        }
    } else {
        // SAFETY: the caller vouches for the destination.
        unsafe { to.copy_from(bytes.as_ptr(), len) };
    }
}

type Part = std::ops::Range<usize>;

/// Each word under a range of bytes, with where their overlap lies in the one and in the other.
fn words(start: usize, len: usize) -> impl Iterator<Item = (Place, Part, Part)> {
    (start & !7..start + len).step_by(8).filter(move |_| len > 0).map(move |address| {
        let (low, high) = (address.max(start), (address + 8).min(start + len));
        (Place { address, len: 8 }, low - address..high - address, low - start..high - start)
    })
}
