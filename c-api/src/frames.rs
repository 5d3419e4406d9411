//! The computations under way in each thread, whose frames collect what is read inside them.

use larder::{Frame, Owner};
use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// Spares a program that never computes the cost of a thread's variable in a shared library.
static IS_USED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The innermost last. A frame ends with its computation, on whichever thread that is freed.
    static FRAMES: RefCell<Vec<Weak<Frame>>> = const { RefCell::new(Vec::new()) };
    static OWNER: Owner = Owner::unique();
}

/// Who holds this thread's leases, so that a nested call does not wait for itself.
pub fn owner() -> Owner {
    OWNER.try_with(|owner| *owner).unwrap_or_else(|_| Owner::unique())
}

/// This thread's innermost frame.
#[inline(always)]
pub fn current() -> Option<Arc<Frame>> {
    if IS_USED.load(Relaxed) { innermost() } else { None }
}

#[inline(never)]
fn innermost() -> Option<Arc<Frame>> {
    let find = |frames: &RefCell<Vec<Weak<Frame>>>| {
        let mut frames = frames.borrow_mut();
        while frames.pop_if(|frame| frame.strong_count() == 0).is_some() {}
        frames.last()?.upgrade()
    };
    FRAMES.try_with(find).ok().flatten()
}

/// Makes `frame` this thread's innermost until it is dropped.
pub fn enter(frame: Frame) -> Arc<Frame> {
    let frame = Arc::new(frame);
    IS_USED.store(true, Relaxed);
    FRAMES.with_borrow_mut(|frames| {
        // Computations that overlap do not end in the reverse of the order in which they began.
        frames.retain(|frame| frame.strong_count() > 0);
        frames.push(Arc::downgrade(&frame));
    });
    frame
}
