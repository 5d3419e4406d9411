//! The table of attached processes.
//!
//! A process lives for as long as the byte of the store's file numbered by its [`ProcessId`] is
//! locked. The kernel releases that lock however the process ends, and in whichever container.

use super::Region;
use crate::os::file::{self, LockHolder};
use crate::os::fork::Unforked;
use crate::os::{Word32, Word64, shared_struct};
use crate::{Error, ErrorKind, Result};
use std::fs::File;
use std::io;
use std::num::NonZeroU32;

const SLOT_BITS: u32 = 12;
const GENERATIONS: u32 = 1 << (31 - SLOT_BITS);
pub const MAX_PROCESSES: usize = 1 << SLOT_BITS;
/// Slots probed for a dead holder before a fresh one is taken, which bounds the cost of attaching.
const PROBES: usize = 8;

/// A slot and its generation, in 31 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProcessId(NonZeroU32);

impl ProcessId {
    #[inline(always)]
    pub fn new(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits).map(Self)
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0.get()
    }

    #[inline(always)]
    fn slot(self) -> usize {
        self.bits() as usize % MAX_PROCESSES
    }
}

shared_struct! {
    #[repr(align(64))]
    pub struct Process {
        id: Word32,
        /// Where its pins go on when those below are all in use, or zero.
        pub(super) pin_page: Word32,
        /// The pages that its reservations hold.
        pub(super) reserved_pages: Word32,
        /// Set on an orderly exit: a hint that saves probing.
        vacated: Word32,
        /// The holder's id, above the number of page operations that it has under way with no lock.
        pub(super) reserving: Word64,
        /// Kept from one holder to the next, so that totals outlive processes.
        pub hits: Word64,
        pub misses: Word64,
        pub(super) pins: [Word64; 11],
    }
}

impl Process {
    pub(super) fn id(&self) -> Option<ProcessId> {
        ProcessId::new(self.id.get())
    }
}

/// A store together with this process's identity in it: what every operation starts from.
#[derive(Clone, Copy)]
pub struct Member<'r> {
    pub region: &'r Region,
    pub id: ProcessId,
}

impl<'r> Member<'r> {
    #[inline(always)]
    pub fn process(self) -> &'r Process {
        &self.region.processes()[self.id.slot()]
    }
}

impl Region {
    /// Answers `None` until [`Self::attach`], and again in a forked child.
    #[inline(always)]
    pub fn member(&self) -> Option<Member<'_>> {
        ProcessId::new(self.presence.id()).map(|id| Member { region: self, id })
    }

    pub fn is_alive(&self, id: ProcessId) -> bool {
        file::is_locked(&self.file, id.bits())
    }

    /// Every slot that has ever been held.
    pub fn used_slots(&self) -> &[Process] {
        let all = self.processes();
        &all[..all.len().min(self.header().processes_seen.get() as usize)]
    }

    pub fn live_processes(&self) -> usize {
        let holders = self.used_slots().iter().filter_map(Process::id);
        let own = self.member().map(|member| member.id);
        holders.filter(|&id| Some(id) == own || self.is_alive(id)).count()
    }

    /// Takes a slot. A named store passes `proof`, a second description of its file that is never
    /// mapped. A private store has no name to reopen, and locks as a process instead.
    pub fn attach(&self, proof: Option<File>, unforked: &Unforked) -> Result<Member<'_>> {
        self.reap_reservations();
        let (file, holder) = match &proof {
            Some(file) => (file, LockHolder::Description),
            None => (&*self.file, LockHolder::Process),
        };
        let (used, all) = (self.used_slots(), self.processes().len());
        let vacated = (0..used.len()).filter(|&slot| used[slot].vacated.get() != 0);
        let start = self.header().rotation.update(|at| at.wrapping_add(PROBES as u32)) as usize;
        let probed = (0..used.len().min(PROBES)).map(|step| (start + step) % used.len());
        for slot in vacated.chain(probed).chain(used.len()..all).chain(0..used.len()) {
            let taken = self.take_slot(slot, file, holder);
            if let Some(id) = taken.map_err(|cause| Error::system("lock the store", cause))? {
                self.presence.set(unforked, id.bits(), proof);
                return Ok(Member { region: self, id });
            }
        }
        let message = format!(
            "{all} processes already use this store, which is its limit; stores with a `size` of \
             32M or more take {MAX_PROCESSES}"
        );
        Err(Error::new(ErrorKind::System, message))
    }

    fn take_slot(
        &self,
        slot: usize,
        file: &File,
        holder: LockHolder,
    ) -> io::Result<Option<ProcessId>> {
        let process = &self.processes()[slot];
        let previous = process.id.get();
        let generation = (previous >> SLOT_BITS) % (GENERATIONS - 1) + 1;
        let id = generation << SLOT_BITS | slot as u32;
        if ProcessId::new(previous).is_some_and(|id| self.is_alive(id))
            || !holder.try_lock(file, id)?
        {
            return Ok(None);
        }
        self.header().processes_seen.update(|seen| seen.max(slot as u32 + 1));
        if !process.id.replace_if(previous, id) {
            holder.unlock(file, id);
            return Ok(None);
        }
        process.vacated.set(0);
        self.reap_reservations_of(process);
        process.reserving.set(0);
        process.pin_page.set(0);
        process.reserved_pages.set(0);
        process.pins.iter().for_each(|pin| pin.set(0));
        Ok(ProcessId::new(id))
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        if let Some(member) = self.member() {
            member.process().vacated.set(1);
            LockHolder::Process.unlock(&self.file, member.id.bits());
        }
    }
}
