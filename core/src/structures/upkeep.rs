//! Freeing what is deleted or expired: a little at each call, and all of it before a write is refused.

use super::db::{Db, KEYS, TRIM};
use crate::memory::Region;
use crate::table::Table;
use crate::{Error, ErrorKind, Result};
use std::time::Duration;

/// What any call does: more keys than it could have added, in a few microseconds.
const KEYS_PER_CALL: usize = 4;
const NODES_PER_CALL: usize = 16;
/// Whoever deletes something large frees it too, and lets others in after each millisecond or so.
const NODES_PER_TURN: usize = 1024;
const PAUSE: Duration = Duration::from_micros(50);
/// A write that finds no room frees ever more until it fits. Freeing a million keys that expired
/// together, when a few would do, could keep everybody else waiting past `timeout`.
const FIRST_DRAIN: usize = 1024;
const DRAIN_GROWTH: usize = 8;

impl Db<'_> {
    /// Runs `work` and commits it.
    #[inline(always)]
    pub fn attempt<T>(&mut self, work: &mut impl FnMut(&mut Db) -> Result<T>) -> Result<T> {
        let mut most = FIRST_DRAIN;
        loop {
            match work(self).and_then(|result| self.heap.commit().map(|()| result)) {
                Err(error) if error.kind() == ErrorKind::Full => {
                    self.heap.roll_back();
                    if !self.drain(most)? {
                        return Err(out_of_memory(&error));
                    }
                    most = most.saturating_mul(DRAIN_GROWTH);
                }
                outcome => return outcome,
            }
        }
    }

    /// Frees up to `most` nodes and expired keys, and answers whether there was anything to free.
    #[cold]
    pub fn drain(&mut self, most: usize) -> Result<bool> {
        let mut freed = 0;
        while freed < most && (self.free_one()? || self.expire_one()?) {
            freed += 1;
        }
        Ok(self.heap.shrink()? || freed > 0)
    }

    #[inline(always)]
    pub fn has_chores(&self) -> bool {
        self.has_graves() || self.heap.root(TRIM) != 0 || self.may_have_expired_keys()
    }

    fn repeat(&mut self, times: usize, chore: fn(&mut Self) -> Result<bool>) -> Result<bool> {
        (0..times).try_fold(true, |has_more, _| Ok(has_more && chore(self)?))
    }

    /// Answers whether this call has buried more than it has freed yet.
    fn do_some_chores(&mut self) -> Result<bool> {
        let has_buried = self.has_buried;
        if self.heap.root(TRIM) != 0 {
            self.finish_trim()?;
        }
        if self.may_have_expired_keys() {
            self.repeat(KEYS_PER_CALL, Self::expire_one)?;
        }
        Ok(self.repeat(NODES_PER_CALL, Self::free_one)? && has_buried)
    }
}

/// The caller's change is committed, so a failure here is not its failure. The next call tries again.
#[inline(never)]
pub fn do_chores(db: &mut Db, patience: Duration) {
    let mut has_more = db.do_some_chores().unwrap_or(false);
    while has_more && db.repeat(NODES_PER_TURN, Db::free_one).unwrap_or(false) {
        db.heap.unlock();
        std::thread::sleep(PAUSE);
        has_more = db.acquire(patience).is_ok();
    }
}

/// Frees expired structures for the sake of other kept data, unless they are locked.
pub fn drain(table: Table) {
    if table.member.region.structure_pages() > 0 {
        let mut db = Db::unlocked(&table);
        let _ = db.acquire(Duration::ZERO).and_then(|()| db.drain(usize::MAX));
    }
}

/// The number of keys, with those that have expired but are still there.
pub fn key_count(region: &Region) -> u64 {
    region.header().heap.glimpse(KEYS) >> 32
}

#[cold]
fn out_of_memory(cause: &Error) -> Error {
    Error::new(ErrorKind::Full, format!("OOM command not allowed when the store is full: {cause}"))
}
