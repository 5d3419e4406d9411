//! Named locks. A request keeps those that it holds by their tokens, and releases them when it ends.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Instant;

use larder::Lock;

use crate::request::Request;
use crate::store_class::{expiring, expiry, handle};
use crate::zend::{Call, Class, Function, Held, Result, Type, Value, runtime, throw};

/// The store's identity, the name and the token.
type Claim = (usize, Vec<u8>, Vec<u8>);

const LEAST_TO_PRUNE: usize = 64;

#[derive(Default)]
pub struct State {
    held: RefCell<HashMap<Claim, Lock>>,
    left_by_pruning: Cell<usize>,
}

impl State {
    pub fn end_request(&self) {
        self.held.take();
        self.left_by_pruning.set(0);
    }

    /// A worker that never ends its request may leave any number of locks to expire.
    fn keep(&self, claim: Claim, lock: Lock) {
        let mut held = self.held.borrow_mut();
        if held.len() >= LEAST_TO_PRUNE.max(2 * self.left_by_pruning.get()) {
            held.retain(|_, lock| lock.is_held().unwrap_or(true));
            self.left_by_pruning.set(held.len());
        }
        held.insert(claim, lock);
    }
}

fn state() -> &'static State {
    &Request::current().sessions.locks
}

pub fn store_methods() -> [Function; 4] {
    let claiming =
        |method: Function| method.takes(c"name", Type::STRING).takes(c"token", Type::STRING);
    let seconds = Type::INT | Type::FLOAT | Type::NULL;
    [
        expiring(claiming(Function::new(c"acquireLock", acquire, Type::BOOL)))
            .optional(c"wait", seconds, c"0"),
        claiming(Function::new(c"refreshLock", refresh, Type::BOOL)).takes(c"ttl", seconds),
        claiming(Function::new(c"holdsLock", |call| ask(call, |lock| lock.is_held()), Type::BOOL)),
        claiming(Function::new(c"releaseLock", |call| ask(call, Lock::release), Type::BOOL)),
    ]
}

fn claim(call: &Call) -> Result<Claim> {
    let (name, token) = (call.string(0)?, call.string(1)?);
    Ok((handle(call).store.identity(), name.bytes().to_vec(), token.bytes().to_vec()))
}

/// Answers false for a lock that the request does not have, and forgets one that it has lost.
fn with_held(
    claim: &Claim,
    action: impl FnOnce(&mut Lock) -> larder::Result<bool>,
) -> larder::Result<bool> {
    let mut held = state().held.borrow_mut();
    let Some(lock) = held.get_mut(claim) else { return Ok(false) };
    let answer = action(lock)?;
    if !answer || !lock.was_granted() {
        held.remove(claim);
    }
    Ok(answer)
}

fn ask(call: &Call, action: impl FnOnce(&mut Lock) -> larder::Result<bool>) -> Result<Value> {
    let answer = with_held(&claim(call)?, action);
    Ok(answer?.into())
}

fn refresh(call: &Call) -> Result<Value> {
    let expiry = expiry(call, 2)?;
    ask(call, |lock| lock.refresh(expiry))
}

fn acquire(call: &Call) -> Result<Value> {
    let (claim, expiry) = (Held::new(claim(call)?), expiry(call, 2)?);
    let wait_s = if call.optional(3).is_some() { call.number(3)? } else { Some(0.0) };
    if wait_s.is_some_and(f64::is_nan) {
        let message = "`wait` is not a number; give seconds, or null to wait for ever";
        return Err(throw(Class::value_error(), message));
    }
    if with_held(&claim, |lock| lock.refresh(expiry))? {
        return Ok(true.into());
    }
    let (mut waiting, started) = (Held::new(None), Instant::now());
    let lock = waiting.insert(handle(call).store.lock(&claim.1)?);
    while !lock.try_acquire(expiry)? {
        if wait_s.is_some_and(|wait_s| started.elapsed().as_secs_f64() >= wait_s) {
            return Ok(false.into());
        }
        lock.wait();
        runtime::handle_interrupts()?;
    }
    state().keep(Claim::clone(&claim), waiting.take().expect("inserted above"));
    Ok(true.into())
}
