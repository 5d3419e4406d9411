//! Finding an entry by its key and name.
//!
//! In a large tree nearly all the time goes in waiting for memory, so whatever a search is about to
//! need is asked for at once.

use super::node::{HEADER_LEN, LEAF_SLOT};
use super::{Entry, Node, Path, Tree};
use crate::memory::Checked;
use crate::memory::heap::{LARGEST_BLOCK, View, address_of};
use std::cmp::Ordering;
use std::ops::Range;

/// From this length on, a leaf is unlikely to be in the processor's cache.
const COLD_LEN: usize = 8192;
const MOST_TIED_LEAVES: usize = 16;

impl Tree {
    /// The way to the first entry that is not less than a target; [`Path::found`] tells if it is
    /// equal. `compare` places an entry against the target, among those with the same key.
    #[inline(always)]
    pub fn seek(
        self,
        view: &View,
        key: u64,
        compare: impl Fn(Entry) -> Checked<Ordering>,
    ) -> Checked<Path> {
        let (mut path, is_cold) = (Path::starting_at(self.root), self.len() >= COLD_LEN);
        if self.root == 0 {
            return Ok(path);
        }
        let mut node = Node::load(view, self.root)?;
        while !node.is_leaf() {
            let mut tied = node.slots_with(key);
            if is_cold && (2..=MOST_TIED_LEAVES).contains(&tied.len()) {
                tied.clone().for_each(|slot| prefetch_first_entry(view, node, slot));
            }
            // A branch keeps only keys, so a tie is settled by the child's first entry.
            while tied.start < tied.end {
                let middle = tied.start.midpoint(tied.end);
                let first = first_entry(view, node.load_child(view, middle)?)?;
                let is_before = first.key == key && compare(first)?.is_le();
                tied = if is_before { middle + 1..tied.end } else { tied.start..middle };
            }
            let slot = tied.start.saturating_sub(1);
            if is_cold && node.level == 1 {
                prefetch_slots(view, node, slot);
            }
            (path, node) = (path.through(slot)?, node.load_child(view, slot)?);
        }
        if node.is_unsorted() {
            let mut start = 0;
            while let Some(slot) = node.next_with(key, start) {
                if compare(node.entry(view, slot)?)?.is_eq() {
                    return Ok(path.ending_at(node, slot, true));
                }
                start = slot + 1;
            }
            return Ok(path.ending_at(node, node.count, false));
        }
        let Range { mut start, mut end } = node.slots_with(key);
        if is_cold && start + 8 < end {
            view.prefetch(node.address + node.low, node.bytes.len() - node.low);
        }
        while start < end {
            let middle = start.midpoint(end);
            match compare(node.entry(view, middle)?)? {
                Ordering::Less => start = middle + 1,
                Ordering::Equal => return Ok(path.ending_at(node, middle, true)),
                Ordering::Greater => end = middle,
            }
        }
        Ok(path.ending_at(node, start, false))
    }

    /// Starts loading the leaf where a key belongs.
    pub fn prefetch(self, view: &View, key: u64) -> Checked<()> {
        if self.len() >= COLD_LEN {
            let mut node = Node::load(view, self.root)?;
            while node.level > 1 {
                node = node.load_child(view, node.count_below(key).saturating_sub(1))?;
            }
            prefetch_slots(view, node, node.count_below(key).saturating_sub(1));
        }
        Ok(())
    }

    /// The rank of the first entry whose key is not less than `key`.
    pub fn rank_of_key(self, view: &View, key: u64) -> Checked<usize> {
        Ok(self.seek(view, key, |_| Ok(Ordering::Greater))?.rank(view)?.min(self.len()))
    }
}

#[inline(always)]
fn prefetch_slots(view: &View, branch: Node, slot: usize) {
    let (leaf, entries) = branch.child(slot);
    view.prefetch(address_of(leaf), (HEADER_LEN + entries * LEAF_SLOT).min(LARGEST_BLOCK));
}

/// A node is written from its end, so that is where the first entry usually is.
fn prefetch_first_entry(view: &View, branch: Node, slot: usize) {
    let child = address_of(branch.child(slot).0);
    view.prefetch(child, 1);
    view.prefetch(child + LARGEST_BLOCK - 1, 1);
}

fn first_entry<'v>(view: &'v View, mut node: Node<'v>) -> Checked<Entry> {
    while !node.is_leaf() {
        node = node.load_child(view, 0)?;
    }
    node.entry(view, 0)
}
