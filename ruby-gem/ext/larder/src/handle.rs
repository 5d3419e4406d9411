//! An open store, and the ways of calling it that never keep Ruby's other threads waiting.

use crate::Result;
use crate::error::{OrRaise, exception, guarded};
use crate::gvl::interruptibly;
use larder::{ErrorKind, Store};
use magnus::Ruby;
use std::time::{Duration, Instant};

/// The longest that a write waits for a lock while it holds the global VM lock.
const BRISK_TIMEOUT: Duration = Duration::from_millis(1);
const LONGEST_NAP: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct Handle {
    /// Waits for the whole of `timeout`. Reads never wait, so they may use either.
    pub store: Store,
    brisk: Store,
}

impl Handle {
    pub fn new(store: Store) -> Self {
        // A wait for a remote lets other threads run by itself.
        let brisk =
            if store.is_remote() { store.clone() } else { store.with_timeout(BRISK_TIMEOUT) };
        Self { store, brisk }
    }

    /// Makes a change that borrows Ruby's strings. While another process holds the lock, it naps
    /// as Ruby code would, and `change` borrows them afresh for each try.
    #[inline(always)]
    pub fn change<T>(
        &self,
        ruby: &Ruby,
        mut change: impl FnMut(&Store) -> larder::Result<T>,
    ) -> Result<T> {
        guarded(ruby, || match change(&self.brisk) {
            Err(error) if error.kind() == ErrorKind::Timeout => self.retry(ruby, &mut change),
            outcome => outcome.or_raise(ruby),
        })
    }

    #[cold]
    fn retry<T>(
        &self,
        ruby: &Ruby,
        change: &mut dyn FnMut(&Store) -> larder::Result<T>,
    ) -> Result<T> {
        let (started, timeout) = (Instant::now(), self.store.settings().timeout);
        loop {
            ruby.thread_sleep((started.elapsed() / 2).min(LONGEST_NAP))?;
            match change(&self.brisk) {
                Err(error) if error.kind() != ErrorKind::Timeout => {
                    return Err(exception(ruby, &error));
                }
                Err(error) if started.elapsed() >= timeout => {
                    let (brisk, whole) = (format!("{BRISK_TIMEOUT:?}"), format!("{timeout:?}"));
                    let message = error.to_string().replace(&brisk, &whole);
                    return Err(exception(ruby, &larder::Error::new(error.kind(), message)));
                }
                Err(_) => {}
                Ok(outcome) => return Ok(outcome),
            }
        }
    }

    /// Does long work on arguments that Rust owns, while other threads run.
    pub fn at_length<T>(
        &self,
        ruby: &Ruby,
        mut work: impl FnMut(&Store) -> larder::Result<T>,
    ) -> Result<T> {
        interruptibly(ruby, || work(&self.store))?.or_raise(ruby)
    }
}
