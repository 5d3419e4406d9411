//! Finding out, in few round trips, what some keys hold and whether it may be served.

use super::RemoteCache;
use super::ledger::Ledger;
use super::record::{HEAD_LEN, Head, Need, Record};
use super::shelf::{Stored, WHOLE};
use super::tags::TagState;
use crate::Result;
use crate::remote::Kind;
use crate::remote::copies::{Extent, Sighting, Ticket};
use crate::remote::lists::{list_revision, next_list_change_ms};
use crate::table::{Basis, Clock, Dependency, NEVER};
use rapidhash::RapidHashMap;
use std::borrow::Cow;
use std::cmp::Reverse;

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

impl Fact {
    fn told(stored: Result<Option<Stored>>) -> Self {
        Self { stored, extent: Extent::Whole, mirror: None, is_from_server: true }
    }
}

type Ground<'a> = (Cow<'a, [u8]>, Extent);

pub struct Survey<'a> {
    cache: RemoteCache<'a>,
    /// A key that the server lacks may be left out.
    facts: RapidHashMap<Cow<'a, [u8]>, Fact>,
}

impl<'a> Survey<'a> {
    pub fn new(cache: RemoteCache<'a>) -> Self {
        Self { cache, facts: RapidHashMap::default() }
    }

    /// Looks up entries, and then all that they rest on.
    pub fn of(cache: RemoteCache<'a>, keys: &[&'a [u8]], entries: Source, grounds: Source) -> Self {
        let mut survey = Self::new(cache);
        let ledgers = cache.ledgers_of(keys).into_iter();
        let wanted =
            keys.iter().map(|&key| (key, entries)).chain(ledgers.map(|key| (key, grounds)));
        survey.gather(wanted.map(|(key, source)| ((key.into(), Extent::Whole), source)));
        let is_dependent = |key: &&[u8]| {
            let head = survey.bytes(key).ok().flatten().and_then(Head::decode);
            head.is_some_and(|head| head.is_dependent())
        };
        let dependent = Vec::from_iter(keys.iter().copied().filter(is_dependent));
        if !dependent.is_empty() {
            // An entry that another rests on must not be asked for again: a head would pass for its record.
            for &key in keys {
                survey.facts.entry(key.into()).or_insert_with(|| Fact::told(Ok(None)));
            }
            survey.check(&dependent, grounds);
        }
        if grounds == Source::Mirror && survey.facts.values().any(|fact| !fact.is_from_server) {
            let doubtful = keys.iter().copied().filter(|key| survey.is_doubtful(key));
            survey.check(&Vec::from_iter(doubtful), Source::Refreshed);
        }
        survey
    }

    /// A mirror that lags behind must not make a miss of what has just been written.
    fn is_doubtful(&self, key: &[u8]) -> bool {
        let is_mirrored =
            |(key, _): &Ground| self.facts.get(key).is_some_and(|fact| !fact.is_from_server);
        self.decoded(key).is_some_and(|record| {
            let holds = self
                .is_there(key, &record.head)
                .and_then(|is_there| Ok(is_there && self.are_met(&record.needs)?));
            !holds.unwrap_or(true) && self.grounds(key, &record).iter().any(is_mirrored)
        })
    }

    /// Takes what the server has said of `key` by other means.
    pub fn note(&mut self, key: &'a [u8], stored: Result<Option<Stored>>) {
        self.facts.insert(key.into(), Fact::told(stored));
    }

    /// Looks up what the records of `keys` rest on.
    pub fn check(&mut self, keys: &[&[u8]], source: Source) {
        let grounds = |key: &&[u8]| self.decoded(key).map(|record| self.grounds(key, &record));
        let mut wanted: Vec<_> = keys.iter().filter_map(grounds).flatten().collect();
        wanted.sort_unstable_by(|a, b| (&a.0, Reverse(a.1)).cmp(&(&b.0, Reverse(b.1))));
        wanted.dedup_by(|later, first| later.0 == first.0);
        self.gather(wanted.into_iter().map(|ground| (ground, source)));
    }

    fn grounds(&self, key: &[u8], record: &Record) -> Vec<Ground<'a>> {
        let ledger_of =
            |key| self.cache.ledger_of(key).map(|ledger| (ledger.into(), Extent::Whole));
        let mut grounds = Vec::from_iter(ledger_of(key));
        for Need { basis, key, .. } in record.needs.iter().filter(|need| !need.key.is_empty()) {
            let is_entry = matches!(basis, Basis::Entry | Basis::NoEntry);
            grounds.push((key.clone().into(), if is_entry { Extent::Head } else { Extent::Whole }));
            grounds.extend(is_entry.then(|| ledger_of(key)).flatten());
        }
        grounds
    }

    fn gather(&mut self, wanted: impl Iterator<Item = (Ground<'a>, Source)>) {
        let (remote, mut asked) = (self.cache.remote, Vec::with_capacity(wanted.size_hint().0));
        for ((key, extent), source) in wanted {
            let known = self.facts.get(&key).filter(|fact| fact.extent >= extent);
            if known.is_some_and(|fact| fact.is_from_server || source == Source::Mirror) {
                continue;
            }
            let extent = known.map_or(extent, |fact| fact.extent);
            if source == Source::Mirror
                && let Some(fact) = self.mirrored(&key, extent)
            {
                self.facts.insert(key, fact);
            } else {
                let ticket = (source != Source::Server).then(|| remote.ticket(&key)).flatten();
                asked.push((key, extent, ticket));
            }
        }
        if asked.is_empty() {
            return;
        }
        let len = |extent| if extent == Extent::Head { HEAD_LEN } else { WHOLE };
        let replies = remote.fetch(
            &asked.iter().map(|(key, extent, _)| (&key[..], len(*extent))).collect::<Vec<_>>(),
        );
        self.facts.reserve(replies.iter().filter(|stored| !matches!(stored, Ok(None))).count());
        for ((key, extent, ticket), stored) in asked.into_iter().zip(replies) {
            let mirror = ticket.zip(stored.as_ref().ok()).and_then(|(ticket, stored)| {
                let bytes = stored.as_ref().map(|stored| &stored.bytes[..]);
                remote.reflect(ticket, &key, (bytes, extent), self.next_change_ms(&key, bytes))
            });
            if mirror.is_some() || !matches!(stored, Ok(None)) || self.facts.contains_key(&key) {
                self.facts.insert(key, Fact { stored, extent, mirror, is_from_server: true });
            }
        }
    }

    fn mirrored(&self, key: &[u8], extent: Extent) -> Option<Fact> {
        let Sighting { bytes, mirror } = self.cache.remote.reflection(key, extent)?;
        // A counter is always read from the server.
        let is_counter =
            self.head_in(key, bytes.as_deref()).is_some_and(|head| head.count.is_some());
        let stored = Ok(bytes.map(|bytes| Stored { bytes, cas: 0 }));
        (extent == Extent::Head || !is_counter).then_some(Fact {
            stored,
            extent,
            mirror,
            is_from_server: false,
        })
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

    pub fn into_bytes(mut self, key: &[u8]) -> Option<Vec<u8>> {
        Some(self.facts.remove(key)?.stored.ok()??.bytes)
    }

    fn decoded(&self, key: &[u8]) -> Option<Record<'_>> {
        Record::decode(self.bytes(key).ok()??)
    }

    /// What a record written now under `key` carries, on Memcached.
    pub fn generation(&self, key: &[u8]) -> Result<Option<u64>> {
        let Some(ledger) = self.cache.ledger_of(key) else { return Ok(None) };
        match self.bytes(ledger)?.and_then(Ledger::decode) {
            Some(known) => Ok(Some(known.generation())),
            None => self.cache.amend_ledger(ledger, None).map(Some),
        }
    }

    fn is_there(&self, key: &[u8], head: &Head) -> Result<bool> {
        let is_spared = match self.cache.ledger_of(key) {
            Some(ledger) => (self.bytes(ledger)?.and_then(Ledger::decode).zip(head.generation))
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

    fn are_met(&self, needs: &[Need]) -> Result<bool> {
        needs.iter().try_fold(true, |all, need| Ok(all && self.is_met(need)?))
    }

    /// The record of `key`, unless it is as good as gone. One that has been invalidated is vacant.
    pub fn record(&self, key: &[u8]) -> Result<Option<Record<'_>>> {
        let Some(mut record) = self.bytes(key)?.and_then(Record::decode) else { return Ok(None) };
        if !self.is_there(key, &record.head)? {
            return Ok(None);
        }
        if !self.are_met(&record.needs)? {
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
        let dependency = |(key, _): &Ground| {
            self.cache.remote.dependency_on(ticket, key, self.facts.get(key)?.mirror?)
        };
        self.grounds(key, record).iter().map(dependency).collect()
    }
}
