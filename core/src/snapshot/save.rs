//! Writing a snapshot.

use super::blocks::BlockWriter;
use super::entries::CacheKeeper;
use super::file::Unfinished;
use super::head::{Head, check_may_replace};
use super::{CACHE_SECTION, Contents, END_OF_SECTION, check_is_local};
use crate::os::clock;
use crate::store::kept::{Keeper, Kind};
use crate::table::Table;
use crate::{Error, ErrorKind, Result, Store};
use std::io::Write;
use std::path::Path;

/// What to save besides lists and structures.
#[derive(Clone, Copy, Debug, Default)]
pub struct SaveOptions {
    /// The cache entries of every `release`, with their tags.
    pub cache: bool,
    /// Web sessions. Whoever can read the file can then pass for any user.
    pub sessions: bool,
}

impl SaveOptions {
    fn includes(self, kind: Kind) -> bool {
        match kind {
            Kind::Lists | Kind::Structures => true,
            Kind::Sessions => self.sessions,
            Kind::Locks => false,
        }
    }
}

impl Store {
    /// Writes a snapshot while the store stays in use. It has the structures as they were at one
    /// moment, and one whole version of each list, session and entry.
    pub fn save(&self, out: &mut dyn Write, options: SaveOptions) -> Result<Contents> {
        Self::save_table(self.kept_table()?, out, options)
    }

    fn save_table(table: Table, out: &mut dyn Write, options: SaveOptions) -> Result<Contents> {
        check_is_local(table)?;
        // Another thread may move on to a successor meanwhile.
        let (region, saved_at_ms) = (table.member.region.share(), clock::now_ms());
        let (size, lineage) = (region.geometry.size as u64, region.header().lineage.get());
        let mut out = Head { saved_at_ms, size, lineage }.write(out)?;
        let mut contents = Contents { saved_at_ms, ..Contents::default() };

        let cache = CacheKeeper::default();
        let kinds = Kind::ALL.iter().filter(|&&kind| options.includes(kind));
        let sections = kinds.map(|&kind| (kind as u8, kind.keeper() as &dyn Keeper));
        for (section, keeper) in
            sections.chain(options.cache.then_some((CACHE_SECTION, &cache as _)))
        {
            let count =
                keeper.dump(table, &mut |record| write_record(&mut out, section, record))?;
            write_record(&mut out, section | END_OF_SECTION, &count.to_le_bytes())?;
            contents.count_mut(section).into_iter().for_each(|total| *total = count);
        }
        Ok(Contents { bytes: out.finish()?, entries_left_out: cache.left_out(), ..contents })
    }

    /// Like [`Store::save`], into a file that only its owner can read. An earlier file stays until
    /// the new one is complete and on disk. A store that has never been loaded replaces no snapshot
    /// but its own. `progress` is given the bytes written so far.
    pub fn save_file(
        &self,
        path: &Path,
        options: SaveOptions,
        progress: &mut dyn FnMut(u64),
    ) -> Result<Contents> {
        let (mut file, table) = (Unfinished::create(path, progress)?, self.kept_table()?);
        check_may_replace(path, table.member.region)?;
        file.leave_to_owner_of(&table.member.region.file)?;
        let contents = Self::save_table(table, &mut file, options)?;
        file.finish().map(|()| contents)
    }
}

fn write_record(out: &mut BlockWriter, section: u8, record: &[u8]) -> Result<()> {
    let too_long = |_| Error::new(ErrorKind::Argument, "a snapshot cannot hold a value of 4 GB");
    let [a, b, c, d] = u32::try_from(record.len()).map_err(too_long)?.to_le_bytes();
    out.write(&[section, a, b, c, d])?;
    out.write(record)
}
