//! A command's arguments, copied out of a language's values so that those may move or change.

use super::method::{Pairing, first_list};
use crate::structures::{Command, float_text};

/// More than this is given back after a call.
const KEPT_BYTES: usize = 64 << 10;
/// Up to this many arguments are listed on the stack.
const FEW: usize = 8;

/// Byte strings, end to end.
#[derive(Default)]
pub struct Arguments {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Arguments {
    /// Adds a string.
    #[inline]
    pub fn push(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.ends.push(self.bytes.len());
    }

    /// Adds an integer's digits.
    #[inline]
    pub fn push_integer(&mut self, integer: i64) {
        self.push(itoa::Buffer::new().format(integer).as_bytes());
    }

    /// Adds the shortest text that reads back as this float. A whole one will do as an integer.
    pub fn push_float(&mut self, float: f64) {
        self.push(float_text(float).as_bytes());
    }

    /// Whether a list or a map may come next, in a named method or else in `call`.
    pub fn takes_list(&self, named: Option<&Command>) -> bool {
        named.is_none_or(|command| {
            // In the place of a pair's value, its items would become further keys.
            let step = if matches!(Pairing::of(command), Some(Pairing::KeyFirst)) { 2 } else { 1 };
            self.ends.len().checked_sub(first_list(command)).is_some_and(|taken| taken % step == 0)
        })
    }

    /// Lends them in the form that commands take.
    #[inline]
    pub fn lend<T>(&self, using: impl FnOnce(&[&[u8]]) -> T) -> T {
        let mut start = 0;
        let words =
            self.ends.iter().map(|&end| &self.bytes[std::mem::replace(&mut start, end)..end]);
        let (mut few, many): ([&[u8]; FEW], Vec<_>);
        using(if self.ends.len() <= FEW {
            few = [&[]; FEW];
            few.iter_mut().zip(words).for_each(|(place, word)| *place = word);
            &few[..self.ends.len()]
        } else {
            many = words.collect();
            &many
        })
    }

    /// Empties it.
    #[inline]
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    #[inline]
    pub(super) fn trim(&mut self) {
        if self.bytes.capacity() + self.ends.capacity() * size_of::<usize>() > KEPT_BYTES {
            *self = Self::default();
        }
    }
}
