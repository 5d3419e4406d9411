//! Clearing Memcached, which cannot list its keys, and may hold other people's.
//!
//! Each node has a ledger of the prefixes that were cleared, each with a number one higher than the
//! last. A record carries the latest number at its writing, and is void once a later prefix
//! matches its key. A ledger that is lost starts again at a random number, which voids them all.
//!
//! A plain write carries the number that its process last saw, and the ledger is read in the same
//! round trip. Only if the record turns out to be void is it written again.
//!
//! ```text
//! oldest generation still valid:64 | (generation:64 | length:32 | prefix)…
//! ```

use super::RemoteCache;
use super::record::{Reader, Record, push_field, push_number};
use super::shelf::{Content, Put, WHOLE};
use crate::Result;
use crate::remote::memcached::{Memcached, Server};
use crate::remote::random;
use std::sync::atomic::Ordering::Relaxed;

/// Every read carries the ledger. Beyond this, whatever predates its oldest line is void.
const LONGEST: usize = 8 << 10;

pub struct Ledger<'a> {
    floor: u64,
    lines: Vec<(u64, &'a [u8])>,
}

impl<'a> Ledger<'a> {
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        let floor = reader.number(8)?;
        Some(Self {
            floor,
            lines: std::iter::from_fn(|| reader.number(8).zip(reader.field())).collect(),
        })
    }

    pub fn generation(&self) -> u64 {
        self.lines.last().map_or(self.floor, |&(generation, _)| generation)
    }

    pub fn spares(&self, key: &[u8], generation: u64) -> bool {
        (self.floor..=self.generation()).contains(&generation)
            && !self
                .lines
                .iter()
                .any(|&(later, prefix)| later > generation && key.starts_with(prefix))
    }

    fn clear(&mut self, prefix: &'a [u8]) {
        let generation = self.generation().wrapping_add(1);
        self.lines.retain(|(_, earlier)| !earlier.starts_with(prefix));
        self.lines.push((generation, prefix));
        while self.encode().len() > LONGEST {
            self.floor = self.lines.remove(0).0;
        }
    }

    fn encode(&self) -> Vec<u8> {
        let mut bytes = self.floor.to_be_bytes().to_vec();
        for &(generation, prefix) in &self.lines {
            push_number(&mut bytes, generation, 8);
            push_field(&mut bytes, prefix);
        }
        bytes
    }
}

impl<'a> RemoteCache<'a> {
    /// The key of the ledger that speaks for `key`. Redis needs none.
    pub(super) fn ledger_of(self, key: &[u8]) -> Option<&'a [u8]> {
        Some(&self.remote.as_memcached()?.client.server_of(key).ledger_key)
    }

    /// The Memcached servers that hold `keys`, once each.
    pub(super) fn servers_of(self, keys: &[&[u8]]) -> Vec<&'a Server> {
        let Some(memcached) = self.remote.as_memcached() else { return Vec::new() };
        let mut servers: Vec<&Server> = Vec::new();
        for server in keys.iter().map(|key| memcached.client.server_of(key)) {
            if !servers.iter().any(|other| std::ptr::eq(*other, server)) {
                servers.push(server);
            }
        }
        servers
    }

    /// Stores each record on Memcached, under a generation that its ledger spares.
    pub(super) fn put_clearable(
        self,
        memcached: Memcached,
        keys: &[&[u8]],
        records: &mut [Record],
    ) -> Result<Vec<Result<bool>>> {
        let servers = self.servers_of(keys);
        for server in servers.iter().filter(|server| server.generation.load(Relaxed) == 0) {
            self.amend_ledger(&server.ledger_key, None)?;
        }
        let last_seen = |key| Some(memcached.client.server_of(key).generation.load(Relaxed));
        keys.iter()
            .zip(&mut *records)
            .for_each(|(key, record)| record.head.generation = last_seen(key));
        let ledger_keys: Vec<_> = servers.iter().map(|server| &server.ledger_key[..]).collect();
        let puts = keys.iter().zip(&*records).map(|(key, record)| self.overwriting(key, record));
        let (ledgers, mut outcomes) = memcached.fetch_and_put(&ledger_keys, &Vec::from_iter(puts));

        for (server, stored) in servers.into_iter().zip(ledgers) {
            let stored = stored?;
            let ledger = stored.as_ref().and_then(|stored| Ledger::decode(&stored.bytes));
            let generation = match &ledger {
                Some(ledger) => ledger.generation(),
                None => self.amend_ledger(&server.ledger_key, None)?,
            };
            server.generation.store(generation, Relaxed);
            let is_void = |&place: &usize| {
                let (key, written) = (keys[place], records[place].head.generation.unwrap_or(0));
                written != generation
                    && std::ptr::eq(memcached.client.server_of(key), server)
                    && !ledger.as_ref().is_some_and(|ledger| ledger.spares(key, written))
            };
            let void: Vec<_> = (0..keys.len()).filter(is_void).collect();
            void.iter().for_each(|&place| records[place].head.generation = Some(generation));
            let puts = void.iter().map(|&place| self.overwriting(keys[place], &records[place]));
            for (&place, outcome) in void.iter().zip(self.remote.put(&Vec::from_iter(puts))) {
                outcomes[place] = outcome;
            }
        }
        Ok(outcomes)
    }

    /// The ledger's generation after clearing `prefix`, if there is one. A missing ledger is made.
    pub(super) fn amend_ledger(self, key: &[u8], prefix: Option<&[u8]>) -> Result<u64> {
        let generation = self.remote.until_uncontested(|| {
            let stored = self.remote.fetch(&[(key, WHOLE)]).swap_remove(0)?;
            let mut ledger = match stored.as_ref().and_then(|stored| Ledger::decode(&stored.bytes))
            {
                Some(ledger) if prefix.is_none() => return Ok(Some(ledger.generation())),
                Some(ledger) => ledger,
                None => Ledger { floor: random()? >> 1, lines: Vec::new() },
            };
            prefix.inspect(|prefix| ledger.clear(prefix));
            let content = Some(Content { head: ledger.encode(), tail: &[], ttl_ms: None });
            let is_stored =
                self.remote.put_one(Put { key, content, expect: stored.as_ref().into() })?;
            Ok(is_stored.then(|| ledger.generation()))
        })?;
        let server = self.remote.as_memcached().map(|memcached| memcached.client.server_of(key));
        server.inspect(|server| server.generation.store(generation, Relaxed));
        Ok(generation)
    }
}
