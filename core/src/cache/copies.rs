//! Reading a store that has a remote: its local copy if there is a fresh one, or else the server.

use super::read::Copied;
use super::{Buffer, Cache, Entry, check_len};
use crate::Result;
use crate::remote::RemoteCache;
use crate::table::{Info, Key, Space, Table};

pub(super) struct Copies<'a> {
    table: Table<'a>,
    scope: u64,
}

impl Copies<'_> {
    pub fn read(
        &self,
        key: &[u8],
        buffer: &mut Buffer,
        is_use: bool,
    ) -> Result<Option<(Copied, Info)>> {
        check_len("key", key)?;
        let key = Key::new(self.table.member.region, Space::Cache, self.scope, key);
        self.table.read_live(&key, |seen| {
            is_use.then(|| seen.note_use());
            Ok((buffer.fill(seen.item)?, seen.info()))
        })
    }
}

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

    /// The copies, while they are fresh. A frame has to see the record itself.
    pub(super) fn copies(&self) -> Result<Option<Copies<'a>>> {
        let table = self.store.table(self.clock)?;
        let is_framed = self.frame.is_some_and(|frame| frame.is_of(self.store));
        let scope = self.store.remote().filter(|_| !is_framed).and_then(|remote| {
            remote.scope_of_copies(&table.member.region.header().board, self.scope)
        });
        Ok(scope.map(|scope| Copies { table, scope }))
    }

    pub(crate) fn read_copy(
        &self,
        key: &[u8],
        buffer: &mut Buffer,
        is_use: bool,
    ) -> Result<Option<(Copied, Info)>> {
        self.copies()?.map_or(Ok(None), |copies| copies.read(key, buffer, is_use))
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
            found = remote.read_into(key, buffer)?;
        }
        if is_use {
            self.store.table(self.clock)?.count_read(found.is_some());
        }
        Ok(found.map(|found| buffer.entry(found)))
    }
}
