//! `Larder::RailsCache::Records`: entries as Rails' own code reads and writes them, with keys that
//! it has expanded and times by its clock.

use super::Write;
use crate::Result;
use crate::error::OrRaise;
use crate::frame;
use crate::handle::Handle;
use crate::store::{Name, Store, Ttl, names};
use crate::value::{Payload, Scratch, decode, with_scratch};
use larder::{Expiry, WriteOptions};
use magnus::prelude::*;
use magnus::{RArray, RModule, RString, Ruby, Value, function, method};

#[magnus::wrap(class = "Larder::RailsCache::Records", free_immediately)]
struct Records(Handle);

/// An encoded value, its version, and when it expires in milliseconds.
type Record = (RString, Option<Name>, Option<u64>);

impl Records {
    fn encode(ruby: &Ruby, this: &Self, value: Value) -> Result<RString> {
        with_scratch(ruby, |scratch| {
            Ok(match Payload::of(ruby, value, &mut scratch.writer, this.0.store.size())? {
                Payload::Written(encoded) => ruby.str_from_slice(encoded),
                borrowed => ruby.str_from_slice(&borrowed.to_vec()),
            })
        })
    }

    fn decode(ruby: &Ruby, _: &Self, encoded: Name, missing: Value) -> Result<Value> {
        let encoded = encoded.to_vec();
        with_scratch(ruby, |scratch| {
            Ok(decode(ruby, &encoded, &mut scratch.shapes)?.unwrap_or(missing))
        })
    }

    fn read(ruby: &Ruby, this: &Self, key: Name, now_ms: u64) -> Result<Option<RArray>> {
        with_scratch(ruby, |Scratch { buffer, .. }| {
            let frame = frame::current(ruby);
            let cache = this.0.store.cache().within(frame.as_ref()).at(now_ms);
            let entry = key.lend(|key| cache.entry(key, buffer));
            let Some(entry) = entry.or_raise(ruby)? else { return Ok(None) };
            let record = ruby.ary_new_capa(3);
            record.push(ruby.str_from_slice(entry.value))?;
            record.push(
                entry.version.map(|version| ruby.enc_str_new(version, ruby.utf8_encoding())),
            )?;
            record.push(entry.info.expires_at_ms)?;
            Ok(Some(record))
        })
    }

    fn is_fresh(
        ruby: &Ruby,
        this: &Self,
        key: Name,
        version: Option<Name>,
        now_ms: u64,
    ) -> Result<bool> {
        let cache = this.0.store.cache().at(now_ms);
        let Some(version) = version.map(Name::to_vec) else {
            return Ok(key.lend(|key| cache.info(key)).or_raise(ruby)?.is_some());
        };
        with_scratch(ruby, |Scratch { buffer, .. }| {
            let entry = key.lend(|key| cache.peek(key, buffer)).or_raise(ruby)?;
            Ok(entry.is_some_and(|entry| entry.suits(Some(&version))))
        })
    }

    fn write(
        ruby: &Ruby,
        this: &Self,
        key: Name,
        (encoded, version, expires_at_ms): Record,
        (stale_ms, tags): (u64, RArray),
        unless_exist: bool,
        now_ms: u64,
    ) -> Result<bool> {
        let version = version.map(Name::to_vec);
        let expiry = expires_at_ms.map_or(Expiry::Never, Expiry::AtMs);
        let tags = &names(tags)?;
        let options = WriteOptions { stale_ms, tags, version: version.as_deref(), ..expiry.into() };
        let (key, payload) = (&key.to_vec(), Payload::Encoded(encoded));
        Write { key, payload, options, unless_exist, now_ms: Some(now_ms) }.apply(ruby, &this.0)
    }

    /// Takes pairs of a key and a record.
    fn write_many(
        ruby: &Ruby,
        this: &Self,
        pairs: RArray,
        (stale_ms, tags): (u64, RArray),
        now_ms: u64,
    ) -> Result<bool> {
        let copy = |pair| {
            let (key, (encoded, version, expires_at_ms)) =
                <(Name, (Name, Option<Name>, Option<u64>))>::try_convert(pair)?;
            let (key, expiry) = (key.to_vec(), expires_at_ms.map_or(Expiry::Never, Expiry::AtMs));
            Ok((
                frame::of_computed(ruby, &key),
                key,
                encoded.to_vec(),
                version.map(Name::to_vec),
                expiry,
            ))
        };
        let (records, tags) =
            (pairs.into_iter().map(copy).collect::<Result<Vec<_>>>()?, &names(tags)?);
        let entries = records.iter().map(|(frame, key, encoded, version, expiry)| {
            let (version, computed_in) = (version.as_deref(), frame.as_ref());
            (
                &key[..],
                encoded.into(),
                WriteOptions { expiry: *expiry, stale_ms, version, tags, computed_in },
            )
        });
        let (entries, outer) = (entries.collect::<Vec<_>>(), frame::current(ruby));
        this.0.at_length(ruby, |store| {
            store.cache().within(outer.as_ref()).at(now_ms).set_many(&entries)
        })?;
        Ok(true)
    }

    fn increment(
        ruby: &Ruby,
        this: &Self,
        key: Name,
        by: i64,
        ttl: Ttl,
        now_ms: u64,
    ) -> Result<i64> {
        this.0.change(ruby, |store| {
            key.lend(|key| store.cache().at(now_ms).increment(key, by, ttl.0))
        })
    }

    fn cleanup(ruby: &Ruby, this: &Self, now_ms: u64) -> Result<u64> {
        this.0.at_length(ruby, |store| store.cache().at(now_ms).cleanup())
    }
}

pub fn define(ruby: &Ruby, module: RModule) -> Result<()> {
    let class = module.define_class("Records", ruby.class_object())?;
    class.define_singleton_method("new", function!(|store: &Store| Records(store.0.clone()), 1))?;
    class.define_method("encode", method!(Records::encode, 1))?;
    class.define_method("decode", method!(Records::decode, 2))?;
    class.define_method("read", method!(Records::read, 2))?;
    class.define_method("fresh?", method!(Records::is_fresh, 3))?;
    class.define_method("write", method!(Records::write, 5))?;
    class.define_method("write_many", method!(Records::write_many, 3))?;
    class.define_method("increment", method!(Records::increment, 4))?;
    class.define_method("cleanup", method!(Records::cleanup, 1))
}
