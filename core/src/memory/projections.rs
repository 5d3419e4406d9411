//! This process's projections of segments, kept from one use to the next.

use super::{Checked, Damaged, PAGE_SIZE, Pin, Region};
use crate::os::Projection;
use crate::os::fork::Unforked;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Each run of adjacent pages is one of the 65,530 mappings that Linux allows a process by default.
const MAX_RUNS: usize = 16_384;
const MAX_PROJECTIONS: usize = 1024;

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

/// Oldest first. An unused one may show pages that have been reused, which nobody then looks at.
#[derive(Default)]
pub struct Projections(Mutex<VecDeque<Known>>);

impl Projections {
    fn known(&self, _: &Unforked) -> MutexGuard<'_, VecDeque<Known>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A child has none of its parent's pins, so what is in use must stop depending on them.
    pub(super) fn make_private(&self, unforked: &Unforked) {
        let known = self.known(unforked);
        let shared =
            known.iter().filter(|known| known.is_in_use() && !known.projection.is_private());
        shared.for_each(|known| known.projection.make_private());
    }

    /// Unmaps those that are not in use and are `unwanted`.
    pub fn drop_unused(&self, unforked: &Unforked, unwanted: impl Fn(&Projection) -> bool) {
        self.known(unforked).retain(|known| known.is_in_use() || !unwanted(&known.projection));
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
        let mut known = region.projections.known(&unforked);
        if let Some(found) =
            known.iter().find(|known| known.projection.address() == address && known.stamp == stamp)
        {
            return Ok(Some(Arc::clone(&found.projection)));
        }
        let runs = self.runs(region, len.div_ceil(PAGE_SIZE))?;
        let mut total = runs.len() + known.iter().map(|known| known.runs).sum::<usize>();
        let mut count = known.len();
        known.retain(|known| {
            let stays = known.is_in_use() || total <= MAX_RUNS && count < MAX_PROJECTIONS;
            if !stays {
                (total, count) = (total - known.runs, count - 1);
            }
            stays
        });
        let projection = (total <= MAX_RUNS)
            .then(|| Projection::new(&region.file, address, &runs, is_writable))
            .flatten()
            .map(Arc::new);
        known.extend(projection.clone().map(|projection| Known {
            stamp,
            runs: runs.len(),
            projection,
        }));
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
