//! Reading with no lock.

use super::bucket::{Bucket, Index, Shape, Slot};
use super::{Found, Hit, Info, Item, Key, Table};
use crate::Result;
use crate::memory::{Checked, Damaged, Member, Pin};
use crate::os::{Word32, Word64, fence};
use std::sync::atomic::Ordering;

/// Copies that writers may spoil before the reader pins its item.
const TRIES_BEFORE_PINNING: u32 = 2;

/// Proof, for as long as it holds, that no item has left a bucket.
#[derive(Clone, Copy)]
pub struct Witness<'r> {
    version: &'r Word32,
    seen: u32,
}

impl<'r> Witness<'r> {
    #[inline(always)]
    pub(super) fn of(home: &'r Bucket) -> Self {
        Self { version: &home.version, seen: home.version.get() }
    }

    #[inline(always)]
    pub fn holds(self) -> bool {
        fence(Ordering::Acquire);
        self.version.get() == self.seen
    }
}

/// An item being read. What a visitor takes from it may be torn, and is returned only if it was not.
#[derive(Clone, Copy)]
pub struct Seen<'r> {
    pub item: Item<'r>,
    pub witness: Witness<'r>,
    word: &'r Word64,
    slot: Slot,
}

impl Seen<'_> {
    #[inline(always)]
    pub fn note_use(&self) {
        self.slot.note_use(self.word);
    }

    #[inline(always)]
    pub fn info(&self) -> Info {
        self.item.info(self.slot.frequency())
    }
}

/// A reader that gets through however often its bucket is written.
pub(super) struct PatientReader<'r> {
    member: Member<'r>,
    failures: u32,
    pin: Option<Pin>,
}

impl<'r> PatientReader<'r> {
    pub fn new(member: Member<'r>) -> Self {
        Self { member, failures: 0, pin: None }
    }

    /// Visits the live slots that are `wanted` in the chain for `hash`, until `accept` is content.
    /// `accept` sees only results that were not torn. Answers false if slots moved meanwhile, and
    /// the read must start again.
    pub fn read_chain<R>(
        &mut self,
        index: Index<'r>,
        shape: Shape,
        hash: u64,
        wanted: impl Fn(Slot) -> bool,
        mut visit: impl FnMut(Seen<'r>) -> Checked<R>,
        mut accept: impl FnMut(R) -> bool,
    ) -> Checked<bool> {
        let mut walk = || {
            let Some(home) = index.home(shape, hash)? else { return Ok(false) };
            for bucket in home.chain(index.region) {
                for word in bucket?.slots.iter().filter(|word| wanted(Slot(word.get()))) {
                    let result = self.read_slot(index, shape, home, word, &mut visit)?;
                    if result.is_some_and(&mut accept) {
                        return Ok(true);
                    }
                }
            }
            Ok(false)
        };
        match walk() {
            Ok(true) => Ok(true),
            _ if index.shape() != shape => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }

    /// Answers `None` if the slot emptied or the shape changed.
    fn read_slot<R>(
        &mut self,
        index: Index<'r>,
        shape: Shape,
        home: &'r Bucket,
        word: &'r Word64,
        visit: &mut impl FnMut(Seen<'r>) -> Checked<R>,
    ) -> Checked<Option<R>> {
        let region = index.region;
        loop {
            let witness = Witness::of(home);
            let slot = Slot(word.get());
            // Under another shape, `word` may lie in an overflow bucket that `home` has given up.
            if !slot.is_live() || index.shape() != shape {
                return Ok(None);
            }
            let item = || Item::at(region, slot.address());
            if let Some(pin) = &mut self.pin {
                let segment = region.chain_at(slot.address());
                if !witness.holds() {
                    continue;
                }
                if pin.segment() != segment? {
                    pin.move_to(segment?);
                    continue;
                }
                let result = visit(Seen { item: item()?, witness, word, slot })?;
                return Ok(Some(result).filter(|_| region.header().is_intact()));
            }
            // The lengths are validated first, since the visitor allocates by them.
            let item = item();
            if witness.holds() {
                let result = item.and_then(|item| visit(Seen { item, witness, word, slot }));
                if witness.holds() {
                    return result.map(Some);
                }
            }
            self.failures = self.failures.saturating_add(1);
            if self.failures >= TRIES_BEFORE_PINNING {
                self.pin = Pin::brief(self.member);
            }
        }
    }
}

impl<'r> Table<'r> {
    /// Visits the item of `key`, expired or not, perhaps several times.
    #[inline(always)]
    pub fn read<R>(
        &self,
        key: &Key,
        mut visit: impl FnMut(Seen<'r>) -> Checked<R>,
    ) -> Result<Option<R>> {
        match self.probe(key) {
            Some(None) => return Ok(None),
            // The visitor allocates by the lengths, so those beyond a page are validated first.
            Some(Some(hit)) if hit.is_in_page() || hit.witness.holds() => {
                let Hit { found: Found { item, word, slot, .. }, witness, .. } = hit;
                if let Some(result) =
                    visit(Seen { item, witness, word, slot }).ok().filter(|_| witness.holds())
                {
                    return Ok(Some(result));
                }
            }
            _ => {}
        }
        self.read_patiently(*key, visit)
    }

    #[inline(never)]
    fn read_patiently<R>(
        self,
        key: Key,
        mut visit: impl FnMut(Seen<'r>) -> Checked<R>,
    ) -> Result<Option<R>> {
        let index = Index::new(self.member.region, key.shard(self.member.region));
        let mut reader = PatientReader::new(self.member);
        let mut visit_if_ours =
            |seen: Seen<'r>| seen.item.has_key(&key)?.then(|| visit(seen)).transpose();
        loop {
            let mut found = None;
            let keep = |result| {
                found = result;
                found.is_some()
            };
            let candidate = |slot: Slot| slot.may_hold(key.hash);
            let settled = reader.read_chain(
                index,
                index.shape(),
                key.hash,
                candidate,
                &mut visit_if_ours,
                keep,
            );
            if settled.map_err(|Damaged| index.report_damage())? {
                return Ok(found);
            }
        }
    }
}
