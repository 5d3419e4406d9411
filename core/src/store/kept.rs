//! The kinds of kept data, and the one way in which each leaves a store and enters another.

use super::Store;
use crate::Result;
use crate::table::{Clock, Table};

/// Takes one record.
pub type Emit<'a> = dyn FnMut(&[u8]) -> Result<()> + 'a;

/// Turns one kind of kept data into records that depend on no layout, and back. Snapshots hold
/// these records, so a change to them needs a new snapshot version.
pub trait Keeper: Sync {
    /// Emits everything, consistently while the store is in use, and answers how many things that
    /// was. In a frozen store it must wait for the writes under way, by taking their locks.
    fn dump(&self, from: Table, emit: &mut Emit) -> Result<u64>;

    /// Takes the records of one dump, which may be damaged. What `to` already has under a name wins.
    fn restore<'r>(&self, to: Table<'r>) -> Result<Box<dyn Restore + 'r>>;

    /// A dump straight into a restore.
    fn copy(&self, from: Table, to: Table) -> Result<()> {
        let mut restore = self.restore(to)?;
        self.dump(from, &mut |record| restore.push(record))?;
        restore.finish()
    }

    /// Adds what a store had when it was unlinked to a successor that may be in use already. After
    /// an error or a death it is run again.
    fn merge(&self, from: Table, to: Table) -> Result<()> {
        self.copy(from, to)
    }
}

/// A restore under way.
pub trait Restore {
    fn push(&mut self, record: &[u8]) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}

/// The numbers are written in snapshots and in stores' headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Lists = 1,
    Structures = 2,
    Sessions = 3,
    /// Named locks, and the locks on sessions, which must arrive before the sessions do.
    Locks = 4,
}

impl Kind {
    pub const ALL: &[Self] = &[Self::Lists, Self::Locks, Self::Sessions, Self::Structures];
}

/// The keepers are in the layers above, so whoever opens a store names them.
pub type KeeperOf = fn(Kind) -> &'static dyn Keeper;

impl Store {
    /// The table in which to read kept data.
    #[inline]
    pub(crate) fn kept_table(&self) -> Result<Table<'_>> {
        let table = self.settled_table()?;
        // Only a read is misled by what is missing, and a lock's release must not be the call that fails.
        self.attachment.predecessors.report_fault().map(|()| table)
    }

    /// The table in which to change kept data, once no successor is being filled. The caller takes
    /// its own lock, and starts again if the header then says `is_frozen`.
    #[inline]
    pub(crate) fn kept_table_to_write(&self) -> Result<Table<'_>> {
        loop {
            let table = self.settled_table()?;
            if !table.member.region.header().is_frozen() {
                return Ok(table);
            }
            self.attachment.thaw(table.member, &self.settings.timeout)?;
        }
    }

    #[inline(always)]
    fn settled_table(&self) -> Result<Table<'_>> {
        let timeout = &self.settings.timeout;
        let member = self.attachment.member_with_kept_data(timeout)?;
        Ok(Table { member, clock: Clock::default(), timeout })
    }
}
