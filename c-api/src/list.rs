//! Lists as a whole, and single records. Ids are JSON too: `7`, or `"ab"` with its quotes.

use crate::arguments::{Text, handle, required};
use crate::buffer::Buffer;
use crate::frames;
use crate::status::{Status, guard};
use crate::store::{StoreHandle, close};
use crate::write::expiry;
use larder::Result;
use larder::lists::List;
use larder::value::{self, Writer};
use std::mem::MaybeUninit;

/// An open list. It follows its name, and each call sees one version.
pub struct ListHandle(pub List);

pub fn opened(list: Option<&ListHandle>) -> Result<&List> {
    Ok(&required("list", list)?.0)
}

/// The list, for a read that an enclosing computation has to see.
pub fn reading(list: Option<&ListHandle>) -> Result<&List> {
    opened(list)?.within(frames::current().as_deref())
}

/// Opens a list, or is LARDER_MISS. The handle may outlive the store's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_open(
    store: Option<&StoreHandle>,
    name: Text,
    list: Option<&mut MaybeUninit<Option<Box<ListHandle>>>>,
) -> Status {
    guard(|| {
        let (list, lists) = (handle("list", list)?, required("store", store)?.0.lists());
        let frame = frames::current();
        *list =
            lists.within(frame.as_deref()).open(name.bytes("name")?)?.map(ListHandle).map(Box::new);
        Ok(Status::found(list.is_some()))
    })
}

/// Closes a handle. The list stays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_close(list: Option<Box<ListHandle>>) {
    close(list);
}

/// Deletes a list, and is LARDER_MISS if there was none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_drop(store: Option<&StoreHandle>, name: Text) -> Status {
    guard(|| required("store", store)?.0.lists().delete(name.bytes("name")?).map(Status::found))
}

/// A JSON array with what larder_list_info() gives for each list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_index(
    store: Option<&StoreHandle>,
    json: Option<&mut Buffer>,
) -> Status {
    guard(|| {
        Buffer::emptied("json", json)?
            .fill_serialized(&required("store", store)?.0.lists().index()?)
    })
}

/// The list's name, number of records, size and times, as a JSON object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_info(
    list: Option<&ListHandle>,
    json: Option<&mut Buffer>,
) -> Status {
    guard(|| Buffer::emptied("json", json)?.fill_serialized(&reading(list)?.info()?))
}

/// The headers that the list was created with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_headers(
    list: Option<&ListHandle>,
    json: Option<&mut Buffer>,
) -> Status {
    guard(|| required("json", json)?.fill_json(|writer| reading(list)?.headers(writer).map(Some)))
}

/// Gives the list a new expiry, and is LARDER_MISS if it has gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_expire(list: Option<&ListHandle>, ttl_ms: i64) -> Status {
    guard(|| opened(list)?.expire(expiry(ttl_ms)).map(Status::found))
}

/// The record with an id, or LARDER_MISS. An id is JSON: `7`, or `"ab"` with its quotes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_find(
    list: Option<&ListHandle>,
    id: Text,
    json: Option<&mut Buffer>,
) -> Status {
    guard(|| {
        let (json, list) = (Buffer::emptied("json", json)?, reading(list)?);
        id.with_encoded("id", |id| json.fill_json(|writer| list.find(id, writer)))
    })
}

/// LARDER_OK if a record has the id, and LARDER_MISS if not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_has(list: Option<&ListHandle>, id: Text) -> Status {
    guard(|| id.with_encoded("id", |id| reading(list)?.has(id)).map(Status::found))
}

/// Appends a record. `id` receives its id, and may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_push(
    list: Option<&ListHandle>,
    record: Text,
    id: Option<&mut Buffer>,
) -> Status {
    guard(|| {
        let (id, list) = (id.map(Buffer::empty), opened(list)?);
        record.with_encoded("record", |record| match id {
            Some(id) => id.fill_json(|writer| list.push(record, writer).map(Some)),
            None => list.push(record, &mut Writer::new()).map(|_| Status::LarderOk),
        })
    })
}

/// Merges the fields of a JSON object into a record, or is LARDER_MISS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_update(
    list: Option<&ListHandle>,
    id: Text,
    changes: Text,
) -> Status {
    guard(|| {
        let (list, id) = (opened(list)?, value::from_json(id.bytes("id")?)?);
        changes.with_encoded("changes", |changes| list.update(&id, changes)).map(Status::found)
    })
}

/// Removes a record, or is LARDER_MISS.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_list_remove(list: Option<&ListHandle>, id: Text) -> Status {
    guard(|| id.with_encoded("id", |id| opened(list)?.remove(id)).map(Status::found))
}
