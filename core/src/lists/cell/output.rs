//! Turns cells back into the value encoding.

use super::{Cell, Fields, Items, MAX_DEPTH, Map, Record, tag};
use crate::Result;
use crate::lists::damaged;
use crate::value::format::split_bytes;
use crate::value::{Key, Language, MAX_SHAPE_KEYS, ShapeId, StandIn, StringKind, Writer};

/// Who is going to decode the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// It gets its own language's values, and plain forms of the others.
    Reader(Option<Language>),
    /// The list itself, which needs everything, stand-ins included.
    List,
}

impl Audience {
    fn knows(self, language: Language) -> bool {
        self == Self::List || self == Self::Reader(Some(language))
    }
}

pub struct Output<'w> {
    pub writer: &'w mut Writer,
    pub audience: Audience,
}

impl<'w> Output<'w> {
    #[inline]
    pub fn new(writer: &'w mut Writer, audience: Audience) -> Self {
        writer.reset(Writer::MAX_LEN);
        Self { writer, audience }
    }

    #[inline]
    pub fn finish(self) -> Result<&'w [u8]> {
        Writer::finish(self.writer)
    }

    #[inline(always)]
    pub fn cell<'a>(&mut self, cell: Cell<'a>, record: &impl Record<'a>) -> Result<()> {
        self.nested(cell, record, 0)
    }

    #[inline(always)]
    fn nested<'a>(&mut self, cell: Cell<'a>, record: &impl Record<'a>, depth: usize) -> Result<()> {
        match cell {
            Cell::Number(number) => number.write(self.writer),
            Cell::Stored(encoded @ [..tag::FOLDED, ..]) => self.writer.scalar(encoded),
            Cell::Stored([tag, rest @ ..]) if depth <= 2 * MAX_DEPTH => {
                return self.compound(*tag, rest, record, depth + 1);
            }
            Cell::Stored(_) => return Err(damaged()),
        }
        Ok(())
    }

    #[inline(never)]
    fn compound<'a>(
        &mut self,
        tag: u8,
        bytes: &'a [u8],
        record: &impl Record<'a>,
        depth: usize,
    ) -> Result<()> {
        match tag {
            tag::SHAPE | tag::MAP => {
                return self.map(Map::parse(tag, bytes).ok_or_else(damaged)?, record, depth);
            }
            tag::FOLDED => self.writer.key(Key::split(bytes).ok_or_else(damaged)?.0),
            tag::LIST => {
                self.writer.list(Items(bytes).count())?;
                for item in Items(bytes) {
                    self.nested(Cell::Stored(item), record, depth)?;
                }
            }
            tag::STAND_IN => {
                let parts = split_bytes(bytes).and_then(|(_, rest)| split_bytes(rest));
                let (encoded, own) = parts.ok_or_else(damaged)?;
                if self.audience == Audience::List {
                    self.writer.scalars(encoded);
                } else if language_of(own).is_some_and(|language| !self.audience.knows(language)) {
                    self.plain_form(StandIn::split(encoded).ok_or_else(damaged)?.0);
                    return Ok(());
                }
                self.nested(Cell::Stored(own), record, depth)?;
            }
            tag::ENUM => match split_bytes(bytes).ok_or_else(damaged)? {
                (class, case) if self.audience.knows(Language::Php) => {
                    self.writer.enum_case(class, case);
                }
                (_, case) => self.writer.string(StringKind::Unlabelled, case),
            },
            tag::FOREIGN => match language_of(&[tag, *bytes.first().ok_or_else(damaged)?]) {
                Some(language) if self.audience.knows(language) => {
                    self.writer.foreign(language, &bytes[1..]);
                }
                _ => self.writer.null(),
            },
            _ => return Err(damaged()),
        }
        Ok(())
    }

    #[inline(always)]
    fn map<'a>(&mut self, map: Map<'a>, record: &impl Record<'a>, depth: usize) -> Result<()> {
        let Map { fields, mut children } = map;
        if self.takes_shape(&map) {
            self.shape(fields)?;
            for _ in 0..fields.len {
                self.nested(children.next(record)?, record, depth)?;
            }
            return Ok(());
        }
        self.writer.map(fields.len)?;
        fields.keys().try_for_each(|key| {
            self.writer.key(fields.public_key(key));
            self.nested(children.next(record)?, record, depth)
        })
    }

    #[inline]
    pub fn shape(&mut self, fields: Fields) -> Result<ShapeId> {
        self.writer.copy_shape(fields.is_object, fields.len, fields.bytes)
    }

    /// Whether the map goes out with its stored keys as a shape.
    #[inline(always)]
    pub fn takes_shape(&self, &Map { fields, .. }: &Map) -> bool {
        if fields.is_object {
            self.audience.knows(Language::Php)
        } else {
            (1..=MAX_SHAPE_KEYS).contains(&fields.len) && !fields.is_indexed()
        }
    }

    fn plain_form(&mut self, stand_in: StandIn) {
        let text = match stand_in {
            StandIn::Integer(n) => return self.writer.integer(n),
            StandIn::Decimal(text) | StandIn::String(text) => {
                return self.writer.string(StringKind::Unlabelled, text);
            }
            StandIn::Date { year, month, day } => format!("{year:04}-{month:02}-{day:02}"),
            StandIn::Instant { seconds, nanoseconds } => {
                match jiff::Timestamp::new(seconds, nanoseconds.min(999_999_999) as i32) {
                    Ok(time) => time.to_string(),
                    Err(_) => return self.writer.integer(seconds),
                }
            }
        };
        self.writer.string(StringKind::Unlabelled, text.as_bytes());
    }
}

/// The one language that can decode this cell, if there is only one.
fn language_of(cell: &[u8]) -> Option<Language> {
    match cell {
        [tag::FOREIGN, 0, ..] | [tag::ENUM, ..] => Some(Language::Php),
        [tag::FOREIGN, ..] => Some(Language::Ruby),
        [tag::MAP, rest @ ..] => {
            Map::parse(tag::MAP, rest)?.fields.is_object.then_some(Language::Php)
        }
        _ => None,
    }
}
