//! Finding a record by its id.

use super::cell::{Cell, Number, Value};
use super::chunk::Located;
use super::ids::rounded;
use super::path::Path;
use super::query::Run;
use super::version::Version;
use super::{Criterion, Operator, Query, damaged};
use crate::Result;
use smallvec::SmallVec;

impl<'a> Version<'a> {
    /// The position and row of the record whose id equals `id`.
    pub fn find(&self, id: Value) -> Result<Option<(u32, Located<'a>)>> {
        let Some(path) = self.id_path()? else {
            let position = id.number().and_then(Number::as_integer).and_then(|n| n.try_into().ok());
            let Some(position) = position else { return Ok(None) };
            return Ok(self.row(position)?.map(|row| (position, row)));
        };
        let mut best: Option<(usize, u32, Located)> = None;
        for position in self.candidates(id, &path)? {
            let row = self.row(position)?.ok_or_else(damaged)?;
            row.segment.prefetch(row.row, 0)?;
            let other = row.row().field(&path)?.value()?;
            // The number 7 equals both "7" and "007", and then means the shorter.
            let len = if let Value::Text(text) = other { text.bytes.len() } else { 0 };
            if other.equals(id)
                && best.as_ref().is_none_or(|best| (len, position) < (best.0, best.1))
            {
                best = Some((len, position, row));
            }
        }
        Ok(best.map(|(_, position, row)| (position, row)))
    }

    /// Whether the index leads from `id` to `position`, and to no other record whose id equals it.
    /// "7" may become 7, but not beside "007", which could then no longer be found.
    pub fn is_only_id_of(&self, position: u32, id: Value, path: &Path) -> Result<bool> {
        let Some(hash) = self.root.ids.hash(id) else { return Ok(false) };
        for other in self.candidates(id, path)?.into_iter().filter(|&other| other != position) {
            if self.row(other)?.ok_or_else(damaged)?.row().field(path)?.value()?.equals(id) {
                return Ok(false);
            }
        }
        Ok(self.root.ids.candidates(self.source, hash)?.any(|other| other == position))
    }

    /// The positions of all the records whose ids may equal `id`.
    #[inline(always)]
    fn candidates(&self, id: Value, path: &Path) -> Result<SmallVec<[u32; 4]>> {
        let (ids, mut positions) = (&self.root.ids, SmallVec::new());
        if let Value::Number(number) = id
            && ids.may_round_to(number)
        {
            return self.positions_of(number, path).map(SmallVec::from_vec);
        }
        let number = rounded(id).and_then(|number| ids.hash(Value::Number(number)));
        for hash in ids.hash(id).into_iter().chain(number) {
            ids.candidates(self.source, hash)?.for_each(|position| positions.push(position));
        }
        Ok(positions)
    }

    /// Asks every segment, since no hash leads from a number to the ids that are rounded to it.
    #[cold]
    fn positions_of(&self, number: Number, path: &Path) -> Result<Vec<u32>> {
        let mut operand = Vec::new();
        Cell::Number(number).append_to(&mut operand);
        let criterion = Criterion::new(path.as_bytes(), Operator::Equal, &operand)?;
        let query = Query::new().filter(criterion);
        let hits = Run::new(self, &query)?.hits(query.window())?;
        Ok(hits.iter().map(|hit| hit.position).collect())
    }
}
