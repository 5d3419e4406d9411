//! Tags, and computing a value once for all processes.

use crate::arguments::{Bytes, Len, Text, Texts, handle, required};
use crate::buffer::{Buffer, Scratch};
use crate::frames;
use crate::read::{json_of, string_of};
use crate::status::{Status, guard};
use crate::store::{StoreHandle, cache, close};
use crate::write::{expiry, with_string};
use larder::{Begin, Encoded, Frame, Lease, Result, Store, Tracking, WriteOptions, value};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// A value that this thread is computing.
pub struct Computation {
    /// None if the store was too busy to grant one.
    lease: Option<Lease>,
    frame: Arc<Frame>,
    stale_ms: u64,
}

type Place<'a> = Option<&'a mut MaybeUninit<Option<Box<Computation>>>>;

fn names(tags: Texts) -> Vec<Vec<u8>> {
    tags.iter().filter_map(Text::optional).map(<[u8]>::to_vec).collect()
}

fn set(
    store: Option<&StoreHandle>,
    key: &[u8],
    value: Encoded,
    ttl_ms: i64,
    tags: Texts,
) -> Result<()> {
    let options = WriteOptions { tags: &names(tags), ..expiry(ttl_ms).into() };
    cache(store)?.within(frames::current().as_deref()).set(key, value, options)
}

/// Stores a string with tags. `tags` is NULL, or an array such as `{"catalog", "shop:7", NULL}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_set_tagged(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    value: Bytes,
    value_len: Len,
    ttl_ms: i64,
    tags: Texts,
) -> Status {
    guard(|| {
        let key = key.read("key", key_len)?;
        with_string(value.read("value", value_len)?, |value| set(store, key, value, ttl_ms, tags))
    })
}

/// Stores a JSON value with tags.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_set_json_tagged(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    json: Text,
    ttl_ms: i64,
    tags: Texts,
) -> Status {
    guard(|| {
        let key = key.read("key", key_len)?;
        json.with_encoded("json", |value| set(store, key, value.into(), ttl_ms, tags))
    })
}

/// Makes a miss of every entry that has the tag, and of every value being computed with it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_invalidate(store: Option<&StoreHandle>, tag: Text) -> Status {
    guard(|| cache(store)?.invalidate(tag.bytes("tag")?))
}

/// Gives the key's encoded value, or else starts computing it.
fn begin(
    store: &Store,
    key: &[u8],
    (stale_ms, tags): (i64, Texts),
    computation: &mut Option<Box<Computation>>,
) -> Result<Option<Vec<u8>>> {
    let (outer, stale_ms) = (frames::current(), stale_ms.max(0) as u64);
    let attempt = store.cache().within(outer.as_deref()).attempt(key, frames::owner());
    let attempt = attempt.accept_stale(stale_ms);
    let mut attempt = if outer.is_none() { attempt.uncounted() } else { attempt };
    let lease = loop {
        match attempt.begin(&mut larder::Buffer::new()) {
            Ok(Begin::Hit(entry) | Begin::Stale(entry)) if value::is_foreign(entry.value) => {
                attempt.refuse(entry.info.stamp);
            }
            Ok(Begin::Hit(entry) | Begin::Stale(entry)) => return Ok(Some(entry.value.to_vec())),
            Ok(Begin::Wait) => attempt.wait(),
            Ok(Begin::Yours(lease)) => break Some(lease),
            Err(error) if error.lies_with_caller() => return Err(error),
            Err(_) => break None,
        }
    };
    let frame = Frame::open(store, Tracking::Reads, outer.as_deref())?;
    frame.add_tags(names(tags))?;
    *computation = Some(Box::new(Computation { lease, frame: frames::enter(frame), stale_ms }));
    Ok(None)
}

/// `show` presents an encoded value, or answers none for one that only another language can read.
#[inline(always)]
fn remember(
    store: Option<&StoreHandle>,
    (key, key_len): (Bytes, Len),
    terms: (i64, Texts),
    (name, result): (&str, Option<&mut Buffer>),
    computation: Place,
    show: impl for<'s> Fn(&'s [u8], &'s mut Vec<u8>) -> Result<Option<&'s [u8]>>,
) -> Status {
    guard(|| {
        let (computation, buffer) = (handle("computation", computation)?, required(name, result)?);
        let (store, key) = (&required("store", store)?.0, buffer.key_apart(&key, key_len)?);
        // A frame would come to depend on this miss, which another process may be about to fill.
        if frames::current().is_none() {
            let quickly = buffer.fill(|Scratch { entry, text, .. }| {
                store.cache().get(key, entry)?.map_or(Ok(None), |encoded| show(encoded, text))
            })?;
            if let Status::LarderOk = quickly {
                return Ok(quickly);
            }
        }
        buffer.fill(|Scratch { served, text, .. }| match begin(store, key, terms, computation)? {
            Some(encoded) => {
                *served = encoded;
                show(served, text)
            }
            None => Ok(None),
        })
    })
}

/// Reads a string. If there is none it is LARDER_MISS, and sets `computation`: compute the value,
/// then call larder_commit() or larder_abandon(). Other processes wait meanwhile, or take a value
/// that expired at most `stale_ms` ago. The entries and lists that this thread reads in between
/// become dependencies of the value, and `tags` its tags.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_remember(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    stale_ms: i64,
    tags: Texts,
    value: Option<&mut Buffer>,
    computation: Option<&mut MaybeUninit<Option<Box<Computation>>>>,
) -> Status {
    remember(
        store,
        (key, key_len),
        (stale_ms, tags),
        ("value", value),
        computation,
        |encoded, _| string_of(encoded),
    )
}

/// Like larder_remember(), for any value, as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_remember_json(
    store: Option<&StoreHandle>,
    key: Bytes,
    key_len: Len,
    stale_ms: i64,
    tags: Texts,
    json: Option<&mut Buffer>,
    computation: Option<&mut MaybeUninit<Option<Box<Computation>>>>,
) -> Status {
    remember(store, (key, key_len), (stale_ms, tags), ("json", json), computation, json_of)
}

fn commit(computation: Option<Box<Computation>>, value: Encoded, ttl_ms: i64) -> Result<Status> {
    let Computation { lease, frame, stale_ms } = *required("computation", computation)?;
    let options = WriteOptions { stale_ms, computed_in: Some(&frame), ..expiry(ttl_ms).into() };
    lease.map_or(Ok(false), |lease| lease.commit(value, options)).map(Status::changed)
}

/// Stores the computed string, and frees `computation` whatever happens. It is LARDER_UNCHANGED if
/// the key was written or deleted meanwhile, or the store was too busy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_commit(
    computation: Option<Box<Computation>>,
    value: Bytes,
    value_len: Len,
    ttl_ms: i64,
) -> Status {
    guard(|| {
        with_string(value.read("value", value_len)?, |value| commit(computation, value, ttl_ms))
    })
}

/// Like larder_commit(), for a JSON value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_commit_json(
    computation: Option<Box<Computation>>,
    json: Text,
    ttl_ms: i64,
) -> Status {
    guard(|| json.with_encoded("json", |value| commit(computation, value.into(), ttl_ms)))
}

/// Frees a computation without storing anything, so that a waiting process computes instead.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_abandon(computation: Option<Box<Computation>>) {
    close(computation);
}
