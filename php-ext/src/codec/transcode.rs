//! Rewrites an encoded value as the text that `serialize` would have given.
//!
//! When a class has gone or changed since its objects were stored, `unserialize` then reacts in its own way:
//! `unserialize_callback_func`, incomplete objects, new hooks, changed visibility, warnings.

use std::fmt::Arguments;
use std::io::Write;

use larder::value::{Depth, Key, Keys, Language, Reader, ShapeTable, Token};

use crate::zend::Held;

/// The text, ending with a NUL; or none if the bytes are damaged or not PHP's.
pub fn to_serialized(encoded: &[u8], shapes: &mut ShapeTable) -> Option<Held<Vec<u8>>> {
    let mut transcoder = Transcoder {
        reader: Reader::new(encoded, shapes),
        text: Vec::new(),
        values: 0,
        objects: Vec::new(),
    };
    transcoder.value(Depth::TOP)?;
    transcoder.reader.finish().ok()?;
    transcoder.text.push(0);
    Some(Held::new(transcoder.text))
}

struct Transcoder<'a, 't> {
    reader: Reader<'a, 't>,
    text: Vec<u8>,
    /// `serialize` refers to an object by its place among all values, counting from 1.
    values: usize,
    objects: Vec<usize>,
}

impl<'a> Transcoder<'a, '_> {
    fn value(&mut self, depth: Depth) -> Option<()> {
        self.values += 1;
        match self.reader.read().ok()? {
            Token::Null => self.print(format_args!("N;")),
            Token::Bool(value) => self.print(format_args!("b:{};", u8::from(value))),
            Token::Integer(n) => self.key(Key::Integer(n)),
            Token::Float(value) if value.is_nan() => self.print(format_args!("d:NAN;")),
            Token::Float(value) if value.is_infinite() => {
                self.print(format_args!("d:{}INF;", if value < 0.0 { "-" } else { "" }))
            }
            Token::Float(value) => self.print(format_args!("d:{value:e};")),
            Token::String(kind, bytes) => self.key(Key::String(kind, bytes)),
            Token::List(len) => {
                let depth = depth.nested().ok()?;
                self.print(format_args!("a:{len}:{{"))?;
                for index in 0..len {
                    self.key(Key::Integer(index as i64))?;
                    self.value(depth)?;
                }
                self.print(format_args!("}}"))
            }
            Token::Map(keys) => {
                self.print(format_args!("a"))?;
                self.pairs(keys, depth)
            }
            Token::Object(object) => {
                let (class, keys) = object.open().ok()?;
                self.objects.push(self.values);
                self.quoted('O', class)?;
                self.pairs(keys, depth)
            }
            Token::EnumCase(class, case) => {
                self.objects.push(self.values);
                self.quoted('E', &[class, case].join(&b':'))?;
                self.print(format_args!(";"))
            }
            Token::SameObject(number) => {
                let place = *self.objects.get(number)?;
                self.print(format_args!("r:{place};"))
            }
            // A field of a list's record. Its references count from its own start, so it cannot be moved if it has any.
            Token::Foreign(Language::Php, [text @ .., 0])
                if !text
                    .windows(3)
                    .any(|part| matches!(part, [b';' | b'{', b'r' | b'R', b':'])) =>
            {
                self.text.write_all(text).ok()
            }
            Token::Foreign(..) => None,
        }
    }

    fn pairs(&mut self, mut keys: Keys<'a>, depth: Depth) -> Option<()> {
        let depth = depth.nested().ok()?;
        self.print(format_args!(":{}:{{", keys.len()))?;
        while let Some(key) = keys.next(&mut self.reader).ok()? {
            self.key(key)?;
            self.value(depth)?;
        }
        self.print(format_args!("}}"))
    }

    fn key(&mut self, key: Key) -> Option<()> {
        match key {
            Key::Integer(n) => self.print(format_args!("i:{n}"))?,
            Key::String(_, bytes) => self.quoted('s', bytes)?,
        }
        self.print(format_args!(";"))
    }

    fn quoted(&mut self, kind: char, bytes: &[u8]) -> Option<()> {
        self.print(format_args!("{kind}:{}:\"", bytes.len()))?;
        self.text.extend_from_slice(bytes);
        self.print(format_args!("\""))
    }

    fn print(&mut self, text: Arguments) -> Option<()> {
        self.text.write_fmt(text).ok()
    }
}
