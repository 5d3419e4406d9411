//! Values for people to look at: what JSON cannot hold becomes a string, and hides nothing else.

use crate::escape;
use larder::Result;
use larder::value::{Depth, Key, Reader, ShapeTable, StringKind, Token, Writer};

/// An encoded value, with its binary strings escaped and its infinities and NaNs spelt out.
pub fn value(encoded: &[u8]) -> Result<Vec<u8>> {
    let mut shapes = ShapeTable::new();
    let reader = &mut Reader::new(encoded, &mut shapes);
    started(reader.read()?, reader)
}

/// The same for one value inside another, whose first token `reader` has just given.
pub fn started<'a>(token: Token<'a>, reader: &mut Reader<'a, '_>) -> Result<Vec<u8>> {
    let mut writer = Writer::new();
    copy(token, reader, &mut writer, Depth::TOP)?;
    writer.finish().map(Vec::from)
}

fn copy_text(bytes: &[u8], out: &mut Writer) {
    let text = str::from_utf8(bytes).map_or_else(|_| escape::word(bytes), Into::into);
    out.string(StringKind::Utf8, text.as_bytes());
}

fn copy_next(count: usize, reader: &mut Reader, out: &mut Writer, depth: Depth) -> Result<()> {
    (0..count).try_for_each(|_| copy(reader.read()?, reader, out, depth.nested()?))
}

fn copy<'a>(
    token: Token<'a>,
    reader: &mut Reader<'a, '_>,
    out: &mut Writer,
    depth: Depth,
) -> Result<()> {
    match token {
        Token::Null => out.null(),
        Token::Bool(value) => out.bool(value),
        Token::Integer(n) => out.integer(n),
        Token::Float(value) if value.is_finite() => out.float(value),
        Token::Float(value) => copy_text(value.to_string().as_bytes(), out),
        Token::String(_, bytes) => copy_text(bytes, out),
        Token::List(len) => {
            out.list(len)?;
            copy_next(len, reader, out, depth)?;
        }
        Token::Map(mut keys) => {
            out.map(keys.len())?;
            while let Some(key) = keys.next(reader)? {
                match key {
                    Key::Integer(n) => out.integer(n),
                    Key::String(_, name) => copy_text(name, out),
                }
                copy_next(1, reader, out, depth)?;
            }
        }
        Token::Object(object) => {
            let (class, mut keys) = object.open()?;
            let names = std::iter::from_fn(|| keys.next(reader).transpose());
            let names = names.collect::<Result<Vec<_>>>()?;
            out.object(class, names.iter().copied())?;
            copy_next(names.len(), reader, out, depth)?;
        }
        Token::EnumCase(class, case) => out.enum_case(class, case),
        Token::SameObject(number) => out.same_object(number),
        Token::Foreign(language, bytes) => out.foreign(language, bytes),
    }
    Ok(())
}
