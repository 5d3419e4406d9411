//! Leases across hosts: one process of the whole fleet computes a key.
//!
//! A holder on this host is known to be dead by its lock on the store's file, and one elsewhere by
//! its presence on Redis. Memcached cannot tell, so there other hosts wait for `wait`.

use super::RemoteCache;
use super::Standing;
use super::record::{Head, Record, Tenancy};
use super::shelf::{Content, Expect, Put, WHOLE};
use super::survey::{Source, Survey};
use crate::memory::ProcessId;
use crate::os::{clock, unshared};
use crate::remote::copies::Ticket;
use crate::remote::{Kind, hash_of, random};
use crate::{Encoded, Entry, ErrorKind, Owner, Result, WriteOptions};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// While the listener reports no change, a waiter asks the server only this often.
const LOOK_EVERY: Duration = Duration::from_millis(100);
const LONGEST_NAP: Duration = Duration::from_millis(10);
/// Longer cycles of waits are left to `wait`.
const LONGEST_CYCLE: usize = 8;
/// A waiter renews its record at every look.
const WAIT_KEPT_MS: u64 = 2000;
const RELEASE_RETRIED_EVERY: Duration = Duration::from_millis(200);

/// What an attempt remembers between its looks at the server.
#[derive(Default)]
pub struct Claimant {
    /// The next value seen is one that the caller cannot use. A copy's stamp is not the server's.
    pub refuses_next: bool,
    refused: Option<u64>,
    last_look: Option<(Instant, Option<Ticket>)>,
    waiting_since: Option<Instant>,
    /// The owner under which the wait is on record.
    waiting_as: Option<u64>,
}

/// A lease on the server.
pub struct Holding {
    tenancy: Tenancy,
    /// False for one that its owner holds already, further out.
    is_own: bool,
}

pub enum Turn<T> {
    Hit(T),
    Stale(T),
    Yours(Holding),
    Wait,
}

impl Claimant {
    pub fn begin<T>(
        &mut self,
        cache: RemoteCache,
        name: &[u8],
        (owner, stale_ms, is_forced): (Owner, u64, bool),
        mut serve: impl FnMut(Entry) -> T,
    ) -> Result<Turn<T>> {
        let (key, remote) = (cache.key(name)?, cache.remote);
        let ticket = remote.ticket(&key);
        if self.last_look.is_some_and(|(at, then)| {
            ticket.is_some() && then == ticket && at.elapsed() < LOOK_EVERY
        }) {
            return Ok(Turn::Wait);
        }
        let mut serve = |record: &Record| {
            cache.observe(&key, record);
            serve(record.entry())
        };
        if cache.frame.is_some()
            && !is_forced
            && !self.refuses_next
            && self.refused.is_none()
            && self.last_look.is_none()
        {
            let survey = Survey::of(cache, &[&key], Source::Mirror, Source::Mirror);
            if let Some(record) = survey.live(&key)? {
                return Ok(Turn::Hit(serve(&record)));
            }
        }
        let me = cache.tenancy(owner)?;
        let turn = cache.update(&key, |standing| {
            let record = standing.survey.record(&key)?;
            if std::mem::take(&mut self.refuses_next) {
                self.refused = record.as_ref().map(|record| record.head.revision());
            }
            let usable = |stale_ms| {
                record.as_ref().filter(|record| {
                    !is_forced
                        && Some(record.head.revision()) != self.refused
                        && record.head.has_value(cache.clock, stale_ms)
                })
            };
            if let Some(fresh) = usable(0) {
                ticket.and_then(|ticket| cache.copy(ticket, &key, fresh, standing.survey));
                return Ok(Some(Turn::Hit(serve(fresh))));
            }
            let held = record.as_ref().and_then(|record| record.lease);
            if let Some(tenancy) = held.filter(|held| held.owner == me.owner) {
                return Ok(Some(Turn::Yours(Holding { tenancy, is_own: false })));
            }
            if let Some(held) = held.filter(|_| !is_forced)
                && cache.is_in_force(&key, held, me)?
            {
                if let Some(stale) = usable(stale_ms) {
                    return Ok(Some(Turn::Stale(serve(stale))));
                }
                if !self.would_deadlock(cache, &key, held, me)? {
                    return Ok(Some(Turn::Wait));
                }
            }
            Ok(cache.claim(&standing, record, me)?.map(Turn::Yours))
        });
        self.last_look = matches!(turn, Ok(Turn::Wait)).then(|| (Instant::now(), ticket));
        self.waiting_since.get_or_insert_with(Instant::now);
        if self.last_look.is_none() {
            self.stop_waiting(cache);
        }
        turn
    }

    pub fn wait(&self) {
        let waited = self.waiting_since.map_or(Duration::ZERO, |since| since.elapsed());
        std::thread::sleep((waited / 4).clamp(LONGEST_NAP / 20, LONGEST_NAP));
    }

    /// Records the wait, and follows those of the holder to see whether they lead back.
    fn would_deadlock(
        &mut self,
        cache: RemoteCache,
        key: &[u8],
        mut held: Tenancy,
        me: Tenancy,
    ) -> Result<bool> {
        let remote = cache.remote;
        // Nobody can be waiting for a process that holds no lease.
        if remote.leases.load(Relaxed) == 0 {
            return Ok(false);
        }
        let content = Some(Content { head: key.into(), tail: &[], ttl_ms: Some(WAIT_KEPT_MS) });
        remote.put_one(Put {
            key: &cache.wait_key(me.owner),
            content,
            expect: Expect::Anything,
        })?;
        self.waiting_as = Some(me.owner);
        let read = |key: &[u8]| remote.fetch(&[(key, WHOLE)]).swap_remove(0);
        for _ in 0..LONGEST_CYCLE {
            let Some(awaited) = read(&cache.wait_key(held.owner))? else { break };
            match read(&awaited.bytes)?.and_then(|stored| Record::decode(&stored.bytes)?.lease) {
                Some(next) if next.owner == me.owner => return Ok(true),
                Some(next) => held = next,
                None => break,
            }
        }
        Ok(false)
    }

    pub fn stop_waiting(&mut self, cache: RemoteCache) {
        if let Some(owner) = self.waiting_as.take() {
            // A record left behind can only make a waiter take over early.
            let _ = cache.remote.put_one(Put {
                key: &cache.wait_key(owner),
                content: None,
                expect: Expect::Anything,
            });
        }
    }
}

fn is_unavailable<T>(outcome: &Result<T>) -> bool {
    outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unavailable)
}

impl RemoteCache<'_> {
    fn wait_key(self, owner: u64) -> Vec<u8> {
        self.remote.key(Kind::Ledger, format!("wait:{owner:x}").as_bytes())
    }

    /// Who is asking.
    fn tenancy(self, owner: Owner) -> Result<Tenancy> {
        let (host, process) =
            (self.remote.seed(), self.store.attachment.member()?.id.bits().into());
        Ok(Tenancy { owner: hash_of(&(host, process, owner)), host, process, ..Tenancy::default() })
    }

    fn is_in_force(self, key: &[u8], held: Tenancy, me: Tenancy) -> Result<bool> {
        if u128::from(clock::now_ms().saturating_sub(held.since_ms))
            >= self.store.settings().wait.as_millis()
        {
            return Ok(false);
        }
        if held.host == me.host {
            let region = self.store.attachment.member()?.region;
            return Ok(ProcessId::new(held.process as u32).is_some_and(|id| region.is_alive(id)));
        }
        let redis = self.remote.as_redis().filter(|_| held.presence != 0);
        Ok(redis.is_none_or(|redis| redis.is_present(key, held.presence).unwrap_or(true)))
    }

    fn claim(
        self,
        standing: &Standing,
        record: Option<Record>,
        me: Tenancy,
    ) -> Result<Option<Holding>> {
        let mut record = match record {
            Some(record) => record,
            None => Record { head: Head::new(0, 0)?.vacant(), ..Record::default() },
        };
        let token = random()?;
        // A user that may not subscribe still gets the lease, which then outlives its death.
        let presence = self.remote.as_redis().and_then(|redis| redis.presence(standing.key).ok());
        let tenancy = Tenancy {
            token,
            lineage: record.lease.map_or(token, |earlier| earlier.lineage),
            presence: presence.unwrap_or(0),
            since_ms: clock::now_ms(),
            ..me
        };
        record.lease = Some(tenancy);
        let claimed = standing.replace(Some(record));
        // A claim that got no answer may have arrived.
        if is_unavailable(&claimed) {
            self.release_later(standing.key.into(), token);
        }
        Ok(claimed?.then(|| {
            self.remote.leases.fetch_add(1, Relaxed);
            Holding { tenancy, is_own: true }
        }))
    }

    fn release(self, key: &[u8], token: u64) -> Result<()> {
        self.update(key, |standing| {
            let is_ours = |record: &Record| record.lease.is_some_and(|lease| lease.token == token);
            let Some(record) = standing.survey.record(key)?.filter(is_ours) else {
                return Ok(Some(()));
            };
            let replaced = standing.replace(Some(Record { lease: None, ..record }));
            Ok(replaced.map_err(|error| self.refuse(key, error))?.then_some(()))
        })
    }

    /// Once the server is back, the lease of a living process would hold everybody up for `wait`.
    fn release_later(self, key: Vec<u8>, token: u64) {
        let (store, started) = (self.store.clone(), Instant::now());
        let _ = unshared::spawn("larder-release", move || {
            while started.elapsed() < store.settings().wait {
                std::thread::sleep(RELEASE_RETRIED_EVERY);
                let released = store.cache().remote().map(|cache| cache.release(&key, token));
                if !released.is_some_and(|released| is_unavailable(&released)) {
                    return;
                }
            }
        });
    }
}

impl Holding {
    /// Answers false, storing nothing, if the key was written or deleted meanwhile.
    pub fn commit(
        &mut self,
        cache: RemoteCache,
        name: &[u8],
        value: Encoded,
        options: WriteOptions,
    ) -> Result<bool> {
        let (key, mut record) = (cache.key(name)?, cache.draft(value, options, random()?)?);
        record.needs = cache.needs(&key, options)?;
        let stored = cache.update(&key, |standing| {
            let lease = standing.survey.record(&key)?.and_then(|old| old.lease);
            let Some(lease) = lease.filter(|lease| lease.lineage == self.tenancy.lineage) else {
                return Ok(Some(false));
            };
            // A successor's lease is the successor's to end.
            let lease = (lease.token != self.tenancy.token).then_some(lease);
            let replaced = standing.replace(Some(Record { lease, ..record.borrowed() }));
            Ok(replaced.map_err(|error| cache.refuse(&key, error))?.then_some(true))
        });
        // A computed value that may not be stored is outdated, and so is all that is made from it.
        cache.note_write(&key, if let Ok(true) = stored { record.head.stamp } else { 0 }, true);
        if stored.is_ok() && std::mem::take(&mut self.is_own) {
            cache.remote.leases.fetch_sub(1, Relaxed);
        }
        stored
    }

    pub fn abandon(&mut self, cache: RemoteCache, name: &[u8]) -> Result<()> {
        if !std::mem::take(&mut self.is_own) {
            return Ok(());
        }
        cache.remote.leases.fetch_sub(1, Relaxed);
        // A forked child inherits this value, but not the lease.
        let is_parents = self.tenancy.host == cache.remote.seed()
            && self.tenancy.process != u64::from(cache.store.attachment.member()?.id.bits());
        if is_parents {
            return Ok(());
        }
        let key = cache.key(name)?;
        let released = cache.release(&key, self.tenancy.token);
        if is_unavailable(&released) {
            cache.release_later(key, self.tenancy.token);
        }
        released
    }
}
