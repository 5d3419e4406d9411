//! The start of a snapshot: its versions, and where it comes from.

use super::blocks::{BlockReader, BlockWriter, read_up_to};
use super::damaged;
use crate::memory::{Region, SNAPSHOT_MAGIC as MAGIC};
use crate::{Error, ErrorKind, Result, value};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

const FORMAT_VERSION: u32 = 1;
const PREAMBLE_LEN: usize = 16;

// Lists travel as the bytes that a store holds, so changing either needs a new format.
const _: () = assert!(cfg!(target_endian = "little") && crate::memory::PAGE_SIZE == 4096);

pub struct Head {
    pub saved_at_ms: u64,
    /// The size of the store that was saved.
    pub size: u64,
    /// Tells that store, and its successors, from all others.
    pub lineage: u64,
}

impl Head {
    /// Gives the place for the records.
    pub fn write<'w>(&self, out: &'w mut dyn Write) -> Result<BlockWriter<'w>> {
        let versions = [FORMAT_VERSION, value::VERSION].map(u32::to_le_bytes);
        let mut out = BlockWriter::new(out, &[&MAGIC, versions.as_flattened()].concat())?;
        let words = [self.saved_at_ms, self.size, self.lineage].map(u64::to_le_bytes);
        out.write(words.as_flattened()).map(|()| out)
    }

    /// Also gives the records.
    pub fn read(source: &mut dyn Read) -> Result<(Self, BlockReader<'_>)> {
        let mut preamble = Vec::new();
        read_up_to(source, PREAMBLE_LEN, &mut preamble)?;
        check_preamble(&preamble)?;
        let mut source = BlockReader::new(source, &preamble);
        let mut word = || source.array().map(u64::from_le_bytes);
        let head = Self { saved_at_ms: word()?, size: word()?, lineage: word()? };
        Ok((head, source))
    }

    /// Whether the store can be taken to have this snapshot's data, or what has become of it.
    pub fn is_known_to(&self, store: &Region) -> bool {
        store.header().is_restored.get() != 0 || store.header().lineage.get() == self.lineage
    }
}

/// A store that is empty after a reboot or a `destroy` must not be saved over its own snapshot.
pub fn check_may_replace(path: &Path, store: &Region) -> Result<()> {
    let is_unknown = |mut file: File| {
        let mut start = [0; MAGIC.len()];
        file.read_exact_at(&mut start, 0).is_ok()
            && start == MAGIC
            && !Head::read(&mut file).is_ok_and(|(head, _)| head.is_known_to(store))
    };
    let is_denied = |cause: io::Error| cause.kind() == io::ErrorKind::PermissionDenied;
    if store.header().is_restored.get() != 0 || !File::open(path).map_or_else(is_denied, is_unknown)
    {
        return Ok(());
    }
    let message = format!(
        "this store has neither saved nor loaded {}, which may be the only copy of an earlier \
         store's data; load it first, remove it, or save under another name",
        path.display()
    );
    Err(Error::new(ErrorKind::Argument, message))
}

fn check_preamble(preamble: &[u8]) -> Result<()> {
    let Some(versions) = preamble.strip_prefix(&MAGIC) else {
        let message = "this is not a snapshot; give a file that `larder save` wrote";
        return Err(Error::new(ErrorKind::Damaged, message));
    };
    let ([format, values], []) = versions.as_chunks::<4>() else {
        return Err(damaged("it is cut short"));
    };
    let (format, values) = (u32::from_le_bytes(*format), u32::from_le_bytes(*values));
    if (format, values) == (FORMAT_VERSION, value::VERSION) {
        return Ok(());
    }
    let message = format!(
        "the snapshot has format {format} and values {values}, and this release of Larder reads \
         format {FORMAT_VERSION} and values {}; load it with the release that saved it, or a later one",
        value::VERSION
    );
    Err(Error::new(ErrorKind::Version, message))
}
