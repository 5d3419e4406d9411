//! `Larder\Session`.

use std::cell::RefCell;
use std::ffi::CStr;

use larder::{Expiry, Session};

use crate::store_class::handle;
use crate::zend::{Call, Class, Function, Held, Result, SealedClass, Type, Value, throw};

pub const NAME: &CStr = c"Larder\\Session";

static CLASS: SealedClass<RefCell<Session>> = SealedClass::new();

pub fn register() {
    let methods = vec![
        Function::new(c"id", |call| Ok(CLASS.this(call).borrow().id().into()), Type::STRING),
        Function::new(
            c"read",
            |call| Ok(CLASS.this(call).borrow().data().into()),
            Type::STRING | Type::NULL,
        ),
        Function::new(c"write", write, Type::VOID)
            .takes(c"data", Type::STRING)
            .takes(c"ttl", Type::INT | Type::FLOAT),
        Function::new(c"destroy", |call| change(call, Session::destroy), Type::VOID),
        Function::new(c"close", |call| change(call, Session::close), Type::VOID),
    ];
    CLASS.register(NAME, methods, || &CLASS.0);
}

/// `Store::session`.
pub fn open(call: &Call) -> Result<Value> {
    let mut waiting = Held::new(None);
    super::lock(waiting.insert(handle(call).store.session(call.string(0)?.bytes())?))??;
    CLASS.instantiate(|| Ok(RefCell::new(waiting.take().expect("inserted above"))))
}

fn write(call: &Call) -> Result<Value> {
    let (data, expiry) = (call.string(0)?, Expiry::from_seconds(Some(call.float(1)?))?);
    change(call, |session| session.write(data.bytes(), expiry))
}

fn change(call: &Call, change: impl FnOnce(&mut Session) -> larder::Result<()>) -> Result<Value> {
    // Only a fatal error leaves it borrowed, and what the script has then is not the session's data.
    let Ok(mut session) = CLASS.this(call).try_borrow_mut() else {
        return Err(throw(Class::error(), "the session was never read, so it stays as it was"));
    };
    let outcome = change(&mut session);
    drop(session);
    Ok(outcome.map(|()| Value::NULL)?)
}
