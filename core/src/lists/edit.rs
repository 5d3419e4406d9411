//! Adding, changing and removing one record.

use super::cell::{Audience, Cell, Detached, Input, Output, Value};
use super::chunk::Chunk;
use super::compaction::{Usage, compact};
use super::ids::{IdChange, rounded};
use super::rewrite::ChunkChange;
use super::storage::Storage;
use super::tree::Branch;
use super::version::{Root, Version, position_as_id};
use super::{List, damaged, duplicate_id, invalid, merge, out_of_positions};
use crate::os::clock;
use crate::remote::Patience;
use crate::value::Writer;
use crate::volumes::VolumeEdit;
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
        root.live_bytes = root.live_bytes.saturating_sub(root.bytes_with(&old));
        root.chunk_count = root.chunk_count.saturating_sub((old != Chunk::default()).into());
        let chunk = ChunkChange::new(source, old, slot, record, fills_chunk)?;
        Ok(Self { root, chunk, branch: root.chunks.branch(source, number)?, ids: None })
    }

    /// Answers false if another host's change has come first.
    fn commit(self, storage: &Storage, mut edit: VolumeEdit) -> Result<bool> {
        let Self { mut root, chunk, branch, ids } = self;
        let chunk = chunk.write(&mut edit)?;
        root.chunk_count = root.chunk_count.saturating_add((chunk != Chunk::default()).into());
        root.chunks = branch.set(&mut edit, chunk)?;
        root.ids = ids.map_or(Ok(root.ids), |ids| ids.write(&mut edit))?;
        root.live_bytes = root.live_bytes.saturating_add(root.bytes_with(&chunk));
        root.modified_at_ms = clock::now_ms();
        let root = root.append(&mut edit)?;
        storage.commit(edit, root)
    }
}

impl List {
    /// Adds a record at the end, and gives its id.
    pub fn push<'w>(&self, record: &[u8], out: &'w mut Writer) -> Result<&'w [u8]> {
        let (cell, mut id) = (Input::cell_of(record)?, Cell::NULL);
        self.edit(|version| {
            let Root { next_position: position, records, ids, .. } = version.root;
            let mut id_change = None;
            id = position_as_id(position);
            if let Some(path) = version.id_path()? {
                let refused = |error| invalid(format!("cannot add the record: {error}"));
                let hash;
                (id, hash) = ids.id_to_store(&cell, &path).map_err(refused)?;
                if version.find(id.value()?)?.is_some() {
                    return Err(refused(duplicate_id(id.value()?, "another record")));
                }
                let ids = ids.noting_rounded(rounded(id.value()?));
                id_change = Some(ids.adding(version.source, hash, position, records)?);
            }
            let mut change =
                Change { ids: id_change, ..Change::new(version, position, Some(record))? };
            change.root.next_position = position.checked_add(1).ok_or_else(out_of_positions)?;
            change.root.records = records.saturating_add(1);
            Ok(Some(change))
        })?;
        let mut out = self.output(out);
        out.cell(id, &Detached)?;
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
                if !old.equals(new) || !version.is_only_id_of(position, new, &path)? {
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
    fn edit(&self, mut plan: impl FnMut(&Version) -> Result<Option<Change>>) -> Result<bool> {
        let storage = self.storage()?;
        let lock = || storage.edit()?.ok_or_else(|| self.gone());
        let (mut was_full, mut patience) = (false, Patience::new(self.store.settings().timeout));
        loop {
            let mut edit = lock()?;
            let usage = Usage::of(&edit)?;
            if usage.calls_for_compaction(&edit, was_full)? {
                compact(&storage, edit)?;
                edit = lock()?;
            }
            let Some(change) = plan(&Version::open(edit.volume(), &Bump::new())?)? else {
                return Ok(false);
            };
            // With room for a copy it is something else that is full, such as the server.
            let is_cramped = was_full && usage.spare(&edit)?.is_none();
            match change.commit(&storage, edit) {
                Err(error) if error.kind() == ErrorKind::Full && was_full => {
                    return Err(if is_cramped { usage.explain(&error) } else { error });
                }
                Err(error) if error.kind() == ErrorKind::Full => was_full = true,
                Ok(false) => patience.lose_race()?,
                result => return result,
            }
        }
    }
}

fn changed_id(old: Value, new: Value) -> crate::Error {
    invalid(format!(
        "an update cannot change the id {} to {}; remove the record and push a new one",
        old.describe(),
        new.describe()
    ))
}
