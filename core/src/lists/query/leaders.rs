//! An early page of a long list. The first `n` matches lie in the `n` segments whose own first
//! matches come first, and a segment whose least values come after those is not even filtered.

use super::Direction;
use super::filter::{Filter, keep_all};
use super::run::Part;
use super::sort::SortKey;
use crate::Result;
use crate::lists::cell::{Class, Rank};
use crate::lists::chunk::{Chunk, Column, Segment};
use crate::lists::damaged;
use crate::lists::path::Path;
use crate::lists::version::Version;
use bumpalo::Bump;
use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::sync::Arc;

/// With fewer chunks than this for each wanted row, too few are passed over to pay for the checks.
const CHUNKS_PER_ROW: usize = 8;

/// A value's place under one sort key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place<'a> {
    Ascending(Rank<'a>),
    Descending(Reverse<Rank<'a>>),
}

#[derive(Clone, Copy)]
struct Key<'q> {
    path: &'q Path,
    is_descending: bool,
}

impl Key<'_> {
    #[inline(always)]
    fn place(self, rank: Rank) -> Place {
        if self.is_descending { Place::Descending(Reverse(rank)) } else { Place::Ascending(rank) }
    }

    /// No row of the segment comes before this. `None` if only looking at the rows can tell.
    #[inline(always)]
    fn best_place<'s>(self, segment: &'s Segment<'s>) -> Result<Option<Place<'s>>> {
        let is_queryable = |column: &Column| column.class(Class::Opaque).is_empty();
        let Some(column) = segment.complete_column(self.path)?.filter(is_queryable) else {
            return Ok(None);
        };
        let code = if self.is_descending { column.end().saturating_sub(1) } else { 0 };
        Ok(Some(self.place(column.rank(code)?)))
    }
}

/// A part's first row. These sort as the query's rows do.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Leader<'a> {
    places: Vec<Place<'a>>,
    position: u32,
    part: usize,
}

#[derive(Clone, Copy)]
enum End {
    Front,
    Back,
}

/// Where to start, since lists are often in the order of an id or a date. `None` if the first key
/// has a table and is in no such order: reading each segment's least entry then costs what it saves.
fn better_end(version: &Version, keys: &[Key]) -> Result<Option<End>> {
    let last_chunk = version.root.place(version.root.next_position.saturating_sub(1)).0;
    let (Some((_, front)), Some((_, back)), Some(key)) =
        (version.chunks(0).next()?, version.chunks(last_chunk).next()?, keys.first())
    else {
        return Ok(None);
    };
    let front = Segment::open(version.source, front.base)?;
    let back = Segment::open(version.source, back.base)?;
    let (mut front_places, mut back_places) = (Vec::new(), Vec::new());
    for key in keys {
        front_places.push(key.best_place(&front)?);
        back_places.push(key.best_place(&back)?);
    }
    let (end, near, far) = match back_places < front_places {
        true => (End::Back, &back, front_places[0]),
        false => (End::Front, &front, back_places[0]),
    };
    let Some(column) = near.complete_column(key.path)? else { return Ok(None) };
    let worst = column.rank(if key.is_descending { 0 } else { column.end().saturating_sub(1) })?;
    Ok((!column.is_table() || Some(key.place(worst)) <= far).then_some(end))
}

pub struct Leaders<'q, 'a> {
    version: &'q Version<'a>,
    keys: Vec<Key<'q>>,
    wanted: usize,
    start: End,
    /// The best so far, with the last of them on top.
    heap: BinaryHeap<Leader<'a>>,
    parts: Vec<Part<'a>>,
}

impl<'q, 'a> Leaders<'q, 'a> {
    /// `None` unless this is a good way to find the first `wanted` rows.
    pub fn new(
        version: &'q Version<'a>,
        keys: &[&'q SortKey],
        wanted: usize,
    ) -> Result<Option<Self>> {
        if !(1..=version.root.chunk_count as usize / CHUNKS_PER_ROW).contains(&wanted) {
            return Ok(None);
        }
        let keys = keys.iter().map(|&key| match key {
            SortKey::Field(path, direction) => {
                Some(Key { path, is_descending: *direction == Direction::Descending })
            }
            SortKey::Distance(_) => None,
        });
        let Some(keys) = keys.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let (heap, parts) = (BinaryHeap::new(), Vec::new());
        Ok(better_end(version, &keys)?.map(|start| Self {
            version,
            keys,
            wanted,
            start,
            heap,
            parts,
        }))
    }

    /// The matches of the segments that hold the wanted rows, in the list's order.
    pub fn parts(mut self, filters: &[Arc<Filter>]) -> Result<Vec<Part<'a>>> {
        let (version, mut scratch) = (self.version, Bump::new());
        for (number, chunk) in self.chunks()? {
            let origin = number.wrapping_mul(version.root.chunk_size);
            chunk.each_segment(version.source, |segment, rows| {
                scratch.reset();
                let spilling = segment.spilling_to(&scratch);
                if self.is_out_of_reach(&spilling, origin)? {
                    return Ok(());
                }
                keep_all(filters, &spilling, rows)?;
                match rows.len() {
                    0 => Ok(()),
                    count => self.offer(Part { segment: *segment, origin, count, rows: *rows }),
                }
            })?;
        }
        self.parts.sort_unstable_by_key(|part| part.origin);
        Ok(self.parts)
    }

    fn chunks(&self) -> Result<Vec<(u32, Chunk)>> {
        let (mut chunks, mut walk) = (Vec::new(), self.version.chunks(0));
        while let Some(chunk) = walk.next()? {
            chunks.push(chunk);
        }
        if let End::Back = self.start {
            chunks.reverse();
        }
        Ok(chunks)
    }

    /// The row that a part must come before, once there are enough.
    fn last(&self) -> Option<&Leader<'a>> {
        self.heap.peek().filter(|_| self.heap.len() == self.wanted)
    }

    #[inline]
    fn is_out_of_reach(&self, segment: &Segment, origin: u32) -> Result<bool> {
        let Some(last) = self.last() else { return Ok(false) };
        for (key, &place) in self.keys.iter().zip(&last.places) {
            match key.best_place(segment)?.cmp(&Some(place)) {
                Ordering::Equal => {}
                order => return Ok(order.is_gt()),
            }
        }
        Ok(origin > last.position)
    }

    /// Keeps the part if its first row is among the best so far.
    fn offer(&mut self, part: Part<'a>) -> Result<()> {
        let segment = &*self.version.source.spill.alloc(part.segment);
        let (mut rows, mut places) = (part.rows, Vec::new());
        let mut rival = self.last();
        for (number, key) in self.keys.iter().enumerate() {
            let column = segment.field(key.path, &rows)?;
            let code = column.extreme(0..column.end(), &rows, key.is_descending)?;
            let rank = column.rank(code.ok_or_else(damaged)?)?;
            match rival.map(|rival| key.place(rank).cmp(&rival.places[number])) {
                Some(Ordering::Greater) => return Ok(()),
                Some(Ordering::Less) => rival = None,
                _ => {}
            }
            places.push(key.place(rank));
            column.keep(column.bounds(&rank)?, &mut rows)?;
        }
        let slot = segment.slot_finder()?(rows.iter().next().ok_or_else(damaged)?);
        let position = part.origin.wrapping_add(slot.into());
        if rival.is_some_and(|rival| rival.position < position) {
            return Ok(());
        }
        if self.heap.len() < self.wanted {
            self.heap.push(Leader { places, position, part: self.parts.len() });
            self.parts.push(part);
        } else if let Some(mut last) = self.heap.peek_mut() {
            self.parts[last.part] = part;
            (last.places, last.position) = (places, position);
        }
        Ok(())
    }
}
