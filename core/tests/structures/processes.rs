//! Several processes, some of them killed or stopped, and stores that are replaced.

use crate::support::*;
use crate::{call, contents_of, fill, transaction, try_call, words};
use larder::structures::{Command, Reply, Wait};
use larder::{ErrorKind, SaveOptions, Settings, Store};
use std::time::Duration;

/// Numbers each job and queues it in one transaction, so that the counter says which jobs exist.
fn produce(store: &Store) {
    let (db, mut reply) = (store.structures(), Reply::new());
    loop {
        let mut numbered = transaction(&["incr made"]);
        db.watch(&mut numbered, &[b"made"]).unwrap();
        let job = db.get::<u64>("made").unwrap().unwrap_or(0);
        numbered
            .queue_call(&[b"rpush", b"queue", format!("{job:0>0$}", job as usize % 400).as_bytes()])
            .unwrap();
        db.exec(&numbered, &mut reply).unwrap();
        if job % 64 == 0 {
            std::thread::sleep(Duration::from_micros(300));
        }
    }
}

/// Finishes the job that a dead worker left, or else waits for the next. Answers false if none came.
fn consume(store: &Store, worker: usize, timeout_s: f64) -> bool {
    let (db, mine) = (store.structures(), format!("working{worker}"));
    let left = db.lrange::<String>(&mine, 0, 0).unwrap().pop();
    let Some(job) = left.or_else(|| db.blmove("queue", &mine, "left", "right", timeout_s).unwrap())
    else {
        return false;
    };
    let finish =
        [format!("rpush done {}", job.parse::<u64>().unwrap()), format!("lrem {mine} 1 {job}")];
    db.exec(&transaction(&finish), &mut Reply::new()).unwrap()
}

#[test]
fn a_queue_loses_and_duplicates_nothing_while_its_users_are_killed() {
    let (store, mut random) = (temporary(512 * MB), fastrand::Rng::with_seed(1));
    let start = |role: usize| {
        Child::spawn(
            || if role < 2 { produce(&store) } else { while consume(&store, role, 0.0) {} },
        )
    };
    let (db, mut children) = (store.structures(), Vec::from_iter((0..5).map(start)));
    for _ in 0..200 {
        let (role, before) = (random.usize(..5), db.llen("done").unwrap());
        wait_until("a job is done", || db.llen("done").unwrap() > before);
        children.remove(role).kill();
        children.insert(role, start(role));
    }
    children.into_iter().for_each(Child::kill);
    (2..5).for_each(|worker| while consume(&store, worker, 0.001) {});

    let (mut done, made) =
        (db.lrange::<u64>("done", 0, -1).unwrap(), db.get("made").unwrap().unwrap());
    done.sort_unstable();
    assert!(done.into_iter().eq(0..made));
    call(&store, "del made done");
    assert_nothing_leaked(&store);
}

#[test]
fn a_stopped_process_makes_others_time_out_unless_they_are_blocked() {
    let (settings, _directory) = named(8 * MB);
    let store = Store::open(&settings).unwrap();
    let impatient =
        Store::open(&Settings { timeout: Duration::from_millis(20), ..settings }).unwrap();
    fill(&store, "sadd s", 0..20_000, |number| number.to_string());
    let (pop, mut wait) = (Command::find(b"blpop").unwrap(), Wait::new());
    let mut has_popped = || {
        impatient.structures().step(pop, &words("jobs 0"), &mut wait, &mut Reply::new()).unwrap()
    };
    assert!(!has_popped());
    let busy = Child::spawn(|| while try_call(&store, "sunionstore t s").is_ok() {});
    let mut increments = 0;
    wait_until("it is stopped with the lock", || {
        busy.stop();
        let outcome = impatient.structures().incr("n");
        assert!(!has_popped());
        busy.resume();
        increments += u64::from(outcome.is_ok());
        outcome.is_err_and(|error| error.kind() == ErrorKind::Timeout)
    });
    busy.kill();
    call(&store, "rpush jobs one");
    assert!(has_popped());
    assert_eq!(store.structures().get("n").unwrap().unwrap_or(0_u64), increments);
    assert_clean(&store);
}

fn add_one_of_each(store: &Store) {
    fill(store, "zadd board", 0..20_000, |number| format!("{} player{number}", number % 97));
    fill(store, "hset hash", 0..300, |number| format!("{number} {number:0>number$}"));
    [
        "rpush queue a b",
        "sadd set x y",
        "set text 1 ex 1000",
        "pfadd visitors a b",
        "setbit bits 9000000 1",
    ]
    .into_iter()
    .for_each(|line| drop(call(store, line)));
    store.structures().set("", "").unwrap();
}

#[test]
fn structures_survive_an_unlinked_store_file() {
    let (settings, _directory) = named(16 * MB);
    let store = Store::open(&settings).unwrap();
    add_one_of_each(&store);
    let mut expected = contents_of(&store);
    std::fs::remove_file(store.path().unwrap()).unwrap();

    // A process that starts now makes a new store, and writes to it before the old data arrives.
    let newcomer = Settings {
        directory: settings.directory.join("."),
        timeout: Duration::from_secs(21),
        ..settings.clone()
    };
    let newcomer = Store::open(&newcomer).unwrap();
    call(&newcomer, "rpush queue c");
    wait_until("both use one store", || {
        store.structures().llen("queue").unwrap() == 3
            && newcomer.structures().exists("board").unwrap()
    });
    assert_eq!(store.structures().lrange::<String>("queue", 0, -1).unwrap(), ["a", "b", "c"]);
    call(&store, "del queue");
    expected.remove(&b"queue"[..]);
    assert!(contents_of(&newcomer) == expected);
    assert_clean(&store);
}

#[test]
fn structures_follow_a_resize_and_so_does_a_blocked_consumer() {
    let (settings, _directory) = named(16 * MB);
    let store = Store::open(&settings).unwrap();
    add_one_of_each(&store);
    let expected = contents_of(&store);
    let consumer =
        Child::spawn(|| assert!(store.structures().blpop::<u64>("later", 0.0).unwrap().is_some()));
    assert_eq!(Store::resize(&settings, 2 * MB as u64).unwrap_err().kind(), ErrorKind::Full);
    Store::resize(&settings, 8 * MB as u64).unwrap();
    call(&store, "rpush later 1");
    consumer.join();
    assert!(contents_of(&store) == expected && store.stats().unwrap().size == 8 * MB as u64);
}

#[test]
fn a_snapshot_shows_one_moment_of_a_busy_store() {
    const ACCOUNTS: usize = 60_000;
    let store = temporary(64 * MB);
    fill(&store, "hset accounts", 0..ACCOUNTS, |number| format!("{number:0>60} 0"));
    let transfers = Child::spawn(|| {
        let mut random = fastrand::Rng::with_seed(1);
        loop {
            let [from, to] = [-7, 7].map(|amount| {
                format!("hincrby accounts {:0>60} {amount}", random.usize(..ACCOUNTS))
            });
            let lines = [&from, &to, "incr count", "rpush log x", "ltrim log -500 -1"];
            store.structures().exec(&transaction(&lines), &mut Reply::new()).unwrap();
        }
    });
    for round in 1..4 {
        wait_until("there are transfers", || {
            store.structures().get::<u64>("count").unwrap() > Some(round * 500)
        });
        let (mut file, (settings, _directory)) = (Vec::new(), named(16 * MB));
        store.save(&mut file, SaveOptions::default()).unwrap();
        let copy = Store::open(&settings).unwrap();
        Store::load(&settings, &mut &file[..]).unwrap();
        let balances: Vec<i64> = copy.structures().query("hvals", &[&"accounts"]).unwrap();
        assert_eq!(
            (balances.len(), balances.iter().sum(), copy.structures().llen("log").unwrap()),
            (ACCOUNTS, 0_i64, 500)
        );
    }
    transfers.kill();
    call(&store, "flushdb");
    assert_nothing_leaked(&store);
}
