//! How much of a store holds keys and values, and what an empty one costs.

use crate::{Bench, MB, rounds, temporary};
use fastrand::Rng;
use larder::{Expiry, Settings, Store};
use serde_json::json;
use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::time::Instant;

const GROUP: &str = "Memory";

/// Stores, overwrites and deletes four times the store's size, and returns the share that live
/// keys and values then fill.
fn fill_after_churn(seed: u64, size: usize, next_len: impl Fn(&mut Rng) -> usize) -> f64 {
    let (store, filler, mut rng) = (temporary(size), vec![1; MB], Rng::with_seed(seed));
    let mean_len = (0..1000).map(|_| next_len(&mut rng)).sum::<usize>() / 1000;
    let (cache, mut lens) = (store.cache(), HashMap::new());
    for _ in 0..4 * size / mean_len {
        let (key, len) =
            (format!("key:{}", rng.usize(..3 * size / mean_len)).into_bytes(), next_len(&mut rng));
        if rng.u8(..10) == 0 {
            cache.delete(&key).unwrap();
        } else {
            cache.set(&key, &filler[..len], Expiry::Never).unwrap();
            lens.insert(key, len);
        }
    }
    let live: usize = cache.keys(b"").unwrap().iter().map(|key| key.len() + lens[key]).sum();
    live as f64 * 100.0 / size as f64
}

fn overhead_per_entry(seed: u64) -> f64 {
    let (store, mut rng) = (temporary(256 * MB), Rng::with_seed(seed));
    let (entries, mut payload) = (rng.usize(500_000..1_000_000), 0);
    for number in 0..entries {
        let (key, len) = (format!("key:{number}"), rng.usize(10..200));
        store.cache().set(key.as_bytes(), &[1; 200][..len], Expiry::InMs(3_600_000)).unwrap();
        payload += key.len() + len;
    }
    let stats = store.stats().unwrap();
    assert_eq!(stats.entries as usize, entries);
    (stats.used as usize - payload) as f64 / entries as f64
}

pub fn run(bench: &Bench) {
    let fill = |name: &str, size: usize, next_len: fn(&mut Rng) -> usize| {
        bench.row(GROUP, &format!("fill under churn, {name}"), || {
            let samples: Vec<_> =
                (0..3).map(|seed| fill_after_churn(seed, size, next_len)).collect();
            json!({"unit": "%", "better": "higher", "larder": samples, "limit": 80})
        });
    };
    fill("10 bytes to 1 MB", 256 * MB, |rng| 10f64.powf(1.0 + 5.0 * rng.f64()) as usize);
    fill("200 bytes to 2 KB", 64 * MB, |rng| rng.usize(200..2000));
    fill("all 5 KB", 64 * MB, |_| 5 << 10);
    fill("all 33 KB", 64 * MB, |_| 33 << 10);
    bench.row(GROUP, "overhead per entry, index and tables included", || {
        json!({"unit": "bytes", "larder": rounds(|seed| overhead_per_entry(seed as u64)), "limit": 48})
    });

    let settings = Settings {
        store: Some("idle".into()),
        size: Some(1 << 30),
        directory: bench.directory.clone(),
        ..Settings::default()
    };
    let open = || Store::open(&settings).unwrap();
    bench.row(GROUP, "committed by an idle 1 GB store", || {
        let store = open();
        store.cache().set(b"key", &b"value"[..], Expiry::Never).unwrap();
        json!({"unit": "bytes", "larder": [store.path().unwrap().metadata().unwrap().blocks() * 512], "limit": 8 * MB})
    });
    bench.row(GROUP, "attach to a 1 GB store and read", || {
        open().cache().set(b"key", &b"value"[..], Expiry::Never).unwrap();
        let attach = |_| {
            let (started, store) = (Instant::now(), open());
            assert!(store.cache().has(b"key").unwrap());
            started.elapsed().as_nanos() as f64
        };
        json!({"unit": "ns", "larder": rounds(attach), "limit": 1_000_000})
    });
}
