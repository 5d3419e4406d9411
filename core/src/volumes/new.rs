//! A volume being built, in pages that its process has reserved.

use super::{
    Append, FIRST_OFFSET, copy_out, is_frozen, key_of, lost_in_fork, tries_to_append, try_append,
};
use crate::memory::{Checked, Damaged, Member, PAGE_SIZE, Reservation, VolumePages};
use crate::os::clock;
use crate::table::{Body, Clock, Condition, Draft, Key, NEVER, Table};
use crate::{Expiry, Lease, Result, Store};
use std::ops::Range;
use std::time::Duration;

/// When and whether a volume is to be published.
#[derive(Clone, Copy)]
pub struct Terms {
    pub root: u64,
    pub expires_at_ms: u64,
    pub stale_ms: u64,
    pub condition: Condition,
}

impl Terms {
    pub fn new(root: u64, expires_at_ms: u64, stale_ms: u64) -> Self {
        Self { root, expires_at_ms, stale_ms, condition: Condition::Always }
    }
}

/// The pages of a volume that nobody sees yet. They are freed when it is dropped or its process dies.
pub(super) struct Builder {
    reservation: Reservation,
    name: Box<[u8]>,
    len: u64,
    /// The pages of the volume that this one will replace.
    replaced_pages: u32,
    timeout: Duration,
}

fn record(key: Key<'_>, expires_at_ms: u64, stale_ms: u64) -> Draft<'_> {
    // The empty version gives every volume's record the same header, whatever its stale time.
    Draft { stale_ms, version: Some(&[]), ..Draft::new(key, Body::Bytes(&[], &[]), expires_at_ms) }
}

impl Builder {
    pub fn start(table: Table, name: &[u8]) -> Result<Self> {
        let key = key_of(&table, name)?;
        let replaced_pages =
            table.read(&key, |seen| Ok(seen.item.segment()?.pages()))?.unwrap_or(0);
        let reservation = Reservation::new(table.member, record(key, NEVER, 0).len());
        let mut builder = Self {
            reservation,
            name: name.into(),
            len: FIRST_OFFSET,
            replaced_pages,
            timeout: *table.timeout,
        };
        builder.grow(1)?;
        VolumePages::format(&builder.reservation)?;
        Ok(builder)
    }

    /// A volume with room for a copy of `len` bytes, from offset zero.
    pub fn for_copy(table: Table, name: &[u8], len: u64) -> Result<Self> {
        let mut builder = Self::start(table, name)?;
        builder.grow(VolumePages::pages_for(len))?;
        builder.len = 0;
        Ok(builder)
    }

    /// A copy of the first `len` bytes of `source`, at the same offsets.
    pub fn copy(table: Table, name: &[u8], source: VolumePages, len: u64) -> Result<Self> {
        let mut builder = Self::for_copy(table, name, len)?;
        for offset in (0..len).step_by(PAGE_SIZE) {
            let page = source.borrow(offset as usize, PAGE_SIZE.min((len - offset) as usize));
            builder.extend(offset, page.ok_or(Damaged)?)?;
        }
        Ok(builder)
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    fn pages(&self) -> Checked<VolumePages<'_>> {
        VolumePages::reserved(&self.reservation)
    }

    fn grow(&mut self, pages: u32) -> Result<()> {
        self.table()?.check_quota(self.reservation.pages(), pages, self.replaced_pages)?;
        self.reservation.want(pages);
        while !self.reservation.gather() {
            let table = self.table()?;
            table.make_room(
                self.reservation.missing_pages().min(table.member.region.geometry.segment_pages),
            )?;
        }
        Ok(())
    }

    fn table(&self) -> Result<Table<'_>> {
        Ok(Table {
            member: self.reservation.member().ok_or_else(lost_in_fork)?,
            clock: Clock::default(),
            timeout: &self.timeout,
        })
    }

    /// Answers `None` if the store is frozen and `only_if_current` is set.
    pub fn publish(&mut self, terms: Terms, only_if_current: bool) -> Result<Option<bool>> {
        // Others may have published since the pages were taken.
        self.table()?.check_quota(self.reservation.pages(), 0, self.replaced_pages)?;
        let control = self.pages()?.control;
        control.len.set(self.len);
        control.root.set(terms.root);

        let (region, id) = (self.reservation.region().share(), self.table()?.member.id);
        let table = Table {
            member: Member { region: &region, id },
            clock: Clock::default(),
            timeout: &self.timeout,
        };
        let key = key_of(&table, &self.name)?;
        table.edit(&key, |editor| {
            let old = editor.find(&key)?;
            if only_if_current && is_frozen(&table) {
                return Ok(None);
            }
            if !terms.condition.holds(&table, editor, &key, old)? {
                return Ok(Some(false));
            }
            // A compaction keeps the expiry as it is now, and is no reason to stop a reload.
            let compacted = old.filter(|_| matches!(terms.condition, Condition::Unchanged(_)));
            let draft = record(
                key,
                compacted.map_or(terms.expires_at_ms, |old| old.item.expires_at_ms()),
                terms.stale_ms,
            );
            draft.write(&region, self.reservation.record())?;
            let mut put =
                || editor.put(old, &draft, Some(&mut self.reservation), clock::now_ms()).map(drop);
            if compacted.is_some() { put() } else { terms.condition.apply(editor, &key, put) }?;
            Ok(Some(true))
        })
    }
}

impl Append for Builder {
    fn append(&mut self, bytes: &[u8]) -> Result<u64> {
        self.table()?;
        for _ in tries_to_append(bytes) {
            match try_append(VolumePages::reserved(&self.reservation)?, &mut self.len, bytes)? {
                Ok(offset) => return Ok(offset),
                Err(pages) => self.grow(pages)?,
            }
        }
        Err(Damaged.into())
    }
}

/// A volume that nobody sees until it is published. Dropping it frees it.
pub struct NewVolume {
    store: Store,
    pub(super) builder: Builder,
    /// Whether it has followed the store to a successor.
    has_moved: bool,
}

impl NewVolume {
    pub(super) fn start(store: &Store, table: Table, name: &[u8]) -> Result<Self> {
        Ok(Self { store: store.clone(), builder: Builder::start(table, name)?, has_moved: false })
    }

    /// Bytes appended.
    pub fn len(&self) -> u64 {
        self.builder.len
    }

    /// A copy of some of what has been appended.
    pub fn bytes(&self, range: Range<u64>) -> Result<Vec<u8>> {
        copy_out(self.builder.pages()?, range)
    }

    /// Replaces whatever has the name. Answers false, changing nothing, if `lease` was voided.
    pub fn publish(
        mut self,
        root: u64,
        expiry: Expiry,
        stale_ms: u64,
        lease: Option<Lease>,
    ) -> Result<bool> {
        self.try_publish((root, expiry, stale_ms), lease.as_ref())
    }

    /// The same, which may be repeated for as long as it times out.
    pub(crate) fn try_publish(
        &mut self,
        (root, expiry, stale_ms): (u64, Expiry, u64),
        lease: Option<&Lease>,
    ) -> Result<bool> {
        let Self { store, builder, has_moved } = self;
        let terms = Terms::new(root, expiry.time_ms(clock::now_ms()), stale_ms);
        loop {
            // Leases do not follow a store to its successor.
            let condition =
                lease.filter(|_| !*has_moved).map_or(Condition::Always, Lease::condition);
            if let Some(published) = builder.publish(Terms { condition, ..terms }, true)? {
                return Ok(published);
            }
            let table = store.kept_table_to_write()?;
            if !std::ptr::eq(table.member.region, builder.reservation.region()) {
                *builder = Builder::copy(table, &builder.name, builder.pages()?, builder.len)?;
                *has_moved = true;
            }
        }
    }
}

impl Append for NewVolume {
    fn append(&mut self, bytes: &[u8]) -> Result<u64> {
        self.builder.append(bytes)
    }
}
