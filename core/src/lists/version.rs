//! One version of a list: its root block, and what can be reached from it.

use super::bits::Bits;
use super::cell::{Cell, Items, Number, text};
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
    pub live_bytes: u32,
    /// Where the [grades](super::grades) are, or 0.
    pub grades: u32,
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

    /// About what a chunk takes, together with the two trees and the ids.
    pub fn bytes_with(&self, chunk: &Chunk) -> u32 {
        let ids = if self.id_path.len == 0 { 0 } else { 8 * u64::from(self.records) };
        let bytes = chunk.bytes() + ids + u64::from(self.chunk_count) * size_of::<Chunk>() as u64;
        bytes.try_into().unwrap_or(u32::MAX)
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
}

pub fn position_as_id(position: u32) -> Cell<'static> {
    Cell::Number(Number::Integer(position.into()))
}
