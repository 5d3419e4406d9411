//! Integers that change atomically. The first change turns an entry into a counter, whose value
//! is a word of its own; later ones happen in place.

use super::{Buffer, Cache, Expiry, Glance};
use crate::memory::{Checked, Step};
use crate::os::clock;
use crate::table::{Body, Draft, Editor, Found, Item, Key, NEVER, Seen, Table};
use crate::{Error, ErrorKind, Result, value};

/// More than the longest encoded integer or decimal string, and a version in front of it.
const LONGEST_NUMBER: usize = 32;

/// Why a counter was left as it was.
#[derive(Clone, Copy)]
pub(crate) enum Refusal {
    Missing,
    NotAnInteger,
    Overflow,
    Different,
}

#[derive(Clone, Copy)]
struct Rules {
    /// The expiry with which a missing key starts from zero; without one it is left missing.
    start: Option<Expiry>,
    accept_decimal_text: bool,
    /// What the change adds, if that is all that it does.
    step: Option<i64>,
}

pub(crate) type Counted = std::result::Result<i64, Refusal>;

fn stored_integer(item: Item, accept_decimal_text: bool) -> Checked<Option<i64>> {
    let ((mut start, len), version_len) = (item.body()?, item.version_len().unwrap_or(0));
    let mut bytes = [0; LONGEST_NUMBER];
    let Some(encoded) = len.checked_sub(version_len).and_then(|len| bytes.get_mut(..len)) else {
        return Ok(None);
    };
    start.skip(item.region(), version_len)?;
    start.read(item.region(), encoded)?;
    Ok(integer_in(encoded, accept_decimal_text))
}

fn integer_in(encoded: &[u8], accept_decimal_text: bool) -> Option<i64> {
    let decimal = || {
        let (_, head_len, _) = value::string_head(encoded).filter(|_| accept_decimal_text)?;
        str::from_utf8(encoded.get(head_len..)?).ok()?.parse().ok()
    };
    value::as_integer(encoded).or_else(decimal)
}

#[inline(never)]
fn put_integer<'r>(editor: Editor<'r>, key: Key, old: Option<Found<'r>>, count: i64) -> Option<()> {
    let (created_at_ms, encoded) = (clock::now_s() * 1000, value::Head::integer(count));
    let body = if old.is_some() {
        Body::Counter { count, created_at_ms }
    } else {
        Body::Bytes(encoded.as_bytes(), &[])
    };
    editor.put_at_once(old, &Draft::new(key, body, NEVER), created_at_ms)
}

impl<'r> Table<'r> {
    #[inline(never)]
    fn count(&self, key: &Key, rules: Rules, change: impl Fn(i64) -> Counted) -> Result<Counted> {
        self.edit(key, |editor| {
            let old = editor.find(key)?;
            let live = self.if_live(old)?;
            let Some((found, word)) = live.and_then(|found| Some((found, found.item.count()?)))
            else {
                return self.start_counter(editor, *key, old, live.is_some(), rules, &change);
            };
            let counted = change(word.get() as i64);
            if let Ok(count) = counted {
                editor.set_count(found, word, count);
            }
            Ok(counted)
        })
    }

    fn start_counter(
        self,
        editor: Editor<'r>,
        key: Key,
        old: Option<Found<'r>>,
        is_live: bool,
        rules: Rules,
        change: &dyn Fn(i64) -> Counted,
    ) -> Step<Counted> {
        let (real_now_ms, now_ms) = (clock::now_ms(), self.clock.now_ms());
        let (from, expires_at_ms, created_at_ms) = match (old.filter(|_| is_live), rules.start) {
            (Some(Found { item, .. }), _) => (
                stored_integer(item, rules.accept_decimal_text)?,
                item.expires_at_ms(),
                item.created_at_ms(),
            ),
            (None, Some(expiry)) => (Some(0), expiry.time_ms(now_ms), real_now_ms),
            (None, None) => return Ok(Err(Refusal::Missing)),
        };
        let counted = from.ok_or(Refusal::NotAnInteger).and_then(change);
        if let Ok(count) = counted {
            // A counter has no room for dependencies, so a tagged integer is written anew each time.
            let live = old.filter(|_| is_live);
            let dependencies = &live.map_or(Ok(Vec::new()), |old| old.item.dependency_block())?;
            let encoded = value::Head::integer(count);
            let body = if dependencies.is_empty() {
                Body::Counter { count, created_at_ms }
            } else {
                Body::Bytes(encoded.as_bytes(), &[])
            };
            editor.void_lease(&key)?;
            let draft = Draft { dependencies, ..Draft::new(key, body, expires_at_ms) };
            editor.put(old, &draft, None, real_now_ms)?;
        }
        Ok(counted)
    }
}

impl Cache<'_> {
    #[inline(always)]
    fn add_to_counter(
        &self,
        key: &[u8],
        rules: Rules,
        change: impl Fn(i64) -> Counted + Copy,
    ) -> Result<i64> {
        match self.count_at_once(key, change) {
            Some(count) => Ok(count),
            None => self.add_slowly(key, rules, change),
        }
    }

    #[inline(always)]
    fn count_at_once(&self, key: &[u8], change: impl Fn(i64) -> Counted) -> Option<i64> {
        self.table_to_write_at_once(key)?.edit_at_once(
            self.scope,
            key,
            #[inline(always)]
            |editor, _, found| {
                if self.clock.may_have_reached(found.item.expires_at_ms()) {
                    return None;
                }
                let word = found.item.count()?;
                let Ok(count) = change(word.get() as i64) else { return None };
                editor.set_count(found, word, count);
                Some(count)
            },
            |_, _| None,
        )
    }

    #[inline(never)]
    fn add_slowly(&self, key: &[u8], rules: Rules, change: impl Fn(i64) -> Counted) -> Result<i64> {
        // The error must not read the caller's key after a wait for the server.
        let owned = self.store.is_remote().then(|| key.to_vec());
        let key = owned.as_deref().unwrap_or(key);
        self.count(key, rules, change)?.map_err(|refusal| refused(key, refusal))
    }

    fn count(&self, key: &[u8], rules: Rules, change: impl Fn(i64) -> Counted) -> Result<Counted> {
        if let Some(remote) = self.remote() {
            let parse = |encoded: &[u8]| integer_in(encoded, rules.accept_decimal_text);
            return remote.change_count(key, (rules.start, rules.step), &parse, &change);
        }
        let (table, key) = self.locate(key)?;
        table.count(&key, rules, change)
    }

    /// The integer that [`Cache::increment`] would add to. It needs no buffer.
    #[inline(always)]
    pub fn get_integer(&self, key: &[u8]) -> Result<Option<i64>> {
        match self.glance(key) {
            Glance::Integer(integer) => Ok(Some(integer)),
            Glance::Missing => Ok(None),
            glance => self.get_integer_slowly(key, matches!(glance, Glance::Unsure)),
        }
    }

    #[inline(never)]
    fn get_integer_slowly(&self, key: &[u8], is_uncounted: bool) -> Result<Option<i64>> {
        let read = |seen: Seen| match seen.item.count() {
            Some(count) => Ok(Some(count.get() as i64)),
            None => stored_integer(seen.item, true),
        };
        let found = if let Some(remote) = self.remote() {
            let mut buffer = Buffer::new();
            self.read_remotely(remote, key, &mut buffer, is_uncounted)?
                .map(|entry| integer_in(entry.value, true))
        } else if is_uncounted {
            self.use_entry(key, read)?
        } else {
            self.locate(key).and_then(|(table, key)| table.read_live(&key, read))?
        };
        found.map(|count| count.ok_or_else(|| refused(key, Refusal::NotAnInteger))).transpose()
    }

    /// Adds `by` to an integer, or to a string of decimal digits, and returns the sum. A missing
    /// key starts from zero with `expiry`; a live one keeps its own.
    #[inline]
    pub fn increment(&self, key: &[u8], by: i64, expiry: Expiry) -> Result<i64> {
        let rules = Rules { start: Some(expiry), accept_decimal_text: true, step: Some(by) };
        self.add_to_counter(key, rules, move |count| count.checked_add(by).ok_or(Refusal::Overflow))
    }

    /// Like [`Cache::increment`], by APCu's rules: it takes only integers, and wraps around.
    #[inline(always)]
    pub fn increment_wrapping(&self, key: &[u8], by: i64, expiry: Expiry) -> Result<i64> {
        let rules = Rules { start: Some(expiry), accept_decimal_text: false, step: None };
        self.add_to_counter(key, rules, move |count| Ok(count.wrapping_add(by)))
    }

    /// Like [`Cache::set_at_once`], for an integer that never expires. Overwriting makes it a
    /// counter, so that further writes leave no garbage.
    #[inline(always)]
    pub fn set_integer_at_once(&self, key: &[u8], integer: i64) -> bool {
        let Some(table) = self.table_to_write_at_once(key) else { return false };
        let stored = table.edit_at_once(
            self.scope,
            key,
            #[inline(always)]
            |editor, key, old| match old.item.count() {
                Some(word) if old.item.expires_at_ms() == NEVER => {
                    editor.restart_count(old, word, integer);
                    Some(())
                }
                _ => put_integer(editor, key, Some(old), integer),
            },
            #[inline(always)]
            |editor, key| put_integer(editor, key, None, integer),
        );
        stored.is_some()
    }

    /// Sets the key to `new` if it holds the integer `expected`. The expiry stays.
    pub fn compare_and_swap_integer(&self, key: &[u8], expected: i64, new: i64) -> Result<bool> {
        let swap = |count| if count == expected { Ok(new) } else { Err(Refusal::Different) };
        if self.count_at_once(key, swap).is_some() {
            return Ok(true);
        }
        Ok(self
            .count(key, Rules { start: None, accept_decimal_text: false, step: None }, swap)?
            .is_ok())
    }
}

#[cold]
fn refused(key: &[u8], refusal: Refusal) -> Error {
    let key = String::from_utf8_lossy(&key[..key.len().min(200)]);
    match refusal {
        Refusal::Overflow => Error::new(
            ErrorKind::Overflow,
            format!("the counter {key:?} would leave the 64-bit range; reset it"),
        ),
        _ => Error::new(
            ErrorKind::NotAnInteger,
            format!("the value of {key:?} is not an integer; delete it or use another key"),
        ),
    }
}
