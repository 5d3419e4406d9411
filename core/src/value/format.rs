//! Tags, lengths and scalars: the parts of the format that the writer, the reader and the engine share.

/// The first byte of a value.
pub(crate) mod tag {
    pub const NULL: u8 = 0;
    pub const FALSE: u8 = 1;
    pub const TRUE: u8 = 2;
    pub const FLOAT: u8 = 3;
    pub const LIST: u8 = 4;
    pub const MAP: u8 = 5;
    pub const NEW_MAP_SHAPE: u8 = 6;
    pub const KNOWN_SHAPE: u8 = 7;
    /// Plus the number of bytes that follow, less one.
    pub const INTEGER: u8 = 8;
    pub const LAST_INTEGER: u8 = 15;
    /// Plus the `StringKind`.
    pub const STRING: u8 = 16;
    pub const NEW_OBJECT_SHAPE: u8 = 21;
    pub const ENUM_CASE: u8 = 22;
    pub const SAME_OBJECT: u8 = 23;
    pub const FOREIGN_PHP: u8 = 24;
    pub const FOREIGN_RUBY: u8 = 25;
    pub const STAND_IN: u8 = 26;
}

/// What a language knows about a string beyond its bytes. Nothing checks that the bytes agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StringKind {
    /// From a language whose strings are plain bytes: PHP or C.
    Unlabelled,
    /// Labelled as UTF-8.
    Utf8,
    /// Labelled as binary.
    Binary,
    /// Labelled as US-ASCII.
    Ascii,
    /// A Ruby symbol, in UTF-8. Other languages see a string.
    Symbol,
}

impl StringKind {
    #[inline]
    pub(super) fn tag(self) -> u8 {
        tag::STRING + self as u8
    }

    #[inline]
    pub(super) fn from_tag(tag: u8) -> Option<Self> {
        [Self::Unlabelled, Self::Utf8, Self::Binary, Self::Ascii, Self::Symbol]
            .get(usize::from(tag.wrapping_sub(tag::STRING)))
            .copied()
    }
}

/// Whose own serialization a foreign value holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// PHP's `serialize`.
    Php,
    /// Ruby's `Marshal`.
    Ruby,
}

/// A whole integer, or what precedes a string's bytes, encoded without a [`Writer`](super::Writer).
#[derive(Clone, Copy, Debug)]
pub struct Head {
    /// Built as one number, so that reading part of it back need not wait for several stores.
    bytes: [u8; 16],
    len: usize,
}

impl Head {
    /// The most bytes that a head takes.
    pub const MAX_LEN: usize = 10;

    /// Encodes an integer.
    #[inline]
    pub fn integer(n: i64) -> Head {
        let width = integer_width(n);
        let bytes = u128::from(n as u64) << 8 | u128::from(tag::INTEGER + width - 1);
        Head { bytes: bytes.to_le_bytes(), len: 1 + usize::from(width) }
    }

    /// Encodes the start of a string of `len` bytes.
    #[inline]
    pub fn string(kind: StringKind, len: usize) -> Head {
        Self::counted(kind.tag(), len)
    }

    /// Encodes the start of a foreign value of `len` bytes.
    #[inline]
    pub fn foreign(language: Language, len: usize) -> Head {
        let tag = match language {
            Language::Php => tag::FOREIGN_PHP,
            Language::Ruby => tag::FOREIGN_RUBY,
        };
        Self::counted(tag, len)
    }

    /// A tag and a count in LEB128. Nine bytes hold any length that fits in memory.
    #[inline(always)]
    pub(crate) fn counted(tag: u8, mut count: usize) -> Head {
        if count < 0x80 {
            return Head { bytes: ((count as u128) << 8 | u128::from(tag)).to_le_bytes(), len: 2 };
        }
        let (mut bytes, mut last) = (u128::from(tag), 1);
        while count >= 0x80 && last < Self::MAX_LEN - 1 {
            bytes |= u128::from(count as u8 | 0x80) << (8 * last);
            count >>= 7;
            last += 1;
        }
        Head { bytes: (bytes | u128::from(count as u8) << (8 * last)).to_le_bytes(), len: last + 1 }
    }

    /// The encoded bytes.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len.min(Self::MAX_LEN)]
    }
}

/// The fewest bytes that hold `n` in two's complement.
#[inline]
pub(crate) fn integer_width(n: i64) -> u8 {
    let spare_bits = (((n ^ (n >> 63)) << 1) | 1).leading_zeros();
    8 - (spare_bits / 8) as u8
}

/// Splits off the integer that follows `tag`, which must be an integer's tag.
#[inline(always)]
pub(super) fn split_integer(tag: u8, bytes: &[u8]) -> Option<(i64, &[u8])> {
    let width = usize::from(tag & 7) + 1;
    let (word, rest) = match bytes.first_chunk() {
        // Loading a whole word avoids a branch on the width.
        Some(word) => (i64::from_le_bytes(*word), &bytes[width..]),
        None => {
            let (digits, rest) = bytes.split_at_checked(width)?;
            (digits.iter().rfold(0, |word, &byte| word << 8 | i64::from(byte)), rest)
        }
    };
    Some((sign_extend(word, width), rest))
}

/// The integer in the lowest `width` bytes of `word`.
#[inline(always)]
pub(super) fn sign_extend(word: i64, width: usize) -> i64 {
    let spare_bits = 64 - 8 * width;
    word << spare_bits >> spare_bits
}

/// Splits off a count in LEB128.
#[inline(always)]
pub(crate) fn split_count(bytes: &[u8]) -> Option<(usize, &[u8])> {
    match bytes.split_first()? {
        (&count @ ..0x80, rest) => Some((count.into(), rest)),
        _ => long_count(bytes).map(|(count, len)| (count, &bytes[len..])),
    }
}

fn long_count(bytes: &[u8]) -> Option<(usize, usize)> {
    let len = bytes.iter().take(Head::MAX_LEN - 1).position(|&byte| byte < 0x80)? + 1;
    let count = bytes[..len].iter().rfold(0, |count, &byte| count << 7 | u64::from(byte & 0x7f));
    Some((usize::try_from(count).ok()?, len))
}

/// Splits off a length and that many bytes.
#[inline(always)]
pub(crate) fn split_bytes(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (len, rest) = split_count(bytes)?;
    rest.split_at_checked(len)
}

/// The integer that `encoded` holds, if it holds one and nothing else.
#[inline]
pub fn as_integer(encoded: &[u8]) -> Option<i64> {
    let (&tag @ tag::INTEGER..=tag::LAST_INTEGER, rest) = encoded.split_first()? else {
        return None;
    };
    split_integer(tag, rest).filter(|(_, rest)| rest.is_empty()).map(|(n, _)| n)
}

/// If the value that starts with `prefix` is a string: its kind, the length of its head and the length of its bytes.
#[inline]
pub fn string_head(prefix: &[u8]) -> Option<(StringKind, usize, usize)> {
    let (&tag, rest) = prefix.split_first()?;
    let kind = StringKind::from_tag(tag)?;
    let (len, rest) = split_count(rest)?;
    Some((kind, prefix.len() - rest.len(), len))
}

/// The string that `encoded` holds, if it holds one and nothing else.
#[inline]
pub fn as_string(encoded: &[u8]) -> Option<(StringKind, &[u8])> {
    let (kind, head_len, len) = string_head(encoded)?;
    let bytes = &encoded[head_len..];
    (bytes.len() == len).then_some((kind, bytes))
}

/// What the first word of a value tells.
pub(crate) enum Glimpse {
    Integer(i64),
    /// With the length of its head.
    String(StringKind, usize),
    Other,
}

/// Recognises an integer of up to seven bytes and a string of under 16 KB, `len` bytes in all.
#[inline(always)]
pub(crate) fn glimpse(first_word: u64, len: usize) -> Glimpse {
    let [tag, low, high, ..] = first_word.to_le_bytes();
    let width = usize::from(tag.wrapping_sub(tag::INTEGER)) + 1;
    if width < 8 && len == 1 + width {
        return Glimpse::Integer(sign_extend(first_word as i64 >> 8, width));
    }
    let (head_len, count) = match low {
        ..0x80 => (2, usize::from(low)),
        _ => (3, usize::from(low & 0x7f) | usize::from(high) << 7),
    };
    let is_whole = count < 1 << 14 && len == head_len + count;
    StringKind::from_tag(tag)
        .filter(|_| is_whole)
        .map_or(Glimpse::Other, |kind| Glimpse::String(kind, head_len))
}
