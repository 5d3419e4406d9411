//! Local copies: ordinary cache items, under scopes that hold the epoch.
//!
//! An entry's *copy* is its value under the caller's key, which the cache's own reads serve. A
//! *mirror* is the bytes of any announced key, or its absence, under the server's name for it.
//!
//! Whoever hears of a change counts a disturbance for the key, and then removes both. Whoever fills
//! either notes that count before asking the server, and stores only if, under the shard's lock, it
//! has not moved. So a fill always loses to a change that raced with it.

use super::cache::HEAD_LEN;
use super::lists::next_list_change_ms;
use super::{Redis, Remote};
use crate::memory::{Board, RELEASE_MASK};
use crate::os::{Word32, clock};
use crate::table::{Basis, Body, Clock, Condition, Dependency, Draft, Key, NEVER, Space, Table};
use crate::{Buffer, Result};
use rapidhash::v3::rapidhash_v3;
use redis::cmd;
use std::sync::atomic::{Ordering, fence};
use std::time::Duration;

/// Copies are not worth a wait for a stopped writer.
const PATIENCE: Duration = Duration::from_millis(20);
/// A value larger than this part of the store would push out too many others.
const LARGEST_SHARE: usize = 4;
/// A node that is importing its first slot is not yet listened to, and keys are created there.
const ABSENCE_ON_CLUSTER_MS: u64 = 500;
/// In place of a release, in a mirror's scope.
const MIRRORS: u64 = RELEASE_MASK;

/// The right to keep what the server is about to say of one key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ticket {
    seed: u64,
    /// The mirrors' scope, which shows the epoch.
    scope: u64,
    detours: u64,
    stripe: usize,
    disturbances: u32,
}

/// How much of a key's value a mirror holds. It is the mirror's first byte.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// An entry's record without its value.
    Head = 1,
    Whole = 2,
}

/// What is known of a key on the server.
pub struct Sighting {
    pub bytes: Option<Vec<u8>>,
    /// Its mirror's stamp, if it has one.
    pub mirror: Option<u64>,
}

fn stripe_of<'b>(board: &'b Board, key: &[u8]) -> (usize, &'b Word32) {
    let stripe = rapidhash_v3(key) as usize % board.disturbances.len();
    (stripe, &board.disturbances[stripe])
}

impl Remote {
    /// What stands for `release` in its copies' scope. Another remote's copies have another.
    #[inline(always)]
    fn copy_mark(&self, release: u64) -> u64 {
        release ^ self.identity
    }

    /// The scope of the copies of `release`, while they are fresh.
    #[inline(always)]
    pub fn scope_of_copies(&self, board: &Board, release: u64) -> Option<u64> {
        board.fresh_scope(self.copy_mark(release), self.lease_ms)
    }

    fn table(&self) -> Result<Table<'_>> {
        Ok(Table { timeout: &PATIENCE, ..self.local.table(Clock::default())? })
    }

    fn detours(&self) -> u64 {
        self.as_redis().map_or(0, |redis| redis.client.detours.load(Ordering::SeqCst))
    }

    pub(super) fn ticket(&self, key: &[u8]) -> Option<Ticket> {
        self.tickets().map(|ticket_for| ticket_for(key))
    }

    /// Answers `None` while there are no copies, and then sees to it that somebody listens.
    pub(super) fn tickets(&self) -> Option<impl Fn(&[u8]) -> Ticket> {
        let board = self.board().ok().filter(|board| self.is_recorded(board))?;
        let Some(scope) = self.scope_of_copies(board, MIRRORS) else {
            if self.as_redis().is_some() && !self.is_operator {
                self.stand_for_election();
            }
            return None;
        };
        let (seed, detours) = (self.seed(), self.detours());
        Some(move |key: &[u8]| {
            let (stripe, count) = stripe_of(board, key);
            Ticket { seed, scope, detours, stripe, disturbances: count.get() }
        })
    }

    /// Stores what `draft` makes of its key, and answers the stamp, unless the ticket has lapsed.
    pub(super) fn fill<'k>(
        &self,
        ticket: Ticket,
        release: u64,
        name: &'k [u8],
        draft: impl FnOnce(Key<'k>) -> Draft<'k>,
    ) -> Option<u64> {
        let table = self.table().ok()?;
        let (region, header) = (table.member.region, table.member.region.header());
        // The reply must have come from a primary that the listener hears.
        let is_heard = self.as_redis().is_none_or(|redis| {
            redis.known_topology() == Some(header.board.topology.get())
                && self.detours() == ticket.detours
        });
        if !is_heard || header.seed.get() != ticket.seed || name.len() > crate::MAX_KEY_LEN {
            return None;
        }
        let scope = Board::scope_in(ticket.scope, self.copy_mark(release));
        let condition =
            Condition::Undisturbed { stripe: ticket.stripe, count: ticket.disturbances };
        let draft = draft(Key::new(region, Space::Cache, scope, name));
        (draft.len() <= region.geometry.size / LARGEST_SHARE)
            .then(|| table.put_any_if(draft, condition, clock::now_ms()).ok())??
    }

    /// The mirror of `key`, if it holds at least `extent`.
    pub(super) fn reflection(&self, key: &[u8], extent: Extent) -> Option<Sighting> {
        let (scope, table, mut buffer) =
            (self.scope_of_copies(self.board().ok()?, MIRRORS)?, self.table().ok()?, Buffer::new());
        let key = Key::new(table.member.region, Space::Cache, scope, key);
        let found = table.read_live(&key, |seen| {
            seen.note_use();
            Ok((buffer.fill(seen.item)?, seen.item.stamp()))
        });
        let (copied, stamp) = found.ok()??;
        let bytes = match buffer.value(copied) {
            [] => None,
            [_, bytes @ ..] if extent == Extent::Head => {
                Some(bytes[..bytes.len().min(HEAD_LEN)].to_vec())
            }
            [held, bytes @ ..] if *held == extent as u8 => Some(bytes.to_vec()),
            _ => return None,
        };
        Some(Sighting { bytes, mirror: Some(stamp) })
    }

    /// Mirrors what the server has said, until `expires_at_ms` at the latest, and answers the stamp.
    pub(super) fn reflect(
        &self,
        ticket: Ticket,
        key: &[u8],
        (bytes, extent): (Option<&[u8]>, Extent),
        expires_at_ms: u64,
    ) -> Option<u64> {
        // Copies that rest on an equal mirror would fall with it.
        if let Some(equal) =
            self.reflection(key, extent).filter(|old| old.bytes.as_deref() == bytes)
        {
            return equal.mirror;
        }
        let ttl_ms = if bytes.is_none() && self.as_redis().is_some_and(Redis::is_cluster) {
            ABSENCE_ON_CLUSTER_MS
        } else {
            self.local.settings().local_ttl.map_or(NEVER, |ttl| ttl.as_millis() as u64)
        };
        let due_ms = clock::now_ms().saturating_add(ttl_ms).min(expires_at_ms);
        let head = [extent as u8];
        let body = bytes.map_or(Body::Bytes(&[], &[]), |bytes| Body::Bytes(&head, bytes));
        self.fill(ticket, MIRRORS, key, |key| Draft::new(key, body, due_ms))
    }

    /// What a copy records in order to last no longer than the mirror of `key` with that stamp.
    pub(super) fn dependency_on(
        &self,
        ticket: Ticket,
        key: &[u8],
        stamp: u64,
    ) -> Option<Dependency> {
        let key = Key::new(self.table().ok()?.member.region, Space::Cache, ticket.scope, key);
        Some(Dependency::new(Basis::Entry, &key, stamp))
    }

    /// The manifest under a list's key, from shared memory for as long as no host changes it.
    pub fn mirror(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let redis = self.redis("lists")?;
        if let Some(known) = self.reflection(key, Extent::Whole) {
            return Ok(known.bytes);
        }
        let ticket = self.ticket(key);
        let bytes: Option<Vec<u8>> = redis.parse(redis.call(key, cmd("GET").arg(key))?)?;
        let (held, until_ms) = (bytes.as_deref(), next_list_change_ms(bytes.as_deref()));
        ticket.and_then(|ticket| self.reflect(ticket, key, (held, Extent::Whole), until_ms));
        Ok(bytes)
    }

    /// Follows every write to an announced key, so that this host reads it at once.
    pub(super) fn forget_key(&self, key: &[u8]) {
        self.forget_keys([key]);
    }

    /// A writer that is stopped is waited for once: then all copies go.
    pub(super) fn forget_keys<'k>(&self, keys: impl IntoIterator<Item = &'k [u8]>) {
        let Ok(table) = self.table() else { return };
        let (region, board) = (table.member.region, &table.member.region.header().board);
        for key in keys {
            stripe_of(board, key).1.update(|count| count.wrapping_add(1));
            // A fill that has not seen that count has locked its shard, or has finished.
            fence(Ordering::SeqCst);
            for (release, name) in self.entry_in(key).into_iter().chain([(MIRRORS, key)]) {
                let scope = board.scope(self.copy_mark(release));
                let key = Key::new(region, Space::Cache, scope, name);
                if table.is_absent_and_unlocked(&key) {
                    continue;
                }
                let removed = table.edit(&key, |editor| {
                    Ok(editor.find(&key)?.map_or(Ok(()), |found| editor.remove(found))?)
                });
                if removed.is_err() {
                    return board.advance_epoch();
                }
            }
        }
    }

    pub(super) fn drop_copies(&self) {
        let _ = self.board().map(Board::advance_epoch);
    }
}
