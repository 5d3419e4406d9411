//! Tells a list what to compare in place of a value that only one language understands.

use super::format::tag;
use super::{Key, Reader, StringKind, Writer};

/// What a decimal, a time or a backed enum holds. Only lists accept one, and results hold none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandIn<'a> {
    /// A number in decimal text, with or without an exponent.
    Decimal(&'a [u8]),
    /// A point in time.
    Instant {
        /// Whole seconds since the Unix epoch, rounded down.
        seconds: i64,
        /// The part of a second.
        nanoseconds: u32,
    },
    /// A day, which compares as its midnight in UTC.
    Date {
        /// The year of the Gregorian calendar.
        year: i32,
        /// From 1 to 12.
        month: u8,
        /// From 1 to 31.
        day: u8,
    },
    /// An integer.
    Integer(i64),
    /// A string.
    String(&'a [u8]),
}

impl<'a> StandIn<'a> {
    /// The bytes are a tag, the variant's number, and its members as integers and strings.
    #[inline(always)]
    pub(crate) fn split(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (&[tag::STAND_IN, variant], mut rest) = bytes.split_first_chunk()? else { return None };
        let mut member = || Key::take(&mut rest);
        let stand_in = match (variant, member()?) {
            (0, Key::String(_, text)) => Self::Decimal(text),
            (1, Key::Integer(seconds)) => {
                Self::Instant { seconds, nanoseconds: narrow(member()?)? }
            }
            (2, year) => Self::Date {
                year: narrow(year)?,
                month: narrow(member()?)?,
                day: narrow(member()?)?,
            },
            (3, Key::Integer(n)) => Self::Integer(n),
            (4, Key::String(_, text)) => Self::String(text),
            _ => return None,
        };
        Some((stand_in, rest))
    }
}

fn narrow<T: TryFrom<i64>>(member: Key) -> Option<T> {
    let Key::Integer(n) = member else { return None };
    n.try_into().ok()
}

impl Writer {
    /// Precedes a value in a list's record or a query's operand. The two count as one item.
    pub fn stand_in(&mut self, stand_in: StandIn) {
        let text = |text| Key::String(StringKind::Unlabelled, text);
        let (variant, members): (u8, &[Key]) = match stand_in {
            StandIn::Decimal(digits) => (0, &[text(digits)]),
            StandIn::Instant { seconds, nanoseconds } => {
                (1, &[seconds, nanoseconds.into()].map(Key::Integer))
            }
            StandIn::Date { year, month, day } => {
                (2, &[year.into(), month.into(), day.into()].map(Key::Integer))
            }
            StandIn::Integer(n) => (3, &[Key::Integer(n)]),
            StandIn::String(bytes) => (4, &[text(bytes)]),
        };
        self.scalars(&[tag::STAND_IN, variant]);
        members.iter().for_each(|&member| self.key(member));
    }
}

impl<'a> Reader<'a, '_> {
    /// Takes the next value's stand-in, if it has one.
    #[inline(always)]
    pub(crate) fn stand_in(&mut self) -> Option<StandIn<'a>> {
        let (stand_in, rest) = StandIn::split(self.rest)?;
        self.rest = rest;
        Some(stand_in)
    }
}
