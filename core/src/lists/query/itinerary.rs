//! Which segments to filter for an early page, and in what order: the most promising first, until
//! the rest are out of reach.

use super::filter::Filter;
use super::leaders::{BATCH, Leaders};
use super::run::Part;
use crate::Result;
use crate::lists::chunk::Chunk;
use crate::lists::grades::{ColumnGrades, Grades};
use crate::lists::source::Extent;
use crate::lists::version::Version;
use bumpalo::Bump;
use smallvec::SmallVec;
use std::sync::Arc;

/// A stop is one word: a grade for each of this many keys, and then an index, of 16 bits each.
const GRADED_KEYS: usize = 3;

/// Offers `leaders` the matches of every segment that may have a wanted row.
pub fn tour<'a>(
    version: &Version<'a>,
    filters: &[Arc<Filter>],
    leaders: &mut Leaders<'_, 'a>,
) -> Result<()> {
    let mut grades = SmallVec::<[_; GRADED_KEYS]>::new();
    if let Some(all) = Grades::open(version)? {
        for key in leaders.keys().iter().take(GRADED_KEYS) {
            let Some(column) = all.of(key.path, key.is_descending)? else { break };
            grades.push(column);
        }
    }
    let capacity = (version.root.chunk_count as usize).min(1 << 12);
    let (mut chunks, mut stops) = (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
    let (mut ungraded, mut walk) = (Vec::new(), version.chunks(0));
    while let Some((number, chunk)) = walk.next()? {
        let grade = |stop: u64, column: &ColumnGrades| {
            Some(stop << 16 | u64::from(column.get(number, &chunk)?))
        };
        match (
            grades.iter().try_fold(0, grade).filter(|_| !grades.is_empty()),
            u16::try_from(chunks.len()),
        ) {
            (Some(stop), Ok(index)) => stops.push(stop << 16 | u64::from(index)),
            _ => ungraded.push((chunks.len(), chunk.base)),
        }
        if chunk.patch.len > 0 {
            ungraded.push((chunks.len(), chunk.patch));
        }
        chunks.push((number, chunk));
    }
    let (found, scratch) = (Vec::with_capacity(BATCH), Bump::new());
    let mut tour = Tour { version, filters, leaders, chunks, found, scratch };
    tour.graded(&mut stops, grades.len())?;
    // Lists are often in the order of an id or a date.
    if tour.leaders.keys()[0].is_descending {
        ungraded.reverse();
    }
    let depth = Some(tour.leaders.keys().len());
    tour.offer()?;
    for (turn, &(index, extent)) in ungraded.iter().enumerate() {
        ungraded.get(turn + 2).inspect(|&&(_, extent)| version.source.prefetch(extent));
        tour.visit(index, extent, depth)?;
    }
    tour.offer()
}

struct Tour<'t, 'q, 'a> {
    version: &'t Version<'a>,
    filters: &'t [Arc<Filter>],
    leaders: &'t mut Leaders<'q, 'a>,
    chunks: Vec<(u32, Chunk)>,
    /// Matches that have not been offered yet.
    found: Vec<Part<'a>>,
    scratch: Bump,
}

impl Tour<'_, '_, '_> {
    /// Visits bases in the order of their grades under `depth` keys. Once one is out of reach, so
    /// are all that follow.
    fn graded(&mut self, stops: &mut [u64], depth: usize) -> Result<()> {
        let (mut sorted, mut next_check) = (0, self.leaders.wanted());
        for turn in 0..stops.len() {
            if turn == sorted {
                let rest = &mut stops[turn..];
                let more = (2 * self.leaders.wanted()).max(4 * turn).min(rest.len());
                rest.select_nth_unstable(more - 1);
                rest[..more].sort_unstable();
                sorted += more;
            }
            let ahead = stops.get(turn + 2).map(|&stop| self.chunks[usize::from(stop as u16)].1);
            ahead.inspect(|chunk| self.version.source.prefetch(chunk.base));
            // A strict filter leaves all in reach, so the checks get rarer.
            let is_checked = turn >= next_check;
            if is_checked {
                self.offer()?;
                next_check = turn + 2 + (turn - self.leaders.wanted()) / 2;
            }
            let index = usize::from(stops[turn] as u16);
            if !self.visit(index, self.chunks[index].1.base, is_checked.then_some(depth))? {
                break;
            }
        }
        Ok(())
    }

    /// Answers false if the segment is out of reach, judging by `depth` keys.
    fn visit(&mut self, index: usize, extent: Extent, depth: Option<usize>) -> Result<bool> {
        let (number, chunk) = self.chunks[index];
        let origin = number.wrapping_mul(self.version.root.chunk_size);
        let (segment, rows) = chunk.open(self.version.source, extent)?;
        let mut part = Part { segment, origin, count: 0, rows };
        if let Some(depth) = depth {
            self.scratch.reset();
            if self.leaders.is_out_of_reach(&segment.spilling_to(&self.scratch), origin, depth)? {
                return Ok(false);
            }
        }
        part.filter(self.filters, &mut self.scratch)?;
        if part.count > 0 {
            self.found.push(part);
        }
        if self.found.len() == BATCH {
            self.offer()?;
        }
        Ok(true)
    }

    fn offer(&mut self) -> Result<()> {
        self.leaders.offer(&self.found).map(|()| self.found.clear())
    }
}
