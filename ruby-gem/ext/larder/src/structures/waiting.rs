//! Blocking commands. A step runs under the global VM lock and a sleep takes nothing from the
//! store, so an interrupt never finds an element on its way to the caller.

use crate::Result;
use larder::structures::{Interrupter, Wait};
use magnus::prelude::*;
use magnus::{RClass, Ruby, Value};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

/// A scheduler cannot be woken by the store, so its fibers poll.
const POLL_SECONDS: f64 = 0.002;

/// Steps until the reply is ready. Answers false if `patience` runs out first.
#[inline(always)]
pub fn finish(
    ruby: &Ruby,
    patience: Option<Duration>,
    mut step: impl FnMut(&mut Wait) -> Result<bool>,
) -> Result<bool> {
    let mut wait = Wait::new();
    if step(&mut wait)? { Ok(true) } else { block(ruby, patience, &mut wait, &mut step) }
}

#[cold]
fn block(
    ruby: &Ruby,
    patience: Option<Duration>,
    wait: &mut Wait,
    step: &mut dyn FnMut(&mut Wait) -> Result<bool>,
) -> Result<bool> {
    let started = Instant::now();
    let fiber = ruby.class_object().const_get::<_, RClass>("Fiber")?;
    let is_scheduled = !fiber.funcall::<_, _, Value>("current_scheduler", ())?.is_nil();
    while let Some(left) = patience.unwrap_or(Duration::MAX).checked_sub(started.elapsed()) {
        if is_scheduled {
            ruby.module_kernel().funcall::<_, _, Value>("sleep", (POLL_SECONDS,))?;
        } else {
            sleep(wait, left);
        }
        ruby.thread_check_ints()?;
        if step(wait)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Sleeps without the global VM lock, until the store or Ruby wakes the thread.
fn sleep(wait: &mut Wait, longest: Duration) {
    unsafe extern "C" fn call(job: *mut c_void) -> *mut c_void {
        // SAFETY: `job` points to the pair below, which outlives this call.
        let (wait, longest) = unsafe { &mut *job.cast::<(&mut Wait, Duration)>() };
        _ = catch_unwind(AssertUnwindSafe(|| wait.sleep_at_most(*longest)));
        null_mut()
    }

    unsafe extern "C" fn unblock(interrupter: *mut c_void) {
        // SAFETY: Ruby calls this only during `rb_nogvl`, which the interrupter outlives.
        unsafe { &*interrupter.cast::<Interrupter>() }.interrupt();
    }

    let (mut interrupter, mut job) = (wait.interrupter(), (wait, longest));
    let flags = rb_sys::RB_NOGVL_INTR_FAIL | rb_sys::RB_NOGVL_UBF_ASYNC_SAFE;
    // SAFETY: neither function touches Ruby or unwinds, and `interrupt` may run in a signal
    // handler. With the first flag, this never raises.
    unsafe {
        let (job, interrupter) = ((&raw mut job).cast(), (&raw mut interrupter).cast());
        rb_sys::rb_nogvl(Some(call), job, Some(unblock), interrupter, flags as _);
    }
}
