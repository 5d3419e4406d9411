//! Writes that a binding chooses at run time, and values that it could not encode.

use super::{Cache, Encoded, WriteOptions};
use crate::{Error, ErrorKind, Result};

/// When a write takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// As [`Cache::set`].
    Always,
    /// As [`Cache::add`].
    IfAbsent,
    /// As [`Cache::replace`].
    IfPresent,
}

impl Cache<'_> {
    /// Stores a value if `condition` holds, and answers whether it did.
    #[inline(always)]
    pub fn put(
        &self,
        key: &[u8],
        value: Encoded,
        options: WriteOptions,
        condition: Condition,
    ) -> Result<bool> {
        match condition {
            Condition::Always => self.set(key, value, options).map(|()| true),
            Condition::IfAbsent => self.add(key, value, options),
            Condition::IfPresent => self.replace(key, value, options),
        }
    }

    /// Answers as [`Cache::put`] would have, for a value whose encoding failed with `error`. If it
    /// was too large, the entry that it would have replaced goes.
    #[cold]
    pub fn refuse(&self, key: &[u8], condition: Condition, error: Error) -> Result<bool> {
        let was_due = match condition {
            _ if error.kind() != ErrorKind::Full => true,
            Condition::Always => self.delete(key).map(|_| true)?,
            Condition::IfAbsent => self.info(key)?.is_none(),
            Condition::IfPresent => self.delete(key)?,
        };
        if was_due { Err(error) } else { Ok(false) }
    }
}
