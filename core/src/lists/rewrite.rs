//! Writing a chunk again after an edit.

use super::bits::Bits;
use super::cell::Input;
use super::chunk::{Chunk, Row, Segment, Shredder, splice};
use super::damaged;
use super::source::{Block, Extent, Source};
use crate::Result;
use crate::value::ShapeTable;
use crate::volumes::Append;
use bumpalo::Bump;

/// Every edit rewrites the patch, and one in this many rewrites the base.
const MAX_PATCH_ROWS: usize = 32;

pub struct ChunkChange {
    /// What stays of the old chunk.
    kept: Chunk,
    dead: Option<Bits>,
    /// The new patch, or the new base if none is kept.
    segment: Vec<u8>,
}

impl ChunkChange {
    /// Puts an encoded record in `slot`, or with none empties it.
    pub fn new(
        source: Source,
        old: Chunk,
        slot: u16,
        record: Option<&[u8]>,
        merge: bool,
    ) -> Result<Self> {
        let mut segments = Vec::with_capacity(3);
        let (mut kept, mut dead) = (old, None);
        old.each_segment(source, |segment, &mut mut live| {
            if let Some(row) = segment.row_in_slot(slot)?.filter(|&row| live.has(row)) {
                live.remove(row);
                match segment.extent() == old.base {
                    true => dead = Some(Bits::first(segment.rows()) - live),
                    false => kept.patch = Extent::default(),
                }
            }
            segments.push((*segment, live));
            Ok(())
        })?;
        let live = |index: usize| segments.get(index).map_or(0, |(_, live)| live.len());
        let patch_rows = live(1) + usize::from(record.is_some());
        let is_sparse = segments.first().is_some_and(|(base, _)| 2 * live(0) < base.rows());
        if merge || is_sparse || patch_rows > MAX_PATCH_ROWS.min(live(0)) {
            (kept, dead) = (Chunk::default(), None);
        } else if record.is_some() {
            kept.patch = Extent::default();
        }

        segments.retain(|(segment, live)| {
            ![kept.base, kept.patch].contains(&segment.extent()) && !live.is_empty()
        });
        if let Some(record) = record {
            segments.push(whole(&shred(record, slot)?, source.spill)?);
        }
        Ok(Self { kept, dead, segment: combine(segments, source.spill)? })
    }

    pub fn write(self, out: &mut dyn Append) -> Result<Chunk> {
        let (mut chunk, segment) = (self.kept, Extent::append(out, &self.segment)?);
        if chunk.base.len == 0 {
            chunk.base = segment;
        } else if chunk.patch.len == 0 {
            chunk.patch = segment;
        }
        if let Some(dead) = self.dead {
            chunk.dead = Extent::append(out, bytemuck::bytes_of(&dead))?;
        }
        Ok(chunk)
    }
}

/// A segment with one encoded record.
fn shred(record: &[u8], slot: u16) -> Result<Vec<u8>> {
    let (mut shredder, mut shapes) = (Shredder::default(), ShapeTable::new());
    let mut input = Input::new(record, &mut shapes);
    input.allow(usize::MAX);
    shredder.push(&mut input, slot)?;
    shredder.check_size()?;
    shredder.into_segment()
}

/// A new segment, with all its rows.
fn whole<'a>(bytes: &[u8], spill: &'a Bump) -> Result<(Segment<'a>, Bits)> {
    let segment = Segment::of(Block::detached(spill.alloc_slice_copy(bytes), spill))?;
    Ok((segment, Bits::first(segment.rows())))
}

/// One segment with the given rows of all, which come largest first.
fn combine<'a>(mut segments: Vec<(Segment<'a>, Bits)>, spill: &'a Bump) -> Result<Vec<u8>> {
    let mut bytes = &[][..];
    for (segment, _) in &mut segments {
        bytes = segment.load()?;
    }
    let spliced = match &segments[..] {
        [] => Some(Vec::new()),
        [(only, rows)] if rows.len() == only.rows() => Some(bytes.to_vec()),
        [only] => splice(only, &(only.0, Bits::NONE))?,
        [large, small] => splice(large, small)?,
        [base, patch, new, ..] => match splice(patch, new)? {
            Some(patch) => splice(base, &whole(&patch, spill)?)?,
            None => None,
        },
    };
    spliced.map_or_else(|| shred_again(&segments), Ok)
}

/// Takes the rows apart one by one, for when the segments have different columns.
fn shred_again(segments: &[(Segment, Bits)]) -> Result<Vec<u8>> {
    let mut rows = Vec::new();
    for (segment, live) in segments {
        let slot_of = segment.slot_finder()?;
        rows.extend(live.iter().map(|row| (slot_of(row), Row::new(segment, row))));
    }
    rows.sort_by_key(|&(slot, _)| slot);
    if rows.len() > Bits::CAPACITY {
        return Err(damaged());
    }
    let mut shredder = Shredder::default();
    for (slot, row) in rows {
        shredder.push_row(&row, slot)?;
        shredder.check_size()?;
    }
    shredder.into_segment()
}
