//! An entry as the server holds it. Numbers are big-endian, as Redis's `BITFIELD` reads them.
//!
//! ```text
//! format:8 | flags:8 | stamp:64 | written at:48 | expires at:48 | stale for:48      times in ms
//! count:64                                                        if COUNTER
//! generation:64                                                   if CLEARABLE
//! token | lineage | owner | host | process | presence | since     if LEASED; 64 bits each
//! needs:32 | (basis:8 | revision:64 | length:32 | key)…           if DEPENDENT
//! version's length:32 | version                                   if VERSIONED
//! value
//! ```
//! A lease is part of the record that it guards, so any write or deletion of the key ends it.

use super::shelf::Content;
use crate::Encoded;
use crate::os::clock;
use crate::table::{Basis, Clock, Dependency, Info, NEVER};
use crate::value;
use rapidhash::v3::rapidhash_v3;
use std::borrow::Cow;

/// The layout's version, and that of the values in it.
pub const FORMAT: u8 = 0x10 | value::VERSION as u8;
pub const COUNTER: u8 = 1;
const CLEARABLE: u8 = 2;
const LEASED: u8 = 4;
const DEPENDENT: u8 = 8;
const VERSIONED: u8 = 16;
const VACANT: u8 = 32;

/// These first bytes hold the [`Head`] and, on Redis, the lease's token.
pub const HEAD_LEN: usize = 44;
/// How long the server keeps a lease whose holder never came back.
const LEASE_KEPT_MS: u64 = 86_400_000;
const BASES: [Basis; 4] = [Basis::Tag, Basis::Entry, Basis::Volume, Basis::NoEntry];

/// All that those who depend on a record need of it.
#[derive(Clone, Copy, Default)]
pub struct Head {
    pub stamp: u64,
    pub written_at_ms: u64,
    pub expires_at_ms: u64,
    pub stale_ms: u64,
    pub count: Option<i64>,
    /// On Memcached, where its node's ledger stood when it was written.
    pub generation: Option<u64>,
    /// It has no value, and is there for a lease or for those who depend on its absence.
    pub is_vacant: bool,
    flags: u8,
}

#[derive(Clone, Copy, Default)]
pub struct Tenancy {
    pub token: u64,
    /// The token of the lease that this one descends from by takeovers.
    pub lineage: u64,
    pub owner: u64,
    pub host: u64,
    pub process: u64,
    /// Zero on Memcached.
    pub presence: u64,
    pub since_ms: u64,
}

/// A dependency, by its key on the server.
#[derive(Clone)]
pub struct Need {
    pub basis: Basis,
    pub key: Vec<u8>,
    pub revision: u64,
}

impl Need {
    /// No stamp is zero, so it never holds.
    pub const BROKEN: Self = Self { basis: Basis::Tag, key: Vec::new(), revision: 0 };

    /// How a frame files it.
    pub fn dependency(&self) -> Dependency {
        Dependency::of_hash(self.basis, rapidhash_v3(&self.key), self.revision)
    }
}

#[derive(Clone, Default)]
pub struct Record<'a> {
    pub head: Head,
    pub lease: Option<Tenancy>,
    pub needs: Vec<Need>,
    pub body: Body<'a>,
}

/// A version, if there is one, and a value.
#[derive(Clone, Default)]
pub struct Body<'a> {
    is_versioned: bool,
    bytes: Cow<'a, [u8]>,
}

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn number(&mut self, len: usize) -> Option<u64> {
        Some(self.0.split_off(..len)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    pub fn field(&mut self) -> Option<&'a [u8]> {
        let len = self.number(4)?;
        self.0.split_off(..len as usize)
    }

    fn number_if(&mut self, is_there: bool) -> Option<Option<u64>> {
        if is_there { self.number(8).map(Some) } else { Some(None) }
    }

    fn head(&mut self) -> Option<Head> {
        let flags =
            self.number(1).filter(|&format| format == u64::from(FORMAT)).and(self.number(1))? as u8;
        Some(Head {
            stamp: self.number(8)?,
            written_at_ms: self.number(6)?,
            expires_at_ms: self.number(6)?,
            stale_ms: self.number(6)?,
            count: self.number_if(flags & COUNTER != 0)?.map(|count| count as i64),
            generation: self.number_if(flags & CLEARABLE != 0)?,
            is_vacant: flags & VACANT != 0,
            flags,
        })
    }
}

pub fn push_number(bytes: &mut Vec<u8>, number: u64, len: usize) {
    bytes.extend(&number.to_be_bytes()[8 - len..]);
}

pub fn push_field(bytes: &mut Vec<u8>, field: &[u8]) {
    push_number(bytes, field.len() as u64, 4);
    bytes.extend(field);
}

impl Head {
    /// Bytes of another format are no record, and so a miss.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        Reader(bytes).head()
    }

    pub fn new(expires_at_ms: u64, stale_ms: u64) -> crate::Result<Self> {
        Ok(Self::stamped(crate::remote::random()?, expires_at_ms, stale_ms))
    }

    pub fn stamped(stamp: u64, expires_at_ms: u64, stale_ms: u64) -> Self {
        let (written_at_ms, stale_ms) = (clock::now_ms(), stale_ms.min(NEVER));
        Self { stamp, written_at_ms, expires_at_ms, stale_ms, ..Self::default() }
    }

    pub fn vacant(self) -> Self {
        Self { is_vacant: true, ..self }
    }

    pub fn revision(&self) -> u64 {
        self.stamp.wrapping_add(self.count.unwrap_or(0) as u64)
    }

    pub fn due_ms(&self) -> u64 {
        self.expires_at_ms.saturating_add(self.stale_ms).min(NEVER)
    }

    pub fn has_value(&self, clock: Clock, stale_ms: u64) -> bool {
        !self.is_vacant
            && !clock.has_reached(self.expires_at_ms.saturating_add(stale_ms.min(self.stale_ms)))
    }

    /// Whether the server may have dropped it already.
    pub fn is_over(&self, clock: Clock) -> bool {
        self.flags & LEASED == 0 && clock.has_reached(self.due_ms())
    }

    pub fn is_dependent(&self) -> bool {
        self.flags & DEPENDENT != 0
    }

    pub fn info(&self, size: usize) -> Info {
        Info {
            created_at_ms: self.written_at_ms,
            modified_at_ms: self.written_at_ms,
            expires_at_ms: Some(self.expires_at_ms).filter(|&time_ms| time_ms < NEVER),
            stamp: self.revision(),
            size: size as u64,
            recent_hits: 0,
        }
    }
}

impl Body<'_> {
    pub fn new(version: Option<&[u8]>, value: Encoded) -> Body<'static> {
        let mut bytes = Vec::with_capacity(value.head.len() + value.tail.len());
        version.inspect(|version| push_field(&mut bytes, version));
        bytes.extend(value.head);
        bytes.extend(value.tail);
        Body { is_versioned: version.is_some(), bytes: bytes.into() }
    }

    pub fn borrowed(&self) -> Body<'_> {
        Body { is_versioned: self.is_versioned, bytes: Cow::Borrowed(&self.bytes) }
    }

    pub fn parts(&self) -> (Option<&[u8]>, &[u8]) {
        let mut reader = Reader(&self.bytes);
        (self.is_versioned.then(|| reader.field()).flatten(), reader.0)
    }
}

impl<'a> Record<'a> {
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        let head = reader.head()?;
        let mut record = Self { head, ..Self::default() };
        if head.flags & LEASED != 0 {
            let [token, lineage, owner, host, process, presence, since_ms] =
                [(); 7].map(|()| reader.number(8).unwrap_or(0));
            record.lease =
                Some(Tenancy { token, lineage, owner, host, process, presence, since_ms });
        }
        for _ in 0..if head.is_dependent() { reader.number(4)? } else { 0 } {
            let (basis, revision) = (*BASES.get(reader.number(1)? as usize)?, reader.number(8)?);
            record.needs.push(Need { basis, revision, key: reader.field()?.into() });
        }
        record.body = match head.count {
            Some(count) => Body::new(None, value::Head::integer(count).as_bytes().into()),
            None => Body { is_versioned: head.flags & VERSIONED != 0, bytes: reader.0.into() },
        };
        Some(record)
    }

    /// Answers `None` if nothing would be left to keep.
    pub fn content(&self, clock: Clock) -> Option<Content<'_>> {
        let Self { head, lease, needs, body } = self;
        // A caller's clock may be ahead of the server's, or stand still.
        let left_ms = head.due_ms().saturating_sub(clock.now_ms().min(clock::now_ms()));
        if lease.is_none() && clock.has_reached(head.due_ms()) {
            return None;
        }
        let flags = [
            (COUNTER, head.count.is_some()),
            (CLEARABLE, head.generation.is_some()),
            (LEASED, lease.is_some()),
            (DEPENDENT, !needs.is_empty()),
            (VERSIONED, body.is_versioned),
            (VACANT, head.is_vacant),
        ];
        let mut bytes = Vec::with_capacity(HEAD_LEN);
        bytes.extend([FORMAT, flags.iter().map(|&(flag, is_set)| flag * u8::from(is_set)).sum()]);
        push_number(&mut bytes, head.stamp, 8);
        for time_ms in [head.written_at_ms, head.expires_at_ms, head.stale_ms] {
            push_number(&mut bytes, time_ms, 6);
        }
        let lease_words =
            lease.map(|Tenancy { token, lineage, owner, host, process, presence, since_ms }| {
                [token, lineage, owner, host, process, presence, since_ms]
            });
        let words = head.count.map(|count| count as u64).into_iter().chain(head.generation);
        words
            .chain(lease_words.into_iter().flatten())
            .for_each(|word| push_number(&mut bytes, word, 8));
        if !needs.is_empty() {
            push_number(&mut bytes, needs.len() as u64, 4);
        }
        for need in needs {
            bytes.push(need.basis as u8);
            push_number(&mut bytes, need.revision, 8);
            push_field(&mut bytes, &need.key);
        }
        let least_ms = if lease.is_some() { LEASE_KEPT_MS } else { 1 };
        Some(Content {
            head: bytes,
            tail: if head.count.is_some() { &[] } else { &body.bytes },
            ttl_ms: (head.due_ms() < NEVER).then_some(left_ms.max(least_ms)),
        })
    }
}
