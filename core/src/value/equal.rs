//! Compares encoded values by what they hold.

use super::{Depth, Key, Keys, Reader, ShapeTable, Token};
use crate::Result;

/// Whether two encodings hold the same value, whatever their string kinds and use of shapes.
///
/// Order counts in maps, and floats compare by their bits. PHP and JSON cannot tell the key `7` from `"7"`, nor PHP a
/// list from a map whose keys count up from 0, so those are equal. Damaged bytes equal only the same bytes.
pub fn equal(a: &[u8], b: &[u8]) -> bool {
    if a == b {
        return true;
    }
    let (mut a_shapes, mut b_shapes) = (ShapeTable::new(), ShapeTable::new());
    let (mut a, mut b) = (Reader::new(a, &mut a_shapes), Reader::new(b, &mut b_shapes));
    same_value(&mut a, &mut b, Depth::TOP).unwrap_or(false)
        && a.finish().is_ok()
        && b.finish().is_ok()
}

fn same_value<'a>(a: &mut Reader<'a, '_>, b: &mut Reader<'a, '_>, depth: Depth) -> Result<bool> {
    Ok(match (a.read()?, b.read()?) {
        (Token::Float(x), Token::Float(y)) => x.to_bits() == y.to_bits(),
        (Token::String(_, x), Token::String(_, y)) => x == y,
        (Token::List(len), Token::Map(keys)) => same_items(a, len, b, keys, depth.nested()?)?,
        (Token::Map(keys), Token::List(len)) => same_items(b, len, a, keys, depth.nested()?)?,
        (Token::List(len), Token::List(other_len)) if len == other_len => {
            let inner = depth.nested()?;
            for _ in 0..len {
                if !same_value(a, b, inner)? {
                    return Ok(false);
                }
            }
            true
        }
        (Token::Map(x), Token::Map(y)) => same_pairs(a, x, b, y, depth.nested()?)?,
        (Token::Object(x), Token::Object(y)) => {
            let ((x_class, x), (y_class, y)) = (x.open()?, y.open()?);
            x_class == y_class && same_pairs(a, x, b, y, depth.nested()?)?
        }
        (x, y) => x == y,
    })
}

fn same_pairs<'a>(
    a: &mut Reader<'a, '_>,
    mut a_keys: Keys<'a>,
    b: &mut Reader<'a, '_>,
    mut b_keys: Keys<'a>,
    depth: Depth,
) -> Result<bool> {
    loop {
        match (a_keys.next(a)?, b_keys.next(b)?) {
            (Some(x), Some(y)) if same_key(x, y) && same_value(a, b, depth)? => {}
            (x, y) => return Ok(x.or(y).is_none()),
        }
    }
}

fn same_items<'a>(
    list: &mut Reader<'a, '_>,
    len: usize,
    map: &mut Reader<'a, '_>,
    mut keys: Keys<'a>,
    depth: Depth,
) -> Result<bool> {
    for index in 0..len as i64 {
        let is_next = keys.next(map)?.is_some_and(|key| same_key(key, Key::Integer(index)));
        if !is_next || !same_value(list, map, depth)? {
            return Ok(false);
        }
    }
    Ok(keys.is_empty())
}

fn same_key(a: Key, b: Key) -> bool {
    match (a, b) {
        (Key::Integer(x), Key::Integer(y)) => x == y,
        (Key::String(_, x), Key::String(_, y)) => x == y,
        (Key::Integer(n), Key::String(_, text)) | (Key::String(_, text), Key::Integer(n)) => {
            itoa::Buffer::new().format(n).as_bytes() == text
        }
    }
}
