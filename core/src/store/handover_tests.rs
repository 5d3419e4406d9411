//! Handovers that need the inside: deaths at each write, and an older layout.

use crate::lists::ListOptions;
use crate::memory::layout;
use crate::os::crash;
use crate::value::from_json;
use crate::{ErrorKind, SaveOptions, Settings, Store};
use std::time::Duration;
use tempfile::TempDir;

fn settings() -> (Settings, TempDir) {
    let directory = tempfile::tempdir_in("/dev/shm").unwrap();
    let settings = Settings {
        store: Some("s".into()),
        directory: directory.path().into(),
        size: Some(1 << 20),
        timeout: Duration::from_secs(20),
        ..Settings::default()
    };
    (settings, directory)
}

fn create(store: &Store, name: &str) {
    let mut list = store.lists().create(name.as_bytes(), &ListOptions::default()).unwrap();
    list.push_all(&from_json(b"[1, 2, 3]").unwrap()).unwrap();
    list.finish().unwrap();
}

fn lists(store: &Store) -> Vec<(String, u64)> {
    let index = store.lists().index().unwrap().into_iter();
    index.map(|list| (String::from_utf8(list.name).unwrap(), list.records)).collect()
}

#[test]
fn a_resizer_killed_at_any_write_loses_nothing_and_leaves_no_file() {
    let mut sizes = Vec::new();
    for write in 1.. {
        let (settings, directory) = settings();
        let store = Store::open(&settings).unwrap();
        create(&store, "deleted");
        create(&store, "kept");
        let was_killed = crash::before_write(write, || Store::resize(&settings, 2 << 20).unwrap());

        // The old process must neither write where the newcomer cannot see, nor undo its delete.
        let newcomer = Store::open_existing(&settings).unwrap();
        assert!(newcomer.lists().delete(b"deleted").unwrap(), "write {write}");
        create(&store, "later");
        for store in [&store, &newcomer] {
            assert_eq!(lists(store), [("kept".into(), 3), ("later".into(), 3)], "write {write}");
        }
        assert!(store.verify().unwrap().is_clean(), "write {write}");
        assert_eq!(directory.path().read_dir().unwrap().count(), 1, "write {write}");
        sizes.push(store.stats().unwrap().size >> 20);
        if !was_killed {
            break;
        }
    }
    assert!(sizes.starts_with(&[1]) && sizes.ends_with(&[2]), "{sizes:?}");
}

#[test]
fn an_application_upgrades_an_older_layout_and_the_older_release_is_told_to_restart() {
    let (settings, _directory) = settings();
    let current = layout::PRETENDED.replace(layout::OLDER_FOR_TESTS);
    // Another spelling of the directory keeps this handle's mapping apart from the others'.
    let elsewhere = settings.directory.join("..").join(settings.directory.file_name().unwrap());
    let older = Store::open(&Settings { directory: elsewhere, ..settings.clone() }).unwrap();
    create(&older, "kept");
    layout::PRETENDED.set(current);

    let looked = Store::open_existing(&settings).unwrap_err();
    assert!(
        looked.kind() == ErrorKind::Version && looked.to_string().contains("older"),
        "{looked}"
    );
    let saver = Store::open_to_save(&settings).unwrap();
    assert_eq!(saver.save(&mut Vec::new(), SaveOptions::default()).unwrap().lists, 1);
    assert!(Store::open_existing(&settings).is_err(), "saving upgraded the store");

    let upgraded = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| Store::open(&settings).unwrap())).map(|open| open.join())
    });
    for store in upgraded.map(Result::unwrap) {
        assert_eq!(lists(&store), [("kept".into(), 3)]);
        assert!(store.verify().unwrap().is_clean() && store.stats().unwrap().size == 1 << 20);
    }

    layout::PRETENDED.set(layout::OLDER_FOR_TESTS);
    let refusals = [older.lists().delete(b"kept").map(drop), Store::resize(&settings, 2 << 20)];
    layout::PRETENDED.set(current);
    for error in refusals.map(Result::unwrap_err) {
        assert!(error.kind() == ErrorKind::Version && error.to_string().contains("restart"));
    }
    assert_eq!(lists(&Store::open(&settings).unwrap()), [("kept".into(), 3)]);
}
