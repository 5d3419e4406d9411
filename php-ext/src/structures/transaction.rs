//! `Larder\Transaction`, which queues the commands of `Structures::transaction()`.

use std::cell::RefCell;

use larder::structures::Command;
use larder::structures::binding::{Batch, Method};

use super::{Replies, arguments, command_called, declare, declare_call, with_work};
use crate::zend::{Call, Class, Held, Result, SealedClass, Type, Value, View, throw};

/// Empty once the callback has ended.
static CLASS: SealedClass<RefCell<Option<Batch>>> = SealedClass::new();

pub fn register() {
    let named =
        |method| declare(&method, |call| queue(call, Some(command_called(call))), Type::VOID);
    let methods = Method::all().map(named).chain([declare_call(|it| queue(it, None), Type::VOID)]);
    CLASS.register(c"Larder\\Transaction", methods.collect(), || &CLASS.0);
}

pub fn run(call: &Call) -> Result<Value> {
    let store = &super::CLASS.this(call).store;
    let (callback, watched) = (call.callable(0)?, call.array(1)?);
    with_work(|work| {
        let keys = &mut work.exchange;
        keys.begin(None);
        watched.map_or(Ok(()), |watched| arguments::spread(watched, None, &mut keys.arguments))?;
        let transaction = CLASS.instantiate(|| Ok(RefCell::default()))?;
        let View::Object(object) = transaction.view() else { unreachable!("it was just made") };
        let queued = CLASS.state(object).expect("a Transaction");
        let watching = queued.borrow_mut().insert(Batch::default()).watch(store, keys);
        watching?;

        let outcome = transaction.with_zval(|transaction| callback(Some(transaction)));
        let batch = Held::new(queued.take().expect("only this takes it"));
        outcome?;
        batch.run(store, &mut work.exchange)?;
        batch.build(&work.exchange, &Replies::PLAIN)
    })
}

fn queue(call: &Call, named: Option<&'static Command>) -> Result<Value> {
    with_work(|work| {
        arguments::gather(call, named, &mut work.exchange)?;
        let queued = CLASS.this(call).borrow_mut().as_mut().map(|it| it.queue(&work.exchange));
        let over = || throw(Class::error(), "the transaction is over; queue inside its callback");
        queued.ok_or_else(over)??;
        Ok(Value::NULL)
    })
}
