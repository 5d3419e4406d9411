//! How often this process has read each value that has no image.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// An image costs about as much as three or four ordinary reads, so a value that is replaced just
/// after getting one has wasted at most half again.
const READS_BEFORE_BUILDING: u64 = 8;
const COUNT_MASK: u64 = (1 << 24) - 1;

/// Each entry is `fingerprint:40 | reads:24`. Values that collide only delay each other.
pub struct Interest([AtomicU64; 2048]);

impl Default for Interest {
    fn default() -> Self {
        Self([const { AtomicU64::new(0) }; _])
    }
}

impl Interest {
    /// Counts a read, and answers whether to build now. If that leaves no lasting image, for want
    /// of room or because the value holds objects, the tries come at doubling intervals.
    pub fn note(&self, fingerprint: u64) -> bool {
        let entry = &self.0[fingerprint as usize % self.0.len()];
        let (seen, tag) = (entry.load(Relaxed), fingerprint & !COUNT_MASK);
        let reads = if seen & !COUNT_MASK == tag { (seen + 1) & COUNT_MASK } else { 1 };
        entry.store(tag | reads, Relaxed);
        reads >= READS_BEFORE_BUILDING && (reads.is_power_of_two() || reads.is_multiple_of(1024))
    }
}
