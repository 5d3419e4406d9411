//! Kills or stops a forked test process just before its n-th write to shared memory.

use nix::sys::signal::{Signal, kill, raise};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, fork};
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What happens to the child at its n-th write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blow {
    Kill,
    Stop,
    /// A kill that finds the child's latest copy of bytes not yet made, although the words that it
    /// stored afterwards are. That breaks the ordering on which recovery relies, so a sweep that
    /// does not notice it proves nothing.
    KillOutOfOrder,
}

thread_local! {
    /// `None` except in the children below, which have one thread.
    static COUNTDOWN: Cell<Option<(u64, Blow)>> = const { Cell::new(None) };
    /// Where the latest copy went, and what was there.
    static OVERWRITTEN: RefCell<Option<(*mut u8, Vec<u8>)>> = const { RefCell::new(None) };
}

pub(super) fn step() {
    let Some((left, blow)) = COUNTDOWN.take() else { return };
    if left > 1 {
        return COUNTDOWN.set(Some((left - 1, blow)));
    }
    if let Some((address, bytes)) = OVERWRITTEN.take() {
        // SAFETY: the store that the bytes came from is still mapped.
        unsafe { address.copy_from(bytes.as_ptr(), bytes.len()) };
    }
    raise(if blow == Blow::Stop { Signal::SIGSTOP } else { Signal::SIGKILL }).unwrap();
}

pub(super) fn note_copy(to: *mut u8, len: usize) {
    if len > 0 && matches!(COUNTDOWN.get(), Some((_, Blow::KillOutOfOrder))) {
        // SAFETY: the caller has checked the range, and no other process runs meanwhile.
        OVERWRITTEN.set(Some((to, unsafe { std::slice::from_raw_parts(to, len) }.to_vec())));
    }
}

/// A child that is killed if the test fails while it is stopped.
struct Child(Option<Pid>);

impl Child {
    fn wait(&mut self) -> WaitStatus {
        let status = waitpid(self.0, Some(WaitPidFlag::WUNTRACED)).unwrap();
        self.0 = self.0.filter(|_| matches!(status, WaitStatus::Stopped(..)));
        status
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(child) = self.0 {
            let _ = kill(child, Signal::SIGKILL).and_then(|()| waitpid(child, None));
        }
    }
}

/// Runs `work` in a child, and answers whether it got as far as write `number`; zero is never
/// reached. A stopped child goes on to its end after `meanwhile`.
pub fn strike(blow: Blow, number: u64, work: impl FnOnce(), meanwhile: impl FnOnce()) -> bool {
    // SAFETY: the child runs only Larder's fork-safe calls, then exits without unwinding.
    let ForkResult::Parent { child: id } = unsafe { fork() }.unwrap() else {
        COUNTDOWN.set((number > 0).then_some((number, blow)));
        let failure = catch_unwind(AssertUnwindSafe(work)).err();
        // The harness captures what the panic printed, and the child's copy of that is lost.
        if let Some(message) = failure.as_ref().and_then(|panic| panic.downcast_ref::<String>()) {
            let _ = nix::unistd::write(std::io::stderr(), format!("child: {message}\n").as_bytes());
        }
        // SAFETY: ending the process is always sound.
        unsafe { libc::_exit(failure.is_some().into()) }
    };
    let mut child = Child(Some(id));
    match child.wait() {
        WaitStatus::Exited(_, 0) => return false,
        WaitStatus::Signaled(_, Signal::SIGKILL, _) => {}
        WaitStatus::Stopped(..) => {
            meanwhile();
            kill(id, Signal::SIGCONT).unwrap();
            assert_eq!(child.wait(), WaitStatus::Exited(id, 0), "after a stop at write {number}");
        }
        other => panic!("the child failed: {other:?}"),
    }
    true
}

/// Runs `work` in a child. Answers true if it was killed, false if it finished first.
pub fn before_write(number: u64, work: impl FnOnce()) -> bool {
    strike(Blow::Kill, number, work, || {})
}
