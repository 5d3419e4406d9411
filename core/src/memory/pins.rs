//! Pins: a reader's notice that a segment must not be reused. They are hazard pointers.
//!
//! The reader pins, then checks that its record is still published. The writer unpublishes, then
//! looks for pins. With a fence on each side, at least one of them sees the other.

use super::{Member, PageId, ProcessId, Region};
use crate::os::Word64;
use std::sync::atomic::{Ordering, fence};

/// One of the process's pin words, `id:32 | segment:32`, until dropped.
pub struct Pin<'r> {
    member: Member<'r>,
    word: &'r Word64,
}

impl<'r> Pin<'r> {
    /// Answers `None` while other threads use all of the process's pins.
    pub fn new(member: Member<'r>) -> Option<Self> {
        let idle = u64::from(member.id.bits()) << 32;
        let word = member.process().pins.iter().find(|word| word.replace_if(0, idle))?;
        Some(Self { member, word })
    }

    pub fn holds(&self, segment: PageId) -> bool {
        self.word.get() as u32 == segment
    }

    /// Protects the records of `segment` that are seen published from now on.
    pub fn move_to(&mut self, segment: PageId) {
        self.word.swap(u64::from(self.member.id.bits()) << 32 | u64::from(segment));
        if let Ok(page) = self.member.region.page(segment) {
            page.maybe_pinned.swap(1);
        }
        fence(Ordering::SeqCst);
    }
}

impl Drop for Pin<'_> {
    fn drop(&mut self) {
        self.word.set(0);
    }
}

impl Region {
    /// The caller holds the lock of the segment's shard.
    pub(super) fn is_pinned(&self, segment: PageId) -> bool {
        let Ok(page) = self.page(segment) else { return false };
        fence(Ordering::SeqCst);
        // Cleared before the search, so that a pin which the search misses sets it again.
        if page.maybe_pinned.get() == 0 || page.maybe_pinned.swap(0) == 0 {
            return false;
        }
        let pinned = self.live_pins(|pinned| pinned == segment).next().is_some();
        if pinned {
            page.maybe_pinned.set(1);
        }
        pinned
    }

    /// The pinned segments that `matter`. Such pins of dead processes are removed on the way.
    pub(super) fn live_pins(
        &self,
        matter: impl Fn(PageId) -> bool,
    ) -> impl Iterator<Item = PageId> {
        fence(Ordering::SeqCst);
        self.used_slots().iter().flat_map(|process| &process.pins).filter_map(move |word| {
            let pin = word.get();
            let holder = ProcessId::new((pin >> 32) as u32).filter(|_| matter(pin as u32))?;
            if self.is_alive(holder) {
                return Some(pin as u32);
            }
            word.replace_if(pin, 0);
            None
        })
    }
}
