//! The items that exist only to be depended on: tags, and the vacancies of missing keys.
//!
//! A tag's value is the number of its latest invalidation, by which a computation that names the
//! tag only at its end can tell whether it was invalidated meanwhile.

use super::{Basis, Body, Dependency, Draft, Editor, Item, Key, NEVER, Space, Table};
use crate::Result;
use crate::memory::{Checked, Damaged, Setback};
use crate::os::clock;

/// How long an invalidated tag that nothing has used since stays on record.
const UNUSED_TAG_MS: u64 = 60_000;

pub struct Tag {
    pub dependency: Dependency,
    /// No later invalidation has reached it.
    pub invalidation: u64,
}

fn invalidation_of(tag: Item) -> Checked<u64> {
    Ok(u64::from_le_bytes(tag.read_prefix(&mut [0; 8])?.try_into().map_err(|_| Damaged)?))
}

impl Editor<'_> {
    /// Called before a tag goes.
    pub(super) fn forget_tag(self, tag: Item) -> Checked<()> {
        let forgotten = &self.index.shard.forgotten_invalidation;
        forgotten.set(forgotten.get().max(invalidation_of(tag)?));
        Ok(())
    }
}

impl Table<'_> {
    /// The tag as it is now. It is made if there is none.
    pub fn tag(&self, name: &[u8]) -> Result<Tag> {
        let key = Key::new(self.member.region, Space::Tag, 0, name);
        let tag = |stamp, invalidation| Tag {
            dependency: Dependency::new(Basis::Tag, &key, stamp),
            invalidation,
        };
        let as_found = |item: Item| Ok(tag(item.stamp(), invalidation_of(item)?));
        let in_use = self.read(&key, |seen| {
            seen.note_use();
            (seen.item.expires_at_ms() == NEVER).then(|| as_found(seen.item)).transpose()
        })?;
        if let Some(tag) = in_use.flatten() {
            return Ok(tag);
        }
        self.edit(&key, |editor| {
            if let Some(found) = editor.find(&key)? {
                editor.set_expiry(found, NEVER)?;
                return Ok(as_found(found.item)?);
            }
            let invalidation = editor.index.shard.forgotten_invalidation.get();
            let value = invalidation.to_le_bytes();
            let draft = Draft::new(key, Body::Bytes(&value, &[]), NEVER);
            Ok(tag(editor.put(None, &draft, None, clock::now_ms())?, invalidation))
        })
    }

    /// Gives a tag a new stamp. It needs no room, so a full store cannot refuse it.
    pub fn invalidate(&self, name: &[u8]) -> Result<()> {
        let key = Key::new(self.member.region, Space::Tag, 0, name);
        self.edit(&key, |editor| {
            let invalidation = self
                .member
                .region
                .header()
                .invalidations
                .update(|n| n.wrapping_add(1))
                .wrapping_add(1);
            let (now_ms, value) = (clock::now_ms(), invalidation.to_le_bytes());
            let draft = Draft::new(key, Body::Bytes(&value, &[]), now_ms + UNUSED_TAG_MS);
            match editor.put(editor.find(&key)?, &draft, None, now_ms) {
                Err(Setback::NeedsPages(_)) => {
                    editor.index.shard.forgotten_invalidation.set(invalidation);
                    Ok(editor.find(&key)?.map_or(Ok(()), |found| editor.remove(found))?)
                }
                outcome => outcome.map(drop),
            }
        })
    }

    /// The revision of whatever will change when `key`, which has missed, is written or deleted.
    pub fn mark_miss(&self, key: &Key) -> Result<u64> {
        let vacancy = key.vacancy();
        self.edit(key, |editor| {
            match editor.find(key)? {
                Some(due) if self.clock.has_reached(due.item.due_ms()) => editor.remove(due)?,
                Some(unusable) => return Ok(unusable.item.revision()?),
                None => {}
            }
            if let Some(found) = editor.find(&vacancy)? {
                return Ok(found.item.stamp());
            }
            editor.put(
                None,
                &Draft::new(vacancy, Body::Bytes(&[], &[]), NEVER),
                None,
                clock::now_ms(),
            )
        })
    }
}
