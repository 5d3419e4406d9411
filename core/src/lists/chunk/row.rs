//! Putting records together again from their columns.

use super::Segment;
use crate::Result;
use crate::lists::cell::{Cell, Output, Record};
use crate::lists::damaged;
use crate::lists::path::Path;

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
    pub(super) row: usize,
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
