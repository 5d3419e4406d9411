//! Death at every step: each kind of operation is run again and again from one state, and its
//! process is killed, or stopped, just before its first write to shared memory, then its second…

mod cache;
mod contents;
mod handover;
mod lists;
mod recovery;
mod sessions;
mod structures;
mod sweep;
mod tags;

use crate::{Expiry, Store};
use sweep::Scene;

fn is_soaking() -> bool {
    std::env::var_os("SOAK").is_some()
}

fn put(store: &Store, key: usize, filler: u8, len: usize) {
    store.cache().set(key.to_string().as_bytes(), &vec![filler; len], Expiry::Never).unwrap();
}

fn delete(store: &Store, key: usize) {
    assert!(store.cache().delete(key.to_string().as_bytes()).unwrap());
}

/// Fills the cache until it evicts, with some entries warm and some large.
fn crowd(store: &Store) {
    for key in 0..300 {
        put(store, key, 1, if key % 50 == 0 { 20_000 } else { 3300 });
        store.cache().has((key / 3 * 3).to_string().as_bytes()).unwrap();
    }
    assert!(store.stats().unwrap().evictions > 0);
}

fn json(text: &str) -> Vec<u8> {
    crate::value::from_json(text.as_bytes()).unwrap()
}
