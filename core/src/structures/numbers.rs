//! Numbers as text, by Redis's rules.

use super::errors::{ensure, refusal};
use crate::Result;
use rustc_apfloat::ieee::X87DoubleExtended;
use rustc_apfloat::{Float, Round, Status};
use std::ops::Range;

const NOT_AN_INTEGER: &str = "value is not an integer or out of range";
pub const NOT_A_FLOAT: &str = "value is not a valid float";
pub const NOT_POSITIVE: &str = "value is out of range, must be positive";
const LONGEST_FLOAT: usize = 5 * 1024;

/// Takes only the one way of writing each number: no plus sign, space or leading zero.
#[inline]
pub fn parse_integer(text: &[u8]) -> Option<i64> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if text != b"0" && !matches!(digits.first(), Some(b'1'..=b'9')) || digits.len() > 19 {
        return None;
    }
    let magnitude = digits.iter().try_fold(0, |sum: u64, digit| {
        digit.is_ascii_digit().then(|| sum * 10 + u64::from(digit - b'0'))
    })?;
    if digits.len() < text.len() {
        0_i64.checked_sub_unsigned(magnitude)
    } else {
        magnitude.try_into().ok()
    }
}

#[inline]
pub fn integer(text: &[u8]) -> Result<i64> {
    parse_integer(text).ok_or_else(|| refusal(NOT_AN_INTEGER))
}

/// An integer of at least `least`, with one message for every fault.
pub fn at_least(least: usize, text: &[u8], otherwise: &str) -> Result<usize> {
    let number = parse_integer(text).and_then(|number| usize::try_from(number).ok());
    number.filter(|&number| number >= least).ok_or_else(|| refusal(otherwise))
}

/// An integer that can be negated.
pub fn symmetric(text: &[u8]) -> Result<i64> {
    let number = integer(text)?;
    ensure(
        number != i64::MIN,
        "value is out of range, value must between -9223372036854775807 and 9223372036854775807",
    )?;
    Ok(number)
}

/// Any float but NaN. One that is out of range becomes infinite, or zero.
#[inline]
pub fn parse_rounded(text: &[u8]) -> Option<f64> {
    match parse_integer(text) {
        Some(whole) => Some(whole as f64),
        None => str::from_utf8(text).ok()?.parse().ok().filter(|number: &f64| !number.is_nan()),
    }
}

#[inline]
pub fn parse_float(text: &[u8]) -> Option<f64> {
    let has_digits = || {
        text.iter().take_while(|byte| !b"eE".contains(byte)).any(|byte| matches!(byte, b'1'..=b'9'))
    };
    parse_rounded(text).filter(|number| !(number.is_infinite() || *number == 0.0) || !has_digits())
}

#[inline]
pub fn float(text: &[u8]) -> Result<f64> {
    parse_float(text).ok_or_else(|| refusal(NOT_A_FLOAT))
}

/// A float as Redis writes it. See [`float_text`].
pub struct FloatText(smallvec::SmallVec<[u8; 32]>);

impl std::ops::Deref for FloatText {
    type Target = str;

    fn deref(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }
}

/// The shortest text that reads back as `number`: `3`, `0.1`, `1e+30`, `-inf`.
pub fn float_text(number: f64) -> FloatText {
    if number.abs() < 1e17 && number as i64 as f64 == number {
        return FloatText(itoa::Buffer::new().format(number as i64).as_bytes().into());
    }
    let mut text = FloatText(ryu::Buffer::new().format(number).as_bytes().into());
    if let Some(at) = text.find('e').filter(|_| number.abs() > 1.0) {
        text.0.insert(at + 1, b'+');
    }
    text
}

/// The C `long double` in which Redis adds floats to strings, so that 0.1 and 0.2 make 0.3.
#[derive(Clone, Copy, Default)]
pub struct Extended(X87DoubleExtended);

impl Extended {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let rough = parse_rounded(text).filter(|_| text.len() < LONGEST_FLOAT)?;
        if !text.iter().any(u8::is_ascii_digit) {
            return Some(Self(
                X87DoubleExtended::INFINITY
                    .copy_sign(X87DoubleExtended::from_i128(rough as i128).value),
            ));
        }
        let parsed =
            X87DoubleExtended::from_str_r(str::from_utf8(text).ok()?, Round::NearestTiesToEven)
                .ok()?;
        let is_lost = parsed.status.contains(Status::OVERFLOW)
            || parsed.status.contains(Status::UNDERFLOW) && parsed.value.is_zero();
        (!is_lost).then_some(Self(parsed.value))
    }

    pub fn is_finite(self) -> bool {
        self.0.is_finite()
    }

    /// The sum, with up to 17 decimal places and no exponent.
    pub fn add(self, other: Self) -> Result<String> {
        const PLACES: u128 = 10_u128.pow(17);
        let sum = (self.0 + other.0).value;
        ensure(sum.is_finite(), "increment would produce NaN or Infinity")?;
        let bits = sum.to_bits();
        let (mantissa, exponent) = (u128::from(bits as u64), (bits >> 64) as u32 % (1 << 15));
        let Some(shift) = (16383 + 63_u32).checked_sub(exponent).filter(|&shift| shift > 0) else {
            return Ok(format!("{sum:5000.5000}"));
        };
        let (scaled, shift) = (mantissa * PLACES, shift.min(127));
        let rounded = (scaled + (1 << (shift - 1)) - 1 + (scaled >> shift & 1)) >> shift;
        let sign = if sum.is_negative() && rounded > 0 { "-" } else { "" };
        let text = format!("{sign}{}.{:017}", rounded / PLACES, rounded % PLACES);
        Ok(text.trim_end_matches('0').trim_end_matches('.').to_owned())
    }
}

/// The ranks from `start` to `stop` inclusive, where negative ones count from the end.
pub fn ranks(start: i64, stop: i64, len: usize) -> Range<usize> {
    let from_start = |index: i64| if index < 0 { index + len as i64 } else { index };
    let end = from_start(stop).saturating_add(1).clamp(0, len as i64) as usize;
    (from_start(start).max(0) as usize).min(end)..end
}
