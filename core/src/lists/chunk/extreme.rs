//! Finding the rows that sort first or last in a column.

use super::Column;
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::kernels::Isa;
use std::hint::select_unpredictable;
use std::ops::Range;

/// Reading this many rows' codes costs less than a scan.
pub const FEW_ROWS: usize = 24;

#[derive(Clone, Copy)]
pub struct Extreme {
    pub code: u64,
    /// The first row that has the code.
    pub row: usize,
    pub is_alone: bool,
    /// Whether the rows that were kept are just those that have the code.
    pub is_all_kept: bool,
}

impl Column<'_> {
    /// The lowest code that any of `rows` has from `codes`, or the highest. It may drop rows that
    /// have other codes.
    #[inline(always)]
    pub fn extreme(
        &self,
        isa: Isa,
        codes: Range<u64>,
        rows: &mut Bits,
        is_highest: bool,
    ) -> Result<Option<Extreme>> {
        let (count, span) = (rows.len() as u64, codes.end.saturating_sub(codes.start));
        // A window at that end, a few rows wide if the codes are spread evenly, widens until it has one.
        let mut width = span;
        if count > FEW_ROWS as u64 {
            let all = *rows;
            width = (span / count).saturating_mul(4).max(1).min(span);
            loop {
                let start = if is_highest { codes.end - width } else { codes.start };
                self.keep_by(isa, start..start + width, rows)?;
                if width == span || !rows.is_empty() {
                    break;
                }
                (width, *rows) = (width.saturating_mul(8).min(span), all);
            }
        }
        let is_all_kept = count > FEW_ROWS as u64 && width == 1;
        let flip = if is_highest { u64::MAX } else { 0 };
        let reader = self.reader();
        let (mut best, mut first, mut ties) = (u64::MAX, 0, 0);
        for row in rows.iter().take(if is_all_kept { 2 } else { usize::MAX }) {
            let code = reader.get(row)?;
            if codes.contains(&code) {
                let is_better = (code ^ flip < best) | (ties == 0);
                ties = select_unpredictable(is_better, 1, ties + usize::from(code ^ flip == best));
                best = best.min(code ^ flip);
                first = select_unpredictable(is_better, row, first);
            }
        }
        let extreme = Extreme { code: best ^ flip, row: first, is_alone: ties == 1, is_all_kept };
        Ok((ties > 0).then_some(extreme))
    }
}
