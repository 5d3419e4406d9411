//! Going through a column's codes.

use super::column::{Column, flag};
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::Number;
use crate::lists::damaged;
use crate::lists::kernels::{Codes, Isa, prefetch, widen};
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
    pub fn keep(&self, codes: Range<u64>, rows: &mut Bits) -> Result<()> {
        self.keep_by(Isa::best(), codes, rows)
    }

    /// The same under [`Isa::enable`], which has chosen the instructions already.
    #[inline(always)]
    pub fn keep_by(&self, isa: Isa, codes: Range<u64>, rows: &mut Bits) -> Result<()> {
        if codes.is_empty() {
            *rows = Bits::NONE;
        } else if codes.start > 0 || codes.end < self.end() {
            isa.keep_within(self.codes()?, codes.start, codes.end - 1, rows);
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
            let [start, end] = [low, high.saturating_add(1)].map(|key| likely_place(instants, key));
            let start = partition_point(instants, start, |instant| instant < low);
            let end = partition_point(instants, end, |instant| instant <= high);
            return self.keep(start as u64..end as u64, rows);
        }
        let mut entries = Bits::first(len);
        Isa::best().keep_within(Codes { bytes, width: 8 }, low, high, &mut entries);
        self.rows_among(&entries, rows).map(|kept| *rows = kept)
    }
}

/// A few cache lines around where `key` would be if the sorted keys were spread evenly. It starts
/// fetching them, since each step of a plain binary search would wait for a miss of its own.
#[inline(always)]
fn likely_place(keys: &[[u8; 8]], key: u64) -> Range<usize> {
    const REACH: usize = 32;
    // The first may stand for null.
    let [_, first, .., last] = keys else { return 0..keys.len() };
    let [first, last] = [first, last].map(|key| u64::from_le_bytes(*key));
    let share = key.saturating_sub(first) as f64 / last.saturating_sub(first) as f64;
    let guess = ((share * keys.len() as f64) as usize).min(keys.len());
    let place = guess.saturating_sub(REACH)..(guess + REACH).min(keys.len());
    keys[place.clone()].iter().step_by(8).for_each(prefetch);
    place
}

/// How many of the sorted keys are before some value. It looks in `likely` first.
#[inline(always)]
fn partition_point(
    keys: &[[u8; 8]],
    likely: Range<usize>,
    is_before: impl Fn(u64) -> bool,
) -> usize {
    let is_before = |key: &[u8; 8]| is_before(u64::from_le_bytes(*key));
    match likely.start + keys[likely.clone()].partition_point(is_before) {
        point if point == likely.start => keys[..point].partition_point(is_before),
        point if point == likely.end => point + keys[point..].partition_point(is_before),
        point => point,
    }
}
