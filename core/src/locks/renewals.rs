//! The thread that keeps this process's locks alive on the server. It runs only while there are any.

use super::remote::renewal;
use crate::os::{fork, unshared};
use crate::remote::{Guarded, Request};
use crate::{Error, Result, Store};
use redis::Value;
use std::collections::BTreeMap;
use std::time::Duration;

const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
struct Held {
    store: Store,
    key: Vec<u8>,
}

struct Renewals {
    /// By token.
    held: BTreeMap<u64, Held>,
    /// The process whose thread is running. A forked child has neither the thread nor the locks.
    generation: Option<u32>,
}

static RENEWALS: Guarded<Renewals> =
    Guarded::new(Renewals { held: BTreeMap::new(), generation: None });

pub(super) fn add(store: &Store, key: &[u8], token: u64) -> Result<()> {
    let held = Held { store: store.clone(), key: key.into() };
    // Dropping a store may close connections, which is not allowed under the guard.
    let (_inherited, started) = RENEWALS.with(|all| {
        let is_running = all.generation == Some(fork::generation());
        let inherited = (!is_running).then(|| std::mem::take(&mut all.held));
        let started = if is_running { Ok(()) } else { unshared::spawn("larder-locks", run) };
        if started.is_ok() {
            all.generation = Some(fork::generation());
            all.held.insert(token, held.clone());
        }
        (inherited, started)
    });
    started.map_err(|cause| Error::system("start the thread that renews locks", cause))
}

pub(super) fn remove(token: u64) {
    drop(RENEWALS.with(|all| all.held.remove(&token)));
}

fn run() {
    loop {
        std::thread::sleep(INTERVAL);
        let mut held: Vec<_> = RENEWALS.with(|all| {
            all.generation.take_if(|_| all.held.is_empty());
            all.held.iter().map(|(&token, held)| (token, held.clone())).collect()
        });
        if held.is_empty() {
            return;
        }
        let server = |(_, held): &(u64, Held)| held.store.remote().map(std::ptr::from_ref);
        held.sort_by_key(server);
        held.chunk_by(|one, other| server(one) == server(other)).for_each(renew);
    }
}

/// A failure is tried again at the next turn, and the lock outlasts several of those.
fn renew(held: &[(u64, Held)]) {
    let Some(Ok(redis)) = held[0].1.store.remote().map(|remote| remote.redis("locks")) else {
        return;
    };
    let requests: Vec<_> = held
        .iter()
        .map(|(token, Held { key, .. })| Request { key, command: renewal(key, *token) })
        .collect();
    for ((token, _), reply) in held.iter().zip(redis.batch(&requests)) {
        if matches!(reply, Ok(Value::Int(0))) {
            remove(*token);
        }
    }
}
