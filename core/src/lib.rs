//! A cache in shared memory that survives full memory and killed processes.
//!
//! Processes map one region and use it directly; there is no server. Reads take no lock, a full
//! store evicts entry by entry, and `kill -9` at any instruction leaves each key with its old or
//! its new value.
//!
//! ```
//! use larder::value::{Head, as_integer};
//! use larder::{Buffer, Expiry, Settings, Store};
//!
//! // With `store: Some(name)` in the settings, `Store::open` shares it with other programs.
//! let store = Store::temporary(&Settings::default())?;
//! let cache = store.cache();
//!
//! cache.set(b"visits", Head::integer(41).as_bytes(), Expiry::InMs(60_000))?;
//! assert_eq!(cache.increment(b"visits", 1, Expiry::Never)?, 42);
//! assert_eq!(cache.get(b"visits", &mut Buffer::new())?.and_then(as_integer), Some(42));
//! # Ok::<(), larder::Error>(())
//! ```
//!
//! Keys are bytes, and values are bytes in the encoding of [`value`]. No call holds a lock once it
//! returns or while it runs a caller's closure, and `fork` needs no call.

#![deny(unsafe_code)]

mod cache;
#[cfg(test)]
mod crash_tests;
mod error;
mod images;
mod leases;
pub mod lists;
mod locks;
mod memory;
mod opening;
mod os;
mod remote;
mod sessions;
mod settings;
mod snapshot;
mod store;
pub mod structures;
mod table;
pub mod value;
mod volumes;

pub use cache::{
    Buffer, Cache, Condition, Encoded, Entry, Expiry, Fetched, Frame, Glance, Large, LongString,
    OwnedEntry, Refusals, Scan, Tracking, Uncopied, WriteOptions,
};
pub use error::{Error, ErrorKind, Result};
pub use images::{ImageOrder, ImageSet, Imaged};
pub use leases::{Attempt, Begin, Lease, Next, Owner, Recipe, Remembering};
pub use locks::Lock;
pub use opening::{PrivateStores, derived_name};
pub use os::interrupt::set_interrupt_check;
#[doc(hidden)]
pub use os::prefetch;
pub use remote::{Address, BlockingHook, set_blocking_hook};
pub use sessions::Session;
pub use settings::{Settings, parse_duration};
pub use snapshot::{Contents, SaveOptions};
pub use store::{Report, Stats, Store};
pub use table::{Info, MAX_KEY_LEN};

/// Runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
struct Manual;
