//! A counted B+tree of entries, each a 64-bit key, a name and a value. Every collection is made of it.
//!
//! The key is a hash, a score or a time; names break ties; and counts find an entry by its rank. A
//! small tree is one leaf in a block just large enough. The tree does not own its entries' blobs.

mod build;
mod check;
mod edit;
mod item;
mod node;
mod packed;
mod path;
mod reshape;
mod search;

pub use build::Builder;
pub use item::{LONGEST_INLINE, Part};
pub use node::{Entry, Form, GRAVE, Node};
pub use path::Path;

use crate::memory::heap::{Block, LARGEST_BLOCK, View, address_of, expect};
use crate::memory::{Checked, Damaged};
use crate::{Error, ErrorKind, Result};
use std::ops::Range;

/// From this length on, a leaf is unlikely to be in the processor's cache.
const COLD_LEN: usize = 8192;
/// Whoever reads scattered names in a known order asks for the one this far ahead.
pub const LOOKAHEAD: usize = 16;

/// Counts are 32 bits, which a list of tiny elements could outgrow in a large store.
#[inline(always)]
fn check_len(len: usize) -> Result<()> {
    let message = "a collection holds at most 4294967295 elements; split it";
    if len <= u32::MAX as usize { Ok(()) } else { Err(Error::new(ErrorKind::Full, message)) }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Tree {
    pub root: Block,
    len: u32,
}

impl Tree {
    /// Its length is one that the store could hold, so memory may be reserved by it.
    #[inline(always)]
    pub fn from_word(view: &View, word: u64, form: Form) -> Checked<Self> {
        let tree = Self { root: word as Block, len: (word >> 32) as u32 };
        let is_possible = tree.len() * form.slot_len() < view.size();
        expect(is_possible && (tree.root == 0) == tree.is_empty()).map(|()| tree)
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
        expect(rank <= node.count)?;
        Ok(path.ending_at(node.block(), rank, false))
    }

    #[inline(always)]
    pub fn at(self, view: &View, rank: usize) -> Checked<(Path, Entry)> {
        let path = self.path_to(view, rank)?;
        Ok((path, path.entry(view)?))
    }

    pub fn range<'v>(self, view: &'v View, ranks: Range<usize>, is_backwards: bool) -> Entries<'v> {
        let (first, left) =
            (if is_backwards { ranks.end.wrapping_sub(1) } else { ranks.start }, ranks.len());
        Entries { view, tree: self, first, left, is_backwards, place: None, top: 0 }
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
    /// In a packed leaf, where the next name ends.
    top: usize,
}

impl<'v> Entries<'v> {
    #[inline(always)]
    fn advance(&mut self) -> Checked<Entry> {
        if self.place.as_ref().is_none_or(|(_, leaf, slot)| *slot >= leaf.count) {
            self.enter_leaf()?;
        }
        let (_, leaf, next) = self.place.as_mut().ok_or(Damaged)?;
        let slot = *next;
        *next = if self.is_backwards { slot.wrapping_sub(1) } else { slot + 1 };
        if leaf.form != Form::Packed {
            // Both other forms of leaf read alike, and a constant one compiles to less.
            return Node { form: Form::Sorted, ..*leaf }.entry(self.view, slot);
        }
        let place = leaf.place_under(slot, self.top)?;
        self.top = match leaf.tags().get(*next) {
            Some(&tag) if self.is_backwards => self.top + item::span(tag),
            _ => place.0,
        };
        leaf.entry_at(self.view, 0, place)
    }

    #[inline(never)]
    fn enter_leaf(&mut self) -> Checked<()> {
        let path = match &self.place {
            Some((path, ..)) => path.crossed(self.view, self.is_backwards)?,
            None => self.tree.path_to(self.view, self.first)?,
        };
        let (block, slot) = path.leaf();
        if self.left >= COLD_LEN
            && let Some(next) = path.sibling(self.view, self.is_backwards)?
        {
            self.view.prefetch(address_of(next), LARGEST_BLOCK);
        }
        let leaf = Node::load(self.view, block)?;
        self.top = if leaf.form == Form::Packed { leaf.top(slot) } else { 0 };
        self.place = Some((path, leaf, slot));
        Ok(())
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
