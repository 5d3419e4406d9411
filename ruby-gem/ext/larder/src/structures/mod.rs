//! `Larder::Structures`, `Larder::Transaction`, and the connection behind `Larder::RedisDriver`.

mod arguments;
mod connection;
mod replies;
mod transaction;
mod waiting;

use self::replies::Replies;
use crate::Result;
use crate::handle::Handle;
use crate::store::Store;
use crate::value::with_scratch;
use larder::structures::Command;
use larder::structures::binding::{Exchange, Method};
use magnus::prelude::*;
use magnus::rb_sys::AsRawId;
use magnus::{RModule, Ruby, Value, function, method};
use std::sync::OnceLock;

#[magnus::wrap(class = "Larder::Structures", free_immediately)]
struct Structures(Handle);

/// Sorted by the ids of the methods' names.
static COMMANDS: OnceLock<Vec<(rb_sys::ID, &'static Command)>> = OnceLock::new();

/// All named methods are one function.
#[inline(always)]
fn command_called(_: &Ruby) -> Option<&'static Command> {
    // SAFETY: it only reads the running method's frame, and `Ruby` proves that there is one.
    let name = unsafe { rb_sys::rb_frame_this_func() };
    let commands = COMMANDS.get()?;
    commands.binary_search_by_key(&name, |(id, _)| *id).ok().map(|index| commands[index].1)
}

#[inline(always)]
fn with_exchange<T>(ruby: &Ruby, work: impl FnOnce(&mut Exchange) -> Result<T>) -> Result<T> {
    with_scratch(ruby, |scratch| {
        let outcome = work(&mut scratch.exchange);
        scratch.exchange.trim();
        outcome
    })
}

impl Structures {
    /// A named method, or `call`.
    fn run(ruby: &Ruby, this: &Self, arguments: &[Value]) -> Result<Value> {
        with_exchange(ruby, |exchange| {
            arguments::gather(ruby, command_called(ruby), arguments, exchange)?;
            waiting::finish(ruby, None, |wait| {
                this.0.change(ruby, |store| exchange.step(store, wait))
            })?;
            exchange.build(&Replies(ruby))
        })
    }
}

pub fn define(ruby: &Ruby, larder: RModule) -> Result<()> {
    let commands = Method::all().map(|method| method.command);
    let mut commands: Vec<_> = commands.map(|it| (ruby.intern(it.name).as_raw(), it)).collect();
    commands.sort_unstable_by_key(|(id, _)| *id);
    let commands = COMMANDS.get_or_init(|| commands);

    let structures = larder.define_class("Structures", ruby.class_object())?;
    let transaction = larder.define_class("Transaction", ruby.class_object())?;
    structures.undef_default_alloc_func();
    transaction.undef_default_alloc_func();
    for name in commands.iter().map(|(_, command)| command.name).chain(["call"]) {
        structures.define_method(name, method!(Structures::run, -1))?;
        transaction.define_method(name, method!(transaction::queue, -1))?;
    }
    structures.define_private_method("native_transaction", method!(transaction::run, 1))?;

    let store = larder.const_get::<_, magnus::RClass>("Store")?;
    store.define_method("structures", method!(|store: &Store| Structures(store.0.clone()), 0))?;

    let class = larder.define_class("Connection", ruby.class_object())?;
    class.define_singleton_method("new", function!(connection::Connection::new, 1))?;
    class.define_method("exchange", method!(connection::Connection::exchange, 2))
}
