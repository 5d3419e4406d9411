//! Sessions and named locks: the save handler, `Larder\Session`, and `Larder\Store`'s methods for them.
//! Their documentation is in `stubs/`.

mod class;
mod handler;
mod locks;

use larder::Session;

use crate::cache::Outcome;
use crate::store_class::handle;
use crate::zend::{Function, Type, module::Startup, runtime};

/// What a request has locked.
#[derive(Default)]
pub struct State {
    handler: handler::State,
    locks: locks::State,
}

impl State {
    pub fn end_request(&self) {
        self.handler.end_request();
        self.locks.end_request();
    }
}

pub fn register(startup: &Startup) {
    class::register();
    startup.save_handler::<handler::Handler>();
}

pub fn store_methods() -> Vec<Function> {
    let mut methods = vec![
        Function::new(c"session", class::open, Type::class(class::NAME)).takes(c"id", Type::STRING),
        Function::new(
            c"hasSession",
            |call| Ok(handle(call).store.has_session(call.string(0)?.bytes())?.into()),
            Type::BOOL,
        )
        .takes(c"id", Type::STRING),
    ];
    methods.extend(locks::store_methods());
    methods
}

/// Waits for the session's lock, with time limits and signal handlers still working.
fn lock(session: &mut Session) -> Outcome<()> {
    loop {
        match session.try_lock() {
            Ok(false) => {
                session.wait();
                runtime::handle_interrupts()?;
            }
            outcome => return Ok(outcome.map(drop)),
        }
    }
}
