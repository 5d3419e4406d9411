//! Strings, and their forms without case and without accents.
//!
//! Unicode is folded once, when a string is stored. ASCII case is left to whoever compares, since
//! ignoring it costs nothing, so most strings need no second form.

use super::{Items, push_item, tag};
use crate::value::{Key, as_string};
use caseless::Caseless;
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

const HAS_CASELESS: u8 = 1;
const HAS_PLAIN: u8 = 2;

#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    pub bytes: &'a [u8],
    /// Which forms differ from the one before, then those forms.
    folds: &'a [u8],
}

impl<'a> Text<'a> {
    #[inline(always)]
    pub fn simple(bytes: &'a [u8]) -> Self {
        Self { bytes, folds: &[] }
    }

    #[inline]
    pub fn folded(stored: &'a [u8]) -> Option<Self> {
        let (Key::String(_, bytes), folds) = Key::split(stored)? else { return None };
        Some(Self { bytes, folds })
    }

    /// Without case, but for ASCII letters.
    #[inline]
    pub fn caseless(self) -> &'a [u8] {
        match self.folds {
            [forms, rest @ ..] if forms & HAS_CASELESS != 0 => Items(rest).next(),
            _ => None,
        }
        .unwrap_or(self.bytes)
    }

    /// Without accents either.
    #[inline(always)]
    pub fn plain(self) -> &'a [u8] {
        self.folds.split_first().and_then(|(_, rest)| Items(rest).last()).unwrap_or(self.bytes)
    }
}

/// Appends the cell of an encoded scalar: the same bytes, unless it is a string that has other forms.
#[inline]
pub fn append_scalar(out: &mut Vec<u8>, encoded: &[u8]) {
    match as_string(encoded) {
        Some((_, bytes)) if !bytes.is_ascii() => append_folded(out, encoded, bytes),
        _ => out.extend_from_slice(encoded),
    }
}

fn append_folded(out: &mut Vec<u8>, encoded: &[u8], bytes: &[u8]) {
    let caseless = without_case(bytes);
    let plain = without_accents(&caseless);
    let has_caseless = !caseless.eq_ignore_ascii_case(bytes);
    let has_plain = plain != caseless;
    if !has_caseless && !has_plain {
        return out.extend_from_slice(encoded);
    }
    out.push(tag::FOLDED);
    out.extend_from_slice(encoded);
    out.push(u8::from(has_caseless) * HAS_CASELESS + u8::from(has_plain) * HAS_PLAIN);
    if has_caseless {
        push_item(out, &caseless);
    }
    if has_plain {
        push_item(out, &plain);
    }
}

/// Lowers ASCII and passes other characters to `convert`. Bytes that are not UTF-8 stay.
#[inline]
fn transform(bytes: &[u8], convert: impl Fn(char, &mut Vec<u8>)) -> Vec<u8> {
    let mut out = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_ascii() { out.push(c.to_ascii_lowercase() as u8) } else { convert(c, &mut out) }
        }
        out.extend_from_slice(chunk.invalid());
    }
    out
}

fn push_char(out: &mut Vec<u8>, c: char) {
    out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
}

fn without_case(bytes: &[u8]) -> Vec<u8> {
    transform(bytes, |c, out| match c {
        // Unicode folds it to an `i` and a combining dot, which nobody types.
        'İ' => out.push(b'i'),
        _ => [c].into_iter().default_case_fold().for_each(|c| push_char(out, c)),
    })
}

/// The marks of Latin, Greek, Cyrillic, Hebrew and Arabic. In other scripts a mark changes the letter.
fn without_accents(caseless: &[u8]) -> Vec<u8> {
    transform(caseless, |c, out| match c {
        ..'\u{700}' | '\u{1e00}'..'\u{2000}' => decompose_canonical(c, |c| match c {
            _ if c.is_ascii() => out.push(c.to_ascii_lowercase() as u8),
            _ if is_combining_mark(c) => {}
            // Letters such as ø and ł have no decomposition.
            '\u{c0}'..'\u{180}' if c.is_alphabetic() => {
                out.extend(deunicode::deunicode_char(c).unwrap_or_default().bytes());
            }
            _ => push_char(out, c),
        }),
        _ => push_char(out, c),
    })
}

#[inline]
pub fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || !c.is_ascii() && is_combining_mark(c)
}

/// Eight bytes from `at`, with ASCII lowered and zeros past the end, as a word that sorts as they do.
#[inline(always)]
pub fn lowered_word(bytes: &[u8], at: usize) -> u64 {
    const ONES: u64 = u64::MAX / 255;
    let start = at.min(bytes.len().saturating_sub(8));
    let word = match bytes[start..].first_chunk() {
        Some(word) => u64::from_be_bytes(*word),
        None => match (bytes.first_chunk(), bytes.last_chunk()) {
            (Some(first), Some(last)) => {
                let [first, last] = [first, last].map(|half| u64::from(u32::from_be_bytes(*half)));
                first << 32 | last << (64 - 8 * bytes.len())
            }
            _ => {
                (0..).zip(bytes).fold(0, |word, (i, &byte)| word | u64::from(byte) << (56 - 8 * i))
            }
        },
    };
    // Near the end it has loaded the last word, and shifts: a branch on the length would be a guess.
    let half_shift = 4 * (at - start).min(8);
    let word = word << half_shift << half_shift;
    let low = word & (0x7f * ONES);
    let from_a = low + (0x80 - u64::from(b'A')) * ONES;
    let past_z = low + (0x7f - u64::from(b'Z')) * ONES;
    word | (from_a & !past_z & !word & (0x80 * ONES)) >> 2
}

/// Texts are mostly short, or differ at the end, and then this is quicker than a call to `memcmp`.
#[inline(always)]
pub fn same(a: &[u8], b: &[u8]) -> bool {
    match (a.last_chunk::<8>(), b.last_chunk::<8>()) {
        (Some(a_end), Some(b_end)) if a_end != b_end => false,
        (Some(_), Some(_)) if a.len() <= 16 => a.len() == b.len() && a[..8] == b[..8],
        _ => a == b,
    }
}

/// A user's text as it may appear in a message.
pub fn quote(bytes: &[u8]) -> String {
    const SHOWN: usize = 80;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN)]);
    format!("{text:?}{}", if bytes.len() > SHOWN { "…" } else { "" })
}
