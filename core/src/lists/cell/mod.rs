//! Cells: values in a form that needs no context, so that a column can keep them in any order.
//!
//! Null, booleans, numbers and strings that need no Unicode folding are in the value encoding.
//! The rest have tags of their own. An *item* is a length in LEB128 and that many bytes.
//!
//! ```text
//! FOLDED    string | which folds follow | item: without case | item: without case or accents
//! INSTANT   microseconds:64
//! LIST      item, item…
//! MAP       item: fields | item, item…
//! SHAPE     item: fields | column:16, column:16…      a map whose values have columns
//! STAND_IN  item: the cell to compare | item: the stand-in as encoded | the value's own cell
//! ENUM      item: class | case
//! FOREIGN   is Ruby's:8 | bytes
//! ```

pub mod dates;
mod digits;
mod fields;
mod input;
mod number;
mod output;
mod rank;
pub mod text;

pub use digits::Digits;
pub use fields::{Children, Fields, Map, Name};
pub use input::{Input, MAX_DEPTH, MAX_RECORD_LEN, Opened};
pub use number::Number;
pub use output::{Audience, Output};
pub use rank::{Class, Collated, Rank, sort_ranks};
pub use text::Text;

use super::damaged;
use crate::Result;
use crate::value::format::{integer_width, split_bytes, tag as value_tag};
use crate::value::{Head, Token, split_scalar};

pub mod tag {
    pub const FOLDED: u8 = 32;
    pub const INSTANT: u8 = 33;
    pub const LIST: u8 = 34;
    pub const MAP: u8 = 35;
    pub const SHAPE: u8 = 36;
    pub const STAND_IN: u8 = 37;
    pub const ENUM: u8 = 38;
    pub const FOREIGN: u8 = 39;
}

/// One value, as it went in.
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    /// From a column that holds only numbers.
    Number(Number),
    Stored(&'a [u8]),
}

/// What a query sees of a cell.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Number(Number),
    /// Microseconds since the Unix epoch.
    Instant(i64),
    Text(Text<'a>),
    List(Items<'a>),
    Map(Map<'a>),
    Opaque,
}

/// The cells of a record's other columns, for following a [`tag::SHAPE`].
pub trait Record<'a> {
    fn cell(&self, column: u16) -> Result<Cell<'a>>;
}

/// For cells that hold all their parts.
pub struct Detached;

impl<'a> Record<'a> for Detached {
    fn cell(&self, _: u16) -> Result<Cell<'a>> {
        Err(damaged())
    }
}

impl<'a> Cell<'a> {
    pub const NULL: Cell<'static> = Cell::Stored(&[value_tag::NULL]);

    #[inline(always)]
    pub fn value(self) -> Result<Value<'a>> {
        match self {
            Self::Number(number) => Ok(Value::Number(number)),
            Self::Stored(bytes) => match scalar(bytes) {
                Some(value) => Ok(value),
                None => other(bytes).ok_or_else(damaged),
            },
        }
    }

    #[inline(always)]
    pub fn rank(self) -> Result<Rank<'a>> {
        self.value().map(Rank::of)
    }

    #[inline(always)]
    pub fn append_to(self, out: &mut Vec<u8>) {
        match self {
            Self::Number(Number::Integer(n)) => {
                // A copy of a fixed length needs no call.
                let (width, end) = (integer_width(n), out.len() + 1);
                out.push(value_tag::INTEGER + width - 1);
                out.extend_from_slice(&n.to_le_bytes());
                out.truncate(end + usize::from(width));
            }
            Self::Number(Number::Float(x)) => {
                out.push(value_tag::FLOAT);
                out.extend_from_slice(&x.to_le_bytes());
            }
            Self::Stored(bytes) => out.extend_from_slice(bytes),
        }
    }
}

#[inline(always)]
fn scalar(bytes: &[u8]) -> Option<Value<'_>> {
    Some(match split_scalar(bytes)?.0 {
        Token::String(_, bytes) => Value::Text(Text::simple(bytes)),
        Token::Integer(n) => Value::Number(Number::Integer(n)),
        Token::Bool(value) => Value::Bool(value),
        Token::Float(x) if !x.is_nan() => Value::Number(Number::Float(x)),
        _ => Value::Null,
    })
}

fn other(bytes: &[u8]) -> Option<Value<'_>> {
    let bytes = match bytes.split_first()? {
        (&tag::STAND_IN, rest) => split_bytes(rest)?.0,
        _ => bytes,
    };
    let (&tag, rest) = bytes.split_first()?;
    Some(match tag {
        tag::FOLDED => Value::Text(Text::folded(rest)?),
        tag::INSTANT => Value::Instant(i64::from_le_bytes(*rest.first_chunk()?)),
        tag::LIST => Value::List(Items(rest)),
        tag::MAP | tag::SHAPE => Value::Map(Map::parse(tag, rest)?),
        tag::ENUM | tag::FOREIGN => Value::Opaque,
        _ => scalar(bytes)?,
    })
}

impl<'a> Value<'a> {
    /// The number that this is, or that it spells.
    #[inline(always)]
    pub fn number(self) -> Option<Number> {
        match self {
            Self::Number(number) => Some(number),
            Self::Text(text) => Number::parse(text.bytes),
            _ => None,
        }
    }

    /// The instant that this is, or that it spells in ISO 8601.
    #[inline(always)]
    pub fn instant(self) -> Option<i64> {
        match self {
            Self::Instant(instant) => Some(instant),
            Self::Text(text) => dates::parse_iso(text.bytes).map(|period| period.first),
            _ => None,
        }
    }

    /// The values of a list. PHP's lists become maps of integers when they are filtered.
    #[inline]
    pub fn elements(self) -> Option<Items<'a>> {
        match self {
            Self::List(items) => Some(items),
            Self::Map(Map { fields, children: Children::Items(items) }) if fields.is_indexed() => {
                Some(items)
            }
            _ => None,
        }
    }

    /// The `=` of queries.
    pub fn equals(self, other: Self) -> bool {
        use Value::{Bool, Instant, Null, Text};
        match (self, other) {
            (Null, Null) => true,
            (Bool(a), Bool(b)) => a == b,
            (Text(a), Text(b)) => a.bytes == b.bytes,
            (Bool(flag), Text(text)) | (Text(text), Bool(flag)) => {
                text.bytes == [b'0' + u8::from(flag)]
            }
            (Bool(flag), other) | (other, Bool(flag)) => {
                other.number() == Some(Number::Integer(flag.into()))
            }
            (Self::Number(n), other) | (other, Self::Number(n)) => other.number() == Some(n),
            (Instant(time), other) | (other, Instant(time)) => other.instant() == Some(time),
            _ => false,
        }
    }

    /// For messages. Text is quoted, shortened and safe to print.
    pub fn describe(self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Bool(value) => value.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Instant(_) => "a time".into(),
            Self::Text(text) => text::quote(text.bytes),
            Self::List(_) => "a list".into(),
            Self::Map(_) => "a map".into(),
            Self::Opaque => "an object".into(),
        }
    }
}

/// A run of items.
#[derive(Clone, Copy, Debug)]
pub struct Items<'a>(pub &'a [u8]);

impl<'a> Iterator for Items<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let (item, rest) = split_bytes(self.0)?;
        self.0 = rest;
        Some(item)
    }
}

#[inline]
pub fn push_count(out: &mut Vec<u8>, count: usize) {
    out.extend_from_slice(&Head::counted(0, count).as_bytes()[1..]);
}

pub fn push_item(out: &mut Vec<u8>, bytes: &[u8]) {
    push_count(out, bytes.len());
    out.extend_from_slice(bytes);
}

/// Makes an item of whatever `write` appends.
#[inline]
pub fn write_item<T>(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    let start = out.len();
    out.push(0);
    let result = write(out);
    match out.len() - start - 1 {
        len @ ..0x80 => out[start] = len as u8,
        len => drop(out.splice(start..=start, Head::counted(0, len).as_bytes()[1..].to_vec())),
    }
    result
}
