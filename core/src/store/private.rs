//! Private stores: files with no name, shared by inheritance.

use super::attachment::Attachment;
use super::{DEFAULT_SIZE, Store, geometry_of};
use crate::memory::Region;
use crate::os::file::{self, LockHolder};
use crate::os::fork::Unforked;
use crate::os::{Mapping, Word64, users};
use crate::{Error, ErrorKind, Result, Settings};
use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const LABEL: &str = "the private store";
/// Held while a store is formatted. Process ids, which are locked too, start above it.
const FORMATTING_BYTE: u32 = 0;

/// Private stores for a master whose workers may become other users: one store for each user.
///
/// The master cannot know those users, so it makes empty files in advance. Each worker claims its
/// user's and closes the rest before it runs any of that user's code.
pub struct PrivateStores {
    state: Mutex<State>,
    /// True once this process has its file and can reach no other.
    settled: AtomicBool,
}

struct State {
    /// The files, and a shared table of which user has claimed each.
    unclaimed: Option<(Vec<Arc<File>>, Mapping)>,
    claimed: Option<(u32, Arc<File>)>,
}

impl PrivateStores {
    /// Prepares stores for up to `users` users. They take no memory until they are opened.
    pub fn new(users: usize) -> Result<Self> {
        let prepare = || -> io::Result<State> {
            let files =
                (0..users).map(|_| file::anonymous().map(Arc::new)).collect::<io::Result<_>>()?;
            let (claims, len) = (file::anonymous()?, users * size_of::<Word64>());
            file::set_len(&claims, len as u64)?;
            Ok(State { unclaimed: Some((files, Mapping::new(&claims, len)?)), claimed: None })
        };
        let state =
            prepare().map_err(|cause| Error::system(format_args!("create {LABEL}"), cause))?;
        Ok(Self { state: Mutex::new(state), settled: AtomicBool::new(false) })
    }

    /// Takes the effective user's store and gives up all others. Call it before each request.
    ///
    /// Root gives up nothing, since it may yet fork workers, and claims again once it has become
    /// somebody else. Answers true if the claim changed: drop any [`Store`] opened before.
    #[inline]
    pub fn claim(&self) -> Result<bool> {
        if self.settled.load(Ordering::Relaxed) {
            Ok(false)
        } else {
            self.claim_for_user(&Unforked::enter())
        }
    }

    fn state(&self, _: &Unforked) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn claim_for_user(&self, unforked: &Unforked) -> Result<bool> {
        let (mut state, user) = (self.state(unforked), users::effective_user());
        let is_claimed = state.claimed.as_ref().is_some_and(|(claimant, _)| *claimant == user);
        let Some((files, claims)) = state.unclaimed.as_ref().filter(|_| !is_claimed) else {
            return Ok(false);
        };
        let mark = u64::from(user) + 1;
        let is_ours = |position: &usize| {
            let claim = claims.get::<Word64>(position * size_of::<Word64>());
            claim.is_some_and(|claim| claim.replace_if(0, mark) || claim.get() == mark)
        };
        state.claimed =
            (0..files.len()).find(is_ours).map(|position| (user, Arc::clone(&files[position])));
        if user != users::ROOT {
            state.unclaimed = None;
            self.settled.store(true, Ordering::Relaxed);
        }
        Ok(true)
    }

    /// Opens the claimed store. Whoever opens it first decides its size.
    pub fn open(&self, settings: &Settings) -> Result<Store> {
        let file = {
            let unforked = Unforked::enter();
            if self.state(&unforked).claimed.is_none() {
                self.claim_for_user(&unforked)?;
            }
            self.state(&unforked).claimed.as_ref().map(|(_, file)| Arc::clone(file))
        };
        let file = file.ok_or_else(|| {
            let user = users::user_name(users::effective_user());
            let message = format!("other users have taken every private store, and none is left for {user}; name one with the `store` setting");
            Error::new(ErrorKind::Denied, message)
        })?;
        let attachment = Attachment::private(&file, |unforked| {
            format_once(&file, settings)?;
            Region::map(Arc::clone(&file), LABEL, unforked)
        })?;
        Ok(Store::new(attachment, settings.clone()))
    }
}

/// A process that dies while formatting leaves no magic number, so the next one starts again.
fn format_once(file: &File, settings: &Settings) -> Result<()> {
    let geometry = geometry_of(settings.size.unwrap_or(DEFAULT_SIZE))?;
    let failed = |cause| Error::system(format_args!("create {LABEL}"), cause);
    let started = Instant::now();
    while !Region::is_formatted(file) {
        if LockHolder::Process.try_lock(file, FORMATTING_BYTE).map_err(failed)? {
            let outcome =
                if Region::is_formatted(file) { Ok(()) } else { Region::format(file, &geometry) };
            LockHolder::Process.unlock(file, FORMATTING_BYTE);
            return outcome.map_err(failed);
        }
        if started.elapsed() > settings.timeout {
            let message = format!(
                "another process has been creating {LABEL} for longer than `timeout`; resume or kill it"
            );
            return Err(Error::new(ErrorKind::Timeout, message));
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    Ok(())
}
