//! What an update makes of a record.

use super::cell::{Cell, Detached, Fields, Name, Output, Record, Value};
use super::chunk::Row;
use super::invalid;
use crate::Result;
use crate::value::Key;
use rapidhash::RapidHashMap;

/// Writes the record with its top-level fields replaced or added. Old keys keep their order and kind.
pub fn write<'a>(record: &Row<'a>, changes: Cell<'a>, out: &mut Output) -> Result<()> {
    let (mut old, mut new) = match (record.cell(0)?.value()?, changes.value()?) {
        (Value::Map(old), Value::Map(new)) => (old, new),
        // PHP has one empty array, which is encoded as a list.
        (Value::Map(_), Value::List(items)) if items.0.is_empty() => return record.write(out),
        (old @ Value::List(items), new @ Value::Map(_)) if !items.0.is_empty() => {
            return Err(mismatch(old, new));
        }
        (Value::Opaque, Value::Map(_) | Value::List(_)) => {
            return Err(invalid(
                "the record is an object whose fields a list cannot see, so none can be changed; \
                 make records of plain maps or plain objects",
            ));
        }
        (old @ Value::Map(_), new) => return Err(mismatch(old, new)),
        _ => return out.cell(changes, &Detached),
    };
    let (mut keys, mut cells) = (old.fields.bytes.to_vec(), Vec::new());
    let mut places: RapidHashMap<Name, usize> = RapidHashMap::default();
    for name in old.fields.names() {
        places.entry(name).or_insert(cells.len());
        cells.push(old.children.next(record)?);
    }
    for (name, key) in new.fields.names().zip(new.fields.keys()) {
        let cell = new.children.next(&Detached)?;
        match places.get(&name) {
            Some(&place) => cells[place] = cell,
            None => {
                Fields::append_key(&mut keys, like_first(old.fields, new.fields.public_key(key)));
                cells.push(cell);
            }
        }
    }
    out.shape(Fields { len: cells.len(), bytes: &keys, ..old.fields })?;
    cells.into_iter().try_for_each(|cell| out.cell(cell, record))
}

/// A record whose keys are symbols gets a symbol, and likewise for strings.
fn like_first<'k>(fields: Fields, key: Key<'k>) -> Key<'k> {
    use crate::value::StringKind::{Symbol, Utf8};
    match (fields.keys().next(), key) {
        (Some(Key::String(Symbol, _)), Key::String(_, name)) => Key::String(Symbol, name),
        (Some(Key::String(..)), Key::String(Symbol, name)) => Key::String(Utf8, name),
        _ => key,
    }
}

fn mismatch(old: Value, new: Value) -> crate::Error {
    invalid(format!(
        "the record is {} and the changes are {}; give changes of the record's kind",
        old.describe(),
        new.describe()
    ))
}
