//! Replays access traces, each a sequence of big-endian 32-bit keys, beside LRU and S3-FIFO.

use crate::{Bench, MB, policies, temporary};
use larder::Expiry;
use serde_json::json;

const STORE_SIZE: usize = 32 * MB;
/// About what a store of that size has for values.
const VALUE_BYTES: usize = STORE_SIZE * 96 / 100;

/// Returns the misses, and the mean number of entries once the store was full.
fn replay(trace: &[u32], value_len: usize) -> (usize, usize) {
    let (store, value) = (temporary(STORE_SIZE), vec![0; value_len]);
    let (mut misses, mut occupancy) = (0, Vec::new());
    for key in trace.iter().map(|key| key.to_be_bytes()) {
        if !store.cache().has(&key).unwrap() {
            store.cache().set(&key, &value, Expiry::Never).unwrap();
            misses += 1;
            let stats = (misses % 100 == 0).then(|| store.stats().unwrap());
            occupancy.extend(
                stats.filter(|stats| stats.evictions > 0).map(|stats| stats.entries as usize),
            );
        }
    }
    (misses, occupancy.iter().sum::<usize>() / occupancy.len())
}

pub fn run(bench: &Bench) {
    let mut paths: Vec<_> =
        bench.directory.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "trace"));
    paths.sort();
    for path in paths {
        let bytes = std::fs::read(&path).unwrap();
        let trace: Vec<_> =
            bytes.as_chunks().0.iter().map(|key| u32::from_be_bytes(*key)).collect();
        let percent = |misses: usize| misses as f64 * 100.0 / trace.len() as f64;
        for entries in if trace.len() < 1_000_000 { [1200, 3000] } else { [2500, 10_000] } {
            let name = format!(
                "misses on {}, about {entries} entries",
                path.file_stem().unwrap().display()
            );
            bench.row("Eviction", &name, || {
                let (misses, held) = replay(&trace, VALUE_BYTES / entries);
                let (lru, s3_fifo) = (percent(policies::lru(&trace, held)), percent(policies::s3_fifo(&trace, held)));
                json!({
                    "unit": "%", "larder": [percent(misses)], "peer": [lru], "limit": lru.min(s3_fifo + 0.5),
                    "peer_name": format!("LRU at the same {held} entries (S3-FIFO: {s3_fifo:.2}%)"),
                })
            });
        }
    }
}
