//! Finding duplicates among the ids of a list that is being created.

use super::{IdIndex, part, rounded, word};
use crate::Result;
use crate::lists::cell::{Cell, Number, Value};
use crate::lists::kernels::prefetch;

/// The ids of a list being created, in an open-addressed table that is nearly sorted by hash.
#[derive(Default)]
pub struct IdSet {
    /// Words, or [`FREE`]. A run may spill past the last home slot.
    slots: Vec<u64>,
    homes: usize,
    cells: Vec<u8>,
    /// Where each record's cell starts.
    starts: Vec<u32>,
    /// The words that are not in the table yet.
    pending: Vec<u64>,
    /// The positions of the ids that are [`rounded`], and to what.
    rounded: Vec<(u32, Number)>,
}

/// No record has the last position. Unlike zero, it faults each new page in once and not twice.
const FREE: u64 = u64::MAX;

impl IdSet {
    /// Takes the next record's id, which [`IdSet::settle`] will check.
    #[inline(always)]
    pub fn note(&mut self, hash: u32, id: Cell) -> Result<()> {
        if let Some(number) = rounded(id.value()?) {
            self.rounded.push((self.starts.len() as u32, number));
        }
        let new = word(hash, self.starts.len() as u32);
        self.slots.get(part(new, self.homes as u64)).into_iter().for_each(prefetch);
        self.pending.push(new);
        self.starts.push(self.cells.len() as u32);
        id.append_to(&mut self.cells);
        Ok(())
    }

    /// Enters the ids noted since last time, whose slots are in the processor's cache by now. For
    /// a duplicate it gives the position, and then that of the record that had the id first.
    pub fn settle(&mut self) -> Result<Option<(u32, u32)>> {
        while 5 * self.starts.len() > 4 * self.homes {
            self.grow();
        }
        let mut pending = std::mem::take(&mut self.pending);
        for new in pending.drain(..) {
            match self.probe(new)? {
                Ok(other) => return Ok(Some((new as u32, other))),
                Err(slot) => self.put(slot, new),
            }
        }
        self.pending = pending;
        Ok(None)
    }

    /// Once all are settled, the same for a rounded id and the number that it equals.
    pub fn rounded_duplicate(&self, index: &IdIndex) -> Result<Option<(u32, u32)>> {
        for &(position, number) in &self.rounded {
            if let Some(hash) = index.hash(Value::Number(number))
                && let Ok(other) = self.probe(word(hash, position))?
                && other != position
            {
                return Ok(Some((position.max(other), position.min(other))));
            }
        }
        Ok(None)
    }

    /// The numbers that ids are [`rounded`] to.
    pub fn roundings(&self) -> impl Iterator<Item = Number> {
        self.rounded.iter().map(|&(_, number)| number)
    }

    /// The position of a record with the word's hash and an equal id, or else a free slot.
    #[inline(always)]
    fn probe(&self, new: u64) -> Result<std::result::Result<u32, usize>> {
        let mut slot = part(new, self.homes as u64);
        while let Some(other) = self.slots.get(slot).copied().filter(|&taken| taken != FREE) {
            if other >> 32 == new >> 32
                && self.id(other as u32).value()?.equals(self.id(new as u32).value()?)
            {
                return Ok(Ok(other as u32));
            }
            slot += 1;
        }
        Ok(Err(slot))
    }

    pub fn id(&self, position: u32) -> Cell<'_> {
        let end =
            self.starts.get(position as usize + 1).map_or(self.cells.len(), |&end| end as usize);
        Cell::Stored(&self.cells[self.starts[position as usize] as usize..end])
    }

    #[inline(always)]
    fn put(&mut self, slot: usize, word: u64) {
        match self.slots.get_mut(slot) {
            Some(free) => *free = word,
            None => self.slots.push(word),
        }
    }

    #[inline(never)]
    fn grow(&mut self) {
        self.homes = (self.homes * if self.homes < 1 << 16 { 4 } else { 2 }).max(256);
        let old = Self::take_words(std::mem::replace(&mut self.slots, vec![FREE; self.homes + 64]));
        for word in old {
            let home = part(word, self.homes as u64);
            let run = self.slots[home..].iter().take_while(|&&taken| taken != FREE).count();
            self.put(home + run, word);
        }
    }

    fn take_words(mut slots: Vec<u64>) -> Vec<u64> {
        let mut len = 0;
        for slot in 0..slots.len() {
            slots[len] = slots[slot];
            len += usize::from(slots[len] != FREE);
        }
        slots.truncate(len);
        slots
    }

    pub fn into_words(self) -> Vec<u64> {
        Self::take_words(self.slots)
    }
}
