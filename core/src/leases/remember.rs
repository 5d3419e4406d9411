//! Reading a key or else computing it: all that `remember` decides, in every language.

use super::lease::Grant;
use super::{Attempt, Begin, Owner};
use crate::os::interrupt;
use crate::{
    Buffer, Cache, Condition, Encoded, Entry, Error, ErrorKind, Expiry, Frame, Result, WriteOptions,
};

/// How to treat a key that may have to be computed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recipe {
    /// How long after its expiry the old value may be served while another owner computes.
    pub stale_ms: u64,
    /// Whether to compute even if there is a value.
    pub is_forced: bool,
    /// Whether a store that is too full or too busy to keep the value is no error. That costs the
    /// next caller a computation, and this one nothing.
    pub forgives_faults: bool,
}

/// The answer of [`Remembering::step`].
pub enum Next<V> {
    /// Return this entry's value. If it cannot be used, step again.
    Read(V),
    /// Call [`Remembering::wait`], then step again.
    Wait,
    /// Compute the value, and commit it.
    Compute,
}

impl<V> Next<V> {
    /// The same answer, with its value converted.
    pub fn map<W>(self, convert: impl FnOnce(V) -> W) -> Next<W> {
        match self {
            Self::Read(value) => Next::Read(convert(value)),
            Self::Wait => Next::Wait,
            Self::Compute => Next::Compute,
        }
    }
}

/// One call of `remember`. Dropping it before the commit lets a waiter compute instead.
///
/// ```
/// use larder::value::Head;
/// use larder::{Buffer, Expiry, Next, Owner, Recipe, Settings, Store};
///
/// let (store, mut buffer) = (Store::temporary(&Settings::default())?, Buffer::new());
/// let mut call = store.cache().remember(b"answer", Owner::unique(), Recipe::default(), false);
/// let value = loop {
///     match call.step(&mut buffer)? {
///         Next::Read(entry) => break entry.value.to_vec(),
///         Next::Wait => call.wait(),
///         Next::Compute => {
///             let computed = Head::integer(42).as_bytes().to_vec();
///             call.commit((&computed).into(), Expiry::Never, None)?;
///             break computed;
///         }
///     }
/// };
/// assert_eq!(store.cache().get(b"answer", &mut buffer)?, Some(&value[..]));
/// # Ok::<(), larder::Error>(())
/// ```
pub struct Remembering {
    attempt: Attempt,
    recipe: Recipe,
    state: State,
    has_committed: bool,
}

enum State {
    /// The caller's own read has just found nothing.
    Missed,
    Trying,
    /// The caller was given the value with this stamp.
    Served(u64),
    Computing(Grant),
    /// The store could not grant the lease, which must not keep the caller from its value.
    Unleased(Error),
}

impl Cache<'_> {
    /// Whether a plain read, which is quicker, may come before [`Cache::remember`]. A frame would
    /// come to depend on its miss, which another process may be about to fill.
    #[inline(always)]
    pub fn may_look_first(&self, recipe: Recipe) -> bool {
        !recipe.is_forced && self.frame.is_none()
    }

    /// Starts reading or computing `key`. `has_missed` says that a plain read has just found nothing.
    #[inline]
    pub fn remember(
        &self,
        key: &[u8],
        owner: Owner,
        recipe: Recipe,
        has_missed: bool,
    ) -> Remembering {
        let mut attempt = self.attempt(key, owner);
        (attempt.stale_ms, attempt.is_forced) = (recipe.stale_ms, recipe.is_forced);
        attempt.has_counted = has_missed;
        Remembering {
            attempt,
            recipe,
            state: if has_missed { State::Missed } else { State::Trying },
            has_committed: false,
        }
    }
}

/// A wait that an interrupt cut short says nothing about the store, and the caller may try again.
fn is_stores_fault(error: &Error) -> bool {
    !(error.lies_with_caller() || error.kind() == ErrorKind::Timeout && interrupt::is_pending())
}

impl Remembering {
    /// Says what to do next. It never sleeps for the lease.
    pub fn step<'b>(&mut self, buffer: &'b mut Buffer) -> Result<Next<Entry<'b>>> {
        match self.state {
            State::Missed => {
                self.state = self.attempt.claim_at_once().map_or(State::Trying, State::Computing);
                return self.step(buffer);
            }
            State::Trying => {}
            State::Served(stamp) => self.attempt.refuse(stamp),
            State::Computing(_) | State::Unleased(_) => return Ok(Next::Compute),
        }
        let next;
        (self.state, next) = match self.attempt.step(buffer) {
            Ok(Begin::Hit(entry) | Begin::Stale(entry)) => {
                (State::Served(entry.info.stamp), Next::Read(entry))
            }
            Ok(Begin::Wait) => (State::Trying, Next::Wait),
            Ok(Begin::Yours(grant)) => (State::Computing(grant), Next::Compute),
            Err(error) if is_stores_fault(&error) => (State::Unleased(error), Next::Compute),
            Err(error) => return Err(error),
        };
        Ok(next)
    }

    /// Sleeps until a lease ends, or for 10 ms, so that the caller can check for interrupts.
    pub fn wait(&self) {
        self.attempt.wait();
    }

    /// Stores the value, with the dependencies of the frame that it was `computed_in`. Answers
    /// false, storing nothing, if the key was written or deleted meanwhile.
    pub fn commit(
        &mut self,
        value: Encoded,
        expiry: Expiry,
        computed_in: Option<&Frame>,
    ) -> Result<bool> {
        let options = WriteOptions { stale_ms: self.recipe.stale_ms, computed_in, ..expiry.into() };
        let stored = match &mut self.state {
            State::Computing(grant) => grant.commit(&self.attempt.subject, value, options),
            // Only a forced computation can have a usable value to replace.
            State::Unleased(fault) if self.recipe.is_forced => {
                let fault = fault.clone();
                return self.refuse(fault);
            }
            State::Unleased(fault) => Err(fault.clone()),
            State::Missed | State::Trying | State::Served(_) => Ok(false),
        };
        self.has_committed |= stored.is_ok();
        stored.or_else(|error| self.judge(error))
    }

    /// Takes the place of [`Remembering::commit`] for a value whose encoding failed with `error`.
    #[cold]
    pub fn refuse(&self, error: Error) -> Result<bool> {
        let subject = &self.attempt.subject;
        let refused = subject.cache().refuse(&subject.key, Condition::Always, error);
        refused.or_else(|error| self.judge(error))
    }

    fn judge(&self, error: Error) -> Result<bool> {
        if !is_stores_fault(&error) {
            return Err(error);
        }
        let subject = &self.attempt.subject;
        subject.outer.as_ref().inspect(|outer| outer.note_unstored(&subject.store));
        if self.recipe.forgives_faults { Ok(false) } else { Err(error) }
    }
}

impl Drop for Remembering {
    fn drop(&mut self) {
        let subject = &self.attempt.subject;
        match &mut self.state {
            State::Served(_) => return,
            State::Computing(grant) => grant.abandon(subject),
            State::Missed | State::Trying | State::Unleased(_) => {}
        }
        if let Some(outer) = subject.outer.as_ref().filter(|_| !self.has_committed) {
            outer.note_failure(&subject.store, || subject.cache().has(&subject.key));
        }
    }
}
