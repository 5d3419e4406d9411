//! The structures, through the public interface.

mod behaviour;
mod differential;
mod formats;
mod generate;
mod memory;
mod model;
mod moving;
mod processes;
#[path = "../support/mod.rs"]
mod support;
mod wire;

use larder::structures::{Reply, Transaction};
use larder::{ErrorKind, Store};
use std::collections::BTreeMap;
use wire::Resp;

/// Runs a command whose arguments have no spaces.
fn try_call(store: &Store, line: &str) -> larder::Result<Resp> {
    let mut reply = Reply::new();
    store.structures().call(&words(line), &mut reply).map(|()| Resp::of(&reply))
}

fn call(store: &Store, line: &str) -> Resp {
    try_call(store, line).unwrap_or_else(|error| panic!("{line:.80}: {error}"))
}

fn words(line: &str) -> Vec<&[u8]> {
    line.split_whitespace().map(str::as_bytes).collect()
}

fn transaction(lines: &[impl AsRef<str>]) -> Transaction {
    let mut transaction = Transaction::new();
    lines.iter().for_each(|line| transaction.queue_call(&words(line.as_ref())).unwrap());
    transaction
}

/// Runs `command` with the arguments that `each` gives for every number, a thousand at a time.
fn fill(
    store: &Store,
    command: &str,
    numbers: std::ops::Range<usize>,
    each: impl Fn(usize) -> String,
) {
    for batch in Vec::from_iter(numbers.map(each)).chunks(1000) {
        call(store, &format!("{command} {}", batch.join(" ")));
    }
}

/// Runs commands until one is refused for want of room, and answers how many were not.
fn fill_up(store: &Store, line: impl Fn(usize) -> String) -> usize {
    let (count, error) =
        (0..).find_map(|number| Some((number, try_call(store, &line(number)).err()?))).unwrap();
    assert_eq!(error.kind(), ErrorKind::Full, "{error}");
    assert!(
        error.to_string().starts_with("OOM ") && error.to_string().contains("`size`"),
        "{error}"
    );
    count
}

fn texts(reply: Resp) -> Vec<String> {
    let text = |item: Resp| String::from_utf8(item.into_bytes()).unwrap();
    reply.into_items().into_iter().map(text).collect()
}

/// Every key with its expiry and its value.
fn contents(mut ask: impl FnMut(&[&[u8]]) -> Resp) -> BTreeMap<Vec<u8>, (bool, Resp)> {
    let keys = ask(&[b"keys", b"*"]).into_items();
    let read = |key: Resp| {
        let key = key.into_bytes();
        let value = match &*ask(&[b"type", &key]).into_bytes() {
            // Sketches that count the same may be packed differently.
            b"string" if ask(&[b"getrange", &key, b"0", b"3"]).into_bytes() == b"HYLL" => {
                ask(&[b"pfcount", &key])
            }
            b"string" => ask(&[b"get", &key]),
            b"list" => ask(&[b"lrange", &key, b"0", b"-1"]),
            b"hash" => ask(&[b"hgetall", &key]).sorted(2),
            b"set" => ask(&[b"smembers", &key]).sorted(1),
            _ => ask(&[b"zrange", &key, b"0", b"-1", b"withscores"]).with_plain_floats(),
        };
        let expires = ask(&[b"ttl", &key]) != Resp::Integer(-1);
        (key, (expires, value))
    };
    keys.into_iter().map(read).collect()
}

fn contents_of(store: &Store) -> BTreeMap<Vec<u8>, (bool, Resp)> {
    let mut reply = Reply::new();
    contents(|argv| store.structures().call(argv, &mut reply).map(|()| Resp::of(&reply)).unwrap())
}
