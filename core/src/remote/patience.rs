//! Repeating a step that other hosts' changes can spoil.

use crate::{Error, ErrorKind, Result};
use std::time::{Duration, Instant};

/// Lasts for `timeout` from the first race that is lost.
pub struct Patience {
    timeout: Duration,
    first_lost: Option<Instant>,
}

impl Patience {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, first_lost: None }
    }

    /// Fails once it is too late for another attempt.
    pub fn lose_race(&mut self) -> Result<()> {
        if self.first_lost.get_or_insert_with(Instant::now).elapsed() <= self.timeout {
            return Ok(());
        }
        let message = format!(
            "others have kept changing the same key or list on the server (`remote`) for over {:?} \
             (`timeout`), so nothing was changed; try again, or spread the writes",
            self.timeout
        );
        Err(Error::new(ErrorKind::Unavailable, message))
    }
}

impl super::Remote {
    /// Repeats `attempt` while it answers `None`, having lost a race.
    pub(super) fn until_uncontested<T>(
        &self,
        mut attempt: impl FnMut() -> Result<Option<T>>,
    ) -> Result<T> {
        let mut patience = Patience::new(self.timeout());
        loop {
            match attempt()? {
                Some(outcome) => return Ok(outcome),
                None => patience.lose_race()?,
            }
        }
    }
}
