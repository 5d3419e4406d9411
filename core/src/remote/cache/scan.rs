//! Going through the entries on the server, and clearing them.

use super::RemoteCache;
use super::record::{HEAD_LEN, Head};
use super::shelf::BATCH_LEN;
use super::survey::{Source, Survey};
use crate::remote::memcached::Server;
use crate::remote::{Kind, escape_glob};
use crate::{Info, Result};

/// Where a scan of the server has got to. It may return a key twice if the server's table shrinks.
#[derive(Default)]
pub struct RemoteScan {
    cursor: u64,
    is_over: bool,
    found: Vec<(Vec<u8>, Info)>,
    current: Vec<u8>,
}

impl RemoteScan {
    /// The next key that starts with `prefix` and has a value.
    pub fn next(&mut self, cache: RemoteCache, prefix: &[u8]) -> Result<Option<(&[u8], Info)>> {
        while self.found.is_empty() {
            if !self.refill(cache, prefix)? {
                return Ok(None);
            }
        }
        Ok(self.found.pop().map(|(key, info)| {
            self.current = key;
            (cache.name_in(&self.current), info)
        }))
    }

    /// Those that `matches` among the keys of one step, or `None` at the end.
    pub fn next_few(
        &mut self,
        cache: RemoteCache,
        prefix: &[u8],
        matches: impl Fn(&[u8]) -> bool,
    ) -> Result<Option<Vec<Vec<u8>>>> {
        if self.found.is_empty() && !self.refill(cache, prefix)? {
            return Ok(None);
        }
        let names = self.found.drain(..).map(|(key, _)| cache.name_in(&key).to_vec());
        Ok(Some(names.filter(|name| matches(name)).collect()))
    }

    /// Answers false at the end. A step that fails is taken again by the next call.
    fn refill(&mut self, cache: RemoteCache, prefix: &[u8]) -> Result<bool> {
        let cursor = self.cursor;
        let Some(keys) = self.step(cache, prefix)? else { return Ok(false) };
        let live = cache.live_among(keys);
        self.found = live.inspect_err(|_| (self.cursor, self.is_over) = (cursor, false))?;
        Ok(true)
    }

    /// Some more keys on the server, with a value or not.
    fn step(&mut self, cache: RemoteCache, prefix: &[u8]) -> Result<Option<Vec<Vec<u8>>>> {
        if self.is_over {
            return Ok(None);
        }
        let (remote, redis) = (cache.remote, cache.remote.redis("calls that go through the keys")?);
        let glob =
            [&escape_glob(&cache.key(prefix)?[remote.key(Kind::Entry, &[]).len()..]), &b"*"[..]]
                .concat();
        let (cursor, names) = redis.scan(Kind::Entry, &glob, self.cursor, BATCH_LEN)?;
        (self.cursor, self.is_over) = (cursor, cursor == 0);
        Ok(Some(names.iter().map(|name| remote.key(Kind::Entry, name)).collect()))
    }
}

impl RemoteCache<'_> {
    fn name_in(self, key: &[u8]) -> &[u8] {
        self.remote.entry_in(key).map_or(key, |(_, name)| name)
    }

    /// Only an entry that rests on others is read whole, and only its size is known.
    fn live_among(self, keys: Vec<Vec<u8>>) -> Result<Vec<(Vec<u8>, Info)>> {
        let heads =
            self.remote.fetch(&keys.iter().map(|key| (&key[..], HEAD_LEN)).collect::<Vec<_>>());
        let (mut live, mut dependent) = (Vec::new(), Vec::new());
        for (key, stored) in keys.into_iter().zip(heads) {
            match stored?.and_then(|stored| Head::decode(&stored.bytes)) {
                Some(head) if !head.has_value(self.clock, 0) => {}
                Some(head) if head.is_dependent() => dependent.push(key),
                Some(head) => live.push((key, head.info(0))),
                None => {}
            }
        }
        for some in dependent.chunks(BATCH_LEN / 10) {
            let some: Vec<_> = some.iter().map(Vec::as_slice).collect();
            let survey = Survey::of(self, &some, Source::Server, Source::Server);
            for key in some {
                live.extend(survey.live(key)?.map(|record| (key.to_vec(), record.entry().info)));
            }
        }
        Ok(live)
    }

    pub fn keys(self, prefix: &[u8]) -> Result<Vec<Vec<u8>>> {
        let (prefix, mut scan, mut keys) = (prefix.to_vec(), RemoteScan::default(), Vec::new());
        while let Some((key, _)) = scan.next(self, &prefix)? {
            keys.push(key.to_vec());
        }
        keys.sort_unstable();
        keys.dedup();
        Ok(keys)
    }

    /// It covers leases and vacancies too: what is being computed may predate the deletion.
    pub fn delete_where(
        self,
        prefix: &[u8],
        mut matches: impl FnMut(&[u8]) -> bool,
    ) -> Result<u64> {
        let (prefix, mut scan, mut deleted) = (prefix.to_vec(), RemoteScan::default(), 0);
        while let Some(keys) = scan.step(self, &prefix)? {
            let keys = keys.iter().map(Vec::as_slice).filter(|key| matches(self.name_in(key)));
            deleted += self.delete_keys(&Vec::from_iter(keys), HEAD_LEN)?;
        }
        Ok(deleted)
    }

    /// Memcached cannot count what it clears, and answers zero.
    pub fn delete_prefix(self, prefix: &[u8]) -> Result<u64> {
        let Some(memcached) = self.remote.as_memcached() else {
            return self.delete_where(prefix, |_| true);
        };
        let prefix = self.key(prefix)?;
        let clear = |server: &Server| self.amend_ledger(&server.ledger_key, Some(&prefix));
        // A node that is down must not keep the others from being cleared.
        let outcomes: Vec<_> = memcached.client.servers.iter().map(clear).collect();
        outcomes.into_iter().try_for_each(|outcome| outcome.map(drop)).map(|()| 0)
    }
}
