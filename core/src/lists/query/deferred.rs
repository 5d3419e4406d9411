//! Costly criteria in a sorted query: they need only be tried on the rows that sort first.

use super::Direction;
use super::filter::Filter;
use super::needle::Candidate;
use super::partition::partition;
use super::run::{Hit, Part};
use super::sort::{SortKey, select, total};
use crate::Result;
use crate::lists::bits::Bits;
use bumpalo::Bump;
use std::ops::Range;
use std::sync::Arc;

/// A filter that costs this much looks at each row, where others scan codes.
const COSTLY: u32 = 20;
/// How many rows are tried, at least, to learn what share of them passes.
const TRIAL_ROWS: usize = 500;
/// This many parts are searched together, if on average they have no more rows than the next.
const BATCH: usize = 64;
const SPARSE_ROWS: usize = 64;
const MAX_ROUNDS: usize = 4;

/// The cheap filters and the costly ones.
pub fn split(filters: &[Arc<Filter>]) -> (&[Arc<Filter>], &[Arc<Filter>]) {
    filters.split_at(filters.partition_point(|filter| filter.cost() < COSTLY))
}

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
            apply(self.filters, &mut trial)?;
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
                    partition(&parts, path, *direction == Direction::Descending, &likely)?;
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
            apply(self.filters, &mut parts)?;
            let (Range { start, end }, matches) = (self.window.clone(), total(&parts));
            self.hits.extend(select(parts, self.keys, start..end)?);
            self.window = start.saturating_sub(matches)..end.saturating_sub(matches);
        }
        Ok(())
    }
}

/// Keeps the rows that pass costly filters, and the parts that then have any.
pub fn apply(filters: &[Arc<Filter>], parts: &mut Vec<Part>) -> Result<()> {
    let mut scratch = Bump::new();
    for filter in filters {
        for parts in parts.chunks_mut(BATCH) {
            if let Some(found) = search_sparse(filter, parts)? {
                parts.iter_mut().for_each(|part| (part.rows, part.count) = (Bits::NONE, 0));
                for candidate in found {
                    let part = &mut parts[candidate.table()];
                    part.rows.add(candidate.row());
                    part.count += 1;
                }
                continue;
            }
            let filter = std::slice::from_ref(filter);
            parts.iter_mut().try_for_each(|part| part.filter(filter, &mut scratch))?;
        }
        parts.retain(|part| part.count > 0);
    }
    Ok(())
}

/// The parts' matches if this is a text search over few rows, which is quicker done for all at once.
fn search_sparse(filter: &Filter, parts: &[Part]) -> Result<Option<Vec<Candidate>>> {
    let Filter::Test(path, test) = filter else { return Ok(None) };
    let Some(needle) = test.needle().filter(|_| total(parts) <= SPARSE_ROWS * parts.len()) else {
        return Ok(None);
    };
    let mut tables = Vec::with_capacity(parts.len());
    for part in parts {
        tables.push((part.segment.field(path, &part.rows)?, &part.rows));
    }
    let are_tables = tables.iter().all(|(column, _)| column.is_table());
    are_tables.then(|| test.search(needle, path, &tables)).transpose()
}
