//! A connection for a Redis client library, in either version of the protocol.

use super::form::{Form, build_each};
use super::{Builder, Exchange};
use crate::structures::{Command, Connection, Value, Wait};
use crate::{Result, Store};

/// A [`Connection`] whose replies are presented as the library's own parser would give them.
pub struct Client {
    connection: Connection,
    /// For the commands since `MULTI`, under RESP3.
    queued: Vec<Form>,
    /// Whether the last command was `EXEC`.
    has_executed: bool,
}

impl Client {
    /// Connects.
    pub fn new(store: Store) -> Self {
        Self { connection: Connection::new(store), queued: Vec::new(), has_executed: false }
    }

    /// As [`Exchange::step`], with the command's name among the arguments. Redis's errors are replies.
    pub fn step(&mut self, exchange: &mut Exchange, wait: &mut Wait) -> Result<bool> {
        let Exchange { arguments, reply, form, .. } = exchange;
        arguments.lend(|words| {
            let is_done = self.connection.step(words, wait, reply)?;
            (*form, self.has_executed) = (Form::Raw, false);
            let is_shaped = is_done && self.connection.protocol() == 3;
            if is_shaped && let Ok((command, arguments)) = Command::resolve(words) {
                *form = Form::of_resp3(command, arguments);
                match (command.name, reply.value()) {
                    (_, Value::Status("QUEUED")) => self.queued.push(*form),
                    ("multi", Value::Status(_)) => self.queued.clear(),
                    (name, _) => self.has_executed = name == "exec",
                }
            }
            Ok(is_done)
        })
    }

    /// The reply, once a step has answered true.
    pub fn build<B: Builder>(
        &self,
        exchange: &Exchange,
        builder: &B,
    ) -> std::result::Result<B::Value, B::Error> {
        match exchange.reply.value() {
            Value::Array(replies) if self.has_executed => {
                build_each(replies, &self.queued, builder)
            }
            _ => exchange.build(builder),
        }
    }
}
