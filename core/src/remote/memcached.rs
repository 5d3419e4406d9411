//! Memcached, through the `memcache` crate's meta commands, with keys placed by ketama hashing.

use super::address::Node;
use super::pool::{Pool, Pooled};
use super::socket::{Socket, share_of, time_left};
use super::{Kind, Remote};
use crate::os::unshared::without_signals;
use crate::{Error, ErrorKind, Result};
use memcache::exp::{self, MetaCommand, MetaCommandResult, MetaConnection};
use std::borrow::Cow;
use std::io;
use std::time::{Duration, Instant};

/// A longer key might not fit in Memcached's 250 bytes once it is in base 64.
const LONGEST_KEY: usize = 186;

pub struct Client {
    pub nodes: Vec<Node>,
    names: Vec<String>,
    ring: ketama::Ring,
    pool: Pool<Connection>,
}

struct Connection {
    socket: Socket,
    meta: MetaConnection,
}

impl Pooled for Connection {
    fn socket(&self) -> &Socket {
        &self.socket
    }
}

impl Client {
    pub fn new(nodes: &[Node]) -> Self {
        let names: Vec<_> = nodes.iter().map(Node::to_string).collect();
        let ring = ketama::Ring::build(&names.iter().map(String::as_str).collect::<Vec<_>>());
        Self { nodes: nodes.to_vec(), names, ring, pool: Pool::default() }
    }

    pub fn place_of(&self, key: &[u8]) -> usize {
        self.ring.route(key)
    }
}

/// A store's Memcached.
#[derive(Clone, Copy)]
pub struct Memcached<'a> {
    pub remote: &'a Remote,
    pub client: &'a Client,
}

fn cause_of(error: exp::Error) -> io::Error {
    match error {
        exp::Error::Io(cause) => cause,
        _ => io::Error::other("its reply is not in the meta protocol of Memcached 1.6"),
    }
}

impl Memcached<'_> {
    /// Each node has its own record of what has been cleared, so that no key is read by everybody.
    pub fn ledger_key(self, place: usize) -> Vec<u8> {
        self.remote.key(Kind::Ledger, &[b"cleared:", self.client.names[place].as_bytes()].concat())
    }

    fn place_of(self, key: &[u8]) -> usize {
        let ledger = key.get(self.remote.prefix.len()..).and_then(|name| {
            let node = name.strip_prefix(&[Kind::Ledger as u8])?.strip_prefix(b":cleared:")?;
            self.client.names.iter().position(|name| name.as_bytes() == node)
        });
        ledger.unwrap_or_else(|| self.client.place_of(key))
    }

    /// The name under which Memcached holds `key`.
    pub fn name(key: &[u8]) -> Cow<'_, [u8]> {
        if key.len() < LONGEST_KEY {
            return key.into();
        }
        let digest = ring::digest::digest(&ring::digest::SHA256, key);
        [&key[..LONGEST_KEY - digest.as_ref().len()], digest.as_ref()].concat().into()
    }

    /// Runs each command on the node of its key, in one round trip for each node.
    pub fn batch(self, requests: &[(&[u8], MetaCommand)]) -> Vec<Result<MetaCommandResult>> {
        let mut outcomes = vec![None; requests.len()];
        let mut parcels = vec![Vec::new(); self.client.nodes.len()];
        for (place, (key, _)) in requests.iter().enumerate() {
            parcels[self.place_of(key)].push(place);
        }
        let parcels =
            self.client.nodes.iter().zip(parcels).filter(|(_, places)| !places.is_empty());
        let parcels: Vec<_> = parcels.collect();
        // The client gives up when a signal interrupts it.
        self.remote.blocking(|| {
            without_signals(|| {
                let deadline = self.remote.deadline();
                let post = |(done, (node, places)): (usize, &(&Node, Vec<usize>))| {
                    let commands = places.iter().map(|&place| &requests[place].1);
                    self.post(node, commands, parcels.len() - done, deadline.clone()?)
                };
                let sent: Vec<_> = parcels.iter().enumerate().map(post).collect();
                for ((node, places), sent) in parcels.iter().zip(sent) {
                    let replies = sent.and_then(|sent| self.collect(node, sent, places.len()));
                    let mut replies = replies.map(Vec::into_iter);
                    for &place in places {
                        outcomes[place] = replies
                            .as_mut()
                            .map_or_else(|error| Some(Err(error.clone())), Iterator::next);
                    }
                }
            });
        });
        outcomes.into_iter().flatten().collect()
    }

    fn post<'c>(
        self,
        node: &Node,
        commands: impl Iterator<Item = &'c MetaCommand>,
        left: usize,
        deadline: Instant,
    ) -> Result<(Connection, Instant)> {
        self.remote.admit(node)?;
        let started = Instant::now();
        let connect = || {
            let socket = Socket::connect(node, share_of(deadline, left.min(2)))?;
            Ok(Connection { meta: MetaConnection::from_stream(socket.to_blocking()?), socket })
        };
        let sent =
            self.client.pool.take(node).map_or_else(connect, Ok).and_then(|mut connection| {
                connection.socket.deadline = deadline;
                for command in commands {
                    connection.in_time().send(command).map_err(cause_of)?;
                }
                Ok(connection)
            });
        Ok((sent.or_else(|cause| self.remote.settle(node, started, Err(cause)))?, started))
    }

    fn collect(
        self,
        node: &Node,
        (mut connection, started): (Connection, Instant),
        count: usize,
    ) -> Result<Vec<Result<MetaCommandResult>>> {
        let receive = |_| match connection.in_time().receive().and_then(exp::parse_meta_result) {
            Ok(reply) => Ok(Ok(reply)),
            Err(exp::Error::Server(words)) => {
                let message = format!(
                    "the server {node} (`remote`) has no room for the value: {words}; raise its -I or -m"
                );
                Ok(Err(Error::new(ErrorKind::Full, message)))
            }
            Err(error) => Err(cause_of(error)),
        };
        let replies = self.remote.settle(node, started, (0..count).map(receive).collect())?;
        self.client.pool.put(node, connection);
        Ok(replies)
    }
}

impl Connection {
    /// What has arrived already is read even after the deadline.
    fn in_time(&mut self) -> &mut MetaConnection {
        let left = time_left(self.socket.deadline).max(Duration::from_millis(10));
        self.meta.set_io_timeout(Some(left));
        &mut self.meta
    }
}
