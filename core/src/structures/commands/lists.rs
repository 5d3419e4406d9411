//! Lists. An element is an entry's name, and only its rank orders it.

use super::pops::{End, timeout};
use super::{Call, Options, one_of};
use crate::Result;
use crate::memory::Checked;
use crate::memory::heap::{Heap, View};
use crate::structures::errors::{ensure, refusal, syntax};
use crate::structures::numbers::{at_least, integer, ranks};
use crate::structures::record::Object;
use crate::structures::tree::{Form, LONGEST_INLINE, Part, Tree};

pub fn insert_at(list: &mut Tree, heap: &mut Heap, rank: usize, element: &[u8]) -> Result<()> {
    let name = Part::new(heap, element, LONGEST_INLINE)?;
    insert_part(list, heap, rank, name)
}

#[inline(always)]
fn insert_part(list: &mut Tree, heap: &mut Heap, rank: usize, name: Part) -> Result<()> {
    list.insert_as(Form::Packed, heap, &list.path_to(heap, rank)?, (0, name, Part::EMPTY))
}

/// The ranks at which an element stands, among the first `within` from one end.
fn occurrences<'a>(
    list: Tree,
    view: &'a View,
    element: &'a [u8],
    from: End,
    within: usize,
) -> impl Iterator<Item = Checked<usize>> {
    let entries = list.range(view, 0..list.len(), from == End::Last).take(within).enumerate();
    entries.filter_map(move |(passed, entry)| {
        let rank = if from == End::Last { list.len() - 1 - passed } else { passed };
        entry
            .and_then(|entry| entry.name.equals(view, element))
            .map(|is_equal| is_equal.then_some(rank))
            .transpose()
    })
}

fn rank_in(list: Tree, index: &[u8]) -> Result<Option<usize>> {
    let index = integer(index)?;
    Ok(ranks(index, index, list.len()).next())
}

pub fn push(call: &mut Call, end: End, creates: bool) -> Result<()> {
    let key = call.key(0)?;
    let mut list = key.list()?;
    if creates || key.exists() {
        for element in &call.args[1..] {
            let rank = end.outside(list.len());
            insert_at(&mut list, &mut call.db.heap, rank, element)?;
        }
        call.db.update(&key, Object::List(list))?;
    }
    call.count(list.len())
}

pub fn get(call: &mut Call) -> Result<()> {
    let list = call.key(0)?.list()?;
    let rank = if list.is_empty() { None } else { rank_in(list, call.args[1])? };
    call.text(
        rank.map(|rank| list.at(&call.db.heap, rank)).transpose()?.map(|(_, entry)| entry.name),
    )
}

pub fn set(call: &mut Call) -> Result<()> {
    let key = call.key(0)?;
    let (mut list, heap) = (key.list()?, &mut call.db.heap);
    ensure(key.exists(), "no such key")?;
    let (path, old) =
        list.at(heap, rank_in(list, call.args[1])?.ok_or_else(|| refusal("index out of range"))?)?;
    old.name.free(heap)?;
    let name = Part::new(heap, call.args[2], LONGEST_INLINE)?;
    list.replace(heap, &path, 0, name, Part::EMPTY)?;
    call.db.update(&key, Object::List(list))?;
    call.ok()
}

pub fn range(call: &mut Call) -> Result<()> {
    let (start, stop) = (integer(call.args[1])?, integer(call.args[2])?);
    let list = call.key(0)?.list()?;
    super::ranges::push_range(call, list, ranks(start, stop, list.len()), false, false)
}

pub fn trim(call: &mut Call) -> Result<()> {
    let (start, stop, key) = (integer(call.args[1])?, integer(call.args[2])?, call.key(0)?);
    let list = key.list()?;
    let kept = ranks(start, stop, list.len());
    if kept.len() == list.len() {
        // Redis counts this as a change, for `WATCH`.
        call.db.update(&key, Object::List(list))?;
    }
    call.db.trim(&key, [0..kept.start, kept.end..list.len()])?;
    call.ok()
}

pub fn insert(call: &mut Call) -> Result<()> {
    let (after, key) = (one_of(call.args[1], &["before", "after"])?, call.key(0)?);
    let mut list = key.list()?;
    let Some(rank) = occurrences(list, &call.db.heap, call.args[2], End::First, usize::MAX)
        .next()
        .transpose()?
    else {
        return call.integer(-i64::from(key.exists()));
    };
    insert_at(&mut list, &mut call.db.heap, rank + after, call.args[3])?;
    call.db.update(&key, Object::List(list))?;
    call.count(list.len())
}

pub fn remove(call: &mut Call) -> Result<()> {
    let (count, key) = (integer(call.args[1])?, call.key(0)?);
    let (mut list, from) = (key.list()?, if count < 0 { End::Last } else { End::First });
    let most = if count == 0 { usize::MAX } else { count.unsigned_abs() as usize };
    let found = occurrences(list, &call.db.heap, call.args[2], from, usize::MAX).take(most);
    let mut found = found.collect::<Checked<smallvec::SmallVec<[_; 4]>>>()?;
    found.sort_unstable();
    for &rank in found.iter().rev() {
        let (path, entry) = list.at(&call.db.heap, rank)?;
        list.delete(&mut call.db.heap, &path, entry)?;
    }
    if !found.is_empty() {
        call.db.update(&key, Object::List(list))?;
    }
    call.count(found.len())
}

pub fn position(call: &mut Call) -> Result<()> {
    let (mut options, mut rank, mut count, mut within) = (Options(&call.args[2..]), 1, None, 0);
    while options.remain() {
        if let Some(text) = options.value("rank") {
            rank = integer(text)?;
            let advice = "RANK can't be zero: use 1 to start from the first match, 2 from the second ... \
                          or use negative to start from the end of the list";
            ensure(rank != 0, advice)?;
        } else if let Some(text) = options.value("count") {
            count = Some(at_least(0, text, "COUNT can't be negative")?);
        } else {
            within = at_least(
                0,
                options.value("maxlen").ok_or_else(syntax)?,
                "MAXLEN can't be negative",
            )?;
        }
    }
    let (list, from) = (call.key(0)?.list()?, if rank < 0 { End::Last } else { End::First });
    let all_for_zero = |limit| if limit == 0 { usize::MAX } else { limit };
    let mut found = occurrences(list, &call.db.heap, call.args[1], from, all_for_zero(within))
        .skip(rank.unsigned_abs() as usize - 1);
    match count {
        Some(count) => call.reply.push_flat(|reply| {
            Ok(found
                .take(all_for_zero(count))
                .try_for_each(|rank| rank.map(|rank| reply.push_count(rank)))?)
        })?,
        None => match found.next().transpose()? {
            Some(rank) => call.reply.push_count(rank),
            None => call.reply.push_nil(),
        },
    }
    Ok(())
}

/// `ends` are given by the command's name, or else by its third and fourth arguments.
pub fn move_element(call: &mut Call, ends: Option<(End, End)>, blocks: bool) -> Result<()> {
    let (from, to) = match ends {
        Some(ends) => ends,
        None => (End::of_list(call.args[2])?, End::of_list(call.args[3])?),
    };
    if blocks {
        timeout(call.args[call.args.len() - 1])?;
    }
    let source = call.key(0)?;
    let mut list = source.list()?;
    if list.is_empty() {
        return call.text(None);
    }
    let target = call.key(1)?;
    let (mut other, heap) = (target.list()?, &mut call.db.heap);
    let (path, entry) = list.at(heap, from.ranks(1, list.len()).start)?;
    call.reply.push_stored(heap, entry.name)?;
    let mut short = smallvec::SmallVec::<[u8; 256]>::new();
    if !entry.name.is_blob() {
        short.extend_from_slice(&entry.name.get(heap)?);
    }
    list.remove(heap, &path, 1)?;
    let is_rotation = source.name == target.name;
    let receiver = if is_rotation { &mut list } else { &mut other };
    let rank = to.outside(receiver.len());
    insert_part(receiver, heap, rank, Part::again(entry.name, &short))?;
    call.db.update(&source, Object::List(list))?;
    if is_rotation { Ok(()) } else { call.db.update(&target, Object::List(other)) }
}
