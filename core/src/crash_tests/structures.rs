//! Redis's structures, which change in place under an undo log.

use super::{Scene, crowd};
use crate::structures::{Reply, Transaction, Value};
use crate::{Result, Store};

fn words(line: &str) -> Vec<&[u8]> {
    line.split(' ').map(str::as_bytes).collect()
}

fn ask(store: &Store, words: &[&[u8]]) -> Result<Reply> {
    let mut reply = Reply::new();
    store.structures().call(words, &mut reply).map(|()| reply)
}

pub fn call(store: &Store, line: &str) {
    ask(store, &words(line)).unwrap();
}

/// The hash of every key and what it holds. Unlike other reads it takes a lock, and so recovers.
pub fn digest(store: &Store) -> Result<u64> {
    let (keys, mut digest) = (ask(store, &words("KEYS *"))?, 0);
    let Value::Array(keys) = keys.value() else { panic!("KEYS gives an array") };
    for key in keys {
        let Value::Bulk(key) = key else { panic!("a key is a string") };
        let reader = match ask(store, &[b"TYPE", key])?.value() {
            Value::Status("string") => "GET KEY",
            Value::Status("list") => "LRANGE KEY 0 -1",
            Value::Status("hash") => "HGETALL KEY",
            Value::Status("set") => "SMEMBERS KEY",
            _ => "ZRANGE KEY 0 -1 WITHSCORES",
        };
        let mut text = Vec::new();
        for line in [reader, "PEXPIRETIME KEY"] {
            let mut words = words(line);
            words[1] = key;
            ask(store, &words)?.write_resp(&mut text);
        }
        // The order of members follows each store's own hash.
        let mut lines: Vec<_> = text.split(|&byte| byte == b'\n').collect();
        if reader.ends_with("KEY") {
            lines.sort_unstable();
        }
        digest ^= rapidhash::v3::rapidhash_v3(&[key, &lines.concat()].concat());
    }
    Ok(digest)
}

fn numbered(command: &str, count: usize, words: impl Fn(usize) -> String) -> String {
    (0..count).fold(command.into(), |line, number| line + " " + &words(number))
}

pub fn populate(store: &Store, text: &str) {
    call(store, &format!("SET text {text}"));
    call(store, &numbered("RPUSH list", 200, |n| format!("element{n}")));
    call(store, &numbered("HSET hash", 100, |n| format!("field{n} {n}")));
    call(store, &numbered("SADD set", 10, |n| format!("member{n}")));
    call(store, &numbered("ZADD board", 200, |n| format!("{n} member{n}")));
}

fn sweep(lines: &[&str]) {
    let scene = Scene::new(|store| populate(store, "old"));
    for line in lines {
        scene.sweep(&line[..line.len().min(30)], |store| call(store, line));
    }
}

#[test]
fn strings_and_keys() {
    let long = format!("APPEND text {}", "x".repeat(9000));
    sweep(&["SET text new", "INCR count", &long, "SETBIT text 40000 1", "PFADD visitors a b"]);
    sweep(&[
        "PEXPIREAT set 4000000000000",
        "RENAME set hash",
        "COPY list copy",
        "DEL board",
        "FLUSHALL",
    ]);
}

#[test]
fn collections() {
    let many = numbered("ZADD board", 60, |n| format!("7.5 new{n}"));
    sweep(&[
        "LPUSH list a",
        "LMOVE list other RIGHT LEFT",
        "LTRIM list 90 99",
        "HINCRBY hash field1 5",
    ]);
    sweep(&[
        "SMOVE set other member1",
        "ZINCRBY board 500 member3",
        &many,
        "ZREMRANGEBYRANK board 5 200",
    ]);
}

#[test]
fn transactions() {
    let (scene, mut transaction) = (Scene::new(|store| populate(store, "old")), Transaction::new());
    for line in ["SET text new", "DEL hash", "INCR list", "ZADD board 1 new", "LPOP list"] {
        transaction.queue_call(&words(line)).unwrap();
    }
    let exec =
        |store: &Store| assert!(store.structures().exec(&transaction, &mut Reply::new()).unwrap());
    scene.assert_notices_disorder(exec);
    scene.sweep("a transaction", exec);
}

#[test]
fn in_a_full_store() {
    let scene = Scene::new(crowd);
    scene.sweep("a structure that evicts entries", |store| call(store, "SETRANGE text 30000 x"));
}

#[test]
fn undoing() {
    let (scene, change) = (
        Scene::new(|store| populate(store, "old")),
        numbered("HSET hash", 50, |n| format!("new{n} v")),
    );
    assert!(crate::os::crash::before_write(150, || call(&scene.store, &change)));
    scene.sweep("undoing a dead process's command", |store| call(store, "DBSIZE"));
}
