//! `apc.slam_defense`: a write is refused if another process wrote the key in the same second.

use std::time::SystemTime;

use rapidhash::RapidHashSet;

use super::Face;
use crate::request::Request;
use crate::zend::Result;

/// The keys that this thread wrote in one second. Entries do not record their writer.
#[derive(Default)]
pub struct OwnWrites {
    process_and_second: (u32, u64),
    key_hashes: RapidHashSet<u64>,
}

#[cold]
pub fn is_slam(face: &Face, key: &[u8]) -> Result<bool> {
    let clock_ms = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
    let second = face.request_time_ms.unwrap_or_else(clock_ms) / 1000;
    let just_written =
        face.cache.engine.info(key)?.is_some_and(|info| info.modified_at_ms / 1000 == second);

    let mut own = Request::current().apcu.own_writes.borrow_mut();
    let process_and_second = (std::process::id(), second);
    if own.process_and_second != process_and_second {
        *own = OwnWrites { process_and_second, ..OwnWrites::default() };
    }
    let hash = rapidhash::v3::rapidhash_v3(key);
    if !just_written {
        own.key_hashes.insert(hash);
    }
    Ok(!own.key_hashes.contains(&hash))
}
