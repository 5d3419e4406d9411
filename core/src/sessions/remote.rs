//! A session's data on the server: a string beside its lock. It is never copied into the store.

use crate::Result;
use crate::locks::{RemoteHold, fenced, ttl_ms};
use redis::cmd;

const WRITE: &str = fenced!("redis.call('SET', KEYS[2], ARGV[3], 'PX', ARGV[2]) return 1");
const TOUCH: &str = fenced!("return redis.call('PEXPIRE', KEYS[2], ARGV[2])");
const REMOVE: &str = fenced!("redis.call('DEL', KEYS[2]) return 1");

pub(super) fn exists(hold: &RemoteHold) -> Result<bool> {
    hold.run(cmd("EXISTS").arg(&hold.session_key))
}

/// Answers false, changing nothing, unless `token` holds the lock.
pub(super) fn write(
    hold: &RemoteHold,
    token: u64,
    data: &[u8],
    expires_at_ms: u64,
    is_unchanged: bool,
) -> Result<bool> {
    let ttl_ms = ttl_ms(expires_at_ms).max(1);
    Ok(is_unchanged && hold.run(hold.script(TOUCH, token).arg(ttl_ms))?
        || hold.run(hold.script(WRITE, token).arg(ttl_ms).arg(data))?)
}

/// Answers false, changing nothing, unless `token` holds the lock.
pub(super) fn remove(hold: &RemoteHold, token: u64) -> Result<bool> {
    hold.run(&hold.script(REMOVE, token))
}
