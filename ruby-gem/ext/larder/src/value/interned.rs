//! Symbols, and frozen strings for hash keys. Finding one in Ruby's own tables costs more than the
//! rest of a record's field, so the most recent are kept by a hash of their bytes.

use super::decode::encoding;
use super::{Plain, bytes};
use larder::value::StringKind;
use magnus::rb_sys::{AsRawValue, FromRawValue};
use magnus::value::{Lazy, ReprValue};
use magnus::{RArray, Ruby, Value};

const SLOT_BITS: u32 = 10;
const LONGEST_KEPT: usize = 64;

static RECENT: Lazy<RArray> =
    Lazy::new(|ruby| ruby.ary_from_iter(std::iter::repeat_n(ruby.qnil(), 1 << SLOT_BITS)));

/// `None` for a symbol that is not UTF-8.
#[inline]
pub fn interned(ruby: &Ruby, kind: StringKind, name: &[u8]) -> Option<Value> {
    if name.len() > LONGEST_KEPT {
        return intern(ruby, kind, name);
    }
    let (recent, slot) = (ruby.get_inner(&RECENT), slot(kind, name));
    // SAFETY: the slice is dropped at once.
    let kept = *unsafe { recent.as_slice() }.get(slot)?;
    let is_same_kind = |kept| match kind {
        StringKind::Unlabelled => kept == StringKind::Utf8 && name.is_ascii(),
        _ => kept == kind,
    };
    // SAFETY: the bytes are compared at once.
    if matches!(Plain::of(kept), Plain::String(kept, text) if is_same_kind(kept) && unsafe { bytes(text) } == name)
    {
        return Some(kept);
    }
    let value = intern(ruby, kind, name)?;
    recent.store(slot as isize, value).ok().map(|()| value)
}

#[inline(always)]
fn slot(kind: StringKind, name: &[u8]) -> usize {
    let hash = name.iter().fold(kind as u32, |hash, &byte| hash.rotate_left(5) ^ u32::from(byte));
    (hash.wrapping_mul(0x9E37_79B9) >> (u32::BITS - SLOT_BITS)) as usize
}

/// A new symbol is a collectable one, so that stored data cannot leak memory.
fn intern(ruby: &Ruby, kind: StringKind, name: &[u8]) -> Option<Value> {
    // SAFETY: the bytes are Rust's, and a symbol's are valid UTF-8, so neither call raises.
    unsafe {
        Some(Value::from_raw(match kind {
            StringKind::Symbol => {
                rb_sys::rb_str_intern(ruby.str_new(str::from_utf8(name).ok()?).as_value().as_raw())
            }
            _ => rb_sys::rb_enc_interned_str(
                name.as_ptr().cast(),
                name.len() as _,
                encoding(kind, name),
            ),
        }))
    }
}
