//! Making a whole tree at once, with no searches and nothing to undo but the allocations.

use super::Tree;
use super::node::{self, Encoded, HEADER_LEN, Item, LEAF_SLOT, Node, Part, child_item, slot_len};
use super::reshape::{FULL, entries_in, new_node};
use crate::Result;
use crate::memory::heap::{Block, Heap, LARGEST_BLOCK, address_of};
use crate::structures::stored::Stored;

/// The entries of a leaf that is not written yet.
#[derive(Default)]
struct Leaf {
    bytes: Vec<u8>,
    places: Vec<(u64, std::ops::Range<usize>)>,
}

impl Leaf {
    fn has_room_for(&self, entry: &[u8]) -> bool {
        HEADER_LEN + (self.places.len() + 1) * LEAF_SLOT + self.bytes.len() + entry.len() <= FULL
    }

    fn push(&mut self, key: u64, entry: &[u8]) {
        self.places.push((key, self.bytes.len()..self.bytes.len() + entry.len()));
        self.bytes.extend_from_slice(entry);
    }

    fn items(&self) -> Vec<Item<'_>> {
        self.places.iter().map(|(key, place)| (*key, &self.bytes[place.clone()])).collect()
    }
}

/// Writes a node, and answers its item for the branch above.
fn new_child(heap: &mut Heap, level: u8, items: &[Item]) -> Result<(u64, [u8; 8])> {
    let block = new_node(heap, LARGEST_BLOCK, level, false, items)?;
    Ok((items[0].0, child_item(block, entries_in(level, items))))
}

impl Tree {
    /// A tree of keys, names and values that come in order. It refers to the names that are blobs.
    pub fn build<const N: usize>(
        heap: &mut Heap,
        entries: impl ExactSizeIterator<Item = (u64, Stored, [u8; N])>,
    ) -> Result<Self> {
        let mut tree = Self { root: 0, len: entries.len() as u32 };
        let (mut leaf, mut entry, mut children) = (Leaf::default(), Encoded::new(), Vec::new());
        for (key, name, value) in entries {
            let name = if name.is_blob() {
                Part::Blob(name)
            } else {
                Part::Inline(name.in_place(heap)?.1)
            };
            entry.clear();
            Part::encode(name, Part::Inline(&value), &mut entry);
            if !leaf.has_room_for(&entry) {
                children.push(new_child(heap, 0, &leaf.items())?);
                leaf.bytes.clear();
                leaf.places.clear();
            }
            leaf.push(key, &entry);
        }
        if children.is_empty() {
            if !tree.is_empty() {
                tree.new_root(heap, 0, false, &leaf.items())?;
            }
            return Ok(tree);
        }
        children.push(new_child(heap, 0, &leaf.items())?);
        let mut level = 0;
        while children.len() > 1 {
            level += 1;
            let items = Vec::from_iter(children.iter().map(|(key, child)| (*key, &child[..])));
            let branches = items.chunks(FULL / slot_len(level));
            children =
                branches.map(|items| new_child(heap, level, items)).collect::<Result<_>>()?;
        }
        Ok(Self { root: u64::from_le_bytes(children[0].1) as Block, ..tree })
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
    for slot in 0..node.count {
        if !node.is_leaf() {
            let child = node.load_child(heap, slot)?.block();
            let child = copy_node(heap, child, replace)?;
            heap.fill(node::child_address(copy, slot), 4)?.copy_from_slice(&child.to_le_bytes());
            continue;
        }
        let (entry, (offset, [name_len, _])) = (node.entry(heap, slot)?, node.locate(slot)?);
        for (part, at) in [(entry.name, offset + 2), (entry.value, offset + 2 + name_len)] {
            if part.is_blob() {
                let reference = replace(heap, part)?.reference();
                heap.fill(address_of(copy) + at, reference.len())?.copy_from_slice(&reference);
            }
        }
    }
    Ok(copy)
}
