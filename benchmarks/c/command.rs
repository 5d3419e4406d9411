//! Whole runs of the `larder` command, from its start to its exit.

use crate::{Bench, STORE, key, output_of, row_csv, row_json};
use larder::Expiry;
use larder::value::Head;
use serde_json::json;
use std::fs::{self, File};
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 3;

pub fn run(bench: &Bench) {
    values(bench);
    keys(bench);
    for (label, count) in [("1,000", 1000), ("1,000,000", 1_000_000)] {
        lists(bench, label, count);
    }
}

fn rows_json(count: usize, separator: &str) -> String {
    (0..count).map(row_json).collect::<Vec<_>>().join(separator)
}

fn values(bench: &Bench) {
    let rows = format!("[{}]\n", rows_json(100_000, ","));
    for (what, value, options) in [
        ("a short string", "hello", &[][..]),
        ("50 MB", &"x".repeat(50 << 20), &[]),
        ("100,000 rows of JSON", &rows, &["--json"]),
    ] {
        let (set, get) = (format!("set {what}"), format!("get {what}"));
        if bench.wants(&set) || bench.wants(&get) {
            bench.fresh_store();
            time(bench, &set, &[&["set", "k"], options].concat(), value, |printed| {
                !printed.contains("false")
            });
            time(bench, &get, &["get", "k"], "", |printed| printed == value);
        }
    }
}

fn keys(bench: &Bench) {
    for (name, count) in [("show 1,000 keys", 1000), ("show 1,000,000 keys", 1_000_000)] {
        if bench.wants(name) {
            let (store, one) = (bench.fresh_store(), Head::integer(1));
            for number in 0..count {
                store.cache().set(key(number).as_bytes(), one.as_bytes(), Expiry::Never).unwrap();
            }
            time(bench, name, &["keys"], "", |printed| {
                printed.lines().map(String::from).eq((0..count).map(key))
            });
        }
    }
}

fn lists(bench: &Bench, label: &str, count: usize) {
    let names = ["import CSV", "import JSON Lines", "import JSON", "query", "print as JSON"]
        .map(|action| format!("{action}, {label} records"));
    if !names.iter().any(|name| bench.wants(name)) {
        return;
    }
    bench.fresh_store();
    let array = format!("[{}]\n", rows_json(count, ","));
    let csv = format!(
        "id,title,group_id,rate,city,open\n{}",
        (0..count).map(row_csv).collect::<String>()
    );
    for (name, file) in names.iter().zip([&csv, &rows_json(count, "\n"), &array]) {
        let import = ["list", "import", "l", "/dev/stdin", "--id", "id"];
        time(bench, name, &import, file, |printed| {
            printed.starts_with(&format!("Imported {label} "))
        });
    }
    let query = [
        "list",
        "query",
        "l",
        "-w",
        "title contains mario",
        "-w",
        "group_id = 10",
        "--order",
        "title",
        "--limit",
        "10",
    ];
    time(bench, &names[3], &query, "", |printed| printed.matches("Mario").count() == 10);
    time(bench, &names[4], &["list", "query", "l", "--json"], "", |printed| printed == array);
}

fn time(
    bench: &Bench,
    name: &str,
    arguments: &[&str],
    input: &str,
    is_right: impl Fn(&str) -> bool,
) {
    let input_path = format!("{}/input", bench.directory);
    fs::write(&input_path, input).unwrap();
    let round = |_| {
        let mut command = Command::new(&bench.larder);
        command.args(["--store", STORE, "--directory", &bench.directory]).args(arguments);
        command.stdin(File::open(&input_path).unwrap());
        let started = Instant::now();
        let (printed, elapsed) = (output_of(&mut command), started.elapsed());
        assert!(is_right(&printed), "{name}");
        elapsed.as_nanos() as f64
    };
    let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    println!(
        "{}",
        json!({ "group": "Command line", "name": name, "unit": "ns", "larder": rounds })
    );
}
