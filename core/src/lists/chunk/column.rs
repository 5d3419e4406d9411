//! Columns: one narrow *code* for each row, in the sort order of the values.
//!
//! In a column of only integers or only floats, a code is the distance from a base. In any other it
//! is the number of an *entry* in a sorted table of cells. Either way a comparison becomes a range
//! of codes, and one kernel scans them all.
//!
//! ```text
//! codes | table: each entry's offset:32, and the last one's end | instants:64… | entries' cells
//! ```

use super::Segment;
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::{Cell, Class, Collated, Number, Rank, Value};
use crate::lists::damaged;
use crate::lists::kernels::{Codes, Isa, widen};
use std::cmp::Ordering;
use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, packed)]
pub(super) struct Descriptor {
    /// The [key](Number::key) that code 0 stands for, or would if it were not null.
    pub base: u64,
    /// One more than the highest code.
    pub end: u64,
    pub codes: u32,
    pub table: u32,
    /// The first code of each class after null. A column of numbers has only the first two.
    pub starts: [u16; 6],
    /// The bytes in a code. There are none when all rows have code 0.
    pub width: u8,
    pub kind: u8,
    pub flags: u16,
}

pub(super) mod kind {
    pub const INTEGERS: u8 = 0;
    pub const FLOATS: u8 = 1;
    pub const TABLE: u8 = 2;
}

pub(super) mod flag {
    /// Some entry is a list, a whole map or opaque.
    pub const NESTED: u16 = 1;
    /// Each entry has an instant, which is `i64::MIN` if it is no date.
    pub const INSTANTS: u16 = 2;
    /// The text entries are in the order of their bytes too.
    pub const BYTE_ORDER: u16 = 4;
}

/// A code leads to an offset, and that to a cell.
pub const PREFETCH_STEPS: usize = 3;

/// The bits of a word that a code of each width fills.
const MASKS: [u64; 16] = [0, 0xff, 0xffff, 0, 0xffff_ffff, 0, 0, 0, u64::MAX, 0, 0, 0, 0, 0, 0, 0];

impl Descriptor {
    pub const NULLS: Self =
        Self { base: 0, end: 1, codes: 0, table: 0, starts: [1; 6], width: 0, kind: 0, flags: 0 };
}

/// Two pointers, so that it travels in registers.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub(super) segment: &'a Segment<'a>,
    pub(super) descriptor: &'a Descriptor,
}

impl<'a> Column<'a> {
    #[inline(always)]
    pub fn is_table(&self) -> bool {
        self.descriptor.kind == kind::TABLE
    }

    pub fn is_constant(&self) -> bool {
        self.descriptor.width == 0
    }

    #[inline]
    pub(super) fn has_nested(&self) -> bool {
        self.descriptor.flags & flag::NESTED != 0
    }

    pub fn is_in_byte_order(&self) -> bool {
        self.descriptor.flags & flag::BYTE_ORDER != 0
    }

    /// One more than the highest code.
    #[inline(always)]
    pub fn end(&self) -> u64 {
        let end = self.descriptor.end;
        if self.is_table() { end.min(Bits::CAPACITY as u64) } else { end }
    }

    #[inline(always)]
    pub fn class(&self, class: Class) -> Range<u64> {
        let start = |class: usize| match class {
            0 => 0,
            1..=2 => self.descriptor.starts[class - 1].into(),
            3..=6 if self.is_table() => self.descriptor.starts[class - 1].into(),
            _ => u64::MAX,
        };
        start(class as usize).min(self.end())..start(class as usize + 1).min(self.end())
    }

    #[inline(always)]
    pub fn code(&self, row: usize) -> Result<u64> {
        let (codes, width) = (self.descriptor.codes as usize, usize::from(self.descriptor.width));
        // Padding makes a whole word readable, which spares a branch on the width.
        let word = u64::from_le(self.segment.block.read(codes + row * width)?);
        Ok(word & MASKS[width % MASKS.len()])
    }

    #[inline(always)]
    pub fn cell(&self, row: usize) -> Result<Cell<'a>> {
        self.decode(self.code(row)?)
    }

    #[inline(always)]
    pub fn decode(&self, code: u64) -> Result<Cell<'a>> {
        let base = self.descriptor.base;
        Ok(match self.descriptor.kind {
            kind::TABLE => {
                let place = self.place(code)?;
                Cell::Stored(
                    self.segment.block.get(place.start, place.end.wrapping_sub(place.start))?,
                )
            }
            _ if code < self.descriptor.starts[0].into() => Cell::NULL,
            kind::INTEGERS => Cell::Number(Number::integer_of_key(base.wrapping_add(code))),
            _ => Cell::Number(Number::float_of_key(base.wrapping_add(code))),
        })
    }

    #[inline(always)]
    pub fn rank(&self, code: u64) -> Result<Rank<'a>> {
        self.decode(code)?.rank()
    }

    /// Starts fetching what reading a row needs at one of its [`PREFETCH_STEPS`]. Each step reads what
    /// the one before has fetched.
    #[inline(always)]
    pub fn prefetch(&self, row: usize, step: usize) -> Result<()> {
        self.segment.block.prefetch(match step {
            0 => self.descriptor.codes as usize + row * usize::from(self.descriptor.width),
            _ if !self.is_table() => return Ok(()),
            1 => self.table_at(self.code(row)? as u16 as usize),
            _ => self.place(self.code(row)?)?.start,
        });
        Ok(())
    }

    /// Where an entry's cell is, for [`Column::bytes`].
    #[inline(always)]
    pub fn place(&self, code: u64) -> Result<Range<usize>> {
        let [start, end]: [u32; 2] =
            self.segment.block.read(self.table_at(code as u16 as usize))?;
        Ok(start as usize..end as usize)
    }

    /// Where each entry's cell starts, and the last one ends.
    pub fn offsets(&self) -> Result<&'a [[u8; 4]]> {
        Ok(self.segment.block.get(self.table_at(0), 4 * (self.end() as usize + 1))?.as_chunks().0)
    }

    #[inline(always)]
    fn table_at(&self, entry: usize) -> usize {
        self.descriptor.table as usize + 4 * entry
    }

    /// Cells, and enough bytes after them for a search.
    #[inline(always)]
    pub fn bytes(&self, place: Range<usize>, slack: usize) -> Result<&'a [u8]> {
        self.segment.block.get(place.start, place.len() + slack)
    }

    /// The codes of the values that have this rank, or the empty range at which they would be.
    #[inline(always)]
    pub fn bounds(&self, rank: &Rank) -> Result<Range<u64>> {
        let class = self.class(rank.class());
        if class.is_empty() || matches!(rank, Rank::Null | Rank::Container) {
            return Ok(class);
        }
        match rank {
            Rank::Number(number) if !self.is_table() => Ok(self.number_bounds(*number, class)),
            _ => self.entry_bounds(rank, class),
        }
    }

    fn entry_bounds(&self, rank: &Rank, class: Range<u64>) -> Result<Range<u64>> {
        self.equal_run(
            class,
            #[inline(always)]
            |cell: Cell| match (rank, cell.value()?) {
                (Rank::Text(wanted), Value::Text(text)) => Ok(Collated::new(text).cmp(wanted)),
                (_, value) => Ok(Rank::of(value).cmp(rank)),
            },
        )
    }

    #[inline]
    fn number_bounds(&self, number: Number, class: Range<u64>) -> Range<u64> {
        // The nearest number of the column's kind is at most one step from the given one.
        let nearest = match number {
            _ if self.descriptor.kind == kind::FLOATS => Number::Float(number.as_float()),
            Number::Float(x) => Number::Integer(x as i64),
            Number::Integer(_) => number,
        };
        let order = nearest.cmp(&number);
        let code = |is_past: bool| {
            let code =
                i128::from(nearest.key()) + i128::from(is_past) - i128::from(self.descriptor.base);
            code.clamp(class.start.into(), class.end.into()) as u64
        };
        code(order.is_lt())..code(order.is_le())
    }

    /// The run of `codes` whose values `compare` as equal, which must come between less and greater.
    #[inline(always)]
    pub fn equal_run(
        &self,
        codes: Range<u64>,
        compare: impl Fn(Cell<'a>) -> Result<Ordering>,
    ) -> Result<Range<u64>> {
        let (mut start, mut end) = (codes.start, codes.end);
        let middle = loop {
            if start >= end {
                return Ok(start..start);
            }
            let middle = start.midpoint(end);
            match compare(self.decode(middle)?)? {
                Ordering::Less => start = middle + 1,
                Ordering::Equal => break middle,
                Ordering::Greater => end = middle,
            }
        };
        let is_equal = |code| Ok(compare(self.decode(code)?)?.is_eq());
        let before = run_len(middle - start, &|step| is_equal(middle - step))?;
        Ok(middle - before
            ..middle + 1 + run_len(end - middle - 1, &|step| is_equal(middle + step))?)
    }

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

/// How many of the steps from 1 to `most` are in a run. It tries 1 first, as most runs are empty.
fn run_len(mut most: u64, is_in: &dyn Fn(u64) -> Result<bool>) -> Result<u64> {
    let (mut len, mut step) = (0, 1);
    while len < most {
        if is_in(step)? {
            len = step
        } else {
            most = step - 1
        }
        step = len.midpoint(most + 1);
    }
    Ok(len)
}
