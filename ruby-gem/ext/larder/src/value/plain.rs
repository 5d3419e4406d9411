//! Tells the values that every language has from those that only Marshal can restore.

use larder::value::{Key, StringKind};
use magnus::rb_sys::{AsRawValue, FromRawValue};
use magnus::value::ReprValue;
use magnus::{Integer, RArray, RHash, RString, Value};
use rb_sys::{RBasic, VALUE, macros, ruby_value_type as Type};

/// Ruby fixes the numbers of its three built-in encodings.
const BINARY: i32 = 0;
const UTF_8: i32 = 1;
const US_ASCII: i32 = 2;

#[derive(Clone, Copy)]
pub enum Plain {
    Nil,
    Bool(bool),
    Integer(i64),
    Float(f64),
    /// A string, or a symbol's name.
    String(StringKind, RString),
    Array(RArray),
    Hash(RHash),
    /// Anything else, a subclass's instance or one with instance variables too.
    Other,
}

impl Plain {
    /// Runs no Ruby code and allocates nothing.
    #[inline(always)]
    pub fn of(value: Value) -> Self {
        let raw = value.as_raw();
        // SAFETY: `raw` is a live value, and each accessor is used on the type that it is for.
        unsafe {
            if macros::FIXNUM_P(raw) {
                return Self::Integer(macros::FIX2LONG(raw));
            }
            let plain = match macros::RB_TYPE(raw) {
                Type::RUBY_T_NIL => Some(Self::Nil),
                Type::RUBY_T_TRUE => Some(Self::Bool(true)),
                Type::RUBY_T_FALSE => Some(Self::Bool(false)),
                Type::RUBY_T_FLOAT => Some(Self::Float(rb_sys::rb_float_value(raw))),
                Type::RUBY_T_BIGNUM => Self::of_bignum(value),
                Type::RUBY_T_SYMBOL => Self::of_symbol(Value::from_raw(rb_sys::rb_sym2str(raw))),
                Type::RUBY_T_STRING if is_bare(raw, rb_sys::rb_cString) => Self::of_string(value),
                Type::RUBY_T_ARRAY if is_bare(raw, rb_sys::rb_cArray) => {
                    RArray::from_value(value).map(Self::Array)
                }
                Type::RUBY_T_HASH if is_bare(raw, rb_sys::rb_cHash) && !is_keywords(raw) => {
                    RHash::from_value(value).map(Self::Hash)
                }
                _ => None,
            };
            plain.unwrap_or(Self::Other)
        }
    }

    #[cold]
    fn of_bignum(value: Value) -> Option<Self> {
        // SAFETY: `value` is an integer, and a null count of leading zeros is allowed.
        let len = unsafe { rb_sys::rb_absint_size(value.as_raw(), std::ptr::null_mut()) };
        Integer::from_value(value).filter(|_| len <= 8)?.to_i64().ok().map(Self::Integer)
    }

    #[inline(always)]
    fn of_string(value: Value) -> Option<Self> {
        let string = RString::from_value(value)?;
        // SAFETY: it is a string.
        let kind = match unsafe { macros::ENCODING_GET(string.as_raw()) } {
            UTF_8 => StringKind::Utf8,
            BINARY => StringKind::Binary,
            US_ASCII => StringKind::Ascii,
            _ => return None,
        };
        Some(Self::String(kind, string))
    }

    #[inline(always)]
    fn of_symbol(name: Value) -> Option<Self> {
        match Self::of_string(name.as_value())? {
            Self::String(StringKind::Utf8 | StringKind::Ascii, name) => {
                Some(Self::String(StringKind::Symbol, name))
            }
            _ => None,
        }
    }

    /// The value as a map's key, if it can be one.
    ///
    /// # Safety
    /// As for [`bytes`].
    #[inline(always)]
    pub unsafe fn as_key<'a>(self) -> Option<Key<'a>> {
        match self {
            Self::Integer(n) => Some(Key::Integer(n)),
            // SAFETY: the caller's promise.
            Self::String(kind, name) => Some(Key::String(kind, unsafe { bytes(name) })),
            _ => None,
        }
    }
}

/// Whether a heap object is of exactly this class, with no singleton and no instance variable.
#[inline(always)]
unsafe fn is_bare(object: VALUE, class: VALUE) -> bool {
    // SAFETY: every heap object starts with an `RBasic`.
    unsafe { (*(object as *const RBasic)).klass == class && rb_sys::rb_ivar_count(object) == 0 }
}

/// Whether `ruby2_keywords` has marked a hash, to be passed on as keywords.
#[inline(always)]
unsafe fn is_keywords(hash: VALUE) -> bool {
    // SAFETY: every heap object starts with an `RBasic`.
    unsafe { (*(hash as *const RBasic)).flags & rb_sys::ruby_fl_type::RUBY_FL_USER1 as VALUE != 0 }
}

/// A string's bytes, in place.
///
/// # Safety
/// While they are in use, no Ruby code may run and no Ruby object may be allocated.
#[inline(always)]
pub unsafe fn bytes<'a>(string: RString) -> &'a [u8] {
    // SAFETY: the caller keeps the string from changing or moving.
    unsafe { std::mem::transmute::<&[u8], &'a [u8]>(string.as_slice()) }
}
