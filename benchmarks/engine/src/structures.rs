//! The structures: time per command, the memory of a large sorted set, and blocked consumers.

use crate::speed::per_call;
use crate::{Bench, MB, rounds, temporary};
use fastrand::Rng;
use larder::Store;
use larder::structures::{Command, Reply, Value};
use serde_json::json;
use std::time::{Duration, Instant};

const GROUP: &str = "Structures";
const MILLION: u32 = 1_000_000;

fn player(number: u32) -> [u8; 13] {
    let mut name = *b"player:000000";
    (0..6).for_each(|digit| name[12 - digit] += (number / 10_u32.pow(digit as u32) % 10) as u8);
    name
}

/// A function that runs a command, with a given player in place of `?`, and expects no nil.
fn prepared<'a>(store: &'a Store, line: &'a str) -> impl FnMut(u32) -> bool + 'a {
    let words = Vec::from_iter(line.split(' ').map(str::as_bytes));
    let (command, mut reply) = (Command::find(words[0]).unwrap(), Reply::new());
    move |number| {
        let (name, mut args) = (player(number), [&[][..]; 6]);
        args.iter_mut()
            .zip(&words[1..])
            .for_each(|(argument, word)| *argument = if *word == b"?" { &name } else { word });
        store.structures().run(command, &args[..words.len() - 1], &mut reply).unwrap();
        reply.value() != Value::Nil
    }
}

fn board(players: u32, scores: u32) -> Store {
    let (store, mut rng) = (temporary(256 * MB), Rng::with_seed(1));
    (0..players).for_each(|number| {
        assert!(store.structures().zadd("board", rng.u32(..scores).into(), player(number)).unwrap())
    });
    store
}

fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid destination.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The median time from before a push until another process, which was asleep, has the element.
fn wake_ns(store: &Store) -> f64 {
    const PUSHES: i64 = 200;
    let (db, epoch) = (store.structures(), Instant::now());
    let now_ns = || epoch.elapsed().as_nanos() as u64;
    // SAFETY: this program has one thread, and the child ends without returning.
    let consumer = unsafe { libc::fork() };
    for _ in 0..PUSHES {
        if consumer == 0 {
            let sent: u64 = db.blmove("queue", "taken", "left", "right", 10.0).unwrap().unwrap();
            db.rpush("delays", now_ns() - sent).unwrap();
        } else {
            std::thread::sleep(Duration::from_millis(1));
            db.rpush("queue", now_ns()).unwrap();
        }
    }
    // SAFETY: ending the process is always sound, and the parent waits for its own child.
    unsafe {
        if consumer == 0 {
            libc::_exit(0)
        } else {
            libc::waitpid(consumer, std::ptr::null_mut(), 0)
        }
    };
    let mut delays = db.lrange::<u64>("delays", -PUSHES, -1).unwrap();
    delays.sort_unstable();
    delays[delays.len() / 2] as f64
}

pub fn run(bench: &Bench) {
    let mut rng = Rng::with_seed(2);
    for line in [
        "set ? value",
        "get ?",
        "incr counter",
        "hset hash ? value",
        "hget hash ?",
        "sadd set ?",
        "zincrby board 7 ?",
        "zrevrange board 0 9 withscores",
        "pfadd visitors ?",
    ] {
        bench.row(GROUP, &format!("{line}, 100 names"), || {
            let store = board(100, 1000);
            ["set ? value", "hset hash ? value"]
                .into_iter()
                .for_each(|line| assert!((0..100).all(prepared(&store, line))));
            let mut command = prepared(&store, line);
            per_call(|| command(rng.u32(..100)))
        });
    }
    for len in [0, 10_000] {
        bench.row(GROUP, &format!("rpush and lpop, a queue of {len}"), || {
            let store = temporary(256 * MB);
            let (mut push, mut pop) =
                (prepared(&store, "rpush queue ?"), prepared(&store, "lpop queue"));
            assert!((0..len).all(&mut push));
            per_call(|| push(1) && pop(1))
        });
    }
    for (scores, kind) in
        [(MILLION * 10, "a million members"), (1000, "a million members with 1,000 scores")]
    {
        let store = std::cell::LazyCell::new(|| board(MILLION, scores));
        bench.row(GROUP, &format!("memory, {kind}"), || {
            json!({"unit": "bytes", "larder": [store.stats().unwrap().structure_bytes], "limit": 98_000_000})
        });
        for line in
            ["zscore board ?", "zrevrank board ?", "zincrby board 1 ?", "zincrby board 50000 ?"]
        {
            bench.row(GROUP, &format!("{line}, {kind}"), || {
                let mut command = prepared(&store, line);
                per_call(|| command(rng.u32(..MILLION)))
            });
        }
    }
    bench.row(GROUP, "a blocked consumer's median wake time", || {
        let store = temporary(16 * MB);
        json!({"unit": "ns", "larder": rounds(|_| wake_ns(&store)), "limit": 100_000})
    });
    bench.row(GROUP, "a blocked consumer's processor use", || {
        let (store, before) = (temporary(16 * MB), thread_time());
        assert!(store.structures().blpop::<u64>("queue", 2.0).unwrap().is_none());
        json!({"unit": "%", "larder": [(thread_time() - before).as_secs_f64() / 2.0 * 100.0], "limit": 0.1})
    });
}
