//! The short way to a key, for the usual case: its slot is in the first bucket, and its key lies
//! within one page. It answers `None` for anything else, damage included, and calls nothing, so
//! that its callers can keep everything in registers.

use super::bucket::{BUCKET_LEN, Bucket, Index, Slot};
use super::guard::Guard;
use super::{Editor, Found, Info, Item, Key, Space, Table, Witness};
use crate::memory::{Holder, PAGE_SIZE, Region, Shortcut};
use crate::os::{Window, Word64};

/// About as many loads as a processor keeps in flight.
pub const PREFETCHED_KEYS: usize = 16;
/// A store with fewer entries mostly stays in the processor's cache.
const CACHED_ENTRIES: usize = 16_384;
/// Enough of an item for its header, a usual key and the start of its value.
const PREFETCHED_LEN: usize = 192;

/// What a reader takes from it counts only if `witness` holds afterwards.
#[derive(Clone, Copy)]
pub struct Hit<'r> {
    pub found: Found<'r>,
    pub witness: Witness<'r>,
    /// The rest of the page after the item's key. What follows the key takes `len` bytes.
    pub body: Window<'r>,
    pub len: usize,
}

impl<'r> Hit<'r> {
    /// `witness` must have been taken before `slot` was read.
    #[inline(always)]
    fn of(
        region: &'r Region,
        home: &'r Bucket,
        witness: Witness<'r>,
        (word, slot): (&'r Word64, Slot),
        key: &Key,
    ) -> Option<Self> {
        let Ok(item) = Item::at(region, slot.address()) else { return None };
        let body = item.body_if_key_is(key)?;
        Some(Self { found: Found { item, home, word, slot }, witness, body, len: item.body_len() })
    }

    /// A slot of a home bucket is guarded by that bucket's version, however the index has grown.
    #[inline(always)]
    fn at(region: &'r Region, address: usize, key: &Key) -> Option<Self> {
        let home: &Bucket = region.mapping().get(address & !(BUCKET_LEN - 1))?;
        let witness = Witness::of(home);
        let word = home.slots.get((address % BUCKET_LEN / 8).wrapping_sub(1))?;
        let slot = Slot(word.get());
        if slot.is_live() { Self::of(region, home, witness, (word, slot), key) } else { None }
    }

    /// Whether `body` has all `len` bytes, and slack after them.
    #[inline(always)]
    pub fn is_in_page(&self) -> bool {
        self.len + Window::SLACK <= self.body.len()
    }

    #[inline(always)]
    pub fn info(&self) -> Info {
        self.found.item.info(self.found.slot.frequency())
    }

    #[inline(always)]
    pub fn note_use(&self) {
        self.found.slot.note_use(self.found.word);
    }
}

impl<'r> Index<'r> {
    /// `Some(None)` is a certain miss.
    #[inline(always)]
    fn probe(self, key: &Key, shortcut: Option<Shortcut>) -> Option<Option<Hit<'r>>> {
        let shape = self.shape();
        if shape.buckets() == 0 {
            return Some(None);
        }
        let Ok(address) = self.address_of(shape.bucket_of(key.hash)) else { return None };
        let home: &Bucket = self.region.mapping().get(address)?;
        let witness = Witness::of(home);
        for (position, word) in home.slots.iter().enumerate() {
            let slot = Slot(word.get());
            if slot.may_hold(key.hash) {
                let hit = Hit::of(self.region, home, witness, (word, slot), key)?;
                if let Some(shortcut) = shortcut {
                    shortcut.set(self.number, address + 8 + position * 8);
                }
                return Some(Some(hit));
            }
        }
        (home.overflow.get() == 0 && self.shape() == shape).then_some(None)
    }
}

impl<'r> Table<'r> {
    /// Expired items are found too.
    #[inline(always)]
    pub(super) fn probe(&self, key: &Key) -> Option<Option<Hit<'r>>> {
        Index::new(self.member.region, key.shard(self.member.region)).probe(key, None)
    }

    /// Like [`Self::probe`], for a cache key that has not been hashed, and may not need to be.
    #[inline(always)]
    pub fn read_at_once(&self, scope: u64, bytes: &[u8]) -> Option<Option<Hit<'r>>> {
        let (region, shortcut) = (self.member.region, self.member.region.shortcuts.of(bytes));
        if let Some((_, address)) = shortcut.get()
            && let Some(hit) = Hit::at(region, address, &Key::unhashed(scope, bytes))
        {
            return Some(Some(hit));
        }
        let key = Key::new(region, Space::Cache, scope, bytes);
        Index::new(region, key.shard(region)).probe(&key, Some(shortcut))
    }

    /// Starts loading the buckets and then the items of cache keys that are about to be used, so
    /// that their cache misses overlap. It leaves shortcuts to them, so none is hashed again.
    pub fn prefetch<'k>(&self, scope: u64, keys: impl Iterator<Item = &'k [u8]>) {
        let region = self.member.region;
        let shards = region.shards();
        if (shards[0].entries.get() as usize) < CACHED_ENTRIES / shards.len() {
            return;
        }
        let mut homes = [None; PREFETCHED_KEYS];
        for (home, bytes) in homes.iter_mut().zip(keys) {
            let key = Key::new(region, Space::Cache, scope, bytes);
            let index = Index::new(region, key.shard(region));
            let shape = index.shape();
            if let Ok(address) = index.address_of(shape.bucket_of(key.hash)) {
                region.mapping().prefetch(address, BUCKET_LEN);
                *home = Some((address, key.hash, region.shortcuts.of(bytes)))
                    .filter(|_| shape.buckets() != 0);
            }
        }
        for &(address, hash, shortcut) in homes.iter().flatten() {
            let Some(home) = region.mapping().get::<Bucket>(address) else { continue };
            let matching = |(position, word): (u32, &Word64)| {
                u32::from(Slot(word.get()).may_hold(hash)) << position
            };
            let position = (0..).zip(&home.slots).map(matching).sum::<u32>().trailing_zeros();
            if let Some(word) = home.slots.get(position as usize) {
                region.mapping().prefetch(Slot(word.get()).address(), PREFETCHED_LEN);
                shortcut.set(Key::shard_of(hash, region), address + 8 + position as usize * 8);
            }
        }
    }

    /// Runs `change` on a cache key's item, or `add` if it has none, provided that its shard is
    /// unlocked, sound and free of leases.
    #[inline(always)]
    pub fn edit_at_once<R>(
        &self,
        scope: u64,
        bytes: &[u8],
        change: impl FnOnce(Editor<'r>, Key, Found<'r>) -> Option<R>,
        add: impl FnOnce(Editor<'r>, Key) -> Option<R>,
    ) -> Option<R> {
        let (region, shortcut) = (self.member.region, self.member.region.shortcuts.of(bytes));
        let (mut key, number, address) = match shortcut.get() {
            Some((number, address)) => (Key::unhashed(scope, bytes), number, address),
            None => {
                let key = Key::new(region, Space::Cache, scope, bytes);
                (key, key.shard(region), 0)
            }
        };
        let guard = Guard::lock_at_once(self.member, number)?;
        let hit = if address == 0 {
            guard.0.index.probe(&key, Some(shortcut))
        } else if region.is_single_page_of((address / PAGE_SIZE) as u32, Holder::Index(number))
            && let Some(hit) = Hit::at(region, address, &key)
        {
            key.hash = hit.found.slot.hash();
            Some(Some(hit))
        } else {
            shortcut.forget();
            None
        };
        let result = match hit {
            Some(Some(hit)) => change(guard.0, key, hit.found),
            Some(None) => add(guard.0, key),
            None => None,
        };
        guard.unlock();
        result
    }

    /// Removes a cache key's item if it is `plainly_live`, and answers whether it had one.
    #[inline(always)]
    pub fn remove_at_once(
        &self,
        scope: u64,
        bytes: &[u8],
        plainly_live: impl FnOnce(Item) -> bool,
    ) -> Option<bool> {
        let remove = |editor: Editor<'r>, _: Key, found: Found<'r>| {
            plainly_live(found.item).then_some(())?;
            self.member.region.shortcuts.of(bytes).forget();
            editor.remove(found).map_err(|_| editor.index.shard.suspect.set(1)).ok().map(|()| true)
        };
        self.edit_at_once(scope, bytes, remove, |_, _| Some(false))
    }
}
