//! What a lease's item holds.

use super::Item;
use crate::memory::{Checked, Damaged, ProcessId};

/// An owner among all processes: `process id:32 | owner:64`, little-endian.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Party(pub [u8; 12]);

impl Party {
    pub fn new(process: ProcessId, owner: u64) -> Self {
        let mut bytes = [0; 12];
        bytes[..4].copy_from_slice(&process.bits().to_le_bytes());
        bytes[4..].copy_from_slice(&owner.to_le_bytes());
        Self(bytes)
    }
}

/// A lease's value: `holder:96 | taken at, in ms:64 | the first stamp, or zero:64`.
#[derive(Clone, Copy)]
pub struct Tenure {
    pub holder: Party,
    pub since_ms: u64,
    /// The stamp of the lease that this one descends from by takeovers, or else its own.
    pub first_stamp: u64,
}

impl Tenure {
    pub fn of(lease: Item) -> Checked<Self> {
        let mut bytes = [0; 28];
        let (holder, words) = lease.read_prefix(&mut bytes)?.split_first_chunk().ok_or(Damaged)?;
        let &[since_ms, first_stamp] = words.as_chunks().0 else { return Err(Damaged) };
        let first_stamp = Some(u64::from_le_bytes(first_stamp))
            .filter(|&stamp| stamp != 0)
            .unwrap_or(lease.stamp());
        Ok(Self { holder: Party(*holder), since_ms: u64::from_le_bytes(since_ms), first_stamp })
    }
}
