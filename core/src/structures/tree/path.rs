//! A place in a tree, in two words: it is passed on so often that anything larger costs more than
//! walking down from the root again.

use super::node::{Entry, Form, Node, child_address};
use crate::memory::heap::{Block, View, expect};
use crate::memory::{Checked, Damaged};

const MOST_BRANCHES: usize = 6;
const LEAF_SLOT_SHIFT: u32 = 48;
const BRANCHES_SHIFT: u32 = 60;
const IS_FOUND: u64 = 1 << 63;

/// The way from the root to a slot of a leaf, or to the place after its last. Any edit voids it.
#[derive(Clone, Copy, Default)]
pub struct Path {
    /// `root:32 | leaf:32`
    blocks: u64,
    /// `is found:1 | branches:3 | the leaf's slot:12 | a byte for each branch's slot`
    slots: u64,
}

impl Path {
    #[inline(always)]
    pub(super) fn starting_at(root: Block) -> Self {
        Self { blocks: u64::from(root) << 32, slots: 0 }
    }

    #[inline(always)]
    pub(super) fn through(self, slot: usize) -> Checked<Self> {
        let depth = self.branches();
        expect(depth < MOST_BRANCHES)?;
        Ok(Self {
            slots: self.slots + (1 << BRANCHES_SHIFT) + ((slot as u64) << (depth * 8)),
            ..self
        })
    }

    #[inline(always)]
    pub(super) fn ending_at(self, leaf: Block, slot: usize, is_found: bool) -> Self {
        let slots =
            self.slots | (slot as u64) << LEAF_SLOT_SHIFT | if is_found { IS_FOUND } else { 0 };
        Self { blocks: self.blocks | u64::from(leaf), slots }
    }

    /// The first `depth` steps.
    fn shortened(self, depth: usize) -> Self {
        let slots = (depth as u64) << BRANCHES_SHIFT | (self.slots % (1 << (depth * 8)));
        Self { slots, ..Self::starting_at(self.root()) }
    }

    #[inline(always)]
    pub(super) fn root(self) -> Block {
        (self.blocks >> 32) as Block
    }

    /// How many branches it passes, which is the leaf's depth.
    #[inline(always)]
    pub(super) fn branches(self) -> usize {
        (self.slots >> BRANCHES_SHIFT) as usize % 8
    }

    #[inline(always)]
    pub(super) fn leaf(self) -> (Block, usize) {
        (self.blocks as Block, (self.slots >> LEAF_SLOT_SHIFT) as usize % (1 << 12))
    }

    /// The slot by which it leaves a branch.
    #[inline(always)]
    pub(super) fn slot(self, depth: usize) -> usize {
        usize::from((self.slots >> (depth * 8)) as u8)
    }

    #[inline(always)]
    pub(super) fn block(self, view: &View, depth: usize) -> Checked<Block> {
        if depth == self.branches() {
            return Ok(self.leaf().0);
        }
        (0..depth).try_fold(self.root(), |block, above| {
            view.u32_at(child_address(block, self.slot(above)))
        })
    }

    #[inline(always)]
    pub(super) fn entry(self, view: &View) -> Checked<Entry> {
        Node::load(view, self.leaf().0)?.entry(view, self.leaf().1)
    }

    /// After a search, whether the entry here is equal.
    #[inline(always)]
    pub(super) fn is_found(self) -> bool {
        self.slots & IS_FOUND != 0
    }

    pub fn rank(self, view: &View) -> Checked<usize> {
        let (mut block, mut rank) = (self.root(), self.leaf().1);
        for depth in 0..self.branches() {
            let branch = Node::load_as(view, block, Form::Branch)?;
            rank += branch.entries_before(self.slot(depth));
            block = branch.child(self.slot(depth)).0;
        }
        Ok(rank)
    }

    /// How many entries its leaf has from here on.
    pub fn rest_of_leaf(self, view: &View) -> Checked<usize> {
        Ok(Node::load(view, self.leaf().0)?.count.saturating_sub(self.leaf().1))
    }

    /// The next leaf under the same branch, or the one before.
    pub(super) fn sibling(self, view: &View, is_backwards: bool) -> Checked<Option<Block>> {
        let Some(depth) = self.branches().checked_sub(1) else { return Ok(None) };
        let branch = Node::load(view, self.block(view, depth)?)?;
        let slot = self.slot(depth).wrapping_add_signed(if is_backwards { -1 } else { 1 });
        Ok((slot < branch.count).then(|| branch.child(slot).0))
    }

    /// The way to the nearest end of the next leaf, or of the one before.
    pub(super) fn crossed(self, view: &View, is_backwards: bool) -> Checked<Self> {
        for depth in (0..self.branches()).rev() {
            let (mut path, mut node) =
                (self.shortened(depth), Node::load(view, self.block(view, depth)?)?);
            let mut slot = self.slot(depth).wrapping_add_signed(if is_backwards { -1 } else { 1 });
            while slot < node.count {
                if node.is_leaf() {
                    return Ok(path.ending_at(node.block(), slot, false));
                }
                (path, node) = (path.through(slot)?, node.load_child(view, slot)?);
                slot = if is_backwards { node.count - 1 } else { 0 };
            }
        }
        Err(Damaged)
    }
}
