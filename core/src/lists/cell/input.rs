//! Turns encoded values into cells.

use super::{Cell, Fields, Number, dates, push_item, tag, text, write_item};
use crate::value::{
    Depth, Key, Keys, Language, Mark, Reader, ShapeTable, StandIn, StringKind, Token, malformed,
    split_scalar,
};
use crate::{Error, ErrorKind, Result};
use jiff::civil::{Date, Time};
use std::borrow::Cow;

/// How many lists, maps and objects may enclose a value in a record.
pub const MAX_DEPTH: usize = 64;
/// The most bytes in a record, with each repeated object counted every time.
pub const MAX_RECORD_LEN: usize = 16 << 20;

/// A reader that follows references to earlier objects, and keeps each record within the limits.
pub struct Input<'a, 't> {
    pub reader: Reader<'a, 't>,
    objects: Vec<Mark<'a>>,
    is_revisiting: bool,
    bytes_left: usize,
}

/// The start of a value, for a caller that wants to take maps apart itself.
pub enum Opened<'a> {
    /// Call [`Input::fields`], then [`Input::enter`] or rewind.
    Map(Token<'a>),
    /// An object that was seen at this place.
    Seen(Mark<'a>),
    /// Nothing was read.
    Other,
}

impl<'a, 't> Input<'a, 't> {
    pub fn new(encoded: &'a [u8], shapes: &'t mut ShapeTable) -> Self {
        let reader = Reader::new(encoded, shapes);
        Self { reader, objects: Vec::new(), is_revisiting: false, bytes_left: MAX_RECORD_LEN }
    }

    /// The cell of one whole encoded value.
    pub fn cell_of(encoded: &[u8]) -> Result<Vec<u8>> {
        let (mut shapes, mut cell) = (ShapeTable::new(), Vec::with_capacity(encoded.len()));
        let mut input = Input::new(encoded, &mut shapes);
        input.pack(&mut cell, 0)?;
        input.reader.finish().map(|()| cell)
    }

    /// A cell that is good for `=` alone, which needs no folds and so often no copy.
    #[inline]
    pub fn comparable(encoded: &[u8]) -> Result<Cow<'_, [u8]>> {
        match split_scalar(encoded) {
            Some((_, [])) => Ok(encoded.into()),
            _ => Self::cell_of(encoded).map(Cow::Owned),
        }
    }

    /// Starts counting the bytes of another record.
    #[inline]
    pub fn allow(&mut self, bytes: usize) {
        self.bytes_left = bytes;
    }

    #[inline]
    pub fn bytes_left(&self) -> usize {
        self.bytes_left
    }

    #[inline(always)]
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }

    /// Reads a scalar, and gives its bytes too.
    #[inline(always)]
    pub fn scalar(&mut self) -> Option<(Token<'a>, &'a [u8])> {
        let before = self.reader.mark().rest;
        let token = self.reader.read_scalar()?;
        Some((token, &before[..before.len() - self.reader.mark().rest.len()]))
    }

    #[inline(always)]
    pub fn open(&mut self) -> Result<Opened<'a>> {
        let start = self.reader.mark();
        if self.reader.stand_in().is_none() {
            match self.reader.read()? {
                token @ (Token::Map(_) | Token::Object(_)) => return Ok(Opened::Map(token)),
                Token::SameObject(number) => return self.object(number).map(Opened::Seen),
                _ => {}
            }
        }
        self.reader.rewind(start);
        Ok(Opened::Other)
    }

    /// The keys of the map just opened. If they lie among its values, they are gathered in `scratch`.
    #[inline(always)]
    pub fn fields<'s>(&mut self, map: Token<'a>, scratch: &'s mut Vec<u8>) -> Result<Fields<'s>>
    where
        'a: 's,
    {
        match map {
            Token::Object(object) => Ok(Fields::of_shape(object.shape(), true)),
            Token::Map(keys) => match keys.shape() {
                Some(shape) => Ok(Fields::of_shape(shape, false)),
                None => self.look_ahead(keys, scratch),
            },
            _ => Err(malformed()),
        }
    }

    fn look_ahead<'s>(&mut self, mut keys: Keys<'a>, out: &'s mut Vec<u8>) -> Result<Fields<'s>> {
        let (start, len) = (self.reader.mark(), keys.len());
        out.clear();
        while let Some(key) = keys.next(&mut self.reader)? {
            Fields::append_key(out, key);
            self.reader.skip(Depth::TOP)?;
        }
        self.reader.rewind(start);
        Ok(Fields { is_object: false, len, bytes: out })
    }

    /// Commits to the map that starts at `start`. Pass the result to [`Input::pass_key`] before each value.
    #[inline(always)]
    pub fn enter(
        &mut self,
        map: Token<'a>,
        start: Mark<'a>,
        depth: usize,
    ) -> Result<Option<Keys<'a>>> {
        check_depth(depth)?;
        Ok(match map {
            Token::Map(keys) => keys.shape().is_none().then_some(keys),
            _ => {
                self.note_object(start);
                None
            }
        })
    }

    #[inline(always)]
    pub fn pass_key(&mut self, keys: &mut Option<Keys<'a>>) -> Result<()> {
        match keys {
            Some(keys) => keys.next(&mut self.reader).map(drop),
            None => Ok(()),
        }
    }

    /// Runs `read` on an earlier value.
    pub fn revisit(
        &mut self,
        mark: Mark<'a>,
        read: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let here = self.reader.mark();
        let was_revisiting = std::mem::replace(&mut self.is_revisiting, true);
        self.reader.visit(mark);
        let result = read(self);
        self.reader.rewind(here);
        self.is_revisiting = was_revisiting;
        result
    }

    /// Appends the next value as one cell.
    pub fn pack(&mut self, out: &mut Vec<u8>, depth: usize) -> Result<()> {
        self.pack_value(out, depth, false)
    }

    fn pack_value(
        &mut self,
        out: &mut Vec<u8>,
        depth: usize,
        mut has_stand_in: bool,
    ) -> Result<()> {
        let start = self.reader.mark();
        if let Some(stand_in) = self.reader.stand_in()
            && !std::mem::replace(&mut has_stand_in, true)
        {
            let encoded = &start.rest[..start.rest.len() - self.reader.mark().rest.len()];
            self.spend(encoded.len())?;
            out.push(tag::STAND_IN);
            write_item(out, |out| append_comparable(out, stand_in))?;
            push_item(out, encoded);
        }
        if let Some((_, encoded)) = self.scalar() {
            return self.spend(encoded.len()).map(|()| text::append_scalar(out, encoded));
        }
        let (len, mut keys) = match self.reader.read()? {
            Token::SameObject(number) => {
                let mark = self.object(number)?;
                return self.revisit(mark, |input| input.pack_value(out, depth, has_stand_in));
            }
            Token::EnumCase(class, case) => {
                self.note_object(start);
                out.push(tag::ENUM);
                push_item(out, class);
                out.extend_from_slice(case);
                return self.spend(3 + class.len() + case.len());
            }
            Token::Foreign(language, bytes) => {
                self.spend(2 + bytes.len())?;
                out.extend_from_slice(&[tag::FOREIGN, (language == Language::Ruby).into()]);
                out.extend_from_slice(bytes);
                return Ok(());
            }
            Token::List(len) => {
                check_depth(depth).and_then(|()| self.spend(2))?;
                out.push(tag::LIST);
                (len, None)
            }
            map => {
                let mut scratch = Vec::new();
                let fields = self.fields(map, &mut scratch)?;
                self.spend(2 + fields.bytes.len())?;
                out.push(tag::MAP);
                write_item(out, |out| fields.append_to(out));
                (fields.len, self.enter(map, start, depth)?)
            }
        };
        (0..len).try_for_each(|_| {
            self.pass_key(&mut keys)?;
            write_item(out, |out| self.pack(out, depth + 1))
        })
    }

    fn note_object(&mut self, start: Mark<'a>) {
        if !self.is_revisiting {
            self.objects.push(start);
        }
    }

    fn object(&self, number: usize) -> Result<Mark<'a>> {
        self.objects.get(number).copied().ok_or_else(malformed)
    }
}

fn append_comparable(out: &mut Vec<u8>, stand_in: StandIn) -> Result<()> {
    let refused = |what| Error::new(ErrorKind::Value, format!("{what}; store it as a string"));
    let instant = match stand_in {
        StandIn::Instant { seconds, nanoseconds } => dates::from_unix(seconds, nanoseconds),
        StandIn::Date { year, month, day } => {
            let date = year.try_into().ok().and_then(|y| Date::new(y, month as i8, day as i8).ok());
            let date =
                date.ok_or_else(|| refused(format!("{year}-{month}-{day} is not a date")))?;
            dates::microseconds(date, Time::midnight(), None)
        }
        StandIn::Decimal(digits) => {
            let special = || str::from_utf8(digits).ok()?.parse().ok().map(Number::Float);
            let number = Number::parse(digits).or_else(special);
            return number
                .map(|number| Cell::Number(number).append_to(out))
                .ok_or_else(|| refused(format!("{} is not a decimal", text::quote(digits))));
        }
        StandIn::Integer(n) => {
            Fields::append_key(out, Key::Integer(n));
            return Ok(());
        }
        StandIn::String(bytes) => {
            let mut encoded = Vec::new();
            Fields::append_key(&mut encoded, Key::String(StringKind::Unlabelled, bytes));
            text::append_scalar(out, &encoded);
            return Ok(());
        }
    };
    out.push(tag::INSTANT);
    out.extend_from_slice(&instant.to_le_bytes());
    Ok(())
}

#[inline(always)]
fn check_depth(depth: usize) -> Result<()> {
    if depth < MAX_DEPTH { Ok(()) } else { Err(too_deep()) }
}

#[cold]
fn too_deep() -> Error {
    let message =
        format!("the value contains itself or is nested more than {MAX_DEPTH} deep; flatten it");
    Error::new(ErrorKind::Value, message)
}

#[cold]
fn too_large() -> Error {
    let message = format!("the value takes more than {} MB; split it", MAX_RECORD_LEN >> 20);
    Error::new(ErrorKind::Value, message)
}
