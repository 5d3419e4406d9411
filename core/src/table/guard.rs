//! Taking and releasing a shard's lock.

use super::bucket::Index;
use super::recovery::Scrutiny;
use super::{Editor, Key, Space, Table};
use crate::memory::lock::{self, Acquired};
use crate::memory::{Member, Setback, Step};
use crate::os::futex;
use crate::{Error, ErrorKind, Result};
use std::time::{Duration, Instant};

const SETBACKS_BEFORE_TIMING: u64 = 100;

/// Holds a shard's lock. If a panic drops it, the shard is rebuilt by the next holder.
pub(super) struct Guard<'r>(pub Editor<'r>);

impl<'r> Guard<'r> {
    /// Locks a shard, first rebuilding it if its last holder died. Answers `None` if it stayed busy.
    pub fn lock(member: Member<'r>, number: u32, patience: Duration) -> Option<Self> {
        let index = Index::new(member.region, number);
        let acquired = lock::acquire(&index.shard.lock, member, patience)?;
        let (guard, suspect) = (Self(Editor { index }), index.shard.suspect.get() != 0);
        if suspect || acquired == Acquired::FromTheDead {
            guard.0.recover(if suspect { Scrutiny::Thorough } else { Scrutiny::Quick });
        }
        Some(guard)
    }

    /// Locks a shard that is unlocked, sound and free of leases.
    #[inline(always)]
    pub fn lock_at_once(member: Member<'r>, number: u32) -> Option<Self> {
        let index = Index::new(member.region, number);
        if !lock::try_acquire(&index.shard.lock, member) {
            return None;
        }
        if index.shard.suspect.get() | index.shard.items[Space::Lease as usize].get() == 0 {
            return Some(Self(Editor { index }));
        }
        lock::release(&index.shard.lock);
        None
    }

    #[inline(always)]
    pub fn unlock(self) {
        let editor = self.0;
        if editor.index.shard.log.has_retired() || editor.index.shard.has_ended_lease.get() != 0 {
            return self.unlock_after_chores();
        }
        std::mem::forget(self);
        lock::release(&editor.index.shard.lock);
    }

    #[inline(never)]
    fn unlock_after_chores(self) {
        let (log, shard) = (self.0.log(), self.0.index.shard);
        if shard.log.has_retired() && log.free_retired().is_err() {
            shard.suspect.set(1);
        }
        let has_listeners = shard.has_ended_lease.swap(0) != 0 && self.0.ring_lease_bell();
        std::mem::forget(self);
        lock::release(&shard.lock);
        if has_listeners {
            futex::wake(&shard.lease_bell, i32::MAX);
        }
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.index.shard.suspect.set(1);
        lock::release(&self.0.index.shard.lock);
    }
}

impl<'r> Table<'r> {
    /// Whether `key` has no item, and no writer is at work on its shard. It writes nothing.
    pub fn is_absent_and_unlocked(&self, key: &Key) -> bool {
        let region = self.member.region;
        Index::new(region, key.shard(region)).shard.lock.get() == 0
            && matches!(self.probe(key), Some(None))
    }

    /// Runs `change` with the shard of `key` locked. It runs again after a setback, so it must
    /// publish only once nothing can fail for want of room.
    pub fn edit<R>(&self, key: &Key, change: impl FnMut(Editor<'r>) -> Step<R>) -> Result<R> {
        self.edit_shard(key.shard(self.member.region), change)
    }

    pub(super) fn edit_shard<R>(
        &self,
        number: u32,
        mut change: impl FnMut(Editor<'r>) -> Step<R>,
    ) -> Result<R> {
        let (mut setbacks, mut since) = (0, None);
        loop {
            let guard = Guard::lock(self.member, number, *self.timeout)
                .ok_or_else(|| timed_out(self.timeout))?;
            match change(guard.0) {
                Ok(result) => {
                    guard.unlock();
                    return Ok(result);
                }
                Err(Setback::Damaged) => return Err(guard.0.index.report_damage()),
                Err(Setback::NeedsPages(pages)) => {
                    guard.unlock();
                    self.make_room(pages)?;
                    // Others may keep taking the pages first.
                    setbacks += 1;
                    if setbacks > SETBACKS_BEFORE_TIMING
                        && since.get_or_insert_with(Instant::now).elapsed() > *self.timeout
                    {
                        return Err(timed_out(self.timeout));
                    }
                }
            }
        }
    }
}

#[cold]
pub fn timed_out(timeout: &Duration) -> Error {
    let message = format!(
        "another process has held part of the store for over {timeout:?} (`timeout`), so nothing \
         was changed; resume or kill any process that is stopped"
    );
    Error::new(ErrorKind::Timeout, message)
}
