//! What an entry rests on. It is served only while each of its dependencies holds.
//!
//! ```text
//! block        count:64 | dependency…
//! dependency   basis:3 | key's hash:61 | revision:64
//! ```
//! A stamp never repeats within a shard, so a hash and a stamp name an item without its key, and a
//! dependency that has failed never holds again. That is why evicting a tag cannot revive an entry.

use super::bucket::{Index, Slot};
use super::read::PatientReader;
use super::{Found, Item, Key, Seen, Space, Table, Witness};
use crate::memory::{Checked, VolumePages};
use crate::os::Window;

const BASIS_SHIFT: u32 = 61;
pub(super) const COUNT_LEN: usize = 8;
pub(super) const DEPENDENCY_LEN: usize = 16;

/// What was seen under a key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Tag = 0,
    Entry = 1,
    Volume = 2,
    /// A miss. The item is the key's vacancy, or the entry that could not be served.
    NoEntry = 3,
    NoVolume = 4,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dependency {
    pub subject: u64,
    pub revision: u64,
}

impl Dependency {
    /// A tag that never holds, since no stamp is zero.
    pub const BROKEN: Self = Self { subject: 0, revision: 0 };

    pub fn new(basis: Basis, key: &Key, revision: u64) -> Self {
        Self::of_hash(basis, key.hash, revision)
    }

    pub fn of_hash(basis: Basis, hash: u64, revision: u64) -> Self {
        Self { subject: (basis as u64) << BASIS_SHIFT | (hash % (1 << BASIS_SHIFT)), revision }
    }

    #[inline(always)]
    pub fn is(self, basis: Basis) -> bool {
        self.subject >> BASIS_SHIFT == basis as u64
    }

    /// The block that an item carries. It is empty for no dependencies.
    pub fn block(all: impl ExactSizeIterator<Item = Self>) -> Vec<u8> {
        let count = all.len();
        let mut block = Vec::with_capacity(count * (COUNT_LEN + DEPENDENCY_LEN));
        block.extend((count > 0).then_some((count as u64).to_le_bytes()).into_iter().flatten());
        for Self { subject, revision } in all {
            block.extend([subject, revision].map(u64::to_le_bytes).as_flattened());
        }
        block
    }
}

impl<'r> Item<'r> {
    /// The stamp, mixed with the word that changes in place, if there is one.
    #[inline(always)]
    pub fn revision(self) -> Checked<u64> {
        let changing = match self.count() {
            Some(count) => count.get(),
            None if self.is_in(Space::Volume) => {
                VolumePages::of(self.region(), self.segment()?.id)?.control.root.get()
            }
            None => 0,
        };
        Ok(self.stamp().wrapping_add(changing.wrapping_mul(0x9E37_79B9_7F4A_7C15)))
    }

    pub fn dependencies(self) -> Checked<impl ExactSizeIterator<Item = Checked<Dependency>> + 'r> {
        let (mut next, count) = self.dependency_list()?;
        Ok((0..count).map(move |_| {
            let mut words = [[0; 8]; 2];
            next.read(self.region(), words.as_flattened_mut())?;
            let [subject, revision] = words.map(u64::from_le_bytes);
            Ok(Dependency { subject, revision })
        }))
    }

    /// Its dependencies, for an item that replaces it.
    pub fn dependency_block(self) -> Checked<Vec<u8>> {
        Ok(Dependency::block(self.dependencies()?.collect::<Checked<Vec<_>>>()?.into_iter()))
    }
}

impl<'r> Table<'r> {
    /// Whether an entry may be served: it has neither expired nor been invalidated.
    #[inline(always)]
    pub fn is_live(&self, item: Item) -> Checked<bool> {
        Ok(!self.clock.has_reached(item.expires_at_ms()) && self.is_valid(item)?)
    }

    pub fn if_live<'f>(&self, found: Option<Found<'f>>) -> Checked<Option<Found<'f>>> {
        found.map_or(Ok(None), |found| Ok(self.is_live(found.item)?.then_some(found)))
    }

    /// Whether all its dependencies hold. Checking counts as using what they name.
    #[inline(always)]
    pub fn is_valid(&self, item: Item) -> Checked<bool> {
        if item.is_dependent() { self.all_hold(item) } else { Ok(true) }
    }

    #[inline(never)]
    fn all_hold(self, item: Item) -> Checked<bool> {
        for dependency in item.dependencies()? {
            let dependency = dependency?;
            if !self.holds_at_once(dependency) && !self.holds_patiently(dependency) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The usual case of [`Self::is_valid`], for a dependent item. It answers the length of the block.
    #[inline(never)]
    pub fn check_at_once(self, block: Window) -> Option<usize> {
        let count = usize::try_from(block.word()?).ok()?;
        let mut rest = block.after(COUNT_LEN)?;
        for _ in 0..count {
            let dependency = Dependency { subject: rest.word()?, revision: rest.after(8)?.word()? };
            rest = rest.after(DEPENDENCY_LEN).filter(|_| self.holds_at_once(dependency))?;
        }
        Some(block.len() - rest.len())
    }

    #[inline(always)]
    fn index_of(self, dependency: Dependency) -> Index<'r> {
        Index::new(self.member.region, Key::shard_of(dependency.subject, self.member.region))
    }

    #[inline(always)]
    fn is_met_by(self, dependency: Dependency, item: Item) -> bool {
        let is_miss = dependency.is(Basis::NoEntry) || dependency.is(Basis::NoVolume);
        item.revision().is_ok_and(|revision| revision == dependency.revision)
            && !self.clock.has_reached(if is_miss { item.due_ms() } else { item.expires_at_ms() })
    }

    /// Looks only in the first bucket, so false proves nothing.
    #[inline(always)]
    fn holds_at_once(self, dependency: Dependency) -> bool {
        let index = self.index_of(dependency);
        let Ok(Some(home)) = index.home(index.shape(), dependency.subject) else { return false };
        let witness = Witness::of(home);
        for word in &home.slots {
            let slot = Slot(word.get());
            if slot.may_hold(dependency.subject)
                && Item::at(index.region, slot.address())
                    .is_ok_and(|item| self.is_met_by(dependency, item))
            {
                slot.note_use(word);
                return witness.holds();
            }
        }
        false
    }

    #[cold]
    fn holds_patiently(self, dependency: Dependency) -> bool {
        let note_use = |seen: Seen| {
            seen.note_use();
            Ok(())
        };
        self.visit_subject(dependency, note_use).is_some()
    }

    /// The key of what a dependency names, while it holds.
    pub fn name_of(self, dependency: Dependency) -> Option<Vec<u8>> {
        self.visit_subject(dependency, |seen| {
            let mut name = Vec::new();
            seen.item.append_key_to(&mut name).map(|()| name)
        })
    }

    fn visit_subject<R>(
        self,
        dependency: Dependency,
        visit: impl Fn(Seen) -> Checked<R>,
    ) -> Option<R> {
        let (index, hash) = (self.index_of(dependency), dependency.subject);
        let (mut reader, mut result) = (PatientReader::new(self.member), None);
        loop {
            let check =
                |seen: Seen| self.is_met_by(dependency, seen.item).then(|| visit(seen)).transpose();
            let keep = |visited| {
                result = visited;
                result.is_some()
            };
            let candidate = |slot: Slot| slot.may_hold(hash);
            if !matches!(
                reader.read_chain(index, index.shape(), hash, candidate, check, keep),
                Ok(false)
            ) {
                return result;
            }
        }
    }
}
