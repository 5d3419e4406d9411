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
use crate::memory::heap::View;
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

/// Appends an object's elements to `elements`, calling `after_each` on the way.
#[inline(always)]
pub fn write(
    view: &View,
    object: Object,
    elements: &mut Vec<u8>,
    mut after_each: impl FnMut(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let mut append = |name: &[u8], value: &[u8]| {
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
    let is_possible = |elements: &mut Vec<u8>| {
        Ok((elements.len() < 2 * view.size()).then_some(()).ok_or(Damaged)?)
    };
    write(view, object, &mut elements, is_possible).map(|()| elements)
}

fn read(mut elements: &[u8]) -> impl Iterator<Item = Checked<Element<'_>>> {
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
    /// Adds elements to a key's collection, overwriting nothing. In a list they go first.
    pub fn add_elements(&mut self, key: &Key, elements: &[u8]) -> Result<()> {
        let (mut object, heap) = (key.object().ok_or(Damaged)?, &mut self.heap);
        let mut hash = key.hash().ok().map(|hash| HashEditor::open(heap, hash)).transpose()?;
        for (rank, element) in read(elements).enumerate() {
            let (name, value) = element?;
            match (&mut object, &mut hash) {
                (Object::List(list), _) => insert_at(list, heap, rank, name)?,
                (Object::Set(set), _) => _ = set.add_member(heap, name)?,
                (Object::Sorted(sorted), _) => {
                    if let (spot, None) = sorted.find(heap, name)? {
                        sorted.set(heap, &spot, name, read_score(value)?)?;
                    }
                }
                (_, Some(hash)) if !hash.has(heap, name)? => _ = hash.set(heap, name, value)?,
                _ => {}
            }
        }
        match hash {
            Some(hash) => self.update_hash(key, &hash),
            None => self.update(key, object),
        }
    }
}
