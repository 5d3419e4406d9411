//! Web sessions: bytes by id, never evicted, never listed, and changed only under their lock.

mod keeping;
mod local;
mod remote;

pub(crate) use keeping::SessionKeeper;

use crate::locks::{RemoteHold, time_of};
use crate::os::clock;
use crate::table::Space;
use crate::{Error, ErrorKind, Expiry, Lock, MAX_KEY_LEN, Result, Store};
use std::time::Instant;

/// One request's use of a session. Dropping it unlocks the session.
///
/// ```
/// use larder::{Expiry, Settings, Store};
///
/// let store = Store::temporary(&Settings::default())?;
/// let mut session = store.session(b"3f9a")?;
/// session.lock()?;
/// assert_eq!(session.data(), None);
/// session.write(b"user|i:7;", Expiry::InMs(1_440_000))?;
/// drop(session);
/// assert!(store.has_session(b"3f9a")?);
/// # Ok::<(), larder::Error>(())
/// ```
pub struct Session {
    lock: Lock,
    /// What the store holds, for as long as the lock is ours.
    data: Option<Vec<u8>>,
    waiting_since: Option<Instant>,
}

impl Store {
    /// The session with this id, not yet locked.
    pub fn session(&self, id: &[u8]) -> Result<Session> {
        let lock = Lock::new(self, Space::SessionLease, id)?;
        Ok(Session { lock, data: None, waiting_since: None })
    }

    /// Whether there is a session with this id. It does not wait for the session's lock.
    pub fn has_session(&self, id: &[u8]) -> Result<bool> {
        if id.len() > MAX_KEY_LEN {
            return Ok(false);
        }
        RemoteHold::of(self, Space::SessionLease, id)?
            .map_or_else(|| local::exists(self, id), |hold| remote::exists(&hold))
    }
}

impl Session {
    /// The id that it was asked for by.
    pub fn id(&self) -> &[u8] {
        self.lock.hold().name
    }

    /// Locks the session and reads it, or fails after the store's `wait`.
    pub fn lock(&mut self) -> Result<()> {
        while !self.try_lock()? {
            self.wait();
        }
        Ok(())
    }

    /// One step of [`Session::lock`], for a caller that has interrupts to check. After false, call
    /// [`Session::wait`] and try again.
    pub fn try_lock(&mut self) -> Result<bool> {
        if self.lock.was_granted() || self.take()? {
            self.waiting_since = None;
            return Ok(true);
        }
        let wait = self.lock.hold().store.settings().wait;
        if self.waiting_since.get_or_insert_with(Instant::now).elapsed() < wait {
            return Ok(false);
        }
        self.waiting_since = None;
        let message = format!(
            "other requests have kept this session locked for over {wait:?} (`wait`); close the \
             session before slow work, or raise `wait`"
        );
        Err(Error::new(ErrorKind::Timeout, message))
    }

    /// Sleeps until the session may be free, or for 10 ms.
    pub fn wait(&self) {
        self.lock.wait();
    }

    /// What the locked session holds, or `None` if there is no such session.
    pub fn data(&self) -> Option<&[u8]> {
        self.data.as_deref()
    }

    /// Stores `data`. If that is what the session holds, only its expiry changes. If it does not
    /// fit, the error is [`ErrorKind::Full`] and the old data stays.
    pub fn write(&mut self, data: &[u8], expiry: Expiry) -> Result<()> {
        let (expires_at_ms, is_unchanged) = (time_of(expiry), self.data() == Some(data));
        if expires_at_ms <= clock::now_ms() {
            return self.destroy();
        }
        // PHP saves an open session as any process ends, a forked child too.
        if is_unchanged && self.lock.is_inherited() {
            return Ok(());
        }
        self.change(|lock| {
            lock.as_holder(
                |hold, token| local::write(hold, token, data, expires_at_ms, is_unchanged),
                |hold, token| remote::write(hold, token, data, expires_at_ms, is_unchanged),
            )
        })?;
        if !is_unchanged {
            data.clone_into(self.data.get_or_insert_default());
        }
        Ok(())
    }

    /// Removes the session, which stays locked.
    pub fn destroy(&mut self) -> Result<()> {
        self.change(|lock| lock.as_holder(local::remove, remote::remove))?;
        self.data = None;
        Ok(())
    }

    /// Unlocks the session, as dropping it does.
    pub fn close(&mut self) -> Result<()> {
        self.data = None;
        self.lock.let_go()
    }

    /// Locks and reads the session, if it is free.
    fn take(&mut self) -> Result<bool> {
        let is_ours = self.lock.take(Expiry::Never, &mut self.data)?;
        if is_ours && !self.lock.hold().store.is_remote() {
            // A session that could not be read must not stay open to writes.
            self.data = local::read(self.lock.hold()).inspect_err(|_| drop(self.close()))?;
        }
        Ok(is_ours)
    }

    /// `apply` answers false if the lock has been lost, as it can be when the store moves or the
    /// server is out of reach. The change is still safe if the session is free, and as it was.
    fn change(&mut self, apply: impl Fn(&Lock) -> Result<bool>) -> Result<()> {
        if !self.lock.was_granted() {
            let message = match self.lock.is_inherited() {
                true => {
                    "the session was started before this process was forked, so only the \
                         parent can change it; close it before forking"
                }
                false => "the session is not open in this process; start it first",
            };
            return Err(Error::new(ErrorKind::Argument, message));
        }
        if apply(&self.lock)? {
            return Ok(());
        }
        let as_read = self.data.take();
        if self.take()? && self.data == as_read && apply(&self.lock)? {
            return Ok(());
        }
        self.close()?;
        let message = "this request lost the session's lock, and the session is no longer as it \
                       was read, so nothing was written; repeat the request";
        Err(Error::new(ErrorKind::Timeout, message))
    }
}
