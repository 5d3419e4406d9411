//! Opening stores, and what applies to a store as a whole.

use crate::arguments::{Text, Texts, handle, required};
use crate::buffer::Buffer;
use crate::frames;
use crate::status::{Status, guard};
use larder::{Cache, Frame, Result, Settings, Store};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// An open store.
pub struct StoreHandle(pub Store);

#[inline(always)]
pub fn cache(store: Option<&StoreHandle>) -> Result<Cache<'_>> {
    Ok(required("store", store)?.0.cache())
}

/// Runs a call that an enclosing computation has to see.
#[inline(always)]
pub fn tracked<T>(store: Option<&StoreHandle>, call: impl FnOnce(Cache) -> Result<T>) -> Result<T> {
    #[inline(never)]
    fn within<T>(cache: Cache, frame: Arc<Frame>, call: impl FnOnce(Cache) -> T) -> T {
        call(cache.within(Some(&frame)))
    }
    match frames::current() {
        None => call(cache(store)?),
        Some(frame) => within(cache(store)?, frame, call),
    }
}

fn named(name: Text, settings: Texts) -> Result<Settings> {
    let mut settings = settings.settings()?;
    settings.set("store", name.utf8("name")?)?;
    Ok(settings)
}

fn open(
    store: Option<&mut MaybeUninit<Option<Box<StoreHandle>>>>,
    opening: impl FnOnce() -> Result<Store>,
) -> Status {
    guard(|| {
        let store = handle("store", store)?;
        *store = Some(Box::new(StoreHandle(opening()?)));
        Ok(())
    })
}

/// Opens the store of that name, creating it if there is none. `settings` is NULL, or an array
/// such as `{"size=1G", "group=www-data", NULL}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_open(
    name: Text,
    settings: Texts,
    store: Option<&mut MaybeUninit<Option<Box<StoreHandle>>>>,
) -> Status {
    open(store, || Store::open(&named(name, settings)?))
}

/// Opens a store for a tool: it is never created, and may be anybody's that this user can open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_open_existing(
    name: Text,
    settings: Texts,
    store: Option<&mut MaybeUninit<Option<Box<StoreHandle>>>>,
) -> Status {
    open(store, || Store::open_existing(&named(name, settings)?))
}

/// Creates a store with no name, for this process and the children that it forks from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_temporary(
    settings: Texts,
    store: Option<&mut MaybeUninit<Option<Box<StoreHandle>>>>,
) -> Status {
    open(store, || Store::temporary(&settings.settings()?))
}

/// Closes a handle. A named store stays, with its entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_close(store: Option<Box<StoreHandle>>) {
    close(store);
}

/// Drops a handle, which may run the engine's code, behind the guard.
pub fn close<T>(handle: Option<Box<T>>) {
    guard(|| {
        drop(handle);
        Ok(())
    });
}

/// Removes a named store. Programs that have it open go on with a new, empty one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_destroy(name: Text, settings: Texts) -> Status {
    guard(|| Store::destroy(&named(name, settings)?))
}

/// The store's figures, as a JSON object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_stats(
    store: Option<&StoreHandle>,
    json: Option<&mut Buffer>,
) -> Status {
    guard(|| Buffer::emptied("json", json)?.fill_serialized(&required("store", store)?.0.stats()?))
}

/// Checks and repairs the store while it stays in use. The JSON object's `problems` lists what
/// was wrong.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_verify(
    store: Option<&StoreHandle>,
    json: Option<&mut Buffer>,
) -> Status {
    guard(|| Buffer::emptied("json", json)?.fill_serialized(&required("store", store)?.0.verify()?))
}
