//! Clearing Memcached, which cannot list its keys, and may hold other people's.
//!
//! Each node has a ledger of the prefixes that were cleared, each with a number one higher than the
//! last. A record carries the latest number at its writing, and is void once a later prefix
//! matches its key. A ledger that is lost starts again at a random number, which voids them all.
//!
//! ```text
//! oldest generation still valid:64 | (generation:64 | length:32 | prefix)…
//! ```

use super::RemoteCache;
use super::record::{Reader, push_field, push_number};
use super::shelf::{Content, Put, WHOLE};
use crate::Result;
use crate::remote::random;
use rapidhash::RapidHashMap;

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

    /// The keys of the ledgers that speak for `keys`, once each.
    pub(super) fn ledgers_of(self, keys: &[&[u8]]) -> Vec<&'a [u8]> {
        let mut ledgers = Vec::new();
        for ledger in keys.iter().map_while(|key| self.ledger_of(key)) {
            if !ledgers.contains(&ledger) {
                ledgers.push(ledger);
            }
        }
        ledgers
    }

    /// Tells what a record written now under a key carries. The ledger is read first, since a record
    /// with a number from before another host's clearing would erase the key's value.
    pub(super) fn generations(self) -> impl FnMut(&[u8]) -> Result<Option<u64>> {
        let mut known = RapidHashMap::default();
        move |key| {
            let generation = |ledger| {
                known.entry(ledger).or_insert_with(|| self.amend_ledger(ledger, None)).clone()
            };
            self.ledger_of(key).map(generation).transpose()
        }
    }

    /// The ledger's generation after clearing `prefix`, if there is one. A missing ledger is made.
    pub(super) fn amend_ledger(self, key: &[u8], prefix: Option<&[u8]>) -> Result<u64> {
        self.remote.until_uncontested(|| {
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
            // A new ledger is read back, which shows a server that has no compare-and-swap.
            Ok((is_stored && prefix.is_some()).then(|| ledger.generation()))
        })
    }
}
