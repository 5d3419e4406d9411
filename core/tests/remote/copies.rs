//! What one host does, the others see.

use crate::support::servers::{Cluster, Server, host, host_settings};
use crate::support::{Child, assert_clean, get, glance, set, wait_until};
use crate::{set_tagged, wait_for_copy, wait_for_miss};
use larder::{Begin, Buffer, Expiry, Frame, Lease, Owner, Settings, Store, Tracking, WriteOptions};
use std::time::Duration;

fn on_redis_and_a_cluster(check: impl Fn(&str)) {
    check(&Server::redis().url());
    check(&Cluster::start(0).url());
}

/// The lease, or else the value that made it needless.
fn settle(store: &Store, key: &str, owner: Owner) -> Result<Lease, Vec<u8>> {
    let mut attempt = store.cache().attempt(key.as_bytes(), owner);
    loop {
        match attempt.begin(&mut Buffer::new()).unwrap() {
            Begin::Hit(entry) | Begin::Stale(entry) => return Err(entry.value.to_vec()),
            Begin::Yours(lease) => return Ok(lease),
            Begin::Wait => attempt.wait(),
        }
    }
}

fn patient_host(url: &str) -> Store {
    Store::temporary(&Settings { wait: Duration::from_secs(3600), ..host_settings(url, "shop") })
        .unwrap()
}

#[test]
fn every_kind_of_change_ends_the_copies_on_another_host() {
    on_redis_and_a_cluster(|url| {
        let [writer, reader] = [(); 2].map(|()| host(url, "shop").with_release(Some("v1")));
        let cache = writer.cache();
        let changes: [&dyn Fn(); 7] = [
            &|| set(&writer, "k", "new"),
            &|| assert!(cache.delete(b"k").unwrap()),
            &|| assert!(cache.touch(b"k", Expiry::InMs(1)).unwrap()),
            &|| assert!(cache.replace(b"k", &b"new"[..], Expiry::Never).unwrap()),
            &|| assert_eq!(cache.delete_prefix(b"k").unwrap(), 1),
            &|| assert_eq!(cache.clear().unwrap(), 1),
            &|| cache.invalidate(b"t").unwrap(),
        ];
        for change in changes {
            set_tagged(&writer, "k", "old", "t");
            wait_for_copy(&writer, "k", "old");
            wait_for_copy(&reader, "k", "old");
            change();
            wait_until("it has heard", || get(&reader, "k").is_none_or(|value| value == b"new"));
        }
        assert_clean(&reader);
    });
}

#[test]
fn a_copy_costs_no_command_and_a_counter_has_none() {
    let server = Server::redis();
    let store = host(&server.url(), "shop");
    set_tagged(&store, "k", "v", "t");
    store.cache().increment(b"n", i64::MAX - 1, Expiry::Never).unwrap();
    // A loaded machine may let the listener's lease lapse for a while.
    wait_until("a hundred reads have asked nothing", || {
        let before = server.calls("get");
        (0..100).for_each(|_| assert_eq!(get(&store, "k").unwrap(), b"v"));
        server.calls("get") == before
    });
    let before = server.calls("get");
    (0..10).for_each(|_| assert_eq!(store.cache().get_integer(b"n").unwrap(), Some(i64::MAX - 1)));
    assert_eq!(server.calls("get"), before + 10);
    assert_eq!(store.cache().increment(b"n", 1, Expiry::Never).unwrap(), i64::MAX);
    let overflow = store.cache().increment(b"n", 1, Expiry::Never).unwrap_err();
    assert_eq!(overflow.kind(), larder::ErrorKind::Overflow);
}

#[test]
fn a_count_is_exact_where_a_float_is_not() {
    let server = Server::redis();
    let store = host(&server.url(), "shop");
    for start in [1, 1 << 31, 1 << 50, 1 << 53, 1 << 62].into_iter().flat_map(|n: i64| [n, -n]) {
        let increment =
            |by| store.cache().increment(start.to_string().as_bytes(), by, Expiry::Never).unwrap();
        assert_eq!([start - 2, 1, 1, 1].map(increment), [start - 2, start - 1, start, start + 1]);
    }
}

#[test]
fn copies_that_were_dropped_do_not_slow_their_successors() {
    let server = Server::redis();
    let store = host(&server.url(), "shop");
    for _ in 0..3 {
        set(&store, "k", "v");
        wait_for_copy(&store, "k", "v");
        server.call(&["FLUSHALL"]);
        wait_for_miss(&store, "k");
    }
}

#[test]
fn the_hosts_own_cache_and_other_peoples_keys_are_apart() {
    let server = Server::redis();
    let [shop, blog] = ["shop", "shop2"].map(|name| host(&server.url(), name));
    let (local, release) = (shop.local(), shop.with_release(Some("v2")));
    server.call(&["SET", "shop", "somebody else's"]);
    for (store, value) in [(&shop, "shop"), (&blog, "blog"), (&release, "v2")] {
        set(store, "[k]*", value);
        wait_for_copy(store, "[k]*", value);
    }
    assert!(get(&local, "[k]*").is_none() && local.cache().keys(b"").unwrap().is_empty());
    set(&local, "[k]*", "local");
    set(&shop, "k2", "not under the prefix");
    assert_eq!(shop.cache().keys(b"[k]*").unwrap(), [b"[k]*"]);
    assert_eq!(shop.cache().clear().unwrap(), 2);
    let left = [&shop, &blog, &release, &local].map(|store| get(store, "[k]*"));
    assert_eq!(left, [None, Some("blog".into()), Some("v2".into()), Some("local".into())]);
    assert_eq!(server.text(&["GET", "shop"]), "somebody else's");
}

#[test]
fn calls_on_many_keys_keep_their_order_across_nodes() {
    on_redis_and_a_cluster(|url| {
        let [writer, reader] = [(); 2].map(|()| host(url, "shop"));
        let keys: Vec<_> = (0..2500).map(|number| number.to_string().into_bytes()).collect();
        let options =
            WriteOptions { tags: &["t".into()], version: Some(b"v"), ..WriteOptions::default() };
        let entries: Vec<_> =
            keys.iter().step_by(2).map(|key| (&key[..], key.into(), options)).collect();
        writer.cache().set_many(&entries).unwrap();
        wait_for_copy(&reader, "10", "10");
        for (place, entry) in reader.cache().get_many(&keys).unwrap().into_iter().enumerate() {
            let expected = (place % 2 == 0).then(|| (keys[place].clone(), Some(b"v".to_vec())));
            assert_eq!(entry.map(|entry| (entry.value, entry.version)), expected);
        }
        assert_eq!(reader.cache().keys(b"").unwrap().len(), 1250);
        assert_eq!(reader.cache().delete_many(&[&keys[..], &keys[..9]].concat()).unwrap(), 1250);
        assert_eq!(get(&reader, "10"), None);
    });
}

#[test]
fn a_value_follows_what_it_was_computed_from_on_any_host() {
    on_redis_and_a_cluster(|url| {
        let [computer, reader, writer] = [(); 3].map(|()| host(url, "shop"));
        let changes: [&dyn Fn(); 3] = [
            &|| set(&writer, "inner", "changed"),
            &|| writer.cache().invalidate(b"t").unwrap(),
            &|| set(&writer, "absent", "there"),
        ];
        for change in changes {
            set_tagged(&computer, "inner", "1", "t");
            let lease = settle(&computer, "page", Owner::unique()).ok().unwrap();
            let frame = Frame::open(&computer, Tracking::Reads, None).unwrap();
            let cache = computer.cache().within(Some(&frame));
            assert!(cache.has(b"inner").unwrap() && !cache.has(b"absent").unwrap());
            let options = WriteOptions { computed_in: Some(&frame), ..WriteOptions::default() };
            assert!(lease.commit(&b"page"[..], options).unwrap());
            wait_for_copy(&reader, "page", "page");
            change();
            assert_eq!(get(&writer, "page"), None);
            wait_for_miss(&reader, "page");
        }
    });
}

#[test]
fn one_host_computes_and_another_takes_over_when_it_is_killed() {
    on_redis_and_a_cluster(|url| {
        let hosts = [(); 3].map(|()| patient_host(url));
        let bump = |store: &Store, key: &[u8], by| {
            store.cache().increment(key, by, Expiry::Never).unwrap()
        };
        let first = Child::spawn(|| {
            let _lease = settle(&hosts[0], "k", Owner::unique());
            bump(&hosts[0], b"computations", 1);
            // Its child must not keep it present.
            let _heir = Child::spawn(|| {
                wait_until("the end", || {
                    crate::pause_ms(20);
                    hosts[0].cache().get_integer(b"computations").unwrap() != Some(1)
                })
            });
            bump(&hosts[0], b"forks", 1);
            std::thread::sleep(Duration::from_secs(600));
        });
        wait_until("the first is computing", || bump(&hosts[1], b"forks", 0) == 1);
        let waiters = [1, 1, 2, 2].map(|place| {
            let store = &hosts[place];
            Child::spawn(|| {
                let mut attempt = store.cache().attempt(b"k", Owner::unique());
                assert!(matches!(attempt.begin(&mut Buffer::new()).unwrap(), Begin::Wait));
                bump(store, b"waiting", 1);
                match settle(store, "k", Owner::unique()) {
                    Ok(lease) => {
                        assert_eq!(bump(store, b"computations", 1), 2);
                        assert!(lease.commit(&b"v"[..], Expiry::Never).unwrap());
                    }
                    Err(value) => assert_eq!(value, b"v"),
                }
            })
        });
        wait_until("all are waiting", || bump(&hosts[1], b"waiting", 0) == 4);
        first.kill();
        waiters.into_iter().for_each(Child::join);
    });
}

#[test]
fn a_cycle_of_waits_across_hosts_is_broken() {
    let server = Server::redis();
    let holding = std::sync::Barrier::new(2);
    std::thread::scope(|scope| {
        for [own, other] in [["a", "b"], ["b", "a"]] {
            let (store, holding, owner) = (patient_host(&server.url()), &holding, Owner::unique());
            scope.spawn(move || {
                let outer = settle(&store, own, owner).ok().unwrap();
                holding.wait();
                drop(settle(&store, other, owner));
                drop(outer);
            });
        }
    });
}

/// The reader's fills race with the writer's changes, on one host.
#[test]
fn a_fill_never_outlives_the_write_that_raced_with_it() {
    let server = Server::redis();
    let store = host(&server.url(), "shop");
    set(&store, "k", "0");
    wait_for_copy(&store, "k", "0");
    let readers = [(); 2].map(|()| {
        Child::spawn(|| {
            loop {
                if glance(store.cache(), b"k").is_some() {
                    std::thread::yield_now();
                }
                get(&store, "k");
            }
        })
    });
    for number in 1..1500 {
        set(&store, "k", number.to_string());
        assert_eq!(get(&store, "k").unwrap(), number.to_string().as_bytes());
    }
    readers.into_iter().for_each(Child::kill);
}
