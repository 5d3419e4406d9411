//! The members of a result, on their way to a reply or to a new set.

use super::sorted::{self, Sorted, key_of};
use super::stored::Stored;
use super::tree::{LONGEST_INLINE, LOOKAHEAD, Tree};
use crate::Result;
use crate::memory::heap::{Heap, View};
use std::cmp::Ordering;

/// Its name stays in its source, which must not change meanwhile.
#[derive(Clone, Copy)]
pub struct Member {
    pub hash: u64,
    pub name: Stored,
    pub score: f64,
}

impl Member {
    /// A name that cannot be read is reported where it is used.
    fn compare_names(&self, view: &View, other: &Self) -> Ordering {
        self.name.get(view).ok().cmp(&other.name.get(view).ok())
    }

    /// The order of a set, and of a sorted set's index.
    pub fn compare_hashes(&self, view: &View, other: &Self) -> Ordering {
        self.hash.cmp(&other.hash).then_with(|| self.compare_names(view, other))
    }
}

pub fn sort_by_score(view: &View, members: &mut [Member]) {
    members.sort_unstable_by_key(|member| key_of(member.score));
    let mut sorted = 0;
    while let Some(first) = members.get(sorted) {
        let len = members[sorted..].iter().take_while(|it| it.score == first.score).count().max(1);
        if len > 1 {
            let later = members[sorted + len..].iter().skip(LOOKAHEAD).take(len);
            later.for_each(|member| member.name.prefetch(view));
            members[sorted..sorted + len].sort_unstable_by(|a, b| a.compare_names(view, b));
        }
        sorted += len;
    }
}

/// Gives long names blobs of their own, and puts the members in the order of their hashes.
fn prepare(heap: &mut Heap, members: &mut [Member], longest_inline: usize) -> Result<()> {
    for Member { name, .. } in members.iter_mut() {
        if name.is_blob() || name.len() > longest_inline {
            *name = name.copy(heap)?;
        }
    }
    members.sort_unstable_by(|a, b| a.compare_hashes(heap, b));
    Ok(())
}

pub fn new_set(heap: &mut Heap, members: &mut [Member]) -> Result<Tree> {
    prepare(heap, members, LONGEST_INLINE)?;
    Tree::build(heap, members, |member| (member.hash, member.name, []))
}

pub fn new_sorted(heap: &mut Heap, members: &mut [Member]) -> Result<Sorted> {
    prepare(heap, members, sorted::LONGEST_INLINE)?;
    let indexed = |member: &Member| (member.hash, member.name, key_of(member.score).to_le_bytes());
    let index = Tree::build(heap, members, indexed)?;
    sort_by_score(heap, members);
    let order = Tree::build(heap, members, |member| (key_of(member.score), member.name, []))?;
    Ok(Sorted { order, index })
}
