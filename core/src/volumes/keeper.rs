//! Volumes as records, for snapshots and successors.
//!
//! ```text
//! a head    root | length | expires at, in ms | stale for, in ms | name       64 bits each
//! pieces    the volume's bytes, in whole pages but for the last
//! ```

use super::edit::Locked;
use super::new::{Builder, Terms};
use super::{Append, FIRST_OFFSET, Volume, carry};
use crate::memory::MAX_VOLUME_LEN;
use crate::store::kept::{Emit, Keeper, Restore};
use crate::table::{Condition, NEVER, Table};
use crate::{Error, ErrorKind, Result};

const PIECE_LEN: usize = 256 << 10;

pub struct VolumeKeeper;

impl Keeper for VolumeKeeper {
    fn dump(&self, from: Table, emit: &mut Emit) -> Result<u64> {
        let mut count = 0;
        for name in super::own_names(from)? {
            if from.member.region.header().is_frozen() {
                drop(Locked::new(from, &name, u64::MAX)?);
            }
            if let Some(volume) = Volume::read(from, &name, u64::MAX)? {
                dump_one(&volume, emit)?;
                count += 1;
            }
        }
        Ok(count)
    }

    fn restore<'r>(&self, to: Table<'r>) -> Result<Box<dyn Restore + 'r>> {
        Ok(Box::new(Arrivals { to, missing: 0, arriving: None }))
    }

    fn merge(&self, from: Table, to: Table) -> Result<()> {
        carry::carry_over(from, to)
    }
}

fn dump_one(volume: &Volume, emit: &mut Emit) -> Result<()> {
    let expires_at_ms = volume.info().expires_at_ms.unwrap_or(NEVER);
    let head = [volume.root(), volume.len(), expires_at_ms, volume.stale_ms].map(u64::to_le_bytes);
    emit(&[head.as_flattened(), volume.name()].concat())?;
    let (total, mut copy) = (volume.len() as usize, Vec::new());
    for offset in (0..total).step_by(PIECE_LEN) {
        let len = PIECE_LEN.min(total - offset);
        if let Some(piece) = volume.borrow(offset, len) {
            emit(piece)?;
        } else {
            copy.resize(len, 0);
            volume.copy_to(offset, &mut copy)?;
            emit(&copy)?;
        }
    }
    Ok(())
}

struct Arrivals<'r> {
    to: Table<'r>,
    /// The bytes that the last head's volume still lacks.
    missing: u64,
    /// That volume, unless it is being passed over.
    arriving: Option<(Builder, Terms)>,
}

fn malformed() -> Error {
    Error::new(ErrorKind::Damaged, "a list's records are malformed")
}

impl Arrivals<'_> {
    fn begin(&mut self, record: &[u8]) -> Result<()> {
        let (head, name) = record.split_first_chunk::<32>().ok_or_else(malformed)?;
        let [root, len, expires_at_ms, stale_ms] =
            bytemuck::cast::<_, [[u8; 8]; 4]>(*head).map(u64::from_le_bytes);
        if !(FIRST_OFFSET..=MAX_VOLUME_LEN).contains(&len) || root > len {
            return Err(malformed());
        }
        self.missing = len;
        let is_wanted = !self.to.clock.has_reached(expires_at_ms.saturating_add(stale_ms))
            && Volume::read(self.to, name, u64::MAX)?.is_none();
        if is_wanted {
            let terms = Terms { root, expires_at_ms, stale_ms, condition: Condition::Absent };
            self.arriving = Some((Builder::for_copy(self.to, name, len)?, terms));
        }
        Ok(())
    }
}

impl Restore for Arrivals<'_> {
    fn push(&mut self, record: &[u8]) -> Result<()> {
        if self.missing == 0 {
            return self.begin(record);
        }
        self.missing = self.missing.checked_sub(record.len() as u64).ok_or_else(malformed)?;
        if let Some((builder, _)) = &mut self.arriving {
            builder.extend(builder.len(), record)?;
        }
        match self.arriving.take_if(|_| self.missing == 0) {
            Some((mut builder, terms)) => builder.publish(terms, false).map(drop),
            None => Ok(()),
        }
    }

    fn finish(self: Box<Self>) -> Result<()> {
        if self.missing == 0 { Ok(()) } else { Err(malformed()) }
    }
}
