//! A circuit breaker for each server, shared by the host's processes, so that they do not each
//! wait for one that has stopped answering.

use super::address::Node;
use super::{Remote, hash_of};
use crate::os::{Word64, clock};
use crate::{Error, ErrorKind, Result};
use std::io;
use std::time::Instant;

/// How long a server is left alone, unless the listener hears from it first.
const PAUSE_MS: u64 = 2000;
const TIME: u64 = (1 << 40) - 1;

pub struct Breaker<'a> {
    word: &'a Word64,
    /// Tells the node from others that share the word.
    mark: u64,
}

impl Breaker<'_> {
    fn open_for(&self, span_ms: u64) -> u64 {
        self.mark | clock::now_ms().wrapping_add(span_ms) & TIME
    }

    /// After the pause one caller is admitted, and has `trial_ms` to close the breaker.
    fn admits(&self, trial_ms: u64) -> bool {
        let state = self.word.get();
        let left_ms = state.wrapping_sub(clock::now_ms()) & TIME;
        state & !TIME != self.mark
            || left_ms > PAUSE_MS.max(trial_ms)
                && self.word.replace_if(state, self.open_for(trial_ms))
    }

    pub fn close(&self) {
        let state = self.word.get();
        if state & !TIME == self.mark {
            self.word.replace_if(state, 0);
        }
    }
}

impl Remote {
    pub(super) fn breaker(&self, node: &Node) -> Result<Breaker<'_>> {
        let (words, hash) = (&self.board()?.breakers, hash_of(node));
        Ok(Breaker { word: &words[hash as usize % words.len()], mark: hash & !TIME | 1 << 63 })
    }

    pub(super) fn admit(&self, node: &Node) -> Result<()> {
        if self.breaker(node)?.admits(self.timeout().as_millis().min(60_000) as u64) {
            return Ok(());
        }
        Err(unavailable(node, "it did not answer a moment ago"))
    }

    /// Accounts for the outcome of an exchange that was under way at `started`.
    pub(super) fn settle<T>(
        &self,
        node: &Node,
        started: Instant,
        outcome: io::Result<T>,
    ) -> Result<T> {
        let breaker = self.breaker(node)?;
        // A failure that comes at once costs nobody anything, and ends the sooner for being retried.
        if outcome.is_err() && started.elapsed() > self.timeout() / 16 {
            breaker.word.set(breaker.open_for(PAUSE_MS));
        } else {
            breaker.close();
        }
        outcome.map_err(|cause| failure(node, &cause))
    }
}

fn failure(node: &Node, cause: &io::Error) -> Error {
    let is_tls = cause.get_ref().is_some_and(|inner| inner.is::<rustls::Error>());
    match cause.kind() {
        io::ErrorKind::TimedOut => unavailable(node, "it did not answer within `timeout`"),
        kind if is_tls || kind == io::ErrorKind::PermissionDenied => denied(node, cause),
        _ => unavailable(node, cause),
    }
}

pub fn denied(node: &Node, cause: impl std::fmt::Display) -> Error {
    let message = format!("cannot use the server {node}: {cause}; correct `remote`, or the server");
    Error::new(ErrorKind::Denied, message)
}

pub fn unavailable(node: &Node, cause: impl std::fmt::Display) -> Error {
    let message = format!(
        "the server {node} (`remote`) is unavailable: {cause}; it is used again once it answers"
    );
    Error::new(ErrorKind::Unavailable, message)
}
