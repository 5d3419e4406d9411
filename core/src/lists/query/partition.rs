//! Splits matches around a pivot without decoding them.
//!
//! A pivot value is a range of codes in each segment, so a split costs one search and two scans for
//! each segment.

use super::run::Part;
use super::sort::total;
use crate::Result;
use crate::lists::cell::{Rank, sort_ranks};
use crate::lists::chunk::Column;
use crate::lists::damaged;
use crate::lists::path::Path;
use std::ops::Range;

const SAMPLES: usize = 48;

/// The rows before a pivot near `window`, those that tie with it, and the rest. If the window
/// `is_final`, the rest may be left out when the window cannot reach it.
pub fn partition<'a>(
    parts: &'a [Part<'a>],
    path: &Path,
    is_descending: bool,
    window: &Range<usize>,
    is_final: bool,
) -> Result<[Vec<Part<'a>>; 3]> {
    let mut columns = Vec::with_capacity(parts.len());
    for part in parts {
        columns.push(part.segment.field(path, &part.rows)?);
    }
    Round { parts, columns: &columns, is_descending }.split(window, is_final)
}

struct Round<'r, 'a> {
    parts: &'a [Part<'a>],
    columns: &'r [Column<'a>],
    is_descending: bool,
}

impl<'a> Round<'_, 'a> {
    fn split(&self, window: &Range<usize>, is_final: bool) -> Result<[Vec<Part<'a>>; 3]> {
        // A first page is within the first rows of that many parts, and the others need no search.
        let firsts =
            if is_final && window.end <= self.parts.len() { self.firsts()? } else { Vec::new() };
        let pivot = match firsts.is_empty() {
            true => self.sampled_pivot(total(self.parts), window)?,
            false => self.nth(&firsts, window.end - 1),
        };
        let mut groups = [(); 3].map(|()| Vec::with_capacity(self.parts.len().min(window.end)));
        for (index, (part, column)) in self.parts.iter().zip(self.columns).enumerate() {
            if firsts
                .get(index)
                .is_some_and(|first| *first != pivot && (*first < pivot) == self.is_descending)
            {
                continue;
            }
            let tied = column.bounds(&pivot)?;
            let before = if self.is_descending { tied.end..column.end() } else { 0..tied.start };
            let (before, tied) =
                (column.rows_in(before, &part.rows)?, column.rows_in(tied, &part.rows)?);
            let sets = [before, tied, part.rows - before - tied];
            for (group, rows) in
                groups.iter_mut().zip(sets).take(if firsts.is_empty() { 3 } else { 2 })
            {
                if let count @ 1.. = rows.len() {
                    group.push(Part { rows, count, ..*part });
                }
            }
        }
        Ok(groups)
    }

    fn firsts(&self) -> Result<Vec<Rank<'a>>> {
        let mut firsts = Vec::with_capacity(self.parts.len());
        for (part, column) in self.parts.iter().zip(self.columns) {
            let code = column.extreme(0..column.end(), &part.rows, self.is_descending)?;
            firsts.push(column.rank(code.ok_or_else(damaged)?)?);
        }
        Ok(firsts)
    }

    /// Aims just past the window, on the side that has more rows to discard.
    fn sampled_pivot(&self, total: usize, window: &Range<usize>) -> Result<Rank<'a>> {
        let (mut samples, mut passed) = (Vec::with_capacity(SAMPLES), 0);
        // One from each equal share of the rows, at an irregular place so that no pattern misleads.
        let place =
            |sample: usize| (sample * 64 + sample * sample * 37 % 64) * total / (SAMPLES * 64);
        for (part, column) in self.parts.iter().zip(self.columns) {
            while samples.len() < SAMPLES && place(samples.len()) < passed + part.count {
                let row = part.rows.nth(place(samples.len()) - passed).ok_or_else(damaged)?;
                samples.push(column.cell(row)?.rank()?);
            }
            passed += part.count;
        }
        let discards_end = total - window.end >= window.start;
        let kept = if discards_end { window.end } else { total - window.start } * SAMPLES / total;
        let kept = (kept + kept.isqrt() / 2 + 1).min(SAMPLES - 1);
        Ok(self.nth(&samples, if discards_end { kept } else { SAMPLES - 1 - kept }))
    }

    fn nth(&self, ranks: &[Rank<'a>], index: usize) -> Rank<'a> {
        ranks[sort_ranks(ranks, self.is_descending, index + 1)[index] as usize]
    }
}
