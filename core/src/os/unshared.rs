//! What a process needs in order to keep sockets and a thread inside somebody else's program.

use super::fork::{self, Unforked};
use nix::sys::signal::{SigSet, SigmaskHow};
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locked only while [`Unforked`], so a child finds it unlocked.
static SOCKETS: Mutex<Vec<RawFd>> = Mutex::new(Vec::new());

fn sockets() -> MutexGuard<'static, Vec<RawFd>> {
    SOCKETS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A socket that a forked child finds disconnected, so that it can neither read its parent's
/// replies nor keep its dead parent's connections open. Do not drop one while [`Unforked`].
pub struct Unshared<S: AsRawFd> {
    pub socket: S,
    generation: u32,
}

impl<S: AsRawFd> Unshared<S> {
    pub fn new(open: impl FnOnce() -> std::io::Result<S>) -> std::io::Result<Self>
    where
        S: AsFd + From<OwnedFd>,
    {
        let _unforked = Unforked::enter();
        let socket = super::file::off_standard_streams(open()?)?;
        sockets().push(socket.as_raw_fd());
        Ok(Self { socket, generation: fork::generation() })
    }

    pub fn is_inherited(&self) -> bool {
        self.generation != fork::generation()
    }
}

impl<S: AsRawFd> Drop for Unshared<S> {
    fn drop(&mut self) {
        let _unforked = Unforked::enter();
        sockets().retain(|&descriptor| descriptor != self.socket.as_raw_fd());
    }
}

/// The descriptors stay open, on a socket that leads nowhere, for their owners to close.
pub(super) fn disconnect_inherited(_: &Unforked) {
    let inherited = std::mem::take(&mut *sockets());
    if inherited.is_empty() {
        return;
    }
    let Ok(nowhere) = std::os::unix::net::UnixDatagram::unbound() else { return };
    for descriptor in inherited {
        // SAFETY: both descriptors are open, and no other thread exists to use them.
        unsafe {
            libc::dup2(nowhere.as_raw_fd(), descriptor);
            libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
        }
    }
}

/// Runs `work` with the calling thread's signals held back.
pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    let before = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK);
    let outcome = work();
    let _ = before.map(|mask| mask.thread_set_mask());
    outcome
}

/// Starts a thread that takes none of the program's signals, and whose code stays loaded even if
/// the program unloads this library.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    // SAFETY: `place` is a valid destination, and the name in it belongs to a loaded object. With
    // these flags `dlopen` loads nothing and runs nothing.
    unsafe {
        let mut place: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(disconnect_inherited as *const _, &raw mut place) != 0 {
            libc::dlopen(
                place.dli_fname,
                libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE,
            );
        }
    }
    without_signals(|| std::thread::Builder::new().name(name.into()).spawn(work).map(drop))
}
