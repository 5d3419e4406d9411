//! Storing and removing entries on the server.

use super::RemoteCache;
use super::record::{Body, Head, Need, Record};
use super::shelf::{Expect, Put, Stored, Taken};
use super::survey::{Source, Survey};
use crate::cache::check_len;
use crate::remote::random;
use crate::table::Basis;
use crate::table::Condition;
use crate::{Encoded, Error, ErrorKind, Expiry, Result, WriteOptions, value};
use bumpalo::Bump;
use rapidhash::RapidHashSet;

/// How much of a record is read as it is deleted, to tell whether it had been invalidated.
const READ_AS_DELETED: usize = 16 << 10;

impl RemoteCache<'_> {
    /// The record for a value, still without what it rests on.
    pub(super) fn draft(
        self,
        value: Encoded,
        options: WriteOptions,
        stamp: u64,
    ) -> Result<Record<'static>> {
        check_len("version", options.version.unwrap_or_default())?;
        let now_ms = self.clock.now_ms();
        let expires_at_ms = options.expiry.time_ms(now_ms);
        let head = if expires_at_ms > now_ms {
            Head::stamped(stamp, expires_at_ms, options.stale_ms)
        } else {
            Head::default()
        };
        Ok(Record { head, body: Body::new(options.version, value), ..Record::default() })
    }

    pub(super) fn needs(self, key: &[u8], options: WriteOptions) -> Result<Vec<Need>> {
        let cache = self.store.cache().within(self.frame);
        match options.computed_in {
            Some(frame) => frame.add_tags(options.tags).map(|()| frame.needs(key)),
            None if options.tags.is_empty() => Ok(Vec::new()),
            None => Ok(cache
                .take_remote_tags(self, options.tags)?
                .into_iter()
                .map(|(need, _)| need)
                .collect()),
        }
    }

    pub(super) fn note_write(self, key: &[u8], stamp: u64, was_computed: bool) {
        if let Some(frame) = self.frame {
            let need = Need { basis: Basis::Entry, key: key.into(), revision: stamp };
            frame.note_remote_write(self.store, need, was_computed);
        }
    }

    /// A value that does not fit must not leave the one that it was to replace.
    pub(super) fn refuse(self, key: &[u8], error: Error) -> Error {
        if error.kind() == ErrorKind::Full {
            let _ = self.remote.put_one(Put { key, content: None, expect: Expect::Anything });
        }
        error
    }

    pub fn set_many(self, entries: &[(&[u8], Encoded, WriteOptions)]) -> Result<()> {
        // If nothing has to be asked first, the bulk of each value is copied only into its command.
        let is_direct = self.remote.as_redis().is_some()
            && entries
                .iter()
                .all(|(_, _, options)| options.tags.is_empty() && options.computed_in.is_none());
        let arena = Bump::new();
        let keys = self.keys_of(entries.iter().map(|entry| entry.0), &arena)?;
        let mut drafts = Vec::with_capacity(keys.len());
        // Drawing a number takes a system call.
        let stamps = (random()? >> 1) + 1..;
        for ((key, &(_, value, options)), stamp) in keys.into_iter().zip(entries).zip(stamps) {
            let (start, bulk) = match value.tail {
                _ if !is_direct => (value, &[][..]),
                [] => (value.tail.into(), value.head),
                tail => (value.head.into(), tail),
            };
            drafts.push((key, self.draft(start, options, stamp)?, bulk));
        }
        let mut earlier: Option<(&[Vec<u8>], Vec<Need>)> = None;
        for ((key, record, _), &(_, _, options)) in drafts.iter_mut().zip(entries) {
            record.needs = match earlier.take() {
                Some((tags, needs)) if tags == options.tags && options.computed_in.is_none() => {
                    needs
                }
                _ => self.needs(key, options).map_err(|error| self.refuse(key, error))?,
            };
            earlier = options.computed_in.is_none().then(|| (options.tags, record.needs.clone()));
        }
        // A node that is down does not keep the others' keys from being written.
        let (mut generation_for, mut outcome) = (self.generations(), Ok(()));
        drafts.retain_mut(|(key, record, _)| {
            let known = generation_for(key).map(|generation| record.head.generation = generation);
            known.map_err(|error| outcome = Err(error)).is_ok()
        });
        let puts = drafts.iter().map(|(key, record, bulk)| Put {
            key,
            content: record.content(self.clock).map(|content| content.followed_by(bulk)),
            expect: Expect::Anything,
        });
        for ((key, record, _), stored) in drafts.iter().zip(self.remote.put(&Vec::from_iter(puts)))
        {
            let stored = stored.map(|_| self.note_write(key, record.head.stamp, false));
            outcome = outcome.and(stored.map_err(|error| self.refuse(key, error)));
        }
        outcome
    }

    pub fn write(
        self,
        name: &[u8],
        value: Encoded,
        options: WriteOptions,
        condition: Condition,
    ) -> Result<bool> {
        let must_be_live = match condition {
            Condition::Absent => false,
            Condition::Present => true,
            _ => return self.set_many(&[(name, value, options)]).map(|()| true),
        };
        let (key, mut record) = (self.key(name)?, self.draft(value, options, random()?)?);
        let refuse = |error| if must_be_live { self.refuse(&key, error) } else { error };
        record.needs = self.needs(&key, options).map_err(refuse)?;
        let content = record
            .content(self.clock)
            .filter(|_| !must_be_live && self.remote.as_redis().is_some());
        let add = |content| Put { key: &key, content: Some(content), expect: Expect::Absent };
        let is_added = match content.map(|content| self.remote.put_one(add(content))) {
            // A full server does not say whether the key has a value.
            Some(Err(error)) if error.kind() == ErrorKind::Full => false,
            added => added.transpose()?.unwrap_or(false),
        };
        let is_stored = is_added
            || self.update(&key, |standing| {
                if standing.survey.live(&key)?.is_some() != must_be_live {
                    return Ok(Some(false));
                }
                let replaced = standing.replace(Some(record.borrowed()));
                Ok(replaced.map_err(|error| self.refuse(&key, error))?.then_some(true))
            })?;
        if is_stored {
            self.note_write(&key, record.head.stamp, false);
        }
        Ok(is_stored)
    }

    pub fn compare_and_swap(self, name: &[u8], expected: &[u8], new: Encoded) -> Result<bool> {
        let (key, expected, new) = (self.key(name)?, expected.to_vec(), new.to_vec());
        self.update(&key, |standing| {
            let old = standing.survey.live(&key)?;
            let Some(old) = old.filter(|old| value::equal(old.body.parts().1, &expected)) else {
                return Ok(Some(false));
            };
            let head = Head::new(old.head.expires_at_ms, old.head.stale_ms)?;
            let body = Body::new(old.body.parts().0, (&new).into());
            let replaced =
                standing.replace(Some(Record { head, lease: None, needs: old.needs, body }));
            Ok(replaced.map_err(|error| self.refuse(&key, error))?.then_some(true))
        })
    }

    pub fn touch(self, name: &[u8], expiry: Expiry) -> Result<bool> {
        let (key, now_ms) = (self.key(name)?, self.clock.now_ms());
        let expires_at_ms = expiry.time_ms(now_ms);
        if expires_at_ms <= now_ms {
            return Ok(self.delete_keys(&[&key], READ_AS_DELETED)? > 0);
        }
        self.update(&key, |standing| {
            let Some(mut record) = standing.survey.live(&key)? else { return Ok(Some(false)) };
            record.head.expires_at_ms = expires_at_ms;
            Ok(standing.replace(Some(record))?.then_some(true))
        })
    }

    pub fn delete_many<K: AsRef<[u8]>>(self, names: &[K]) -> Result<u64> {
        let arena = Bump::new();
        let mut keys = self.keys_of(names.iter().map(K::as_ref), &arena)?;
        // A key that is named twice counts once.
        let mut named = RapidHashSet::with_capacity_and_hasher(keys.len(), Default::default());
        keys.retain(|key| named.insert(*key));
        self.delete_keys(&keys, READ_AS_DELETED)
    }

    /// Answers how many had a value, as far as their first `len` bytes show.
    pub(super) fn delete_keys(self, keys: &[&[u8]], len: usize) -> Result<u64> {
        let (mut survey, mut unjudged, mut count) = (Survey::new(self), Vec::new(), 0);
        let Taken { stored, deleted } = self.remote.take(keys, len)?;
        for (&key, stored) in keys.iter().zip(&stored) {
            let Some(Stored { bytes, .. }) = stored else { continue };
            let head = Head::decode(bytes).filter(|head| head.has_value(self.clock, 0));
            let Some(head) = head else { continue };
            let may_be_void = head.is_dependent() || head.generation.is_some();
            if may_be_void && Record::decode(bytes).is_some() {
                unjudged.push(key);
            } else {
                count += 1;
            }
        }
        if !unjudged.is_empty() {
            // One may rest on another, which the server no longer has.
            keys.iter().zip(stored).for_each(|(key, stored)| survey.note(key, Ok(stored)));
        }
        survey.check(&unjudged, Source::Server);
        count += unjudged.iter().filter(|key| !matches!(survey.live(key), Ok(None))).count() as u64;
        // Another process may have deleted one between the look and the deletion.
        Ok(count.min(deleted))
    }
}

impl Record<'_> {
    pub(super) fn borrowed(&self) -> Record<'_> {
        Record {
            head: self.head,
            lease: self.lease,
            needs: self.needs.clone(),
            body: self.body.borrowed(),
        }
    }
}
