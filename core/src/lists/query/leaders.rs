//! An early page, as a merge. The first `n` matches lie in the `n` segments whose own first matches
//! come first. Each time that one is taken, its segment offers the next.

use super::Direction;
use super::run::{Hit, Part};
use super::sort::{SortKey, quickselect};
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::{Class, Rank};
use crate::lists::chunk::{Column, Segment};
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
    fn prefix(self, rank: &Rank) -> u128 {
        if self.is_descending { !rank.prefix(0) } else { rank.prefix(0) }
    }

    /// No row of the segment comes before this. `None` if only looking at the rows can tell.
    #[inline(always)]
    fn best_rank<'s>(self, segment: &'s Segment<'s>) -> Result<Option<Rank<'s>>> {
        let is_queryable = |column: &Column| column.class(Class::Opaque).is_empty();
        let column = segment.complete_column(self.path)?.filter(is_queryable);
        column.map(|column| column.rank(column.first_code(self.is_descending))).transpose()
    }
}

/// The first row of a part that has not been taken.
#[derive(Clone, Copy)]
struct Leader<'a> {
    /// Of the first key's rank. It decides most comparisons.
    prefix: u128,
    ranks: &'a [Rank<'a>],
    position: u32,
    row: u16,
    part: usize,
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
    /// Those of the first key, less the ones that are used up.
    codes: Range<u64>,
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
        for (key, rank) in self.keys.iter().zip(last.ranks).take(depth) {
            match key.best_rank(segment)?.map_or(Ordering::Less, |best| key.compare(&best, rank)) {
                Ordering::Equal => {}
                order => return Ok(order.is_gt()),
            }
        }
        Ok(depth >= self.keys.len() && origin > last.position)
    }

    /// Keeps the part if its first row is among the best so far.
    pub fn offer(&mut self, part: &Part<'a>) -> Result<()> {
        let mut codes = 0..u64::MAX;
        let row = self.first_row(&part.segment, &part.rows, &mut codes)?;
        let (key, last) = (self.keys[0], self.last());
        if let Some(last) = last
            && key.compare(&part.segment.rank(key.path, row)?, &last.ranks[0]).is_gt()
        {
            return Ok(());
        }
        let segment = self.spill.alloc(part.segment);
        self.parts.push(Remainder { segment, origin: part.origin, rows: part.rows, codes });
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
            self.parts[part].rows.remove(row.into());
            let Remainder { segment, ref rows, ref codes, .. } = self.parts[part];
            if !rows.is_empty() {
                let mut codes = codes.clone();
                let row = self.first_row(segment, rows, &mut codes)?;
                self.parts[part].codes = codes;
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

    /// The one of `rows` that sorts first. Their codes under the first key are among `codes`, which
    /// it narrows for the next search.
    fn first_row(&self, segment: &Segment, rows: &Bits, codes: &mut Range<u64>) -> Result<usize> {
        Isa::best().enable(
            #[inline(always)]
            || {
                let mut rows = *rows;
                for (number, key) in self.keys.iter().enumerate() {
                    let column = segment.field(key.path, &rows)?;
                    let among = match number {
                        0 => codes.start..codes.end.min(column.end()),
                        _ => 0..column.end(),
                    };
                    let best =
                        column.extreme(among, &rows, key.is_descending)?.ok_or_else(damaged)?;
                    let tied = column.ties_of(best.code)?;
                    match (number, key.is_descending) {
                        (0, false) => codes.start = tied.start,
                        (0, true) => codes.end = tied.end,
                        _ => {}
                    }
                    let is_decisive = best.is_alone || number + 1 == self.keys.len();
                    if is_decisive && tied.end.wrapping_sub(tied.start) == 1 {
                        return Ok(best.row);
                    }
                    column.keep(tied, &mut rows)?;
                }
                rows.iter().next().ok_or_else(damaged)
            },
        )
    }

    /// Puts a row in its place after the first `taken` leaders, and answers whether it has one.
    fn enter(&mut self, part: usize, row: usize, taken: usize) -> Result<bool> {
        let Remainder { segment, origin, .. } = self.parts[part];
        let ranks = self.spill.alloc_slice_fill_copy(self.keys.len(), Rank::Null);
        for (rank, key) in ranks.iter_mut().zip(&self.keys) {
            *rank = segment.rank(key.path, row)?;
        }
        let position = origin.wrapping_add(segment.slot_finder()?(row).into());
        let prefix = self.keys[0].prefix(&ranks[0]);
        let new = Leader { prefix, ranks, position, row: row as u16, part };
        let precedes = |other: &Leader| match other.prefix == prefix {
            true => self.compare(other, &new).is_lt(),
            false => other.prefix < prefix,
        };
        if self.last().is_some_and(precedes) {
            return Ok(false);
        }
        let place = taken + self.leaders[taken..].partition_point(precedes);
        self.leaders.truncate(self.wanted - 1);
        self.leaders.insert(place.min(self.leaders.len()), new);
        Ok(true)
    }

    #[inline]
    fn compare(&self, a: &Leader, b: &Leader) -> Ordering {
        let keys = self.keys.iter().zip(a.ranks.iter().zip(b.ranks));
        let mut orders = keys.map(|(key, (a, b))| key.compare(a, b));
        orders.find(|order| order.is_ne()).unwrap_or(a.position.cmp(&b.position))
    }
}
