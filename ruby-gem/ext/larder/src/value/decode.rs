//! Builds Ruby's values from the encoding.

use super::interned::interned;
use super::{Scratch, is_stack_short, opaque};
use crate::Result;
use crate::error::OrRaise;
use larder::value::{Depth, Key, Keys, Language, Reader, Shape, ShapeTable, StringKind, Token};
use larder::{Cache, Fetched, Glance, LongString};
use magnus::rb_sys::{AsRawValue, FromRawValue};
use magnus::value::ReprValue;
use magnus::{Error, IntoValue, RArray, RString, Ruby, Value};
use rb_sys::{VALUE, macros, rb_encoding};
use std::mem::MaybeUninit;

/// Up to this many pairs go in by one call, which sizes the table once and hashes each key once.
/// Later pairs go in one by one, since another such call would index the whole hash again.
const BATCH_PAIRS: usize = 24;

/// The value under `key`, or `None` for a miss. It takes `key` from the scratch buffers.
#[inline(always)]
pub fn read(ruby: &Ruby, cache: Cache, scratch: &mut Scratch) -> Result<Option<Value>> {
    read_after(ruby, cache.glance(&scratch.key), || cache, scratch)
}

/// The rest of [`read`]. Most glances need no `cache`.
#[inline(always)]
pub fn read_after<'a>(
    ruby: &Ruby,
    glance: Glance<'a>,
    cache: impl Fn() -> Cache<'a>,
    scratch: &mut Scratch,
) -> Result<Option<Value>> {
    let Scratch { key, buffer, shapes, .. } = scratch;
    let encoded = match glance {
        Glance::Missing => None,
        Glance::Integer(n) => return Ok(Some(n.into_value_with(ruby))),
        Glance::Other(uncopied) => match uncopied.copy_into(buffer) {
            Some(encoded) => Some(encoded),
            None => cache().get_again(key, buffer).or_raise(ruby)?,
        },
        glance => {
            let fetched = match glance {
                Glance::LongString(long) => Some(Fetched::LongString(long)),
                Glance::Large(large) => match large.fetch(buffer) {
                    None => cache().get_again(key, buffer).or_raise(ruby)?.map(Fetched::Encoded),
                    fetched => fetched,
                },
                _ => cache().fetch(key, buffer).or_raise(ruby)?,
            };
            match fetched {
                None => None,
                Some(Fetched::Encoded(encoded)) => Some(encoded),
                Some(Fetched::LongString(long)) => match long_string(ruby, long) {
                    Some(string) => return Ok(Some(string)),
                    None => cache().get_again(key, buffer).or_raise(ruby)?,
                },
            }
        }
    };
    encoded.map_or(Ok(None), |encoded| decode(ruby, encoded, shapes))
}

/// `None` for a value that this process cannot restore: damaged, another language's own, or of a
/// class that has changed or gone. Rust must own `encoded`.
#[inline(always)]
pub fn decode(ruby: &Ruby, encoded: &[u8], shapes: &mut ShapeTable) -> Result<Option<Value>> {
    if let Some((kind, bytes)) = larder::value::as_string(encoded) {
        return Ok(string(ruby, kind, bytes));
    }
    let reader = Reader::new(encoded, shapes);
    let mut decoder = Decoder { ruby, reader, keys: None, first_keys: Vec::new(), error: None };
    let value = decoder.value(Depth::TOP).filter(|_| decoder.reader.finish().is_ok());
    decoder.error.map_or(Ok(value), Err)
}

/// Bytes with no label, such as a key: UTF-8 if they can be, and otherwise binary.
pub fn text(ruby: &Ruby, bytes: &[u8]) -> RString {
    str::from_utf8(bytes).map_or_else(|_| ruby.str_from_slice(bytes), |text| ruby.str_new(text))
}

pub(super) fn encoding(kind: StringKind, bytes: &[u8]) -> *mut rb_encoding {
    // SAFETY: these only return pointers to Ruby's built-in encodings.
    unsafe {
        match kind {
            StringKind::Ascii => rb_sys::rb_usascii_encoding(),
            StringKind::Binary => rb_sys::rb_ascii8bit_encoding(),
            StringKind::Unlabelled if str::from_utf8(bytes).is_err() => {
                rb_sys::rb_ascii8bit_encoding()
            }
            _ => rb_sys::rb_utf8_encoding(),
        }
    }
}

#[inline(always)]
fn string(ruby: &Ruby, kind: StringKind, bytes: &[u8]) -> Option<Value> {
    let (start, len) = (bytes.as_ptr().cast(), bytes.len() as _);
    // SAFETY: the bytes are Rust's, and each call copies them into a new string.
    unsafe {
        Some(Value::from_raw(match kind {
            StringKind::Symbol => return interned(ruby, kind, bytes),
            StringKind::Utf8 => rb_sys::rb_utf8_str_new(start, len),
            _ => rb_sys::rb_enc_str_new(start, len, encoding(kind, bytes)),
        }))
    }
}

/// Copies straight from shared memory. `None` if the entry changed meanwhile.
#[inline(never)]
fn long_string(_: &Ruby, long: LongString) -> Option<Value> {
    if long.kind() == StringKind::Symbol {
        return None;
    }
    // SAFETY: the new string has room for `len` bytes and nobody else has it yet. They are all
    // written before they are read, and nothing is allocated while they are borrowed.
    unsafe {
        let string = rb_sys::rb_str_new(std::ptr::null(), long.len() as _);
        let start = macros::RSTRING_PTR(string).cast_mut().cast::<MaybeUninit<u8>>();
        long.copy_to(std::slice::from_raw_parts_mut(start, long.len())).then(|| {
            let encoding =
                encoding(long.kind(), std::slice::from_raw_parts(start.cast(), long.len()));
            Value::from_raw(rb_sys::rb_enc_associate(string, encoding))
        })
    }
}

/// Each method answers `None` to give up, having set `error` if that is more than a miss.
struct Decoder<'a, 't> {
    ruby: &'a Ruby,
    reader: Reader<'a, 't>,
    /// The keys of every shape so far, one after another.
    keys: Option<RArray>,
    /// Where each shape's keys start.
    first_keys: Vec<usize>,
    error: Option<Error>,
}

impl<'a> Decoder<'a, '_> {
    #[inline(always)]
    fn value(&mut self, depth: Depth) -> Option<Value> {
        match self.reader.read_scalar() {
            Some(Token::Integer(n)) => Some(n.into_value_with(self.ruby)),
            Some(Token::String(kind, bytes)) => string(self.ruby, kind, bytes),
            Some(Token::Bool(value)) => Some(value.into_value_with(self.ruby)),
            Some(Token::Float(value)) => Some(value.into_value_with(self.ruby)),
            Some(_) => Some(self.ruby.qnil().as_value()),
            None => self.other(depth),
        }
    }

    fn other(&mut self, depth: Depth) -> Option<Value> {
        match self.reader.read().ok()? {
            Token::List(len) => self.list(len, depth),
            Token::Map(keys) => self.map(keys, depth),
            Token::Foreign(Language::Ruby, bytes) => self.unmarshal(bytes),
            _ => None,
        }
    }

    fn nested(&mut self, depth: Depth) -> Option<Depth> {
        if is_stack_short(self.ruby, depth) {
            let class = self.ruby.exception_sys_stack_error();
            self.error = Some(Error::new(class, "the value is nested too deeply for this stack"));
            return None;
        }
        depth.nested().ok()
    }

    fn list(&mut self, len: usize, depth: Depth) -> Option<Value> {
        let (inner, array) = (self.nested(depth)?, self.ruby.ary_new_capa(len));
        for _ in 0..len {
            push(array, self.value(inner)?);
        }
        Some(array.as_value())
    }

    fn map(&mut self, mut keys: Keys<'a>, depth: Depth) -> Option<Value> {
        let (inner, len) = (self.nested(depth)?, keys.len());
        let prepared = match keys.shape() {
            Some(shape) => Some(self.prepared_keys(shape, keys)?),
            None => None,
        };
        let (hash, batched) = (self.ruby.hash_new(), len.min(BATCH_PAIRS));
        let mut batch: [VALUE; 2 * BATCH_PAIRS] = [0; _];
        for index in 0..len {
            let key = match prepared {
                // SAFETY: the slice is dropped at once.
                Some((all, first)) => unsafe { all.as_slice() }.get(first + index)?.as_raw(),
                None => self.key(&mut keys)?.as_raw(),
            };
            let value = self.value(inner)?.as_raw();
            if index >= BATCH_PAIRS {
                // SAFETY: both are live, and such a key is hashed without calling Ruby code.
                unsafe { rb_sys::rb_hash_aset(hash.as_raw(), key, value) };
                continue;
            }
            (batch[2 * index], batch[2 * index + 1]) = (key, value);
            if index + 1 == batched {
                // SAFETY: the same holds for each pair.
                unsafe {
                    rb_sys::rb_hash_bulk_insert(2 * batched as i64, batch.as_ptr(), hash.as_raw())
                };
            }
        }
        Some(hash.as_value())
    }

    #[inline(always)]
    fn prepared_keys(&mut self, shape: Shape, mut keys: Keys<'a>) -> Option<(RArray, usize)> {
        let all = *self.keys.get_or_insert_with(|| self.ruby.ary_new());
        if shape.id == self.first_keys.len() {
            self.first_keys.push(all.len());
            for _ in 0..shape.len {
                push(all, self.key(&mut keys)?);
            }
        }
        Some((all, *self.first_keys.get(shape.id)?))
    }

    fn key(&mut self, keys: &mut Keys<'a>) -> Option<Value> {
        match keys.next(&mut self.reader).ok()?? {
            Key::Integer(n) => Some(n.into_value_with(self.ruby)),
            Key::String(kind, name) => interned(self.ruby, kind, name),
        }
    }

    #[inline(never)]
    fn unmarshal(&mut self, bytes: &[u8]) -> Option<Value> {
        let ruby = self.ruby;
        let loaded = opaque::load(ruby, bytes);
        // These are how Marshal says that a class has gone or changed. Others, such as a timeout
        // that arrives meanwhile, belong to the caller.
        let misses =
            [ruby.exception_arg_error(), ruby.exception_type_error(), ruby.exception_name_error()];
        let is_miss = |error: &Error| misses.iter().any(|&class| error.is_kind_of(class));
        loaded.map_err(|error| self.error = Some(error).filter(|error| !is_miss(error))).ok()
    }
}

#[inline(always)]
fn push(array: RArray, item: Value) {
    // SAFETY: pushing raises only on a frozen array, and these are new.
    unsafe { rb_sys::rb_ary_push(array.as_raw(), item.as_raw()) };
}
