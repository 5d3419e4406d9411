//! `session.save_handler = larder`, on the default store.

use std::cell::Cell;
use std::ffi::CStr;

use larder::{Error, ErrorKind, Expiry, Session, Store};

use crate::cache::Outcome;
use crate::request::Request;
use crate::zend::{Held, OwnedStr, Result, SaveHandler, check_exception, warn};

/// PHP's own default, for a `session.gc_maxlifetime` under which no session would outlast its request.
const DEFAULT_LIFETIME_S: i64 = 1440;

#[derive(Default)]
pub struct State {
    open: Cell<Option<Held<Session>>>,
    /// Stays set if a fatal error interrupts a read, after which PHP would save an empty session in its place.
    is_busy: Cell<bool>,
    /// Why strict mode could not check the id. A refusal would replace the user's cookie, so the read fails instead.
    doubt: Cell<Option<Error>>,
}

impl State {
    pub fn end_request(&self) {
        self.open.take();
        self.doubt.take();
        self.is_busy.set(false);
    }
}

fn state() -> &'static State {
    &Request::current().sessions.handler
}

fn store() -> larder::Result<&'static Store> {
    let store = &Request::current().stores.default_store()?.store;
    if store.path().is_some() {
        return Ok(store);
    }
    let message = "session.save_handler = larder needs a named store, since a private one is lost \
                   when PHP restarts; set larder.store in php.ini";
    Err(Error::new(ErrorKind::Setting, message))
}

/// The session module expects a warning and a failure, not an exception.
fn report<T>(outcome: larder::Result<T>) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(error) => warn(&*Held::new(error)).map(|()| None),
    }
}

/// Runs `action` on the session with this id, locking it unless it is the open one.
fn with_session<T>(
    id: &[u8],
    action: impl FnOnce(&mut Session) -> larder::Result<T>,
) -> Result<Option<T>> {
    let state = state();
    if state.is_busy.replace(true) {
        return Ok(None);
    }
    let open = state.open.take().filter(|session| session.id() == id);
    let outcome = open.map_or_else(|| lock(id), |session| Ok(Ok(session))).map(|session| {
        let mut session = session?;
        let outcome = action(&mut session);
        state.open.set(Some(session));
        outcome
    });
    state.is_busy.set(false);
    report(outcome?)
}

fn lock(id: &[u8]) -> Outcome<Held<Session>> {
    let mut session = match store().and_then(|store| store.session(id)) {
        Ok(session) => Held::new(session),
        Err(error) => return Ok(Err(error)),
    };
    Ok(super::lock(&mut session)?.map(|()| session))
}

fn expiry(lifetime_s: i64) -> Expiry {
    let lifetime_s = if lifetime_s > 0 { lifetime_s } else { DEFAULT_LIFETIME_S };
    Expiry::InMs(lifetime_s.saturating_mul(1000))
}

pub struct Handler;

impl SaveHandler for Handler {
    const NAME: &CStr = c"larder";

    fn open() -> Result<bool> {
        Ok(report(store())?.is_some())
    }

    fn close() -> Result<bool> {
        state().open.take();
        Ok(true)
    }

    fn read(id: &[u8], lifetime_s: i64) -> Result<Option<OwnedStr>> {
        if let Some(error) = state().doubt.take() {
            return report(Err(error));
        }
        let data = with_session(id, |session| {
            if session.data().is_none() {
                // The cookie may reach another request before this one ends, and strict mode must
                // know its id by then. A full store is reported by the write that follows.
                let _ = session.write(&[], expiry(lifetime_s));
            }
            Ok(OwnedStr::new(session.data().unwrap_or_default()))
        });
        // Out of memory, PHP would fail to decode the session, and destroy it for that.
        check_exception().and(data)
    }

    fn write(id: &[u8], data: &[u8], lifetime_s: i64) -> Result<bool> {
        Ok(with_session(id, |session| session.write(data, expiry(lifetime_s)))?.is_some())
    }

    fn destroy(id: &[u8]) -> Result<bool> {
        Ok(with_session(id, Session::destroy)?.is_some())
    }

    fn exists(id: &[u8]) -> Result<bool> {
        store().and_then(|store| store.has_session(id)).or_else(|error| {
            state().doubt.set(Some(error));
            Ok(true)
        })
    }
}
