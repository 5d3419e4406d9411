//! Lists: `Larder\Store`'s methods for them, `Larder\RecordList` and `Larder\Query`.
//! Their documentation is in `stubs/`.

mod creation;
mod query;
mod record_list;

use larder::lists::{Cursor, List, Query};
use larder::value::Writer;
use larder::{Error, ErrorKind};

pub use self::creation::store_methods;
use crate::codec::{Decoder, Scratch};
use crate::store_class::names;
use crate::zend::{Array, Batches, Held, Result, Value, Zval};
use crate::{frames, image};

pub fn register() {
    record_list::register();
    query::register();
}

/// Decodes what `fetch` puts in the writer.
fn read(fetch: impl FnOnce(&mut Writer) -> larder::Result<&[u8]>) -> Result<Value> {
    read_optional(|out| fetch(out).map(Some)).map(|value| value.unwrap_or(Value::NULL))
}

fn read_optional(
    fetch: impl FnOnce(&mut Writer) -> larder::Result<Option<&[u8]>>,
) -> Result<Option<Value>> {
    let mut scratch = Scratch::take();
    let tools = scratch.for_lists();
    fetch(tools.out)?.map(|bytes| decode(tools.decoder, bytes)).transpose()
}

/// Unlike a cache, a list has no miss to fall back on.
fn decode(decoder: &mut Decoder, bytes: &[u8]) -> Result<Value> {
    let message =
        "a record cannot be rebuilt, since one of its classes has changed; create the list again";
    decoder.decode(bytes)?.ok_or_else(|| Error::new(ErrorKind::Value, message).into())
}

/// Lends the encoding of a record, an id or an operand.
fn with_encoded<R>(value: &Zval, action: impl FnOnce(&[u8]) -> larder::Result<R>) -> Result<R> {
    let mut scratch = Scratch::take();
    let tools = scratch.for_lists();
    Ok(action(tools.encoder.encode(value)??)?)
}

fn field_names(given: Array) -> Result<Held<Vec<Vec<u8>>>> {
    names(Some(given), "field's name")
}

/// The list, for a read that an enclosing computation has to see.
#[inline(always)]
fn tracked(list: &List) -> Result<&List> {
    Ok(list.within(frames::current().as_deref())?)
}

/// A `foreach` over a list or a query. It pins one version, from its first row to its last.
struct Rows {
    list: List,
    query: Query,
    keyed_by_id: bool,
    progress: Progress,
}

enum Progress {
    NotStarted,
    Reading(Box<Cursor>),
    Finished,
}

impl Rows {
    fn new(list: &List, query: Query, keyed_by_id: bool) -> Self {
        Rows { list: list.clone(), query, keyed_by_id, progress: Progress::NotStarted }
    }
}

/// Every record. It goes chunk by chunk, as `foreach` does, to share its images.
fn all_rows(list: &List) -> Result<Value> {
    let mut rows = Held::new(Rows::new(list, Query::new(), false));
    image::chunks::join(|| rows.next())
}

impl Batches for Rows {
    fn rewind(&mut self) {
        self.progress = Progress::NotStarted;
    }

    fn next(&mut self) -> Result<Option<(Value, Option<Value>)>> {
        if let Progress::NotStarted = self.progress {
            self.progress = Progress::Reading(Box::new(tracked(&self.list)?.cursor(&self.query)?));
        }
        let Progress::Reading(cursor) = &mut self.progress else { return Ok(None) };
        let batch = image::chunks::next_batch(cursor, self.keyed_by_id, |cursor, with_ids| {
            let Some(rows) = read_optional(|out| cursor.next(out))? else { return Ok(None) };
            Ok(Some((rows, with_ids.then(|| read(|out| cursor.ids(out))).transpose()?)))
        })?;
        if batch.is_none() {
            self.progress = Progress::Finished;
        }
        Ok(batch)
    }
}
