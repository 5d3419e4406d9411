//! JSON into the encoding. Keys keep their order, and `1` and `1.0` stay apart.

use super::encoder::{Open, integer_too_large};
use super::{Encoder, Key, StringKind};
use crate::{Error, ErrorKind};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use std::fmt;

impl Encoder {
    /// Encodes one JSON value. An integer beyond 64 bits and a repeated key are errors.
    pub fn encode_json(&mut self, json: &[u8]) -> Result<&[u8], Error> {
        self.start();
        let mut parser = serde_json::Deserializer::from_slice(json);
        // `Depth` bounds the recursion instead, at the limit that every language shares.
        parser.disable_recursion_limit();
        let mut transcoder = Transcoder { encoder: self, saw_huge_float: false, refusal: None };
        if let Err(cause) = transcoder.deserialize(&mut parser).and_then(|()| parser.end()) {
            let invalid = || Error::new(ErrorKind::Value, format!("invalid JSON: {cause}"));
            return Err(transcoder.refusal.unwrap_or_else(invalid));
        }
        if transcoder.saw_huge_float {
            refuse_huge_integers(json)?;
        }
        self.finish()
    }
}

/// Encodes one JSON value. An [`Encoder`] does so without allocating each time.
pub fn from_json(json: &[u8]) -> Result<Vec<u8>, Error> {
    Encoder::new().encode_json(json).map(Vec::from)
}

/// serde_json rounds an integer beyond 64 bits to a float, and only the text tells the two apart.
#[cold]
fn refuse_huge_integers(json: &[u8]) -> Result<(), Error> {
    let (mut in_string, mut escaped) = (false, false);
    let ends_number = |byte: &u8| {
        in_string ^= *byte == b'"' && !escaped;
        escaped = *byte == b'\\' && !escaped;
        in_string || !b"0123456789+-.eE".contains(byte)
    };
    for number in json.split(ends_number).map(String::from_utf8_lossy) {
        if !number.is_empty() && !number.contains(['.', 'e', 'E']) && number.parse::<i64>().is_err()
        {
            return Err(integer_too_large(number));
        }
    }
    Ok(())
}

struct Transcoder<'e> {
    encoder: &'e mut Encoder,
    saw_huge_float: bool,
    /// Why valid JSON was refused. serde_json would keep only the message.
    refusal: Option<Error>,
}

impl Transcoder<'_> {
    #[inline]
    fn checked<T, E: de::Error>(
        &mut self,
        step: impl FnOnce(&mut Encoder) -> Result<T, Error>,
    ) -> Result<T, E> {
        step(self.encoder).map_err(|error| E::custom(self.refusal.insert(error)))
    }
}

impl<'a> DeserializeSeed<'a> for &mut Transcoder<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for &mut Transcoder<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.encoder.scalars.null();
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.encoder.scalars.bool(value);
        Ok(())
    }

    fn visit_i64<E>(self, n: i64) -> Result<(), E> {
        self.encoder.scalars.integer(n);
        Ok(())
    }

    fn visit_u64<E: de::Error>(self, n: u64) -> Result<(), E> {
        let n = self.checked(|_| n.try_into().map_err(|_| integer_too_large(n)))?;
        self.visit_i64(n)
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.saw_huge_float |= value.abs() >= i64::MAX as f64;
        self.encoder.scalars.float(value);
        Ok(())
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.encoder.scalars.string(StringKind::Utf8, text.as_bytes());
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
        let mut list = self.checked(Encoder::open)?;
        while items.next_element_seed(&mut *self)?.is_some() {
            list.len += 1;
        }
        self.encoder.close_list(list);
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut pairs: A) -> Result<(), A::Error> {
        let mut map = self.checked(Encoder::open)?;
        while pairs.next_key_seed(KeyOf(&mut map, self))?.is_some() {
            pairs.next_value_seed(&mut *self)?;
        }
        self.checked(|encoder| encoder.close_map(map))
    }
}

struct KeyOf<'m, 'e>(&'m mut Open, &'m mut Transcoder<'e>);

impl<'a> DeserializeSeed<'a> for KeyOf<'_, '_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_str(self)
    }
}

impl Visitor<'_> for KeyOf<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<(), E> {
        let key = Key::String(StringKind::Utf8, name.as_bytes());
        self.1.checked(|encoder| encoder.key(self.0, key))
    }
}
