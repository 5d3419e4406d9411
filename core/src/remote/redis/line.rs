//! A connection that one caller keeps to itself, for a transaction or a blocking command.

use super::Redis;
use super::batch::{has_code, redirection};
use crate::Result;
use crate::remote::address::Node;
use crate::remote::breaker::unavailable;
use crate::remote::connection::Connection;
use redis::{Cmd, Value};
use std::time::{Duration, Instant};

/// Dropping it closes the connection, which ends whatever was begun on it.
pub struct Line<'a> {
    redis: Redis<'a>,
    node: Node,
    /// None after a failure, when replies may still be on their way.
    connection: Option<Connection>,
}

impl<'a> Redis<'a> {
    /// A line to the primary of `key`.
    pub fn line(self, key: &[u8]) -> Result<Line<'a>> {
        self.remote.blocking(|| {
            let deadline = self.remote.deadline()?;
            let node = self.topology(deadline)?.primary_for(key).clone();
            let connection = self.connection(&node, self.client.greeting(), deadline);
            let connection = Some(connection.inspect_err(|_| self.doubt(&node))?);
            Ok(Line { redis: self, node, connection })
        })
    }
}

impl Line<'_> {
    /// Runs commands in one round trip, which may take `extra_wait` longer than `timeout`. Every
    /// error reply stays a value. After `MOVED` or `READONLY`, the next line leads to the right node.
    pub fn send(&mut self, commands: &[Cmd], extra_wait: Duration) -> Result<Vec<Value>> {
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

    /// Lets others use the connection, on which no `WATCH` or `MULTI` may be open.
    pub fn release(self) {
        if let Some(connection) = self.connection {
            self.redis.client.pool.put(&self.node, connection);
        }
    }
}
