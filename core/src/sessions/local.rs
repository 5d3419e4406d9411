//! A session's data in shared memory: an item beside its lease, under the same lock.

use crate::locks::{Hold, is_unexpired};
use crate::memory::Checked;
use crate::table::{Body, Draft, Item, Key, Space};
use crate::{Result, Store};

/// Visits a session, with no lock.
fn visit<R>(store: &Store, id: &[u8], visit: impl Fn(Item) -> Checked<R>) -> Result<Option<R>> {
    let table = store.kept_table()?;
    table.read_live(&Key::new(table.member.region, Space::Session, 0, id), |seen| visit(seen.item))
}

pub(super) fn exists(store: &Store, id: &[u8]) -> Result<bool> {
    Ok(visit(store, id, |_| Ok(()))?.is_some())
}

pub(super) fn read(hold: Hold) -> Result<Option<Vec<u8>>> {
    visit(hold.store, hold.name, |item| {
        let (mut start, len) = item.body()?;
        let mut data = vec![0; len];
        start.read(item.region(), &mut data).map(|()| data)
    })
}

/// Answers false, changing nothing, unless `token` holds the lock.
pub(super) fn write(
    hold: Hold,
    token: u64,
    data: &[u8],
    expires_at_ms: u64,
    is_unchanged: bool,
) -> Result<bool> {
    hold.change(|change| {
        let key = change.key.in_space(Space::Session);
        let (draft, mut is_held) = (Draft::new(key, Body::Bytes(data, &[]), expires_at_ms), false);
        change.table.put_rationed(&draft, |editor, old| {
            is_held = change.is_held_by(editor, token)?;
            match old.filter(|old| is_held && is_unchanged && is_unexpired(old.item)) {
                Some(old) => Ok(editor.set_expiry(old, expires_at_ms).map(|()| false)?),
                None => Ok(is_held),
            }
        })?;
        Ok(is_held)
    })
}

/// Answers false, changing nothing, unless `token` holds the lock.
pub(super) fn remove(hold: Hold, token: u64) -> Result<bool> {
    hold.change(|change| {
        change.table.edit(&change.key, |editor| {
            let is_held = change.is_held_by(editor, token)?;
            let session = editor.find(&change.key.in_space(Space::Session))?;
            session.filter(|_| is_held).map(|session| editor.remove(session)).transpose()?;
            Ok(is_held)
        })
    })
}
