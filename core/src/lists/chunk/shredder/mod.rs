//! Takes records apart into the columns of one segment.

mod copy;
mod plan;

use super::column_builder::ColumnBuilder;
use super::segment::write_segment;
use crate::lists::cell::{Cell, Input, Opened, tag};
use crate::lists::path::Path;
use crate::value::{Token, split_scalar};
use crate::{Error, ErrorKind, Result};
use plan::Plan;
use rapidhash::RapidHashMap;

pub(super) const MAX_SEGMENT_LEN: usize = 1 << 30;

#[derive(Default)]
struct Node {
    builder: ColumnBuilder,
    hash: u64,
    parent: usize,
    children: usize,
    last_plan: Option<usize>,
}

/// Reusable, so that one set of buffers serves every chunk of a list.
#[derive(Default)]
pub struct Shredder {
    /// Those past `by_hash.len()` are spare.
    nodes: Vec<Node>,
    by_hash: RapidHashMap<u64, usize>,
    plans: Vec<Plan>,
    plan_columns: Vec<u16>,
    /// By column and fields. `None` for maps that stay whole.
    known_plans: RapidHashMap<Vec<u8>, Option<usize>>,
    slots: Vec<u16>,
    bytes_taken: usize,
    keys: Vec<u8>,
    cell: Vec<u8>,
    segment: Vec<u8>,
}

impl Shredder {
    pub fn rows(&self) -> usize {
        self.slots.len()
    }

    /// Takes the next value of `input` as the record in `slot`. An error leaves the segment unusable.
    #[inline]
    pub fn push(&mut self, input: &mut Input, slot: u16) -> Result<()> {
        if self.slots.is_empty() {
            self.add_column(Path::ROOT, usize::MAX);
        }
        let allowed = input.bytes_left();
        self.value(input, 0, 0)?;
        self.bytes_taken += allowed - input.bytes_left();
        self.slots.push(slot);
        Ok(())
    }

    /// The last record's value at `path`. Null if it has none, or may have it inside another cell.
    #[inline(always)]
    pub fn last_field(&self, path: &Path) -> Cell<'_> {
        // A record that is itself whole has nothing in any other column.
        let is_inside = path.ancestors().iter().skip(1).any(|&hash| {
            matches!(self.last_cell(hash), Cell::Stored(&[kind @ tag::LIST..=u8::MAX, ..]) if kind != tag::SHAPE)
        });
        if is_inside { Cell::NULL } else { self.last_cell(path.hash) }
    }

    #[inline(always)]
    fn last_cell(&self, hash: u64) -> Cell<'_> {
        // An id is usually among the first fields.
        match self.nodes[..self.by_hash.len()].iter().find(|node| node.hash == hash) {
            Some(node) => node.builder.cell(self.slots.len() - 1),
            None => Cell::NULL,
        }
    }

    #[inline(always)]
    fn value(&mut self, input: &mut Input, column: usize, depth: usize) -> Result<()> {
        let Some((token, encoded)) = input.scalar() else {
            return self.compound(input, column, depth);
        };
        input.spend(encoded.len())?;
        self.nodes[column].builder.push_scalar(self.slots.len(), token, encoded);
        Ok(())
    }

    /// Takes values for a plan's columns for as long as they are scalars, and says how many.
    #[inline(never)]
    fn scalars(&mut self, input: &mut Input, columns: std::ops::Range<usize>) -> Result<usize> {
        let (mut mark, row, nodes) = (input.reader.mark(), self.slots.len(), &mut self.nodes[..]);
        let (before, mut taken) = (mark.rest.len(), 0);
        for &column in &self.plan_columns[columns] {
            let Some((token, rest)) = split_scalar(mark.rest) else { break };
            nodes[usize::from(column)].builder.push_scalar(
                row,
                token,
                &mark.rest[..mark.rest.len() - rest.len()],
            );
            (mark.rest, taken) = (rest, taken + 1);
        }
        input.reader.visit(mark);
        input.spend(before - mark.rest.len()).map(|()| taken)
    }

    fn compound(&mut self, input: &mut Input, column: usize, depth: usize) -> Result<()> {
        let (start, row) = (input.reader.mark(), self.slots.len());
        match input.open()? {
            Opened::Seen(mark) => {
                return input.revisit(mark, |input| self.compound(input, column, depth));
            }
            Opened::Map(map) => match self.plan(input, map, column)? {
                Some(plan) => {
                    let Plan { entry, ref columns, .. } = self.plans[plan];
                    self.nodes[column].builder.push_key(row, entry.into());
                    let mut keys = input.enter(map, start, depth)?;
                    let mut columns = columns.clone();
                    loop {
                        if keys.is_none() {
                            columns.start += self.scalars(input, columns.clone())?;
                        }
                        let Some(index) = columns.next() else { return Ok(()) };
                        input.pass_key(&mut keys)?;
                        self.value(input, self.plan_columns[index].into(), depth + 1)?;
                    }
                }
                None => input.reader.rewind(start),
            },
            Opened::Other => {}
        }
        self.cell.clear();
        input.pack(&mut self.cell, depth)?;
        self.nodes[column].builder.push(row, Cell::Stored(&self.cell));
        Ok(())
    }

    #[inline(always)]
    fn plan<'a>(
        &mut self,
        input: &mut Input<'a, '_>,
        map: Token<'a>,
        column: usize,
    ) -> Result<Option<usize>> {
        let mut keys = std::mem::take(&mut self.keys);
        let plan = self.plan_of(input.fields(map, &mut keys)?, column);
        self.keys = keys;
        Ok(plan)
    }

    fn add_column(&mut self, hash: u64, parent: usize) -> usize {
        let column = self.by_hash.len();
        self.nodes.resize_with(self.nodes.len().max(column + 1), Node::default);
        let node = &mut self.nodes[column];
        node.builder.clear();
        (node.hash, node.parent, node.children, node.last_plan) = (hash, parent, 0, None);
        self.by_hash.insert(hash, column);
        column
    }

    /// Gives the segment, which is empty if it has no rows, and starts another.
    pub fn finish(&mut self) -> Result<&[u8]> {
        if self.slots.is_empty() {
            return Ok(&[]);
        }
        let nodes = &mut self.nodes[..self.by_hash.len()];
        let hashes: Vec<_> = nodes.iter().map(|node| node.hash.to_ne_bytes()).collect();
        write_segment(&mut self.segment, &self.slots, &hashes, |column, out, reach| {
            nodes[column].builder.finish(self.slots.len(), out, reach)
        })?;
        self.by_hash.clear();
        self.plans.clear();
        self.plan_columns.clear();
        self.known_plans.clear();
        self.slots.clear();
        self.bytes_taken = 0;
        Ok(&self.segment)
    }

    pub fn into_segment(mut self) -> Result<Vec<u8>> {
        self.segment.reserve(1024);
        self.finish()?;
        Ok(self.segment)
    }

    /// Refuses to go on with a segment that could be larger than any list may be.
    #[inline]
    pub fn check_size(&self) -> Result<()> {
        if self.bytes_taken < MAX_SEGMENT_LEN {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Full, "one chunk's records take over 1 GB; lower the chunk size"))
    }
}
