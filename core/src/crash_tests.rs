//! Kills a process just before each of its writes to shared memory in turn, and then a second
//! process at some write of the recovery that follows.

use crate::os::crash;
use crate::value::Head;
use crate::{Begin, Buffer, Expiry, Owner, Settings, Store};
use std::collections::HashMap;

type Contents = HashMap<Vec<u8>, Vec<u8>>;

fn contents(store: &Store) -> Contents {
    let (cache, mut buffer) = (store.cache(), Buffer::new());
    let keys = cache.keys(b"").unwrap();
    let count = keys.len();
    let read = |key: Vec<u8>| (cache.peek(&key, &mut buffer).unwrap().unwrap().value.to_vec(), key);
    let contents: Contents = keys.into_iter().map(read).map(|(value, key)| (key, value)).collect();
    assert_eq!(contents.len(), count, "a key was listed twice");
    contents
}

fn put(store: &Store, key: usize, filler: u8, len: usize) {
    store.cache().set(key.to_string().as_bytes(), &vec![filler; len], Expiry::Never).unwrap();
}

/// `is_possible` judges a key's value before and after the interrupted `work`.
fn kill_at_every_write(
    stride: u64,
    prepare: impl Fn(&Store),
    work: impl Fn(&Store),
    is_possible: impl Fn(Option<&Vec<u8>>, Option<&Vec<u8>>) -> bool,
) {
    let settings = Settings { size: Some(1 << 20), ..Settings::default() };
    let tables = Store::temporary(&settings).unwrap().stats().unwrap().used;
    for write in (1..).step_by(stride as usize) {
        let store = Store::temporary(&settings).unwrap();
        prepare(&store);
        let before = contents(&store);
        let was_killed = crash::before_write(write, || work(&store));

        // Readers do not recover anything, so this is the state as the death left it.
        let after = contents(&store);
        for key in before.keys().chain(after.keys()) {
            assert!(is_possible(before.get(key), after.get(key)), "write {write}, key {key:?}");
        }
        crash::before_write(1 + write * 37 % 400, || {
            assert!(!store.cache().delete(b"none").unwrap())
        });
        assert_eq!(store.verify().unwrap().problems, [""; 0], "write {write}");
        assert!(contents(&store) == after, "recovery changed the contents, at write {write}");

        store.cache().clear().unwrap();
        let (report, stats) = (store.verify().unwrap(), store.stats().unwrap());
        assert!(
            report.is_clean() && stats.used == tables + stats.index_bytes,
            "write {write}: {stats:?}"
        );
        if !was_killed {
            return assert!(write > 20, "the work wrote too little to test anything");
        }
    }
}

fn all(filler: u8) -> impl Fn(Option<&Vec<u8>>) -> bool {
    move |value| value.is_some_and(|value| value.iter().all(|&byte| byte == filler))
}

#[test]
fn overwriting_leaves_the_old_or_the_new_value() {
    let lens = [10, 3000, 7000, 7000, 40_000, 10];
    let fill = |store: &Store, filler| {
        lens.iter().enumerate().for_each(|(key, &len)| put(store, key, filler, len))
    };
    let is_possible = |old: Option<&Vec<u8>>, new: Option<&Vec<u8>>| {
        old == new || all(2)(new) && old.map(Vec::len) == new.map(Vec::len)
    };
    kill_at_every_write(1, |store| fill(store, 1), |store| fill(store, 2), is_possible);
}

#[test]
fn the_first_write_may_die_while_committing_memory() {
    kill_at_every_write(1, |_| {}, |store| put(store, 1, 2, 10), |_, new| all(2)(new));
}

#[test]
fn splitting_buckets_loses_no_key() {
    let prepare = |store: &Store| (0..530).for_each(|key| put(store, key, 1, 4));
    let work = |store: &Store| (530..560).for_each(|key| put(store, key, 2, 4));
    kill_at_every_write(1, prepare, work, |old, new| old == new || old.is_none() && all(2)(new));
}

#[test]
fn compaction_loses_no_key() {
    let prepare = |store: &Store| {
        (0..820).for_each(|key| put(store, key, 1, 1000));
        (0..820)
            .step_by(2)
            .for_each(|key| assert!(store.cache().delete(key.to_string().as_bytes()).unwrap()));
    };
    let work = |store: &Store| put(store, 1000, 2, 120_000);
    kill_at_every_write(5, prepare, work, |old, new| old == new || old.is_none() && all(2)(new));
}

#[test]
fn eviction_leaves_whole_values_or_none() {
    let prepare = |store: &Store| {
        for key in 0..600 {
            put(store, key, 1, if key % 50 == 0 { 20_000 } else { 1500 });
            store.cache().has((key / 3 * 3).to_string().as_bytes()).unwrap();
        }
    };
    let work = |store: &Store| (600..620).for_each(|key| put(store, key, 2, 2000));
    kill_at_every_write(3, prepare, work, |old, new| {
        old == new || new.is_none() || old.is_none() && all(2)(new)
    });
}

#[test]
fn counters_and_leases_leave_nothing_behind() {
    let integer = |number| Head::integer(number).as_bytes().to_vec();
    let work = |store: &Store| {
        let cache = store.cache();
        (0..2).for_each(|_| assert!(cache.increment(b"n", 1, Expiry::Never).is_ok()));
        let Begin::Yours(lease) =
            cache.attempt(b"k", Owner::unique()).begin(&mut Buffer::new()).unwrap()
        else {
            panic!("nobody else holds the lease");
        };
        assert!(matches!(
            cache.attempt(b"k", Owner::unique()).begin(&mut Buffer::new()).unwrap(),
            Begin::Wait
        ));
        assert!(lease.commit(&integer(7), Expiry::Never).unwrap());
    };
    let prepare = |store: &Store| store.cache().set(b"n", &integer(5), Expiry::Never).unwrap();
    kill_at_every_write(1, prepare, work, |_, new| {
        (5..=7).any(|number| new == Some(&integer(number)))
    });
}
