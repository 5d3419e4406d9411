//! Rust values that are dropped even when a fatal error, or a fiber that never resumes, skips their owner.

use std::any::Any;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use crate::request::Request;

/// Every [`Held`] value of one thread.
#[derive(Default)]
pub struct Holdings(RefCell<Vec<NonNull<dyn Any>>>);

impl Holdings {
    /// Drops what is still held. Only once the request is over, when no frame that owns a `Held` can run again.
    pub(super) fn drop_all(&self) {
        while let Some(value) = self.pop() {
            // SAFETY: the pointer came from a box, and its `Held` is gone.
            drop(unsafe { Box::from_raw(value.as_ptr()) });
        }
    }

    fn pop(&self) -> Option<NonNull<dyn Any>> {
        self.0.borrow_mut().pop()
    }
}

/// A box that the end of the request drops if its owner never does. It must not outlive the request.
pub struct Held<T: 'static>(NonNull<T>);

impl<T> Held<T> {
    pub fn new(value: T) -> Self {
        let value = NonNull::from(Box::leak(Box::new(value)));
        Request::current().holdings.0.borrow_mut().push(value);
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
        let mut holdings = Request::current().holdings.0.borrow_mut();
        // The newest is nearly always the first to go.
        let Some(index) = holdings.iter().rposition(|held| held.cast() == self.0) else { return };
        holdings.remove(index);
        drop(holdings);
        // SAFETY: the pointer came from a box, which the holdings no longer know.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}
