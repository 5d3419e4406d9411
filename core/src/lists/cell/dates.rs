//! Dates and times, as microseconds since the Unix epoch. Text without an offset is in UTC.

use super::text::quote;
use crate::Result;
use crate::lists::invalid;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;

/// The instants that a date or time covers: a whole day when it has no time of day.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub first: i64,
    pub last: i64,
}

impl Period {
    pub fn instant(instant: i64) -> Self {
        Self { first: instant, last: instant }
    }

    fn days(date: Date, days: i16) -> Self {
        let first = microseconds(date, Time::midnight(), None);
        Self { first, last: first + i64::from(days) * DAY - 1 }
    }
}

pub fn microseconds(date: Date, time: Time, offset: Option<Offset>) -> i64 {
    let days = date.duration_since(Date::constant(1970, 1, 1)).as_secs();
    let clock = i64::from(time.hour()) * 3600 + i64::from(time.minute()) * 60;
    let offset = offset.map_or(0, Offset::seconds);
    let seconds = days + clock + i64::from(time.second()) - i64::from(offset);
    seconds * SECOND + i64::from(time.subsec_nanosecond() / 1000)
}

/// Saturates short of the least integer, which marks a value that is no date.
pub fn from_unix(seconds: i64, nanoseconds: u32) -> i64 {
    seconds.saturating_mul(SECOND).saturating_add((nanoseconds / 1000).into()).max(i64::MIN + 1)
}

#[inline]
pub fn parse_iso(text: &[u8]) -> Option<Period> {
    // A refusal is far slower from the parser, and eight bare digits are a number.
    match text {
        [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, ..]
        | [b'0'..=b'9', _, _, _, _, _, _, b'0'..=b'9', b'T', ..] => parse_pieces(text),
        _ => None,
    }
}

fn parse_pieces(text: &[u8]) -> Option<Period> {
    let pieces = Pieces::parse(text).ok()?;
    let offset = pieces.offset().map(|offset| offset.to_numeric_offset());
    Some(match pieces.time() {
        Some(time) => Period::instant(microseconds(pieces.date(), time, offset)),
        None => Period::days(pieces.date(), 1),
    })
}

/// A format of PHP's `DateTime::createFromFormat`, translated for `strptime`.
#[derive(Clone, Debug)]
pub struct Format(String);

impl Format {
    pub fn new(php: &str) -> Result<Self> {
        let (mut format, mut letters) = (String::new(), php.chars());
        while let Some(letter) = letters.next() {
            let literal = match (letter, specifier(letter)) {
                (_, Some(specifier)) => {
                    format.push_str(specifier);
                    continue;
                }
                ('\\', _) => letters.next().unwrap_or('\\'),
                _ if letter.is_ascii_alphabetic() || "#?*+".contains(letter) => {
                    return Err(invalid(format!(
                        "the date format {} has {letter:?}; use only the letters \
                         djDlmnMFYyHGhgisAavuUOPpc, or put a backslash before it",
                        quote(php.as_bytes())
                    )));
                }
                _ => letter,
            };
            format.extend(std::iter::repeat_n(literal, if literal == '%' { 2 } else { 1 }));
        }
        Ok(Self(format))
    }

    pub fn parse(&self, text: &[u8]) -> Option<Period> {
        let parts = BrokenDownTime::parse(&self.0, text).ok()?;
        if let Some(time) = parts.timestamp() {
            return Some(Period::instant(time.as_microsecond()));
        }
        let (year, month, day) = (parts.year(), parts.month(), parts.day());
        let date = Date::new(year.unwrap_or(1970), month.unwrap_or(1), day.unwrap_or(1)).ok()?;
        Some(match (parts.hour(), day, month) {
            (Some(_), ..) => {
                Period::instant(microseconds(date, parts.to_time().ok()?, parts.offset()))
            }
            (_, Some(_), _) => Period::days(date, 1),
            (.., Some(_)) => Period::days(date, date.days_in_month().into()),
            _ => Period::days(date, date.days_in_year()),
        })
    }
}

fn specifier(letter: char) -> Option<&'static str> {
    Some(match letter {
        'd' | 'j' => "%d",
        'D' => "%a",
        'l' => "%A",
        'm' | 'n' => "%m",
        'M' => "%b",
        'F' => "%B",
        'Y' => "%Y",
        'y' => "%y",
        'H' | 'G' => "%H",
        'h' | 'g' => "%I",
        'i' => "%M",
        's' => "%S",
        'A' | 'a' => "%p",
        'v' | 'u' => "%f",
        'U' => "%s",
        'O' => "%z",
        'P' | 'p' => "%:z",
        'c' => "%Y-%m-%dT%H:%M:%S%:z",
        '!' | '|' => "",
        _ => return None,
    })
}
