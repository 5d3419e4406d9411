//! Kills a forked test process just before its n-th write to shared memory.

use nix::sys::signal::{Signal, raise};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, fork};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Zero, which is off, except in the children below.
static WRITES_LEFT: AtomicU64 = AtomicU64::new(0);

pub(super) fn step() {
    match WRITES_LEFT.load(Relaxed) {
        0 => {}
        1 => raise(Signal::SIGKILL).unwrap(),
        left => WRITES_LEFT.store(left - 1, Relaxed),
    }
}

/// Runs `work` in a child. Answers true if it was killed, false if it finished first.
pub fn before_write(number: u64, work: impl FnOnce()) -> bool {
    // SAFETY: the child runs only Larder's fork-safe calls, then exits without unwinding.
    match unsafe { fork() }.unwrap() {
        ForkResult::Child => {
            WRITES_LEFT.store(number, Relaxed);
            let failed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err();
            // SAFETY: ending the process is always sound.
            unsafe { libc::_exit(failed.into()) }
        }
        ForkResult::Parent { child } => match waitpid(child, None).unwrap() {
            WaitStatus::Signaled(_, Signal::SIGKILL, _) => true,
            WaitStatus::Exited(_, 0) => false,
            other => panic!("the child failed: {other:?}"),
        },
    }
}
