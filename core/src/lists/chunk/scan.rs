//! Going through a column's codes.

use super::column::{Column, flag};
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::Number;
use crate::lists::damaged;
use crate::lists::kernels::{Codes, Isa, widen};
use std::hint::select_unpredictable;
use std::ops::Range;

impl<'a> Column<'a> {
    #[inline(always)]
    pub fn codes(&self) -> Result<Codes<'a>> {
        let width = usize::from(self.descriptor.width);
        if !matches!(width, 1 | 2 | 4 | 8) {
            return Err(damaged());
        }
        let len = self.segment.rows().next_multiple_of(64) * width;
        Ok(Codes { bytes: self.segment.block.get(self.descriptor.codes as usize, len)?, width })
    }

    /// Keeps the rows whose codes are in the range.
    #[inline(always)]
    pub fn keep(&self, codes: Range<u64>, rows: &mut Bits) -> Result<()> {
        if codes.is_empty() {
            *rows = Bits::NONE;
        } else if codes.start > 0 || codes.end < self.end() {
            Isa::best().keep_within(self.codes()?, codes.start, codes.end - 1, rows);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn rows_in(&self, codes: Range<u64>, rows: &Bits) -> Result<Bits> {
        let mut rows = *rows;
        self.keep(codes, &mut rows).map(|()| rows)
    }

    /// Those of `rows` whose codes, modulo 1,024, are in the set.
    pub fn rows_among(&self, codes: &Bits, rows: &Bits) -> Result<Bits> {
        if codes.is_empty() || self.is_constant() {
            return Ok(if codes.has(0) { *rows } else { Bits::NONE });
        }
        let mut rows = *rows;
        Isa::best().keep_among(self.codes()?, codes, &mut rows);
        Ok(rows)
    }

    /// Visits the code of each of `rows`.
    #[inline(always)]
    pub fn each_code(&self, rows: &Bits, mut visit: impl FnMut(u64)) -> Result<()> {
        #[inline(always)]
        fn each<const WIDTH: usize>(codes: Codes, rows: &Bits, mut visit: impl FnMut(u64)) {
            for (block, mut word) in
                codes.bytes.as_chunks::<WIDTH>().0.as_chunks::<64>().0.iter().zip(rows.0)
            {
                if word == u64::MAX {
                    block.iter().for_each(|code| visit(widen(code)));
                    continue;
                }
                while word != 0 {
                    visit(widen(&block[word.trailing_zeros() as usize % 64]));
                    word &= word - 1;
                }
            }
        }
        match self.descriptor.width {
            0 => rows.iter().for_each(|_| visit(0)),
            1 => each::<1>(self.codes()?, rows, visit),
            2 => each::<2>(self.codes()?, rows, visit),
            4 => each::<4>(self.codes()?, rows, visit),
            _ => each::<8>(self.codes()?, rows, visit),
        }
        Ok(())
    }

    /// The entries that any of `rows` has.
    pub fn codes_of(&self, rows: &Bits) -> Result<Bits> {
        if rows.len() == self.segment.rows() {
            return Ok(Bits::range(0..self.end()));
        }
        let mut codes = Bits::NONE;
        self.each_code(rows, |code| codes.add(code as usize))?;
        Ok(codes)
    }

    /// Keeps the rows that are, or spell, an instant from `first` to `last`.
    pub fn keep_between(&self, first: i64, last: i64, rows: &mut Bits) -> Result<()> {
        let (first, len) = (first.max(i64::MIN + 1), self.end() as usize);
        if !self.is_table() || self.descriptor.flags & flag::INSTANTS == 0 || first > last {
            return self.keep(0..0, rows);
        }
        let bytes = self.segment.block.get(self.table_at(len + 1), 8 * len.next_multiple_of(64))?;
        let [low, high] = [first, last].map(|instant| Number::Integer(instant).key());
        if self.descriptor.flags & flag::TIME_ORDER != 0 {
            let instants = &bytes.as_chunks().0[..len];
            let start = instants.partition_point(|instant| u64::from_le_bytes(*instant) < low);
            let end = instants.partition_point(|instant| u64::from_le_bytes(*instant) <= high);
            return self.keep(start as u64..end as u64, rows);
        }
        let mut entries = Bits::first(len);
        Isa::best().keep_within(Codes { bytes, width: 8 }, low, high, &mut entries);
        self.rows_among(&entries, rows).map(|kept| *rows = kept)
    }

    /// The lowest code that any of `rows` has from `codes`, or the highest.
    #[inline(always)]
    pub fn extreme(
        &self,
        codes: Range<u64>,
        rows: &Bits,
        is_highest: bool,
    ) -> Result<Option<Extreme>> {
        let (count, span) = (rows.len() as u64, codes.end.saturating_sub(codes.start));
        let flip = if is_highest { u64::MAX } else { 0 };
        let (mut best, mut first, mut ties) = (u64::MAX, 0, 0);
        let mut consider = |row: usize| {
            let code = self.code(row)?;
            let order = if codes.contains(&code) { code ^ flip } else { return Ok(()) };
            let is_better = order < best || ties == 0;
            ties = select_unpredictable(is_better, 1, ties + usize::from(order == best));
            (best, first) = select_unpredictable(is_better, (order, row), (best, first));
            Ok::<_, crate::Error>(())
        };
        if count <= FEW_ROWS as u64 {
            let mut listed = [0; FEW_ROWS + 2];
            rows.list(0, &mut listed);
            listed[..count as usize].iter().try_for_each(|&row| consider(row as usize))?;
        } else {
            // A window at that end, a few rows wide if the codes are spread evenly, widens until it has one.
            let mut width = (span / count).saturating_mul(3).max(1).min(span);
            loop {
                let start = if is_highest { codes.end - width } else { codes.start };
                let near = self.rows_in(start..start + width, rows)?;
                near.iter()
                    .take(if width == 1 { 2 } else { usize::MAX })
                    .try_for_each(&mut consider)?;
                if width == span || !near.is_empty() {
                    break;
                }
                width = width.saturating_mul(8).min(span);
            }
        }
        Ok((ties > 0).then_some(Extreme { code: best ^ flip, row: first, is_alone: ties == 1 }))
    }
}

/// Reading this many rows' codes costs less than a scan.
const FEW_ROWS: usize = 24;

#[derive(Clone, Copy)]
pub struct Extreme {
    pub code: u64,
    /// The first row that has the code.
    pub row: usize,
    pub is_alone: bool,
}
