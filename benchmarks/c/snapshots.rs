//! `larder save`, `load` and `resize`, from the command's start to its exit, beside Redis.

use crate::{Bench, STORE, key, output_of, row_json};
use larder::lists::ListOptions;
use larder::structures::Reply;
use larder::value::{Head, StringKind, from_json};
use larder::{Expiry, Store};
use serde_json::json;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const ROUNDS: usize = 3;
const BATCH: usize = 1000;

/// The words of the command that adds the n-th element.
type Shape = fn(usize) -> Vec<String>;

const SHAPES: [(&str, Shape); 3] = [
    ("strings", |n| vec!["SET".into(), key(n), row_json(n)]),
    ("hash fields", |n| vec!["HSET".into(), key(n / 10), format!("field{}", n % 10), key(n)]),
    ("scored members", |n| {
        vec!["ZADD".into(), "board".into(), (n * 7919 % 100_003).to_string(), key(n)]
    }),
];

pub fn run(bench: &Bench) {
    for (label, count) in [("1,000", 1000), ("1,000,000", 1_000_000)] {
        for (what, shape) in SHAPES {
            compare(bench, &format!("{label} {what}"), &[], |store, redis| {
                let (db, mut reply) = (store.structures(), Reply::new());
                for words in (0..count).map(shape) {
                    db.call(&words.iter().map(String::as_bytes).collect::<Vec<_>>(), &mut reply)
                        .unwrap();
                }
                let server = redis.insert(Redis::start(&bench.directory));
                for start in (0..count).step_by(BATCH) {
                    server.send(&(start..start + BATCH).map(shape).collect::<Vec<_>>());
                }
            });
        }
        compare(bench, &format!("{label} records of a list"), &[], |store, _| {
            let options = ListOptions { id: Some("id".into()), ..ListOptions::default() };
            let mut list = store.lists().create(b"l", &options).unwrap();
            (0..count)
                .for_each(|id| list.push(&from_json(row_json(id).as_bytes()).unwrap()).unwrap());
            list.finish().unwrap();
        });
        compare(bench, &format!("{label} cache entries"), &["--cache"], |store, _| {
            for (key, value) in (0..count).map(|n| (key(n), row_json(n))) {
                let head = Head::string(StringKind::Unlabelled, value.len());
                let value = [head.as_bytes(), value.as_bytes()].concat();
                store.cache().set(key.as_bytes(), &value, Expiry::Never).unwrap();
            }
        });
    }
}

fn nanoseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_nanos() as f64
}

/// `fill` starts a Redis too, if that can hold the same data.
fn compare(bench: &Bench, what: &str, options: &[&str], fill: impl Fn(&Store, &mut Option<Redis>)) {
    let names = ["save", "load", "resize"].map(|action| format!("{action} {what}"));
    if !names.iter().any(|name| bench.wants(name)) {
        return;
    }
    let (store, mut redis) = (bench.fresh_store(), None);
    Store::resize(store.settings(), 1 << 30).unwrap();
    fill(&store, &mut redis);
    let file = format!("{}/snapshot", bench.directory);
    _ = std::fs::remove_file(&file);
    let larder = |arguments: &[&str]| {
        let mut command = Command::new(&bench.larder);
        command.args(["--store", STORE, "--directory", &bench.directory]).args(arguments);
        nanoseconds(|| drop(output_of(&mut command)))
    };
    let count = || {
        let (stats, lists) = (store.stats().unwrap(), store.lists().index().unwrap());
        stats.entries + stats.structure_keys + lists.iter().map(|list| list.records).sum::<u64>()
    };
    let (expected, mut ours, mut theirs) =
        (count(), [const { Vec::new() }; 3], [const { Vec::new() }; 3]);
    for _ in 0..ROUNDS {
        ours[0].push(larder(&[&["save", &file], options].concat()));
        if let Some(server) = &mut redis {
            let keys = server.send(&[vec!["DBSIZE".into()]]);
            theirs[0].push(nanoseconds(|| assert_eq!(server.send(&[vec!["SAVE".into()]]), "+OK")));
            redis = None;
            theirs[1].push(nanoseconds(|| redis = Some(Redis::start(&bench.directory))));
            assert_eq!(redis.as_mut().unwrap().send(&[vec!["DBSIZE".into()]]), keys);
        }
        bench.fresh_store();
        Store::resize(store.settings(), 1 << 30).unwrap();
        ours[1].push(larder(&["load", &file]));
        assert_eq!(count(), expected);
        // A resize carries no cache.
        if options.is_empty() {
            ours[2].push(larder(&["resize", "2G"]));
            assert_eq!(count(), expected);
        }
    }
    _ = std::fs::remove_file(format!("{}/dump.rdb", bench.directory));
    for ((name, ours), theirs) in
        names.iter().zip(ours).zip(theirs).filter(|((_, ours), _)| !ours.is_empty())
    {
        let mut row = json!({ "group": "Snapshots", "name": name, "unit": "ns", "larder": ours });
        if !theirs.is_empty() {
            let version = output_of(Command::new("redis-server").arg("--version"));
            let version = version.split(' ').find_map(|word| word.strip_prefix("v=")).unwrap();
            (row["peer"], row["peer_name"]) = (json!(theirs), json!(format!("Redis {version}")));
            row["target"] = json!(2);
        }
        println!("{row}");
    }
}

struct Redis {
    process: Child,
    connection: BufReader<UnixStream>,
}

impl Redis {
    /// Returns once it has loaded the directory's snapshot. Like Larder's, that is not compressed.
    fn start(directory: &str) -> Self {
        let socket = format!("{directory}/redis.sock");
        let mut command = Command::new("redis-server");
        command.args(["--port", "0", "--unixsocket", &socket, "--dir", directory]);
        let process =
            command.args(["--save", "", "--rdbcompression", "no"]).stdout(Stdio::null()).spawn();
        let (started, pause) = (Instant::now(), || std::thread::sleep(Duration::from_micros(500)));
        let connection = loop {
            match UnixStream::connect(&socket) {
                Ok(stream) => break BufReader::new(stream),
                Err(cause) => assert!(started.elapsed().as_secs() < 30, "{cause}"),
            }
            pause();
        };
        let mut redis = Self { process: process.unwrap(), connection };
        while redis.send(&[vec!["DBSIZE".into()]]).starts_with("-LOADING") {
            pause();
        }
        redis
    }

    /// Answers the last reply. Each must be one line.
    fn send(&mut self, commands: &[Vec<String>]) -> String {
        let mut wire = Vec::new();
        for words in commands {
            write!(wire, "*{}\r\n", words.len()).unwrap();
            words.iter().for_each(|word| write!(wire, "${}\r\n{word}\r\n", word.len()).unwrap());
        }
        self.connection.get_mut().write_all(&wire).unwrap();
        (&mut self.connection).lines().nth(commands.len() - 1).unwrap().unwrap()
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
