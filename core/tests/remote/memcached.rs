//! Several Memcached servers, which announce nothing and cannot list their keys.

use crate::support::servers::{Server, host, host_settings};
use crate::support::{get, glance, set};
use crate::{set_tagged, try_set, wait_for_copy, wait_for_miss};
use larder::{ErrorKind, Expiry, Frame, Settings, Store, Tracking, WriteOptions};
use std::time::Duration;

fn url(servers: &[Server]) -> String {
    format!("memcached://{}", servers.iter().map(Server::address).collect::<Vec<_>>().join(","))
}

#[test]
fn a_server_that_is_added_or_lost_costs_only_its_share_of_the_keys() {
    let mut servers = [(); 4].map(|()| Server::memcached());
    let [three, four] = [3, 4].map(|count| host(&url(&servers[..count]), "shop"));
    let keys: Vec<_> = (0..1000).map(|number| format!("key {number}").into_bytes()).collect();
    keys.iter().for_each(|key| set(&three, key, key));
    let hits = |store: &Store| store.cache().get_many(&keys).unwrap().iter().flatten().count();
    assert_eq!(hits(&three), 1000);
    assert!((600..900).contains(&hits(&four)), "{}", hits(&four));
    servers[0].kill();
    assert!((500..850).contains(&hits(&three)), "{}", hits(&three));
}

#[test]
fn clearing_spares_other_prefixes_releases_and_stores() {
    let servers = [(); 2].map(|()| Server::memcached());
    let [shop, other_host, blog] = ["shop", "shop", "blog"].map(|name| host(&url(&servers), name));
    let (release, long) = (shop.with_release(Some("v2")), format!("a{}", "\0 ".repeat(300)));
    let keys = ["", "a1", "a2", "a3", &long, "b1", "b2"];
    let left = |store: &Store| keys.iter().filter(|key| get(store, key).is_some()).count();
    for store in [&shop, &release, &blog] {
        keys.iter().for_each(|key| set(store, key, "v"));
    }
    other_host.cache().delete_prefix(b"a").unwrap();
    assert_eq!([&shop, &release, &blog].map(left), [3, 7, 7]);
    set(&shop, "a1", "written since");
    assert_eq!(left(&other_host), 4);
    other_host.cache().clear().unwrap();
    assert_eq!([&shop, &release, &blog].map(left), [0, 7, 7]);
    assert_eq!(shop.cache().keys(b"").unwrap_err().kind(), ErrorKind::Setting);

    // More prefixes than a ledger holds must not revive what the first of them cleared.
    set(&shop, "first", "v");
    shop.cache().delete_prefix(b"first").unwrap();
    (0..20)
        .for_each(|number| drop(shop.cache().delete_prefix(format!("{number:0500}").as_bytes())));
    assert_eq!(get(&shop, "first"), None);
}

#[test]
fn a_write_counts_whatever_was_cleared_since_its_processs_last() {
    let mut servers = [(); 2].map(|()| Server::memcached());
    let [writer, other_host] = [(); 2].map(|()| host(&url(&servers), "shop"));
    let keys: Vec<_> = (0..40).map(|number| number.to_string().into_bytes()).collect();
    let write_and_read = |value: &[u8]| {
        let entries = keys.iter().map(|key| (&key[..], value.into(), WriteOptions::default()));
        writer.cache().set_many(&Vec::from_iter(entries)).unwrap();
        let entries = other_host.cache().get_many(&keys).unwrap().into_iter();
        assert_eq!(Vec::from_iter(entries.flatten().map(|entry| entry.value)), vec![value; 40]);
    };
    write_and_read(b"first");
    for prefix in ["1", "of no key", ""] {
        other_host.cache().delete_prefix(prefix.as_bytes()).unwrap();
        write_and_read(prefix.as_bytes());
    }
    servers[0].restart();
    write_and_read(b"after a ledger was lost");
    other_host.cache().delete_prefix(b"2").unwrap();
    assert_eq!(writer.cache().get_many(&keys).unwrap().iter().flatten().count(), 29);
}

#[test]
fn a_write_after_another_hosts_clear_never_leaves_its_key_missing() {
    let server = Server::memcached();
    let [writer, other_host] = [(); 2].map(|()| host(&server.url(), "shop"));
    for _ in 0..100 {
        other_host.cache().clear().unwrap();
        set(&other_host, "k", "old");
        std::thread::scope(|scope| {
            let writing = scope.spawn(|| set(&writer, "k", "new"));
            while !writing.is_finished() {
                assert!(get(&other_host, "k").is_some());
            }
        });
    }
}

#[test]
fn a_server_that_is_down_keeps_only_its_own_keys_from_being_written() {
    let mut servers = [(); 2].map(|()| Server::memcached());
    let store = host(&url(&servers), "shop");
    let keys: Vec<_> = (0..40).map(|number| number.to_string().into_bytes()).collect();
    keys.iter().for_each(|key| set(&store, key, "old"));
    servers[0].kill();
    let values = || {
        let entries = store.cache().get_many(&keys).unwrap().into_iter();
        Vec::from_iter(entries.flatten().map(|entry| entry.value))
    };
    let reachable = values().len();
    let entries = keys.iter().map(|key| (&key[..], (&b"new"[..]).into(), WriteOptions::default()));
    let error = store.cache().set_many(&Vec::from_iter(entries)).unwrap_err();
    assert_eq!(
        (error.kind(), values()),
        (ErrorKind::Unavailable, vec![b"new".to_vec(); reachable])
    );
    assert_ne!(reachable, 0);
}

#[test]
fn an_expiry_beyond_thirty_days_is_not_taken_for_a_date() {
    let server = Server::memcached();
    let store = host(&server.url(), "shop");
    for ttl_s in [30 * 86_400 - 1, 30 * 86_400, 365 * 86_400] {
        store.cache().set(b"k", &b"v"[..], Expiry::InMs(ttl_s * 1000)).unwrap();
        assert_eq!(get(&store, "k").unwrap(), b"v");
    }
}

#[test]
fn a_server_without_compare_and_swap_is_refused() {
    let server = Server::memcached_with("-C");
    let error = try_set(&host(&server.url(), "shop"), "k", "v").unwrap_err();
    assert!(error.kind() == ErrorKind::Denied && error.to_string().contains("-C"), "{error}");
}

#[test]
fn copies_are_kept_only_for_a_local_ttl() {
    let server = Server::memcached();
    let with_ttl = |ttl| {
        Store::temporary(&Settings { local_ttl: Some(ttl), ..host_settings(&server.url(), "shop") })
            .unwrap()
    };
    let (writer, brief) = (host(&server.url(), "shop"), with_ttl(Duration::from_millis(300)));
    let lasting = with_ttl(Duration::from_secs(3600));
    set_tagged(&writer, "k", "old", "t");
    assert!(get(&writer, "k").is_some() && glance(writer.cache(), b"k").is_none());
    wait_for_copy(&brief, "k", "old");
    wait_for_copy(&lasting, "k", "old");
    writer.cache().invalidate(b"t").unwrap();
    wait_for_miss(&brief, "k");
    assert_eq!(get(&lasting, "k").unwrap(), b"old");

    // Its mirror of the tag is outdated, and it still reads its own writes.
    set_tagged(&lasting, "k", "new", "t");
    assert_eq!(get(&lasting, "k").unwrap(), b"new");
    lasting.cache().clear().unwrap();
    assert_eq!(get(&lasting, "k"), None);
}

#[test]
fn a_key_that_another_in_its_batch_rests_on_is_read_whole_or_not_at_all() {
    let server = Server::memcached();
    let (writer, local_ttl) = (host(&server.url(), "shop"), Some(Duration::from_secs(3600)));
    let reader =
        Store::temporary(&Settings { local_ttl, ..host_settings(&server.url(), "shop") }).unwrap();
    set(&writer, "price", "far longer than the head of its record");
    let frame = Frame::open(&writer, Tracking::Reads, None).unwrap();
    assert!(writer.cache().within(Some(&frame)).has(b"price").unwrap());
    for key in [&b"basket"[..], b"page"] {
        let options = WriteOptions { computed_in: Some(&frame), ..WriteOptions::default() };
        writer.cache().set(key, &b"v"[..], options).unwrap();
    }
    // This leaves a mirror of only the price's head.
    wait_for_copy(&reader, "page", "v");
    writer.cache().delete(b"price").unwrap();
    assert_eq!(
        reader.cache().get_many(&[b"price".into(), b"basket".into()]).unwrap(),
        [None, None]
    );
}
