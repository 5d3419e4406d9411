//! An object's contents as a flat series of names and values, for rebuilding it here or in another store.
//!
//! ```text
//! element   | name length:32 | name | value length:32 | value |
//! ```
//! A sorted set's value is the score, and a string's elements are its pieces.

use super::collection::Collection;
use super::commands::lists::insert_at;
use super::db::{Db, Key};
use super::fields::HashEditor;
use super::record::Object;
use super::sorted::{Sorted, read_score, score_of};
use super::stored::Stored;
use super::tree::Tree;
use crate::Result;
use crate::memory::heap::{View, expect_some};
use crate::memory::{Checked, Damaged};

/// A name and a value.
pub type Element<'a> = (&'a [u8], &'a [u8]);

#[inline(always)]
pub fn append_part(elements: &mut Vec<u8>, part: &[u8]) {
    elements.extend((part.len() as u32).to_le_bytes());
    elements.extend_from_slice(part);
}

#[inline(always)]
pub fn take_part<'a>(elements: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (len, rest) = elements.split_first_chunk()?;
    let (part, rest) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
    *elements = rest;
    Some(part)
}

#[inline(always)]
pub fn take_element<'a>(elements: &mut &'a [u8]) -> Option<Element<'a>> {
    Some((take_part(elements)?, take_part(elements)?))
}

/// No store holds an element in fewer bytes.
#[inline(always)]
pub fn least_stored_len((name, value): Element) -> usize {
    1 + name.len() + value.len()
}

/// Appends an object's elements to `elements`, calling `after_each` on the way.
#[inline(always)]
pub fn write(
    view: &View,
    object: Object,
    elements: &mut Vec<u8>,
    mut after_each: impl FnMut(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    // Damage could name the same large blob over and over.
    let mut possible = view.size();
    let mut append = |name: &[u8], value: &[u8]| {
        possible = expect_some(possible.checked_sub(least_stored_len((name, value))))?;
        append_part(elements, name);
        append_part(elements, value);
        after_each(elements)
    };
    let collection = match object {
        Object::Text(text) if !text.is_blob() => return append(&text.get(view)?, b""),
        Object::Text(text) => {
            let mut outcome = Ok(());
            text.pieces(view, 0..text.len(), |piece| {
                outcome = outcome.clone().and_then(|()| append(piece, b""))
            })?;
            return outcome;
        }
        Object::Fields(packed) => Collection::Packed(packed),
        _ => Collection::Tree(object.tree().unwrap_or_default()),
    };
    collection.for_each(view, |entry| match object {
        Object::Sorted(_) => append(&entry.name.get(view)?, &score_of(entry.key).to_le_bytes()),
        _ => append(&entry.name.get(view)?, &entry.value.get(view)?),
    })
}

pub fn gather(view: &View, object: Object) -> Result<Vec<u8>> {
    let mut elements = Vec::new();
    write(view, object, &mut elements, |_| Ok(())).map(|()| elements)
}

pub fn read(mut elements: &[u8]) -> impl Iterator<Item = Checked<Element<'_>>> {
    std::iter::from_fn(move || {
        (!elements.is_empty()).then(|| take_element(&mut elements).ok_or(Damaged))
    })
}

impl Object {
    /// An empty object of each type, in the order of their numbers in a snapshot.
    pub fn empty_ones() -> [Self; 5] {
        let tree = Tree::default();
        [
            Self::Text(Stored::inline(0, 0)),
            Self::List(tree),
            Self::Hash(tree),
            Self::Set(tree),
            Self::Sorted(Sorted::default()),
        ]
    }

    #[inline(always)]
    pub fn type_number(self) -> usize {
        match self {
            Self::Text(_) => 0,
            Self::List(_) => 1,
            Self::Hash(_) | Self::Fields(_) => 2,
            Self::Set(_) => 3,
            Self::Sorted(_) => 4,
        }
    }

    pub fn emptied(self) -> Self {
        Self::empty_ones()[self.type_number()]
    }
}

impl Db<'_> {
    /// Adds elements to a key's collection, overwriting nothing. In a list they go first. A string
    /// stays as it is.
    pub fn add_elements(&mut self, key: &Key, elements: &[u8]) -> Result<()> {
        let heap = &mut self.heap;
        let object = match key.object().ok_or(Damaged)? {
            Object::Text(_) => return Ok(()),
            Object::List(mut list) => {
                // Only pushes at an end leave full leaves behind them.
                let names = read(elements).map(|element| element.map(|(name, _)| name));
                for name in names.collect::<Checked<Vec<_>>>()?.into_iter().rev() {
                    insert_at(&mut list, heap, 0, name)?;
                }
                Object::List(list)
            }
            Object::Set(mut set) => {
                for element in read(elements) {
                    set.add_member(heap, element?.0)?;
                }
                Object::Set(set)
            }
            Object::Sorted(mut sorted) => {
                for element in read(elements) {
                    let (member, score) = element?;
                    if let (spot, None) = sorted.find(heap, member)? {
                        sorted.set(heap, &spot, member, read_score(score)?)?;
                    }
                }
                Object::Sorted(sorted)
            }
            Object::Hash(_) | Object::Fields(_) => {
                let mut hash = HashEditor::open(heap, key.hash()?)?;
                for element in read(elements) {
                    let (name, value) = element?;
                    if !hash.has(heap, name)? {
                        hash.set(heap, name, value)?;
                    }
                }
                return self.update_hash(key, &hash);
            }
        };
        self.update(key, object)
    }
}
