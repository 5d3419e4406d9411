//! Making a whole tree at once, with no searches and nothing to undo but the allocations.

use super::Tree;
use super::item::{Item, Part, span};
use super::node::{self, Form, HEADER_LEN, LEAF_SLOT, Node, Plan, child_word};
use super::reshape::{FULL, entries_in, new_node};
use crate::Result;
use crate::memory::heap::{Block, Heap, LARGEST_BLOCK, address_of, capacity_for};
use crate::structures::stored::Stored;

/// A small tree keeps no room to grow. A larger block or one more leaf could double its size, and a
/// full store must fit a copy of itself.
const TIGHT_LEAVES: usize = 8;

/// Takes a tree's entries in order.
pub struct Builder {
    form: Form,
    /// The leaf that is not in the heap yet, with its count and its lowest entry.
    leaf: [u8; LARGEST_BLOCK],
    count: usize,
    low: usize,
    /// The first key of each leaf before it, and its word for the branch above.
    children: Vec<(u64, [u8; 8])>,
    first_key: u64,
    len: usize,
}

impl Builder {
    pub fn new(form: Form) -> Self {
        let (leaf, children) = ([0; LARGEST_BLOCK], Vec::new());
        Self { form, leaf, count: 0, low: LARGEST_BLOCK, children, first_key: 0, len: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, heap: &mut Heap, key: u64, name: Part, value: Part) -> Result<()> {
        let item = Item::entry(key, &name, &value);
        self.make_room(heap, self.form.weight(&item))?;
        self.append(&item);
        Ok(())
    }

    fn used(&self) -> usize {
        HEADER_LEN + self.count * self.form.slot_len() + LARGEST_BLOCK - self.low
    }

    /// Leaves keep room for later entries, unless they are a list's, which grows at its ends.
    #[inline(always)]
    fn make_room(&mut self, heap: &mut Heap, weight: usize) -> Result<()> {
        let is_tight = self.form == Form::Packed || self.children.len() < TIGHT_LEAVES;
        let most = if is_tight { LARGEST_BLOCK } else { FULL };
        if self.used() + weight > most { self.end_leaf(heap, LARGEST_BLOCK) } else { Ok(()) }
    }

    #[inline(always)]
    fn append(&mut self, item: &Item) {
        let (form, top) = (self.form, self.low);
        if self.count == 0 {
            self.first_key = item.key;
        }
        self.low -= form.body_len(item);
        form.write_body(&mut self.leaf[self.low..top], item);
        form.write_slot(
            &mut self.leaf[HEADER_LEN + self.count * form.slot_len()..],
            item,
            self.low,
        );
        self.count += 1;
    }

    #[inline(never)]
    fn end_leaf(&mut self, heap: &mut Heap, size: usize) -> Result<()> {
        self.len += self.count;
        super::check_len(self.len)?;
        let (block, shift) = (heap.allocate(size)?, LARGEST_BLOCK - size);
        let slots = &mut self.leaf[HEADER_LEN..][..self.count * self.form.slot_len()];
        if shift > 0 && self.form != Form::Packed {
            for [.., low, high] in slots.as_chunks_mut::<LEAF_SLOT>().0 {
                [*low, *high] = (u16::from_le_bytes([*low, *high]) - shift as u16).to_le_bytes();
            }
        }
        let bytes = heap.fill(address_of(block), size)?;
        Plan::leaf(self.form).write_header(bytes, node::sizes(self.count, self.low - shift, 0, 0));
        bytes[HEADER_LEN..][..slots.len()].copy_from_slice(slots);
        bytes[self.low - shift..].copy_from_slice(&self.leaf[self.low..]);
        self.children.push((self.first_key, child_word(block, self.count)));
        (self.count, self.low) = (0, LARGEST_BLOCK);
        Ok(())
    }

    /// Leaves it empty.
    pub fn finish(&mut self, heap: &mut Heap) -> Result<Tree> {
        if self.count == 0 {
            return Ok(Tree::default());
        }
        let is_root = self.children.is_empty();
        self.end_leaf(heap, if is_root { capacity_for(self.used()) } else { LARGEST_BLOCK })?;
        let (mut children, mut level) = (std::mem::take(&mut self.children), 0);
        while children.len() > 1 {
            level += 1;
            let items = Vec::from_iter(children.iter().map(|(key, word)| Item::child(*key, word)));
            let branches = items.chunks(FULL / Form::Branch.slot_len()).map(|items| {
                let block = new_node(heap, LARGEST_BLOCK, Plan::branch(level), items)?;
                Ok((items[0].key, child_word(block, entries_in(level, items))))
            });
            children = branches.collect::<Result<_>>()?;
        }
        let root = u64::from_le_bytes(children[0].1) as Block;
        Ok(Tree { root, len: std::mem::take(&mut self.len) as u32 })
    }
}

impl Tree {
    /// A tree of `sources` that are in order, whose names are in the heap. It refers to those that
    /// are blobs. `entry` gives a source's key, name and value.
    pub fn build<T, const N: usize>(
        heap: &mut Heap,
        sources: &[T],
        entry: impl Fn(&T) -> (u64, Stored, [u8; N]),
    ) -> Result<Self> {
        let mut builder = Builder::new(Form::Sorted);
        let weight = Form::Sorted.weight(&Item::entry(0, &Part::EMPTY, &Part::EMPTY)) + N;
        for (index, source) in sources.iter().enumerate() {
            if let Some(later) = sources.get(index + super::LOOKAHEAD) {
                entry(later).1.prefetch(heap);
            }
            let (key, name, value) = entry(source);
            builder.make_room(heap, weight + if name.is_blob() { 8 } else { name.len() })?;
            let name = Part::again(name, name.in_place(heap).unwrap_or_default().1);
            builder.append(&Item::entry(key, &name, &Part::Inline(&value)));
        }
        builder.finish(heap)
    }

    /// A copy, node by node, of a tree that is not empty. `replace` gives the blob for each of its own.
    pub fn copy(
        self,
        heap: &mut Heap,
        mut replace: impl FnMut(&mut Heap, Stored) -> Result<Stored>,
    ) -> Result<Self> {
        Ok(Self { root: copy_node(heap, self.root, &mut replace)?, ..self })
    }
}

fn copy_node(
    heap: &mut Heap,
    block: Block,
    replace: &mut impl FnMut(&mut Heap, Stored) -> Result<Stored>,
) -> Result<Block> {
    let mut bytes = [0; LARGEST_BLOCK];
    let node = Node::load(heap, block)?.copied_to(&mut bytes);
    let copy = heap.allocate(node.bytes.len())?;
    heap.fill(address_of(copy), node.bytes.len())?.copy_from_slice(node.bytes);
    for slot in std::iter::successors(node.next_link(0), |slot| node.next_link(slot + 1)) {
        if !node.is_leaf() {
            let child = node.load_child(heap, slot)?.block();
            let child = copy_node(heap, child, replace)?;
            heap.fill(node::child_address(copy, slot), 4)?.copy_from_slice(&child.to_le_bytes());
            continue;
        }
        let (start, tags) = node.place(slot)?;
        let entry = node.entry_at(heap, 0, (start, tags))?;
        for (part, at) in [(entry.name, start), (entry.value, start + span(tags[0]))] {
            if part.is_blob() {
                let reference = replace(heap, part)?.reference();
                heap.fill(address_of(copy) + at, reference.len())?.copy_from_slice(&reference);
            }
        }
    }
    Ok(copy)
}
