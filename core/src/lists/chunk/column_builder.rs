//! Collects one column's values, and writes them in the narrowest form that keeps them exactly.

use super::column::{Descriptor, kind};
use super::table::{Table, write_codes};
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::text::{self, same};
use crate::lists::cell::{Cell, Number, sort_ranks};
use crate::lists::hash_short;
use crate::lists::kernels::Isa;
use crate::value::Token;

use std::ops::Range;

/// Repeats are looked up by hash while the entries are this few. Sorting finds the others.
const HASHED_ENTRIES: usize = 400;
const HASH_SLOTS: usize = 4096;
/// When this many rows have had no repeat, the column is taken to have none worth hashing for.
const TRIAL_ROWS: usize = 64;

#[derive(Clone, Copy, Default, PartialEq)]
enum Holding {
    #[default]
    Nothing,
    Integers,
    Floats,
    Entries,
}

#[derive(Default)]
pub struct ColumnBuilder {
    holding: Holding,
    /// For each row, its number's key or its entry. Null and missing rows are not `present`.
    keys: Vec<u64>,
    present: Bits,
    cells: Vec<u8>,
    entries: Vec<Range<usize>>,
    /// An entry's number plus one.
    by_hash: Vec<u16>,
    booleans: [u16; 2],
    has_repeats: bool,
}

impl ColumnBuilder {
    pub fn clear(&mut self) {
        (self.holding, self.present) = Default::default();
        (self.booleans, self.has_repeats) = Default::default();
        self.keys.clear();
        self.cells.clear();
        self.entries.clear();
        self.by_hash.clear();
    }

    /// Takes a scalar with its encoding. Rows come in order, and those skipped are null.
    #[inline(always)]
    pub fn push_scalar(&mut self, row: usize, token: Token, encoded: &[u8]) {
        let key = match token {
            Token::Null => return,
            Token::Integer(n) if self.holds(Holding::Integers) => Number::Integer(n).key(),
            // A key would lose the sign of a zero, and has no place for NaN.
            Token::Float(x)
                if x.to_bits() != 1 << 63 && !x.is_nan() && self.holds(Holding::Floats) =>
            {
                Number::Float(x).key()
            }
            Token::Bool(value) => {
                if self.booleans[usize::from(value)] == 0 {
                    self.booleans[usize::from(value)] = self.entry(encoded) + 1;
                }
                (self.booleans[usize::from(value)] - 1).into()
            }
            _ => self.entry(encoded).into(),
        };
        self.push_key(row, key);
    }

    pub fn push(&mut self, row: usize, cell: Cell) {
        let mut encoded = Vec::new();
        let stored = match cell {
            Cell::Stored(stored) => stored,
            Cell::Number(number @ Number::Integer(_)) if self.holds(Holding::Integers) => {
                return self.push_key(row, number.key());
            }
            Cell::Number(number @ Number::Float(_)) if self.holds(Holding::Floats) => {
                return self.push_key(row, number.key());
            }
            Cell::Number(_) => (cell.append_to(&mut encoded), &encoded).1,
        };
        match crate::value::split_scalar(stored) {
            Some((token, _)) => self.push_scalar(row, token, stored),
            None => {
                let entry = self.entry(stored);
                self.push_key(row, entry.into());
            }
        }
    }

    #[inline(always)]
    pub fn push_key(&mut self, row: usize, key: u64) {
        if self.keys.len() < row {
            self.keys.resize(row, 0);
        }
        self.keys.push(key);
        self.present.add(row);
    }

    #[inline(always)]
    fn holds(&mut self, holding: Holding) -> bool {
        if self.holding == Holding::Nothing {
            self.holding = holding;
        }
        self.holding == holding
    }

    /// A string in it has no folds yet.
    #[inline(always)]
    pub fn cell(&self, row: usize) -> Cell<'_> {
        let Some(&key) = self.keys.get(row).filter(|_| self.present.has(row)) else {
            return Cell::NULL;
        };
        match self.holding {
            Holding::Integers => Cell::Number(Number::integer_of_key(key)),
            Holding::Floats => Cell::Number(Number::float_of_key(key)),
            _ => Cell::Stored(&self.cells[self.entries[key as usize].clone()]),
        }
    }

    /// The number of an entry with this cell.
    #[inline(always)]
    pub fn entry(&mut self, cell: &[u8]) -> u16 {
        if self.holding != Holding::Entries {
            self.turn_to_entries();
        }
        if let [first, rest @ ..] = &self.entries[..]
            && rest.len() < if self.has_repeats { HASHED_ENTRIES } else { TRIAL_ROWS }
        {
            // An edit has one row, and is spared the table.
            if self.by_hash.is_empty() {
                self.by_hash.resize(HASH_SLOTS, 0);
                self.by_hash[hash_short(&self.cells[first.clone()]) as usize % HASH_SLOTS] = 1;
            }
            let mut slot = hash_short(cell) as usize % HASH_SLOTS;
            while let Some(entry) = self.by_hash[slot].checked_sub(1) {
                if same(&self.cells[self.entries[usize::from(entry)].clone()], cell) {
                    self.has_repeats = true;
                    return entry;
                }
                slot = (slot + 1) % HASH_SLOTS;
            }
            self.by_hash[slot] = self.entries.len() as u16 + 1;
        }
        self.entries.push(self.cells.len()..self.cells.len() + cell.len());
        self.cells.extend_from_slice(cell);
        self.entries.len() as u16 - 1
    }

    #[inline(never)]
    fn turn_to_entries(&mut self) {
        let of_key = match std::mem::replace(&mut self.holding, Holding::Entries) {
            Holding::Floats => Number::float_of_key,
            _ => Number::integer_of_key,
        };
        let mut cell = Vec::new();
        for row in { self.present }.iter() {
            cell.clear();
            Cell::Number(of_key(self.keys[row])).append_to(&mut cell);
            self.keys[row] = self.entry(&cell).into();
        }
    }

    /// Appends the column. `reach` grows to the length that scans of it need `out` to have.
    pub(super) fn finish(
        &mut self,
        rows: usize,
        out: &mut Vec<u8>,
        reach: &mut usize,
    ) -> Result<Descriptor> {
        self.keys.resize(rows, 0);
        let nulls = Bits::first(rows) - self.present;
        let numbers = Isa::best().enable(
            #[inline(always)]
            |_| self.number_codes(&nulls),
        );
        let descriptor = match numbers {
            Some(descriptor) => descriptor,
            None => self.write_table(&nulls, out, reach)?,
        };
        Ok(write_codes(descriptor, &self.keys, out, reach))
    }

    /// Turns the keys into codes, if they are numbers that leave a code free for null.
    #[inline(always)]
    fn number_codes(&mut self, nulls: &Bits) -> Option<Descriptor> {
        let kind = match self.holding {
            Holding::Nothing => return Some(Descriptor::NULLS),
            Holding::Integers => kind::INTEGERS,
            Holding::Floats => kind::FLOATS,
            Holding::Entries => return None,
        };
        let any = self.keys[self.present.iter().next()?];
        nulls.iter().for_each(|row| self.keys[row] = any);
        let extremes = |(min, max): (u64, u64), &key| (min.min(key), max.max(key));
        let (min, max) = self.keys.iter().fold((any, any), extremes);
        let first = u16::from(!nulls.is_empty());
        let base = min.checked_sub(first.into())?;
        let end = (max - base).checked_add(1)?;
        self.keys.iter_mut().for_each(|key| *key -= base);
        nulls.iter().for_each(|row| self.keys[row] = 0);
        Some(Descriptor { base, end, kind, starts: [first; 6], ..Descriptor::default() })
    }

    /// Sorts and writes the entries, and turns the keys into their codes.
    fn write_table(
        &mut self,
        nulls: &Bits,
        out: &mut Vec<u8>,
        reach: &mut usize,
    ) -> Result<Descriptor> {
        if self.holding != Holding::Entries {
            self.turn_to_entries();
        }
        if let (Cell::Stored(null), false) = (Cell::NULL, nulls.is_empty()) {
            let entry = self.entry(null);
            nulls.iter().for_each(|row| self.keys[row] = entry.into());
        }
        self.fold_strings();
        let cell = |entry: usize| &self.cells[self.entries[entry].clone()];
        let mut ranks = Vec::with_capacity(self.entries.len());
        for entry in 0..self.entries.len() {
            ranks.push(Cell::Stored(cell(entry)).rank()?);
        }
        let mut cells: Vec<&[u8]> = Vec::with_capacity(ranks.len());
        let (mut codes, mut starts) = (vec![0_u16; ranks.len()], [0; 6]);
        let (mut previous, mut has_ties) = (None, false);
        for entry in sort_ranks(&ranks, false, usize::MAX).into_iter().map(|entry| entry as usize) {
            let is_tied = previous.replace(&ranks[entry]) == Some(&ranks[entry]);
            if !is_tied || cells.last() != Some(&cell(entry)) {
                has_ties |= is_tied;
                cells.push(cell(entry));
                if let Some(next_class) = starts.get_mut(ranks[entry].class() as usize) {
                    *next_class = cells.len() as u16;
                }
            }
            codes[entry] = cells.len() as u16 - 1;
        }
        (1..starts.len()).for_each(|class| starts[class] = starts[class].max(starts[class - 1]));
        self.keys.iter_mut().for_each(|key| *key = codes[*key as usize].into());
        Table { cells, starts, has_ties }.write(out, reach)
    }

    fn fold_strings(&mut self) {
        if self.cells.is_ascii() {
            return;
        }
        let mut folded = Vec::with_capacity(2 * self.cells.len());
        for entry in &mut self.entries {
            let start = folded.len();
            text::append_scalar(&mut folded, &self.cells[entry.clone()]);
            *entry = start..folded.len();
        }
        self.cells = folded;
    }
}
