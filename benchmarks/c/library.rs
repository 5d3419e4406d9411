//! The C library, linked dynamically, against the same calls compiled into a Rust loop.

use crate::{Bench, STORE, key, output_of, row_json};
use larder::value::{self, Encoder, Head, StringKind};
use larder::{Buffer, Encoded, Expiry, Store};
use serde_json::json;
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 21;

struct Row<'a> {
    operation: &'a str,
    /// A power of two.
    keys: usize,
    calls: usize,
    value: &'a str,
}

pub fn run(bench: &Bench) {
    let (short, long, row) = ("x".repeat(100), "x".repeat(10_000), row_json(1));
    let rows = format!("[{}]", (0..100).map(row_json).collect::<Vec<_>>().join(","));
    for (name, operation, keys, calls, value) in [
        ("get an integer", "get_integer", 1024, 1_000_000, "12345"),
        ("get a 100-byte string", "get", 1024, 1_000_000, &short),
        ("get a 100-byte string among 1M keys", "get", 1 << 20, 1 << 18, &short),
        ("get a 10 KB string", "get", 1024, 50_000, &long),
        ("get a row as JSON", "get_json", 1024, 100_000, &row),
        ("get 100 rows as JSON", "get_json", 64, 1000, &rows),
        ("miss", "miss", 1024, 1_000_000, "1"),
        ("set an integer", "set_integer", 1024, 400_000, "1"),
        ("set a 100-byte string", "set", 1024, 400_000, &short),
        ("set a 10 KB string", "set", 1024, 20_000, &long),
        ("set a row from JSON", "set_json", 1024, 40_000, &row),
        ("set 100 rows from JSON", "set_json", 64, 500, &rows),
        ("increment", "increment", 1024, 1_000_000, "1"),
    ] {
        if bench.wants(name) {
            compare(bench, name, &Row { operation, keys, calls, value });
        }
    }
}

fn compare(bench: &Bench, name: &str, row: &Row) {
    let store = bench.fresh_store();
    let json = if matches!(row.operation, "get" | "set") {
        &json!(row.value).to_string()
    } else {
        row.value
    };
    let encoded = value::from_json(json.as_bytes()).unwrap();
    for number in 0..row.keys {
        store.cache().set(key(number).as_bytes(), &encoded, Expiry::Never).unwrap();
    }
    let keys: String = (0..row.keys).map(key).collect();
    let (mut in_rust, mut in_c) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let (rust_ns, sum) = rust_round(&store, row, keys.as_bytes());
        let printed = output_of(Command::new(&bench.loops).args([
            STORE,
            &format!("directory={}", bench.directory),
            row.operation,
            &row.keys.to_string(),
            &row.calls.to_string(),
            row.value,
        ]));
        let (c_ns, c_sum) = printed.split_once(' ').unwrap();
        assert_eq!(c_sum, sum.to_string(), "{name}");
        in_rust.push(rust_ns);
        in_c.push(c_ns.parse::<f64>().unwrap());
    }
    let figures = json!({
        "group": "C library", "name": name, "unit": "ns", "larder": in_c, "peer": in_rust,
        "peer_name": "the engine, from Rust", "target": 0.91,
    });
    println!("{figures}");
}

fn rust_round(store: &Store, row: &Row, keys: &[u8]) -> (f64, i64) {
    let (cache, value, never) = (store.cache(), row.value.as_bytes(), black_box(Expiry::Never));
    let (mut buffer, mut encoder, mut text) = (Buffer::new(), Encoder::new(), Vec::new());
    match row.operation {
        "get_integer" => timed(row, keys, |key, _| cache.get_integer(key).unwrap().unwrap()),
        "get" => timed(row, keys, |key, _| {
            let encoded = cache.get(key, &mut buffer).unwrap().unwrap();
            value::as_string(encoded).unwrap().1.len() as i64
        }),
        "get_json" => timed(row, keys, |key, _| {
            text.clear();
            value::write_json(cache.get(key, &mut buffer).unwrap().unwrap(), &mut text).unwrap();
            text.len() as i64
        }),
        "miss" => timed(row, keys, |key, _| {
            cache.get(&key[..key.len() - 1], &mut buffer).unwrap().is_none().into()
        }),
        "set_integer" => timed(row, keys, |key, call| {
            cache.set(key, Head::integer(call).as_bytes(), never).is_ok().into()
        }),
        "set" => timed(row, keys, |key, _| {
            let head = Head::string(StringKind::Unlabelled, value.len());
            cache.set(key, Encoded { head: head.as_bytes(), tail: value }, never).is_ok().into()
        }),
        "set_json" => timed(row, keys, |key, _| {
            cache.set(key, encoder.encode_json(value).unwrap(), never).is_ok().into()
        }),
        "increment" => {
            timed(row, keys, |key, _| (cache.increment(key, 1, never).unwrap() > 0).into())
        }
        other => panic!("there is no operation {other}"),
    }
}

/// Nanoseconds a call in the second of two passes, and the sum of its results.
#[inline(never)]
fn timed(row: &Row, keys: &[u8], mut call: impl FnMut(&[u8], i64) -> i64) -> (f64, i64) {
    let (key_len, mut outcome) = (keys.len() / row.keys, (0.0, 0));
    for _ in 0..2 {
        let (started, mut sum) = (Instant::now(), 0);
        for number in 0..row.calls {
            sum += call(&keys[(number & (row.keys - 1)) * key_len..][..key_len], number as i64);
        }
        outcome = (started.elapsed().as_nanos() as f64 / row.calls as f64, sum);
    }
    outcome
}
