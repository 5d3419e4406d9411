//! The sort order of values, which columns are stored in and results are given in.

use super::text::{lowered_word, same};
use super::{Digits, Number, Text, Value};
use std::cmp::Ordering;

/// The kinds of value, in sort order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Null,
    Bool,
    /// Numeric strings too.
    Number,
    Instant,
    Text,
    Container,
    Opaque,
}

/// A value's place in the sort order. Different values may share one: `7`, `7.0` and `"7"` do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank<'a> {
    Null,
    Bool(bool),
    Number(Number, Digits<'a>),
    Instant(i64),
    Text(Collated<'a>),
    Container,
    Opaque,
}

/// Text that sorts without case or accents, and then by its bytes.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Collated<'a> {
    plain: &'a [u8],
    bytes: &'a [u8],
}

impl<'a> Collated<'a> {
    #[inline(always)]
    pub fn new(text: Text<'a>) -> Self {
        Self { plain: text.plain(), bytes: text.bytes }
    }

    /// How it sorts against the texts whose plain forms start with `start`.
    pub fn compare_start(&self, start: &[u8]) -> Ordering {
        let plain = &self.plain[..self.plain.len().min(start.len())];
        Self { plain, bytes: &[] }.cmp(&Collated { plain: start, bytes: &[] })
    }
}

impl PartialEq for Collated<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        same(self.bytes, other.bytes)
    }
}

impl Ord for Collated<'_> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        let (a, b) = (self.plain, other.plain);
        let mut at = 0;
        while at < a.len().min(b.len()) {
            let order = lowered_word(a, at).cmp(&lowered_word(b, at));
            if order.is_ne() {
                return order;
            }
            at += 8;
        }
        a.len().cmp(&b.len()).then_with(|| self.bytes.cmp(other.bytes))
    }
}

impl PartialOrd for Collated<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// How many bytes of text a sort key holds, between a byte for the class and four for an index.
const KEY_TEXT: usize = 11;
/// Texts that agree for longer than this are compared pair by pair.
const KEYED_TEXT: usize = 8 * KEY_TEXT;

impl<'a> Rank<'a> {
    #[inline(always)]
    pub fn of(value: Value<'a>) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Bool(value),
            Value::Number(number) => Self::of_number(number),
            Value::Instant(instant) => Self::Instant(instant),
            Value::Text(text) => match Number::parse(text.bytes) {
                Some(number) => Self::Number(number, Digits::of(number, text.bytes)),
                None => Self::Text(Collated::new(text)),
            },
            Value::List(_) | Value::Map(_) => Self::Container,
            Value::Opaque => Self::Opaque,
        }
    }

    #[inline(always)]
    pub fn of_number(number: Number) -> Self {
        Self::Number(number, Digits::NONE)
    }

    /// The rank of a string that spells an integer beyond 64 bits.
    pub fn of_long_integer(text: &'a [u8]) -> Option<Self> {
        let rank = Self::of(Value::Text(Text::simple(text)));
        matches!(rank, Self::Number(_, digits) if !digits.is_none()).then_some(rank)
    }

    /// The rank that a string has unless it is numeric.
    pub fn of_text(bytes: &'a [u8], plain: &'a [u8]) -> Self {
        Self::Text(Collated { plain, bytes })
    }

    #[inline(always)]
    pub fn class(&self) -> Class {
        match self {
            Self::Null => Class::Null,
            Self::Bool(_) => Class::Bool,
            Self::Number(..) => Class::Number,
            Self::Instant(_) => Class::Instant,
            Self::Text(_) => Class::Text,
            Self::Container => Class::Container,
            Self::Opaque => Class::Opaque,
        }
    }

    /// 128 bits that never contradict the order of ranks whose text agrees before `at`.
    #[inline(always)]
    pub fn prefix(&self, at: usize) -> u128 {
        let (high, low) = match *self {
            Self::Text(text) => (lowered_word(text.plain, at), lowered_word(text.plain, at + 8)),
            Self::Number(number, _) => (Number::Float(number.as_float()).key(), 0),
            Self::Instant(instant) => (Number::Integer(instant).key(), 0),
            Self::Bool(value) => (value.into(), 0),
            _ => (0, 0),
        };
        (self.class() as u128) << 120 | u128::from(high) << 56 | u128::from(low >> 8)
    }
}

/// Sorts stably, and gives the indexes. Of what comes after the first `needed`, it keeps at least
/// whatever ties with them.
pub fn sort_ranks(ranks: &[Rank], is_descending: bool, needed: usize) -> Vec<u32> {
    let sorter = Sorter { ranks, is_descending };
    let mut keys: Vec<u128> = (0..ranks.len() as u32)
        .map(
            #[inline(always)]
            |index| sorter.key(index, 0),
        )
        .collect();
    if needed < keys.len() / 2 {
        let last = *keys.select_nth_unstable(needed).1 | u128::from(u32::MAX);
        keys.retain(|&key| key <= last);
    }
    sorter.sort(&mut keys, 0);
    keys.iter().map(|&key| key as u32).collect()
}

const FEW_KEYS: usize = 24;

/// Puts each key, all of which differ, after those that are less. No branch depends on their order.
fn sort_by_counting(keys: &mut [u128]) {
    let mut sorted = [0; FEW_KEYS];
    for &key in &*keys {
        sorted[keys.iter().filter(|&&other| other < key).count()] = key;
    }
    keys.copy_from_slice(&sorted[..keys.len()]);
}

/// Sorts by integer keys, and looks further into the values only where those tie.
struct Sorter<'r, 'a> {
    ranks: &'r [Rank<'a>],
    is_descending: bool,
}

impl Sorter<'_, '_> {
    #[inline(always)]
    fn key(&self, index: u32, at: usize) -> u128 {
        let prefix = self.ranks[index as usize].prefix(at);
        (if self.is_descending { !prefix } else { prefix }) >> 32 << 32 | u128::from(index)
    }

    fn sort(&self, keys: &mut [u128], at: usize) {
        let rank = |key: u128| &self.ranks[key as u32 as usize];
        let next = at + KEY_TEXT;
        let goes_on =
            |&key: &u128| matches!(rank(key), Rank::Text(text) if text.plain.len() > next);
        match keys.len() {
            ..=FEW_KEYS => sort_by_counting(keys),
            _ => keys.sort_unstable_by_key(|key| key >> 32),
        }
        for tied in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|tied| tied.len() > 1) {
            if next < KEYED_TEXT && tied.iter().any(goes_on) {
                tied.iter_mut().for_each(|key| *key = self.key(*key as u32, next));
                self.sort(tied, next);
            } else {
                // Most often the values tie too, and then this leaves nothing more to do.
                tied.sort_unstable();
                tied.sort_unstable_by(|&a, &b| {
                    let order = rank(a).cmp(rank(b));
                    (if self.is_descending { order.reverse() } else { order }).then(a.cmp(&b))
                });
            }
        }
    }
}
