//! Chunks: up to 1,024 records, stored by column.
//!
//! A chunk is a *base* segment, the set of its rows that have since been removed or replaced, and a
//! small *patch* segment with the records added or changed since. An edit writes only the last two.

mod column;
mod column_builder;
mod extreme;
mod layout;
mod row;
mod scan;
mod search;
mod segment;
mod shredder;
mod splice;
mod table;

pub use column::{Column, PREFETCH_STEPS};
pub use extreme::FEW_ROWS;
pub use layout::{Layout, write_fields};
pub use row::{Located, Row};
pub use segment::Segment;
pub use shredder::Shredder;
pub use splice::splice;

use super::bits::Bits;
use super::source::{Extent, Source};
use crate::Result;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Chunk {
    pub base: Extent,
    pub patch: Extent,
    /// The [`Bits`] of the base's dead rows, or nothing.
    pub dead: Extent,
}

impl Chunk {
    pub fn bytes(&self) -> u64 {
        [self.base, self.patch, self.dead].iter().map(|extent| u64::from(extent.len)).sum()
    }

    #[inline]
    pub fn dead_rows(&self, source: Source) -> Result<Bits> {
        if self.dead.len == 0 { Ok(Bits::NONE) } else { source.read(self.dead.offset) }
    }

    #[inline(always)]
    pub fn segments(&self) -> impl Iterator<Item = Extent> {
        [self.base, self.patch].into_iter().take_while(|extent| extent.len > 0)
    }

    /// Visits the base and then the patch, each with its live rows.
    #[inline(always)]
    pub fn each_segment<'a>(
        &self,
        source: Source<'a>,
        mut visit: impl FnMut(&Segment<'a>, &mut Bits) -> Result<()>,
    ) -> Result<()> {
        for extent in self.segments() {
            let (segment, mut rows) = self.open(source, extent)?;
            visit(&segment, &mut rows)?;
        }
        Ok(())
    }

    /// The base or the patch, with its live rows.
    #[inline(always)]
    pub fn open<'a>(&self, source: Source<'a>, extent: Extent) -> Result<(Segment<'a>, Bits)> {
        let segment = Segment::open(source, extent)?;
        let mut rows = Bits::first(segment.rows());
        if extent == self.base && self.dead.len > 0 {
            rows = rows - self.dead_rows(source)?;
        }
        Ok((segment, rows))
    }

    #[inline(always)]
    pub fn row<'a>(&self, source: Source<'a>, slot: u16) -> Result<Option<Located<'a>>> {
        for extent in [self.patch, self.base].into_iter().filter(|extent| extent.len > 0) {
            let segment = Segment::open(source, extent)?;
            if let Some(row) = segment.row_in_slot(slot)? {
                let is_live = extent == self.patch || !self.dead_rows(source)?.has(row);
                return Ok(is_live.then_some(Located { segment, row }));
            }
        }
        Ok(None)
    }
}
