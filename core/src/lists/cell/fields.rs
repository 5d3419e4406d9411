//! The keys of maps and objects.

use super::{Cell, Items, Record, push_count, tag};
use crate::Result;
use crate::lists::damaged;
use crate::value::format::{split_bytes, split_count};
use crate::value::{Head, Key, Shape};
use std::borrow::Cow;

/// A field's name in a path.
pub type Name<'a> = Cow<'a, [u8]>;

/// Stored as `is an object:8 | count | the bytes of a shape`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fields<'a> {
    pub is_object: bool,
    pub len: usize,
    /// The encoded keys, after the class if there is one.
    pub bytes: &'a [u8],
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn of_shape(shape: Shape<'a>, is_object: bool) -> Self {
        Self { is_object, len: shape.len, bytes: shape.bytes }
    }

    #[inline(always)]
    pub fn parse(stored: &'a [u8]) -> Option<Self> {
        let (&is_object, rest) = stored.split_first()?;
        let (len, bytes) = split_count(rest)?;
        (len <= bytes.len()).then_some(Self { is_object: is_object != 0, len, bytes })
    }

    pub fn append_to(self, out: &mut Vec<u8>) {
        out.push(self.is_object.into());
        push_count(out, self.len);
        out.extend_from_slice(self.bytes);
    }

    pub fn append_key(out: &mut Vec<u8>, key: Key) {
        match key {
            Key::Integer(n) => out.extend_from_slice(Head::integer(n).as_bytes()),
            Key::String(kind, bytes) => {
                out.extend_from_slice(Head::string(kind, bytes.len()).as_bytes());
                out.extend_from_slice(bytes);
            }
        }
    }

    pub fn keys(self) -> impl Iterator<Item = Key<'a>> {
        let class =
            if self.is_object { split_bytes(self.bytes) } else { Some((&[][..], self.bytes)) };
        let mut rest = class.map_or(&[][..], |(_, keys)| keys);
        std::iter::from_fn(move || Key::take(&mut rest)).take(self.len)
    }

    /// A key without the prefix that PHP gives to private and protected properties.
    pub fn public_key(self, key: Key<'a>) -> Key<'a> {
        match key {
            Key::String(kind, name @ [0, ..]) if self.is_object => {
                Key::String(kind, name.rsplit(|&byte| byte == 0).next().unwrap_or(name))
            }
            _ => key,
        }
    }

    pub fn names(self) -> impl Iterator<Item = Name<'a>> {
        self.keys().map(move |key| match self.public_key(key) {
            Key::Integer(n) => n.to_string().into_bytes().into(),
            Key::String(_, name) => name.into(),
        })
    }

    /// Whether it starts with an integer key, as a list with gaps does.
    #[inline]
    pub fn is_indexed(self) -> bool {
        !self.is_object && matches!(Key::split(self.bytes), Some((Key::Integer(_), _)))
    }
}

/// A map or a plain object.
#[derive(Clone, Copy, Debug)]
pub struct Map<'a> {
    pub fields: Fields<'a>,
    pub children: Children<'a>,
}

/// Where a map's values are.
#[derive(Clone, Copy, Debug)]
pub enum Children<'a> {
    Items(Items<'a>),
    Columns(&'a [[u8; 2]]),
}

impl<'a> Map<'a> {
    #[inline(always)]
    pub fn parse(tag: u8, bytes: &'a [u8]) -> Option<Self> {
        let (fields, rest) = split_bytes(bytes)?;
        let children = match tag {
            tag::SHAPE => Children::Columns(rest.as_chunks().0),
            _ => Children::Items(Items(rest)),
        };
        Some(Self { fields: Fields::parse(fields)?, children })
    }
}

impl<'a> Children<'a> {
    /// Takes the value of the next key.
    #[inline(always)]
    pub fn next(&mut self, record: &impl Record<'a>) -> Result<Cell<'a>> {
        match self {
            Self::Items(items) => items.next().map(Cell::Stored).ok_or_else(damaged),
            Self::Columns(columns) => {
                let column = columns.split_off_first().ok_or_else(damaged)?;
                record.cell(u16::from_le_bytes(*column))
            }
        }
    }
}
