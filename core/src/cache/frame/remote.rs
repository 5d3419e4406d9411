//! A frame of a store that has a remote. Other hosts must be able to check what it collects, so it
//! keeps each dependency's key on the server too.

use super::{Collector, Frame, Moment};
use crate::cache::{Cache, check_len};
use crate::remote::{Need, Remote, RemoteCache, list_revision};
use crate::table::Basis;
use crate::{Result, Store};
use std::sync::PoisonError;

impl Moment {
    /// If the server cannot say, any tag that was ever invalidated counts as invalidated since.
    pub(super) fn on(remote: RemoteCache) -> Self {
        Self { store_started_at_ms: 0, invalidation: remote.invalidations(0).unwrap_or(0) }
    }
}

impl Collector {
    fn name(&self, need: &Need) {
        let mut names = self.names.lock().unwrap_or_else(PoisonError::into_inner);
        names.entry(need.dependency().subject).or_insert_with(|| need.clone());
    }

    /// The tags as this frame depends on them: broken, if one has been invalidated since it opened.
    fn judge_all(&self, taken: &Result<Vec<(Need, u64)>>) -> Vec<Need> {
        let latest = taken.iter().flatten().map(|&(_, invalidation)| invalidation).max();
        if let Some(latest) = latest.filter(|&latest| latest > self.opened.invalidation) {
            let _ =
                self.store.cache().remote().map(|cache| cache.count_invalidations_up_to(latest));
        }
        let judge = |(need, invalidation): &(Need, u64)| {
            if *invalidation <= self.opened.invalidation { need.clone() } else { Need::BROKEN }
        };
        taken.as_ref().map_or(vec![Need::BROKEN], |tags| tags.iter().map(judge).collect())
    }

    fn record_needs(&self, needs: &[Need]) {
        needs.iter().for_each(|need| self.name(need));
        self.record(&needs.iter().map(Need::dependency).collect::<Vec<_>>());
    }
}

impl Frame {
    pub(crate) fn record_needs(&self, store: &Store, needs: &[Need]) {
        self.of(store).for_each(|frame| frame.record_needs(needs));
    }

    pub(super) fn add_remote_tags<T: AsRef<[u8]>>(
        &self,
        outer: Cache,
        remote: RemoteCache,
        tags: impl IntoIterator<Item = T>,
    ) -> Result<()> {
        let tags: Vec<_> = tags.into_iter().collect();
        tags.iter().try_for_each(|name| check_len("tag", name.as_ref()))?;
        if tags.is_empty() {
            return Ok(());
        }
        for need in self.0.judge_all(&outer.take_remote_tags(remote, &tags)) {
            self.0.name(&need);
            self.0.revisions().entry(need.dependency().subject).or_insert(need.revision);
        }
        Ok(())
    }

    pub(super) fn watch_remote_list(
        &self,
        store: &Store,
        remote: &Remote,
        name: &[u8],
    ) -> Result<()> {
        let key = remote.list_key(name);
        let manifest =
            remote.mirror(&key).inspect_err(|_| self.record_needs(store, &[Need::BROKEN]))?;
        let revision = list_revision(manifest.as_deref());
        self.record_needs(store, &[Need { basis: Basis::Volume, key, revision }]);
        Ok(())
    }

    pub(crate) fn note_remote_write(&self, store: &Store, entry: Need, was_computed: bool) {
        self.of(store).for_each(|frame| frame.name(&entry));
        let miss = Need { basis: Basis::NoEntry, ..entry.clone() };
        self.replace_miss(store, miss.dependency(), entry.dependency(), was_computed);
    }

    /// All that the value of `key` rests on, apart from its own predecessor.
    pub(crate) fn needs(&self, key: &[u8]) -> Vec<Need> {
        let all =
            self.dependencies(|basis| Need { basis, key: key.into(), revision: 0 }.dependency());
        let names = self.0.names.lock().unwrap_or_else(PoisonError::into_inner);
        let named = |subject| names.get(&subject).cloned().unwrap_or(Need::BROKEN);
        all.into_iter()
            .map(|each| Need { revision: each.revision, ..named(each.subject) })
            .collect()
    }
}

impl Cache<'_> {
    /// The tags as they are now, which the frames around this call then depend on.
    pub(crate) fn take_remote_tags<T: AsRef<[u8]>>(
        &self,
        remote: RemoteCache,
        names: &[T],
    ) -> Result<Vec<(Need, u64)>> {
        names.iter().try_for_each(|name| check_len("tag", name.as_ref()))?;
        let taken = remote.take_tags(names);
        for frame in self.frame.into_iter().flat_map(|frame| frame.of(self.store)) {
            frame.record_needs(&frame.judge_all(&taken));
        }
        taken
    }
}
