//! The comparisons in plain Rust, for any processor.

use super::{Choice, Lanes, widen};

#[derive(Clone, Copy)]
pub struct Portable;

#[inline(always)]
pub fn mark<T>(values: &[T; 64], test: impl Fn(&T) -> bool) -> u64 {
    (0..).zip(values).fold(0, |marks, (lane, value)| marks | u64::from(test(value)) << lane)
}

impl Lanes for Portable {
    #[inline(always)]
    fn choice(self) -> Choice {
        Choice::Portable
    }

    #[inline(always)]
    fn within<const WIDTH: usize>(self, codes: &[[u8; WIDTH]; 64], low: u64, span: u64) -> u64 {
        mark(codes, |code| widen(code).wrapping_sub(low) <= span)
    }

    #[inline(always)]
    fn resembles(self, bytes: &[u8; 64], lowered: u8) -> u64 {
        mark(bytes, |byte| byte | 0x20 == lowered)
    }
}
