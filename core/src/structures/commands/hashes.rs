//! Hashes, and what sets share with them.

use super::Call;
use super::strings::checked_sum;
use crate::Result;
use crate::structures::collection::Collection;
use crate::structures::db::Key;
use crate::structures::errors::{ensure, refusal, wrong_arity};
use crate::structures::fields::HashEditor;
use crate::structures::numbers::{Extended, NOT_A_FLOAT, integer, parse_integer};
use crate::structures::stored::Stored;

/// The field that the second argument names.
#[inline(always)]
fn field<'a>(call: &Call<'a, '_>) -> Result<(Key<'a>, Option<Stored>)> {
    let key = call.key(0)?;
    let value = key.hash()?.value_of(&call.db.heap, call.args[1])?;
    Ok((key, value))
}

/// Sets the field that the second argument names, whose value was `old`.
#[inline(always)]
fn set_field(call: &mut Call, key: &Key, old: Option<Stored>, value: &[u8]) -> Result<()> {
    if let Some(old) = old.filter(|old| old.len() == value.len()) {
        old.write(&mut call.db.heap, 0, value)?;
        return call.db.touch(key);
    }
    let mut hash = HashEditor::open(&call.db.heap, key.hash()?)?;
    hash.set(&mut call.db.heap, call.args[1], value)?;
    call.db.update_hash(key, &hash)
}

pub fn set(call: &mut Call, answers_count: bool) -> Result<()> {
    let (pairs, []) = call.args[1..].as_chunks() else { return Err(wrong_arity(call.name)) };
    let key = call.key(0)?;
    let (mut hash, mut added) = (HashEditor::open(&call.db.heap, key.hash()?)?, 0);
    for [field, value] in pairs {
        added += usize::from(hash.set(&mut call.db.heap, field, value)?);
    }
    call.db.update_hash(&key, &hash)?;
    if answers_count { call.count(added) } else { call.ok() }
}

pub fn set_if_missing(call: &mut Call) -> Result<()> {
    let (key, old) = field(call)?;
    if old.is_none() {
        set_field(call, &key, old, call.args[2])?;
    }
    call.count(old.is_none())
}

pub fn get(call: &mut Call) -> Result<()> {
    call.text(field(call)?.1)
}

pub fn get_many(call: &mut Call) -> Result<()> {
    let (hash, fields) = (call.key(0)?.hash()?, &call.args[1..]);
    call.reply.push_array(fields.len());
    fields.iter().try_for_each(|field| call.text(hash.value_of(&call.db.heap, field)?))
}

pub fn exists(call: &mut Call) -> Result<()> {
    call.count(field(call)?.1.is_some())
}

pub fn value_length(call: &mut Call) -> Result<()> {
    call.count(field(call)?.1.map_or(0, Stored::len))
}

/// The length of any collection. `collection` picks it, and refuses other types.
#[inline(always)]
pub fn length(call: &mut Call, collection: fn(&Key) -> Result<Collection>) -> Result<()> {
    call.count(collection(&call.key(0)?)?.len(&call.db.heap)?)
}

pub fn delete(call: &mut Call) -> Result<()> {
    let key = call.key(0)?;
    let (mut hash, mut deleted) = (HashEditor::open(&call.db.heap, key.hash()?)?, 0);
    for name in &call.args[1..] {
        deleted += usize::from(hash.delete(&mut call.db.heap, name)?);
    }
    if deleted > 0 {
        call.db.update_hash(&key, &hash)?;
    }
    call.count(deleted)
}

pub fn push_entries(
    call: &mut Call,
    collection: Collection,
    has_names: bool,
    has_values: bool,
) -> Result<()> {
    let heap = &call.db.heap;
    call.reply.push_flat(|reply| {
        collection.for_each(heap, |entry| {
            if has_names {
                reply.push_stored(heap, entry.name)?;
            }
            if has_values {
                reply.push_stored(heap, entry.value)?;
            }
            Ok(())
        })
    })
}

pub fn list(call: &mut Call, has_names: bool, has_values: bool) -> Result<()> {
    push_entries(call, call.key(0)?.hash()?, has_names, has_values)
}

pub fn increment(call: &mut Call) -> Result<()> {
    let (amount, (key, old)) = (integer(call.args[2])?, field(call)?);
    let number =
        old.map_or(Ok(Some(0)), |old| old.get(&call.db.heap).map(|text| parse_integer(&text)))?;
    let new = checked_sum(number.ok_or_else(|| refusal("hash value is not an integer"))?, amount)?;
    set_field(call, &key, old, itoa::Buffer::new().format(new).as_bytes())?;
    call.integer(new)
}

pub fn increment_by_float(call: &mut Call) -> Result<()> {
    let amount = Extended::parse(call.args[2]).ok_or_else(|| refusal(NOT_A_FLOAT))?;
    ensure(amount.is_finite(), "value is NaN or Infinity")?;
    let (key, old) = field(call)?;
    let number = old.map_or(Ok(Some(Extended::default())), |old| {
        old.get(&call.db.heap).map(|text| Extended::parse(&text))
    })?;
    let new = number.ok_or_else(|| refusal("hash value is not a float"))?.add(amount)?;
    set_field(call, &key, old, new.as_bytes())?;
    call.bulk(new.as_bytes())
}
