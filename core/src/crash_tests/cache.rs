//! Entries, counters, leases and images, and the work of making room for them.

use super::{Scene, crowd, delete, json, put};
use crate::{Begin, Buffer, Expiry, Glance, ImageSet, Imaged, Owner, Store, WriteOptions};

#[test]
fn writing_entries() {
    let scene = Scene::new(|_| {});
    scene.sweep("the first write, which commits memory", |store| put(store, 0, 1, 10));
    for (key, len) in [(1, 10), (2, 7000), (3, 40_000)] {
        scene.sweep(&format!("adding {len} bytes"), |store| put(store, key, 1, len));
        scene.assert_notices_disorder(|store| put(store, key, 2, len));
        scene.sweep(&format!("overwriting {len} bytes"), |store| put(store, key, 2, len));
    }
    scene.sweep("deleting a large entry", |store| delete(store, 3));
}

#[test]
fn changing_entries() {
    let scene = Scene::new(|store| (0..5).for_each(|key| put(store, key, 1, 3000)));
    let (one, two, later) = (json("[1]"), json("[2]"), Expiry::InMs(3_600_000));
    let options = WriteOptions { stale_ms: 5, version: Some(b"v1"), ..later.into() };
    scene.sweep("add", |store| assert!(store.cache().add(b"k", &one, later).unwrap()));
    scene.sweep("compare and swap", |store| {
        assert!(store.cache().compare_and_swap(b"k", &one, &two).unwrap())
    });
    scene.sweep("replace", |store| assert!(store.cache().replace(b"k", &one, options).unwrap()));
    scene.sweep("touch", |store| assert!(store.cache().touch(b"k", Expiry::Never).unwrap()));
    scene.sweep("read", |store| {
        assert!(store.cache().get(b"1", &mut Buffer::new()).unwrap().is_some())
    });
    scene.sweep("a refused value", |store| {
        assert!(store.cache().set(b"1", &vec![0; 2 << 20], later).is_err());
    });
    scene.sweep("delete by prefix", |store| {
        assert_eq!(store.cache().delete_prefix(b"2").unwrap(), 1)
    });
    scene.sweep("clear", |store| _ = store.cache().clear().unwrap());
}

#[test]
fn counters() {
    let scene = Scene::new(|store| store.cache().set(b"plain", &json("5"), Expiry::Never).unwrap());
    for (name, key) in
        [("a new counter", &b"new"[..]), ("a first increment", b"plain"), ("an increment", b"new")]
    {
        scene.sweep(name, |store| _ = store.cache().increment(key, 1, Expiry::Never).unwrap());
    }
    scene.sweep("swapping a count", |store| {
        assert!(store.cache().compare_and_swap_integer(b"new", 2, 7).unwrap());
    });
}

#[test]
fn leases() {
    let scene = Scene::new(|store| put(store, 0, 1, 10));
    let begin = |store: &Store| match store
        .cache()
        .attempt(b"k", Owner::unique())
        .begin(&mut Buffer::new())
        .unwrap()
    {
        Begin::Yours(lease) => Some(lease),
        _ => None,
    };
    scene.sweep("an abandoned lease", |store| drop(begin(store).unwrap()));
    crate::os::crash::before_write(0, || std::mem::forget(begin(&scene.store)));
    scene.sweep("taking over a dead owner's lease, waiting, and committing", |store| {
        let lease = begin(store).unwrap();
        assert!(begin(store).is_none());
        assert!(lease.commit(&json("7"), Expiry::Never).unwrap());
    });
}

#[test]
fn images() {
    let scene = Scene::new(|store| put(store, 0, 0xf1, 20_000));
    let use_image = |store: &Store| {
        let mut held = ImageSet::new(b"abi");
        let Ok(Glance::Large(large)) = store.cache().glance_again(b"0") else {
            panic!("it is missing")
        };
        let is_ready = |_| match store.cache().image(b"0", &large, &mut held).unwrap() {
            Imaged::Wanted(order) => order.fill(30_000, |_, _| true).map(|_| false).unwrap(),
            imaged => matches!(imaged, Imaged::Ready(_)),
        };
        assert!((0..20).any(is_ready));
    };
    scene.sweep("building and pinning an image", use_image);
    scene.sweep("overwriting an entry that has an image", |store| put(store, 0, 0xf2, 20_000));
    scene.sweep("replacing an image", use_image);
}

#[test]
fn splitting_buckets() {
    let scene = Scene::new(|store| (0..530).for_each(|key| put(store, key, 1, 4)));
    scene.sweep("splitting buckets", |store| (530..545).for_each(|key| put(store, key, 2, 4)));
}

#[test]
fn compaction() {
    let scene = Scene::new(|store| {
        (0..280).for_each(|key| put(store, key, 1, 3000));
        (0..280).step_by(2).for_each(|key| delete(store, key));
    });
    scene.sweep("compaction", |store| put(store, 1000, 2, 120_000));
    assert_eq!(scene.store.stats().unwrap().evictions, 0);
}

#[test]
fn expiry() {
    let scene = Scene::new(|store| {
        for key in 0..280 {
            put(store, key, 1, 3000);
            let expiry = if key % 3 == 0 { Expiry::Never } else { Expiry::AtMs(2) };
            store.cache().at(1).touch(key.to_string().as_bytes(), expiry).unwrap();
        }
    });
    scene.sweep("expiry", |store| put(store, 1000, 2, 120_000));
    assert!(scene.store.stats().unwrap().expirations > 0);
}

#[test]
fn eviction() {
    let scene = Scene::new(crowd);
    scene.sweep("eviction", |store| (600..620).for_each(|key| put(store, key, 2, 2000)));
}
