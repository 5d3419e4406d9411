//! Memcached, with keys placed by ketama hashing. The `memcache` crate writes the lines of the meta
//! commands and reads those of the replies; the socket is ours, as it is for Redis.

use super::address::Node;
use super::inbox::{Inbox, garbled, number};
use super::outbox::Outbox;
use super::pool::{Pool, Pooled};
use super::socket::{Socket, share_of};
use super::{Kind, Remote};
use crate::{Error, ErrorKind, Result};
use memcache::exp::{self, MetaCommand, MetaOp, MetaResponse, ReturnCode};
use std::io;
use std::time::Instant;

/// A longer key might not fit in Memcached's 250 bytes once it is in base 64.
const LONGEST_KEY: usize = 186;
/// Memcached reads a longer time as a date. The record's own expiry still holds.
const LONGEST_TTL_S: u64 = 30 * 86_400;

pub struct Client {
    pub servers: Vec<Server>,
    ring: ketama::Ring,
    pool: Pool<Connection>,
}

pub struct Server {
    node: Node,
    /// Each has its own record of what has been cleared, so that no key is read by everybody.
    pub ledger_key: Vec<u8>,
}

struct Connection(Inbox<Socket>);

impl Pooled for Connection {
    fn socket(&self) -> &Socket {
        self.0.stream()
    }
}

impl Client {
    /// `prefix` starts each of the store's keys.
    pub fn new(nodes: &[Node], prefix: &str) -> Self {
        let names: Vec<_> = nodes.iter().map(Node::to_string).collect();
        let ring = ketama::Ring::build(&names.iter().map(String::as_str).collect::<Vec<_>>());
        let server = |node: &Node| Server {
            node: node.clone(),
            ledger_key: Kind::Ledger.key(prefix, format!("cleared:{node}").as_bytes()),
        };
        Self { servers: nodes.iter().map(server).collect(), ring, pool: Pool::default() }
    }

    fn place_of(&self, key: &[u8]) -> usize {
        let ledger = || self.servers.iter().position(|server| server.ledger_key == key);
        if self.servers.len() == 1 { 0 } else { ledger().unwrap_or_else(|| self.ring.route(key)) }
    }

    pub fn server_of(&self, key: &[u8]) -> &Server {
        &self.servers[self.place_of(key)]
    }
}

/// One meta command.
pub struct Order<'a> {
    key: &'a [u8],
    line: MetaCommand,
    /// In two parts.
    value: Option<[&'a [u8]; 2]>,
}

impl<'a> Order<'a> {
    fn new(operation: MetaOp, key: &'a [u8]) -> Self {
        let name = if key.len() < LONGEST_KEY {
            key.to_vec()
        } else {
            let digest = ring::digest::digest(&ring::digest::SHA256, key);
            [&key[..LONGEST_KEY - digest.as_ref().len()], digest.as_ref()].concat()
        };
        Self { key, line: MetaCommand::new(operation, name), value: None }
    }

    fn with(self, flag: impl Into<Vec<u8>>) -> Self {
        Self { line: self.line.flag(flag), ..self }
    }

    pub fn get(key: &'a [u8]) -> Self {
        Self::new(MetaOp::Get, key).with("v").with("c")
    }

    pub fn delete(key: &'a [u8]) -> Self {
        Self::new(MetaOp::Delete, key)
    }

    pub fn set(key: &'a [u8], value: [&'a [u8]; 2], ttl_ms: Option<u64>) -> Self {
        let len = value[0].len() + value[1].len();
        let order =
            Self { value: Some(value), ..Self::new(MetaOp::Set, key) }.with(len.to_string());
        // Its clock ticks once a second.
        match ttl_ms.map(|ttl_ms| ttl_ms.div_ceil(1000) + 1) {
            Some(ttl_s @ ..=LONGEST_TTL_S) => order.with(format!("T{ttl_s}")),
            _ => order,
        }
    }

    pub fn if_absent(self) -> Self {
        self.with("ME")
    }

    pub fn if_unchanged(self, cas: u64) -> Self {
        self.with(format!("C{cas}"))
    }

    fn write(&self, outbox: &mut Outbox<'a>) -> io::Result<()> {
        self.line.encode_into(&mut outbox.copied).map_err(io::Error::other)?;
        if let Some([head, tail]) = self.value {
            [head, tail, b"\r\n"].into_iter().for_each(|piece| outbox.push(piece));
        }
        Ok(())
    }
}

#[derive(Clone, Default)]
pub struct Answer {
    /// Whether a write or a deletion took place.
    pub is_done: bool,
    pub value: Option<Vec<u8>>,
    /// Memcached's number for this state of the key.
    pub cas: u64,
}

fn misconfigured(cause: &str) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, cause)
}

impl Connection {
    /// The inner error is the server's words for a lack of room.
    fn receive(&mut self) -> io::Result<std::result::Result<Answer, String>> {
        let header = self.0.line(|line| match MetaResponse::parse_header(line) {
            Ok(header) => {
                let mut words = line.split(|&byte| byte == b' ');
                let len = words.nth(1).filter(|_| header.rc() == ReturnCode::Va);
                Ok(Ok((header, len.map(number).transpose()?)))
            }
            Err(exp::Error::Server(words)) => Ok(Err(words)),
            Err(_) if line.starts_with(b"ERROR Too many open connections") => {
                Err(io::Error::other("it has too many clients"))
            }
            Err(exp::Error::Rejected(_)) => {
                Err(misconfigured("it is older than Memcached 1.6.10, or wants a password"))
            }
            Err(_) => Err(garbled()),
        })?;
        let (header, len) = match header {
            Ok(parts) => parts,
            Err(words) => return Ok(Err(words)),
        };
        let cas =
            header.flags().find_map(|flag| flag.strip_prefix(b"c")).map(number).transpose()?;
        // Every swap would succeed, and so counters would lose increments.
        if cas == Some(0) {
            return Err(misconfigured("it was started with -C, which turns compare-and-swap off"));
        }
        let value = len.map(|len| self.0.block(len)).transpose()?;
        Ok(Ok(Answer { is_done: header.rc() == ReturnCode::Hd, value, cas: cas.unwrap_or(0) }))
    }
}

/// A store's Memcached.
#[derive(Clone, Copy)]
pub struct Memcached<'a> {
    pub remote: &'a Remote,
    pub client: &'a Client,
}

impl Memcached<'_> {
    /// Runs each command on the server of its key, in order, in one round trip for each server.
    pub fn batch(self, orders: &[Order]) -> Vec<Result<Answer>> {
        let mut outcomes = vec![Ok(Answer::default()); orders.len()];
        let mut parcels: Vec<_> =
            self.client.servers.iter().map(|server| (&server.node, Vec::new())).collect();
        for (place, order) in orders.iter().enumerate() {
            parcels[self.client.place_of(order.key)].1.push(place);
        }
        parcels.retain(|(_, places)| !places.is_empty());
        self.remote.blocking(|| {
            let deadline = self.remote.deadline();
            let post = |(done, (node, places)): (usize, &(&Node, Vec<usize>))| {
                let orders = places.iter().map(|&place| &orders[place]);
                self.post(node, orders, parcels.len() - done, deadline.clone()?)
            };
            let sent: Vec<_> = parcels.iter().enumerate().map(post).collect();
            for ((node, places), sent) in parcels.iter().zip(sent) {
                let collected =
                    sent.and_then(|sent| self.collect(node, sent, places, &mut outcomes));
                if let Err(error) = collected {
                    places.iter().for_each(|&place| outcomes[place] = Err(error.clone()));
                }
            }
        });
        outcomes
    }

    fn post<'o>(
        self,
        node: &Node,
        mut orders: impl Iterator<Item = &'o Order<'o>>,
        left: usize,
        deadline: Instant,
    ) -> Result<(Connection, Instant)> {
        self.remote.admit(node)?;
        let started = Instant::now();
        let connect = || {
            let socket = Socket::connect(node, share_of(deadline, left.min(2)))?;
            Ok(Connection(Inbox::new(socket)))
        };
        let sent =
            self.client.pool.take(node).map_or_else(connect, Ok).and_then(|mut connection| {
                let (mut outbox, socket) = (Outbox::new(), connection.0.stream_mut());
                orders.try_for_each(|order| order.write(&mut outbox))?;
                socket.deadline = deadline;
                outbox.send(socket).map(|()| connection)
            });
        Ok((sent.or_else(|cause| self.remote.settle(node, started, Err(cause)))?, started))
    }

    fn collect(
        self,
        node: &Node,
        (mut connection, started): (Connection, Instant),
        places: &[usize],
        outcomes: &mut [Result<Answer>],
    ) -> Result<()> {
        let no_room = |words| {
            let message = format!(
                "the server {node} (`remote`) has no room for the value: {words}; raise its -I or -m"
            );
            Error::new(ErrorKind::Full, message)
        };
        let received = places.iter().try_for_each(|&place| {
            connection.receive().map(|answer| outcomes[place] = answer.map_err(no_room))
        });
        self.remote.settle(node, started, received)?;
        self.client.pool.put(node, connection);
        Ok(())
    }
}
