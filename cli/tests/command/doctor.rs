use crate::support::{LARDER, Ran, Shop};
use larder::{Settings, Store};
use nix::unistd::Uid;
use serde_json::Value;
use std::fs::{self, Permissions};
use std::os::unix::fs::{FileExt, PermissionsExt, chown};

/// The messages of one level and check, and the exit status, which must agree with the levels.
fn found(ran: Ran, level: &str, check: &str) -> String {
    let findings: Vec<Value> = serde_json::from_slice(&ran.stdout).expect(&ran.stderr);
    let has_problem = findings.iter().any(|finding| finding["level"] == "problem");
    assert_eq!(ran.status, Some(has_problem.into()));
    let wanted =
        findings.iter().filter(|finding| finding["level"] == level && finding["check"] == check);
    wanted.map(|finding| finding["message"].as_str().unwrap()).collect()
}

fn problem(shop: &Shop, arguments: &[&str], check: &str) -> String {
    found(shop.run(&[&["doctor", "--json"], arguments].concat()), "problem", check)
}

#[test]
fn owners_versions_and_missing_things_are_explained() {
    let shop = Shop::new();
    assert!(shop.run(&["doctor"]).text().contains("shop has this release's layout"));
    assert!(problem(&shop, &["--user", "nobody"], "owner").contains("chown nobody"));
    assert_eq!(problem(&shop, &["--user", &Uid::effective().to_string()], "owner"), "");
    assert!(problem(&shop, &["--store", "shpo"], "store").contains("the stores there are shop"));
    assert!(problem(&shop, &["--directory", "missing"], "directory").contains("create it"));

    let path = shop.store.path().unwrap();
    fs::set_permissions(path, Permissions::from_mode(0o666)).unwrap();
    assert!(problem(&shop, &[], "owner").contains("chmod o-rwx"));
    fs::OpenOptions::new().write(true).open(path).unwrap().write_all_at(&[99], 8).unwrap();
    assert!(problem(&shop, &[], "version").contains("layout version 99"));
}

#[test]
fn a_store_that_is_close_to_refusing_kept_data_is_a_problem() {
    let (with_sessions, with_structures, data) = (Shop::new(), Shop::new(), vec![1; 100_000]);
    for number in 0..120 {
        let mut session = with_sessions.store.session(&[b's', number]).unwrap();
        session.lock().and_then(|()| session.write(&data, larder::Expiry::Never)).unwrap();
    }
    assert!(problem(&with_sessions, &[], "kept data").contains("fail at 80%"));
    with_structures.run(&["call", "SETRANGE", "long", "10500000", "x"]).text();
    assert!(problem(&with_structures, &[], "kept data").contains("fail at 70%"));
}

#[test]
fn a_process_that_holds_an_old_store_is_named() {
    let shop = Shop::new();
    let note = || found(shop.run(&["doctor", "--json"]), "note", "old stores");
    assert_eq!(note(), "");
    shop.run(&["resize", "8M"]).text();
    assert!(note().contains(&format!("{} (", std::process::id())));
}

#[test]
fn a_small_filesystem_is_explained() {
    if !Uid::effective().is_root() {
        return eprintln!("skipped: this test needs root");
    }
    let shop = Shop::new();
    let with_stores = |create: &str, level| {
        let script = format!(
            "mount -t tmpfs -o size=64m tmpfs $LARDER_DIRECTORY && unset LARDER_STORE && \
             for name in {create}; do $0 create $name --owner root --size 40M >&2; done; $0 doctor --json"
        );
        found(
            Ran::of(shop.program("unshare").args(["--mount", "sh", "-c", &script, LARDER])),
            level,
            "space",
        )
    };
    assert!(with_stores("a", "note").contains("gets 32.00 MiB"));
    assert!(with_stores("a b", "problem").contains("--shm-size"));
}

#[test]
fn remove_ipc_is_a_problem_only_where_logind_would_act() {
    if !Uid::effective().is_root() {
        return eprintln!("skipped: this test needs root");
    }
    let (shop, shm) = (Shop::new(), tempfile::tempdir_in("/dev/shm").unwrap());
    let settings = Settings { directory: shm.path().into(), ..shop.store.settings().clone() };
    let store = Store::create(&settings, Some("4321")).unwrap();
    let is_problem = || {
        let arguments = ["--host-root", ".", "--directory", shm.path().to_str().unwrap()];
        problem(&shop, &arguments, "RemoveIPC").contains("enable-linger")
    };
    assert!(!is_problem());
    for (file, content, expected) in [
        ("run/systemd/seats/seat0", "", true),
        ("etc/systemd/logind.conf", "[Login]\n#RemoveIPC=no\n", false),
        ("etc/systemd/logind.conf", "[Login]\n#RemoveIPC=yes\n", true),
        ("usr/lib/systemd/logind.conf.d/10-a.conf", "[Login]\nRemoveIPC = No\n", false),
        ("etc/systemd/logind.conf.d/10-a.conf", "", true),
    ] {
        fs::create_dir_all(shop.folder.path().join(file).parent().unwrap()).unwrap();
        shop.file(file, content);
        assert_eq!(is_problem(), expected, "{file}: {content}");
    }
    chown(store.path().unwrap(), Some(33), None).unwrap();
    assert!(!is_problem());
}
