//! Structures that several hosts share.

use crate::support::servers::{Cluster, Server, host};
use crate::support::{Child, MB};
use larder::structures::{Connection, Reply, Transaction, Value};
use larder::{ErrorKind, Settings, Store};

fn words(line: &str) -> Vec<&[u8]> {
    line.split_whitespace().map(str::as_bytes).collect()
}

fn shown(value: Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.map(shown)).join(" ")),
        Value::Bulk(bytes) => String::from_utf8_lossy(bytes).into(),
        other => format!("{other:?}"),
    }
}

fn ask(connection: &mut Connection, line: &str) -> String {
    let mut reply = Reply::new();
    connection.call(&words(line), &mut reply).unwrap_or_else(|error| panic!("{line}: {error}"));
    shown(reply.value())
}

fn call(store: &Store, line: &str) -> String {
    ask(&mut Connection::new(store.clone()), line)
}

/// Each line that the translation has to treat in a way of its own.
const SCRIPT: &str = "\
    mset {t}a 1 {t}b {t}a; mget {t}a {t}b {t}none; incr {t}b; copy {t}a {t}c db 0; copy {t}a {t}d db 1
    rpush {t}l a b c d e; blpop {t}none {t}l 1; lmpop 2 {t}none {t}l left count 2; lpop {t}none 1
    lpop {t}none; blmove {t}l {t}m left left 1; blmpop 0.001 1 {t}none left; blpop {t}l x
    blmove {t}none {t}m left left 0.001; zadd {t}z 1.5 a 2 b 3 c 4 d; bzpopmin {t}z 0
    zmpop 1 {t}z max count 2; zunionstore {t}u 2 {t}z {t}none weights 2 1; zunionstore {t}u 9 {t}z
    bitop or {t}bits {t}a {t}c; keys {t}[l]; dbsize; scan 0 count x; select 0; select 1; ping
    multi; blpop {t}l 0; blpop {t}l 0; blmove {t}l {t}m left left 0; incr {t}b; exec
    watch {t}a; incr {t}a; multi; incr {t}c; exec; watch {t}a; watch {t}b; multi; incr {t}c; exec
    multi; exec; eval x 0; flushdb now; flushdb; randomkey; set only 1; randomkey; dbsize";

#[test]
fn replies_are_those_of_a_store_with_no_remote() {
    let (server, cluster) = (Server::redis(), Cluster::start(0));
    for url in [server.url(), cluster.url()] {
        let (store, stranger) = (host(&url, "shop"), host(&url, "blog"));
        call(&stranger, "set kept 1");
        store.cache().set_value("entry", &1, larder::Expiry::Never).unwrap();
        let local =
            Store::temporary(&Settings { size: Some(8 * MB as u64), ..Settings::default() });
        let [mut ours, mut theirs] = [store.clone(), local.unwrap()].map(Connection::new);
        for line in SCRIPT.split([';', '\n']) {
            assert_eq!(ask(&mut ours, line), ask(&mut theirs, line), "{line}");
        }
        assert_eq!(call(&stranger, "keys *"), "[kept]");
        assert!(store.cache().has(b"entry").unwrap());
        assert_eq!(call(&store.local(), "dbsize"), "Integer(0)");
    }
}

#[test]
fn a_scan_covers_every_node_and_keys_on_two_need_a_hash_tag() {
    let cluster = Cluster::start(0);
    let store = host(&cluster.url(), "shop");
    for number in 0..60 {
        call(&store, &format!("{} k{number} 1", ["set", "sadd"][number % 2]));
    }
    let (mut cursor, mut found) = ("0".to_owned(), Vec::new());
    loop {
        let step =
            call(&store, &format!("scan {cursor} match k? type set")).replace(['[', ']'], "");
        let mut parts = step.split_whitespace().map(String::from);
        cursor = parts.next().unwrap();
        found.extend(parts);
        if cursor == "0" {
            break;
        }
    }
    found.sort();
    assert_eq!(found, ["k1", "k3", "k5", "k7", "k9"]);
    assert!(call(&store, "sunion k1 k3").contains("CROSSSLOT"));
}

#[test]
fn another_host_wakes_a_consumer_and_spoils_a_watch() {
    let server = Server::redis();
    let [a, b] = [(); 2].map(|()| host(&server.url(), "shop"));
    let consumer = Child::spawn(|| assert_eq!(call(&b, "blpop jobs 0"), "[jobs one]"));
    server.wait_for(&["INFO", "clients"], "blocked_clients:1");
    crate::pause_ms(300);
    call(&a, "rpush jobs one");
    consumer.join();

    let mut transaction = Transaction::new();
    a.structures().watch(&mut transaction, &[b"n"]).unwrap();
    transaction.queue_call(&words("incr n")).unwrap();
    call(&b, "set n 5");
    for _ in 0..2 {
        assert!(!a.structures().exec(&transaction, &mut Reply::new()).unwrap());
    }
    assert_eq!(call(&a, "get n"), "5");
}

#[test]
fn structures_need_a_redis_that_answers() {
    let (memcached, mut server) = (Server::memcached(), Server::redis());
    let failure = |url: &str| {
        host(url, "shop").structures().call(&words("incr n"), &mut Reply::new()).unwrap_err()
    };
    assert!(failure(&memcached.url()).to_string().contains("`remote`"));

    let mut transaction = Transaction::new();
    transaction.queue_call(&words("flushdb")).unwrap();
    let refusal =
        host(&server.url(), "shop").structures().exec(&transaction, &mut Reply::new()).unwrap_err();
    assert!(refusal.to_string().contains("'flushdb' cannot"), "{refusal}");
    server.kill();
    assert_eq!(failure(&server.url()).kind(), ErrorKind::Unavailable);
}
