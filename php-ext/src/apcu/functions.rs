//! The `apcu_*` functions, with APCu's signatures, and its warnings where programs may match them.

use larder::{Cache, Condition, Expiry, Recipe};

use super::{Face, face, flags, info, iterator, slam, soften};
use crate::zend::{
    Array, ArrayBuilder, Call, Function, MapBuilder, OwnedStr, Result, Type, Value, View, Zval,
    check_exception, warn,
};

const RESOURCE_REFUSED: &str = "Cannot store resources in apcu cache";

pub fn all() -> Vec<Function> {
    let limited = |function: Function| function.optional(c"limited", Type::BOOL, c"false");
    let named = |function: Function| function.takes(c"key", Type::STRING);
    let keyed = |function: Function| function.takes(c"key", Type::UNTYPED);
    let reporting = |function: Function| function.optional(c"success", Type::OUTPUT, c"null");
    let expiring = |function: Function| function.optional(c"ttl", Type::INT, c"0");
    let writing =
        |function: Function| expiring(keyed(function).optional(c"value", Type::MIXED, None));
    let counting = |function: Function| {
        expiring(reporting(named(function).optional(c"step", Type::INT, c"1")))
    };
    vec![
        Function::new(c"apcu_clear_cache", clear_cache, Type::BOOL),
        limited(Function::new(c"apcu_cache_info", info::cache_info, Type::ARRAY | Type::FALSE)),
        named(Function::new(c"apcu_key_info", info::key_info, Type::ARRAY | Type::NULL)),
        limited(Function::new(c"apcu_sma_info", info::sma_info, Type::ARRAY | Type::FALSE)),
        Function::new(c"apcu_enabled", |_| Ok(flags()?[0].into()), Type::BOOL),
        writing(Function::new(
            c"apcu_store",
            |call| store(call, Condition::Always),
            Type::ARRAY | Type::BOOL,
        )),
        writing(Function::new(
            c"apcu_add",
            |call| store(call, Condition::IfAbsent),
            Type::ARRAY | Type::BOOL,
        )),
        counting(Function::new(c"apcu_inc", |call| count(call, 1), Type::INT | Type::FALSE)),
        counting(Function::new(c"apcu_dec", |call| count(call, -1), Type::INT | Type::FALSE)),
        named(Function::new(c"apcu_cas", cas, Type::BOOL))
            .takes(c"old", Type::INT)
            .takes(c"new", Type::INT),
        reporting(keyed(Function::new(c"apcu_fetch", fetch, Type::MIXED))),
        keyed(Function::new(c"apcu_exists", exists, Type::ARRAY | Type::BOOL)),
        keyed(Function::new(c"apcu_delete", delete, Type::ARRAY | Type::BOOL)),
        expiring(
            named(Function::new(c"apcu_entry", entry, Type::MIXED))
                .takes(c"callback", Type::CALLABLE),
        ),
    ]
}

/// APCu's TTL is in whole seconds, and 0 never expires.
#[inline(always)]
fn expiry(call: &Call, index: u32) -> Result<Expiry> {
    Ok(match call.integer(index, 0)? {
        0 => Expiry::Never,
        seconds => Expiry::InMs(seconds.saturating_mul(1000)),
    })
}

fn clear_cache(_: &Call) -> Result<Value> {
    let Some(face) = face()? else { return Ok(Value::TRUE) };
    Ok(soften(face.cache.engine.clear().and_then(|_| face.store.reset_stats()))?.is_some().into())
}

#[inline(always)]
fn store(call: &Call, condition: Condition) -> Result<Value> {
    let expiry = expiry(call, 2)?;
    match (call.any(0).view(), call.optional(1)) {
        (View::String(key), Some(value)) => {
            Ok(store_one(key.bytes(), value, expiry, condition)?.into())
        }
        (View::String(_), None) => Ok(Value::FALSE),
        (View::Array(values), _) => store_many(values, expiry, condition),
        _ => warn("apc_store expects key parameter to be a string or an array of key/value pairs.")
            .map(|()| Value::FALSE),
    }
}

#[inline(always)]
fn store_one(key: &[u8], value: &Zval, expiry: Expiry, condition: Condition) -> Result<bool> {
    let Some(face) = face()? else { return Ok(false) };
    if let View::Resource = value.view() {
        return warn(RESOURCE_REFUSED).map(|()| false);
    }
    if face.slam_defense && slam::is_slam(face, key)? {
        return Ok(false);
    }
    Ok(soften(face.cache.put(key, value, expiry, condition)?)? == Some(true))
}

fn engine() -> Result<Option<Cache<'static>>> {
    Ok(face()?.map(|face| face.cache.engine))
}

/// Returns the keys that were not stored.
#[inline(never)]
fn store_many(values: Array, expiry: Expiry, condition: Condition) -> Result<Value> {
    let mut failed = ArrayBuilder::new();
    for (key, value) in Cache::prefetching(engine()?, values.pairs(), |(key, _)| key.bytes()) {
        let key = key.to_str();
        if !value.to_value().with_zval(|value| store_one(key.bytes(), value, expiry, condition))? {
            failed.set(key, Value::from(-1_i64));
        }
    }
    Ok(failed.into())
}

#[inline(always)]
fn count(call: &Call, direction: i64) -> Result<Value> {
    let (key, step, expiry) = (call.string(0)?, call.integer(1, 1)?, expiry(call, 3)?);
    let total = match face()? {
        Some(face) => soften(face.cache.engine.increment_wrapping(
            key.bytes(),
            step.wrapping_mul(direction),
            expiry,
        ))?,
        None => None,
    };
    call.report(2, total.is_some());
    Ok(total.map_or(Value::FALSE, Value::from))
}

fn cas(call: &Call) -> Result<Value> {
    let (key, old, new) = (call.string(0)?, call.integer(1, 0)?, call.integer(2, 0)?);
    let Some(face) = face()? else { return Ok(Value::FALSE) };
    Ok((soften(face.cache.engine.compare_and_swap_integer(key.bytes(), old, new))? == Some(true))
        .into())
}

#[inline(always)]
fn fetch(call: &Call) -> Result<Value> {
    let get = |face: &Face, key: &[u8]| face.cache.get(key);
    let found = match (call.any(0).view(), face()?) {
        (View::String(key), Some(face)) => face.cache.get(key.bytes())?,
        _ => look_up_other(call.any(0), "apc_fetch", get)?,
    };
    call.report(1, found.is_some());
    Ok(found.unwrap_or(Value::FALSE))
}

#[inline(always)]
fn exists(call: &Call) -> Result<Value> {
    let has = |face: &Face, key: &[u8]| Ok(face.cache.engine.has(key)?.then_some(Value::TRUE));
    match (call.any(0).view(), face()?) {
        (View::String(key), Some(face)) => Ok(face.cache.engine.has(key.bytes())?.into()),
        _ => Ok(look_up_other(call.any(0), "apc_exists", has)?.unwrap_or(Value::FALSE)),
    }
}

/// Looks up an array of keys, giving an array of the hits; or any other value, as a string.
#[inline(never)]
fn look_up_other(
    keys: &Zval,
    function: &str,
    find: impl Fn(&Face, &[u8]) -> Result<Option<Value>>,
) -> Result<Option<Value>> {
    let find = |key: &OwnedStr| face()?.map_or(Ok(None), |face| find(face, key.bytes()));
    let View::Array(keys) = keys.view() else { return find(&keys.to_value().to_str()?) };
    let mut hits = MapBuilder::for_hits(keys.len());
    for key in Cache::prefetching(engine()?, keys.values(), Zval::bytes).map(Zval::to_value) {
        let View::String(key) = key.view() else {
            warn(format_args!("{function}() expects a string or array of strings."))?;
            continue;
        };
        check_exception()?;
        let key = key.to_owned();
        if let Some(value) = find(&key)? {
            hits.set(key, value);
        }
    }
    Ok(Some(hits.finish()))
}

fn delete(call: &Call) -> Result<Value> {
    match call.any(0).view() {
        View::Array(keys) => {
            let mut failed = ArrayBuilder::new();
            for key in Cache::prefetching(engine()?, keys.values(), Zval::bytes).map(Zval::to_value)
            {
                if !delete_one(key.view())? {
                    failed.push(key);
                }
            }
            Ok(failed.into())
        }
        View::Object(iterator) => Ok(iterator::delete_matches(iterator)?.into()),
        key => Ok(delete_one(key)?.into()),
    }
}

fn delete_one(key: View) -> Result<bool> {
    let View::String(key) = key else {
        return warn("apc_delete() expects a string, array of strings, or APCIterator instance")
            .map(|()| false);
    };
    let Some(face) = face()? else { return Ok(false) };
    Ok(soften(face.cache.engine.delete(key.bytes()))? == Some(true))
}

fn entry(call: &Call) -> Result<Value> {
    let (key, callback, expiry) = (call.string(0)?, call.callable(1)?, expiry(call, 2)?);
    let Some(face) = face()? else { return Ok(Value::NULL) };
    let compute = || Ok((callback(Some(call.any(0)))?, Some(expiry), None));
    let (value, stored) = face.cache.get_or_compute(key.bytes(), Recipe::default(), compute)?;
    if let View::Resource = value.view() {
        drop(stored);
        return warn(RESOURCE_REFUSED).map(|()| value);
    }
    soften(stored).map(|_| value)
}
