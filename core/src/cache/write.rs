//! Storing and removing entries.

use super::{Buffer, Cache, Encoded, Expiry, WriteOptions, check_len};
use crate::memory::{PAGE_SIZE, Reservation, Step};
use crate::os::clock;
use crate::table::{Body, Condition, Draft, Editor, Item, Key, NEVER, Observed, Seen, Table};
use crate::{Error, ErrorKind, Result, value};

impl<'r> Table<'r> {
    /// Removes the entry of `key` if `condition` holds. Answers whether it held, and whether
    /// there was an unexpired entry.
    fn remove_if(self, key: Key, condition: Condition) -> Result<(bool, bool)> {
        self.edit(&key, |editor| {
            let old = editor.find(&key)?;
            let was_live = Condition::Present.holds(&self, editor, &key, old)?;
            if !condition.holds(&self, editor, &key, old)? {
                return Ok((false, was_live));
            }
            condition.apply(editor, &key, || old.map_or(Ok(()), |old| editor.remove(old)))?;
            Ok((true, was_live))
        })
    }

    /// Answers the new entry's stamp, if `condition` held.
    fn put_if(
        &self,
        draft: &Draft,
        condition: Condition,
        mut filled: Option<&mut Reservation>,
        now_ms: u64,
    ) -> Result<Option<u64>> {
        self.edit(&draft.key, |editor| -> Step<_> {
            let (old, mut stamp) = (editor.find(&draft.key)?, None);
            if condition.holds(self, editor, &draft.key, old)? {
                condition.apply(editor, &draft.key, || {
                    editor
                        .put(old, draft, filled.as_deref_mut(), now_ms)
                        .map(|new| stamp = Some(new))
                })?;
            }
            Ok(stamp)
        })
    }

    #[inline(never)]
    fn put_large_if(self, draft: Draft, condition: Condition, now_ms: u64) -> Result<Option<u64>> {
        // Filling evicts, so first see whether the write would happen at all.
        let would_write = |editor: Editor<'r>| {
            Ok(condition.holds(&self, editor, &draft.key, editor.find(&draft.key)?)?)
        };
        if !matches!(condition, Condition::Always) && !self.edit(&draft.key, would_write)? {
            return Ok(None);
        }
        self.put_if(&draft, condition, Some(&mut self.reserve_and_fill(draft)?), now_ms)
    }

    /// Stores an item of any size, and answers its stamp if `condition` held.
    #[inline(always)]
    pub(crate) fn put_any_if(
        self,
        draft: Draft,
        condition: Condition,
        now_ms: u64,
    ) -> Result<Option<u64>> {
        if draft.is_large(self.member.region) {
            self.put_large_if(draft, condition, now_ms)
        } else {
            self.put_if(&draft, condition, None, now_ms)
        }
    }

    /// A value that does not fit must not leave the one it was to replace.
    #[cold]
    fn refuse(self, key: Key, condition: Condition, error: Error) -> Result<bool> {
        if error.kind() == ErrorKind::Full && !self.remove_if(key, condition)?.0 {
            Ok(false)
        } else {
            Err(error)
        }
    }
}

impl Cache<'_> {
    /// Stores a small value with nothing but an expiry, unless that takes more than the usual steps.
    #[inline(always)]
    fn write_at_once(
        &self,
        key: &[u8],
        value: Encoded,
        options: WriteOptions,
        may_replace: bool,
    ) -> Option<()> {
        if options.version.is_some()
            || options.stale_ms > 0
            || !options.tags.is_empty()
            || options.computed_in.is_some()
            || value.head.len() | value.tail.len() >= PAGE_SIZE / 2
        {
            return None;
        }
        let (real_now_ms, expires_at_ms) = if options.expiry == Expiry::Never {
            (clock::now_s() * 1000, NEVER)
        } else {
            let real_now_ms = clock::now_ms();
            let now_ms = self.clock.0.unwrap_or(real_now_ms);
            (real_now_ms, Some(options.expiry.time_ms(now_ms)).filter(|&time_ms| time_ms > now_ms)?)
        };
        let body = Body::Bytes(value.head, value.tail);
        self.table_to_write_at_once(key)?.edit_at_once(
            self.scope,
            key,
            #[inline(always)]
            move |editor, key, old| {
                let draft = Draft::new(key, body, expires_at_ms);
                if may_replace { editor.put_at_once(Some(old), &draft, real_now_ms) } else { None }
            },
            #[inline(always)]
            move |editor, key| {
                editor.put_at_once(None, &Draft::new(key, body, expires_at_ms), real_now_ms)
            },
        )
    }

    #[inline(never)]
    pub(crate) fn write(
        &self,
        key: &[u8],
        value: Encoded,
        options: WriteOptions,
        condition: Condition,
    ) -> Result<bool> {
        if let Some(remote) = self.remote() {
            return remote.write(key, value, options, condition);
        }
        let (table, key) = self.locate(key)?;
        check_len("version", options.version.unwrap_or_default())?;
        let written = (self.dependency_block(&key, options.tags, options.computed_in))
            .and_then(|block| self.write_dependent(table, key, value, options, &block, condition));
        let stamp = written.as_ref().ok().copied().flatten();
        let was_computed = matches!(condition, Condition::Leased(_));
        // A computed value that is not stored is outdated, and so is all that is made from it.
        if let Some(frame) = self.frame.filter(|_| stamp.is_some() || was_computed) {
            frame.note_write(self.store, &key, stamp.unwrap_or(0), was_computed);
        }
        written.map(|stamp| stamp.is_some()).or_else(|error| table.refuse(key, condition, error))
    }

    /// Answers the stamp if the condition held. It is zero for a value that has expired already.
    #[inline]
    fn write_dependent(
        &self,
        table: Table,
        key: Key,
        value: Encoded,
        WriteOptions { expiry, stale_ms, version, .. }: WriteOptions,
        dependencies: &[u8],
        condition: Condition,
    ) -> Result<Option<u64>> {
        let real_now_ms = clock::now_ms();
        let now_ms = self.clock.0.unwrap_or(real_now_ms);
        let expires_at_ms = expiry.time_ms(now_ms);
        if expires_at_ms <= now_ms {
            return Ok(table.remove_if(key, condition)?.0.then_some(0));
        }
        let body = Body::Bytes(value.head, value.tail);
        let draft = Draft { key, expires_at_ms, stale_ms, dependencies, version, body };
        table.put_any_if(draft, condition, real_now_ms)
    }

    /// Stores a value. If it does not fit, the error is [`ErrorKind::Full`] and the key has no value.
    #[inline]
    pub fn set<'v>(
        &self,
        key: &[u8],
        value: impl Into<Encoded<'v>>,
        options: impl Into<WriteOptions<'v>>,
    ) -> Result<()> {
        let (value, options) = (value.into(), options.into());
        let slowly = || self.write(key, value, options, Condition::Always).map(drop);
        self.write_at_once(key, value, options, true).map_or_else(slowly, Ok)
    }

    /// The usual case of [`Cache::set`], inlined, for a caller that has nothing to spare. It answers
    /// false, having changed nothing, if it takes more than that.
    #[inline(always)]
    pub fn set_at_once(&self, key: &[u8], value: Encoded, expiry: Expiry) -> bool {
        self.write_at_once(key, value, expiry.into(), true).is_some()
    }

    /// Stores a value if the key has none, and answers whether it did.
    #[inline]
    pub fn add<'v>(
        &self,
        key: &[u8],
        value: impl Into<Encoded<'v>>,
        options: impl Into<WriteOptions<'v>>,
    ) -> Result<bool> {
        let (value, options) = (value.into(), options.into());
        let slowly = || self.write(key, value, options, Condition::Absent);
        self.write_at_once(key, value, options, false).map_or_else(slowly, |()| Ok(true))
    }

    /// Stores a value if the key has one, and answers whether it did.
    pub fn replace<'v>(
        &self,
        key: &[u8],
        value: impl Into<Encoded<'v>>,
        options: impl Into<WriteOptions<'v>>,
    ) -> Result<bool> {
        self.write(key, value.into(), options.into(), Condition::Present)
    }

    /// Stores `new` if the key's value [equals](value::equal) `expected`. The expiry and tags stay.
    pub fn compare_and_swap<'v>(
        &self,
        key: &[u8],
        expected: &[u8],
        new: impl Into<Encoded<'v>>,
    ) -> Result<bool> {
        let (new, mut buffer) = (new.into(), Buffer::new());
        if let Some(remote) = self.remote() {
            return remote.compare_and_swap(key, expected, new);
        }

        loop {
            let (table, located) = self.locate(key)?;
            // Observed before the copy, so that a change in between fails the condition.
            let observe = |seen: Seen| {
                Ok((
                    Observed::of(seen.item),
                    seen.item.stale_ms(),
                    seen.item.dependency_block()?,
                    (buffer.fill(seen.item)?, seen.info()),
                ))
            };
            let Some((observed, stale_ms, block, copied)) = table.read_live(&located, observe)?
            else {
                return Ok(false);
            };
            let entry = buffer.entry(copied);
            if !value::equal(entry.value, expected) {
                return Ok(false);
            }
            let expiry = Expiry::AtMs(observed.expires_at_ms);
            let options = WriteOptions { stale_ms, version: entry.version, ..expiry.into() };
            let unchanged = Condition::Identical(observed);
            if observed
                .count
                .is_none_or(|count| value::as_integer(entry.value) == Some(count as i64))
                && self.write_dependent(table, located, new, options, &block, unchanged)?.is_some()
            {
                return Ok(true);
            }
        }
    }

    /// Gives an entry a new expiry, and answers whether there was one.
    pub fn touch(&self, key: &[u8], expiry: Expiry) -> Result<bool> {
        if let Some(remote) = self.remote() {
            return remote.touch(key, expiry);
        }
        let ((table, key), now_ms) = (self.locate(key)?, self.clock.now_ms());
        let expires_at_ms = expiry.time_ms(now_ms);
        if expires_at_ms <= now_ms {
            return Ok(table.remove_if(key, Condition::Always)?.1);
        }
        table.edit(&key, |editor| {
            let live = table.if_live(editor.find(&key)?)?;
            Ok(live.map(|found| editor.set_expiry(found, expires_at_ms)).transpose()?.is_some())
        })
    }

    /// Removes an entry, and answers whether there was one. A value being computed for the key
    /// will not be stored, since it may rest on what the caller has just changed.
    pub fn delete(&self, key: &[u8]) -> Result<bool> {
        let plainly_live =
            |item: Item| !item.is_dependent() && !self.clock.may_have_reached(item.expires_at_ms());
        let table = self.table_to_write_at_once(key);
        let at_once = table.and_then(|table| table.remove_at_once(self.scope, key, plainly_live));
        at_once.map_or_else(|| self.delete_slowly(key), Ok)
    }

    #[inline(never)]
    fn delete_slowly(&self, key: &[u8]) -> Result<bool> {
        if let Some(remote) = self.remote() {
            return Ok(remote.delete_many(&[key])? > 0);
        }
        let (table, key) = self.locate(key)?;
        Ok(table.remove_if(key, Condition::Always)?.1)
    }
}
