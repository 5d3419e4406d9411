//! Appending to a published volume, under its writer lock.

use super::new::Terms;
use super::{Append, NewVolume, Volume, copy_out, key_of, tries_to_append, try_append};
use crate::memory::{Control, VolumePages, lock};
use crate::table::{Condition, NEVER, Table, timed_out};
use crate::{Result, Store};

/// The latest version of a volume, with its writer lock. Dropping it unlocks.
pub(super) struct Locked(pub Volume);

impl Locked {
    pub fn new(table: Table, name: &[u8], stale_ms: u64) -> Result<Option<Self>> {
        while let Some(volume) = Volume::read(table, name, stale_ms)? {
            // A dead holder leaves only bytes past the length, which will be written again.
            let word = &VolumePages::pinned(&volume.pin)?.control.lock;
            lock::acquire(word, table.member, *table.timeout)
                .ok_or_else(|| timed_out(table.timeout))?;
            let mut locked = Self(volume);
            // The last holder may have replaced it with a compacted copy.
            if table.read(&key_of(&table, name)?, |seen| Ok(seen.item.stamp()))?
                == Some(locked.0.info().stamp)
            {
                locked.0.catch_up()?;
                return Ok(Some(locked));
            }
        }
        Ok(None)
    }

    pub fn control(&self) -> Result<&Control> {
        Ok(VolumePages::pinned(&self.0.pin)?.control)
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        if let (Ok(control), Some(_)) = (self.control(), self.0.pin.member()) {
            lock::release(&control.lock);
        }
    }
}

/// An edit in progress. Dropping it without committing changes nothing.
pub struct VolumeEdit {
    store: Store,
    locked: Locked,
    len: u64,
}

impl VolumeEdit {
    pub(super) fn start(store: &Store, table: Table, name: &[u8]) -> Result<Option<Self>> {
        Ok(Locked::new(table, name, 0)?.map(|locked| Self {
            store: store.clone(),
            len: locked.0.len(),
            locked,
        }))
    }

    /// The version that the edit starts from.
    pub fn volume(&self) -> &Volume {
        &self.locked.0
    }

    fn table(&self) -> Result<Table<'_>> {
        self.volume().table(&self.store.settings().timeout)
    }

    /// Shows the volume with the expiry and the stale time of `terms`, in place of its own.
    pub fn expiring_as(mut self, terms: Terms) -> Self {
        self.locked.0.expire_as(terms);
        self
    }

    /// A copy of what this edit has appended.
    pub fn appended(&self) -> Result<Vec<u8>> {
        copy_out(VolumePages::pinned(&self.volume().pin)?, self.volume().len()..self.len)
    }

    pub fn commit(self, root: u64) -> Result<()> {
        self.table()?;
        let control = self.locked.control()?;
        control.len.set(self.len);
        control.root.set(root);
        Ok(())
    }

    /// About how large a successor could be.
    pub fn room_for_successor(&self) -> Result<u64> {
        Ok((self.table()?.pages_for_building() * crate::memory::PAGE_SIZE) as u64)
    }

    /// An empty volume into which to copy what is still in use.
    pub fn successor(&self) -> Result<NewVolume> {
        NewVolume::start(&self.store, self.table()?, self.volume().name())
    }

    /// Publishes `successor` in this volume's place, unless that was replaced or deleted
    /// meanwhile, which then counts as having happened after the edit.
    pub fn replace(self, mut successor: NewVolume, root: u64) -> Result<()> {
        let condition = Condition::Unchanged(self.volume().info().stamp);
        let terms =
            Terms { root, expires_at_ms: NEVER, stale_ms: self.volume().stale_ms, condition };
        successor.builder.publish(terms, false).map(drop)
    }
}

impl Append for VolumeEdit {
    fn append(&mut self, bytes: &[u8]) -> Result<u64> {
        let volume = &self.locked.0;
        let table = volume.table(&self.store.settings().timeout)?;
        for _ in tries_to_append(bytes) {
            let pages = match try_append(VolumePages::pinned(&volume.pin)?, &mut self.len, bytes)? {
                Ok(offset) => return Ok(offset),
                Err(pages) => pages,
            };
            table.check_quota(0, pages, 0)?;
            let pages = pages.min(table.member.region.geometry.segment_pages);
            table.make_room(pages)?;
            table.edit(&key_of(&table, volume.name())?, |editor| {
                editor.lengthen(volume.pin.segment(), pages)
            })?;
        }
        Err(crate::memory::Damaged.into())
    }
}
