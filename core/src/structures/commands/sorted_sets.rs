//! Sorted sets, member by member.

use super::{Arguments, Call, one_of};
use crate::Result;
use crate::structures::errors::{ensure, ensure_syntax};
use crate::structures::numbers::float;
use crate::structures::record::Object;
use smallvec::SmallVec;

const FLAGS: [&str; 6] = ["nx", "xx", "gt", "lt", "ch", "incr"];

/// The flags that follow the key, in the order above, and what follows them.
fn flags(args: Arguments<'_>) -> ([bool; 6], Arguments<'_>) {
    let (mut given, mut rest) = ([false; 6], args.get(1..).unwrap_or_default());
    while let [word @ [b'A'..=b'z', ..], after @ ..] = rest
        && let Ok(flag) = one_of(word, &FLAGS)
    {
        (given[flag], rest) = (true, after);
    }
    (given, rest)
}

pub fn has_increment_flag(args: Arguments) -> bool {
    flags(args).0[5]
}

fn push_score(call: &mut Call, score: Option<f64>) {
    match score {
        Some(score) => call.reply.push_float(score),
        None => call.reply.push_nil(),
    }
}

pub fn add(call: &mut Call, always_increments: bool) -> Result<()> {
    let ([nx, xx, gt, lt, counts_changes, increments], rest) = flags(call.args);
    let (increments, (pairs, odd)) = (increments || always_increments, rest.as_chunks::<2>());
    ensure_syntax(odd.is_empty() && !pairs.is_empty())?;
    ensure(!(nx && xx), "XX and NX options at the same time are not compatible")?;
    ensure(
        u8::from(nx) + u8::from(gt) + u8::from(lt) < 2,
        "GT, LT, and/or NX options at the same time are not compatible",
    )?;
    ensure(
        !increments || pairs.len() == 1,
        "INCR option supports a single increment-element pair",
    )?;
    let mut scores = SmallVec::<[f64; 8]>::new();
    for [score, _] in pairs {
        scores.push(float(score)?);
    }

    let key = call.key(0)?;
    let (mut sorted, mut added, mut changed, mut accepted) = (key.sorted()?, 0_usize, 0, None);
    for (&given, [_, member]) in scores.iter().zip(pairs) {
        let (spot, old) = sorted.find(&call.db.heap, member)?;
        if if old.is_some() { nx } else { xx } {
            continue;
        }
        let score = given + old.filter(|_| increments).unwrap_or(0.0);
        ensure(!score.is_nan(), "resulting score is not a number (NaN)")?;
        if old.is_some_and(|old| gt && score <= old || lt && score >= old) {
            continue;
        }
        accepted = Some(score);
        if old != Some(score) {
            sorted.set(&mut call.db.heap, &spot, member, score)?;
            (added, changed) = (added + usize::from(old.is_none()), changed + 1);
        }
    }
    if changed > 0 {
        call.db.update(&key, Object::Sorted(sorted))?;
    }
    if increments {
        push_score(call, accepted)
    } else {
        call.reply.push_count(if counts_changes { changed } else { added })
    }
    Ok(())
}

pub fn remove(call: &mut Call) -> Result<()> {
    let key = call.key(0)?;
    let (mut sorted, mut removed) = (key.sorted()?, 0);
    for member in &call.args[1..] {
        removed += usize::from(sorted.delete(&mut call.db.heap, member)?);
    }
    if removed > 0 {
        call.db.update(&key, Object::Sorted(sorted))?;
    }
    call.count(removed)
}

pub fn scores(call: &mut Call, answers_array: bool) -> Result<()> {
    let (sorted, members) = (call.key(0)?.sorted()?, &call.args[1..]);
    if answers_array {
        call.reply.push_array(members.len());
    }
    for member in members {
        push_score(call, sorted.find(&call.db.heap, member)?.1);
    }
    Ok(())
}

pub fn rank(call: &mut Call, is_reversed: bool) -> Result<()> {
    let (sorted, heap, member) = (call.key(0)?.sorted()?, &call.db.heap, call.args[1]);
    let Some(score) = sorted.find(heap, member)?.1 else { return call.text(None) };
    let rank = sorted.path_of(heap, score, member)?.rank(heap)?;
    call.count(if is_reversed { sorted.len().saturating_sub(rank + 1) } else { rank })
}
