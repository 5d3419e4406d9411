//! Moving kept data to a successor: a resize, a load, and a store whose file has been removed.

use super::contents::{self, Contents, Kind};
use super::{is_soaking, lists, put, sessions, structures};
use crate::os::crash::{self, Blow};
use crate::{SaveOptions, Settings, Store};
use std::time::Duration;

type Kept = (Contents, u64);

fn kept(store: &Store) -> Kept {
    let contents = contents::read(store).into_iter().filter(|((kind, _), _)| *kind != Kind::Entry);
    (contents.collect(), structures::digest(store).unwrap())
}

fn populate(store: &Store, text: &str) {
    put(store, 0, 1, 10);
    lists::create(store, text);
    structures::call(store, &format!("ZADD board 1 {text} 2 other"));
    sessions::write(store, text.len() as u8, 500);
}

fn named(directory: &tempfile::TempDir) -> Settings {
    let (store, directory) = (Some("s".into()), directory.path().into());
    Settings {
        store,
        directory,
        size: Some(1 << 20),
        timeout: Duration::from_secs(20),
        ..Settings::default()
    }
}

/// Kept data must be wholly as it was, or as `work` leaves it. `settle` is what another process
/// does next.
fn sweep(name: &str, work: impl Fn(&Settings, &Store), settle: impl Fn(&Settings, &Store)) {
    let strike = |blow, write, outcome: Option<&Kept>| {
        let directory = tempfile::tempdir_in(Settings::default().directory).unwrap();
        let settings = named(&directory);
        let store = Store::open(&settings).unwrap();
        populate(&store, "old");
        let before = kept(&store);
        let read_the_cache = || _ = store.cache().has(b"0").unwrap();
        let was_struck = crash::strike(blow, write, || work(&settings, &store), read_the_cache);

        crash::before_write(0, || settle(&settings, &store));
        let newcomer = Store::open_existing(&settings).unwrap();
        let after = kept(&newcomer);
        let is_undone = after == before && blow == Blow::Kill;
        assert!(
            outcome.is_none_or(|outcome| after == *outcome || is_undone),
            "{name}: {blow:?} at {write}"
        );
        assert!(kept(&store) == after, "{name}: the processes disagree after {blow:?} at {write}");
        assert_eq!(newcomer.verify().unwrap().problems, [""; 0], "{name}: {blow:?} at {write}");
        contents::assert_nothing_leaked(&newcomer);
        assert_eq!(directory.path().read_dir().unwrap().count(), 1, "{name}: {blow:?} at {write}");
        (was_struck, after)
    };
    let (_, outcome) = strike(Blow::Kill, 0, None);
    assert!(outcome.0.len() == 2 && outcome.1 != 0, "{name} lost kept data");
    let writes = (1..).step_by(if is_soaking() { 1 } else { 47 }).take_while(|&write| {
        strike(Blow::Stop, write, Some(&outcome));
        strike(Blow::Kill, write, Some(&outcome)).0
    });
    println!("{name}: struck at {} writes", writes.count());
}

fn write_kept_data(_: &Settings, store: &Store) {
    assert!(!store.lists().delete(b"none").unwrap());
}

#[test]
fn resizing() {
    sweep("resize", |settings, _| Store::resize(settings, 2 << 20).unwrap(), write_kept_data);
}

#[test]
fn loading() {
    let (directory, mut file) =
        (tempfile::tempdir_in(Settings::default().directory).unwrap(), Vec::new());
    let source = Store::open(&named(&directory)).unwrap();
    populate(&source, "loaded");
    source.save(&mut file, SaveOptions { cache: true, sessions: true }).unwrap();
    sweep(
        "load",
        |settings, _| _ = Store::load(settings, &mut &file[..]).unwrap(),
        write_kept_data,
    );
}

#[test]
fn saving() {
    let options = SaveOptions { cache: true, sessions: true };
    sweep(
        "save",
        |_, store| _ = store.save(&mut std::io::sink(), options).unwrap(),
        write_kept_data,
    );
}

#[test]
fn outliving_the_file() {
    let unlink_and_carry = |settings: &Settings, store: &Store| {
        std::fs::remove_file(store.path().unwrap()).unwrap();
        write_kept_data(settings, store);
    };
    sweep("carrying data over from a removed file", unlink_and_carry, write_kept_data);
}
