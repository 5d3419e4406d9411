//! Sessions and locks on a real server, with each store standing for a host.

use crate::support::servers::{Cluster, Server, host};
use crate::support::{Child, wait_until};
use crate::{count, increment, open, read, write};
use larder::{ErrorKind, Expiry, Store};
use std::time::Duration;

fn hosts_share_sessions_and_locks(url: &str) {
    let [first, second, stranger] = ["shop", "shop", "other"].map(|name| host(url, name));
    for id in [&b""[..], b"{}", b"a{b}\xff\0"] {
        write(&first, id, id).unwrap();
        assert_eq!((read(&second, id).unwrap(), read(&stranger, id)), (id.to_vec(), None));
        open(&second, id).destroy().unwrap();
        assert!(!first.has_session(id).unwrap());
    }
    std::thread::scope(|scope| {
        for store in [&first, &second, &first, &second] {
            scope.spawn(|| (0..50).for_each(|_| increment(store, "id")));
        }
    });
    first.cache().clear().unwrap();
    assert_eq!((count(&first, "id"), first.stats().unwrap().sessions), (200, 0));

    let mut session = open(&first, "id");
    session.write(&200_u32.to_le_bytes(), Expiry::InMs(20)).unwrap();
    wait_until("it expires", || !second.has_session(b"id").unwrap());
    session.write(&200_u32.to_le_bytes(), Expiry::Never).unwrap();
    assert!(second.has_session(b"id").unwrap());

    let [mut mine, mut theirs] = [&first, &second].map(|store| store.lock(b"job").unwrap());
    assert!(
        mine.try_acquire(Expiry::Never).unwrap() && !theirs.try_acquire(Expiry::Never).unwrap()
    );
    assert!(mine.is_held().unwrap() && mine.refresh(Expiry::InMs(20)).unwrap());
    while !theirs.try_acquire(Expiry::InMs(3_600_000)).unwrap() {
        theirs.wait();
    }
    assert!(!mine.refresh(Expiry::Never).unwrap() && !mine.release().unwrap());
    assert!(theirs.release().unwrap() && mine.try_acquire(Expiry::Never).unwrap());
}

#[test]
fn on_one_server() {
    hosts_share_sessions_and_locks(&Server::redis().url());
}

#[test]
fn on_a_cluster() {
    hosts_share_sessions_and_locks(&Cluster::start(0).url());
}

#[test]
fn a_lock_lasts_as_long_as_its_holder_shows_life() {
    let server = Server::redis();
    let store = host(&server.url(), "shop");
    // This one is the oldest, so it would be the first to run out.
    let mut living = open(&store, "living");
    let hold = |id: &'static str, then: fn(&Store, larder::Session)| {
        let child = Child::spawn(|| {
            let mut session = open(&store, id);
            session.write(b"first", Expiry::Never).unwrap();
            then(&store, session);
        });
        wait_until("the child has it", || store.has_session(id.as_bytes()).unwrap());
        child
    };
    let killed = hold("killed", |_, _session| std::thread::sleep(Duration::from_secs(600)));
    let stopped = hold("stopped", |store, mut session| {
        wait_until("it is resumed", || store.has_session(b"resumed").unwrap());
        assert_eq!(session.write(b"late", Expiry::Never).unwrap_err().kind(), ErrorKind::Timeout);
    });
    killed.kill();
    stopped.stop();

    assert_eq!(read(&store, "killed").unwrap(), b"first");
    write(&store, "stopped", "second").unwrap();
    write(&store, "resumed", "").unwrap();
    stopped.resume();
    stopped.join();
    assert_eq!(read(&store, "stopped").unwrap(), b"second");
    assert!(!store.session(b"living").unwrap().try_lock().unwrap());
    living.write(b"still mine", Expiry::Never).unwrap();
}

#[test]
fn without_a_redis_that_answers_nothing_runs() {
    let (mut redis, memcached) = (Server::redis(), Server::memcached());
    let stores = [host(&redis.url(), "shop"), host(&memcached.url(), "shop")];
    let mut opened_before = open(&stores[0], "id");
    redis.kill();
    assert_eq!(opened_before.write(b"", Expiry::Never).unwrap_err().kind(), ErrorKind::Unavailable);
    for (store, kind) in stores.iter().zip([ErrorKind::Unavailable, ErrorKind::Setting]) {
        for error in [
            store.session(b"id").unwrap().lock().unwrap_err(),
            store.has_session(b"id").unwrap_err(),
            store.lock(b"job").unwrap().try_acquire(Expiry::Never).unwrap_err(),
        ] {
            assert!(error.kind() == kind && error.to_string().contains("`remote`"), "{error}");
        }
    }
}
