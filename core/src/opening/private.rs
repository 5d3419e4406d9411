//! Private stores: files with no name, shared by inheritance.

use crate::memory::Region;
use crate::os::file::{self, LockHolder};
use crate::os::fork::Unforked;
use crate::os::{Mapping, Word64, users};
use crate::store::{Access, Attachment, DEFAULT_SIZE, geometry_of};
use crate::{Error, ErrorKind, Result, Settings, Store};
use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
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
    /// The user at the last claim, plus one.
    last_user: AtomicU64,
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
        Ok(Self { state: Mutex::new(state), last_user: AtomicU64::new(0) })
    }

    /// Takes the effective user's store and gives up all others. Call it before each request.
    ///
    /// Root gives up nothing, since it may yet fork workers, and claims again once it has become
    /// somebody else. Answers true if the claim changed: drop any [`Store`] opened before.
    #[inline]
    pub fn claim(&self) -> Result<bool> {
        let user = users::effective_user();
        if self.last_user.load(Ordering::Acquire) == u64::from(user) + 1 {
            return Ok(false);
        }
        self.claim_for(user, &Unforked::enter());
        Ok(true)
    }

    fn state(&self, _: &Unforked) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn claim_for(&self, user: u32, unforked: &Unforked) {
        let (mut state, mark) = (self.state(unforked), u64::from(user) + 1);
        self.last_user.store(mark, Ordering::Release);
        let Some((files, claims)) = &state.unclaimed else { return };
        let is_ours = |position: &usize| {
            let claim = claims.get::<Word64>(position * size_of::<Word64>());
            claim.is_some_and(|claim| claim.replace_if(0, mark) || claim.get() == mark)
        };
        state.claimed =
            (0..files.len()).find(is_ours).map(|position| (user, Arc::clone(&files[position])));
        if user != users::ROOT {
            state.unclaimed = None;
        }
    }

    /// Opens the claimed store. Whoever opens it first decides its size.
    pub fn open(&self, settings: &Settings) -> Result<Store> {
        crate::remote::Remote::check(settings)?;
        super::keepers::enlist();
        self.claim()?;
        let own = |(claimant, _): &(u32, _)| *claimant == users::effective_user();
        let file = self.state(&Unforked::enter()).claimed.clone().filter(own).map(|(_, file)| file);
        let file = file.ok_or_else(|| {
            let user = users::user_name(users::effective_user());
            let message = format!("the private stores that this process can reach belong to other users than {user}; name one with the `store` setting");
            Error::new(ErrorKind::Denied, message)
        })?;
        let attachment = Attachment::private(&file, |unforked| {
            format_once(&file, settings)?;
            Region::map(Arc::clone(&file), LABEL, unforked)
        })?;
        Store::new(attachment, settings, Access::Application)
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
