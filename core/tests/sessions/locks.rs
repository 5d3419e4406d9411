use crate::support::{self, Child, MB, temporary, wait_until};
use larder::{ErrorKind, Expiry};

#[test]
fn a_lock_has_one_holder_until_it_is_released() {
    let store = temporary(MB);
    let [mut first, mut second] = [(); 2].map(|()| store.lock(b"name").unwrap());
    assert!(first.try_acquire(Expiry::Never).unwrap() && first.try_acquire(Expiry::Never).unwrap());
    assert!(!second.try_acquire(Expiry::Never).unwrap());
    assert!(!second.refresh(Expiry::Never).unwrap() && !second.release().unwrap());
    assert!(first.is_held().unwrap() && !second.is_held().unwrap());
    assert!(store.session(b"name").unwrap().try_lock().unwrap());
    assert_eq!(store.stats().unwrap().locks, 1);

    assert!(first.release().unwrap() && !first.release().unwrap());
    assert!(second.try_acquire(Expiry::Never).unwrap());
    drop(second);
    support::assert_nothing_leaked(&store);
}

#[test]
fn an_expired_holder_cannot_touch_the_next_ones_lock() {
    let store = temporary(MB);
    let [mut first, mut second] = [(); 2].map(|()| store.lock(b"name").unwrap());
    assert!(first.try_acquire(Expiry::InMs(3_600_000)).unwrap());
    assert!(first.refresh(Expiry::InMs(20)).unwrap());
    while !second.try_acquire(Expiry::Never).unwrap() {
        second.wait();
    }
    assert!(!first.is_held().unwrap() && !first.refresh(Expiry::Never).unwrap());
    assert!(!first.release().unwrap() && second.is_held().unwrap());
}

#[test]
fn locks_are_rationed_and_a_dead_holders_make_room() {
    let store = temporary(MB);
    let hoarder = Child::spawn(|| {
        let error = (0..).find_map(|n: u32| {
            let mut lock = store.lock(format!("{n:200}").as_bytes()).unwrap();
            let outcome = lock.try_acquire(Expiry::Never);
            std::mem::forget(lock);
            outcome.err()
        });
        assert_eq!(error.unwrap().kind(), ErrorKind::Full);
    });
    hoarder.join();
    assert!(store.stats().unwrap().session_bytes > MB as u64 / 2);
    wait_until("the dead give way", || crate::write(&store, "id", vec![0; MB / 2]).is_ok());
}
