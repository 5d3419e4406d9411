//! A pinned version of a volume.

use super::{Terms, key_of, lost_in_fork};
use crate::memory::{MAX_VOLUME_LEN, Pin, Setback, VolumePages};
use crate::table::{Info, NEVER, Seen, Table};
use crate::{Error, ErrorKind, Result};

use std::time::Duration;

/// One version of a volume. It stays readable, whatever happens to its name, until dropped.
pub struct Volume {
    pub(super) pin: Pin,
    pub(super) stale_ms: u64,
    root: u64,
    len: u64,
    info: Info,
    /// What a forked child needs in order to pin it again.
    name: Box<[u8]>,
}

fn lasting_pin(table: Table) -> Result<Pin> {
    loop {
        match Pin::lasting(table.member) {
            Ok(Some(pin)) => return Ok(pin),
            Ok(None) => {
                let message =
                    "a process may have 512 iterations of lists under way; finish or drop some";
                return Err(Error::new(ErrorKind::Argument, message));
            }
            Err(Setback::NeedsPages(pages)) => table.make_room(pages)?,
            Err(Setback::Damaged) => return Err(crate::memory::Damaged.into()),
        }
    }
}

impl Volume {
    pub(super) fn read(table: Table, name: &[u8], stale_ms: u64) -> Result<Option<Self>> {
        let (key, mut pin) = (key_of(&table, name)?, lasting_pin(table)?);
        loop {
            let locate =
                |seen: Seen<'_>| Ok((seen.item.segment()?.id, seen.info(), seen.item.stale_ms()));
            let Some((segment, info, kept_stale_ms)) = table.read(&key, locate)? else {
                return Ok(None);
            };
            if info
                .expires_at_ms
                .is_some_and(|time_ms| table.clock.has_reached(time_ms.saturating_add(stale_ms)))
            {
                return Ok(None);
            }
            if pin.segment() == segment {
                let mut volume =
                    Self { pin, stale_ms: kept_stale_ms, root: 0, len: 0, info, name: name.into() };
                volume.catch_up()?;
                return Ok(Some(volume));
            }
            pin.move_to(segment);
        }
    }

    /// Moves on to the latest edit. The length is stored first, so it covers the root read here.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        let control = VolumePages::pinned(&self.pin)?.control;
        (self.root, self.len) = (control.root.get(), control.len.get().min(MAX_VOLUME_LEN));
        Ok(())
    }

    pub(super) fn name(&self) -> &[u8] {
        &self.name
    }

    pub fn root(&self) -> u64 {
        self.root
    }

    /// Bytes appended, garbage included.
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn info(&self) -> Info {
        self.info
    }

    pub fn stale_ms(&self) -> u64 {
        self.stale_ms
    }

    /// The earlier version that ended at `len`, on other terms than the volume's own.
    pub fn at_version(mut self, len: u64, terms: Terms) -> Self {
        (self.len, self.root) = (len.min(self.len), terms.root);
        self.expire_as(terms);
        self
    }

    pub(super) fn expire_as(&mut self, terms: Terms) {
        self.info.expires_at_ms = Some(terms.expires_at_ms).filter(|&time_ms| time_ms < NEVER);
        self.stale_ms = terms.stale_ms;
    }

    /// Whether these bytes have been written.
    #[inline(always)]
    pub fn has(&self, offset: usize, len: usize) -> bool {
        offset.saturating_add(len) as u64 <= self.len
    }

    /// The bytes, if they have been written and are adjacent in memory.
    #[inline(always)]
    pub fn borrow(&self, offset: usize, len: usize) -> Option<&[u8]> {
        VolumePages::pinned(&self.pin).ok().filter(|_| self.has(offset, len))?.borrow(offset, len)
    }

    pub fn copy_to(&self, offset: usize, destination: &mut [u8]) -> Result<()> {
        if !self.has(offset, destination.len()) {
            return Err(crate::memory::Damaged.into());
        }
        Ok(VolumePages::pinned(&self.pin)?.copy_to(offset, destination)?)
    }

    /// Call it before each later use: a forked child has to pin the volume for itself, which it
    /// can unless the volume has been replaced.
    pub fn check(&mut self, store: &crate::Store) -> Result<()> {
        if self.pin.member().is_some() {
            return Ok(());
        }
        let again = store.volumes().read_stale(&self.name, u64::MAX)?;
        let is_same = |again: &Self| {
            again.info.stamp == self.info.stamp
                && std::ptr::eq(again.pin.region(), self.pin.region())
        };
        self.pin = again.filter(is_same).ok_or_else(lost_in_fork)?.pin;
        Ok(())
    }

    pub(super) fn table<'v>(&'v self, timeout: &'v Duration) -> Result<Table<'v>> {
        Ok(Table {
            member: self.pin.member().ok_or_else(lost_in_fork)?,
            clock: Default::default(),
            timeout,
        })
    }
}
