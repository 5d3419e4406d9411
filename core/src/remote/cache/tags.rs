//! Tags on the server: `stamp:64 | the number of its latest invalidation:64`.
//!
//! A stamp is random, so a tag that is evicted or lost never revives an entry. The numbers come from
//! one counter, which a computation reads as it starts, to judge the tags that it names later.

use super::RemoteCache;
use super::record::{Need, Reader};
use super::shelf::{Content, Expect, Put, WHOLE};
use super::survey::{Source, Survey};
use crate::os::clock;
use crate::remote::{Kind, random};
use crate::table::{Basis, Clock};
use crate::{ErrorKind, Expiry, Result};

/// Tags would pile up on a server that evicts nothing. Their entries end with them.
const KEPT_MS: u64 = 30 * 86_400_000;

#[derive(Clone, Copy)]
pub struct TagState {
    pub stamp: u64,
    pub invalidation: u64,
}

impl TagState {
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        Some(Self { stamp: reader.number(8)?, invalidation: reader.number(8)? })
    }

    fn put<'a>(self, key: &'a [u8], expect: Expect<'a>) -> Put<'a> {
        let head = [self.stamp, self.invalidation].map(u64::to_be_bytes).concat();
        Put { key, content: Some(Content { head, tail: &[], ttl_ms: Some(KEPT_MS) }), expect }
    }
}

impl RemoteCache<'_> {
    /// Each tag as it is now, with the number of its latest invalidation. Missing ones are made.
    pub fn take_tags<T: AsRef<[u8]>>(self, names: &[T]) -> Result<Vec<(Need, u64)>> {
        let keys: Vec<_> =
            names.iter().map(|name| self.remote.key(Kind::Tag, name.as_ref())).collect();
        let wanted: Vec<_> = keys.iter().map(|key| (&key[..], WHOLE)).collect();
        self.remote.until_uncontested(|| {
            let found: Vec<_> = self.remote.fetch(&wanted).into_iter().collect::<Result<_>>()?;
            let (mut tags, mut missing) = (Vec::new(), Vec::new());
            for (key, stored) in keys.iter().zip(&found) {
                let tag = match stored.as_ref().and_then(|stored| TagState::decode(&stored.bytes)) {
                    Some(tag) => tag,
                    None => {
                        let tag = TagState { stamp: random()?, invalidation: 0 };
                        missing.push(tag.put(key, stored.as_ref().into()));
                        tag
                    }
                };
                tags.push((
                    Need { basis: Basis::Tag, key: key.clone(), revision: tag.stamp },
                    tag.invalidation,
                ));
            }
            let made = if missing.is_empty() { Vec::new() } else { self.remote.put(&missing) };
            Ok(made
                .into_iter()
                .try_fold(true, |all, made| made.map(|made| all && made))?
                .then_some(tags))
        })
    }

    /// The number of the latest invalidation of any tag, after adding `more`.
    pub fn invalidations(self, more: i64) -> Result<u64> {
        let cache = Self { clock: Clock::default(), frame: None, ..self };
        let key = self.remote.key(Kind::Ledger, b"invalidations");
        if more == 0 {
            let survey = Survey::of(cache, &[&key], Source::Server, Source::Server);
            if let Some(count) = survey.live(&key)?.and_then(|record| record.head.count) {
                return Ok(count as u64);
            }
        }
        // If the counter is lost, it starts again above all that it can have reached.
        let start = (clock::now_ms() << 16) as i64;
        let counted =
            cache.count(&key, Some((start, Expiry::Never)), Some(more), &|_| None, &|count| {
                Ok(count.wrapping_add(more))
            });
        Ok(counted?.unwrap_or(start) as u64)
    }

    /// A failover may set the counter back, below the numbers that tags carry. Until it had caught
    /// up, nothing that was computed with those tags would be served.
    pub fn count_invalidations_up_to(self, number: u64) -> Result<()> {
        match number.saturating_sub(self.invalidations(0)?) as i64 {
            ..=0 => Ok(()),
            missing => self.invalidations(missing).map(drop),
        }
    }

    pub fn invalidate(self, name: &[u8]) -> Result<()> {
        let key = self.remote.key(Kind::Tag, name);
        let outcome = self.invalidations(1).and_then(|number| {
            self.remote.until_uncontested(|| {
                let stored = self.remote.fetch(&[(&key, WHOLE)]).swap_remove(0)?;
                let earlier = stored.as_ref().and_then(|stored| TagState::decode(&stored.bytes));
                let invalidation = earlier.map_or(number, |tag| tag.invalidation.max(number));
                let put =
                    TagState { stamp: random()?, invalidation }.put(&key, stored.as_ref().into());
                Ok(self.remote.put_one(put)?.then_some(()))
            })
        });
        let Err(error) = outcome else { return Ok(()) };
        // Deleting needs neither room nor the counter's node.
        let deleted =
            self.remote.put_one(Put { key: &key, content: None, expect: Expect::Anything });
        if error.kind() == ErrorKind::Full { deleted.map(drop) } else { Err(error) }
    }
}
