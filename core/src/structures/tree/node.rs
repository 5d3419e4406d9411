//! One node of a tree.
//!
//! ```text
//! header   | count:16 | low:16 | garbage:16 | lead:16 | size / 16:8 | level:8 | form:8 | grave:40 |
//! branch   | header | key:64 child:32 entries:32 | …
//! leaf     | header | key:64 offset:16 | … free … | entries, from `low` to the end |
//! entry    | name length:8 | value length:8 | name | value |       255 means a blob's reference
//! packed   | header | `lead` free | length:8 | … free … | names, the last at `low` | `garbage` |
//! ```

use super::item::{BLOB, Item, span};
use crate::memory::heap::{Block, LARGEST_BLOCK, View, address_of, expect, expect_some};
use crate::memory::{Checked, Damaged};
use crate::structures::stored::Stored;

pub const HEADER_LEN: usize = 16;
const SIZE: usize = 8;
const SIZE_UNIT: usize = 16;
const LEVEL: usize = 9;
pub const FORM: usize = 10;
pub const GRAVE: usize = 11;
pub const LEAF_SLOT: usize = 10;
const BRANCH_SLOT: usize = 16;
/// The two lengths before an entry's name.
const TAGS_LEN: usize = 2;

#[derive(Clone, Copy)]
pub struct Entry {
    pub key: u64,
    pub name: Stored,
    pub value: Stored,
}

/// How a node keeps its items.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Sorted = 0,
    /// A lone leaf in the order of arrival.
    Unsorted = 1,
    /// A list's leaf: names with no keys or values, which lie in order and so need no offsets.
    Packed = 2,
    Branch = 3,
}

impl Form {
    #[inline(always)]
    pub fn slot_len(self) -> usize {
        match self {
            Self::Sorted | Self::Unsorted => LEAF_SLOT,
            Self::Packed => 1,
            Self::Branch => BRANCH_SLOT,
        }
    }

    /// The bytes that an item takes besides its slot.
    #[inline(always)]
    pub fn body_len(self, item: &Item) -> usize {
        match self {
            Self::Sorted | Self::Unsorted => TAGS_LEN + item.len(),
            Self::Packed => item.len(),
            Self::Branch => 0,
        }
    }

    #[inline(always)]
    pub fn weight(self, item: &Item) -> usize {
        self.slot_len() + self.body_len(item)
    }

    /// The bytes that a node of these items needs.
    pub fn size_of(self, items: &[Item]) -> usize {
        HEADER_LEN + items.iter().map(|item| self.weight(item)).sum::<usize>()
    }

    /// `offset` is where the item's body lies.
    #[inline(always)]
    pub fn write_slot(self, slot: &mut [u8], item: &Item, offset: usize) {
        if self == Self::Packed {
            return slot[0] = item.tags[0];
        }
        slot[..8].copy_from_slice(&item.key.to_le_bytes());
        match self {
            Self::Branch => slot[8..BRANCH_SLOT].copy_from_slice(&field::<8>(item.parts[0], 0)),
            _ => slot[8..LEAF_SLOT].copy_from_slice(&(offset as u16).to_le_bytes()),
        }
    }

    /// Fills [`Self::body_len`] bytes.
    #[inline(always)]
    pub fn write_body(self, body: &mut [u8], item: &Item) {
        match self {
            Self::Sorted | Self::Unsorted => {
                body[..TAGS_LEN].copy_from_slice(&item.tags);
                item.write_parts(&mut body[TAGS_LEN..]);
            }
            Self::Packed => item.write_parts(body),
            Self::Branch => {}
        }
    }
}

/// Where a branch names a child. The child's number of entries follows.
#[inline(always)]
pub fn child_address(branch: Block, slot: usize) -> usize {
    address_of(branch) + HEADER_LEN + slot * BRANCH_SLOT + 8
}

pub fn child_word(child: Block, entries: usize) -> [u8; 8] {
    ((entries as u64) << 32 | u64::from(child)).to_le_bytes()
}

#[derive(Clone, Copy)]
pub struct Node<'v> {
    pub bytes: &'v [u8],
    pub address: usize,
    pub count: usize,
    pub low: usize,
    pub garbage: usize,
    pub lead: usize,
    pub level: u8,
    pub form: Form,
}

/// Where a leaf's name starts, and the tags of that name and of the value after it.
pub type Place = (usize, [u8; 2]);

#[inline(always)]
fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    bytes.get(at..at + N).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; N])
}

/// How many slots have a key less than `key`. Each round probes seven at once, since a binary
/// search spends its time waiting for one load after another.
#[inline(always)]
fn count_below<const N: usize>(slots: &[[u8; N]], key: u64) -> usize {
    #[inline(always)]
    fn round<const N: usize>(slots: &[[u8; N]], key: u64, start: usize, step: usize) -> usize {
        let (last, mut below) = (slots.len() - 1, 0);
        for probe in 1..8 {
            let slot = &slots[(start + probe * step - 1).min(last)];
            below += usize::from(u64::from_le_bytes(field(slot, 0)) < key);
        }
        start + below * step
    }
    let start = match slots.len() {
        0 => return 0,
        1..8 => 0,
        8..64 => round(slots, key, 0, 8),
        _ => round(slots, key, round(slots, key, 0, 64), 8),
    };
    round(slots, key, start, 1).min(slots.len())
}

const _: () = assert!(LARGEST_BLOCK / LEAF_SLOT < 8 * 64);

impl<'v> Node<'v> {
    #[inline(always)]
    pub fn load(view: &'v View, block: Block) -> Checked<Self> {
        let form = match view.array::<HEADER_LEN>(address_of(block))?[FORM] {
            0 => Form::Sorted,
            1 => Form::Unsorted,
            2 => Form::Packed,
            _ => Form::Branch,
        };
        Self::load_as(view, block, form)
    }

    #[inline(always)]
    pub fn has_form(view: &View, block: Block, form: Form) -> Checked<bool> {
        Ok(view.array::<HEADER_LEN>(address_of(block))?[FORM] == form as u8)
    }

    /// With a constant `form`, this and all that follows compile to much less.
    #[inline(always)]
    pub fn load_as(view: &'v View, block: Block, form: Form) -> Checked<Self> {
        let address = address_of(block);
        let header = view.bytes(address, HEADER_LEN)?;
        let number = |at| usize::from(u16::from_le_bytes(field(header, at)));
        let (count, low, garbage) = (number(0), number(2), number(4));
        let lead = if form == Form::Packed { number(6) } else { 0 };
        let (size, level) = (usize::from(header[SIZE]) * SIZE_UNIT, header[LEVEL]);
        expect(count > 0 && HEADER_LEN + lead + count * form.slot_len() <= low)?;
        expect(low + garbage <= size && size <= LARGEST_BLOCK)?;
        expect(header[FORM] == form as u8 && (level > 0) == (form == Form::Branch))?;
        let bytes = view.bytes(address, size)?;
        Ok(Self { bytes, address, count, low, garbage, lead, level, form })
    }

    /// The same node, read from a copy, so that it can be rewritten.
    pub fn copied_to<'c>(self, copy: &'c mut [u8; LARGEST_BLOCK]) -> Node<'c> {
        let bytes = &mut copy[..self.bytes.len()];
        bytes.copy_from_slice(self.bytes);
        let Self { address, count, low, garbage, lead, level, form, .. } = self;
        Node { bytes, address, count, low, garbage, lead, level, form }
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.form != Form::Branch
    }

    /// Where a slot would start with no `lead`, which only a packed leaf has.
    #[inline(always)]
    pub fn slot(self, index: usize) -> usize {
        HEADER_LEN + index * self.form.slot_len()
    }

    #[inline(always)]
    fn slots<const N: usize>(self) -> &'v [[u8; N]] {
        self.bytes.get(HEADER_LEN..HEADER_LEN + self.count * N).unwrap_or_default().as_chunks().0
    }

    /// The bytes that it would need with no garbage.
    #[inline(always)]
    pub fn used(self) -> usize {
        self.slot(self.count) + self.bytes.len() - self.low - self.garbage
    }

    #[inline(always)]
    pub fn key(self, index: usize) -> u64 {
        let is_keyed = self.form != Form::Packed;
        if is_keyed { u64::from_le_bytes(field(self.bytes, self.slot(index))) } else { 0 }
    }

    /// How many keys are less than `key`. A branch's first always is: its child takes whatever
    /// comes before the second, so the key that is written there goes stale.
    #[inline(always)]
    pub fn count_below(self, key: u64) -> usize {
        if self.is_leaf() {
            count_below(self.slots::<LEAF_SLOT>(), key)
        } else {
            1 + count_below(self.slots::<BRANCH_SLOT>().get(1..).unwrap_or_default(), key)
        }
    }

    /// The slots that have this key, or an empty range where it would go.
    #[inline(always)]
    pub fn slots_with(self, key: u64) -> std::ops::Range<usize> {
        let start = self.count_below(key);
        if !self.has_key(start, key) {
            start..start
        } else if !self.has_key(start + 1, key) {
            start..start + 1
        } else {
            start..key.checked_add(1).map_or(self.count, |next| self.count_below(next)).max(start)
        }
    }

    #[inline(always)]
    pub fn has_key(self, index: usize, key: u64) -> bool {
        index < self.count && self.key(index) == key
    }

    /// In an unsorted leaf, the next slot that has this key.
    #[inline(always)]
    pub fn next_with(self, key: u64, start: usize) -> Option<usize> {
        let mut slots = self.slots::<LEAF_SLOT>().get(start..)?.iter();
        slots.position(|slot| u64::from_le_bytes(field(slot, 0)) == key).map(|at| start + at)
    }

    /// Whether a leaf's entry is the one that was added last.
    pub fn is_newest(self, index: usize) -> bool {
        self.form != Form::Packed && self.body(index).is_ok_and(|body| body.start == self.low)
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
        expect(Some(child.level) == self.level.checked_sub(1)).map(|()| child)
    }

    /// The number of entries before a slot.
    #[inline]
    pub fn entries_before(self, index: usize) -> usize {
        if self.is_leaf() {
            return index;
        }
        let slots = self.slots::<BRANCH_SLOT>().iter().take(index);
        slots.map(|slot| u32::from_le_bytes(field(slot, 12)) as usize).sum()
    }

    /// The lengths of a packed leaf's names.
    #[inline(always)]
    pub fn tags(self) -> &'v [u8] {
        &self.bytes[HEADER_LEN + self.lead..][..self.count]
    }

    /// The first slot from `start` on that may lead to another block. Finding a packed leaf's name
    /// takes a sum over its tags, so visiting each slot in turn would take quadratic time.
    #[inline(always)]
    pub fn next_link(self, start: usize) -> Option<usize> {
        if self.form != Form::Packed {
            return (start < self.count).then_some(start);
        }
        self.tags().get(start..)?.iter().position(|&tag| tag == BLOB).map(|at| start + at)
    }

    /// Where a packed leaf's name ends, which is where the one before it starts. It counts from
    /// the nearer end, and is unchecked.
    #[inline(always)]
    pub fn top(self, index: usize) -> usize {
        let (before, from) = self.tags().split_at(index.min(self.count));
        if before.len() < from.len() {
            (self.bytes.len() - self.garbage).saturating_sub(total_span(before))
        } else {
            self.low + total_span(from)
        }
    }

    /// The place of a packed leaf's name that ends at `top`.
    #[inline(always)]
    pub fn place_under(self, index: usize, top: usize) -> Checked<Place> {
        let tag = *expect_some(self.tags().get(index))?;
        let is_inside = (self.low + span(tag)..=self.bytes.len()).contains(&top);
        expect(is_inside)?;
        Ok((top - span(tag), [tag, 0]))
    }

    #[inline(always)]
    pub fn place(self, index: usize) -> Checked<Place> {
        if self.form == Form::Packed {
            return self.place_under(index, self.top(index));
        }
        let offset =
            usize::from(u16::from_le_bytes(field(self.bytes, HEADER_LEN + index * LEAF_SLOT + 8)));
        let tags: [u8; TAGS_LEN] = field(self.bytes, offset);
        let is_inside = index < self.count
            && offset >= self.low
            && offset + TAGS_LEN + span(tags[0]) + span(tags[1]) <= self.bytes.len();
        expect(is_inside).map(|()| (offset + TAGS_LEN, tags))
    }

    /// The bytes that a leaf's entry takes besides its slot.
    #[inline(always)]
    pub fn body(self, index: usize) -> Checked<std::ops::Range<usize>> {
        let (start, [name, value]) = self.place(index)?;
        let tags_len = if self.form == Form::Packed { 0 } else { TAGS_LEN };
        Ok(start - tags_len..start + span(name) + span(value))
    }

    #[inline(always)]
    pub fn entry(self, view: &View, index: usize) -> Checked<Entry> {
        self.entry_at(view, self.key(index), self.place(index)?)
    }

    #[inline(always)]
    pub fn entry_at(self, view: &View, key: u64, (start, [name, value]): Place) -> Checked<Entry> {
        let (name, value) =
            (self.part(view, name, start)?, self.part(view, value, start + span(name))?);
        Ok(Entry { key, name, value })
    }

    #[inline(always)]
    fn part(self, view: &View, tag: u8, start: usize) -> Checked<Stored> {
        match tag {
            BLOB => Stored::from_reference(view, &field::<8>(self.bytes, start)),
            len => Ok(Stored::inline(self.address + start, len.into())),
        }
    }

    pub fn list_items(
        self,
        range: std::ops::Range<usize>,
        items: &mut Vec<Item<'v>>,
    ) -> Checked<()> {
        let mut top = if self.form == Form::Packed { self.top(range.start) } else { 0 };
        for index in range {
            let (start, tags) = match self.form {
                Form::Branch => (self.slot(index) + 8, [8, 0]),
                Form::Packed => self.place_under(index, top)?,
                _ => self.place(index)?,
            };
            let parts = self.bytes.get(start..start + span(tags[0]) + span(tags[1]));
            items.push(Item { key: self.key(index), tags, parts: [parts.ok_or(Damaged)?, &[]] });
            top = start;
        }
        Ok(())
    }
}

/// The bytes that names with these tags take. Only damage makes the sum wrap.
#[inline(always)]
pub fn total_span(tags: &[u8]) -> usize {
    tags.iter().fold(0_u16, |sum, &tag| sum.wrapping_add(span(tag) as u16)).into()
}

/// The part of the header that changes.
#[inline(always)]
pub fn sizes(count: usize, low: usize, garbage: usize, lead: usize) -> [u8; 8] {
    (count as u64 | (low as u64) << 16 | (garbage as u64) << 32 | (lead as u64) << 48).to_le_bytes()
}

/// What a node is to be like, whatever it holds.
#[derive(Clone, Copy)]
pub struct Plan {
    pub level: u8,
    pub form: Form,
    /// The eighths of a packed leaf's free space that go before its first name.
    pub eighths_ahead: usize,
}

impl Plan {
    pub fn leaf(form: Form) -> Self {
        Self { level: 0, form, eighths_ahead: 0 }
    }

    pub fn branch(level: u8) -> Self {
        Self { level, form: Form::Branch, eighths_ahead: 0 }
    }

    pub fn of(node: Node) -> Self {
        Self { level: node.level, form: node.form, eighths_ahead: 0 }
    }

    pub fn write_header(self, bytes: &mut [u8], sizes: [u8; 8]) {
        let size = (bytes.len() / SIZE_UNIT) as u8;
        bytes[..SIZE].copy_from_slice(&sizes);
        bytes[SIZE..HEADER_LEN].copy_from_slice(&[
            size,
            self.level,
            self.form as u8,
            0,
            0,
            0,
            0,
            0,
        ]);
    }

    /// Writes a whole node.
    pub fn write(self, bytes: &mut [u8], items: &[Item]) -> Checked<()> {
        let (form, needed) = (self.form, self.form.size_of(items));
        let free = bytes.len().checked_sub(needed).ok_or(Damaged)?;
        // Lengths and names each get their share of the room ahead, if those to come are like these.
        let ahead = if form == Form::Packed { free * self.eighths_ahead / 8 } else { 0 };
        let lead = (ahead * items.len()).div_ceil((needed - HEADER_LEN).max(1));
        let mut low = bytes.len() - (ahead - lead);
        for (index, item) in items.iter().enumerate() {
            let top = low;
            low -= form.body_len(item);
            form.write_body(&mut bytes[low..top], item);
            form.write_slot(&mut bytes[HEADER_LEN + lead + index * form.slot_len()..], item, low);
        }
        self.write_header(bytes, sizes(items.len(), low, ahead - lead, lead));
        Ok(())
    }
}
