//! A transaction is killed just before each of its writes to shared memory in turn.

use super::{Reply, Transaction};
use crate::os::crash;
use crate::{Settings, Store};
use std::os::unix::fs::FileExt;

const SIZE: usize = 1 << 20;
const READS: [&str; 7] = [
    "dbsize",
    "get text",
    "expiretime text",
    "lrange queue 0 -1",
    "lrange taken 0 -1",
    "hgetall hash",
    "zrange board 0 -1 withscores",
];

/// Runs the lines as one transaction, and gives the replies.
fn exec(store: &Store, lines: &[&str]) -> Vec<u8> {
    let (mut transaction, mut reply, mut wire) = (Transaction::new(), Reply::new(), Vec::new());
    for line in lines {
        transaction
            .queue_call(&Vec::from_iter(line.split_whitespace().map(str::as_bytes)))
            .unwrap();
    }
    assert!(store.structures().exec(&transaction, &mut reply).unwrap());
    reply.write_resp(&mut wire);
    wire
}

fn assert_atomic(work: impl Fn(&Store)) {
    let store =
        Store::temporary(&Settings { size: Some(SIZE as u64), ..Settings::default() }).unwrap();
    let members = String::from_iter((0..70).map(|number| format!(" {number} {number:0>50}")));
    exec(
        &store,
        &[
            &format!("zadd board{members}"),
            &format!("rpush queue{members}"),
            "hset hash a 1",
            "set text old",
        ],
    );
    let (file, mut memory) = (&store.attachment.member().unwrap().region.file, vec![0; SIZE]);
    memory.truncate(store.stats().unwrap().used as usize + (128 << 10));
    file.read_exact_at(&mut memory, 0).unwrap();
    let before = exec(&store, &READS);
    work(&store);
    let (after, mut has_committed) = (exec(&store, &READS), false);
    assert!(before != after);

    for write in 1.. {
        file.write_all_at(&memory, 0).unwrap();
        let was_killed = crash::before_write(write, || work(&store));
        // Whoever undoes it dies too, at some point.
        crash::before_write(1 + write * 37 % 150, || drop(exec(&store, &["ping"])));
        let found = exec(&store, &READS);
        has_committed |= found == after;
        assert!(found == *if has_committed { &after } else { &before }, "write {write}");
        assert_eq!(store.verify().unwrap().problems, [""; 0], "write {write}");
        if !was_killed {
            return assert!(has_committed && write > 100, "only {write} writes");
        }
    }
}

#[test]
fn a_transaction_is_all_or_nothing_at_every_write() {
    let long = format!("set text {} exat 99999999999", "x".repeat(5000));
    let splitting = String::from_iter((0..3).map(|number| format!(" 5 {number:.>50}")));
    let lines = [
        &long,
        "lmove queue taken left left",
        "del hash",
        &format!("zadd board{splitting}"),
        "zpopmax board 3",
    ];
    assert_atomic(|store| drop(exec(store, &lines)));
}

#[test]
fn so_is_one_that_reuses_the_space_of_packed_entries() {
    let outgrowing = format!("hset hash c {}", "x".repeat(240));
    let lines = [
        "lpop queue",
        "lpush queue first",
        "rpop queue",
        "rpush queue last",
        "linsert queue after 9 middle",
        "lset queue 5 longer-than-before",
        "hset hash b 22",
        "hincrby hash b 1",
        "hdel hash a",
        &outgrowing,
    ];
    assert_atomic(|store| drop(exec(store, &lines)));
}

#[test]
fn a_long_removal_is_finished_by_whoever_comes_next() {
    assert_atomic(|store| {
        assert_eq!(
            store.structures().query("zremrangebyrank", &[&"board", &2, &21]).ok(),
            Some(20_u64)
        )
    });
}
