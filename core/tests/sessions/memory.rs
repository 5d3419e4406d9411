//! Sessions in a store that is full.

use crate::support::{self, MB, assert_clean, temporary, wait_until};
use crate::{open, read, write};
use larder::{ErrorKind, Expiry, Store};

fn id(n: usize) -> String {
    format!("{n:032}")
}

/// Answers how many sessions of `len` bytes fitted.
fn fill(store: &Store, len: usize) -> usize {
    let refused = |n| write(store, id(n), vec![n as u8; len]).err().map(|error| (n, error));
    let (count, error) = (0..).find_map(refused).unwrap();
    assert!(error.kind() == ErrorKind::Full && error.to_string().contains("`size`"), "{error}");
    count
}

#[test]
fn a_flooded_cache_evicts_no_session() {
    let store = temporary(2 * MB);
    (0..2000).for_each(|n| write(&store, id(n), [n as u8; 200]).unwrap());
    (0..20_000).for_each(|n| support::set(&store, id(n), [0; 1000]));
    (0..2000).for_each(|n| assert_eq!(read(&store, id(n)).unwrap(), [n as u8; 200]));
}

#[test]
fn a_store_full_of_sessions_rewrites_them_for_ever_and_still_caches() {
    for (size, len) in [(MB, 100), (MB, 3000), (MB, 9000), (8 * MB, 200), (8 * MB, 40_000)] {
        let (store, mut random) = (temporary(size), fastrand::Rng::with_seed(1));
        let count = fill(&store, len);
        let percent = store.stats().unwrap().session_bytes as usize * 100 / size;
        let least = if size == MB { 55 } else { 76 };
        assert!((least..=80).contains(&percent), "{percent}% of {size} with {len}");
        assert!(!store.has_session(id(count).as_bytes()).unwrap());

        let mut model: Vec<u8> = (0..count).map(|n| n as u8).collect();
        for turn in 0..2 * count.max(300) {
            let n = random.usize(..count);
            model[n] = model[n].wrapping_add(1);
            write(&store, id(n), vec![model[n]; len]).unwrap();
            support::set(&store, id(turn), [0; 100]);
        }
        (0..count).for_each(|n| assert_eq!(read(&store, id(n)).unwrap(), vec![model[n]; len]));
        let stats = store.stats().unwrap();
        assert!(stats.entry_bytes > size as u64 / 100, "{stats:?} with {len}");
        assert_clean(&store);
    }
}

#[test]
fn a_session_that_cannot_grow_stays_as_it_was() {
    let store = temporary(MB);
    fill(&store, 500);
    for len in [20_000, 2 * MB] {
        assert_eq!(write(&store, id(3), vec![0; len]).unwrap_err().kind(), ErrorKind::Full);
        assert_eq!(read(&store, id(3)).unwrap(), [3; 500]);
    }
}

#[test]
fn expired_sessions_go_before_a_write_is_refused() {
    let store = temporary(2 * MB);
    let count = fill(&store, 500);
    for n in (0..count).step_by(2) {
        open(&store, id(n)).write(&[n as u8; 500], Expiry::InMs(20)).unwrap();
    }
    let last = id((count - 1) / 2 * 2);
    wait_until("they expire", || !store.has_session(last.as_bytes()).unwrap());
    (0..count * 2 / 5).for_each(|n| write(&store, id(count + n), [0; 500]).unwrap());
    (1..count).step_by(2).for_each(|n| assert_eq!(read(&store, id(n)).unwrap(), [n as u8; 500]));
}

#[test]
fn full_structures_leave_sessions_a_tenth_and_flushing_them_spares_it() {
    let (store, mut reply) = (temporary(8 * MB), larder::structures::Reply::new());
    let mut call = |words: &[&[u8]]| store.structures().call(words, &mut reply);
    let error = (0..).find_map(|n| call(&[b"SET", id(n).as_bytes(), &[1; 1000]]).err());
    assert_eq!(error.unwrap().kind(), ErrorKind::Full);

    let count = fill(&store, 200);
    let percent = store.stats().unwrap().session_bytes as usize * 100 / (8 * MB);
    assert!((9..=12).contains(&percent), "{percent}%");
    call(&[b"FLUSHDB"]).unwrap();
    (0..count).for_each(|n| assert_eq!(read(&store, id(n)).unwrap(), [n as u8; 200]));
}
