//! Going through many keys, and deleting many.

use crate::arguments::{Bytes, Len, give, handle, required};
use crate::buffer::{Buffer, Scratch};
use crate::status::{Status, guard};
use crate::store::{StoreHandle, cache, close};
use larder::{Scan, Store};
use std::mem::MaybeUninit;

/// A walk over keys.
pub struct Keys {
    store: Store,
    scan: Scan,
}

/// Starts on the keys with a prefix, in no order. The walk holds up no writer, and gives once each
/// key that is present throughout.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_keys_open(
    store: Option<&StoreHandle>,
    prefix: Bytes,
    prefix_len: Len,
    keys: Option<&mut MaybeUninit<Option<Box<Keys>>>>,
) -> Status {
    guard(|| {
        let keys = handle("keys", keys)?;
        let (store, prefix) = (required("store", store)?, prefix.read("prefix", prefix_len)?);
        let walk = Keys { store: store.0.clone(), scan: Scan::with_prefix(prefix) };
        *keys = Some(Box::new(walk));
        Ok(())
    })
}

/// The next key, which is followed by NUL, or LARDER_MISS at the end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_keys_next(
    keys: Option<&mut Keys>,
    key: Option<&mut Buffer>,
) -> Status {
    guard(|| {
        required("key", key)?.fill_text(|Scratch { text, .. }| {
            let Keys { store, scan } = required("keys", keys)?;
            Ok(scan.next(&store.cache())?.map(|(key, _)| text.extend_from_slice(key)).is_some())
        })
    })
}

/// Ends a walk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_keys_close(keys: Option<Box<Keys>>) {
    close(keys);
}

/// Deletes the entries whose key has a prefix. `deleted` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_delete_prefix(
    store: Option<&StoreHandle>,
    prefix: Bytes,
    prefix_len: Len,
    deleted: Option<&mut MaybeUninit<u64>>,
) -> Status {
    guard(|| {
        let prefix = prefix.read("prefix", prefix_len)?;
        cache(store)?.delete_prefix(prefix).map(|count| give(deleted, count))
    })
}

/// Deletes every cache entry of this `release`. `deleted` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_clear(
    store: Option<&StoreHandle>,
    deleted: Option<&mut MaybeUninit<u64>>,
) -> Status {
    guard(|| cache(store)?.clear().map(|count| give(deleted, count)))
}

/// Drops expired entries now, rather than when their memory is needed. `deleted` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_cleanup(
    store: Option<&StoreHandle>,
    deleted: Option<&mut MaybeUninit<u64>>,
) -> Status {
    guard(|| cache(store)?.cleanup().map(|count| give(deleted, count)))
}
