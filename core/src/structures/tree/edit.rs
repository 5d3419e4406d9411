//! Changes that stay within one node.

use super::node::{self, Encoded, Item, LEAF_SLOT, Node, Part, UNSORTED};
use super::{Entry, Path, Tree};
use crate::Result;
use crate::memory::heap::{Heap, LARGEST_BLOCK, View, address_of};
use crate::memory::{Checked, Damaged};

/// A hash keeps its fields in the order of their arrival up to this many, as Redis's does.
const UNSORTED_LEN: usize = 128;
/// And while its leaf is sure to take the longest entry without splitting.
const UNSORTED_BYTES: usize = LARGEST_BLOCK * 3 / 4;

/// Takes `removed` items out of a node from `slot` on, and puts `item` there.
#[derive(Clone, Copy)]
pub(super) struct Splice<'a> {
    pub slot: usize,
    pub removed: usize,
    pub item: Option<Item<'a>>,
}

impl Tree {
    #[inline]
    pub fn insert(
        &mut self,
        heap: &mut Heap,
        path: &Path,
        key: u64,
        name: Part,
        value: Part,
    ) -> Result<()> {
        self.put(heap, path, 0, (key, name, value))
    }

    #[inline]
    pub fn replace(
        &mut self,
        heap: &mut Heap,
        path: &Path,
        key: u64,
        name: Part,
        value: Part,
    ) -> Result<()> {
        self.put(heap, path, 1, (key, name, value))
    }

    #[inline(always)]
    fn put(
        &mut self,
        heap: &mut Heap,
        path: &Path,
        removed: usize,
        (key, name, value): (u64, Part, Part),
    ) -> Result<()> {
        let mut entry = Encoded::new();
        Part::encode(name, value, &mut entry);
        if self.root == 0 {
            self.len = 1;
            return self.new_root(heap, 0, false, &[(key, &entry)]);
        }
        self.splice(heap, path, removed, Some((key, &entry)))
    }

    /// Removes `count` entries, all of one leaf.
    #[inline]
    pub fn remove(&mut self, heap: &mut Heap, path: &Path, count: usize) -> Result<()> {
        self.splice(heap, path, count, None)
    }

    /// Removes the entries that `is_doomed` picks, from `path` to the end of its leaf. Answers how
    /// many it kept.
    pub fn sift(
        &mut self,
        heap: &mut Heap,
        path: &Path,
        is_doomed: impl Fn(&View, Entry) -> Checked<bool>,
    ) -> Result<usize> {
        let (leaf, first) = (Node::load(heap, path.leaf().0)?, path.leaf().1);
        (first < leaf.count).then_some(()).ok_or(Damaged)?;
        let [mut doomed, mut kept] = [(); 2].map(|()| Vec::with_capacity(leaf.slot(leaf.count)));
        for slot in first..leaf.count {
            let side =
                if is_doomed(heap, leaf.entry(heap, slot)?)? { &mut doomed } else { &mut kept };
            side.extend_from_slice(&leaf.bytes[leaf.slot(slot)..][..LEAF_SLOT]);
        }
        if !doomed.is_empty() {
            // With their slots side by side, they go in one removal.
            let (address, count) = (leaf.address + leaf.slot(first), doomed.len() / LEAF_SLOT);
            doomed.extend_from_slice(&kept);
            heap.write(address, &doomed)?;
            self.remove(heap, path, count)?;
        }
        Ok(kept.len() / LEAF_SLOT)
    }

    #[inline(always)]
    fn splice(
        &mut self,
        heap: &mut Heap,
        path: &Path,
        removed: usize,
        item: Option<Item>,
    ) -> Result<()> {
        let growth = u32::from(item.is_some()).wrapping_sub(removed as u32);
        if growth != 0 {
            self.len = self.len.wrapping_add(growth);
            for depth in 0..path.branches() {
                recount(heap, path, depth, |entries| entries.wrapping_add(growth))?;
            }
        }
        let depth = path.branches();
        self.change(heap, path, depth, Splice { slot: path.leaf().1, removed, item })
    }

    /// Applies a splice to the node at `depth`, whose ancestors' counts allow for it already.
    pub(super) fn change(
        &mut self,
        heap: &mut Heap,
        path: &Path,
        depth: usize,
        splice: Splice,
    ) -> Result<()> {
        let Splice { slot, removed, item } = splice;
        let node = Node::load(heap, path.block(heap, depth)?)?;
        let added = usize::from(item.is_some());
        let count = (node.count + added)
            .checked_sub(removed)
            .filter(|_| slot + removed <= node.count)
            .ok_or(Damaged)?;
        if count == 0 {
            return self.remove_node(heap, path, depth);
        }
        let (mut garbage, mut entry) = (node.garbage, &[][..]);
        if node.is_leaf() {
            for index in slot..slot + removed {
                garbage += node.item(index)?.1.len();
            }
            entry = item.map_or(entry, |item| item.1);
        }
        if node.slot(count) + entry.len() > node.low {
            return self.rebuild(heap, path, depth, splice);
        }
        let (address, size, low) = (node.address, node.bytes.len(), node.low - entry.len());
        let (start, width, used) =
            (node.slot(slot), node::slot_len(node.level), node.slot(count) + size - low);
        let moved = if added == removed { 0 } else { node.count - slot - removed };

        let slots = heap.edit(address + start, (moved + added.max(removed)) * width)?;
        if moved > 0 {
            slots.copy_within(removed * width..(removed + moved) * width, added * width);
        }
        if let Some(item) = item {
            node::write_slot(&mut slots[..width], item, low);
            heap.fill(address + low, entry.len())?.copy_from_slice(entry);
        }
        heap.write(address, &node::sizes(count, low, garbage, size))?;
        if item.is_none() && path.branches() > 0 && used.saturating_sub(garbage) < LARGEST_BLOCK / 4
        {
            self.shrink(heap, path, depth)?;
        }
        Ok(())
    }

    /// Gives an entry a new key, which belongs at `to`. Answers false unless that is in its leaf.
    pub fn rekey(heap: &mut Heap, from: &Path, to: &Path, key: u64) -> Result<bool> {
        let ((leaf, from), (other, to)) = (from.leaf(), to.leaf());
        if leaf != other {
            return Ok(false);
        }
        let to = if to > from { to - 1 } else { to };
        let start = address_of(leaf) + node::HEADER_LEN + from.min(to) * LEAF_SLOT;
        let slots =
            heap.edit(start, (from.abs_diff(to) + 1) * LEAF_SLOT)?.as_chunks_mut::<LEAF_SLOT>().0;
        let (from, to) = (from - from.min(to), to - from.min(to));
        let mut moving = slots[from];
        moving[..8].copy_from_slice(&key.to_le_bytes());
        if from < to {
            slots.copy_within(1.., 0)
        } else {
            slots.copy_within(..from, 1)
        }
        slots[to] = moving;
        Ok(true)
    }

    /// Makes a tree of one entry keep later ones in the order of their arrival.
    pub fn keep_unsorted(self, heap: &mut Heap) -> Result<()> {
        heap.write(address_of(self.root) + UNSORTED, &[1])
    }

    /// Whether it is unsorted, and too full to stay so.
    pub fn has_outgrown_arrival_order(self, view: &View) -> Checked<bool> {
        if !(1..=UNSORTED_LEN).contains(&self.len()) {
            return Ok(false);
        }
        let root = Node::load(view, self.root)?;
        Ok(root.is_unsorted() && (root.count == UNSORTED_LEN || root.used() > UNSORTED_BYTES))
    }

    pub fn sort(self, heap: &mut Heap) -> Result<()> {
        let (root, mut order) = (Node::load(heap, self.root)?, Vec::new());
        for index in 0..root.count {
            let entry = root.entry(heap, index)?;
            order.push((
                entry.key,
                entry.name.get(heap)?,
                &root.bytes[root.slot(index)..root.slot(index + 1)],
            ));
        }
        order.sort_unstable();
        let slots: Vec<u8> = order.iter().flat_map(|(.., slot)| *slot).copied().collect();
        heap.write(address_of(self.root) + node::HEADER_LEN, &slots)?;
        heap.write(address_of(self.root) + UNSORTED, &[0])
    }
}

/// Changes the number of entries that the branch at `depth` records for the path's child.
#[inline(always)]
pub(super) fn recount(
    heap: &mut Heap,
    path: &Path,
    depth: usize,
    change: impl Fn(u32) -> u32,
) -> Result<()> {
    let address = node::child_address(path.block(heap, depth)?, path.slot(depth)) + 4;
    let entries = change(heap.u32_at(address)?);
    heap.write(address, &entries.to_le_bytes())
}
