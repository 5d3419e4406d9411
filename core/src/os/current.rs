//! A replaceable value that costs one load to read, because earlier values are never dropped early.

use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

pub struct Current<T> {
    newest: AtomicPtr<T>,
    all: Mutex<Vec<Arc<T>>>,
}

impl<T> Current<T> {
    pub fn new(value: Arc<T>) -> Self {
        Self {
            newest: AtomicPtr::new(Arc::as_ptr(&value).cast_mut()),
            all: Mutex::new(vec![value]),
        }
    }

    #[inline(always)]
    pub fn get(&self) -> &T {
        // SAFETY: `all` keeps every value alive for as long as `self`.
        unsafe { &*self.newest.load(Ordering::Acquire) }
    }

    pub fn replace(&self, value: Arc<T>) {
        let mut all = self.all.lock().unwrap_or_else(PoisonError::into_inner);

        all.push(Arc::clone(&value));
        self.newest.store(Arc::as_ptr(&value).cast_mut(), Ordering::Release);
    }
}
