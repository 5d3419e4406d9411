//! Commands that pick at random.

use super::{Call, is};
use crate::Result;
use crate::structures::collection::Collection;
use crate::structures::db::{Db, KEYS, Key};
use crate::structures::errors::{ensure, ensure_syntax};
use crate::structures::numbers::{NOT_POSITIVE, at_least, symmetric};
use crate::structures::record::{Object, Record};
use crate::structures::sorted::indexed_score;
use rapidhash::RapidHashSet;

/// Picks that may repeat are not bounded by the store's size, so these bound them.
const MOST_REPEATS: u64 = 1 << 22;
const MOST_REPEATED_BYTES: usize = 1 << 30;
const TOO_MANY: &str =
    "value is out of range: a negative count gives at most 4194304 members and 1 GB";

/// Finding one entry by its rank costs about as much as listing this many.
const PICK_COST: usize = 16;

/// Up to `count` different ranks below `len`: by shuffling them all, or else by Floyd's method.
fn distinct_ranks(db: &Db, count: usize, len: usize) -> Vec<usize> {
    let (mut random, mut taken) = (db.random(), RapidHashSet::default());
    if count >= len / 4 {
        let mut ranks = Vec::from_iter(0..len);
        (0..count.min(len)).for_each(|at| ranks.swap(at, random.usize(at..len)));
        ranks.truncate(count);
        return ranks;
    }
    let pick = |highest: usize| {
        let rank =
            Some(random.usize(..=highest)).filter(|rank| !taken.contains(rank)).unwrap_or(highest);
        taken.extend((count > 1).then_some(rank));
        rank
    };
    let mut ranks: Vec<_> = (len - count..len).map(pick).collect();
    random.shuffle(&mut ranks);
    ranks
}

pub fn random_key(call: &mut Call) -> Result<()> {
    let (keys, heap) = (call.db.tree(KEYS)?, &call.db.heap);
    let start = call.db.random().usize(..keys.len().max(1));
    for entry in keys.range(heap, start..keys.len(), false).chain(keys.range(heap, 0..start, false))
    {
        let entry = entry?;
        if Record::read(heap, entry.value)?.expires_at_ms > call.db.now_ms {
            return call.text(Some(entry.name));
        }
    }
    call.text(None)
}

/// `names` picks the collection and refuses other types. `with` is the option that adds values or scores.
pub fn members(
    call: &mut Call,
    names: fn(&Key) -> Result<Collection>,
    with: Option<&str>,
) -> Result<()> {
    ensure_syntax(with.is_some() || call.args.len() <= 2)?;
    let count = call.args.get(1).map(|count| symmetric(count)).transpose()?;
    let is_paired = call.args.len() > 2;
    ensure_syntax(
        !is_paired || call.args.len() == 3 && with.is_some_and(|word| is(call.args[2], word)),
    )?;
    ensure(
        !is_paired || count.is_some_and(|count| count.abs() <= i64::MAX / 2),
        "value is out of range",
    )?;
    let key = call.key(0)?;
    let (collection, heap, mut random) = (names(&key)?, &call.db.heap, call.db.random());
    let len = collection.len(heap)?;
    let ranks = match count {
        None if len == 0 => return call.text(None),
        None => return call.text(Some(collection.at(heap, random.usize(..len))?.name)),
        Some(count) if count >= 0 || len == 0 => distinct_ranks(call.db, count as usize, len),
        Some(count) => {
            ensure(count.unsigned_abs() <= MOST_REPEATS, TOO_MANY)?;
            (count..0).map(|_| random.usize(..len)).collect()
        }
    };
    let listed = if ranks.len() > len / PICK_COST { collection.entries(heap)? } else { Vec::new() };
    let limit = call.reply.bytes_held() + MOST_REPEATED_BYTES.max(heap.size());
    call.reply.push_flat(|reply| {
        for rank in ranks {
            let entry = listed.get(rank).copied().map_or_else(|| collection.at(heap, rank), Ok)?;
            reply.push_stored(heap, entry.name)?;
            match key.object().filter(|_| is_paired) {
                Some(Object::Sorted(_)) => reply.push_float(indexed_score(heap, entry)?),
                Some(_) => reply.push_stored(heap, entry.value)?,
                None => {}
            }
            ensure(reply.bytes_held() <= limit, TOO_MANY)?;
        }
        Ok(())
    })
}

pub fn pop_from_set(call: &mut Call) -> Result<()> {
    ensure_syntax(call.args.len() <= 2)?;
    let count = call.args.get(1).map(|count| at_least(0, count, NOT_POSITIVE)).transpose()?;
    let key = call.key(0)?;
    let mut set = key.set()?;
    match count {
        Some(count) if count >= set.len() => {
            super::hashes::push_entries(call, Collection::Tree(set), true, false)?;
            return call.db.delete(&key).map(drop);
        }
        Some(0) => return call.reply.push_flat(|_| Ok(())),
        Some(count) => call.reply.push_array(count),
        None if set.is_empty() => return call.text(None),
        None => {}
    }
    let mut random = call.db.random();
    for _ in 0..count.unwrap_or(1) {
        let (path, entry) = set.at(&call.db.heap, random.usize(..set.len().max(1)))?;
        call.text(Some(entry.name))?;
        set.delete(&mut call.db.heap, &path, entry)?;
    }
    call.db.update(&key, Object::Set(set))
}
