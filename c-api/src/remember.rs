//! Tags, and computing a value once for all processes.

use crate::arguments::{Bytes, Len, Text, Texts, handle, required};
use crate::buffer::{Buffer, Scratch};
use crate::frames;
use crate::read::{json_of, string_of};
use crate::status::{Status, guard};
use crate::store::{StoreHandle, cache, close};
use crate::write::{expiry, with_string};
use larder::{
    Cache, Encoded, Frame, Next, Recipe, Remembering, Result, Tracking, WriteOptions, value,
};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// A value that this thread is computing.
pub struct Computation {
    call: Remembering,
    frame: Arc<Frame>,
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

/// Answers whether the key has a value, which it leaves in `served`. If not, it is ours to compute.
fn read_or_wait(
    call: &mut Remembering,
    Scratch { entry, served, .. }: &mut Scratch,
) -> Result<bool> {
    loop {
        match call.step(entry)? {
            Next::Read(found) if value::is_foreign(found.value) => {}
            Next::Read(found) => {
                found.value.clone_into(served);
                return Ok(true);
            }
            Next::Wait => call.wait(),
            Next::Compute => return Ok(false),
        }
    }
}

fn start(
    call: Remembering,
    cache: Cache,
    outer: Option<&Frame>,
    tags: Texts,
) -> Result<Box<Computation>> {
    let frame = Frame::open(cache.store(), Tracking::Reads, outer)?;
    frame.add_tags(names(tags))?;
    Ok(Box::new(Computation { call, frame: frames::enter(frame) }))
}

/// `show` presents an encoded value, or answers none for one that only another language can read.
#[inline(always)]
fn remember(
    store: Option<&StoreHandle>,
    (key, key_len): (Bytes, Len),
    (stale_ms, tags): (i64, Texts),
    (name, result): (&str, Option<&mut Buffer>),
    computation: Place,
    show: impl for<'s> Fn(&'s [u8], &'s mut Vec<u8>) -> Result<Option<&'s [u8]>>,
) -> Status {
    guard(|| {
        let (computation, buffer) = (handle("computation", computation)?, required(name, result)?);
        let (outer, key) = (frames::current(), buffer.key_apart(&key, key_len)?);
        let cache = cache(store)?.within(outer.as_deref());
        let recipe = Recipe { stale_ms: stale_ms.max(0) as u64, ..Recipe::default() };
        let looks_first = cache.may_look_first(recipe);
        if looks_first {
            let quickly = buffer.fill(|Scratch { entry, text, .. }| {
                cache.get(key, entry)?.map_or(Ok(None), |encoded| show(encoded, text))
            })?;
            if let Status::LarderOk = quickly {
                return Ok(quickly);
            }
        }
        let mut call = cache.remember(key, frames::owner(), recipe, looks_first);
        buffer.fill(|scratch| {
            if read_or_wait(&mut call, scratch)? {
                return show(&scratch.served, &mut scratch.text);
            }
            *computation = Some(start(call, cache, outer.as_deref(), tags)?);
            Ok(None)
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
    let Computation { mut call, frame } = *required("computation", computation)?;
    call.commit(value, expiry(ttl_ms), Some(&frame)).map(Status::changed)
}

/// Stores the computed string, and frees `computation` whatever happens. It is LARDER_UNCHANGED if
/// the key was written or deleted meanwhile.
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
