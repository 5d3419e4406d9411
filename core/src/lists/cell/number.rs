//! Integers and floats in one exact order.

use crate::value::Writer;
use std::cmp::Ordering;
use std::fmt;

const SIGN: u64 = 1 << 63;

/// Never NaN, which queries see as null.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    Integer(i64),
    Float(f64),
}

impl Number {
    /// Reads a numeric string: a sign, digits, a fraction and an exponent, with nothing around them.
    #[inline(always)]
    pub fn parse(text: &[u8]) -> Option<Self> {
        match text {
            [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => Self::parse_digits(text),
            _ => None,
        }
    }

    fn parse_digits(text: &[u8]) -> Option<Self> {
        // Dates and addresses start with digits too, and are turned away sooner like this.
        let continues = |pair: &[u8]| match pair {
            [_, b'0'..=b'9' | b'.' | b'e' | b'E'] => true,
            _ => matches!(pair, [b'e' | b'E', b'+' | b'-']),
        };
        let text = text.windows(2).all(continues).then(|| str::from_utf8(text).ok())??;
        let float = || text.parse().ok().filter(|x: &f64| x.is_finite()).map(Self::Float);
        text.parse().ok().map(Self::Integer).or_else(float)
    }

    #[inline(always)]
    pub fn as_float(self) -> f64 {
        match self {
            Self::Integer(n) => n as f64,
            Self::Float(x) => x,
        }
    }

    #[inline(always)]
    pub fn write(self, writer: &mut Writer) {
        match self {
            Self::Integer(n) => writer.integer(n),
            Self::Float(x) => writer.float(x),
        }
    }

    /// The integer that equals it, if there is one.
    #[inline]
    pub fn as_integer(self) -> Option<i64> {
        match self {
            Self::Integer(n) => Some(n),
            Self::Float(x) => (Self::Integer(x as i64) == self).then_some(x as i64),
        }
    }

    /// An unsigned word that sorts as the number does among numbers of its own kind.
    #[inline(always)]
    pub fn key(self) -> u64 {
        match self {
            Self::Integer(n) => n as u64 ^ SIGN,
            Self::Float(x) => {
                let bits = (x + 0.0).to_bits();
                bits ^ ((bits as i64 >> 63) as u64 | SIGN)
            }
        }
    }

    #[inline(always)]
    pub fn integer_of_key(key: u64) -> Self {
        Self::Integer((key ^ SIGN) as i64)
    }

    /// Only a damaged key stands for NaN, and it is read as infinity.
    #[inline(always)]
    pub fn float_of_key(key: u64) -> Self {
        Self::Float(f64::from_bits(key ^ ((!key as i64 >> 63) as u64 | SIGN)).min(f64::INFINITY))
    }
}

#[inline]
fn compare_mixed(n: i64, x: f64) -> Ordering {
    // Rounding keeps the order, so only a tie needs a closer look.
    match (n as f64).partial_cmp(&x) {
        Some(Ordering::Equal) | None => i128::from(n).cmp(&(x as i128)),
        Some(order) => order,
    }
}

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other) {
            (Self::Integer(a), Self::Integer(b)) => a.cmp(&b),
            (Self::Float(_), Self::Float(_)) => self.key().cmp(&other.key()),
            (Self::Integer(n), Self::Float(x)) => compare_mixed(n, x),
            (Self::Float(x), Self::Integer(n)) => compare_mixed(n, x).reverse(),
        }
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(n) => n.fmt(formatter),
            Self::Float(x) => x.fmt(formatter),
        }
    }
}
