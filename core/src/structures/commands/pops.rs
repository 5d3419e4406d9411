//! Taking from the ends of lists and sorted sets.
//!
//! A blocking pop answers nil here when there is nothing. Its caller then sleeps, and runs it again.

use super::ranges::push_range;
use super::{Arguments, Call, Options, one_of};
use crate::Result;
use crate::os::clock;
use crate::structures::db::Key;
use crate::structures::errors::{ensure, ensure_syntax, refusal, syntax, wrong_arity};
use crate::structures::numbers::{NOT_POSITIVE, at_least, parse_float};
use crate::structures::record::Object;
use crate::structures::sorted::score_of;
use crate::structures::tree::Tree;
use std::ops::Range;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    First,
    Last,
}

impl End {
    pub fn of_list(word: &[u8]) -> Result<Self> {
        Ok([Self::First, Self::Last][one_of(word, &["left", "right"])?])
    }

    /// Up to `count` ranks at this end.
    pub fn ranks(self, count: usize, len: usize) -> Range<usize> {
        if self == Self::First { 0..count.min(len) } else { len.saturating_sub(count)..len }
    }

    /// The rank that an element pushed here gets.
    pub fn outside(self, len: usize) -> usize {
        if self == Self::First { 0 } else { len }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum From {
    List,
    Sorted,
}

impl From {
    fn tree(self, key: &Key) -> Result<Tree> {
        if self == Self::List { key.list() } else { Ok(key.sorted()?.order) }
    }

    /// The first of the keys that holds anything.
    #[inline(always)]
    fn first_filled<'a>(self, call: &Call, keys: Arguments<'a>) -> Result<Option<(Key<'a>, Tree)>> {
        for name in keys {
            let key = call.db.find(name)?;
            if key.exists() {
                return self.tree(&key).map(|tree| Some((key, tree)));
            }
        }
        Ok(None)
    }

    /// Answers and removes up to `count` entries. With `are_paired`, each member and score is an array.
    #[inline(always)]
    fn take(
        self,
        call: &mut Call,
        (key, tree): (Key, Tree),
        end: End,
        count: usize,
        are_paired: bool,
    ) -> Result<()> {
        let ranks = end.ranks(count, tree.len());
        if self == Self::List && ranks.len() == 1 {
            let (mut list, (path, entry)) = (tree, tree.at(&call.db.heap, ranks.start)?);
            call.text(Some(entry.name))?;
            list.delete(&mut call.db.heap, &path, entry)?;
            return call.db.update(&key, Object::List(list));
        }
        for entry in tree.range(&call.db.heap, ranks.clone(), end == End::Last) {
            let entry = entry?;
            if are_paired {
                call.reply.push_array(2);
            }
            call.reply.push_stored(&call.db.heap, entry.name)?;
            if self == Self::Sorted {
                call.reply.push_float(score_of(entry.key));
            }
        }
        call.db.trim(&key, [ranks, 0..0])
    }
}

/// How long to block. `None`, written as zero, is for ever.
pub fn timeout(text: &[u8]) -> Result<Option<Duration>> {
    let seconds =
        parse_float(text).ok_or_else(|| refusal("timeout is not a float or out of range"))?;
    let milliseconds = (seconds * 1000.0).ceil();
    ensure((0.0..i64::MAX as f64).contains(&milliseconds), "timeout is negative")?;
    ensure(
        milliseconds == 0.0 || (milliseconds as i64).checked_add(clock::now_ms() as i64).is_some(),
        "timeout is out of range",
    )?;
    Ok((milliseconds > 0.0).then(|| Duration::from_millis(milliseconds as u64)))
}

fn optional_count(call: &Call) -> Result<Option<usize>> {
    call.args.get(1).map(|count| at_least(0, count, NOT_POSITIVE)).transpose()
}

pub fn from_list(call: &mut Call, end: End) -> Result<()> {
    if call.args.len() > 2 {
        return Err(wrong_arity(call.name));
    }
    let count = optional_count(call)?;
    let Some(found) = From::List.first_filled(call, &call.args[..1])? else {
        return if count.is_some() { call.nil_array() } else { call.text(None) };
    };
    if let Some(count) = count {
        call.reply.push_array(count.min(found.1.len()));
    }
    From::List.take(call, found, end, count.unwrap_or(1), false)
}

pub fn from_sorted(call: &mut Call, end: End) -> Result<()> {
    ensure_syntax(call.args.len() <= 2)?;
    let (count, key) = (optional_count(call)?.unwrap_or(1), call.key(0)?);
    let order = key.sorted()?.order;
    let ranks = end.ranks(count, order.len());
    push_range(call, order, ranks.clone(), end == End::Last, true)?;
    call.db.trim(&key, [ranks, 0..0])
}

pub fn blocking(call: &mut Call, from: From, end: End) -> Result<()> {
    let (keys, seconds) = call.args.split_at(call.args.len() - 1);
    timeout(seconds[0])?;
    let Some(found) = from.first_filled(call, keys)? else { return call.nil_array() };
    call.reply.push_array(if from == From::List { 2 } else { 3 });
    call.reply.push_bulk(found.0.name);
    from.take(call, found, end, 1, false)
}

pub fn many(call: &mut Call, from: From, blocks: bool) -> Result<()> {
    let args = &call.args[usize::from(blocks)..];
    let key_count = at_least(1, args[0], "numkeys should be greater than 0")?;
    let word = args.get(key_count + 1).ok_or_else(syntax)?;
    let end = if from == From::List {
        End::of_list(word)?
    } else {
        [End::First, End::Last][one_of(word, &["min", "max"])?]
    };
    let mut options = Options(&args[key_count + 2..]);
    let count = options
        .value("count")
        .map_or(Ok(1), |count| at_least(1, count, "count should be greater than 0"))?;
    ensure_syntax(!options.remain())?;
    if blocks {
        timeout(call.args[0])?;
    }
    let Some(found) = from.first_filled(call, &args[1..=key_count])? else {
        return call.nil_array();
    };
    call.reply.push_array(2);
    call.reply.push_bulk(found.0.name);
    call.reply.push_array(count.min(found.1.len()));
    from.take(call, found, end, count, from == From::Sorted)
}
