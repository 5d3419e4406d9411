use crate::support::{self, Child, MB, assert_clean, assert_nothing_leaked, temporary, wait_until};
use crate::{count, increment, open, read, write};
use larder::{ErrorKind, Expiry, Settings, Store};
use std::collections::HashMap;
use std::time::Duration;

#[test]
fn random_calls_agree_with_a_map() {
    let (store, mut random) = (temporary(4 * MB), fastrand::Rng::with_seed(7));
    let mut model = HashMap::<Vec<u8>, Vec<u8>>::new();
    for step in 0..6000 {
        let id = vec![random.u8(..4); random.usize(..12)];
        let mut session = open(&store, &id);
        assert_eq!(session.data(), model.get(&id).map(Vec::as_slice), "step {step}");
        let most = [1, 300, 5000, 60_000][random.usize(..4)];
        let data = match random.u8(..8) {
            0 => None,
            1 => model.get(&id).cloned(),
            _ => Some(vec![random.u8(..); random.usize(..most)]),
        };
        if let Some(data) = data {
            session.write(&data, Expiry::InMs(3_600_000)).unwrap();
            model.insert(id.clone(), data);
        } else {
            session.destroy().unwrap();
            model.remove(&id);
        }
        assert_eq!(store.has_session(&id).unwrap(), model.contains_key(&id));
        support::set(&store, step.to_string(), vec![0; random.usize(..4000)]);
    }
    assert_eq!(store.stats().unwrap().sessions, model.len() as u64);
    assert_clean(&store);
    model.keys().for_each(|id| open(&store, id).destroy().unwrap());
    assert_eq!(store.stats().unwrap().session_bytes, 0);
    assert_nothing_leaked(&store);
}

#[test]
fn the_cache_neither_shows_nor_clears_sessions() {
    let store = temporary(MB);
    write(&store, "id", "secret").unwrap();
    assert_eq!(support::get(&store, "id"), None);
    assert!(store.cache().keys(b"").unwrap().is_empty());
    assert_eq!(store.stats().unwrap().entries, 0);

    store.cache().delete(b"id").unwrap();
    store.cache().clear().unwrap();
    assert_eq!(read(&store.with_release(Some("next")), "id").unwrap(), b"secret");
}

#[test]
fn writing_unchanged_data_moves_only_the_expiry() {
    let store = temporary(MB);
    write(&store, "id", "data").unwrap();
    let mut session = open(&store, "id");
    session.write(b"data", Expiry::InMs(20)).unwrap();
    wait_until("it expires", || !store.has_session(b"id").unwrap());
    // It expired while it was open, and its user is still there.
    session.write(b"data", Expiry::InMs(3_600_000)).unwrap();
    drop(session);
    assert_eq!(read(&store, "id").unwrap(), b"data");
}

#[test]
fn concurrent_increments_lose_nothing() {
    let store = temporary(MB);
    let work = || (0..300).for_each(|_| increment(&store, "id"));
    let children: Vec<_> = (0..4).map(|_| Child::spawn(work)).collect();
    std::thread::scope(|scope| drop([scope.spawn(work), scope.spawn(work)]));
    children.into_iter().for_each(Child::join);
    assert_eq!(count(&store, "id"), 1800);
}

#[test]
fn only_death_takes_a_session_from_its_holder() {
    let settings = Settings { wait: Duration::from_millis(30), ..support::settings(MB) };
    let store = Store::temporary(&settings).unwrap();
    let holder = Child::spawn(|| {
        let mut session = open(&store, "id");
        session.write(b"kept", Expiry::Never).unwrap();
        std::thread::sleep(Duration::from_secs(600));
    });
    wait_until("the child has it", || store.has_session(b"id").unwrap());

    let mut session = store.session(b"id").unwrap();
    for _ in 0..2 {
        let error = session.lock().unwrap_err();
        assert!(error.kind() == ErrorKind::Timeout && error.to_string().contains("`wait`"));
        assert_eq!(session.write(b"x", Expiry::Never).unwrap_err().kind(), ErrorKind::Argument);
    }
    holder.kill();
    wait_until("it is free", || session.try_lock().unwrap_or(false));
    assert_eq!(session.data().unwrap(), b"kept");
}

#[test]
fn a_forked_child_can_neither_write_nor_unlock_its_parents_session() {
    let store = temporary(MB);
    let mut session = open(&store, "id");
    session.write(b"as read", Expiry::Never).unwrap();
    Child::spawn(|| {
        session.write(b"as read", Expiry::Never).unwrap();
        let error = session.write(b"x", Expiry::Never).unwrap_err();
        assert!(error.kind() == ErrorKind::Argument && error.to_string().contains("forked"));
        session.close().unwrap();
    })
    .join();
    assert!(!store.session(b"id").unwrap().try_lock().unwrap());
    session.write(b"parent", Expiry::Never).unwrap();
}

#[test]
fn writers_killed_at_any_moment_leave_whole_sessions() {
    let store = temporary(2 * MB);
    let data =
        |id: u32, turn: u32| support::checkable(id, turn as u8, (turn * 997 % 30_000) as usize);
    (0..20).for_each(|id| write(&store, id.to_string(), data(id, 0)).unwrap());
    for round in 0..40 {
        let writer = Child::spawn(|| {
            (0..u32::MAX)
                .for_each(|n| write(&store, (n % 20).to_string(), data(n % 20, n % 9973)).unwrap());
        });
        std::thread::sleep(Duration::from_micros(1000 + round * 130));
        writer.kill();
        (0..20)
            .for_each(|id| assert!(support::is_whole(id, &read(&store, id.to_string()).unwrap())));
    }
    (0..20).for_each(|id| open(&store, id.to_string()).destroy().unwrap());
    assert_nothing_leaked(&store);
}
