//! Merging two segments that have the same columns, column by column. Their tables are in order
//! already, so no record is taken apart and nothing is sorted.

use super::column::Descriptor;
use super::column_builder::ColumnBuilder;
use super::segment::write_segment;
use super::shredder::MAX_SEGMENT_LEN;
use super::table::{Table, write_codes};
use super::{Column, Segment};
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::Cell;
use crate::lists::damaged;

/// All lists and maps sort alike, so a repeat of one is looked for among only this many.
const MAX_TIES_COMPARED: usize = 32;
const LARGE: usize = 0;
const SMALL: usize = 1;

/// A segment with the given rows of both, of which there must be some. `None` if their columns differ.
pub fn splice(large: &(Segment, Bits), small: &(Segment, Bits)) -> Result<Option<Vec<u8>>> {
    let len = large.0.extent().len as usize + small.0.extent().len as usize;
    if large.0.hashes() != small.0.hashes() || len >= MAX_SEGMENT_LEN {
        return Ok(None);
    }
    let mut rows = Vec::with_capacity(large.1.len() + small.1.len());
    for (side, (segment, live)) in [large, small].into_iter().enumerate() {
        let slot_of = segment.slot_finder()?;
        rows.extend(live.iter().map(|row| (slot_of(row), side as u8, row as u16)));
    }
    rows.sort_by_key(|&(slot, ..)| slot);
    if !(1..=Bits::CAPACITY).contains(&rows.len()) {
        return Err(damaged());
    }
    let slots: Vec<u16> = rows.iter().map(|&(slot, ..)| slot).collect();
    let mut splicer = Splicer { rows, bytes_left: len, ..Splicer::default() };
    let mut out = Vec::with_capacity(len + 512);
    write_segment(&mut out, &slots, large.0.hashes(), |number, out, reach| {
        match [large.0.column(number)?, small.0.column(number)?] {
            columns if columns.iter().all(Column::is_table) => splicer.tables(columns, out, reach),
            columns => splicer.cells(columns, out, reach),
        }
    })?;
    Ok(Some(out))
}

#[derive(Default)]
struct Splicer {
    /// Each new row's slot, side and old row.
    rows: Vec<(u16, u8, u16)>,
    /// Damaged cells may overlap, and would then seem to have far more bytes than their segments.
    bytes_left: usize,
    codes: Vec<u64>,
    /// The new code of each entry of each side.
    renumbered: [Vec<u16>; 2],
    builder: ColumnBuilder,
}

impl Splicer {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(damaged)?;
        Ok(())
    }

    fn cells(
        &mut self,
        columns: [Column; 2],
        out: &mut Vec<u8>,
        reach: &mut usize,
    ) -> Result<Descriptor> {
        self.builder.clear();
        // A table's entry is copied for the first row that has it.
        let mut entries =
            vec![None; columns.iter().find(|it| it.is_table()).map_or(0, |it| it.end() as usize)];
        for row in 0..self.rows.len() {
            let (_, side, old) = self.rows[row];
            let column = columns[usize::from(side)];
            let code = column.code(old.into())?;
            match column.decode(code)? {
                Cell::Stored(cell) if column.is_table() => {
                    let entry = match entries.get_mut(code as usize).ok_or_else(damaged)? {
                        Some(entry) => *entry,
                        unseen => {
                            self.spend(cell.len())?;
                            *unseen.insert(self.builder.entry(cell))
                        }
                    };
                    self.builder.push_key(row, entry.into());
                }
                cell => self.builder.push(row, cell),
            }
        }
        self.builder.finish(self.rows.len(), out, reach)
    }

    fn tables(
        &mut self,
        columns: [Column; 2],
        out: &mut Vec<u8>,
        reach: &mut usize,
    ) -> Result<Descriptor> {
        let mut used = [Bits::NONE; 2];
        self.codes.clear();
        for &(_, side, old) in &self.rows {
            let column = columns[usize::from(side)];
            let code = Some(column.code(old.into())?).filter(|&code| code < column.end());
            let code = code.ok_or_else(damaged)?;
            used[usize::from(side)].add(code as usize);
            self.codes.push(code);
        }
        let table = self.merge(columns, &used)?;
        self.spend(table.cells.iter().map(|cell| cell.len()).sum())?;
        for (code, &(_, side, _)) in self.codes.iter_mut().zip(&self.rows) {
            *code = self.renumbered[usize::from(side)][*code as usize].into();
        }
        Ok(write_codes(table.write(out, reach)?, &self.codes, out, reach))
    }

    /// The entries that are `used`, in one order. It fills in their new codes.
    fn merge<'c>(&mut self, columns: [Column<'c>; 2], used: &[Bits; 2]) -> Result<Table<'c>> {
        for (renumbered, column) in self.renumbered.iter_mut().zip(columns) {
            renumbered.resize(column.end() as usize, 0);
        }
        let cells = Vec::with_capacity(self.rows.len());
        let mut table = Table { cells, starts: [0; 6], has_ties: columns[LARGE].has_ties() };
        table.has_ties |= columns[SMALL].has_ties();
        let mut take = |table: &mut Table<'c>, side: usize, code: usize| {
            self.renumbered[side][code] = table.cells.len() as u16;
            table.cells.push(columns[side].entry(code as u64)?);
            // Each class starts after all the entries of those before it.
            for (start, old) in table.starts.iter_mut().zip(columns[side].descriptor.starts) {
                *start += u16::from((code as u16) < old);
            }
            Ok::<_, crate::Error>(())
        };
        let (mut kept, mut repeats) = (used[LARGE].iter().peekable(), Vec::new());
        for code in used[SMALL].iter() {
            let cell = columns[SMALL].entry(code as u64)?;
            let tied = columns[LARGE].bounds(&Cell::Stored(cell).rank()?)?;
            let is_same = |&old: &u64| {
                used[LARGE].has(old as usize)
                    && columns[LARGE].entry(old).is_ok_and(|old| old == cell)
            };
            if let Some(old) = tied.clone().take(MAX_TIES_COMPARED).find(is_same) {
                repeats.push((code, old as usize));
                continue;
            }
            table.has_ties |= tied.clone().any(|old| used[LARGE].has(old as usize));
            while let Some(old) = kept.next_if(|&old| (old as u64) < tied.end) {
                take(&mut table, LARGE, old)?;
            }
            take(&mut table, SMALL, code)?;
        }
        kept.try_for_each(|old| take(&mut table, LARGE, old))?;
        for (code, old) in repeats {
            self.renumbered[SMALL][code] = self.renumbered[LARGE][old];
        }
        Ok(table)
    }
}
