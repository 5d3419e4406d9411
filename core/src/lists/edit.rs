//! Adding, changing and removing one record.

use super::cell::{Audience, Cell, Detached, Input, Output, Value};
use super::chunk::Chunk;
use super::ids::IdChange;
use super::rewrite::{ChunkChange, compact};
use super::tree::Branch;
use super::version::{Root, Version, position_as_id};
use super::{List, damaged, duplicate_id, invalid, merge, out_of_positions};
use crate::os::clock;
use crate::value::Writer;
use crate::{ErrorKind, Result};
use bumpalo::Bump;

/// All that an edit will write, worked out from the version that it starts from.
struct Change {
    root: Root,
    chunk: ChunkChange,
    branch: Branch<Chunk>,
    ids: Option<IdChange>,
}

impl Change {
    /// Puts an encoded record at `position`, or with none empties it.
    fn new(version: &Version, position: u32, record: Option<&[u8]>) -> Result<Self> {
        let Version { source, mut root } = *version;
        let (number, slot) = root.place(position);
        let old: Chunk = root.chunks.get(source, number)?;
        let fills_chunk = position == root.next_position && u32::from(slot) + 1 == root.chunk_size;
        root.chunk_count = root.chunk_count.saturating_sub((old != Chunk::default()).into());
        let chunk = ChunkChange::new(source, old, slot, record, fills_chunk)?;
        Ok(Self { root, chunk, branch: root.chunks.branch(source, number)?, ids: None })
    }
}

impl List {
    /// Adds a record at the end, and gives its id.
    pub fn push<'w>(&self, record: &[u8], out: &'w mut Writer) -> Result<&'w [u8]> {
        let (cell, mut out) = (Input::cell_of(record)?, self.output(out));
        self.edit(|version| {
            let Root { next_position: position, records, ids, .. } = version.root;
            let (mut id, mut id_change) = (position_as_id(position), None);
            if let Some(path) = version.id_path()? {
                id = path.follow(Cell::Stored(&cell), &Detached)?.or_null();
                let refused = |error| invalid(format!("cannot add the record: {error}"));
                let hash = ids.hash_to_store(id.value()?).map_err(refused)?;
                if version.find(id.value()?)?.is_some() {
                    return Err(refused(duplicate_id(id.value()?, "another record")));
                }
                id_change = Some(ids.adding(version.source, hash, position, records)?);
            }
            let mut change =
                Change { ids: id_change, ..Change::new(version, position, Some(record))? };
            change.root.next_position = position.checked_add(1).ok_or_else(out_of_positions)?;
            change.root.records = records.saturating_add(1);
            out.cell(id, &Detached).map(|()| Some(change))
        })?;
        out.finish()
    }

    /// Merges the fields of `changes` into a record, or replaces one that has no fields. Answers
    /// whether there is a record with that id.
    pub fn update(&self, id: &[u8], changes: &[u8]) -> Result<bool> {
        let (id, changes) = (Input::cell_of(id)?, Input::cell_of(changes)?);
        self.edit(|version| {
            let Some((position, row)) = version.find(Cell::Stored(&id).value()?)? else {
                return Ok(None);
            };
            let mut writer = Writer::new();
            let mut merged = Output::new(&mut writer, Audience::List);
            merge::write(&row.row(), Cell::Stored(&changes), &mut merged)?;
            let merged = merged.finish()?;
            let cell = Input::cell_of(merged)?;
            if let Some(path) = version.id_path()? {
                let old = row.row().field(&path)?.value()?;
                let new = path.follow(Cell::Stored(&cell), &Detached)?.or_null().value()?;
                let is_taken = version.find(new)?.is_none_or(|(other, _)| other != position);
                if !old.equals(new) || is_taken {
                    return Err(changed_id(old, new));
                }
            }
            Change::new(version, position, Some(merged)).map(Some)
        })
    }

    /// Removes a record, and answers whether there was one.
    pub fn remove(&self, id: &[u8]) -> Result<bool> {
        let id = Input::cell_of(id)?;
        self.edit(|version| {
            let Some((position, row)) = version.find(Cell::Stored(&id).value()?)? else {
                return Ok(None);
            };
            let mut change = Change::new(version, position, None)?;
            change.root.records = change.root.records.saturating_sub(1);
            if let Some(path) = version.id_path()? {
                let hash =
                    version.root.ids.hash(row.row().field(&path)?.value()?).ok_or_else(damaged)?;
                change.ids = Some(version.root.ids.removing(version.source, hash, position)?);
            }
            Ok(Some(change))
        })
    }

    /// Runs `plan` under the list's writer lock, and publishes what it returns.
    fn edit(&self, plan: impl FnOnce(&Version) -> Result<Option<Change>>) -> Result<bool> {
        let lock = || self.store.volumes().edit(&self.name)?.ok_or_else(|| self.gone());
        let (mut edit, spill, mut retry_at) = (lock()?, Bump::new(), 0);
        if edit.volume().len() >= Version::open(edit.volume(), &spill)?.root.compact_at {
            match compact(&edit) {
                Ok((successor, root)) => {
                    edit.replace(successor, root).or_else(ignore_full)?;
                    edit = lock()?;
                }
                Err(error) => ignore_full(error)?,
            }
            // If there was no room for the copy, trying at every edit would only make them all slow.
            retry_at = edit.volume().len() + edit.volume().len() / 16;
        }
        let Some(change) = plan(&Version::open(edit.volume(), &spill)?)? else { return Ok(false) };
        let Change { mut root, chunk, branch, ids } = change;
        let chunk = chunk.write(&mut edit)?;
        root.chunk_count = root.chunk_count.saturating_add((chunk != Chunk::default()).into());
        root.chunks = branch.set(&mut edit, chunk)?;
        root.ids = ids.map_or(Ok(root.ids), |ids| ids.write(&mut edit))?;
        (root.modified_at_ms, root.compact_at) = (clock::now_ms(), root.compact_at.max(retry_at));
        let root = root.append(&mut edit)?;
        edit.commit(root).map(|()| true)
    }
}

fn ignore_full(error: crate::Error) -> Result<()> {
    if error.kind() == ErrorKind::Full { Ok(()) } else { Err(error) }
}

fn changed_id(old: Value, new: Value) -> crate::Error {
    invalid(format!(
        "an update cannot change the id {} to {}; remove the record and push a new one",
        old.describe(),
        new.describe()
    ))
}
