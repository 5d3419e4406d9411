//! The layouts that this release can read: its own, and the older ones that it upgrades.

use super::PAGE_SIZE;

const CURRENT: u32 = 1;

/// Differs from [`CURRENT`] in where every table lies, so that taking one for the other fails.
#[cfg(test)]
pub const OLDER_FOR_TESTS: u32 = 0;

#[cfg(test)]
thread_local! {
    /// Lets a test act as an earlier release.
    pub static PRETENDED: std::cell::Cell<u32> = const { std::cell::Cell::new(CURRENT) };
}

/// The version of the stores that this release makes and uses.
pub fn own() -> u32 {
    #[cfg(test)]
    return PRETENDED.get();
    #[cfg(not(test))]
    CURRENT
}

/// Where a layout's tables start, if this release knows it.
pub(super) fn tables_offset(version: u32) -> Option<usize> {
    match version {
        _ if version > own() => None,
        CURRENT => Some(PAGE_SIZE),
        #[cfg(test)]
        OLDER_FOR_TESTS => Some(2 * PAGE_SIZE),
        _ => None,
    }
}
