//! Writing a chunk again after an edit.

use super::bits::Bits;
use super::cell::Input;
use super::chunk::{Chunk, Row, Shredder};
use super::damaged;
use super::source::{Extent, Source};
use crate::Result;
use crate::value::ShapeTable;
use crate::volumes::Append;

/// Every edit rewrites the patch, and one in this many rewrites the base.
const MAX_PATCH_ROWS: usize = 32;

pub struct ChunkChange {
    /// What stays of the old chunk.
    kept: Chunk,
    dead: Option<Bits>,
    /// The new patch, or the new base if none is kept.
    shredder: Shredder,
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
        let mut segments = Vec::with_capacity(2);
        let (mut kept, mut dead) = (old, None);
        old.each_segment(source, |segment, &mut mut live| {
            if let Some(row) = segment.row_in_slot(slot)?.filter(|&row| live.has(row)) {
                live = live - Bits::range(row as u64..row as u64 + 1);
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

        let mut rows = Vec::with_capacity(patch_rows);
        for (segment, live) in &segments {
            if ![kept.base, kept.patch].contains(&segment.extent()) {
                let slot_of = segment.slot_finder()?;
                rows.extend(live.iter().map(|row| (slot_of(row), Some(Row::new(segment, row)))));
            }
        }
        rows.extend(record.map(|_| (slot, None)));
        rows.sort_by_key(|&(slot, _)| slot);
        if rows.len() > Bits::CAPACITY {
            return Err(damaged());
        }
        Ok(Self { kept, dead, shredder: shred(rows, record.unwrap_or_default())? })
    }

    pub fn write(mut self, out: &mut dyn Append) -> Result<Chunk> {
        let (mut chunk, segment) = (self.kept, self.shredder.finish(out)?);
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

/// `record` takes the slot that has no row.
fn shred(rows: Vec<(u16, Option<Row>)>, record: &[u8]) -> Result<Shredder> {
    let mut shredder = Shredder::default();
    for (slot, row) in rows {
        match row {
            Some(row) => shredder.push_row(&row, slot)?,
            None => {
                let mut shapes = ShapeTable::new();
                let mut input = Input::new(record, &mut shapes);
                input.allow(usize::MAX);
                shredder.push(&mut input, slot)?;
            }
        }
        shredder.check_size()?;
    }
    Ok(shredder)
}
