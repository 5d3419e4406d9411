//! Going through a column's codes.

use super::column::{Column, flag};
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::Number;
use crate::lists::damaged;
use crate::lists::kernels::{Codes, Isa, widen};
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

    /// The entries that are, or spell, an instant from `first` to `last`.
    pub fn entries_between(&self, first: i64, last: i64) -> Result<Bits> {
        let (first, len) = (first.max(i64::MIN + 1), self.end() as usize);
        if !self.is_table() || self.descriptor.flags & flag::INSTANTS == 0 || first > last {
            return Ok(Bits::NONE);
        }
        let bytes = self.segment.block.get(self.table_at(len + 1), 8 * len.next_multiple_of(64))?;
        let [low, high] = [first, last].map(|instant| Number::Integer(instant).key());
        let mut entries = Bits::first(len);
        Isa::best().keep_within(Codes { bytes, width: 8 }, low, high, &mut entries);
        Ok(entries)
    }

    /// The lowest code that any of `rows` has from `codes`, or the highest.
    pub fn extreme(&self, codes: Range<u64>, rows: &Bits, is_highest: bool) -> Result<Option<u64>> {
        let (count, span) = (rows.len() as u64, codes.end.saturating_sub(codes.start));
        if count == self.segment.rows() as u64 && span > 0 {
            return Ok(Some(if is_highest { codes.end - 1 } else { codes.start }));
        }
        // A window at that end, a few rows wide if the codes are spread evenly, widens until it has one.
        let mut width = if count <= 8 { span } else { (span / count * 2).max(1) };
        loop {
            let window = match is_highest {
                true => codes.end - width.min(span)..codes.end,
                false => codes.start..codes.start + width.min(span),
            };
            let rows = self.rows_in(window, rows)?;
            let mut best = None;
            for row in rows.iter().take(if width == 1 { 1 } else { usize::MAX }) {
                let code = self.code(row)?;
                best = best.filter(|&best| (best > code) == is_highest).or(Some(code));
            }
            if best.is_some() || width >= span {
                return Ok(best);
            }
            width = width.saturating_mul(8);
        }
    }
}
