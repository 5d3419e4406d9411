//! Strings as bits. Bit 0 is the highest of the first byte.

use super::strings::span;
use super::{Call, one_of};
use crate::Result;
use crate::memory::Checked;
use crate::memory::heap::View;
use crate::structures::LONGEST_STRING;
use crate::structures::errors::{ensure, ensure_syntax, refusal};
use crate::structures::numbers::{integer, parse_integer};
use crate::structures::record::NEVER;
use crate::structures::stored::Stored;
use std::ops::Range;

/// The number of a bit, given in units of `width` bits.
pub fn bit_offset(text: &[u8], width: usize) -> Result<usize> {
    let offset =
        parse_integer(text).and_then(|offset| usize::try_from(offset).ok()?.checked_mul(width));
    offset
        .filter(|offset| offset / 8 < LONGEST_STRING)
        .ok_or_else(|| refusal("bit offset is not an integer or out of range"))
}

fn byte_with(call: &Call, text: Option<Stored>, bit: usize) -> Checked<(u8, u8)> {
    let [byte] = text.map_or(Ok([0]), |text| text.read(&call.db.heap, bit / 8))?;
    Ok((byte, 0x80 >> (bit % 8)))
}

pub fn get_bit(call: &mut Call) -> Result<()> {
    let bit = bit_offset(call.args[1], 1)?;
    let (byte, mask) = byte_with(call, call.key(0)?.text()?, bit)?;
    call.count(byte & mask != 0)
}

pub fn set_bit(call: &mut Call) -> Result<()> {
    let bit = bit_offset(call.args[1], 1)?;
    ensure(matches!(call.args[2], b"0" | b"1"), "bit is not an integer or out of range")?;
    let key = call.key(0)?;
    let (old, mask) = byte_with(call, key.text()?, bit)?;
    let new = if call.args[2] == b"1" { old | mask } else { old & !mask };
    if new != old || key.text()?.is_none_or(|text| text.len() <= bit / 8) {
        call.db.write_text(&key, bit / 8, &[new])?;
    }
    call.count(old & mask != 0)
}

fn counts_bits(unit: Option<&&[u8]>) -> Result<bool> {
    unit.map_or(Ok(false), |unit| Ok(one_of(unit, &["byte", "bit"])? == 1))
}

fn bit_span(text: Stored, start: i64, end: i64, counts_bits: bool) -> Range<usize> {
    let bytes = span(start, end, text.len());
    if counts_bits { span(start, end, text.len() * 8) } else { bytes.start * 8..bytes.end * 8 }
}

/// Visits a range as pieces of whole bytes, each with the number of its first bit. The bytes at
/// the ends come alone, with the bits outside the range set to those of `filler`.
fn visit_bits(
    view: &View,
    text: Stored,
    bits: Range<usize>,
    filler: u8,
    mut visit: impl FnMut(usize, &[u8]),
) -> Checked<()> {
    let mut at = bits.start;
    while at < bits.end {
        if at.is_multiple_of(8) && at + 8 <= bits.end {
            text.pieces(view, at / 8..bits.end / 8, |piece| {
                visit(at, piece);
                at += piece.len() * 8;
            })?;
        } else {
            let (first, [byte]) = (at / 8 * 8, text.read(view, at / 8)?);
            let inside = 0xff >> (at - first) & 0xff << (first + 8).saturating_sub(bits.end);
            visit(first, &[byte & inside | filler & !inside]);
            at = first + 8;
        }
    }
    Ok(())
}

pub fn count(call: &mut Call) -> Result<()> {
    let Some(text) = call.key(0)?.text()? else { return call.count(0_usize) };
    ensure_syntax(matches!(call.args.len(), 1 | 3 | 4))?;
    let (start, end) = if call.args.len() == 1 {
        (0, -1)
    } else {
        (integer(call.args[1])?, integer(call.args[2])?)
    };
    let mut ones = 0;
    if !(end < start && start < 0) {
        let bits = bit_span(text, start, end, counts_bits(call.args.get(3))?);
        visit_bits(&call.db.heap, text, bits, 0, |_, piece| {
            let (words, rest) = piece.as_chunks();
            ones += words
                .iter()
                .map(|word| u64::from_ne_bytes(*word).count_ones() as usize)
                .sum::<usize>();
            ones += rest.iter().map(|byte| byte.count_ones() as usize).sum::<usize>();
        })?;
    }
    call.count(ones)
}

pub fn position(call: &mut Call) -> Result<()> {
    let wanted = integer(call.args[1])?;
    ensure(matches!(wanted, 0 | 1), "The bit argument must be 1 or 0.")?;
    let Some(text) = call.key(0)?.text()? else { return call.integer(-wanted) };
    ensure_syntax(call.args.len() <= 5)?;
    let start = call.args.get(2).map_or(Ok(0), |start| integer(start))?;
    let counts_bits = counts_bits(call.args.get(4))?;
    let end = call.args.get(3).map(|end| integer(end)).transpose()?;
    let (bits, other) =
        (bit_span(text, start, end.unwrap_or(-1), counts_bits), if wanted == 1 { 0 } else { 0xff });
    let mut found = None;
    visit_bits(&call.db.heap, text, bits.clone(), other, |first, piece| {
        found = found.or_else(|| {
            let index = piece.iter().position(|&byte| byte != other)?;
            Some(first + index * 8 + (piece[index] ^ other).leading_zeros() as usize)
        });
    })?;
    // With no end given, the string counts as followed by zeros.
    let past_the_end = (wanted == 0 && end.is_none() && !bits.is_empty()).then_some(bits.end);
    call.integer(found.or(past_the_end).map_or(-1, |bit| bit as i64))
}

pub fn combine(call: &mut Call) -> Result<()> {
    let operation = one_of(call.args[0], &["and", "or", "xor", "not"])?;
    let (is_and, is_not) = (operation == 0, operation == 3);
    ensure(!is_not || call.args.len() == 3, "BITOP NOT must be called with a single source key.")?;
    let sources =
        (2..call.args.len()).map(|index| call.key(index)?.text()).collect::<Result<Vec<_>>>()?;
    let len = sources.iter().flatten().map(|text| text.len()).max().unwrap_or(0);
    let mut result = vec![if is_and || is_not { 0xff } else { 0 }; len];
    for source in sources {
        let mut done = 0;
        if let Some(text) = source {
            text.pieces(&call.db.heap, 0..text.len(), |piece| {
                let pairs = result[done..].iter_mut().zip(piece);
                match operation {
                    0 => pairs.for_each(|(result, byte)| *result &= byte),
                    1 => pairs.for_each(|(result, byte)| *result |= byte),
                    _ => pairs.for_each(|(result, byte)| *result ^= byte),
                }
                done += piece.len();
            })?;
        }
        if is_and {
            result[done..].fill(0);
        }
    }
    let target = call.key(1)?;
    if len == 0 {
        call.db.delete(&target).map(drop)
    } else {
        call.db.put_text(&target, &result, NEVER)
    }?;
    call.count(len)
}
