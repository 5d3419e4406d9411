//! Words that count the keys created, by hash. Blocking pops sleep on them, since they only ever
//! wait for a key that does not exist.
//!
//! `WATCH` must notice a key that came and went. It lays a *claim* to the key's hash, which creating
//! the key wipes out. Only if another watcher's claim has displaced it does it go by the bell, which
//! other keys ring too.

use super::Heap;
use crate::memory::Region;
use crate::os::{Word32, Word64, futex, shared_struct};
use std::time::Duration;

const BELLS: usize = 112;
const CLAIMS: usize = 64;
/// A claim is `hash:42 | creations:22`, so that one laid after a creation differs from one before.
const CREATIONS_BITS: u32 = 22;
const CLAIMED_HASH_SHIFT: u32 = 11;
/// Somebody sleeps on this bell.
const SLEEPERS: u32 = 1;
/// Somebody who waits for several keys sleeps on the common bell, which is the last.
const RELAY: u32 = 2;
const RING: u32 = 4;

shared_struct! {
    pub struct Bells {
        claims: [Word64; CLAIMS],
        words: [Word32; BELLS + 1],
    }
}

/// What shows later that a key has stayed missing.
#[derive(Clone, Copy, Debug)]
pub struct Absence {
    claim: u64,
    creations: u32,
}

fn is_claim_to(claim: u64, hash: u64) -> bool {
    claim >> CREATIONS_BITS == hash >> CLAIMED_HASH_SHIFT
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
    fn creations(&self, hash: u64) -> u32 {
        self.bell(hash as usize % BELLS).get() % DISTURBANCE / RING
    }

    fn claim_for(&self, hash: u64) -> &Word64 {
        &self.state.bells.claims[hash as usize % CLAIMS]
    }

    pub fn watch_missing(&self, hash: u64) -> Absence {
        let (claim, creations) = (self.claim_for(hash), self.creations(hash));
        if !is_claim_to(claim.get(), hash) {
            claim.set(hash >> CLAIMED_HASH_SHIFT << CREATIONS_BITS | u64::from(creations));
        }
        Absence { claim: claim.get(), creations }
    }

    pub fn has_stayed_missing(&self, hash: u64, since: Absence) -> bool {
        self.claim_for(hash).get() == since.claim || self.creations(hash) == since.creations
    }

    /// Tells of a new key. This comes before the commit, so that no death can leave a key there
    /// and its waiters asleep.
    #[inline]
    pub fn ring(&self, hash: u64) {
        if is_claim_to(self.claim_for(hash).get(), hash) {
            self.claim_for(hash).set(0);
        }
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
