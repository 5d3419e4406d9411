//! Takes records apart into the columns of one segment.

use super::Row;
use super::column_builder::ColumnBuilder;
use super::segment::write_segment;
use crate::lists::cell::{Cell, Fields, Input, MAX_DEPTH, Map, Opened, Record, tag, write_item};
use crate::lists::damaged;
use crate::lists::path::Path;
use crate::value::{Token, split_scalar};
use crate::{Error, ErrorKind, Result};
use rapidhash::{RapidHashMap, RapidHashSet};

pub(super) const MAX_SEGMENT_LEN: usize = 1 << 30;
const MAX_COLUMNS: usize = 2048;
/// A map with more keys than this holds data, not fields, and stays in one cell.
const MAX_FIELDS: usize = 512;
/// So does a map in a place where keys keep changing, once they have made this many extra columns.
const SPARE_COLUMNS: usize = 64;

#[derive(Default)]
struct Node {
    builder: ColumnBuilder,
    hash: u64,
    parent: usize,
    children: usize,
    last_plan: Option<usize>,
}

/// Where the values of maps with these keys go, when the maps are in one particular column.
struct Plan {
    is_object: bool,
    keys: Box<[u8]>,
    /// The entry of their `SHAPE` cell.
    entry: u16,
    columns: std::ops::Range<usize>,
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

    /// The last record's value in the column with this hash, or null.
    #[inline(always)]
    pub fn last_cell(&self, hash: u64) -> Cell<'_> {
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

    #[inline(always)]
    fn plan_of(&mut self, fields: Fields, column: usize) -> Option<usize> {
        let is_same = |&plan: &usize| {
            self.plans[plan].is_object == fields.is_object
                && *self.plans[plan].keys == *fields.bytes
                && self.plans[plan].columns.len() == fields.len
        };
        match self.nodes[column].last_plan.filter(is_same) {
            None => self.find_plan(fields, column),
            last => last,
        }
    }

    #[inline(never)]
    fn find_plan(&mut self, fields: Fields, column: usize) -> Option<usize> {
        if fields.len > MAX_FIELDS || fields.is_indexed() {
            return None;
        }
        self.cell.clear();
        self.cell.extend_from_slice(&(column as u16).to_ne_bytes());
        fields.append_to(&mut self.cell);
        let plan = match self.known_plans.get(&self.cell) {
            Some(&plan) => plan,
            None => {
                let (key, plan) = (self.cell.clone(), self.make_plan(fields, column));
                *self.known_plans.entry(key).or_insert(plan)
            }
        };
        self.nodes[column].last_plan = plan;
        plan
    }

    fn make_plan(&mut self, fields: Fields, parent: usize) -> Option<usize> {
        let hashes: Vec<u64> =
            fields.names().map(|name| Path::child(self.nodes[parent].hash, &name)).collect();
        let added = hashes.iter().filter(|hash| !self.by_hash.contains_key(hash)).count();
        let has_room = self.by_hash.len() + added <= MAX_COLUMNS
            && (added == 0
                || self.nodes[parent].children + added <= 2 * fields.len + SPARE_COLUMNS);
        // Two keys may read as the same path: `:a` and "a", or "a.b" and a "b" inside an "a".
        let is_ours =
            |hash| self.by_hash.get(hash).is_none_or(|&column| self.nodes[column].parent == parent);
        let are_distinct = hashes.iter().collect::<RapidHashSet<_>>().len() == fields.len;
        if !has_room || !are_distinct || !hashes.iter().all(is_ours) {
            return None;
        }
        self.nodes[parent].children += added;
        self.cell.clear();
        self.cell.push(tag::SHAPE);
        write_item(&mut self.cell, |out| fields.append_to(out));
        let first = self.plan_columns.len();
        for hash in hashes {
            let known = self.by_hash.get(&hash).copied();
            let column = known.unwrap_or_else(|| self.add_column(hash, parent)) as u16;
            self.plan_columns.push(column);
            self.cell.extend_from_slice(&column.to_le_bytes());
        }
        self.plans.push(Plan {
            is_object: fields.is_object,
            keys: fields.bytes.into(),
            entry: self.nodes[parent].builder.entry(&self.cell),
            columns: first..self.plan_columns.len(),
        });
        Some(self.plans.len() - 1)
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
