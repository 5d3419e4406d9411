//! Tags, and values that depend on what they were computed from.

use super::{Scene, json, put};
use crate::{Begin, Buffer, Frame, Owner, Store, Tracking, WriteOptions};

fn remember(store: &Store) {
    let Begin::Yours(lease) =
        store.cache().attempt(b"page", Owner::unique()).begin(&mut Buffer::new()).unwrap()
    else {
        panic!("the page should be missing");
    };
    let frame = Frame::open(store, Tracking::Reads, None).unwrap();
    frame.add_tags(["catalog"]).unwrap();
    for key in [&b"0"[..], b"missing"] {
        store.cache().within(Some(&frame)).has(key).unwrap();
    }
    assert!(
        lease
            .commit(
                &json("1"),
                WriteOptions { computed_in: Some(&frame), ..WriteOptions::default() }
            )
            .unwrap()
    );
}

#[test]
fn tagging_and_invalidating() {
    let (scene, tags) =
        (Scene::new(|store| put(store, 0, 1, 10)), &[b"catalog".to_vec(), b"sale".to_vec()]);
    scene.sweep("a tagged entry", |store| {
        store
            .cache()
            .set(b"tagged", &json("1"), WriteOptions { tags, ..WriteOptions::default() })
            .unwrap();
    });
    scene.sweep("invalidating a tag", |store| store.cache().invalidate(b"sale").unwrap());
    scene.sweep("remember", remember);
    scene.sweep("writing a key that a value found missing", |store| {
        store.cache().set(b"missing", &json("2"), WriteOptions::default()).unwrap();
    });
    scene.sweep("remembering again", remember);
    scene.sweep("changing what a value rests on", |store| put(store, 0, 2, 10));
}
