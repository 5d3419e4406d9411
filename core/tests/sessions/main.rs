//! Sessions and named locks.

#[path = "../support/mod.rs"]
mod support;

mod basics;
mod locks;
mod memory;
mod moves;
mod remote;

use larder::{Expiry, Result, Session, Store};

fn open(store: &Store, id: impl AsRef<[u8]>) -> Session {
    let mut session = store.session(id.as_ref()).unwrap();
    session.lock().unwrap();
    session
}

fn read(store: &Store, id: impl AsRef<[u8]>) -> Option<Vec<u8>> {
    open(store, id).data().map(<[u8]>::to_vec)
}

fn write(store: &Store, id: impl AsRef<[u8]>, data: impl AsRef<[u8]>) -> Result<()> {
    open(store, id).write(data.as_ref(), Expiry::Never)
}

fn count(store: &Store, id: &str) -> u32 {
    read(store, id).map_or(0, |data| u32::from_le_bytes(data.try_into().unwrap()))
}

fn increment(store: &Store, id: &str) {
    let mut session = open(store, id);
    let count = session.data().map_or(0, |data| u32::from_le_bytes(data.try_into().unwrap()));
    std::thread::yield_now();
    session.write(&(count + 1).to_le_bytes(), Expiry::Never).unwrap();
}
