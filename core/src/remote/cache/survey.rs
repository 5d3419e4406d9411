//! Finding out, in few round trips, what some keys hold and whether it may be served.

use super::RemoteCache;
use super::ledger::Ledger;
use super::record::{HEAD_LEN, Head, Need, Record};
use super::shelf::{Stored, WHOLE};
use super::tags::TagState;
use crate::Result;
use crate::remote::Kind;
use crate::remote::copies::{Extent, Ticket};
use crate::remote::lists::{list_revision, next_list_change_ms};
use crate::table::{Basis, Clock, Dependency, NEVER};
use rapidhash::RapidHashMap;

/// Where an answer may come from, and whether it is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The server, with no mirror made.
    Server,
    /// The server. A mirror is made, or put right.
    Refreshed,
    Mirror,
}

struct Fact {
    stored: Result<Option<Stored>>,
    extent: Extent,
    mirror: Option<u64>,
    is_from_server: bool,
}

pub struct Survey<'a> {
    cache: RemoteCache<'a>,
    facts: RapidHashMap<Vec<u8>, Fact>,
}

impl<'a> Survey<'a> {
    pub fn new(cache: RemoteCache<'a>) -> Self {
        Self { cache, facts: RapidHashMap::default() }
    }

    /// Looks up entries, and then all that they rest on.
    pub fn of(cache: RemoteCache<'a>, keys: &[Vec<u8>], entries: Source, grounds: Source) -> Self {
        let mut survey = Self::new(cache);
        let ledgers = keys.iter().filter_map(|key| cache.ledger_of(key));
        let wanted = keys.iter().map(|key| (key.clone(), Extent::Whole, entries));
        survey.gather(wanted.chain(ledgers.map(|key| (key, Extent::Whole, grounds))).collect());
        let is_stored = |key: &&Vec<u8>| !matches!(survey.stored(key), Ok(None));
        let keys = &Vec::from_iter(keys.iter().filter(is_stored).cloned());
        survey.check(keys, grounds);
        // A mirror that lags behind must not make a miss of what has just been written.
        let is_mirrored =
            |key: &Vec<u8>| survey.facts.get(key).is_some_and(|fact| !fact.is_from_server);
        let is_doubtful = |key: &&Vec<u8>| {
            survey.decoded(key).is_some_and(|record| {
                survey.grounds(key, &record).iter().any(|(ground, _)| is_mirrored(ground))
                    && !survey.holds(key, &record).unwrap_or(true)
            })
        };
        let doubtful: Vec<_> = keys
            .iter()
            .filter(|_| grounds == Source::Mirror)
            .filter(is_doubtful)
            .cloned()
            .collect();
        survey.check(&doubtful, Source::Refreshed);
        survey
    }

    /// Takes what the server has said of `key` by other means.
    pub fn note(&mut self, key: &[u8], stored: Result<Option<Stored>>) {
        self.facts.insert(
            key.into(),
            Fact { stored, extent: Extent::Whole, mirror: None, is_from_server: true },
        );
    }

    /// Looks up what the records of `keys` rest on.
    pub fn check(&mut self, keys: &[Vec<u8>], source: Source) {
        let grounds = |key: &Vec<u8>| self.decoded(key).map(|record| self.grounds(key, &record));
        let wanted = keys.iter().filter_map(grounds).flatten();
        self.gather(wanted.map(|(key, extent)| (key, extent, source)).collect());
    }

    fn grounds(&self, key: &[u8], record: &Record) -> Vec<(Vec<u8>, Extent)> {
        let ledger_of = |key| self.cache.ledger_of(key).map(|ledger| (ledger, Extent::Whole));
        let mut grounds = Vec::from_iter(ledger_of(key));
        for Need { basis, key, .. } in record.needs.iter().filter(|need| !need.key.is_empty()) {
            let is_entry = matches!(basis, Basis::Entry | Basis::NoEntry);
            grounds.push((key.clone(), if is_entry { Extent::Head } else { Extent::Whole }));
            grounds.extend(is_entry.then(|| ledger_of(key)).flatten());
        }
        grounds
    }

    fn gather(&mut self, wanted: Vec<(Vec<u8>, Extent, Source)>) {
        let remote = self.cache.remote;
        let mut asked: Vec<(Vec<u8>, Extent, Option<Ticket>)> = Vec::with_capacity(wanted.len());
        self.facts.reserve(wanted.len());
        for (key, extent, source) in wanted {
            let known = self.facts.get(&key).filter(|fact| fact.extent >= extent);
            if known.is_some_and(|fact| fact.is_from_server || source == Source::Mirror) {
                continue;
            }
            let extent = known.map_or(extent, |fact| fact.extent);
            let seen =
                (source == Source::Mirror).then(|| remote.reflection(&key, extent)).flatten();
            // A counter is always read from the server.
            let seen = seen.filter(|seen| {
                extent == Extent::Head
                    || self
                        .head_in(&key, seen.bytes.as_deref())
                        .is_none_or(|head| head.count.is_none())
            });
            let mut fact =
                Fact { stored: Ok(None), extent, mirror: None, is_from_server: seen.is_none() };
            if let Some(seen) = seen {
                (fact.stored, fact.mirror) =
                    (Ok(seen.bytes.map(|bytes| Stored { bytes, cas: None })), seen.mirror);
            } else {
                let ticket = (source != Source::Server).then(|| remote.ticket(&key)).flatten();
                asked.push((key.clone(), extent, ticket));
            }
            self.facts.insert(key, fact);
        }
        if asked.is_empty() {
            return;
        }
        let len = |extent| if extent == Extent::Head { HEAD_LEN } else { WHOLE };
        let replies = remote.fetch(
            &asked.iter().map(|(key, extent, _)| (&key[..], len(*extent))).collect::<Vec<_>>(),
        );
        for ((key, extent, ticket), stored) in asked.into_iter().zip(replies) {
            let mirror = ticket.zip(stored.as_ref().ok()).and_then(|(ticket, stored)| {
                let bytes = stored.as_ref().map(|stored| &stored.bytes[..]);
                remote.reflect(ticket, &key, (bytes, extent), self.next_change_ms(&key, bytes))
            });
            self.facts.insert(key, Fact { stored, extent, mirror, is_from_server: true });
        }
    }

    fn head_in(&self, key: &[u8], bytes: Option<&[u8]>) -> Option<Head> {
        self.cache.remote.entry_in(key).and(bytes).and_then(Head::decode)
    }

    /// When a record or a manifest comes to mean something else, with no announcement.
    fn next_change_ms(&self, key: &[u8], bytes: Option<&[u8]>) -> u64 {
        if key.starts_with(&self.cache.remote.key(Kind::List, &[])) {
            return next_list_change_ms(bytes);
        }
        self.head_in(key, bytes).map_or(NEVER, |head| match head.has_value(self.cache.clock, 0) {
            true => head.expires_at_ms,
            false => head.due_ms(),
        })
    }

    pub fn stored(&self, key: &[u8]) -> Result<Option<&Stored>> {
        self.facts
            .get(key)
            .map_or(Ok(None), |fact| fact.stored.as_ref().map(Option::as_ref).map_err(Clone::clone))
    }

    fn bytes(&self, key: &[u8]) -> Result<Option<&[u8]>> {
        Ok(self.stored(key)?.map(|stored| &stored.bytes[..]))
    }

    fn decoded(&self, key: &[u8]) -> Option<Record<'_>> {
        Record::decode(self.bytes(key).ok()??)
    }

    /// What a record written now under `key` carries, on Memcached.
    pub fn generation(&self, key: &[u8]) -> Result<Option<u64>> {
        let Some(ledger) = self.cache.ledger_of(key) else { return Ok(None) };
        match self.bytes(&ledger)?.and_then(Ledger::decode) {
            Some(known) => Ok(Some(known.generation())),
            None => self.cache.amend_ledger(&ledger, None).map(Some),
        }
    }

    fn is_there(&self, key: &[u8], head: &Head) -> Result<bool> {
        let is_spared = match self.cache.ledger_of(key) {
            Some(ledger) => (self.bytes(&ledger)?.and_then(Ledger::decode).zip(head.generation))
                .is_some_and(|(ledger, generation)| ledger.spares(key, generation)),
            None => true,
        };
        // What only the caller's clock has ended is still there, for a caller with an earlier one.
        Ok(is_spared && !(head.is_over(self.cache.clock) && head.is_over(Clock::default())))
    }

    fn is_met(&self, Need { basis, key, revision }: &Need) -> Result<bool> {
        let bytes = self.bytes(key)?;
        Ok(match basis {
            Basis::Tag => {
                bytes.and_then(TagState::decode).is_some_and(|tag| tag.stamp == *revision)
            }
            Basis::Volume | Basis::NoVolume => list_revision(bytes) == *revision,
            Basis::Entry | Basis::NoEntry => match bytes.and_then(Head::decode) {
                Some(head) if head.revision() == *revision && self.is_there(key, &head)? => {
                    match basis {
                        Basis::NoEntry => !head.is_over(self.cache.clock),
                        _ => head.has_value(self.cache.clock, 0),
                    }
                }
                _ => false,
            },
        })
    }

    fn holds(&self, key: &[u8], record: &Record) -> Result<bool> {
        let is_there = self.is_there(key, &record.head)?;
        record.needs.iter().try_fold(is_there, |all, need| Ok(all && self.is_met(need)?))
    }

    /// The record of `key`, unless it is as good as gone. One that has been invalidated is vacant.
    pub fn record(&self, key: &[u8]) -> Result<Option<Record<'_>>> {
        let Some(mut record) = self.bytes(key)?.and_then(Record::decode) else { return Ok(None) };
        if !self.is_there(key, &record.head)? {
            return Ok(None);
        }
        if !self.holds(key, &record)? {
            record =
                Record { head: record.head.vacant(), lease: record.lease, ..Record::default() };
        }
        Ok(Some(record))
    }

    pub fn live(&self, key: &[u8]) -> Result<Option<Record<'_>>> {
        Ok(self.record(key)?.filter(|record| record.head.has_value(self.cache.clock, 0)))
    }

    /// The mirrors that a copy of `record` would rest on, if there are all of them.
    pub fn mirrors(&self, ticket: Ticket, key: &[u8], record: &Record) -> Option<Vec<Dependency>> {
        let dependency = |(key, _): &(Vec<u8>, _)| {
            self.cache.remote.dependency_on(ticket, key, self.facts.get(key)?.mirror?)
        };
        self.grounds(key, record).iter().map(dependency).collect()
    }
}
