//! Redis's error texts, which clients match on.

use crate::{Error, ErrorKind};
use std::fmt::Display;

#[cold]
pub fn with_code(text: impl Into<String>) -> Error {
    Error::new(ErrorKind::Command, text)
}

#[cold]
pub fn refusal(text: impl Display) -> Error {
    with_code(format!("ERR {text}"))
}

#[cold]
pub fn syntax() -> Error {
    refusal("syntax error")
}

#[cold]
pub fn wrong_type() -> Error {
    with_code("WRONGTYPE Operation against a key holding the wrong kind of value")
}

#[cold]
pub fn wrong_arity(command: &str) -> Error {
    refusal(format_args!("wrong number of arguments for '{command}' command"))
}

#[cold]
pub fn too_long() -> Error {
    refusal("string exceeds maximum allowed size (proto-max-bulk-len)")
}

/// An argument, made safe to show in a message.
pub fn quoted(argument: &[u8]) -> String {
    String::from_utf8_lossy(&argument[..argument.len().min(128)]).replace(char::is_control, " ")
}

pub fn ensure(holds: bool, otherwise: &str) -> crate::Result<()> {
    if holds { Ok(()) } else { Err(refusal(otherwise)) }
}

pub fn ensure_syntax(holds: bool) -> crate::Result<()> {
    if holds { Ok(()) } else { Err(syntax()) }
}
