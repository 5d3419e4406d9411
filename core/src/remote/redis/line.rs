//! A connection that one caller keeps to itself, for a transaction or a blocking command.

use super::batch::{has_code, redirection};
use super::{Redis, refusal};
use crate::remote::address::Node;
use crate::remote::breaker::unavailable;
use crate::remote::connection::Connection;
use crate::remote::pool::Pooled;
use crate::remote::topology::slot_of;
use crate::{Error, ErrorKind, Result};
use redis::{Cmd, Value};
use std::time::{Duration, Instant};

/// Dropping it closes the connection, which ends whatever was begun on it.
pub struct Line<'a> {
    redis: Redis<'a>,
    node: Node,
    /// That of the key for which it was made.
    slot: u16,
    /// None after a failure, when replies may still be on their way.
    connection: Option<Connection>,
}

/// A line that is kept from one call to another.
pub struct Parked(Node, u16, Connection);

/// The slot that a `MOVED` or an `ASK` is about.
fn redirected_slot(reply: &Value) -> Option<u16> {
    let Value::ServerError(error) = reply else { return None };
    let details = error.details().filter(|_| matches!(error.code(), "MOVED" | "ASK"))?;
    details.split(' ').next()?.parse().ok()
}

impl<'a> Redis<'a> {
    /// Runs commands in one round trip on a line to the primary of `key`, or on a parked one. The
    /// server must run all of them or none, and a reply such as `WRONGTYPE` stays a value.
    pub fn converse(
        self,
        key: &[u8],
        parked: Option<Parked>,
        commands: &[Cmd],
        extra_wait: Duration,
    ) -> Result<(Vec<Value>, Line<'a>)> {
        let (deadline, is_bound) = (self.remote.deadline()?, parked.is_some());
        let mut line = match parked {
            Some(Parked(node, slot, connection)) => {
                let connection = Some(connection).filter(|it| !it.socket().is_inherited());
                Line { redis: self, node, slot, connection }
            }
            None => self.line(key)?,
        };
        loop {
            let replies = line.send(commands, extra_wait)?;
            let has_any = |codes: &[&str]| {
                replies.iter().any(|reply| codes.iter().any(|code| has_code(reply, code)))
            };
            let is_elsewhere = self.is_cluster() && has_any(&["MOVED", "ASK", "TRYAGAIN"]);
            if !is_elsewhere && !has_any(&["READONLY"]) {
                let refused = replies.iter().find_map(|reply| refusal(&line.node, reply));
                return refused.map_or(Ok((replies, line)), Err);
            }
            if replies.iter().filter_map(redirected_slot).any(|slot| slot != line.slot) {
                let message = "CROSSSLOT A transaction's keys, watched ones too, must be in one \
                               slot; give them one hash tag";
                return Err(Error::new(ErrorKind::Command, message));
            }
            if is_bound || Instant::now() >= deadline {
                return Err(unavailable(&line.node, "these keys are moving to another primary"));
            }
            line.release();
            self.remote.blocking(|| std::thread::sleep(Duration::from_millis(2)));
            line = self.line(key)?;
        }
    }

    fn line(self, key: &[u8]) -> Result<Line<'a>> {
        self.remote.blocking(|| {
            let deadline = self.remote.deadline()?;
            let node = self.topology(deadline)?.primary_for(key).clone();
            let connection = self.connection(&node, self.client.greeting(), deadline);
            let connection = Some(connection.inspect_err(|_| self.doubt(&node))?);
            Ok(Line { redis: self, node, slot: slot_of(key), connection })
        })
    }
}

impl Line<'_> {
    /// Runs commands in one round trip, which may take `extra_wait` longer than `timeout`. Every
    /// error reply stays a value. After `MOVED` or `READONLY`, the next line leads to the right node.
    fn send(&mut self, commands: &[Cmd], extra_wait: Duration) -> Result<Vec<Value>> {
        let (redis, node) = (self.redis, &self.node);
        let mut connection =
            self.connection.take().ok_or_else(|| unavailable(node, "the connection was lost"))?;
        redis.remote.blocking(|| {
            let (started, deadline) = (Instant::now(), redis.remote.deadline()?);
            let replies = connection
                .send(commands, deadline.checked_add(extra_wait).unwrap_or(deadline))
                .and_then(|()| commands.iter().map(|_| connection.receive()).collect());
            let replies: Vec<Value> =
                redis.remote.settle(node, started, replies).inspect_err(|_| redis.doubt(node))?;
            let moved = replies.iter().find_map(|reply| redirection(reply, "MOVED", node));
            if replies.iter().any(|reply| has_code(reply, "READONLY")) {
                redis.doubt(node);
                let _ = redis.rediscover(None, redis.remote.deadline()?);
                return Ok(replies);
            }
            if moved.is_some() {
                let _ = redis.rediscover(moved.as_ref(), redis.remote.deadline()?);
            }
            self.connection = Some(connection);
            Ok(replies)
        })
    }

    /// Keeps the connection, and whatever was begun on it, for [`Redis::converse`].
    pub fn park(self) -> Option<Parked> {
        Some(Parked(self.node, self.slot, self.connection?))
    }

    /// Lets others use the connection, on which no `WATCH` or `MULTI` may be open.
    pub fn release(self) {
        if let Some(connection) = self.connection {
            self.redis.client.pool.put(&self.node, connection);
        }
    }
}
