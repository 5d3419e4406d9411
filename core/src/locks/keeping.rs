//! Carrying locks to a successor store.
//!
//! Their holders have no process id there, so nobody could tell that one had died. A carried lock
//! therefore always has an expiry, which its holder's next refresh replaces.

use super::hold::{CARRIED, Holder, is_in_force};
use super::records::{self, Record};
use crate::Result;
use crate::os::clock;
use crate::store::kept::{Emit, Keeper, Restore};
use crate::table::{Key, NEVER, Space, Table};

/// Longer than nearly any request, and than Symfony's locks last by default.
const SESSION_GRACE_MS: u64 = 30_000;
const LOCK_GRACE_MS: u64 = 300_000;

const SPACES: [Space; 2] = [Space::Lock, Space::SessionLease];

pub(crate) struct LockKeeper;

impl Keeper for LockKeeper {
    fn dump(&self, from: Table, emit: &mut Emit) -> Result<u64> {
        records::dump(from, &SPACES, emit)
    }

    fn restore<'r>(&self, to: Table<'r>) -> Result<Box<dyn Restore + 'r>> {
        Ok(records::restore(to, &SPACES, put))
    }
}

fn put(to: Table, record: Record) -> Result<()> {
    let holder = Holder::parse(record.value).ok_or_else(records::damaged)?;
    let is_session = record.space == Space::SessionLease;
    let expires_at_ms = match record.expires_at_ms {
        NEVER => clock::now_ms() + if is_session { SESSION_GRACE_MS } else { LOCK_GRACE_MS },
        time_ms => time_ms,
    };
    let key = Key::new(to.member.region, record.space, 0, record.key);
    let carried = Holder { process: CARRIED, ..holder };
    let put = carried.put(to, key, expires_at_ms, |editor, lease| {
        // Whoever locked a session before it arrived has read nothing, and must give way.
        let is_premature = is_session && editor.find(&key.in_space(Space::Session))?.is_none();
        Ok(is_premature || !is_in_force(lease))
    });
    put.map(drop)
}
