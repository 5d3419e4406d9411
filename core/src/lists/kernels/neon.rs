//! The comparisons in NEON, which every 64-bit Arm processor has.

use super::{Choice, Lanes};
use std::arch::aarch64::*;

#[derive(Clone, Copy, Debug)]
pub struct Neon;

/// Packs 64 lanes, each all ones or all zeros, into one bit each.
#[inline(always)]
fn pack(lanes: [uint8x16_t; 4]) -> u64 {
    // SAFETY: NEON is part of the architecture.
    unsafe {
        let weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
        let [a, b, c, d] = lanes.map(|lanes| vandq_u8(lanes, weights));
        let sums = vpaddq_u8(vpaddq_u8(a, b), vpaddq_u8(c, d));
        vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)))
    }
}

impl Lanes for Neon {
    #[inline(always)]
    fn choice(self) -> Choice {
        Choice::Neon(self)
    }

    #[inline(always)]
    fn within<const WIDTH: usize>(self, codes: &[[u8; WIDTH]; 64], low: u64, span: u64) -> u64 {
        let vectors = codes.as_flattened().as_chunks::<16>().0;
        // SAFETY: NEON is part of the architecture, and each load takes one array of 16 bytes.
        unsafe {
            let compare = |index: usize| {
                let codes = vld1q_u8(vectors[index].as_ptr());
                match WIDTH {
                    1 => vcleq_u8(vsubq_u8(codes, vdupq_n_u8(low as u8)), vdupq_n_u8(span as u8)),
                    2 => {
                        let above = vsubq_u16(vreinterpretq_u16_u8(codes), vdupq_n_u16(low as u16));
                        vreinterpretq_u8_u16(vcleq_u16(above, vdupq_n_u16(span as u16)))
                    }
                    4 => {
                        let above = vsubq_u32(vreinterpretq_u32_u8(codes), vdupq_n_u32(low as u32));
                        vreinterpretq_u8_u32(vcleq_u32(above, vdupq_n_u32(span as u32)))
                    }
                    _ => {
                        let above = vsubq_u64(vreinterpretq_u64_u8(codes), vdupq_n_u64(low));
                        vreinterpretq_u8_u64(vcleq_u64(above, vdupq_n_u64(span)))
                    }
                }
            };
            // Taking every second byte of two vectors halves the width of their answers.
            let two = |index: usize| vuzp1q_u8(compare(2 * index), compare(2 * index + 1));
            let four = |index: usize| vuzp1q_u8(two(2 * index), two(2 * index + 1));
            pack(std::array::from_fn(|index| match WIDTH {
                1 => compare(index),
                2 => two(index),
                4 => four(index),
                _ => vuzp1q_u8(four(2 * index), four(2 * index + 1)),
            }))
        }
    }

    #[inline(always)]
    fn resembles(self, bytes: &[u8; 64], lowered: u8) -> u64 {
        let vectors = bytes.as_chunks::<16>().0;
        // SAFETY: NEON is part of the architecture, and each load takes one array of 16 bytes.
        pack(std::array::from_fn(|index| unsafe {
            let bytes = vorrq_u8(vld1q_u8(vectors[index].as_ptr()), vdupq_n_u8(0x20));
            vceqq_u8(bytes, vdupq_n_u8(lowered))
        }))
    }
}
