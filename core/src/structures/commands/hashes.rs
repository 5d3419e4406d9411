//! Hashes, and what sets share with them.

use super::Call;
use super::strings::checked_sum;
use crate::Result;
use crate::structures::db::Key;
use crate::structures::errors::{ensure, refusal, wrong_arity};
use crate::structures::numbers::{Extended, NOT_A_FLOAT, integer, parse_integer};
use crate::structures::record::Object;
use crate::structures::stored::Stored;
use crate::structures::tree::Tree;

#[inline(always)]
fn value_of(call: &Call, hash: Tree, field: &[u8]) -> Result<Option<Stored>> {
    Ok(hash.find(&call.db.heap, field)?.entry.map(|entry| entry.value))
}

/// The field that the second argument names.
#[inline(always)]
fn field<'a>(call: &Call<'a, '_>) -> Result<(Key<'a>, Option<Stored>)> {
    let key = call.key(0)?;
    let value = value_of(call, key.hash()?, call.args[1])?;
    Ok((key, value))
}

fn set_field(call: &mut Call, key: &Key, value: &[u8]) -> Result<()> {
    let mut hash = key.hash()?;
    hash.set_field(&mut call.db.heap, call.args[1], value)?;
    call.db.update(key, Object::Hash(hash))
}

pub fn set(call: &mut Call, answers_count: bool) -> Result<()> {
    let (pairs, []) = call.args[1..].as_chunks() else { return Err(wrong_arity(call.name)) };
    let key = call.key(0)?;
    let (mut hash, mut added) = (key.hash()?, 0);
    for [field, value] in pairs {
        added += usize::from(hash.set_field(&mut call.db.heap, field, value)?);
    }
    call.db.update(&key, Object::Hash(hash))?;
    if answers_count { call.count(added) } else { call.ok() }
}

pub fn set_if_missing(call: &mut Call) -> Result<()> {
    let (key, old) = field(call)?;
    if old.is_none() {
        set_field(call, &key, call.args[2])?;
    }
    call.count(old.is_none())
}

pub fn get(call: &mut Call) -> Result<()> {
    call.text(field(call)?.1)
}

pub fn get_many(call: &mut Call) -> Result<()> {
    let (hash, fields) = (call.key(0)?.hash()?, &call.args[1..]);
    call.reply.push_array(fields.len());
    fields.iter().try_for_each(|field| call.text(value_of(call, hash, field)?))
}

pub fn exists(call: &mut Call) -> Result<()> {
    call.count(field(call)?.1.is_some())
}

pub fn value_length(call: &mut Call) -> Result<()> {
    call.count(field(call)?.1.map_or(0, Stored::len))
}

/// The length of any collection. `tree` picks it, and refuses other types.
#[inline(always)]
pub fn length(call: &mut Call, tree: fn(&Key) -> Result<Tree>) -> Result<()> {
    call.count(tree(&call.key(0)?)?.len())
}

/// Removes fields from a hash or members from a set.
pub fn delete(
    call: &mut Call,
    tree: fn(&Key) -> Result<Tree>,
    object: fn(Tree) -> Object,
) -> Result<()> {
    let key = call.key(0)?;
    let (mut tree, mut deleted) = (tree(&key)?, 0);
    for name in &call.args[1..] {
        deleted += usize::from(tree.delete_name(&mut call.db.heap, name)?);
    }
    if deleted > 0 {
        call.db.update(&key, object(tree))?;
    }
    call.count(deleted)
}

pub fn push_entries(call: &mut Call, tree: Tree, has_names: bool, has_values: bool) -> Result<()> {
    call.reply.push_array(tree.len() * (usize::from(has_names) + usize::from(has_values)));
    for entry in tree.entries(&call.db.heap) {
        let entry = entry?;
        if has_names {
            call.reply.push_stored(&call.db.heap, entry.name)?;
        }
        if has_values {
            call.reply.push_stored(&call.db.heap, entry.value)?;
        }
    }
    Ok(())
}

pub fn list(call: &mut Call, has_names: bool, has_values: bool) -> Result<()> {
    push_entries(call, call.key(0)?.hash()?, has_names, has_values)
}

pub fn increment(call: &mut Call) -> Result<()> {
    let (amount, (key, old)) = (integer(call.args[2])?, field(call)?);
    let old =
        old.map_or(Ok(Some(0)), |old| old.get(&call.db.heap).map(|text| parse_integer(&text)))?;
    let new = checked_sum(old.ok_or_else(|| refusal("hash value is not an integer"))?, amount)?;
    set_field(call, &key, itoa::Buffer::new().format(new).as_bytes())?;
    call.integer(new)
}

pub fn increment_by_float(call: &mut Call) -> Result<()> {
    let amount = Extended::parse(call.args[2]).ok_or_else(|| refusal(NOT_A_FLOAT))?;
    ensure(amount.is_finite(), "value is NaN or Infinity")?;
    let (key, old) = field(call)?;
    let old = old.map_or(Ok(Some(Extended::default())), |old| {
        old.get(&call.db.heap).map(|text| Extended::parse(&text))
    })?;
    let new = old.ok_or_else(|| refusal("hash value is not a float"))?.add(amount)?;
    set_field(call, &key, new.as_bytes())?;
    call.bulk(new.as_bytes())
}
