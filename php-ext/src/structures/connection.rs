//! `Larder\Connection`, on which a Redis client library sends its commands.

use std::{cell::RefCell, ffi::CStr};

use larder::structures::binding::Client;

use super::{Replies, with_work};
use crate::zend::{Array, Call, Function, Result, SealedClass, Type, Value, View};

pub const NAME: &CStr = c"Larder\\Connection";

static CLASS: SealedClass<RefCell<Client>> = SealedClass::new();

pub fn register() {
    let send = Function::new(c"send", send, Type::MIXED)
        .takes(c"command", Type::STRING)
        .takes(c"arguments", Type::ARRAY)
        .takes(c"status", Type::CALLABLE)
        .takes(c"error", Type::CALLABLE);
    CLASS.register(NAME, vec![send], || &CLASS.0);
}

pub fn open(call: &Call) -> Result<Value> {
    CLASS.instantiate(|| Ok(RefCell::new(Client::new(super::CLASS.this(call).store.clone()))))
}

fn send(call: &Call) -> Result<Value> {
    let (command, arguments) = (call.string(0)?, call.array(1)?);
    let (status, error) = (call.callable(2)?, call.callable(3)?);
    let client = CLASS.this(call);
    with_work(|work| {
        work.exchange.begin(None);
        let words = &mut work.exchange.arguments;
        words.push(command.bytes());
        // Client libraries cast whatever they are given to a string.
        for argument in arguments.into_iter().flat_map(Array::values) {
            match argument.view() {
                View::String(text) => words.push(text.bytes()),
                View::Integer(integer) => words.push_integer(integer),
                _ => words.push(argument.to_value().to_str()?.bytes()),
            }
        }
        work.finish(|exchange, wait| {
            let stepped = client.borrow_mut().step(exchange, wait);
            Ok(stepped?)
        })?;
        work.exchange.build(&Replies { status: Some(&status), error: Some(&error) })
    })
}
