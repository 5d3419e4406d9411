//! A binding's `transaction`.

use super::form::{Form, build_each};
use super::{Builder, Exchange};
use crate::structures::{Transaction, Value};
use crate::{Error, ErrorKind, Result, Store};

/// Queued commands, and how each one's reply is to be presented.
#[derive(Default)]
pub struct Batch {
    transaction: Transaction,
    forms: Vec<Form>,
}

impl Batch {
    /// Watches the keys that are the exchange's arguments.
    pub fn watch(&mut self, store: &Store, keys: &Exchange) -> Result<()> {
        keys.arguments.lend(|keys| match keys {
            [] => Ok(()),
            _ => store.structures().watch(&mut self.transaction, keys),
        })
    }

    /// Queues the exchange's command.
    pub fn queue(&mut self, exchange: &Exchange) -> Result<()> {
        exchange.arguments.lend(|words| {
            match exchange.named {
                Some(command) => self.transaction.queue(command, words)?,
                None => self.transaction.queue_call(words)?,
            }
            self.forms.push(Form::of_method(exchange.named, words));
            Ok(())
        })
    }

    /// Runs the commands. One's failure is an error, since it would go unnoticed among the replies.
    pub fn run(&self, store: &Store, exchange: &mut Exchange) -> Result<()> {
        store.structures().exec(&self.transaction, &mut exchange.reply)?;
        let Value::Array(replies) = exchange.reply.value() else { return Ok(()) };
        for (number, reply) in (1..).zip(replies) {
            if let Value::Error(cause) = reply {
                let message =
                    format!("{cause} (command {number} of the transaction; the others have run)");
                return Err(Error::new(ErrorKind::Command, message));
            }
        }
        Ok(())
    }

    /// The replies that [`run`](Self::run) left, or nil if a watched key had changed.
    pub fn build<B: Builder>(
        &self,
        exchange: &Exchange,
        builder: &B,
    ) -> std::result::Result<B::Value, B::Error> {
        match exchange.reply.value() {
            Value::Array(replies) => build_each(replies, &self.forms, builder),
            _ => builder.nil(),
        }
    }
}
