//! A lock between processes that survives its holder's death.
//!
//! The word holds the holder's [`ProcessId`], and a top bit while anybody sleeps on it.

use super::{Member, ProcessId};
use crate::os::{Word32, futex, interrupt};
use std::time::{Duration, Instant};

const SLEEPERS: u32 = 1 << 31;
/// Most holds end within a microsecond, well before a sleep would begin.
const SPINS: u32 = 128;
/// Nobody wakes the sleepers of a dead holder, so they look again this often.
pub const LIVENESS_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Acquired {
    Free,
    /// What the lock guards may be half changed.
    FromTheDead,
}

#[inline(always)]
pub fn try_acquire(word: &Word32, member: Member) -> bool {
    word.replace_if(0, member.id.bits())
}

/// Answers `None` if a living holder kept the lock for all of `patience`, or until an interrupt.
#[inline(always)]
pub fn acquire(word: &Word32, member: Member, patience: Duration) -> Option<Acquired> {
    if try_acquire(word, member) { Some(Acquired::Free) } else { contend(word, member, patience) }
}

#[cold]
fn contend(word: &Word32, member: Member, patience: Duration) -> Option<Acquired> {
    for _ in 0..SPINS {
        std::hint::spin_loop();
        if word.get() == 0 && try_acquire(word, member) {
            return Some(Acquired::Free);
        }
    }
    let started = Instant::now();
    // Others may be asleep behind us, and their mark has to be passed on.
    let mine = member.id.bits() | SLEEPERS;
    loop {
        let seen = word.get();
        if !ProcessId::new(seen & !SLEEPERS).is_some_and(|holder| member.region.is_alive(holder)) {
            if word.replace_if(seen, mine) {
                return Some(if seen == 0 { Acquired::Free } else { Acquired::FromTheDead });
            }
            continue;
        }
        let left = patience.checked_sub(started.elapsed()).filter(|left| !left.is_zero())?;
        if started.elapsed() >= LIVENESS_INTERVAL && interrupt::is_pending() {
            return None;
        }
        if word.replace_if(seen, seen | SLEEPERS) {
            futex::wait(word, seen | SLEEPERS, left.min(LIVENESS_INTERVAL));
        }
    }
}

#[inline(always)]
pub fn release(word: &Word32) {
    if word.swap(0) & SLEEPERS != 0 {
        futex::wake(word, 1);
    }
}
