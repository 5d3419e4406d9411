//! Compares encoded values by what they hold.

use super::{Depth, Key, Keys, Reader, ShapeTable, Token};
use crate::Result;

/// Whether two encodings hold the same value, whatever their string kinds and use of shapes.
///
/// Order counts in maps, floats compare by their bits, and an empty list equals an empty map, since PHP has only one
/// empty array. Damaged bytes equal only the same bytes.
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
        (Token::List(0), Token::Map(keys)) | (Token::Map(keys), Token::List(0)) => keys.is_empty(),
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
        let same_key = match (a_keys.next(a)?, b_keys.next(b)?) {
            (None, None) => return Ok(true),
            (Some(Key::String(_, x)), Some(Key::String(_, y))) => x == y,
            (x, y) => x == y,
        };
        if !same_key || !same_value(a, b, depth)? {
            return Ok(false);
        }
    }
}
