//! `Larder::Transaction`, which queues the commands of `Structures#transaction`.

use super::{Replies, Structures, arguments, command_called, with_exchange};
use crate::Result;
use crate::error::OrRaise;
use larder::structures::binding::Batch;
use magnus::{Error, Ruby, Value};
use std::cell::RefCell;

/// Empty once the block has ended.
#[magnus::wrap(class = "Larder::Transaction", free_immediately)]
pub struct Transaction(RefCell<Option<Batch>>);

pub fn run(ruby: &Ruby, structures: &Structures, watched: Value) -> Result<Value> {
    let mut batch = Batch::default();
    with_exchange(ruby, |keys| {
        arguments::gather(ruby, None, &[watched], keys)?;
        structures.0.change(ruby, |store| batch.watch(store, keys))
    })?;
    let transaction = ruby.obj_wrap(Transaction(RefCell::new(Some(batch))));
    let outcome = ruby.yield_value::<_, Value>(transaction);
    let batch = transaction.0.take().unwrap_or_default();
    outcome?;
    with_exchange(ruby, |exchange| {
        structures.0.change(ruby, |store| batch.run(store, exchange))?;
        batch.build(exchange, &Replies(ruby))
    })
}

/// A named method, or `call`.
pub fn queue(ruby: &Ruby, this: &Transaction, arguments: &[Value]) -> Result<()> {
    with_exchange(ruby, |exchange| {
        arguments::gather(ruby, command_called(ruby), arguments, exchange)?;
        let queued = this.0.borrow_mut().as_mut().map(|batch| batch.queue(exchange));
        let message = "the transaction is over; queue commands inside its block";
        queued.ok_or_else(|| Error::new(ruby.exception_runtime_error(), message))?.or_raise(ruby)
    })
}
