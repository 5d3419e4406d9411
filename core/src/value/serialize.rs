//! Encodes any [`Serialize`] value, in the forms that serde_json would choose.

use super::encoder::{Open, integer_too_large};
use super::{Encoder, Key, StringKind, as_integer, as_string};
use crate::{Error, ErrorKind, Result};
use serde::ser::{self, Serialize};

impl Encoder {
    /// Encodes a Rust value. Structs become maps that share a shape, and enums are tagged externally.
    pub fn encode<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<&[u8]> {
        self.start();
        value.serialize(Serializer(self))?;
        self.finish()
    }
}

/// Encodes a Rust value. An [`Encoder`] does so without allocating each time.
pub fn to_vec<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>> {
    Encoder::new().encode(value).map(Vec::from)
}

impl ser::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Error::new(ErrorKind::Value, message.to_string())
    }
}

struct Serializer<'e>(&'e mut Encoder);

struct Container<'e> {
    encoder: &'e mut Encoder,
    open: Open,
    /// The map of one key around an enum's variant.
    variant: Option<Open>,
    /// Encodes each key of a map, to see what it is.
    keys: Option<Box<Encoder>>,
}

impl<'e> Serializer<'e> {
    #[inline]
    fn container(self, variant: Option<&str>) -> Result<Container<'e>> {
        let mut tag = |name: &str| {
            let mut map = self.0.open()?;
            self.0.key(&mut map, Key::String(StringKind::Utf8, name.as_bytes())).map(|()| map)
        };
        let variant = variant.map(&mut tag).transpose()?;
        Ok(Container { open: self.0.open()?, encoder: self.0, variant, keys: None })
    }
}

macro_rules! integers {
    ($($method:ident $type:ty)*) => {$(
        #[inline]
        fn $method(self, n: $type) -> Result<()> {
            self.serialize_i64(n.try_into().map_err(|_| integer_too_large(n))?)
        }
    )*};
}

impl<'e> ser::Serializer for Serializer<'e> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Container<'e>;
    type SerializeTuple = Container<'e>;
    type SerializeTupleStruct = Container<'e>;
    type SerializeTupleVariant = Container<'e>;
    type SerializeMap = Container<'e>;
    type SerializeStruct = Container<'e>;
    type SerializeStructVariant = Container<'e>;

    integers!(serialize_i8 i8 serialize_i16 i16 serialize_i32 i32 serialize_i128 i128);
    integers!(serialize_u8 u8 serialize_u16 u16 serialize_u32 u32 serialize_u64 u64);
    integers!(serialize_u128 u128);

    #[inline]
    fn serialize_i64(self, n: i64) -> Result<()> {
        self.0.scalars.integer(n);
        Ok(())
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<()> {
        self.0.scalars.bool(value);
        Ok(())
    }

    fn serialize_f32(self, value: f32) -> Result<()> {
        self.serialize_f64(value.into())
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<()> {
        self.0.scalars.float(value);
        Ok(())
    }

    fn serialize_char(self, letter: char) -> Result<()> {
        self.serialize_str(letter.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Result<()> {
        self.0.scalars.string(StringKind::Utf8, text.as_bytes());
        Ok(())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<()> {
        self.0.scalars.string(StringKind::Binary, bytes);
        Ok(())
    }

    #[inline]
    fn serialize_unit(self) -> Result<()> {
        self.0.scalars.null();
        Ok(())
    }

    fn serialize_none(self) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<()> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<()> {
        let mut map = self.container(None)?;
        map.field(variant, value)?;
        map.end_map()
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Container<'e>> {
        self.container(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Container<'e>> {
        self.container(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Container<'e>> {
        self.container(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Container<'e>> {
        self.container(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Container<'e>> {
        self.container(None)
    }

    #[inline]
    fn serialize_struct(self, _: &str, _: usize) -> Result<Container<'e>> {
        self.container(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Container<'e>> {
        self.container(Some(variant))
    }
}

impl Container<'_> {
    #[inline]
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.open.len += 1;
        value.serialize(Serializer(self.encoder))
    }

    #[inline]
    fn field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<()> {
        self.encoder.key(&mut self.open, Key::String(StringKind::Utf8, name.as_bytes()))?;
        value.serialize(Serializer(self.encoder))
    }

    #[inline]
    fn end_list(self) -> Result<()> {
        self.encoder.close_list(self.open);
        self.variant.map_or(Ok(()), |map| self.encoder.close_map(map))
    }

    #[inline]
    fn end_map(self) -> Result<()> {
        self.encoder.close_map(self.open)?;
        self.variant.map_or(Ok(()), |map| self.encoder.close_map(map))
    }
}

macro_rules! containers {
    ($($trait:ident $method:ident($($name:ident)?) => $add:ident, $end:ident;)*) => {$(
        impl ser::$trait for Container<'_> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &str,)? value: &T) -> Result<()> {
                self.$add($($name,)? value)
            }

            #[inline]
            fn end(self) -> Result<()> {
                self.$end()
            }
        }
    )*};
}

containers! {
    SerializeSeq serialize_element() => item, end_list;
    SerializeTuple serialize_element() => item, end_list;
    SerializeTupleStruct serialize_field() => item, end_list;
    SerializeTupleVariant serialize_field() => item, end_list;
    SerializeStruct serialize_field(name) => field, end_map;
    SerializeStructVariant serialize_field(name) => field, end_map;
}

impl ser::SerializeMap for Container<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        let encoded = self.keys.get_or_insert_default().encode(key)?;
        let key = match (as_string(encoded), as_integer(encoded)) {
            (Some((kind, bytes)), _) => Key::String(kind, bytes),
            (_, Some(n)) => Key::Integer(n),
            _ => return Err(ser::Error::custom("a map's keys must be strings or integers")),
        };
        self.encoder.key(&mut self.open, key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        value.serialize(Serializer(self.encoder))
    }

    fn end(self) -> Result<()> {
        self.end_map()
    }
}
