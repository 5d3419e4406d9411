//! The regions that an attachment has left, until their kept data is carried over and their memory
//! is given up.

use crate::memory::{Fate, Member, Region};
use crate::os::clock;
use crate::os::fork::Unforked;
use crate::{ErrorKind, Result, volumes};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A superseded store stays mapped this long, for calls that other threads have under way.
const GRACE_S: u64 = 3;

struct Predecessor {
    region: Arc<Region>,
    left_at_s: u64,
    is_carried: bool,
}

#[derive(Default)]
pub struct Predecessors {
    regions: Mutex<Vec<Predecessor>>,
    /// Until this is cleared, the current region may lack volumes that it is about to get.
    is_carrying: AtomicBool,
}

impl Predecessors {
    fn regions(&self, _: &Unforked) -> MutexGuard<'_, Vec<Predecessor>> {
        self.regions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, region: Arc<Region>, unforked: &Unforked) {
        let is_carried = region.header().has_met(Fate::Destroyed);
        self.regions(unforked).push(Predecessor { region, left_at_s: clock::now_s(), is_carried });
        self.is_carrying.store(true, Ordering::Release);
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
            uncarried.push((Arc::clone(&old.region), member.id));
        }
        let known = self.regions(&unforked).len();
        drop(unforked);

        for (region, id) in uncarried {
            match volumes::carry_over(Member { region: &region, id }, successor, patience) {
                Err(error) if error.kind() == ErrorKind::Timeout => return Err(error),
                // What does not fit is tried again each second, and must not hold up the rest.
                Err(_) => {}
                Ok(()) => {
                    let unforked = Unforked::enter();
                    let mut regions = self.regions(&unforked);
                    regions
                        .iter_mut()
                        .for_each(|old| old.is_carried |= Arc::ptr_eq(&old.region, &region));
                }
            }
        }
        let unforked = Unforked::enter();
        if self.regions(&unforked).len() <= known {
            self.is_carrying.store(false, Ordering::Release);
        }
        Ok(())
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
