//! One node of a tree.
//!
//! ```text
//! header   | count:16 | low:16 | garbage:16 | size:16 | level:8 | unsorted:8 | grave:48 |
//! branch   | header | key:64 child:32 entries:32 | …
//! leaf     | header | key:64 offset:16 | … free … | entries, from `low` to the end |
//! entry    | name length:8 | value length:8 | name | value |       255 means a blob's reference
//! ```

use crate::Result;
use crate::memory::heap::{Block, Heap, LARGEST_BLOCK, View, address_of};
use crate::memory::{Checked, Damaged};
use crate::structures::stored::Stored;
use smallvec::SmallVec;

pub const HEADER_LEN: usize = 16;
const LEVEL: usize = 8;
pub const UNSORTED: usize = 9;
pub const GRAVE: usize = 10;
pub const LEAF_SLOT: usize = 10;
const BRANCH_SLOT: usize = 16;
const BLOB: u8 = u8::MAX;
pub const LONGEST_INLINE: usize = BLOB as usize - 1;

#[derive(Clone, Copy)]
pub struct Entry {
    pub key: u64,
    pub name: Stored,
    pub value: Stored,
}

/// A name or a value on its way into an entry.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    Inline(&'a [u8]),
    Blob(Stored),
}

pub type Encoded = SmallVec<[u8; 256]>;

impl<'a> Part<'a> {
    pub const EMPTY: Self = Self::Inline(&[]);

    /// Puts `bytes` in a blob if they are longer than `limit`.
    #[inline(always)]
    pub fn new(heap: &mut Heap, bytes: &'a [u8], limit: usize) -> Result<Self> {
        if bytes.len() <= limit {
            Ok(Self::Inline(bytes))
        } else {
            Stored::create(heap, bytes).map(Self::Blob)
        }
    }

    /// For bytes that are stored already.
    #[inline(always)]
    pub fn again(stored: Stored, bytes: &'a [u8]) -> Self {
        if stored.is_blob() { Self::Blob(stored) } else { Self::Inline(bytes) }
    }

    #[inline(always)]
    pub fn encode(name: Self, value: Self, entry: &mut Encoded) {
        for part in [name, value] {
            entry.push(if let Self::Inline(bytes) = part { bytes.len() as u8 } else { BLOB });
        }
        for part in [name, value] {
            match part {
                Self::Inline(bytes) => entry.extend_from_slice(bytes),
                Self::Blob(blob) => entry.extend_from_slice(&blob.reference()),
            }
        }
    }
}

/// A key with an encoded entry, or with a child and its number of entries.
pub type Item<'a> = (u64, &'a [u8]);

/// Where a branch names a child. The child's number of entries follows.
#[inline(always)]
pub fn child_address(branch: Block, slot: usize) -> usize {
    address_of(branch) + HEADER_LEN + slot * BRANCH_SLOT + 8
}

pub fn child_item(child: Block, entries: usize) -> [u8; 8] {
    ((entries as u64) << 32 | u64::from(child)).to_le_bytes()
}

#[derive(Clone, Copy)]
pub struct Node<'v> {
    pub bytes: &'v [u8],
    pub address: usize,
    pub count: usize,
    pub low: usize,
    pub garbage: usize,
    pub level: u8,
}

#[inline(always)]
fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    bytes.get(at..).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; N])
}

#[inline(always)]
pub fn slot_len(level: u8) -> usize {
    if level == 0 { LEAF_SLOT } else { BRANCH_SLOT }
}

impl<'v> Node<'v> {
    #[inline(always)]
    pub fn load(view: &'v View, block: Block) -> Checked<Self> {
        let address = address_of(block);
        let header: [u8; HEADER_LEN] = view.array(address)?;
        let [count, low, garbage, size] =
            [0, 2, 4, 6].map(|at| usize::from(u16::from_le_bytes(field(&header, at))));
        let level = header[LEVEL];
        if count == 0
            || HEADER_LEN + count * slot_len(level) > low
            || low + garbage > size
            || size > LARGEST_BLOCK
        {
            return Err(Damaged);
        }
        Ok(Self { bytes: view.bytes(address, size)?, address, count, low, garbage, level })
    }

    /// The same node, read from a copy, so that it can be rewritten.
    pub fn copied_to<'c>(self, copy: &'c mut [u8; LARGEST_BLOCK]) -> Node<'c> {
        let bytes = &mut copy[..self.bytes.len()];
        bytes.copy_from_slice(self.bytes);
        Node {
            bytes,
            address: self.address,
            count: self.count,
            low: self.low,
            garbage: self.garbage,
            level: self.level,
        }
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.level == 0
    }

    #[inline(always)]
    pub fn is_unsorted(self) -> bool {
        field(self.bytes, UNSORTED) != [0]
    }

    #[inline(always)]
    pub fn slot(self, index: usize) -> usize {
        HEADER_LEN + index * slot_len(self.level)
    }

    /// The bytes that it would need with no garbage.
    #[inline(always)]
    pub fn used(self) -> usize {
        self.slot(self.count) + self.bytes.len() - self.low - self.garbage
    }

    #[inline(always)]
    pub fn key(self, index: usize) -> u64 {
        u64::from_le_bytes(field(self.bytes, self.slot(index)))
    }

    /// How many keys are less than `key`. A branch's first always is: its child takes whatever
    /// comes before the second, so the key that is written there goes stale.
    #[inline(always)]
    pub fn count_below(self, key: u64) -> usize {
        #[inline(always)]
        fn search<const N: usize>(slots: &[u8], key: u64) -> usize {
            slots
                .as_chunks::<N>()
                .0
                .partition_point(|slot| u64::from_le_bytes(field(slot, 0)) < key)
        }
        let slots = &self.bytes[HEADER_LEN..self.slot(self.count)];
        if self.is_leaf() {
            search::<LEAF_SLOT>(slots, key)
        } else {
            1 + search::<BRANCH_SLOT>(&slots[BRANCH_SLOT..], key)
        }
    }

    /// The slots that have this key, or an empty range where it would go.
    #[inline(always)]
    pub fn slots_with(self, key: u64) -> std::ops::Range<usize> {
        let start = self.count_below(key);
        let is_tied = |slot| slot < self.count && self.key(slot) == key;
        match (is_tied(start), is_tied(start + 1)) {
            (false, _) => start..start,
            (true, false) => start..start + 1,
            (true, true) => {
                start..key.checked_add(1).map_or(self.count, |next| self.count_below(next))
            }
        }
    }

    /// In an unsorted leaf, the next slot that has this key.
    #[inline(always)]
    pub fn next_with(self, key: u64, start: usize) -> Option<usize> {
        let slots =
            self.bytes.get(self.slot(start)..self.slot(self.count))?.as_chunks::<LEAF_SLOT>().0;
        slots
            .iter()
            .position(|slot| u64::from_le_bytes(field(slot, 0)) == key)
            .map(|skipped| start + skipped)
    }

    /// Whether a leaf's entry is the one that was added last.
    pub fn is_newest(self, index: usize) -> bool {
        self.locate(index).is_ok_and(|(offset, _)| offset == self.low)
    }

    #[inline(always)]
    pub fn block(self) -> Block {
        (self.address / address_of(1)) as Block
    }

    /// A branch's child, and the number of entries under it.
    #[inline(always)]
    pub fn child(self, index: usize) -> (Block, usize) {
        let word = u64::from_le_bytes(field(self.bytes, HEADER_LEN + index * BRANCH_SLOT + 8));
        (word as Block, (word >> 32) as usize)
    }

    /// Levels only fall, so damage cannot lead a descent in a circle.
    #[inline(always)]
    pub fn load_child(self, view: &'v View, index: usize) -> Checked<Self> {
        let child = Self::load(view, self.child(index).0)?;
        (Some(child.level) == self.level.checked_sub(1)).then_some(child).ok_or(Damaged)
    }

    /// The number of entries before a slot.
    #[inline]
    pub fn entries_before(self, index: usize) -> usize {
        if self.is_leaf() {
            return index;
        }
        let slots = self.bytes[HEADER_LEN..].as_chunks::<BRANCH_SLOT>().0.iter().take(index);
        slots.map(|slot| u32::from_le_bytes(field(slot, 12)) as usize).sum()
    }

    /// Where a leaf's entry starts, and the lengths that its two parts take.
    #[inline(always)]
    pub(super) fn locate(self, index: usize) -> Checked<(usize, [usize; 2])> {
        let offset =
            usize::from(u16::from_le_bytes(field(self.bytes, HEADER_LEN + index * LEAF_SLOT + 8)));
        let lens =
            field(self.bytes, offset).map(|len| if len == BLOB { 8 } else { usize::from(len) });
        let is_inside = index < self.count
            && offset >= self.low
            && offset + 2 + lens[0] + lens[1] <= self.bytes.len();
        is_inside.then_some((offset, lens)).ok_or(Damaged)
    }

    #[inline(always)]
    pub fn entry(self, view: &View, index: usize) -> Checked<Entry> {
        let (offset, [name_len, value_len]) = self.locate(index)?;
        let [name_tag, value_tag] = field(self.bytes, offset);
        let part = |tag, at: usize, len| match tag {
            BLOB => Stored::from_reference(view, &self.bytes[at..at + len]),
            _ => Ok(Stored::inline(self.address + at, len)),
        };
        Ok(Entry {
            key: self.key(index),
            name: part(name_tag, offset + 2, name_len)?,
            value: part(value_tag, offset + 2 + name_len, value_len)?,
        })
    }

    #[inline(always)]
    pub fn item(self, index: usize) -> Checked<Item<'v>> {
        let range = if self.is_leaf() {
            let (offset, lens) = self.locate(index)?;
            offset..offset + 2 + lens[0] + lens[1]
        } else {
            self.slot(index) + 8..self.slot(index + 1)
        };
        Ok((self.key(index), self.bytes.get(range).ok_or(Damaged)?))
    }

    pub fn list_items(
        self,
        range: std::ops::Range<usize>,
        items: &mut impl Extend<Item<'v>>,
    ) -> Checked<()> {
        range.into_iter().try_for_each(|index| self.item(index).map(|item| items.extend([item])))
    }
}

/// The bytes that an item takes in a node.
pub fn weight(level: u8, item: &Item) -> usize {
    slot_len(level) + if level == 0 { item.1.len() } else { 0 }
}

/// The part of the header that changes.
#[inline(always)]
pub fn sizes(count: usize, low: usize, garbage: usize, size: usize) -> [u8; 8] {
    (count as u64 | (low as u64) << 16 | (garbage as u64) << 32 | (size as u64) << 48).to_le_bytes()
}

/// Fills a slot. `offset` is where a leaf's entry lies.
#[inline(always)]
pub fn write_slot(slot: &mut [u8], (key, payload): Item, offset: usize) {
    slot[..8].copy_from_slice(&key.to_le_bytes());
    if slot.len() == LEAF_SLOT {
        slot[8..].copy_from_slice(&(offset as u16).to_le_bytes());
    } else {
        slot[8..].copy_from_slice(payload);
    }
}

/// Writes a whole node.
pub fn write(bytes: &mut [u8], level: u8, is_unsorted: bool, items: &[Item]) -> Checked<()> {
    let (size, slot_len) = (bytes.len(), slot_len(level));
    if HEADER_LEN + items.iter().map(|item| weight(level, item)).sum::<usize>() > size {
        return Err(Damaged);
    }
    let mut low = size;
    for (index, &item) in items.iter().enumerate() {
        if level == 0 {
            low -= item.1.len();
            bytes[low..][..item.1.len()].copy_from_slice(item.1);
        }
        write_slot(&mut bytes[HEADER_LEN + index * slot_len..][..slot_len], item, low);
    }
    bytes[..LEVEL].copy_from_slice(&sizes(items.len(), low, 0, size));
    bytes[LEVEL..HEADER_LEN].copy_from_slice(&[level, is_unsorted.into(), 0, 0, 0, 0, 0, 0]);
    Ok(())
}
