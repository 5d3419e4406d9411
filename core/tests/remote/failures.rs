//! Servers that are down, silent, full or on the move.

use crate::support::servers::{Cluster, Port, Proxy, Server, host, host_settings};
use crate::support::{Child, MB, get, set, wait_until};
use crate::{pause_ms, try_set, wait_for_copy, wait_for_miss};
use larder::structures::{Reply, Transaction};
use larder::{
    Begin, Buffer, ErrorKind, Expiry, Frame, Next, Owner, Recipe, Scan, Settings, Store, Tracking,
    WriteOptions,
};
use std::time::Duration;

/// It starts on a cluster's first primary.
const SLOT_OF_B: &str = "3300";

fn impatient_host(url: &str) -> Store {
    Store::temporary(&Settings {
        timeout: Duration::from_millis(200),
        ..host_settings(url, "shop")
    })
    .unwrap()
}

fn wait_for_recovery(store: &Store) {
    wait_until("it is back", || {
        pause_ms(10);
        try_set(store, "k", "v").is_ok() && get(store, "k").is_some()
    });
}

fn assert_unavailable(store: &Store) {
    wait_for_miss(store, "k");
    let cache = store.cache();
    assert_eq!(cache.get_many(&[b"k".into()]).unwrap(), [None]);
    let failures = [
        try_set(store, "k", "v").err(),
        cache.delete(b"k").err(),
        cache.add(b"k", &b"v"[..], Expiry::Never).err(),
        cache.increment(b"n", 1, Expiry::Never).err(),
        cache.invalidate(b"t").err(),
        cache.clear().err(),
        cache.attempt(b"k", Owner::unique()).begin(&mut Buffer::new()).err(),
    ];
    for failure in failures {
        assert_eq!(failure.map(|error| error.kind()), Some(ErrorKind::Unavailable));
    }
}

#[test]
fn reads_miss_and_writes_fail_until_the_server_is_back() {
    for mut server in [Server::redis(), Server::memcached()] {
        let store = impatient_host(&server.url());
        wait_for_recovery(&store);
        server.kill();
        assert_unavailable(&store);
        server.restart();
        wait_for_recovery(&store);

        server.stop();
        assert_unavailable(&store);
        // One process's wait spares the others theirs.
        Child::spawn(|| {
            let is_spared =
                |_| try_set(&store, "k", "v").unwrap_err().to_string().contains("a moment ago");
            assert!((0..100).any(is_spared));
        })
        .join();
        server.resume();
        wait_for_recovery(&store);
    }
}

#[test]
fn a_connection_that_the_server_closed_while_idle_costs_no_failure() {
    for mut server in [Server::redis(), Server::memcached()] {
        let store = host(&server.url(), "shop");
        set(&store, "k", "v");
        server.restart();
        set(&store, "k", "v");
    }
}

#[test]
fn a_value_that_does_not_fit_leaves_no_old_one() {
    let (redis, memcached) = (Server::redis(), Server::memcached());
    let stores = [&redis, &memcached].map(|server| host(&server.url(), "shop"));
    for store in &stores {
        set(store, "k", "old");
        crate::set_tagged(store, "tagged", "old", "t");
    }
    redis.call(&["CONFIG", "SET", "maxmemory", "1"]);
    for (store, len) in stores.iter().zip([10, 33 * MB]) {
        assert!(!store.cache().add(b"k", &b"new"[..], Expiry::Never).unwrap());
        let error = store.cache().set(b"k", &vec![0; len], Expiry::Never).unwrap_err();
        assert_eq!((error.kind(), get(store, "k")), (ErrorKind::Full, None));
        store.cache().invalidate(b"t").unwrap();
        assert_eq!(get(store, "tagged"), None);
    }
}

#[test]
fn no_room_for_a_tag_or_a_lease_leaves_no_old_value() {
    let server = Server::redis();
    let (store, new) = (host(&server.url(), "shop"), &b"new"[..]);
    let (cache, keys) = (store.cache(), ["replaced", "leased", "forced"]);
    keys.iter().for_each(|key| set(&store, key, "old"));
    let tagged = WriteOptions { tags: &[b"new".into()], ..WriteOptions::default() };
    let mut attempt = cache.attempt(b"leased", Owner::unique());
    attempt.refuse(0);
    let Ok(Begin::Yours(lease)) = attempt.begin(&mut Buffer::new()) else { panic!("no lease") };
    server.call(&["CONFIG", "SET", "maxmemory", "1"]);

    let recipe = Recipe { is_forced: true, ..Recipe::default() };
    let mut forced = cache.remember(b"forced", Owner::unique(), recipe, false);
    assert!(matches!(forced.step(&mut Buffer::new()), Ok(Next::Compute)));
    let outcomes = [
        cache.replace(b"replaced", new, tagged),
        lease.commit(new, tagged),
        forced.commit(new.into(), Expiry::Never, None),
    ];
    assert_eq!(outcomes.map(|outcome| outcome.unwrap_err().kind()), [ErrorKind::Full; 3]);
    assert_eq!(keys.map(|key| get(&store, key)), [None, None, None]);
}

#[test]
fn a_scan_goes_on_after_a_failure_without_missing_a_key() {
    let server = Server::redis();
    let (store, mut scan) = (host(&server.url(), "shop"), Scan::default());
    set(&store, "k", "v");
    server.call(&["ACL", "SETUSER", "default", "-getrange"]);
    assert!(scan.next(&store.cache()).is_err());
    server.call(&["ACL", "SETUSER", "default", "+getrange"]);
    assert_eq!(scan.next(&store.cache()).unwrap().map(|(key, _)| key), Some(&b"k"[..]));
}

#[test]
fn a_value_longer_than_redis_allows_leaves_no_old_one() {
    let server = Server::redis_with(&["--proto-max-bulk-len", "1mb"]);
    let store = host(&server.url(), "shop");
    // Redis hangs up after the shorter has been sent, or while the longer is.
    for len in [MB, 32 * MB] {
        set(&store, "k", "old");
        let error = store.cache().set(b"k", &vec![0; len], Expiry::Never).unwrap_err();
        assert_eq!((error.kind(), get(&store, "k")), (ErrorKind::Full, None), "{error}");
    }
}

#[test]
fn a_parent_and_its_children_never_get_each_others_replies() {
    for server in [Server::redis(), Server::memcached()] {
        let store = host(&server.url(), "shop");
        let count = |name: &str| {
            for expected in 1..=200 {
                assert_eq!(
                    store.cache().increment(name.as_bytes(), 1, Expiry::Never).unwrap(),
                    expected
                );
            }
        };
        count("before");
        std::thread::scope(|scope| {
            scope.spawn(|| count("thread"));
            let children = ["a", "b", "c"].map(|name| Child::spawn(|| count(name)));
            count("parent");
            children.into_iter().for_each(Child::join);
        });
    }
}

#[test]
fn closing_a_store_closes_its_connections() {
    let server = Server::redis();
    let store = host(&server.url(), "shop");
    set(&store, "k", "v");
    wait_for_copy(&store, "k", "v");
    drop(store);
    server.wait_for(&["INFO", "clients"], "connected_clients:1\\r");
}

#[test]
fn a_key_is_served_and_kept_fresh_while_its_slot_moves() {
    let cluster = Cluster::start(0);
    let [writer, reader] = [(); 2].map(|()| host(&cluster.url(), "shop"));
    let (from, to) = (&cluster.primaries[0], &cluster.primaries[1]);
    let id = |server: &Server| server.text(&["CLUSTER", "MYID"]);
    let port = to.port.to_string();
    let steps: [&dyn Fn(); 4] = [
        &|| drop(to.call(&["CLUSTER", "SETSLOT", SLOT_OF_B, "IMPORTING", &id(from)])),
        &|| drop(from.call(&["CLUSTER", "SETSLOT", SLOT_OF_B, "MIGRATING", &id(to)])),
        &|| drop(from.call(&["MIGRATE", "127.0.0.1", &port, "shop:c::{b}", "0", "60000"])),
        &|| {
            [to, from].iter().for_each(|node| {
                drop(node.call(&["CLUSTER", "SETSLOT", SLOT_OF_B, "NODE", &id(to)]))
            })
        },
    ];
    set(&writer, "{b}", "start");
    wait_for_copy(&reader, "{b}", "start");
    for (number, step) in steps.iter().enumerate() {
        step();
        set(&writer, "{b}", number.to_string());
        wait_until("it has heard", || {
            get(&reader, "{b}").unwrap() == number.to_string().as_bytes()
        });
    }
    wait_for_copy(&reader, "{b}", "3");

    let mistaken = try_set(&host(&from.url(), "shop"), "{b}", "v").unwrap_err();
    assert!(mistaken.to_string().contains("redis+cluster://"), "{mistaken}");
}

#[test]
fn nodes_that_fall_silent_together_each_have_their_breaker() {
    let silent = [(); 24].map(|()| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let nodes = silent.each_ref().map(|node| node.local_addr().unwrap().to_string());
    let store = impatient_host(&format!("memcached://{}", nodes.join(",")));
    let keys: Vec<_> = (0..200).map(|number| number.to_string().into_bytes()).collect();
    wait_until("no key is waited for", || {
        store.cache().get_many(&keys).unwrap();
        keys.iter()
            .all(|key| store.cache().delete(key).unwrap_err().to_string().contains("a moment ago"))
    });
}

/// As a managed service fails over: the address stays, and the old primary goes on answering.
#[test]
fn a_host_that_only_reads_follows_its_address_to_a_new_primary() {
    let (old, new, nobody) = (Server::redis(), Server::redis(), Port::hold());
    let address = Proxy::to(old.port);
    let reader = host(&address.url(), "shop");
    for (server, value) in [(&old, "old"), (&new, "new")] {
        set(&host(&server.url(), "shop"), "k", value);
    }
    wait_for_copy(&reader, "k", "old");
    address.lead_to(new.port);
    old.call(&["REPLICAOF", "127.0.0.1", &nobody.number.to_string()]);
    wait_for_copy(&reader, "k", "new");
}

#[test]
fn a_key_is_found_when_it_appears_on_a_node_that_has_no_slot_yet() {
    let cluster = Cluster::start(0);
    let (from, to) = (&cluster.primaries[0], &cluster.newcomer());
    let [writer, reader] = [(); 2].map(|()| host(&cluster.url(), "shop"));
    set(&writer, "other", "v");
    wait_for_copy(&reader, "other", "v");
    // Within a frame, a miss is remembered.
    let frame = Frame::open(&reader, Tracking::Tags, None).unwrap();
    let is_found = || reader.cache().within(Some(&frame)).has(b"{b}").unwrap();
    assert!(!is_found());
    to.call(&["CLUSTER", "SETSLOT", SLOT_OF_B, "IMPORTING", &from.text(&["CLUSTER", "MYID"])]);
    from.call(&["CLUSTER", "SETSLOT", SLOT_OF_B, "MIGRATING", &to.text(&["CLUSTER", "MYID"])]);
    set(&writer, "{b}", "v");
    wait_until("it is found", is_found);
}

#[test]
fn a_computation_that_ended_during_an_outage_holds_nobody_up() {
    for server in [Server::redis(), Server::memcached()] {
        let (timeout, wait) = (Duration::from_millis(200), Duration::from_secs(3600));
        let settings = Settings { timeout, wait, ..host_settings(&server.url(), "shop") };
        let [first, second] = [(); 2].map(|()| Store::temporary(&settings).unwrap());
        let lease_on = |store: &Store| {
            let mut lease = None;
            wait_until("it gets the lease", || {
                pause_ms(10);
                let mut attempt = store.cache().attempt(b"k", Owner::unique());
                if let Ok(Begin::Yours(granted)) = attempt.begin(&mut Buffer::new()) {
                    lease = Some(granted);
                }
                lease.is_some()
            });
            lease.unwrap()
        };
        let lease = lease_on(&first);
        server.stop();
        let failure = lease.commit(&b"v"[..], Expiry::Never).unwrap_err();
        assert_eq!(failure.kind(), ErrorKind::Unavailable);
        server.resume();
        lease_on(&second);
    }
}

#[test]
fn tags_work_after_their_counter_has_lost_writes() {
    let server = Server::redis();
    let (store, counter) = (host(&server.url(), "shop"), "shop:g:invalidations");
    store.cache().invalidate(b"t").unwrap();
    server.call(&["COPY", counter, "as the replica has it"]);
    (0..5).for_each(|_| store.cache().invalidate(b"t").unwrap());
    server.call(&["RENAME", "as the replica has it", counter]);
    for _ in 0..2 {
        let (frame, tags) = (Frame::open(&store, Tracking::Reads, None).unwrap(), &["t".into()]);
        let options = WriteOptions { computed_in: Some(&frame), tags, ..WriteOptions::default() };
        store.cache().set(b"k", &b"v"[..], options).unwrap();
    }
    assert_eq!(get(&store, "k").unwrap(), b"v");
}

#[test]
fn a_replica_or_a_busy_server_is_unavailable_and_no_mistake() {
    let (server, nobody) = (Server::redis_with(&["--lua-time-limit", "1"]), Port::hold());
    let url = format!("{}/1", server.url());
    server.call(&["REPLICAOF", "127.0.0.1", &nobody.number.to_string()]);
    let refused = host(&url, "shop").cache().increment(b"n", 1, Expiry::Never).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::Unavailable, "{refused}");

    let (mut busy, mut other) = (server.connection(), server.connection());
    let endless = redis::cmd("EVAL").arg("while true do end").arg(0).get_packed_command();
    busy.send_packed_command(&endless).unwrap();
    wait_until("it is busy", || redis::cmd("PING").exec(&mut other).is_err());
    assert_eq!(get(&host(&url, "shop"), "k"), None);
}

/// The server announces a write only once it has run all the commands that came with it.
#[test]
fn a_server_that_is_busy_with_a_script_vouches_for_no_copy() {
    let server = Server::redis_with(&["--lua-time-limit", "1"]);
    let store = host(&server.url(), "shop");
    set(&store, "k", "v");
    wait_for_copy(&store, "k", "v");
    let (mut busy, mut commands) = (server.connection(), redis::pipe());
    commands.del("shop:c::k").cmd("EVAL").arg("while true do end").arg(0);
    busy.send_packed_command(&commands.get_packed_pipeline()).unwrap();
    wait_until("the copy is gone", || {
        pause_ms(10);
        get(&store, "k").is_none()
    });
}

#[test]
fn a_transaction_across_nodes_is_refused_for_its_keys() {
    let cluster = Cluster::start(0);
    let (store, mut transaction) = (host(&cluster.url(), "shop"), Transaction::new());
    for key in [b"{a}", b"{b}"] {
        transaction.queue_call(&[&b"incr"[..], key]).unwrap();
    }
    let refusal = store.structures().exec(&transaction, &mut Reply::new()).unwrap_err();
    assert!(refusal.to_string().starts_with("CROSSSLOT"), "{refusal}");
}
