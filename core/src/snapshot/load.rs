//! Reading a snapshot into a store's successor.

use super::blocks::{BlockReader, read_up_to};
use super::entries::CacheKeeper;
use super::{Contents, END_OF_SECTION, FORMAT_VERSION, MAGIC, damaged, kind_of};
use crate::store::kept::Keeper;
use crate::table::Table;
use crate::{Error, ErrorKind, Result, Settings, Store, value};
use std::io::Read;

const PREAMBLE_LEN: usize = 16;

impl Store {
    /// Loads a snapshot into a named store, which may be in use. What the snapshot has replaces
    /// what has the same name, other kept data stays, and the cache becomes the snapshot's, or
    /// empty. All of that happens at one moment, and on an error not at all.
    pub fn load(settings: &Settings, source: &mut dyn Read) -> Result<Contents> {
        let mut preamble = Vec::new();
        read_up_to(source, PREAMBLE_LEN, &mut preamble)?;
        check_preamble(&preamble)?;
        let (mut source, mut contents) = (BlockReader::new(source, &preamble), Contents::default());
        contents.saved_at_ms = u64::from_le_bytes(source.array()?);
        Self::refill(settings, &mut |to, tick| {
            while !source.is_at_end()? {
                load_section(&mut source, to, tick, &mut contents)?;
            }
            Ok(())
        })?;
        Ok(Contents { bytes: source.read, ..contents })
    }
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

fn load_section(
    source: &mut BlockReader,
    to: Table,
    tick: &dyn Fn(),
    contents: &mut Contents,
) -> Result<()> {
    let [mut tag] = source.array()?;
    let section = tag & !END_OF_SECTION;
    let Some(count) = contents.count_mut(section) else {
        return Err(damaged(format_args!("it has an unknown section, {section}")));
    };
    let mut restore = match kind_of(section) {
        Some(kind) => kind.keeper().restore(to)?,
        None => CacheKeeper::default().restore(to)?,
    };
    loop {
        let len = u32::from_le_bytes(source.array()?);
        let record = source.take(len as usize)?;
        match record.try_into() {
            _ if tag == section => restore.push(record).map_err(as_damage_to_the_file)?,
            Ok(total) if tag == section | END_OF_SECTION => {
                *count = u64::from_le_bytes(total);
                return restore.finish().map_err(as_damage_to_the_file);
            }
            _ => return Err(damaged("a section has no end")),
        }
        tick();
        [tag] = source.array()?;
    }
}

/// The store being filled is new, so any fault in the data is the file's.
fn as_damage_to_the_file(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Full | ErrorKind::System | ErrorKind::Timeout => error,
        _ => damaged("one of its records is malformed"),
    }
}
