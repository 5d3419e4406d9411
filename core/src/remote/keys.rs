//! The names of a store's keys on the server: `STORE:KIND:NAME`.
//!
//! An entry's name is `RELEASE:KEY`, with the release's scope in hexadecimal, or nothing for none.
//! No prefix holds a brace, so a hash tag in a name works as it does in Redis.

use super::Remote;
use crate::memory::RELEASE_MASK;

/// What every key of the store called `name` starts with.
pub(super) fn prefix_of(name: &str) -> String {
    format!("{name}:")
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    Entry = b'c',
    Tag = b't',
    List = b'l',
    Chunk = b'k',
    Structure = b'd',
    Session = b's',
    Lock = b'x',
    /// What the cache keeps about itself.
    Ledger = b'g',
    /// Channels rather than keys.
    Presence = b'p',
}

impl Kind {
    /// Every host hears of each change to these, so they can have local copies.
    pub const ANNOUNCED: [Self; 3] = [Self::Entry, Self::Tag, Self::List];

    pub(super) fn key(self, prefix: &str, name: &[u8]) -> Vec<u8> {
        [prefix.as_bytes(), &[self as u8, b':'], name].concat()
    }
}

impl Remote {
    pub fn key(&self, kind: Kind, name: &[u8]) -> Vec<u8> {
        kind.key(&self.prefix, name)
    }

    pub(super) fn entry_key(&self, release: u64, name: &[u8]) -> Vec<u8> {
        let release =
            if release == 0 { String::new() } else { format!("{:x}", release & RELEASE_MASK) };
        [self.prefix.as_bytes(), &[Kind::Entry as u8, b':'], release.as_bytes(), b":", name]
            .concat()
    }

    /// The release and the caller's key, if `key` is an entry's.
    pub(super) fn entry_in<'k>(&self, key: &'k [u8]) -> Option<(u64, &'k [u8])> {
        let name = key.get(self.prefix.len()..)?.strip_prefix(&[Kind::Entry as u8, b':'])?;
        let (release, rest) = name.split_at(memchr::memchr(b':', name)?);
        let release = match release {
            [] => 0,
            digits => u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?,
        };
        Some((release, &rest[1..]))
    }
}
