//! The order of integers beyond 64 bits, such as serial numbers, thousands of which round to one float.

use super::Number;
use std::cmp::Ordering;

/// The text of such an integer. For any other number it is empty, and sorts as zero.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Digits<'a>(&'a [u8]);

impl<'a> Digits<'a> {
    pub const NONE: Self = Self(&[]);

    /// `number` is what `text` reads as.
    #[inline(always)]
    pub fn of(number: Number, text: &'a [u8]) -> Self {
        let is_whole = || text.iter().skip(1).all(u8::is_ascii_digit);
        let is_long = matches!(number, Number::Float(x) if x.abs() >= i64::MAX as f64);
        if is_long && is_whole() { Self(text) } else { Self::NONE }
    }

    #[inline(always)]
    pub fn is_none(self) -> bool {
        self.0.is_empty()
    }

    #[cold]
    fn compare(self, other: Self) -> Ordering {
        let magnitude = |Self(text)| {
            let start = text.iter().position(|byte| matches!(byte, b'1'..=b'9'));
            let digits = &text[start.unwrap_or(text.len())..];
            (digits.len(), digits)
        };
        match [self, other].map(|Self(text)| text.starts_with(b"-")) {
            [false, false] => magnitude(self).cmp(&magnitude(other)),
            [true, true] => magnitude(other).cmp(&magnitude(self)),
            [is_negative, is_other_negative] => is_other_negative.cmp(&is_negative),
        }
    }
}

impl Ord for Digits<'_> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        if self.is_none() && other.is_none() { Ordering::Equal } else { self.compare(*other) }
    }
}

impl PartialOrd for Digits<'_> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Digits<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}
