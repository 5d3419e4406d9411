//! The lock under which kept data moves into or out of a store.

use crate::memory::{Member, lock};
use crate::os::unshared::without_signals;
use crate::{Error, ErrorKind, Result};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const TICK_INTERVAL: Duration = Duration::from_millis(10);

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

    /// Ticks throughout `work`, which must end by itself. A process that is stopped ticks no more.
    pub fn ticking<T>(&self, work: impl FnOnce() -> T) -> T {
        let (is_working, end) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            let tick = move || {
                while end.recv_timeout(TICK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    self.tick();
                }
            };
            // Without the thread, others merely lose patience sooner.
            let _ = without_signals(|| std::thread::Builder::new().spawn_scoped(scope, tick));
            let _until_the_end = is_working;
            work()
        })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock::release(&self.0.region.header().succession_lock);
    }
}
