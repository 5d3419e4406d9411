//! Finding the codes that stand for a value.

use super::column::{Column, kind};
use crate::Result;
use crate::lists::cell::{Cell, Class, Collated, Digits, Number, Rank, Value};
use std::cmp::Ordering;
use std::ops::Range;

impl<'a> Column<'a> {
    /// The codes of the values that have this rank, or the empty range at which they would be.
    #[inline(always)]
    pub fn bounds(&self, rank: &Rank) -> Result<Range<u64>> {
        let class = self.class(rank.class());
        if class.is_empty() || matches!(rank, Rank::Null | Rank::Container) {
            return Ok(class);
        }
        match rank {
            Rank::Number(number, digits) if !self.is_table() => {
                let Range { start, end } = self.number_bounds(*number, class);
                Ok(match digits.cmp(&Digits::NONE) {
                    Ordering::Less => start..start,
                    Ordering::Equal => start..end,
                    Ordering::Greater => end..end,
                })
            }
            _ => self.entry_bounds(rank, class),
        }
    }

    /// The same for the values that equal a number, which longer integers do by rounding to it.
    #[inline(always)]
    pub fn rounding_to(&self, number: Number) -> Result<Range<u64>> {
        if self.is_table() {
            return self.entries_rounding_to(number);
        }
        self.bounds(&Rank::of_number(number))
    }

    fn entries_rounding_to(&self, number: Number) -> Result<Range<u64>> {
        let order = |cell: Cell| Ok(cell.value()?.number().cmp(&Some(number)));
        self.equal_run(self.class(Class::Number), order)
    }

    fn entry_bounds(&self, rank: &Rank, class: Range<u64>) -> Result<Range<u64>> {
        self.run_of(class, self.has_ties(), comparing_with(rank))
    }

    /// The same as `bounds` for a table, by a search that starts at `guess` and widens.
    pub fn bounds_near(&self, rank: &Rank, guess: u64) -> Result<Range<u64>> {
        let (Range { mut start, mut end }, compare) =
            (self.class(rank.class()), comparing_with(rank));
        let (mut code, mut step) = (guess, 1);
        while (start..end).contains(&code) {
            match compare(self.decode(code)?)? {
                Ordering::Less => (start, code) = (code + 1, code + step),
                Ordering::Greater => (end, code) = (code, code.wrapping_sub(step)),
                Ordering::Equal if self.has_ties() => break,
                Ordering::Equal => return Ok(code..code + 1),
            }
            step *= 2;
        }
        self.entry_bounds(rank, start..end)
    }

    /// The codes that sort as `code` does.
    #[inline(always)]
    pub fn ties_of(&self, code: u64) -> Result<Range<u64>> {
        if self.has_ties() {
            self.bounds(&self.rank(code)?)
        } else {
            Ok(code..code.saturating_add(1))
        }
    }

    #[inline(always)]
    fn number_bounds(&self, number: Number, class: Range<u64>) -> Range<u64> {
        if let (Number::Integer(_), kind::INTEGERS) = (number, self.descriptor.kind) {
            let Some(code) = number.key().checked_sub(self.descriptor.base) else {
                return class.start..class.start;
            };
            let clamped = |code: u64| code.max(class.start).min(class.end);
            return clamped(code)..clamped(code.saturating_add(1));
        }
        self.mixed_number_bounds(number, class)
    }

    fn mixed_number_bounds(&self, number: Number, class: Range<u64>) -> Range<u64> {
        // The nearest number of the column's kind is at most one step from the given one.
        let nearest = match number {
            _ if self.descriptor.kind == kind::FLOATS => Number::Float(number.as_float()),
            Number::Float(x) => Number::Integer(x as i64),
            Number::Integer(_) => number,
        };
        let order = nearest.cmp(&number);
        let code = |is_past: bool| {
            let code =
                i128::from(nearest.key()) + i128::from(is_past) - i128::from(self.descriptor.base);
            code.clamp(class.start.into(), class.end.into()) as u64
        };
        code(order.is_lt())..code(order.is_le())
    }

    /// The run of `codes` whose values `compare` as equal, which must come between less and greater.
    #[inline(always)]
    pub fn equal_run(
        &self,
        codes: Range<u64>,
        compare: impl Fn(Cell<'a>) -> Result<Ordering>,
    ) -> Result<Range<u64>> {
        self.run_of(codes, true, compare)
    }

    #[inline(always)]
    fn run_of(
        &self,
        codes: Range<u64>,
        may_be_long: bool,
        compare: impl Fn(Cell<'a>) -> Result<Ordering>,
    ) -> Result<Range<u64>> {
        let (mut start, mut end) = (codes.start, codes.end);
        let middle = loop {
            if start >= end {
                return Ok(start..start);
            }
            let middle = start.midpoint(end);
            match compare(self.decode(middle)?)? {
                Ordering::Less => start = middle + 1,
                Ordering::Equal if may_be_long => break middle,
                Ordering::Equal => return Ok(middle..middle + 1),
                Ordering::Greater => end = middle,
            }
        };
        let is_equal = |code| Ok(compare(self.decode(code)?)?.is_eq());
        let before = run_len(middle - start, &|step| is_equal(middle - step))?;
        Ok(middle - before
            ..middle + 1 + run_len(end - middle - 1, &|step| is_equal(middle + step))?)
    }
}

#[inline(always)]
fn comparing_with(rank: &Rank) -> impl Fn(Cell) -> Result<Ordering> {
    #[inline(always)]
    move |cell: Cell| match (rank, cell.value()?) {
        (Rank::Text(wanted), Value::Text(text)) => Ok(Collated::new(text).cmp(wanted)),
        (_, value) => Ok(Rank::of(value).cmp(rank)),
    }
}

/// How many of the steps from 1 to `most` are in a run. It tries 1 first, as most runs are empty.
fn run_len(mut most: u64, is_in: &dyn Fn(u64) -> Result<bool>) -> Result<u64> {
    let (mut len, mut step) = (0, 1);
    while len < most {
        if is_in(step)? {
            len = step
        } else {
            most = step - 1
        }
        step = len.midpoint(most + 1);
    }
    Ok(len)
}
