//! Replies as Ruby's values.

use crate::Result;
use crate::value::text;
use larder::structures::binding::Builder;
use magnus::prelude::*;
use magnus::rb_sys::AsRawValue;
use magnus::{Error, Ruby, Value};

pub struct Replies<'a>(pub &'a Ruby);

impl Builder for Replies<'_> {
    type Value = Value;
    type Error = Error;

    fn nil(&self) -> Result<Value> {
        Ok(self.0.qnil().as_value())
    }

    fn boolean(&self, boolean: bool) -> Result<Value> {
        Ok(self.0.into_value(boolean))
    }

    fn integer(&self, integer: i64) -> Result<Value> {
        Ok(self.0.into_value(integer))
    }

    fn float(&self, float: f64) -> Result<Value> {
        Ok(self.0.into_value(float))
    }

    #[inline(always)]
    fn text(&self, bytes: &[u8]) -> Result<Value> {
        Ok(text(self.0, bytes).as_value())
    }

    #[inline(always)]
    fn list(&self, items: impl ExactSizeIterator<Item = Result<Value>>) -> Result<Value> {
        let list = self.0.ary_new_capa(items.len()).as_value();
        for item in items {
            // SAFETY: the array is new, so it is not frozen, and it has room: this cannot raise.
            unsafe { rb_sys::rb_ary_push(list.as_raw(), item?.as_raw()) };
        }
        Ok(list)
    }

    #[inline(always)]
    fn map<'k>(
        &self,
        entries: impl ExactSizeIterator<Item = (&'k [u8], Result<Value>)>,
    ) -> Result<Value> {
        let map = self.0.hash_new().as_value();
        for (key, value) in entries {
            // A hash would copy a key that is not frozen.
            let key = text(self.0, key);
            key.freeze();
            // SAFETY: the hash is new, and hashing a plain string runs no Ruby code.
            unsafe { rb_sys::rb_hash_aset(map.as_raw(), key.as_raw(), value?.as_raw()) };
        }
        Ok(map)
    }

    /// The method's block makes the client library's object.
    fn error(&self, message: &str) -> Result<Value> {
        self.0.yield_value(message)
    }
}
