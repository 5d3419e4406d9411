//! A lease that excludes: it is never taken from a living holder before it expires.
//!
//! Its value is `process id:32 | token:64`. The token stays the same when the lease moves to a
//! successor store, where the holder has no process id until it next calls.

use crate::memory::lock::LIVENESS_INTERVAL;
use crate::memory::{Checked, Damaged, Step};
use crate::os::{clock, futex};
use crate::table::{Body, Clock, Draft, Editor, Found, Item, Key, Space, Table};
use crate::{Result, Store};
use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};

/// The process id of a lease that has been carried over.
pub(super) const CARRIED: u32 = 0;

#[derive(Clone, Copy)]
pub(crate) struct Holder {
    pub process: u32,
    pub token: u64,
}

impl Holder {
    pub fn of(lease: Item) -> Checked<Self> {
        let mut bytes = [0; 12];
        Self::parse(lease.read_prefix(&mut bytes)?).ok_or(Damaged)
    }

    pub(super) fn parse(value: &[u8]) -> Option<Self> {
        let (process, token) = value.split_first_chunk()?;
        let token = u64::from_le_bytes(token.try_into().ok()?);
        Some(Self { process: u32::from_le_bytes(*process), token })
    }

    pub fn is_carried(self) -> bool {
        self.process == CARRIED
    }

    pub(super) fn put<'r>(
        self,
        table: Table<'r>,
        key: Key,
        expires_at_ms: u64,
        is_wanted: impl FnMut(Editor<'r>, Option<Found<'r>>) -> Step<bool>,
    ) -> Result<bool> {
        let (process, token) = (self.process.to_le_bytes(), self.token.to_le_bytes());
        table
            .put_rationed(&Draft::new(key, Body::Bytes(&process, &token), expires_at_ms), is_wanted)
    }
}

pub(crate) fn is_unexpired(item: Item) -> bool {
    !Clock::default().has_reached(item.expires_at_ms())
}

/// Whether a lease keeps others out.
pub(super) fn is_in_force(lease: Option<Found>) -> bool {
    lease.is_some_and(|lease| is_unexpired(lease.item) && !lease.item.is_orphan())
}

/// One try at a change, which counts only if the store was not being moved.
pub(crate) struct Change<'r, 'k> {
    pub table: Table<'r>,
    /// The lease's key.
    pub key: Key<'k>,
    was_frozen: Cell<bool>,
}

impl Change<'_, '_> {
    /// To be asked under the lock, before anything else.
    pub fn may_proceed(&self) -> bool {
        self.was_frozen.set(self.table.member.region.header().is_frozen());
        !self.was_frozen.get()
    }

    /// Whether the change may proceed, and the lease is that of `token`.
    pub fn is_held_by(&self, editor: Editor, token: u64) -> Checked<bool> {
        Ok(self.may_proceed() && is_of(editor.find(&self.key)?, token)?)
    }
}

fn is_of(lease: Option<Found>, token: u64) -> Checked<bool> {
    let Some(lease) = lease.filter(|lease| is_unexpired(lease.item)) else { return Ok(false) };
    Ok(Holder::of(lease.item)?.token == token)
}

/// The lease on one name, in shared memory.
#[derive(Clone, Copy)]
pub(crate) struct Hold<'a> {
    pub store: &'a Store,
    pub space: Space,
    pub name: &'a [u8],
}

/// The answer of [`Hold::take`].
pub(crate) enum Taken {
    Yours {
        token: u64,
    },
    /// `bell` is for [`Hold::wait`].
    Held {
        bell: u32,
    },
}

impl<'a> Hold<'a> {
    pub fn change<R>(self, mut run: impl FnMut(&Change<'a, 'a>) -> Result<R>) -> Result<R> {
        loop {
            let table = self.store.kept_table_to_write()?;
            let key = Key::new(table.member.region, self.space, 0, self.name);
            let change = Change { table, key, was_frozen: Cell::new(false) };
            let result = run(&change)?;
            if !change.was_frozen.get() {
                return Ok(result);
            }
        }
    }

    pub fn take(self, expires_at_ms: u64) -> Result<Taken> {
        static TAKEN: AtomicU32 = AtomicU32::new(0);
        let serial = TAKEN.fetch_add(1, Ordering::Relaxed);
        self.change(|change| {
            let (member, mut bell) = (change.table.member, 0);
            let process = member.id.bits();
            let token =
                member.region.header().seed.get() ^ (u64::from(process) << 32 | u64::from(serial));
            let holder = Holder { process, token };
            let is_ours =
                holder.put(change.table, change.key, expires_at_ms, |editor, lease| {
                    let is_held = is_in_force(lease);
                    if is_held {
                        bell = editor.listen_for_leases();
                    }
                    Ok(change.may_proceed() && !is_held)
                })?;
            Ok(if is_ours { Taken::Yours { token } } else { Taken::Held { bell } })
        })
    }

    /// Sleeps until a lease ends, or for 10 ms, so that a death or an expiry is noticed.
    pub fn wait(self, bell: u32) {
        if let Ok(table) = self.store.table(Clock::default()) {
            let region = table.member.region;
            let shard = Key::new(region, self.space, 0, self.name).shard(region);
            futex::wait(&region.shards()[shard as usize].lease_bell, bell, LIVENESS_INTERVAL);
        }
    }

    /// Gives the lease a new expiry, unless it is no longer that of `token`.
    pub fn renew(self, token: u64, expires_at_ms: u64) -> Result<bool> {
        self.change(|change| {
            let holder = Holder { process: change.table.member.id.bits(), token };
            holder.put(change.table, change.key, expires_at_ms, |_, lease| {
                Ok(change.may_proceed() && is_of(lease, token)?)
            })
        })
    }

    pub fn is_held_by(self, token: u64) -> Result<bool> {
        self.change(|change| {
            change.table.edit(&change.key, |editor| Ok(change.is_held_by(editor, token)?))
        })
    }

    /// Answers whether the lease was still that of `token`.
    pub fn release(self, token: u64) -> Result<bool> {
        self.change(|change| {
            change.table.edit(&change.key, |editor| {
                let lease = editor.find(&change.key)?;
                let is_ours = change.may_proceed() && is_of(lease, token)?;
                lease.filter(|_| is_ours).map(|lease| editor.remove(lease)).transpose()?;
                Ok(is_ours)
            })
        })
    }
}

/// When an expiry given now falls.
pub(crate) fn time_of(expiry: crate::Expiry) -> u64 {
    expiry.time_ms(clock::now_ms())
}
