//! Ruby's values as a command's arguments.

use crate::Result;
use crate::value::{Plain, bytes};
use larder::structures::Command;
use larder::structures::binding::{Arguments, Exchange, Pairing};
use magnus::prelude::*;
use magnus::r_hash::ForEach;
use magnus::{Error, RArray, RHash, RString, Ruby, Value};

/// Enough for a list of pairs, and no more: an array may contain itself.
const ARRAY_LEVELS: u8 = 2;

#[inline(always)]
pub fn gather(
    ruby: &Ruby,
    named: Option<&'static Command>,
    values: &[Value],
    exchange: &mut Exchange,
) -> Result<()> {
    exchange.begin(named);
    let mut gatherer = Gatherer { ruby, named, arguments: &mut exchange.arguments };
    values.iter().try_for_each(|value| gatherer.push(*value, ARRAY_LEVELS))
}

struct Gatherer<'a> {
    ruby: &'a Ruby,
    named: Option<&'static Command>,
    arguments: &'a mut Arguments,
}

impl Gatherer<'_> {
    /// `levels` is how deep it may go into arrays.
    #[inline(always)]
    fn push(&mut self, value: Value, levels: u8) -> Result<()> {
        match Plain::of(value) {
            Plain::String(_, text) => self.push_text(text),
            Plain::Integer(integer) => self.arguments.push_integer(integer),
            Plain::Float(float) => self.arguments.push_float(float),
            _ => return self.push_other(value, levels),
        }
        Ok(())
    }

    #[inline(always)]
    fn push_text(&mut self, text: RString) {
        // SAFETY: copying the bytes does not call Ruby.
        self.arguments.push(unsafe { bytes(text) });
    }

    #[inline(never)]
    fn push_other(&mut self, value: Value, levels: u8) -> Result<()> {
        let takes_list = || levels > 0 && self.arguments.takes_list(self.named);
        if let Some(array) = RArray::from_value(value).filter(|_| takes_list()) {
            return array.into_iter().try_for_each(|item| self.push(item, levels - 1));
        }
        if let Some(hash) = RHash::from_value(value)
            .filter(|_| levels == ARRAY_LEVELS && takes_list() && self.takes_hash())
        {
            return hash
                .foreach(|key, value| self.push_pair(key, value).map(|()| ForEach::Continue));
        }
        // An ActiveSupport::Duration says that it is an Integer.
        let is_integer = || value.funcall::<_, _, bool>("is_a?", (self.ruby.class_integer(),));
        let has_text = RString::from_value(value).is_some()
            || value.is_kind_of(self.ruby.class_symbol())
            || is_integer()?;
        if !has_text {
            let class = value.class();
            let message =
                format!("this argument must be a String, Symbol, Integer or Float, not {class}");
            return Err(Error::new(self.ruby.exception_type_error(), message));
        }
        value.to_r_string().map(|text| self.push_text(text))
    }

    /// Elsewhere a hash is a mistake, such as an element that was not serialized.
    fn takes_hash(&self) -> bool {
        self.named.is_none_or(|command| {
            Pairing::of(command).is_some() || command.parameters().any(|it| it.name == "options")
        })
    }

    fn push_pair(&mut self, key: Value, value: Value) -> Result<()> {
        match (self.named.and_then(Pairing::of), Plain::of(value)) {
            (Some(Pairing::KeyFirst), _) => self.push(key, 0).and_then(|()| self.push(value, 0)),
            (Some(Pairing::ValueFirst), Plain::Bool(_)) => {
                let message =
                    r#"a score must be a number; flags go first: zadd(key, "NX", score, member)"#;
                Err(Error::new(self.ruby.exception_type_error(), message))
            }
            (Some(Pairing::ValueFirst), _) => self.push(value, 0).and_then(|()| self.push(key, 0)),
            // Options: `nx: true, ex: 60, limit: [0, 10]`.
            (None, Plain::Nil | Plain::Bool(false)) => Ok(()),
            (None, Plain::Bool(true)) => self.push(key, 0),
            (None, _) => self.push(key, 0).and_then(|()| self.push(value, 1)),
        }
    }
}
