//! Checking a tree's shape.

use super::{Node, Tree};
use crate::memory::heap::{Block, View};
use crate::memory::{Checked, Damaged};
use std::ops::RangeInclusive;

impl Tree {
    /// Checks counts, sizes and the order of keys, and adds each node to `blocks` with its length.
    pub fn check(self, view: &View, blocks: &mut Vec<(Block, usize)>) -> Checked<()> {
        if self.root == 0 {
            return Ok(());
        }
        check_node(view, Node::load(view, self.root)?, self.len(), 0..=u64::MAX, blocks)
    }
}

fn check_node(
    view: &View,
    node: Node,
    entries: usize,
    keys: RangeInclusive<u64>,
    blocks: &mut Vec<(Block, usize)>,
) -> Checked<()> {
    blocks.push((node.block(), node.bytes.len()));
    let ordered = (usize::from(!node.is_leaf())..node.count).map(|slot| node.key(slot));
    let is_ordered = [*keys.start()].into_iter().chain(ordered).chain([*keys.end()]).is_sorted();
    let mut entry_bytes = 0;
    for slot in 0..node.count {
        if node.is_leaf() {
            entry_bytes += node.item(slot)?.1.len();
        }
    }
    if !(is_ordered || node.is_leaf() && node.is_unsorted())
        || node.entries_before(node.count) != entries
        || node.slot(node.count) + entry_bytes != node.used()
    {
        return Err(Damaged);
    }
    for slot in (0..node.count).filter(|_| !node.is_leaf()) {
        let low = if slot == 0 { *keys.start() } else { node.key(slot) };
        let high = if slot + 1 == node.count { *keys.end() } else { node.key(slot + 1) };
        check_node(view, node.load_child(view, slot)?, node.child(slot).1, low..=high, blocks)?;
    }
    Ok(())
}
