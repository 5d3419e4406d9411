//! Pages that a process holds with no lock while it fills them, and their recovery after its death.

use super::members::Process;
use super::segment::SEGMENT_HEADER_LEN;
use super::{Chain, Cursor, Holder, Member, PAGE_SIZE, PageId, ProcessId, Region, Urgency};
use std::sync::Arc;

/// Room for one record, as a segment of its own. Dropping it frees the pages. While it lives, the
/// process's death sends somebody to look through the page table.
pub struct Reservation {
    region: Arc<Region>,
    id: ProcessId,
    chain: Chain,
    record_len: usize,
    pages_wanted: u32,
    is_for_life: bool,
}

impl Reservation {
    pub fn new(member: Member, record_len: usize) -> Self {
        let id = u64::from(member.id.bits()) << 32;
        member.process().reserving.update(|word| id | u64::from((word as u32).wrapping_add(1)));
        let pages_wanted = (SEGMENT_HEADER_LEN + record_len).div_ceil(PAGE_SIZE) as u32;
        let (region, chain) = (member.region.share(), Chain::default());
        Self { region, id: member.id, chain, record_len, pages_wanted, is_for_life: false }
    }

    pub fn region(&self) -> &Region {
        &self.region
    }

    /// The process that holds the pages. A forked child inherits this value, but not them.
    pub fn member(&self) -> Option<Member<'_>> {
        self.region.member().filter(|member| member.id == self.id)
    }

    pub fn first_page(&self) -> PageId {
        self.chain.first
    }

    pub fn pages(&self) -> u32 {
        self.chain.pages
    }

    /// Asks for pages beyond those it has.
    pub fn want(&mut self, more_pages: u32) {
        self.pages_wanted = self.chain.pages + more_pages;
    }

    pub fn missing_pages(&self) -> u32 {
        self.pages_wanted - self.chain.pages
    }

    /// Takes what free pages there are, and answers whether that completed it.
    pub fn gather(&mut self) -> bool {
        let (missing, before) = (self.missing_pages(), self.chain.pages);
        let is_complete = self.region.extend(
            &mut self.chain,
            missing,
            Holder::Process(self.id),
            Urgency::Ordinary,
        );
        self.account(self.chain.pages - before, u32::wrapping_add);
        is_complete
    }

    fn account(&self, pages: u32, change: fn(u32, u32) -> u32) {
        self.member()
            .map(|member| member.process().reserved_pages.update(|total| change(total, pages)));
    }

    pub fn record(&self) -> Cursor {
        Cursor::at(self.chain.first as usize * PAGE_SIZE + SEGMENT_HEADER_LEN)
    }

    /// Gives the pages to `holder`, with the record's length, and leaves the reservation empty.
    pub(super) fn surrender(&mut self, holder: Holder) -> (Chain, usize) {
        self.region.hand_over(self.chain.first, Holder::Process(self.id), holder);
        self.account(self.chain.pages, u32::saturating_sub);
        (std::mem::take(&mut self.chain), self.record_len)
    }

    /// Leaves the pages to be reaped when the process has gone.
    pub(super) fn keep_for_life(mut self) {
        self.is_for_life = true;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if let Some(member) = self.member().filter(|_| !self.is_for_life) {
            self.region.release(self.region.walk(self.chain.first, Holder::Process(self.id)));
            self.account(self.chain.pages, u32::saturating_sub);
            member.process().reserving.update(|word| word.wrapping_sub(1));
        }
    }
}

impl Member<'_> {
    /// Commits more memory, if the filesystem has it.
    pub fn grow(self) {
        let _in_case_of_death = Reservation::new(self, 0);
        self.region.grow();
    }
}

impl Region {
    /// Frees what dead processes had reserved.
    pub fn reap_reservations(&self) {
        // A page of pins can wait for its slot's next holder, which spares asking about each process.
        self.used_slots()
            .iter()
            .filter(|process| process.is_writing())
            .for_each(|process| self.reap_reservations_of(process));
    }

    /// Whether a write is under way with pages of its own.
    pub fn has_reservations(&self) -> bool {
        self.used_slots().iter().any(Process::is_writing)
    }

    /// Like [`Self::reap_reservations`], with the pages of pins too.
    pub fn reap_all(&self) {
        self.used_slots().iter().for_each(|process| self.reap_reservations_of(process));
    }

    /// The pages that writes under way have taken.
    pub fn reserved_pages(&self) -> usize {
        self.used_slots()
            .iter()
            .filter(|process| process.is_writing())
            .map(|process| process.reserved_pages.get() as usize)
            .sum()
    }

    pub fn is_reserving(&self, id: ProcessId) -> bool {
        self.used_slots().iter().any(|process| reserver(process.reserving.get()) == Some(id))
    }

    pub(super) fn reap_reservations_of(&self, process: &Process) {
        let seen = process.reserving.get();
        if let Some(id) = reserver(seen).filter(|&id| !self.is_alive(id)) {
            if process.is_writing() {
                self.release_abandoned(|holder| holder == Some(Holder::Process(id)));
            } else {
                self.release_single(process.pin_page.get(), Holder::Process(id));
            }
            process.reserving.replace_if(seen, 0);
        }
    }
}

impl Process {
    /// Whether it has reserved anything besides its page of pins.
    fn is_writing(&self) -> bool {
        self.reserving.get() as u32 > u32::from(self.pin_page.get() != 0)
    }
}

fn reserver(word: u64) -> Option<ProcessId> {
    ProcessId::new((word >> 32) as u32).filter(|_| word as u32 != 0)
}
