//! Writing many records that have the same fields, without reading their shapes again.

use super::{Column, Row, Segment};
use crate::Result;
use crate::lists::cell::{Cell, Children, Output, Value};
use crate::lists::damaged;
use crate::lists::path::Path;
use crate::value::ShapeId;
use smallvec::SmallVec;

/// The steps that wrote a record. They serve any other, in any segment, that has the same shapes.
#[derive(Default)]
pub struct Layout {
    steps: SmallVec<[Step; 16]>,
    /// The column of each map, and the length of its cell among `cells`.
    shapes: SmallVec<[(usize, usize); 4]>,
    cells: SmallVec<[u8; 256]>,
}

#[derive(Clone, Copy)]
enum Step {
    Shape(ShapeId),
    Column(usize),
}

impl Layout {
    #[inline]
    pub fn write(&mut self, segment: &Segment, row: usize, out: &mut Output) -> Result<()> {
        match self.fits(segment, row)? {
            true => self.repeat(segment, row, out),
            false => self.learn(segment, row, out),
        }
    }

    /// Writes rows of one segment, which usually have one shape between them.
    pub fn write_all(
        &mut self,
        segment: &Segment,
        mut rows: impl Iterator<Item = usize>,
        out: &mut Output,
    ) -> Result<()> {
        rows.next().map_or(Ok(()), |row| self.write(segment, row, out))?;
        let is_constant =
            |&(number, _): &(usize, usize)| segment.column(number).is_ok_and(|it| it.is_constant());
        if self.shapes.is_empty() || !self.shapes.iter().all(is_constant) {
            return rows.try_for_each(|row| self.write(segment, row, out));
        }
        rows.try_for_each(|row| self.repeat(segment, row, out))
    }

    #[inline(always)]
    fn repeat(&self, segment: &Segment, row: usize, out: &mut Output) -> Result<()> {
        let record = Row::new(segment, row);
        for &step in &self.steps {
            match step {
                Step::Shape(shape) => out.writer.known_shape(shape)?,
                Step::Column(number) => write_value(segment.column(number)?, &record, out)?,
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn fits(&self, segment: &Segment, row: usize) -> Result<bool> {
        let mut cells = &self.cells[..];
        // A map comes before those inside it, so each of these columns is known to be there.
        for &(number, len) in &self.shapes {
            let shape = cells.split_off(..len);
            if !matches!(segment.column(number)?.cell(row)?, Cell::Stored(cell) if Some(cell) == shape)
            {
                return Ok(false);
            }
        }
        Ok(!self.shapes.is_empty())
    }

    #[inline(never)]
    fn learn(&mut self, segment: &Segment, row: usize, out: &mut Output) -> Result<()> {
        self.steps.clear();
        self.shapes.clear();
        self.cells.clear();
        let (mut columns, record) =
            (SmallVec::<[usize; 16]>::from_elem(0, 1), Row::new(segment, row));
        while let Some(number) = columns.pop() {
            let cell = segment.column(number)?.cell(row)?;
            if let (Cell::Stored(bytes), Value::Map(map)) = (cell, cell.value()?)
                && let Children::Columns(children) = map.children
                && out.takes_shape(&map)
            {
                self.steps.push(Step::Shape(out.shape(map.fields)?));
                self.shapes.push((number, bytes.len()));
                self.cells.extend_from_slice(bytes);
                columns.extend(
                    children.iter().rev().map(|child| usize::from(u16::from_le_bytes(*child))),
                );
            } else {
                out.cell(cell, &record)?;
                self.steps.push(Step::Column(number));
            }
            if self.steps.len() + columns.len() > segment.column_count() {
                return Err(damaged());
            }
        }
        Ok(())
    }
}

/// Writes the value that each of these rows has at `path`.
pub fn write_fields(
    segment: &Segment,
    path: &Path,
    mut rows: impl Iterator<Item = usize>,
    out: &mut Output,
) -> Result<()> {
    match segment.complete_column(path)? {
        Some(column) => rows.try_for_each(|row| write_value(column, &Row::new(segment, row), out)),
        None => rows.try_for_each(|row| Row::new(segment, row).write_field(path, out)),
    }
}

#[inline(always)]
fn write_value<'a>(column: Column<'a>, record: &Row<'a>, out: &mut Output) -> Result<()> {
    match column.write_plain(record.row, out.writer) {
        Some(()) => Ok(()),
        None => write_cell(column, record, out),
    }
}

#[inline(never)]
fn write_cell<'a>(column: Column<'a>, record: &Row<'a>, out: &mut Output) -> Result<()> {
    out.cell(column.cell(record.row)?, record)
}
