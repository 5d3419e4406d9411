//! Packed lists and hashes, and trees that are built whole when a store is loaded or resized.

use crate::support::*;
use crate::{call, contents_of, fill, texts, transaction};
use larder::structures::Reply;
use larder::{ErrorKind, SaveOptions, Store};

/// Runs the lines in a transaction that then finds the store full, and again one by one.
fn undo_and_redo(store: &Store, lines: &[String]) {
    let doomed = transaction(&[lines, &["setbit vast 4000000000 1".into()]].concat());
    let error = store.structures().exec(&doomed, &mut Reply::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Full);
    lines.iter().for_each(|line| drop(call(store, line)));
}

/// Changes the model at either end or within, and answers the command that does the same.
fn edit_list(list: &mut Vec<String>, new: String, roll: u8, at: usize) -> String {
    match roll {
        0 | 1 => {
            list.insert(if roll == 0 { 0 } else { list.len() }, new.clone());
            format!("{}push l {new}", ["l", "r"][usize::from(roll)])
        }
        2 => {
            list.insert(at, new.clone());
            format!("linsert l before {} {new}", list[at + 1])
        }
        3 => {
            list[at].clone_from(&new);
            format!("lset l {at} {new}")
        }
        4 => format!("lrem l -1 {}", list.remove(at)),
        5 => list.drain(..1).map(|_| "lpop l").collect(),
        _ => list.pop().map(|_| "rpop l".into()).unwrap(),
    }
}

#[test]
fn a_list_agrees_with_a_model_wherever_it_is_edited() {
    for (seed, widths) in [&[1][..], &[1, 9, 30], &[1, 254, 255]].into_iter().enumerate() {
        let (store, mut random) = (temporary(8 * MB), fastrand::Rng::with_seed(seed as u64));
        let (mut list, mut made) = (Vec::new(), 0);
        for round in 0..400 {
            // Each round has two favourite edits, and the list grows and shrinks in tides.
            let rolls = [(); 2].map(|()| random.u8(if round % 200 < 120 { 0..4 } else { 3..7 }));
            let mut lines = Vec::new();
            for _ in 0..random.usize(1..60) {
                let (width, at) =
                    (random.choice(widths).unwrap(), random.usize(..list.len().max(1)));
                let roll = if list.is_empty() { 0 } else { random.choice(rolls).unwrap() };
                lines.push(edit_list(&mut list, format!("{made:0>width$}"), roll, at));
                made += 1;
            }
            lines.push(format!("{} l", ["lpop", "rpop"][round % 2]));
            if !list.is_empty() {
                list.remove(if round % 2 == 0 { 0 } else { list.len() - 1 });
            }
            undo_and_redo(&store, &lines);
            assert_eq!(texts(call(&store, "lrange l 0 -1")), list, "seed {seed}, round {round}");
        }
        assert_clean(&store);
        list.reverse();
        assert_eq!(texts(call(&store, "rpop l 1000000")), list);
        assert_nothing_leaked(&store);
    }
}

#[test]
fn a_hash_keeps_its_fields_and_their_order_as_it_outgrows_its_record() {
    let (store, mut random) = (temporary(4 * MB), fastrand::Rng::with_seed(0));
    for key in 0..300 {
        let (mut fields, widest) = (Vec::<[String; 2]>::new(), [3, 25, 80, 260][key % 4]);
        for _ in 0..40 {
            let name = format!("f{}", random.u8(..10));
            let (value, old) =
                ("7".repeat(random.usize(1..widest)), fields.iter().position(|it| it[0] == name));
            let line = format!("hset {key} {name} {value}");
            let line = match old {
                Some(old) if random.bool() => format!("hdel {key} {}", fields.remove(old)[0]),
                Some(old) => {
                    fields[old][1] = value;
                    line
                }
                None => {
                    fields.push([name, value]);
                    line
                }
            };
            undo_and_redo(&store, &[line]);
            assert_eq!(texts(call(&store, &format!("hgetall {key}"))), fields.as_flattened());
        }
    }
    assert_clean(&store);
    call(&store, "flushall");
    assert_nothing_leaked(&store);
}

#[test]
fn short_elements_and_small_hashes_take_little_more_than_their_bytes() {
    let bytes_each = |line: fn(usize) -> String| {
        let store = temporary(32 * MB);
        (0..50_000).for_each(|number| drop(call(&store, &line(number))));
        store.stats().unwrap().structure_bytes as f64 / 50_000.0
    };
    for push in [|n| format!("rpush l {n:08}"), |n| format!("lpush l {n:08}")] {
        assert!(bytes_each(push) < 11.0, "{}", bytes_each(push));
    }
    assert!(bytes_each(|n| format!("hset {n:08} id {n} name Ann city Rome rate 4")) < 125.0);
}

/// Every type at the sizes where it is kept differently, under names that start with `prefix`.
fn fill_with_every_shape(store: &Store, prefix: &str) {
    for (len, width) in [(1, 1), (4, 9), (20, 9), (128, 3), (129, 3), (40, 300), (9000, 40)] {
        let key = |kind| format!("{prefix}{kind}{len}");
        let word = |number: usize| format!("{:0>width$}", number * 7919 % 10_007);
        fill(store, &format!("rpush {}", key("list")), 0..len, word);
        fill(store, &format!("sadd {}", key("set")), 0..len, word);
        fill(store, &format!("hset {}", key("hash")), 0..len, |n| format!("{} {n}", word(n)));
        fill(store, &format!("zadd {}", key("zset")), 0..len, |n| format!("{} {}", n % 9, word(n)));
        call(store, &format!("set {} {}", key("text"), "x".repeat(len * width)));
    }
    for number in 0..3000 {
        call(store, &format!("set {prefix}{number:0>260} {number} ex {}", 9000 + number % 50));
    }
}

#[test]
fn a_loaded_store_is_like_its_source_whatever_it_held_before() {
    let (source, mut file) = (temporary(16 * MB), Vec::new());
    fill_with_every_shape(&source, "a");
    source.save(&mut file, SaveOptions::default()).unwrap();
    let (settings, _directory) = named(32 * MB);
    let store = Store::open(&settings).unwrap();
    fill_with_every_shape(&store, "b");
    call(&store, "set alist4 replaced");
    Store::load(&settings, &mut &file[..]).unwrap();
    assert_clean(&store);

    fill_with_every_shape(&source, "b");
    assert!(contents_of(&store) == contents_of(&source));
    for line in ["hgetall ahash4", "hgetall ahash128", "hgetall bhash20", "zrank azset9000 0"] {
        assert_eq!(call(&store, line), call(&source, line), "{line}");
    }
    call(&store, "flushall");
    assert_nothing_leaked(&store);
}
