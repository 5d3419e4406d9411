//! The inner loops of a scan, in the widest vector instructions that the processor has.
//!
//! The loops are written once, here. An instruction set supplies only the comparison of one block
//! of 64 values, and `portable` says in plain Rust what that must answer.

#![allow(unsafe_code)]

#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

use super::bits::Bits;

/// Compares 64 values at a time. Holding one proves that the processor has its instructions.
trait Lanes: Copy {
    fn choice(self) -> Choice;

    /// Marks the little-endian codes of `WIDTH` bytes that are at most `span` above `low`.
    fn within<const WIDTH: usize>(self, codes: &[[u8; WIDTH]; 64], low: u64, span: u64) -> u64;

    /// Marks the bytes that equal `lowered` once their bit 5, which is ASCII's case, is set.
    fn resembles(self, bytes: &[u8; 64], lowered: u8) -> u64;

    /// Marks the codes that are members of `set`, judging by their ten lowest bits.
    #[inline(always)]
    fn among<const WIDTH: usize>(self, codes: &[[u8; WIDTH]; 64], set: &Bits) -> u64 {
        portable::mark(codes, |code| set.has(widen(code) as usize))
    }
}

#[inline(always)]
pub fn widen<const WIDTH: usize>(code: &[u8; WIDTH]) -> u64 {
    let mut word = [0; 8];
    word[..WIDTH].copy_from_slice(code);
    u64::from_le_bytes(word)
}

/// Starts fetching a value's cache line, so that several misses overlap.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    crate::os::prefetch(std::ptr::from_ref(value).cast());
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Isa(Choice);

#[derive(Clone, Copy, Debug)]
enum Choice {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
}

/// Compiles `$body` once for each instruction set, and runs the chosen one.
macro_rules! dispatch {
    ($isa:expr, $lanes:ident => $body:expr) => {
        match $isa.0 {
            Choice::Portable => {
                let $lanes = portable::Portable;
                $body
            }
            #[cfg(target_arch = "x86_64")]
            Choice::Avx2($lanes) => $lanes.enable(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            Choice::Avx512($lanes) => $lanes.enable(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            Choice::Neon($lanes) => $body,
        }
    };
}

/// A column's codes, followed by enough bytes to fill the last block of 64.
#[derive(Clone, Copy)]
pub struct Codes<'a> {
    pub bytes: &'a [u8],
    /// 1, 2, 4 or 8.
    pub width: usize,
}

/// A text, after `start` other bytes and before [`Probe::SLACK`] more.
#[derive(Clone, Copy)]
pub struct Padded<'a> {
    pub bytes: &'a [u8],
    pub start: usize,
}

impl<'a> Padded<'a> {
    #[inline(always)]
    fn end(&self) -> usize {
        self.bytes.len().saturating_sub(Probe::SLACK)
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.end().saturating_sub(self.start)
    }

    #[inline(always)]
    pub fn text(&self) -> &'a [u8] {
        self.bytes.get(self.start..self.end()).unwrap_or_default()
    }
}

/// Three bytes of a needle, by which to spot where it may occur.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    offsets: [usize; 3],
    bytes: [u8; 3],
}

impl Probe {
    /// How many bytes past its end a search reads.
    pub const SLACK: usize = 64 + Self::REACH;
    const REACH: usize = 32;

    /// `None` for an empty needle.
    pub fn new(needle: &[u8]) -> Option<Self> {
        let last = needle.len().min(Self::REACH).checked_sub(1)?;
        // In most alphabets beyond ASCII, every letter starts with the same byte or two.
        let telling = |offset: usize| (offset + usize::from(needle[offset] >= 0xc0)).min(last);
        let offsets = [telling(0), telling(last / 2), last];
        Some(Self { offsets, bytes: offsets.map(|offset| needle[offset] | 0x20) })
    }
}

impl Isa {
    #[inline(always)]
    pub fn best() -> Self {
        Self::available().into_iter().flatten().next().unwrap_or(Self(Choice::Portable))
    }

    /// The vector instruction sets, widest first.
    #[inline(always)]
    fn available() -> [Option<Self>; 2] {
        #[cfg(target_arch = "x86_64")]
        let choices =
            [x86::Avx512::detect().map(Choice::Avx512), x86::Avx2::detect().map(Choice::Avx2)];
        #[cfg(target_arch = "aarch64")]
        let choices = [Some(Choice::Neon(neon::Neon)), None];
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let choices = [None, None];
        [choices[0].map(Self), choices[1].map(Self)]
    }

    /// Lets the compiler use these instructions in whatever is inlined into `work`. That is given
    /// them as a constant, so the kernels that it calls through them need no second choice.
    #[inline(always)]
    pub fn enable<T>(self, work: impl FnOnce(Self) -> T) -> T {
        dispatch!(self, lanes => work(Self(lanes.choice())))
    }

    #[inline]
    pub fn count(self, bits: &Bits) -> usize {
        dispatch!(self, _lanes => bits.0.iter().map(|word| word.count_ones() as usize).sum())
    }

    /// Keeps the rows whose codes are from `low` to `high`, both of which must fit the width.
    #[inline(always)]
    pub fn keep_within(self, codes: Codes, low: u64, high: u64, rows: &mut Bits) {
        let span = high - low;
        dispatch!(self, lanes => match codes.width {
            1 => keep::<1>(codes, rows, #[inline(always)] move |block| lanes.within(block, low, span)),
            2 => keep::<2>(codes, rows, #[inline(always)] move |block| lanes.within(block, low, span)),
            4 => keep::<4>(codes, rows, #[inline(always)] move |block| lanes.within(block, low, span)),
            _ => keep::<8>(codes, rows, #[inline(always)] move |block| lanes.within(block, low, span)),
        });
    }

    /// Keeps the rows whose codes, modulo 1,024, are in `set`.
    pub fn keep_among(self, codes: Codes, set: &Bits, rows: &mut Bits) {
        dispatch!(self, lanes => match codes.width {
            1 => keep::<1>(codes, rows, #[inline(always)] move |block| lanes.among(block, set)),
            2 => keep::<2>(codes, rows, #[inline(always)] move |block| lanes.among(block, set)),
            4 => keep::<4>(codes, rows, #[inline(always)] move |block| lanes.among(block, set)),
            _ => keep::<8>(codes, rows, #[inline(always)] move |block| lanes.among(block, set)),
        });
    }

    /// Visits, in order, each place at which the needle may start. The last [`Probe::SLACK`] bytes
    /// are only padding.
    #[inline]
    pub fn search(self, padded: &[u8], probe: &Probe, mut visit: impl FnMut(usize)) {
        dispatch!(self, lanes => search(lanes, padded, probe, &mut visit));
    }

    /// The same for many texts, which are mostly short. It tells which each place is in.
    #[inline]
    pub fn search_each(self, texts: &[Padded], probe: &Probe, mut visit: impl FnMut(usize, usize)) {
        let probe = *probe;
        dispatch!(self, lanes => for (index, text) in texts.iter().enumerate() {
            let (Some(block), ..=64) = (text.bytes.first_chunk(), text.end()) else {
                search(lanes, &text.bytes[text.start..], &probe, &mut |at| visit(index, at));
                continue;
            };
            let mut marks = u64::MAX;
            for (offset, byte) in probe.offsets.into_iter().zip(probe.bytes) {
                marks &= lanes.resembles(block, byte) >> (offset % 64);
            }
            marks = marks >> (text.start % 64) & (u64::MAX).unbounded_shr(64 - text.len() as u32);
            while marks != 0 {
                visit(index, marks.trailing_zeros() as usize);
                marks &= marks - 1;
            }
        });
    }
}

#[inline(always)]
fn keep<const WIDTH: usize>(
    codes: Codes,
    rows: &mut Bits,
    test: impl Fn(&[[u8; WIDTH]; 64]) -> u64,
) {
    let blocks = codes.bytes.as_chunks().0.as_chunks().0;
    for (word, block) in rows.0.iter_mut().zip(blocks) {
        // Narrow blocks cost less to compare than to decide about.
        if WIDTH <= 2 || *word != 0 {
            *word &= test(block);
        }
    }
}

#[inline(always)]
fn search(lanes: impl Lanes, padded: &[u8], probe: &Probe, visit: &mut impl FnMut(usize)) {
    let len = padded.len().saturating_sub(Probe::SLACK);
    for start in (0..len).step_by(64) {
        let Some(window) = padded[start..].first_chunk::<{ Probe::SLACK }>() else { return };
        let mut marks = u64::MAX >> (64 - (len - start).min(64));
        for (offset, byte) in probe.offsets.into_iter().zip(probe.bytes) {
            let Some(block) = window[offset % Probe::REACH..].first_chunk() else { return };
            marks &= lanes.resembles(block, byte);
        }
        while marks != 0 {
            visit(start + marks.trailing_zeros() as usize);
            marks &= marks - 1;
        }
    }
}
