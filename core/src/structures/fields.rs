//! A small hash, packed into its key's record, and the way in which any hash is changed.
//!
//! ```text
//! | count:8 | name length:8 value length:8 | … | name | value | … |
//! ```

use super::collection::Collection;
use super::record::LONGEST_SHORT;
use super::tree::Tree;
use crate::Result;
use crate::memory::heap::{Heap, View};
use crate::memory::{Checked, Damaged};
use std::ops::Range;

/// Where a field's name and its value lie.
pub type Place = [Range<usize>; 2];

/// Bytes whose lengths add up.
#[derive(Clone, Copy)]
pub struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn read(bytes: &'a [u8]) -> Checked<Self> {
        let lens = bytes.get(1..1 + 2 * usize::from(*bytes.first().ok_or(Damaged)?));
        let total = lens.map(|lens| lens.iter().map(|&len| usize::from(len) + 1).sum::<usize>());
        (total == Some(bytes.len() - 1)).then_some(Self(bytes)).ok_or(Damaged)
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0[0].into()
    }

    #[inline(always)]
    pub fn places(self) -> impl Iterator<Item = Place> {
        let mut end = 1 + 2 * self.len();
        self.0[1..end].as_chunks().0.iter().map(move |&[name, value]| {
            let (start, middle) = (end, end + usize::from(name));
            end = middle + usize::from(value);
            [start..middle, middle..end]
        })
    }

    /// Names tend to share their starts, so their last bytes tell them apart soonest.
    #[inline(always)]
    pub fn find(self, wanted: &[u8]) -> Option<(usize, Place)> {
        self.places().enumerate().find(|(_, [name, _])| {
            let name = &self.0[name.clone()];
            (name.len() == wanted.len()) & (name.last() == wanted.last()) && name == wanted
        })
    }
}

/// A hash that is being changed. It stays packed while it fits, and is a tree from then on.
pub struct HashEditor {
    packed: [u8; LONGEST_SHORT],
    /// Zero for a tree.
    len: usize,
    tree: Tree,
}

impl HashEditor {
    #[inline(always)]
    fn empty() -> Self {
        Self { packed: [0; LONGEST_SHORT], len: 1, tree: Tree::default() }
    }

    #[inline(always)]
    pub fn open(view: &View, hash: Collection) -> Checked<Self> {
        let mut editor = Self::empty();
        match hash {
            Collection::Tree(tree) if tree.is_empty() => {}
            Collection::Tree(tree) => (editor.len, editor.tree) = (0, tree),
            Collection::Packed(stored) => {
                let Fields(bytes) = Fields::read(stored.in_place(view)?.1)?;
                editor.packed.get_mut(..bytes.len()).ok_or(Damaged)?.copy_from_slice(bytes);
                editor.len = bytes.len();
            }
        }
        Ok(editor)
    }

    /// Packs `count` different fields, if they fit.
    #[inline]
    pub fn pack<'a>(
        count: usize,
        fields: impl Iterator<Item = (&'a [u8], &'a [u8])>,
    ) -> Option<Self> {
        let mut editor = Self { len: 1 + 2 * count, ..Self::empty() };
        editor.packed[0] = count as u8;
        for (index, part) in fields.flat_map(<[_; 2]>::from).enumerate() {
            editor.packed.get_mut(editor.len..editor.len + part.len())?.copy_from_slice(part);
            editor.packed[1 + index] = part.len() as u8;
            editor.len += part.len();
        }
        Some(editor)
    }

    /// The packed bytes, or else the tree, which is empty if no field is left.
    #[inline(always)]
    pub fn result(&self) -> std::result::Result<&[u8], Tree> {
        if self.len > 1 { Ok(&self.packed[..self.len]) } else { Err(self.tree) }
    }

    #[inline(always)]
    fn fields(&self) -> Option<Fields<'_>> {
        (self.len > 0).then(|| Fields(&self.packed[..self.len]))
    }

    /// Replaces a range of the packed bytes, for which there must be room.
    #[inline(always)]
    fn splice(&mut self, range: Range<usize>, bytes: &[u8]) {
        let end = range.start + bytes.len();
        if end != range.end && range.end != self.len {
            self.packed.copy_within(range.end..self.len, end);
        }
        self.packed[range.start..end].copy_from_slice(bytes);
        self.len = self.len + end - range.end;
    }

    pub fn has(&self, heap: &Heap, name: &[u8]) -> Checked<bool> {
        match self.fields() {
            Some(fields) => Ok(fields.find(name).is_some()),
            None => Ok(self.tree.find(heap, name)?.entry.is_some()),
        }
    }

    /// Answers whether the field is new.
    pub fn set(&mut self, heap: &mut Heap, name: &[u8], value: &[u8]) -> Result<bool> {
        let Some(fields) = self.fields() else { return self.tree.set_field(heap, name, value) };
        let (room, lens_end) = (LONGEST_SHORT - self.len, 1 + 2 * fields.len());
        match fields.find(name) {
            Some((index, [_, old])) if value.len() <= room + old.len() => {
                self.splice(old, value);
                self.packed[2 + 2 * index] = value.len() as u8;
                Ok(false)
            }
            None if 2 + name.len() + value.len() <= room => {
                self.splice(lens_end..lens_end, &[name.len() as u8, value.len() as u8]);
                self.splice(self.len..self.len, name);
                self.splice(self.len..self.len, value);
                self.packed[0] += 1;
                Ok(true)
            }
            _ => self.unpack(heap).and_then(|()| self.tree.set_field(heap, name, value)),
        }
    }

    #[cold]
    fn unpack(&mut self, heap: &mut Heap) -> Result<()> {
        let packed = &self.packed[..std::mem::take(&mut self.len)];
        for [name, value] in Fields(packed).places() {
            self.tree.set_field(heap, &packed[name], &packed[value])?;
        }
        Ok(())
    }

    /// Answers whether the field was there.
    pub fn delete(&mut self, heap: &mut Heap, name: &[u8]) -> Result<bool> {
        let Some(fields) = self.fields() else { return self.tree.delete_name(heap, name) };
        let Some((index, [name, value])) = fields.find(name) else { return Ok(false) };
        self.splice(name.start..value.end, &[]);
        self.splice(1 + 2 * index..3 + 2 * index, &[]);
        self.packed[0] -= 1;
        Ok(true)
    }
}
