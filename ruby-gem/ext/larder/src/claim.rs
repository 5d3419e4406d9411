//! `Larder::Claim`: one fiber's effort to get the lease on a key. `lib/larder/waiting.rb` drives it.

use crate::Result;
use crate::error::OrRaise;
use crate::gvl::without_gvl;
use crate::store::{Name, Store};
use larder::{Attempt, Begin, Buffer, Lease};
use magnus::prelude::*;
use magnus::{RModule, Ruby, function, method};
use std::cell::Cell;

#[magnus::wrap(class = "Larder::Owner", free_immediately)]
pub struct Owner(pub larder::Owner);

#[derive(Default)]
enum State {
    Trying(Attempt),
    Holding(#[expect(dead_code, reason = "dropping it ends the lease")] Lease),
    #[default]
    Over,
}

#[magnus::wrap(class = "Larder::Claim")]
struct Claim(Cell<State>);

impl Claim {
    fn new(store: &Store, key: Name, owner: &Owner, now_ms: u64) -> Self {
        let attempt = key.lend(|key| store.0.store.cache().at(now_ms).attempt(key, owner.0));
        Self(Cell::new(State::Trying(attempt)))
    }

    /// Answers true once the key has a value or the lease is ours.
    fn settle(ruby: &Ruby, this: &Self) -> Result<bool> {
        let State::Trying(mut attempt) = this.0.take() else { return Ok(true) };
        let next = without_gvl(ruby, || {
            Ok(match attempt.begin(&mut Buffer::new())? {
                Begin::Wait => State::Trying(attempt),
                Begin::Yours(lease) => State::Holding(lease),
                Begin::Hit(_) | Begin::Stale(_) => State::Over,
            })
        });
        let next = next?.or_raise(ruby)?;
        let is_settled = !matches!(next, State::Trying(_));
        this.0.set(next);
        Ok(is_settled)
    }

    /// Sleeps until a lease ends, for 10 ms at most.
    fn nap(ruby: &Ruby, this: &Self) -> Result<()> {
        if let State::Trying(attempt) = this.0.take() {
            let napped = without_gvl(ruby, || attempt.wait());
            this.0.set(State::Trying(attempt));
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
    claim.define_method("settle", method!(Claim::settle, 0))?;
    claim.define_method("nap", method!(Claim::nap, 0))?;
    claim.define_method("release", method!(Claim::release, 0))
}
