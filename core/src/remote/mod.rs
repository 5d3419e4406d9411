//! Redis, Valkey or Memcached behind a store. The server holds the truth, and the store copies.

mod address;
mod breaker;
mod cache;
mod connection;
mod copies;
mod inbox;
mod keys;
mod listener;
mod lists;
mod memcached;
mod outbox;
mod patience;
mod pool;
mod redis;
mod registration;
mod socket;
mod tls;
mod topology;

pub use self::redis::{Parked, Redis, Request, escape_glob, script, words};
pub use address::Address;
pub use cache::{Claimant, Holding, Need, RemoteCache, RemoteScan, Turn};
pub use keys::Kind;
pub use lists::{RemoteList, list_revision};
pub use patience::Patience;
pub use pool::Guarded;

use crate::memory::Board;
use crate::{Error, ErrorKind, Result, Store};
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{OnceLock, Weak};
use std::time::{Duration, Instant};

/// One process's way to the servers of one store.
pub struct Remote {
    /// The same store, without its remote.
    local: Store,
    this: Weak<Self>,
    /// The store's name and a colon.
    prefix: String,
    /// The hash of the prefix and the address.
    identity: u64,
    /// An operator's command neither gives a store its remote, nor listens for it.
    is_operator: bool,
    backend: Backend,
    /// How long a proof lets copies be served: zero for no copies.
    lease_ms: u64,
    /// The latest term of this process's listener.
    term: AtomicU64,
    /// How many leases this process holds.
    leases: AtomicU64,
}

enum Backend {
    Redis(Box<redis::Client>),
    Memcached(memcached::Client),
    /// The store has a remote, and this process was not told of it.
    Unnamed,
}

/// Runs the closure that it is given, once.
pub type BlockingHook = fn(&mut dyn FnMut());

static BLOCKING_HOOK: OnceLock<BlockingHook> = OnceLock::new();

/// Has every wait for a remote server run inside `hook`, for an interpreter that lets its other
/// threads run meanwhile. Such a wait reads none of the caller's arguments.
pub fn set_blocking_hook(hook: BlockingHook) {
    let _ = BLOCKING_HOOK.set(hook);
}

fn hash_of(value: &impl Hash) -> u64 {
    let mut hasher = rapidhash::quality::RapidHasher::new(0);
    value.hash(&mut hasher);
    hasher.finish()
}

/// Above zero, and all but certainly unlike any that another host draws.
pub fn random() -> Result<u64> {
    let failed = |cause| Error::system("draw a random number", std::io::Error::other(cause));
    Ok(getrandom::u64().map_err(failed)?.max(1))
}

impl Remote {
    /// The Redis behind the store. `what` is the plural that cannot do with Memcached.
    pub fn redis(&self, what: &str) -> Result<Redis<'_>> {
        self.as_redis().ok_or_else(|| match self.backend {
            Backend::Unnamed => self.mismatch(),
            _ => {
                let message = format!(
                    "{what} need Redis or Valkey, and `remote` names Memcached, which serves only \
                     the cache; use another store for them"
                );
                Error::new(ErrorKind::Setting, message)
            }
        })
    }

    fn as_redis(&self) -> Option<Redis<'_>> {
        let Backend::Redis(client) = &self.backend else { return None };
        Some(Redis { remote: self, client })
    }

    fn board(&self) -> Result<&Board> {
        Ok(&self.local.attachment.member()?.region.header().board)
    }

    /// Tells the store's region from its successors.
    fn seed(&self) -> u64 {
        self.local.attachment.member().map_or(0, |member| member.region.header().seed.get())
    }

    fn timeout(&self) -> Duration {
        self.local.settings().timeout.min(Duration::from_secs(1 << 20))
    }

    /// The start of every exchange with the servers.
    fn deadline(&self) -> Result<Instant> {
        self.check_record()?;
        Ok(Instant::now() + self.timeout())
    }

    /// The primaries that a listener is hearing from, if one is.
    fn heard_topology(&self) -> Option<u64> {
        let board = self.board().ok()?;
        board.fresh_scope(0, self.lease_ms).map(|_| board.topology.get())
    }

    fn blocking<T>(&self, work: impl FnOnce() -> T) -> T {
        let Some(hook) = BLOCKING_HOOK.get() else { return work() };
        let (mut work, mut outcome) = (Some(work), None);
        hook(&mut || outcome = work.take().map(|work| work()));
        outcome.expect("the hook runs its closure")
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.retire_listener(Some(self.term.load(Ordering::Relaxed)));
        self.stop_using();
    }
}
