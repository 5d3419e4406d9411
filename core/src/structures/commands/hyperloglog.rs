//! HyperLogLog, as strings in Redis's own format, so that the same elements give the same count.
//!
//! ```text
//! header   | "HYLL" | 0 dense, 1 sparse | 3 unused | a cached count:63 | is stale:1 |
//! dense    16,384 registers of 6 bits, lowest bit first
//! sparse   runs: 00nnnnnn or 01nnnnnn nnnnnnnn of zeros; 1vvvvvnn of a value. Each is one less.
//! ```

use super::Call;
use crate::memory::heap::View;
use crate::structures::db::Key;
use crate::structures::errors::with_code;
use crate::structures::stored::Stored;
use crate::{Error, Result};

const INDEX_BITS: u32 = 14;
const REGISTERS: usize = 1 << INDEX_BITS;
const HIGHEST: usize = 65 - INDEX_BITS as usize;
const HEADER_LEN: usize = 16;
const CACHED_COUNT: usize = 8;
const DENSE_LEN: usize = HEADER_LEN + REGISTERS * 6 / 8;
/// A change rewrites all of a sparse sketch, so it is kept shorter than Redis's.
const LONGEST_SPARSE: usize = 200;
const HIGHEST_SPARSE: u8 = 32;
const SEED: u64 = 0xadc8_3b19;

/// The registers that are not zero, in order.
type Filled = Vec<(u16, u8)>;

enum Sketch {
    Sparse(Filled),
    Dense(Stored),
}

fn header(is_sparse: bool) -> Vec<u8> {
    [*b"HYLL", [is_sparse.into(), 0, 0, 0], [0; 4], [0, 0, 0, 0x80]].concat()
}

fn corrupt() -> Error {
    with_code("INVALIDOBJ Corrupted HLL object detected")
}

impl Sketch {
    fn of(view: &View, key: &Key) -> Result<Self> {
        let Some(text) = key.text()? else { return Ok(Self::Sparse(Filled::new())) };
        match &text.read(view, 0)? {
            b"HYLL\0" if text.len() == DENSE_LEN => Ok(Self::Dense(text)),
            b"HYLL\x01" if text.len() >= HEADER_LEN => {
                decode(&text.get(view)?[HEADER_LEN..]).map(Self::Sparse)
            }
            _ => Err(with_code("WRONGTYPE Key is not a valid HyperLogLog string value.")),
        }
    }

    fn merge_into(&self, view: &View, registers: &mut [u8; REGISTERS]) -> Result<()> {
        match self {
            Self::Sparse(filled) => filled
                .iter()
                .for_each(|&(index, value)| raise(&mut registers[usize::from(index)], value)),
            Self::Dense(text) => {
                let bytes = text.get(view)?;
                for (four, &[a, b, c]) in registers
                    .as_chunks_mut::<4>()
                    .0
                    .iter_mut()
                    .zip(bytes[HEADER_LEN..].as_chunks().0)
                {
                    let packed = u32::from_le_bytes([a, b, c, 0]);
                    (0..4).for_each(|at| raise(&mut four[at], (packed >> (6 * at)) as u8 & 63));
                }
            }
        }
        Ok(())
    }
}

fn raise(register: &mut u8, value: u8) {
    *register = value.max(*register);
}

fn decode(mut runs: &[u8]) -> Result<Filled> {
    let (mut filled, mut index) = (Filled::with_capacity(runs.len().min(REGISTERS)), 0);
    while index < REGISTERS {
        let (value, len, rest) = match runs {
            [run @ 0x80..=0xff, rest @ ..] => ((run >> 2 & 31) + 1, usize::from(run & 3), rest),
            [high @ 0x40..0x80, low, rest @ ..] => {
                (0, usize::from(high & 63) << 8 | usize::from(*low), rest)
            }
            [run @ ..0x40, rest @ ..] => (0, usize::from(*run), rest),
            _ => break,
        };
        if value > 0 {
            filled.extend((index..=index + len).map(|index| (index as u16, value)));
        }
        (index, runs) = (index + len + 1, rest);
    }
    if index == REGISTERS && runs.is_empty() { Ok(filled) } else { Err(corrupt()) }
}

fn encode(filled: &Filled) -> Vec<u8> {
    let (mut bytes, mut next) = (header(true), 0);
    for &(index, value) in filled.iter().chain(&[(REGISTERS as u16, 0)]) {
        match index - next {
            0 => {}
            zeros @ ..=64 => bytes.push(zeros as u8 - 1),
            zeros => bytes.extend((0x4000 | (zeros - 1)).to_be_bytes()),
        }
        bytes.extend(value.checked_sub(1).map(|value| 0x80 | value << 2));
        next = index + 1;
    }
    if bytes.len() <= LONGEST_SPARSE && filled.iter().all(|&(_, value)| value <= HIGHEST_SPARSE) {
        return bytes;
    }
    let mut bytes = header(false);
    bytes.resize(DENSE_LEN + 1, 0);
    for &(index, value) in filled {
        let (offset, shift) = place_of(index);
        let [low, high] = (u16::from(value) << shift).to_le_bytes();
        (bytes[offset], bytes[offset + 1]) = (bytes[offset] | low, high);
    }
    bytes.truncate(DENSE_LEN);
    bytes
}

/// A dense register's first byte, and its first bit there.
fn place_of(index: u16) -> (usize, usize) {
    (HEADER_LEN + usize::from(index) * 6 / 8, usize::from(index) * 6 % 8)
}

fn observe(element: &[u8]) -> (u16, u8) {
    let hash = murmur2::murmur64a(element, SEED);
    (
        (hash % REGISTERS as u64) as u16,
        (hash >> INDEX_BITS | 1 << (HIGHEST - 1)).trailing_zeros() as u8 + 1,
    )
}

pub fn add(call: &mut Call) -> Result<()> {
    let (key, observations) = (call.key(0)?, call.args[1..].iter().map(|element| observe(element)));
    let mut has_changed = !key.exists();
    match Sketch::of(&call.db.heap, &key)? {
        Sketch::Sparse(old) => {
            let mut filled: Filled = old.iter().copied().chain(observations).collect();
            filled.sort_by_key(|&(index, value)| (index, std::cmp::Reverse(value)));
            filled.dedup_by_key(|&mut (index, _)| index);
            has_changed |= filled != old;
            if has_changed {
                call.db.put_text(&key, &encode(&filled), key.expires_at_ms())?;
            }
        }
        Sketch::Dense(text) => {
            for (index, value) in observations {
                let (offset, shift) = place_of(index);
                let pair = u16::from_le_bytes(text.read(&call.db.heap, offset)?);
                if u16::from(value) > pair >> shift & 63 {
                    let pair = pair & !(63 << shift) | u16::from(value) << shift;
                    text.write(
                        &mut call.db.heap,
                        offset,
                        &pair.to_le_bytes()[..2.min(DENSE_LEN - offset)],
                    )?;
                    has_changed = true;
                }
            }
            if has_changed {
                call.db.write_text(&key, HEADER_LEN - 1, &[0x80])?;
            }
        }
    }
    call.count(has_changed)
}

fn union(call: &Call) -> Result<[u8; REGISTERS]> {
    let mut registers = [0; REGISTERS];
    for index in 0..call.args.len() {
        Sketch::of(&call.db.heap, &call.key(index)?)?.merge_into(&call.db.heap, &mut registers)?;
    }
    Ok(registers)
}

pub fn merge(call: &mut Call) -> Result<()> {
    let (registers, key) = (union(call)?, call.key(0)?);
    let filled = (0..).zip(registers).filter(|&(_, value)| value > 0).collect();
    call.db.put_text(&key, &encode(&filled), key.expires_at_ms())?;
    call.ok()
}

pub fn count(call: &mut Call) -> Result<()> {
    let count = match (Sketch::of(&call.db.heap, &call.key(0)?)?, call.args.len()) {
        (Sketch::Sparse(filled), 1) => count_filled(&filled),
        (Sketch::Dense(text), 1) => count_once(call, text)?,
        _ => count_union(call)?,
    };
    call.integer(count)
}

fn count_filled(filled: &Filled) -> i64 {
    let mut tally = [0; 64];
    tally[0] = (REGISTERS - filled.len()) as u16;
    filled.iter().for_each(|&(_, value)| tally[usize::from(value)] += 1);
    estimate(|value| tally[value].into())
}

/// Keeps the count in the header, as Redis does, until a change marks it stale.
fn count_once(call: &mut Call, text: Stored) -> Result<i64> {
    let cached = i64::from_le_bytes(text.read(&call.db.heap, CACHED_COUNT)?);
    if cached >= 0 {
        return Ok(cached);
    }
    let (count, heap) = (count_union(call)?, &mut call.db.heap);
    // This is still a read: it leaves a frozen store alone, fails no watch, and needs no room.
    if !heap.member.region.header().is_frozen() {
        let _ = text.write(heap, CACHED_COUNT, &count.to_le_bytes());
    }
    Ok(count)
}

fn count_union(call: &Call) -> Result<i64> {
    // Neighbours are often equal, and separate tallies keep their additions from waiting in line.
    let mut tallies = [[0_u16; 64]; 4];
    for four in union(call)?.as_chunks::<4>().0 {
        (0..4).for_each(|at| tallies[at][usize::from(four[at] & 63)] += 1);
    }
    Ok(estimate(|value| tallies.iter().map(|tally| f64::from(tally[value])).sum()))
}

/// Ertl's improved estimator, from how many registers hold each value.
fn estimate(holding: impl Fn(usize) -> f64) -> i64 {
    let registers = REGISTERS as f64;
    let saturated = registers * tau(1.0 - holding(HIGHEST) / registers);
    let sum = (1..HIGHEST).rev().fold(saturated, |sum, value| (sum + holding(value)) / 2.0);
    let alpha = 0.5 / std::f64::consts::LN_2;
    (alpha * registers * registers / (sum + registers * sigma(holding(0) / registers))).round()
        as i64
}

/// Enough terms of either series for every bit of a double.
const TERMS: i32 = 64;

fn sigma(share: f64) -> f64 {
    if share == 1.0 {
        return f64::INFINITY;
    }
    let powers = std::iter::successors(Some(share * share), |power| Some(power * power));
    (0..TERMS).zip(powers).fold(share, |sum, (term, power)| sum + power * 2_f64.powi(term))
}

fn tau(share: f64) -> f64 {
    if share == 0.0 || share == 1.0 {
        return 0.0;
    }
    let roots = std::iter::successors(Some(share.sqrt()), |root| Some(root.sqrt()));
    (1..TERMS)
        .zip(roots)
        .fold(1.0 - share, |sum, (term, root)| sum - (1.0 - root).powi(2) * 0.5_f64.powi(term))
        / 3.0
}
