//! Redis's data structures, with Redis 7's commands, replies and errors, and no server.
//!
//! ```
//! use larder::structures::{Reply, Value};
//! use larder::{Settings, Store};
//!
//! let store = Store::temporary(&Settings::default())?;
//! let (db, mut reply) = (store.structures(), Reply::new());
//! db.call(&[b"ZADD", b"board", b"120", b"ann"], &mut reply)?;
//! assert_eq!(reply.value(), Value::Integer(1));
//! assert_eq!(db.zincrby("board", 5.0, "ann")?, 125.0);
//! # Ok::<(), larder::Error>(())
//! ```
//!
//! Every command and every transaction is atomic, even if its process is killed. Structures are
//! never evicted: a write that does not fit fails, and changes nothing.

pub mod binding;
mod bulk;
mod collection;
mod command;
mod commands;
mod connection;
mod db;
mod elements;
mod errors;
mod expiry;
mod fields;
mod front;
mod glob;
mod graveyard;
mod keeper;
#[cfg(test)]
mod kill_tests;
mod map;
mod members;
mod merge;
mod numbers;
mod pieces;
mod record;
mod remote;
mod reply;
mod sorted;
mod stored;
mod table;
mod transaction;
mod tree;
mod trim;
mod typed;
mod upkeep;
mod verify;
mod wait;

pub use command::{Command, Kind, Parameter, Shape, commands};
pub use connection::Connection;
pub use front::Structures;
pub(crate) use keeper::StructureKeeper;
pub use numbers::{FloatText, float_text};
pub use reply::{Items, Reply, Value};
pub use transaction::Transaction;
pub use typed::{Argument, FromValue};
pub(crate) use upkeep::{drain, key_count};
pub(crate) use verify::verify;
pub use wait::{Interrupter, Wait};

/// The release of Redis whose commands these are.
const REDIS_VERSION: &str = "7.0.0";
/// The most bytes in a key, a string or a member, as in Redis.
const LONGEST_STRING: usize = 512 << 20;
