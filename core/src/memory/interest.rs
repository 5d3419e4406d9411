//! How often this process has read each value that has no image.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// An image costs about as much as three or four ordinary reads, so a value that is replaced just
/// after getting one has wasted at most half again.
const READS_BEFORE_BUILDING: u64 = 8;
const COUNT_MASK: u64 = (1 << 24) - 1;

const WAYS: usize = 8;

/// Each entry is `fingerprint:40 | reads:24`. A newcomer replaces any one of its set, so values
/// that collide soon settle side by side.
pub struct Interest {
    sets: [[AtomicU64; WAYS]; 512],
    turn: AtomicUsize,
}

impl Default for Interest {
    fn default() -> Self {
        Self { sets: [const { [const { AtomicU64::new(0) }; _] }; _], turn: AtomicUsize::new(0) }
    }
}

impl Interest {
    /// Counts a read, and answers whether to build now. If that leaves no lasting image, for want
    /// of room or because the value holds objects, the tries come at doubling intervals.
    pub fn note(&self, fingerprint: u64) -> bool {
        let (set, tag) =
            (&self.sets[fingerprint as usize % self.sets.len()], fingerprint & !COUNT_MASK);
        let entry = set
            .iter()
            .find(|entry| entry.load(Relaxed) & !COUNT_MASK == tag)
            .unwrap_or_else(|| {
                // Scrambled, so that no pattern of reads keeps landing on one entry.
                let turn = self.turn.fetch_add(1, Relaxed).to_le_bytes();
                &set[rapidhash::v3::rapidhash_v3(&turn) as usize % WAYS]
            });
        let seen = entry.load(Relaxed);
        let reads = if seen & !COUNT_MASK == tag { (seen + 1) & COUNT_MASK } else { 1 };
        entry.store(tag | reads, Relaxed);
        reads >= READS_BEFORE_BUILDING && (reads.is_power_of_two() || reads.is_multiple_of(1024))
    }
}

#[cfg(test)]
mod tests {
    use super::Interest;

    #[test]
    fn values_that_collide_and_are_read_in_turn_all_become_wanted() {
        let (interest, mut wanted) = (Interest::default(), [false; 4]);
        for _ in 0..30 {
            (1..).zip(&mut wanted).for_each(|(n, wanted)| *wanted |= interest.note(n << 32));
        }
        assert_eq!(wanted, [true; 4]);
    }
}
