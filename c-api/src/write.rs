//! Changing the cache.

use crate::arguments::{Bytes, Len, Text, give, required};
use crate::frames;
use crate::status::{Status, guard};
use crate::store::{StoreHandle, cache, tracked};
use larder::value::{self, Head, StringKind};
use larder::{Encoded, Expiry, Result};
use std::mem::MaybeUninit;
use std::time::SystemTime;

/// The `ttl_ms` that never expires. Zero or less deletes.
pub const LARDER_FOREVER: i64 = 9223372036854775807;

#[inline(always)]
pub fn expiry(ttl_ms: i64) -> Expiry {
    if ttl_ms == LARDER_FOREVER { Expiry::Never } else { Expiry::InMs(ttl_ms) }
}

/// At least 1, so that passing it back never deletes.
pub fn ttl_until(expires_at_ms: Option<u64>) -> i64 {
    let now_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64;
    expires_at_ms.map_or(LARDER_FOREVER, |time_ms| (time_ms as i64 - now_ms).max(1))
}

#[inline(always)]
pub fn with_string<T>(bytes: &[u8], using: impl FnOnce(Encoded) -> Result<T>) -> Result<T> {
    let head = Head::string(StringKind::Unlabelled, bytes.len());
    using(Encoded { head: head.as_bytes(), tail: bytes })
}

/// Keeps the usual case inside the export, which spares it a second call.
#[inline(always)]
fn set(store: Option<&StoreHandle>, key: &[u8], value: Encoded, ttl_ms: i64) -> Result<()> {
    if frames::current().is_none() && cache(store)?.set_at_once(key, value, expiry(ttl_ms)) {
        return Ok(());
    }
    tracked(store, |cache| cache.set(key, value, expiry(ttl_ms)))
}

#[inline(always)]
fn add(store: Option<&StoreHandle>, key: &[u8], value: Encoded, ttl_ms: i64) -> Result<Status> {
    tracked(store, |cache| cache.add(key, value, expiry(ttl_ms))).map(Status::changed)
}

fn replace(store: Option<&StoreHandle>, key: &[u8], value: Encoded, ttl_ms: i64) -> Result<Status> {
    tracked(store, |cache| cache.replace(key, value, expiry(ttl_ms))).map(Status::changed)
}

/// Stores a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_set(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    value: Bytes,
    value_len: Len,
    ttl_ms: i64,
) -> Status {
    guard(|| {
        let key = key.read("key", key_len)?;
        with_string(value.read("value", value_len)?, |value| set(store, key, value, ttl_ms))
    })
}

/// Stores an integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_set_integer(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    value: i64,
    ttl_ms: i64,
) -> Status {
    guard(|| {
        let key = key.read("key", key_len)?;
        set(store, key, Head::integer(value).as_bytes().into(), ttl_ms)
    })
}

/// Stores a JSON value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_set_json(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    json: Text,
    ttl_ms: i64,
) -> Status {
    guard(|| {
        let key = key.read("key", key_len)?;
        json.with_encoded("json", |value| set(store, key, value.into(), ttl_ms))
    })
}

/// Stores a string if the key has no value, and is LARDER_UNCHANGED if it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_add(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    value: Bytes,
    value_len: Len,
    ttl_ms: i64,
) -> Status {
    guard(|| {
        let key = key.read("key", key_len)?;
        with_string(value.read("value", value_len)?, |value| add(store, key, value, ttl_ms))
    })
}

/// Stores an integer if the key has no value, and is LARDER_UNCHANGED if it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_add_integer(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    value: i64,
    ttl_ms: i64,
) -> Status {
    guard(|| {
        let key = key.read("key", key_len)?;
        add(store, key, Head::integer(value).as_bytes().into(), ttl_ms)
    })
}

/// Stores a JSON value if the key has no value, and is LARDER_UNCHANGED if it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_add_json(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    json: Text,
    ttl_ms: i64,
) -> Status {
    guard(|| {
        let key = key.read("key", key_len)?;
        json.with_encoded("json", |value| add(store, key, value.into(), ttl_ms))
    })
}

/// Stores a string if the key has a value, and is LARDER_UNCHANGED if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_replace(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    value: Bytes,
    value_len: Len,
    ttl_ms: i64,
) -> Status {
    guard(|| {
        let key = key.read("key", key_len)?;
        with_string(value.read("value", value_len)?, |value| replace(store, key, value, ttl_ms))
    })
}

/// Stores an integer if the key has a value, and is LARDER_UNCHANGED if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_replace_integer(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    value: i64,
    ttl_ms: i64,
) -> Status {
    guard(|| {
        let key = key.read("key", key_len)?;
        replace(store, key, Head::integer(value).as_bytes().into(), ttl_ms)
    })
}

/// Stores a JSON value if the key has a value, and is LARDER_UNCHANGED if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_replace_json(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    json: Text,
    ttl_ms: i64,
) -> Status {
    guard(|| {
        let key = key.read("key", key_len)?;
        json.with_encoded("json", |value| replace(store, key, value.into(), ttl_ms))
    })
}

/// Stores a string if the key holds `expected`, and is LARDER_UNCHANGED if not. The expiry stays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_compare_and_swap(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    expected: Bytes,
    expected_len: Len,
    value: Bytes,
    value_len: Len,
) -> Status {
    guard(|| {
        let (cache, key) = (cache(store)?, key.read("key", key_len)?);
        let expected =
            with_string(expected.read("expected", expected_len)?, |parts| Ok(parts.to_vec()))?;
        with_string(value.read("value", value_len)?, |value| {
            cache.compare_and_swap(key, &expected, value)
        })
        .map(Status::changed)
    })
}

/// The same for integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_compare_and_swap_integer(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    expected: i64,
    value: i64,
) -> Status {
    guard(|| {
        let (cache, key) = (cache(store)?, key.read("key", key_len)?);
        cache.compare_and_swap_integer(key, expected, value).map(Status::changed)
    })
}

/// The same for JSON values. The order of keys counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_compare_and_swap_json(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    expected: Text,
    json: Text,
) -> Status {
    guard(|| {
        let (cache, key) = (cache(store)?, key.read("key", key_len)?);
        let expected = value::from_json(expected.bytes("expected")?)?;
        json.with_encoded("json", |value| cache.compare_and_swap(key, &expected, value))
            .map(Status::changed)
    })
}

/// Adds to an integer. A missing key starts from 0 with `ttl_ms`; a live one keeps its expiry.
/// `sum` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_increment(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    by: i64,
    ttl_ms: i64,
    sum: Option<&mut MaybeUninit<i64>>,
) -> Status {
    guard(|| {
        let (store, key) = (required("store", store)?, key.read("key", key_len)?);
        store.0.cache().increment(key, by, expiry(ttl_ms)).map(|count| give(sum, count))
    })
}

/// Gives an entry a new expiry, and is LARDER_MISS if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_touch(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    ttl_ms: i64,
) -> Status {
    guard(|| cache(store)?.touch(key.read("key", key_len)?, expiry(ttl_ms)).map(Status::found))
}

/// Removes an entry, and is LARDER_MISS if there was none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_delete(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
) -> Status {
    guard(|| cache(store)?.delete(key.read("key", key_len)?).map(Status::found))
}
