//! `Larder::Lists`: the native parts of `Larder::RecordList` and `Larder::Query`.

mod creation;
mod list;
mod plan;

use crate::Result;
use crate::error::OrRaise;
use crate::value::{decode, encode_record, with_scratch};
use larder::value::Writer;
use larder::{Error, ErrorKind};
use magnus::{Module, RModule, Ruby, Value};

/// A record, an id or an operand, encoded.
fn encoded(ruby: &Ruby, value: Value) -> Result<Vec<u8>> {
    with_scratch(ruby, |scratch| encode_record(ruby, value, &mut scratch.writer).map(Vec::from))
}

/// Decodes what `write` has the engine write.
fn answer(
    ruby: &Ruby,
    write: impl for<'w> FnOnce(&'w mut Writer) -> Result<Option<&'w [u8]>>,
) -> Result<Option<Value>> {
    with_scratch(ruby, |scratch| {
        let Some(encoded) = write(&mut scratch.writer)? else { return Ok(None) };
        let unreadable = || {
            let message = "a record holds an object whose class is not loaded, or has gone or changed; \
                 require it, or create the list again";
            Error::new(ErrorKind::Value, message)
        };
        decode(ruby, encoded, &mut scratch.shapes)?.ok_or_else(unreadable).map(Some).or_raise(ruby)
    })
}

pub fn define(ruby: &Ruby, larder: RModule) -> Result<()> {
    let module = larder.define_module("Lists")?;
    plan::define(ruby, module)?;
    list::define(ruby, module)?;
    creation::define(ruby, module)
}
