//! The native half of `ActiveSupport::Cache::LarderStore`.

mod key;
mod options;
mod records;
mod shortcut;

use crate::Result;
use crate::frame;
use crate::handle::Handle;
use crate::raw::lookup_class;
use crate::value::Payload;
use larder::{Cache, WriteOptions};
use magnus::prelude::*;
use magnus::{RModule, Ruby, function};

/// One write, however Rails asked for it.
struct Write<'a> {
    key: &'a [u8],
    payload: Payload<'a>,
    options: WriteOptions<'a>,
    unless_exist: bool,
    /// Ruby's clock, where it may differ from the real one.
    now_ms: Option<u64>,
}

impl Write<'_> {
    #[inline(always)]
    fn apply(&self, ruby: &Ruby, handle: &Handle) -> Result<bool> {
        let (outer, own) = (frame::current(ruby), frame::of_computed(ruby, self.key));
        let options = WriteOptions { computed_in: own.as_ref(), ..self.options };
        handle.change(ruby, |store| {
            let cache: Cache = store.cache().within(outer.as_ref());
            let cache = self.now_ms.map_or(cache, |now_ms| cache.at(now_ms));
            self.payload.lend(|value| {
                if self.unless_exist {
                    cache.add(self.key, value, options)
                } else {
                    cache.set(self.key, value, options).map(|()| true)
                }
            })
        })
    }
}

pub fn define(ruby: &Ruby, larder: RModule) -> Result<()> {
    let module = larder.define_module("RailsCache")?;
    module.define_singleton_method("lookup_class", function!(lookup_class, 1))?;
    records::define(ruby, module)?;
    shortcut::define(ruby, module)
}
