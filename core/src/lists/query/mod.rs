//! Queries: what to match, in which order, and what to give back.

mod aggregate;
mod criterion;
mod deferred;
mod facets;
mod filter;
mod itinerary;
mod json;
mod leaders;
mod near;
mod needle;
mod operator;
mod parse;
mod partition;
mod rows;
mod run;
mod set;
mod sort;
mod test;

pub use aggregate::Aggregate;
pub use criterion::Criterion;
pub use operator::{Direction, Operator};
pub(super) use run::{Hit, Run};

use super::path::Path;
use crate::Result;
use filter::Filter;
use near::Near;
use smallvec::SmallVec;
use sort::SortKey;
use std::ops::Range;
use std::sync::Arc;

/// A description of rows, which any list can answer. It filters, then sorts, then limits.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Cheapest first.
    filters: SmallVec<[Arc<Filter>; 4]>,
    order: SmallVec<[Arc<SortKey>; 2]>,
    /// The distances to sort by after `order`.
    distances: Vec<Arc<SortKey>>,
    offset: u64,
    limit: Option<u64>,
    selection: Option<Arc<[Path]>>,
}

impl Query {
    /// All the records, in the order in which they were added.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the records that meet `criterion` too.
    pub fn filter(self, criterion: Criterion) -> Self {
        self.and(criterion.0)
    }

    fn and(mut self, filter: Filter) -> Self {
        for other in &mut self.filters {
            if let Some(joined) = other.joined(&filter) {
                *other = Arc::new(joined);
                return self;
            }
        }
        let cost = filter.cost();
        let place = self.filters.partition_point(|other| other.cost() <= cost);
        self.filters.insert(place, Arc::new(filter));
        self
    }

    /// Keeps the records that meet all the criteria of at least one alternative.
    pub fn any_of(self, alternatives: impl IntoIterator<Item = Query>) -> Self {
        self.and(Filter::any(
            alternatives.into_iter().map(|query| query.filters.into_vec()).collect(),
        ))
    }

    /// Keeps the records within `metres` of a point, nearest first after any other order.
    pub fn near(
        mut self,
        lat_field: &[u8],
        lng_field: &[u8],
        lat: f64,
        lng: f64,
        metres: f64,
    ) -> Result<Self> {
        let near = Near::new(Path::new(lat_field), Path::new(lng_field), lat, lng, metres)?;
        self.distances.push(Arc::new(SortKey::Distance(near.clone())));
        Ok(self.and(Filter::Near(near)))
    }

    /// Adds a sort key, which decides between records that tie on the earlier ones.
    pub fn order_by(mut self, field: &[u8], direction: Direction) -> Self {
        self.order.push(Arc::new(SortKey::Field(Path::new(field), direction)));
        self
    }

    /// Skips this many rows.
    pub fn offset(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    /// Gives at most this many rows.
    pub fn limit(self, length: u64) -> Self {
        Self { limit: Some(length), ..self }
    }

    /// Gives each row as a map from these paths to their values. With none, rows are whole again.
    pub fn select<F: AsRef<[u8]>>(self, fields: impl IntoIterator<Item = F>) -> Self {
        let mut seen = rapidhash::RapidHashSet::default();
        let paths = fields.into_iter().map(|field| Path::new(field.as_ref()));
        let paths: Arc<[Path]> = paths.filter(|path| seen.insert(path.hash)).collect();
        Self { selection: Some(paths).filter(|paths| !paths.is_empty()), ..self }
    }

    /// Which of the matches are wanted.
    pub(super) fn window(&self) -> Range<usize> {
        let end = self.offset.saturating_add(self.limit.unwrap_or(u64::MAX));
        let [start, end] = [self.offset, end].map(|n| n.min(u32::MAX.into()) as usize);
        start..end
    }

    /// Whether it gives every record, whole and in the list's order.
    pub(super) fn is_whole(&self) -> bool {
        self.filters.is_empty()
            && !self.is_sorted()
            && self.selection.is_none()
            && (self.offset, self.limit) == (0, None)
    }

    pub(super) fn is_sorted(&self) -> bool {
        self.sort_keys().next().is_some()
    }

    fn sort_keys(&self) -> impl Iterator<Item = &SortKey> {
        self.order.iter().chain(&self.distances).map(|key| &**key)
    }
}
