//! Finding an entry by its key and name.
//!
//! In a large tree nearly all the time goes in waiting for memory, so whatever a search is about to
//! need is asked for at once.

use super::node::{HEADER_LEN, LEAF_SLOT};
use super::{COLD_LEN, Entry, Form, Node, Path, Tree};
use crate::memory::Checked;
use crate::memory::heap::{Block, LARGEST_BLOCK, View, address_of};
use crate::structures::stored::Stored;
use std::cmp::Ordering;
use std::ops::Range;

const MOST_TIED_LEAVES: usize = 16;

/// Where a search ended: at the first entry that is not less than its target.
#[derive(Clone, Copy)]
pub struct Found {
    pub path: Path,
    /// The name and the value, if the path says that the entry is equal.
    parts: [Stored; 2],
}

impl Found {
    #[inline(always)]
    fn nothing(path: Path) -> Self {
        Self { path, parts: [Stored::inline(0, 0); 2] }
    }

    #[inline(always)]
    fn equal(path: Path, leaf: Block, slot: usize, entry: Entry) -> Self {
        Self { path: path.ending_at(leaf, slot, true), parts: [entry.name, entry.value] }
    }

    #[inline(always)]
    pub fn entry(self, key: u64) -> Option<Entry> {
        self.path.is_found().then_some(Entry { key, name: self.parts[0], value: self.parts[1] })
    }
}

/// Places a name against the target's, among those with the same key.
type Compare<'c> = &'c dyn Fn(Stored) -> Checked<Ordering>;

impl Tree {
    /// Where a key and a name are, or belong.
    #[inline(never)]
    pub fn search(self, view: &View, key: u64, name: &[u8]) -> Checked<Found> {
        let compare = |other: Stored| other.compare(view, name);
        let Some((path, leaf)) = self.descend(view, key, &compare)? else {
            return Ok(Found::nothing(Path::default()));
        };
        if !Node::has_form(view, leaf, Form::Sorted)? {
            return search_unsorted(view, path, leaf, key, name);
        }
        let node = Node::load_as(view, leaf, Form::Sorted)?;
        if self.len() >= COLD_LEN {
            // A write that follows puts its entry here.
            view.prefetch(node.address + node.low - 1, 1);
        }
        let slot = node.count_below(key);
        if !node.has_key(slot, key) {
            return Ok(Found::nothing(path.ending_at(leaf, slot, false)));
        }
        if !node.has_key(slot + 1, key) {
            let entry = node.entry(view, slot)?;
            if entry.name.equals(view, name)? {
                return Ok(Found::equal(path, leaf, slot, entry));
            }
        }
        self.search_ties(view, path, leaf, key, &compare)
    }

    /// The rank of the first entry that is not less than a target. The tree must be sorted.
    pub fn rank_of(self, view: &View, key: u64, compare: Compare) -> Checked<usize> {
        let Some((path, leaf)) = self.descend(view, key, compare)? else { return Ok(0) };
        Ok(self.search_ties(view, path, leaf, key, compare)?.path.rank(view)?.min(self.len()))
    }

    /// The rank of the first entry whose key is not less than `key`.
    pub fn rank_of_key(self, view: &View, key: u64) -> Checked<usize> {
        self.rank_of(view, key, &|_| Ok(Ordering::Greater))
    }

    /// The way to the target's leaf, unless the tree is empty.
    #[inline(always)]
    fn descend(self, view: &View, key: u64, compare: Compare) -> Checked<Option<(Path, Block)>> {
        let (mut path, mut block) = (Path::starting_at(self.root), self.root);
        if block == 0 {
            return Ok(None);
        }
        // The path's length is bounded, so damage cannot lead this in a circle.
        while Node::has_form(view, block, Form::Branch)? {
            let branch = Node::load_as(view, block, Form::Branch)?;
            let mut slot = branch.count_below(key);
            if branch.has_key(slot, key) {
                slot = self.settle_tie(view, block, key, compare)?;
            }
            (path, block) = (path.through(slot - 1)?, branch.child(slot - 1).0);
            if self.len() >= COLD_LEN && branch.level == 1 {
                prefetch_leaf(view, branch.child(slot - 1));
            }
        }
        Ok(Some((path, block)))
    }

    /// How many of a branch's children start no later than the target. A branch keeps only keys, so
    /// a tie is settled by the child's first entry.
    #[inline(never)]
    fn settle_tie(self, view: &View, block: Block, key: u64, compare: Compare) -> Checked<usize> {
        let branch = Node::load_as(view, block, Form::Branch)?;
        let mut tied = branch.slots_with(key);
        if self.len() >= COLD_LEN && (2..=MOST_TIED_LEAVES).contains(&tied.len()) {
            tied.clone().for_each(|slot| prefetch_first_entry(view, branch.child(slot).0));
        }
        while tied.start < tied.end {
            let middle = tied.start.midpoint(tied.end);
            let first = first_entry(view, branch.load_child(view, middle)?)?;
            let is_before = first.key == key && compare(first.name)?.is_le();
            tied = if is_before { middle + 1..tied.end } else { tied.start..middle };
        }
        Ok(tied.start)
    }

    #[inline(never)]
    fn search_ties(
        self,
        view: &View,
        path: Path,
        leaf: Block,
        key: u64,
        compare: Compare,
    ) -> Checked<Found> {
        let node = Node::load_as(view, leaf, Form::Sorted)?;
        let Range { mut start, mut end } = node.slots_with(key);
        if self.len() >= COLD_LEN && start + 8 < end {
            view.prefetch(node.address + node.low, node.bytes.len() - node.low);
        }
        while start < end {
            let middle = start.midpoint(end);
            let entry = node.entry(view, middle)?;
            match compare(entry.name)? {
                Ordering::Less => start = middle + 1,
                Ordering::Equal => return Ok(Found::equal(path, leaf, middle, entry)),
                Ordering::Greater => end = middle,
            }
        }
        Ok(Found::nothing(path.ending_at(leaf, start, false)))
    }

    /// Starts loading the leaf where a key belongs.
    pub fn prefetch(self, view: &View, key: u64) -> Checked<()> {
        if self.len() >= COLD_LEN {
            let mut node = Node::load(view, self.root)?;
            while node.level > 1 {
                node = node.load_child(view, node.count_below(key).saturating_sub(1))?;
            }
            prefetch_leaf(view, node.child(node.count_below(key).saturating_sub(1)));
        }
        Ok(())
    }
}

#[inline(never)]
fn search_unsorted(view: &View, path: Path, leaf: Block, key: u64, name: &[u8]) -> Checked<Found> {
    let (node, mut start) = (Node::load_as(view, leaf, Form::Unsorted)?, 0);
    while let Some(slot) = node.next_with(key, start) {
        let entry = node.entry(view, slot)?;
        if entry.name.equals(view, name)? {
            return Ok(Found::equal(path, leaf, slot, entry));
        }
        start = slot + 1;
    }
    Ok(Found::nothing(path.ending_at(leaf, node.count, false)))
}

/// The slots, and the half where most entries are. Asking for the rest costs more than it saves.
#[inline(always)]
fn prefetch_leaf(view: &View, (leaf, entries): (Block, usize)) {
    const HALF: usize = LARGEST_BLOCK / 2;
    view.prefetch(address_of(leaf), (HEADER_LEN + entries * LEAF_SLOT).min(HALF));
    view.prefetch(address_of(leaf) + HALF, HALF);
}

/// A node is written from its end, so that is where the first entry usually is.
fn prefetch_first_entry(view: &View, node: Block) {
    view.prefetch(address_of(node), 1);
    view.prefetch(address_of(node) + LARGEST_BLOCK - 1, 1);
}

fn first_entry<'v>(view: &'v View, mut node: Node<'v>) -> Checked<Entry> {
    while !node.is_leaf() {
        node = node.load_child(view, 0)?;
    }
    node.entry(view, 0)
}
