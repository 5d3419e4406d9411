//! The methods that take many keys. Shared memory gets them one by one, and a remote all at once.

use larder::{Cache, Condition, Refusals, WriteOptions};

use super::{cache, expiring, expiry, handle, put_tagged, tagged, tags, tracked};
use crate::zend::{
    self, Call, Class, Function, Held, MapBuilder, OwnedStr, Result, Type, Value, View, Zval,
    check_exception, throw,
};

pub fn methods() -> [Function; 3] {
    [
        Function::new(c"getMany", get_many, Type::ARRAY).takes(c"keys", Type::ITERABLE),
        tagged(expiring(
            Function::new(c"setMany", set_many, Type::VOID).takes(c"values", Type::ITERABLE),
        )),
        Function::new(c"deleteMany", delete_many, Type::INT).takes(c"keys", Type::ITERABLE),
    ]
}

/// Integers are keys too, since PHP turns the array key "12" into one.
fn as_key(key: Value) -> Result<OwnedStr> {
    match key.view() {
        View::String(_) | View::Integer(_) => key.to_str(),
        _ => Err(throw(Class::type_error(), "every key must be a string or an integer")),
    }
}

fn for_each_key(call: &Call, mut action: impl FnMut(OwnedStr) -> Result<()>) -> Result<()> {
    let keys = call.iterable(0)?;
    let View::Array(keys) = keys.view() else {
        return zend::for_each(keys, |_, key| action(as_key(key)?));
    };
    Cache::prefetching(Some(cache(call).engine), keys.values(), Zval::bytes)
        .try_for_each(|key| action(as_key(key.to_value())?).and_then(|()| check_exception()))
}

fn for_each_entry(
    call: &Call,
    mut action: impl FnMut(OwnedStr, &Zval) -> Result<()>,
) -> Result<()> {
    let mut visit = |key, value: Value| value.with_zval(|value| action(key, value));
    let entries = call.iterable(0)?;
    let View::Array(entries) = entries.view() else {
        return zend::for_each(entries, |key, value| visit(as_key(key)?, value));
    };
    Cache::prefetching(Some(cache(call).engine), entries.pairs(), |(key, _)| key.bytes())
        .try_for_each(|(key, value)| {
            visit(key.to_str(), value.to_value()).and_then(|()| check_exception())
        })
}

fn all_keys(call: &Call) -> Result<Held<Vec<Vec<u8>>>> {
    let mut keys = Held::new(Vec::new());
    for_each_key(call, |key| {
        keys.push(key.bytes().to_vec());
        Ok(())
    })?;
    Ok(keys)
}

fn get_many(call: &Call) -> Result<Value> {
    if handle(call).store.is_remote() {
        let keys = all_keys(call)?;
        return tracked(call, |cache| cache.get_many(&keys));
    }
    let count = if let View::Array(keys) = call.iterable(0)?.view() { keys.len() } else { 0 };
    let mut hits = MapBuilder::for_hits(count);
    for_each_key(call, |key| {
        if let Some(value) = tracked(call, |cache| cache.get(key.bytes()))? {
            hits.set(key, value);
        }
        Ok(())
    })?;
    Ok(hits.finish())
}

fn set_many(call: &Call) -> Result<Value> {
    let (expiry, tags) = (expiry(call, 1)?, tags(call, 2)?);
    let mut refusals = Held::new(Refusals::default());
    if handle(call).store.is_remote() {
        let mut batch = Held::new(Vec::new());
        for_each_entry(call, |key, value| {
            let encoded = refusals.hold_back(cache(call).encode_for(key.bytes(), value)?)?;
            batch.extend(encoded.map(|encoded| (key.bytes().to_vec(), encoded)));
            Ok(())
        })?;
        let options = WriteOptions { tags: &tags, ..expiry.into() };
        tracked(call, |cache| {
            let entries = batch.iter().map(|(key, value)| (&key[..], value.into(), options));
            cache.engine.set_many(&entries.collect::<Vec<_>>())
        })?;
        return Ok(refusals.report().map(|()| Value::NULL)?);
    }
    for_each_entry(call, |key, value| {
        let stored = match tags.is_empty() {
            true => tracked(call, |cache| cache.put(key.bytes(), value, expiry, Condition::Always)),
            false => put_tagged(call, key.bytes(), value, (expiry, &tags), Condition::Always),
        };
        Ok(refusals.hold_back(stored?).map(drop)?)
    })?;
    Ok(refusals.report().map(|()| Value::NULL)?)
}

fn delete_many(call: &Call) -> Result<Value> {
    if handle(call).store.is_remote() {
        return Ok(cache(call).engine.delete_many(&all_keys(call)?)?.into());
    }
    let mut deleted = 0;
    for_each_key(call, |key| {
        deleted += u64::from(cache(call).engine.delete(key.bytes())?);
        Ok(())
    })?;
    Ok(deleted.into())
}
