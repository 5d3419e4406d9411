//! Volumes: the storage under lists. A volume is a named, append-only space of bytes with one root.
//!
//! Nothing in a volume is overwritten, so one pin protects all its versions, and an edit is
//! published by one store to the root. A volume is one segment whose only record is its name, so
//! the table's recovery, expiry and pins apply to it unchanged. Volumes are never evicted.

mod carry;
mod edit;
mod keeper;
mod new;
mod read;
#[cfg(test)]
mod tests;

pub use edit::VolumeEdit;
pub use keeper::VolumeKeeper;
pub use new::{NewVolume, Terms};
pub use read::Volume;

use crate::memory::{Damaged, MAX_VOLUME_LEN, PAGE_SIZE, Setback, Step, VolumePages};
use crate::table::{Editor, Found, Key, Space, Table};
use crate::{Attempt, Error, ErrorKind, Expiry, Owner, Result, Store};
use std::ops::Range;

pub const MAX_NAME_LEN: usize = 1000;
/// Starts the name of a copy of a remote's list, which is no part of the store's own data.
const COPY_PREFIX: &[u8] = b"\0copy:";
/// Offset zero is left unused, so that it can mean none.
const FIRST_OFFSET: u64 = 8;
static ZEROS: [u8; PAGE_SIZE] = [0; PAGE_SIZE];

/// Adds blocks to a volume.
pub trait Append {
    /// Returns the block's offset, which is 8-aligned and not zero. A block of up to 4,096 bytes
    /// lies in one page, so reading it never copies.
    fn append(&mut self, bytes: &[u8]) -> Result<u64>;

    /// Appends another volume's bytes from `offset` on, where this one ends. They keep their offsets.
    fn extend(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        let room = PAGE_SIZE - offset as usize % PAGE_SIZE;
        let (in_page, rest) = bytes.split_at(room.min(bytes.len()));
        if self.append(in_page)? != offset {
            return Err(Damaged.into());
        }
        if rest.is_empty() { Ok(()) } else { self.append(rest).map(drop) }
    }
}

/// Each try adds a page or more, so only a damaged volume needs more than these to append `bytes`.
fn tries_to_append(bytes: &[u8]) -> std::ops::Range<usize> {
    0..2 * bytes.len() / PAGE_SIZE + 16
}

/// Where `size` bytes go after the first `len`. What fits in one page is kept in one.
pub(crate) fn next_offset(len: u64, size: u64) -> u64 {
    let (page, aligned) = (PAGE_SIZE as u64, len.next_multiple_of(8));
    if size <= page && aligned % page + size > page {
        aligned.next_multiple_of(page)
    } else {
        aligned
    }
}

/// Appends after `len`, and advances it. On a setback nothing has changed.
fn try_append(
    pages: VolumePages,
    len: &mut u64,
    bytes: &[u8],
) -> Result<std::result::Result<u64, u32>> {
    let (page, size) = (PAGE_SIZE as u64, bytes.len() as u64);
    let offset = next_offset(*len, size);
    if offset + size > MAX_VOLUME_LEN {
        return Err(Error::new(
            ErrorKind::Full,
            format!("a list may take {MAX_VOLUME_LEN} bytes; split this one"),
        ));
    }
    // Pages come with whatever they last held, which must not reach a snapshot.
    let gap = if *len == FIRST_OFFSET { 0 } else { *len };
    let clear_gap = || pages.write(gap, &ZEROS[..(offset - gap) as usize]);
    match pages.write(offset, bytes).and_then(|()| clear_gap()) {
        Ok(()) => {
            *len = offset + size;
            Ok(Ok(offset))
        }
        // Taking a little extra keeps pages adjacent, and the trips to the pool few.
        Err(Setback::NeedsPages(missing)) => {
            Ok(Err(missing.max((offset / page / 8).min(16) as u32)))
        }
        Err(Setback::Damaged) => Err(Damaged.into()),
    }
}

pub fn check_name(name: &[u8]) -> Result<()> {
    if name.len() > MAX_NAME_LEN {
        let message =
            format!("a list's name may have {MAX_NAME_LEN} bytes, and this one has {}", name.len());
        return Err(Error::new(ErrorKind::Argument, message));
    }
    Ok(())
}

fn key_of<'k>(table: &Table, name: &'k [u8]) -> Result<Key<'k>> {
    check_name(name).map(|()| Key::new(table.member.region, Space::Volume, 0, name))
}

pub type CopyName = [u8; COPY_PREFIX.len() + 8];

/// The name of this host's copy of the remote list that has `hash`.
pub fn copy_name(hash: u64) -> CopyName {
    let mut name = [0; _];
    let (prefix, rest) = name.split_at_mut(COPY_PREFIX.len());
    prefix.copy_from_slice(COPY_PREFIX);
    rest.copy_from_slice(&hash.to_le_bytes());
    name
}

pub fn is_copy_name(name: &[u8]) -> bool {
    name.len() == size_of::<CopyName>() && name.starts_with(COPY_PREFIX)
}

/// The names of the store's own volumes, sorted.
fn own_names(table: Table) -> Result<Vec<Vec<u8>>> {
    let mut names = table.kept_names()?;
    names.retain(|name| !is_copy_name(name));
    names.sort();
    Ok(names)
}

fn copy_out(pages: VolumePages, range: Range<u64>) -> Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    pages.copy_to(range.start as usize, &mut bytes)?;
    Ok(bytes)
}

fn is_frozen(table: &Table) -> bool {
    table.member.region.header().is_frozen()
}

#[cold]
fn lost_in_fork() -> Error {
    Error::new(
        ErrorKind::Argument,
        "this version of the list belongs to the process that forked this one; start again",
    )
}

/// A store's volumes. They are the same for every `release`.
#[derive(Clone, Copy)]
pub struct Volumes<'a>(&'a Store);

impl Store {
    pub(crate) fn volumes(&self) -> Volumes<'_> {
        Volumes(self)
    }
}

impl<'a> Volumes<'a> {
    pub fn read(self, name: &[u8]) -> Result<Option<Volume>> {
        self.read_stale(name, 0)
    }

    /// Also finds a volume that expired at most `stale_ms` ago.
    pub fn read_stale(self, name: &[u8], stale_ms: u64) -> Result<Option<Volume>> {
        Volume::read(self.0.kept_table()?, name, stale_ms)
    }

    /// Starts a volume that nobody sees until it is published.
    pub fn create(self, name: &[u8]) -> Result<NewVolume> {
        NewVolume::start(self.0, self.0.kept_table()?, name)
    }

    /// Takes a volume's writer lock.
    pub fn edit(self, name: &[u8]) -> Result<Option<VolumeEdit>> {
        loop {
            let table = self.0.kept_table_to_write()?;
            let edit = VolumeEdit::start(self.0, table, name)?;
            if !is_frozen(&table) {
                return Ok(edit);
            }
        }
    }

    pub fn delete(self, name: &[u8]) -> Result<bool> {
        self.touch(name, Expiry::InMs(0))
    }

    /// Gives a volume a new expiry, and answers whether there was one.
    pub fn touch(self, name: &[u8], expiry: Expiry) -> Result<bool> {
        self.change(name, |table, editor, key, found| {
            let now_ms = table.clock.now_ms();
            let live = found.filter(|found| found.item.expires_at_ms() > now_ms);
            if expiry.time_ms(now_ms) <= now_ms {
                editor.void_lease(key)?;
                found.map_or(Ok(()), |found| editor.remove(found))?;
            } else if let Some(found) = live {
                editor.set_expiry(found, expiry.time_ms(now_ms))?;
            }
            Ok(live.is_some())
        })
    }

    /// Changes a volume's record in whichever store is current once its lock is held.
    fn change<R>(
        self,
        name: &[u8],
        change: impl for<'r> Fn(&Table, Editor<'r>, &Key, Option<Found<'r>>) -> Step<R>,
    ) -> Result<R> {
        loop {
            let table = self.0.kept_table_to_write()?;
            let key = key_of(&table, name)?;
            let if_current = |editor| {
                let found = Editor::find(editor, &key)?;
                (!is_frozen(&table)).then(|| change(&table, editor, &key, found)).transpose()
            };
            if let Some(result) = table.edit(&key, if_current)? {
                return Ok(result);
            }
        }
    }

    /// Every name, sorted, including those of volumes that may only be served stale.
    pub fn names(self) -> Result<Vec<Vec<u8>>> {
        own_names(self.0.kept_table()?)
    }

    /// Starts reading or creating a volume. A lease that it grants goes to [`NewVolume::publish`].
    pub fn attempt(self, name: &[u8], owner: Owner) -> Attempt {
        self.0.cache().attempt_in(Space::Volume, name, owner)
    }
}
