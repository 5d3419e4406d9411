//! Random bytes written over a store give errors or misses, never a crash or a hang, and `verify`
//! makes it usable again.

mod support;

use fastrand::Rng;
use larder::{Buffer, Error, Expiry, Owner, Settings, Store};
use std::os::unix::fs::FileExt;
use std::time::Duration;
use support::*;

/// The fields that identify a store, whose damage is tested where stores are opened.
const PREFACE_LEN: u64 = 64;

fn exercise(store: &Store, rng: &mut Rng, steps: u32) -> Vec<Error> {
    let (cache, filler, mut buffer) = (store.cache(), vec![7; 30_000], Buffer::new());
    let mut step = || {
        let key = rng.u32(..1500).to_string().into_bytes();
        let len = if rng.u8(..30) == 0 { rng.usize(..30_000) } else { rng.usize(..900) };
        match rng.u16(..1000) {
            0 => cache.keys(b"").map(drop),
            1 => store.stats().map(drop),
            2..20 => cache.attempt(&key, Owner::unique()).begin(&mut buffer).map(drop),
            20..60 => cache.increment(&[&key[..], b"n"].concat(), 1, Expiry::Never).map(drop),
            60..120 => cache.delete(&key).map(drop),
            120..600 => cache.set(&key, &filler[..len], Expiry::InMs(rng.i64(1..100_000))),
            _ => cache.fetch(&key, &mut buffer).map(drop),
        }
    };
    (0..steps).filter_map(|_| step().err()).collect()
}

#[test]
fn damaged_bytes_are_survived_and_repaired() {
    let mut noticed = 0;
    for seed in 0..300 {
        let (settings, _directory) = named(MB);
        let store =
            Store::open(&Settings { timeout: Duration::from_millis(2), ..settings }).unwrap();
        let mut rng = Rng::with_seed(seed);
        assert!(exercise(&store, &mut rng, 4000).is_empty());

        let file = std::fs::OpenOptions::new().write(true).open(store.path().unwrap()).unwrap();
        // The tables at the front are small and matter most.
        let end = [4096 + 512, 64 << 10, MB as u64][seed as usize % 3];
        for _ in 0..rng.u32(1..200) {
            let bytes = [rng.u64(..), rng.u64(..256), u64::MAX, 0][rng.usize(..4)].to_le_bytes();
            file.write_all_at(
                &bytes[..rng.usize(1..=8)],
                rng.u64(PREFACE_LEN..end - 8) & !rng.u64(..8),
            )
            .unwrap();
        }
        let errors = exercise(&store, &mut rng, 1000);
        noticed += usize::from(!errors.is_empty() || !store.verify().unwrap().is_clean());

        store.verify().unwrap();
        store.cache().clear().unwrap();
        assert_clean(&store);
        let errors = exercise(&store, &mut rng, 2000);
        assert!(errors.is_empty(), "seed {seed}: {:?} {:?}", errors[0], store.stats());
    }
    assert!(noticed > 30, "only {noticed} stores showed damage");
}
