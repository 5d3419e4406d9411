//! Making objects from their elements, and a keyspace from its keys, by writing whole leaves.

use super::db::{Db, EXPIRIES, KEYS, Key, Old};
use super::elements::{Element, take_element};
use super::fields::HashEditor;
use super::map::hash_of;
use super::record::{Draft, LONGEST_SHORT, NEVER, Object};
use super::sorted::{self, Sorted, key_of, read_score};
use super::stored::Stored;
use super::tree::{Builder, Form, LONGEST_INLINE, LOOKAHEAD, Part, Tree};
use crate::Result;
use crate::memory::heap::Heap;
use crate::memory::{Checked, Damaged};
use crate::os::prefetch;
use rapidhash::{RapidHashMap, RapidHashSet};

/// An element's key in some tree, and its offset among the elements.
type Keyed = (u64, usize);

/// Elements whose lengths have been checked.
#[derive(Clone, Copy)]
struct Elements<'e> {
    bytes: &'e [u8],
    count: usize,
}

impl<'e> Elements<'e> {
    #[inline(always)]
    fn check(bytes: &'e [u8]) -> Checked<Self> {
        let (mut rest, mut count) = (bytes, 0);
        while !rest.is_empty() {
            take_element(&mut rest).ok_or(Damaged)?;
            count += 1;
        }
        Ok(Self { bytes, count })
    }

    #[inline(always)]
    fn at(self, offset: usize) -> Element<'e> {
        take_element(&mut &self.bytes[offset..]).unwrap_or_default()
    }

    #[inline(always)]
    fn with_offsets(self) -> impl Iterator<Item = (usize, Element<'e>)> {
        let mut rest = self.bytes;
        std::iter::from_fn(move || Some((self.bytes.len() - rest.len(), take_element(&mut rest)?)))
    }

    #[inline(always)]
    fn iter(self) -> impl Iterator<Item = Element<'e>> {
        self.with_offsets().map(|(_, element)| element)
    }

    /// In the order of a tree with these keys. Often they are in that order already.
    fn sorted_by(self, key: impl Fn(Element) -> Checked<u64>) -> Checked<Vec<Keyed>> {
        let mut keyed = Vec::with_capacity(self.count);
        for (offset, element) in self.with_offsets() {
            keyed.push((key(element)?, offset));
        }
        if !keyed.is_sorted_by_key(|&(key, _)| key) {
            keyed.sort_unstable_by_key(|&(key, _)| key);
        }
        for tied in keyed.chunk_by_mut(|a, b| a.0 == b.0) {
            tied.sort_unstable_by_key(|&(_, offset)| (self.at(offset).0, offset));
        }
        Ok(keyed)
    }

    /// In the order of their hashes, less those that repeat a name, whose offsets are answered too.
    fn distinct(self, heap: &Heap) -> Checked<(Vec<Keyed>, RapidHashSet<usize>)> {
        let mut keyed = self.sorted_by(|(name, _)| Ok(hash_of(heap, name)))?;
        let mut repeats = RapidHashSet::default();
        keyed.dedup_by(|later, kept| {
            later.0 == kept.0 && self.at(later.1).0 == self.at(kept.1).0 && repeats.insert(later.1)
        });
        Ok((keyed, repeats))
    }

    #[inline(always)]
    fn visit(
        self,
        keyed: &[Keyed],
        mut visit: impl FnMut(Keyed, Element<'e>) -> Result<()>,
    ) -> Result<()> {
        keyed.iter().enumerate().try_for_each(|(index, &(key, offset))| {
            if let Some(&(_, later)) = keyed.get(index + LOOKAHEAD) {
                prefetch(self.bytes.as_ptr().wrapping_add(later));
                prefetch(self.bytes.as_ptr().wrapping_add(later + 32));
            }
            visit((key, offset), self.at(offset))
        })
    }
}

#[inline(always)]
fn push(builder: &mut Builder, heap: &mut Heap, key: u64, (name, value): Element) -> Result<()> {
    let name = Part::new(heap, name, LONGEST_INLINE)?;
    let value = Part::new(heap, value, LONGEST_INLINE)?;
    builder.push(heap, key, name, value)
}

fn new_list(heap: &mut Heap, elements: Elements) -> Result<Tree> {
    let mut builder = Builder::new(Form::Packed);
    elements.iter().try_for_each(|(name, _)| push(&mut builder, heap, 0, (name, b"")))?;
    builder.finish(heap)
}

fn new_map(heap: &mut Heap, elements: Elements, has_values: bool) -> Result<Tree> {
    let mut builder = Builder::new(Form::Sorted);
    elements.visit(&elements.distinct(heap)?.0, |(hash, _), (name, value)| {
        push(&mut builder, heap, hash, (name, if has_values { value } else { b"" }))
    })?;
    builder.finish(heap)
}

fn new_hash(heap: &mut Heap, elements: Elements) -> Result<Tree> {
    if !Tree::can_keep_arrival_order(elements.count, elements.iter()) {
        return new_map(heap, elements, true);
    }
    let mut builder = Builder::new(Form::Unsorted);
    for element in elements.iter() {
        let hash = hash_of(heap, element.0);
        push(&mut builder, heap, hash, element)?;
    }
    builder.finish(heap)
}

fn new_sorted(heap: &mut Heap, elements: Elements) -> Result<Sorted> {
    let (mut builder, mut blobs) = (Builder::new(Form::Sorted), RapidHashMap::default());
    let (by_hash, repeats) = elements.distinct(heap)?;
    elements.visit(&by_hash, |(hash, offset), (member, score)| {
        let name = Part::new(heap, member, sorted::LONGEST_INLINE)?;
        if let Part::Blob(_) = name {
            blobs.insert(offset, name);
        }
        builder.push(heap, hash, name, Part::Inline(&key_of(read_score(score)?).to_le_bytes()))
    })?;
    let index = builder.finish(heap)?;
    drop(by_hash);
    let mut by_score = elements.sorted_by(|(_, score)| read_score(score).map(key_of))?;
    by_score.retain(|(_, offset)| !repeats.contains(offset));
    elements.visit(&by_score, |(key, offset), (member, _)| {
        let name = blobs.get(&offset).copied().unwrap_or(Part::Inline(member));
        builder.push(heap, key, name, Part::EMPTY)
    })?;
    Ok(Sorted { order: builder.finish(heap)?, index })
}

impl Db<'_> {
    /// Makes an object like `empty`, and hands its record to `keep`. An empty collection has none.
    #[inline(always)]
    fn with_new_object(
        &mut self,
        empty: Object,
        elements: &[u8],
        keep: impl FnOnce(&mut Self, Draft) -> Result<()>,
    ) -> Result<()> {
        let (elements, heap) = (Elements::check(elements)?, &mut self.heap);
        let object = match empty {
            Object::Text(_) => {
                let joined: Vec<u8>;
                let text = if elements.count <= 1 {
                    elements.at(0).0
                } else {
                    joined = Vec::from_iter(elements.iter().map(|(piece, _)| piece)).concat();
                    &joined
                };
                if text.len() <= LONGEST_SHORT {
                    return keep(self, Draft::short_text(text));
                }
                Object::Text(Stored::create(heap, text)?)
            }
            _ if elements.count == 0 => return Ok(()),
            Object::List(_) => Object::List(new_list(heap, elements)?),
            Object::Set(_) => Object::Set(new_map(heap, elements, false)?),
            Object::Sorted(_) => Object::Sorted(new_sorted(heap, elements)?),
            Object::Hash(_) | Object::Fields(_) => {
                let packed = HashEditor::pack(elements.count, elements.iter());
                if let Some(Ok(bytes)) = packed.as_ref().map(HashEditor::result) {
                    return keep(self, Draft::fields(bytes));
                }
                Object::Hash(new_hash(heap, elements)?)
            }
        };
        keep(self, Draft::of(object, &mut Default::default()).map_err(|_| Damaged)?)
    }

    /// Gives a missing key an object like `empty` that holds `elements`.
    pub fn put_elements(
        &mut self,
        key: &Key,
        empty: Object,
        elements: &[u8],
        expires_at_ms: u64,
    ) -> Result<()> {
        self.with_new_object(empty, elements, |db, draft| {
            db.store(key, Some(draft), expires_at_ms, Old::Freed)
        })
    }
}

/// Fills an empty keyspace, for as long as keys come in the order of their hashes.
pub struct KeyspaceBuilder {
    keys: Builder,
    last_hash: Option<u64>,
    /// Times, with their keys' hashes.
    expiries: Vec<(u64, u64)>,
}

impl KeyspaceBuilder {
    pub fn new() -> Self {
        Self { keys: Builder::new(Form::Sorted), last_hash: None, expiries: Vec::new() }
    }

    /// Like [`Db::put_elements`]. Answers false, having done nothing, for a key that is out of order.
    #[inline]
    pub fn push(
        &mut self,
        db: &mut Db,
        name: &[u8],
        (empty, elements): (Object, &[u8]),
        expires_at_ms: u64,
    ) -> Result<bool> {
        let hash = hash_of(&db.heap, name);
        if self.last_hash.replace(hash) >= Some(hash) {
            return Ok(false);
        }
        db.with_new_object(empty, elements, |db, draft| {
            self.expiries.extend((expires_at_ms != NEVER).then_some((expires_at_ms, hash)));
            let record = &mut [0; LONGEST_INLINE][..draft.len()];
            draft.write(record, db.next_stamp(), expires_at_ms);
            push(&mut self.keys, &mut db.heap, hash, (name, record))
        })?;
        Ok(true)
    }

    pub fn finish(&mut self, db: &mut Db) -> Result<()> {
        let (heap, builder) = (&mut db.heap, &mut self.keys);
        let keys = builder.finish(heap)?;
        self.expiries.sort_unstable();
        for &(time_ms, hash) in &self.expiries {
            push(builder, heap, time_ms, (&hash.to_be_bytes(), b""))?;
        }
        let expiries = builder.finish(heap)?;
        heap.state.due_ms.set(self.expiries.first().map_or(0, |first| first.0));
        heap.set_root(KEYS, keys.word())?;
        heap.set_root(EXPIRIES, expiries.word())
    }
}
