//! One computes; the others wait, take the stale value, or take over.

mod support;

use larder::value::as_integer;
use larder::{
    Attempt, Begin, Buffer, Entry, ErrorKind, Expiry, Frame, Lease, Next, Owner, Recipe,
    Remembering, Settings, Store, Tracking, WriteOptions,
};
use std::time::Duration;
use support::*;

/// The lease, or else the value that made it needless.
fn settle(mut attempt: Attempt) -> Result<Lease, Vec<u8>> {
    loop {
        match attempt.begin(&mut Buffer::new()).unwrap() {
            Begin::Hit(entry) | Begin::Stale(entry) => return Err(entry.value.to_vec()),
            Begin::Yours(lease) => return Ok(lease),
            Begin::Wait => attempt.wait(),
        }
    }
}

fn lease(store: &Store, key: &str) -> Lease {
    settle(store.cache().attempt(key.as_bytes(), Owner::unique())).ok().unwrap()
}

fn commit(lease: Lease, value: &str) -> bool {
    lease.commit(value.as_bytes(), Expiry::Never).unwrap()
}

fn remember(store: &Store, key: &str, recipe: Recipe) -> Remembering {
    store.cache().remember(key.as_bytes(), Owner::unique(), recipe, false)
}

fn compute(mut call: Remembering, value: &[u8]) -> larder::Result<bool> {
    assert!(matches!(call.step(&mut Buffer::new()), Ok(Next::Compute)));
    call.commit(value.into(), Expiry::Never, None)
}

fn must_wait(store: &Store, key: &str) -> bool {
    matches!(
        store.cache().attempt(key.as_bytes(), Owner::unique()).begin(&mut Buffer::new()).unwrap(),
        Begin::Wait
    )
}

/// A `wait` that no test reaches, so that only the mechanism under test can end one.
fn patient() -> Store {
    Store::temporary(&Settings { wait: Duration::from_secs(3600), ..settings(4 * MB) }).unwrap()
}

#[test]
fn when_the_computer_is_killed_one_waiter_takes_over() {
    let store = patient();
    let bump = |key: &[u8]| store.cache().increment(key, 1, Expiry::Never).unwrap();
    let first = Child::spawn(|| {
        let _lease = lease(&store, "key");
        bump(b"computations");
        std::thread::sleep(Duration::from_secs(600));
    });
    wait_until("the first is computing", || get(&store, "computations").is_some());
    let waiters = [(); 15].map(|()| {
        Child::spawn(|| {
            bump(b"waiting");
            match settle(store.cache().attempt(b"key", Owner::unique())) {
                Ok(lease) => assert!(bump(b"computations") == 2 && commit(lease, "value")),
                Err(value) => assert_eq!(value, b"value"),
            }
        })
    });
    wait_until("all are waiting", || {
        get(&store, "waiting").and_then(|value| as_integer(&value)) == Some(15)
    });
    set(&store, "another key", "is not held up");
    first.kill();
    waiters.into_iter().for_each(Child::join);
    assert_eq!(bump(b"computations"), 3);
    assert_nothing_leaked(&store);
}

#[test]
fn a_cycle_of_waits_is_broken() {
    for keys in [&["a", "b"][..], &["a", "b", "c"]] {
        let store = patient();
        let nest = |position: usize| {
            let (owner, attempt) = (Owner::unique(), |key: &str, owner| {
                settle(store.cache().attempt(key.as_bytes(), owner))
            });
            let outer = attempt(keys[position], owner).ok().unwrap();
            store.cache().increment(b"holding", 1, Expiry::Never).unwrap();
            wait_until("each holds one", || {
                get(&store, "holding").and_then(|value| as_integer(&value))
                    == Some(keys.len() as i64)
            });
            attempt(keys[(position + 1) % keys.len()], owner)
                .map(|inner| commit(inner, "inner"))
                .ok();
            commit(outer, "outer");
        };
        (0..keys.len())
            .map(|position| Child::spawn(|| nest(position)))
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(Child::join);
        assert!(keys.iter().all(|key| get(&store, key).is_some()));
        assert_nothing_leaked(&store);
    }
}

#[test]
fn a_slow_computer_is_replaced_after_wait_and_its_value_serves_until_the_successors() {
    let store =
        Store::temporary(&Settings { wait: Duration::from_millis(40), ..settings(MB) }).unwrap();
    let [slow, slower, successor] = [(); 3].map(|()| lease(&store, "key"));
    assert!(commit(slow, "slow") && get(&store, "key").unwrap() == b"slow");
    assert_eq!((commit(successor, "successor"), commit(slower, "slower")), (true, false));
    assert_eq!(get(&store, "key").unwrap(), b"successor");

    let before_deletion = lease(&store, "other");
    store.cache().delete(b"other").unwrap();
    let _after_deletion = [(); 2].map(|()| lease(&store, "other"));
    assert!(!commit(before_deletion, "outdated"));
}

#[test]
fn a_write_or_deletion_during_a_computation_wins() {
    let store = patient();
    let changes: [&dyn Fn(); 5] = [
        &|| assert!(!store.cache().delete(b"key").unwrap()),
        &|| assert_eq!(store.cache().clear().unwrap(), 0),
        &|| assert_eq!(store.cache().delete_prefix(b"k").unwrap(), 0),
        &|| set(&store, "key", "written"),
        &|| assert_eq!(store.cache().increment(b"key", 1, Expiry::Never).unwrap(), 1),
    ];
    for change in changes {
        let lease = lease(&store, "key");
        change();
        assert!(
            !commit(lease, "computed")
                && get(&store, "key").is_none_or(|value| value != b"computed")
        );
        store.cache().delete(b"key").unwrap();
    }
}

#[test]
fn a_lease_is_reentrant_and_survives_a_flood_and_a_forked_child() {
    let (store, owner) = (patient(), Owner::unique());
    let mut outer = settle(store.cache().attempt(b"key", owner)).ok();
    drop(settle(store.cache().attempt(b"key", owner)).ok().unwrap());
    (0..20_000).for_each(|number| set(&store, number.to_string(), [0; 1000]));
    Child::spawn(|| drop(outer.take())).join();
    assert!(must_wait(&store, "key"));
    drop(outer);
    assert!(!must_wait(&store, "key"));
}

#[test]
fn others_take_an_expired_value_but_never_a_deleted_one() {
    let (store, now_ms) = (patient(), 10_000_000_000_000);
    let options = WriteOptions { stale_ms: 1000, ..Expiry::InMs(10).into() };
    store.cache().at(now_ms).set(b"key", &b"old"[..], options).unwrap();
    let attempt = |later_ms| {
        store.cache().at(now_ms + later_ms).attempt(b"key", Owner::unique()).accept_stale(1000)
    };
    let computing = settle(attempt(500)).ok().unwrap();
    assert_eq!(settle(attempt(500)).err().unwrap(), b"old");
    assert!(matches!(attempt(1010).begin(&mut Buffer::new()).unwrap(), Begin::Wait));
    store.cache().delete(b"key").unwrap();
    assert!(settle(attempt(500)).is_ok() && !commit(computing, "new"));
}

#[test]
fn what_is_made_from_a_value_that_was_not_stored_does_not_outlive_its_key() {
    let cases = [(2 * MB, Expiry::Never), (1, Expiry::InMs(0))];
    for ((len, expiry), is_outrun) in cases.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let store = temporary(MB);
        let (outer, cache) = (Frame::open(&store, Tracking::Reads, None).unwrap(), store.cache());
        let recipe = Recipe { forgives_faults: true, ..Recipe::default() };
        let mut inner =
            cache.within(Some(&outer)).remember(b"report", Owner::unique(), recipe, false);
        assert!(matches!(inner.step(&mut Buffer::new()), Ok(Next::Compute)));
        if is_outrun {
            cache.delete(b"report").unwrap();
        }
        inner.commit((&vec![0; len]).into(), expiry, None).unwrap();
        let options = WriteOptions { computed_in: Some(&outer), ..WriteOptions::default() };
        cache.set(b"summary", &b"v"[..], options).unwrap();
        set(&store, "report", "new");
        assert_eq!(get(&store, "summary"), None, "{len} bytes, outrun: {is_outrun}");
    }
}

#[test]
fn a_fallback_for_a_failed_computation_lasts_until_its_key_has_a_value() {
    for is_outrun in [false, true] {
        let store = temporary(MB);
        let (outer, cache) = (Frame::open(&store, Tracking::Reads, None).unwrap(), store.cache());
        let mut inner = cache.within(Some(&outer)).remember(
            b"price",
            Owner::unique(),
            Recipe::default(),
            false,
        );
        assert!(matches!(inner.step(&mut Buffer::new()), Ok(Next::Compute)));
        if is_outrun {
            set(&store, "price", "7");
        }
        drop(inner);
        let options = WriteOptions { computed_in: Some(&outer), ..WriteOptions::default() };
        cache.set(b"page", &b"no price"[..], options).unwrap();
        assert_eq!(get(&store, "page").is_none(), is_outrun);
        set(&store, "price", "8");
        assert_eq!(get(&store, "page"), None);
    }
}

#[test]
fn a_refused_hit_is_computed_again() {
    let store = patient();
    set(&store, "key", "unreadable");
    let mut call = remember(&store, "key", Recipe::default());
    assert!(matches!(
        call.step(&mut Buffer::new()),
        Ok(Next::Read(Entry { value: b"unreadable", .. }))
    ));
    assert!(compute(call, b"readable").unwrap());
    assert_eq!(get(&store, "key").unwrap(), b"readable");
}

#[test]
fn a_value_that_arrives_after_the_callers_own_miss_is_read() {
    let store = patient();
    set(&store, "key", "arrived");
    let mut call = store.cache().remember(b"key", Owner::unique(), Recipe::default(), true);
    assert!(matches!(
        call.step(&mut Buffer::new()),
        Ok(Next::Read(Entry { value: b"arrived", .. }))
    ));
}

#[test]
fn a_lease_taken_after_a_miss_keeps_others_waiting_and_yields_to_a_write() {
    let store = patient();
    for number in 0..2000 {
        let (key, is_written) = (number.to_string(), number % 2 == 0);
        let mut call =
            store.cache().remember(key.as_bytes(), Owner::unique(), Recipe::default(), true);
        assert!(
            matches!(call.step(&mut Buffer::new()), Ok(Next::Compute)) && must_wait(&store, &key)
        );
        if is_written {
            set(&store, &key, "written");
        }
        assert_eq!(compute(call, b"computed").unwrap(), !is_written);
    }
    assert_nothing_leaked(&store);
}

#[test]
fn a_stopped_writer_keeps_nobody_from_computing_and_no_lease_from_ending() {
    let hasty = Settings { timeout: Duration::from_millis(20), ..settings(MB) };
    let store = Store::temporary(&Settings { wait: Duration::from_secs(3600), ..hasty }).unwrap();
    let abandoned = lease(&store, "abandoned");
    let writer = stopped_writer(&store);

    let [strict, forgiving] = [false, true].map(|forgives_faults| {
        compute(remember(&store, "key", Recipe { forgives_faults, ..Recipe::default() }), b"value")
    });
    assert_eq!((strict.unwrap_err().kind(), forgiving.unwrap()), (ErrorKind::Timeout, false));
    drop(abandoned);
    writer.kill();
    let store = store.with_timeout(Duration::from_secs(20));
    wait_until("the lease ends", || !must_wait(&store, "abandoned"));
}
