//! Finds one window of the sorted matches without sorting the rest.
//!
//! This is quickselect over bitmaps. Rows are decoded and sorted only once few are left.

use super::Direction;
use super::leaders::{BATCH, Leaders};
use super::near::Near;
use super::partition::partition;
use super::run::{Hit, Part};
use crate::Result;
use crate::lists::cell::{Number, Rank, sort_ranks};
use crate::lists::damaged;
use crate::lists::kernels::Isa;
use crate::lists::path::Path;
use bumpalo::Bump;
use std::ops::Range;

/// Bounds the recursion when pivots keep being poor, or the keys are many.
const MAX_ROUNDS: usize = 48;

#[derive(Clone, Debug)]
pub enum SortKey {
    Field(Path, Direction),
    Distance(Near),
}

impl SortKey {
    fn is_descending(&self) -> bool {
        matches!(self, Self::Field(_, Direction::Descending))
    }
}

/// The matches at `window` in the order of `keys`, and then of their positions.
pub fn select(parts: Vec<Part>, keys: &[&SortKey], window: Range<usize>) -> Result<Vec<Hit>> {
    let spill = Bump::new();
    let is_choosy = total(&parts) > window.end.saturating_mul(3);
    match is_choosy.then(|| Leaders::new(keys, window.end, &spill)).flatten() {
        Some(mut leaders) => {
            parts.chunks(BATCH).try_for_each(|parts| leaders.offer(parts))?;
            leaders.finish(window)
        }
        None => quickselect(parts, keys, window),
    }
}

/// The same for any window and any keys.
pub fn quickselect(parts: Vec<Part>, keys: &[&SortKey], window: Range<usize>) -> Result<Vec<Hit>> {
    let mut hits = Vec::new();
    narrow(parts, keys, window, MAX_ROUNDS, &mut hits)?;
    Ok(hits)
}

pub fn total(parts: &[Part]) -> usize {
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
    let mut start = 0;
    for (group, parts) in partition(&parts, path, is_descending, &window)?.into_iter().enumerate() {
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

/// Appends each row of a part as a hit.
#[inline(always)]
fn push_hits(part: &Part, window: Range<usize>, out: &mut Vec<Hit>) -> Result<()> {
    let (slot_of, segment) = (part.segment.slot_finder()?, part.segment.extent());
    let hit = |row| Hit {
        segment,
        position: part.origin.wrapping_add(slot_of(row).into()),
        row: row as u16,
    };
    out.reserve(window.len().min(part.count));
    for row in part.rows.iter().take(window.end).skip(window.start) {
        out.push(hit(row));
    }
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
    Isa::best().enable(
        #[inline(always)]
        |_| {
            parts.iter().try_for_each(
                #[inline(always)]
                |part| push_hits(part, 0..part.count, &mut hits),
            )
        },
    )?;
    let is_in_order = hits.is_sorted_by_key(|hit| hit.position);
    if let ([key], true) = (keys, is_in_order) {
        let order = sort_ranks(&ranks(parts, key, &hits)?, key.is_descending(), window.end);
        out.extend(order[window].iter().map(|&index| hits[index as usize]));
        return Ok(());
    }
    let mut order: Vec<u32> = (0..hits.len() as u32).collect();
    if !is_in_order {
        order.sort_by_key(|&index| hits[index as usize].position);
    }
    let mut ties = Vec::from_iter(Some(0..order.len()));
    for (number, key) in keys.iter().enumerate() {
        let (all, mut next_ties) = (ranks(parts, key, &hits)?, Vec::new());
        for tie in ties {
            let members = order[tie.clone()].to_vec();
            let ranks: Vec<Rank> = members.iter().map(|&index| all[index as usize]).collect();
            let sorted = sort_ranks(&ranks, key.is_descending(), window.end - tie.start);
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

/// The rank of each of `hits`, which are all the rows of the parts.
fn ranks<'a>(parts: &'a [Part<'a>], key: &SortKey, mut hits: &[Hit]) -> Result<Vec<Rank<'a>>> {
    let mut ranks = Vec::with_capacity(hits.len());
    for Part { segment, rows, count, .. } in parts {
        let hits = hits.split_off(..*count).ok_or_else(damaged)?;
        match key {
            SortKey::Field(path, _) => {
                let column = segment.field(path, rows)?;
                for hit in hits {
                    ranks.push(column.cell(hit.row.into())?.rank()?);
                }
            }
            SortKey::Distance(near) => {
                let columns = near.columns(segment, rows)?;
                for hit in hits {
                    let remoteness = near.remoteness(&columns, hit.row.into())?;
                    ranks.push(Rank::of_number(Number::Float(remoteness)));
                }
            }
        }
    }
    Ok(ranks)
}
