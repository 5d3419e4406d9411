//! Collecting what a value rests on while it is being computed.

mod remote;

use super::{Cache, check_len};
use crate::memory::Checked;
use crate::remote::Need;
use crate::table::{Basis, Clock, Dependency, Item, Key, Seen, Space, Table, Tag};
use crate::{Result, Store};
use rapidhash::RapidHashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

/// A miss is part of a read, which must not wait for a stopped writer. Past this the value being
/// computed is not cached.
const PATIENCE: Duration = Duration::from_millis(20);

/// What reaches a [`Frame`] from the calls made within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    /// Nothing: the value has only the tags that are [added](Frame::add_tags) to it.
    Nothing,
    /// The tags of the entries read and written.
    Tags,
    /// Also the entries and lists that are read, misses included, and all that those rest on.
    Reads,
}

/// The dependencies of one value that is being computed. Whatever it collects also reaches the
/// frames around it, and calls on other stores pass it by.
///
/// A binding keeps the innermost frame of each thread or fiber, and gives it to [`Cache::within`].
#[derive(Clone)]
pub struct Frame(Arc<Collector>);

struct Collector {
    store: Store,
    tracking: Tracking,
    /// The innermost first. Weak, or computations that overlap would keep all before them alive.
    around: Vec<Weak<Collector>>,
    opened: Moment,
    /// Each subject with the revision that was seen first.
    revisions: Mutex<RapidHashMap<u64, u64>>,
    /// With a remote, what each subject stands for.
    names: Mutex<RapidHashMap<u64, Need>>,
}

/// A point in a store's sequence of invalidations.
#[derive(Clone, Copy)]
struct Moment {
    store_started_at_ms: u64,
    invalidation: u64,
}

impl Moment {
    fn of(table: &Table) -> Self {
        let header = table.member.region.header();
        Self {
            store_started_at_ms: header.started_at_ms.get(),
            invalidation: header.invalidations.get(),
        }
    }
}

impl Collector {
    fn revisions(&self) -> MutexGuard<'_, RapidHashMap<u64, u64>> {
        self.revisions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The dependency on a tag, which holds only if the tag has not been invalidated meanwhile.
    fn judge(&self, taken: &Result<(Tag, Moment)>) -> Dependency {
        match taken {
            Ok((tag, now))
                if self.opened.store_started_at_ms == now.store_started_at_ms
                    && tag.invalidation <= self.opened.invalidation =>
            {
                tag.dependency
            }
            _ => Dependency::BROKEN,
        }
    }

    fn record(&self, dependencies: &[Dependency]) {
        let mut revisions = self.revisions();
        for dependency in dependencies {
            let is_tag = dependency.is(Basis::Tag);
            if self.tracking == Tracking::Reads || self.tracking == Tracking::Tags && is_tag {
                revisions.entry(dependency.subject).or_insert(dependency.revision);
            }
        }
    }
}

/// An item that was read, and all that it rests on.
pub(crate) fn observe(key: &Key, item: Item) -> Checked<Vec<Dependency>> {
    let basis = if key.space == Space::Volume { Basis::Volume } else { Basis::Entry };
    let own = item.revision().map(|revision| Dependency::new(basis, key, revision));
    std::iter::once(own).chain(item.dependencies()?).collect()
}

impl Frame {
    /// Opens a frame for a value of `store`, inside `outer`.
    pub fn open(store: &Store, tracking: Tracking, outer: Option<&Self>) -> Result<Self> {
        Ok(Self(Arc::new(Collector {
            store: store.clone(),
            tracking,
            around: outer.into_iter().flat_map(Self::chain).map(|it| Arc::downgrade(&it)).collect(),
            opened: match store.cache().remote() {
                Some(remote) => Moment::on(remote),
                None => Moment::of(&store.table(Clock::default())?),
            },
            revisions: Mutex::default(),
            names: Mutex::default(),
        })))
    }

    /// Tags the value. It will never be served if a tag has been invalidated since the frame was
    /// opened, or if the store is too busy or too full to record one.
    pub fn add_tags<T: AsRef<[u8]>>(&self, tags: impl IntoIterator<Item = T>) -> Result<()> {
        let outer = self.chain().nth(1).map(Self);
        let cache = self.0.store.cache().within(outer.as_ref());
        if let Some(remote) = cache.remote() {
            return self.add_remote_tags(cache, remote, tags);
        }
        for name in tags {
            check_len("tag", name.as_ref())?;
            let Dependency { subject, revision } = self.0.judge(&cache.take_tag(name.as_ref()));
            self.0.revisions().entry(subject).or_insert(revision);
        }
        Ok(())
    }

    /// Whether it has collected nothing.
    pub fn is_empty(&self) -> bool {
        self.0.revisions().is_empty()
    }

    /// Makes the list of that name a dependency, as it is now. The read must follow.
    pub(crate) fn watch_list(&self, store: &Store, name: &[u8]) -> Result<()> {
        if !self.tracks_reads(store) {
            return Ok(());
        }
        if let Some(remote) = store.remote() {
            return self.watch_remote_list(store, remote, name);
        }
        let table = store.table(Clock::default())?;
        let key = Key::new(table.member.region, Space::Volume, 0, name);
        self.read(store, &table, &key, |_| Ok(())).map(drop)
    }

    /// This frame, and those around it that are still open.
    fn chain(&self) -> impl Iterator<Item = Arc<Collector>> {
        std::iter::once(Arc::clone(&self.0)).chain(self.0.around.iter().filter_map(Weak::upgrade))
    }

    /// Those of its chain that belong to `store`.
    fn of(&self, store: &Store) -> impl Iterator<Item = Arc<Collector>> {
        self.chain().filter(|frame| {
            Arc::ptr_eq(&frame.store.attachment, &store.attachment)
                && frame.store.is_remote() == store.is_remote()
        })
    }

    pub(crate) fn is_of(&self, store: &Store) -> bool {
        self.of(store).next().is_some()
    }

    pub(crate) fn tracks_reads(&self, store: &Store) -> bool {
        self.of(store).any(|frame| frame.tracking == Tracking::Reads)
    }

    pub(crate) fn record(&self, store: &Store, dependencies: &[Dependency]) {
        self.of(store).for_each(|frame| frame.record(dependencies));
    }

    /// Reads a live item, and records it or its absence.
    #[inline(never)]
    pub(super) fn read<'r, R>(
        &self,
        store: &Store,
        table: &Table<'r>,
        key: &Key,
        mut visit: impl FnMut(Seen<'r>) -> Checked<R>,
    ) -> Result<Option<R>> {
        let mut read = || table.read_live(key, |seen| Ok((observe(key, seen.item)?, visit(seen)?)));
        let mut found = read()?;
        if found.is_none() && self.tracks_reads(store) {
            let mark = Table { timeout: &PATIENCE, ..*table }.mark_miss(key).unwrap_or(0);
            // The key may have been written before the mark was made.
            found = read()?;
            let basis = if key.space == Space::Volume { Basis::NoVolume } else { Basis::NoEntry };
            if found.is_none() {
                self.record(store, &[Dependency::new(basis, key, mark)]);
            }
        }
        Ok(found.map(|(dependencies, result)| {
            self.record(store, &dependencies);
            result
        }))
    }

    /// A write within the frame takes the place of its miss of that key, and a computed value
    /// counts as read.
    pub(super) fn note_write(&self, store: &Store, key: &Key, stamp: u64, was_computed: bool) {
        let miss = Dependency::new(Basis::NoEntry, key, 0);
        self.replace_miss(store, miss, Dependency::new(Basis::Entry, key, stamp), was_computed);
    }

    /// A computed value that was not stored leaves nothing by which to notice a change to its key,
    /// so what is made from it must never be served.
    pub(crate) fn note_unstored(&self, store: &Store) {
        self.record(store, &[Dependency::of_hash(Basis::Entry, 0, 0)]);
    }

    /// A computation that failed counts as a miss, which `look` records. If it finds a value after
    /// all, the caller's fallback is outdated already.
    pub(crate) fn note_failure(&self, store: &Store, look: impl FnOnce() -> Result<bool>) {
        if self.tracks_reads(store) && look().unwrap_or(true) {
            self.note_unstored(store);
        }
    }

    fn replace_miss(&self, store: &Store, miss: Dependency, entry: Dependency, was_computed: bool) {
        for frame in self.of(store) {
            let had_missed = frame.revisions().remove(&miss.subject).is_some();
            if had_missed || was_computed {
                frame.record(&[entry]);
            }
        }
    }

    /// All that the value of `key` rests on, apart from its own predecessor.
    fn dependencies(&self, on_key: impl Fn(Basis) -> Dependency) -> Vec<Dependency> {
        let own = [Basis::Entry, Basis::NoEntry].map(|basis| on_key(basis).subject);
        let revisions = self.0.revisions();
        let others = revisions.iter().filter(|(subject, _)| !own.contains(subject));
        others.map(|(&subject, &revision)| Dependency { subject, revision }).collect()
    }
}

impl std::fmt::Debug for Frame {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Frame").field("tracking", &self.0.tracking).finish_non_exhaustive()
    }
}

impl<'a> Cache<'a> {
    /// Lets `frame` collect what is read and written through this handle.
    #[inline(always)]
    pub fn within(self, frame: Option<&'a Frame>) -> Self {
        Self { frame, ..self }
    }

    /// The tag as it is now, which the frames around this call then depend on.
    fn take_tag(&self, name: &[u8]) -> Result<(Tag, Moment)> {
        check_len("tag", name)?;
        let table = self.store.table(self.clock);
        let taken = table.and_then(|table| Ok((table.tag(name)?, Moment::of(&table))));
        for frame in self.frame.into_iter().flat_map(|frame| frame.of(self.store)) {
            frame.record(&[frame.judge(&taken)]);
        }
        taken
    }

    /// The dependencies to store with an entry.
    pub(super) fn dependency_block(
        &self,
        key: &Key,
        tags: &[Vec<u8>],
        computed_in: Option<&Frame>,
    ) -> Result<Vec<u8>> {
        let dependencies = if let Some(frame) = computed_in {
            frame.add_tags(tags)?;
            frame.dependencies(|basis| Dependency::new(basis, key, 0))
        } else {
            tags.iter().map(|name| Ok(self.take_tag(name)?.0.dependency)).collect::<Result<_>>()?
        };
        Ok(Dependency::block(dependencies.into_iter()))
    }

    /// Makes a miss of every entry that carries `tag`, in any `release`, and of every value being
    /// computed with it. The time that this takes does not depend on their number.
    pub fn invalidate(&self, tag: &[u8]) -> Result<()> {
        check_len("tag", tag)?;
        if let Some(remote) = self.remote() {
            return remote.invalidate(tag);
        }
        self.store.table(self.clock)?.invalidate(tag)
    }
}
