//! Full stores, memory that is given back, and damage.

use crate::generate::Generator;
use crate::support::*;
use crate::wire::Resp;
use crate::{call, contents_of, fill, fill_up, transaction, try_call};
use larder::structures::{Command, Reply};
use larder::{ErrorKind, SaveOptions, Settings, Store};
use std::os::unix::fs::FileExt;
use std::time::Duration;

fn share(store: &Store) -> f64 {
    let stats = store.stats().unwrap();
    stats.structure_bytes as f64 / stats.size as f64
}

#[test]
fn a_full_store_refuses_the_write_and_drops_no_member() {
    let store = temporary(4 * MB);
    (0..4000).for_each(|number| set(&store, number.to_string(), [1; 1000]));
    let added = fill_up(&store, |number| format!("zadd z {number} a{number} -{number} b{number}"));
    let db = store.structures();
    assert_eq!(
        db.zcard("z").unwrap() as usize,
        added * 2,
        "the refused command added one of its two"
    );
    assert!(
        (0..added)
            .all(|number| db.zscore("z", format!("a{number}")).unwrap() == Some(number as f64))
    );
    assert!((0.66..=0.70).contains(&share(&store)), "{}", share(&store));
    assert_eq!(store.stats().unwrap().kept_bytes, store.stats().unwrap().structure_bytes);

    // The cache gave way, goes on in what is left, and takes nothing back.
    (0..4000).for_each(|number| set(&store, number.to_string(), [2; 1000]));
    assert!(get(&store, "3999").is_some());
    let before = contents_of(&store);
    let too_much = transaction(&["zpopmin z", "del z", &format!("set big {}", "x".repeat(MB))]);
    assert_eq!(db.exec(&too_much, &mut Reply::new()).unwrap_err().kind(), ErrorKind::Full);
    assert!(contents_of(&store) == before);
    assert_clean(&store);
}

#[test]
fn a_string_that_cannot_fit_evicts_nothing() {
    let store = temporary(4 * MB);
    (0..3000).for_each(|number| set(&store, number.to_string(), [1; 1000]));
    call(&store, "set text short");
    let (before, vast) = (store.stats().unwrap().entries, "x".repeat(3 * MB));
    for line in [
        "setbit bits 4000000000 1".into(),
        "setrange text 500000000 x".into(),
        format!("set text {vast}"),
        format!("rpush list {vast}"),
    ] {
        assert_eq!(try_call(&store, &line).unwrap_err().kind(), ErrorKind::Full);
        assert_eq!(store.stats().unwrap().entries, before, "{line:.20}");
    }
}

#[test]
fn a_long_string_fits_in_the_gaps_of_a_full_store() {
    let store = temporary(2 * MB);
    let count = fill_up(&store, |number| format!("set {number} {number:0>2000}"));
    // One of the two in each page, and a few whole pages for the string's directory.
    let mut gone = (0..10).chain((10..count).step_by(2));
    assert!(gone.all(|number| store.structures().del(number).unwrap()));
    store.structures().set("long", vec![7; count / 3 * 2000]).unwrap();
}

#[test]
fn a_full_queue_can_be_drained_through_another() {
    let store = temporary(MB);
    let (db, pushed) =
        (store.structures(), fill_up(&store, |number| format!("rpush queue {number:0>100}")));
    for number in 0..pushed as u64 {
        let job: String = db.blmove("queue", "working", "left", "right", 0.0).unwrap().unwrap();
        assert_eq!(job.parse(), Ok(number));
        assert!(db.expire("working", 1000).unwrap() && db.lrem("working", 1, job).unwrap() == 1);
    }
    assert!(share(&store) < 0.05, "{}", share(&store));
    assert_nothing_leaked(&store);
}

#[test]
fn a_full_store_can_be_loaded_and_survives_an_unlink() {
    let (settings, _directory) = named(2 * MB);
    let store = Store::open(&settings).unwrap();
    let count = fill_up(&store, |number| format!("sadd k{} {number:0>30}", number % 3));
    // Moves take it past its share.
    fill_up(&store, |number| format!("smove k0 moved{number} {:0>30}", number * 3));
    let (expected, mut file) = (contents_of(&store), Vec::new());
    assert!(count > 10_000 && share(&store) > 0.70, "{}", share(&store));

    store.save(&mut file, SaveOptions::default()).unwrap();
    let (elsewhere, _other_directory) = named(2 * MB);
    let copy = Store::open(&elsewhere).unwrap();
    Store::load(&elsewhere, &mut &file[..]).unwrap();
    assert!(contents_of(&copy) == expected);

    std::fs::remove_file(store.path().unwrap()).unwrap();
    wait_until("it has a successor", || {
        store.structures().dbsize().is_ok() && store.path().unwrap().exists()
    });
    assert!(contents_of(&store) == expected);
}

#[test]
fn removing_any_amount_needs_no_room() {
    type Filler = fn(usize) -> String;
    let sorted: Filler = |number| format!("zadd k {} {number}", number % 1000);
    let list: Filler = |number| format!("rpush k {number:0>40} {number:0>300}");
    let cases: [(Filler, &str); 8] = [
        (sorted, "del k"),
        (sorted, "zremrangebyscore k 1 +inf"),
        (sorted, "zpopmax k 1000000"),
        (list, "ltrim k 500 510"),
        (list, "pexpire k -1"),
        (|number| format!("hset k {number} {number:0>500}"), "set k small"),
        (|number| format!("append k {number:0>9000}"), "unlink k"),
        (|number| format!("sadd k{number} a b {number:0>300}"), "flushdb"),
    ];
    for (filler, removal) in cases {
        let store = temporary(2 * MB);
        fill_up(&store, filler);
        call(&store, removal);
        assert!(share(&store) < 0.08, "{removal} left {}", share(&store));
        assert_clean(&store);
        call(&store, "flushall");
        assert_nothing_leaked(&store);
    }
}

#[test]
fn fields_can_be_removed_from_small_hashes_in_a_full_store() {
    let store = temporary(2 * MB);
    let count = fill_up(&store, |number| format!("hset {number} a 1 b {number:0>100}"));
    let before = share(&store);
    assert!((0..count).all(|number| call(&store, &format!("hdel {number} a")) == Resp::Integer(1)));
    assert_eq!(share(&store), before);
    assert_clean(&store);
}

#[test]
fn a_stored_result_may_take_all_the_room_that_is_left() {
    let store = temporary(8 * MB);
    for batch in 0.. {
        fill(&store, "zadd a", batch * 500..batch * 500 + 500, |number| {
            format!("{} m{number}", number * 7919 % 10_007)
        });
        if share(&store) > 0.32 {
            break;
        }
    }
    assert_eq!(call(&store, "zunionstore b 1 a"), call(&store, "zcard a"));
    assert_eq!(call(&store, "zrange b 0 -1 withscores"), call(&store, "zrange a 0 -1 withscores"));
    assert_eq!(try_call(&store, "zunionstore c 2 a b").unwrap_err().kind(), ErrorKind::Full);
    assert_eq!(call(&store, "exists c"), Resp::Integer(0));
    assert_clean(&store);
}

#[test]
fn expired_keys_go_before_a_write_is_refused() {
    let store = temporary(8 * MB);
    let (db, value) = (store.structures(), "v".repeat(2000));
    let count = fill_up(&store, |number| format!("set {number} {value} ex 1000"));
    // In few calls, since each removes some.
    for lines in Vec::from_iter((1..count).map(|number| format!("pexpire {number} 1"))).chunks(500)
    {
        assert!(db.exec(&transaction(lines), &mut Reply::new()).unwrap());
    }
    std::thread::sleep(Duration::from_millis(30));
    db.set("small", vec![7; 100_000]).unwrap();
    assert!(store.stats().unwrap().structure_keys as usize > count / 2, "it freed all at once");
    db.set("big", vec![7; 5 * MB]).unwrap();
    assert_eq!(db.dbsize().unwrap(), 3);
}

#[test]
fn damaged_bytes_are_survived_and_repaired() {
    let exercise = |store: &Store, generator: &mut Generator, steps| {
        let mut reply = Reply::new();
        let mut is_damaged = |argv: Vec<Vec<u8>>| {
            let argv = Vec::from_iter(argv.iter().map(Vec::as_slice));
            let is_slow = Command::find(argv[0]).is_some_and(Command::is_blocking);
            !is_slow
                && store
                    .structures()
                    .call(&argv, &mut reply)
                    .is_err_and(|error| error.kind() == ErrorKind::Damaged)
        };
        (0..steps).filter(|_| is_damaged(generator.command())).count()
    };
    let mut noticed = 0;
    for seed in 0..150 {
        let (settings, _directory) = named(2 * MB);
        let store =
            Store::open(&Settings { timeout: Duration::from_millis(2), ..settings }).unwrap();
        let mut generator = Generator::new(seed, 400);
        assert_eq!(exercise(&store, &mut generator, 400), 0);

        let file = std::fs::OpenOptions::new().write(true).open(store.path().unwrap()).unwrap();
        let (end, random) = (store.stats().unwrap().used, &mut generator.random);
        for _ in 0..random.u32(1..60) {
            let bytes =
                [random.u64(..), random.u64(..256), u64::MAX, 0][random.usize(..4)].to_le_bytes();
            // The header, and the starts of pages, say the most.
            let page = if random.u8(..8) == 0 { 0 } else { random.u64(..end) & !4095 };
            let reach = if page == 0 || random.bool() { 4088 } else { 200 };
            let offset = random.u64(if page == 0 { 256 } else { 0 }..reach);
            file.write_all_at(&bytes[..random.usize(1..=8)], page + offset).unwrap();
        }
        exercise(&store, &mut generator, 400);
        noticed += usize::from(
            store.verify().unwrap().problems.iter().any(|problem| problem.contains("structures")),
        );
        assert_clean(&store);
        assert_eq!(exercise(&store, &mut generator, 200), 0, "seed {seed}");
    }
    assert!(noticed > 50, "only {noticed} stores showed damage");
}

#[test]
fn any_bit_of_a_leafs_header_is_harmless_or_repaired() {
    let (settings, _directory) = named(MB);
    let store = Store::open(&settings).unwrap();
    let path = store.path().unwrap();
    let file = std::fs::OpenOptions::new().write(true).open(path).unwrap();
    // Both leaves take a block of 48 bytes, at whose end the element lies.
    for (write, width, read) in [("zadd k 1", 8, "zcount k 0 1"), ("rpush k", 18, "lrange k 0 -1")]
    {
        for bit in 0..11 * 8 {
            let element = format!("{:#>width$}", format!("{width}:{bit}"));
            call(&store, &format!("{write} {element}"));
            let bytes = std::fs::read(path).unwrap();
            let is_end = |&end: &usize| bytes[..end].ends_with(element.as_bytes());
            let at = (0..bytes.len()).step_by(16).find(is_end).unwrap() - 48 + bit / 8;
            file.write_all_at(&[bytes[at] ^ 1 << (bit % 8)], at as u64).unwrap();
            store.verify().unwrap();
            assert!(try_call(&store, read).is_ok(), "{read}, bit {bit}");
            call(&store, "del k");
            assert_clean(&store);
        }
    }
}

#[test]
fn a_repair_keeps_the_sound_keys() {
    let (settings, _directory) = named(2 * MB);
    let store = Store::open(&settings).unwrap();
    call(&store, "sadd spoiled the-only-member");
    call(&store, "zadd sound 1 a 2 b");
    // These take several times the store's size while they are outside it.
    fill(&store, "rpush tiny", 0..500_000, |_| "1".into());
    let (mut expected, path) = (contents_of(&store), store.path().unwrap());
    expected.remove(&b"spoiled"[..]);
    let bytes = std::fs::read(path).unwrap();
    let offset = bytes.windows(15).position(|window| window == b"the-only-member").unwrap();
    std::fs::OpenOptions::new()
        .write(true)
        .open(path)
        .unwrap()
        .write_all_at(b"x", offset as u64)
        .unwrap();
    assert_eq!(
        store.verify().unwrap().problems,
        ["the structures were damaged, and were rebuilt with 2 of their 3 keys"]
    );
    assert!(contents_of(&store) == expected);
}

#[test]
fn a_list_that_damage_makes_larger_than_its_store_is_not_copied() {
    let (settings, _directory) = named(MB);
    let store = Store::open(&settings).unwrap();
    call(&store, &format!("rpush list {}", "x".repeat(400_001)));
    fill(&store, "rpush list", 0..100, |_| "y".repeat(300));
    // A reference ends with its length, and the later elements lie before the first.
    let (path, ends) = (store.path().unwrap(), [300_u32, 400_001].map(u32::to_le_bytes));
    let bytes = std::fs::read(path).unwrap();
    let at = bytes.windows(12).position(|it| it[..4] == ends[0] && it[8..] == ends[1]).unwrap() + 4;
    let file = std::fs::OpenOptions::new().write(true).open(path).unwrap();
    file.write_all_at(&bytes[at..at + 8].repeat(100), at as u64 - 800).unwrap();
    let saved = store.save(&mut std::io::sink(), SaveOptions::default());
    assert_eq!(saved.unwrap_err().kind(), ErrorKind::Damaged);
}
