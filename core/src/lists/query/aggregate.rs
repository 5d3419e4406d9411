//! Sums, means and extremes of a field.

use super::facets::each_value;
use super::operator::look_up;
use super::run::Run;
use crate::lists::cell::{Cell, Class, Detached, Number, Output};
use crate::lists::kernels::Isa;
use crate::lists::path::Path;
use crate::{Error, Result};
use std::cmp::Ordering;
use std::str::FromStr;

/// One value worked out from a field of many records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregate {
    /// Of the numbers and numeric strings. It is an integer if they all are and it fits.
    Sum,
    /// The first value in sort order, leaving out null, lists and maps.
    Min,
    /// The last.
    Max,
    /// The mean of the numbers and numeric strings, as a float.
    Avg,
}

impl FromStr for Aggregate {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let names =
            [("sum", Self::Sum), ("min", Self::Min), ("max", Self::Max), ("avg", Self::Avg)];
        look_up("aggregate", name, &names)
    }
}

/// Integers are added exactly, and floats with Neumaier's compensation.
#[derive(Default)]
struct Sum {
    count: u64,
    integers: i128,
    floats: Option<f64>,
    lost: f64,
}

impl Sum {
    #[inline]
    fn add(&mut self, number: Number, times: u64) {
        self.count += times;
        match number {
            Number::Integer(n) => self.integers += i128::from(n) * i128::from(times),
            Number::Float(x) => {
                let (sum, term) = (self.floats.unwrap_or(0.0), x * times as f64);
                let (large, small) =
                    if sum.abs() >= term.abs() { (sum, term) } else { (term, sum) };
                self.lost += large - (sum + term) + small;
                self.floats = Some(sum + term);
            }
        }
    }

    fn total(&self) -> Number {
        match (self.floats, i64::try_from(self.integers)) {
            (None, Ok(n)) => Number::Integer(n),
            (Some(sum), _) if !sum.is_finite() => Number::Float(sum),
            (sum, _) => Number::Float(self.integers as f64 + sum.unwrap_or(0.0) + self.lost),
        }
    }
}

impl Run<'_, '_> {
    pub fn write_aggregate(
        &self,
        aggregate: Aggregate,
        path: &Path,
        out: &mut Output,
    ) -> Result<()> {
        self.version.check_field(path)?;
        let mut best = Vec::new();
        let cell = match aggregate {
            Aggregate::Sum => Cell::Number(self.sum(path)?.total()),
            Aggregate::Avg => match self.sum(path)? {
                Sum { count: 0, .. } => Cell::NULL,
                sum => Cell::Number(Number::Float(sum.total().as_float() / sum.count as f64)),
            },
            _ => self.extreme(path, aggregate == Aggregate::Max, &mut best)?,
        };
        out.cell(cell, &Detached)
    }

    fn sum(&self, path: &Path) -> Result<Sum> {
        let mut sum = Sum::default();
        self.scan(&self.query.filters, 0, usize::MAX, |part| {
            each_value(&part.segment.field(path, &part.rows)?, &part.rows, |cell, times| {
                cell.value()?.number().into_iter().for_each(|number| sum.add(number, times));
                Ok(())
            })
        })?;
        Ok(sum)
    }

    fn extreme<'b>(
        &self,
        path: &Path,
        is_highest: bool,
        best: &'b mut Vec<u8>,
    ) -> Result<Cell<'b>> {
        self.scan(&self.query.filters, 0, usize::MAX, |part| {
            let column = part.segment.field(path, &part.rows)?;
            let codes = column.class(Class::Bool).start..column.class(Class::Text).end;
            let code = match part.count == part.segment.rows() {
                true if is_highest => codes.last(),
                true => codes.min(),
                false => column
                    .extreme(Isa::best(), codes, &mut { part.rows }, is_highest)?
                    .map(|found| found.code),
            };
            let Some(code) = code else { return Ok(()) };
            let cell = column.decode(code)?;
            let better = if is_highest { Ordering::Greater } else { Ordering::Less };
            if best.is_empty() || cell.rank()?.cmp(&Cell::Stored(best).rank()?) == better {
                best.clear();
                cell.append_to(best);
            }
            Ok(())
        })?;
        Ok(if best.is_empty() { Cell::NULL } else { Cell::Stored(best) })
    }
}
