//! Shows a command's reply as redis-cli does: numbered on a terminal, and bare in a pipe.

use crate::escape;
use crate::failure::Outcome;
use crate::keys::Key;
use crate::output::Output;
use larder::structures::{Value, float_text};
use serde::{Serialize, Serializer};
use std::io::{self, Write};

pub fn show(value: Value, output: &mut Output) -> Outcome {
    if output.wants_json {
        return output.json(&Json(value));
    }
    Ok(match value {
        _ if output.is_terminal => numbered(value, 0, output),
        Value::Bulk(text) => output.write_all(text).and_then(|()| output.write_all(b"\n")),
        _ => bare(value, output),
    }?)
}

/// One item a line, so an item that spans lines is quoted.
fn bare(value: Value, output: &mut Output) -> io::Result<()> {
    match value {
        Value::Nil | Value::NilArray => Ok(()),
        Value::Integer(integer) => write!(output, "{integer}"),
        Value::Float(float) => output.write_all(float_text(float).as_bytes()),
        Value::Bulk(text) => output.write_all(escape::word(text).as_bytes()),
        Value::Status(text) | Value::Error(text) => {
            output.write_all(escape::word(text.as_bytes()).as_bytes())
        }
        Value::Array(mut items) => return items.try_for_each(|item| bare(item, output)),
    }?;
    output.write_all(b"\n")
}

fn numbered(value: Value, indent: usize, output: &mut Output) -> io::Result<()> {
    match value {
        Value::Nil | Value::NilArray => writeln!(output, "(nil)"),
        Value::Integer(integer) => writeln!(output, "(integer) {integer}"),
        Value::Float(float) => writeln!(output, "\"{}\"", &*float_text(float)),
        Value::Status(text) => writeln!(output, "{}", escape::word(text.as_bytes())),
        Value::Error(text) => writeln!(output, "(error) {}", escape::word(text.as_bytes())),
        Value::Bulk(text) => match escape::word(text) {
            plain if plain.as_bytes() == text => writeln!(output, "\"{plain}\""),
            quoted => writeln!(output, "{quoted}"),
        },
        Value::Array(items) if items.len() == 0 => writeln!(output, "(empty array)"),
        Value::Array(items) => {
            let width = items.len().to_string().len();
            (1..).zip(items).try_for_each(|(number, item)| {
                let margin = if number == 1 { 0 } else { indent };
                write!(output, "{:margin$}{number:width$}) ", "")?;
                numbered(item, indent + width + 2, output)
            })
        }
    }
}

struct Json<'r>(Value<'r>);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Nil | Value::NilArray => serializer.serialize_unit(),
            Value::Integer(integer) => serializer.serialize_i64(integer),
            Value::Float(float) => serializer.serialize_str(&float_text(float)),
            Value::Status(text) => serializer.serialize_str(text),
            Value::Error(text) => serializer.collect_map([("error", text)]),
            Value::Bulk(text) => Key::from(text).serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.map(Json)),
        }
    }
}
