//! Sets of a chunk's rows, or of a column's entries.

use super::kernels::Isa;
use std::ops::{BitAnd, BitOrAssign, Range, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Bits(pub [u64; Bits::WORDS]);

impl Bits {
    pub const CAPACITY: usize = 1024;
    pub const WORDS: usize = Self::CAPACITY / 64;
    pub const NONE: Self = Self([0; Self::WORDS]);

    /// The numbers below `len`.
    #[inline]
    pub fn first(len: usize) -> Self {
        const BYTES: usize = size_of::<Bits>();
        /// Ones, then a byte with 0 to 7 ones, then zeros. Each set is one slice of one of these.
        static STEPS: [[u8; 2 * BYTES]; 8] = {
            let (mut steps, mut ones) = ([[0; 2 * BYTES]; 8], 0);
            while ones < 8 {
                *steps[ones].first_chunk_mut().unwrap() = [u8::MAX; BYTES];
                steps[ones][BYTES] = (1 << ones) - 1;
                ones += 1;
            }
            steps
        };
        let len = len.min(Self::CAPACITY);
        let Self(words) = bytemuck::pod_read_unaligned(&STEPS[len % 8][BYTES - len / 8..][..BYTES]);
        Self(words.map(u64::from_le))
    }

    #[inline(always)]
    pub fn only(index: usize) -> Self {
        let mut bits = Self::NONE;
        bits.add(index);
        bits
    }

    #[inline]
    pub fn range(range: Range<u64>) -> Self {
        Self::first(range.end as usize) - Self::first(range.start as usize)
    }

    #[inline(always)]
    pub fn has(&self, index: usize) -> bool {
        self.0[index / 64 % Self::WORDS] >> (index % 64) & 1 != 0
    }

    #[inline(always)]
    pub fn add(&mut self, index: usize) {
        self.add_if(index, true);
    }

    #[inline(always)]
    pub fn add_if(&mut self, index: usize, condition: bool) {
        self.0[index / 64 % Self::WORDS] |= u64::from(condition) << (index % 64);
    }

    #[inline(always)]
    pub fn remove(&mut self, index: usize) {
        self.0[index / 64 % Self::WORDS] &= !(1 << (index % 64));
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline]
    pub fn len(&self) -> usize {
        Isa::best().count(self)
    }

    #[inline(always)]
    pub fn iter(&self) -> Members<'_> {
        let words = (0..).zip(self.0).fold(0, |words, (i, word)| words | u32::from(word != 0) << i);
        Members { bits: self, words, base: 0, word: 0 }
    }

    /// The member with `index` members before it.
    pub fn nth(&self, mut index: usize) -> Option<usize> {
        for (number, &word) in self.0.iter().enumerate() {
            match index.checked_sub(word.count_ones() as usize) {
                Some(rest) => index = rest,
                None => {
                    let word = (0..index).fold(word, |word, _| word & (word - 1));
                    return Some(number * 64 + word.trailing_zeros() as usize);
                }
            }
        }
        None
    }

    /// The members for which `keep` answers true.
    #[inline(always)]
    pub fn filter<E>(&self, mut keep: impl FnMut(usize) -> Result<bool, E>) -> Result<Self, E> {
        let mut kept = Self::NONE;
        for index in self.iter() {
            kept.add_if(index, keep(index)?);
        }
        Ok(kept)
    }
}

/// The members in ascending order.
pub struct Members<'b> {
    bits: &'b Bits,
    /// The words still to come that are not zero.
    words: u32,
    base: usize,
    word: u64,
}

impl Iterator for Members<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.word == 0 {
            let number = self.words.trailing_zeros() as usize;
            (self.word, self.base) = (*self.bits.0.get(number)?, number * 64);
            self.words &= self.words - 1;
        }
        let index = self.base + self.word.trailing_zeros() as usize;
        self.word &= self.word - 1;
        Some(index)
    }
}

impl BitAnd for Bits {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl Sub for Bits {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }
}

impl BitOrAssign for Bits {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word |= other);
    }
}
