//! Encodes a value as its owner walks it.

use super::format::{integer_width, tag};
use super::output::{Output, SHORT, copy_short};
use super::shape_index::ShapeIndex;
use super::{Head, Key, Language, StringKind};
use crate::{Error, ErrorKind, Result};

/// A shape that a [`Writer`] has defined in the current value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShapeId(usize);

/// A reusable encoder. A container's start is followed by exactly the items that it announced.
///
/// Callers that recurse bound their depth with [`Depth`](super::Depth).
#[derive(Debug)]
pub struct Writer {
    bytes: Output,
    shapes: ShapeIndex,
    /// Zero once a string has been refused, so that every later check fails.
    limit: usize,
}

impl Default for Writer {
    fn default() -> Self {
        Self::new()
    }
}

impl Writer {
    /// The most bytes that a writer encodes.
    pub const MAX_LEN: usize = u32::MAX as usize;

    /// An empty writer, which has not allocated.
    pub const fn new() -> Self {
        Self { bytes: Output::new(), shapes: ShapeIndex::new(), limit: Self::MAX_LEN }
    }

    /// Starts another value. Beyond `limit` bytes it fails with [`ErrorKind::Full`].
    ///
    /// A small value that repeats its parts can have a vast encoding, so pass the size of the store.
    #[inline]
    pub fn reset(&mut self, limit: usize) {
        self.bytes.truncate(0);
        self.shapes.clear();
        self.limit = limit.min(Self::MAX_LEN);
    }

    /// Gives back the memory that a large value took, and with it the value.
    #[inline]
    pub fn trim(&mut self) {
        if self.bytes.capacity() > 1 << 20 {
            *self = Self::new();
        }
    }

    /// The encoded value.
    #[inline]
    pub fn finish(&self) -> Result<&[u8]> {
        self.check_limit().map(|()| &*self.bytes)
    }

    /// Writes null.
    #[inline]
    pub fn null(&mut self) {
        self.bytes.push(tag::NULL);
    }

    /// Writes a boolean.
    #[inline]
    pub fn bool(&mut self, value: bool) {
        self.bytes.push(tag::FALSE + u8::from(value));
    }

    /// Writes an integer.
    #[inline(always)]
    pub fn integer(&mut self, n: i64) {
        let width = integer_width(n);
        self.word(tag::INTEGER + width - 1, n.to_le_bytes(), width.into());
    }

    /// Writes a float.
    #[inline]
    pub fn float(&mut self, value: f64) {
        self.word(tag::FLOAT, value.to_le_bytes(), 8);
    }

    /// Writes a string or a symbol.
    #[inline(always)]
    pub fn string(&mut self, kind: StringKind, bytes: &[u8]) {
        if bytes.len() > SHORT {
            return self.long_string(kind, bytes);
        }
        self.bytes.append(
            2 + bytes.len(),
            #[inline(always)]
            |[tag, len, room @ ..]: &mut [u8; 2 + SHORT]| {
                (*tag, *len) = (kind.tag(), bytes.len() as u8);
                copy_short(bytes, room);
            },
        );
    }

    /// Writes one language's own serialization of a value.
    pub fn foreign(&mut self, language: Language, bytes: &[u8]) {
        self.bytes.extend_from_slice(Head::foreign(language, bytes.len()).as_bytes());
        self.limited(bytes);
    }

    /// Starts a list of `len` values.
    #[inline]
    pub fn list(&mut self, len: usize) -> Result<()> {
        self.counted(tag::LIST, len);
        self.check_limit()
    }

    /// Starts a map of `len` pairs, each a [`key`](Self::key) and then a value. This suits keys that will not recur.
    #[inline]
    pub fn map(&mut self, len: usize) -> Result<()> {
        self.counted(tag::MAP, len);
        self.check_limit()
    }

    /// Writes a key of a [`map`](Self::map).
    #[inline(always)]
    pub fn key(&mut self, key: Key) {
        match key {
            Key::Integer(n) => self.integer(n),
            Key::String(kind, bytes) => self.string(kind, bytes),
        }
    }

    /// Starts a map whose values follow in the order of `keys`. Keys that an earlier map had are not stored again.
    #[inline]
    pub fn shaped_map<'k>(
        &mut self,
        keys: impl IntoIterator<Item = Key<'k>, IntoIter: ExactSizeIterator>,
    ) -> Result<ShapeId> {
        self.shape(None, keys.into_iter())
    }

    /// Starts a PHP object whose values follow in the order of `properties`.
    #[inline]
    pub fn object<'k>(
        &mut self,
        class: &[u8],
        properties: impl IntoIterator<Item = Key<'k>, IntoIter: ExactSizeIterator>,
    ) -> Result<ShapeId> {
        self.shape(Some(class), properties.into_iter())
    }

    /// Starts a map or object like an earlier one. This is the quick way, for callers who can tell that cheaply.
    #[inline]
    pub fn known_shape(&mut self, shape: ShapeId) -> Result<()> {
        self.counted(tag::KNOWN_SHAPE, shape.0);
        self.check_limit()
    }

    /// Writes a case of a PHP enum.
    pub fn enum_case(&mut self, class: &[u8], case: &[u8]) {
        self.bytes.push(tag::ENUM_CASE);
        self.name(class);
        self.name(case);
    }

    /// Writes an earlier PHP object or enum case again, counting from 0 in the order in which they started.
    #[inline]
    pub fn same_object(&mut self, number: usize) {
        self.counted(tag::SAME_OBJECT, number);
    }

    /// Appends scalars that another writer encoded.
    #[inline]
    pub(crate) fn scalars(&mut self, encoded: &[u8]) {
        self.bytes.extend_from_slice(encoded);
    }

    /// The same for one scalar, which is usually short.
    #[inline(always)]
    pub(crate) fn scalar(&mut self, encoded: &[u8]) {
        match encoded.len() {
            len @ ..=SHORT => self.bytes.append(
                len,
                #[inline(always)]
                |room| copy_short(encoded, room),
            ),
            _ => self.scalars(encoded),
        }
    }

    /// The same for a scalar in the first `len` bytes, which needs no branch on its length.
    #[inline(always)]
    pub(crate) fn padded_scalar<const N: usize>(&mut self, padded: &[u8; N], len: usize) {
        self.bytes.append(len.min(N), |room| *room = *padded);
    }

    /// Starts a map or object from the [`bytes`](super::Shape::bytes) of another value's shape.
    #[inline]
    pub(crate) fn copy_shape(
        &mut self,
        is_object: bool,
        len: usize,
        bytes: &[u8],
    ) -> Result<ShapeId> {
        self.define(is_object, len, |writer| writer.scalars(bytes))
    }

    #[inline]
    fn shape<'k>(
        &mut self,
        class: Option<&[u8]>,
        keys: impl ExactSizeIterator<Item = Key<'k>>,
    ) -> Result<ShapeId> {
        self.define(class.is_some(), keys.len(), |writer| {
            if let Some(class) = class {
                writer.name(class);
            }
            keys.for_each(|key| writer.key(key));
        })
    }

    /// Writes the definition, and takes it back if the value has it already.
    #[inline]
    fn define(
        &mut self,
        is_object: bool,
        len: usize,
        write_keys: impl FnOnce(&mut Self),
    ) -> Result<ShapeId> {
        let start = self.bytes.len();
        self.counted(if is_object { tag::NEW_OBJECT_SHAPE } else { tag::NEW_MAP_SHAPE }, len);
        self.bytes.append(4, |room| *room = [0; 4]);
        let keys_start = self.bytes.len();
        write_keys(self);
        self.check_limit()?;
        let size = (self.bytes.len() - keys_start) as u32;
        self.bytes[keys_start - 4..keys_start].copy_from_slice(&size.to_le_bytes());

        let (id, known) = self.shapes.find_or_add(&self.bytes, start);
        if known {
            self.bytes.truncate(start);
            self.counted(tag::KNOWN_SHAPE, id);
        }
        Ok(ShapeId(id))
    }

    #[inline(always)]
    fn word(&mut self, tag: u8, word: [u8; 8], width: usize) {
        self.bytes
            .append(1 + width, |[first, rest @ ..]: &mut [u8; 9]| (*first, *rest) = (tag, word));
    }

    #[inline(always)]
    fn counted(&mut self, tag: u8, count: usize) {
        if count < 0x80 {
            self.bytes.append(2, |room| *room = [tag, count as u8]);
        } else {
            self.long_count(tag, count);
        }
    }

    #[inline(never)]
    fn long_count(&mut self, tag: u8, count: usize) {
        self.bytes.extend_from_slice(Head::counted(tag, count).as_bytes());
    }

    #[inline(never)]
    fn long_string(&mut self, kind: StringKind, bytes: &[u8]) {
        self.counted(kind.tag(), bytes.len());
        self.limited(bytes);
    }

    /// A length and bytes, with no tag.
    #[inline]
    fn name(&mut self, name: &[u8]) {
        match name.len() {
            len @ ..0x80 => self.bytes.push(len as u8),
            len => self.bytes.extend_from_slice(&Head::counted(0, len).as_bytes()[1..]),
        }
        self.limited(name);
    }

    #[inline]
    fn limited(&mut self, bytes: &[u8]) {
        if self.bytes.len() + bytes.len() > self.limit {
            self.limit = 0;
        } else {
            self.bytes.extend_from_slice(bytes);
        }
    }

    #[inline(always)]
    fn check_limit(&self) -> Result<()> {
        if self.bytes.len() <= self.limit { Ok(()) } else { Err(too_large()) }
    }
}

/// The error for a value whose encoding passes its limit.
#[cold]
pub fn too_large() -> Error {
    Error::new(
        ErrorKind::Full,
        "the encoded value is larger than the store, or than 4 GB; split it or raise `size`",
    )
}
