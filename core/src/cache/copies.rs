//! Reading a store that has a remote: its local copy if there is a fresh one, or else the server.

use super::read::Copied;
use super::{Buffer, Cache, Entry};
use crate::Result;
use crate::remote::RemoteCache;
use crate::table::{Info, Key, Space, Table};

impl<'a> Cache<'a> {
    #[inline(always)]
    pub(crate) fn remote(&self) -> Option<RemoteCache<'a>> {
        let (store, clock, frame) = (self.store, self.clock, self.frame);
        store.remote().map(|remote| RemoteCache { store, remote, clock, frame })
    }

    /// The scope to read in: the release's own, or that of its copies while they are fresh.
    #[inline(always)]
    pub(crate) fn scope_to_read(&self) -> Option<u64> {
        if self.is_local {
            return Some(self.scope);
        }
        self.store.remote()?.scope_of_copies(&self.view.header().board, self.scope)
    }

    /// Where the value of `key` is in shared memory, if it may be read there.
    pub(crate) fn locate_to_read<'k>(&self, key: &'k [u8]) -> Result<Option<(Table<'a>, Key<'k>)>> {
        let (table, own) = self.locate(key)?;
        let Some(remote) = self.store.remote() else { return Ok(Some((table, own))) };
        let scope = remote.scope_of_copies(&table.member.region.header().board, self.scope);
        Ok(scope.map(|scope| (table, Key::new(table.member.region, Space::Cache, scope, key))))
    }

    pub(crate) fn read_copy(
        &self,
        key: &[u8],
        buffer: &mut Buffer,
        is_use: bool,
    ) -> Result<Option<(Copied, Info)>> {
        let is_framed = self.frame.is_some_and(|frame| frame.is_of(self.store));
        let Some((table, key)) = self.locate_to_read(key)?.filter(|_| !is_framed) else {
            return Ok(None);
        };
        table.read_live(&key, |seen| {
            is_use.then(|| seen.note_use());
            Ok((buffer.fill(seen.item)?, seen.info()))
        })
    }

    #[inline(never)]
    pub(super) fn read_remotely<'b>(
        &self,
        remote: RemoteCache,
        key: &[u8],
        buffer: &'b mut Buffer,
        is_use: bool,
    ) -> Result<Option<Entry<'b>>> {
        let mut found = self.read_copy(key, buffer, is_use)?;
        if found.is_none() {
            let remote = RemoteCache { frame: remote.frame.filter(|_| is_use), ..remote };
            remote.read(&[key], |_, entry| found = Some(buffer.hold(entry)))?;
        }
        if is_use {
            self.store.table(self.clock)?.count_read(found.is_some());
        }
        Ok(found.map(|found| buffer.entry(found)))
    }
}
