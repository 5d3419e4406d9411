//! Reads an encoded value token by token, trusting none of its bytes.

use super::format::{sign_extend, split_bytes, split_count, split_integer, tag};
use super::{Depth, Keys, Language, Object, Shape, StringKind, Token, malformed};
use crate::Result;

/// Where a [`Reader`] notes the shapes that it has passed. Reuse one to read without allocating.
///
/// It is lent to the reader, which therefore has no destructor for a `longjmp` to skip.
#[derive(Debug, Default)]
pub struct ShapeTable(Vec<Definition>);

impl ShapeTable {
    /// An empty table, which has not allocated.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// Gives back the memory that an unusual value took.
    #[inline]
    pub fn trim(&mut self) {
        if self.0.capacity() > 4096 {
            *self = Self::new();
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Definition {
    start: usize,
    end: usize,
    len: usize,
    is_object: bool,
}

/// A place to which a [`Reader`] can return.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark<'a> {
    pub rest: &'a [u8],
    items_allowed: usize,
    shapes: usize,
}

/// A cursor over one encoded value. Callers that recurse bound their depth with [`Depth`].
#[derive(Debug)]
pub struct Reader<'a, 't> {
    pub(super) rest: &'a [u8],
    whole: &'a [u8],
    /// Every item takes a byte, so all containers together cannot hold more items than the value has bytes.
    items_allowed: usize,
    shapes: &'t mut Vec<Definition>,
}

impl<'a, 't> Reader<'a, 't> {
    /// Starts at the beginning of `encoded`.
    #[inline]
    pub fn new(encoded: &'a [u8], shapes: &'t mut ShapeTable) -> Self {
        shapes.0.clear();
        Reader {
            rest: encoded,
            whole: encoded,
            items_allowed: encoded.len(),
            shapes: &mut shapes.0,
        }
    }

    /// Reads a scalar, or the start of a container.
    #[inline(always)]
    pub fn read(&mut self) -> Result<Token<'a>> {
        match self.read_scalar() {
            Some(token) => Ok(token),
            None => self.token().ok_or_else(malformed),
        }
    }

    /// Reads the next value if it is null, a boolean, a number or a string, and otherwise stays in place.
    ///
    /// These are most of all values, and a loop that tries this first can keep the rest of its work out of line.
    #[inline(always)]
    pub fn read_scalar(&mut self) -> Option<Token<'a>> {
        self.take(split_scalar)
    }

    /// Reads numbers until something else comes or `max` are read. For a long list it is twice as fast as `read`.
    #[inline(always)]
    pub fn read_numbers(&mut self, mut max: usize, mut each: impl FnMut(Token<'a>)) {
        let mut rest = self.rest;
        while let Some(&tag @ (tag::FLOAT | tag::INTEGER..=tag::LAST_INTEGER)) = rest.first()
            && rest.len() > 8
            && max > 0
        {
            // While the tag repeats so does the width, and the processor need not wait for one number to find the next.
            let width = if tag == tag::FLOAT { 8 } else { usize::from(tag & 7) + 1 };
            while let Some(&[next_tag, ref word @ ..]) = rest.first_chunk::<9>()
                && next_tag == tag
                && max > 0
            {
                each(match tag {
                    tag::FLOAT => Token::Float(f64::from_le_bytes(*word)),
                    _ => Token::Integer(sign_extend(i64::from_le_bytes(*word), width)),
                });
                (rest, max) = (&rest[1 + width..], max - 1);
            }
        }
        self.rest = rest;
    }

    /// Starts the next value if it is a map or object with a shape, and otherwise stays in place.
    #[inline(always)]
    pub fn read_shaped(&mut self) -> Result<Option<Token<'a>>> {
        let &[tag @ (tag::NEW_MAP_SHAPE | tag::NEW_OBJECT_SHAPE | tag::KNOWN_SHAPE), ref rest @ ..] =
            self.rest
        else {
            return Ok(None);
        };
        self.rest = rest;
        self.shape_after(tag).map(Some).ok_or_else(malformed)
    }

    /// Starts the next map or object if it has an earlier shape for whose id `prepared` has something; then read its
    /// values. Otherwise stays in place. This is the quick way through a list of records.
    #[inline(always)]
    pub fn read_known_shape<T>(&mut self, prepared: impl FnOnce(usize) -> Option<T>) -> Option<T> {
        let [tag::KNOWN_SHAPE, rest @ ..] = self.rest else { return None };
        let (id, rest) = split_count(rest)?;
        let prepared = prepared(id)?;
        self.items_allowed = self.items_allowed.checked_sub(self.shapes.get(id)?.len)?;
        self.rest = rest;
        Some(prepared)
    }

    /// Passes over one whole value.
    pub fn skip(&mut self, depth: Depth) -> Result<()> {
        self.stand_in();
        let mut keys = match self.read()? {
            Token::List(len) => {
                let inner = depth.nested()?;
                return (0..len).try_for_each(|_| self.skip(inner));
            }
            Token::Map(keys) => keys,
            Token::Object(object) => object.open()?.1,
            _ => return Ok(()),
        };
        let inner = depth.nested()?;
        while keys.next(self)?.is_some() {
            self.skip(inner)?;
        }
        Ok(())
    }

    /// The place of the next value.
    #[inline(always)]
    pub(crate) fn mark(&self) -> Mark<'a> {
        Mark { rest: self.rest, items_allowed: self.items_allowed, shapes: self.shapes.len() }
    }

    /// Goes to an earlier value, still knowing the shapes that came after it.
    pub(crate) fn visit(&mut self, mark: Mark<'a>) {
        (self.rest, self.items_allowed) = (mark.rest, mark.items_allowed);
    }

    /// Undoes all reading since `mark` was taken.
    pub(crate) fn rewind(&mut self, mark: Mark<'a>) {
        self.visit(mark);
        self.shapes.truncate(mark.shapes);
    }

    /// Checks that nothing follows the value.
    #[inline]
    pub fn finish(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(malformed()) }
    }

    /// Reads anything but a scalar.
    #[inline(always)]
    fn token(&mut self) -> Option<Token<'a>> {
        let tag = *self.take(<[u8]>::split_first)?;
        Some(match tag {
            tag::LIST => Token::List(self.item_count()?),
            tag::MAP => Token::Map(Keys::interleaved(self.item_count()?)),
            tag::NEW_MAP_SHAPE | tag::NEW_OBJECT_SHAPE | tag::KNOWN_SHAPE => {
                self.shape_after(tag)?
            }
            tag::ENUM_CASE => Token::EnumCase(self.take(split_bytes)?, self.take(split_bytes)?),
            tag::SAME_OBJECT => Token::SameObject(self.take(split_count)?),
            tag::FOREIGN_PHP => Token::Foreign(Language::Php, self.take(split_bytes)?),
            tag::FOREIGN_RUBY => Token::Foreign(Language::Ruby, self.take(split_bytes)?),
            _ => return None,
        })
    }

    #[inline(always)]
    fn take<T>(&mut self, split: impl FnOnce(&'a [u8]) -> Option<(T, &'a [u8])>) -> Option<T> {
        let (taken, rest) = split(self.rest)?;
        self.rest = rest;
        Some(taken)
    }

    #[inline(always)]
    fn item_count(&mut self) -> Option<usize> {
        let len = self.take(split_count)?;
        self.items_allowed = self.items_allowed.checked_sub(len)?;
        Some(len)
    }

    #[inline(always)]
    fn define_shape(&mut self, is_object: bool) -> Option<usize> {
        let (len, bytes, rest) = split_shape(self.rest)?;
        let end = self.whole.len() - rest.len();
        self.rest = rest;
        self.shapes.push(Definition { start: end - bytes.len(), end, len, is_object });
        Some(self.shapes.len() - 1)
    }

    #[inline(always)]
    fn shape_after(&mut self, tag: u8) -> Option<Token<'a>> {
        let id = match tag {
            tag::KNOWN_SHAPE => self.take(split_count)?,
            _ => self.define_shape(tag == tag::NEW_OBJECT_SHAPE)?,
        };
        let Definition { start, end, len, is_object } = *self.shapes.get(id)?;
        self.items_allowed = self.items_allowed.checked_sub(len)?;
        let shape = Shape { id, len, bytes: self.whole.get(start..end)? };
        Some(if is_object { Token::Object(Object(shape)) } else { Token::Map(shape.keys()) })
    }
}

/// The values of a map, to be read for as long as they are scalars.
pub struct Scalars<'a>(&'a [u8]);

impl<'a> Scalars<'a> {
    /// Starts on a whole value that is a map with a shape. For a small, flat one this is quicker than a [`Reader`].
    #[inline(always)]
    pub fn of_map(encoded: &'a [u8]) -> Option<(Shape<'a>, Self)> {
        let [tag::NEW_MAP_SHAPE, rest @ ..] = encoded else { return None };
        let (len, bytes, rest) = split_shape(rest)?;
        Some((Shape { id: 0, len, bytes }, Self(rest)))
    }

    /// Whether nothing follows what has been read.
    #[inline(always)]
    pub fn is_finished(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'a> Iterator for Scalars<'a> {
    type Item = Token<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Token<'a>> {
        let (token, rest) = split_scalar(self.0)?;
        self.0 = rest;
        Some(token)
    }
}

/// Splits off a shape's number of keys and its bytes.
#[inline(always)]
fn split_shape(bytes: &[u8]) -> Option<(usize, &[u8], &[u8])> {
    let (len, rest) = split_count(bytes)?;
    let (size, rest) = rest.split_first_chunk()?;
    let (shape, rest) = rest.split_at_checked(u32::from_le_bytes(*size) as usize)?;
    Some((len, shape, rest))
}

#[inline(always)]
pub(crate) fn split_scalar(bytes: &[u8]) -> Option<(Token<'_>, &[u8])> {
    let (&tag, rest) = bytes.split_first()?;
    if let tag::INTEGER..=tag::LAST_INTEGER = tag {
        split_integer(tag, rest).map(|(n, rest)| (Token::Integer(n), rest))
    } else if let Some(kind) = StringKind::from_tag(tag) {
        split_bytes(rest).map(|(bytes, rest)| (Token::String(kind, bytes), rest))
    } else if let tag::FALSE | tag::TRUE = tag {
        Some((Token::Bool(tag == tag::TRUE), rest))
    } else if tag == tag::FLOAT {
        rest.split_first_chunk().map(|(word, rest)| (Token::Float(f64::from_le_bytes(*word)), rest))
    } else {
        (tag == tag::NULL).then_some((Token::Null, rest))
    }
}
