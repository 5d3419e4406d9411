//! Telling from any host whether a process still lives.
//!
//! A process keeps an idle connection subscribed to a channel of its own. The server ends the
//! subscription when the kernel closes that connection, however the process has ended.

use super::Redis;
use crate::Result;
use crate::remote::address::Node;
use crate::remote::connection::Connection;
use crate::remote::pool::Pooled;
use crate::remote::{Kind, random};
use redis::cmd;
use std::time::Instant;

#[derive(Default)]
pub struct Presence {
    /// The token, and the id of the process that drew it.
    token: Option<(u64, u32)>,
    subscriptions: Vec<(Node, Connection)>,
}

impl Redis<'_> {
    fn channel(self, token: u64) -> Vec<u8> {
        self.remote.key(Kind::Presence, format!("{token:x}").as_bytes())
    }

    /// This process's token, for which [`Self::is_present`] holds on the primary of `key`.
    pub fn presence(self, key: &[u8]) -> Result<u64> {
        self.remote.blocking(|| {
            let deadline = self.remote.deadline()?;
            let node = self.topology(deadline)?.primary_for(key).clone();
            let (drawn, process, hearing) = (random()?, std::process::id(), self.hearing()?);
            // What is replaced stays open until its successor is there.
            let (token, is_subscribed, _replaced) = self.client.presence.with(|presence| {
                let is_lost = |(other, connection): &mut (Node, Connection)| {
                    let socket = connection.socket();
                    socket.is_inherited()
                        || connection.hearing != hearing
                        || *other == node && !socket.is_quiet()
                };
                let lost: Vec<_> = presence.subscriptions.extract_if(.., is_lost).collect();
                let own = presence.token.filter(|&(_, owner)| owner == process);
                let (token, _) = *presence.token.insert(own.unwrap_or((drawn, process)));
                (token, presence.subscriptions.iter().any(|(other, _)| *other == node), lost)
            });
            if !is_subscribed {
                let connection = self.subscribe(&node, token, deadline)?;
                self.client.presence.with(|all| all.subscriptions.push((node, connection)));
            }
            Ok(token)
        })
    }

    fn subscribe(self, node: &Node, token: u64, deadline: Instant) -> Result<Connection> {
        let mut connection = self.connection(node, self.client.greeting(), deadline)?;
        let command = cmd("SUBSCRIBE").arg(self.channel(token)).take();
        let reply = self.remote.settle(node, Instant::now(), connection.ask(&command, deadline))?;
        // A user that may not subscribe must not pay for a new connection at each attempt.
        if let Err(refusal) = self.checked(reply) {
            self.client.pool.put(node, connection);
            return Err(refusal);
        }
        Ok(connection)
    }

    /// False once the process that has `token` has died, or `key` has another primary.
    pub fn is_present(self, key: &[u8], token: u64) -> Result<bool> {
        let reply = self.call(key, cmd("PUBSUB").arg("NUMSUB").arg(self.channel(token)))?;
        Ok(self.parse::<(Vec<u8>, u64)>(reply)?.1 > 0)
    }
}
