//! `Larder::Claim`: one fiber's effort to get the lease on a key. `lib/larder/waiting.rb` drives it.

use crate::Result;
use crate::error::exception;
use crate::frame::{self, Frame};
use crate::gvl::{interruptibly, without_gvl};
use crate::store::{Name, Store, Ttl};
use crate::value::{Payload, decode, with_scratch};
use larder::{Attempt, Begin, Buffer, Expiry, Lease, WriteOptions};
use magnus::prelude::*;
use magnus::{RModule, Ruby, Value, function, method};
use std::cell::RefCell;

#[magnus::wrap(class = "Larder::Owner", free_immediately)]
pub struct Owner(pub larder::Owner);

#[derive(Default)]
enum State {
    Trying(Attempt),
    /// The key has this encoded value, with this stamp.
    Served(Attempt, Vec<u8>, u64),
    Holding(Lease),
    #[default]
    Over,
}

impl State {
    fn advance(&mut self) -> larder::Result<()> {
        let Self::Trying(attempt) = self else { return Ok(()) };
        let mut buffer = Buffer::new();
        let begin = attempt.begin(&mut buffer)?;
        *self = match (begin, std::mem::take(self)) {
            (Begin::Yours(lease), _) => Self::Holding(lease),
            (Begin::Hit(entry) | Begin::Stale(entry), Self::Trying(attempt)) => {
                Self::Served(attempt, entry.value.to_vec(), entry.info.stamp)
            }
            (_, waiting) => waiting,
        };
        Ok(())
    }
}

/// Its state, and the expiry and stale time of the value to commit.
#[magnus::wrap(class = "Larder::Claim")]
struct Claim(RefCell<State>, Expiry, u64);

impl Claim {
    /// For Rails, which reads and writes the value itself.
    fn new(store: &Store, key: Name, owner: &Owner, now_ms: u64) -> Self {
        let attempt = key.lend(|key| store.0.store.cache().at(now_ms).attempt(key, owner.0));
        Self(State::Trying(attempt).into(), Expiry::Never, 0)
    }

    fn for_value(
        ruby: &Ruby,
        store: &Store,
        key: Name,
        owner: &Owner,
        (ttl, stale): (Ttl, Ttl),
        has_missed: bool,
    ) -> Self {
        let (outer, stale_ms) = (frame::current(ruby), stale.0.span_ms());
        let cache = store.0.store.cache().within(outer.as_ref());
        let attempt = key.lend(|key| cache.attempt(key, owner.0)).accept_stale(stale_ms);
        let attempt = if has_missed { attempt.uncounted() } else { attempt };
        Self(State::Trying(attempt).into(), ttl.0, stale_ms)
    }

    /// Answers true once the key has a value, the lease is ours, or the store is too busy to say.
    fn settle(ruby: &Ruby, this: &Self) -> Result<bool> {
        let mut state = this.0.take();
        let outcome = interruptibly(ruby, || state.advance());
        let is_settled = !matches!(state, State::Trying(_));
        this.0.replace(state);
        match outcome? {
            Ok(()) => Ok(is_settled),
            Err(error) if error.lies_with_caller() => Err(exception(ruby, &error)),
            Err(_) => Self::release(ruby, this).map(|()| true),
        }
    }

    fn is_served(&self) -> bool {
        matches!(*self.0.borrow(), State::Served(..))
    }

    /// A value that Ruby cannot restore is `missing`, and the claim must then settle again.
    fn value(ruby: &Ruby, this: &Self, missing: Value) -> Result<Value> {
        let State::Served(mut attempt, encoded, stamp) = this.0.take() else { return Ok(missing) };
        let value = with_scratch(ruby, |scratch| decode(ruby, &encoded, &mut scratch.shapes))?;
        attempt.refuse(stamp);
        this.0.replace(State::Trying(attempt));
        Ok(value.unwrap_or(missing))
    }

    fn commit(ruby: &Ruby, this: &Self, store: &Store, value: Value, frame: &Frame) -> Result<()> {
        let encoded = with_scratch(ruby, |scratch| {
            Payload::of(ruby, value, &mut scratch.writer, store.0.store.size()).map(Payload::to_vec)
        })?;
        let State::Holding(lease) = this.0.take() else { return Ok(()) };
        let options =
            WriteOptions { stale_ms: this.2, computed_in: Some(&frame.0), ..this.1.into() };
        match without_gvl(ruby, || lease.commit(&encoded, options))? {
            Err(error) if error.lies_with_caller() => Err(exception(ruby, &error)),
            _ => Ok(()),
        }
    }

    /// Sleeps until a lease ends, for 10 ms at most.
    fn nap(ruby: &Ruby, this: &Self) -> Result<()> {
        if let State::Trying(attempt) = this.0.take() {
            let napped = without_gvl(ruby, || attempt.wait());
            this.0.replace(State::Trying(attempt));
            napped?;
        }
        Ok(())
    }

    fn release(ruby: &Ruby, this: &Self) -> Result<()> {
        let state = this.0.take();
        without_gvl(ruby, || drop(state))
    }
}

pub fn define(ruby: &Ruby, larder: RModule) -> Result<()> {
    let owner = larder.define_class("Owner", ruby.class_object())?;
    owner.define_singleton_method("new", function!(|| Owner(larder::Owner::unique()), 0))?;

    let claim = larder.define_class("Claim", ruby.class_object())?;
    claim.define_singleton_method("new", function!(Claim::new, 4))?;
    claim.define_singleton_method("for_value", function!(Claim::for_value, 5))?;
    claim.define_method("served?", method!(Claim::is_served, 0))?;
    claim.define_method("value", method!(Claim::value, 1))?;
    claim.define_method("commit", method!(Claim::commit, 3))?;
    claim.define_method("settle", method!(Claim::settle, 0))?;
    claim.define_method("nap", method!(Claim::nap, 0))?;
    claim.define_method("release", method!(Claim::release, 0))
}
