//! Lets an interpreter cut short a wait for a stopped process.

use std::sync::OnceLock;

static CHECK: OnceLock<fn() -> bool> = OnceLock::new();

/// Has a thread that is kept waiting for a lock ask `is_interrupted` every 10 ms. On true, its call
/// fails as it would at `timeout`. Other locks may be held, so the check must only read a flag.
pub fn set_interrupt_check(is_interrupted: fn() -> bool) {
    let _ = CHECK.set(is_interrupted);
}

pub fn is_pending() -> bool {
    CHECK.get().is_some_and(|is_interrupted| is_interrupted())
}
