//! Checking a tree's shape.

use super::edit::UNSORTED_LEN;
use super::{Form, Node, Tree};
use crate::memory::heap::{Block, View};
use crate::memory::{Checked, Damaged};
use std::ops::RangeInclusive;

impl Tree {
    /// Checks counts, sizes and the order of keys, and adds each node to `blocks` with its length.
    /// `form` is that of the tree's first leaf, which stays so unless it is unsorted and has grown.
    pub fn check(self, view: &View, form: Form, blocks: &mut Vec<(Block, usize)>) -> Checked<()> {
        if self.root == 0 {
            return Ok(());
        }
        let root = Node::load(view, self.root)?;
        let has_grown = form == Form::Unsorted && (root.form != form || root.count > UNSORTED_LEN);
        let form = if has_grown { Form::Sorted } else { form };
        check_node(view, root, self.len(), 0..=u64::MAX, form, blocks)
    }
}

fn check_node(
    view: &View,
    node: Node,
    entries: usize,
    keys: RangeInclusive<u64>,
    form: Form,
    blocks: &mut Vec<(Block, usize)>,
) -> Checked<()> {
    blocks.push((node.block(), node.bytes.len()));
    let ordered = (usize::from(!node.is_leaf())..node.count).map(|slot| node.key(slot));
    let is_ordered = [*keys.start()].into_iter().chain(ordered).chain([*keys.end()]).is_sorted();
    let mut items = Vec::with_capacity(node.count);
    node.list_items(0..node.count, &mut items)?;
    if !(is_ordered || node.form == Form::Unsorted)
        || node.entries_before(node.count) != entries
        || node.form.size_of(&items) != node.used()
        || node.is_leaf() && node.form != form
    {
        return Err(Damaged);
    }
    for slot in (0..node.count).filter(|_| !node.is_leaf()) {
        let low = if slot == 0 { *keys.start() } else { node.key(slot) };
        let high = if slot + 1 == node.count { *keys.end() } else { node.key(slot + 1) };
        check_node(
            view,
            node.load_child(view, slot)?,
            node.child(slot).1,
            low..=high,
            form,
            blocks,
        )?;
    }
    Ok(())
}
