//! Putting records together again from their columns.

use super::column::Plain;
use super::{Column, Segment};
use crate::Result;
use crate::lists::cell::{Cell, Children, Output, Record, Value};
use crate::lists::damaged;
use crate::lists::path::Path;
use crate::value::ShapeId;

/// A record, with the segment that holds it.
#[derive(Clone, Copy)]
pub struct Located<'a> {
    pub segment: Segment<'a>,
    pub row: usize,
}

impl Located<'_> {
    #[inline(always)]
    pub fn row(&self) -> Row<'_> {
        Row::new(&self.segment, self.row)
    }
}

/// One walk over a record, which comes to each column once unless the cells are damaged.
pub struct Row<'a> {
    segment: &'a Segment<'a>,
    row: usize,
    visits_left: std::cell::Cell<usize>,
}

impl<'a> Record<'a> for Row<'a> {
    #[inline(always)]
    fn cell(&self, column: u16) -> Result<Cell<'a>> {
        self.visits_left.set(self.visits_left.get().checked_sub(1).ok_or_else(damaged)?);
        self.segment.column(column.into())?.cell(self.row)
    }
}

impl<'a> Row<'a> {
    #[inline(always)]
    pub fn new(segment: &'a Segment<'a>, row: usize) -> Self {
        Self { segment, row, visits_left: (2 * segment.column_count()).into() }
    }

    #[inline]
    pub fn field(&self, path: &Path) -> Result<Cell<'a>> {
        match self.segment.complete_column(path)? {
            Some(column) => column.cell(self.row),
            None => Ok(path.follow(self.cell(0)?, self)?.or_null()),
        }
    }

    #[inline]
    pub fn write(&self, out: &mut Output) -> Result<()> {
        out.cell(self.cell(0)?, self)
    }

    pub fn write_field(&self, path: &Path, out: &mut Output) -> Result<()> {
        out.cell(self.field(path)?, self)
    }
}

/// What writing any row of a segment takes, worked out once for when there are many to write.
pub struct Steps<'a> {
    segment: &'a Segment<'a>,
    steps: Vec<Step<'a>>,
}

enum Step<'a> {
    /// The start of a map that every row has.
    Shape(ShapeId),
    Cell(Column<'a>, Option<Plain<'a>>),
}

impl<'a> Steps<'a> {
    /// Writes a first row, which defines the shapes.
    pub fn learn(segment: &'a Segment<'a>, row: usize, out: &mut Output) -> Result<Self> {
        let (mut steps, mut columns) = (Vec::new(), vec![0]);
        while let Some(number) = columns.pop() {
            let column = segment.column(number)?;
            let cell = column.cell(row)?;
            if let Value::Map(map) = cell.value()?
                && let Children::Columns(children) = map.children
                && column.is_constant()
                && out.takes_shape(&map)
            {
                steps.push(Step::Shape(out.shape(map.fields)?));
                columns.extend(
                    children.iter().rev().map(|child| usize::from(u16::from_le_bytes(*child))),
                );
            } else {
                out.cell(cell, &Row::new(segment, row))?;
                steps.push(Step::Cell(column, column.plain()?));
            }
            if steps.len() + columns.len() > segment.column_count() {
                return Err(damaged());
            }
        }
        Ok(Self { segment, steps })
    }

    #[inline]
    pub fn write(&self, row: usize, out: &mut Output) -> Result<()> {
        let record = Row::new(self.segment, row);
        for step in &self.steps {
            match step {
                Step::Shape(shape) => out.writer.known_shape(*shape)?,
                Step::Cell(_, Some(plain)) if plain.write(row, out.writer).is_some() => {}
                Step::Cell(column, _) => out.cell(column.cell(row)?, &record)?,
            }
        }
        Ok(())
    }
}
