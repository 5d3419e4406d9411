//! The engine's own time per operation, and its worst pauses.

use crate::{Bench, MB, rounds, temporary};
use fastrand::Rng;
use larder::{Buffer, Expiry, Store};
use serde_json::{Value, json};
use std::hint::black_box;
use std::time::{Duration, Instant};

const GROUP: &str = "Engine";

pub fn per_call(mut call: impl FnMut() -> bool) -> Value {
    let mut time = |calls: u32| {
        let started = Instant::now();
        assert!((0..calls).all(|_| call()));
        started.elapsed().as_nanos() as f64 / f64::from(calls)
    };
    let calls = (20e6 / time(1000)) as u32;
    json!({"unit": "ns", "larder": rounds(|_| time(calls))})
}

fn key(number: u32) -> [u8; 12] {
    let mut key = *b"product:....";
    key[8..].copy_from_slice(&number.to_le_bytes());
    key
}

fn filled(size: usize, entries: u32, value: &[u8]) -> Store {
    let store = temporary(size);
    (0..entries).for_each(|number| store.cache().set(&key(number), value, Expiry::Never).unwrap());
    store
}

/// Kills a writer under a shard's lock, and times the write that then rebuilds the shard.
fn recovery_ns(store: &Store) -> f64 {
    loop {
        // SAFETY: this program has one thread, and the child only writes until it is killed.
        let writer = unsafe { libc::fork() };
        while writer == 0 && store.cache().set(b"victim", &[0; 2000][..], Expiry::Never).is_ok() {}
        std::thread::sleep(Duration::from_millis(2));
        // SAFETY: it is our own child, and no status is asked for.
        unsafe {
            libc::kill(writer, libc::SIGKILL);
            libc::waitpid(writer, std::ptr::null_mut(), 0);
        }
        let (recoveries, started) = (store.stats().unwrap().recoveries, Instant::now());
        store.cache().delete(b"victim").unwrap();
        let elapsed = started.elapsed();
        if store.stats().unwrap().recoveries > recoveries {
            return elapsed.as_nanos() as f64;
        }
        // It may have died evicting from another shard, which the next writer would never get past.
        store.cache().cleanup().unwrap();
    }
}

pub fn run(bench: &Bench) {
    let (mut buffer, mut rng, value) = (Buffer::new(), Rng::with_seed(1), [1; 100]);
    let small = filled(256 * MB, 100, &value);
    let (cache, one, other) = (small.cache(), key(1), key(1000));
    bench.row(GROUP, "get 100 bytes", || {
        per_call(|| cache.get(black_box(&one), &mut buffer).unwrap().is_some())
    });
    bench.row(GROUP, "miss", || per_call(|| !cache.has(black_box(&other)).unwrap()));
    bench.row(GROUP, "set 100 bytes", || {
        per_call(|| cache.set(black_box(&one), black_box(&value[..]), Expiry::Never).is_ok())
    });
    bench.row(GROUP, "increment", || {
        per_call(|| cache.increment(black_box(b"counter"), 1, Expiry::Never).is_ok())
    });
    bench.row(GROUP, "get among a million keys", || {
        let store = filled(256 * MB, 1_000_000, &value);
        per_call(|| store.cache().get(&key(rng.u32(..1_000_000)), &mut buffer).unwrap().is_some())
    });

    let mut churn = |name: &str, keys: u32, expiry: fn(&mut Rng) -> Expiry| {
        let mut set = |store: &Store| {
            store.cache().set(&key(rng.u32(..keys)), &value[..], expiry(&mut rng)).is_ok()
        };
        bench.row(GROUP, &format!("set in a full store, {name}"), || {
            let store = filled(256 * MB, keys.min(2_000_000), &value);
            assert!((0..2_000_000).all(|_| set(&store)));
            per_call(|| set(&store))
        });
    };
    churn("new keys", u32::MAX, |_| Expiry::Never);
    churn("new keys with mixed expiries", u32::MAX, |rng| Expiry::InMs(rng.i64(1..20_000)));
    churn("overwriting keys that just fit", 1_500_000, |_| Expiry::Never);

    bench.row(GROUP, "longest set when every entry of a full store is warm", || {
        let store = filled(256 * MB, 2_000_000, &value);
        (0..6_000_000).for_each(|number| drop(store.cache().has(&key(number / 3))));
        let time_set = |number| {
            let started = Instant::now();
            store.cache().set(&key(number), &value[..], Expiry::Never).unwrap();
            started.elapsed().as_nanos()
        };
        json!({"unit": "ns", "larder": [(2_000_000..2_500_000).map(time_set).max()], "limit": 50_000_000})
    });
    bench.row(GROUP, "recovery in a store full of the smallest entries", || {
        let store = filled(256 * MB, 5_000_000, &[]);
        json!({"unit": "ns", "larder": rounds(|_| recovery_ns(&store)), "limit": 50_000_000})
    });
}
