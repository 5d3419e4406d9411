//! The comparisons in AVX2 and AVX-512.

use super::{Bits, Choice, Lanes, portable, widen};
use std::arch::x86_64::*;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const PLAIN: u8 = 1;
const AVX2: u8 = 2;
const AVX512: u8 = 3;

/// The widest instructions to use. Every kernel asks, so the answer is kept.
#[inline(always)]
fn level() -> u8 {
    static LEVEL: AtomicU8 = AtomicU8::new(0);
    if LEVEL.load(Relaxed) == 0 {
        LEVEL.store(detect_level(), Relaxed);
    }
    LEVEL.load(Relaxed)
}

#[cold]
fn detect_level() -> u8 {
    let has_avx2 = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt");
    // The processors from before VPOPCNTDQ slow their clocks for 512-bit vectors, so they use AVX2.
    let has_avx512 =
        is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vpopcntdq");
    match (has_avx2, has_avx512) {
        (true, true) => AVX512,
        (true, false) => AVX2,
        _ => PLAIN,
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

impl Avx2 {
    #[inline(always)]
    pub fn detect() -> Option<Self> {
        (level() >= AVX2).then_some(Self(()))
    }

    #[inline(always)]
    pub fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        #[inline]
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn run<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` exists only where these instructions were detected.
        unsafe { run(work) }
    }
}

impl Lanes for Avx2 {
    #[inline(always)]
    fn choice(self) -> Choice {
        Choice::Avx2(self)
    }

    #[inline(always)]
    fn within<const WIDTH: usize>(self, codes: &[[u8; WIDTH]; 64], low: u64, span: u64) -> u64 {
        let vectors = codes.as_ptr().cast::<__m256i>();
        // AVX2 compares only signed lanes, so both sides are moved down by half their range.
        let half = 1 << (8 * WIDTH - 1);
        let (low, span) = (low ^ half, span ^ half);
        let mut outside = 0;
        // SAFETY: `self` proves AVX2, and the block holds `2 * WIDTH` vectors.
        unsafe {
            for index in 0..2 * WIDTH {
                let codes = _mm256_loadu_si256(vectors.add(index));
                let marks = match WIDTH {
                    1 => {
                        let above = _mm256_sub_epi8(codes, _mm256_set1_epi8(low as i8));
                        _mm256_movemask_epi8(_mm256_cmpgt_epi8(above, _mm256_set1_epi8(span as i8)))
                    }
                    2 => {
                        let above = _mm256_sub_epi16(codes, _mm256_set1_epi16(low as i16));
                        let wide = _mm256_cmpgt_epi16(above, _mm256_set1_epi16(span as i16));
                        let upper = _mm256_extracti128_si256::<1>(wide);
                        _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(wide), upper))
                    }
                    4 => {
                        let above = _mm256_sub_epi32(codes, _mm256_set1_epi32(low as i32));
                        let wide = _mm256_cmpgt_epi32(above, _mm256_set1_epi32(span as i32));
                        _mm256_movemask_ps(_mm256_castsi256_ps(wide))
                    }
                    _ => {
                        let above = _mm256_sub_epi64(codes, _mm256_set1_epi64x(low as i64));
                        let wide = _mm256_cmpgt_epi64(above, _mm256_set1_epi64x(span as i64));
                        _mm256_movemask_pd(_mm256_castsi256_pd(wide))
                    }
                };
                outside |= u64::from(marks as u32) << (index * 32 / WIDTH);
            }
        }
        !outside
    }

    #[inline(always)]
    fn resembles(self, bytes: &[u8; 64], lowered: u8) -> u64 {
        let mut marks = 0;
        for (index, half) in bytes.as_chunks::<32>().0.iter().enumerate() {
            // SAFETY: `self` proves AVX2, and `half` is one vector long.
            let found = unsafe {
                let half = _mm256_loadu_si256(half.as_ptr().cast());
                let half = _mm256_or_si256(half, _mm256_set1_epi8(0x20));
                _mm256_movemask_epi8(_mm256_cmpeq_epi8(half, _mm256_set1_epi8(lowered as i8)))
            };
            marks |= u64::from(found as u32) << (32 * index);
        }
        marks
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Avx512(());

impl Avx512 {
    #[inline(always)]
    pub fn detect() -> Option<Self> {
        (level() >= AVX512).then_some(Self(()))
    }

    #[inline(always)]
    pub fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        #[inline]
        #[target_feature(enable = "avx512bw,avx512vpopcntdq,bmi1,bmi2,popcnt")]
        fn run<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` exists only where these instructions were detected.
        unsafe { run(work) }
    }
}

impl Lanes for Avx512 {
    #[inline(always)]
    fn choice(self) -> Choice {
        Choice::Avx512(self)
    }

    #[inline(always)]
    fn within<const WIDTH: usize>(self, codes: &[[u8; WIDTH]; 64], low: u64, span: u64) -> u64 {
        let vectors = codes.as_ptr().cast::<__m512i>();
        let mut marks = 0;
        // SAFETY: `self` proves AVX-512, and the block holds `WIDTH` vectors.
        unsafe {
            for index in 0..WIDTH {
                let codes = _mm512_loadu_si512(vectors.add(index));
                let found: u64 = match WIDTH {
                    1 => {
                        let above = _mm512_sub_epi8(codes, _mm512_set1_epi8(low as i8));
                        _mm512_cmple_epu8_mask(above, _mm512_set1_epi8(span as i8))
                    }
                    2 => {
                        let above = _mm512_sub_epi16(codes, _mm512_set1_epi16(low as i16));
                        _mm512_cmple_epu16_mask(above, _mm512_set1_epi16(span as i16)).into()
                    }
                    4 => {
                        let above = _mm512_sub_epi32(codes, _mm512_set1_epi32(low as i32));
                        _mm512_cmple_epu32_mask(above, _mm512_set1_epi32(span as i32)).into()
                    }
                    _ => {
                        let above = _mm512_sub_epi64(codes, _mm512_set1_epi64(low as i64));
                        _mm512_cmple_epu64_mask(above, _mm512_set1_epi64(span as i64)).into()
                    }
                };
                marks |= found << (index * 64 / WIDTH);
            }
        }
        marks
    }

    #[inline(always)]
    fn resembles(self, bytes: &[u8; 64], lowered: u8) -> u64 {
        // SAFETY: `self` proves AVX-512, and `bytes` is one vector long.
        unsafe {
            let bytes = _mm512_loadu_si512(bytes.as_ptr().cast());
            let bytes = _mm512_or_si512(bytes, _mm512_set1_epi8(0x20));
            _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(lowered as i8))
        }
    }

    /// The set fits in two registers, from which each lane picks its own 16 bits.
    #[inline(always)]
    fn among<const WIDTH: usize>(self, codes: &[[u8; WIDTH]; 64], set: &Bits) -> u64 {
        if WIDTH > 2 {
            return portable::mark(codes, |code| set.has(widen(code) as usize));
        }
        let mut marks = 0;
        // SAFETY: `self` proves AVX-512, the set is two vectors long, and each half has 32 codes.
        unsafe {
            let low = _mm512_loadu_si512(set.0.as_ptr().cast());
            let high = _mm512_loadu_si512(set.0[8..].as_ptr().cast());
            for (index, half) in codes.as_chunks::<32>().0.iter().enumerate() {
                let codes = match WIDTH {
                    1 => _mm512_cvtepu8_epi16(_mm256_loadu_si256(half.as_ptr().cast())),
                    _ => _mm512_loadu_si512(half.as_ptr().cast()),
                };
                let words = _mm512_permutex2var_epi16(low, _mm512_srli_epi16::<4>(codes), high);
                let bits = _mm512_srlv_epi16(words, _mm512_and_si512(codes, _mm512_set1_epi16(15)));
                let found = _mm512_test_epi16_mask(bits, _mm512_set1_epi16(1));
                marks |= u64::from(found) << (32 * index);
            }
        }
        marks
    }
}
