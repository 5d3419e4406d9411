//! Redis and Valkey: single, behind Sentinel, or as a cluster.

mod batch;
mod discovery;
mod line;
mod presence;
mod scan;

pub use batch::Request;
pub use line::Parked;
pub use scan::escape_glob;

use super::Remote;
use super::address::{Address, Layout, Node};
use super::breaker::{denied, unavailable};
use super::connection::{Connection, Greeting};
use super::pool::{Guarded, Pool};
use crate::{Error, ErrorKind, Result};
use redis::{Cmd, FromRedisValue, ServerError, Value, cmd};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Instant;

/// What one process knows of the servers.
pub struct Client {
    pub(super) address: Address,
    tls: Option<Arc<rustls::ClientConfig>>,
    pool: Pool<Connection>,
    known: Guarded<Option<discovery::Known>>,
    presence: Guarded<presence::Presence>,
    /// Counts the times that a reply may have come from a server which the listener does not hear.
    pub(super) detours: AtomicU64,
}

impl Client {
    pub fn new(address: &Address) -> Result<Self> {
        Ok(Self {
            address: address.clone(),
            tls: address.tls.as_ref().map(super::tls::configure).transpose()?,
            pool: Pool::default(),
            known: Guarded::default(),
            presence: Guarded::default(),
            detours: AtomicU64::new(0),
        })
    }

    pub(super) fn greeting(&self) -> Greeting<'_> {
        let Address { login, database, .. } = &self.address;
        Greeting { tls: self.tls.as_ref(), login: login.as_ref(), database: *database }
    }

    pub(super) fn sentinel_greeting(&self) -> Greeting<'_> {
        Greeting { login: self.address.sentinel_login.as_ref(), database: 0, ..self.greeting() }
    }
}

/// A store's Redis. Every call waits for at most `timeout`, and sends nothing twice.
#[derive(Clone, Copy)]
pub struct Redis<'a> {
    pub(super) remote: &'a Remote,
    pub(super) client: &'a Client,
}

/// The start of a command that runs `source`, to which its arguments can be added.
pub fn script(source: &str, keys: &[&[u8]]) -> Cmd {
    cmd("EVAL").arg(source).arg(keys.len()).arg(keys).take()
}

/// An error reply as the server sent it.
pub fn words(error: &ServerError) -> String {
    format!("{} {}", error.code(), error.details().unwrap_or_default())
}

/// Before version 7, Redis wraps the error of a script's command in one of its own.
fn code_of(error: &ServerError) -> &str {
    let wrapper = error.details().filter(|details| details.starts_with("Error running script"));
    let wrapped = wrapper.and_then(|details| details.split_once(": -")?.1.split(' ').next());
    wrapped.unwrap_or(error.code())
}

/// The error, if the reply says that the server cannot work for us, whatever the command.
fn refusal(node: &Node, reply: &Value) -> Option<Error> {
    let Value::ServerError(error) = reply else { return None };
    let details = error.details().unwrap_or_default();
    match code_of(error) {
        "NOAUTH" | "NOPERM" | "DENIED" => Some(denied(node, words(error))),
        "MOVED" | "ASK" => Some(denied(node, "it is part of a cluster; use redis+cluster://")),
        "LOADING" | "BUSY" | "CLUSTERDOWN" | "MASTERDOWN" | "MISCONF" | "NOREPLICAS"
        | "READONLY" | "TRYAGAIN" => Some(unavailable(node, words(error))),
        _ if details.starts_with("max number of clients") => Some(unavailable(node, details)),
        code if code == "OOM" || details.contains("OOM command not allowed") => {
            let message = format!(
                "the server {node} (`remote`) is out of memory; raise its maxmemory, or let it evict"
            );
            Some(Error::new(ErrorKind::Full, message))
        }
        _ => None,
    }
}

impl Redis<'_> {
    /// Runs one command on the primary of `key`. An error reply is an error.
    pub fn call(self, key: &[u8], command: &Cmd) -> Result<Value> {
        let mut replies = self.remote.blocking(|| self.route(&[(key, command)]))?;
        self.checked(replies.swap_remove(0)?)
    }

    pub fn is_cluster(self) -> bool {
        self.client.address.layout == Layout::Cluster
    }

    pub fn checked(self, reply: Value) -> Result<Value> {
        let Value::ServerError(error) = reply else { return Ok(reply) };
        let message = format!("the server (`remote`) answered: {}", words(&error));
        Err(Error::new(ErrorKind::System, message))
    }

    pub fn parse<T: FromRedisValue>(self, reply: Value) -> Result<T> {
        T::from_redis_value(self.checked(reply)?).map_err(|_| {
            let message = "the server (`remote`) holds something that Larder did not write; give \
                           the store a name that nothing else uses as a prefix";
            Error::new(ErrorKind::Damaged, message)
        })
    }

    /// A single server's address may come to lead to another, as a managed service's does in a
    /// failover. Only connections made since the listener's own lead to the one that it hears.
    fn hearing(self) -> Result<u32> {
        let is_single = self.client.address.layout == Layout::Single;
        Ok(if is_single { self.remote.board()?.hearings.get() } else { 0 })
    }

    /// An idle connection or a new one, unless the node's breaker is open.
    fn connection(self, node: &Node, greeting: Greeting, deadline: Instant) -> Result<Connection> {
        self.remote.admit(node)?;
        let hearing = self.hearing()?;
        let mut idle = std::iter::from_fn(|| self.client.pool.take(node));
        if let Some(connection) = idle.find(|connection| connection.hearing == hearing) {
            return Ok(connection);
        }
        let started = Instant::now();
        let mut connection = Connection::open(node, greeting, deadline)
            .or_else(|cause| self.remote.settle(node, started, Err(cause)))?;
        connection.hearing = hearing;
        Ok(connection)
    }

    /// Runs one command on one node, following no redirection.
    fn ask(
        self,
        node: &Node,
        greeting: Greeting,
        command: &Cmd,
        deadline: Instant,
    ) -> Result<Value> {
        let mut connection = self.connection(node, greeting, deadline)?;
        let reply = self.remote.settle(node, Instant::now(), connection.ask(command, deadline))?;
        self.client.pool.put(node, connection);
        refusal(node, &reply).map_or(Ok(reply), Err)
    }
}
