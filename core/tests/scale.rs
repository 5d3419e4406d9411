//! A large store with many processes: everything is found, and neither recovery nor `clear` holds
//! up a bystander. With `SOAK` set it is 8 GB, with 50 million entries and 500 processes, and the
//! longest stall must be under 50 ms, which needs an idle machine and a release build.
//!
//! With `SCALE_DIRECTORY`, the first run only fills a store there, and the second measures and removes it.

mod support;

use larder::{Buffer, Cache, Expiry, Settings, Store};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use support::*;

const LONGEST_STALL: Duration = Duration::from_millis(50);
const VALUE_LEN: usize = 100;

struct Scale {
    size: usize,
    entries: u32,
    processes: usize,
    deaths: u64,
}

fn key(number: u32) -> [u8; 8] {
    u64::from(number).to_le_bytes()
}

fn put(store: &Store, number: u32) {
    store.cache().set(&key(number), &checkable(number, 7, VALUE_LEN), Expiry::Never).unwrap();
}

/// Gives the longest that one write and read took beside `disturb`.
fn longest_stall(store: &Store, entries: u32, disturb: impl FnOnce()) -> Duration {
    let is_over = AtomicBool::new(false);
    let stand_by = || {
        let (mut rng, mut buffer, mut longest) =
            (fastrand::Rng::with_seed(1), Buffer::new(), Duration::ZERO);
        while !is_over.load(Relaxed) {
            let (number, started) = (rng.u32(..entries), Instant::now());
            put(store, number);
            let found = store.cache().get(&key(number), &mut buffer).unwrap();
            assert!(found.is_none_or(|value| is_whole(number, value)));
            longest = longest.max(started.elapsed());
        }
        longest
    };
    std::thread::scope(|scope| {
        let bystander = scope.spawn(stand_by);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(disturb));
        is_over.store(true, Relaxed);
        outcome.unwrap();
        bystander.join().unwrap()
    })
}

/// Kills writers until `deaths` of them have died with a shard's lock.
fn kill_writers(store: &Store, deaths: u64) {
    let goal = store.stats().unwrap().recoveries + deaths;
    wait_until("enough shards have been rebuilt", || {
        let writer = Child::spawn(|| (0..u32::MAX).for_each(|turn| put(store, turn % 1000)));
        std::thread::sleep(Duration::from_millis(30));
        writer.kill();
        (0..1000).for_each(|number| put(store, number));
        store.stats().unwrap().recoveries >= goal
    });
}

fn attach(store: &Store, scale: &Scale) -> Vec<Child> {
    let spawn = |number| {
        Child::spawn(|| {
            assert!(is_whole(number, &get(store, key(number)).unwrap()));
            loop {
                std::thread::park();
            }
        })
    };
    let children = (1..scale.processes as u32).map(spawn).collect();
    wait_until("all have attached", || store.processes().unwrap() == scale.processes);
    children
}

#[test]
fn a_large_store_stalls_nobody() {
    let is_soaking = std::env::var_os("SOAK").is_some();
    let scale = match is_soaking {
        true => Scale { size: 8192 * MB, entries: 50_000_000, processes: 500, deaths: 30 },
        false => Scale { size: 64 * MB, entries: 300_000, processes: 50, deaths: 2 },
    };
    let (settings, _temporary) = named(scale.size);
    let directory = std::env::var_os("SCALE_DIRECTORY");
    let settings = Settings {
        directory: directory.clone().map_or(settings.directory, Into::into),
        ..settings
    };
    let store = Store::open(&settings).unwrap();
    if store.stats().unwrap().entries == 0 {
        let started = Instant::now();
        (0..scale.entries).for_each(|number| put(&store, number));
        println!("filled in {:.1?}: {:?}", started.elapsed(), store.stats().unwrap());
        if directory.is_some() {
            return;
        }
    }
    assert_eq!(store.stats().unwrap().entries, u64::from(scale.entries));
    (0..scale.entries)
        .step_by(101)
        .for_each(|number| assert!(is_whole(number, &get(&store, key(number)).unwrap())));

    let children = attach(&store, &scale);
    let measure = |name: &str, disturb: &dyn Fn()| {
        let started = Instant::now();
        let stall = longest_stall(&store, scale.entries, disturb);
        println!("{name}: took {:.1?}, and the longest stall was {stall:.1?}", started.elapsed());
        stall
    };
    let recovery = measure("deaths", &|| kill_writers(&store, scale.deaths));
    assert_eq!(store.stats().unwrap().entries, u64::from(scale.entries));
    let clear =
        measure("clear", &|| assert!(store.cache().clear().unwrap() >= u64::from(scale.entries)));
    children.into_iter().for_each(Child::kill);
    Store::destroy(&settings).unwrap();
    assert!(!is_soaking || recovery.max(clear) < LONGEST_STALL);
}

#[test]
fn fetching_ahead_changes_no_answer() {
    let (store, mut rng) = (temporary(32 * MB), fastrand::Rng::with_seed(2));
    let mut present = vec![true; 40_000];
    (0..40_000).for_each(|number| put(&store, number));
    let (cache, mut buffer) = (store.cache(), Buffer::new());
    for _ in 0..500 {
        // Few enough numbers that a batch repeats some.
        let first = rng.u32(..39_950);
        let batch: Vec<_> =
            (0..rng.usize(..50)).map(|_| first + rng.u32(..50)).map(|n| (n, key(n))).collect();
        let mut seen = Vec::new();
        for (number, key) in Cache::prefetching(Some(cache), batch.iter(), |(_, key)| Some(key)) {
            let is_present = &mut present[*number as usize];
            let found = cache.get(key, &mut buffer).unwrap().map(|value| is_whole(*number, value));
            assert_eq!(found, is_present.then_some(true));
            if rng.bool() {
                assert_eq!(cache.delete(key).unwrap(), std::mem::take(is_present));
            } else {
                put(&store, *number);
                *is_present = true;
            }
            seen.push((*number, *key));
        }
        assert_eq!(seen, batch);
    }
    assert_clean(&store);
}

#[test]
fn a_search_returns_often_among_keys_that_it_does_not_want() {
    let store = temporary(16 * MB);
    let (other, mut scan) = (store.with_release(Some("other")), larder::Scan::with_prefix(b"own"));
    (0..20_000).for_each(|number| set(&other, format!("own {number}"), "v"));
    ["own needle", "own hay", "needle"].iter().for_each(|key| set(&store, key, "v"));
    let next_few = || scan.next_few(&store.cache(), b"needle").unwrap();
    let steps = Vec::from_iter(std::iter::from_fn(next_few));
    assert!(steps.len() > 5, "{} steps", steps.len());
    assert_eq!(steps.concat(), [b"own needle"]);
}
