//! Segments: some rows of one chunk, in a block whose offsets are all its own.
//!
//! ```text
//! header | each column's path hash:64 | each column's descriptor | slots:16… | columns… | padding
//! ```
//!
//! Column 0 holds the records themselves. Where a record is a map, its cell names the columns of its
//! values, and so on down.

use super::column::{Column, Descriptor};
use super::column_builder::ColumnBuilder;
use crate::lists::bits::Bits;
use crate::lists::cell::{Cell, Class, Output, Record};
use crate::lists::path::{Found, Path};
use crate::lists::source::{Block, Extent, Source};
use crate::lists::{damaged, opaque};
use crate::{Error, Result};
use bumpalo::Bump;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Header {
    pub rows: u16,
    pub columns: u16,
    /// Zero when each row is in the slot of the same number, and no slots are stored.
    pub has_slots: u16,
    /// Whether any column has a value that a path could lead into.
    pub has_nested: u16,
}

#[derive(Clone, Copy)]
pub struct Segment<'a> {
    block: Block<'a>,
    header: Header,
    /// The hashes and descriptors.
    directory: &'a [u8],
}

pub(super) const DIRECTORY_ENTRY_LEN: usize = size_of::<u64>() + size_of::<Descriptor>();

impl<'a> Segment<'a> {
    #[inline(always)]
    pub fn open(source: Source<'a>, extent: Extent) -> Result<Self> {
        let block = source.block(extent)?;
        let header: Header = block.read(0)?;
        if usize::from(header.rows) > Bits::CAPACITY {
            return Err(damaged());
        }
        let len = usize::from(header.columns) * DIRECTORY_ENTRY_LEN;
        Ok(Self { block, header, directory: block.get(size_of::<Header>(), len)? })
    }

    /// The same segment, with its copies made in `spill`.
    #[inline]
    pub fn spilling_to<'b>(self, spill: &'b Bump) -> Segment<'b>
    where
        'a: 'b,
    {
        let mut segment: Segment<'b> = self;
        segment.block.source.spill = spill;
        segment
    }

    pub fn extent(&self) -> Extent {
        self.block.extent
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.header.rows.into()
    }

    fn slots(&self) -> Result<&'a [[u8; 2]]> {
        let start = size_of::<Header>() + self.directory.len();
        Ok(self.block.get(start, 2 * self.rows())?.as_chunks().0)
    }

    /// Tells each row's slot.
    #[inline]
    pub fn slot_finder(&self) -> Result<impl Fn(usize) -> u16 + use<'a>> {
        let slots = if self.header.has_slots == 0 { &[][..] } else { self.slots()? };
        Ok(|row: usize| slots.get(row).map_or(row as u16, |slot| u16::from_le_bytes(*slot)))
    }

    #[inline]
    pub fn row_in_slot(&self, slot: u16) -> Result<Option<usize>> {
        Ok(match self.header.has_slots {
            0 => (slot < self.header.rows).then_some(slot.into()),
            _ => self.slots()?.binary_search_by_key(&slot, |slot| u16::from_le_bytes(*slot)).ok(),
        })
    }

    #[inline(always)]
    pub fn column(&self, number: usize) -> Result<Column<'a>> {
        let start = 8 * usize::from(self.header.columns) + number * size_of::<Descriptor>();
        let bytes =
            self.directory.get(start..start + size_of::<Descriptor>()).ok_or_else(damaged)?;
        Ok(Column::new(self.block, bytemuck::pod_read_unaligned(bytes), self.header.rows))
    }

    #[inline(always)]
    fn column_by_hash(&self, hash: u64) -> Result<Column<'a>> {
        let hashes = self.directory[..8 * usize::from(self.header.columns)].as_chunks().0;
        match hashes.iter().position(|other| u64::from_ne_bytes(*other) == hash) {
            Some(number) => self.column(number),
            None => Ok(Column::new(self.block, Descriptor::NULLS, self.header.rows)),
        }
    }

    /// The column that has every row's value for `path`, unless some are inside other cells.
    #[inline(always)]
    fn complete_column(&self, path: &Path) -> Result<Option<Column<'a>>> {
        if self.header.has_nested != 0 {
            for hash in path.ancestors() {
                if self.column_by_hash(hash)?.has_nested() {
                    return Ok(None);
                }
            }
        }
        self.column_by_hash(path.hash).map(Some)
    }

    /// A column that is right about `rows`, none of which may have an opaque value there.
    #[inline(always)]
    pub fn field(&self, path: &Path, rows: &Bits) -> Result<Column<'a>> {
        let column = match self.complete_column(path)? {
            Some(column) => column,
            None => self.gather(path, rows)?,
        };
        let codes = column.class(Class::Opaque);
        if !codes.is_empty() && !column.rows_in(codes, rows)?.is_empty() {
            return Err(opaque(path));
        }
        Ok(column)
    }

    /// Makes a column of values that have none.
    #[inline(never)]
    fn gather(&self, path: &Path, rows: &Bits) -> Result<Column<'a>> {
        let (mut builder, mut bytes) = (ColumnBuilder::default(), Vec::new());
        for row in rows.iter() {
            let record = Row { segment: *self, row }.reader();
            match path.follow(record.cell(0)?, &record)? {
                Found::Cell(cell) | Found::Opaque(cell) => builder.push(row, cell),
                Found::Missing => {}
            }
        }
        let mut reach = 0;
        let descriptor = builder.finish(self.rows(), &mut bytes, &mut reach)?;
        bytes.resize(bytes.len().max(reach), 0);
        Ok(Column::new(Block::temporary(self.block.source, &bytes), descriptor, self.header.rows))
    }
}

/// One record.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub segment: Segment<'a>,
    pub row: usize,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn reader(self) -> RowReader<'a> {
        RowReader { visits_left: (2 * u32::from(self.segment.header.columns)).into(), row: self }
    }

    #[inline]
    pub fn field(&self, path: &Path) -> Result<Cell<'a>> {
        match self.segment.complete_column(path)? {
            Some(column) => column.cell(self.row),
            None => {
                let record = self.reader();
                Ok(path.follow(record.cell(0)?, &record)?.or_null())
            }
        }
    }

    #[inline]
    pub fn write(self, out: &mut Output) -> Result<()> {
        let record = self.reader();
        out.cell(record.cell(0)?, &record)
    }

    pub fn write_field(self, path: &Path, out: &mut Output) -> Result<()> {
        out.cell(self.field(path)?, &self.reader())
    }
}

/// Lasts for one walk over a record, which comes to each column once unless the cells are damaged.
pub struct RowReader<'a> {
    row: Row<'a>,
    visits_left: std::cell::Cell<u32>,
}

impl<'a> Record<'a> for RowReader<'a> {
    #[inline(always)]
    fn cell(&self, column: u16) -> std::result::Result<Cell<'a>, Error> {
        self.visits_left.set(self.visits_left.get().checked_sub(1).ok_or_else(damaged)?);
        self.row.segment.column(column.into())?.cell(self.row.row)
    }
}
