//! Reading a key, or else getting its lease.

use super::lease::Grant;
use super::{Lease, Owner, Subject, waits};
use crate::cache::{Copied, observe};
use crate::memory::lock::LIVENESS_INTERVAL;
use crate::memory::{Checked, ProcessId, Step};
use crate::os::{clock, futex};
use crate::remote::{Claimant, RemoteCache, Turn};
use crate::table::{Dependency, Editor, Info, Item, Key, Party, Seen, Space, Table, Tenure};
use crate::{Buffer, Cache, Entry, Result};
use smallvec::SmallVec;

/// The answer of [`Attempt::begin`].
pub enum Begin<'b, L = Lease> {
    /// The key has a value.
    Hit(Entry<'b>),
    /// Another owner is computing; here is the expired value.
    Stale(Entry<'b>),
    /// Compute the value, and commit it.
    Yours(L),
    /// Another owner is computing. Call [`Attempt::wait`], then begin again.
    Wait,
}

/// One caller's effort to read a key or get its lease. [`Cache::remember`] is the usual way to it.
pub struct Attempt {
    pub(super) subject: Subject,
    owner: Owner,
    pub(super) stale_ms: u64,
    refused: Option<u64>,
    pub(super) is_forced: bool,
    /// The lease bell's value when the answer was last `Wait`.
    bell: u32,
    /// The process under whose id the wait is on record.
    waiting_as: Option<ProcessId>,
    pub(super) has_counted: bool,
    claimant: Claimant,
}

/// A value that has been copied into the caller's buffer.
struct Usable {
    is_fresh: bool,
    /// What the frame around the caller comes to depend on, if it is served.
    observed: Option<Vec<Dependency>>,
    copied: (Copied, Info),
}

/// What the lock showed.
enum Claim {
    /// A value has arrived since the lock-free read.
    ReadAgain,
    Granted {
        stamp: u64,
        is_reentrant: bool,
    },
    Held {
        holder: Party,
        stamp: u64,
        bell: u32,
    },
}

impl Cache<'_> {
    /// Starts reading or computing `key`.
    #[inline]
    pub fn attempt(&self, key: &[u8], owner: Owner) -> Attempt {
        self.attempt_in(Space::Cache, key, owner)
    }

    #[inline]
    pub(crate) fn attempt_in(&self, space: Space, key: &[u8], owner: Owner) -> Attempt {
        let (store, outer) = (self.store.clone(), self.frame.cloned());
        let subject =
            Subject { store, clock: self.clock, outer, space, key: SmallVec::from_slice(key) };
        Attempt {
            subject,
            owner,
            stale_ms: 0,
            refused: None,
            is_forced: false,
            bell: 0,
            waiting_as: None,
            has_counted: false,
            claimant: Claimant::default(),
        }
    }
}

impl Attempt {
    /// While another owner computes, take a value that expired at most `stale_ms` ago.
    pub fn accept_stale(mut self, stale_ms: u64) -> Self {
        self.stale_ms = stale_ms;
        self
    }

    /// Leaves the statistics alone, for a caller whose own read has just missed.
    pub fn uncounted(mut self) -> Self {
        self.has_counted = true;
        self
    }

    /// Treats the value with this [stamp](crate::Info::stamp) as missing, because the caller
    /// cannot use it.
    pub fn refuse(&mut self, stamp: u64) {
        self.refused = Some(stamp);
        self.claimant.refuses_next = true;
    }

    /// Reads the key or claims its lease. It never sleeps for the lease.
    pub fn begin<'b>(&mut self, buffer: &'b mut Buffer) -> Result<Begin<'b>> {
        Ok(match self.step(buffer)? {
            Begin::Hit(entry) => Begin::Hit(entry),
            Begin::Stale(entry) => Begin::Stale(entry),
            Begin::Yours(grant) => Begin::Yours(Lease { subject: self.subject.clone(), grant }),
            Begin::Wait => Begin::Wait,
        })
    }

    pub(super) fn step<'b>(&mut self, buffer: &'b mut Buffer) -> Result<Begin<'b, Grant>> {
        if self.subject.is_remote() {
            return self.step_remotely(buffer);
        }
        let (table, key) = self.subject.locate()?;
        let me = Party::new(table.member.id, self.owner.0);
        let mut deadlocked = None;
        let begin = loop {
            let usable =
                table.read(&key, |seen| self.copy_if_usable(&table, &key, seen, buffer))?;
            let stale = match usable.flatten() {
                Some(copy) if copy.is_fresh => break Begin::Hit(self.serve(copy, buffer)),
                stale => stale,
            };
            match (self.claim(&table, &key, me, deadlocked)?, stale) {
                (Claim::ReadAgain, _) => {}
                (Claim::Granted { stamp, is_reentrant }, _) => {
                    let releaser = (!is_reentrant).then_some(table.member.id);
                    break Begin::Yours(Grant::Local { stamp, releaser });
                }
                (Claim::Held { .. }, Some(stale)) => {
                    break Begin::Stale(self.serve(stale, buffer));
                }
                (Claim::Held { holder, stamp, bell }, None) => {
                    if self.waiting_as != Some(table.member.id) {
                        waits::record(&table, me, &key)?;
                        self.waiting_as = Some(table.member.id);
                    }
                    if !waits::lead_back_to(&table, holder, me)? {
                        self.bell = bell;
                        return Ok(Begin::Wait);
                    }
                    deadlocked = Some(stamp);
                }
            }
        };
        if !std::mem::replace(&mut self.has_counted, true) {
            table.count_read(!matches!(begin, Begin::Yours(_)));
        }
        self.stop_waiting();
        Ok(begin)
    }

    /// The usual case after the caller's own miss: nobody else is computing.
    pub(super) fn claim_at_once(&self) -> Option<Grant> {
        let Subject { store, clock, key, .. } = &self.subject;
        let table = store.table(*clock).ok().filter(|_| !store.is_remote())?;
        let tenure = Tenure::new(Party::new(table.member.id, self.owner.0), clock::now_ms());
        let stamp = tenure.put_at_once(&table, store.scope, key)?;
        Some(Grant::Local { stamp, releaser: Some(table.member.id) })
    }

    fn copy_if_usable(
        &self,
        table: &Table,
        key: &Key,
        seen: Seen,
        buffer: &mut Buffer,
    ) -> Checked<Option<Usable>> {
        if !self.is_usable(table, seen.item, self.stale_ms)? {
            return Ok(None);
        }
        seen.note_use();
        Ok(Some(Usable {
            observed: self.subject.outer.as_ref().map(|_| observe(key, seen.item)).transpose()?,
            is_fresh: !table.clock.has_reached(seen.item.expires_at_ms()),
            copied: (buffer.fill(seen.item)?, seen.info()),
        }))
    }

    fn serve<'b>(&self, usable: Usable, buffer: &'b Buffer) -> Entry<'b> {
        if let (Some(outer), Some(observed)) = (&self.subject.outer, usable.observed) {
            outer.record(&self.subject.store, &observed);
        }
        buffer.entry(usable.copied)
    }

    #[inline(never)]
    fn step_remotely<'b>(&mut self, buffer: &'b mut Buffer) -> Result<Begin<'b, Grant>> {
        let Subject { store, clock, outer, key, .. } = &self.subject;
        let Some(remote) = store.remote() else { return Ok(Begin::Wait) };
        let remote = RemoteCache { store, remote, clock: *clock, frame: outer.as_ref() };
        let may_be_copied = !self.is_forced && self.refused.is_none();
        let copy = may_be_copied.then(|| self.subject.cache().read_copy(key, buffer, true));
        let terms = (self.owner, self.stale_ms, self.is_forced);
        let turn = match copy.transpose()?.flatten() {
            Some(copied) => Turn::Hit(copied),
            None => self.claimant.begin(remote, key, terms, |entry| buffer.hold(entry))?,
        };
        let begin = match turn {
            Turn::Hit(copied) => Begin::Hit(buffer.entry(copied)),
            Turn::Stale(copied) => Begin::Stale(buffer.entry(copied)),
            Turn::Wait => return Ok(Begin::Wait),
            Turn::Yours(holding) => Begin::Yours(Grant::Remote(holding)),
        };
        if !std::mem::replace(&mut self.has_counted, true) {
            store.table(*clock)?.count_read(!matches!(begin, Begin::Yours(_)));
        }
        Ok(begin)
    }

    fn is_usable(&self, table: &Table, item: Item, stale_ms: u64) -> Checked<bool> {
        Ok(!self.is_forced
            && Some(item.stamp()) != self.refused
            && !table.clock.has_reached(item.expires_at_ms().saturating_add(stale_ms))
            && table.is_valid(item)?)
    }

    /// `deadlocked` is the stamp of a lease whose holder is waiting for us.
    fn claim(&self, table: &Table, key: &Key, me: Party, deadlocked: Option<u64>) -> Result<Claim> {
        let (now_ms, patience_ms) =
            (clock::now_ms(), self.subject.store.settings().wait.as_millis());

        table.edit(key, |editor: Editor| -> Step<Claim> {
            if let Some(entry) = editor.find(key)?
                && self.is_usable(table, entry.item, 0)?
            {
                return Ok(Claim::ReadAgain);
            }
            let (lease, mut tenure) = (editor.find(&key.lease())?, Tenure::new(me, now_ms));
            if let Some(item) = lease.map(|lease| lease.item) {
                let (Tenure { holder, since_ms, first_stamp }, stamp) =
                    (Tenure::of(item)?, item.stamp());
                tenure.first_stamp = first_stamp;
                if holder == me {
                    return Ok(Claim::Granted { stamp, is_reentrant: true });
                }
                let is_overdue =
                    self.is_forced || u128::from(now_ms.abs_diff(since_ms)) >= patience_ms;
                if !is_overdue && deadlocked != Some(stamp) && !item.is_orphan() {
                    return Ok(Claim::Held { holder, stamp, bell: editor.listen_for_leases() });
                }
            }
            Ok(Claim::Granted { stamp: tenure.put(editor, key, lease)?, is_reentrant: false })
        })
    }

    /// Sleeps until a lease ends, or for 10 ms, so that the caller can check for interrupts and a
    /// dead holder is noticed.
    pub fn wait(&self) {
        if self.subject.is_remote() {
            self.claimant.wait();
        } else if let Ok((table, key)) = self.subject.locate() {
            let region = table.member.region;
            futex::wait(
                &region.shards()[key.shard(region) as usize].lease_bell,
                self.bell,
                LIVENESS_INTERVAL,
            );
        }
    }

    fn stop_waiting(&mut self) {
        if let Some(remote) = self.subject.remote() {
            return self.claimant.stop_waiting(remote);
        }
        let Some(process) = self.waiting_as.take() else { return };
        if let Some(table) = self
            .subject
            .store
            .table(self.subject.clock)
            .ok()
            .filter(|table| table.member.id == process)
        {
            // A record left behind can only make a waiter take over early.
            let _ = waits::erase(&table, Party::new(process, self.owner.0));
        }
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        self.stop_waiting();
    }
}
