//! A lock on the server, which every host respects.
//!
//! The server cannot see a holder die, so the key expires within seconds unless the holder's
//! process [renews](super::renewals) it. Whatever a holder changes is checked against its token
//! on the server, so one that was stopped or cut off for that long overwrites nothing.

use super::renewals;
use crate::os::clock;
use crate::remote::{Kind, Redis, random, script};
use crate::table::{NEVER, Space};
use crate::{Result, Store};
use redis::Cmd;
use std::time::Duration;

/// How long a lock outlasts its holder's last sign of life.
const TERM_MS: u64 = 5000;
const LONGEST_PAUSE_MS: u32 = 10;

/// Gives the lock another term, within its own time to live, which a third argument sets first.
/// Only the server's clock is used.
macro_rules! extend {
    () => {
        "local time = redis.call('TIME')
        local now = time[1] * 1000 + math.floor(time[2] / 1000)
        if ARGV[3] then redis.call('HSET', KEYS[1], 'until', string.format('%d', now + ARGV[3])) end
        local left = redis.call('HGET', KEYS[1], 'until') - now
        redis.call('PEXPIRE', KEYS[1], string.format('%d', math.min(left, ARGV[2])))\n"
    };
}

/// Starts a script that only the holder may run.
macro_rules! fenced {
    ($($rest:expr),+) => {
        concat!("if redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then return 0 end\n", $($rest),+)
    };
}
pub(crate) use fenced;

const TAKE: &str = concat!(
    "if redis.call('EXISTS', KEYS[1]) == 1 then return {0, false} end
    redis.call('HSET', KEYS[1], 'token', ARGV[1])\n",
    extend!(),
    "return {1, KEYS[2] and redis.call('GET', KEYS[2]) or false}"
);
const RENEW: &str = fenced!(extend!(), "return 1");
const CHECK: &str = fenced!("return 1");
const RELEASE: &str = fenced!("return redis.call('DEL', KEYS[1])");

/// The lock on one name, on the server.
pub(crate) struct RemoteHold<'a> {
    store: &'a Store,
    redis: Redis<'a>,
    key: Vec<u8>,
    /// The key of the session that it guards.
    pub session_key: Option<Vec<u8>>,
}

/// A lock that was just taken, and the session as it was then.
pub(super) struct Granted {
    pub token: u64,
    pub session: Option<Vec<u8>>,
}

/// Hosts' clocks may differ, so the server is told a time to live.
pub(crate) fn ttl_ms(expires_at_ms: u64) -> u64 {
    expires_at_ms.min(NEVER).saturating_sub(clock::now_ms())
}

pub(super) fn renewal(key: &[u8], token: u64) -> Cmd {
    script(RENEW, &[key]).arg(token).arg(TERM_MS).take()
}

/// Nothing announces a release, so a waiter asks again, less often as it goes on.
pub(super) fn pause(refusals: u32) {
    std::thread::sleep(Duration::from_millis(refusals.clamp(1, LONGEST_PAUSE_MS).into()));
}

impl<'a> RemoteHold<'a> {
    /// Answers `None` for a store with no remote.
    #[inline]
    pub fn of(store: &'a Store, space: Space, name: &[u8]) -> Result<Option<Self>> {
        let Some(remote) = store.remote() else { return Ok(None) };
        let redis = remote.redis("sessions and locks")?;
        if space == Space::Lock {
            let key = remote.key(Kind::Lock, &[b"n:", name].concat());
            return Ok(Some(Self { store, redis, key, session_key: None }));
        }
        // The hash tag puts a session and its lock on one node of a cluster, whatever its id holds.
        let tag = format!("{{{:08x}}}", rapidhash::v3::rapidhash_v3(name) as u32);
        let key = |role: &[u8]| remote.key(Kind::Session, &[tag.as_bytes(), role, name].concat());
        Ok(Some(Self { store, redis, key: key(b"lock:"), session_key: Some(key(b"data:")) }))
    }

    /// A script's keys are the lock and any session, and its first argument is the token.
    pub fn script(&self, source: &str, token: u64) -> Cmd {
        let keys: Vec<&[u8]> =
            [&self.key[..]].into_iter().chain(self.session_key.as_deref()).collect();
        script(source, &keys).arg(token).take()
    }

    pub fn run<T: redis::FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        self.redis.parse(self.redis.call(&self.key, command)?)
    }

    pub(super) fn take(&self, expires_at_ms: u64) -> Result<Option<Granted>> {
        let token = random()?;
        let (is_ours, session): (bool, _) =
            self.run(self.script(TAKE, token).arg(TERM_MS).arg(ttl_ms(expires_at_ms)))?;
        if is_ours {
            renewals::add(self.store, &self.key, token)?;
        }
        Ok(is_ours.then_some(Granted { token, session }))
    }

    pub(super) fn renew(&self, token: u64, expires_at_ms: u64) -> Result<bool> {
        self.run(renewal(&self.key, token).arg(ttl_ms(expires_at_ms)))
    }

    pub(super) fn is_held_by(&self, token: u64) -> Result<bool> {
        self.run(&self.script(CHECK, token))
    }

    /// If the server cannot be told, the lock runs out.
    pub(super) fn release(&self, token: u64) -> Result<bool> {
        renewals::remove(token);
        self.run(&self.script(RELEASE, token))
    }
}
