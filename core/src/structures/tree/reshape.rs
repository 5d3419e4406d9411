//! Compacting, growing, splitting and merging nodes. A removal never needs a new block.

use super::edit::{Splice, recount};
use super::item::Item;
use super::node::{self, HEADER_LEN, Node, Plan, child_word};
use super::{Path, Tree};
use crate::Result;
use crate::memory::heap::{Block, Heap, LARGEST_BLOCK, View, address_of, capacity_for};
use crate::memory::{Checked, Damaged};

/// A leaf fuller than this is split rather than compacted, which would soon be needed again.
pub(super) const FULL: usize = LARGEST_BLOCK * 15 / 16;
const MERGED: usize = LARGEST_BLOCK * 3 / 4;

pub(super) fn entries_in(level: u8, items: &[Item]) -> usize {
    let under = |item: &Item| {
        item.parts[0].last_chunk().map_or(0, |count| u32::from_le_bytes(*count) as usize)
    };
    if level == 0 { items.len() } else { items.iter().map(under).sum() }
}

/// The block for a lone leaf, with room to grow.
fn size_for_root(needed: usize) -> usize {
    capacity_for(needed * 5 / 4)
}

pub(super) fn new_node(heap: &mut Heap, size: usize, plan: Plan, items: &[Item]) -> Result<Block> {
    let block = heap.allocate(size)?;
    plan.write(heap.fill(address_of(block), size)?, items)?;
    Ok(block)
}

fn rewrite(heap: &mut Heap, node: Node, plan: Plan, items: &[Item]) -> Result<()> {
    Ok(plan.write(heap.edit(node.address, node.bytes.len())?, items)?)
}

impl Tree {
    #[inline(never)]
    pub(super) fn new_root(&mut self, heap: &mut Heap, plan: Plan, items: &[Item]) -> Result<()> {
        let size =
            if plan.level == 0 { size_for_root(plan.form.size_of(items)) } else { LARGEST_BLOCK };
        self.root = new_node(heap, size, plan, items)?;
        Ok(())
    }

    /// [`Self::change`] for a branch, which is too seldom to be worth inlining.
    #[inline(never)]
    fn change_parent(
        &mut self,
        heap: &mut Heap,
        path: &Path,
        depth: usize,
        splice: Splice,
    ) -> Result<()> {
        self.change(heap, path, depth - 1, splice)
    }

    /// Applies a splice that the node's free space cannot take.
    #[inline(never)]
    pub(super) fn rebuild(
        &mut self,
        heap: &mut Heap,
        path: &Path,
        depth: usize,
        splice: Splice,
    ) -> Result<()> {
        let (mut copy, mut items, block) =
            ([0; LARGEST_BLOCK], Vec::new(), path.block(heap, depth)?);
        let node = Node::load(heap, block)?.copied_to(&mut copy);
        items.reserve(node.count + 1);
        node.list_items(0..splice.slot, &mut items)?;
        items.extend(splice.item.copied());
        node.list_items(splice.slot + splice.removed..node.count, &mut items)?;

        let (level, needed) = (node.level, node.form.size_of(&items));
        // A list's free space goes to the end that is growing, but a lone leaf has two such ends.
        let eighths_ahead = match (splice.slot, depth) {
            (0, 0) => 7,
            (0, _) => 8,
            (_, 0) => 1,
            _ => 0,
        };
        let plan = Plan { eighths_ahead, ..Plan::of(node) };
        if needed * LARGEST_BLOCK <= node.bytes.len() * FULL {
            return rewrite(heap, node, plan, &items);
        }
        if depth == 0 && node.bytes.len() < LARGEST_BLOCK {
            heap.free(block);
            return self.new_root(heap, plan, &items);
        }
        // Entries that arrive in order leave full leaves behind them.
        let point = if is_at_edge(heap, path, depth, |_| 0)? && splice.slot == 0 {
            1
        } else if is_at_edge(heap, path, depth, |count| count - 1)? && splice.slot == node.count {
            node.count
        } else {
            let mut left = HEADER_LEN;
            let half = items
                .iter()
                .take_while(|item| {
                    left += node.form.weight(item);
                    left <= needed / 2
                })
                .count();
            let is_in_order =
                node.is_leaf() && node.is_newest(splice.slot.wrapping_sub(1).min(node.count));
            if is_in_order { half.max(splice.slot.min(node.count * 9 / 10)) } else { half }
        };
        let (left, right) = items
            .split_at_checked(point.max(1))
            .filter(|(_, right)| !right.is_empty())
            .ok_or(Damaged)?;
        rewrite(heap, node, plan, left)?;
        let sibling = new_node(heap, LARGEST_BLOCK, Plan::of(node), right)?;
        let sibling = child_word(sibling, entries_in(level, right));
        let (item, entries) = (Item::child(right[0].key, &sibling), entries_in(level, left));
        if depth == 0 {
            let (plan, first) = (Plan::branch(level.wrapping_add(1)), child_word(block, entries));
            return self.new_root(heap, plan, &[Item::child(0, &first), item]);
        }
        recount(heap, path, depth - 1, |_| entries as u32)?;
        let slot = path.slot(depth - 1) + 1;
        self.change_parent(heap, path, depth, Splice { slot, removed: 0, item: Some(&item) })
    }

    #[inline(never)]
    pub(super) fn remove_node(&mut self, heap: &mut Heap, path: &Path, depth: usize) -> Result<()> {
        heap.free(path.block(heap, depth)?);
        if depth == 0 {
            *self = Self::default();
            return Ok(());
        }
        let slot = path.slot(depth - 1);
        self.change_parent(heap, path, depth, Splice { slot, removed: 1, item: None })
    }

    /// Merges a node that is nearly empty with a neighbour, or drops a root that has one child.
    #[inline(never)]
    pub(super) fn shrink(&mut self, heap: &mut Heap, path: &Path, depth: usize) -> Result<()> {
        if depth == 0 {
            let root = Node::load(heap, self.root)?;
            if !root.is_leaf() && root.count == 1 {
                root.load_child(heap, 0)?;
                let child = root.child(0).0;
                heap.free(std::mem::replace(&mut self.root, child));
                return self.shrink(heap, path, 0);
            }
            return Ok(());
        }
        let (parent, slot) =
            (Node::load(heap, path.block(heap, depth - 1)?)?, path.slot(depth - 1));
        for right in [slot, slot + 1].into_iter().filter(|right| (1..parent.count).contains(right))
        {
            if parent.load_child(heap, right - 1)?.used() + parent.load_child(heap, right)?.used()
                <= MERGED
            {
                return self.merge(heap, path, depth, right);
            }
        }
        Ok(())
    }

    /// Moves the items of the child at `slot` into the one before it.
    fn merge(&mut self, heap: &mut Heap, path: &Path, depth: usize, slot: usize) -> Result<()> {
        let ([mut first, mut second], mut items) = ([[0; LARGEST_BLOCK]; 2], Vec::new());
        let parent = Node::load(heap, path.block(heap, depth - 1)?)?;
        let left = parent.load_child(heap, slot - 1)?.copied_to(&mut first);
        let right = parent.load_child(heap, slot)?.copied_to(&mut second);
        left.list_items(0..left.count, &mut items)?;
        right.list_items(0..right.count, &mut items)?;
        if !left.is_leaf() {
            // Nothing keeps a branch's first key up to date.
            items[left.count].key = parent.key(slot);
        }
        let address = node::child_address(parent.block(), slot - 1);
        rewrite(heap, left, Plan::of(left), &items)?;
        heap.write(address, &child_word(left.block(), entries_in(left.level, &items)))?;
        heap.free(right.block());
        self.change_parent(heap, path, depth, Splice { slot, removed: 1, item: None })
    }
}

/// Whether every branch above `depth` is left by the slot that `edge` picks from its count.
fn is_at_edge(view: &View, path: &Path, depth: usize, edge: fn(usize) -> usize) -> Checked<bool> {
    for above in 0..depth {
        if path.slot(above) != edge(Node::load(view, path.block(view, above)?)?.count) {
            return Ok(false);
        }
    }
    Ok(true)
}
