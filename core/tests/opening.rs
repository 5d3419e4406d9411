//! Settings, files, owners, small filesystems and containers.

mod support;

use larder::{Begin, Buffer, ErrorKind, Expiry, Owner, PrivateStores, Settings, Store};
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::unistd::{Gid, Uid, getpid, setgid, setgroups, setuid};
use std::fs::{self, Permissions};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::time::Duration;
use support::*;

const DAEMON: u32 = 1;
const BIN: u32 = 2;
const STAFF: u32 = 50;

fn as_user(user: u32, work: impl FnOnce()) {
    let child = Child::spawn(|| {
        setgroups(&[Gid::from_raw(STAFF)]).unwrap();
        setgid(Gid::from_raw(user)).unwrap();
        setuid(Uid::from_raw(user)).unwrap();
        work();
    });
    child.join();
}

fn assert_fails<T>(outcome: larder::Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = outcome.err().expect("it succeeded");
    assert!(
        error.kind() == kind && words.iter().all(|word| error.to_string().contains(word)),
        "{error:?}"
    );
}

#[test]
fn settings_parse_and_bad_ones_are_named() {
    let mut settings = Settings::default();
    for (name, value) in
        [("size", "1.5g"), ("timeout", "250MS"), ("wait", "2.5"), ("store", "shop-1")]
    {
        settings.set(name, value).unwrap();
    }
    let expected = (Some(3 << 29), Duration::from_millis(250), Duration::from_millis(2500));
    assert_eq!((settings.size, settings.timeout, settings.wait), expected);
    let bad = [
        ("sise", "1M"),
        ("size", "lots"),
        ("size", "256"),
        ("size", "-1M"),
        ("timeout", "0"),
        ("wait", "NaN"),
        ("store", "../x"),
    ];
    for (name, value) in bad {
        assert_fails(settings.set(name, value), ErrorKind::Setting, &[name]);
    }
    Settings::NAMES.iter().for_each(|name| settings.set(name, "").unwrap());
    assert_eq!(settings, Settings::default());
}

#[test]
fn racing_openers_share_one_private_file_and_adopt_its_size() {
    let (settings, directory) = named(4 * MB);
    let open_and_count = || {
        assert!(Store::open(&settings).unwrap().cache().increment(b"n", 1, Expiry::Never).is_ok())
    };
    [(); 8].map(|()| Child::spawn(open_and_count)).into_iter().for_each(Child::join);
    let store = Store::open(&Settings { size: Some(64 << 20), ..settings.clone() }).unwrap();
    assert_eq!(
        (store.cache().increment(b"n", 0, Expiry::Never).unwrap(), store.stats().unwrap().size),
        (8, 4 << 20)
    );
    assert_eq!(fs::metadata(store.path().unwrap()).unwrap().mode() & 0o777, 0o600);
    assert_eq!(Store::names(directory.path()).unwrap(), ["test"]);

    let mistyped = Settings { store: Some("tset".into()), ..settings.clone() };
    assert_fails(Store::open_existing(&mistyped), ErrorKind::NotFound, &["tset", "test"]);
    assert_fails(Store::create(&settings, None), ErrorKind::Argument, &["exists"]);
}

#[test]
fn files_that_are_not_this_layout_are_refused_and_left_alone() {
    let (settings, _directory) = named(MB);
    let path = Store::open(&settings).unwrap().path().unwrap().to_owned();
    let file = fs::OpenOptions::new().write(true).open(&path).unwrap();
    file.set_len(8192).unwrap();
    assert_fails(Store::open(&settings), ErrorKind::Damaged, &["destroy"]);
    file.write_all_at(&[99], 8).unwrap();
    assert_fails(Store::open(&settings), ErrorKind::Version, &["99", "restart"]);
    fs::write(&path, "a stranger's file").unwrap();
    assert_fails(Store::open(&settings), ErrorKind::Damaged, &["not a Larder store"]);
    assert_eq!(fs::read(&path).unwrap(), b"a stranger's file");
    file.set_permissions(Permissions::from_mode(0o666)).unwrap();
    assert_fails(Store::open(&settings), ErrorKind::Denied, &["every user"]);
}

#[test]
fn after_an_unlink_old_and_new_processes_converge_and_the_old_memory_goes() {
    let (settings, _directory) = named(4 * MB);
    let old = Store::open(&settings).unwrap();
    let path = old.path().unwrap();
    fs::remove_file(path).unwrap();
    Child::spawn(|| set(&Store::create(&settings, None).unwrap(), "from", "the newcomer")).join();
    // The file's identity is checked in each second that has a call.
    std::thread::sleep(Duration::from_millis(1100));
    assert_eq!(get(&old, "from").unwrap(), b"the newcomer");

    let deleted = format!("{}/", settings.directory.display());
    wait_until("the old file is let go", || {
        std::thread::sleep(Duration::from_millis(100));
        get(&old, "from");
        fs::read_to_string("/proc/self/maps").unwrap().matches(&deleted).count() == 1
    });
    Store::destroy(&settings).unwrap();
    assert_eq!((get(&old, "from"), path.exists()), (None, true));
}

#[test]
fn a_store_is_its_owners_unless_both_name_a_group() {
    if !is_root() {
        return;
    }
    let (settings, directory) = named(MB);
    fs::set_permissions(directory.path(), Permissions::from_mode(0o1777)).unwrap();
    as_user(DAEMON, || set(&Store::open(&settings).unwrap(), "key", "secret"));
    let shared = Settings { group: Some(STAFF.to_string()), ..settings.clone() };
    for settings in [&settings, &shared] {
        as_user(BIN, || {
            let parts = ["runs as bin", "run this as daemon", "`group`"];
            assert_fails(Store::open(settings), ErrorKind::Denied, &parts)
        });
    }
    assert_fails(Store::open(&settings), ErrorKind::Denied, &["daemon", "root"]);
    assert_eq!(get(&Store::open_existing(&settings).unwrap(), "key").unwrap(), b"secret");

    for user in [DAEMON, BIN] {
        as_user(user, || {
            assert_eq!(get(&Store::open(&shared).unwrap(), "key").unwrap(), b"secret")
        });
    }
    as_user(BIN, || assert_fails(Store::open(&settings), ErrorKind::Denied, &["`group`"]));
    Store::destroy(&settings).unwrap();
    drop(Store::create(&settings, Some("bin")).unwrap());
    as_user(BIN, || set(&Store::open(&settings).unwrap(), "key", "mine"));
}

#[test]
fn a_store_that_root_made_first_is_handed_over_as_the_error_says() {
    if !is_root() {
        return;
    }
    let (settings, directory) = named(MB);
    fs::set_permissions(directory.path(), Permissions::from_mode(0o1777)).unwrap();
    let store = Store::open(&settings).unwrap();
    set(&store, "key", "kept");
    let path = store.path().unwrap();
    let remedy = format!("`chown bin {}`", path.display());
    as_user(BIN, || assert_fails(Store::open(&settings), ErrorKind::Denied, &[&remedy]));
    std::os::unix::fs::chown(path, Some(BIN), None).unwrap();
    as_user(BIN, || assert_eq!(get(&Store::open(&settings).unwrap(), "key").unwrap(), b"kept"));
}

#[test]
fn workers_of_one_master_get_one_private_store_for_each_user() {
    if !is_root() {
        return;
    }
    let stores = PrivateStores::new(3).unwrap();
    // A master may run a script itself before it forks, as OPcache's preloading does.
    set(&stores.open(&settings(MB)).unwrap(), "visits", "root's");
    for (user, visit) in [(DAEMON, 1), (BIN, 1), (DAEMON, 2)] {
        as_user(user, || {
            assert!(stores.claim().unwrap() && !stores.claim().unwrap());
            assert_eq!(
                stores
                    .open(&settings(MB))
                    .unwrap()
                    .cache()
                    .increment(b"visits", 1, Expiry::Never)
                    .unwrap(),
                visit
            );
        });
    }
    as_user(3, || {
        stores.claim().unwrap();
        assert_fails(stores.open(&settings(MB)), ErrorKind::Denied, &["`store`"]);
    });
}

/// Runs `work` with a tmpfs of 64 MB of its own as the directory.
fn with_small_filesystem(work: impl FnOnce(Settings)) {
    let (settings, directory) = named(MB);
    let child = Child::spawn(|| {
        unshare(CloneFlags::CLONE_NEWNS).unwrap();
        mount(None::<&str>, "/", None::<&str>, MsFlags::MS_REC | MsFlags::MS_PRIVATE, None::<&str>)
            .unwrap();
        mount(Some("tmpfs"), directory.path(), Some("tmpfs"), MsFlags::empty(), Some("size=64m"))
            .unwrap();
        work(Settings { size: None, ..settings });
    });
    child.join();
}

#[test]
fn a_store_is_created_and_resized_without_proc() {
    if !is_root() {
        return;
    }
    with_small_filesystem(|settings| {
        nix::unistd::chroot(&settings.directory).unwrap();
        let settings = Settings { directory: "/".into(), ..settings };
        drop(Store::open(&settings).unwrap());
        Store::resize(&settings, 8 << 20).unwrap();
        assert_eq!(Store::open(&settings).unwrap().stats().unwrap().size, 8 << 20);
        assert_eq!(fs::read_dir("/").unwrap().count(), 1);
    });
}

#[test]
fn a_small_or_full_filesystem_means_eviction_not_a_crash() {
    if !is_root() {
        return;
    }
    for taken_by_others in [0, 56 * MB] {
        with_small_filesystem(|settings| {
            let too_large = Settings { size: Some(128 << 20), ..settings.clone() };
            assert_fails(
                Store::open(&too_large),
                ErrorKind::Setting,
                &["--shm-size", "`directory`"],
            );
            let store = Store::open(&settings).unwrap();
            fs::write(settings.directory.join("others"), vec![1; taken_by_others]).unwrap();
            let value = vec![1; 50_000];
            (0..20_000)
                .for_each(|number| set(&store, number.to_string(), &value[..number % 50 * 1000]));
            let stats = store.stats().unwrap();
            assert!(
                stats.size == 32 << 20 && stats.evictions > 0 && get(&store, "19999").is_some(),
                "{stats:?}"
            );
            if taken_by_others > 0 {
                assert_fails(
                    store.cache().set(b"large", &vec![0; 12 * MB], Expiry::Never),
                    ErrorKind::Full,
                    &["--shm-size"],
                );
                assert!(get(&store, "19999").is_some());
            }
            assert_clean(&store);
        });
    }
}

#[test]
fn processes_with_one_pid_in_two_containers_are_told_apart() {
    if !is_root() {
        return;
    }
    let (settings, _directory) = named(4 * MB);
    let store =
        Store::open(&Settings { wait: Duration::from_secs(3600), ..settings.clone() }).unwrap();
    let begin = |store: &Store, key: &str| match store
        .cache()
        .attempt(key.as_bytes(), Owner::unique())
        .begin(&mut Buffer::new())
    {
        Ok(Begin::Yours(lease)) => Some(lease),
        _ => None,
    };
    let container = |name: &'static str| {
        Child::spawn(|| {
            unshare(CloneFlags::CLONE_NEWPID).unwrap();
            let first_process = Child::spawn(|| {
                let store = Store::open(&settings).unwrap();
                let _lease = begin(&store, name).unwrap();
                set(&store, format!("pid of {name}"), getpid().to_string());
                wait_until("it is to be killed", || get(&store, format!("kill {name}")).is_some());
                std::thread::sleep(Duration::from_secs(600));
            });
            wait_until("it is to be killed", || get(&store, format!("kill {name}")).is_some());
            first_process.kill();
        })
    };
    for (name, container) in ["a", "b"].map(|name| (name, container(name))) {
        wait_until("both run as pid 1", || {
            ["pid of a", "pid of b"]
                .iter()
                .all(|key| get(&store, key).is_some_and(|pid| pid == b"1"))
        });
        assert!(begin(&store, name).is_none() && begin(&store, "b").is_none());
        set(&store, format!("kill {name}"), "");
        container.join();
        assert!(begin(&store, name).is_some());
    }
}
