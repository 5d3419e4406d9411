//! Encoding the rows that a query found.

use super::{Hit, Run};
use crate::Result;
use crate::lists::cell::Output;
use crate::lists::chunk::{Layout, Row, Segment};
use crate::lists::path::Path;
use crate::value::{Key, StringKind};
use smallvec::SmallVec;

/// With this many rows in a row from one segment, it pays to prepare for them.
const LONG_RUN: usize = 16;
/// How many scattered rows have their cells fetched from memory together.
const BATCH: usize = 32;

impl Run<'_, '_> {
    pub fn write_list(&self, hits: &[Hit], out: &mut Output) -> Result<()> {
        out.writer.list(hits.len())?;
        self.write_rows(hits, out)
    }

    pub fn write_rows(&self, mut hits: &[Hit], out: &mut Output) -> Result<()> {
        let (mut segments, mut layout) = (SmallVec::<[_; BATCH]>::new(), Layout::default());
        while let Some(first) = hits.first() {
            let run = hits.iter().take_while(|hit| hit.segment == first.segment).count();
            let is_long = run >= LONG_RUN && self.query.selection.is_none();
            let batch;
            (batch, hits) =
                hits.split_at(if is_long { run } else { run.max(BATCH).min(hits.len()) });
            if is_long {
                let mut segment = Segment::open(self.version.source, first.segment)?;
                if 4 * run > segment.rows() {
                    segment.load()?;
                }
                layout.write_all(&segment, batch.iter().map(|hit| hit.row.into()), out)?;
                continue;
            }
            for batch in batch.chunks(BATCH) {
                segments.clear();
                for hit in batch {
                    segments.push(Segment::open(self.version.source, hit.segment)?);
                }
                let rows = segments.iter().zip(batch.iter().map(|hit| usize::from(hit.row)));
                match &self.query.selection {
                    Some(paths) => write_selected(rows, paths, out)?,
                    None => write_scattered(rows, &mut layout, out)?,
                }
            }
        }
        Ok(())
    }
}

fn write_scattered<'s>(
    mut rows: impl Iterator<Item = (&'s Segment<'s>, usize)> + Clone,
    layout: &mut Layout,
    out: &mut Output,
) -> Result<()> {
    rows.clone().try_for_each(|(segment, row)| segment.prefetch(row, 1))?;
    rows.clone().try_for_each(|(segment, row)| segment.prefetch(row, 2))?;
    rows.try_for_each(|(segment, row)| layout.write(segment, row, out))
}

fn write_selected<'s>(
    rows: impl Iterator<Item = (&'s Segment<'s>, usize)>,
    paths: &[Path],
    out: &mut Output,
) -> Result<()> {
    let mut shape = None;
    for (segment, row) in rows {
        let keys = paths.iter().map(|path| Key::String(StringKind::Unlabelled, path.as_bytes()));
        match shape {
            Some(shape) => out.writer.known_shape(shape)?,
            None => shape = Some(out.writer.shaped_map(keys)?),
        }
        paths.iter().try_for_each(|path| Row::new(segment, row).write_field(path, out))?;
    }
    Ok(())
}
