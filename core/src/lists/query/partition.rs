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

/// The rows before a pivot near `window`, those that tie with it, and the rest.
pub fn partition<'a>(
    parts: &'a [Part<'a>],
    path: &Path,
    is_descending: bool,
    window: &Range<usize>,
) -> Result<[Vec<Part<'a>>; 3]> {
    let mut columns = Vec::with_capacity(parts.len());
    for part in parts {
        columns.push(part.segment.field(path, &part.rows)?);
    }
    Round { parts, columns: &columns, is_descending }.split(window)
}

struct Round<'r, 'a> {
    parts: &'a [Part<'a>],
    columns: &'r [Column<'a>],
    is_descending: bool,
}

impl<'a> Round<'_, 'a> {
    fn split(&self, window: &Range<usize>) -> Result<[Vec<Part<'a>>; 3]> {
        let pivot = self.sampled_pivot(total(self.parts), window)?;
        let mut groups = [(); 3].map(|()| Vec::with_capacity(self.parts.len().min(window.end)));
        for (part, column) in self.parts.iter().zip(self.columns) {
            let tied = column.bounds(&pivot)?;
            let before = if self.is_descending { tied.end..column.end() } else { 0..tied.start };
            let (before, tied) =
                (column.rows_in(before, &part.rows)?, column.rows_in(tied, &part.rows)?);
            let sets = [before, tied, part.rows - before - tied];
            for (group, rows) in groups.iter_mut().zip(sets) {
                if let count @ 1.. = rows.len() {
                    group.push(Part { rows, count, ..*part });
                }
            }
        }
        Ok(groups)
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
        let index = if discards_end { kept } else { SAMPLES - 1 - kept };
        Ok(samples[sort_ranks(&samples, self.is_descending, index + 1)[index] as usize])
    }
}
