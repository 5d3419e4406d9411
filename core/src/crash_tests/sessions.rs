//! Sessions and named locks.

use super::contents::SESSION;
use super::{Scene, crowd};
use crate::{Expiry, Session, Store};

const LATER: Expiry = Expiry::InMs(3_600_000);

/// Fails if a dead process still seems to have the session.
pub fn locked(store: &Store) -> Session {
    let mut session = store.session(SESSION).unwrap();
    assert!(session.try_lock().unwrap());
    session
}

pub fn write(store: &Store, filler: u8, len: usize) {
    locked(store).write(&vec![filler; len], LATER).unwrap();
}

#[test]
fn writing() {
    let scene = Scene::new(|store| write(store, 0, 10));
    scene.sweep("writing a session", |store| write(store, 1, 500));
    scene.sweep("prolonging a session", |store| write(store, 1, 500));
    scene.sweep("destroying a session", |store| locked(store).destroy().unwrap());
    Scene::new(crowd).sweep("a large session in a full store", |store| write(store, 2, 30_000));
}

#[test]
fn locking() {
    Scene::new(|store| write(store, 0, 10)).sweep(
        "taking, refreshing and releasing a lock",
        |store| {
            let mut lock = store.lock(b"lock").unwrap();
            assert!(lock.try_acquire(LATER).unwrap() && lock.refresh(Expiry::Never).unwrap());
            assert!(lock.release().unwrap());
        },
    );
}
