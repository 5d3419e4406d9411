//! Pins: a reader's notice that a segment must not be reused. They are hazard pointers.
//!
//! The reader pins, then checks that its record is still published. The writer unpublishes, then
//! looks for pins. With a fence on each side, at least one of them sees the other.

use super::members::Process;
use super::{Holder, Member, PAGE_SIZE, PageId, ProcessId, Region, Reservation, Setback, Step};
use crate::os::{Word64, fence};
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// Pins in a process's slot that outlasting pins leave to reads, which cannot wait for memory.
const KEPT_FOR_READS: usize = 4;

type PinPage = [Word64; PAGE_SIZE / size_of::<Word64>()];

/// One of the process's pin words, `id:32 | segment:32`, until dropped.
pub struct Pin {
    region: Arc<Region>,
    id: ProcessId,
    /// Among the slot's words, and then its page's.
    position: usize,
    segment: PageId,
}

impl Pin {
    /// For the length of one read. Answers `None` while other threads use every pin.
    pub fn brief(member: Member) -> Option<Self> {
        Self::among(member, &member.process().pins, 0)
    }

    /// For as long as the caller likes. The process gets a page for them when its slot is full,
    /// and `None` when that is.
    pub fn lasting(member: Member) -> Step<Option<Self>> {
        let process = member.process();
        if let Some(pin) = Self::among(member, &process.pins[KEPT_FOR_READS..], KEPT_FOR_READS) {
            return Ok(Some(pin));
        }
        if process.pin_page.get() == 0 {
            let mut reservation = Reservation::new(member, 0);
            if !reservation.gather() {
                return Err(Setback::NeedsPages(1));
            }
            let page: &PinPage =
                member.region.get(reservation.first_page() as usize * PAGE_SIZE)?;
            page.iter().for_each(|word| word.set(0));
            if process.pin_page.replace_if(0, reservation.first_page()) {
                reservation.keep_for_life();
            }
        }
        Ok(Self::among(member, member.region.pin_page(process), process.pins.len()))
    }

    fn among(member: Member, words: &[Word64], first_position: usize) -> Option<Self> {
        let idle = u64::from(member.id.bits()) << 32;
        let position = first_position
            + words.iter().position(|word| word.get() == 0 && word.replace_if(0, idle))?;

        Some(Self { region: member.region.share(), id: member.id, position, segment: 0 })
    }

    #[inline(always)]
    pub fn region(&self) -> &Region {
        &self.region
    }

    #[inline(always)]
    pub fn segment(&self) -> PageId {
        self.segment
    }

    /// The process that it protects. A forked child inherits this value, but not the pin.
    #[inline]
    pub fn member(&self) -> Option<Member<'_>> {
        self.region.member().filter(|member| member.id == self.id)
    }

    fn word(&self) -> Option<&Word64> {
        let process = self.member()?.process();
        let in_page = || self.region.pin_page(process).get(self.position - process.pins.len());
        process.pins.get(self.position).or_else(in_page)
    }

    /// Protects the records of `segment` that are seen published from now on.
    pub fn move_to(&mut self, segment: PageId) {
        self.segment = segment;
        self.word().map(|word| word.swap(u64::from(self.id.bits()) << 32 | u64::from(segment)));
        fence(Ordering::SeqCst);
        if let Some(page) =
            self.region.page(segment).ok().filter(|page| page.maybe_pinned.get() == 0)
        {
            page.maybe_pinned.set(1);
            fence(Ordering::SeqCst);
        }
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        self.word().inspect(|word| word.set(0));
    }
}

impl Region {
    fn pin_page(&self, process: &Process) -> &[Word64] {
        let page = process.pin_page.get();
        let is_theirs = page != 0 && self.holder(page) == process.id().map(Holder::Process);
        self.get::<PinPage>(page as usize * PAGE_SIZE)
            .ok()
            .filter(|_| is_theirs)
            .map_or(&[], |words| words)
    }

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

    /// The segments that living processes have pinned, of those that `matter`.
    pub(super) fn live_pins(
        &self,
        matter: impl Fn(PageId) -> bool,
    ) -> impl Iterator<Item = PageId> {
        fence(Ordering::SeqCst);
        let words = self
            .used_slots()
            .iter()
            .flat_map(|process| process.pins.iter().chain(self.pin_page(process)));
        words.map(Word64::get).filter_map(move |pin| {
            let holder = ProcessId::new((pin >> 32) as u32).filter(|_| matter(pin as u32))?;
            self.is_alive(holder).then_some(pin as u32)
        })
    }
}
