//! Named locks, and the locks on sessions.
//!
//! A lock is a lease that nobody takes over: it ends when it is released, when it expires, or when
//! its process dies.

mod hold;
mod keeping;

pub(crate) use hold::{Hold, Holder, is_unexpired, time_of};
pub(crate) use keeping::LockKeeper;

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

    /// What the lock was granted under, though it may have expired since.
    pub(crate) fn token(&self) -> Option<u64> {
        self.grant.filter(|grant| grant.generation == fork::generation()).map(|grant| grant.token)
    }

    /// Takes the lock until `expiry`, unless somebody else has it. It never sleeps for the lock.
    /// If this claim holds it already, only the expiry changes.
    pub fn try_acquire(&mut self, expiry: Expiry) -> Result<bool> {
        if self.refresh(expiry)? {
            return Ok(true);
        }
        self.grant = None;
        match self.hold().take(time_of(expiry))? {
            Taken::Yours { token } => {
                self.grant = Some(Grant { token, generation: fork::generation() });
            }
            Taken::Held { bell } => self.bell = bell,
        }
        Ok(self.grant.is_some())
    }

    /// After a refusal, sleeps until the lock may be free, or for 10 ms, so that the caller can
    /// check for interrupts.
    pub fn wait(&self) {
        self.hold().wait(self.bell);
    }

    /// Gives the lock a new expiry. Answers false if this claim does not hold it any more.
    pub fn refresh(&mut self, expiry: Expiry) -> Result<bool> {
        self.token().map_or(Ok(false), |token| self.hold().renew(token, time_of(expiry)))
    }

    /// Whether it has been acquired and not released. It may have expired since.
    pub fn was_granted(&self) -> bool {
        self.token().is_some()
    }

    /// Whether this claim holds the lock now.
    pub fn is_held(&self) -> Result<bool> {
        self.token().map_or(Ok(false), |token| self.hold().is_held_by(token))
    }

    /// Answers whether this claim held the lock.
    pub fn release(&mut self) -> Result<bool> {
        let was_held = self.token().map_or(Ok(false), |token| self.hold().release(token))?;
        self.grant = None;
        Ok(was_held)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let is_stuck =
            |outcome: Result<bool>| outcome.is_err_and(|e| e.kind() == ErrorKind::Timeout);
        if !is_stuck(self.release()) {
            return;
        }
        // A stopped process has the shard. Giving up would keep the lock for all of this one's life.
        let Some(token) = self.token() else { return };
        let (store, space, name) = (self.store.clone(), self.space, std::mem::take(&mut self.name));
        let _ = std::thread::Builder::new().name("larder-release".into()).spawn(move || {
            while is_stuck(Hold { store: &store, space, name: &name }.release(token)) {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        });
    }
}
