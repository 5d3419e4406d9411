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
use crate::lists::cell::{Cell, Class, Number, Rank, tag};
use crate::lists::kernels::{Padded, Probe};
use crate::value::Writer;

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
    /// No two entries share a rank.
    pub const UNTIED: u16 = 8;
    /// The entries are in the order of their instants too.
    pub const TIME_ORDER: u16 = 16;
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
    pub fn has_nested(&self) -> bool {
        self.descriptor.flags & flag::NESTED != 0
    }

    pub fn is_in_byte_order(&self) -> bool {
        self.descriptor.flags & flag::BYTE_ORDER != 0
    }

    /// Whether different codes may stand for values that sort alike, as `7` and `"7"` do.
    #[inline(always)]
    pub fn has_ties(&self) -> bool {
        self.is_table() && self.descriptor.flags & flag::UNTIED == 0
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
    pub fn reader(&self) -> CodeReader<'a> {
        let (start, width) = (self.descriptor.codes as usize, usize::from(self.descriptor.width));
        let codes = self.segment.block.adjacent().get(start..).unwrap_or_default();
        CodeReader { column: *self, codes, width, mask: MASKS[width % MASKS.len()] }
    }

    #[inline(always)]
    pub fn cell(&self, row: usize) -> Result<Cell<'a>> {
        self.decode(self.code(row)?)
    }

    #[inline(always)]
    pub fn decode(&self, code: u64) -> Result<Cell<'a>> {
        let base = self.descriptor.base;
        Ok(match self.descriptor.kind {
            kind::TABLE => Cell::Stored(self.entry(code)?),
            _ if code < self.descriptor.starts[0].into() => Cell::NULL,
            kind::INTEGERS => Cell::Number(Number::integer_of_key(base.wrapping_add(code))),
            _ => Cell::Number(Number::float_of_key(base.wrapping_add(code))),
        })
    }

    /// The cell that a table has for a code.
    #[inline(always)]
    pub fn entry(&self, code: u64) -> Result<&'a [u8]> {
        let place = self.place(code)?;
        self.segment.block.get(place.start, place.end.wrapping_sub(place.start))
    }

    /// The code of the value that sorts first.
    #[inline(always)]
    pub fn first_code(&self, is_descending: bool) -> u64 {
        if is_descending { self.end().saturating_sub(1) } else { 0 }
    }

    #[inline(always)]
    pub fn rank(&self, code: u64) -> Result<Rank<'a>> {
        self.decode(code)?.rank()
    }

    /// Starts fetching what reading a row needs at one of its [`PREFETCH_STEPS`]. Each step reads what
    /// the one before has fetched. A loop over many rows may leave out step 0.
    #[inline(always)]
    pub fn prefetch(&self, row: usize, step: usize) -> Result<()> {
        self.segment.block.prefetch(match (step, self.is_table()) {
            (0, _) | (1, false) => {
                self.descriptor.codes as usize + row * usize::from(self.descriptor.width)
            }
            (_, false) => return Ok(()),
            (1, true) => self.table_at(self.code(row)? as u16 as usize),
            _ => self.place(self.code(row)?)?.start,
        });
        Ok(())
    }

    /// The offsets of a table's entries, as far as they can be had without a copy. For prefetching.
    #[inline(always)]
    pub fn adjacent_offsets(&self) -> &'a [[u8; 4]] {
        self.segment.block.adjacent().get(self.table_at(0)..).unwrap_or_default().as_chunks().0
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
    pub(super) fn table_at(&self, entry: usize) -> usize {
        self.descriptor.table as usize + 4 * entry
    }

    /// Cells, and enough bytes after them for a search.
    #[inline(always)]
    pub fn bytes(&self, place: Range<usize>, slack: usize) -> Result<&'a [u8]> {
        self.segment.block.get(place.start, place.len() + slack)
    }

    /// An entry's cell, for a search. One that lies within a cache line comes with the start of that
    /// line, so that reading 64 bytes touches no other.
    #[inline(always)]
    pub fn padded(&self, code: u64) -> Result<Padded<'a>> {
        let place = self.place(code)?;
        let before = self.segment.block.place_in_line(place.start).min(place.start);
        let start = if before + place.len() <= 64 { before } else { 0 };
        let bytes =
            self.segment.block.get(place.start - start, start + place.len() + Probe::SLACK)?;
        Ok(Padded { bytes, start })
    }

    /// Writes a row's value, if it is a number or a short scalar and the segment's bytes are adjacent.
    #[inline(always)]
    pub(super) fn write_plain(&self, row: usize, writer: &mut Writer) -> Option<()> {
        let (bytes, descriptor) = (self.segment.block.adjacent(), self.descriptor);
        let word = |at: usize| Some(u64::from_le_bytes(*bytes.get(at..at + 8)?.first_chunk()?));
        let width = usize::from(descriptor.width);
        let code = word(descriptor.codes as usize + row * width)? & MASKS[width % MASKS.len()];
        if self.is_table() {
            let offsets = word(self.table_at(usize::from(code as u16)))?.to_le_bytes();
            let [start, end]: [u32; 2] = bytemuck::cast(offsets);
            let (start, len) = (start as usize, end.wrapping_sub(start) as usize);
            let padded = bytes.get(start..start + 32)?.first_chunk::<32>()?;
            let is_short = len <= padded.len() && padded[0] < tag::FOLDED;
            return is_short.then(|| writer.padded_scalar(padded, len));
        }
        let key =
            (code >= descriptor.starts[0].into()).then_some(descriptor.base.wrapping_add(code))?;
        match descriptor.kind {
            kind::INTEGERS => Number::integer_of_key(key).write(writer),
            _ => Number::float_of_key(key).write(writer),
        }
        Some(())
    }
}

/// Keeps in registers what [`Column::code`] looks up each time, for a loop over rows.
pub struct CodeReader<'a> {
    column: Column<'a>,
    codes: &'a [u8],
    width: usize,
    mask: u64,
}

impl CodeReader<'_> {
    #[inline(always)]
    pub fn get(&self, row: usize) -> Result<u64> {
        let at = row * self.width;
        match self.codes.get(at..at + 8).and_then(<[u8]>::first_chunk) {
            Some(word) => Ok(u64::from_le_bytes(*word) & self.mask),
            None => self.column.code(row),
        }
    }
}
