//! Lists that several hosts share.

use crate::support::servers::{Cluster, Server, host, host_settings};
use crate::support::{Child, MB, assert_clean, wait_until};
use larder::lists::{List, ListOptions, Load, Query};
use larder::value::{Writer, from_json, to_json};
use larder::{ErrorKind, Expiry, Owner, Result, Settings, Store};

fn by_id() -> ListOptions {
    ListOptions { id: Some("id".into()), ..ListOptions::default() }
}

fn record(id: usize) -> Vec<u8> {
    from_json(format!(r#"{{"id":{id},"title":"Record number {id}"}}"#).as_bytes()).unwrap()
}

fn create(store: &Store, name: &str, ids: impl IntoIterator<Item = usize>) -> Result<List> {
    let mut builder = store.lists().create(name.as_bytes(), &by_id())?;
    ids.into_iter().try_for_each(|id| builder.push(&record(id)))?;
    builder.finish()
}

fn push(list: &List, id: usize) {
    list.push(&record(id), &mut Writer::new()).unwrap();
}

fn ids(store: &Store, name: &str) -> Option<String> {
    let list = store.lists().open(name.as_bytes()).unwrap()?;
    let rows =
        list.rows(&Query::new().select(["id"]), &mut Writer::new()).and_then(to_json).ok()?;
    Some(rows.replace(|letter: char| !letter.is_ascii_digit() && letter != ',', ""))
}

fn wait_for_ids(store: &Store, name: &str, expected: Option<&str>) {
    wait_until(&format!("{name} is {expected:?}"), || ids(store, name).as_deref() == expected);
}

fn wait_for_len(store: &Store, len: u64) -> List {
    let open = || store.lists().open(b"l").unwrap();
    wait_until("the list has arrived", || open().is_some_and(|list| list.len().unwrap() == len));
    open().unwrap()
}

fn bytes_sent(server: &Server) -> u64 {
    let stats = server.text(&["INFO", "stats"]);
    stats
        .lines()
        .find_map(|line| line.strip_prefix("total_net_output_bytes:")?.parse().ok())
        .unwrap()
}

#[test]
fn every_change_reaches_the_other_hosts() {
    let (server, cluster) = (Server::redis(), Cluster::start(0));
    for url in [server.url(), cluster.url()] {
        let [a, b, stranger] = [host(&url, "shop"), host(&url, "shop"), host(&url, "blog")];
        let names = ["", "plain", "{odd} * name}"];
        for name in names {
            assert_eq!(ids(&b, name), None);
            let list = create(&a, name, [1, 2]).unwrap();
            assert_eq!(ids(&a, name).as_deref(), Some("1,2"));
            wait_for_ids(&b, name, Some("1,2"));
            push(&list, 3);
            assert!(
                b.lists()
                    .open(name.as_bytes())
                    .unwrap()
                    .unwrap()
                    .remove(&from_json(b"1").unwrap())
                    .unwrap()
            );
            assert_eq!(ids(&b, name).as_deref(), Some("2,3"));
            wait_for_ids(&a, name, Some("2,3"));
            create(&b, name, [7]).unwrap();
            wait_for_ids(&a, name, Some("7"));
        }
        let listed = |store: &Store| {
            Vec::from_iter(store.lists().index().unwrap().into_iter().map(|info| info.name))
        };
        assert_eq!(listed(&a), names.map(str::as_bytes));
        assert!(listed(&stranger).is_empty() && listed(&a.local()).is_empty());

        assert!(a.lists().delete(b"").unwrap());
        assert!(a.lists().open(b"plain").unwrap().unwrap().expire(Expiry::InMs(50)).unwrap());
        wait_for_ids(&b, "", None);
        wait_for_ids(&b, "plain", None);
        assert_clean(&b);
    }
    wait_until("only the last list's two keys are left", || {
        server.call(&["DBSIZE"]) == redis::Value::Int(2)
    });
}

#[test]
fn a_host_fetches_only_what_an_edit_wrote() {
    let server = Server::redis();
    let [a, b] = [(); 2].map(|()| host(&server.url(), "shop"));
    let list = create(&a, "l", 0..60_000).unwrap();
    let size = wait_for_len(&b, 60_000).info().unwrap().bytes;
    assert!(size > MB as u64 && bytes_sent(&server) > size);

    let before = bytes_sent(&server);
    push(&list, 60_000);
    assert!(wait_for_len(&b, 60_001).has(&from_json(b"60000").unwrap()).unwrap());
    assert!(bytes_sent(&server) - before < size / 4);
}

#[test]
fn edits_from_three_hosts_are_all_kept_through_compactions() {
    let server = Server::redis();
    let store = host(&server.url(), "shop");
    create(&store, "l", []).unwrap();
    let editors = [0, 1, 2].map(|number| {
        Child::spawn(|| {
            let list = host(&server.url(), "shop").lists().open(b"l").unwrap().unwrap();
            (0..300).for_each(|step| push(&list, step * 3 + number));
        })
    });
    editors.into_iter().for_each(Child::join);
    let list = wait_for_len(&store, 900);
    assert!((0..900).all(|id| list.has(&from_json(id.to_string().as_bytes()).unwrap()).unwrap()));
    assert!(list.info().unwrap().bytes < 300_000, "{:?}", list.info());
}

#[test]
fn a_copy_that_is_ahead_of_a_restored_server_is_not_mixed_with_its_edits() {
    let mut server = Server::redis();
    let [a, b] = [(); 2].map(|()| host(&server.url(), "shop"));
    let list = create(&a, "l", [1]).unwrap();
    server.call(&["SAVE"]);
    push(&list, 2);
    server.restart();
    wait_until("the server is back", || b.lists().open(b"l").is_ok() && a.lists().index().is_ok());

    let other = b.lists().open(b"l").unwrap().unwrap();
    [3, 4].into_iter().for_each(|id| push(&other, id));
    wait_for_ids(&a, "l", Some("1,3,4"));
    push(&list, 5);
    wait_for_ids(&b, "l", Some("1,3,4,5"));
}

/// A script's keys must all be there while their slot moves, and the key for turns seldom is.
#[test]
fn an_edit_waits_for_its_slot_to_arrive() {
    let cluster = Cluster::start(0);
    let list = create(&host(&cluster.url(), "shop"), "l", [1]).unwrap();
    let manifest = |server: &Server| {
        redis::from_redis_value::<Vec<String>>(server.call(&["KEYS", "shop:l:*"])).unwrap().pop()
    };
    let (from, key) =
        cluster.primaries.iter().find_map(|node| Some((node, manifest(node)?))).unwrap();
    let to = cluster.primaries.iter().find(|node| node.port != from.port).unwrap();
    let slot = from.text(&["CLUSTER", "KEYSLOT", &key]);
    to.call(&["CLUSTER", "SETSLOT", &slot, "IMPORTING", &from.text(&["CLUSTER", "MYID"])]);
    from.call(&["CLUSTER", "SETSLOT", &slot, "MIGRATING", &to.text(&["CLUSTER", "MYID"])]);
    std::thread::scope(|scope| {
        scope.spawn(|| push(&list, 2));
        crate::pause_ms(400);
        [from, to]
            .iter()
            .for_each(|node| drop(node.call(&["CLUSTER", "SETSLOT", &slot, "STABLE"])));
    });
    assert_eq!(list.len().unwrap(), 2);
}

#[test]
fn a_list_whose_bytes_the_server_evicted_is_missing() {
    let server = Server::redis();
    let newcomer_after_eviction = || {
        create(&host(&server.url(), "shop"), "l", [1]).unwrap();
        server.call(&["EVAL", "return redis.call('DEL', redis.call('KEYS', 'shop:k:*')[1])", "0"]);
        host(&server.url(), "shop")
    };
    assert_eq!(ids(&newcomer_after_eviction(), "l"), None);
    let mut loader = newcomer_after_eviction().lists().remember(b"l", &by_id(), Owner::unique());
    assert!(matches!(loader.begin().unwrap(), Load::Yours(_)));
}

#[test]
fn an_edit_that_a_full_server_refuses_blames_the_server() {
    let server = Server::redis();
    let list = create(&host(&server.url(), "shop"), "l", [1]).unwrap();
    server.call(&["CONFIG", "SET", "maxmemory", "1"]);
    let error = list.push(&record(2), &mut Writer::new()).unwrap_err();
    assert!(error.to_string().starts_with("the server"), "{error}");
}

#[test]
fn copies_give_way_to_each_other_in_a_small_store() {
    let server = Server::redis();
    let large = host(&server.url(), "shop");
    let small = Store::temporary(&Settings {
        size: Some(MB as u64),
        ..host_settings(&server.url(), "shop")
    })
    .unwrap();
    for name in ["a", "b", "c", "d"] {
        create(&large, name, 0..10_000).unwrap();
        assert_eq!(small.lists().open(name.as_bytes()).unwrap().unwrap().len().unwrap(), 10_000);
    }
    create(&large, "e", 0..60_000).unwrap();
    let (sent, error) = (bytes_sent(&server), small.lists().open(b"e").err().unwrap());
    assert!(error.kind() == ErrorKind::Full && error.to_string().contains("\"e\""), "{error}");
    assert_eq!(small.lists().open(b"d").unwrap().unwrap().len().unwrap(), 10_000);
    assert!(bytes_sent(&server) - sent < 50_000);
}

#[test]
fn one_host_loads_while_the_others_wait_or_take_the_old_list() {
    let server = Server::redis();
    let [a, b] = [(); 2].map(|()| host(&server.url(), "shop"));
    let begin = |store: &Store, expiry| {
        let options = ListOptions { expiry, stale_ms: 600_000, ..by_id() };
        store.lists().remember(b"l", &options, Owner::unique()).begin().unwrap()
    };
    let finish = |load: Load, id| {
        let Load::Yours(mut builder) = load else { panic!("not ours to load") };
        builder.push(&record(id)).and_then(|()| builder.finish()).unwrap()
    };
    let voided = begin(&a, Expiry::Never);
    assert!(matches!(begin(&b, Expiry::Never), Load::Wait));
    b.lists().delete(b"l").unwrap();
    finish(voided, 1);
    assert_eq!(ids(&a, "l"), None);

    finish(begin(&a, Expiry::InMs(1)), 2);
    wait_for_ids(&a, "l", None);
    let reload = begin(&a, Expiry::Never);
    wait_until(
        "the old list is served",
        || matches!(begin(&b, Expiry::Never), Load::Ready(old) if old.has(&from_json(b"2").unwrap()).unwrap()),
    );
    finish(reload, 3);
    wait_for_ids(&b, "l", Some("3"));
}

#[test]
fn lists_need_a_redis_that_answers() {
    let (memcached, mut server) = (Server::memcached(), Server::redis());
    let refusal = create(&host(&memcached.url(), "shop"), "l", [1]).err().unwrap();
    assert!(refusal.to_string().contains("`remote`"), "{refusal}");

    let list = create(&host(&server.url(), "shop"), "l", [1]).unwrap();
    server.kill();
    assert_eq!(
        list.push(&record(2), &mut Writer::new()).unwrap_err().kind(),
        ErrorKind::Unavailable
    );
    wait_until("the copy is no longer trusted", || list.len().is_err());
}
