//! Rust values that are dropped even when a fatal error, or a fiber that never resumes, skips their owner.

use std::any::Any;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::sys;

/// Every [`Held`] value of one thread.
struct Holdings(RefCell<Vec<NonNull<dyn Any>>>);

// SAFETY: only a PHP without threads uses the static one.
unsafe impl Sync for Holdings {}

#[inline(always)]
fn with_holdings<R>(action: impl FnOnce(&mut Vec<NonNull<dyn Any>>) -> R) -> R {
    static OF_PROCESS: Holdings = Holdings(RefCell::new(Vec::new()));
    thread_local! {
        static OF_THREAD: Holdings = const { Holdings(RefCell::new(Vec::new())) };
    }
    let lend = |holdings: &Holdings| action(&mut holdings.0.borrow_mut());
    // A thread's variable costs a call in a shared library.
    if sys::USING_ZTS == 0 { lend(&OF_PROCESS) } else { OF_THREAD.with(lend) }
}

/// Drops what is still held. Only once the request is over, when no frame that owns a `Held` can run again.
pub(super) fn drop_all() {
    while let Some(value) = with_holdings(Vec::pop) {
        // SAFETY: the pointer came from a box, and its `Held` is gone.
        drop(unsafe { Box::from_raw(value.as_ptr()) });
    }
}

/// A box that the end of the request drops if its owner never does. It must not outlive the request.
pub struct Held<T: 'static>(NonNull<T>);

impl<T> Held<T> {
    pub fn new(value: T) -> Self {
        let value = NonNull::from(Box::leak(Box::new(value)));
        with_holdings(|holdings| holdings.push(value));
        Held(value)
    }

    /// Leaves the value to the end of the request, which is as long as the reference may be used.
    pub fn keep(self) -> &'static T {
        // SAFETY: only `drop_all` can free the value now.
        unsafe { std::mem::ManuallyDrop::new(self).0.as_ref() }
    }
}

impl<T> Deref for Held<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: this is the value's only user.
        unsafe { self.0.as_ref() }
    }
}

impl<T> DerefMut for Held<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this is the value's only user.
        unsafe { self.0.as_mut() }
    }
}

impl<T> Drop for Held<T> {
    #[inline(never)]
    fn drop(&mut self) {
        let released = with_holdings(|holdings| {
            // The newest is nearly always the first to go.
            Some(holdings.remove(holdings.iter().rposition(|held| held.cast() == self.0)?))
        });
        if released.is_some() {
            // SAFETY: the pointer came from a box, which the holdings no longer know.
            drop(unsafe { Box::from_raw(self.0.as_ptr()) });
        }
    }
}
