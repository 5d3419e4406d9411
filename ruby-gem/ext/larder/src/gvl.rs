//! Lets other Ruby threads run while the engine works or sleeps.

use crate::Result;
use crate::error::guarded;
use magnus::Ruby;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;

/// Runs `work` without the global VM lock, so it must touch no Ruby value. Interrupts are handled
/// before it starts; keep it short, and loop to wait longer.
pub fn without_gvl<T>(ruby: &Ruby, work: impl FnOnce() -> T) -> Result<T> {
    unsafe extern "C" fn call(job: *mut c_void) -> *mut c_void {
        // SAFETY: `job` points to the reference below, which outlives this call.
        let job = unsafe { &mut *job.cast::<&mut dyn FnMut()>() };
        job();
        null_mut()
    }

    let (mut work, mut outcome) = (Some(work), None);
    loop {
        let mut job: &mut dyn FnMut() =
            &mut || outcome = work.take().map(|work| catch_unwind(AssertUnwindSafe(work)));
        // SAFETY: `job` cannot unwind, and this variant never raises: with an interrupt pending, it
        // returns without calling.
        unsafe {
            rb_sys::rb_thread_call_without_gvl2(Some(call), (&raw mut job).cast(), None, null_mut())
        };
        match outcome.take() {
            Some(Ok(result)) => return Ok(result),
            Some(Err(panic)) => return guarded(ruby, || resume_unwind(panic)),
            None => ruby.thread_check_ints()?,
        }
    }
}
