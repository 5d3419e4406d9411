//! Reading a snapshot into a store's successor.

use super::blocks::BlockReader;
use super::entries::CacheKeeper;
use super::head::Head;
use super::{Contents, END_OF_SECTION, damaged, kind_of};
use crate::store::kept::Keeper;
use crate::table::Table;
use crate::{Error, ErrorKind, Result, Settings, Store};
use std::io::Read;

impl Store {
    /// Loads a snapshot into a named store, which may be in use. What the snapshot has replaces
    /// what has the same name, other kept data stays, and the cache becomes the snapshot's, or
    /// empty. All of that happens at one moment, and on an error not at all.
    pub fn load(settings: &Settings, source: &mut dyn Read) -> Result<Contents> {
        let (head, records) = Head::read(source)?;
        load_records(settings, &head, records)
    }

    /// Like [`Store::load`], unless the store has later data: it saved this snapshot itself, or has
    /// been loaded before.
    pub fn load_once(settings: &Settings, source: &mut dyn Read) -> Result<Option<Contents>> {
        let (head, records) = Head::read(source)?;
        let is_known = head.is_known_to(Self::open_to_save(settings)?.kept_table()?.member.region);
        (!is_known).then(|| load_records(settings, &head, records)).transpose()
    }
}

fn load_records(settings: &Settings, head: &Head, mut source: BlockReader) -> Result<Contents> {
    let mut contents = Contents { saved_at_ms: head.saved_at_ms, ..Contents::default() };
    let mut fill = |to: Table, tick: &dyn Fn()| {
        while !source.is_at_end()? {
            load_section(&mut source, to, tick, &mut contents)?;
        }
        to.member.region.header().is_restored.set(1);
        Ok(())
    };
    Store::refill(settings, &mut fill, head.size).map_err(|error| match error.kind() {
        ErrorKind::Full => {
            let message = format!("{error} (the snapshot is of a store of {} bytes)", head.size);
            Error::new(ErrorKind::Full, message)
        }
        _ => error,
    })?;
    Ok(Contents { bytes: source.read, ..contents })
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
