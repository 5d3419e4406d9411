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
    /// Any of them may be this node's, so that nodes which fail together each have one.
    words: &'a [Word64],
    mark: u64,
}

impl Breaker<'_> {
    fn open_for(&self, span_ms: u64) -> u64 {
        self.mark | clock::now_ms().wrapping_add(span_ms) & TIME
    }

    /// None while it is closed. Processes that open it at the same moment may each take one.
    fn own_words(&self) -> impl Iterator<Item = (&Word64, u64)> {
        let states = self.words.iter().map(|word| (word, word.get()));
        states.filter(|(_, state)| state & !TIME == self.mark)
    }

    /// After the pause one caller is admitted, and has `trial_ms` to close the breaker.
    fn admits(&self, trial_ms: u64) -> bool {
        self.own_words().next().is_none_or(|(word, state)| {
            let left_ms = state.wrapping_sub(clock::now_ms()) & TIME;
            left_ms > PAUSE_MS.max(trial_ms) && word.replace_if(state, self.open_for(trial_ms))
        })
    }

    fn open(&self) {
        let oldest = || self.words.iter().min_by_key(|word| word.get() & TIME);
        if let Some(word) = self.own_words().next().map(|(word, _)| word).or_else(oldest) {
            word.set(self.open_for(PAUSE_MS));
        }
    }

    pub fn close(&self) {
        for (word, state) in self.own_words() {
            word.replace_if(state, 0);
        }
    }
}

impl Remote {
    pub(super) fn breaker(&self, node: &Node) -> Result<Breaker<'_>> {
        Ok(Breaker { words: &self.board()?.breakers, mark: hash_of(node) & !TIME | 1 << 63 })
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
        match &outcome {
            Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => breaker.close(),
            Err(_) if started.elapsed() > self.timeout() / 16 => breaker.open(),
            // Other nodes had used up the time, which says nothing of this one.
            Err(cause) if cause.kind() == io::ErrorKind::TimedOut => {}
            // A failure that comes at once costs nothing, and ends the sooner for being retried.
            _ => breaker.close(),
        }
        outcome.map_err(|cause| failure(node, &cause))
    }
}

fn failure(node: &Node, cause: &io::Error) -> Error {
    let is_tls = cause.get_ref().is_some_and(|inner| inner.is::<rustls::Error>());
    match cause.kind() {
        io::ErrorKind::TimedOut => unavailable(node, "it did not answer within `timeout`"),
        io::ErrorKind::FileTooLarge => {
            let message = format!(
                "the value is longer than the server {node} (`remote`) allows; raise its \
                 proto-max-bulk-len, or split the value"
            );
            Error::new(ErrorKind::Full, message)
        }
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
