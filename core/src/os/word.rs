//! The only types that live in shared memory.
//!
//! Stores are `Release` and loads `Acquire`, so others see a process's writes in program order,
//! and a killed process leaves a prefix of them. Recovery relies on that. Arithmetic wraps, since
//! another process may have left any value.

#[cfg(test)]
use super::model::{AtomicU32, AtomicU64};
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
#[cfg(not(test))]
use std::sync::atomic::{AtomicU32, AtomicU64};

/// Marks a type that may be viewed in memory which other processes change.
///
/// # Safety
/// Every bit pattern must be valid, and every access to its fields atomic.
pub unsafe trait Shared: Sync {}

// SAFETY: an array holds nothing but its elements.
unsafe impl<T: Shared, const N: usize> Shared for [T; N] {}

/// Declares a `repr(C)` struct whose fields must all be [`Shared`], and marks it so.
macro_rules! shared_struct {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $type:ty,)*
    }) => {
        $(#[$meta])*
        #[repr(C)]
        $vis struct $name { $($(#[$field_meta])* $field_vis $field: $type,)* }

        #[allow(unsafe_code)]
        // SAFETY: the bounds hold every field to the trait's contract.
        unsafe impl $crate::os::Shared for $name where $($type: $crate::os::Shared,)* {}
    };
}
pub(crate) use shared_struct;

/// Precedes every write to shared memory, so that tests can end the process there.
#[inline(always)]
pub(super) fn before_write() {
    #[cfg(test)]
    super::crash::step();
}

/// Like [`before_write`], for plain bytes that are about to be copied to `to`.
#[inline(always)]
#[cfg_attr(not(test), expect(unused_variables))]
pub(super) fn before_copy(to: *mut u8, len: usize) {
    before_write();
    #[cfg(test)]
    super::crash::note_copy(to, len);
}

macro_rules! word {
    ($name:ident, $atomic:ty, $int:ty) => {
        /// An integer in shared memory.
        #[repr(transparent)]
        pub struct $name($atomic);

        // SAFETY: it is an atomic integer.
        unsafe impl Shared for $name {}

        impl $name {
            #[inline(always)]
            pub fn get(&self) -> $int {
                self.0.load(Acquire)
            }

            #[inline(always)]
            pub fn set(&self, value: $int) {
                before_write();
                self.0.store(value, Release);
            }

            /// A load and a store: exact only for a word with one writer at a time.
            #[inline(always)]
            pub fn add(&self, amount: $int) {
                self.set(self.get().wrapping_add(amount));
            }

            /// See [`Self::add`].
            #[inline(always)]
            pub fn subtract(&self, amount: $int) {
                self.set(self.get().wrapping_sub(amount));
            }

            #[inline(always)]
            pub fn replace_if(&self, expected: $int, new: $int) -> bool {
                before_write();
                self.0.compare_exchange(expected, new, SeqCst, Acquire).is_ok()
            }

            #[inline(always)]
            pub fn swap(&self, new: $int) -> $int {
                before_write();
                self.0.swap(new, SeqCst)
            }

            /// Applies `change` atomically, and returns the earlier value.
            #[inline(always)]
            pub fn update(&self, change: impl Fn($int) -> $int) -> $int {
                before_write();
                let (Ok(old) | Err(old)) =
                    self.0.fetch_update(SeqCst, SeqCst, |old| Some(change(old)));
                old
            }
        }
    };
}

word!(Word32, AtomicU32, u32);
word!(Word64, AtomicU64, u64);

impl Word32 {
    pub(super) fn as_ptr(&self) -> *mut u32 {
        self.0.as_ptr()
    }
}
