//! The methods of `Larder\Store` that a framework's integration needs.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

use larder::{Error, ErrorKind};

use crate::request::Request;
use crate::store_class::{self, instance, named_settings, opening};
use crate::zend::{Call, Class, Function, Result, Type, Value, throw};

/// What `unserialize` calls for a missing class during `getIntact`.
pub const REFUSE_CLASS: &str = "Larder\\Store::refuseClass";

pub fn store_methods() -> [Function; 4] {
    let open_for = Function::new(c"openFor", open_for, Type::class(store_class::NAME));
    [
        Function::new(c"derivedName", derived_name, Type::STRING)
            .takes(c"application", Type::STRING)
            .takes(c"environment", Type::STRING)
            .takes(c"root", Type::STRING)
            .on_class(),
        opening(open_for.takes(c"owner", Type::INT).takes(c"name", Type::STRING)),
        Function::new(c"getIntact", get_intact, Type::MIXED).takes(c"key", Type::STRING),
        Function::new(c"refuseClass", refuse_class, Type::VOID)
            .takes(c"class", Type::STRING)
            .on_class(),
    ]
}

fn derived_name(call: &Call) -> Result<Value> {
    let (application, environment, root) = (call.string(0)?, call.string(1)?, call.string(2)?);
    let name = larder::derived_name(
        &String::from_utf8_lossy(application.bytes()),
        &String::from_utf8_lossy(environment.bytes()),
        OsStr::from_bytes(root.bytes()).as_ref(),
    );
    Ok(name.as_bytes().into())
}

fn open_for(call: &Call) -> Result<Value> {
    let Some(owner) = u32::try_from(call.integer(0, 0)?).ok().filter(|&id| id != u32::MAX) else {
        return Err(throw(Class::value_error(), "`owner` must be the id of an OS user"));
    };
    let settings = named_settings(call, 1)?;
    instance(Request::current().stores.open_for(&settings, Some(owner))?)
}

fn get_intact(call: &Call) -> Result<Value> {
    Request::current().codec.refusing_missing_classes(|| store_class::get(call))
}

fn refuse_class(call: &Call) -> Result<Value> {
    let class = String::from_utf8_lossy(call.string(0)?.bytes());
    let message = format!("the value holds an object of the class {class}, which cannot be loaded");
    Err(Error::new(ErrorKind::Value, message).into())
}
