//! The encoding as JSON. What JSON cannot hold is an error, never a substitute.

use super::portable::Portable;
use super::{Depth, Key, Reader, ShapeTable, Token};
use crate::{Error, ErrorKind};
use serde::ser::{self, Serialize, SerializeMap, SerializeSeq, Serializer};
use std::cell::RefCell;

/// An encoded value that serializes as what it holds, for use inside a larger JSON document.
///
/// Integer keys become strings. A string that is not UTF-8, an infinite float, NaN and another
/// language's own value are errors.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a>(pub &'a [u8]);

/// Appends an encoded value to `output` as compact JSON, or leaves `output` as it was. See [`Json`].
pub fn write_json(encoded: &[u8], output: &mut Vec<u8>) -> Result<(), Error> {
    let start = output.len();
    serde_json::to_writer(&mut *output, &Json(encoded)).map_err(|cause| {
        output.truncate(start);
        Error::new(ErrorKind::Value, cause.to_string())
    })
}

/// An encoded value as compact JSON. See [`Json`].
pub fn to_json(encoded: &[u8]) -> Result<String, Error> {
    serde_json::to_string(&Json(encoded))
        .map_err(|cause| Error::new(ErrorKind::Value, cause.to_string()))
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut shapes = ShapeTable::new();
        let mut reader = Reader::new(self.0, &mut shapes);
        let written = Next(&RefCell::new(&mut reader), Depth::TOP).serialize(serializer)?;
        passed(reader.finish()).map(|()| written)
    }
}

struct Next<'c, 'r, 'a, 't>(&'c RefCell<&'r mut Reader<'a, 't>>, Depth);

impl Serialize for Next<'_, '_, '_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let token = passed(self.0.borrow_mut().read())?;
        self.write(token, serializer)
    }
}

impl<'a> Next<'_, '_, 'a, '_> {
    #[inline(always)]
    fn write<S: Serializer>(&self, token: Token<'a>, serializer: S) -> Result<S::Ok, S::Error> {
        let inner = || passed(self.1.nested()).map(|depth| Next(self.0, depth));
        match passed(Portable::of(token))? {
            Portable::Null => serializer.serialize_unit(),
            Portable::Bool(value) => serializer.serialize_bool(value),
            Portable::Integer(n) => serializer.serialize_i64(n),
            Portable::Float(value) if value.is_finite() => serializer.serialize_f64(value),
            Portable::Float(value) => Err(not_json(&format!("the float {value}"))),
            Portable::String(bytes) => serializer.serialize_str(text(bytes)?),
            Portable::List(len) => {
                let (item, mut list) = (inner()?, serializer.serialize_seq(Some(len))?);
                (0..len).try_for_each(|_| list.serialize_element(&item))?;
                list.end()
            }
            Portable::Map(mut keys) => {
                let (item, mut map) = (inner()?, serializer.serialize_map(Some(keys.len()))?);
                loop {
                    let key = passed(keys.next(&mut self.0.borrow_mut()))?;
                    match key {
                        Some(Key::Integer(n)) => map.serialize_entry(&n, &item)?,
                        Some(Key::String(_, name)) => map.serialize_entry(text(name)?, &item)?,
                        None => return map.end(),
                    }
                }
            }
        }
    }
}

#[inline]
fn passed<T, E: ser::Error>(result: Result<T, Error>) -> Result<T, E> {
    result.map_err(E::custom)
}

#[inline]
fn text<E: ser::Error>(bytes: &[u8]) -> Result<&str, E> {
    str::from_utf8(bytes).map_err(|_| not_json("a binary string (one that is not UTF-8)"))
}

#[cold]
fn not_json<E: ser::Error>(what: &str) -> E {
    E::custom(format_args!("the value holds {what}, which JSON cannot; read it another way"))
}
