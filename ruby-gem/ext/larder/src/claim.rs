//! `Larder::Claim`: one fiber's effort to read a key or compute it. `lib/larder/waiting.rb` drives it.

use crate::Result;
use crate::error::OrRaise;
use crate::frame::{self, Frame};
use crate::gvl::{impatiently, interruptibly, without_gvl};
use crate::store::{Name, Store, Ttl};
use crate::value::{self, Payload, decode, with_scratch};
use larder::{Buffer, Cache, Entry, Expiry, Next, Recipe, Remembering};
use magnus::prelude::*;
use magnus::{IntoValue, RModule, Ruby, Value, function, method};
use std::cell::RefCell;

#[magnus::wrap(class = "Larder::Owner", free_immediately)]
pub struct Owner(pub larder::Owner);

const RECIPE: Recipe = Recipe { stale_ms: 0, is_forced: false, forgives_faults: true };

/// The call, until it is released.
#[magnus::wrap(class = "Larder::Claim")]
struct Claim(RefCell<Option<Remembering>>, Purpose);

enum Purpose {
    /// To read a value, or commit one with this expiry.
    Remember(Expiry),
    /// To wait for an entry of this version, which Rails then reads, or for the right to write one.
    Await(Option<Vec<u8>>),
}

enum Found {
    Value(Vec<u8>),
    Awaited,
    OtherVersion,
}

impl Claim {
    fn new(store: &Store, key: Name, version: Option<Name>, owner: &Owner, now_ms: u64) -> Self {
        let (cache, version) = (store.0.store.cache().at(now_ms), version.map(Name::to_vec));
        let call = key.lend(|key| cache.remember(key, owner.0, RECIPE, false));
        Self(Some(call).into(), Purpose::Await(version))
    }

    /// The key's value, if a plain read may come first and finds one.
    fn look_first(ruby: &Ruby, store: &Store, key: Name, missing: Value) -> Result<Value> {
        with_scratch(ruby, |scratch| {
            key.copy_to(&mut scratch.key);
            within_frame(ruby, store, |cache| match cache.may_look_first(RECIPE) {
                true => Ok(value::read(ruby, cache, scratch)?.unwrap_or(missing)),
                false => Ok(missing),
            })
        })
    }

    /// Follows [`Claim::look_first`].
    fn for_value(
        ruby: &Ruby,
        store: &Store,
        key: Name,
        owner: &Owner,
        ttl: Ttl,
        stale: Ttl,
    ) -> Self {
        let recipe = Recipe { stale_ms: stale.0.span_ms(), ..RECIPE };
        let call = within_frame(ruby, store, |cache| {
            key.lend(|key| cache.remember(key, owner.0, recipe, cache.may_look_first(recipe)))
        });
        Self(Some(call).into(), Purpose::Remember(ttl.0))
    }

    /// Answers `[value]` if the key has one, `[]` if it is ours to compute or Rails' to read, and nil to wait.
    fn settle(ruby: &Ruby, this: &Self) -> Result<Value> {
        let (mut call, mut buffer) = (this.0.borrow_mut(), Buffer::new());
        while let Some(call) = call.as_mut() {
            let take = |entry: Entry| match &this.1 {
                Purpose::Remember(_) => Found::Value(entry.value.to_vec()),
                Purpose::Await(version) if entry.suits(version.as_deref()) => Found::Awaited,
                Purpose::Await(_) => Found::OtherVersion,
            };
            let step = || call.step(&mut buffer).map(|next| next.map(take));
            match interruptibly(ruby, step)?.or_raise(ruby)? {
                Next::Read(Found::Value(encoded)) => {
                    let read = with_scratch(ruby, |it| decode(ruby, &encoded, &mut it.shapes))?;
                    if let Some(value) = read {
                        return Ok((value,).into_value_with(ruby));
                    }
                }
                Next::Wait => return Ok(ruby.qnil().as_value()),
                Next::Read(Found::OtherVersion) => {}
                Next::Read(Found::Awaited) | Next::Compute => break,
            }
        }
        Ok(ruby.ary_new().as_value())
    }

    fn commit(ruby: &Ruby, this: &Self, store: &Store, value: Value, frame: &Frame) -> Result<()> {
        let encoded = with_scratch(ruby, |scratch| {
            Payload::of(ruby, value, &mut scratch.writer, store.0.store.size()).map(Payload::to_vec)
        })?;
        let (Some(call), &Purpose::Remember(expiry)) = (&mut *this.0.borrow_mut(), &this.1) else {
            return Ok(());
        };
        let commit = || call.commit((&encoded).into(), expiry, Some(&frame.0)).map(drop);
        interruptibly(ruby, commit)?.or_raise(ruby)
    }

    /// Sleeps until a lease ends, for 10 ms at most.
    fn nap(ruby: &Ruby, this: &Self) -> Result<()> {
        this.0.borrow().as_ref().map_or(Ok(()), |call| without_gvl(ruby, || call.wait()))
    }

    fn release(ruby: &Ruby, this: &Self) -> Result<()> {
        impatiently(ruby, || drop(this.0.take()))
    }
}

#[inline(always)]
fn within_frame<T>(ruby: &Ruby, store: &Store, work: impl FnOnce(Cache) -> T) -> T {
    work(store.0.store.cache().within(frame::current(ruby).as_ref()))
}

pub fn define(ruby: &Ruby, larder: RModule) -> Result<()> {
    let owner = larder.define_class("Owner", ruby.class_object())?;
    owner.define_singleton_method("new", function!(|| Owner(larder::Owner::unique()), 0))?;

    let claim = larder.define_class("Claim", ruby.class_object())?;
    claim.define_singleton_method("new", function!(Claim::new, 5))?;
    claim.define_singleton_method("look_first", function!(Claim::look_first, 3))?;
    claim.define_singleton_method("for_value", function!(Claim::for_value, 5))?;
    claim.define_method("commit", method!(Claim::commit, 3))?;
    claim.define_method("settle", method!(Claim::settle, 0))?;
    claim.define_method("nap", method!(Claim::nap, 0))?;
    claim.define_method("release", method!(Claim::release, 0))
}
