//! The lock under which kept data moves into or out of a store.

use crate::memory::{Member, lock};
use crate::{Error, ErrorKind, Result};
use std::time::Duration;

/// Held by whoever fills a store's successor, or merges into it what a predecessor had.
pub struct Turn<'r>(Member<'r>);

impl<'r> Turn<'r> {
    /// Waits for as long as the holder advances at least once in each `patience`.
    pub fn take(member: Member<'r>, patience: &Duration) -> Result<Self> {
        let header = member.region.header();
        loop {
            let progress = header.succession_progress.get();
            if lock::acquire(&header.succession_lock, member, *patience).is_some() {
                return Ok(Self(member));
            }
            if patience.is_zero() || header.succession_progress.get() == progress {
                let message = format!(
                    "a process that is resizing, loading or upgrading the store has not advanced for \
                     {patience:?} (`timeout`), so nothing was changed; resume or kill it"
                );
                return Err(Error::new(ErrorKind::Timeout, message));
            }
        }
    }

    /// Shows those who wait that the holder is at work.
    pub fn tick(&self) {
        self.0.region.header().succession_progress.add(1);
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock::release(&self.0.region.header().succession_lock);
    }
}
