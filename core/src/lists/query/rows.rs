//! Encoding the rows that a query found.

use super::{Hit, Run};
use crate::Result;
use crate::lists::cell::Output;
use crate::lists::chunk::{PREFETCH_STEPS, Row, Segment, Steps};
use crate::value::{Key, StringKind};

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
        let mut segments = Vec::new();
        while let Some(first) = hits.first() {
            let run = hits.iter().take_while(|hit| hit.segment == first.segment).count();
            let is_long = run >= LONG_RUN && self.query.selection.is_none();
            let batch;
            (batch, hits) =
                hits.split_at(if is_long { run } else { run.max(BATCH).min(hits.len()) });
            if is_long {
                self.write_run(batch, out)?;
                continue;
            }
            for batch in batch.chunks(BATCH) {
                segments.clear();
                segments.reserve(batch.len());
                for hit in batch {
                    segments.push(Segment::open(self.version.source, hit.segment)?);
                }
                self.write_scattered(batch, &segments, out)?;
            }
        }
        Ok(())
    }

    fn write_run(&self, hits: &[Hit], out: &mut Output) -> Result<()> {
        let mut segment = Segment::open(self.version.source, hits[0].segment)?;
        if 4 * hits.len() > segment.rows() {
            segment.load()?;
        }
        let steps = Steps::learn(&segment, hits[0].row.into(), out)?;
        hits[1..].iter().try_for_each(|hit| steps.write(hit.row.into(), out))
    }

    fn write_scattered(&self, hits: &[Hit], segments: &[Segment], out: &mut Output) -> Result<()> {
        let rows =
            || segments.iter().zip(hits).map(|(segment, hit)| (segment, usize::from(hit.row)));
        let Some(paths) = &self.query.selection else {
            for step in 0..PREFETCH_STEPS {
                for (segment, row) in rows() {
                    segment.prefetch(row, step)?;
                }
            }
            return rows().try_for_each(|(segment, row)| Row::new(segment, row).write(out));
        };
        let mut shape = None;
        for (segment, row) in rows() {
            let keys =
                paths.iter().map(|path| Key::String(StringKind::Unlabelled, path.as_bytes()));
            match shape {
                Some(shape) => out.writer.known_shape(shape)?,
                None => shape = Some(out.writer.shaped_map(keys)?),
            }
            paths.iter().try_for_each(|path| Row::new(segment, row).write_field(path, out))?;
        }
        Ok(())
    }
}
