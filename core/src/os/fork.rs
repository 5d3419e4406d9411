//! Keeps `fork` safe with no call from the user.
//!
//! A child must not act under its parent's identity, nor keep the descriptor that proves the
//! parent alive, nor inherit a process-local lock held by a thread that it lacks.

use std::cell::Cell;
use std::fs::File;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, Weak};

/// This process's identity in one store. A forked child finds it empty.
#[derive(Default)]
pub struct Presence {
    id: AtomicU32,
    proof: Mutex<Option<File>>,
}

impl Presence {
    /// Zero when this process has none.
    #[inline(always)]
    pub fn id(&self) -> u32 {
        self.id.load(Ordering::Acquire)
    }

    pub fn set(&self, _: &Unforked, id: u32, proof: Option<File>) {
        self.replace(id, proof);
    }

    fn replace(&self, id: u32, proof: Option<File>) {
        *self.proof.lock().unwrap_or_else(PoisonError::into_inner) = proof;
        self.id.store(id, Ordering::Release);
    }
}

/// Something that a child must not take over as it is.
pub trait Inherited: Send + Sync {
    fn presence(&self) -> &Presence;
    fn before_fork(&self, unforked: &Unforked);
}

/// While this lives no thread forks. Every other process-local lock is taken inside it.
pub struct Unforked(MutexGuard<'static, Presences>);

type Presences = Vec<Weak<dyn Inherited>>;

static PRESENCES: Mutex<Presences> = Mutex::new(Vec::new());

thread_local! {
    static FORKING: Cell<Option<Unforked>> = const { Cell::new(None) };
}

impl Unforked {
    pub fn enter() -> Self {
        // Registering waits for a fork in progress, whose child would find a `Once` running for
        // good. So threads may race here instead, and each handler can bear to run twice.
        static HAS_HANDLERS: AtomicBool = AtomicBool::new(false);
        if !HAS_HANDLERS.load(Ordering::Acquire) {
            // SAFETY: the handlers take no arguments and do not unwind.
            unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) };
            HAS_HANDLERS.store(true, Ordering::Release);
        }
        Self::lock()
    }

    fn lock() -> Self {
        Self(PRESENCES.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The hold that an earlier handler of this fork took, or else a new one.
    fn for_fork() -> Self {
        FORKING.try_with(Cell::take).ok().flatten().unwrap_or_else(Self::lock)
    }

    /// Has forked children forget the presence that `holder` contains.
    pub fn register(&mut self, holder: Weak<dyn Inherited>) {
        self.0.retain(|other| other.strong_count() > 0);
        self.0.push(holder);
    }
}

extern "C" fn before_fork() {
    let unforked = Unforked::for_fork();
    unforked.0.iter().filter_map(Weak::upgrade).for_each(|holder| holder.before_fork(&unforked));
    let _ = FORKING.try_with(|forking| forking.set(Some(unforked)));
}

extern "C" fn in_parent() {
    let _ = FORKING.try_with(Cell::take);
}

static GENERATION: AtomicU32 = AtomicU32::new(0);

/// Differs between a process and its forked children, once [`Unforked`] has been entered.
pub fn generation() -> u32 {
    GENERATION.load(Ordering::Relaxed)
}

extern "C" fn in_child() {
    GENERATION.fetch_add(1, Ordering::Relaxed);
    let unforked = Unforked::for_fork();
    super::unshared::disconnect_inherited(&unforked);
    for holder in unforked.0.iter().filter_map(Weak::upgrade) {
        holder.presence().replace(0, None);
    }
}
