//! The regions that an attachment has left, until their kept data is carried over and their memory
//! is given up.

use super::kept::{KeeperOf, Kind};
use super::turn::Turn;
use crate::memory::{Fate, Member, Region};
use crate::os::clock;
use crate::os::fork::Unforked;
use crate::table::{Clock, Table};
use crate::{Error, ErrorKind, Result};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A superseded store stays mapped this long, for calls that other threads have under way.
const GRACE_S: u64 = 3;

struct Predecessor {
    region: Arc<Region>,
    left_at_s: u64,
    is_carried: bool,
    keeper_of: KeeperOf,
    /// Why it was not carried at the first try.
    fault: Option<Error>,
}

#[derive(Default)]
pub struct Predecessors {
    regions: Mutex<Vec<Predecessor>>,
    /// Until this is cleared, the current region may lack kept data that it is about to get.
    is_carrying: AtomicBool,
    has_unreported_fault: AtomicBool,
}

impl Predecessors {
    fn regions(&self, _: &Unforked) -> MutexGuard<'_, Vec<Predecessor>> {
        self.regions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(
        &self,
        region: Arc<Region>,
        successor: &Region,
        keeper_of: KeeperOf,
        unforked: &Unforked,
    ) {
        let header = region.header();
        // The lineage speaks for a process that died between naming a successor and saying so.
        let is_carried = header.has_met(Fate::Destroyed)
            || header.carried_kinds.get() == u32::MAX
            || header.lineage.get() == successor.header().lineage.get();
        self.regions(unforked).push(Predecessor {
            region,
            left_at_s: clock::now_s(),
            is_carried,
            keeper_of,
            fault: None,
        });
        self.is_carrying.fetch_or(!is_carried, Ordering::Release);
    }

    #[inline]
    pub fn is_carrying(&self) -> bool {
        self.is_carrying.load(Ordering::Acquire)
    }

    /// Copies what has not been copied yet, waiting up to `patience` for others who are at it.
    pub fn carry_to(&self, successor: Member, patience: &Duration) -> Result<()> {
        let mut uncarried = Vec::new();
        let unforked = Unforked::enter();
        for old in self.regions(&unforked).iter().filter(|old| !old.is_carried) {
            let member =
                old.region.member().map_or_else(|| old.region.attach(None, &unforked), Ok)?;
            uncarried.push((Arc::clone(&old.region), member.id, old.keeper_of));
        }
        let known = self.regions(&unforked).len();
        drop(unforked);

        // A successor that is itself being replaced would lose what arrives now.
        let _turn = (!uncarried.is_empty()).then(|| Turn::take(successor, patience)).transpose()?;
        if successor.region.header().is_frozen() {
            return Ok(());
        }
        for (region, id, keeper_of) in uncarried {
            let outcome = merge(Member { region: &region, id }, successor, keeper_of, patience);
            if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Timeout) {
                return outcome;
            }
            self.note(&region, outcome);
        }
        let unforked = Unforked::enter();
        if self.regions(&unforked).len() <= known {
            self.is_carrying.store(false, Ordering::Release);
        }
        Ok(())
    }

    /// What does not fit is tried again each second, and must not hold up the rest.
    fn note(&self, region: &Arc<Region>, merged: Result<()>) {
        let unforked = Unforked::enter();
        for old in self.regions(&unforked).iter_mut().filter(|old| Arc::ptr_eq(&old.region, region))
        {
            old.is_carried |= merged.is_ok();
            if !old.is_carried && old.fault.is_none() {
                old.fault = merged.clone().err();
                self.has_unreported_fault.store(true, Ordering::Release);
            }
        }
    }

    /// Fails, once, if some kept data has had to stay behind. Failing every time would also take
    /// away all that did arrive.
    #[inline(always)]
    pub fn report_fault(&self) -> Result<()> {
        if self.has_unreported_fault.load(Ordering::Acquire) { self.take_fault() } else { Ok(()) }
    }

    #[cold]
    fn take_fault(&self) -> Result<()> {
        let unforked = Unforked::enter();
        let (regions, is_new) =
            (self.regions(&unforked), self.has_unreported_fault.swap(false, Ordering::AcqRel));
        let mut faults = regions.iter().filter(|old| !old.is_carried).flat_map(|old| &old.fault);
        let Some(fault) = faults.next_back().filter(|_| is_new) else { return Ok(()) };
        let message = format!(
            "the store's file was removed, and some of its kept data has not reached the new one. \
             This process holds it and tries again each second, so do not restart it before you \
             have made room, or run `larder resize`. The cause: {fault}"
        );
        Err(Error::new(fault.kind(), message))
    }

    /// Gives up the regions that nothing needs any more, and answers whether any are left.
    pub fn let_go(&self, unforked: &Unforked) -> bool {
        let mut regions = self.regions(unforked);
        // Two references are the attachment's own; any other is a pin or a reservation.
        let is_done = |old: &mut Predecessor| {
            old.is_carried
                && clock::now_s().abs_diff(old.left_at_s) >= GRACE_S
                && Arc::strong_count(&old.region) == 2
        };
        regions.extract_if(.., is_done).for_each(|old| old.region.hollow(unforked));
        !regions.is_empty()
    }
}

/// Gives `to` each kind of kept data that `from`, which is superseded, has not given yet.
fn merge(from: Member, to: Member, keeper_of: KeeperOf, timeout: &Duration) -> Result<()> {
    let (_turn, carried) = (Turn::take(from, timeout)?, &from.region.header().carried_kinds);
    let [from, to] = [from, to].map(|member| Table { member, clock: Clock::default(), timeout });
    let (mut outcome, before) = (Ok(()), carried.get());
    for &kind in Kind::ALL.iter().filter(|&&kind| carried.get() & 1 << kind as u32 == 0) {
        match keeper_of(kind).merge(from, to) {
            Ok(()) => _ = carried.update(|kinds| kinds | 1 << kind as u32),
            Err(error) if error.kind() == ErrorKind::Timeout => return Err(error),
            Err(error) => outcome = Err(error),
        }
    }
    if outcome.is_ok() && carried.get() != before {
        to.member.region.header().is_restored.set(1);
    }
    outcome
}
