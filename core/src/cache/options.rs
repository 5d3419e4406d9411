//! The arguments of a write.

use super::Frame;
use crate::table::NEVER;
use crate::{Error, ErrorKind, Result};

/// When an entry stops being served. Writing one that has already expired deletes the key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Expiry {
    /// It stays until it is deleted or evicted.
    #[default]
    Never,
    /// This many milliseconds from now.
    InMs(i64),
    /// At this many milliseconds since the Unix epoch.
    AtMs(u64),
}

impl Expiry {
    /// From a time to live in seconds: `None` never expires, and zero or less deletes.
    pub fn from_seconds(ttl: Option<f64>) -> Result<Self> {
        match ttl {
            None => Ok(Self::Never),
            Some(seconds) if seconds.is_nan() => Err(Error::new(
                ErrorKind::Argument,
                "`ttl` is not a number; give seconds, or none for no expiry",
            )),
            Some(seconds) => Ok(Self::InMs((seconds * 1000.0).ceil() as i64)),
        }
    }

    /// The milliseconds of a time to live, for [`WriteOptions::stale_ms`]. Zero for any other.
    pub fn span_ms(self) -> u64 {
        if let Self::InMs(span_ms) = self { span_ms.max(0) as u64 } else { 0 }
    }

    #[inline(always)]
    pub(crate) fn time_ms(self, now_ms: u64) -> u64 {
        match self {
            Self::Never => NEVER,
            Self::InMs(ttl_ms) => now_ms.saturating_add_signed(ttl_ms).min(NEVER),
            Self::AtMs(time_ms) => time_ms.min(NEVER),
        }
    }
}

/// How to store a value. An [`Expiry`] alone converts into it.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions<'a> {
    /// When the entry expires.
    pub expiry: Expiry,
    /// How long after that to keep it, for [`Attempt::accept_stale`](crate::Attempt::accept_stale).
    pub stale_ms: u64,
    /// Bytes kept beside the value and returned in [`Entry::version`](crate::Entry::version).
    pub version: Option<&'a [u8]>,
    /// [Invalidating](crate::Cache::invalidate) any of these makes the entry a miss.
    pub tags: &'a [Vec<u8>],
    /// The frame in which the value was computed, whose dependencies become the entry's.
    pub computed_in: Option<&'a Frame>,
}

impl From<Expiry> for WriteOptions<'_> {
    #[inline(always)]
    fn from(expiry: Expiry) -> Self {
        Self { expiry, stale_ms: 0, version: None, tags: &[], computed_in: None }
    }
}

/// An encoded value in two parts, so that a long string is copied only once.
#[derive(Clone, Copy, Debug)]
pub struct Encoded<'a> {
    /// The first bytes, or all of them.
    pub head: &'a [u8],
    /// The rest.
    pub tail: &'a [u8],
}

impl Encoded<'_> {
    /// Both parts, joined.
    pub fn to_vec(self) -> Vec<u8> {
        [self.head, self.tail].concat()
    }
}

impl<'a> From<&'a [u8]> for Encoded<'a> {
    #[inline(always)]
    fn from(bytes: &'a [u8]) -> Self {
        Self { head: bytes, tail: &[] }
    }
}

impl<'a> From<&'a Vec<u8>> for Encoded<'a> {
    fn from(bytes: &'a Vec<u8>) -> Self {
        bytes.as_slice().into()
    }
}
