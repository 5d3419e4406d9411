//! Snapshots: a store's data in a file that any later release can load.
//!
//! ```text
//! file      magic:64 | format version:32 | value version:32 | blocks…
//! blocks    hold: saved at, in ms:64 | the store's size:64 | its lineage:64 | record…
//! record    section:8 | length:32 | bytes
//! ```
//! A section is one `Keeper`'s dump. It ends with a record that has the top bit of its number
//! set, and counts what it held. Numbers are little-endian.

mod blocks;
mod entries;
mod file;
mod head;
mod load;
mod save;

pub use save::SaveOptions;

use crate::store::kept::Kind;
use crate::table::Table;
use crate::{Error, ErrorKind, Result};
use serde::Serialize;

const END_OF_SECTION: u8 = 0x80;
/// The other sections are numbered by their [`Kind`].
const CACHE_SECTION: u8 = 0x40;

/// What a snapshot holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Contents {
    /// Lists.
    pub lists: u64,
    /// Keys of structures.
    pub structures: u64,
    /// Sessions.
    pub sessions: u64,
    /// Cache entries.
    pub entries: u64,
    /// Cache entries that `save` passed over, because they rest on other entries or on lists and
    /// could not be invalidated through them in another store.
    pub entries_left_out: u64,
    /// The file's length.
    pub bytes: u64,
    /// When the save began, in milliseconds since the Unix epoch.
    pub saved_at_ms: u64,
}

impl Contents {
    fn count_mut(&mut self, section: u8) -> Option<&mut u64> {
        match kind_of(section) {
            Some(Kind::Lists) => Some(&mut self.lists),
            Some(Kind::Structures) => Some(&mut self.structures),
            Some(Kind::Sessions) => Some(&mut self.sessions),
            Some(Kind::Locks) => None,
            None => (section == CACHE_SECTION).then_some(&mut self.entries),
        }
    }
}

fn kind_of(section: u8) -> Option<Kind> {
    Kind::ALL.iter().copied().find(|&kind| kind as u8 == section)
}

/// With a remote, this host has only copies: a snapshot of it would be no backup.
pub(crate) fn check_is_local(table: Table) -> Result<()> {
    let board = &table.member.region.header().board;
    if board.identity.get() == 0 {
        return Ok(());
    }
    let message = format!(
        "this store's data is on its `remote`, {}; back it up and restore it there",
        board.address()
    );
    Err(Error::new(ErrorKind::Argument, message))
}

#[cold]
fn damaged(how: impl std::fmt::Display) -> Error {
    let message =
        format!("the snapshot is damaged: {how}; nothing was changed, so use another copy");
    Error::new(ErrorKind::Damaged, message)
}
