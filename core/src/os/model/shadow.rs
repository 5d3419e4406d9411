//! A store's memory during a model. A word that threads contest has one of loom's atomics as its
//! shadow; the others, whose ordering cannot matter, are only in the mapping.

use super::{Site, Weakening};
use loom::sync::atomic::AtomicU64;
use rapidhash::RapidHashMap;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::Ordering;

thread_local! {
    /// Loom's threads are coroutines, which all see this one.
    pub static MEMORY: RefCell<Memory> = RefCell::default();
}

#[derive(Default)]
pub struct Memory {
    pub range: Range<usize>,
    pub weakening: Option<Weakening>,
    pub fences: BTreeSet<Site>,
    /// The words that some execution had one thread write and another use.
    pub contested: BTreeSet<Place>,
    /// The running thread, as a bit.
    pub thread: u8,
    shadows: RapidHashMap<Place, Rc<AtomicU64>>,
    uses: RapidHashMap<Place, Uses>,
    overwritten: Vec<(Place, u64)>,
}

#[derive(Default)]
struct Uses {
    threads: u8,
    is_written: bool,
}

impl Memory {
    pub fn start_execution(&mut self, shadowed: &BTreeSet<Place>) {
        let shadow = |&place: &Place| (place, Rc::new(AtomicU64::new(place.latest())));
        self.shadows = shadowed.iter().map(shadow).collect();
    }

    /// Puts every word back as it was.
    pub fn end_execution(&mut self) {
        self.overwritten.drain(..).rev().for_each(|(place, old)| place.set_latest(old));
        let is_contested = |uses: &Uses| uses.is_written && uses.threads.count_ones() > 1;
        let contested = self.uses.drain().filter(|(_, uses)| is_contested(uses));
        self.contested.extend(contested.map(|(place, _)| place));
        self.shadows.clear();
    }
}

pub fn with<R>(use_memory: impl FnOnce(&mut Memory) -> R) -> R {
    MEMORY.with_borrow_mut(use_memory)
}

/// Runs one of loom's operations, during which other threads may take their turns.
pub fn keeping_identity<R>(operation: impl FnOnce() -> R) -> R {
    let thread = with(|memory| memory.thread);
    let result = operation();
    with(|memory| memory.thread = thread);
    result
}

/// Four or eight aligned bytes of the store under test.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub address: usize,
    pub len: usize,
}

impl Place {
    /// The value most recently written, in the order of execution.
    pub fn latest(self) -> u64 {
        let mut bytes = [0; 8];
        // SAFETY: the store is mapped throughout a model, which runs on one real thread.
        unsafe { bytes.as_mut_ptr().copy_from(self.address as *const u8, self.len) };
        u64::from_le_bytes(bytes)
    }

    fn set_latest(self, value: u64) {
        // SAFETY: as above.
        unsafe { (self.address as *mut u8).copy_from(value.to_le_bytes().as_ptr(), self.len) };
    }

    fn write_through(self, value: u64) {
        with(|memory| memory.overwritten.push((self, self.latest())));
        self.set_latest(value);
    }

    fn shadow(self, writes: bool) -> Option<Rc<AtomicU64>> {
        with(|memory| {
            let uses = memory.uses.entry(self).or_default();
            (uses.threads, uses.is_written) =
                (uses.threads | memory.thread, uses.is_written || writes);
            memory.shadows.get(&self).cloned()
        })
    }

    pub fn load(self, order: Ordering) -> u64 {
        let load = |shadow: Rc<AtomicU64>| keeping_identity(|| shadow.load(order));
        self.shadow(false).map_or_else(|| self.latest(), load)
    }

    pub fn store(self, value: u64, order: Ordering) {
        if let Some(shadow) = self.shadow(true) {
            keeping_identity(|| shadow.store(value, order));
        }
        self.write_through(value);
    }

    pub fn update(
        self,
        success: Ordering,
        failure: Ordering,
        change: impl Fn(u64) -> Option<u64>,
    ) -> Result<u64, u64> {
        let old = match self.shadow(true) {
            Some(shadow) => keeping_identity(|| shadow.fetch_update(success, failure, &change))?,
            None => self.latest(),
        };
        self.write_through(change(old).ok_or(old)?);
        Ok(old)
    }
}
