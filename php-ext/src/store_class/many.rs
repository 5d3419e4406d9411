//! The methods that take many keys. Shared memory gets them one by one, and a remote all at once.

use larder::{Cache, Condition, WriteOptions};

use super::{cache, expiring, expiry, handle, put_tagged, tagged, tags, tracked};
use crate::zend::{
    self, ArrayBuilder, Call, Class, Function, Held, OwnedStr, Result, Type, Value, View, Zval,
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
    let mut hits = ArrayBuilder::new();
    for_each_key(call, |key| {
        if let Some(value) = tracked(call, |cache| cache.get(key.bytes()))? {
            hits.set(key, value);
        }
        Ok(())
    })?;
    Ok(hits.into())
}

fn set_many(call: &Call) -> Result<Value> {
    let (values, expiry, tags) = (call.iterable(0)?, expiry(call, 1)?, tags(call, 2)?);
    if handle(call).store.is_remote() {
        let mut batch = Held::new(Vec::new());
        zend::for_each(values, |key, value| {
            let key = as_key(key)?;
            let encoded = value.with_zval(|value| cache(call).encode_for(key.bytes(), value))??;
            batch.push((key.bytes().to_vec(), encoded));
            Ok(())
        })?;
        let options = WriteOptions { tags: &tags, ..expiry.into() };
        tracked(call, |cache| {
            let entries = batch.iter().map(|(key, value)| (&key[..], value.into(), options));
            cache.engine.set_many(&entries.collect::<Vec<_>>())
        })?;
        return Ok(Value::NULL);
    }
    zend::for_each(values, |key, value| {
        let key = as_key(key)?;
        value.with_zval(|value| match tags.is_empty() {
            true => tracked(call, |cache| cache.put(key.bytes(), value, expiry, Condition::Always)),
            false => put_tagged(call, key.bytes(), value, (expiry, &tags), Condition::Always),
        })??;
        Ok(())
    })?;
    Ok(Value::NULL)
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
