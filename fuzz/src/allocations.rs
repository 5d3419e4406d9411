//! Notices an input of a few kilobytes that takes a great deal of memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

const MOST_BYTES: isize = 32 << 20;

thread_local! {
    /// Bytes that this thread holds since the input began, and their peak.
    static HELD: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(bytes: isize) {
    let (held, peak) = HELD.get();
    HELD.set((held.wrapping_add(bytes), peak.max(held.wrapping_add(bytes))));
}

// SAFETY: every call goes to the system's allocator unchanged, and counting does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promise is its own.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

pub fn bounded<R>(work: impl FnOnce() -> R) -> R {
    HELD.set((0, 0));
    let (result, (_, peak)) = (work(), HELD.get());
    assert!(peak <= MOST_BYTES, "one input took {peak} bytes");
    result
}
