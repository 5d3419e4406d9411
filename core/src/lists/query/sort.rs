//! Finds one window of the sorted matches without sorting the rest.
//!
//! This is quickselect over bitmaps. A pivot value is a range of codes in each segment, so one
//! partition costs a search and a scan for each segment, and touches no value. Rows are decoded
//! and sorted only once few are left.

use super::Direction;
use super::near::Near;
use super::run::{Hit, Part};
use crate::Result;
use crate::lists::cell::{Number, Rank, sort_ranks};
use crate::lists::chunk::Column;
use crate::lists::damaged;
use crate::lists::path::Path;
use std::ops::Range;

const SAMPLES: usize = 48;
/// Bounds the recursion when pivots keep being poor, or the keys are many.
const MAX_ROUNDS: usize = 48;

#[derive(Clone, Debug)]
pub enum SortKey {
    Field(Path, Direction),
    Distance(Near),
}

/// The matches at `window` in the order of `keys`, and then of their positions.
pub fn select(parts: Vec<Part>, keys: &[&SortKey], window: Range<usize>) -> Result<Vec<Hit>> {
    let mut hits = Vec::new();
    narrow(parts, keys, window, MAX_ROUNDS, &mut hits)?;
    Ok(hits)
}

fn total(parts: &[Part]) -> usize {
    parts.iter().map(|part| part.count).sum()
}

fn narrow(
    parts: Vec<Part>,
    keys: &[&SortKey],
    window: Range<usize>,
    rounds: usize,
    out: &mut Vec<Hit>,
) -> Result<()> {
    let total = total(&parts);
    let window = window.start..window.end.min(total);
    let is_worth_a_round = rounds > 0 && total > 2 * window.len() + 4 * parts.len() + 96;
    let (path, is_descending) = match keys.first() {
        _ if window.is_empty() => return Ok(()),
        None => return by_position(&parts, window, out),
        Some(SortKey::Field(path, direction)) if is_worth_a_round => {
            (path, *direction == Direction::Descending)
        }
        Some(_) => return by_value(&parts, keys, window, out),
    };
    let mut columns = Vec::with_capacity(parts.len());
    for part in &parts {
        columns.push(part.segment.field(path, &part.rows)?);
    }
    let round = Round { parts: &parts, columns: &columns, is_descending };
    let mut start = 0;
    for (group, parts) in round.partition(total, &window)?.into_iter().enumerate() {
        let (len, keys) = (self::total(&parts), &keys[usize::from(group == 1)..]);
        if len == total && group != 1 {
            return Err(damaged());
        }
        narrow(
            parts,
            keys,
            window.start.saturating_sub(start)..window.end.saturating_sub(start),
            rounds - 1,
            out,
        )?;
        start += len;
    }
    Ok(())
}

struct Round<'r, 'a> {
    parts: &'r [Part<'a>],
    columns: &'r [Column<'a>],
    is_descending: bool,
}

impl<'a> Round<'_, 'a> {
    /// The rows before a pivot, those that tie with it, and, if the window gets that far, the rest.
    fn partition(&self, total: usize, window: &Range<usize>) -> Result<[Vec<Part<'a>>; 3]> {
        // A first page is within the first rows of that many parts, and the others need no search.
        let firsts = if window.end <= self.parts.len() { self.firsts()? } else { Vec::new() };
        let pivot = match firsts.is_empty() {
            true => self.sampled_pivot(total, window)?,
            false => self.nth(&firsts, window.end - 1),
        };
        let mut groups: [Vec<Part>; 3] = Default::default();
        for (index, (part, column)) in self.parts.iter().zip(self.columns).enumerate() {
            if firsts
                .get(index)
                .is_some_and(|first| *first != pivot && (*first < pivot) == self.is_descending)
            {
                continue;
            }
            let tied = column.bounds(&pivot)?;
            let before = if self.is_descending { tied.end..column.end() } else { 0..tied.start };
            let (before, tied) =
                (column.rows_in(before, &part.rows)?, column.rows_in(tied, &part.rows)?);
            let sets = [before, tied, part.rows - before - tied];
            for (group, rows) in
                groups.iter_mut().zip(sets).take(if firsts.is_empty() { 3 } else { 2 })
            {
                if let count @ 1.. = rows.len() {
                    group.push(Part { rows, count, ..*part });
                }
            }
        }
        Ok(groups)
    }

    fn firsts(&self) -> Result<Vec<Rank<'a>>> {
        let mut firsts = Vec::with_capacity(self.parts.len());
        for (part, column) in self.parts.iter().zip(self.columns) {
            let code = column.extreme(0..column.end(), &part.rows, self.is_descending)?;
            firsts.push(column.rank(code.ok_or_else(damaged)?)?);
        }
        Ok(firsts)
    }

    /// Aims just past the window, on the side that has more rows to discard.
    fn sampled_pivot(&self, total: usize, window: &Range<usize>) -> Result<Rank<'a>> {
        let (mut samples, mut passed) = (Vec::with_capacity(SAMPLES), 0);
        // One from each equal share of the rows, at an irregular place so that no pattern misleads.
        let place =
            |sample: usize| (sample * 64 + sample * sample * 37 % 64) * total / (SAMPLES * 64);
        for (part, column) in self.parts.iter().zip(self.columns) {
            while samples.len() < SAMPLES && place(samples.len()) < passed + part.count {
                let row = part.rows.nth(place(samples.len()) - passed).ok_or_else(damaged)?;
                samples.push(column.cell(row)?.rank()?);
            }
            passed += part.count;
        }
        let discards_end = total - window.end >= window.start;
        let kept = if discards_end { window.end } else { total - window.start } * SAMPLES / total;
        let kept = (kept + kept.isqrt() / 2 + 1).min(SAMPLES - 1);
        Ok(self.nth(&samples, if discards_end { kept } else { SAMPLES - 1 - kept }))
    }

    fn nth(&self, ranks: &[Rank<'a>], index: usize) -> Rank<'a> {
        ranks[sort_ranks(ranks, self.is_descending, index + 1)[index] as usize]
    }
}

/// Appends each row of a part as a hit.
fn push_hits(part: &Part, window: Range<usize>, out: &mut Vec<Hit>) -> Result<()> {
    let (slot_of, segment) = (part.segment.slot_finder()?, part.segment.extent());
    let hit = |row| Hit {
        segment,
        position: part.origin.wrapping_add(slot_of(row).into()),
        row: row as u16,
    };
    out.reserve(window.len().min(part.count));
    out.extend(part.rows.iter().take(window.end).skip(window.start).map(hit));
    Ok(())
}

fn by_position(parts: &[Part], mut window: Range<usize>, out: &mut Vec<Hit>) -> Result<()> {
    for chunk in parts.chunk_by(|a, b| a.origin == b.origin) {
        let len = total(chunk);
        match chunk {
            _ if window.is_empty() => break,
            _ if window.start >= len => {}
            [part] => push_hits(part, window.clone(), out)?,
            _ => {
                let mut hits = Vec::new();
                chunk.iter().try_for_each(|part| push_hits(part, 0..len, &mut hits))?;
                hits.sort_by_key(|hit| hit.position);
                out.extend(hits.into_iter().take(window.end).skip(window.start));
            }
        }
        window = window.start.saturating_sub(len)..window.end.saturating_sub(len);
    }
    Ok(())
}

/// Decodes and sorts all the rows, one key at a time.
fn by_value(
    parts: &[Part],
    keys: &[&SortKey],
    window: Range<usize>,
    out: &mut Vec<Hit>,
) -> Result<()> {
    let mut hits = Vec::with_capacity(total(parts));
    parts.iter().try_for_each(|part| push_hits(part, 0..part.count, &mut hits))?;
    let mut order: Vec<u32> = (0..hits.len() as u32).collect();
    if !hits.is_sorted_by_key(|hit| hit.position) {
        order.sort_by_key(|&index| hits[index as usize].position);
    }
    let mut ties = Vec::from_iter(Some(0..order.len()));
    for (number, key) in keys.iter().enumerate() {
        let (all, mut next_ties) = (ranks(parts, key, hits.len())?, Vec::new());
        let is_descending = matches!(key, SortKey::Field(_, Direction::Descending));
        for tie in ties {
            let members = order[tie.clone()].to_vec();
            let ranks: Vec<Rank> = members.iter().map(|&index| all[index as usize]).collect();
            let sorted = sort_ranks(&ranks, is_descending, window.end - tie.start);
            order[tie.start..]
                .iter_mut()
                .zip(&sorted)
                .for_each(|(to, &from)| *to = members[from as usize]);
            let mut start = tie.start;
            let runs = sorted.chunk_by(|&a, &b| ranks[a as usize] == ranks[b as usize]);
            for run in runs.take(if number + 1 < keys.len() { usize::MAX } else { 0 }) {
                if run.len() > 1 && start < window.end && start + run.len() > window.start {
                    next_ties.push(start..start + run.len());
                }
                start += run.len();
            }
        }
        ties = next_ties;
        if ties.is_empty() {
            break;
        }
    }
    out.extend(order[window].iter().map(|&index| hits[index as usize]));
    Ok(())
}

fn ranks<'a>(parts: &[Part<'a>], key: &SortKey, total: usize) -> Result<Vec<Rank<'a>>> {
    let mut ranks = Vec::with_capacity(total);
    for Part { segment, rows, .. } in parts {
        match key {
            SortKey::Field(path, _) => {
                let column = segment.field(path, rows)?;
                for row in rows.iter() {
                    ranks.push(column.cell(row)?.rank()?);
                }
            }
            SortKey::Distance(near) => {
                let columns = near.columns(segment, rows)?;
                for row in rows.iter() {
                    ranks.push(Rank::Number(Number::Float(near.remoteness(&columns, row)?)));
                }
            }
        }
    }
    Ok(ranks)
}
