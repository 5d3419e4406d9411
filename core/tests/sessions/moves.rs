//! Sessions and locks follow a store to its successor.

use crate::support::{Child, MB, named, wait_until};
use crate::{count, increment, open, read, write};
use larder::{ErrorKind, Expiry, SaveOptions, Settings, Store};

/// Unlinks the store's file, and waits until this process has made the next.
fn unlink(store: &Store) {
    let path = store.path().unwrap();
    std::fs::remove_file(path).unwrap();
    wait_until("the store moves", || store.has_session(b"").is_ok() && path.exists());
}

#[test]
fn what_is_locked_stays_locked_across_an_unlink() {
    let (settings, _directory) = named(2 * MB);
    let store = Store::open(&settings).unwrap();
    (0..500).for_each(|n| write(&store, n.to_string(), vec![n as u8; n]).unwrap());
    let (mut session, mut lock) = (open(&store, "7"), store.lock(b"job").unwrap());
    assert!(lock.try_acquire(Expiry::Never).unwrap());
    unlink(&store);

    assert!(!store.session(b"7").unwrap().try_lock().unwrap());
    assert!(!store.lock(b"job").unwrap().try_acquire(Expiry::Never).unwrap());
    assert!(lock.refresh(Expiry::Never).unwrap() && lock.release().unwrap());
    session.write(b"changed", Expiry::Never).unwrap();
    drop(session);
    assert_eq!(read(&store, "7").unwrap(), b"changed");
    (8..500).for_each(|n| assert_eq!(read(&store, n.to_string()).unwrap(), vec![n as u8; n]));
}

#[test]
fn no_increment_is_lost_across_an_unlink() {
    let (settings, _directory) = named(2 * MB);
    let store = Store::open(&settings).unwrap();
    let work = |number: u32| {
        let mut done = 0_u32;
        while !store.has_session(b"stop").unwrap() {
            increment(&store, "total");
            done += 1;
            write(&store, number.to_string(), done.to_le_bytes()).unwrap();
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
    };
    let children: Vec<_> = (0..3).map(|number| Child::spawn(|| work(number))).collect();
    let counts = || (0..3).map(|number| count(&store, &number.to_string()));
    wait_until("all are at work", || counts().all(|done| done > 0));
    unlink(&store);
    let before = count(&store, "total");
    wait_until("they go on", || count(&store, "total") > before + 100);
    write(&store, "stop", "").unwrap();
    children.into_iter().for_each(Child::join);
    assert_eq!(count(&store, "total"), counts().sum::<u32>());
}

#[test]
fn no_increment_is_lost_across_resizes() {
    let (settings, _directory) = named(2 * MB);
    let store = Store::open(&settings).unwrap();
    let work = || (0..3000).for_each(|_| increment(&store, "total"));
    let children: Vec<_> = (0..3).map(|_| Child::spawn(work)).collect();
    for turn in 1..=6 {
        wait_until("they go on", || count(&store, "total") > turn * 1000);
        Store::resize(&settings, (1 + turn as u64 % 3) * MB as u64).unwrap();
    }
    children.into_iter().for_each(Child::join);
    assert_eq!(count(&store, "total"), 9000);
}

#[test]
fn a_snapshot_has_sessions_only_on_request_and_never_their_locks() {
    let store = crate::support::temporary(MB);
    write(&store, "id", "data").unwrap();
    let _locked = open(&store, "id");
    for sessions in [false, true] {
        let ((settings, _directory), mut file) = (named(MB), Vec::new());
        store.save(&mut file, SaveOptions { sessions, ..SaveOptions::default() }).unwrap();
        let copy = Store::open(&settings).unwrap();
        assert_eq!(Store::load(&settings, &mut &file[..]).unwrap().sessions, u64::from(sessions));
        let mut session = copy.session(b"id").unwrap();
        assert!(session.try_lock().unwrap());
        assert_eq!(session.data(), sessions.then_some(&b"data"[..]));
    }
}

#[test]
fn a_destroyed_session_is_not_brought_back_by_its_last_request() {
    let (settings, _directory) = named(MB);
    let store = Store::open(&settings).unwrap();
    write(&store, "id", "old").unwrap();
    let mut session = open(&store, "id");
    Store::destroy(&settings).unwrap();
    assert_eq!(session.write(b"new", Expiry::Never).unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!(read(&store, "id"), None);
}

#[test]
fn what_does_not_fit_after_an_unlink_is_reported_and_arrives_once_it_fits() {
    let (settings, _directory) = named(8 * MB);
    let store = Store::open(&settings).unwrap();
    (0..300).for_each(|n| write(&store, n.to_string(), [n as u8; 10_000]).unwrap());
    std::fs::remove_file(store.path().unwrap()).unwrap();
    let smaller = Settings { size: Some(MB as u64), ..settings.clone() };
    Child::spawn(|| drop(Store::create(&smaller, None).unwrap())).join();

    let mut outcome = Ok(false);
    wait_until("the store moves", || {
        outcome = store.has_session(b"");
        outcome.is_err() || store.size() == MB
    });
    let error = outcome.unwrap_err();
    assert!(error.kind() == ErrorKind::Full && error.to_string().contains("removed"), "{error}");
    let arrived = || (0..300).filter(|n| store.has_session(n.to_string().as_bytes()).unwrap());
    assert!((1..300).contains(&arrived().count()));

    Store::resize(&settings, 8 * MB as u64).unwrap();
    wait_until("the rest arrives", || arrived().count() == 300);
}
