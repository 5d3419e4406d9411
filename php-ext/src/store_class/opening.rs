//! The static methods that open a store.

use std::rc::Rc;

use larder::{Error, ErrorKind, Settings, Store};

use super::{NAME, instance};
use crate::request::Request;
use crate::settings;
use crate::stores::Handle;
use crate::zend::{Array, Call, Class, Function, Held, Result, Type, Value, View, runtime, throw};

pub fn methods() -> [Function; 3] {
    [
        Function::new(c"default", default, Type::class(NAME)).on_class(),
        opening(Function::new(c"open", open, Type::class(NAME)).takes(c"name", Type::STRING)),
        opening(Function::new(c"temporary", temporary, Type::class(NAME))),
    ]
}

/// Makes a static method that ends with the options of a store.
pub fn opening(method: Function) -> Function {
    method.optional(c"options", Type::ARRAY, c"[]").on_class()
}

fn default(_: &Call) -> Result<Value> {
    instance(Rc::clone(Request::current().stores.default_store()?))
}

fn open(call: &Call) -> Result<Value> {
    let settings = named_settings(call, 0)?;
    instance(Request::current().stores.open(&settings)?)
}

/// From the name at `index`, and the options after it.
pub fn named_settings(call: &Call, index: u32) -> Result<Held<Settings>> {
    let (name, options) = (call.string(index)?, call.array(index + 1)?);
    if name.bytes().is_empty() {
        let message = "the store's name is empty; Store::temporary() makes one without a name";
        return Err(throw(Class::value_error(), message));
    }
    let mut settings = with_options(options)?;
    set_option(&mut settings, b"store", name.bytes())?;
    Ok(settings)
}

fn temporary(call: &Call) -> Result<Value> {
    let mut settings = with_options(call.array(0)?)?;
    (settings.store, settings.remote) = (None, None);
    instance(Handle::new(Store::temporary(&settings)?))
}

/// The settings of php.ini, overridden by `options`.
fn with_options(options: Option<Array>) -> Result<Held<Settings>> {
    let mut settings = Held::new(settings::from_ini()?);
    for (name, value) in options.into_iter().flat_map(Array::pairs) {
        let (name, value) = (name.to_str(), value.to_value());
        if !matches!(value.view(), View::String(_) | View::Integer(_) | View::Float(_) | View::Null)
        {
            let name = name.bytes().escape_ascii();
            return Err(throw(
                Class::type_error(),
                format_args!("the option `{name}` must be a string, a number or null"),
            ));
        }
        if name.bytes() == b"store" {
            return Err(Error::new(
                ErrorKind::Setting,
                "`store` is not an option; pass the name to Store::open()",
            )
            .into());
        }
        set_option(&mut settings, name.bytes(), value.to_str()?.bytes())?;
    }
    Ok(settings)
}

fn set_option(settings: &mut Settings, name: &[u8], value: &[u8]) -> larder::Result<()> {
    let name = String::from_utf8_lossy(name);
    let refuse = |cause| Error::new(ErrorKind::Setting, format!("`{name}` {cause}"));
    let value = str::from_utf8(value).map_err(|_| refuse("must be valid UTF-8"))?;
    if name == "directory" && !value.is_empty() && !runtime::open_basedir_allows(value) {
        return Err(refuse("is outside open_basedir; set larder.directory in php.ini instead"));
    }
    settings.set(&name, value)
}
