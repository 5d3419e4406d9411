//! Creating, editing, compacting and dropping lists.

use super::{Scene, crowd, json};
use crate::lists::{List, ListBuilder, ListOptions, Load, Query};
use crate::value::Writer;
use crate::{Expiry, Owner, Store};

fn options() -> ListOptions {
    ListOptions { id: Some("id".into()), chunk_size: Some(16), ..ListOptions::default() }
}

fn record(id: usize, text: &str) -> Vec<u8> {
    json(&format!(r#"{{"id":{id},"text":"{id}{}"}}"#, text.repeat(50)))
}

fn load(mut builder: ListBuilder, text: &str) {
    (0..40).for_each(|id| builder.push(&record(id, text)).unwrap());
    builder.finish().unwrap();
}

pub fn create(store: &Store, text: &str) {
    load(store.lists().create(b"list", &options()).unwrap(), text);
}

fn list(store: &Store) -> List {
    store.lists().open(b"list").unwrap().unwrap()
}

fn update(store: &Store, text: &str) {
    assert!(list(store).update(&json("7"), &record(7, text)).unwrap());
}

#[test]
fn creating() {
    let scene = Scene::new(|store| create(store, "first"));
    scene.assert_notices_disorder(|store| update(store, "changed"));
    scene.sweep("replacing a list", |store| create(store, "second"));
    scene.sweep("loading a list under a lease", |store| {
        match store.lists().remember(b"other", &options(), Owner::unique()).begin().unwrap() {
            Load::Yours(builder) => load(builder, "loaded"),
            _ => panic!("nobody else has the list"),
        }
    });
    scene.sweep("dropping a list", |store| assert!(list(store).delete().unwrap()));
}

#[test]
fn editing() {
    let scene = Scene::new(|store| create(store, "first"));
    scene.sweep("pushing a record", |store| {
        _ = list(store).push(&record(99, "new"), &mut Writer::new()).unwrap()
    });
    scene.sweep("updating a record", |store| update(store, "changed"));
    scene.sweep("removing a record", |store| assert!(list(store).remove(&json("3")).unwrap()));
    scene.sweep("a list's expiry", |store| {
        assert!(list(store).expire(Expiry::InMs(3_600_000)).unwrap())
    });
    scene.sweep("more cursors than a process has pins for", |store| {
        let cursors: Vec<_> = (0..9).map(|_| list(store).cursor(&Query::new()).unwrap()).collect();
        drop(cursors);
    });
}

#[test]
fn compacting() {
    let stamp = |store: &Store| store.volumes().read(b"list").unwrap().unwrap().info().stamp;
    let edit_until_compacted = |store: &Store, most| {
        let first = stamp(store);
        (0..most).position(|round| {
            update(store, &format!("{:05}", round));
            stamp(store) != first
        })
    };
    let harmless =
        edit_until_compacted(&Scene::new(|store| create(store, "first")).store, 10_000).unwrap();
    let scene = Scene::new(|store| create(store, "first"));
    assert_eq!(edit_until_compacted(&scene.store, harmless), None);
    let before = stamp(&scene.store);
    scene.sweep("an edit that compacts a list", |store| update(store, "final"));
    assert_ne!(stamp(&scene.store), before);
}

#[test]
fn pushing_entries_out() {
    Scene::new(crowd)
        .sweep("creating a list in a full store", |store| create(store, "a longer text"));
}
