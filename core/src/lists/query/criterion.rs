//! Checks an operand, and turns it and its operator into a filter.

use super::Operator;
use super::filter::Filter;
use super::needle::Needle;
use super::set::Set;
use super::test::{Bound, Test};
use crate::Result;
use crate::lists::cell::dates::{Format, Period, parse_iso};
use crate::lists::cell::{Cell, Children, Digits, Input, Map, Value};
use crate::lists::invalid;
use crate::lists::path::Path;
use std::borrow::Cow;
use std::sync::Arc;

/// The most words in the operand of a `MATCH`.
const MAX_WORDS: usize = 256;

/// A condition on a record.
#[derive(Clone, Debug)]
pub struct Criterion(pub(super) Filter);

impl Criterion {
    /// Compares the field at a path with an encoded operand.
    pub fn new(field: &[u8], operator: Operator, operand: &[u8]) -> Result<Self> {
        Self::build(Path::new(field), operator, operand, None)
    }

    /// The same for a date operator, reading text by one of PHP's date formats before ISO 8601.
    pub fn with_date_format(
        field: &[u8],
        operator: Operator,
        operand: &[u8],
        format: &str,
    ) -> Result<Self> {
        Self::build(Path::new(field), operator, operand, Some(Format::new(format)?))
    }

    /// `MATCH`, where each word may be in any of the fields.
    pub fn matching<F: AsRef<[u8]>>(
        fields: impl IntoIterator<Item = F>,
        operand: &[u8],
    ) -> Result<Self> {
        let paths: Vec<Path> = fields.into_iter().map(|field| Path::new(field.as_ref())).collect();
        let first =
            paths.first().ok_or_else(|| invalid("MATCH was given no field; name at least one"))?;
        let cell = Input::cell_of(operand)?;
        let operand =
            Operand { path: first, operator: Operator::Match, value: Cell::Stored(&cell).value()? };
        operand.words(&paths).map(Self)
    }

    fn build(
        path: Path,
        operator: Operator,
        operand: &[u8],
        format: Option<Format>,
    ) -> Result<Self> {
        use Operator::*;
        let cell = Input::cell_of(operand)?;
        let operand = Operand { path: &path, operator, value: Cell::Stored(&cell).value()? };
        let test = match operator {
            DateEqual | DateGreater | DateGreaterOrEqual | DateLess | DateLessOrEqual => {
                operand.dates(format)?
            }
            _ if format.is_some() => {
                let name = operator.name();
                return Err(invalid(format!(
                    "{name} takes no date format; use GT_DATE or the like"
                )));
            }
            Equal | NotEqual => Test::In(Set::new(&[operand.single()?])),
            In | NotIn => Test::In(Set::new(&operand.several()?)),
            Holds => Test::Holds(Set::new(&[operand.single()?])),
            HoldsAny => Test::Holds(Set::new(&operand.several()?)),
            Greater | GreaterOrEqual | Less | LessOrEqual => {
                operand.comparison(operator, operand.single()?)?
            }
            Contains => Test::Contains(Needle::substring(&operand.text(|text| text.caseless())?)),
            StartsWith => {
                let (bytes, plain) =
                    (operand.text(|text| text.bytes)?, operand.text(|text| text.plain())?);
                let plain = str::from_utf8(&bytes).is_ok().then(|| plain.into());
                Test::StartsWith(bytes.into(), plain)
            }
            EndsWith => {
                let bytes = operand.text(|text| text.bytes)?;
                Test::EndsWith(bytes[..].into(), Needle::hint(&bytes))
            }
            Match => return operand.words(std::slice::from_ref(&path)).map(Self),
            Between => return operand.between().map(Self),
        };
        let filter = Filter::Test(path, test);
        Ok(Self(if matches!(operator, NotEqual | NotIn) {
            Filter::Not(filter.into())
        } else {
            filter
        }))
    }
}

struct Operand<'a> {
    path: &'a Path,
    operator: Operator,
    value: Value<'a>,
}

impl<'a> Operand<'a> {
    fn refuse<T>(&self, value: Value, wanted: &str) -> Result<T> {
        let (operator, path, value) = (self.operator.name(), self.path, value.describe());
        Err(invalid(format!("{operator} on the field {path} was given {value}; give {wanted}")))
    }

    fn scalar(&self, value: Value<'a>) -> Result<Value<'a>> {
        match value {
            Value::List(_) | Value::Map(_) | Value::Opaque => {
                self.refuse(value, "a number, a string, a boolean, a time or null")
            }
            _ => Ok(value),
        }
    }

    fn single(&self) -> Result<Value<'a>> {
        self.scalar(self.value)
    }

    /// A form sends one choice as a value and several as a list, so both will do.
    fn several(&self) -> Result<Vec<Value<'a>>> {
        match self.value {
            Value::List(items) | Value::Map(Map { children: Children::Items(items), .. }) => {
                items.map(|item| self.scalar(Cell::Stored(item).value()?)).collect()
            }
            _ => Ok(vec![self.single()?]),
        }
    }

    fn text(
        &self,
        form: impl Fn(crate::lists::cell::Text<'a>) -> &'a [u8],
    ) -> Result<Cow<'a, [u8]>> {
        match self.value {
            Value::Text(text) => Ok(form(text).into()),
            Value::Number(number) => Ok(number.to_string().into_bytes().into()),
            other => self.refuse(other, "a string"),
        }
    }

    fn comparison(&self, operator: Operator, value: Value) -> Result<Test> {
        let is_above = matches!(operator, Operator::Greater | Operator::GreaterOrEqual);
        let is_inclusive = matches!(operator, Operator::GreaterOrEqual | Operator::LessOrEqual);
        let bound = match (value.number(), value) {
            (Some(number), Value::Text(text)) if !Digits::of(number, text.bytes).is_none() => {
                Bound::Long(number, text.bytes.into())
            }
            (Some(number), _) => Bound::Number(number),
            (_, Value::Text(text)) => Bound::Text(text.bytes.into(), value.instant()),
            (_, Value::Instant(time)) => {
                return Ok(beyond(Period::instant(time), is_above, is_inclusive, None));
            }
            (_, Value::Null) => return Ok(Test::In(Set::new(&[]))),
            _ => return self.refuse(value, "a number, a string or a time"),
        };
        Ok(Test::Compare { bound, is_above, is_inclusive })
    }

    fn between(&self) -> Result<Filter> {
        let [low, high] = self.several()?[..] else {
            return self.refuse(self.value, "a list of two values");
        };
        let side = |operator, value| {
            self.comparison(operator, value)
                .map(|test| Arc::new(Filter::Test(self.path.clone(), test)))
        };
        Ok(Filter::any(vec![vec![
            side(Operator::GreaterOrEqual, low)?,
            side(Operator::LessOrEqual, high)?,
        ]]))
    }

    fn dates(&self, format: Option<Format>) -> Result<Test> {
        use Operator::*;
        let Some(period) = period_of(self.value, format.as_ref()) else {
            let wanted = if format.is_some() {
                "a date in the given format"
            } else {
                "a date such as 2024-12-31"
            };
            return self.refuse(self.value, wanted);
        };
        let is_above = matches!(self.operator, DateGreater | DateGreaterOrEqual);
        Ok(match self.operator {
            DateEqual => Test::Dates(period, format),
            DateGreater | DateLess => beyond(period, is_above, false, format),
            _ => beyond(period, is_above, true, format),
        })
    }

    fn words(&self, paths: &[Path]) -> Result<Filter> {
        let needles = Needle::words(&self.text(|text| text.plain())?);
        if needles.len() > MAX_WORDS {
            return self.refuse(self.value, &format!("at most {MAX_WORDS} words"));
        }
        let anywhere = |needle: Needle| {
            let within = |path: &Path| {
                vec![Arc::new(Filter::Test(path.clone(), Test::Word(needle.clone())))]
            };
            Arc::new(Filter::any(paths.iter().map(within).collect()))
        };
        Ok(Filter::any(vec![needles.into_iter().map(anywhere).collect()]))
    }
}

/// The time on one side of a period.
fn beyond(period: Period, is_above: bool, is_inclusive: bool, format: Option<Format>) -> Test {
    let (first, last) = match (is_above, is_inclusive) {
        (true, true) => (period.first, i64::MAX),
        (true, false) => (period.last.saturating_add(1), i64::MAX),
        (false, true) => (i64::MIN, period.last),
        (false, false) => (i64::MIN, period.first.saturating_sub(1)),
    };
    Test::Dates(Period { first, last }, format)
}

pub(super) fn period_of(value: Value, format: Option<&Format>) -> Option<Period> {
    match value {
        Value::Instant(time) => Some(Period::instant(time)),
        Value::Text(text) => {
            format.and_then(|format| format.parse(text.bytes)).or_else(|| parse_iso(text.bytes))
        }
        Value::Number(number) => format?.parse(number.to_string().as_bytes()),
        _ => None,
    }
}
