//! Sleeping between the steps of a blocking command.

use super::command::Command;
use super::commands::{Arguments, pops};
use super::db::Db;
use super::map::hash_of;
use crate::Result;
use crate::memory::Region;
use crate::memory::heap::Bell;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Nobody rings when a store gets a successor, so sleepers look this often.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);

/// One blocking call's deadline, and what it sleeps on. It takes nothing out of the store, so a
/// call may be abandoned between its steps.
#[derive(Default)]
pub struct Wait {
    started: Option<Instant>,
    timeout: Option<Duration>,
    interrupter: Interrupter,
}

/// Ends a [`Wait::sleep`] from another thread or a signal handler, even before it has begun.
#[derive(Clone, Default)]
pub struct Interrupter(Option<(Arc<Region>, Bell)>);

impl Interrupter {
    /// Ends the sleep that follows the step after which this was taken.
    pub fn interrupt(&self) {
        if let Some((region, bell)) = &self.0 {
            bell.disturb(region);
        }
    }
}

impl Wait {
    /// For one call.
    #[inline(always)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers false if the command's time is up.
    #[inline(never)]
    pub(super) fn prepare(&mut self, db: &Db, command: &Command, args: Arguments) -> Result<bool> {
        if self.start(command, args)?.is_zero() {
            return Ok(false);
        }
        let missing = command.keys(args).take(command.awaited_keys());
        let hashes: smallvec::SmallVec<[_; 8]> =
            missing.map(|index| hash_of(&db.heap, args[index])).collect();
        self.interrupter =
            Interrupter(Some((db.heap.member.region.share(), db.heap.listen(&hashes))));
        Ok(true)
    }

    /// Starts the clock unless it is running, and answers the time left.
    pub(super) fn start(&mut self, command: &Command, args: Arguments) -> Result<Duration> {
        self.timeout = pops::timeout(args[command.timeout_position(args)])?;
        self.started.get_or_insert_with(Instant::now);
        Ok(self.time_left())
    }

    pub(super) fn has_begun(&self) -> bool {
        self.started.is_some()
    }

    pub(super) fn time_left(&self) -> Duration {
        self.timeout
            .zip(self.started)
            .map_or(Duration::MAX, |(timeout, started)| timeout.saturating_sub(started.elapsed()))
    }

    /// Sleeps until one of the keys may have appeared, the deadline, a signal or an interruption,
    /// and never for long.
    pub fn sleep(&self) {
        self.sleep_at_most(Duration::MAX);
    }

    /// Like [`Self::sleep`], for a caller with a deadline of its own.
    pub fn sleep_at_most(&self, limit: Duration) {
        if let Some((region, bell)) = &self.interrupter.0 {
            bell.sleep(region, self.time_left().min(limit).min(LONGEST_SLEEP));
        }
    }

    /// A way to end the next sleep.
    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }
}
