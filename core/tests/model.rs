//! Random operations, compared with a plain map.

mod support;

use fastrand::Rng;
use larder::value::{Head, as_integer};
use larder::{Buffer, Cache, ErrorKind, Expiry, Store, WriteOptions};
use std::collections::HashMap;
use support::*;

/// Far ahead of the real clock, so that only the model's time expires anything.
const START_MS: u64 = 10_000_000_000_000;

#[derive(Clone, Debug, PartialEq)]
struct Modelled {
    value: Vec<u8>,
    version: Option<Vec<u8>>,
    expires_at_ms: Option<u64>,
}

struct Run {
    rng: Rng,
    model: HashMap<Vec<u8>, Modelled>,
    now_ms: u64,
    keys: u32,
    /// In a store too small for the model, an entry may be missing but never wrong.
    evicts: bool,
}

impl Run {
    fn key(&mut self) -> Vec<u8> {
        let number = self.rng.u32(..self.keys);
        let padding = if number.is_multiple_of(97) {
            number as usize % 13 * 3000
        } else {
            number as usize % 23
        };
        format!("{number}{}", ".".repeat(padding)).into_bytes()
    }

    fn value(&mut self) -> Vec<u8> {
        let len = match self.rng.u8(..100) {
            0..25 => return Head::integer(self.rng.i64(-3..3)).as_bytes().to_vec(),
            25..90 => self.rng.usize(..200),
            90..99 => self.rng.usize(..9000),
            _ => self.rng.usize(..150_000),
        };
        let mut value =
            Head::string(larder::value::StringKind::Binary, len + 1).as_bytes().to_vec();
        value.push(b'x');
        let first = self.rng.u8(..);
        value.extend((0..len).map(|at| first.wrapping_add((at % 251) as u8)));
        value
    }

    fn expiry(&mut self) -> (Expiry, Option<u64>) {
        let ttl_ms = self.rng.i64(-100..3000);
        if self.rng.bool() {
            (Expiry::Never, None)
        } else {
            (Expiry::InMs(ttl_ms), self.now_ms.checked_add_signed(ttl_ms))
        }
    }

    fn expire(&mut self, key: &[u8]) {
        if self
            .model
            .get(key)
            .and_then(|entry| entry.expires_at_ms)
            .is_some_and(|time| time <= self.now_ms)
        {
            self.model.remove(key);
        }
    }

    fn check(&mut self, cache: Cache, key: &[u8]) {
        self.expire(key);
        let mut buffer = Buffer::new();
        let glanced = glance(cache, key);
        let actual = if self.rng.bool() {
            cache.entry(key, &mut buffer)
        } else {
            cache.peek(key, &mut buffer)
        };
        let actual = actual.unwrap().map(|entry| Modelled {
            value: entry.value.to_vec(),
            version: entry.version.map(<[u8]>::to_vec),
            expires_at_ms: entry.info.expires_at_ms,
        });
        assert!(
            glanced.is_none_or(|value| value.as_ref() == actual.as_ref().map(|entry| &entry.value))
        );
        if actual.is_none() && self.evicts {
            self.model.remove(key);
        }
        assert!(actual.as_ref() == self.model.get(key), "seed {}", self.rng.get_seed());
    }

    fn write(&mut self, cache: Cache, key: &[u8]) {
        let (value, (expiry, expires_at_ms)) = (self.value(), self.expiry());
        let version = (self.rng.u8(..8) == 0).then(|| vec![7; self.rng.usize(..20)]);
        let options = WriteOptions {
            stale_ms: self.rng.u64(..2) * 500,
            version: version.as_deref(),
            ..expiry.into()
        };
        let present = self.model.contains_key(key);
        let (stored, expected) = match self.rng.u8(..4) {
            0 => (cache.add(key, &value, options).unwrap(), !present),
            1 => (cache.replace(key, &value, options).unwrap(), present),
            _ if expiry == Expiry::Never
                && version.is_none()
                && as_integer(&value).is_some_and(|n| cache.set_integer_at_once(key, n)) =>
            {
                (true, true)
            }
            _ => (cache.set(key, &value, options).is_ok(), true),
        };
        // Making room for the new value may have evicted the old one.
        assert!(stored == expected || self.evicts && present);
        if stored {
            self.model.insert(key.to_vec(), Modelled { value, version, expires_at_ms });
        }
    }

    fn count(&mut self, cache: Cache, key: &[u8]) {
        let (by, (expiry, expires_at_ms)) = (self.rng.i64(-2..3), self.expiry());
        let old = self.model.get(key);
        let expected = old.map_or(Some((by, expires_at_ms)), |old| {
            Some((as_integer(&old.value)? + by, old.expires_at_ms))
        });
        let counted = cache.increment(key, by, expiry).map_err(|error| error.kind());
        if self.evicts
            && cache.info(key).unwrap().is_none_or(|info| info.recent_hits == 0)
            && old.is_some()
        {
            cache.delete(key).unwrap();
            self.model.remove(key);
            return;
        }
        assert_eq!(counted, expected.map(|(count, _)| count).ok_or(ErrorKind::NotAnInteger));
        if let Some((count, expires_at_ms)) = expected {
            let value = Head::integer(count).as_bytes().to_vec();
            self.model.insert(key.to_vec(), Modelled { value, version: None, expires_at_ms });
        }
    }

    fn step(&mut self, store: &Store) {
        self.now_ms += self.rng.u64(..2);
        let (cache, key) = (store.cache().at(self.now_ms), self.key());
        self.check(cache, &key);
        match self.rng.u8(..20) {
            0..10 => self.write(cache, &key),
            10..13 => self.count(cache, &key),
            13..15 => assert_eq!(cache.delete(&key).unwrap(), self.model.remove(&key).is_some()),
            15 => {
                let (expiry, expires_at_ms) = self.expiry();
                let entry =
                    self.model.get_mut(&key).map(|entry| entry.expires_at_ms = expires_at_ms);
                assert_eq!(cache.touch(&key, expiry).unwrap(), entry.is_some());
            }
            16 if !self.evicts => {
                let (expected, new) = (Head::integer(self.rng.i64(-3..3)), self.value());
                let entry =
                    self.model.get_mut(&key).filter(|entry| entry.value == expected.as_bytes());
                assert_eq!(
                    cache.compare_and_swap(&key, expected.as_bytes(), &new).unwrap(),
                    entry.is_some()
                );
                entry.into_iter().for_each(|entry| entry.value = new.clone());
            }
            _ => assert_eq!(cache.has(&key).unwrap(), self.model.contains_key(&key)),
        }
        self.check(cache, &key);
    }

    fn compare_keys(&mut self, store: &Store) {
        let cache = store.cache().at(self.now_ms);
        let prefix = self.rng.u32(..100).to_string().into_bytes();
        cache.delete_prefix(&prefix).unwrap();
        self.model.retain(|key, _| !key.starts_with(&prefix));
        for key in self.model.keys().cloned().collect::<Vec<_>>() {
            self.check(cache, &key);
        }
        if !can_list_keys() {
            return;
        }
        let (mut actual, mut expected) =
            (cache.keys(b"").unwrap(), self.model.keys().cloned().collect::<Vec<_>>());
        actual.sort();
        expected.sort();
        assert!(actual == expected);
    }
}

fn run(seed: u64, store: &Store, keys: u32, evicts: bool) {
    let mut run =
        Run { rng: Rng::with_seed(seed), model: HashMap::new(), now_ms: START_MS, keys, evicts };
    // With a remote, each step is several round trips.
    let steps = if store.is_remote() && std::env::var_os("SOAK").is_none() { 200 } else { 8000 };
    for _ in 0..10 {
        (0..steps).for_each(|_| run.step(store));
        run.compare_keys(store);
        assert_clean(store);
    }
    let stats = store.stats().unwrap();
    assert_eq!((stats.evictions > 0, stats.recoveries), (evicts, 0));
    assert_nothing_leaked(store);
}

#[test]
fn a_roomy_store_is_a_map() {
    run(1, &temporary(64 * MB), 300, false);
    run(2, &temporary(128 * MB).with_release(Some("v2")), 20_000, false);
}

#[test]
fn garbage_is_compacted_before_anything_is_evicted() {
    run(3, &temporary(8 * MB), 2000, false);
}

#[test]
fn a_full_store_forgets_but_never_lies() {
    run(4, &temporary(MB), 3000, true);
    run(5, &temporary(8 * MB), 30_000, true);
}
