//! Costly criteria in a sorted query: they need only be tried on the rows that sort first.

use super::Direction;
use super::filter::{Filter, keep_all};
use super::partition::partition;
use super::run::{Hit, Part};
use super::sort::{SortKey, select, total};
use crate::Result;
use crate::lists::chunk::PREFETCH_STEPS;
use bumpalo::Bump;
use std::ops::Range;
use std::sync::Arc;

/// A filter that costs this much looks at each row, where others scan codes.
pub const COSTLY: u32 = 20;
/// How many rows are tried, at least, to learn what share of them passes.
const TRIAL_ROWS: usize = 500;
/// Parts with at most this many rows have their cells fetched from memory together.
const SPARSE_ROWS: usize = 24;
const MAX_ROUNDS: usize = 4;

pub struct Deferred<'q> {
    pub filters: &'q [Arc<Filter>],
    pub keys: &'q [&'q SortKey],
    /// What is still wanted, among the matches that are yet to be found.
    pub window: Range<usize>,
    pub hits: Vec<Hit>,
}

impl Deferred<'_> {
    pub fn run(mut self, parts: Vec<Part>) -> Result<Vec<Hit>> {
        let rows = total(&parts);
        let mut rows_per_match = rows;
        if rows > 16 * self.window.end.max(TRIAL_ROWS) {
            let mut trial = Vec::new();
            let mut tried = 0;
            for part in &parts[parts.len() / 2..] {
                if tried < TRIAL_ROWS {
                    tried += part.count;
                    trial.push(*part);
                }
            }
            self.apply(&mut trial)?;
            rows_per_match = tried.checked_div(total(&trial) / 2).unwrap_or(rows);
        }
        self.leading(parts, rows_per_match.max(1), MAX_ROUNDS)?;
        Ok(self.hits)
    }

    fn leading(&mut self, parts: Vec<Part>, rows_per_match: usize, rounds: usize) -> Result<()> {
        let likely = 0..self.window.end.saturating_mul(rows_per_match);
        match self.keys.first() {
            Some(SortKey::Field(path, direction))
                if rounds > 0 && total(&parts) / 6 > likely.end + 4 * parts.len() =>
            {
                let [before, tied, after] =
                    partition(&parts, path, *direction == Direction::Descending, &likely, false)?;
                self.leading(before, rows_per_match, rounds - 1)?;
                self.finish(tied)?;
                self.finish(after)
            }
            _ => self.finish(parts),
        }
    }

    /// Filters and sorts rows that all come after those already seen.
    fn finish(&mut self, mut parts: Vec<Part>) -> Result<()> {
        if !self.window.is_empty() {
            self.apply(&mut parts)?;
            let (Range { start, end }, matches) = (self.window.clone(), total(&parts));
            self.hits.extend(select(parts, self.keys, start..end)?);
            self.window = start.saturating_sub(matches)..end.saturating_sub(matches);
        }
        Ok(())
    }

    fn apply(&self, parts: &mut Vec<Part>) -> Result<()> {
        let mut scratch = Bump::new();
        for parts in parts.chunks_mut(16) {
            if let Some(Filter::Test(path, _)) = self.filters.first().map(|filter| &**filter) {
                for step in 0..PREFETCH_STEPS - 1 {
                    for Part { segment, rows, .. } in
                        parts.iter().filter(|part| part.count <= SPARSE_ROWS)
                    {
                        let Some(column) = segment.complete_column(path)? else { continue };
                        rows.iter().try_for_each(|row| column.prefetch(row, step))?;
                    }
                }
            }
            for part in parts {
                scratch.reset();
                keep_all(self.filters, &part.segment.spilling_to(&scratch), &mut part.rows)?;
                part.count = part.rows.len();
            }
        }
        parts.retain(|part| part.count > 0);
        Ok(())
    }
}
