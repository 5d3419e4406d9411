//! Taking records from another segment.

use super::{Plan, Shredder};
use crate::Result;
use crate::lists::cell::{Cell, MAX_DEPTH, Map, Record, tag, write_item};
use crate::lists::chunk::Row;
use crate::lists::damaged;
use crate::lists::path::Path;

impl Shredder {
    /// Takes a record of another segment, whose cells need no decoding or folding.
    pub fn push_row(&mut self, record: &Row, slot: u16) -> Result<()> {
        if self.slots.is_empty() {
            self.add_column(Path::ROOT, usize::MAX);
        }
        self.copy(record.cell(0)?, record, 0, 0)?;
        self.slots.push(slot);
        Ok(())
    }

    #[inline(always)]
    fn copy<'a>(
        &mut self,
        cell: Cell<'a>,
        record: &Row<'a>,
        column: usize,
        depth: usize,
    ) -> Result<()> {
        if let Cell::Stored([tag @ (tag::SHAPE | tag::MAP), rest @ ..]) = cell {
            let map = Map::parse(*tag, rest).ok_or_else(damaged)?;
            return self.copy_map(map, record, column, depth);
        }
        self.bytes_taken += if let Cell::Stored(bytes) = cell { bytes.len() } else { 0 };
        self.nodes[column].builder.push(self.slots.len(), cell);
        Ok(())
    }

    /// Whether a map gets columns depends on the segment's other rows, so it is decided afresh.
    #[inline(never)]
    fn copy_map<'a>(
        &mut self,
        mut map: Map<'a>,
        record: &Row<'a>,
        column: usize,
        depth: usize,
    ) -> Result<()> {
        let row = self.slots.len();
        let Some(plan) = self.plan_of(map.fields, column) else {
            self.cell.clear();
            append_whole(map, record, &mut self.cell, depth)?;
            self.bytes_taken += self.cell.len();
            self.nodes[column].builder.push(row, Cell::Stored(&self.cell));
            return Ok(());
        };
        let Plan { entry, ref columns, .. } = self.plans[plan];
        self.nodes[column].builder.push_key(row, entry.into());
        let depth = deeper(depth)?;
        for index in columns.clone() {
            self.copy(map.children.next(record)?, record, self.plan_columns[index].into(), depth)?;
        }
        Ok(())
    }
}

/// Appends a map as one cell that holds all its parts.
fn append_whole<'a>(
    mut map: Map<'a>,
    record: &Row<'a>,
    out: &mut Vec<u8>,
    depth: usize,
) -> Result<()> {
    let depth = deeper(depth)?;
    out.push(tag::MAP);
    write_item(out, |out| map.fields.append_to(out));
    for _ in 0..map.fields.len {
        match map.children.next(record)? {
            Cell::Stored([tag::SHAPE, rest @ ..]) => {
                let inner = Map::parse(tag::SHAPE, rest).ok_or_else(damaged)?;
                write_item(out, |out| append_whole(inner, record, out, depth))?;
            }
            cell => write_item(out, |out| cell.append_to(out)),
        }
    }
    Ok(())
}

/// No record was let in that is nested deeper than the limit.
fn deeper(depth: usize) -> Result<usize> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(damaged()) }
}
