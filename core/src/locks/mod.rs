//! Named locks, and the locks on sessions.
//!
//! A lock is a lease that nobody takes over: it ends when it is released, when it expires, or when
//! its process dies. With a `remote`, it is a key on the server instead.

mod hold;
mod keeping;
pub(crate) mod records;
mod remote;
mod renewals;

pub(crate) use hold::{Hold, Holder, is_unexpired, time_of};
pub(crate) use keeping::LockKeeper;
pub(crate) use remote::{RemoteHold, fenced, ttl_ms};

use crate::leases::{is_stuck, release_later};
use crate::os::fork;
use crate::table::Space;
use crate::{Error, ErrorKind, Expiry, MAX_KEY_LEN, Result, Store};
use hold::Taken;

/// One party's claim on a named lock. Dropping it releases the lock.
///
/// Two values for one name exclude each other, in one thread too. A forked child does not hold
/// what its parent does.
///
/// ```
/// use larder::{Expiry, Settings, Store};
///
/// let store = Store::temporary(&Settings::default())?;
/// let (mut first, mut second) = (store.lock(b"import")?, store.lock(b"import")?);
/// assert!(first.try_acquire(Expiry::InMs(300_000))?);
/// assert!(!second.try_acquire(Expiry::Never)?);
/// drop(first);
/// while !second.try_acquire(Expiry::Never)? {
///     second.wait();
/// }
/// # Ok::<(), larder::Error>(())
/// ```
pub struct Lock {
    store: Store,
    space: Space,
    name: Box<[u8]>,
    grant: Option<Grant>,
    /// The lease bell when it was last refused; with a remote, how often it has been.
    bell: u32,
}

#[derive(Clone, Copy)]
struct Grant {
    token: u64,
    /// Tells the process that took the lock from its children.
    generation: u32,
}

impl Store {
    /// A claim on the lock with this name, not yet acquired.
    pub fn lock(&self, name: &[u8]) -> Result<Lock> {
        Lock::new(self, Space::Lock, name)
    }
}

impl Lock {
    pub(crate) fn new(store: &Store, space: Space, name: &[u8]) -> Result<Self> {
        if name.len() > MAX_KEY_LEN {
            let what = if space == Space::Lock { "a lock's name" } else { "a session's id" };
            let message =
                format!("{what} may have {MAX_KEY_LEN} bytes, and this one has {}", name.len());
            return Err(Error::new(ErrorKind::Argument, message));
        }
        Ok(Self { store: store.clone(), space, name: name.into(), grant: None, bell: 0 })
    }

    pub(crate) fn hold(&self) -> Hold<'_> {
        Hold { store: &self.store, space: self.space, name: &self.name }
    }

    pub(crate) fn remote(&self) -> Result<Option<RemoteHold<'_>>> {
        RemoteHold::of(&self.store, self.space, &self.name)
    }

    /// What the lock was granted under, though it may have expired since.
    fn token(&self) -> Option<u64> {
        self.grant.filter(|grant| grant.generation == fork::generation()).map(|grant| grant.token)
    }

    /// Takes the lock until `expiry`, unless somebody else has it. It never sleeps for the lock.
    /// If this claim holds it already, only the expiry changes.
    pub fn try_acquire(&mut self, expiry: Expiry) -> Result<bool> {
        Ok(self.refresh(expiry)? || self.take(expiry, &mut None)?)
    }

    /// A server sends the `session` that the lock guards along with it.
    pub(crate) fn take(&mut self, expiry: Expiry, session: &mut Option<Vec<u8>>) -> Result<bool> {
        self.grant = None;
        let taken = match self.remote()? {
            None => self.hold().take(time_of(expiry))?,
            Some(remote) => match remote.take(time_of(expiry))? {
                Some(granted) => {
                    *session = granted.session;
                    Taken::Yours { token: granted.token }
                }
                None => Taken::Held { bell: self.bell.saturating_add(1) },
            },
        };
        match taken {
            Taken::Yours { token } => {
                self.grant = Some(Grant { token, generation: fork::generation() });
            }
            Taken::Held { bell } => self.bell = bell,
        }
        Ok(self.grant.is_some())
    }

    /// Runs `local` or `remote` with the token, or answers false if there is none.
    pub(crate) fn as_holder(
        &self,
        local: impl FnOnce(Hold, u64) -> Result<bool>,
        remote: impl FnOnce(&RemoteHold, u64) -> Result<bool>,
    ) -> Result<bool> {
        let Some(token) = self.token() else { return Ok(false) };
        self.remote()?.map_or_else(|| local(self.hold(), token), |hold| remote(&hold, token))
    }

    /// After a refusal, sleeps until the lock may be free, or for 10 ms, so that the caller can
    /// check for interrupts.
    pub fn wait(&self) {
        if self.store.is_remote() { remote::pause(self.bell) } else { self.hold().wait(self.bell) }
    }

    /// Gives the lock a new expiry. Answers false if this claim does not hold it any more.
    pub fn refresh(&mut self, expiry: Expiry) -> Result<bool> {
        self.as_holder(
            |hold, token| hold.renew(token, time_of(expiry)),
            |hold, token| hold.renew(token, time_of(expiry)),
        )
    }

    /// Whether it has been acquired and not released. It may have expired since.
    pub fn was_granted(&self) -> bool {
        self.token().is_some()
    }

    /// Whether it was acquired by a process that this one was forked from.
    pub(crate) fn is_inherited(&self) -> bool {
        self.grant.is_some() && !self.was_granted()
    }

    /// Whether this claim holds the lock now.
    pub fn is_held(&self) -> Result<bool> {
        self.as_holder(|hold, token| hold.is_held_by(token), |hold, token| hold.is_held_by(token))
    }

    /// Answers whether this claim held the lock.
    pub fn release(&mut self) -> Result<bool> {
        let outcome =
            self.as_holder(|hold, token| hold.release(token), |hold, token| hold.release(token));
        // A server lets it run out, and shared memory does not.
        if outcome.is_ok() || self.store.is_remote() {
            self.grant = None;
        }
        outcome
    }

    /// Releases the lock now, or as soon as a stopped process lets it.
    pub(crate) fn let_go(&mut self) -> Result<()> {
        let outcome = self.release();
        let Some(token) = self.token().filter(|_| is_stuck(&outcome)) else {
            return outcome.map(drop);
        };
        let (store, space, name) = (self.store.clone(), self.space, self.name.clone());
        release_later(move || Hold { store: &store, space, name: &name }.release(token));
        self.grant = None;
        Ok(())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.let_go();
    }
}
