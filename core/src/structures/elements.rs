//! An object's contents as a flat series of names and values, for rebuilding it here or in another store.
//!
//! ```text
//! element   | name length:32 | name | value length:32 | value |
//! ```
//! A sorted set's value is the score, and a string's elements are its pieces.

use super::commands::lists::insert_at;
use super::db::{Db, Key, Old};
use super::record::Object;
use super::sorted::{Sorted, score_of};
use super::stored::Stored;
use super::tree::Tree;
use crate::Result;
use crate::memory::heap::View;
use crate::memory::{Checked, Damaged};

pub fn append_part(elements: &mut Vec<u8>, part: &[u8]) {
    elements.extend((part.len() as u32).to_le_bytes());
    elements.extend_from_slice(part);
}

pub fn take_part<'a>(elements: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (len, rest) = elements.split_first_chunk()?;
    let (part, rest) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
    *elements = rest;
    Some(part)
}

/// Appends an object's elements to `elements`, calling `after_each` on the way.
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
    if let Object::Text(text) = object {
        let mut outcome = Ok(());
        text.pieces(view, 0..text.len(), |piece| {
            outcome = outcome.clone().and_then(|()| append(piece, b""))
        })?;
        return outcome;
    }
    for entry in object.tree().unwrap_or_default().entries(view) {
        let entry = entry?;
        match object {
            Object::Sorted(_) => {
                append(&entry.name.get(view)?, &score_of(entry.key).to_le_bytes())?
            }
            _ => append(&entry.name.get(view)?, &entry.value.get(view)?)?,
        }
    }
    Ok(())
}

pub fn gather(view: &View, object: Object) -> Result<Vec<u8>> {
    let mut elements = Vec::new();
    let is_possible = |elements: &mut Vec<u8>| {
        Ok((elements.len() < 2 * view.size()).then_some(()).ok_or(Damaged)?)
    };
    write(view, object, &mut elements, is_possible).map(|()| elements)
}

pub fn read(mut elements: &[u8]) -> impl Iterator<Item = Checked<(&[u8], &[u8])>> {
    std::iter::from_fn(move || {
        (!elements.is_empty())
            .then(|| take_part(&mut elements).zip(take_part(&mut elements)).ok_or(Damaged))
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

    pub fn type_number(self) -> usize {
        Self::empty_ones().iter().take_while(|empty| empty.type_name() != self.type_name()).count()
    }

    pub fn emptied(self) -> Self {
        Self::empty_ones()[self.type_number()]
    }
}

impl Db<'_> {
    /// Replaces a key with an object like `empty` that holds `elements`.
    pub fn put_elements(
        &mut self,
        key: &Key,
        mut empty: Object,
        elements: &[u8],
        expires_at_ms: u64,
    ) -> Result<()> {
        if let Object::Text(_) = empty {
            let pieces = read(elements)
                .map(|element| element.map(|(piece, _)| piece))
                .collect::<Checked<Vec<_>>>()?;
            return self.put_text(key, &pieces.concat(), expires_at_ms);
        }
        self.add_elements(&mut empty, 0, elements)?;
        self.put(key, empty, expires_at_ms, Old::Freed)
    }

    /// Adds elements, overwriting nothing. In a list the first gets the rank `first`.
    pub fn add_elements(
        &mut self,
        object: &mut Object,
        first: usize,
        elements: &[u8],
    ) -> Result<()> {
        (first..)
            .zip(read(elements))
            .try_for_each(|(rank, element)| self.add_element(object, rank, element?))
    }

    pub fn add_element(
        &mut self,
        object: &mut Object,
        rank: usize,
        (name, value): (&[u8], &[u8]),
    ) -> Result<()> {
        let heap = &mut self.heap;
        match object {
            Object::List(list) => insert_at(list, heap, rank, name)?,
            Object::Hash(hash) if hash.find(heap, name)?.entry.is_none() => {
                hash.set_field(heap, name, value)?;
            }
            Object::Set(set) => {
                set.add_member(heap, name)?;
            }
            Object::Sorted(sorted) => {
                let score =
                    value.try_into().map(f64::from_le_bytes).ok().filter(|score| !score.is_nan());
                if let (spot, None) = sorted.find(heap, name)? {
                    sorted.set(heap, &spot, name, score.ok_or(Damaged)?)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
