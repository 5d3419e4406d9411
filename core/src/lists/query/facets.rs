//! Counting the values of a field.

use super::run::{Part, Run};
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::{Cell, Detached, Output, Rank, Value};
use crate::lists::chunk::Column;
use crate::lists::opaque;
use crate::lists::path::Path;
use bumpalo::Bump;
use rapidhash::RapidHashMap;

/// Visits the values that `rows` have, each with a number of rows. A value may come more than once.
pub(super) fn each_value<'a>(
    column: &Column<'a>,
    rows: &Bits,
    mut visit: impl FnMut(Cell<'a>, u64) -> Result<()>,
) -> Result<()> {
    let (count, end) = (rows.len() as u64, column.end());
    if end <= 8 && count > 64 {
        for code in 0..end {
            if let count @ 1.. = column.rows_in(code..code + 1, rows)?.len() {
                visit(column.decode(code)?, count as u64)?;
            }
        }
    } else if end <= count {
        let mut counts = [0_u16; Bits::CAPACITY];
        column.each_code(rows, |code| counts[code as usize % Bits::CAPACITY] += 1)?;
        for (code, &count) in (0..end).zip(&counts).filter(|&(_, &count)| count > 0) {
            visit(column.decode(code)?, count.into())?;
        }
    } else {
        rows.iter().try_for_each(|row| visit(column.cell(row)?, 1))?;
    }
    Ok(())
}

/// Counts by cell.
struct Tally<'t> {
    counts: RapidHashMap<&'t [u8], u64>,
    cells: &'t Bump,
    scratch: Vec<u8>,
}

impl Tally<'_> {
    #[inline]
    fn add(&mut self, cell: Cell, count: u64) {
        let bytes = match cell {
            Cell::Stored(bytes) => bytes,
            Cell::Number(_) => {
                (self.scratch.clear(), cell.append_to(&mut self.scratch), &self.scratch).2
            }
        };
        match self.counts.get_mut(bytes) {
            Some(total) => *total += count,
            None => drop(self.counts.insert(self.cells.alloc_slice_copy(bytes), count)),
        }
    }

    fn add_part(&mut self, part: &Part, path: &Path, scratch: &Bump) -> Result<()> {
        let segment = part.segment.spilling_to(scratch);
        let column = segment.field(path, &part.rows)?;
        let mut elements = Vec::new();
        each_value(&column, &part.rows, |cell, count| {
            let value = cell.value()?;
            match (value, value.elements()) {
                (_, Some(items)) => {
                    elements.clear();
                    for item in items {
                        match Cell::Stored(item).value()? {
                            Value::Opaque => return Err(opaque(path)),
                            Value::List(_) | Value::Map(_) => {}
                            value => elements.push((item, value, count)),
                        }
                    }
                    // A record counts once for a value, however often its list has it.
                    merge_equal(&mut elements, |_, _| {});
                    elements.iter().for_each(|&(item, ..)| self.add(Cell::Stored(item), count));
                }
                (Value::Map(_), _) => {}
                _ => self.add(cell, count),
            }
            Ok(())
        })
    }
}

/// Sorts values, and folds together those that a form would send as the same string: 45, 45.0 and
/// "45", but not "045".
fn merge_equal(values: &mut Vec<(&[u8], Value, u64)>, merge: impl Fn(&mut u64, u64)) {
    fn odd_spelling(value: Value<'_>) -> Option<&[u8]> {
        let Value::Text(text) = value else { return None };
        (value.number()?.to_string().as_bytes() != text.bytes).then_some(text.bytes)
    }
    let order =
        |a, b| Rank::of(a).cmp(&Rank::of(b)).then_with(|| odd_spelling(a).cmp(&odd_spelling(b)));
    values.sort_unstable_by(|a, b| order(a.1, b.1).then_with(|| a.0.cmp(b.0)));
    values.dedup_by(|next, kept| {
        order(kept.1, next.1).is_eq().then(|| merge(&mut kept.2, next.2)).is_some()
    });
}

impl<'a> Run<'_, 'a> {
    /// `matches` spares a scan when the field has no criteria of its own.
    pub fn write_facets(
        &self,
        path: &Path,
        matches: Option<&[Part<'a>]>,
        out: &mut Output,
    ) -> Result<()> {
        self.version.check_field(path)?;
        let mut filters = Vec::new();
        for filter in &self.query.filters {
            if !filter.is_only_about(path)? {
                filters.push(filter.clone());
            }
        }
        let (cells, mut scratch) = (Bump::new(), Bump::new());
        let mut tally =
            Tally { counts: RapidHashMap::default(), cells: &cells, scratch: Vec::new() };
        let mut add = |part: &Part| (scratch.reset(), tally.add_part(part, path, &scratch)).1;
        match matches.filter(|_| filters.len() == self.query.filters.len()) {
            Some(parts) => parts.iter().try_for_each(add)?,
            None => drop(self.scan(&filters, 0, usize::MAX, &mut add)?),
        }
        let mut facets = Vec::with_capacity(tally.counts.len());
        for (cell, count) in tally.counts {
            facets.push((cell, Cell::Stored(cell).value()?, count));
        }
        merge_equal(&mut facets, |total, count| *total += count);
        out.writer.list(facets.len())?;
        facets.into_iter().try_for_each(|(cell, value, count)| {
            out.writer.list(2)?;
            out.cell(
                if let Value::Null = value { Cell::NULL } else { Cell::Stored(cell) },
                &Detached,
            )?;
            out.writer.integer(count as i64);
            Ok(())
        })
    }
}
