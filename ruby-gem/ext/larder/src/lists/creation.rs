//! `Larder::Lists::Creation`: making a list, or waiting while another process makes it.

use super::encoded;
use super::list::{List, lists_of};
use crate::Result;
use crate::claim::Owner;
use crate::error::OrRaise;
use crate::frame;
use crate::gvl::{impatiently, interruptibly, without_gvl};
use crate::store::{Name, Store, Ttl, names};
use crate::value::{encode_record, with_scratch};
use larder::lists::{self, ListBuilder, ListOptions, Load, Loader};
use magnus::prelude::*;
use magnus::{Error, RArray, RHash, RModule, Ruby, TryConvert, Value, function, method};
use std::cell::Cell;

/// Records go to the engine in batches of about this many bytes, while other threads run.
const BATCH_LEN: usize = 256 << 10;

struct Building {
    builder: ListBuilder,
    /// Encoded records, one after another, and where each ends.
    batch: Vec<u8>,
    ends: Vec<usize>,
    /// How many of them the engine has.
    taken: usize,
}

impl Building {
    fn push(&mut self, ruby: &Ruby, record: Value) -> Result<()> {
        with_scratch(ruby, |scratch| {
            self.batch.extend_from_slice(encode_record(ruby, record, &mut scratch.writer)?);
            Ok(())
        })?;
        self.ends.push(self.batch.len());
        if self.batch.len() >= BATCH_LEN {
            interruptibly(ruby, || self.flush())?.or_raise(ruby)?;
        }
        Ok(())
    }

    /// After an interrupt, it goes on from where it was.
    fn flush(&mut self) -> larder::Result<()> {
        self.builder.resume()?;
        while let Some(&end) = self.ends.get(self.taken) {
            let start = self.ends[..self.taken].last().map_or(0, |&start| start);
            self.builder.push(&self.batch[start..end])?;
            self.taken += 1;
        }
        self.taken = 0;
        self.ends.clear();
        self.batch.clear();
        Ok(())
    }
}

#[derive(Default)]
enum State {
    Waiting(Box<Loader>),
    Building(Box<Building>),
    Ready(lists::List),
    #[default]
    Over,
}

impl State {
    fn building(builder: ListBuilder) -> Self {
        Self::Building(Box::new(Building {
            builder,
            batch: Vec::new(),
            ends: Vec::new(),
            taken: 0,
        }))
    }
}

#[magnus::wrap(class = "Larder::Lists::Creation")]
struct Creation(Cell<State>);

fn list_options(ruby: &Ruby, given: RHash) -> Result<ListOptions> {
    let option = |name| given.get(ruby.sym_new(name)).unwrap_or(ruby.qnil().as_value());
    Ok(ListOptions {
        id: Option::<Name>::try_convert(option("id"))?.map(Name::to_vec),
        expiry: Ttl::try_convert(option("ttl"))?.0,
        stale_ms: Ttl::try_convert(option("stale"))?.0.span_ms(),
        headers: Option::try_convert(option("headers"))?
            .map(|value| encoded(ruby, value))
            .transpose()?,
        fields: Option::<RArray>::try_convert(option("fields"))?.map(names).transpose()?,
        chunk_size: TryConvert::try_convert(option("chunk_size"))?,
    })
}

fn out_of_turn(ruby: &Ruby) -> Error {
    Error::new(ruby.exception_runtime_error(), "this list is no longer being created; start again")
}

impl Creation {
    /// With an owner, the list is made only if it is missing and nobody else is making it.
    fn new(
        ruby: &Ruby,
        store: &Store,
        name: Name,
        options: RHash,
        owner: Option<&Owner>,
    ) -> Result<Self> {
        let (options, name) = (list_options(ruby, options)?, name.to_vec());
        let frame = frame::current(ruby);
        let state = store.0.at_length(ruby, |store| match owner {
            Some(owner) => {
                let lists = lists_of(store).within(frame.as_ref());
                Ok(State::Waiting(Box::new(lists.remember(&name, &options, owner.0))))
            }
            None => lists_of(store).create(&name, &options).map(State::building),
        });
        Ok(Self(Cell::new(state?)))
    }

    /// Answers true once the list is there, or is ours to make.
    fn settle(ruby: &Ruby, this: &Self) -> Result<bool> {
        let next = match this.0.take() {
            State::Waiting(mut loader) => {
                match interruptibly(ruby, || loader.begin())?.or_raise(ruby)? {
                    Load::Wait => State::Waiting(loader),
                    Load::Yours(builder) => State::building(builder),
                    Load::Ready(list) => State::Ready(list),
                }
            }
            settled => settled,
        };
        let is_settled = !matches!(next, State::Waiting(_));
        this.0.set(next);
        Ok(is_settled)
    }

    /// Sleeps until a load ends, for 10 ms at most.
    fn nap(ruby: &Ruby, this: &Self) -> Result<()> {
        let state = this.0.take();
        if let State::Waiting(loader) = &state {
            without_gvl(ruby, || loader.wait())?;
        }
        this.0.set(state);
        Ok(())
    }

    fn wants_records(&self) -> bool {
        let state = self.0.take();
        let is_building = matches!(state, State::Building(_));
        self.0.set(state);
        is_building
    }

    /// Encodes the record at once, so the caller may reuse it.
    fn push(ruby: &Ruby, this: &Self, record: Value) -> Result<()> {
        let State::Building(mut building) = this.0.take() else { return Err(out_of_turn(ruby)) };
        match building.push(ruby, record) {
            Ok(()) => this.0.set(State::Building(building)),
            Err(error) => return impatiently(ruby, || drop(building)).and(Err(error)),
        }
        Ok(())
    }

    fn finish(ruby: &Ruby, this: &Self) -> Result<List> {
        match this.0.take() {
            State::Ready(list) => Ok(List(list)),
            State::Building(mut building) => {
                let finish = || building.flush().and_then(|()| building.builder.try_finish());
                let outcome = interruptibly(ruby, finish);
                impatiently(ruby, || drop(building))?;
                outcome?.map(List).or_raise(ruby)
            }
            _ => Err(out_of_turn(ruby)),
        }
    }

    fn release(ruby: &Ruby, this: &Self) -> Result<()> {
        impatiently(ruby, || drop(this.0.take()))
    }
}

pub fn define(ruby: &Ruby, module: RModule) -> Result<()> {
    let class = module.define_class("Creation", ruby.class_object())?;
    class.define_singleton_method("new", function!(Creation::new, 4))?;
    class.define_method("settle", method!(Creation::settle, 0))?;
    class.define_method("nap", method!(Creation::nap, 0))?;
    class.define_method("wants_records?", method!(Creation::wants_records, 0))?;
    class.define_method("push", method!(Creation::push, 1))?;
    class.define_method("finish", method!(Creation::finish, 0))?;
    class.define_method("release", method!(Creation::release, 0))
}
