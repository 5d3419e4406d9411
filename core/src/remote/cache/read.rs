//! Reading entries that have no local copy, and making one.

use super::RemoteCache;
use super::record::{Head, Need, Record};
use super::survey::{Source, Survey};
use crate::cache::Copied;
use crate::remote::copies::Ticket;
use crate::table::{Basis, Body, Dependency, Draft};
use crate::{Buffer, Entry, ErrorKind, Info, Result};
use bumpalo::Bump;

/// How long the server remembers that a value depends on a key's absence.
const VACANCY_MS: u64 = 86_400_000;
/// From this length on, fresh memory for a second copy of a value costs as much as its journey.
const LONG_VALUE_LEN: usize = 64 << 10;

impl Record<'_> {
    pub(super) fn entry(&self) -> Entry<'_> {
        let (version, value) = self.body.parts();
        Entry { value, version, info: self.head.info(value.len()) }
    }
}

impl<'a> RemoteCache<'a> {
    /// Shows each entry that has a value to `visit`, with its place among `names`. While the server
    /// is unavailable none has.
    pub fn read<'n>(
        self,
        names: impl ExactSizeIterator<Item = &'n [u8]>,
        visit: impl FnMut(usize, Entry),
    ) -> Result<()> {
        let arena = Bump::new();
        self.visit_all(&self.keys_of(names, &arena)?, visit).map(drop)
    }

    /// Like [`Self::read`] for one entry, which ends up in `buffer`.
    pub(crate) fn read_into(
        self,
        name: &[u8],
        buffer: &mut Buffer,
    ) -> Result<Option<(Copied, Info)>> {
        let (key, mut held, mut long) = (self.key(name)?, None, None);
        let survey = self.visit_all(&[&key], |_, entry| match entry.value.len() {
            ..LONG_VALUE_LEN => held = Some(buffer.hold(entry)),
            len => long = Some((entry.version.map(<[u8]>::len), len, entry.info)),
        })?;
        let Some((version_len, value_len, info)) = long else { return Ok(held) };
        Ok(survey
            .into_bytes(&key)
            .map(|record| (buffer.adopt(record, version_len, value_len), info)))
    }

    fn visit_all<'s>(
        self,
        keys: &[&'s [u8]],
        mut visit: impl FnMut(usize, Entry),
    ) -> Result<Survey<'s>>
    where
        'a: 's,
    {
        // A frame needs the names in the record, which only a mirror keeps.
        let is_framed = self.frame.is_some_and(|frame| frame.is_of(self.store));
        let ticket_for = self.remote.tickets().filter(|_| !is_framed);
        let tickets: Vec<_> =
            keys.iter().map(|key| ticket_for.as_ref().map(|ticket_for| ticket_for(key))).collect();
        let source = if is_framed { Source::Mirror } else { Source::Server };
        let survey = Survey::of(self, keys, source, Source::Mirror);
        for (place, (&key, ticket)) in keys.iter().zip(tickets).enumerate() {
            let found = survey.record(key).and_then(|found| match found {
                Some(record) if record.head.has_value(self.clock, 0) => {
                    ticket.and_then(|ticket| self.copy(ticket, key, &record, &survey));
                    self.observe(key, &record);
                    visit(place, record.entry());
                    Ok(())
                }
                _ if !self.frame.is_some_and(|frame| frame.tracks_reads(self.store)) => Ok(()),
                Some(unusable) => {
                    self.depend(Basis::NoEntry, key, unusable.head.revision());
                    Ok(())
                }
                None => self.mark_miss(key, &survey),
            });
            match found {
                Err(error) if matches!(error.kind(), ErrorKind::Unavailable | ErrorKind::Full) => {
                    self.depend(Basis::NoEntry, key, 0);
                }
                outcome => outcome?,
            }
        }
        Ok(survey)
    }

    pub(super) fn copy(
        self,
        ticket: Ticket,
        key: &[u8],
        record: &Record,
        survey: &Survey,
    ) -> Option<u64> {
        let (release, name) = self.remote.entry_in(key).filter(|_| record.head.count.is_none())?;
        let dependencies = &Dependency::block(survey.mirrors(ticket, key, record)?.into_iter());
        let (version, value) = record.body.parts();
        self.remote.fill(ticket, release, name, |key| Draft {
            dependencies,
            version: version.filter(|version| version.len() <= crate::MAX_KEY_LEN),
            ..Draft::new(key, Body::Bytes(value, &[]), record.head.expires_at_ms)
        })
    }

    fn depend(self, basis: Basis, key: &[u8], revision: u64) {
        if let Some(frame) = self.frame {
            frame.record_needs(self.store, &[Need { basis, key: key.into(), revision }]);
        }
    }

    /// Tells the frames of a record that was read, and of all that it rests on.
    pub(super) fn observe(self, key: &[u8], record: &Record) {
        self.depend(Basis::Entry, key, record.head.revision());
        self.frame.inspect(|frame| frame.record_needs(self.store, &record.needs));
    }

    /// Leaves a record that any write or deletion of the key will end.
    fn mark_miss(self, key: &[u8], survey: &Survey) -> Result<()> {
        let head = Head::new(self.clock.now_ms().saturating_add(VACANCY_MS), 0)?.vacant();
        let mark = |standing: super::Standing| {
            Ok(match standing.survey.record(key)? {
                // The caller has been told of a miss, which is outdated already.
                Some(record) if record.head.has_value(self.clock, 0) => Some(0),
                Some(record) => Some(record.head.revision()),
                None => standing
                    .replace(Some(Record { head, ..Record::default() }))?
                    .then_some(head.stamp),
            })
        };
        let at_once = match survey.stored(key)? {
            None if self.remote.as_redis().is_some() => {
                mark(super::Standing { survey, key, clock: self.clock, remote: self.remote })?
            }
            _ => None,
        };
        self.depend(Basis::NoEntry, key, at_once.map_or_else(|| self.update(key, mark), Ok)?);
        Ok(())
    }
}
