//! `Larder::Store`. `lib/larder/store.rb` adds keyword arguments to the private methods here.

use crate::Result;
use crate::error::{OrRaise, guarded};
use crate::frame;
use crate::gvl::interruptibly;
use crate::handle::Handle;
use crate::raw;
use crate::value::{self, Payload, Plain, text, with_scratch};
use larder::{Cache, Condition, Encoded, Expiry, Scan, Settings, WriteOptions};
use magnus::prelude::*;
use magnus::{
    Error, RArray, RHash, RModule, RString, Ruby, Symbol, TryConvert, Value, function, method,
};
use std::path::PathBuf;
use std::str::FromStr;

#[magnus::wrap(class = "Larder::Store", free_immediately)]
pub struct Store(pub Handle);

/// A key, a prefix or a name: a string's bytes, or a symbol's.
#[derive(Clone, Copy)]
pub struct Name(RString);

impl TryConvert for Name {
    #[inline(always)]
    fn try_convert(value: Value) -> Result<Self> {
        match (RString::from_value(value), Symbol::from_value(value)) {
            (Some(string), _) => Ok(Self(string)),
            (_, Some(symbol)) => symbol.funcall("name", ()).map(Self),
            _ => {
                let message = format!("expected a String or a Symbol, not {}", value.class());
                Err(Error::new(Ruby::get_with(value).exception_type_error(), message))
            }
        }
    }
}

impl Name {
    /// Lends the bytes to `use_them`, which must not call Ruby.
    #[inline(always)]
    pub fn lend<T>(self, use_them: impl FnOnce(&[u8]) -> T) -> T {
        raw::lend(self.0, use_them)
    }

    /// Reads an operator's name, or the like.
    pub fn parse<T: FromStr<Err = larder::Error>>(self, ruby: &Ruby) -> Result<T> {
        self.lend(|name| String::from_utf8_lossy(name).parse()).or_raise(ruby)
    }

    pub fn to_vec(self) -> Vec<u8> {
        self.lend(<[u8]>::to_vec)
    }

    #[inline(always)]
    pub fn copy_to(self, destination: &mut Vec<u8>) {
        destination.clear();
        self.lend(|name| destination.extend_from_slice(name));
    }
}

pub fn names(array: RArray) -> Result<Vec<Vec<u8>>> {
    array.into_iter().map(|name| Name::try_convert(name).map(Name::to_vec)).collect()
}

/// A time to live in seconds, or nil.
#[derive(Clone, Copy)]
pub struct Ttl(pub Expiry);

impl TryConvert for Ttl {
    #[inline(always)]
    fn try_convert(value: Value) -> Result<Self> {
        let ruby = &Ruby::get_with(value);
        if !matches!(Plain::of(value), Plain::Nil | Plain::Integer(_) | Plain::Float(_)) {
            refuse_time(ruby, value)?;
        }
        Expiry::from_seconds(TryConvert::try_convert(value)?).map(Self).or_raise(ruby)
    }
}

/// A time has `to_f` too, and would pass for decades.
#[inline(never)]
fn refuse_time(ruby: &Ruby, value: Value) -> Result<()> {
    let is_time = ruby.class_time().funcall("===", (value,))?;
    let message = "give a number of seconds and not a time, such as `time - Time.now`";
    if is_time { Err(Error::new(ruby.exception_type_error(), message)) } else { Ok(()) }
}

/// Some names, one, or nil.
struct Tags(Vec<Vec<u8>>);

impl TryConvert for Tags {
    #[inline(always)]
    fn try_convert(value: Value) -> Result<Self> {
        if value.is_nil() {
            return Ok(Self(Vec::new()));
        }
        names(Ruby::get_with(value).module_kernel().funcall("Array", (value,))?).map(Self)
    }
}

impl Tags {
    #[inline(always)]
    fn with(&self, ttl: Ttl) -> WriteOptions<'_> {
        WriteOptions { tags: &self.0, ..ttl.0.into() }
    }
}

type Pairs = Vec<(String, String)>;

fn settings(ruby: &Ruby, pairs: Pairs) -> Result<Settings> {
    let mut settings = Settings::default();
    pairs.iter().try_for_each(|(name, value)| settings.set(name, value)).or_raise(ruby)?;
    Ok(settings)
}

fn check_settings(ruby: &Ruby, pairs: Pairs) -> Result<()> {
    settings(ruby, pairs).map(drop)
}

fn derive_name(application: String, environment: String, root: PathBuf) -> String {
    larder::derived_name(&application, &environment, &root)
}

impl Store {
    fn attach(ruby: &Ruby, pairs: Pairs, is_private: bool, owner: Option<u32>) -> Result<Self> {
        let settings = settings(ruby, pairs)?;
        let open = || match (is_private, owner) {
            (true, _) => larder::Store::temporary(&Settings { remote: None, ..settings.clone() }),
            (false, Some(owner)) => larder::Store::open_for(&settings, owner),
            (false, None) => larder::Store::open(&settings),
        };
        interruptibly(ruby, open)?.map(Handle::new).map(Self).or_raise(ruby)
    }

    fn name(&self) -> Option<String> {
        self.0.store.path().and(self.0.store.settings().store.clone())
    }

    fn path(&self) -> Option<String> {
        self.0.store.path().map(|path| path.to_string_lossy().into_owned())
    }

    fn get(ruby: &Ruby, this: &Self, key: Name, default: Value) -> Result<Value> {
        with_scratch(ruby, |scratch| {
            key.copy_to(&mut scratch.key);
            let frame = frame::current(ruby);
            Ok(value::read(ruby, this.0.store.cache().within(frame.as_ref()), scratch)?
                .unwrap_or(default))
        })
    }

    fn is_remote(&self) -> bool {
        self.0.store.is_remote()
    }

    /// The value of each key, in order.
    fn get_many(ruby: &Ruby, this: &Self, keys: RArray, missing: Value) -> Result<RArray> {
        let (keys, frame, values) = (names(keys)?, frame::current(ruby), ruby.ary_new());
        with_scratch(ruby, |scratch| {
            for entry in
                this.0.store.cache().within(frame.as_ref()).get_many(&keys).or_raise(ruby)?
            {
                let value =
                    entry.map(|entry| value::decode(ruby, &entry.value, &mut scratch.shapes));
                values.push(value.transpose()?.flatten().unwrap_or(missing))?;
            }
            Ok(values)
        })
    }

    fn set_many(ruby: &Ruby, this: &Self, pairs: RArray, ttl: Ttl, tags: Tags) -> Result<()> {
        with_scratch(ruby, |scratch| {
            let encode = |pair| {
                let (key, value) = <(Name, Value)>::try_convert(pair)?;
                Ok((
                    key.to_vec(),
                    Payload::of(ruby, value, &mut scratch.writer, this.0.store.size())?.to_vec(),
                ))
            };
            let pairs = pairs.into_iter().map(encode).collect::<Result<Vec<_>>>()?;
            let entries = pairs.iter().map(|(key, value)| (&key[..], value.into(), tags.with(ttl)));
            let frame = frame::current(ruby);
            this.0
                .store
                .cache()
                .within(frame.as_ref())
                .set_many(&entries.collect::<Vec<_>>())
                .or_raise(ruby)
        })
    }

    fn delete_many(ruby: &Ruby, this: &Self, keys: RArray) -> Result<u64> {
        let keys = names(keys)?;
        this.0.at_length(ruby, |store| store.cache().delete_many(&keys))
    }

    fn has(ruby: &Ruby, this: &Self, key: Name) -> Result<bool> {
        let frame = frame::current(ruby);
        let cache = this.0.store.cache().within(frame.as_ref());
        guarded(ruby, || key.lend(|key| cache.has(key)).or_raise(ruby))
    }

    #[inline(always)]
    fn write(
        &self,
        ruby: &Ruby,
        key: Name,
        value: Value,
        write: impl Fn(Cache, &[u8], Encoded) -> larder::Result<bool>,
    ) -> Result<bool> {
        with_scratch(ruby, |scratch| {
            let payload = Payload::of(ruby, value, &mut scratch.writer, self.0.store.size())?;
            let frame = frame::current(ruby);
            self.0.change(ruby, |store| {
                let cache = store.cache().within(frame.as_ref());
                key.lend(|key| payload.lend(|encoded| write(cache, key, encoded)))
            })
        })
    }

    /// `set`, `add` or `replace`.
    #[inline(always)]
    fn put(
        &self,
        ruby: &Ruby,
        (key, value, ttl, tags): (Name, Value, Ttl, Tags),
        condition: Condition,
    ) -> Result<bool> {
        self.write(ruby, key, value, |cache, key, value| {
            cache.put(key, value, tags.with(ttl), condition)
        })
    }

    fn swap(ruby: &Ruby, this: &Self, key: Name, expected: Value, new: Value) -> Result<bool> {
        let store = &this.0.store;
        let expected = with_scratch(ruby, |scratch| {
            let payload = Payload::of(ruby, expected, &mut scratch.writer, store.size())?;
            let (is_marshaled, expected) =
                (matches!(payload, Payload::Marshaled(_)), payload.to_vec());
            if !is_marshaled {
                return Ok(expected);
            }
            // What Marshal has loaded need not dump to the same bytes again.
            let stored = store.cache().peek(&key.to_vec(), &mut scratch.buffer).or_raise(ruby)?;
            let Some(stored) = stored.map(|entry| entry.value).filter(|bytes| *bytes != expected)
            else {
                return Ok(expected);
            };
            let Some(read) = value::decode(ruby, stored, &mut scratch.shapes)? else {
                return Ok(expected);
            };
            let as_read = Payload::of(ruby, read, &mut scratch.writer, store.size())?.to_vec();
            Ok(if as_read == expected { stored.to_vec() } else { expected })
        })?;
        this.write(ruby, key, new, |cache, key, new| cache.compare_and_swap(key, &expected, new))
    }

    fn touch(ruby: &Ruby, this: &Self, key: Name, ttl: Ttl) -> Result<bool> {
        this.0.change(ruby, |store| key.lend(|key| store.cache().touch(key, ttl.0)))
    }

    fn delete(ruby: &Ruby, this: &Self, key: Name) -> Result<bool> {
        this.0.change(ruby, |store| key.lend(|key| store.cache().delete(key)))
    }

    fn invalidate(ruby: &Ruby, this: &Self, tag: Name) -> Result<()> {
        this.0.change(ruby, |store| tag.lend(|tag| store.cache().invalidate(tag)))
    }

    fn increment(ruby: &Ruby, this: &Self, key: Name, by: i64, ttl: Ttl) -> Result<i64> {
        this.0.change(ruby, |store| key.lend(|key| store.cache().increment(key, by, ttl.0)))
    }

    /// Yields the keys that start with `prefix` and contain `part`.
    fn each_key(ruby: &Ruby, this: &Self, prefix: Name, part: Name) -> Result<()> {
        let (mut scan, part) = (prefix.lend(Scan::with_prefix), part.to_vec());
        guarded(ruby, || {
            while let Some(keys) = scan.next_few(&this.0.store.cache(), &part).or_raise(ruby)? {
                for key in keys {
                    ruby.yield_value::<_, Value>(text(ruby, &key))?;
                }
                ruby.thread_check_ints()?;
            }
            Ok(())
        })
    }

    fn delete_prefix(ruby: &Ruby, this: &Self, prefix: Name) -> Result<u64> {
        let prefix = prefix.to_vec();
        this.0.at_length(ruby, |store| store.cache().delete_prefix(&prefix))
    }

    fn clear(ruby: &Ruby, this: &Self) -> Result<u64> {
        this.0.at_length(ruby, |store| store.cache().clear())
    }

    fn stats(ruby: &Ruby, this: &Self) -> Result<RHash> {
        let (stats, processes) =
            this.0.at_length(ruby, |store| Ok((store.stats()?, store.processes()?)))?;
        let figures = stats.fields().chain([("processes", processes as u64)]);
        Ok(ruby.hash_from_iter(figures.map(|(name, figure)| (ruby.sym_new(name), figure))))
    }

    fn verify(ruby: &Ruby, this: &Self) -> Result<RArray> {
        Ok(ruby.ary_from_iter(this.0.at_length(ruby, larder::Store::verify)?.problems))
    }
}

macro_rules! putting {
    ($condition:expr) => {{
        fn put(
            ruby: &Ruby,
            this: &Store,
            key: Name,
            value: Value,
            ttl: Ttl,
            tags: Tags,
        ) -> Result<bool> {
            this.put(ruby, (key, value, ttl, tags), $condition)
        }
        method!(put, 4)
    }};
}

pub fn define(ruby: &Ruby, larder: RModule) -> Result<()> {
    let class = larder.define_class("Store", ruby.class_object())?;
    class.undef_default_alloc_func();
    class.const_set("SETTINGS", Settings::NAMES.to_vec())?;
    let singleton = class.singleton_class()?;
    singleton.define_private_method("attach", function!(Store::attach, 3))?;
    singleton.define_private_method("check_settings", function!(check_settings, 1))?;
    singleton.define_private_method("derive_name", function!(derive_name, 3))?;

    class.define_method("name", method!(Store::name, 0))?;
    class.define_method("path", method!(Store::path, 0))?;
    class.define_method("remote?", method!(Store::is_remote, 0))?;
    class.define_private_method("native_get_many", method!(Store::get_many, 2))?;
    class.define_private_method("native_set_many", method!(Store::set_many, 3))?;
    class.define_private_method("native_delete_many", method!(Store::delete_many, 1))?;
    class.define_method("has?", method!(Store::has, 1))?;
    class.define_method("delete", method!(Store::delete, 1))?;
    class.define_method("compare_and_swap", method!(Store::swap, 3))?;
    class.define_method("delete_prefix", method!(Store::delete_prefix, 1))?;
    class.define_method("clear", method!(Store::clear, 0))?;
    class.define_method("stats", method!(Store::stats, 0))?;
    class.define_method("verify", method!(Store::verify, 0))?;
    class.define_private_method("native_get", method!(Store::get, 2))?;
    class.define_private_method("native_set", putting!(Condition::Always))?;
    class.define_private_method("native_add", putting!(Condition::IfAbsent))?;
    class.define_private_method("native_replace", putting!(Condition::IfPresent))?;
    class.define_private_method("native_invalidate", method!(Store::invalidate, 1))?;
    class.define_private_method("native_touch", method!(Store::touch, 2))?;
    class.define_private_method("native_increment", method!(Store::increment, 3))?;
    class.define_private_method("native_each_key", method!(Store::each_key, 2))
}
