//! Sets.

use super::{Call, hashes};
use crate::Result;
use crate::memory::heap::Heap;
use crate::structures::collection::Collection;
use crate::structures::numbers::parse_integer;
use crate::structures::record::Object;
use crate::structures::tree::Tree;

/// Redis lists a set of up to this many integers in order, and callers have come to rely on it.
const SORTED_INTEGERS: usize = 512;

/// Applies `each` to the members, and answers for how many it made a difference.
#[inline(always)]
fn change(call: &mut Call, each: fn(&mut Tree, &mut Heap, &[u8]) -> Result<bool>) -> Result<()> {
    let key = call.key(0)?;
    let (mut set, mut changed) = (key.set()?, 0);
    for member in &call.args[1..] {
        changed += usize::from(each(&mut set, &mut call.db.heap, member)?);
    }
    if changed > 0 {
        call.db.update(&key, Object::Set(set))?;
    }
    call.count(changed)
}

pub fn add(call: &mut Call) -> Result<()> {
    change(call, Tree::add_member)
}

pub fn remove(call: &mut Call) -> Result<()> {
    change(call, Tree::delete_name)
}

pub fn contains(call: &mut Call, answers_array: bool) -> Result<()> {
    let (set, members) = (call.key(0)?.set()?, &call.args[1..]);
    if answers_array {
        call.reply.push_array(members.len());
    }
    members
        .iter()
        .try_for_each(|member| call.count(set.find(&call.db.heap, member)?.entry.is_some()))
}

fn as_integers(call: &Call, set: Tree) -> Option<Vec<i64>> {
    let entries = (set.len() <= SORTED_INTEGERS).then(|| set.entries(&call.db.heap))?;
    entries.map(|entry| parse_integer(&entry.ok()?.name.get(&call.db.heap).ok()?)).collect()
}

pub fn members(call: &mut Call) -> Result<()> {
    let set = call.key(0)?.set()?;
    let Some(mut numbers) = as_integers(call, set) else {
        return hashes::push_entries(call, Collection::Tree(set), true, false);
    };
    numbers.sort_unstable();
    call.reply.push_array(numbers.len());
    numbers
        .into_iter()
        .try_for_each(|number| call.bulk(itoa::Buffer::new().format(number).as_bytes()))
}

pub fn move_member(call: &mut Call) -> Result<()> {
    let (source, target, member) = (call.key(0)?, call.key(1)?, call.args[2]);
    if !source.exists() {
        return call.count(false);
    }
    let (mut from, mut to) = (source.set()?, target.set()?);
    let is_there = from.find(&call.db.heap, member)?.entry.is_some();
    if is_there && source.name != target.name {
        from.delete_name(&mut call.db.heap, member)?;
        call.db.update(&source, Object::Set(from))?;
        if to.add_member(&mut call.db.heap, member)? {
            call.db.update(&target, Object::Set(to))?;
        }
    }
    call.count(is_there)
}
