//! Creating lists. Each replaces any list of its name at once, or leaves it as it was.

use crate::arguments::{Text, Texts, handle, required};
use crate::list::ListHandle;
use crate::status::{Status, guard};
use crate::store::{StoreHandle, close};
use crate::write::expiry;
use larder::lists::{ListBuilder, ListOptions, Load};
use larder::{Result, value};
use std::mem::MaybeUninit;

/// How to create a list. Pass NULL, or leave a member 0, for the default.
#[repr(C)]
pub struct Options {
    /// The field that identifies a record. Without one, ids are 0, 1, 2 and so on.
    id: Text,
    /// JSON to keep beside the records.
    headers: Text,
    /// The only fields that queries may name, followed by NULL.
    fields: Texts,
    /// Records in a chunk.
    chunk_size: usize,
    /// For larder_list_remember(): how long an expired list is served while another loads it.
    stale_ms: u64,
}

fn converted(options: Option<&Options>, ttl_ms: i64) -> Result<ListOptions> {
    let expiry = expiry(ttl_ms);
    let Some(options) = options else { return Ok(ListOptions { expiry, ..Default::default() }) };
    let fields: Vec<_> = options.fields.iter().filter_map(Text::optional).map(Vec::from).collect();
    Ok(ListOptions {
        id: options.id.optional().map(Vec::from),
        expiry,
        stale_ms: options.stale_ms,
        headers: options.headers.optional().map(value::from_json).transpose()?,
        fields: Some(fields).filter(|fields| !fields.is_empty()),
        chunk_size: Some(options.chunk_size).filter(|size| *size > 0),
    })
}

/// A list that is being filled.
pub struct Builder {
    list: ListBuilder,
    /// A record that was not even JSON, which the list itself has not seen.
    refusal: Option<larder::Error>,
}

fn builder(list: ListBuilder) -> Option<Box<Builder>> {
    Some(Box::new(Builder { list, refusal: None }))
}

/// Creates a list from a JSON array of records.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_create(
    store: Option<&StoreHandle>,
    name: Text,
    options: Option<&Options>,
    ttl_ms: i64,
    records: Text,
) -> Status {
    guard(|| {
        let lists = required("store", store)?.0.lists();
        let mut list = lists.create(name.bytes("name")?, &converted(options, ttl_ms)?)?;
        records.with_encoded("records", |records| list.push_all(records))?;
        list.finish().map(drop)
    })
}

/// Starts a list whose records come one at a time. End with larder_builder_finish() or
/// larder_builder_abandon().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_begin(
    store: Option<&StoreHandle>,
    name: Text,
    options: Option<&Options>,
    ttl_ms: i64,
    builder: Option<&mut MaybeUninit<Option<Box<Builder>>>>,
) -> Status {
    guard(|| {
        let (out, lists) = (handle("builder", builder)?, required("store", store)?.0.lists());
        *out = self::builder(lists.create(name.bytes("name")?, &converted(options, ttl_ms)?)?);
        Ok(())
    })
}

/// Lets one process load a missing or expired list while the others wait. LARDER_OK gives `list`.
/// LARDER_MISS gives `builder`: it is your turn to fill and finish it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_remember(
    store: Option<&StoreHandle>,
    name: Text,
    options: Option<&Options>,
    ttl_ms: i64,
    list: Option<&mut MaybeUninit<Option<Box<ListHandle>>>>,
    builder: Option<&mut MaybeUninit<Option<Box<Builder>>>>,
) -> Status {
    guard(|| {
        let (ready, yours) = (handle("list", list), handle("builder", builder));
        let (ready, yours, lists) = (ready?, yours?, required("store", store)?.0.lists());
        let options = converted(options, ttl_ms)?;
        let frame = crate::frames::current();
        let lists = lists.within(frame.as_deref());
        let mut loader = lists.remember(name.bytes("name")?, &options, crate::frames::owner());
        while ready.is_none() && yours.is_none() {
            match loader.begin()? {
                Load::Ready(list) => *ready = Some(Box::new(ListHandle(list))),
                Load::Yours(list) => *yours = self::builder(list),
                Load::Wait => loader.wait(),
            }
        }
        Ok(Status::found(ready.is_some()))
    })
}

/// Adds one record, given as JSON. After an error the builder cannot be finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_builder_push(
    builder: Option<&mut Builder>,
    record: Text,
) -> Status {
    guard(|| {
        let Builder { list, refusal } = required("builder", builder)?;
        let pushed = record.with_encoded("record", |record| list.push(record));
        pushed.inspect_err(|error| _ = refusal.get_or_insert_with(|| error.clone()))
    })
}

/// Publishes the list. It frees the builder, whatever the status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_builder_finish(builder: Option<Box<Builder>>) -> Status {
    guard(|| {
        let Builder { list, refusal } = *required("builder", builder)?;
        refusal.map_or_else(|| list.finish().map(drop), Err)
    })
}

/// Frees a builder, and leaves the old list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_builder_abandon(builder: Option<Box<Builder>>) {
    close(builder);
}
