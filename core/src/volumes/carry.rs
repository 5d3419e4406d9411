//! Carrying volumes over from a superseded store to its successor.

use super::edit::Locked;
use super::new::{Builder, Terms};
use crate::Result;
use crate::memory::VolumePages;
use crate::table::{Condition, NEVER, Table};

/// Copies each volume that nobody has copied yet, unless the successor has a newer one of that
/// name. `from` must be marked as superseded, which stops its writers.
pub fn carry_over(from: Table, to: Table) -> Result<()> {
    // One that fails must not hold back the others.
    let outcomes: Vec<_> = from.kept_names()?.iter().map(|name| carry(from, to, name)).collect();
    outcomes.into_iter().collect()
}

fn carry(from: Table, to: Table, name: &[u8]) -> Result<()> {
    let Some(locked) = Locked::new(from, name, u64::MAX)? else { return Ok(()) };
    let (volume, control) = (&locked.0, locked.control()?);
    if control.is_carried.get() == 0 {
        let expires_at_ms = volume.info().expires_at_ms.unwrap_or(NEVER);
        let terms = Terms {
            root: volume.root(),
            expires_at_ms,
            stale_ms: volume.stale_ms,
            condition: Condition::Absent,
        };
        Builder::copy(to, name, VolumePages::pinned(&volume.pin)?, volume.len())?
            .publish(terms, false)?;
        control.is_carried.set(1);
    }
    Ok(())
}
