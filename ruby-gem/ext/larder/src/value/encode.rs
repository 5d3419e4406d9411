//! Encodes plain values directly, and hands the rest to Marshal.

use super::{Plain, bytes, is_stack_short, opaque};
use crate::Result;
use crate::error::exception;
use larder::Encoded;
use larder::value::{Depth, Head, Key, Language, MAX_SHAPE_KEYS, StringKind, Writer};
use magnus::r_hash::ForEach;
use magnus::value::{Lazy, LazyId, ReprValue};
use magnus::{Module, RArray, RHash, RModule, RString, Ruby, Value};

/// Above the engine's own limit, which it reports more exactly.
const MAX_RECORD_LEN: usize = 64 << 20;

/// A value ready to be stored. A string stays in Ruby's heap until the store copies it.
#[derive(Clone, Copy)]
pub enum Payload<'w> {
    Written(&'w [u8]),
    String(StringKind, RString),
    Marshaled(RString),
    /// The whole encoding, made earlier.
    Encoded(RString),
}

impl<'w> Payload<'w> {
    /// A value with anything in it that is not plain is marshaled whole, which keeps its cycles
    /// and shared objects. So is one whose encoding passes `limit`, as repeated parts can.
    #[inline(always)]
    pub fn of(ruby: &Ruby, value: Value, writer: &'w mut Writer, limit: usize) -> Result<Self> {
        if let Plain::String(kind, string) = Plain::of(value) {
            return Ok(Self::String(kind, string));
        }
        writer.reset(limit);
        let mut encoder = Encoder { ruby, writer, has_opaque_fields: false };
        let is_plain = match encoder.value(value, Depth::TOP) {
            // Ruby may find a fiber's stack short just after we did not. Marshal needs less of it.
            Err(error) if error.is_kind_of(ruby.exception_sys_stack_error()) => false,
            outcome => outcome?,
        };
        match writer.finish() {
            Ok(encoded) if is_plain => Ok(Self::Written(encoded)),
            _ => marshal(ruby, value).map(Self::Marshaled),
        }
    }

    /// Lends the encoding to `use_it`, which must not call Ruby.
    #[inline(always)]
    pub fn lend<T>(self, use_it: impl FnOnce(Encoded) -> T) -> T {
        let (head, string) = match self {
            Self::Written(encoded) => return use_it(encoded.into()),
            // SAFETY: `use_it` does not call Ruby.
            Self::Encoded(string) => return use_it(unsafe { bytes(string) }.into()),
            Self::String(kind, string) => (Head::string(kind, string.len()), string),
            Self::Marshaled(string) => (Head::foreign(Language::Ruby, string.len()), string),
        };
        // SAFETY: `use_it` does not call Ruby.
        use_it(Encoded { head: head.as_bytes(), tail: unsafe { bytes(string) } })
    }

    pub fn to_vec(self) -> Vec<u8> {
        self.lend(|encoded| encoded.to_vec())
    }
}

static MARSHAL: Lazy<RModule> =
    Lazy::new(|ruby| ruby.class_object().const_get("Marshal").expect("Ruby has Marshal"));

fn marshal(ruby: &Ruby, value: Value) -> Result<RString> {
    static DUMP: LazyId = LazyId::new("dump");
    ruby.get_inner(&MARSHAL)
        .funcall(*DUMP, (value,))
        .map_err(|error| super::too_deep_or(ruby, error))
}

/// Encodes a record or an operand. Only its fields that are not plain are marshaled, so that the
/// others can be queried.
pub fn encode_record<'w>(ruby: &Ruby, record: Value, writer: &'w mut Writer) -> Result<&'w [u8]> {
    writer.reset(MAX_RECORD_LEN);
    let is_whole = Encoder { ruby, writer, has_opaque_fields: true }.value(record, Depth::TOP)?;
    writer.finish().ok().filter(|_| is_whole).ok_or_else(|| {
        let message =
            "the record is too large or too deep, contains itself, or changed while it was read";
        exception(ruby, &larder::Error::new(larder::ErrorKind::Value, message))
    })
}

/// Each method answers whether the value has been written.
struct Encoder<'a> {
    ruby: &'a Ruby,
    writer: &'a mut Writer,
    /// Whether to write what is not plain in place, rather than give up.
    has_opaque_fields: bool,
}

impl Encoder<'_> {
    #[inline(always)]
    fn value(&mut self, value: Value, depth: Depth) -> Result<bool> {
        match Plain::of(value) {
            Plain::Nil => self.writer.null(),
            Plain::Bool(value) => self.writer.bool(value),
            Plain::Integer(n) => self.writer.integer(n),
            Plain::Float(value) => self.writer.float(value),
            // SAFETY: the writer does not call Ruby.
            Plain::String(kind, string) => self.writer.string(kind, unsafe { bytes(string) }),
            Plain::Array(array) => return self.array(array, depth),
            Plain::Hash(hash) => return self.hash(hash, depth),
            Plain::Other => return self.opaque(value),
        }
        Ok(true)
    }

    fn opaque(&mut self, value: Value) -> Result<bool> {
        if self.has_opaque_fields {
            opaque::write(self.ruby, value, self.writer)?;
        }
        Ok(self.has_opaque_fields)
    }

    fn nested(&self, depth: Depth) -> Option<Depth> {
        depth.nested().ok().filter(|_| !is_stack_short(self.ruby, depth))
    }

    fn array(&mut self, array: RArray, depth: Depth) -> Result<bool> {
        let len = array.len();
        let (Some(inner), Ok(())) = (self.nested(depth), self.writer.list(len)) else {
            return Ok(false);
        };
        for index in 0..len {
            // SAFETY: the slice is dropped at once. It is taken afresh each time, because another
            // thread may change the array whenever a hash inside it is questioned.
            let Some(&item) = unsafe { array.as_slice() }.get(index) else { return Ok(false) };
            if !self.value(item, inner)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn hash(&mut self, hash: RHash, depth: Depth) -> Result<bool> {
        let Some(inner) = self.nested(depth) else { return Ok(false) };
        if has_own_rules(hash)? {
            return self.opaque(hash.as_value());
        }
        let len = hash.len();
        let is_shaped = depth != Depth::TOP && len <= MAX_SHAPE_KEYS;
        // An unshaped map's keys are otherwise checked as they are written, too late to go back.
        let keys =
            if is_shaped || self.has_opaque_fields { plain_keys(hash)? } else { Some(Vec::new()) };
        let is_started = match keys {
            None => return self.opaque(hash.as_value()),
            Some(keys) if is_shaped => self.writer.shaped_map(keys).is_ok(),
            Some(_) => self.writer.map(len).is_ok(),
        };
        if !is_started {
            return Ok(false);
        }
        let mut written = 0;
        hash.foreach(|key: Value, value: Value| {
            if !((is_shaped || self.key(key)) && self.value(value, inner)?) {
                return Ok(ForEach::Stop);
            }
            written += 1;
            Ok(ForEach::Continue)
        })?;
        Ok(written == len)
    }

    fn key(&mut self, key: Value) -> bool {
        // SAFETY: the writer does not call Ruby.
        unsafe { Plain::of(key).as_key() }.map(|key| self.writer.key(key)).is_some()
    }
}

/// The keys, if a map can have them all. They must be used before Ruby is called again.
#[inline(never)]
fn plain_keys<'k>(hash: RHash) -> Result<Option<Vec<Key<'k>>>> {
    let mut keys = Vec::with_capacity(hash.len());
    hash.foreach(|key: Value, _: Value| {
        // SAFETY: this walk neither runs Ruby code nor allocates, and nor does the caller.
        keys.extend(unsafe { Plain::of(key).as_key() });
        Ok(ForEach::Continue)
    })?;
    Ok(Some(keys).filter(|keys| keys.len() == hash.len()))
}

/// Whether the hash has a default or compares by identity, which a map cannot say.
fn has_own_rules(hash: RHash) -> Result<bool> {
    static DEFAULT: LazyId = LazyId::new("default");
    static DEFAULT_PROC: LazyId = LazyId::new("default_proc");
    static BY_IDENTITY: LazyId = LazyId::new("compare_by_identity?");
    Ok(!hash.funcall::<_, _, Value>(*DEFAULT, ())?.is_nil()
        || hash.funcall(*DEFAULT_PROC, ())?
        || hash.funcall(*BY_IDENTITY, ())?)
}
