//! An early page, as a merge. The first `n` matches lie in the `n` segments whose own first matches
//! come first. Each time that one is taken, its segment offers the next.

use super::Direction;
use super::run::{Hit, Part};
use super::sort::{SortKey, quickselect};
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::{Class, Rank};
use crate::lists::chunk::{Column, FEW_ROWS, Segment};
use crate::lists::damaged;
use crate::lists::kernels::Isa;
use crate::lists::path::Path;
use bumpalo::Bump;
use smallvec::SmallVec;
use std::cmp::Ordering;
use std::ops::Range;

/// Each row up to the page's end costs a scan, so later pages are left to quickselect.
const MAX_WANTED: usize = 256;
/// And each key may cost one more.
const MAX_KEYS: usize = 8;
/// How many parts are best offered together.
pub const BATCH: usize = 16;

#[derive(Clone, Copy)]
pub struct Key<'q> {
    pub path: &'q Path,
    pub is_descending: bool,
}

impl Key<'_> {
    #[inline(always)]
    fn compare(self, a: &Rank, b: &Rank) -> Ordering {
        if self.is_descending { b.cmp(a) } else { a.cmp(b) }
    }

    #[inline(always)]
    fn place(self, rank: Rank) -> Place {
        Place { prefix: if self.is_descending { !rank.prefix(0) } else { rank.prefix(0) }, rank }
    }

    /// No row of the segment comes before this. `None` if only looking at the rows can tell.
    #[inline(always)]
    fn best_rank<'s>(self, segment: &'s Segment<'s>) -> Result<Option<Rank<'s>>> {
        let is_queryable = |column: &Column| column.class(Class::Opaque).is_empty();
        let column = segment.complete_column(self.path)?.filter(is_queryable);
        column.map(|column| column.rank(column.first_code(self.is_descending))).transpose()
    }
}

/// A value's place under one key.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// It decides most comparisons.
    prefix: u128,
    rank: Rank<'a>,
}

/// The first row of a part that has not been taken.
#[derive(Clone, Copy)]
struct Leader<'a> {
    places: &'a [Place<'a>],
    position: u32,
    row: u16,
    part: usize,
}

impl Leader<'_> {
    #[inline(always)]
    fn precedes(&self, other: &Self, keys: &[Key]) -> bool {
        for ((a, b), key) in self.places.iter().zip(other.places).zip(keys) {
            if a.prefix != b.prefix {
                return a.prefix < b.prefix;
            }
            if a.rank != b.rank {
                return key.compare(&a.rank, &b.rank).is_lt();
            }
        }
        self.position < other.position
    }
}

pub struct Leaders<'q, 'a> {
    order: &'q [&'q SortKey],
    keys: SmallVec<[Key<'q>; 2]>,
    wanted: usize,
    spill: &'a Bump,
    /// The best so far, in order.
    leaders: Vec<Leader<'a>>,
    parts: Vec<Remainder<'a>>,
}

struct Remainder<'a> {
    segment: &'a Segment<'a>,
    origin: u32,
    rows: Bits,
    front: Front,
}

/// What the search for a part's first row has learnt about the first key, for the next search.
#[derive(Clone)]
struct Front {
    /// Those that are not used up.
    codes: Range<u64>,
    /// The rows that tied with the last one found, if it had to tell them apart.
    tied: Bits,
}

impl<'q, 'a> Leaders<'q, 'a> {
    /// `None` unless this is a good way to find the first `wanted` rows.
    pub fn new(order: &'q [&'q SortKey], wanted: usize, spill: &'a Bump) -> Option<Self> {
        if !(1..=MAX_WANTED).contains(&wanted) || !(1..=MAX_KEYS).contains(&order.len()) {
            return None;
        }
        let keys = order.iter().map(|&key| match key {
            SortKey::Field(path, direction) => {
                Some(Key { path, is_descending: *direction == Direction::Descending })
            }
            SortKey::Distance(_) => None,
        });
        let keys = keys.collect::<Option<_>>()?;
        let (leaders, parts) = (Vec::with_capacity(wanted), Vec::with_capacity(2 * wanted));
        Some(Self { order, keys, wanted, spill, leaders, parts })
    }

    pub fn keys(&self) -> &[Key<'q>] {
        &self.keys
    }

    pub fn wanted(&self) -> usize {
        self.wanted
    }

    /// The row that any other must come before, once there are enough.
    #[inline(always)]
    fn last(&self) -> Option<&Leader<'a>> {
        self.leaders.get(self.wanted - 1)
    }

    /// Whether the segment's least values under the first `depth` keys show that it has no wanted row.
    #[inline]
    pub fn is_out_of_reach(&self, segment: &Segment, origin: u32, depth: usize) -> Result<bool> {
        let Some(last) = self.last() else { return Ok(false) };
        for (key, Place { rank, .. }) in self.keys.iter().zip(last.places).take(depth) {
            match key.best_rank(segment)?.map_or(Ordering::Less, |best| key.compare(&best, rank)) {
                Ordering::Equal => {}
                order => return Ok(order.is_gt()),
            }
        }
        Ok(depth >= self.keys.len() && origin > last.position)
    }

    /// Keeps the parts whose first rows are among the best so far. Each step is a loop of its own,
    /// which fetches what the next will read, so that the cache misses overlap.
    pub fn offer(&mut self, parts: &[Part<'a>]) -> Result<()> {
        let is_long_list = self.last().is_some();
        for part in parts.iter().filter(|part| is_long_list && part.count <= FEW_ROWS) {
            if let Some(column) = part.segment.complete_column(self.keys[0].path)? {
                part.rows.iter().try_for_each(|row| column.prefetch(row, 0))?;
            }
        }
        let mut firsts = SmallVec::<[_; BATCH]>::new();
        let mut cells = SmallVec::<[_; 2 * BATCH]>::new();
        for part in parts {
            let mut front = Front { codes: 0..u64::MAX, tied: Bits::NONE };
            let row = first_row(&self.keys, &part.segment, &part.rows, &mut front)?;
            firsts.push((row, front));
            // Most rows of a long list are turned away by their first key.
            for key in self.keys.iter().take(if is_long_list { 1 } else { 2 }) {
                if let Some(column) =
                    part.segment.complete_column(key.path)?.filter(Column::is_table)
                {
                    column.prefetch(row, 1)?;
                    cells.push((column, row));
                }
            }
        }
        cells.iter().try_for_each(|(column, row)| column.prefetch(*row, 2))?;
        parts.iter().zip(&firsts).try_for_each(|(part, (row, front))| self.admit(part, *row, front))
    }

    fn admit(&mut self, part: &Part<'a>, row: usize, front: &Front) -> Result<()> {
        let (key, last) = (self.keys[0], self.last());
        if let Some(last) = last
            && key.compare(&part.segment.rank(key.path, row)?, &last.places[0].rank).is_gt()
        {
            return Ok(());
        }
        let segment = self.spill.alloc(part.segment);
        self.parts.push(Remainder {
            segment,
            origin: part.origin,
            rows: part.rows,
            front: front.clone(),
        });
        if !self.enter(self.parts.len() - 1, row, 0)? {
            self.parts.pop();
        }
        Ok(())
    }

    /// The matches at `window`, which ends with the last wanted row.
    pub fn finish(mut self, window: Range<usize>) -> Result<Vec<Hit>> {
        if !self.have_columns()? {
            return quickselect(self.leading_parts(), self.order, window);
        }
        let mut taken = 0;
        while let Some(&Leader { row, part, .. }) = self.leaders.get(taken)
            && taken + 1 < self.wanted
        {
            taken += 1;
            let Remainder { segment, rows, front, .. } = &mut self.parts[part];
            rows.remove(row.into());
            front.tied.remove(row.into());
            if !rows.is_empty() {
                let row = first_row(&self.keys, segment, rows, front)?;
                self.enter(part, row, taken)?;
            }
        }
        let hit = |&Leader { part, position, row, .. }: &Leader| Hit {
            segment: self.parts[part].segment.extent(),
            position,
            row,
        };
        Ok(self.leaders.iter().skip(window.start).map(hit).collect())
    }

    /// Values that are inside other cells would be gathered again for each row of a merge.
    fn have_columns(&self) -> Result<bool> {
        for leader in &self.leaders {
            for key in &self.keys {
                if self.parts[leader.part].segment.complete_column(key.path)?.is_none() {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// In the list's order.
    fn leading_parts(&self) -> Vec<Part<'a>> {
        let part = |leader: &Leader| {
            let Remainder { segment, origin, rows, .. } = self.parts[leader.part];
            Part { segment: *segment, origin, count: rows.len(), rows }
        };
        let mut parts: Vec<_> = self.leaders.iter().map(part).collect();
        parts.sort_unstable_by_key(|part| part.origin);
        parts
    }

    /// Puts a row in its place after the first `taken` leaders, and answers whether it has one.
    fn enter(&mut self, part: usize, row: usize, taken: usize) -> Result<bool> {
        let Remainder { segment, origin, .. } = self.parts[part];
        let unknown = Place { prefix: 0, rank: Rank::Null };
        let places = self.spill.alloc_slice_fill_copy(self.keys.len(), unknown);
        for (number, (place, key)) in places.iter_mut().zip(&self.keys).enumerate() {
            *place = key.place(segment.rank(key.path, row)?);
            if number == 0 && self.last().is_some_and(|last| last.places[0].prefix < place.prefix) {
                return Ok(false);
            }
        }
        let position = origin.wrapping_add(segment.slot_finder()?(row).into());
        let new = Leader { places, position, row: row as u16, part };
        let keys = &self.keys[..];
        let precedes = |other: &Leader| other.precedes(&new, keys);
        if self.last().is_some_and(precedes) {
            return Ok(false);
        }
        let place = taken + self.leaders[taken..].partition_point(precedes);
        self.leaders.truncate(self.wanted - 1);
        self.leaders.insert(place.min(self.leaders.len()), new);
        Ok(true)
    }
}

/// The one of `all` that sorts first.
fn first_row(keys: &[Key], segment: &Segment, all: &Bits, front: &mut Front) -> Result<usize> {
    Isa::best().enable(
        #[inline(always)]
        |isa| {
            let known = usize::from(!front.tied.is_empty());
            let mut rows = if known == 0 { *all } else { front.tied };
            for (number, key) in keys.iter().enumerate().skip(known) {
                let column = segment.field(key.path, &rows)?;
                let among = match number {
                    0 => front.codes.start..front.codes.end.min(column.end()),
                    _ => 0..column.end(),
                };
                let before = column.has_ties().then_some(rows);
                let best = column.extreme(isa, among, &mut rows, key.is_descending)?;
                let best = best.ok_or_else(damaged)?;
                let tied = column.ties_of(best.code)?;
                match (number, key.is_descending) {
                    (0, false) => front.codes.start = tied.start,
                    (0, true) => front.codes.end = tied.end,
                    _ => {}
                }
                match before.filter(|_| tied.end.wrapping_sub(tied.start) != 1) {
                    Some(before) => rows = column.rows_in(tied, &before)?,
                    None if best.is_alone || number + 1 == keys.len() => return Ok(best.row),
                    None if best.is_all_kept => {}
                    None => column.keep(tied, &mut rows)?,
                }
                if number == 0 {
                    front.tied = rows;
                }
            }
            rows.iter().next().ok_or_else(damaged)
        },
    )
}
