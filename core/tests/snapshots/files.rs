use crate::sample::*;
use crate::support::servers::Server;
use crate::support::{Child, MB, assert_clean, get, is_root, named, set, temporary, wait_until};
use larder::lists::{ListOptions, Query};
use larder::{Contents, ErrorKind, Expiry, Frame, SaveOptions, Store, Tracking, WriteOptions};
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, chown};
use std::time::Duration;

/// Every release must load this file as it is. A new format adds a file beside it.
const FIXTURE: &[u8] = include_bytes!("format-1.snapshot");

fn save(store: &Store, options: SaveOptions) -> (Vec<u8>, Contents) {
    let mut file = Vec::new();
    let contents = store.save(&mut file, options).unwrap();
    assert_eq!(contents.bytes, file.len() as u64);
    (file, contents)
}

fn loaded(mut file: &[u8]) -> (Store, tempfile::TempDir) {
    let (settings, directory) = named(8 * MB);
    let store = Store::open(&settings).unwrap();
    Store::load(&settings, &mut file).unwrap();
    (store, directory)
}

fn sample() -> Store {
    let store = temporary(8 * MB);
    fill(&store);
    store
}

/// A list whose bytes do not shrink in the store.
fn create_bulk(store: &Store, name: &str, kilobytes: usize) {
    let record = |number| format!(r#""{number:01000}""#);
    let records: Vec<_> = (0..kilobytes).map(record).collect();
    create_list(store, name, &ListOptions::default(), &format!("[{}]", records.join(",")));
}

fn holds(file: &[u8], text: &str) -> bool {
    file.windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn the_first_format_still_loads() {
    assert_has_everything(&loaded(FIXTURE).0);
}

#[test]
#[ignore = "writes the fixture of a new format, as target/tmp/new.snapshot"]
fn write_a_fixture() {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/new.snapshot");
    _ = std::fs::remove_file(path);
    sample().save_file(path.as_ref(), EVERYTHING, &mut |_| ()).unwrap();
    assert_has_everything(&loaded(&std::fs::read(path).unwrap()).0);
}

#[test]
fn everything_comes_back_but_locks() {
    let store = sample();
    let mut lock = store.lock(b"job").unwrap();
    assert!(lock.try_acquire(Expiry::Never).unwrap());
    let (file, contents) = save(&store, EVERYTHING);
    assert_eq!(
        [contents.lists, contents.structures, contents.sessions, contents.entries],
        [3, 12, 1, 3]
    );
    let (other, _directory) = loaded(&file);
    assert_has_everything(&other);
    assert!(other.lock(b"job").unwrap().try_acquire(Expiry::Never).unwrap());
}

#[test]
fn by_default_no_byte_of_the_cache_or_of_a_session_is_saved_even_from_reused_memory() {
    let store = temporary(2 * MB);
    for number in 0..3000 {
        set(&store, format!("secret{number}"), "secret".repeat(150));
    }
    fill(&store);
    write_session(&store, "secret", b"secret");
    let (file, _) = save(&store, SaveOptions::default());
    assert!(!holds(&file, "secret") && holds(&save(&store, EVERYTHING).0, "secret"));
    assert_has_kept_data(&loaded(&file).0);
}

#[test]
fn an_entry_that_rests_on_more_than_tags_is_left_out_and_counted() {
    let store = temporary(4 * MB);
    let (frame, tags) = (Frame::open(&store, Tracking::Reads, None).unwrap(), ["old".into()]);
    set(&store, "part", "1");
    assert!(store.cache().within(Some(&frame)).has(b"part").unwrap());
    let options = WriteOptions::default();
    store
        .cache()
        .set_value("whole", &1, WriteOptions { computed_in: Some(&frame), ..options })
        .unwrap();
    store.cache().set_value("invalid", &1, WriteOptions { tags: &tags, ..options }).unwrap();
    store.cache().invalidate(b"old").unwrap();

    let (file, contents) = save(&store, EVERYTHING);
    assert_eq!((contents.entries, contents.entries_left_out), (1, 1));
    assert_eq!(loaded(&file).0.cache().keys(b"").unwrap(), [b"part"]);
}

#[test]
fn loading_replaces_by_name_keeps_the_rest_and_skips_what_has_expired() {
    let source = sample();
    create_list(
        &source,
        "brief",
        &ListOptions { expiry: Expiry::InMs(300), ..Default::default() },
        "[1]",
    );
    call(&source, "SET brief 1 PX 300");
    let (file, _) = save(&source, EVERYTHING);
    std::thread::sleep(Duration::from_millis(320));

    let (settings, _directory) = named(8 * MB);
    let store = Store::open(&settings).unwrap();
    for name in ["places", "own"] {
        create_list(&store, name, &ListOptions::default(), "[0]");
    }
    call(&store, "MSET small-list 0 own 0");
    call(&store, "RPUSH large-list extra");
    write_session(&store, "own", b"0");
    set(&store, "made from the old places", "0");
    Store::load(&settings, &mut file.as_slice()).unwrap();

    assert_has_everything(&store);
    assert_eq!(
        ["own", "brief"].map(|name| rows(&store, name, &Query::new())),
        [Some("[0]".into()), None]
    );
    assert_eq!(call(&store, "MGET own brief"), "0");
    assert_eq!(read_session(&store, "own").unwrap(), b"0");
    assert_eq!(get(&store, "made from the old places"), None);
}

#[test]
fn a_file_that_is_damaged_or_too_large_changes_nothing() {
    let source = sample();
    create_bulk(&source, "bulk", 600);
    let (file, _) = save(&source, EVERYTHING);
    let (settings, directory) = named(2 * MB);
    let store = Store::open(&settings).unwrap();
    set(&store, "key", "value");
    let identity = || store.path().unwrap().metadata().unwrap().ino();
    let before = identity();
    let refusal = |mut file: &[u8]| {
        let error = Store::load(&settings, &mut file).unwrap_err();
        assert_eq!((identity(), directory.path().read_dir().unwrap().count()), (before, 1));
        assert!(store.stats().unwrap().kept_bytes == 0 && get(&store, "key").is_some());
        error
    };

    let (block, mut random) = ((256 << 10) + 8, fastrand::Rng::with_seed(1));
    let edges = [0, 7, 8, 15, 16, 24, 16 + block, 16 + 2 * block, file.len() - 8, file.len() - 1];
    for position in edges.into_iter().chain((0..30).map(|_| random.usize(..file.len()))) {
        assert_eq!(refusal(&file[..position]).kind(), ErrorKind::Damaged, "cut at {position}");
        let mut altered = file.clone();
        altered[position] ^= 1 << (position % 8);
        let expected =
            if (8..16).contains(&position) { ErrorKind::Version } else { ErrorKind::Damaged };
        assert_eq!(refusal(&altered).kind(), expected, "altered at {position}");
    }
    // The fixture is too short to fix a block's length.
    let cut = refusal(&file[..16 + block + 9]).to_string();
    assert!(cut.contains(&format!("after byte {};", 16 + block)), "{cut}");
    let without_a_block = [&file[..16 + block], &file[16 + 2 * block..]].concat();
    for file in [without_a_block, [&file[..], b"more"].concat()] {
        assert_eq!(refusal(&file).kind(), ErrorKind::Damaged);
    }

    create_bulk(&source, "more", 1000);
    let error = refusal(&save(&source, EVERYTHING).0);
    assert!(error.kind() == ErrorKind::Full && error.to_string().contains("`size`"), "{error}");
    assert!(error.to_string().contains("a store of 8388608 bytes"), "{error}");
    assert_clean(&store);
}

#[test]
fn a_new_store_is_not_saved_over_a_snapshot_until_it_has_loaded_and_loads_once() {
    let (settings, directory) = named(2 * MB);
    let (store, path) = (Store::open(&settings).unwrap(), directory.path().join("snapshot"));
    let save = || store.save_file(&path, EVERYTHING, &mut |_| ());
    let load_once = || Store::load_once(&settings, &mut File::open(&path).unwrap()).unwrap();
    call(&store, "SET count 1");
    save().and_then(|_| Store::resize(&settings, 3 << 20)).and_then(|()| save()).unwrap();
    assert_eq!(load_once(), None);

    Store::destroy(&settings).unwrap();
    assert!(save().unwrap_err().to_string().contains("neither saved nor loaded"));
    assert!(load_once().is_some() && call(&store, "INCR count") == "2");
    Store::resize(&settings, 2 << 20).unwrap();
    assert!(load_once().is_none() && call(&store, "INCR count") == "3");
    save().unwrap();

    // A store that has outlived its file still has the data.
    std::fs::remove_file(store.path().unwrap()).unwrap();
    wait_until("the store has a file again", || {
        call(&store, "GET count") == "3" && store.path().unwrap().exists()
    });
    save().unwrap();
}

#[test]
fn root_leaves_a_snapshot_to_the_stores_user_only_in_that_users_folder() {
    if !is_root() {
        return;
    }
    let (settings, directory) = named(MB);
    let (store, path) = (Store::create(&settings, Some("1")).unwrap(), directory.path().join("f"));
    for (folders_owner, files_owner) in [(0, 0), (1, 1), (2, 0)] {
        chown(directory.path(), Some(folders_owner), None).unwrap();
        store.save_file(&path, EVERYTHING, &mut |_| ()).unwrap();
        let file = path.metadata().unwrap();
        assert_eq!((file.uid(), file.mode() & 0o777), (files_owner, 0o600));
    }
}

/// Has another process change the store each time that a part of the file is written.
struct Meddling<F>(Vec<u8>, F);

impl<F: Fn()> Write for Meddling<F> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        Child::spawn(&self.1).join();
        self.0.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn writers_go_on_during_a_save_and_it_sees_one_moment() {
    let store = temporary(16 * MB);
    create_bulk(&store, "bulk", 1000);
    let write_all = |round: u32| {
        (0..1000).for_each(|key| _ = call(&store, &format!("SET {key} {round:01000}")));
    };
    write_all(0);
    let mut file = Meddling(Vec::new(), || {
        write_all(call(&store, "INCR round").parse().unwrap());
        create_bulk(&store, "bulk", 1000 + call(&store, "GET round").parse::<usize>().unwrap());
    });
    store.save(&mut file, EVERYTHING).unwrap();

    let (other, _directory) = loaded(&file.0);
    let round: u32 = call(&other, "GET round").parse().unwrap();
    assert!(round + 2 < call(&store, "GET round").parse().unwrap());
    assert!((0..1000).all(|key| call(&other, &format!("GET {key}")).parse() == Ok(round)));
    let last = rows(&other, "bulk", &Query::new().offset(1000)).unwrap();
    assert_eq!(last, format!(r#"["{:01000}"]"#, 1000));
}

#[test]
fn long_structures_come_back_whole_and_loading_a_stores_own_snapshot_doubles_nothing() {
    let (settings, _directory) = named(16 * MB);
    let store = Store::open(&settings).unwrap();
    let (db, text) = (store.structures(), "0123456".repeat(100_000));
    let jobs: Vec<_> = (0..3000).map(|number| format!("{number:0200}")).collect();
    jobs.iter().for_each(|job| {
        _ = db.rpush("queue", job).and_then(|_| db.zadd("board", 1.0, job)).unwrap()
    });
    db.set("text", &text).unwrap();
    let (file, _) = save(&store, SaveOptions::default());
    (0..50).for_each(|number| db.set(number, "later").unwrap());
    db.rpush("queue", "later").unwrap();

    Store::load(&settings, &mut file.as_slice()).unwrap();
    assert!(db.lrange::<String>("queue", 0, -1).unwrap() == jobs);
    assert!(db.zrange::<String>("board", 0, -1).unwrap() == jobs);
    assert!(db.get("text").unwrap() == Some(text) && db.dbsize().unwrap() == 53);
    assert_clean(&store);
}

#[test]
fn a_store_with_a_remote_is_neither_saved_nor_loaded() {
    let (server, (mut settings, _directory)) = (Server::redis(), named(4 * MB));
    settings.set("remote", &server.url()).unwrap();
    let saved = Store::open(&settings).unwrap().save(&mut Vec::new(), EVERYTHING);
    for outcome in [saved, Store::load(&settings, &mut { FIXTURE })] {
        assert!(outcome.unwrap_err().to_string().contains("back it up and restore it there"));
    }
}
