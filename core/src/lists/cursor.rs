//! Going through a query's rows in batches.

use super::chunk::{Segment, write_fields};
use super::query::{Hit, Run};
use super::version::Version;
use super::{List, Query};
use crate::Result;
use crate::value::Writer;
use crate::volumes::Volume;
use bumpalo::Bump;
use std::ops::Range;

/// The rows of a query over one version of a list, which it keeps in memory until it ends or is dropped.
pub struct Cursor {
    pub(super) list: List,
    pub(super) volume: Option<Volume>,
    pub(super) query: Query,
    pub(super) rest: Rest,
    batch: Vec<Hit>,
}

pub(super) enum Rest {
    Sorted(std::vec::IntoIter<Hit>),
    /// The next chunk, and which of the matches from there on are wanted.
    Unsorted(u32, Range<usize>),
}

impl Cursor {
    pub(super) fn new(list: List, volume: Volume, query: Query) -> Result<Self> {
        let spill = Bump::new();
        let version = Version::open(&volume, &spill)?;
        let run = Run::new(&version, &query)?;
        let rest = match query.is_sorted() {
            true => Rest::Sorted(run.hits(query.window())?.into_iter()),
            false => Rest::Unsorted(0, query.window()),
        };
        Ok(Self { list, volume: Some(volume), query, rest, batch: Vec::new() })
    }

    /// The next rows, as a list that is never empty.
    #[allow(clippy::should_implement_trait, reason = "the rows borrow from the writer")]
    pub fn next<'w>(&mut self, out: &'w mut Writer) -> Result<Option<&'w [u8]>> {
        let Some(volume) = &mut self.volume else { return Ok(None) };
        volume.check(&self.list.store)?;
        let spill = Bump::new();
        let version = Version::open(volume, &spill)?;
        let run = Run::new(&version, &self.query)?;
        self.batch = match &mut self.rest {
            Rest::Sorted(hits) => hits.take(version.root.chunk_size as usize).collect(),
            Rest::Unsorted(chunk, window) => run.next_hits(chunk, window)?,
        };
        if self.batch.is_empty() {
            self.volume = None;
            return Ok(None);
        }
        let mut out = self.list.output(out);
        run.write_list(&self.batch, &mut out)?;
        out.finish().map(Some)
    }

    /// The ids of the rows that [`Cursor::next`] has just given, as a list.
    pub fn ids<'w>(&self, out: &'w mut Writer) -> Result<&'w [u8]> {
        let (spill, mut out) = (Bump::new(), self.list.output(out));
        out.writer.list(self.batch.len())?;
        let Some(volume) = &self.volume else { return out.finish() };
        let version = Version::open(volume, &spill)?;
        let path = version.id_path()?;
        for hits in self.batch.chunk_by(|a, b| a.segment == b.segment) {
            let segment = Segment::open(version.source, hits[0].segment)?;
            match &path {
                Some(path) => {
                    write_fields(&segment, path, hits.iter().map(|hit| hit.row.into()), &mut out)?
                }
                None => hits.iter().for_each(|hit| out.writer.integer(hit.position.into())),
            }
        }
        out.finish()
    }
}
