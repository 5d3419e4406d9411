//! Finds out whether a writer has already defined a shape.

use std::ops::Range;

/// Up to this many shapes are compared one by one, which spares most values any hashing.
const FEW: usize = 8;
const BUCKETS: usize = 1024;
/// Only the newest shapes of a bucket are compared, which bounds the time. A shape not found is defined again.
const PROBES: usize = 4;

#[derive(Debug)]
struct Defined {
    place: Range<usize>,
    hash: u64,
    previous_in_bucket: usize,
}

#[derive(Debug, Default)]
pub(super) struct ShapeIndex {
    shapes: Vec<Defined>,
    /// The newest shape in each bucket. Never cleared: a leftover number fails the checks in `chain`.
    newest: Vec<usize>,
}

impl ShapeIndex {
    pub const fn new() -> Self {
        Self { shapes: Vec::new(), newest: Vec::new() }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.shapes.clear();
    }

    /// Takes the definition at `output[start..]`. Returns the shape's id, and whether it was known already.
    #[inline]
    pub fn find_or_add(&mut self, output: &[u8], start: usize) -> (usize, bool) {
        let definition = &output[start..];
        let matches = |shape: &Defined| output[shape.place.clone()] == *definition;
        if let Some(id) = self.shapes.iter().take(FEW).position(matches) {
            return (id, true);
        }
        let id = self.shapes.len();
        let mut added =
            Defined { place: start..output.len(), hash: 0, previous_in_bucket: usize::MAX };
        if id >= FEW {
            added.hash = rapidhash::v3::rapidhash_v3(definition);
            let bucket = added.hash as usize % BUCKETS;
            self.newest.resize(BUCKETS, usize::MAX);
            if let Some((id, _)) =
                self.chain(bucket).find(|(_, shape)| shape.hash == added.hash && matches(shape))
            {
                return (id, true);
            }
            added.previous_in_bucket = self.chain(bucket).next().map_or(usize::MAX, |(id, _)| id);
            self.newest[bucket] = id;
        }
        self.shapes.push(added);
        (id, false)
    }

    fn chain(&self, bucket: usize) -> impl Iterator<Item = (usize, &Defined)> {
        let at = move |id| {
            let shape: &Defined = self.shapes.get(id)?;
            (id >= FEW && shape.hash as usize % BUCKETS == bucket).then_some((id, shape))
        };
        std::iter::successors(at(self.newest[bucket]), move |(_, shape)| {
            at(shape.previous_in_bucket)
        })
        .take(PROBES)
    }
}
