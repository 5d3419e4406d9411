//! Saving sessions, and carrying them to a successor store.

use crate::Result;
use crate::locks::records::{self, Record};
use crate::locks::{Holder, is_unexpired};
use crate::store::kept::{Emit, Keeper, Restore};
use crate::table::{Body, Draft, Key, Space, Table};

const SPACES: [Space; 1] = [Space::Session];

pub(crate) struct SessionKeeper;

impl Keeper for SessionKeeper {
    fn dump(&self, from: Table, emit: &mut Emit) -> Result<u64> {
        records::dump(from, &SPACES, emit)
    }

    fn restore<'r>(&self, to: Table<'r>) -> Result<Box<dyn Restore + 'r>> {
        Ok(records::restore(to, &SPACES, put))
    }
}

/// After an unlink, a new process may use a session's id before its data has arrived. What it has
/// stored wins, unless that is nothing; and if it is still at work, it loses its lock.
fn put(to: Table, record: Record) -> Result<()> {
    let key = Key::new(to.member.region, Space::Session, 0, record.key);
    let draft = Draft::new(key, Body::Bytes(record.value, &[]), record.expires_at_ms);
    let put = to.put_rationed(&draft, |editor, present| {
        if let Some(present) = present.filter(|present| is_unexpired(present.item))
            && present.item.body()?.1 > 0
        {
            return Ok(false);
        }
        if let Some(lease) = editor.find(&key.in_space(Space::SessionLease))?
            && !Holder::of(lease.item)?.is_carried()
        {
            editor.remove(lease)?;
        }
        Ok(true)
    });
    put.map(drop)
}
