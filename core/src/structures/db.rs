//! The locked keyspace: finding keys and changing what they hold.

use super::collection::Collection;
use super::errors::wrong_type;
use super::fields::HashEditor;
use super::map::{Spot, hash_of};
use super::record::{Draft, LONGEST_SHORT, NEVER, Object, Record, restamp};
use super::sorted::Sorted;
use super::stored::Stored;
use super::tree::{Form, LONGEST_INLINE, Tree};
use crate::Result;
use crate::memory::heap::{Heap, Secrets, Supply};
use crate::memory::{Checked, Damaged};
use crate::os::clock;
use crate::table::{Table, timed_out};

/// The heap's roots.
pub const KEYS: usize = 0;
pub const EXPIRIES: usize = 1;
pub const GRAVEYARD: usize = 2;
/// Three words, for a removal that is under way.
pub const TRIM: usize = 3;
/// How far the last merge got.
pub const RESTORED_SOURCE: usize = 6;
pub const RESTORED_PLACE: usize = 7;

pub struct Db<'r> {
    pub heap: Heap<'r>,
    /// One time for a whole command or transaction.
    pub now_ms: u64,
    /// Whether the change is a single command, which may leave a long removal for afterwards.
    pub is_lone_command: bool,
    /// Whether this holder of the lock has added to the graveyard.
    pub has_buried: bool,
    /// Counts changes to the keyspace, each of which voids every [`Key`].
    changes: u32,
}

/// A key as it was found.
pub struct Key<'k> {
    pub name: &'k [u8],
    pub spot: Spot,
    /// Its record, even if that has expired.
    stored: Option<Record>,
    is_live: bool,
    changes: u32,
}

/// What becomes of the object that a key held.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Old {
    Freed,
    /// It lives on, in the new record or under another key.
    Reused,
}

macro_rules! collection {
    ($($method:ident: $variant:ident($type:ty);)*) => {$(
        /// Empty if the key is missing, and an error if it holds another type.
        #[inline(always)]
        pub fn $method(&self) -> Result<$type> {
            match self.object() {
                None => Ok(<$type>::default()),
                Some(Object::$variant(collection)) => Ok(collection),
                Some(_) => Err(wrong_type()),
            }
        }
    )*};
}

impl Key<'_> {
    #[inline(always)]
    pub fn record(&self) -> Option<Record> {
        self.stored.filter(|_| self.is_live)
    }

    #[inline(always)]
    pub fn exists(&self) -> bool {
        self.is_live
    }

    #[inline(always)]
    pub fn object(&self) -> Option<Object> {
        self.record().map(|record| record.object)
    }

    #[inline(always)]
    pub fn expires_at_ms(&self) -> u64 {
        self.record().map_or(NEVER, |record| record.expires_at_ms)
    }

    #[inline(always)]
    pub fn text(&self) -> Result<Option<Stored>> {
        match self.object() {
            None => Ok(None),
            Some(Object::Text(text)) => Ok(Some(text)),
            Some(_) => Err(wrong_type()),
        }
    }

    #[inline(always)]
    pub fn hash(&self) -> Result<Collection> {
        match self.object() {
            None => Ok(Collection::Tree(Tree::default())),
            Some(Object::Hash(tree)) => Ok(Collection::Tree(tree)),
            Some(Object::Fields(packed)) => Ok(Collection::Packed(packed)),
            Some(_) => Err(wrong_type()),
        }
    }

    collection! {
        list: List(Tree);
        set: Set(Tree);
        sorted: Sorted(Sorted);
    }
}

impl Supply for Table<'_> {
    fn permit(&self, pages: u32, allowance: u32) -> Result<()> {
        self.check_quota(0, pages, allowance)
    }

    fn spare_pages(&self) -> usize {
        self.pages_for_building()
    }

    fn free_pages(&self, pages: u32) -> Result<()> {
        self.make_room(pages)
    }
}

impl<'r> Db<'r> {
    /// It must be locked before use. The hot path does that apart, which saves moving it.
    #[inline(always)]
    pub fn unlocked(table: &'r Table<'r>) -> Self {
        let heap = Heap::unlocked(table.member, table);
        Self { heap, now_ms: 0, is_lone_command: false, has_buried: false, changes: 0 }
    }

    pub fn lock(table: &'r Table<'r>) -> Result<Self> {
        let mut db = Self::unlocked(table);
        db.acquire(*table.timeout).map(|()| db)
    }

    #[inline(always)]
    pub fn acquire(&mut self, patience: std::time::Duration) -> Result<()> {
        if !self.heap.lock(patience) {
            return Err(timed_out(&patience));
        }
        self.now_ms = clock::now_ms();
        if self.heap.root(TRIM) == 0 { Ok(()) } else { self.finish_trim() }
    }

    #[inline(always)]
    pub fn tree(&self, root: usize) -> Checked<Tree> {
        Tree::from_word(&self.heap, self.heap.root(root), Form::Sorted)
    }

    #[inline(always)]
    pub fn find<'k>(&self, name: &'k [u8]) -> Checked<Key<'k>> {
        let spot = self.tree(KEYS)?.find_hashed(&self.heap, hash_of(&self.heap, name), name)?;
        let stored = match spot.entry {
            Some(entry) => Some(Record::read(&self.heap, entry.value)?),
            None => None,
        };
        let is_live = stored.is_some_and(|record| record.expires_at_ms > self.now_ms);
        Ok(Key { name, spot, stored, is_live, changes: self.changes })
    }

    /// Records a change to the key's object, or gives a missing key its first.
    #[inline(always)]
    pub fn update(&mut self, key: &Key, object: Object) -> Result<()> {
        self.put(key, object, key.expires_at_ms(), Old::Reused)
    }

    /// A collection that is empty removes the key.
    #[inline(always)]
    pub fn put(&mut self, key: &Key, object: Object, expires_at_ms: u64, old: Old) -> Result<()> {
        if object.tree().is_some_and(Tree::is_empty) {
            return self.store(key, None, NEVER, old);
        }
        match Draft::of(object, &mut Default::default()) {
            Ok(draft) => self.write(key, draft, expires_at_ms, old),
            Err(short) => {
                // It is copied out first, since it lies in the keyspace that is about to change.
                let bytes = smallvec::SmallVec::<[u8; 256]>::from_slice(&short.get(&self.heap)?);
                self.store(key, Some(Draft::like(object, &bytes)), expires_at_ms, old)
            }
        }
    }

    #[inline(always)]
    pub fn update_hash(&mut self, key: &Key, hash: &HashEditor) -> Result<()> {
        match hash.result() {
            Ok(packed) => self.write(key, Draft::fields(packed), key.expires_at_ms(), Old::Reused),
            Err(tree) => self.update(key, Object::Hash(tree)),
        }
    }

    /// Records that bytes of the key's object were overwritten, with no other change since it was found.
    #[inline(always)]
    pub fn touch(&mut self, key: &Key) -> Result<()> {
        let address = key.spot.entry.ok_or(Damaged)?.value.in_place(&self.heap)?.0;
        let stamp = self.next_stamp();
        restamp(self.heap.edit(address, 8)?, stamp);
        self.changes = self.changes.wrapping_add(1);
        Ok(())
    }

    /// Most writes only refresh a record where it is.
    #[inline(always)]
    fn write(&mut self, key: &Key, draft: Draft, expires_at_ms: u64, old: Old) -> Result<()> {
        if let (Some(record), Some(entry)) = (key.record(), key.spot.entry)
            && (key.changes, record.expires_at_ms, entry.value.len())
                == (self.changes, expires_at_ms, draft.len())
            && (old == Old::Reused || record.object.is_short())
        {
            let (address, stamp) = (entry.value.in_place(&self.heap)?.0, self.next_stamp());
            draft.write(self.heap.edit(address, draft.len())?, stamp, expires_at_ms);
            self.changes = self.changes.wrapping_add(1);
            return Ok(());
        }
        self.store(key, Some(draft), expires_at_ms, old)
    }

    #[inline]
    pub fn put_text(&mut self, key: &Key, text: &[u8], expires_at_ms: u64) -> Result<()> {
        if text.len() <= LONGEST_SHORT {
            return self.write(key, Draft::short_text(text), expires_at_ms, Old::Freed);
        }
        let blob = Stored::create(&mut self.heap, text)?;
        self.put(key, Object::Text(blob), expires_at_ms, Old::Freed)
    }

    /// Overwrites part of a string, which is created or lengthened with zeros as needed.
    pub fn write_text(&mut self, key: &Key, offset: usize, bytes: &[u8]) -> Result<usize> {
        let (old, end) = (key.text()?, offset + bytes.len());
        let blob = match old {
            Some(text) if text.is_blob() => text,
            _ => {
                let mut short: [u8; LONGEST_SHORT] =
                    old.map_or(Ok([0; _]), |text| text.read(&self.heap, 0))?;
                if end <= short.len() {
                    short[offset..end].copy_from_slice(bytes);
                    let len = end.max(old.map_or(0, Stored::len)).min(short.len());
                    return self.put_text(key, &short[..len], key.expires_at_ms()).map(|()| len);
                }
                Stored::create(&mut self.heap, &short)?
            }
        };
        let blob = blob.grow(&mut self.heap, end)?;
        blob.write(&mut self.heap, offset, bytes)?;
        self.update(key, Object::Text(blob)).map(|()| blob.len())
    }

    /// Answers whether the key was there.
    pub fn delete(&mut self, key: &Key) -> Result<bool> {
        self.store(key, None, NEVER, Old::Freed).map(|()| key.exists())
    }

    /// A time that has passed removes the key.
    pub fn set_expiry(&mut self, key: &Key, expires_at_ms: u64) -> Result<()> {
        match key.object() {
            Some(object) if expires_at_ms > self.now_ms => {
                self.put(key, object, expires_at_ms, Old::Reused)
            }
            _ => self.delete(key).map(drop),
        }
    }

    pub fn store(
        &mut self,
        key: &Key,
        draft: Option<Draft>,
        expires_at_ms: u64,
        old: Old,
    ) -> Result<()> {
        if key.changes != self.changes {
            return self.store(&self.find(key.name)?, draft, expires_at_ms, old);
        }
        self.changes = self.changes.wrapping_add(1);
        let (mut keys, hash) = (self.tree(KEYS)?, key.spot.hash);
        if let Some(record) = key.stored.filter(|_| old == Old::Freed || !key.is_live) {
            self.discard(record.object)?;
        }
        let expired_at_ms = key.stored.map_or(NEVER, |record| record.expires_at_ms);
        if expired_at_ms != expires_at_ms {
            self.reschedule(hash, expired_at_ms, expires_at_ms)?;
        }
        match (draft, key.spot.entry) {
            (Some(draft), _) => {
                let record = &mut [0; LONGEST_INLINE][..draft.len()];
                draft.write(record, self.next_stamp(), expires_at_ms);
                keys.set(&mut self.heap, &key.spot, key.name, record)?;
                if !key.is_live {
                    self.heap.ring(hash);
                }
            }
            (None, Some(entry)) => keys.delete(&mut self.heap, &key.spot.path, entry)?,
            (None, None) => {}
        }
        self.heap.set_root(KEYS, keys.word())
    }

    #[inline(always)]
    pub fn next_stamp(&self) -> u64 {
        self.heap.state.last_stamp.add(1);
        self.heap.state.last_stamp.get()
    }

    /// Seeded from the store, since forked workers would all draw the same from a generator of theirs.
    pub fn random(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.heap.own_hash(&self.next_stamp().to_le_bytes()))
    }

    /// Takes another store's secrets, so that its keys arrive in order and leave full leaves. Answers
    /// false if there are keys here, which need the present ones.
    pub fn adopt_secrets(&mut self, secrets: Secrets) -> Checked<bool> {
        let is_empty = self.tree(KEYS)?.is_empty();
        if is_empty {
            self.heap.set_secrets(secrets);
        }
        Ok(is_empty)
    }

    /// The number of keys that have not expired.
    pub fn len(&self) -> Checked<usize> {
        let expired = self.tree(EXPIRIES)?.rank_of_key(&self.heap, self.now_ms + 1)?;
        Ok(self.tree(KEYS)?.len().saturating_sub(expired))
    }
}
