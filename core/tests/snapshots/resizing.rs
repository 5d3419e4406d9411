use crate::sample::*;
use crate::support::{Child, MB, assert_clean, get, is_root, named, set, wait_until};
use larder::lists::ListOptions;
use larder::value::{Head, Writer};
use larder::{ErrorKind, Expiry, Settings, Store};
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::unistd::{Gid, Uid, setgid, setgroups, setuid};
use std::fs::{self, Permissions};
use std::io::Read;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt, chown};
use std::time::Duration;

fn resize(settings: &Settings, megabytes: u64) -> larder::Result<()> {
    Store::resize(settings, megabytes << 20)
}

#[test]
fn kept_data_and_locks_follow_a_store_that_grows_and_shrinks() {
    let (settings, _directory) = named(4 * MB);
    let store = Store::open(&settings).unwrap();
    fill(&store);
    let mut lock = store.lock(b"job").unwrap();
    assert!(lock.try_acquire(Expiry::Never).unwrap());
    for megabytes in [64, 2] {
        resize(&settings, megabytes).unwrap();
        assert_eq!((store.stats().unwrap().size >> 20, get(&store, "counter")), (megabytes, None));
        assert_has_kept_data(&store);
        assert_eq!(read_session(&store, "3f9a").unwrap(), b"user|i:7;");
        assert!(!store.lock(b"job").unwrap().try_acquire(Expiry::Never).unwrap());
    }
    assert!(lock.release().unwrap());
}

#[test]
fn a_resize_removes_the_successor_that_a_dead_resizer_had_named() {
    let (settings, _directory) = named(2 * MB);
    let store = Store::open(&settings).unwrap();
    let spare = format!("{}~1f", store.path().unwrap().display());
    fs::write(&spare, "left behind").unwrap();
    resize(&settings, 4).unwrap();
    assert!(!fs::exists(spare).unwrap());
}

#[test]
fn no_write_is_lost_while_resizers_race_and_are_killed() {
    const WRITERS: u64 = 2;
    let (settings, directory) = named(8 * MB);
    let store = Store::open(&settings).unwrap();
    create_list(&store, "log", &ListOptions::default(), "[]");
    let write = || {
        let (log, mut rounds) = (store.lists().open(b"log").unwrap().unwrap(), 0);
        while call(&store, "EXISTS stop") == "0" {
            log.push(Head::integer(rounds).as_bytes(), &mut Writer::new()).unwrap();
            call(&store, "INCR count");
            let mut session = store.session(b"shared").unwrap();
            session.lock().unwrap();
            let data = [session.data().unwrap_or_default(), b"x"].concat();
            session.write(&data, Expiry::InMs(600_000)).unwrap();
            drop(session);
            rounds += 1;
            std::thread::sleep(Duration::from_micros(200));
        }
        fs::write(
            directory.path().join(format!("rounds-{}", std::process::id())),
            rounds.to_string(),
        )
        .unwrap();
    };
    let writers = [(); WRITERS as usize].map(|()| Child::spawn(write));
    let count = || call(&store, "GET count").parse().unwrap_or(0_u64);
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..20 {
        let (before, doomed) = (
            count(),
            Child::spawn(|| {
                loop {
                    resize(&settings, 9).unwrap()
                }
            }),
        );
        std::thread::sleep(Duration::from_micros(random.u64(..8000)));
        doomed.kill();
        let rival = Child::spawn(|| resize(&settings, 10).unwrap());
        resize(&settings, 8 + round % 2 * 8).unwrap();
        rival.join();
        wait_until("the writers go on", || count() > before + WRITERS);
    }
    call(&store, "SET stop 1");
    writers.into_iter().for_each(Child::join);

    let files = directory.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let others = files.filter(|path| path != store.path().unwrap());
    let rounds: u64 =
        others.map(|path| fs::read_to_string(path).unwrap().parse::<u64>().unwrap()).sum();
    let pushed = store.lists().open(b"log").unwrap().unwrap().len().unwrap();
    let appended = read_session(&store, "shared").unwrap().len() as u64;
    assert_eq!([pushed, count(), appended], [rounds; 3]);
    assert_clean(&store);
}

#[test]
fn a_size_too_small_for_any_kind_of_kept_data_is_refused() {
    let text = "x".repeat(10_000);
    type Filler<'a> = &'a dyn Fn(&Store, &str);
    let fillers: [Filler; 3] = [
        &|store, name| create_list(store, name, &ListOptions::default(), &format!("[{text:?}]")),
        &|store, name| _ = call(store, &format!("SET {name} {text}")),
        &|store, name| write_session(store, name, text.as_bytes()),
    ];
    for fill_one in fillers {
        let (settings, _directory) = named(8 * MB);
        let store = Store::open(&settings).unwrap();
        (0..100).for_each(|number| fill_one(&store, &number.to_string()));
        set(&store, "key", "value");
        let before = store.stats().unwrap();
        let error = resize(&settings, 1).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Full && error.to_string().contains("nothing was changed"),
            "{error}"
        );
        let after = store.stats().unwrap();
        assert_eq!(
            (after.size, after.kept_bytes, after.sessions),
            (before.size, before.kept_bytes, before.sessions)
        );
        fill_one(&store, "later");
        assert!(get(&store, "key").is_some());
    }
}

#[test]
fn a_store_that_is_full_of_kept_data_fits_its_own_size_again() {
    type Writer<'a> = &'a dyn Fn(&Store, u32) -> larder::Result<()>;
    let writers: [Writer; 5] = [
        &|store, n| store.structures().set(n, n),
        // Ascending times pack the index of expiries tighter than a copy does.
        &|store, n| store.structures().query("SETEX", &[&n, &(1000 + n), &n]),
        &|store, n| store.structures().hset("hash", n, n).map(drop),
        &|store, n| store.structures().zadd("board", n.into(), n).map(drop),
        &|store, n| {
            let mut session = store.session(n.to_string().as_bytes())?;
            session.lock()?;
            session.write(&vec![1; n as usize * 37 % 900 + 1], Expiry::Never)
        },
    ];
    for (kind, write) in writers.into_iter().enumerate() {
        let (settings, _directory) = named(2 * MB);
        let (store, mut file) = (Store::open(&settings).unwrap(), Vec::new());
        let refusal = (0..).find_map(|n| write(&store, n).err()).unwrap();
        assert_eq!(refusal.kind(), ErrorKind::Full, "{kind}: {refusal}");
        let counts = || {
            let sessions = store.stats().unwrap().sessions;
            (["DBSIZE", "HLEN hash", "ZCARD board"].map(|command| call(&store, command)), sessions)
        };
        let before = counts();
        store.save(&mut file, EVERYTHING).unwrap();
        resize(&settings, 2).unwrap();
        assert_eq!(counts(), before, "{kind}");

        Store::destroy(&settings).and_then(|()| Store::create(&settings, None)).unwrap();
        Store::load(&settings, &mut file.as_slice()).unwrap();
        assert_eq!(counts(), before, "{kind}");
        assert_clean(&store);
        // A copy may be more compact, but its share is the usual one again.
        let past_share = (3 * MB / 2).saturating_sub(store.stats().unwrap().kept_bytes as usize);
        let more = "x".repeat(past_share.max(200_000));
        assert!(store.structures().set("more", more).is_err(), "{kind}");
        set(&store, "key", "value");
        let removed = ["DEL 1", "HDEL hash 1", "ZREM board 1"].map(|removal| call(&store, removal));
        assert_eq!(removed.contains(&"1".into()), before.1 == 0, "{kind}");
    }
}

#[test]
fn a_snapshot_that_fits_only_without_the_stores_own_data_is_refused() {
    let half_full = |prefix: &str| {
        let (settings, directory) = named(16 * MB);
        let store = Store::open(&settings).unwrap();
        for number in 0.. {
            if store.stats().unwrap().kept_bytes > 13 * MB as u64 / 2 {
                break;
            }
            call(&store, &format!("SET {prefix}{number} {}", "x".repeat(1000)));
        }
        (settings, store, directory)
    };
    let ((saved_settings, saved, _), (settings, store, _)) = (&half_full("a"), &half_full("b"));
    let mut snapshot = Vec::new();
    saved.save(&mut snapshot, Default::default()).unwrap();
    let before = call(store, "DBSIZE");

    let error = Store::load(settings, &mut &snapshot[..]).unwrap_err();
    assert!(error.kind() == ErrorKind::Full && error.to_string().contains("already"), "{error}");
    assert_eq!(call(store, "DBSIZE"), before);
    write_session(store, "new", b"signed in");
    Store::load(saved_settings, &mut &snapshot[..]).unwrap();
}

#[test]
fn a_snapshot_that_is_named_like_a_store_is_not_destroyed() {
    let (settings, _directory) = named(2 * MB);
    let (store, mut snapshot) = (Store::open(&settings).unwrap(), Vec::new());
    store.save(&mut snapshot, Default::default()).unwrap();
    let path = store.path().unwrap().with_file_name("larder-saved");
    fs::write(&path, &snapshot).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();

    let error = Store::destroy(&Settings { store: Some("saved".into()), ..settings }).unwrap_err();
    assert!(error.to_string().contains("is a snapshot"), "{error}");
    assert_eq!(fs::read(path).unwrap(), snapshot);
}

#[test]
fn a_filesystem_with_no_room_for_the_copy_is_named_and_nothing_changes() {
    if !is_root() {
        return;
    }
    let (settings, directory) = named(8 * MB);
    let child = Child::spawn(|| {
        unshare(CloneFlags::CLONE_NEWNS).unwrap();
        let (none, tmpfs) = (None::<&str>, Some("tmpfs"));
        mount(none, "/", none, MsFlags::MS_REC | MsFlags::MS_PRIVATE, none).unwrap();
        mount(tmpfs, directory.path(), tmpfs, MsFlags::empty(), Some("size=9m")).unwrap();
        let store = Store::open(&settings).unwrap();
        call(&store, "SETRANGE long 5000000 x");
        let error = resize(&settings, 9).unwrap_err();
        assert!(error.to_string().contains("no room for a second copy"), "{error}");
        assert_eq!(call(&store, "APPEND long y"), "5000002");
    });
    child.join();
}

#[test]
fn a_stopped_resizer_makes_writes_time_out_while_reads_go_on() {
    let (settings, _directory) = named(8 * MB);
    let impatient = Settings { timeout: Duration::from_millis(50), ..settings.clone() };
    let store = Store::open(&impatient).unwrap();
    fill(&store);
    let resizer = Child::spawn(|| {
        loop {
            resize(&settings, 8).unwrap()
        }
    });
    let mut written = 0;
    wait_until("the resizer is stopped while it copies", || {
        resizer.resume();
        std::thread::sleep(Duration::from_micros(fastrand::u64(..3000)));
        resizer.stop();
        let outcome = store.structures().incr("written");
        written += i64::from(outcome.is_ok());
        outcome.is_err_and(|error| {
            error.kind() == ErrorKind::Timeout && error.to_string().contains("resizing")
        })
    });
    assert!(
        store.lists().open(b"places").unwrap().is_some() && store.has_session(b"3f9a").unwrap()
    );
    resizer.kill();
    assert_eq!(store.structures().incr("written").unwrap(), written + 1);
}

#[test]
fn a_load_that_stalls_holds_up_only_other_handovers() {
    let (settings, _directory) = named(4 * MB);
    let store = Store::open(&settings).unwrap();
    call(&store, &format!("SET long {}", "x".repeat(300_000)));
    let mut file = Vec::new();
    store.save(&mut file, EVERYTHING).unwrap();

    struct Stalled<'a>(&'a Store);
    impl Read for Stalled<'_> {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            set(self.0, "stalled", "yes");
            std::thread::sleep(Duration::from_secs(600));
            Ok(0)
        }
    }
    let loader =
        Child::spawn(|| _ = Store::load(&settings, &mut file.as_slice().chain(Stalled(&store))));
    wait_until("the load stalls", || get(&store, "stalled").is_some());
    assert_eq!(call(&store, "INCR count"), "1");
    let impatient = Settings { timeout: Duration::from_millis(20), ..settings.clone() };
    assert_eq!(resize(&impatient, 8).unwrap_err().kind(), ErrorKind::Timeout);
    loader.kill();
    resize(&settings, 8).unwrap();
    assert_eq!(call(&store, "GET count"), "1");
}

#[test]
fn a_store_of_an_unknown_layout_is_left_as_it_is() {
    let (settings, _directory) = named(MB);
    let (store, mut snapshot) = (Store::open(&settings).unwrap(), Vec::new());
    store.save(&mut snapshot, EVERYTHING).unwrap();
    let path = store.path().unwrap().to_owned();
    drop(store);
    for version in [0, 2] {
        fs::OpenOptions::new()
            .write(true)
            .open(&path)
            .unwrap()
            .write_all_at(&[version], 8)
            .unwrap();
        let before = fs::read(&path).unwrap();
        let loaded = Store::load(&settings, &mut snapshot.as_slice()).map(drop);
        for outcome in [Store::open(&settings).map(drop), resize(&settings, 2), loaded] {
            assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Version);
        }
        assert!(fs::read(&path).unwrap() == before);
    }
}

#[test]
fn the_owner_group_and_mode_stay_whoever_resizes() {
    if !is_root() {
        return;
    }
    let (settings, directory) = named(MB);
    fs::set_permissions(directory.path(), Permissions::from_mode(0o1777)).unwrap();
    let path = Store::create(&settings, Some("1")).unwrap().path().unwrap().to_owned();
    let access =
        || path.metadata().map(|file| (file.uid(), file.gid(), file.mode() & 0o777)).unwrap();
    let resize_as = |user, expected: Option<ErrorKind>| {
        let child = Child::spawn(|| {
            setgroups(&[Gid::from_raw(50)]).unwrap();
            setgid(Gid::from_raw(user)).and_then(|()| setuid(Uid::from_raw(user))).unwrap();
            assert_eq!(resize(&settings, 2).err().map(|error| error.kind()), expected);
        });
        child.join();
    };
    resize_as(0, None);
    assert_eq!(access(), (1, 0, 0o600));
    resize_as(1, None);
    assert_eq!((access().0, access().2), (1, 0o600));

    chown(&path, None, Some(50)).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o660)).unwrap();
    for (user, expected) in [(0, None), (1, None), (2, Some(ErrorKind::Denied))] {
        resize_as(user, expected);
        assert_eq!(access(), (1, 50, 0o660));
    }
}

#[test]
fn root_creates_no_store_in_the_directory_of_a_user_who_could_not_open_it() {
    if !is_root() {
        return;
    }
    let (settings, directory) = named(MB);
    chown(directory.path(), Some(1), None).unwrap();
    let error = Store::open(&settings).unwrap_err();
    assert!(error.kind() == ErrorKind::Denied && error.to_string().contains("run this as daemon"));
    assert!(Store::names(directory.path()).unwrap().is_empty());
}
