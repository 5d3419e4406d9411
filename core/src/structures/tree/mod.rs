//! A counted B+tree of entries, each a 64-bit key, a name and a value. Every collection is made of it.
//!
//! The key is a hash, a score or a time; names break ties; and counts find an entry by its rank. A
//! small tree is one leaf in a block just large enough. The tree does not own its entries' blobs.

mod build;
mod check;
mod edit;
mod node;
mod path;
mod reshape;
mod search;

pub use node::{Entry, GRAVE, LONGEST_INLINE, Node, Part};
pub use path::Path;

use crate::memory::heap::{Block, View};
use crate::memory::{Checked, Damaged};

use std::ops::Range;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Tree {
    pub root: Block,
    len: u32,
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

    /// The way to a rank, which may be the tree's length.
    #[inline]
    pub fn path_to(self, view: &View, mut rank: usize) -> Checked<Path> {
        let (mut path, mut entries) = (Path::starting_at(self.root), self.len());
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
            path = path.through(slot)?;
            (rank, entries) = (rank - before, node.child(slot).1);
            node = node.load_child(view, slot)?;
        }
        (rank <= node.count).then_some(()).ok_or(Damaged)?;
        Ok(path.ending_at(node, rank, false))
    }

    #[inline(always)]
    pub fn at(self, view: &View, rank: usize) -> Checked<(Path, Entry)> {
        let path = self.path_to(view, rank)?;
        Ok((path, path.entry(view)?))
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
                let (leaf, slot) = path.leaf();
                self.place.insert((path, Node::load(self.view, leaf)?, slot))
            }
        };
        if *slot >= leaf.count {
            *path = path.crossed(self.view, self.is_backwards)?;
            (*leaf, *slot) = (Node::load(self.view, path.leaf().0)?, path.leaf().1);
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
