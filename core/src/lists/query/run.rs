//! One run of a query over one version of a list.

use super::Query;
use super::deferred::{self, Deferred, split};
use super::filter::{Filter, keep_all};
use super::itinerary;
use super::leaders::Leaders;
use super::sort::{self, SortKey};
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::Output;
use crate::lists::chunk::Segment;
use crate::lists::path::Path;
use crate::lists::source::Extent;
use crate::lists::version::Version;
use bumpalo::Bump;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

/// A record that a query found.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub segment: Extent,
    pub position: u32,
    pub row: u16,
}

/// Some rows of one segment. In a list of parts, a chunk's base and patch are adjacent.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub segment: Segment<'a>,
    /// The position of the chunk's slot 0.
    pub origin: u32,
    pub count: usize,
    pub rows: Bits,
}

impl Part<'_> {
    /// Keeps the rows that pass every filter. Whatever that copies goes in `scratch`.
    #[inline(always)]
    pub fn filter(&mut self, filters: &[Arc<Filter>], scratch: &mut Bump) -> Result<()> {
        self.count = if self.segment.may_spill() {
            scratch.reset();
            keep_all(filters, &self.segment.spilling_to(scratch), &mut self.rows)?
        } else {
            keep_all(filters, &self.segment, &mut self.rows)?
        };
        Ok(())
    }
}

pub struct Run<'r, 'a> {
    pub(super) version: &'r Version<'a>,
    pub(super) query: &'r Query,
}

impl<'r, 'a> Run<'r, 'a> {
    pub fn new(version: &'r Version<'a>, query: &'r Query) -> Result<Self> {
        let mut check = |path: &Path| version.check_field(path);
        query.filters.iter().try_for_each(|filter| filter.each_path(&mut check))?;
        for key in query.sort_keys() {
            if let SortKey::Field(path, _) = key {
                check(path)?;
            }
        }
        query.selection.iter().flat_map(|paths| paths.iter()).try_for_each(check)?;
        Ok(Self { version, query })
    }

    /// Visits the matches from chunk `from` on, until a chunk ends with at least `enough` in all.
    /// Gives their number, and the next chunk's.
    pub(super) fn scan(
        &self,
        filters: &[Arc<Filter>],
        from: u32,
        enough: usize,
        mut visit: impl FnMut(&Part<'a>) -> Result<()>,
    ) -> Result<(usize, u32)> {
        let (mut chunks, mut scratch) = (self.version.chunks(from), Bump::new());
        let (mut total, mut next) = (0, from);
        while total < enough
            && let Some((number, chunk)) = chunks.next()?
        {
            chunks.ahead().inspect(|chunk| self.version.source.prefetch(chunk.base));
            let origin = number.wrapping_mul(self.version.root.chunk_size);
            for extent in chunk.segments() {
                let (segment, rows) = chunk.open(self.version.source, extent)?;
                let mut part = Part { segment, origin, count: 0, rows };
                part.filter(filters, &mut scratch)?;
                total += part.count;
                if part.count > 0 {
                    visit(&part)?;
                }
            }
            next = number.checked_add(1).ok_or_else(crate::lists::damaged)?;
        }
        Ok((total, next))
    }

    /// Collects what [`Run::scan`] visits.
    fn parts(
        &self,
        filters: &[Arc<Filter>],
        from: u32,
        enough: usize,
    ) -> Result<(Vec<Part<'a>>, usize, u32)> {
        let mut parts =
            Vec::with_capacity((self.version.root.chunk_count as usize).min(enough).min(1 << 12));
        let (total, next) = self.scan(filters, from, enough, |part| {
            parts.push(*part);
            Ok(())
        })?;
        Ok((parts, total, next))
    }

    pub fn count(&self) -> Result<u64> {
        if self.query.filters.is_empty() {
            return Ok(self.version.root.records.into());
        }
        Ok(self.scan(&self.query.filters, 0, usize::MAX, |_| Ok(()))?.0 as u64)
    }

    /// The matches in `window` of the query's order.
    pub fn hits(&self, window: Range<usize>) -> Result<Vec<Hit>> {
        let filters = &self.query.filters[..];
        if !self.query.is_sorted() {
            return self.order(self.parts(filters, 0, window.end)?.0, window);
        }
        let (cheap, costly) = split(filters);
        let keys: SmallVec<[_; 4]> = self.query.sort_keys().collect();
        let spill = self.version.source.spill;
        if costly.is_empty()
            && let Some(mut leaders) = Leaders::new(&keys, window.end, spill)
        {
            itinerary::tour(self.version, cheap, &mut leaders)?;
            return leaders.finish(window);
        }
        let parts = self.parts(cheap, 0, usize::MAX)?.0;
        if costly.is_empty() {
            return sort::select(parts, &keys, window);
        }
        Deferred { filters: costly, keys: &keys, window, hits: Vec::new() }.run(parts)
    }

    fn order(&self, parts: Vec<Part<'a>>, window: Range<usize>) -> Result<Vec<Hit>> {
        sort::select(parts, &self.query.sort_keys().collect::<Vec<_>>(), window)
    }

    /// The wanted matches of the next chunk that has any. It moves `chunk` and `window` past them.
    pub fn next_hits(&self, chunk: &mut u32, window: &mut Range<usize>) -> Result<Vec<Hit>> {
        let enough = if window.start < window.end { window.start + 1 } else { 0 };
        let (parts, total, next) = self.parts(&self.query.filters, *chunk, enough)?;
        let hits = self.order(parts, window.clone())?;
        (*chunk, *window) =
            (next, 0..if hits.is_empty() { 0 } else { window.end.saturating_sub(total) });
        Ok(hits)
    }

    pub fn write_page(&self, facets: &[&[u8]], out: &mut Output) -> Result<()> {
        let (cheap, costly) = split(&self.query.filters);
        let mut parts = self.parts(cheap, 0, usize::MAX)?.0;
        deferred::apply(costly, &mut parts)?;
        let total = sort::total(&parts);
        let kept = if facets.is_empty() { Vec::new() } else { parts.clone() };
        out.writer.list(3)?;
        self.write_list(&self.order(parts, self.query.window())?, out)?;
        out.writer.integer(total as i64);
        out.writer.list(facets.len())?;
        facets.iter().try_for_each(|field| self.write_facets(&Path::new(field), Some(&kept), out))
    }
}
