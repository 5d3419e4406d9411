//! The C calls that magnus lacks, or offers only with checks that hot calls cannot afford.

use crate::Result;
use crate::value::bytes;
use magnus::rb_sys::{AsRawId, AsRawValue, FromRawValue};
use magnus::value::{LazyId, ReprValue};
use magnus::{RArray, RHash, RString, Ruby, StaticSymbol, Value};
use rb_sys::VALUE;

/// Lends a string's bytes to `use_them`, which must not call Ruby.
#[inline(always)]
pub fn lend<T>(string: RString, use_them: impl FnOnce(&[u8]) -> T) -> T {
    // SAFETY: `use_them` does not call Ruby.
    use_them(unsafe { bytes(string) })
}

/// An array's items, which Ruby code may change between any two.
pub fn items(array: RArray) -> impl Iterator<Item = Value> {
    // SAFETY: each slice is dropped at once.
    (0..).map_while(move |index: usize| unsafe { array.as_slice() }.get(index).copied())
}

pub fn responds_to(object: Value, method: &LazyId) -> Result<bool> {
    let (mut answer, method) =
        (0, LazyId::get_inner_with(method, &Ruby::get_with(object)).as_raw());
    magnus::rb_sys::protect(|| {
        // SAFETY: the object is live, and `protect` catches what its `respond_to?` may raise.
        answer = unsafe { rb_sys::rb_respond_to(object.as_raw(), method) };
        object.as_raw()
    })?;
    Ok(answer != 0)
}

/// The value under a symbol, whatever the hash's default.
#[inline(always)]
pub fn lookup(hash: RHash, symbol: StaticSymbol) -> Option<Value> {
    let absent = rb_sys::Qundef as VALUE;
    // SAFETY: looking up a symbol runs no Ruby code, and whatever it finds is a live value.
    unsafe {
        let found = rb_sys::rb_hash_lookup2(hash.as_raw(), symbol.as_raw(), absent);
        (found != absent).then(|| Value::from_raw(found))
    }
}

/// The class at which method lookup starts. Unlike `singleton_class` it never makes one, which
/// would keep YJIT from compiling calls on the object.
pub fn lookup_class(object: Value) -> Value {
    // SAFETY: a heap object starts with an `RBasic`, whose class is a live value.
    unsafe {
        match rb_sys::macros::SPECIAL_CONST_P(object.as_raw()) {
            true => object.class().as_value(),
            false => Value::from_raw((*(object.as_raw() as *const rb_sys::RBasic)).klass),
        }
    }
}

/// A time up to two seconds ahead, which is far cheaper to tell than the present.
#[inline(always)]
pub fn soon_ms() -> u64 {
    // SAFETY: a null destination is allowed.
    (unsafe { libc::time(std::ptr::null_mut()) } as u64 + 2) * 1000
}
