//! Encodes plain values directly, and hands the rest to Marshal.

use super::{MARSHAL, Plain, bytes, is_stack_short};
use crate::Result;
use larder::Encoded;
use larder::value::{Depth, Head, Language, MAX_SHAPE_KEYS, StringKind, Writer};
use magnus::r_hash::ForEach;
use magnus::value::{LazyId, ReprValue};
use magnus::{RArray, RHash, RString, Ruby, Value};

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
        let plain = Plain::of(value);
        if let Plain::String(kind, string) = plain {
            return Ok(Self::String(kind, string));
        }
        writer.reset(limit);
        let is_plain = Encoder { ruby, writer }.value(plain, Depth::TOP)?;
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
        self.lend(|encoded| [encoded.head, encoded.tail].concat())
    }
}

fn marshal(ruby: &Ruby, value: Value) -> Result<RString> {
    static DUMP: LazyId = LazyId::new("dump");
    ruby.get_inner(&MARSHAL).funcall(*DUMP, (value,))
}

/// Each method answers whether the value was plain, and has been written.
struct Encoder<'a> {
    ruby: &'a Ruby,
    writer: &'a mut Writer,
}

impl Encoder<'_> {
    #[inline(always)]
    fn value(&mut self, plain: Plain, depth: Depth) -> Result<bool> {
        match plain {
            Plain::Nil => self.writer.null(),
            Plain::Bool(value) => self.writer.bool(value),
            Plain::Integer(n) => self.writer.integer(n),
            Plain::Float(value) => self.writer.float(value),
            // SAFETY: the writer does not call Ruby.
            Plain::String(kind, string) => self.writer.string(kind, unsafe { bytes(string) }),
            Plain::Array(array) => return self.array(array, depth),
            Plain::Hash(hash) => return self.hash(hash, depth),
            Plain::Other => return Ok(false),
        }
        Ok(true)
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
            if !self.value(Plain::of(item), inner)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn hash(&mut self, hash: RHash, depth: Depth) -> Result<bool> {
        let Some(inner) = self.nested(depth) else { return Ok(false) };
        if has_own_rules(hash)? {
            return Ok(false);
        }
        let len = hash.len();
        let is_shaped = depth != Depth::TOP && len <= MAX_SHAPE_KEYS;
        if !(if is_shaped { self.shape(hash)? } else { self.writer.map(len).is_ok() }) {
            return Ok(false);
        }
        let mut written = 0;
        hash.foreach(|key: Value, value: Value| {
            if !((is_shaped || self.key(key)) && self.value(Plain::of(value), inner)?) {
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

    #[inline(never)]
    fn shape(&mut self, hash: RHash) -> Result<bool> {
        let mut keys = Vec::with_capacity(hash.len());
        hash.foreach(|key: Value, _: Value| match Plain::of(key) {
            // A hash's keys are frozen, and this walk neither runs Ruby code nor allocates.
            key @ (Plain::String(..) | Plain::Integer(_)) => {
                // SAFETY: as above, until the writer has copied them.
                keys.extend(unsafe { key.as_key() });
                Ok(ForEach::Continue)
            }
            _ => Ok(ForEach::Stop),
        })?;
        Ok(keys.len() == hash.len() && self.writer.shaped_map(keys).is_ok())
    }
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
