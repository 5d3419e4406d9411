//! The index of keys by their expiry. An entry's key is the time, and its name the key's hash.
//!
//! Reads treat an expired key as missing. It is removed by a later call, a few keys at a time.

use super::db::{Db, EXPIRIES, KEYS};
use super::record::{NEVER, Record};
use super::tree::Part;
use crate::Result;
use crate::memory::Damaged;

impl Db<'_> {
    #[inline(never)]
    pub fn reschedule(&mut self, hash: u64, from_ms: u64, to_ms: u64) -> Result<()> {
        let (mut index, name) = (self.tree(EXPIRIES)?, hash.to_be_bytes());
        if from_ms != NEVER {
            let spot = index.find_hashed(&self.heap, from_ms, &name)?;
            spot.entry.ok_or(Damaged)?;
            index.remove(&mut self.heap, &spot.path, 1)?;
        }
        if to_ms != NEVER {
            let path = index.find_hashed(&self.heap, to_ms, &name)?.path;
            index.insert(&mut self.heap, &path, to_ms, Part::Inline(&name), Part::EMPTY)?;
            let due_ms = &self.heap.state.due_ms;
            if due_ms.get() == 0 || due_ms.get() > to_ms {
                due_ms.set(to_ms.max(1));
            }
        }
        self.heap.set_root(EXPIRIES, index.word())
    }

    #[inline(always)]
    pub fn may_have_expired_keys(&self) -> bool {
        (1..=self.now_ms).contains(&self.heap.state.due_ms.get())
    }

    /// Removes the key that expired first, as a change of its own. Answers false if none has.
    pub fn expire_one(&mut self) -> Result<bool> {
        let first = self.tree(EXPIRIES)?.entries(&self.heap).next().transpose()?;
        let Some(first) = first.filter(|first| first.key <= self.now_ms) else {
            self.heap.state.due_ms.set(first.map_or(0, |first| first.key));
            return Ok(false);
        };
        let (keys, hash) = (self.tree(KEYS)?, u64::from_be_bytes(first.name.read(&self.heap, 0)?));
        let mut name = None;
        for entry in keys.range(&self.heap, keys.rank_of_key(&self.heap, hash)?..keys.len(), false)
        {
            let entry = entry.ok().filter(|entry| entry.key == hash).ok_or(Damaged)?;
            if Record::read(&self.heap, entry.value)?.expires_at_ms == first.key {
                name = Some(entry.name.get(&self.heap)?.into_owned());
                break;
            }
        }
        let name = name.ok_or(Damaged)?;
        let key = self.find(&name)?;
        key.spot.entry.ok_or(Damaged)?;
        self.delete(&key)?;
        self.heap.commit().map(|()| true)
    }
}
