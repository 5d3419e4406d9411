//! Decodes into any [`Deserialize`] type, straight from the encoded bytes.

use super::portable::Portable;
use super::{Depth, Key, Keys, Reader, ShapeTable};
use crate::{Error, ErrorKind, Result};
use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Visitor};
use serde::forward_to_deserialize_any;

/// Decodes a value. Strings and bytes may borrow from `encoded`.
pub fn from_slice<'a, T: Deserialize<'a>>(encoded: &'a [u8]) -> Result<T> {
    let mut shapes = ShapeTable::new();
    let mut reader = Reader::new(encoded, &mut shapes);
    let value = T::deserialize(Deserializer::next(&mut reader, Depth::TOP)?)?;
    reader.finish().map(|()| value)
}

impl de::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Error::new(ErrorKind::Value, format!("the value does not suit the Rust type: {message}"))
    }
}

/// A value whose first token has been read.
struct Deserializer<'r, 'a, 't> {
    token: Portable<'a>,
    reader: &'r mut Reader<'a, 't>,
    depth: Depth,
}

impl<'r, 'a, 't> Deserializer<'r, 'a, 't> {
    #[inline]
    fn next(reader: &'r mut Reader<'a, 't>, depth: Depth) -> Result<Self> {
        Ok(Self { token: Portable::of(reader.read()?)?, reader, depth })
    }

    #[inline]
    fn items<T>(
        self,
        len: usize,
        keys: Option<Keys<'a>>,
        visit: impl FnOnce(&mut Items<'r, 'a, 't>) -> Result<T>,
    ) -> Result<T> {
        let depth = self.depth.nested()?;
        let mut items = Items { reader: self.reader, depth, keys, len, taken: 0 };
        let value = visit(&mut items)?;
        if items.taken < len {
            return Err(de::Error::invalid_length(len, &"fewer items"));
        }
        Ok(value)
    }
}

#[inline]
fn visit_string<'a, V: Visitor<'a>>(bytes: &'a [u8], visitor: V) -> Result<V::Value> {
    match str::from_utf8(bytes) {
        Ok(text) => visitor.visit_borrowed_str(text),
        Err(_) => visitor.visit_borrowed_bytes(bytes),
    }
}

impl<'a> de::Deserializer<'a> for Deserializer<'_, 'a, '_> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.token {
            Portable::Null => visitor.visit_unit(),
            Portable::Bool(value) => visitor.visit_bool(value),
            Portable::Integer(n) => visitor.visit_i64(n),
            Portable::Float(value) => visitor.visit_f64(value),
            Portable::String(bytes) => visit_string(bytes, visitor),
            Portable::List(len) => self.items(len, None, |items| visitor.visit_seq(items)),
            Portable::Map(keys) => {
                self.items(keys.len(), Some(keys), |items| visitor.visit_map(items))
            }
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.token {
            Portable::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.token {
            Portable::String(bytes) => visitor.visit_borrowed_bytes(bytes),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    /// PHP writes a list for any array whose keys are 0, 1, 2…, and so for an empty one.
    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.token {
            Portable::List(len) => self.items(len, None, |items| visitor.visit_map(items)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.token {
            Portable::List(0) => self.deserialize_map(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        match self.token {
            Portable::String(bytes) => visit_unit_variant(bytes, visitor),
            Portable::Map(keys) => self.items(keys.len(), Some(keys), |items| {
                visitor.visit_enum(MapAccessDeserializer::new(items))
            }),
            _ => self.deserialize_any(visitor),
        }
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string unit unit_struct seq
        tuple tuple_struct identifier ignored_any
    }
}

fn visit_unit_variant<'a, V: Visitor<'a>>(bytes: &'a [u8], visitor: V) -> Result<V::Value> {
    let name = str::from_utf8(bytes).map_err(<Error as de::Error>::custom)?;
    visitor.visit_enum(BorrowedStrDeserializer::new(name))
}

struct Items<'r, 'a, 't> {
    reader: &'r mut Reader<'a, 't>,
    depth: Depth,
    keys: Option<Keys<'a>>,
    len: usize,
    taken: usize,
}

impl<'a> de::SeqAccess<'a> for Items<'_, 'a, '_> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        (self.taken < self.len).then(|| de::MapAccess::next_value_seed(self, seed)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.len - self.taken)
    }
}

impl<'a> de::MapAccess<'a> for Items<'_, 'a, '_> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let key = match &mut self.keys {
            Some(keys) => keys.next(self.reader)?,
            None => (self.taken < self.len).then_some(Key::Integer(self.taken as i64)),
        };
        key.map(|key| seed.deserialize(KeyDeserializer(key))).transpose()
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value> {
        self.taken += 1;
        seed.deserialize(Deserializer::next(self.reader, self.depth)?)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.len - self.taken)
    }
}

/// PHP turns the key `"12"` into 12 and JSON does the reverse, so either form serves for both.
struct KeyDeserializer<'a>(Key<'a>);

macro_rules! forward_keys {
    ($target:ident: $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'a> de::Deserializer<'a> for KeyDeserializer<'a> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Key::Integer(n) => visitor.visit_i64(n),
            Key::String(_, bytes) => visit_string(bytes, visitor),
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Key::Integer(n) => visitor.visit_string(n.to_string()),
            Key::String(_, bytes) => visit_string(bytes, visitor),
        }
    }

    fn deserialize_i64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if let Key::String(_, bytes) = self.0
            && let Ok(Ok(n)) = str::from_utf8(bytes).map(str::parse)
        {
            return visitor.visit_i64(n);
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        match self.0 {
            Key::String(_, bytes) => visit_unit_variant(bytes, visitor),
            Key::Integer(_) => self.deserialize_any(visitor),
        }
    }

    forward_keys!(deserialize_str: deserialize_string deserialize_char deserialize_identifier);
    forward_keys!(deserialize_i64: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i128);
    forward_keys!(deserialize_i64: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward_keys!(deserialize_i64: deserialize_u128);
    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool f32 f64 bytes byte_buf option unit unit_struct seq tuple tuple_struct map struct
        ignored_any
    }
}
