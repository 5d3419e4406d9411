//! Real processes and threads sharing a store: racing, forking, stopped and killed.

mod support;

use fastrand::Rng;
use larder::value::{Head, StringKind, as_integer};
use larder::{Buffer, Encoded, ErrorKind, Expiry, Fetched, Scan, Settings, Store};
use std::collections::HashSet;
use std::time::Duration;
use support::*;

fn count(store: &Store, key: &str) -> i64 {
    get(store, key).map_or(0, |value| as_integer(&value).unwrap())
}

fn bump(store: &Store, key: &str) -> i64 {
    store.cache().increment(key.as_bytes(), 1, Expiry::Never).unwrap()
}

#[test]
fn a_key_being_overwritten_is_always_there_and_whole() {
    for (len, reads) in [(10, 300_000), (20_000, 30_000), (10 * MB, 40)] {
        let store = temporary(64 * MB);
        let values = [1, 2, 3].map(|filler| checkable(0, filler, len));
        set(&store, "key", &values[0]);
        let writer = Child::spawn(|| {
            loop {
                values.iter().for_each(|value| set(&store, "key", value));
            }
        });
        wait_until("the writer starts", || store.stats().unwrap().writes > 2);
        (0..reads).for_each(|_| assert!(values.contains(&get(&store, "key").unwrap())));
        // A copy that the writer spoils is made again, and is still one hit.
        let (hits, mut buffer) = (store.stats().unwrap().hits, Buffer::new());
        (0..reads).for_each(|_| assert!(store.cache().get(b"key", &mut buffer).unwrap().is_some()));
        assert_eq!(store.stats().unwrap().hits - hits, reads);
        writer.kill();
        assert_nothing_leaked(&store);
    }
}

#[test]
fn a_long_string_is_copied_whole_or_not_at_all() {
    let (store, len) = (temporary(8 * MB), 100_000);
    let write = |filler| {
        let head = Head::string(StringKind::Binary, len);
        store
            .cache()
            .set(b"key", Encoded { head: head.as_bytes(), tail: &vec![filler; len] }, Expiry::Never)
            .unwrap();
    };
    write(1);
    let mut buffer = Buffer::new();
    let Some(Fetched::LongString(string)) = store.cache().fetch(b"key", &mut buffer).unwrap()
    else {
        panic!("a long string is not copied at once");
    };
    let mut destination = Box::new_uninit_slice(string.len());
    assert!(string.copy_to(&mut destination));
    // SAFETY: `copy_to` answered that it filled it.
    assert!(*unsafe { destination.clone().assume_init() } == vec![1; len]);
    write(2);
    assert!(!string.copy_to(&mut destination));
}

#[test]
fn reads_and_scans_miss_nothing_while_the_index_grows() {
    let store = temporary(128 * MB);
    (0..500).for_each(|number| set(&store, format!("fixed{number}"), number.to_string()));
    let writer =
        Child::spawn(|| (0..1_000_000).for_each(|number| set(&store, number.to_string(), "")));
    let (mut scan, mut seen) = (Scan::default(), HashSet::new());
    let mut scan_some = |keys: usize| {
        for _ in 0..keys {
            let Some((key, _)) = scan.next(&store.cache()).unwrap() else { break };
            assert!(seen.insert(key.to_vec()), "a key came twice");
        }
    };
    wait_until("the writer finishes", || {
        for number in (0..500).cycle().take(5000) {
            assert_eq!(
                get(&store, format!("fixed{number}")).unwrap(),
                number.to_string().as_bytes()
            );
        }
        scan_some(300);
        store.stats().unwrap().entries == 1_000_500
    });
    writer.join();
    scan_some(usize::MAX);
    assert_eq!(seen.iter().filter(|key| key.starts_with(b"fixed")).count(), 500);
}

#[test]
fn exactly_one_of_eight_adds_wins_and_no_increment_is_lost() {
    let store = temporary(16 * MB);
    for number in (0..2000).step_by(2) {
        store.cache().set(number.to_string().as_bytes(), &b"expired"[..], Expiry::InMs(1)).unwrap();
    }
    std::thread::sleep(Duration::from_millis(30));
    let race = || {
        bump(&store, "ready");
        wait_until("all are ready", || count(&store, "ready") == 8);
        for number in 0..2000 {
            bump(&store, "tries");
            if store.cache().add(number.to_string().as_bytes(), &b"new"[..], Expiry::Never).unwrap()
            {
                bump(&store, "wins");
            }
        }
    };
    [(); 8].map(|()| Child::spawn(race)).into_iter().for_each(Child::join);
    assert_eq!((count(&store, "wins"), count(&store, "tries")), (2000, 16_000));
}

#[test]
fn a_child_goes_on_after_its_parent_is_killed() {
    let (settings, _directory) = named(4 * MB);
    for store in [temporary(4 * MB), Store::open(&settings).unwrap()] {
        let parent = Child::spawn(|| {
            bump(&store, "parent");
            let child = Child::spawn(|| {
                wait_until("the parent is dead", || {
                    bump(&store, "child") > 0 && count(&store, "killed") == 1
                });
                // The parent's descriptors must not live on in the child.
                assert_eq!(store.processes().unwrap(), 2);
                bump(&store, "survived");
            });
            std::mem::forget(child);
            loop {
                bump(&store, "parent");
            }
        });
        wait_until("both are at work", || {
            count(&store, "child") > 5 && count(&store, "parent") > 5
        });
        parent.kill();
        bump(&store, "killed");
        wait_until("the child has gone on", || count(&store, "survived") == 1);
        assert_clean(&store);
    }
}

/// One random operation on a store that is too small, checking whatever it reads.
fn work(store: &Store, rng: &mut Rng, largest: usize) -> larder::Result<()> {
    let (cache, number) = (store.cache(), rng.u32(..3000));
    let key = number.to_string().into_bytes();
    let len = match rng.u32(..1000) {
        0 => largest,
        1..50 => rng.usize(..100_000),
        _ => rng.usize(..2000),
    };
    match rng.u8(..10) {
        0..4 => {
            cache.set(&key, &checkable(number, rng.u8(..), len), Expiry::InMs(rng.i64(1..5000)))
        }
        4 => cache.delete(&key).map(drop),
        5 => cache.increment(b"counter", 1, Expiry::Never).map(drop),
        _ => cache
            .get(&key, &mut Buffer::new())
            .map(|value| assert!(value.is_none_or(|value| is_whole(number, value)))),
    }
}

#[test]
fn a_thousand_kills_leave_old_or_new_values_and_lose_no_memory() {
    let (store, mut rng) = (temporary(48 * MB), Rng::with_seed(1));
    let values = [1, 2].map(|filler| checkable(0, filler, 10 * MB));
    set(&store, "large", &values[0]);
    for round in 0..1000 {
        let before = store.stats().unwrap().writes;
        let writer = Child::spawn(|| {
            for turn in 0.. {
                set(&store, (turn % 50).to_string(), checkable(turn % 50, turn as u8, 500));
                if round % 10 == 0 {
                    set(&store, "large", &values[turn as usize % 2]);
                }
            }
        });
        wait_until("the writer is at work", || store.stats().unwrap().writes > before);
        std::thread::sleep(Duration::from_micros(
            rng.u64(..if round % 10 == 0 { 4000 } else { 100 }),
        ));
        writer.kill();
        assert!(
            (0..50)
                .all(|key| get(&store, key.to_string()).is_none_or(|value| is_whole(key, &value)))
        );
        assert!(round % 10 != 0 || values.contains(&get(&store, "large").unwrap()));
        set(&store, "survivor", round.to_string());
    }
    assert!(store.stats().unwrap().recoveries > 0, "no kill came under a lock");
    assert_nothing_leaked(&store);
}

#[test]
fn random_kills_and_stops_on_a_full_store_end_clean() {
    let (settings, _directory) = named(8 * MB);
    let store =
        Store::open(&Settings { timeout: Duration::from_millis(20), ..settings.clone() }).unwrap();
    let mut rng = Rng::with_seed(2);
    let spawn = |seed| {
        Child::spawn(|| {
            let mut rng = Rng::with_seed(seed);
            loop {
                let refusal = work(&store, &mut rng, MB).err().map(|error| error.kind());
                assert!(
                    matches!(refusal, None | Some(ErrorKind::Timeout | ErrorKind::Full)),
                    "{refusal:?}"
                );
            }
        })
    };
    let mut workers: Vec<_> = (0..4).map(spawn).collect();
    for round in 4..400 {
        std::thread::sleep(Duration::from_micros(rng.u64(..3000)));
        let victim = workers.swap_remove(rng.usize(..4));
        if rng.bool() {
            victim.stop();
            assert!(
                (0..300)
                    .all(|key| get(&store, key.to_string())
                        .is_none_or(|value| is_whole(key, &value)))
            );
            victim.resume();
            workers.push(victim);
        } else {
            victim.kill();
            workers.push(spawn(round));
        }
    }
    workers.into_iter().for_each(Child::kill);
    assert!(store.stats().unwrap().evictions > 0);
    assert_nothing_leaked(&Store::open(&settings).unwrap());
}

#[test]
fn a_stopped_writer_fails_other_writers_but_not_readers() {
    let store =
        Store::temporary(&Settings { timeout: Duration::from_millis(30), ..settings(MB) }).unwrap();
    set(&store, "key", "old");
    let writer = stopped_writer(&store);
    let error = store.cache().set(b"key", &b"new"[..], Expiry::Never).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Timeout && error.to_string().contains("`timeout`"),
        "{error}"
    );
    assert_eq!(get(&store, "key").unwrap(), b"old");
    writer.kill();
    set(&store, "key", "new");
    assert_clean(&store);
}

#[test]
fn threads_share_a_handle_while_one_of_them_forks() {
    let store = temporary(8 * MB);
    std::thread::scope(|scope| {
        for seed in 0..4 {
            let (store, mut rng) = (&store, Rng::with_seed(seed));
            scope.spawn(move || (0..30_000).for_each(|_| work(store, &mut rng, MB / 2).unwrap()));
        }
        scope.spawn(|| (0..300).for_each(|_| set(&temporary(MB), "opening", "races with forks")));
        for seed in 0..30 {
            let mut rng = Rng::with_seed(seed);
            Child::spawn(|| (0..200).for_each(|_| work(&store, &mut rng, MB / 2).unwrap())).join();
        }
    });
    assert_nothing_leaked(&store);
}

#[test]
fn slots_of_dead_processes_are_used_again() {
    let store = temporary(MB);
    (0..300).for_each(|_| Child::spawn(|| assert!(bump(&store, "visits") > 0)).join());
    assert_eq!((count(&store, "visits"), store.processes().unwrap()), (300, 1));
}

#[test]
fn swaps_lose_no_increment() {
    let store = temporary(4 * MB);
    bump(&store, "n");
    let incrementer = Child::spawn(|| (0..300_000).for_each(|_| assert!(bump(&store, "n") > 0)));
    let swap = |_: &u32| {
        let seen = count(&store, "n");
        store
            .cache()
            .compare_and_swap(
                b"n",
                Head::integer(seen).as_bytes(),
                Head::integer(seen + 1).as_bytes(),
            )
            .unwrap()
    };
    let swapped = (0..300_000).filter(swap).count() as i64;
    incrementer.join();
    assert_eq!(count(&store, "n"), 300_001 + swapped);
}
