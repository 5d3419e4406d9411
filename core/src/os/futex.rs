//! Sleeping on a shared word. Callers recheck their condition, so outcomes are not reported.

use super::Word32;
use std::time::Duration;

/// Sleeps while `word` holds `expected`, for at most `limit`.
pub fn wait(word: &Word32, expected: u32, limit: Duration) {
    let limit =
        libc::timespec { tv_sec: limit.as_secs() as _, tv_nsec: limit.subsec_nanos().into() };
    // SAFETY: both pointers are valid during the call, and the kernel only reads them.
    unsafe {
        libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAIT, expected, &raw const limit)
    };
}

/// Wakes up to `sleepers` threads, of any process.
#[cold]
pub fn wake(word: &Word32, sleepers: i32) {
    // SAFETY: the kernel uses the address only as a key.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), libc::FUTEX_WAKE, sleepers) };
}
