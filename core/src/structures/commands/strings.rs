//! Strings and counters.

use super::keys::{AT_MS, AT_S, IN_MS, IN_S, Time};
use super::{Arguments, Call, Options};
use crate::Result;
use crate::structures::LONGEST_STRING;
use crate::structures::db::Key;
use crate::structures::errors::{ensure, refusal, syntax, too_long, wrong_arity};
use crate::structures::numbers::{Extended, NOT_A_FLOAT, integer};
use crate::structures::record::NEVER;
use crate::structures::stored::Stored;
use std::ops::Range;

/// The options of `SET` and `GETEX`.
#[derive(Default)]
struct Terms<'a> {
    must_exist: Option<bool>,
    gets: bool,
    /// `KEEPTTL` or `PERSIST`: the opposite of the command's habit.
    inverts_expiry: bool,
    expiry: Option<(Time, &'a [u8])>,
}

impl<'a> Terms<'a> {
    fn read(options: Arguments<'a>, is_set: bool) -> Result<Self> {
        let (mut terms, mut options) = (Self::default(), Options(options));
        while options.remain() {
            if is_set && terms.must_exist != Some(true) && options.flag("nx") {
                terms.must_exist = Some(false);
            } else if is_set && terms.must_exist != Some(false) && options.flag("xx") {
                terms.must_exist = Some(true);
            } else if is_set && options.flag("get") {
                terms.gets = true;
            } else if terms.expiry.is_none()
                && options.flag(if is_set { "keepttl" } else { "persist" })
            {
                terms.inverts_expiry = true;
            } else {
                let times = [("ex", IN_S), ("px", IN_MS), ("exat", AT_S), ("pxat", AT_MS)];
                let expiry =
                    times.into_iter().find_map(|(word, time)| Some((time, options.value(word)?)));
                let agrees = |new: &(Time, _)| {
                    !terms.inverts_expiry && terms.expiry.is_none_or(|old| old.0 == new.0)
                };
                terms.expiry = Some(expiry.filter(agrees).ok_or_else(syntax)?);
            }
        }
        Ok(terms)
    }

    fn expires_at_ms(&self, call: &Call) -> Result<Option<u64>> {
        self.expiry.map(|(time, text)| time.read(call, text, 1)).transpose()
    }

    /// Answers whether the key was set.
    #[inline]
    fn set(&self, call: &mut Call, value: &[u8]) -> Result<bool> {
        let (expiry, key) = (self.expires_at_ms(call)?, call.key(0)?);
        if self.gets {
            call.text(key.text()?)?;
        }
        if self.must_exist == Some(!key.exists()) {
            return Ok(false);
        }
        let otherwise = if self.inverts_expiry { key.expires_at_ms() } else { NEVER };
        call.db.put_text(&key, value, expiry.unwrap_or(otherwise)).map(|()| true)
    }
}

pub fn get(call: &mut Call) -> Result<()> {
    call.text(call.key(0)?.text()?)
}

pub fn set(call: &mut Call) -> Result<()> {
    let terms = Terms::read(&call.args[2..], true)?;
    match terms.set(call, call.args[1])? {
        _ if terms.gets => Ok(()),
        true => call.ok(),
        false => call.text(None),
    }
}

pub fn set_if_missing(call: &mut Call) -> Result<()> {
    let is_set = Terms { must_exist: Some(false), ..Terms::default() }.set(call, call.args[1])?;
    call.count(is_set)
}

pub fn set_expiring(call: &mut Call, time: Time) -> Result<()> {
    Terms { expiry: Some((time, call.args[1])), ..Terms::default() }.set(call, call.args[2])?;
    call.ok()
}

pub fn get_and_set(call: &mut Call) -> Result<()> {
    Terms { gets: true, ..Terms::default() }.set(call, call.args[1]).map(drop)
}

pub fn get_and_delete(call: &mut Call) -> Result<()> {
    let key = call.key(0)?;
    call.text(key.text()?)?;
    call.db.delete(&key).map(drop)
}

pub fn get_and_expire(call: &mut Call) -> Result<()> {
    let (terms, key) = (Terms::read(&call.args[1..], false)?, call.key(0)?);
    call.text(key.text()?)?;
    if !key.exists() {
        return Ok(());
    }
    let persists = terms.inverts_expiry && key.expires_at_ms() != NEVER;
    let expiry = terms.expires_at_ms(call)?.or(persists.then_some(NEVER));
    expiry.map_or(Ok(()), |time_ms| call.db.set_expiry(&key, time_ms))
}

pub fn get_many(call: &mut Call) -> Result<()> {
    call.reply.push_array(call.args.len());
    (0..call.args.len()).try_for_each(|index| call.text(call.key(index)?.text().unwrap_or(None)))
}

pub fn set_many(call: &mut Call, may_replace: bool) -> Result<()> {
    if call.args.len() % 2 == 1 {
        return Err(wrong_arity(call.name));
    }
    let names = (0..call.args.len()).step_by(2);
    for index in names.clone().filter(|_| !may_replace) {
        if call.key(index)?.exists() {
            return call.count(false);
        }
    }
    for index in names {
        call.db.put_text(&call.key(index)?, call.args[index + 1], NEVER)?;
    }
    if may_replace { call.ok() } else { call.count(true) }
}

pub fn length(call: &mut Call) -> Result<()> {
    call.count(call.key(0)?.text()?.map_or(0, Stored::len))
}

fn write(call: &mut Call, key: &Key, offset: usize, bytes: &[u8]) -> Result<()> {
    if offset.saturating_add(bytes.len()) > LONGEST_STRING {
        return Err(too_long());
    }
    let len = call.db.write_text(key, offset, bytes)?;
    call.count(len)
}

pub fn append(call: &mut Call) -> Result<()> {
    let key = call.key(0)?;
    write(call, &key, key.text()?.map_or(0, Stored::len), call.args[1])
}

pub fn set_range(call: &mut Call) -> Result<()> {
    let offset =
        usize::try_from(integer(call.args[1])?).map_err(|_| refusal("offset is out of range"))?;
    if call.args[2].is_empty() {
        length(call)
    } else {
        write(call, &call.key(0)?, offset, call.args[2])
    }
}

/// Like a list's ranks, except that an end before the string's start means its first byte or bit.
pub fn span(start: i64, end: i64, len: usize) -> Range<usize> {
    crate::structures::numbers::ranks(start, end.max(-(len as i64)), len)
}

pub fn get_range(call: &mut Call) -> Result<()> {
    let (start, end) = (integer(call.args[1])?, integer(call.args[2])?);
    match call.key(0)?.text()?.filter(|_| !(end < start && start < 0)) {
        Some(text) => {
            Ok(call.reply.push_part(&call.db.heap, text, span(start, end, text.len()))?)
        }
        None => call.bulk(b""),
    }
}

pub fn checked_sum(number: i64, amount: i64) -> Result<i64> {
    number.checked_add(amount).ok_or_else(|| refusal("increment or decrement would overflow"))
}

pub fn increment(call: &mut Call, amount: i64) -> Result<()> {
    let key = call.key(0)?;
    let old = key.text()?.map_or(Ok(0), |text| integer(&text.get(&call.db.heap)?))?;
    let new = checked_sum(old, amount)?;
    call.db.put_text(&key, itoa::Buffer::new().format(new).as_bytes(), key.expires_at_ms())?;
    call.integer(new)
}

pub fn increment_by(call: &mut Call) -> Result<()> {
    increment(call, integer(call.args[1])?)
}

pub fn decrement_by(call: &mut Call) -> Result<()> {
    let amount = integer(call.args[1])?;
    ensure(amount != i64::MIN, "decrement would overflow")?;
    increment(call, -amount)
}

pub fn increment_by_float(call: &mut Call) -> Result<()> {
    let (key, read) =
        (call.key(0)?, |text: &[u8]| Extended::parse(text).ok_or_else(|| refusal(NOT_A_FLOAT)));
    let old =
        key.text()?.map_or(Ok(Extended::default()), |text| read(&text.get(&call.db.heap)?))?;
    let new = old.add(read(call.args[1])?)?;
    call.db.put_text(&key, new.as_bytes(), key.expires_at_ms())?;
    call.bulk(new.as_bytes())
}
