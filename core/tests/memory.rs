//! A full store: what goes first, what stays, and what is refused.

mod support;

use larder::{Buffer, ErrorKind, Expiry, MAX_KEY_LEN};
use std::time::Duration;
use support::*;

#[test]
fn a_key_in_use_outlives_a_flood() {
    let store = temporary(4 * MB);
    set(&store, "hot", "value");
    for number in 0..50_000 {
        set(&store, number.to_string(), [7; 1024]);
        assert_eq!(get(&store, "hot").unwrap(), b"value", "after {number} stores");
    }
    let stats = store.stats().unwrap();
    assert!(stats.evictions > 40_000 && stats.entries > 3300, "{stats:?}");
}

#[test]
fn expired_entries_go_before_any_live_one() {
    // Each pattern spreads permanent entries differently among the expiring ones.
    for (size, one_in) in [(4 * MB, 100_000), (4 * MB, 3), (32 * MB, 5)] {
        let (store, count) = (temporary(size), size * 6 / 10 / 1000);
        for number in 0..count {
            let expiry = if number % one_in == 0 { Expiry::Never } else { Expiry::InMs(50) };
            store.cache().set(format!("a{number}").as_bytes(), &[1; 950][..], expiry).unwrap();
        }
        std::thread::sleep(Duration::from_millis(100));
        (0..count).for_each(|number| set(&store, format!("b{number}"), [2; 950]));
        assert!(
            (0..count).step_by(one_in).all(|number| get(&store, format!("a{number}")).is_some())
        );
        assert_eq!(store.stats().unwrap().evictions, 0);
    }
}

#[test]
fn holes_left_by_deletes_take_a_large_value() {
    let store = temporary(4 * MB);
    (0..40_000).for_each(|number| set(&store, number.to_string(), [1; 100]));
    for number in (0..40_000).step_by(2) {
        store.cache().delete(number.to_string().as_bytes()).unwrap();
    }
    let before = store.stats().unwrap();
    set(&store, "large", vec![2; MB]);
    assert!(get(&store, "large").unwrap() == vec![2; MB]);
    assert_eq!(store.stats().unwrap().entries, before.entries + 1);
}

#[test]
fn half_the_store_fits_however_warm_the_rest_is() {
    for size in [MB, 4 * MB, 64 * MB] {
        let store = temporary(size);
        for number in 0..size / 300 {
            set(&store, number.to_string(), [1; 300]);
            (0..3).for_each(|_| drop(get(&store, number.to_string())));
        }
        let len = (size - store.stats().unwrap().index_bytes as usize) / 2;
        for filler in [2, 3] {
            set(&store, "half", vec![filler; len]);
            assert!(get(&store, "half").unwrap() == vec![filler; len]);
        }
        assert_nothing_leaked(&store);
    }
}

#[test]
fn a_refused_value_takes_its_key_and_nothing_else() {
    let store = temporary(4 * MB);
    let (cache, huge) = (store.cache(), vec![0; 5 * MB]);
    ["key", "other"].iter().for_each(|key| set(&store, key, "small"));
    assert!(!cache.add(b"key", &huge, Expiry::Never).unwrap());
    assert_eq!(get(&store, "key").unwrap(), b"small");

    let error = cache.set(b"key", &huge, Expiry::Never).unwrap_err();
    assert!(error.kind() == ErrorKind::Full && error.to_string().contains("`size`"), "{error}");
    assert_eq!((get(&store, "key"), get(&store, "other")), (None, Some(b"small".to_vec())));
}

#[test]
fn any_bytes_make_a_key() {
    let store = temporary(16 * MB);
    let keys = [
        vec![],
        vec![0],
        b"a\0b".to_vec(),
        b"a\0c".to_vec(),
        vec![0xff, 0xfe],
        vec![b'k'; 32 << 10],
        vec![b'k'; MAX_KEY_LEN],
    ];
    keys.iter().enumerate().for_each(|(position, key)| set(&store, key, position.to_string()));
    for (position, key) in keys.iter().enumerate() {
        assert_eq!(get(&store, key).unwrap(), position.to_string().as_bytes());
        assert!(store.cache().delete(key).unwrap());
        assert_eq!([1, 2].map(|_| store.cache().increment(key, 2, Expiry::Never).unwrap()), [2, 4]);
    }
    let mut listed = store.cache().keys(b"").unwrap();
    listed.sort_by_key(|key| keys.iter().position(|other| other == key));
    assert!(listed == keys);
    let error = store.cache().get(&vec![0; MAX_KEY_LEN + 1], &mut Buffer::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Argument);
}

#[test]
fn memory_is_committed_only_as_live_data_needs_it() {
    let store = temporary(1024 * MB);
    assert!(store.stats().unwrap().committed < 8 * MB as u64);
    let store = temporary(256 * MB);
    for number in 0..300_000 {
        set(&store, "hot", [1; 500]);
        if number % 100 == 0 {
            set(&store, number.to_string(), "stays");
        }
    }
    assert!(store.stats().unwrap().committed < 12 * MB as u64, "{:?}", store.stats());
}

#[test]
fn entries_are_compact_and_churn_keeps_the_store_full() {
    let store = temporary(64 * MB);
    let (tables, mut rng, mut payload) =
        (store.stats().unwrap().used, fastrand::Rng::with_seed(1), 0);
    for number in 0..200_000 {
        let (key, value) = (format!("key:{number}"), vec![0; rng.usize(10..200)]);
        payload += (key.len() + value.len()) as u64;
        set(&store, key, value);
    }
    assert!((store.stats().unwrap().used - tables - payload) / 200_000 < 48, "{:?}", store.stats());

    let (store, filler) = (temporary(64 * MB), vec![0; MB]);
    for _ in 0..5000 {
        set(
            &store,
            rng.u32(..3000).to_string(),
            &filler[..10f64.powf(1.0 + 5.0 * rng.f64()) as usize],
        );
    }
    let stats = store.stats().unwrap();
    assert!(stats.entry_bytes * 100 / stats.size >= 85, "{stats:?}");
}

#[test]
fn releases_do_not_see_or_clear_each_other() {
    let store = temporary(4 * MB);
    let views = [store.clone(), store.with_release(Some("1")), store.with_release(Some("2"))];
    views.iter().zip(["none", "one", "two"]).for_each(|(view, value)| set(view, "key", value));
    assert_eq!(views[1].cache().keys(b"").unwrap(), [b"key"]);
    assert_eq!(views[1].cache().clear().unwrap(), 1);
    assert_eq!(
        views.map(|view| get(&view, "key")),
        [Some(b"none".to_vec()), None, Some(b"two".to_vec())]
    );
}
