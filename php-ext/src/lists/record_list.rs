//! `Larder\RecordList`.

use std::ffi::CStr;

use larder::lists::{List, Query};
use larder::value::Writer;

use super::{Rows, decode, query, read, with_encoded};
use crate::codec::Scratch;
use crate::store_class::expiry;
use crate::zend::{Call, Class, Function, Held, Result, SealedClass, Type, Value};

pub const NAME: &CStr = c"Larder\\RecordList";

static CLASS: SealedClass<List> = SealedClass::new();

pub fn register() {
    let by_id = |method: Function| method.takes(c"id", Type::MIXED);
    let methods = vec![
        Function::new(c"name", |call| Ok(CLASS.this(call).name().into()), Type::STRING),
        Function::new(c"count", |call| Ok(reading(call)?.len()?.into()), Type::INT),
        Function::new(c"getIterator", Call::iterator_of_this, Type::class(c"Iterator")),
        Function::new(c"toArray", |call| super::all_rows(CLASS.this(call)), Type::ARRAY),
        by_id(Function::new(
            c"find",
            |call| reading(call).and_then(|_| exchange(call, List::find)),
            Type::MIXED,
        )),
        by_id(Function::new(
            c"has",
            |call| reading(call).and_then(|_| ask(call, List::has)),
            Type::BOOL,
        )),
        Function::new(c"push", push, Type::MIXED).takes(c"record", Type::MIXED),
        by_id(Function::new(c"update", update, Type::BOOL)).takes(c"changes", Type::MIXED),
        by_id(Function::new(c"remove", |call| ask(call, List::remove), Type::BOOL)),
        Function::new(c"headers", headers, Type::ARRAY),
        Function::new(
            c"ttl",
            |call| Ok(CLASS.this(call).info()?.ttl().into()),
            Type::FLOAT | Type::NULL,
        ),
        Function::new(c"expire", expire, Type::BOOL)
            .takes(c"ttl", Type::INT | Type::FLOAT | Type::NULL),
        Function::new(c"drop", |call| Ok(CLASS.this(call).delete()?.into()), Type::BOOL),
        Function::new(
            c"query",
            |call| query::instance(CLASS.this(call), Query::new),
            Type::class(query::NAME),
        ),
    ];
    let class = CLASS.register(NAME, methods, || &CLASS.0);
    class.iterate_with(|object| {
        Rows::new(CLASS.state(object).expect("a RecordList"), Query::new(), true)
    });
    class.implement(Class::countable());
}

pub fn instance(list: List) -> Result<Value> {
    let list = Held::new(list);
    CLASS.instantiate(|| Ok(list.clone()))
}

fn reading(call: &Call) -> Result<&List> {
    super::tracked(CLASS.this(call))
}

fn headers(call: &Call) -> Result<Value> {
    let list = reading(call)?;
    read(|out| list.headers(out))
}

/// Passes the first argument to `method`.
fn ask(call: &Call, method: fn(&List, &[u8]) -> larder::Result<bool>) -> Result<Value> {
    with_encoded(call.any(0), |id| method(CLASS.this(call), id)).map(Value::from)
}

type Exchange = for<'w> fn(&List, &[u8], &'w mut Writer) -> larder::Result<Option<&'w [u8]>>;

/// Passes the first argument to `method`, and decodes its answer.
fn exchange(call: &Call, method: Exchange) -> Result<Value> {
    let mut scratch = Scratch::take();
    let tools = &mut scratch.for_lists();
    let answer = method(CLASS.this(call), tools.encoder.encode(call.any(0))??, tools.out)?;
    answer.map_or(Ok(Value::NULL), |bytes| decode(tools.decoder, bytes))
}

fn push(call: &Call) -> Result<Value> {
    exchange(call, |list, record, out| list.push(record, out).map(Some))
}

fn update(call: &Call) -> Result<Value> {
    let id = Held::new(with_encoded(call.any(0), |id| Ok(id.to_vec()))?);
    let (list, mut scratch) = (CLASS.this(call), Scratch::take());
    let tools = &mut scratch.for_lists();
    let changes = tools.encoder.encode(call.any(1))??;
    // An object that its class refuses would fail every read of the list.
    if let Some(object) = list.updated_object(&id, changes, tools.out)? {
        decode(tools.decoder, object)?;
    }
    Ok(list.update(&id, changes)?.into())
}

fn expire(call: &Call) -> Result<Value> {
    Ok(CLASS.this(call).expire(expiry(call, 0)?)?.into())
}
