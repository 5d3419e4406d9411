//! Stores with a remote, on real servers. Several stores with one name are several hosts.

mod addresses;
mod checker;
mod copies;
mod failures;
mod lists;
mod memcached;
mod operations;
mod protocol;
mod security;
mod structures;
#[path = "../support/mod.rs"]
mod support;

use larder::{Expiry, Store, WriteOptions};
use support::{get, glance, wait_until};

fn pause_ms(span_ms: u64) {
    std::thread::sleep(std::time::Duration::from_millis(span_ms));
}

/// Reads `key` until `value` is served from shared memory.
fn wait_for_copy(store: &Store, key: &str, value: &str) {
    wait_until(&format!("{key} has a copy of {value}"), || {
        pause_ms(2);
        get(store, key);
        glance(store.cache(), key.as_bytes()) == Some(Some(value.into()))
    });
}

fn wait_for_miss(store: &Store, key: &str) {
    wait_until(&format!("{key} is missing"), || get(store, key).is_none());
}

fn try_set(store: &Store, key: &str, value: &str) -> larder::Result<()> {
    store.cache().set(key.as_bytes(), value.as_bytes(), Expiry::Never)
}

fn set_tagged(store: &Store, key: &str, value: &str, tag: &str) {
    let options = WriteOptions { tags: &[tag.into()], ..WriteOptions::default() };
    store.cache().set(key.as_bytes(), value.as_bytes(), options).unwrap();
}
