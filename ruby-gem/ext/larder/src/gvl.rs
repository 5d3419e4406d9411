//! Lets other Ruby threads run while the engine works or sleeps.

use crate::Result;
use crate::error::guarded;
use larder::ErrorKind;
use magnus::Ruby;
use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;

/// Each try may wait anew, so endless signals must not be able to put `timeout` off for good.
const INTERRUPTIBLE_TRIES: usize = 8;

/// What an [`interruptibly`] call on this thread has come to.
#[derive(Clone, Copy, PartialEq)]
enum Watch {
    Off,
    /// With Ruby's object for the thread.
    On(rb_sys::VALUE),
    Interrupted,
}

thread_local! {
    static IS_RELEASED: Cell<bool> = const { Cell::new(false) };
    static WATCH: Cell<Watch> = const { Cell::new(Watch::Off) };
}

/// Runs `work` without the global VM lock, unless an interrupt is pending. It answers any panic.
fn try_without_gvl<T>(work: &mut Option<impl FnOnce() -> T>) -> Option<std::thread::Result<T>> {
    unsafe extern "C" fn call(job: *mut c_void) -> *mut c_void {
        // SAFETY: `job` points to the reference below, which outlives this call.
        let job = unsafe { &mut *job.cast::<&mut dyn FnMut()>() };
        IS_RELEASED.set(true);
        job();
        IS_RELEASED.set(false);
        null_mut()
    }

    let mut outcome = None;
    let mut job: &mut dyn FnMut() =
        &mut || outcome = work.take().map(|work| catch_unwind(AssertUnwindSafe(work)));
    // SAFETY: `job` cannot unwind, and this variant never raises: with an interrupt pending, it
    // returns without calling.
    unsafe {
        rb_sys::rb_thread_call_without_gvl2(Some(call), (&raw mut job).cast(), None, null_mut())
    };
    outcome
}

/// Runs `work` without the global VM lock, so it must touch no Ruby value. Interrupts are handled
/// before it starts; keep it short, and loop to wait longer.
pub fn without_gvl<T>(ruby: &Ruby, work: impl FnOnce() -> T) -> Result<T> {
    let mut work = Some(work);
    loop {
        match try_without_gvl(&mut work) {
            Some(Ok(result)) => return Ok(result),
            Some(Err(panic)) => return guarded(ruby, || resume_unwind(panic)),
            None => ruby.thread_check_ints()?,
        }
    }
}

/// As [`without_gvl`], for work that may wait for a stopped writer. An interrupt ends that wait, and
/// if it raises nothing, as a signal's handler need not, `work` runs again.
pub fn interruptibly<T>(
    ruby: &Ruby,
    mut work: impl FnMut() -> larder::Result<T>,
) -> Result<larder::Result<T>> {
    for _ in 0..INTERRUPTIBLE_TRIES {
        // SAFETY: this thread holds the lock. Being on the stack keeps its object from moving.
        let thread = unsafe { rb_sys::rb_thread_current() };
        let watched = || {
            WATCH.set(Watch::On(thread));
            let outcome = catch_unwind(AssertUnwindSafe(&mut work));
            let was_interrupted = WATCH.replace(Watch::Off) == Watch::Interrupted;
            (outcome.unwrap_or_else(|panic| resume_unwind(panic)), was_interrupted)
        };
        match without_gvl(ruby, watched)? {
            (Err(error), true) if error.kind() == ErrorKind::Timeout => ruby.thread_check_ints()?,
            (outcome, _) => return Ok(outcome),
        }
    }
    without_gvl(ruby, work)
}

/// For ending a lease or a lock, which an `ensure` does after an interrupt. It waits only a moment
/// for a stopped writer, and the engine then finishes in the background.
pub fn impatiently<T>(ruby: &Ruby, release: impl FnOnce() -> T) -> Result<T> {
    WATCH.set(Watch::Interrupted);
    let outcome = catch_unwind(AssertUnwindSafe(release));
    WATCH.set(Watch::Off);
    outcome.or_else(|panic| guarded(ruby, || resume_unwind(panic)))
}

/// The engine asks this, from any thread, while another process keeps a lock.
pub fn should_give_up() -> bool {
    // SAFETY: Ruby allows this call without the lock, and the thread is the running one.
    if matches!(WATCH.get(), Watch::On(thread) if unsafe { rb_sys::rb_thread_interrupted(thread) } != 0)
    {
        WATCH.set(Watch::Interrupted);
    }
    WATCH.get() == Watch::Interrupted
}

/// The engine calls this, from any thread, around each wait for a remote server. Nothing may be
/// raised through the engine, so with an interrupt pending the wait keeps the lock.
pub fn around_network(wait: &mut dyn FnMut()) {
    // SAFETY: the first call is allowed on any thread, and the second on one that holds the lock.
    let may_release = !IS_RELEASED.get()
        && unsafe { rb_sys::ruby_native_thread_p() != 0 && rb_sys::rb_during_gc() == 0 };
    match may_release.then(|| try_without_gvl(&mut Some(&mut *wait))).flatten() {
        Some(outcome) => outcome.unwrap_or_else(|panic| resume_unwind(panic)),
        None => wait(),
    }
}
