//! Changing a shard, under its lock.

use super::bucket::{BUCKETS_PER_PAGE, Bucket, Index, Slot};
use super::item::SEQUENCE_BITS;
use super::recovery::Scrutiny;
use super::{Draft, Item, Key, Space, Table};
use crate::memory::lock::{self, Acquired};
use crate::memory::{Checked, Log, Member, Place, Queue, Reservation, Setback, Step, Urgency};
use crate::os::{Word32, Word64, clock, futex};
use crate::{Error, ErrorKind, Result};
use std::time::Duration;

/// The low bit of a shard's lease bell: somebody may be asleep on it.
const LISTENING: u32 = 1;

/// A shard's lock, and what may be done with it. Dropping it unlocks.
pub struct Editor<'r> {
    pub(super) index: Index<'r>,
    pub(super) log: Log<'r>,
    member: Member<'r>,
    ring_bell: bool,
}

/// A published item and its slot. Valid until the editor adds a key.
#[derive(Clone, Copy)]
pub struct Found<'r> {
    pub item: Item<'r>,
    pub(super) home: &'r Bucket,
    pub(super) word: &'r Word64,
    pub(super) slot: Slot,
}

impl<'r> Editor<'r> {
    /// Locks a shard, first rebuilding it if its last holder died. Answers `None` if it stayed busy.
    #[inline(always)]
    pub(super) fn lock(member: Member<'r>, number: u32, patience: &Duration) -> Option<Self> {
        let index = Index::new(member.region, number);
        let acquired = lock::acquire(&index.shard.lock, member, *patience)?;
        let mut editor = Self {
            index,
            log: Log::new(member.region, number, &index.shard.log),
            member,
            ring_bell: false,
        };
        let suspect = index.shard.suspect.get() != 0;
        if suspect || acquired == Acquired::FromTheDead {
            editor.recover(if suspect { Scrutiny::Thorough } else { Scrutiny::Quick });
        }
        Some(editor)
    }

    #[inline(always)]
    pub fn find(&self, key: &Key) -> Checked<Option<Found<'r>>> {
        self.search(key.hash, |slot| slot.may_hold(key.hash), |item| item.has_key(key))
    }

    /// The slot of an item met in the log, if it is published.
    #[inline]
    pub(super) fn find_item(&self, item: Item) -> Checked<Option<Found<'r>>> {
        self.search(
            item.low_hash(),
            |slot| slot.is_live() && slot.address() == item.address,
            |_| Ok(true),
        )
    }

    #[inline(always)]
    fn search(
        &self,
        hash: u64,
        candidate: impl Fn(Slot) -> bool,
        confirm: impl Fn(Item) -> Checked<bool>,
    ) -> Checked<Option<Found<'r>>> {
        let Some(home) = self.index.home(self.index.shape(), hash)? else { return Ok(None) };
        for bucket in home.chain(self.index.region) {
            for word in &bucket?.slots {
                let slot = Slot(word.get());
                if candidate(slot) {
                    let item = Item::at(self.index.region, slot.address())?;
                    if confirm(item)? {
                        return Ok(Some(Found { item, home, word, slot }));
                    }
                }
            }
        }
        Ok(None)
    }

    /// Publishes `draft` in place of `old`, and returns its stamp. A large value comes already
    /// written, in `filled`.
    #[inline(always)]
    pub fn put(
        &mut self,
        old: Option<Found<'r>>,
        draft: &Draft,
        filled: Option<&mut Reservation>,
        now_ms: u64,
    ) -> Step<u64> {
        let (region, shard, hash) = (self.index.region, self.index.shard, draft.key.hash);
        let kept = draft.key.space != Space::Cache;
        let (word, queue, frequency) = match old {
            Some(old) => (old.word, old.item.segment()?.queue(), old.slot.frequency() + 1),
            None => {
                let (word, was_ghost) = self.vacancy(hash)?;
                let queue = match draft.key.space {
                    Space::Cache if !was_ghost => Queue::Small,
                    Space::Volume => Queue::Kept,
                    _ => Queue::Main,
                };
                (word, queue, 0)
            }
        };
        let place = match filled {
            Some(reservation) => self.log.adopt(reservation, queue)?,
            None if draft.is_large(region) => self.write_long_key(*draft, queue)?,
            None => {
                let place = self.log.place(queue, draft.len(), Urgency::Ordinary)?;
                draft.write(region, place.start)?;
                place
            }
        };
        let stamp = self.next_stamp(now_ms);
        Item::at(region, place.start.address())?.set_stamp(stamp);
        self.log.commit(place, draft.due_ms())?;
        word.set(Slot::live(hash, frequency, place.start.address()).0);

        shard.writes.add(u64::from(!kept));
        match old {
            Some(old) => self.let_go(old)?,
            None => {
                shard.entries.add(1);
                shard.kept_entries.add(u32::from(kept));
                self.grow_if_crowded()?;
            }
        }
        Ok(stamp)
    }

    /// For a counter or a lease, whose contents are known only under the lock.
    #[cold]
    fn write_long_key(&mut self, draft: Draft, queue: Queue) -> Step<Place<'r>> {
        let mut reservation = Reservation::new(self.member, draft.len());
        let pages = reservation.missing_pages();
        if !reservation.gather() {
            return Err(Setback::NeedsPages(pages));
        }
        draft.write(self.index.region, reservation.record())?;
        Ok(self.log.adopt(&mut reservation, queue)?)
    }

    /// Stamps follow the clock, so that they do not repeat in a store that replaces this one.
    #[inline(always)]
    fn next_stamp(&self, now_ms: u64) -> u64 {
        let last = &self.index.shard.last_stamp;
        let stamp = last.get().wrapping_add(1).max(now_ms << SEQUENCE_BITS);
        last.set(stamp);
        stamp
    }

    /// Lets go of an item whose slot has been overwritten.
    #[inline(always)]
    pub(super) fn let_go(&mut self, old: Found) -> Checked<()> {
        old.home.advance_version();
        old.item.mark_unpublished();
        self.log.discard(old.item.segment()?, old.item.len())
    }

    #[inline]
    pub fn remove(&mut self, found: Found) -> Checked<()> {
        self.remove_leaving(found, Slot(0))
    }

    #[inline]
    pub(super) fn remove_leaving(&mut self, found: Found, remnant: Slot) -> Checked<()> {
        let shard = self.index.shard;
        found.word.set(remnant.0);
        shard.entries.subtract(1);
        if found.item.is_kept() {
            let bell = shard.lease_bell.get();
            shard.lease_bell.set((bell | LISTENING).wrapping_add(1));
            shard.kept_entries.subtract(1);
            self.ring_bell |= bell & LISTENING != 0;
        }
        self.let_go(found)
    }

    /// Ends the lease on `key`, if any: what is being computed may predate this change.
    #[inline(always)]
    pub fn void_lease(&mut self, key: &Key) -> Checked<()> {
        if self.index.shard.kept_entries.get() == 0 { Ok(()) } else { self.remove_lease(*key) }
    }

    #[inline(never)]
    fn remove_lease(&mut self, key: Key) -> Checked<()> {
        self.find(&key.lease())?.map_or(Ok(()), |lease| self.remove(lease))
    }

    /// Asks to be woken when a lease in this shard ends. Returns the bell's value to sleep on.
    pub fn listen_for_leases(&self) -> u32 {
        let bell: &Word32 = &self.index.shard.lease_bell;
        bell.set(bell.get() | LISTENING);
        bell.get()
    }

    pub fn set_expiry(&mut self, found: Found, expires_at_ms: u64) -> Checked<()> {
        found.item.set_expires_at_ms(expires_at_ms);
        found.slot.note_use(found.word);
        self.log.note_due(found.item.segment()?, found.item.due_ms());
        Ok(())
    }

    /// Changes a counter in place. The stamp goes first: a death in between then leaves a needless
    /// new stamp, never a new count under the old one.
    #[inline(always)]
    pub fn set_count(&mut self, found: Found, word: &Word64, count: i64) {
        found.item.set_stamp(self.next_stamp(clock::now_s() * 1000));
        word.set(count as u64);
        found.slot.note_use(found.word);
    }

    fn remove_in_page(&mut self, page: u32, doomed: &impl Fn(Item) -> bool) -> Step<u64> {
        let (region, mut removed) = (self.index.region, 0);
        let end = self.index.shape().buckets().min((page + 1) * BUCKETS_PER_PAGE);
        for number in page * BUCKETS_PER_PAGE..end {
            let home = self.index.bucket(number)?;
            for bucket in home.chain(region) {
                let slots = bucket?.slots.iter().map(|word| (word, Slot(word.get())));
                for (word, slot) in slots.filter(|(_, slot)| slot.is_live()) {
                    let item = Item::at(region, slot.address())?;
                    if doomed(item) {
                        self.remove(Found { item, home, word, slot })?;
                        removed += u64::from(!item.is_kept());
                    }
                }
            }
        }
        Ok(removed)
    }
}

impl Drop for Editor<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let shard = self.index.shard;
        if std::thread::panicking() || self.log.has_retired() && self.log.free_retired().is_err() {
            shard.suspect.set(1);
        }
        lock::release(&shard.lock);
        if self.ring_bell {
            futex::wake(&shard.lease_bell, i32::MAX);
        }
    }
}

impl<'r> Table<'r> {
    /// Runs `change` with the shard of `key` locked. It runs again after a setback, so it must
    /// publish only once nothing can fail for want of room.
    #[inline(always)]
    pub fn edit<R>(&self, key: &Key, change: impl FnMut(&mut Editor<'r>) -> Step<R>) -> Result<R> {
        self.edit_shard(key.shard(self.member.region), change)
    }

    #[inline(always)]
    pub(super) fn edit_shard<R>(
        &self,
        number: u32,
        mut change: impl FnMut(&mut Editor<'r>) -> Step<R>,
    ) -> Result<R> {
        loop {
            let mut editor = Editor::lock(self.member, number, self.timeout)
                .ok_or_else(|| timed_out(self.timeout))?;
            match change(&mut editor) {
                Ok(result) => return Ok(result),
                Err(Setback::Damaged) => return Err(editor.index.report_damage()),
                Err(Setback::NeedsPages(pages)) => {
                    drop(editor);
                    self.make_room(pages)?;
                }
            }
        }
    }

    /// Removes every `doomed` item, locking for one page of buckets at a time. Splits move slots
    /// only to later buckets, so none is missed. Returns how many cache entries went.
    pub fn remove_where(&self, doomed: impl Fn(Item) -> bool) -> Result<u64> {
        let (region, mut removed) = (self.member.region, 0);
        for number in 0..region.shards().len() as u32 {
            let index = Index::new(region, number);
            for page in (0..).take_while(|page| page * BUCKETS_PER_PAGE < index.shape().buckets()) {
                removed +=
                    self.edit_shard(number, |editor| editor.remove_in_page(page, &doomed))?;
            }
        }
        Ok(removed)
    }
}

#[cold]
pub fn timed_out(timeout: &Duration) -> Error {
    let message = format!(
        "another process has held part of the store for over {timeout:?} (`timeout`), so nothing \
         was changed; resume or kill any process that is stopped"
    );
    Error::new(ErrorKind::Timeout, message)
}
