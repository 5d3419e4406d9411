//! Whole runs of the `larder` command, from its start to its exit.

use crate::{Bench, STORE, key, output_of, row_json};
use larder::Expiry;
use larder::value::Head;
use serde_json::json;
use std::fs::{self, File};
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 5;

/// A run's name, its arguments, its standard input, and the number of bytes that it prints.
type Run<'a> = (&'a str, &'a [&'a str], &'a str, usize);

pub fn run(bench: &Bench) {
    let long = "x".repeat(50 << 20);
    let rows = format!("[{}]", (0..100_000).map(row_json).collect::<Vec<_>>().join(","));
    let stored = r#"{"stored":true}"#.len() + 1;
    for (set, get) in [
        (
            ("set a short string", &["set", "k"][..], "hello", 0),
            ("get a short string", &["get", "k"], "", 5),
        ),
        (("set 50 MB", &["set", "k"], &long, 0), ("get 50 MB", &["get", "k"], "", long.len())),
        (
            ("set 100,000 rows of JSON", &["set", "k", "--json"], &rows, stored),
            ("get 100,000 rows of JSON", &["get", "k"], "", rows.len() + 1),
        ),
    ] {
        if bench.wants(set.0) || bench.wants(get.0) {
            bench.fresh_store();
            time(bench, set);
            time(bench, (get.0, get.1, get.2, get.3));
        }
    }
    for (name, count) in [("list 1,000 keys", 1000), ("list 1,000,000 keys", 1_000_000)] {
        if bench.wants(name) {
            let (store, one) = (bench.fresh_store(), Head::integer(1));
            for number in 0..count {
                store.cache().set(key(number).as_bytes(), one.as_bytes(), Expiry::Never).unwrap();
            }
            time(bench, (name, &["keys"], "", count * (key(0).len() + 1)));
        }
    }
}

fn time(bench: &Bench, (name, arguments, input, printed_len): Run) {
    let input_path = format!("{}/input", bench.directory);
    fs::write(&input_path, input).unwrap();
    let round = |_| {
        let mut command = Command::new(&bench.larder);
        command.args(["--store", STORE, "--directory", &bench.directory]).args(arguments);
        command.stdin(File::open(&input_path).unwrap());
        let started = Instant::now();
        assert_eq!(output_of(&mut command).len(), printed_len, "{name}");
        started.elapsed().as_nanos() as f64
    };
    let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    println!(
        "{}",
        json!({ "group": "Command line", "name": name, "unit": "ns", "larder": rounds })
    );
}
