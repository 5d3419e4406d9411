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
use larder::{Condition, WriteOptions};
use magnus::prelude::*;
use magnus::{RModule, Ruby, function};
use std::time::SystemTime;

/// `Time.now`, unless that is stubbed. The engine's own clock lags by up to a tick, and would serve
/// what Rails' code has already seen expire.
#[inline(always)]
fn now_ms() -> u64 {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    now.as_secs() * 1000 + u64::from(now.subsec_millis())
}

/// One write, however Rails asked for it.
struct Write<'a> {
    key: &'a [u8],
    payload: Payload<'a>,
    options: WriteOptions<'a>,
    unless_exist: bool,
    /// Ruby's clock, if the time matters.
    now_ms: Option<u64>,
}

impl Write<'_> {
    #[inline(always)]
    fn apply(&self, ruby: &Ruby, handle: &Handle) -> Result<bool> {
        let (outer, own) = (frame::current(ruby), frame::of_computed(ruby, self.key));
        let options = WriteOptions { computed_in: own.as_ref(), ..self.options };
        let condition = if self.unless_exist { Condition::IfAbsent } else { Condition::Always };
        handle.change(ruby, |store| {
            let cache = store.cache().within(outer.as_ref());
            let cache = self.now_ms.map_or(cache, |now_ms| cache.at(now_ms));
            self.payload.lend(|value| cache.put(self.key, value, options, condition))
        })
    }
}

pub fn define(ruby: &Ruby, larder: RModule) -> Result<()> {
    let module = larder.define_module("RailsCache")?;
    module.define_singleton_method("lookup_class", function!(lookup_class, 1))?;
    records::define(ruby, module)?;
    shortcut::define(ruby, module)
}
