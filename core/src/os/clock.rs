//! The coarse real-time clock: a few nanoseconds to read, and the same in every process.

/// Milliseconds since the Unix epoch, advancing once per kernel tick.
#[inline(always)]
pub fn now_ms() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid destination, and this clock always exists.
    unsafe { libc::clock_gettime(super::system::COARSE_CLOCK, &raw mut time) };
    time.tv_sec as u64 * 1000 + u64::from(time.tv_nsec as u32 / 1_000_000)
}

/// The same clock in whole seconds, which is cheaper still.
#[inline(always)]
pub fn now_s() -> u64 {
    // SAFETY: a null destination is allowed.
    unsafe { libc::time(std::ptr::null_mut()) as u64 }
}
