//! Lets an interpreter cut short a wait for a stopped process.

use std::cell::Cell;
use std::sync::OnceLock;

static CHECK: OnceLock<fn() -> bool> = OnceLock::new();

thread_local! {
    static IS_DEFERRED: Cell<bool> = const { Cell::new(false) };
}

/// Has a thread that is kept waiting for a lock ask `is_interrupted` every 10 ms. On true, its call
/// fails as it would at `timeout`. Other locks may be held, so the check must only read a flag.
pub fn set_interrupt_check(is_interrupted: fn() -> bool) {
    let _ = CHECK.set(is_interrupted);
}

pub fn is_pending() -> bool {
    !IS_DEFERRED.get() && CHECK.get().is_some_and(|is_interrupted| is_interrupted())
}

/// For work that cannot be repeated, which an interrupt that raises nothing would lose.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    let _restore = scopeguard::guard(IS_DEFERRED.replace(true), |was| IS_DEFERRED.set(was));
    work()
}
