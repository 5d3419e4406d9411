//! The methods of `Larder\Store` that make and find lists.

use larder::Error;
use larder::lists::{ListBuilder, ListInfo, ListOptions, Lists, Load};
use larder::value::Language;

use super::{field_names, record_list, with_encoded};
use crate::codec::Scratch;
use crate::frames;
use crate::request::Request;
use crate::store_class::{expiring, expiry, handle, seconds};
use crate::zend::{
    self, Array, ArrayBuilder, Call, Class, Function, Held, OwnedStr, Result, Type, Value, View,
    Zval, runtime, throw,
};

/// How many records of an array are encoded together.
const BATCH: usize = 1000;

pub fn store_methods() -> [Function; 4] {
    let list = Type::class(record_list::NAME);
    let named = |method: Function| method.takes(c"name", Type::STRING);
    let with_id_and_ttl =
        |method: Function| expiring(method.optional(c"id", Type::STRING | Type::NULL, c"null"));
    let with_layout = |method: Function| {
        method
            .optional(c"headers", Type::ARRAY, c"[]")
            .optional(c"chunkSize", Type::INT, c"1000")
            .optional(c"fields", Type::ARRAY | Type::NULL, c"null")
    };
    let create =
        named(Function::new(c"createList", create, list)).takes(c"records", Type::ITERABLE);
    let remember =
        named(Function::new(c"rememberList", remember, list)).takes(c"load", Type::CALLABLE);
    [
        with_layout(with_id_and_ttl(create)),
        with_layout(seconds(with_id_and_ttl(remember), c"stale")),
        named(Function::new(c"list", open, list | Type::NULL)),
        Function::new(c"lists", index, Type::ARRAY),
    ]
}

fn lists(call: &Call) -> Lists<'_> {
    handle(call).store.lists().language(Language::Php)
}

/// Reads `id` and `ttl`, and then `headers`, `chunkSize` and `fields`, which start at `layout`.
fn options(call: &Call, layout: u32) -> Result<Held<ListOptions>> {
    let mut options = Held::new(ListOptions::default());
    options.id = call.nullable(2, Call::string)?.map(|id| id.bytes().into());
    options.expiry = expiry(call, 3)?;
    if call.array(layout)?.is_some_and(|headers| headers.len() > 0) {
        options.headers = Some(with_encoded(call.any(layout), |headers| Ok(headers.into()))?);
    }
    options.chunk_size = Some(usize::try_from(call.integer(layout + 1, 1000)?).unwrap_or(0));
    if let Some(fields) = call.nullable(layout + 2, Call::array)?.flatten() {
        options.fields = Some(field_names(fields)?.clone());
    }
    Ok(options)
}

fn create(call: &Call) -> Result<Value> {
    let (name, records, options) = (call.string(0)?, call.iterable(1)?, options(call, 4)?);
    build(lists(call).create(name.bytes(), &options)?, || Ok(records.to_value()))
}

fn remember(call: &Call) -> Result<Value> {
    let (name, load, mut options) = (call.string(0)?, call.callable(1)?, options(call, 5)?);
    options.stale_ms = expiry(call, 4)?.span_ms();
    let (frame, owner) = (frames::current(), Request::current().lease_owner());
    let mut loader =
        Held::new(lists(call).within(frame.as_deref()).remember(name.bytes(), &options, owner));
    loop {
        match loader.begin()? {
            Load::Ready(list) => return record_list::instance(list),
            Load::Yours(builder) => return build(builder, || load(None)),
            Load::Wait => {
                loader.wait();
                runtime::handle_interrupts()?;
            }
        }
    }
}

/// If anything throws, the builder is dropped and the old list stays.
fn build(builder: ListBuilder, records: impl FnOnce() -> Result<Value>) -> Result<Value> {
    let mut held = Held::new(Some(builder));
    let builder = held.as_mut().expect("just put there");
    records()?.with_zval(|records| match records.view() {
        View::Array(records) => push_array(builder, records),
        // A generator may change a record once it resumes, so each is encoded as it comes.
        _ if records.is_iterable() => {
            zend::for_each(records, |_, record| record.with_zval(|record| push(builder, record)))
        }
        _ => Err(throw(
            Class::type_error(),
            "the function that loads a list must return an array or a Traversable",
        )),
    })?;
    record_list::instance(held.take().expect("still there").finish()?)
}

fn push_array(builder: &mut ListBuilder, records: Array) -> Result<()> {
    let mut rest = records.values();
    for start in (0..records.len()).step_by(BATCH) {
        let len = BATCH.min(records.len() - start);
        let mut batch = rest.clone().take(len);
        rest.nth(len - 1);
        let mut scratch = Scratch::take();
        match scratch.for_lists().encoder.encode_batch(len, batch.clone())?.ok() {
            Some(encoded) => builder.push_all(encoded)?,
            // One by one, large records fit and a bad one gets its number.
            None => batch.try_for_each(|record| push(builder, record))?,
        }
    }
    Ok(())
}

fn push(builder: &mut ListBuilder, record: &Zval) -> Result<()> {
    let mut scratch = Scratch::take();
    let tools = scratch.for_lists();
    let encoded = tools.encoder.encode(record)?;
    let encoded = encoded.map_err(|error| {
        Error::new(error.kind(), format!("record {}: {error}", builder.len() + 1))
    })?;
    Ok(builder.push(encoded)?)
}

fn open(call: &Call) -> Result<Value> {
    let (name, frame) = (call.string(0)?, frames::current());
    lists(call)
        .within(frame.as_deref())
        .open(name.bytes())?
        .map_or(Ok(Value::NULL), record_list::instance)
}

fn index(call: &Call) -> Result<Value> {
    let mut index = ArrayBuilder::new();
    for info in Held::new(lists(call).index()?).iter() {
        index.set(OwnedStr::new(&info.name), describe(info).into());
    }
    Ok(index.into())
}

fn describe(info: &ListInfo) -> ArrayBuilder {
    ArrayBuilder::new()
        .with("records", info.records)
        .with("chunks", info.chunks)
        .with("chunk_size", info.chunk_size)
        .with("bytes", info.bytes)
        .with("id", info.id.as_deref())
        .with("created_at_ms", info.created_at_ms)
        .with("modified_at_ms", info.modified_at_ms)
        .with("ttl", info.ttl())
}
