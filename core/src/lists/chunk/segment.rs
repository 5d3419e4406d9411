//! Segments: some rows of one chunk, in a block whose offsets are all its own.
//!
//! ```text
//! header | each column's path hash:64 | each column's descriptor | slots:16… | columns… | padding
//! ```
//!
//! Column 0 holds the records themselves. Where a record is a map, its cell names the columns of its
//! values, and so on down.

use super::Row;
use super::column::{Column, Descriptor, flag};
use super::column_builder::ColumnBuilder;
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::{Class, Rank, Record};
use crate::lists::kernels::prefetch;
use crate::lists::path::{Found, Path};
use crate::lists::source::{Block, Extent, Source};
use crate::lists::{damaged, opaque};
use bumpalo::Bump;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Header {
    rows: u16,
    columns: u16,
    /// Zero when each row is in the slot of the same number, and no slots are stored.
    has_slots: u16,
    /// Whether any column has a value that a path could lead into.
    has_nested: u16,
}

#[derive(Clone, Copy)]
pub struct Segment<'a> {
    pub(super) block: Block<'a>,
    header: Header,
    /// The hashes and descriptors.
    directory: &'a [u8],
}

const DIRECTORY_ENTRY_LEN: usize = size_of::<u64>() + size_of::<Descriptor>();

impl<'a> Segment<'a> {
    #[inline(always)]
    pub fn open(source: Source<'a>, extent: Extent) -> Result<Self> {
        Self::of(source.block(extent))
    }

    #[inline(always)]
    pub fn of(block: Block<'a>) -> Result<Self> {
        let header: Header = block.read(0)?;
        if usize::from(header.rows) > Bits::CAPACITY {
            return Err(damaged());
        }
        let len = usize::from(header.columns) * DIRECTORY_ENTRY_LEN;
        Ok(Self { block, header, directory: block.get(size_of::<Header>(), len)? })
    }

    /// Whether reading a field may copy anything.
    #[inline(always)]
    pub fn may_spill(&self) -> bool {
        self.header.has_nested != 0 || self.block.adjacent().is_empty()
    }

    /// The same segment, with its copies made in `spill`.
    #[inline]
    pub fn spilling_to<'b>(self, spill: &'b Bump) -> Segment<'b>
    where
        'a: 'b,
    {
        let mut segment: Segment<'b> = self;
        segment.block.spill = spill;
        segment
    }

    pub fn extent(&self) -> Extent {
        self.block.extent
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.header.rows.into()
    }

    #[inline]
    pub fn column_count(&self) -> usize {
        self.header.columns.into()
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

    /// Readies it for being read from end to end, and gives its bytes.
    pub fn load(&mut self) -> Result<&'a [u8]> {
        const LINES_TO_FETCH: usize = 2048;
        self.block.load()?;
        self.block.adjacent().iter().step_by(64).take(LINES_TO_FETCH).for_each(prefetch);
        Ok(self.block.adjacent())
    }

    #[inline(always)]
    fn descriptors(&self) -> &[Descriptor] {
        bytemuck::cast_slice(&self.directory[8 * usize::from(self.header.columns)..])
    }

    /// Takes one step of [`Column::prefetch`] in every column.
    #[inline(always)]
    pub fn prefetch(&self, row: usize, step: usize) -> Result<()> {
        for descriptor in self.descriptors().iter().skip(1) {
            Column { segment: self, descriptor }.prefetch(row, step)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn column(&self, number: usize) -> Result<Column<'_>> {
        let start = 8 * usize::from(self.header.columns) + number * size_of::<Descriptor>();
        let bytes =
            self.directory.get(start..start + size_of::<Descriptor>()).ok_or_else(damaged)?;
        Ok(Column { segment: self, descriptor: bytemuck::from_bytes(bytes) })
    }

    /// The hash of each column's path.
    #[inline(always)]
    pub fn hashes(&self) -> &'a [[u8; 8]] {
        self.directory[..8 * usize::from(self.header.columns)].as_chunks().0
    }

    /// It is all nulls if the segment has no such column.
    #[inline(always)]
    pub fn column_by_hash(&self, hash: u64) -> Result<Column<'_>> {
        match self.hashes().iter().position(|other| u64::from_ne_bytes(*other) == hash) {
            Some(number) => self.column(number),
            None => Ok(Column { segment: self, descriptor: &Descriptor::NULLS }),
        }
    }

    /// The column that has every row's value for `path`, unless some are inside other cells.
    #[inline(always)]
    pub fn complete_column(&self, path: &Path) -> Result<Option<Column<'_>>> {
        if self.header.has_nested != 0 {
            for &hash in path.ancestors() {
                if self.column_by_hash(hash)?.has_nested() {
                    return Ok(None);
                }
            }
        }
        self.column_by_hash(path.hash).map(Some)
    }

    /// A column that is right about `rows`, none of which may have an opaque value there.
    #[inline(always)]
    pub fn field(&self, path: &Path, rows: &Bits) -> Result<Column<'_>> {
        let column = match self.complete_column(path)? {
            Some(column) => column,
            None => self.gather(path, rows)?,
        };
        if column.has_nested() && !column.rows_in(column.class(Class::Opaque), rows)?.is_empty() {
            return Err(opaque(path));
        }
        Ok(column)
    }

    /// One row's place in the order of a field.
    #[inline(always)]
    pub fn rank(&self, path: &Path, row: usize) -> Result<Rank<'_>> {
        let column = match self.complete_column(path)? {
            Some(column) => column,
            None => self.gather(path, &Bits::only(row))?,
        };
        match column.cell(row)?.rank()? {
            Rank::Opaque => Err(opaque(path)),
            rank => Ok(rank),
        }
    }

    /// Makes a column of values that have none.
    #[inline(never)]
    fn gather(&self, path: &Path, rows: &Bits) -> Result<Column<'_>> {
        let (mut builder, mut bytes) = (ColumnBuilder::default(), Vec::new());
        for row in rows.iter() {
            let record = Row::new(self, row);
            match path.follow(record.cell(0)?, &record)? {
                Found::Cell(cell) | Found::Opaque(cell) => builder.push(row, cell),
                Found::Missing => {}
            }
        }
        let mut reach = 0;
        let descriptor = builder.finish(self.rows(), &mut bytes, &mut reach)?;
        bytes.resize(bytes.len().max(reach), 0);
        let spill = self.block.spill;
        let block = Block::detached(spill.alloc_slice_copy(&bytes), spill);
        let segment = spill.alloc(Self { block, ..*self });
        Ok(Column { segment, descriptor: spill.alloc(descriptor) })
    }
}

/// Replaces `out` with a segment. `write_column` is given each column's number, and does as
/// [`ColumnBuilder::finish`] does.
pub(super) fn write_segment(
    out: &mut Vec<u8>,
    slots: &[u16],
    hashes: &[[u8; 8]],
    mut write_column: impl FnMut(usize, &mut Vec<u8>, &mut usize) -> Result<Descriptor>,
) -> Result<()> {
    let has_slots = slots.last().is_some_and(|&last| usize::from(last) + 1 != slots.len());
    out.clear();
    out.resize(size_of::<Header>(), 0);
    out.extend_from_slice(hashes.as_flattened());
    let descriptors = out.len();
    out.resize(descriptors + hashes.len() * size_of::<Descriptor>(), 0);
    if has_slots {
        out.extend(slots.iter().flat_map(|slot| slot.to_le_bytes()));
    }
    let (mut reach, mut has_nested) = (0, false);
    for column in 0..hashes.len() {
        let descriptor = write_column(column, out, &mut reach)?;
        has_nested |= descriptor.flags & flag::NESTED != 0;
        out[descriptors + column * size_of::<Descriptor>()..][..size_of::<Descriptor>()]
            .copy_from_slice(bytemuck::bytes_of(&descriptor));
    }
    out.resize(out.len().max(reach), 0);
    let header = Header {
        rows: slots.len() as u16,
        columns: hashes.len() as u16,
        has_slots: has_slots.into(),
        has_nested: has_nested.into(),
    };
    out[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
    Ok(())
}
