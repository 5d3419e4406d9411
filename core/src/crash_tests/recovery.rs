//! Recovery itself, and `verify`.

use super::{Scene, contents, lists, put};
use crate::Store;
use crate::os::crash;

fn populate(store: &Store) {
    (0..267).for_each(|key| put(store, key, 1, 100));
    lists::create(store, "kept");
}

/// Leaves the store as the first death in `work` after which `is_wanted` holds. That is also told
/// the slots that the index had before, which depend on each store's hashes.
fn after_a_death(work: impl Fn(&Store), is_wanted: impl Fn(&Store, u64) -> bool) -> Scene {
    let die_at = |write| {
        let scene = Scene::new(populate);
        let slots = scene.store.stats().unwrap().index_slots;
        assert!(crash::before_write(write, || work(&scene.store)), "no death had that result");
        Some(scene).filter(|scene| is_wanted(&scene.store, slots))
    };
    (1..).find_map(die_at).unwrap()
}

#[test]
fn after_a_death_in_a_split() {
    let is_split = |store: &Store, slots| {
        let shards = store.attachment.member().unwrap().region.shards();
        store.stats().unwrap().index_slots > slots
            && shards.iter().any(|shard| shard.lock.get() != 0)
    };
    let scene =
        after_a_death(|store| (1000..1100).for_each(|key| put(store, key, 2, 100)), is_split);
    scene.sweep("recovering a shard", contents::recover);
    assert_eq!(scene.store.stats().unwrap().recoveries, 1);
}

#[test]
fn after_a_death_with_pages_reserved() {
    let has_pages =
        |store: &Store, _| store.attachment.member().unwrap().region.reserved_pages() > 0;
    let scene = after_a_death(|store| put(store, 1000, 2, 100_000), has_pages);
    scene.sweep("reaping a dead process's pages", contents::recover);
    assert!(!has_pages(&scene.store, 0));
}

#[test]
fn verifying() {
    Scene::new(populate).sweep("verify", |store| assert!(store.verify().unwrap().is_clean()));
}
