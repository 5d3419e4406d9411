//! Reading the cache. What only PHP or only Ruby can read is a miss.

use crate::arguments::{Bytes, Len, required};
use crate::buffer::{Buffer, Scratch};
use crate::status::{Status, guard};
use crate::store::{StoreHandle, cache, tracked};
use crate::write::ttl_until;
use larder::{Error, ErrorKind, Result, value};
use std::mem::MaybeUninit;

/// Reads a string's bytes. A value of another type is LARDER_ERROR_VALUE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_get(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    value: Option<&mut Buffer>,
) -> Status {
    guard(|| {
        let buffer = required("value", value)?;
        let key = buffer.key_apart(&key, key_len)?;
        buffer.fill(|scratch| {
            let found = tracked(
                store,
                #[inline(always)]
                |cache| cache.get(key, &mut scratch.entry),
            )?;
            found.map_or(Ok(None), string_of)
        })
    })
}

#[inline(always)]
pub fn string_of(encoded: &[u8]) -> Result<Option<&[u8]>> {
    value::as_string(encoded).map_or_else(|| no_string(encoded), |(_, bytes)| Ok(Some(bytes)))
}

/// A NUL follows the answer in `text`.
pub fn json_of<'t>(encoded: &[u8], text: &'t mut Vec<u8>) -> Result<Option<&'t [u8]>> {
    text.clear();
    match value::write_json(encoded, text) {
        Err(_) if value::is_foreign(encoded) => return Ok(None),
        written => written?,
    }
    text.push(0);
    Ok(Some(&text[..text.len() - 1]))
}

#[cold]
fn no_string(encoded: &[u8]) -> Result<Option<&[u8]>> {
    if value::is_foreign(encoded) {
        return Ok(None);
    }
    Err(Error::new(ErrorKind::Value, "the value is not a string; read it with larder_get_json"))
}

/// Reads an integer, or a string of decimal digits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_get_integer(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    value: Option<&mut MaybeUninit<i64>>,
) -> Status {
    guard(|| {
        let (key, out) = (key.read("key", key_len)?, required("value", value)?);
        match tracked(
            store,
            #[inline(always)]
            |cache| cache.get_integer(key),
        ) {
            Ok(found) => Ok(Status::found(found.map(|n| out.write(n)).is_some())),
            Err(error) => miss_if_foreign(store, key, error),
        }
    })
}

#[cold]
fn miss_if_foreign(store: Option<&StoreHandle>, key: &[u8], error: Error) -> Result<Status> {
    match cache(store)?.peek(key, &mut larder::Buffer::new())? {
        Some(entry) if value::is_foreign(entry.value) => Ok(Status::LarderMiss),
        _ => Err(error),
    }
}

/// Reads any value as JSON. One that holds NaN, an infinity or a string that is not UTF-8 is
/// LARDER_ERROR_VALUE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_get_json(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    json: Option<&mut Buffer>,
) -> Status {
    guard(|| {
        let buffer = required("json", json)?;
        let key = buffer.key_apart(&key, key_len)?;
        buffer.fill(|Scratch { entry, text, .. }| {
            tracked(store, |cache| cache.get(key, entry))?
                .map_or(Ok(None), |encoded| json_of(encoded, text))
        })
    })
}

/// LARDER_OK if the key has a value, and LARDER_MISS if not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_has(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
) -> Status {
    guard(|| {
        tracked(
            store,
            #[inline(always)]
            |cache| cache.has(key.read("key", key_len)?),
        )
        .map(Status::found)
    })
}

/// The milliseconds that an entry has left, or LARDER_FOREVER.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_ttl(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    ttl_ms: Option<&mut MaybeUninit<i64>>,
) -> Status {
    guard(|| {
        let out = required("ttl_ms", ttl_ms)?;
        let info = cache(store)?.info(key.read("key", key_len)?)?;
        Ok(Status::found(info.map(|info| out.write(ttl_until(info.expires_at_ms))).is_some()))
    })
}
