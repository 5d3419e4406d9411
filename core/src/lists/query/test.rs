//! A condition on one field: what it means for a value, and the quickest way to ask it of a column.

use super::criterion::period_of;
use super::needle::{Candidate, Needle};
use super::set::Set;
use crate::Result;
use crate::lists::bits::Bits;
use crate::lists::cell::dates::{Format, Period};
use crate::lists::cell::{Cell, Class, Collated, Digits, Number, Rank, Value};
use crate::lists::chunk::Column;
use crate::lists::kernels::Isa;
use crate::lists::opaque;
use crate::lists::path::Path;
use std::cmp::Ordering;
use std::ops::Range;

#[derive(Clone, Debug)]
pub enum Test {
    In(Set),
    Holds(Set),
    Compare {
        bound: Bound,
        is_above: bool,
        is_inclusive: bool,
    },
    Dates(Period, Option<Format>),
    Contains(Needle),
    Word(Needle),
    /// With its plain form, unless it stops in the middle of a character.
    StartsWith(Box<[u8]>, Option<Box<[u8]>>),
    EndsWith(Box<[u8]>, Needle),
}

#[derive(Clone, Debug)]
pub enum Bound {
    Number(Number),
    /// An integer beyond 64 bits, with its text. It equals the number that it rounds to.
    Long(Number, Box<[u8]>),
    /// With the instant that it spells, for fields that hold times.
    Text(Box<[u8]>, Option<i64>),
}

impl Bound {
    fn order_of(&self, value: Value) -> Option<Ordering> {
        match (self, value) {
            (Self::Number(bound), _) => Some(value.number()?.cmp(bound)),
            (Self::Long(number, text), _) => match Rank::of(value) {
                Rank::Number(other, digits) if digits.is_none() => Some(other.cmp(number)),
                long @ Rank::Number(..) => Some(long.cmp(&Rank::of_long_integer(text)?)),
                _ => None,
            },
            (Self::Text(bound, _), Value::Text(text)) => Some(text.bytes.cmp(bound)),
            (Self::Text(_, bound), Value::Instant(time)) => Some(time.cmp(bound.as_ref()?)),
            _ => None,
        }
    }
}

impl Test {
    pub fn cost(&self) -> u32 {
        match self {
            Self::In(_) => 1,
            Self::Compare { bound: Bound::Number(_), .. } => 2,
            Self::Compare { .. } | Self::Dates(_, None) => 5,
            Self::Contains(_) | Self::Word(_) | Self::StartsWith(..) | Self::EndsWith(..) => 20,
            Self::Holds(_) | Self::Dates(..) => 100,
        }
    }

    fn matches(&self, path: &Path, value: Value) -> Result<bool> {
        if let (Self::Holds(_) | Self::Word(_), Some(elements)) = (self, value.elements()) {
            for element in elements {
                match (self, Cell::Stored(element).value()?) {
                    (_, Value::Opaque) => return Err(opaque(path)),
                    (Self::Holds(set), element) if set.contains(element) => return Ok(true),
                    (Self::Word(_), element) if self.matches_scalar(element) => return Ok(true),
                    _ => {}
                }
            }
        }
        Ok(self.matches_scalar(value))
    }

    #[inline]
    fn matches_scalar(&self, value: Value) -> bool {
        match (self, value) {
            (Self::In(set), _) => set.contains(value),
            (Self::Holds(_), _) => false,
            (&Self::Compare { ref bound, is_above, is_inclusive }, _) => {
                let passes = |order: Ordering| {
                    if order.is_eq() { is_inclusive } else { order.is_gt() == is_above }
                };
                bound.order_of(value).is_some_and(passes)
            }
            (Self::Dates(wanted, format), _) => period_of(value, format.as_ref())
                .is_some_and(|period| (wanted.first..=wanted.last).contains(&period.first)),
            (Self::Contains(needle), Value::Text(text)) => needle.is_in(text.caseless()),
            (Self::Word(needle), Value::Text(text)) => needle.is_in(text.plain()),
            (Self::StartsWith(start, _), Value::Text(text)) => text.bytes.starts_with(start),
            (Self::EndsWith(end, _), Value::Text(text)) => text.bytes.ends_with(end),
            (_, Value::Number(number)) => {
                let digits = number.to_string();
                self.matches_scalar(Value::Text(crate::lists::cell::Text::simple(
                    digits.as_bytes(),
                )))
            }
            _ => false,
        }
    }

    /// Keeps the rows that match.
    #[inline(always)]
    pub fn keep(&self, isa: Isa, path: &Path, column: Column, rows: &mut Bits) -> Result<()> {
        let codes = match *self {
            Self::In(ref set) if !column.is_table() => match set.only_number() {
                Some(number) => column.rounding_to(number)?,
                None => return set.rows_of_numbers(&column, rows).map(|kept| *rows = kept),
            },
            Self::Compare { bound: Bound::Number(number), .. } => {
                self.choose(column.class(Class::Number), column.rounding_to(number)?)
            }
            Self::Compare { bound: Bound::Long(number, ref text), is_inclusive, .. } => {
                return self.keep_beside_long(&column, (number, text), is_inclusive, rows);
            }
            Self::Dates(period, None) => {
                return column.keep_between(period.first, period.last, rows);
            }
            Self::Compare { .. } | Self::Holds(_) if !column.is_table() => 0..0,
            _ => return self.apply_by_entry(path, &column, rows).map(|kept| *rows = kept),
        };
        column.keep_by(isa, codes, rows)
    }

    #[inline(never)]
    fn keep_beside_long(
        &self,
        column: &Column,
        (number, text): (Number, &[u8]),
        is_inclusive: bool,
        rows: &mut Bits,
    ) -> Result<()> {
        let rounded = column.rows_in(column.bounds(&Rank::of_number(number))?, rows)?;
        let rank = Rank::Number(number, Digits::of(number, text));
        *rows = column.rows_in(self.side(column, &rank)?, rows)? - rounded;
        if is_inclusive {
            *rows |= rounded;
        }
        Ok(())
    }

    #[inline(never)]
    fn apply_by_entry(&self, path: &Path, column: &Column, rows: &Bits) -> Result<Bits> {
        let matches = |code: u64| self.matches(path, column.decode(code)?.value()?);
        let (count, entries) = (rows.len() as u64, column.end());
        let one_by_one = |codes: Range<u64>| Bits::range(codes).filter(|code| matches(code as u64));
        let codes = match self {
            _ if !column.is_table() => return rows.filter(|row| matches(column.code(row)?)),
            Self::Contains(needle) | Self::Word(needle) | Self::EndsWith(_, needle)
                if !needle.is_empty() =>
            {
                if count * 6 < entries || !column.class(Class::Container).is_empty() {
                    let mut found = Bits::NONE;
                    let matches = self.search(needle, path, &[(*column, rows)])?;
                    matches.into_iter().for_each(|candidate| found.add(candidate.row()));
                    return Ok(found);
                }
                let mut codes = needle.entries(column, matches)?;
                codes |= one_by_one(column.class(Class::Number))?;
                codes
            }
            Self::StartsWith(_, Some(plain)) if count > 32 => {
                let order = |cell: Cell| {
                    Ok(match cell.value()? {
                        Value::Text(text) => Collated::new(text).compare_start(plain),
                        _ => Ordering::Equal,
                    })
                };
                let mut codes = one_by_one(column.equal_run(column.class(Class::Text), order)?)?;
                codes |= one_by_one(column.class(Class::Number))?;
                codes
            }
            Self::In(set) if set.is_quicker_to_look_up(count, entries) => set.entries(column)?,
            Self::Compare { bound: Bound::Text(bound, time), .. }
                if column.is_in_byte_order() && count > 16 =>
            {
                let mut codes = one_by_one(column.class(Class::Number))?;
                codes |= Bits::range(self.side_in_bytes(column, bound)?);
                if let Some(time) = *time {
                    codes |= Bits::range(self.side(column, &Rank::Instant(time))?);
                }
                codes
            }
            _ if count < entries => return rows.filter(|row| matches(column.code(row)?)),
            // An opaque element of a list is an error only in the rows asked about.
            Self::Holds(_) => column.codes_of(rows)?.filter(|code| matches(code as u64))?,
            _ => one_by_one(0..entries)?,
        };
        column.rows_among(&codes, rows)
    }

    /// What a cell has to have in its bytes in order to match.
    pub fn needle(&self) -> Option<&Needle> {
        match self {
            Self::Contains(needle) | Self::Word(needle) | Self::EndsWith(_, needle) => {
                Some(needle).filter(|needle| !needle.is_empty())
            }
            _ => None,
        }
    }

    /// Those rows of each table that match, by way of this test's needle.
    pub fn search(
        &self,
        needle: &Needle,
        path: &Path,
        tables: &[(Column, &Bits)],
    ) -> Result<Vec<Candidate>> {
        needle.rows(tables, |column, code| self.matches(path, column.decode(code)?.value()?))
    }

    /// The codes of a rank's class that pass a comparison with it.
    #[inline(always)]
    fn side(&self, column: &Column, rank: &Rank) -> Result<Range<u64>> {
        Ok(self.choose(column.class(rank.class()), column.bounds(rank)?))
    }

    fn side_in_bytes(&self, column: &Column, bound: &[u8]) -> Result<Range<u64>> {
        let class = column.class(Class::Text);
        let order = |cell: Cell| {
            Ok(if let Value::Text(text) = cell.value()? {
                text.bytes.cmp(bound)
            } else {
                Ordering::Equal
            })
        };
        Ok(self.choose(class.clone(), column.equal_run(class, order)?))
    }

    #[inline]
    fn choose(&self, class: Range<u64>, equal: Range<u64>) -> Range<u64> {
        match self {
            Self::Compare { is_above: true, is_inclusive: true, .. } => equal.start..class.end,
            Self::Compare { is_above: true, .. } => equal.end..class.end,
            Self::Compare { is_inclusive: true, .. } => class.start..equal.end,
            _ => class.start..equal.start,
        }
    }
}
