//! Reading a collection's entries, whether they are in a tree or packed into its key's record.

use super::fields::{Fields, Place};
use super::stored::Stored;
use super::tree::{Entry, Tree};
use crate::memory::heap::{Heap, View};
use crate::memory::{Checked, Damaged};

#[derive(Clone, Copy)]
pub enum Collection {
    Tree(Tree),
    /// A small hash's [`Fields`]. Its entries have no keys.
    Packed(Stored),
}

#[inline(always)]
fn unpack<'v>(view: &'v View, packed: Stored) -> Checked<(Fields<'v>, impl Fn(Place) -> Entry)> {
    let (address, bytes) = packed.in_place(view)?;
    let entry = move |[name, value]: Place| Entry {
        key: 0,
        name: Stored::inline(address + name.start, name.len()),
        value: Stored::inline(address + value.start, value.len()),
    };
    Ok((Fields::read(bytes)?, entry))
}

impl Collection {
    #[inline(always)]
    pub fn len(self, view: &View) -> Checked<usize> {
        match self {
            Self::Tree(tree) => Ok(tree.len()),
            Self::Packed(packed) => Ok(unpack(view, packed)?.0.len()),
        }
    }

    /// A hash's value for a field.
    #[inline(always)]
    pub fn value_of(self, heap: &Heap, name: &[u8]) -> Checked<Option<Stored>> {
        match self {
            Self::Tree(tree) => Ok(tree.find(heap, name)?.entry.map(|entry| entry.value)),
            Self::Packed(packed) => {
                let (fields, entry) = unpack(heap, packed)?;
                Ok(fields.find(name).map(|(_, place)| entry(place).value))
            }
        }
    }

    pub fn at(self, view: &View, rank: usize) -> Checked<Entry> {
        match self {
            Self::Tree(tree) => Ok(tree.at(view, rank)?.1),
            Self::Packed(packed) => {
                let (fields, entry) = unpack(view, packed)?;
                fields.places().nth(rank).map(entry).ok_or(Damaged)
            }
        }
    }

    #[inline(always)]
    pub fn for_each<E: From<Damaged>>(
        self,
        view: &View,
        mut visit: impl FnMut(Entry) -> Result<(), E>,
    ) -> Result<(), E> {
        match self {
            Self::Tree(tree) => tree.entries(view).try_for_each(|entry| visit(entry?)),
            Self::Packed(packed) => {
                let (fields, entry) = unpack(view, packed)?;
                fields.places().map(entry).try_for_each(visit)
            }
        }
    }

    pub fn entries(self, view: &View) -> Checked<Vec<Entry>> {
        let mut entries = Vec::new();
        self.for_each(view, |entry| {
            entries.push(entry);
            Checked::Ok(())
        })?;
        Ok(entries)
    }
}
