//! This process's projections of segments, kept from one use to the next.

use super::{Checked, Damaged, PAGE_SIZE, Pin, Region};
use crate::os::Projection;
use crate::os::fork::Unforked;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Each run of adjacent pages is one of the 65,530 mappings that Linux allows a process by default.
const MAX_RUNS: usize = 16_384;
const MAX_PROJECTIONS: usize = 4096;

struct Known {
    stamp: u64,
    runs: usize,
    projection: Arc<Projection>,
}

impl Known {
    fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.projection) > 1
    }
}

/// By address, which puts the oldest first. An unused one may show pages that have been reused,
/// which nobody then looks at.
#[derive(Default)]
struct Mapped {
    known: BTreeMap<usize, Known>,
    runs: usize,
}

impl Mapped {
    fn remove_if(&mut self, mut is_unwanted: impl FnMut(&Known) -> bool) {
        let unwanted =
            self.known.iter().filter(|(_, known)| !known.is_in_use() && is_unwanted(known));
        for address in unwanted.map(|(&address, _)| address).collect::<Vec<_>>() {
            let Some(known) = self.known.remove(&address) else { continue };
            // Another thread's image set may take it up again at any moment.
            match Arc::try_unwrap(known.projection) {
                Ok(_) => self.runs -= known.runs,
                Err(projection) => drop(self.known.insert(address, Known { projection, ..known })),
            }
        }
    }

    /// Whether one more fits, after unmapping the older half of the unused ones if need be.
    fn make_room(&mut self, runs: usize) -> bool {
        if self.runs + runs > MAX_RUNS || self.known.len() >= MAX_PROJECTIONS {
            let mut older = 0..self.known.len().div_ceil(2);
            self.remove_if(|_| older.next().is_some());
        }
        self.runs + runs <= MAX_RUNS
    }
}

/// The projections of one region.
#[derive(Default)]
pub struct Projections(Mutex<Mapped>);

impl Projections {
    fn mapped(&self, _: &Unforked) -> MutexGuard<'_, Mapped> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A child has none of its parent's pins, so what is in use must stop depending on them.
    pub(super) fn make_private(&self, unforked: &Unforked) {
        let mapped = self.mapped(unforked);
        let shared = mapped
            .known
            .values()
            .filter(|known| known.is_in_use() && !known.projection.is_private());
        shared.for_each(|known| known.projection.make_private());
    }

    /// Unmaps those that are not in use and are `unwanted`.
    pub fn drop_unused(&self, unforked: &Unforked, unwanted: impl Fn(&Projection) -> bool) {
        self.mapped(unforked).remove_if(|known| unwanted(&known.projection));
    }
}

impl Pin {
    /// Shows `len` bytes of the pinned segment, from its second page on, at `address`. `stamp`
    /// tells it from segments that had the address before.
    pub fn project(
        &self,
        stamp: u64,
        address: usize,
        len: usize,
        is_writable: bool,
    ) -> Checked<Option<Arc<Projection>>> {
        let (region, unforked) = (self.region(), Unforked::enter());
        let mut mapped = region.projections.mapped(&unforked);
        if let Some(known) = mapped.known.get(&address) {
            return Ok((known.stamp == stamp).then(|| Arc::clone(&known.projection)));
        }
        let runs = self.runs(region, len.div_ceil(PAGE_SIZE))?;
        let project = || Projection::new(&region.file, address, &runs, is_writable);
        let projection = mapped.make_room(runs.len()).then(project).flatten().map(Arc::new);
        if let Some(projection) = projection.clone() {
            mapped.runs += runs.len();
            mapped.known.insert(address, Known { stamp, runs: runs.len(), projection });
        }
        Ok(projection)
    }

    fn runs(&self, region: &Region, pages: usize) -> Checked<Vec<Range<usize>>> {
        let (holder, mut runs) =
            (region.holder(self.segment()).ok_or(Damaged)?, Vec::<Range<usize>>::new());
        for start in region
            .walk(self.segment(), holder)
            .skip(1)
            .take(pages)
            .map(|page| page as usize * PAGE_SIZE)
        {
            match runs.last_mut() {
                Some(run) if run.end == start => run.end += PAGE_SIZE,
                _ => runs.push(start..start + PAGE_SIZE),
            }
        }
        if runs.iter().map(Range::len).sum::<usize>() == pages * PAGE_SIZE {
            Ok(runs)
        } else {
            Err(Damaged)
        }
    }
}
