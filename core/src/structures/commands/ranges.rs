//! Ranges of a sorted set. Bounds of every kind become ranks, so counting and skipping are cheap.

use super::{Call, Options, algebra};
use crate::Result;
use crate::memory::Checked;
use crate::memory::heap::View;
use crate::structures::errors::{ensure, refusal, syntax};
use crate::structures::map::hash_of;
use crate::structures::members::Member;
use crate::structures::numbers::{integer, parse_rounded, ranks};
use crate::structures::sorted::{key_of, score_of};
use crate::structures::tree::{Entry, Tree};
use std::cmp::Ordering;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum By {
    Rank,
    Score,
    Lex,
}

/// A place between two entries.
#[derive(Clone, Copy)]
enum Cut<'a> {
    BeforeKey(u64),
    /// Before a member or after it, among equal scores.
    Member(&'a [u8], bool),
}

enum Bounds<'a> {
    Ranks(i64, i64),
    Cuts(Cut<'a>, Cut<'a>),
}

impl<'a> Cut<'a> {
    fn of_score(text: &[u8], is_upper: bool) -> Result<Self> {
        let number = text.strip_prefix(b"(").unwrap_or(text);
        let score =
            if number.is_empty() { Some(0.0) } else { parse_rounded(number.trim_ascii_start()) };
        let is_after = is_upper == (number.len() == text.len());
        let key = key_of(score.ok_or_else(|| refusal("min or max is not a float"))?);
        Ok(Self::BeforeKey(key + u64::from(is_after)))
    }

    fn of_member(text: &'a [u8], is_upper: bool) -> Result<Self> {
        match text {
            b"-" => Ok(Self::BeforeKey(0)),
            b"+" => Ok(Self::BeforeKey(u64::MAX)),
            [b'[', member @ ..] => Ok(Self::Member(member, is_upper)),
            [b'(', member @ ..] => Ok(Self::Member(member, !is_upper)),
            _ => Err(refusal("min or max not valid string range item")),
        }
    }

    fn rank(self, view: &View, order: Tree) -> Checked<usize> {
        match self {
            _ if order.is_empty() => Ok(0),
            Self::BeforeKey(key) => order.rank_of_key(view, key),
            Self::Member(member, is_after) => {
                let tie = if is_after { Ordering::Less } else { Ordering::Greater };
                let key = order.at(view, 0)?.1.key;
                order.rank_of(view, key, &|name| Ok(name.compare(view, member)?.then(tie)))
            }
        }
    }
}

impl<'a> Bounds<'a> {
    fn read(by: By, low: &'a [u8], high: &'a [u8]) -> Result<Self> {
        Ok(match by {
            By::Rank => Self::Ranks(integer(low)?, integer(high)?),
            By::Score => Self::Cuts(Cut::of_score(low, false)?, Cut::of_score(high, true)?),
            By::Lex => Self::Cuts(Cut::of_member(low, false)?, Cut::of_member(high, true)?),
        })
    }

    fn ranks(&self, view: &View, order: Tree) -> Checked<Range<usize>> {
        match *self {
            Self::Ranks(start, stop) => Ok(ranks(start, stop, order.len())),
            Self::Cuts(low, high) => {
                let end = high.rank(view, order)?.min(order.len());
                Ok(low.rank(view, order)?.min(end)..end)
            }
        }
    }
}

pub fn push_range(
    call: &mut Call,
    tree: Tree,
    ranks: Range<usize>,
    is_reversed: bool,
    with_scores: bool,
) -> Result<()> {
    call.reply.push_array(ranks.len() << usize::from(with_scores));
    for entry in tree.range(&call.db.heap, ranks, is_reversed) {
        let entry = entry?;
        call.reply.push_stored(&call.db.heap, entry.name)?;
        if with_scores {
            call.reply.push_float(score_of(entry.key));
        }
    }
    Ok(())
}

/// `fixed` is the kind and direction that the command's name gives; otherwise options give them.
pub fn range(call: &mut Call, fixed: Option<(By, bool)>, stores: bool) -> Result<()> {
    let args = &call.args[usize::from(stores)..];
    let (mut by, mut is_reversed) = fixed.unzip();
    let (mut options, mut with_scores, mut offset, mut count) = (Options(&args[3..]), false, 0, -1);
    while options.remain() {
        if !stores && options.flag("withscores") {
            with_scores = true;
        } else if let Some(limit) = options.take("limit", 2) {
            (offset, count) = (integer(limit[0])?, integer(limit[1])?);
        } else if is_reversed.is_none() && options.flag("rev") {
            is_reversed = Some(true);
        } else if by.is_none() && options.flag("bylex") {
            by = Some(By::Lex);
        } else if by.is_none() && options.flag("byscore") {
            by = Some(By::Score);
        } else {
            return Err(syntax());
        }
    }
    let (by, is_reversed) = (by.unwrap_or(By::Rank), is_reversed.unwrap_or(false));
    ensure(
        by != By::Rank || count == -1,
        "syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX",
    )?;
    ensure(
        by != By::Lex || !with_scores,
        "syntax error, WITHSCORES not supported in combination with BYLEX",
    )?;
    let (low, high) =
        if is_reversed && by != By::Rank { (args[2], args[1]) } else { (args[1], args[2]) };
    let (bounds, order) = (Bounds::read(by, low, high)?, call.db.find(args[0])?.sorted()?.order);

    let within = bounds.ranks(&call.db.heap, order)?;
    // As unsigned numbers, a negative offset skips everything and a negative count limits nothing.
    let skipped = if by == By::Rank { 0 } else { (offset as usize).min(within.len()) };
    let len = (count as usize).min(within.len() - skipped);
    let start = match (is_reversed, by) {
        (false, _) => within.start + skipped,
        (true, By::Rank) => order.len() - within.end,
        (true, _) => within.end - skipped - len,
    };
    if !stores {
        return push_range(call, order, start..start + len, is_reversed, with_scores);
    }
    let entries = order.range(&call.db.heap, start..start + len, false);
    let members = entries.map(|entry| {
        let Entry { key, name, .. } = entry?;
        let hash = hash_of(&call.db.heap, &name.get(&call.db.heap)?);
        Ok(Member { hash, name, score: score_of(key) })
    });
    let mut members = members.collect::<Checked<Vec<_>>>()?;
    algebra::store(call, &mut members, true)?;
    call.count(len)
}

pub fn count(call: &mut Call, by: By, removes: bool) -> Result<()> {
    let (bounds, key) = (Bounds::read(by, call.args[1], call.args[2])?, call.key(0)?);
    let ranks = bounds.ranks(&call.db.heap, key.sorted()?.order)?;
    call.count(ranks.len())?;
    if removes { call.db.trim(&key, [ranks, 0..0]) } else { Ok(()) }
}
