//! Changing a shard, under its lock.

use super::bucket::{BUCKETS_PER_PAGE, Bucket, Index, Slot};
use super::item::SEQUENCE_BITS;
use super::{Draft, Item, Key, Space, Spaces, Table};
use crate::Result;
use crate::memory::{Checked, Damaged, Log, Place, Queue, Reservation, Setback, Step, Urgency};
use crate::os::{Word64, clock};

/// The low bit of a shard's lease bell: somebody may be asleep on it.
const LISTENING: u32 = 1;
/// A sweep fetches items this far ahead, so that their cache misses overlap.
const BUCKETS_AHEAD: u32 = 4;

/// What may be done to a shard while a guard holds its lock.
#[derive(Clone, Copy)]
pub struct Editor<'r> {
    pub(super) index: Index<'r>,
}

/// A published item and its slot. Valid until the editor adds a key.
#[derive(Clone, Copy)]
pub struct Found<'r> {
    pub item: Item<'r>,
    pub(super) home: &'r Bucket,
    pub(super) word: &'r Word64,
    pub(super) slot: Slot,
}

/// The slot that a new item will take, and how it starts out.
#[derive(Clone, Copy)]
struct Seat<'r> {
    word: &'r Word64,
    queue: Queue,
    frequency: u8,
}

impl<'r> Editor<'r> {
    #[inline(always)]
    pub(super) fn log(self) -> Log<'r> {
        Log::new(self.index.region, self.index.number, &self.index.shard.log)
    }

    pub fn find(self, key: &Key) -> Checked<Option<Found<'r>>> {
        self.search(key.hash, |slot| slot.may_hold(key.hash), |item| item.has_key(key))
    }

    /// The slot of an item met in the log, if it is published.
    #[inline]
    pub(super) fn find_item(self, item: Item) -> Checked<Option<Found<'r>>> {
        self.search(
            item.low_hash(),
            |slot| slot.is_live() && slot.address() == item.address,
            |_| Ok(true),
        )
    }

    #[inline(always)]
    fn search(
        self,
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
    pub fn put(
        self,
        old: Option<Found<'r>>,
        draft: &Draft,
        filled: Option<&mut Reservation>,
        now_ms: u64,
    ) -> Step<u64> {
        let (region, seat) = (self.index.region, self.seat(old, &draft.key)?);
        let place = match filled {
            Some(reservation) => self.log().adopt(reservation, seat.queue)?,
            None if draft.is_large(region) => self.write_long_key(draft, seat.queue)?,
            None => {
                let place = self.log().place(seat.queue, draft.len(), Urgency::Ordinary)?;
                draft.write(region, place.start)?;
                place
            }
        };
        let stamp = self.next_stamp(now_ms);
        Item::at(region, place.start.address())?.set_stamp(stamp);
        self.publish(old, draft, seat, place)?;
        Ok(stamp)
    }

    /// Like [`Self::put`], but gives up unless the draft fits in the page being filled.
    #[inline(always)]
    pub fn put_at_once(self, old: Option<Found<'r>>, draft: &Draft, now_ms: u64) -> Option<()> {
        let seat = self.seat(old, &draft.key).ok()?;
        let place = self.log().place_in_page(seat.queue, draft.len())?;
        draft.write_in_page(self.index.region, place.start, self.next_stamp(now_ms))?;
        if self.publish(old, draft, seat, place).is_err() {
            self.index.shard.suspect.set(1);
            return None;
        }
        Some(())
    }

    #[inline(always)]
    fn seat(self, old: Option<Found<'r>>, key: &Key) -> Step<Seat<'r>> {
        // A change counts as a use, which ends probation as a ghost does.
        let (word, is_proven, frequency) = match old {
            Some(old) => (old.word, true, old.slot.frequency() + 1),
            None => {
                // Making room for an entry must not evict what it is about to rest on.
                let frequency = u8::from(matches!(key.space, Space::Tag | Space::Vacancy));
                self.free_slot(key.hash).map(|(word, was_ghost)| (word, was_ghost, frequency))?
            }
        };
        let queue = match key.space {
            Space::Cache if !is_proven => Queue::Small,
            Space::Volume => Queue::Kept,
            Space::Session | Space::SessionLease | Space::Lock => Queue::Sessions,
            _ => Queue::Main,
        };
        Ok(Seat { word, queue, frequency })
    }

    #[inline(always)]
    fn publish(self, old: Option<Found>, draft: &Draft, seat: Seat, place: Place) -> Checked<()> {
        let (shard, space) = (self.index.shard, draft.key.space);
        self.log().commit(place, draft.due_ms())?;
        seat.word.set(Slot::live(draft.key.hash, seat.frequency, place.start.address()).0);
        shard.writes.add(u64::from(space == Space::Cache));
        let growth = (draft.len() as u64).wrapping_sub(old.map_or(0, |old| old.item.len() as u64));
        if space == Space::Image {
            shard.image_bytes.add(growth);
        } else if Spaces::RATIONED.contains(space as usize) {
            shard.session_bytes.add(growth);
        }
        if let Some(old) = old {
            return self.let_go(old);
        }
        shard.entries.add(1);
        shard.items[space as usize].add(1);
        self.grow_if_crowded()
    }

    /// For a counter or a lease, whose contents are known only under the lock.
    #[cold]
    fn write_long_key(self, draft: &Draft, queue: Queue) -> Step<Place<'r>> {
        let mut reservation =
            Reservation::new(self.index.region.member().ok_or(Damaged)?, draft.len());
        let pages = reservation.missing_pages();
        if !reservation.gather() {
            return Err(Setback::NeedsPages(pages));
        }
        draft.write(self.index.region, reservation.record())?;
        Ok(self.log().adopt(&mut reservation, queue)?)
    }

    /// Stamps follow the clock, so that they do not repeat in a store that replaces this one.
    #[inline(always)]
    pub(super) fn next_stamp(self, now_ms: u64) -> u64 {
        let last = &self.index.shard.last_stamp;
        let stamp = last.get().wrapping_add(1).max(now_ms << SEQUENCE_BITS);
        last.set(stamp);
        stamp
    }

    /// Lets go of an item whose slot has been overwritten.
    #[inline(always)]
    pub(super) fn let_go(self, old: Found) -> Checked<()> {
        old.home.advance_version();
        old.item.mark_unpublished();
        self.log().discard(old.item.segment()?, old.item.len())
    }

    #[inline]
    pub fn remove(self, found: Found) -> Checked<()> {
        self.remove_leaving(found, Slot(0))
    }

    #[inline]
    pub(super) fn remove_leaving(self, found: Found, remnant: Slot) -> Checked<()> {
        let shard = self.index.shard;
        if found.item.is_in(Space::Tag) {
            self.forget_tag(found.item)?;
        }
        found.word.set(remnant.0);
        shard.entries.subtract(1);
        shard.items[found.item.space_number()].subtract(1);
        if found.item.is_rationed() {
            shard.session_bytes.subtract(found.item.len() as u64);
        }
        if found.item.is_in(Space::Image) {
            shard.image_bytes.subtract(found.item.len() as u64);
        } else if found.item.is_lease() {
            shard.has_ended_lease.set(1);
        }
        self.let_go(found)
    }

    /// Ends the lease on `key` and its vacancy, if any: what is being computed, or was computed
    /// from its absence, may predate this change.
    pub fn void_lease(self, key: &Key) -> Checked<()> {
        self.end_vacancy(key)?;
        self.remove_rare(&key.lease())
    }

    /// The short way to write needs no such call: a vacancy has its key's hash, which diverts it.
    pub fn end_vacancy(self, key: &Key) -> Checked<()> {
        self.remove_rare(&key.vacancy())
    }

    /// Removes an item of a space that is usually empty.
    fn remove_rare(self, key: &Key) -> Checked<()> {
        let is_empty = self.index.shard.items[key.space as usize].get() == 0;
        let found = if is_empty { None } else { self.find(key)? };
        found.map_or(Ok(()), |found| self.remove(found))
    }

    /// Asks to be woken when a lease in this shard ends. Returns the bell's value to sleep on.
    pub fn listen_for_leases(self) -> u32 {
        self.index.shard.lease_bell.update(|bell| bell | LISTENING) | LISTENING
    }

    /// Answers whether anybody was listening.
    pub(super) fn ring_lease_bell(self) -> bool {
        self.index.shard.lease_bell.update(|bell| (bell | LISTENING).wrapping_add(1)) & LISTENING
            != 0
    }

    pub fn set_expiry(self, found: Found, expires_at_ms: u64) -> Checked<()> {
        found.item.set_expires_at_ms(expires_at_ms);
        found.slot.note_use(found.word);
        self.log().note_due(found.item.segment()?, found.item.due_ms());
        Ok(())
    }

    /// Changes a counter in place. The stamp goes first: a death in between then leaves a needless
    /// new stamp, never a new count under the old one.
    #[inline(always)]
    pub fn set_count(self, found: Found, word: &Word64, count: i64) {
        found.item.set_stamp(self.next_stamp(clock::now_s() * 1000));
        word.set(count as u64);
        found.slot.note_use(found.word);
    }

    /// Like [`Self::set_count`], for a store: the entry counts as newly written.
    #[inline(always)]
    pub fn restart_count(self, found: Found, word: &Word64, count: i64) {
        self.set_count(found, word, count);
        found.item.mark_created();
        self.index.shard.writes.add(1);
    }

    /// For a sweep that is at bucket `number`, and stops before `end`.
    #[inline(always)]
    pub(super) fn fetch_ahead(self, number: u32, end: u32) -> Checked<()> {
        if number + BUCKETS_AHEAD < end {
            self.index.bucket(number + BUCKETS_AHEAD)?.prefetch_items(self.index.region, 1);
        }
        Ok(())
    }

    fn remove_in_page(self, page: u32, doomed: &impl Fn(Item) -> bool) -> Step<u64> {
        let (region, mut removed) = (self.index.region, 0);
        let end = self.index.shape().buckets().min((page + 1) * BUCKETS_PER_PAGE);
        for number in page * BUCKETS_PER_PAGE..end {
            self.fetch_ahead(number, end)?;
            let home = self.index.bucket(number)?;
            for bucket in home.chain(region) {
                let slots = bucket?.slots.iter().map(|word| (word, Slot(word.get())));
                for (word, slot) in slots.filter(|(_, slot)| slot.is_live()) {
                    let item = Item::at(region, slot.address())?;
                    if doomed(item) {
                        self.remove(Found { item, home, word, slot })?;
                        removed += u64::from(item.is_in(Space::Cache));
                    }
                }
            }
        }
        Ok(removed)
    }
}

impl Table<'_> {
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
