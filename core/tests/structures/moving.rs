//! Structures on their way to another store: by a resize, a load, or the removal of their file.

use crate::support::*;
use crate::{call, contents_of, fill, fill_up, texts, try_call};
use larder::{ErrorKind, SaveOptions, Settings, Store};
use std::collections::BTreeSet;

fn snapshot(store: &Store) -> Vec<u8> {
    let mut file = Vec::new();
    store.save(&mut file, SaveOptions::default()).unwrap();
    file
}

fn settings_of_size(settings: &Settings, size: usize) -> Settings {
    Settings { size: Some(size as u64), ..settings.clone() }
}

/// Removes the store's file. Another process makes the next, and runs `line` there first.
fn unlink(store: &Store, next: &Settings, line: &str) {
    std::fs::remove_file(store.path().unwrap()).unwrap();
    let elsewhere = Settings { directory: next.directory.join("."), ..next.clone() };
    Child::spawn(|| {
        let newcomer = Store::create(&elsewhere, None).unwrap();
        call(&newcomer, line);
        set(&newcomer, "is new", "yes");
    })
    .join();
    wait_until("the store moves", || get(store, "is new").is_some());
}

#[test]
fn a_store_that_is_full_of_small_collections_fits_its_own_size() {
    // Each nearly fills a block.
    for (command, len) in [("rpush", 12), ("rpush", 200), ("sadd", 90), ("sadd", 195)] {
        let (settings, _directory) = named(2 * MB);
        let store = Store::open(&settings).unwrap();
        let members = String::from_iter((0..len).map(|number| format!(" {number:08}")));
        fill_up(&store, |key| format!("{command} {key}{members}"));
        let (before, bytes) = (contents_of(&store), store.stats().unwrap().structure_bytes);
        Store::resize(&settings, 2 * MB as u64).unwrap();
        assert!(contents_of(&store) == before, "{command} {len}");
        assert!(store.stats().unwrap().structure_bytes <= bytes, "{command} {len}");
        assert_clean(&store);
    }
}

#[test]
fn a_full_queue_joins_what_was_pushed_after_an_unlink() {
    let (settings, _directory) = named(2 * MB);
    let store = Store::open(&settings).unwrap();
    let count = fill_up(&store, |number| format!("rpush queue {number:0>100}"));
    unlink(&store, &settings, &format!("rpush queue {count:0>100}"));
    let expected = Vec::from_iter((0..=count).map(|number| format!("{number:0>100}")));
    assert!(texts(call(&store, "lrange queue 0 -1")) == expected);
    assert_clean(&store);
}

#[test]
fn a_full_store_that_was_built_whole_survives_an_unlink() {
    let (settings, _directory) = named(8 * MB);
    let store = Store::open(&settings).unwrap();
    fill(&store, "mset", 0..9000, |number| format!("{number:05} {number:0>100}"));
    Store::resize(&settings, 2 * MB as u64).unwrap();
    let before = contents_of(&store);
    let bytes = store.stats().unwrap().structure_bytes;
    unlink(&store, &settings_of_size(&settings, 2 * MB), "ping");
    assert!(contents_of(&store) == before);
    assert!(store.stats().unwrap().structure_bytes <= bytes * 11 / 10);
}

#[test]
fn what_arrived_before_the_room_ran_out_does_not_arrive_again() {
    for is_resized in [true, false] {
        let (settings, _directory) = named(4 * MB);
        let store = Store::open(&settings).unwrap();
        (0..200).for_each(|key| drop(call(&store, &format!("rpush {key} {key:0>10000}"))));
        let before = contents_of(&store);
        unlink(&store, &settings_of_size(&settings, MB), "ping");
        assert_eq!(try_call(&store, "dbsize").unwrap_err().kind(), ErrorKind::Full);
        assert!((1..200).contains(&store.structures().dbsize().unwrap()));

        if is_resized {
            Store::resize(&settings, 4 * MB as u64).unwrap();
        } else {
            store.cache().clear().unwrap();
            unlink(&store, &settings, "ping");
        }
        wait_until("the rest arrives", || store.structures().dbsize().unwrap() == 200);
        assert!(contents_of(&store) == before, "resized: {is_resized}");
    }
}

#[test]
fn a_scan_misses_nothing_when_the_store_moves() {
    let other = temporary(MB);
    call(&other, "set other x");
    type Move<'a> = &'a dyn Fn(&Store, &Settings);
    let moves: [Move; 3] = [
        &|_, settings| Store::resize(settings, 5 * MB as u64).unwrap(),
        &|_, settings| _ = Store::load(settings, &mut &snapshot(&other)[..]).unwrap(),
        &|store, settings| unlink(store, settings, "set other x"),
    ];
    for (kind, change) in moves.into_iter().enumerate() {
        let (settings, _directory) = named(4 * MB);
        let store = Store::open(&settings).unwrap();
        fill(&store, "mset", 0..2000, |number| format!("k{number} x"));
        fill(&store, "sadd set", 0..2000, |number| format!("k{number}"));
        let mut scans = ["scan", "sscan set"].map(|command| (command, "0".to_owned(), Vec::new()));
        let step = |(command, cursor, seen): &mut (&str, String, Vec<String>), count| {
            let line = format!("{command} {cursor} match k* count {count}");
            let mut page = call(&store, &line).into_items();
            seen.extend(texts(page.pop().unwrap()));
            *cursor = String::from_utf8(page.pop().unwrap().into_bytes()).unwrap();
        };
        scans.iter_mut().for_each(|scan| step(scan, 700));
        change(&store, &settings);
        for mut scan in scans {
            step(&mut scan, 9000);
            assert!(kind > 0 || scan.2.len() == 2000, "a resize made it start again");
            assert_eq!(BTreeSet::from_iter(scan.2).len(), 2000, "{} after move {kind}", scan.0);
        }
    }
}

#[test]
fn a_key_that_cannot_fit_is_refused_without_being_read_whole() {
    let source = temporary(16 * MB);
    fill(&source, "rpush long", 0..8000, |number| format!("{number:0>1000}"));
    let (file, (settings, _directory)) = (snapshot(&source), named(MB));
    let (_store, mut unread) = (Store::open(&settings).unwrap(), &file[..]);
    assert_eq!(Store::load(&settings, &mut unread).unwrap_err().kind(), ErrorKind::Full);
    assert!(unread.len() > 6 * MB, "{} bytes were left", unread.len());
}
