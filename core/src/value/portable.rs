//! The values that mean the same in every language.

use super::{Depth, Keys, Language, Reader, ShapeTable, Token};
use crate::{Error, ErrorKind, Result};

/// A [`Token`] that is not one language's own.
#[derive(Clone, Copy)]
pub(super) enum Portable<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    String(&'a [u8]),
    List(usize),
    Map(Keys<'a>),
}

impl<'a> Portable<'a> {
    /// PHP's `stdClass` has no behaviour to lose, so it counts as a map.
    #[inline(always)]
    pub fn of(token: Token<'a>) -> Result<Self> {
        Ok(match token {
            Token::Null => Self::Null,
            Token::Bool(value) => Self::Bool(value),
            Token::Integer(n) => Self::Integer(n),
            Token::Float(value) => Self::Float(value),
            Token::String(_, bytes) => Self::String(bytes),
            Token::List(len) => Self::List(len),
            Token::Map(keys) => Self::Map(keys),
            Token::Object(object) => match object.open()? {
                (b"stdClass", keys) => Self::Map(keys),
                (class, _) => return Err(php_class("object", class)),
            },
            Token::EnumCase(class, _) => return Err(php_class("enum", class)),
            Token::SameObject(_) => return Err(foreign("one PHP object twice", "PHP")),
            Token::Foreign(Language::Php, _) => return Err(foreign("serialized data", "PHP")),
            Token::Foreign(Language::Ruby, _) => return Err(foreign("marshalled data", "Ruby")),
        })
    }
}

/// Whether `encoded` is sound, and holds something that only PHP or only Ruby can read.
pub fn is_foreign(encoded: &[u8]) -> bool {
    let mut shapes = ShapeTable::new();
    Reader::new(encoded, &mut shapes).skip(Depth::TOP).is_ok()
        && super::from_slice::<serde::de::IgnoredAny>(encoded).is_err()
}

#[cold]
fn php_class(kind: &str, class: &[u8]) -> Error {
    foreign(&format!("a PHP {kind} of class {}", String::from_utf8_lossy(class)), "PHP")
}

#[cold]
fn foreign(what: &str, language: &str) -> Error {
    let message = format!(
        "the value holds {what}, which only {language} can read; to share it, store only null, \
         booleans, numbers, strings, lists and maps"
    );
    Error::new(ErrorKind::Value, message)
}
