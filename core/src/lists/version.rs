//! One version of a list: its root block, and what can be reached from it.

use super::bits::Bits;
use super::cell::{Cell, Items, Number, Value, text};
use super::chunk::{Chunk, Located};
use super::ids::IdIndex;
use super::path::Path;
use super::source::{Extent, Source};
use super::tree::{Tree, Walk};
use super::{damaged, invalid};
use crate::Result;
use crate::volumes::{Append, Volume};
use bumpalo::Bump;
use bytemuck::{Pod, Zeroable};

/// A record's *position* is fixed when it is added, and is its id unless the list has an id field.
/// Dividing it by the chunk size gives its chunk, and the remainder is its *slot*.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Root {
    pub created_at_ms: u64,
    pub modified_at_ms: u64,
    /// About how much of the volume this version uses. The rest is garbage.
    pub live_bytes: u64,
    pub records: u32,
    pub next_position: u32,
    pub chunk_size: u32,
    pub chunk_count: u32,
    pub chunks: Tree,
    pub ids: IdIndex,
    /// One item, or none when ids are positions.
    pub id_path: Extent,
    /// One item for each field, after an empty one; or none when any field may be queried.
    pub fields: Extent,
    /// A cell, or nothing.
    pub headers: Extent,
}

impl Root {
    pub fn append(&self, out: &mut dyn Append) -> Result<u64> {
        out.append(bytemuck::bytes_of(self))
    }

    /// About what the two trees and the ids take.
    pub fn index_bytes(&self) -> u64 {
        let ids = if self.id_path.len == 0 { 0 } else { 8 * u64::from(self.records) };
        ids + u64::from(self.chunk_count) * size_of::<Chunk>() as u64
    }

    /// A position's chunk and slot.
    #[inline]
    pub fn place(&self, position: u32) -> (u32, u16) {
        (position / self.chunk_size, (position % self.chunk_size) as u16)
    }
}

pub struct Version<'a> {
    pub source: Source<'a>,
    pub root: Root,
}

impl<'a> Version<'a> {
    #[inline]
    pub fn open(volume: &'a Volume, spill: &'a Bump) -> Result<Self> {
        let source = Source { volume, spill };
        let root: Root = source.read(volume.root() as u32)?;
        let is_sound = (1..=Bits::CAPACITY).contains(&(root.chunk_size as usize));
        is_sound.then_some(Self { source, root }).ok_or_else(damaged)
    }

    pub fn chunks(&self, from: u32) -> Walk<'a, Chunk> {
        self.root.chunks.walk(self.source, from)
    }

    pub fn id_path(&self) -> Result<Option<Path>> {
        Ok(Items(self.root.id_path.bytes(self.source)?).next().map(Path::new))
    }

    pub fn fields(&self) -> Result<Option<Items<'a>>> {
        let mut items = Items(self.root.fields.bytes(self.source)?);
        Ok(items.next().map(|_| items))
    }

    /// Refuses a path outside the fields that the list was created with.
    pub fn check_field(&self, path: &Path) -> Result<()> {
        let Some(fields) = self.fields()? else { return Ok(()) };
        if { fields }.any(|field| path.is_within(field)) || self.id_path()?.as_ref() == Some(path) {
            return Ok(());
        }
        let lowered =
            |name: &[u8]| String::from_utf8_lossy(&name[..name.len().min(200)]).to_lowercase();
        let wanted = lowered(path.as_bytes());
        let nearest = fields.min_by_key(|field| strsim::osa_distance(&wanted, &lowered(field)));
        Err(invalid(match nearest {
            Some(field) => {
                format!("the list has no field {path}; did you mean {}?", text::quote(field))
            }
            None => format!("the list has no field {path}; add it to `fields`"),
        }))
    }

    #[inline]
    pub fn row(&self, position: u32) -> Result<Option<Located<'a>>> {
        let (number, slot) = self.root.place(position);
        self.root.chunks.get::<Chunk>(self.source, number)?.row(self.source, slot)
    }

    /// The position and row of the record whose id equals `id`.
    pub fn find(&self, id: Value) -> Result<Option<(u32, Located<'a>)>> {
        let Some(path) = self.id_path()? else {
            let position = id.number().and_then(Number::as_integer).and_then(|n| n.try_into().ok());
            let Some(position) = position else { return Ok(None) };
            return Ok(self.row(position)?.map(|row| (position, row)));
        };
        let Some(hash) = self.root.ids.hash(id) else { return Ok(None) };
        let mut best: Option<(usize, u32, Located)> = None;
        for position in self.root.ids.candidates(self.source, hash)? {
            let row = self.row(position)?.ok_or_else(damaged)?;
            row.segment.prefetch(row.row, 0)?;
            let other = row.row().field(&path)?.value()?;
            // The number 7 equals both "7" and "007", and then means the shorter.
            let len = if let Value::Text(text) = other { text.bytes.len() } else { 0 };
            if other.equals(id)
                && best.as_ref().is_none_or(|best| (len, position) < (best.0, best.1))
            {
                best = Some((len, position, row));
            }
        }
        Ok(best.map(|(_, position, row)| (position, row)))
    }

    /// Whether the index leads from `id` to `position`, and to no other record whose id equals it.
    /// "7" may become 7, but not beside "007", which could then no longer be found.
    pub fn is_only_id_of(&self, position: u32, id: Value, path: &Path) -> Result<bool> {
        let Some(hash) = self.root.ids.hash(id) else { return Ok(false) };
        let mut is_indexed = false;
        for other in self.root.ids.candidates(self.source, hash)? {
            if other == position {
                is_indexed = true;
            } else if self.row(other)?.ok_or_else(damaged)?.row().field(path)?.value()?.equals(id) {
                return Ok(false);
            }
        }
        Ok(is_indexed)
    }
}

pub fn position_as_id(position: u32) -> Cell<'static> {
    Cell::Number(Number::Integer(position.into()))
}
