//! `Larder::Connection`, on which `lib/larder/redis_driver.rb` sends its commands.

use super::{Replies, arguments, waiting, with_exchange};
use crate::Result;
use crate::handle::Handle;
use crate::store::Store;
use larder::structures::binding::Client;
use magnus::prelude::*;
use magnus::{Ruby, Value};
use std::cell::RefCell;
use std::time::Duration;

#[magnus::wrap(class = "Larder::Connection", free_immediately)]
pub struct Connection {
    handle: Handle,
    client: RefCell<Client>,
}

impl Connection {
    pub fn new(ruby: &Ruby, store: &Store) -> Result<Self> {
        // The client gets the handle that changes are made on.
        let client = store.0.change(ruby, |store| Ok(Client::new(store.clone())))?;
        Ok(Self { handle: store.0.clone(), client: client.into() })
    }

    /// The reply, or false if there is none within `seconds`. Yields each error's message.
    pub fn exchange(
        ruby: &Ruby,
        this: &Self,
        command: Value,
        seconds: Option<f64>,
    ) -> Result<Value> {
        let patience = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        with_exchange(ruby, |exchange| {
            arguments::gather(ruby, None, &[command], exchange)?;
            let is_answered = waiting::finish(ruby, patience, |wait| {
                this.handle.change(ruby, |_| this.client.borrow_mut().step(exchange, wait))
            })?;
            if !is_answered {
                return Ok(ruby.qfalse().as_value());
            }
            this.client.borrow().build(exchange, &Replies(ruby))
        })
    }
}
