//! Runs the engine's own code under loom, which tries the interleavings of a few threads, and for
//! each load every value that the memory model allows. x86 never shows most of those; arm64 does.
//!
//! Loom's atomics cannot live in a mapping, so [`shadow`] keeps them beside it. Which words need one
//! is learnt by exploring again until no new word is contested.

mod access;
mod shadow;

pub use access::{AtomicU32, AtomicU64, copy, fence};

use crate::Store;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const STACK_WORDS: usize = 1 << 15;

thread_local! {
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
}

#[inline]
pub fn is_running() -> bool {
    IS_RUNNING.get()
}

/// Where a fence stands in the source.
pub type Site = &'static Location<'static>;

/// A fault put in on purpose, to show that a model can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weakening {
    Fence(Site),
    /// Every load of a word is relaxed.
    Loads,
    /// Every store of a word is relaxed.
    Stores,
}

/// Judges one thread's findings once all have ended. A thread must not panic, since loom could not
/// unwind the others.
pub type Verdict = Box<dyn FnOnce() -> Result<(), String> + Send>;
pub type Thread = Arc<dyn Fn(&Store) -> Verdict + Send + Sync>;

#[derive(Clone)]
pub struct Model {
    pub store: Store,
    /// Resets what the process remembers outside the store.
    pub before: Arc<dyn Fn(&Store) + Send + Sync>,
    pub threads: Vec<Thread>,
    /// How often one execution may interrupt a thread that could go on.
    pub preemptions: usize,
}

pub struct Explored {
    pub executions: usize,
    pub fences: BTreeSet<Site>,
}

struct Failure(String);

impl Model {
    /// Gives the first bad verdict, if any execution has one.
    pub fn explore(&self, weakening: Option<Weakening>) -> Result<Explored, String> {
        let region = self.store.attachment.member().unwrap().region;
        let start = std::ptr::from_ref(region.header()) as usize;
        shadow::with(|memory| {
            *memory = shadow::Memory::default();
            (memory.range, memory.weakening) = (start..start + region.geometry.size, weakening);
        });
        loop {
            let shadowed = shadow::with(|memory| memory.contested.clone());
            let executions = self.explore_with(shadowed.clone())?;
            if shadow::with(|memory| memory.contested == shadowed) {
                let fences = shadow::with(|memory| memory.fences.clone());
                return Ok(Explored { executions, fences });
            }
        }
    }

    fn explore_with(&self, shadowed: BTreeSet<shadow::Place>) -> Result<usize, String> {
        let mut builder = loom::model::Builder::new();
        (builder.preemption_bound, builder.max_branches) = (Some(self.preemptions), 10_000);
        let executions = Arc::new(AtomicUsize::new(0));
        let (model, counter) = (self.clone(), Arc::clone(&executions));
        let execute = move || {
            counter.fetch_add(1, Relaxed);
            if let Err(message) = model.execute(&shadowed) {
                resume_unwind(Box::new(Failure(message)));
            }
        };
        match catch_unwind(AssertUnwindSafe(|| builder.check(execute)))
            .map_err(|panic| panic.downcast())
        {
            Ok(()) => Ok(executions.load(Relaxed)),
            Err(Ok::<Box<Failure>, _>(failure)) => Err(failure.0),
            Err(Err(panic)) => resume_unwind(panic),
        }
    }

    fn execute(&self, shadowed: &BTreeSet<shadow::Place>) -> Result<(), String> {
        (self.before)(&self.store);
        shadow::with(|memory| memory.start_execution(shadowed));
        IS_RUNNING.set(true);
        let spawn = |(number, thread): (usize, &Thread)| {
            let (store, thread) = (self.store.clone(), Arc::clone(thread));
            let run = move || {
                shadow::with(|memory| memory.thread = 1 << number);
                thread(&store)
            };
            loom::thread::Builder::new().stack_size(STACK_WORDS).spawn(run).unwrap()
        };
        let running: Vec<_> = self.threads.iter().enumerate().map(spawn).collect();
        let verdicts: Vec<_> = running.into_iter().map(|thread| thread.join().unwrap()).collect();
        shadow::with(|memory| memory.thread = 0);
        let outcomes: Vec<_> = verdicts.into_iter().map(|verdict| verdict()).collect();
        IS_RUNNING.set(false);
        shadow::with(shadow::Memory::end_execution);
        outcomes.into_iter().collect()
    }
}
