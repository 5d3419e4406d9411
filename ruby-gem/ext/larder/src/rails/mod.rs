//! The native half of `ActiveSupport::Cache::LarderStore`.

mod key;
mod options;
mod records;
mod shortcut;

use crate::Result;
use crate::handle::Handle;
use crate::value::Payload;
use larder::{Cache, WriteOptions};
use magnus::{Module, RModule, Ruby};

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
        handle.change(ruby, |store| {
            let cache: Cache = self.now_ms.map_or(store.cache(), |now_ms| store.cache().at(now_ms));
            self.payload.lend(|value| {
                if self.unless_exist {
                    cache.add(self.key, value, self.options)
                } else {
                    cache.set(self.key, value, self.options).map(|()| true)
                }
            })
        })
    }
}

pub fn define(ruby: &Ruby, larder: RModule) -> Result<()> {
    let module = larder.define_module("RailsCache")?;
    records::define(ruby, module)?;
    shortcut::define(ruby, module)
}
