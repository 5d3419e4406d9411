//! Words that count the keys created, by hash. Blocking pops sleep on them, since they only ever
//! wait for a key that does not exist; `WATCH` reads them to notice a key that came and went.

use super::Heap;
use crate::memory::Region;
use crate::os::{Word32, futex, shared_struct};
use std::time::Duration;

const BELLS: usize = 256;
/// Somebody sleeps on this bell.
const SLEEPERS: u32 = 1;
/// Somebody who waits for several keys sleeps on the common bell, which is the last.
const RELAY: u32 = 2;
const RING: u32 = 4;

shared_struct! {
    pub struct Bells {
        words: [Word32; BELLS + 1],
    }
}

/// A bell, and how it stood when the sleeper last looked at its keys.
#[derive(Clone, Copy)]
pub struct Bell {
    index: usize,
    seen: u32,
}

impl Bell {
    fn word(self, region: &Region) -> &Word32 {
        &region.header().heap.bells.words[self.index]
    }

    pub fn sleep(self, region: &Region, limit: Duration) {
        futex::wait(self.word(region), self.seen, limit);
    }

    /// Ends a sleep, even one that is about to begin. Others on the bell just look again.
    pub fn disturb(self, region: &Region) {
        self.word(region).update(|word| word.wrapping_add(DISTURBANCE));
        futex::wake(self.word(region), i32::MAX);
    }
}

/// Counted in the top byte, apart from the keys.
const DISTURBANCE: u32 = 1 << 24;

impl Heap<'_> {
    fn bell(&self, index: usize) -> &Word32 {
        &self.state.bells.words[index]
    }

    /// Changes whenever a key with this hash is created.
    pub fn creations(&self, hash: u64) -> u32 {
        self.bell(hash as usize % BELLS).get() % DISTURBANCE / RING
    }

    /// Tells of a new key. This comes before the commit, so that no death can leave a key there
    /// and its waiters asleep.
    #[inline]
    pub fn ring(&self, hash: u64) {
        if self.ring_bell(hash as usize % BELLS) & RELAY != 0 {
            self.ring_bell(BELLS);
            self.bell(hash as usize % BELLS).update(|word| word & !RELAY);
        }
    }

    fn ring_bell(&self, index: usize) -> u32 {
        let bell = self.bell(index);
        let before = bell.update(|word| word.wrapping_add(RING));
        if before & SLEEPERS != 0 {
            futex::wake(bell, i32::MAX);
            bell.update(|word| word & !SLEEPERS);
        }
        before
    }

    /// Asks to be woken when a key with one of these hashes is created.
    pub fn listen(&self, hashes: &[u64]) -> Bell {
        let index = match hashes {
            [only] => *only as usize % BELLS,
            _ => {
                for &hash in hashes {
                    self.bell(hash as usize % BELLS).update(|word| word | RELAY);
                }
                BELLS
            }
        };
        Bell { index, seen: self.bell(index).update(|word| word | SLEEPERS) | SLEEPERS }
    }
}
