//! Changes that stay within one node.

use super::item::{Item, LONGEST_INLINE, Part};
use super::node::{self, FORM, Form, LEAF_SLOT, Node, Plan};
use super::reshape::FULL;
use super::{Entry, Path, Tree};
use crate::Result;
use crate::memory::heap::{Block, Heap, LARGEST_BLOCK, View, address_of, expect};
use crate::memory::{Checked, Damaged};

/// A hash keeps its fields in the order of their arrival up to this many, as Redis's does.
pub(super) const UNSORTED_LEN: usize = 128;
/// And while its leaf is sure to take the longest entry without splitting.
const UNSORTED_BYTES: usize = LARGEST_BLOCK * 3 / 4;

/// Takes `removed` items out of a node from `slot` on, and puts `item` there.
#[derive(Clone, Copy)]
pub(super) struct Splice<'a> {
    pub slot: usize,
    pub removed: usize,
    pub item: Option<&'a Item<'a>>,
}

impl Splice<'_> {
    /// How many items it leaves in a node that has `count`.
    #[inline(always)]
    pub fn applied_to(self, count: usize) -> Checked<usize> {
        expect(self.slot + self.removed <= count)?;
        Ok(count - self.removed + usize::from(self.item.is_some()))
    }
}

impl Tree {
    /// Adds an entry. An empty tree gets a leaf of this `form`.
    #[inline(always)]
    pub fn insert_as(
        &mut self,
        form: Form,
        heap: &mut Heap,
        path: &Path,
        (key, name, value): (u64, Part, Part),
    ) -> Result<()> {
        let item = Item::entry(key, &name, &value);
        if self.root == 0 {
            self.len = 1;
            return self.new_root(heap, Plan::leaf(form), &[item]);
        }
        super::check_len(self.len() + 1)?;
        self.splice(heap, path, 0, Some(&item))
    }

    #[inline(always)]
    pub fn insert(
        &mut self,
        heap: &mut Heap,
        path: &Path,
        key: u64,
        name: Part,
        value: Part,
    ) -> Result<()> {
        self.insert_as(Form::Sorted, heap, path, (key, name, value))
    }

    /// Replaces an entry with one of the same key. Unless it is longer, that needs no new block.
    #[inline]
    pub fn replace(
        &mut self,
        heap: &mut Heap,
        path: &Path,
        key: u64,
        name: Part,
        value: Part,
    ) -> Result<()> {
        self.splice(heap, path, 1, Some(&Item::entry(key, &name, &value)))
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
        (first < leaf.count && leaf.form == Form::Sorted).then_some(()).ok_or(Damaged)?;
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

    #[inline(never)]
    fn splice(
        &mut self,
        heap: &mut Heap,
        path: &Path,
        removed: usize,
        item: Option<&Item>,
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
    #[inline(always)]
    pub(super) fn change(
        &mut self,
        heap: &mut Heap,
        path: &Path,
        depth: usize,
        splice: Splice,
    ) -> Result<()> {
        let block = path.block(heap, depth)?;
        let used = if Node::has_form(heap, block, Form::Sorted)? {
            splice_slots(heap, block, Form::Sorted, splice)?
        } else if Node::has_form(heap, block, Form::Packed)? {
            super::packed::splice(heap, block, splice)?
        } else {
            splice_other_slots(heap, block, splice)?
        };
        match used {
            None => self.rebuild(heap, path, depth, splice),
            Some(0) => self.remove_node(heap, path, depth),
            Some(used)
                if splice.item.is_none() && path.branches() > 0 && used < LARGEST_BLOCK / 4 =>
            {
                self.shrink(heap, path, depth)
            }
            Some(_) => Ok(()),
        }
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

    /// Whether `count` names and values make a leaf that could have stayed unsorted.
    pub fn can_keep_arrival_order<'a>(
        count: usize,
        fields: impl Iterator<Item = (&'a [u8], &'a [u8])>,
    ) -> bool {
        let part = |bytes: &'a [u8]| match bytes.len() {
            ..=LONGEST_INLINE => Part::Inline(bytes),
            _ => Part::Blob([0; 8]),
        };
        let weight =
            |(name, value)| Form::Unsorted.weight(&Item::entry(0, &part(name), &part(value)));
        count <= UNSORTED_LEN && node::HEADER_LEN + fields.map(weight).sum::<usize>() <= FULL
    }

    /// Whether it is unsorted, and too full to stay so.
    pub fn has_outgrown_arrival_order(self, view: &View) -> Checked<bool> {
        if !(1..=UNSORTED_LEN).contains(&self.len()) {
            return Ok(false);
        }
        let root = Node::load(view, self.root)?;
        Ok(root.form == Form::Unsorted
            && (root.count == UNSORTED_LEN || root.used() > UNSORTED_BYTES))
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
        heap.write(address_of(self.root) + FORM, &[Form::Sorted as u8])
    }
}

#[inline(never)]
fn splice_other_slots(heap: &mut Heap, block: Block, splice: Splice) -> Result<Option<usize>> {
    let form = Node::load(heap, block)?.form;
    splice_slots(heap, block, form, splice)
}

/// Applies a splice within a node's free space, and answers the bytes then used. Nothing changes if
/// it does not fit, or if it leaves nothing, which counts as zero bytes.
#[inline(always)]
fn splice_slots(
    heap: &mut Heap,
    block: Block,
    form: Form,
    splice: Splice,
) -> Result<Option<usize>> {
    let (node, Splice { slot, removed, item }) = (Node::load_as(heap, block, form)?, splice);
    let count = splice.applied_to(node.count)?;
    if count == 0 {
        return Ok(Some(0));
    }
    let Node { address, mut low, mut garbage, .. } = node;
    let (size, len) = (node.bytes.len(), item.map_or(0, |item| form.body_len(item)));
    let mut old = 0..0;
    for index in if node.is_leaf() { slot..slot + removed } else { 0..0 } {
        old = node.body(index)?;
        garbage += old.len();
    }
    // An entry takes the place of the one that it replaces if it can, which leaves less garbage.
    let is_in_place = len > 0 && !old.is_empty() && (len <= old.len() || old.start == low);
    let Some(offset) = if is_in_place { old.end } else { low }.checked_sub(len) else {
        return Ok(None);
    };
    if node.slot(count) > offset {
        return Ok(None);
    }
    if is_in_place {
        garbage -= len.min(old.len());
    }
    low = low.min(offset);
    let (start, width, added) = (node.slot(slot), form.slot_len(), usize::from(item.is_some()));
    let moved = if added == removed { 0 } else { node.count - slot - removed };
    let used = node.slot(count) + (size - low).saturating_sub(garbage);

    let slots = heap.edit(address + start, (moved + added.max(removed)) * width)?;
    if moved > 0 {
        slots.copy_within(removed * width..(removed + moved) * width, added * width);
    }
    if let Some(item) = item {
        form.write_slot(slots, item, offset);
        let at = address + offset;
        form.write_body(if is_in_place { heap.edit(at, len)? } else { heap.fill(at, len)? }, item);
    }
    heap.write(address, &node::sizes(count, low, garbage, 0))?;
    Ok(Some(used))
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
