//! The first page of a store.
//!
//! ```text
//! 0       8        12           16
//! | magic | layout | fate       | the rest belongs to that layout version
//! ```
//! The first three fields are frozen for all versions.

use super::Board;
use super::{Geometry, layout};
use crate::os::{Mapping, Word32, Word64, clock, file, shared_struct};
use crate::{Error, ErrorKind, Result, value};
use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::os::unix::fs::FileExt;

const MAGIC: u64 = u64::from_le_bytes(*b"\x89Larder\n");
/// How the other kind of file that Larder writes starts.
pub const SNAPSHOT_MAGIC: [u8; 8] = *b"\x89Lardsn\n";
const COUNTERS: usize = 6;

shared_struct! {
    pub struct Header {
        magic: Word64,
        layout_version: Word32,
        /// One byte for each [`Fate`].
        fate: Word32,
        value_version: Word32,
        size: Word64,
        pub seed: Word64,

        pub started_at_ms: Word64,
        /// Non-zero while kept data is being copied to a successor.
        pub frozen: Word32,
        /// One bit for each kind of kept data that a successor has.
        pub carried_kinds: Word32,
        /// The same in a store and in each successor that was handed all its kept data.
        pub lineage: Word64,
        /// Non-zero once a snapshot, or a removed store, has given this lineage its data.
        pub is_restored: Word32,
        /// Non-zero until a successor has its name, if the data that fills it fitted its size before.
        pub is_refilling: Word32,
        /// Pages below this number are backed by memory.
        pub committed_pages: Word32,
        /// Process slots below this number have been used.
        pub processes_seen: Word32,
        /// Spreads searches among process slots and shards.
        pub rotation: Word32,
        /// Lets one image or very large value be filled at a time.
        pub large_write_lock: Word32,
        pub segments_made: Word64,
        /// Numbers the invalidations of tags.
        pub invalidations: Word64,
        pub growth_refused_at_s: Word64,
        pub reaped_at_ms: Word64,
        pub image_addresses_used: Word64,
        pub images_swept_at_s: Word64,
        /// Held while kept data moves in or out. The holder advances the progress as it works.
        pub succession_lock: Word32,
        pub succession_progress: Word32,
        /// The statistics at their last reset.
        pub counter_baseline: [Word64; COUNTERS],
        pub board: Board,
        pub heap: super::heap::HeapState,
    }
}

const _: () = assert!(size_of::<Header>() <= super::PAGE_SIZE);

/// What has become of a store's name.
#[derive(Clone, Copy)]
pub enum Fate {
    /// It leads elsewhere, and every user must look it up again.
    Superseded = 0,
    /// It is being removed on purpose, so kept data is not to be carried over.
    Destroyed = 1,
}

impl Header {
    #[inline(always)]
    pub fn has_met(&self, fate: Fate) -> bool {
        self.fate.get().to_le_bytes()[fate as usize] != 0
    }

    /// Whether kept data must not change here, for now or for good.
    #[inline(always)]
    pub fn is_frozen(&self) -> bool {
        // In this order, since a handover sets the fate before it clears the other.
        self.frozen.get() != 0 || self.has_met(Fate::Superseded)
    }

    /// Takes over from a predecessor what outlasts a handover.
    pub fn inherit(&self, predecessor: &Self) {
        self.lineage.set(predecessor.lineage.get());
        self.is_restored.update(|own| own | predecessor.is_restored.get());
        self.board.inherit(&predecessor.board);
    }

    /// False once the mapping has been hollowed.
    pub fn is_intact(&self) -> bool {
        self.magic.get() == MAGIC
    }
}

/// Makes `file` an empty store. Zeros are a valid state for everything but the header.
pub fn format(file: &File, geometry: &Geometry) -> io::Result<()> {
    file::set_len(file, geometry.size as u64)?;
    file::commit(file, 0, geometry.first_page as usize * super::PAGE_SIZE)?;
    let mapping = Mapping::new(file, size_of::<Header>())?;
    let header: &Header = mapping.get(0).ok_or(io::ErrorKind::InvalidData)?;

    header.layout_version.set(geometry.layout);
    header.value_version.set(value::VERSION);
    header.size.set(geometry.size as u64);
    header.seed.set(getrandom::u64().map_err(io::Error::other)?);
    header.lineage.set(getrandom::u64().map_err(io::Error::other)?);
    header.started_at_ms.set(clock::now_ms());
    header.committed_pages.set(geometry.first_page);
    header.magic.set(MAGIC);
    Ok(())
}

/// What must be known before mapping. It is read with system calls, which a short file survives.
pub struct Preface([u8; offset_of!(Header, started_at_ms)]);

impl Preface {
    /// Answers `None` if the file is not a store, or not yet.
    pub fn read(file: &File) -> Option<Self> {
        let mut preface = Self([0; _]);
        file.read_exact_at(&mut preface.0, 0).ok()?;
        (preface.field(offset_of!(Header, magic)) == MAGIC).then_some(preface)
    }

    fn field(&self, offset: usize) -> u64 {
        self.0[offset..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
    }

    pub fn geometry(&self, file_len: u64, label: &str) -> Result<Geometry> {
        let layout = self.field(offset_of!(Header, layout_version)) as u32;
        let values = self.field(offset_of!(Header, value_version)) as u32;
        if layout::tables_offset(layout).is_none() || values != value::VERSION {
            let message = format!(
                "{label} has layout version {layout}, which this release of Larder (layout {}, \
                 values {}) does not know; restart this process with the release that made the store",
                layout::own(),
                value::VERSION
            );
            return Err(Error::new(ErrorKind::Version, message));
        }
        let size = self.field(offset_of!(Header, size));
        Geometry::in_layout(layout, size).filter(|_| size == file_len).ok_or_else(|| {
            let message = format!("{label} is not as long as its header says; destroy it");
            Error::new(ErrorKind::Damaged, message)
        })
    }
}

/// Records a fate in `file`, or takes it back, whatever the file's layout.
pub fn mark(file: &File, fate: Fate, has_met: bool) -> io::Result<()> {
    let offset = offset_of!(Header, fate) + fate as usize;
    Preface::read(file).map_or(Ok(()), |_| file.write_all_at(&[has_met.into()], offset as u64))
}
