//! Three hosts read and write while something fails. Every call is recorded, and then checked: a
//! host reads its own writes, and no read is staler than the bound.
//!
//! The bound holds however slow the machine is, since copies are served only under a fresh proof.

use crate::support::servers::{Cluster, Proxy, Sentinels, Server, host_settings};
use crate::support::{Child, assert_clean, get, set, wait_until};
use crate::{pause_ms, try_set, wait_for_copy};
use larder::{Settings, Store};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

const BOUND: Duration = Duration::from_secs(1);
/// Only the host with a key's number writes it, with ever higher values.
const KEYS: [&str; 3] = ["a", "b", "c"];

struct Read {
    host: usize,
    key: usize,
    started: Instant,
    value: usize,
}

#[derive(Default)]
struct History {
    /// For each value, when its write was acknowledged, if it was.
    writes: Vec<Option<Instant>>,
    reads: Vec<Read>,
}

fn hosts(urls: [String; 3]) -> [Store; 3] {
    urls.map(|url| {
        let settings =
            Settings { timeout: Duration::from_millis(300), ..host_settings(&url, "shop") };
        Store::temporary(&settings).unwrap()
    })
}

fn work(host: usize, store: &Store, is_over: &AtomicBool) -> History {
    let mut history = History::default();
    for round in (0..).take_while(|_| !is_over.load(SeqCst)) {
        // A host that is cut off goes on reading what the others change.
        if round % 8 == 0 {
            let written = try_set(store, KEYS[host], &history.writes.len().to_string());
            history.writes.push(written.ok().map(|()| Instant::now()));
        }
        for (key, name) in KEYS.iter().enumerate() {
            let (started, value) = (Instant::now(), get(store, name));
            let value = value.map(|value| String::from_utf8(value).unwrap().parse().unwrap());
            history.reads.extend(value.map(|value| Read { host, key, started, value }));
        }
        pause_ms(3);
    }
    history
}

/// Waits until every host has a copy of what each of the others has written.
fn converge(hosts: &[Store; 3], marker: &str) {
    for (number, writer) in hosts.iter().enumerate() {
        let key = format!("{marker} {number}");
        wait_until("a write is seen everywhere", || {
            pause_ms(10);
            try_set(writer, &key, "v").is_ok() && hosts.iter().all(|host| get(host, &key).is_some())
        });
        hosts.iter().for_each(|host| wait_for_copy(host, &key, "v"));
    }
}

/// `fault` answers the time in which the servers themselves may have lost writes, if any.
fn check(hosts: &[Store; 3], fault: impl FnOnce() -> Option<Range<Instant>>) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, SeqCst);
        }
    }
    let is_over = &AtomicBool::new(false);
    let (histories, lossy) = std::thread::scope(|scope| {
        let workers = [0, 1, 2].map(|host| scope.spawn(move || work(host, &hosts[host], is_over)));
        let stop = Stop(is_over);
        converge(hosts, "before");
        pause_ms(100);
        let lossy = fault();
        outlast_the_bound();
        converge(hosts, "after");
        drop(stop);
        (workers.map(|worker| worker.join().unwrap()), lossy)
    });
    let is_lasting = |at: &Instant| lossy.as_ref().is_none_or(|lossy| !lossy.contains(at));
    let (mut reads, mut stalest) = (0, Duration::ZERO);
    for Read { host, key, started, value } in histories.iter().flat_map(|history| &history.reads) {
        let writes = &histories[*key].writes;
        // A write that failed may still arrive, later than its successors.
        let successor =
            writes[*value].and(writes[value + 1..].iter().flatten().find(|at| is_lasting(at)));
        let staleness =
            successor.map_or(Duration::ZERO, |at| started.saturating_duration_since(*at));
        let allowed = if host == key { Duration::ZERO } else { BOUND };
        assert!(
            staleness <= allowed,
            "host {host} read {value} of key {key} {staleness:?} too late"
        );
        (reads, stalest) = (reads + 1, stalest.max(staleness));
    }
    assert!(reads > 0);
    println!("{reads} reads, the stalest by {stalest:?}");
    hosts.iter().for_each(assert_clean);
}

fn outlast_the_bound() {
    std::thread::sleep(BOUND * 3 / 2);
}

/// A process of its own that has become the listener of the first host.
fn with_listener(fault: impl FnOnce(Child)) {
    let server = Server::redis();
    let hosts = hosts([(); 3].map(|()| server.url()));
    let listener = Child::spawn(|| {
        wait_until("it can write", || try_set(&hosts[0], "first", "v").is_ok());
        wait_for_copy(&hosts[0], "first", "v");
        set(&hosts[0].local(), "is listening", "");
        std::thread::sleep(Duration::from_secs(600));
    });
    wait_until("it listens", || get(&hosts[0].local(), "is listening").is_some());
    check(&hosts, || {
        fault(listener);
        None
    });
}

#[test]
fn the_listener_is_killed() {
    with_listener(Child::kill);
}

#[test]
fn the_listener_is_stopped_and_resumes_after_another_has_taken_over() {
    with_listener(|listener| {
        listener.stop();
        std::thread::sleep(BOUND * 4);
        listener.resume();
        outlast_the_bound();
    });
}

#[test]
fn the_server_restarts() {
    let mut server = Server::redis();
    check(&hosts([(); 3].map(|()| server.url())), || {
        server.restart();
        None
    });
}

#[test]
fn one_host_is_cut_off() {
    let server = Server::redis();
    let proxy = Proxy::to(server.port);
    check(&hosts([proxy.url(), server.url(), server.url()]), || {
        proxy.cut();
        std::thread::sleep(BOUND * 3);
        proxy.heal();
        None
    });
}

/// The old primary goes on answering, and takes itself for the primary for several seconds.
#[test]
fn sentinel_promotes_the_replica() {
    let servers = Sentinels::start();
    check(&hosts([(); 3].map(|()| servers.url())), || {
        let started = Instant::now();
        servers.sentinel.call(&["SENTINEL", "FAILOVER", "main"]);
        let question = ["SENTINEL", "GET-MASTER-ADDR-BY-NAME", "main"];
        servers.sentinel.wait_for(&question, &servers.replica.port.to_string());
        Some(started - BOUND..Instant::now() + BOUND)
    });
    let written =
        servers.replica.call(&["EXISTS", "shop:c::after 0", "shop:c::after 1", "shop:c::after 2"]);
    assert_eq!(written, redis::Value::Int(3));
}

#[test]
fn a_primary_of_a_cluster_dies_and_its_replica_takes_over() {
    let mut cluster = Cluster::start(1);
    check(&hosts([(); 3].map(|()| cluster.url())), || {
        let started = Instant::now();
        cluster.primaries[0].kill();
        cluster.replicas[0].call(&["CLUSTER", "FAILOVER", "TAKEOVER"]);
        Some(started - BOUND..Instant::now())
    });
}
