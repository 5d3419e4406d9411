//! Encoding the rows that a query found.

use super::{Hit, Run};
use crate::Result;
use crate::lists::cell::Output;
use crate::lists::chunk::{Row, Segment};
use crate::value::{Key, StringKind};

impl Run<'_, '_> {
    pub fn write_list(&self, hits: &[Hit], out: &mut Output) -> Result<()> {
        out.writer.list(hits.len())?;
        self.write_rows(hits, out)
    }

    pub fn write_rows(&self, hits: &[Hit], out: &mut Output) -> Result<()> {
        let mut shape = None;
        for hits in hits.chunk_by(|a, b| a.segment == b.segment) {
            let segment = Segment::open(self.version.source, hits[0].segment)?;
            for hit in hits {
                let row = Row { segment, row: hit.row.into() };
                let Some(paths) = &self.query.selection else {
                    row.write(out)?;
                    continue;
                };
                let keys =
                    paths.iter().map(|path| Key::String(StringKind::Unlabelled, path.as_bytes()));
                match shape {
                    Some(shape) => out.writer.known_shape(shape)?,
                    None => shape = Some(out.writer.shaped_map(keys)?),
                }
                paths.iter().try_for_each(|path| row.write_field(path, out))?;
            }
        }
        Ok(())
    }
}
