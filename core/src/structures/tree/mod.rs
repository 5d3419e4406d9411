//! A counted B+tree of entries, each a 64-bit key, a name and a value. Every collection is made of it.
//!
//! The key is a hash, a score or a time; names break ties; and counts find an entry by its rank. A
//! small tree is one leaf in a block just large enough. The tree does not own its entries' blobs.

mod check;
mod edit;
mod node;
mod reshape;

pub use node::{Entry, GRAVE, LONGEST_INLINE, Node, Part};

use crate::memory::heap::{Block, View, address_of};
use crate::memory::{Checked, Damaged};
use std::cmp::Ordering;
use std::ops::Range;

const MAX_DEPTH: usize = 7;
/// From this length on, a leaf is unlikely to be in the processor's cache.
const COLD_LEN: usize = 8192;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Tree {
    pub root: Block,
    len: u32,
}

/// The way from the root to a slot of a leaf, or to the place after its last. Any edit voids it.
#[derive(Clone, Copy, Default)]
pub struct Path {
    blocks: [Block; MAX_DEPTH],
    slots: [u16; MAX_DEPTH],
    depth: u8,
}

impl Path {
    #[inline(always)]
    fn push(&mut self, node: Node, slot: usize) -> Checked<()> {
        let depth = usize::from(self.depth);
        *self.blocks.get_mut(depth).ok_or(Damaged)? = (node.address / address_of(1)) as Block;
        self.slots[depth] = slot as u16;
        self.depth += 1;
        Ok(())
    }

    #[inline(always)]
    fn step(&self, depth: usize) -> (Block, usize) {
        (self.blocks[depth], self.slots[depth].into())
    }

    /// How many branches it passes.
    #[inline(always)]
    fn branches(&self) -> usize {
        usize::from(self.depth).saturating_sub(1)
    }

    pub fn rank(&self, view: &View) -> Checked<usize> {
        let before = |(block, slot)| Ok(Node::load(view, block)?.entries_before(slot));
        (0..self.depth.into()).map(|depth| before(self.step(depth))).sum()
    }

    /// How many entries its leaf has from here on.
    pub fn rest_of_leaf(&self, view: &View) -> Checked<usize> {
        let (block, slot) = self.step(self.branches());
        Ok(Node::load(view, block)?.count.saturating_sub(slot))
    }

    /// Moves to the nearest end of the next leaf, or of the one before.
    fn cross<'v>(&mut self, view: &'v View, is_backwards: bool) -> Checked<Node<'v>> {
        self.depth -= 1;
        loop {
            self.depth = self.depth.checked_sub(1).ok_or(Damaged)?;
            let (block, slot) = self.step(self.depth.into());
            let mut node = Node::load(view, block)?;
            let mut slot = if is_backwards { slot.wrapping_sub(1) } else { slot + 1 };
            while slot < node.count {
                self.push(node, slot)?;
                if node.is_leaf() {
                    return Ok(node);
                }
                node = node.load_child(view, slot)?;
                slot = if is_backwards { node.count - 1 } else { 0 };
            }
        }
    }
}

impl Tree {
    #[inline(always)]
    pub fn from_word(view: &View, word: u64) -> Checked<Self> {
        let tree = Self { root: word as Block, len: (word >> 32) as u32 };
        let is_sound =
            tree.len() < view.size() / node::LEAF_SLOT && (tree.root == 0) == tree.is_empty();
        is_sound.then_some(tree).ok_or(Damaged)
    }

    #[inline(always)]
    pub fn word(self) -> u64 {
        u64::from(self.len) << 32 | u64::from(self.root)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len as usize
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Finds the first entry that is not less than a target, and the entry itself if it is equal.
    /// `compare` places a name against the target's, among entries with the same key.
    #[inline(always)]
    pub fn seek(
        self,
        view: &View,
        key: u64,
        compare: impl Fn(&Entry) -> Checked<Ordering>,
    ) -> Checked<(Path, Option<Entry>)> {
        let mut path = Path::default();
        if self.root == 0 {
            return Ok((path, None));
        }
        let mut node = Node::load(view, self.root)?;
        while !node.is_leaf() {
            // A branch keeps only keys, so a tie is settled by the child's first entry.
            let after = settle(node, key, |slot| {
                let first = first_entry(view, node.load_child(view, slot)?)?;
                Ok(first.key == key && compare(&first)?.is_le())
            })?;
            let slot = after.saturating_sub(1);
            path.push(node, slot)?;
            if node.level == 1 && self.len() >= COLD_LEN {
                let (leaf, entries) = node.child(slot);
                view.prefetch(
                    address_of(leaf),
                    node::HEADER_LEN + entries.min(400) * node::LEAF_SLOT,
                );
            }
            node = node.load_child(view, slot)?;
        }
        let mut found = None;
        let mut is_before = |slot| {
            let entry = node.entry(view, slot)?;
            let order = compare(&entry)?;
            found = found.or(order.is_eq().then_some((slot, entry)));
            Ok(order.is_lt())
        };
        let slot = if node.is_unsorted() {
            for slot in (0..node.count).filter(|&slot| node.key(slot) == key) {
                is_before(slot)?;
            }
            found.map_or(node.count, |(slot, _)| slot)
        } else {
            let first = settle(node, key, is_before)?;
            found.map_or(first, |(slot, _)| slot)
        };
        path.push(node, slot)?;
        Ok((path, found.map(|(_, entry)| entry)))
    }

    /// The rank of the first entry whose key is not less than `key`.
    pub fn rank_of_key(self, view: &View, key: u64) -> Checked<usize> {
        Ok(self.seek(view, key, |_| Ok(Ordering::Greater))?.0.rank(view)?.min(self.len()))
    }

    /// The way to a rank, which may be the tree's length.
    #[inline]
    pub fn path_to(self, view: &View, mut rank: usize) -> Checked<Path> {
        let (mut path, mut entries) = (Path::default(), self.len());
        if self.root == 0 {
            return Ok(path);
        }
        let mut node = Node::load(view, self.root)?;
        while !node.is_leaf() {
            // Counting from the nearer end makes both ends of a list cheap.
            let (mut slot, mut before) = (0, 0);
            if rank < entries / 2 {
                while slot + 1 < node.count && before + node.child(slot).1 <= rank {
                    (slot, before) = (slot + 1, before + node.child(slot).1);
                }
            } else {
                (slot, before) = (node.count, entries);
                while slot == node.count || before > rank {
                    slot = slot.checked_sub(1).ok_or(Damaged)?;
                    before = before.checked_sub(node.child(slot).1).ok_or(Damaged)?;
                }
            }
            path.push(node, slot)?;
            (rank, entries) = (rank - before, node.child(slot).1);
            node = node.load_child(view, slot)?;
        }
        (rank <= node.count).then_some(()).ok_or(Damaged)?;
        path.push(node, rank)?;
        Ok(path)
    }

    #[inline]
    pub fn at(self, view: &View, rank: usize) -> Checked<(Path, Entry)> {
        let path = self.path_to(view, rank)?;
        let (leaf, slot) = path.step(path.branches());
        Ok((path, Node::load(view, leaf)?.entry(view, slot)?))
    }

    pub fn range<'v>(self, view: &'v View, ranks: Range<usize>, is_backwards: bool) -> Entries<'v> {
        let (first, left) =
            (if is_backwards { ranks.end.wrapping_sub(1) } else { ranks.start }, ranks.len());
        Entries { view, tree: self, first, left, is_backwards, place: None }
    }

    pub fn entries<'v>(self, view: &'v View) -> Entries<'v> {
        self.range(view, 0..self.len(), false)
    }
}

/// Counts a node's slots that come before a target, asking `is_before` about those with its key.
#[inline(always)]
fn settle(
    node: Node,
    key: u64,
    mut is_before: impl FnMut(usize) -> Checked<bool>,
) -> Checked<usize> {
    let mut low = node.count_below(key);
    let is_tied = |slot| slot < node.count && node.key(slot) == key;
    let mut high = match (is_tied(low), is_tied(low + 1)) {
        (false, _) => return Ok(low),
        (true, false) => low + 1,
        (true, true) => key.checked_add(1).map_or(node.count, |next| node.count_below(next)),
    };
    while low < high {
        let middle = low.midpoint(high);
        if is_before(middle)? { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}

fn first_entry<'v>(view: &'v View, mut node: Node<'v>) -> Checked<Entry> {
    while !node.is_leaf() {
        node = node.load_child(view, 0)?;
    }
    node.entry(view, 0)
}

pub struct Entries<'v> {
    view: &'v View<'v>,
    tree: Tree,
    first: usize,
    left: usize,
    is_backwards: bool,
    place: Option<(Path, Node<'v>, usize)>,
}

impl Entries<'_> {
    #[inline(always)]
    fn advance(&mut self) -> Checked<Entry> {
        let (path, leaf, slot) = match &mut self.place {
            Some(place) => place,
            None => {
                let path = self.tree.path_to(self.view, self.first)?;
                let (leaf, slot) = path.step(path.branches());
                self.place.insert((path, Node::load(self.view, leaf)?, slot))
            }
        };
        if *slot >= leaf.count {
            *leaf = path.cross(self.view, self.is_backwards)?;
            *slot = path.step(path.branches()).1;
        }
        let next = if self.is_backwards { slot.wrapping_sub(1) } else { *slot + 1 };
        leaf.entry(self.view, std::mem::replace(slot, next))
    }
}

impl Iterator for Entries<'_> {
    type Item = Checked<Entry>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        Some(self.advance().inspect_err(|_| self.left = 0))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Entries<'_> {}
