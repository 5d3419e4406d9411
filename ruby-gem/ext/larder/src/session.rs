//! The native half of `Larder::Session`. `lib/larder/session.rb` does the waiting.

use crate::Result;
use crate::error::OrRaise;
use crate::gvl::{impatiently, interruptibly};
use crate::store::{Name, Store, Ttl};
use larder::{Error, ErrorKind};
use magnus::prelude::*;
use magnus::{RClass, RModule, RString, Ruby, function, method};
use std::sync::Mutex;

#[magnus::wrap(class = "Larder::Session")]
struct Session(Mutex<larder::Session>);

impl Session {
    fn new(ruby: &Ruby, store: &Store, id: Name) -> Result<Self> {
        Ok(Self(Mutex::new(id.lend(|id| store.0.store.session(id)).or_raise(ruby)?)))
    }

    fn lend<T>(
        &self,
        action: impl FnOnce(&mut larder::Session) -> larder::Result<T>,
    ) -> larder::Result<T> {
        match self.0.try_lock() {
            Ok(mut session) => action(&mut session),
            Err(_) => Err(Error::new(ErrorKind::Argument, "another thread is using this session")),
        }
    }

    /// Runs `action` while other threads do.
    fn with<T>(
        &self,
        ruby: &Ruby,
        action: impl Fn(&mut larder::Session) -> larder::Result<T>,
    ) -> Result<T> {
        interruptibly(ruby, || self.lend(&action))?.or_raise(ruby)
    }

    fn settle(ruby: &Ruby, this: &Self) -> Result<bool> {
        this.with(ruby, larder::Session::try_lock)
    }

    fn nap(ruby: &Ruby, this: &Self) -> Result<()> {
        this.with(ruby, |session| {
            session.wait();
            Ok(())
        })
    }

    fn read(ruby: &Ruby, this: &Self) -> Result<Option<RString>> {
        let data = this.lend(|session| Ok(session.data().map(<[u8]>::to_vec))).or_raise(ruby)?;
        Ok(data.map(|data| ruby.str_from_slice(&data)))
    }

    fn write(ruby: &Ruby, this: &Self, data: Name, ttl: Ttl) -> Result<()> {
        let data = data.to_vec();
        this.with(ruby, |session| session.write(&data, ttl.0))
    }

    fn destroy(ruby: &Ruby, this: &Self) -> Result<()> {
        this.with(ruby, larder::Session::destroy)
    }

    fn close(ruby: &Ruby, this: &Self) -> Result<()> {
        impatiently(ruby, || this.lend(larder::Session::close))?.or_raise(ruby)
    }
}

fn exists(ruby: &Ruby, store: &Store, id: Name) -> Result<bool> {
    let id = id.to_vec();
    store.0.at_length(ruby, |store| store.has_session(&id))
}

pub fn define(ruby: &Ruby, larder: RModule) -> Result<()> {
    let store: RClass = larder.const_get("Store")?;
    store.define_private_method("native_session?", method!(exists, 1))?;

    let class = larder.define_class("Session", ruby.class_object())?;
    class.undef_default_alloc_func();
    class.define_singleton_method("new", function!(Session::new, 2))?;
    class.define_private_method("try_lock", method!(Session::settle, 0))?;
    class.define_private_method("nap", method!(Session::nap, 0))?;
    class.define_method("read", method!(Session::read, 0))?;
    class.define_method("destroy", method!(Session::destroy, 0))?;
    class.define_private_method("native_write", method!(Session::write, 2))?;
    class.define_method("close", method!(Session::close, 0))
}
