//! `Larder::RailsCache::Shortcut`: whole cache calls, from Rails' arguments to its result.
//!
//! A method answers `DECLINED`, having changed nothing, when only Rails knows what to do.
//! The store's faults go to the owner's `report`, and give the answer for a miss.

use super::key::{Expander, Version};
use super::options::Options;
use super::{Write, now_ms};
use crate::Result;
use crate::error::{OrRaise, as_fault};
use crate::frame;
use crate::handle::Handle;
use crate::raw::{items, soon_ms};
use crate::store::{self, Name, Store};
use crate::value::{self, Payload, Plain, Scratch, with_scratch};
use larder::value::StringKind;
use larder::{Expiry, WriteOptions};
use magnus::prelude::*;
use magnus::value::{Lazy, Opaque};
use magnus::{
    DataTypeFunctions, IntoValue, RArray, RClass, RHash, RModule, RStruct, Ruby, TypedData,
};
use magnus::{Value, function, gc, method};

static DECLINED: Lazy<Value> =
    Lazy::new(|ruby| ruby.class_object().new_instance(()).expect("an Object takes no arguments"));

static CODED: Lazy<RClass> = Lazy::new(|ruby| {
    ruby.eval("Larder::RailsCache::Coded").expect("the cache store defines this class")
});

#[derive(TypedData)]
#[magnus(class = "Larder::RailsCache::Shortcut", free_immediately, mark)]
struct Shortcut {
    handle: Handle,
    /// The `LarderStore`.
    owner: Opaque<Value>,
    /// Rails shortens longer keys.
    max_key_len: usize,
}

impl DataTypeFunctions for Shortcut {
    fn mark(&self, marker: &gc::Marker) {
        marker.mark(self.owner);
    }
}

impl Shortcut {
    fn new(store: &Store, owner: Value, max_key_len: Option<usize>) -> Self {
        let max_key_len = max_key_len.unwrap_or(usize::MAX);
        Self { handle: store.0.clone(), owner: owner.into(), max_key_len }
    }

    /// Puts the key and the version in `scratch`, and answers whether there is a version.
    #[inline(always)]
    fn expand(
        &self,
        ruby: &Ruby,
        name: Value,
        options: &Options,
        scratch: &mut Scratch,
    ) -> Result<Option<bool>> {
        let expander = Expander(ruby.get_inner(self.owner));
        if !expander.key(name, options, &mut scratch.key)? || scratch.key.len() > self.max_key_len {
            return Ok(None);
        }
        let version = expander.version(name, options, &mut scratch.version)?;
        Ok((version != Version::Unknown).then_some(version == Version::Written))
    }

    /// Runs `work`, which answers `None` to decline.
    #[inline(always)]
    fn failsafe(
        &self,
        ruby: &Ruby,
        on_fault: impl IntoValue,
        work: impl FnOnce(&mut Scratch) -> Result<Option<Value>>,
    ) -> Result<Value> {
        match with_scratch(ruby, work) {
            Ok(answer) => Ok(answer.unwrap_or_else(|| ruby.get_inner(&DECLINED))),
            Err(error) => {
                let fault = as_fault(ruby, error)?;
                let _: Value = ruby.get_inner(self.owner).funcall("report", (fault,))?;
                Ok(on_fault.into_value_with(ruby))
            }
        }
    }

    #[inline(always)]
    fn call(
        &self,
        ruby: &Ruby,
        (name, defaults, given): (Value, RHash, Value),
        on_fault: impl IntoValue,
        act: impl FnOnce(&Options, bool, &mut Scratch) -> Result<Option<Value>>,
    ) -> Result<Value> {
        self.failsafe(ruby, on_fault, |scratch| {
            let Some(options) = Options::of(ruby, defaults, given)? else { return Ok(None) };
            let Some(is_versioned) = self.expand(ruby, name, &options, scratch)? else {
                return Ok(None);
            };
            act(&options, is_versioned, scratch)
        })
    }

    #[inline(always)]
    fn load(
        &self,
        ruby: &Ruby,
        is_versioned: bool,
        scratch: &mut Scratch,
    ) -> Result<Option<Value>> {
        let frame = frame::current(ruby);
        let cache = self.handle.store.cache().within(frame.as_ref());
        let value = if is_versioned {
            let Scratch { key, version, buffer, shapes, .. } = scratch;
            let entry = cache.at(now_ms()).entry(key, buffer).or_raise(ruby)?;
            match entry.filter(|entry| entry.suits(Some(version))) {
                Some(entry) => value::decode(ruby, entry.value, shapes)?,
                None => None,
            }
        } else {
            // A glance is unsure of what expires by then, so only that pays for the precise clock.
            let glance = cache.at(soon_ms()).glance(&scratch.key);
            value::read_after(ruby, glance, || cache.at(now_ms()), scratch)?
        };
        self.opened(ruby, value)
    }

    #[inline(always)]
    fn opened(&self, ruby: &Ruby, value: Option<Value>) -> Result<Option<Value>> {
        match value.and_then(RStruct::from_value) {
            Some(coded) if coded.is_kind_of(ruby.get_inner(&CODED)) => self.unwrap(ruby, coded),
            _ => Ok(value),
        }
    }

    /// Asks a remote about all the names at once.
    fn load_many(
        &self,
        ruby: &Ruby,
        (names, hits): (RArray, RHash),
        options: &Options,
        scratch: &mut Scratch,
    ) -> Result<Option<Value>> {
        let (mut keys, mut versions) = (Vec::new(), Vec::new());
        for name in items(names) {
            let Some(is_versioned) = self.expand(ruby, name, options, scratch)? else {
                return Ok(None);
            };
            keys.push(scratch.key.clone());
            versions.push(is_versioned.then(|| scratch.version.clone()));
        }
        let frame = frame::current(ruby);
        let entries = self
            .handle
            .store
            .cache()
            .within(frame.as_ref())
            .at(now_ms())
            .get_many(&keys)
            .or_raise(ruby)?;
        for ((name, entry), version) in items(names).zip(entries).zip(versions) {
            let Some(entry) = entry.filter(|entry| entry.suits(version.as_deref())) else {
                continue;
            };
            if let Some(value) =
                self.opened(ruby, value::decode(ruby, &entry.value, &mut scratch.shapes)?)?
            {
                hits.aset(name, value)?;
            }
        }
        Ok(Some(hits.as_value()))
    }

    /// What a coder or a compressor made is kept in a struct, which the store knows how to open.
    #[inline(never)]
    fn unwrap(&self, ruby: &Ruby, structure: RStruct) -> Result<Option<Value>> {
        let found: Option<(Value,)> = ruby.get_inner(self.owner).funcall("unwrap", (structure,))?;
        Ok(found.map(|(value,)| value))
    }

    fn read(
        ruby: &Ruby,
        this: &Self,
        name: Value,
        defaults: RHash,
        given: Value,
        missing: Value,
    ) -> Result<Value> {
        this.call(ruby, (name, defaults, given), missing, |_, is_versioned, scratch| {
            Ok(this.load(ruby, is_versioned, scratch)?.or(Some(missing)))
        })
    }

    /// The key, in a pair with the version if there is one, for `read_at`.
    fn locate(
        ruby: &Ruby,
        this: &Self,
        name: Value,
        defaults: RHash,
        given: Value,
    ) -> Result<Value> {
        let on_fault = ruby.get_inner(&DECLINED);
        this.call(ruby, (name, defaults, given), on_fault, |_, is_versioned, scratch| {
            let string = |bytes: &[u8]| ruby.enc_str_new(bytes, ruby.utf8_encoding());
            // As in Rails, a name that needs no expanding is its own key.
            let key = match Plain::of(name) {
                Plain::String(StringKind::Utf8, own) if own.len() == scratch.key.len() => own,
                _ => string(&scratch.key),
            };
            Ok(Some(match is_versioned {
                true => (key, string(&scratch.version)).into_value_with(ruby),
                false => key.as_value(),
            }))
        })
    }

    fn read_at(
        ruby: &Ruby,
        this: &Self,
        key: Name,
        version: Option<Name>,
        missing: Value,
    ) -> Result<Value> {
        this.failsafe(ruby, missing, |scratch| {
            key.copy_to(&mut scratch.key);
            version.inspect(|version| version.copy_to(&mut scratch.version));
            Ok(this.load(ruby, version.is_some(), scratch)?.or(Some(missing)))
        })
    }

    fn read_multi(
        ruby: &Ruby,
        this: &Self,
        names: RArray,
        defaults: RHash,
        given: Value,
    ) -> Result<Value> {
        let hits = ruby.hash_new();
        this.failsafe(ruby, hits, |scratch| {
            let Some(options) = Options::of(ruby, defaults, given)? else { return Ok(None) };
            if this.handle.store.is_remote() {
                return this.load_many(ruby, (names, hits), &options, scratch);
            }
            for name in items(names) {
                let Some(is_versioned) = this.expand(ruby, name, &options, scratch)? else {
                    return Ok(None);
                };
                if let Some(value) = this.load(ruby, is_versioned, scratch)? {
                    hits.aset(name, value)?;
                }
            }
            Ok(Some(hits.as_value()))
        })
    }

    fn write(
        ruby: &Ruby,
        this: &Self,
        name: Value,
        value: Value,
        defaults: RHash,
        given: Value,
    ) -> Result<Value> {
        this.call(ruby, (name, defaults, given), (), |options, is_versioned, scratch| {
            if options.compress {
                return Ok(None);
            }
            let name_all =
                |tags| store::names(ruby.get_inner(this.owner).funcall("tag_names", (tags,))?);
            let tags = &options.tags.map_or(Ok(Vec::new()), name_all)?;
            let version = is_versioned.then_some(&scratch.version[..]);
            let write = Write {
                key: &scratch.key,
                payload: Payload::of(ruby, value, &mut scratch.writer, this.handle.store.size())?,
                options: WriteOptions {
                    stale_ms: options.stale_ms,
                    version,
                    tags,
                    ..options.expiry.into()
                },
                unless_exist: options.unless_exist,
                now_ms: (options.unless_exist || options.expiry != Expiry::Never).then(now_ms),
            };
            Ok(Some(write.apply(ruby, &this.handle)?.into_value_with(ruby)))
        })
    }

    fn delete(
        ruby: &Ruby,
        this: &Self,
        name: Value,
        defaults: RHash,
        given: Value,
    ) -> Result<Value> {
        this.call(ruby, (name, defaults, given), false, |_, _, scratch| {
            let was_there = this
                .handle
                .change(ruby, |store| store.cache().at(now_ms()).delete(&scratch.key))?;
            Ok(Some(was_there.into_value_with(ruby)))
        })
    }

    fn delete_multi(
        ruby: &Ruby,
        this: &Self,
        names: RArray,
        defaults: RHash,
        given: Value,
    ) -> Result<Value> {
        this.failsafe(ruby, 0, |scratch| {
            let Some(options) = Options::of(ruby, defaults, given)? else { return Ok(None) };
            let (mut keys, mut deleted) = (Vec::new(), 0);
            for name in items(names) {
                if this.expand(ruby, name, &options, scratch)?.is_none() {
                    return Ok(None);
                }
                keys.push(scratch.key.clone());
            }
            // A remote takes them all at once. Here each is a change of its own, which may have to be repeated.
            let (batch, now_ms) =
                (if this.handle.store.is_remote() { usize::MAX } else { 1 }, now_ms());
            for keys in keys.chunks(batch) {
                deleted +=
                    this.handle.change(ruby, |store| store.cache().at(now_ms).delete_many(keys))?;
            }
            Ok(Some(deleted.into_value_with(ruby)))
        })
    }

    fn increment(
        ruby: &Ruby,
        this: &Self,
        name: Value,
        by: i64,
        defaults: RHash,
        given: Value,
    ) -> Result<Value> {
        this.call(ruby, (name, defaults, given), (), |options, _, scratch| {
            let add = |store: &larder::Store| {
                store.cache().at(now_ms()).increment(&scratch.key, by, options.expiry)
            };
            Ok(Some(this.handle.change(ruby, add)?.into_value_with(ruby)))
        })
    }
}

pub fn define(ruby: &Ruby, module: RModule) -> Result<()> {
    module.const_set("DECLINED", ruby.get_inner(&DECLINED))?;
    let class = module.define_class("Shortcut", ruby.class_object())?;
    class.define_singleton_method("new", function!(Shortcut::new, 3))?;
    class.define_method("read", method!(Shortcut::read, 4))?;
    class.define_method("locate", method!(Shortcut::locate, 3))?;
    class.define_method("read_at", method!(Shortcut::read_at, 3))?;
    class.define_method("read_multi", method!(Shortcut::read_multi, 3))?;
    class.define_method("write", method!(Shortcut::write, 4))?;
    class.define_method("delete", method!(Shortcut::delete, 3))?;
    class.define_method("delete_multi", method!(Shortcut::delete_multi, 3))?;
    class.define_method("increment", method!(Shortcut::increment, 4))
}
