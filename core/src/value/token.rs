//! What a [`Reader`] hands out.

use super::format::{split_bytes, split_integer, tag};
use super::{Language, Reader, StringKind, malformed};
use crate::Result;

/// A scalar, or the start of a container whose items the next reads return.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// `null` or `nil`.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer.
    Integer(i64),
    /// A float.
    Float(f64),
    /// A string or a symbol.
    String(StringKind, &'a [u8]),
    /// A list of this many values. The count is checked against the input, so it is safe to allocate for.
    List(usize),
    /// A map. Take a key, read its value, and repeat.
    Map(Keys<'a>),
    /// A PHP object, followed by one value for each property. A miss in other languages.
    Object(Object<'a>),
    /// A PHP enum's class and case. A miss in other languages.
    EnumCase(&'a [u8], &'a [u8]),
    /// An earlier PHP object or enum case again, counting from 0 in the order in which they start.
    SameObject(usize),
    /// One language's own serialization. A miss in the others.
    Foreign(Language, &'a [u8]),
}

/// A map's key, or a property's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key<'a> {
    /// An integer.
    Integer(i64),
    /// A string or a symbol.
    String(StringKind, &'a [u8]),
}

impl<'a> Key<'a> {
    #[inline(always)]
    pub(crate) fn take(source: &mut &'a [u8]) -> Option<Self> {
        let (key, rest) = Self::split(source)?;
        *source = rest;
        Some(key)
    }

    #[inline(always)]
    pub(crate) fn split(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (&tag, rest) = bytes.split_first()?;
        match (StringKind::from_tag(tag), tag) {
            (Some(kind), _) => {
                split_bytes(rest).map(|(name, rest)| (Key::String(kind, name), rest))
            }
            (_, tag::INTEGER..=tag::LAST_INTEGER) => {
                split_integer(tag, rest).map(|(n, rest)| (Key::Integer(n), rest))
            }
            _ => None,
        }
    }
}

/// Keys that several maps or objects may share. A decoder can prepare them once and use them for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape<'a> {
    /// The shape's number within this value. Numbers count from 0, in order of first use.
    pub id: usize,
    /// The number of keys.
    pub len: usize,
    /// The encoded keys, after the class if there is one. With `len`, they identify the shape across values.
    pub bytes: &'a [u8],
}

impl<'a> Shape<'a> {
    /// The keys of a map's shape. An object's come from [`Object::open`].
    #[inline]
    pub fn keys(self) -> Keys<'a> {
        Keys { left: self.len, shared: Some((self.id, self.bytes)) }
    }
}

/// The keys of a map or object that are still to be taken, wherever they are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keys<'a> {
    left: usize,
    /// The shape's id and its remaining keys; none when each key precedes its value.
    shared: Option<(usize, &'a [u8])>,
}

impl<'a> Keys<'a> {
    #[inline]
    pub(super) fn interleaved(len: usize) -> Self {
        Keys { left: len, shared: None }
    }

    /// How many keys are left. The count is checked against the input, so it is safe to allocate for.
    #[inline]
    pub fn len(&self) -> usize {
        self.left
    }

    /// Whether all keys have been taken.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.left == 0
    }

    /// The shape, if asked before any key is taken. A caller that knows it may read the values and take no keys.
    #[inline]
    pub fn shape(&self) -> Option<Shape<'a>> {
        self.shared.map(|(id, bytes)| Shape { id, len: self.left, bytes })
    }

    /// Takes the next key. Unless there is a shape, its value must be read before the key after it.
    #[inline(always)]
    pub fn next(&mut self, reader: &mut Reader<'a, '_>) -> Result<Option<Key<'a>>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        // Two branches, rather than one on a chosen slice, let the compiler keep each slice in registers.
        let key = match &mut self.shared {
            Some((_, bytes)) => Key::take(bytes),
            None => Key::take(&mut reader.rest),
        };
        key.map(Some).ok_or_else(malformed)
    }
}

/// The class and property names of a PHP object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object<'a>(pub(super) Shape<'a>);

impl<'a> Object<'a> {
    /// The shape, which covers the class too.
    #[inline]
    pub fn shape(&self) -> Shape<'a> {
        self.0
    }

    /// The class's name and the names of the properties.
    pub fn open(&self) -> Result<(&'a [u8], Keys<'a>)> {
        let (class, bytes) = split_bytes(self.0.bytes).ok_or_else(malformed)?;
        Ok((class, Shape { bytes, ..self.0 }.keys()))
    }
}
