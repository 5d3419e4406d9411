use super::{Append, Volume};
use crate::os::crash;
use crate::{Begin, Buffer, ErrorKind, Expiry, Owner, Settings, Store};
use std::time::Duration;

const MB: usize = 1 << 20;

fn settings(size: usize) -> Settings {
    Settings { size: Some(size as u64), timeout: Duration::from_secs(20), ..Settings::default() }
}

/// A block that starts with its own length.
fn block(filler: u8, len: usize) -> Vec<u8> {
    [&(len as u64).to_le_bytes()[..], &vec![filler; len]].concat()
}

fn root_block(volume: &Volume) -> (u8, usize) {
    let root = volume.root() as usize;
    let len = u64::from_le_bytes(volume.borrow(root, 8).unwrap().try_into().unwrap()) as usize;
    let mut bytes = vec![0; len];
    volume.copy_to(root + 8, &mut bytes).unwrap();
    assert!(bytes.iter().all(|&byte| byte == bytes[0]));
    (bytes[0], len)
}

fn create(
    store: &Store,
    name: &str,
    filler: u8,
    len: usize,
    expiry: Expiry,
) -> crate::Result<bool> {
    let mut volume = store.volumes().create(name.as_bytes())?;
    let root = volume.append(&block(filler, len))?;
    volume.publish(root, expiry, 0, None)
}

fn read(store: &Store, name: &str) -> Option<(u8, usize)> {
    store.volumes().read(name.as_bytes()).unwrap().as_ref().map(root_block)
}

fn edit(store: &Store, name: &str, filler: u8, len: usize) {
    let mut edit = store.volumes().edit(name.as_bytes()).unwrap().unwrap();
    let root = edit.append(&block(filler, len)).unwrap();
    edit.commit(root).unwrap();
}

fn flood(store: &Store, bytes: usize) {
    for key in 0..bytes / 1000 {
        store.cache().set(&key.to_le_bytes(), &[0; 1000][..], Expiry::Never).unwrap();
    }
}

#[test]
fn a_version_outlives_edits_replacement_and_a_flood() {
    let store = Store::temporary(&settings(16 * MB)).unwrap();
    flood(&store, 20 * MB);
    create(&store, "v", 1, 5 * MB, Expiry::Never).unwrap();
    let first: Vec<_> = (0..100).map(|_| store.volumes().read(b"v").unwrap().unwrap()).collect();
    edit(&store, "v", 2, 100_000);
    assert_eq!(read(&store, "v"), Some((2, 100_000)));
    create(&store, "v", 3, MB, Expiry::Never).unwrap();
    flood(&store, 40 * MB);
    store.cache().clear().unwrap();

    assert!(store.verify().unwrap().is_clean());
    let last = first.into_iter().next_back().unwrap();
    flood(&store, 20 * MB);
    assert_eq!((root_block(&last), read(&store, "v")), ((1, 5 * MB), Some((3, MB))));
    drop(last);
    create(&store, "w", 4, 9 * MB, Expiry::Never).unwrap();
}

#[test]
fn the_quota_refuses_and_changes_nothing_but_expired_volumes_give_way() {
    let store = Store::temporary(&settings(10 * MB)).unwrap();
    create(&store, "a", 1, 4 * MB, Expiry::Never).unwrap();
    create(&store, "a", 2, 4 * MB, Expiry::Never).unwrap();
    let error = create(&store, "b", 3, 4 * MB, Expiry::Never).unwrap_err();
    assert!(error.kind() == ErrorKind::Full && error.to_string().contains("`size`"), "{error}");
    assert_eq!((read(&store, "a"), read(&store, "b")), (Some((2, 4 * MB)), None));

    assert!(store.volumes().touch(b"a", Expiry::InMs(30)).unwrap());
    std::thread::sleep(Duration::from_millis(60));
    create(&store, "b", 3, 6 * MB, Expiry::Never).unwrap();
    assert_eq!(store.volumes().names().unwrap(), [b"b"]);
}

#[test]
fn deleting_voids_a_load_in_progress() {
    let store = Store::temporary(&settings(4 * MB)).unwrap();
    for is_deleted in [true, false] {
        let Begin::Yours(lease) =
            store.volumes().attempt(b"v", Owner::unique()).begin(&mut Buffer::new()).unwrap()
        else {
            panic!("nobody else holds the lease");
        };
        assert!(!is_deleted || !store.volumes().delete(b"v").unwrap());
        let mut volume = store.volumes().create(b"v").unwrap();
        let root = volume.append(&block(1, 10)).unwrap();
        assert_eq!(volume.publish(root, Expiry::Never, 0, Some(lease)).unwrap(), !is_deleted);
        assert_eq!(read(&store, "v").is_some(), !is_deleted);
    }
}

#[test]
fn volumes_follow_an_unlinked_store_but_not_a_destroyed_one() {
    let directory = tempfile::tempdir_in("/dev/shm").unwrap();
    let settings = Settings {
        store: Some("s".into()),
        directory: directory.path().into(),
        ..settings(8 * MB)
    };
    let store = Store::open(&settings).unwrap();
    create(&store, "old", 1, MB, Expiry::InMs(600_000)).unwrap();
    create(&store, "both", 1, 10, Expiry::Never).unwrap();
    let expiry = store.volumes().read(b"old").unwrap().unwrap().info().expires_at_ms;
    let mut under_way = store.volumes().create(b"late").unwrap();
    let root = under_way.append(&block(3, 9000)).unwrap();

    std::fs::remove_file(store.path().unwrap()).unwrap();
    let newcomer = Store::create(&settings, None).unwrap();
    create(&newcomer, "both", 2, 10, Expiry::Never).unwrap();
    std::thread::sleep(Duration::from_millis(1100));
    store.cache().has(b"anything").unwrap();
    under_way.publish(root, Expiry::Never, 0, None).unwrap();

    let names = ["old", "both", "late"];
    assert_eq!(
        names.map(|name| read(&newcomer, name)),
        [Some((1, MB)), Some((2, 10)), Some((3, 9000))]
    );
    assert_eq!(newcomer.volumes().read(b"old").unwrap().unwrap().info().expires_at_ms, expiry);
    Store::destroy(&settings).unwrap();
    assert_eq!(names.map(|name| read(&store, name)), [None; 3]);
}

#[test]
fn a_forked_child_pins_for_itself() {
    let store = Store::temporary(&settings(4 * MB)).unwrap();
    create(&store, "v", 1, MB, Expiry::Never).unwrap();
    let mut volume = store.volumes().read(b"v").unwrap();
    crash::before_write(0, || {
        let mut inherited = volume.take().unwrap();
        inherited.check(&store).unwrap();
        assert!(store.volumes().delete(b"v").unwrap());
        assert_eq!(root_block(&inherited), (1, MB));
    });
    flood(&store, 8 * MB);
    assert_eq!(root_block(volume.as_ref().unwrap()), (1, MB));
}

#[test]
fn a_death_at_any_write_leaves_a_whole_version_and_no_leak() {
    for write in 1.. {
        let store = Store::temporary(&settings(MB)).unwrap();
        let tables = store.stats().unwrap().used;
        create(&store, "v", 1, 5000, Expiry::Never).unwrap();
        let was_killed = crash::before_write(write, || {
            edit(&store, "v", 2, 9000);
            let compaction = store.volumes().edit(b"v").unwrap().unwrap();
            let mut successor = compaction.successor().unwrap();
            let root = successor.append(&block(3, 9000)).unwrap();
            compaction.replace(successor, root).unwrap();
            create(&store, "v", 4, 100, Expiry::Never).unwrap();
        });
        assert!(
            matches!(read(&store, "v"), Some((1, 5000) | (2 | 3, 9000) | (4, 100))),
            "write {write}"
        );
        edit(&store, "v", 5, 20_000);
        assert_eq!(read(&store, "v"), Some((5, 20_000)));
        assert!(store.volumes().delete(b"v").unwrap());
        let (report, stats) = (store.verify().unwrap(), store.stats().unwrap());
        assert!(
            report.is_clean() && stats.used == tables + stats.index_bytes,
            "write {write}: {report:?} {stats:?}"
        );
        if !was_killed {
            return assert!(write > 100);
        }
    }
}

#[test]
fn an_expired_volume_gives_way_to_a_value_but_a_live_one_ignores_a_callers_clock() {
    let store = Store::temporary(&settings(10 * MB)).unwrap();
    create(&store, "v", 1, 6 * MB, Expiry::InMs(600_000)).unwrap();
    store.cache().at(u64::MAX / 2).cleanup().unwrap();
    assert!(store.volumes().touch(b"v", Expiry::InMs(10)).unwrap());
    std::thread::sleep(Duration::from_millis(40));
    store.cache().set(b"key", &vec![0; 5 * MB], Expiry::Never).unwrap();
}

#[test]
fn volumes_being_built_and_a_large_index_still_leave_the_cache_room() {
    let store = Store::temporary(&settings(16 * MB)).unwrap();
    (0..600_000_u32)
        .for_each(|key| store.cache().set(&key.to_le_bytes(), &[][..], Expiry::Never).unwrap());
    let mut builders = ["a", "b"].map(|name| store.volumes().create(name.as_bytes()).unwrap());
    for builder in &mut builders {
        let refusal = std::iter::repeat_with(|| builder.append(&[0; 4096])).find_map(Result::err);
        assert_eq!(refusal.unwrap().kind(), ErrorKind::Full);
    }
    flood(&store, MB);
    assert!(store.stats().unwrap().entries > 300);
}
