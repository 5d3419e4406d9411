//! Dropping the garbage that edits leave, by copying what is still in use to a new volume.

use super::grades::Grader;
use super::source::{Extent, Source};
use super::storage::Storage;
use super::tree::Tree;
use super::version::Version;
use crate::volumes::{NewVolume, VolumeEdit};
use crate::{Error, ErrorKind, Result};
use bumpalo::Bump;

/// Less garbage than this is never worth a copy.
const LEAST_GARBAGE: u64 = 16 << 10;
/// What a volume takes beyond its bytes, at most, when it is small.
const SLACK: u64 = 64 << 10;

/// How much of a list is in use, and how much is not.
#[derive(Clone, Copy)]
pub struct Usage {
    live: u64,
    garbage: u64,
}

impl Usage {
    pub fn of(edit: &VolumeEdit) -> Result<Self> {
        let live = Version::open(edit.volume(), &Bump::new())?.root.live_bytes;
        let live = u64::from(live).min(edit.volume().len());
        Ok(Self { live, garbage: edit.volume().len() - live })
    }

    fn copy_len(self) -> u64 {
        self.live + self.live / 64 + SLACK
    }

    /// The room that a copy would leave, if there is enough for one.
    pub fn spare(self, edit: &VolumeEdit) -> Result<Option<u64>> {
        Ok(edit.room_for_successor()?.checked_sub(self.copy_len()))
    }

    /// Garbage may reach half of the live bytes, so that an edit's share of a copy is constant. It
    /// goes sooner when it is about to take the room for the copy, or when the store `is_full`.
    pub fn calls_for_compaction(self, edit: &VolumeEdit, is_full: bool) -> Result<bool> {
        if self.garbage < LEAST_GARBAGE + if is_full { 0 } else { self.live / 32 } {
            return Ok(false);
        }
        let Some(spare) = self.spare(edit)? else { return Ok(false) };
        Ok(is_full || self.garbage > self.live / 2 + SLACK || spare < self.live / 16 + 2 * SLACK)
    }

    pub fn explain(self, full: &Error) -> Error {
        let message = format!(
            "a list of {} bytes needs a store of at least {} to go on being edited: {full}",
            self.live,
            self.copy_len() * 5 / 2
        );
        Error::new(ErrorKind::Full, message)
    }
}

/// Replaces the volume that `edit` has locked, unless there turns out to be no room.
pub fn compact(storage: &Storage, edit: VolumeEdit) -> Result<()> {
    match copy(&edit).and_then(|(successor, root)| storage.replace(edit, successor, root)) {
        Err(error) if error.kind() == ErrorKind::Full => Ok(()),
        result => result,
    }
}

/// Copies what the current version uses into a new volume, and gives its root.
fn copy(edit: &VolumeEdit) -> Result<(NewVolume, u64)> {
    let (spill, mut scratch) = (Bump::new(), Bump::new());
    let version = Version::open(edit.volume(), &spill)?;
    let Version { source, mut root } = version;
    let (mut out, mut chunks, mut walk) = (edit.successor()?, Vec::new(), version.chunks(0));
    for extent in [&mut root.id_path, &mut root.fields, &mut root.headers] {
        *extent = extent.copy(source, &mut out)?;
    }
    let mut grader = Grader::default();
    while let Some((number, mut chunk)) = walk.next()? {
        scratch.reset();
        let source = Source { spill: &scratch, ..source };
        let base = chunk.base.bytes(source)?;
        grader.note(number, base)?;
        chunk.base = Extent::append(&mut out, base)?;
        for extent in [&mut chunk.patch, &mut chunk.dead] {
            *extent = extent.copy(source, &mut out)?;
        }
        chunks.push((number, chunk));
    }
    root.ids = root.ids.copy(source, &mut out)?;
    root.chunks = Tree::build(&mut out, &chunks)?;
    root.grades = grader.write(&mut out)?;
    root.live_bytes = out.len() as u32;
    root.append(&mut out).map(|root| (out, root))
}
