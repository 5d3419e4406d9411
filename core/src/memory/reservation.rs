//! Pages that a process holds with no lock while it fills them, and their recovery after its death.

use super::members::Process;
use super::segment::SEGMENT_HEADER_LEN;
use super::{Chain, Cursor, Holder, Member, PAGE_SIZE, ProcessId, Region, Urgency};

/// While this lives, the process's death sends somebody to look through the page table.
struct Reserving<'r>(Member<'r>);

impl<'r> Reserving<'r> {
    fn start(member: Member<'r>) -> Self {
        let id = u64::from(member.id.bits()) << 32;
        member.process().reserving.update(|word| id | u64::from((word as u32).wrapping_add(1)));
        Self(member)
    }
}

impl Drop for Reserving<'_> {
    fn drop(&mut self) {
        self.0.process().reserving.update(|word| word.wrapping_sub(1));
    }
}

/// Room for one large record, as a segment of its own. Dropping it frees the pages.
pub struct Reservation<'r> {
    reserving: Reserving<'r>,
    chain: Chain,
    record_len: usize,
}

impl<'r> Reservation<'r> {
    pub fn new(member: Member<'r>, record_len: usize) -> Self {
        Self { reserving: Reserving::start(member), chain: Chain::default(), record_len }
    }

    pub fn missing_pages(&self) -> u32 {
        (SEGMENT_HEADER_LEN + self.record_len).div_ceil(PAGE_SIZE) as u32 - self.chain.pages
    }

    /// Takes what free pages there are, and answers whether that completed it.
    pub fn gather(&mut self) -> bool {
        let (Member { region, id }, missing) = (self.reserving.0, self.missing_pages());
        region.extend(&mut self.chain, missing, Holder::Process(id), Urgency::Ordinary)
    }

    pub fn record(&self) -> Cursor {
        Cursor::at(self.chain.first as usize * PAGE_SIZE + SEGMENT_HEADER_LEN)
    }

    /// Gives the pages to `holder`, with the record's length, and leaves the reservation empty.
    pub(super) fn surrender(&mut self, holder: Holder) -> (Chain, usize) {
        let Member { region, id } = self.reserving.0;
        region.hand_over(self.chain.first, Holder::Process(id), holder);
        (std::mem::take(&mut self.chain), self.record_len)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let Member { region, id } = self.reserving.0;
        region.release(region.walk(self.chain.first, Holder::Process(id)));
    }
}

impl Member<'_> {
    /// Commits more memory, if the filesystem has it.
    pub fn grow(self) {
        let _reserving = Reserving::start(self);
        self.region.grow();
    }
}

impl Region {
    /// Frees what dead processes had reserved.
    pub fn reap_reservations(&self) {
        self.used_slots().iter().for_each(|process| self.reap_reservations_of(process));
    }

    pub fn is_reserving(&self, id: ProcessId) -> bool {
        self.used_slots().iter().any(|process| reserver(process.reserving.get()) == Some(id))
    }

    pub(super) fn reap_reservations_of(&self, process: &Process) {
        let seen = process.reserving.get();
        if let Some(id) = reserver(seen).filter(|&id| !self.is_alive(id)) {
            self.release_abandoned(|holder| holder == Some(Holder::Process(id)));
            process.reserving.replace_if(seen, 0);
        }
    }
}

fn reserver(word: u64) -> Option<ProcessId> {
    ProcessId::new((word >> 32) as u32).filter(|_| word as u32 != 0)
}
