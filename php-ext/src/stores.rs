//! Opens stores, and keeps them open from one request to the next.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock};

use larder::{PrivateStores, Result, Settings, Store};

use crate::cache::PhpCache;
use crate::settings;
use crate::zend::{Held, ini, runtime};

/// How many OS users the workers of one server may run as.
const SERVER_USERS: usize = 64;
/// How many stores a thread keeps open when no object refers to them.
const KEPT_OPEN: usize = 32;

/// Made before the server forks. A failure is reported to whoever first needs the private store.
static PRIVATE: RwLock<Option<Result<PrivateStores>>> = RwLock::new(None);
/// Counts the times that this process has become another user, after which its open stores are not its own.
static CLAIMS: AtomicU64 = AtomicU64::new(0);

pub fn prepare_private() {
    let users = if runtime::sapi_name() == b"cli" { 1 } else { SERVER_USERS };
    *PRIVATE.write().unwrap_or_else(PoisonError::into_inner) = Some(PrivateStores::new(users));
}

pub fn close_private() {
    *PRIVATE.write().unwrap_or_else(PoisonError::into_inner) = None;
}

fn with_private<R>(action: impl FnOnce(&PrivateStores) -> Result<R>) -> Result<R> {
    let private = PRIVATE.read().unwrap_or_else(PoisonError::into_inner);
    action(private.as_ref().expect("prepared at startup").as_ref().map_err(Clone::clone)?)
}

fn claim_private(private: &PrivateStores) -> Result<()> {
    if private.claim()? {
        CLAIMS.fetch_add(1, Ordering::Relaxed);
    }
    Ok(())
}

/// An open store.
pub struct Handle {
    pub store: Store,
    /// What this host keeps for itself, which is all that `apcu_*` sees.
    pub local: Store,
}

impl Handle {
    pub fn new(store: Store) -> Rc<Handle> {
        Rc::new(Handle { local: store.local(), store })
    }

    #[inline(always)]
    pub fn cache(&self) -> PhpCache<'_> {
        PhpCache::new(self.store.cache())
    }

    pub fn local_cache(&self) -> PhpCache<'_> {
        PhpCache::new(self.local.cache())
    }
}

/// The settings, and the user on whose behalf root opened the store.
type Opening = (Settings, Option<u32>);

/// The stores that one thread has open.
#[derive(Default)]
pub struct Stores {
    /// The least recently used comes first.
    open: RefCell<Vec<(Opening, Rc<Handle>)>>,
    claims_seen: Cell<u64>,
    configured: ini::Derived<Rc<Handle>>,
    concealed: ini::Derived<()>,
    default: Cell<Option<&'static Rc<Handle>>>,
}

impl Stores {
    /// Claims before any script runs, so that none can reach another user's file.
    pub fn begin_request(&self) {
        let _ = self.concealed.get(|| {
            settings::conceal_passwords();
            Result::Ok(())
        });
        // `open` claims again, and reports a failure to the request that needs the store.
        let _ = with_private(claim_private);
        let claims = CLAIMS.load(Ordering::Relaxed);
        if self.claims_seen.replace(claims) != claims {
            self.open.take();
            self.configured.forget();
        }
    }

    pub fn end_request(&self) {
        self.default.set(None);
    }

    /// The store that php.ini describes. The reference lasts until the request ends.
    pub fn default_store(&self) -> Result<&'static Rc<Handle>> {
        if let Some(handle) = self.default.get() {
            return Ok(handle);
        }
        let handle = Held::new(self.configured.get(|| self.open(&settings::from_ini()?))?).keep();
        self.default.set(Some(handle));
        Ok(handle)
    }

    /// The named store, or the private one if the settings name none.
    pub fn open(&self, settings: &Settings) -> Result<Rc<Handle>> {
        self.open_for(settings, None)
    }

    pub fn open_for(&self, settings: &Settings, owner: Option<u32>) -> Result<Rc<Handle>> {
        let mut open = self.open.borrow_mut();
        let entry =
            match open.iter().position(|((known, user), _)| (known, *user) == (settings, owner)) {
                Some(index) => open.remove(index),
                None if settings.store.is_some() => {
                    let store = owner
                        .map_or_else(|| Store::open(settings), |id| Store::open_for(settings, id));
                    ((settings.clone(), owner), Handle::new(store?))
                }
                None => {
                    let store = with_private(|private| {
                        claim_private(private).and_then(|()| private.open(settings))
                    })?;
                    ((settings.clone(), owner), Handle::new(store))
                }
            };
        if open.len() == KEPT_OPEN {
            open.remove(0);
        }
        let handle = Rc::clone(&entry.1);
        open.push(entry);
        Ok(handle)
    }
}
