//! `Larder\Store`. Its documentation is in `stubs/larder.stub.php`.

use std::{ffi::CStr, rc::Rc};

use larder::{Error, ErrorKind, Expiry, Frame, Settings, Store, WriteOptions};

use crate::cache::{Condition, Outcome, PhpCache};
use crate::request::Request;
use crate::stores::Handle;
use crate::zend::{
    self, Array, ArrayBuilder, Call, Class, Function, Held, OwnedStr, Result, SealedClass, Str,
    Type, Value, View, Zval, check_exception, runtime, throw,
};
use crate::{computation, frames, frameworks, lists, settings};

pub const NAME: &CStr = c"Larder\\Store";

static CLASS: SealedClass<Rc<Handle>> = SealedClass::new();

pub fn register() {
    let keyed = |method: Function| method.takes(c"key", Type::STRING);
    let writing = |method: Function| tagged(expiring(keyed(method).takes(c"value", Type::MIXED)));
    let mut methods = vec![
        Function::new(c"default", default, Type::class(NAME)).on_class(),
        opening(Function::new(c"open", open, Type::class(NAME)).takes(c"name", Type::STRING)),
        opening(Function::new(c"temporary", temporary, Type::class(NAME))),
        keyed(Function::new(c"get", get, Type::MIXED)).optional(c"default", Type::MIXED, c"null"),
        keyed(Function::new(c"has", has, Type::BOOL)),
        writing(Function::new(
            c"set",
            |call| put(call, Condition::Always).map(|_| Value::NULL),
            Type::VOID,
        )),
        writing(Function::new(c"add", |call| put(call, Condition::IfAbsent), Type::BOOL)),
        writing(Function::new(c"replace", |call| put(call, Condition::IfPresent), Type::BOOL)),
        expiring(keyed(Function::new(c"touch", touch, Type::BOOL))),
        keyed(Function::new(c"delete", delete, Type::BOOL)),
        Function::new(c"getMany", get_many, Type::ARRAY).takes(c"keys", Type::ITERABLE),
        tagged(expiring(
            Function::new(c"setMany", set_many, Type::VOID).takes(c"values", Type::ITERABLE),
        )),
        Function::new(c"deleteMany", delete_many, Type::INT).takes(c"keys", Type::ITERABLE),
        expiring(keyed(Function::new(c"increment", increment, Type::INT)).optional(
            c"by",
            Type::INT,
            c"1",
        )),
        keyed(Function::new(c"compareAndSwap", compare_and_swap, Type::BOOL))
            .takes(c"expected", Type::MIXED)
            .takes(c"value", Type::MIXED),
        Function::new(c"keys", keys, Type::ARRAY).optional(c"prefix", Type::STRING, c"''"),
        Function::new(c"deletePrefix", delete_prefix, Type::INT).takes(c"prefix", Type::STRING),
        Function::new(c"clear", |call| Ok(cache(call).engine.clear()?.into()), Type::INT),
        Function::new(c"stats", stats, Type::ARRAY),
        Function::new(c"verify", verify, Type::ARRAY),
    ];
    methods.extend(computation::store_methods());
    methods.extend(frameworks::store_methods());
    methods.extend(lists::store_methods());
    methods.extend(crate::sessions::store_methods());
    methods.push(crate::structures::store_method());
    CLASS.register(NAME, methods, || &CLASS.0);
}

/// Makes a static method that ends with the options of a store.
pub fn opening(method: Function) -> Function {
    method.optional(c"options", Type::ARRAY, c"[]").on_class()
}

/// Adds the parameter that [`expiry`] reads.
pub fn expiring(method: Function) -> Function {
    seconds(method, c"ttl")
}

pub fn seconds(method: Function, name: &'static CStr) -> Function {
    method.optional(name, Type::INT | Type::FLOAT | Type::NULL, c"null")
}

/// Adds the parameter that [`tags`] reads.
pub fn tagged(method: Function) -> Function {
    method.optional(c"tags", Type::ARRAY, c"[]")
}

pub fn tags(call: &Call, index: u32) -> Result<Held<Vec<Vec<u8>>>> {
    names(call.array(index)?, "tag")
}

/// Integers count as their digits. `what` is what the error calls one of them.
pub fn names(given: Option<Array>, what: &str) -> Result<Held<Vec<Vec<u8>>>> {
    let mut names = Held::new(Vec::new());
    for name in given.into_iter().flat_map(Array::values).map(Zval::to_value) {
        if !matches!(name.view(), View::String(_) | View::Integer(_)) {
            return Err(throw(Class::type_error(), format_args!("every {what} must be a string")));
        }
        names.push(name.to_str()?.bytes().to_vec());
    }
    Ok(names)
}

#[inline(always)]
pub fn handle(call: &Call) -> &Rc<Handle> {
    CLASS.this(call)
}

#[inline(always)]
fn cache(call: &Call) -> PhpCache<'_> {
    handle(call).cache()
}

/// Runs a call that an enclosing computation has to see.
#[inline(always)]
fn tracked<R>(call: &Call, action: impl Fn(PhpCache) -> R) -> R {
    #[inline(never)]
    fn within<R>(call: &Call, frame: Held<Frame>, action: impl Fn(PhpCache) -> R) -> R {
        action(cache(call).within(Some(&frame)))
    }
    match frames::current() {
        None => action(cache(call)),
        Some(frame) => within(call, frame, action),
    }
}

#[inline(always)]
pub fn expiry(call: &Call, index: u32) -> Result<Expiry> {
    Ok(Expiry::from_seconds(call.number(index)?)?)
}

pub fn instance(handle: Rc<Handle>) -> Result<Value> {
    let handle = Held::new(handle);
    CLASS.instantiate(|| Ok(Rc::clone(&handle)))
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

#[inline(always)]
pub fn get(call: &Call) -> Result<Value> {
    let key = call.string(0)?;
    let value = tracked(
        call,
        #[inline(always)]
        |cache| cache.get(key.bytes()),
    )?;
    Ok(value.or_else(|| call.optional(1).map(Zval::to_value)).unwrap_or(Value::NULL))
}

fn has(call: &Call) -> Result<Value> {
    let key = call.string(0)?;
    Ok(tracked(
        call,
        #[inline(always)]
        |cache| cache.engine.has(key.bytes()),
    )?
    .into())
}

#[inline(always)]
fn put(call: &Call, condition: Condition) -> Result<Value> {
    let (key, value, expiry) = (call.string(0)?, call.any(1), expiry(call, 2)?);
    let stored = if call.optional(3).is_some() {
        put_tagged(call, key.bytes(), value, (expiry, &tags(call, 3)?), condition)
    } else {
        tracked(
            call,
            #[inline(always)]
            |cache| cache.put(key.bytes(), value, expiry, condition),
        )
    };
    Ok(stored??.into())
}

#[inline(never)]
fn put_tagged(
    call: &Call,
    key: &[u8],
    value: &Zval,
    (expiry, tags): (Expiry, &'_ [Vec<u8>]),
    condition: Condition,
) -> Outcome<bool> {
    tracked(call, |cache| {
        cache.put_with(key, value, WriteOptions { tags, ..expiry.into() }, condition)
    })
}

fn touch(call: &Call) -> Result<Value> {
    Ok(cache(call).engine.touch(call.string(0)?.bytes(), expiry(call, 1)?)?.into())
}

fn delete(call: &Call) -> Result<Value> {
    Ok(cache(call).engine.delete(call.string(0)?.bytes())?.into())
}

/// Integers are keys too, since PHP turns the array key "12" into one.
fn as_key(key: Value) -> Result<OwnedStr> {
    match key.view() {
        View::String(_) | View::Integer(_) => key.to_str(),
        _ => Err(throw(Class::type_error(), "every key must be a string or an integer")),
    }
}

fn for_each_key(call: &Call, mut action: impl FnMut(OwnedStr) -> Result<()>) -> Result<()> {
    zend::for_each(call.iterable(0)?, |_, key| action(as_key(key)?))
}

/// For a remote, which is asked about all of them at once.
fn all_keys(call: &Call) -> Result<Held<Vec<Vec<u8>>>> {
    let mut keys = Held::new(Vec::new());
    for_each_key(call, |key| {
        keys.push(key.bytes().to_vec());
        Ok(())
    })?;
    Ok(keys)
}

fn get_many(call: &Call) -> Result<Value> {
    if handle(call).store.is_remote() {
        let keys = all_keys(call)?;
        return tracked(call, |cache| cache.get_many(&keys));
    }
    let mut hits = ArrayBuilder::new();
    for_each_key(call, |key| {
        if let Some(value) = tracked(call, |cache| cache.get(key.bytes()))? {
            hits.set(key, value);
        }
        Ok(())
    })?;
    Ok(hits.into())
}

fn set_many(call: &Call) -> Result<Value> {
    let (values, expiry, tags) = (call.iterable(0)?, expiry(call, 1)?, tags(call, 2)?);
    if handle(call).store.is_remote() {
        let mut batch = Held::new(Vec::new());
        zend::for_each(values, |key, value| {
            let key = as_key(key)?;
            let encoded = value.with_zval(|value| cache(call).encode_for(key.bytes(), value))??;
            batch.push((key.bytes().to_vec(), encoded));
            Ok(())
        })?;
        let options = WriteOptions { tags: &tags, ..expiry.into() };
        tracked(call, |cache| {
            let entries = batch.iter().map(|(key, value)| (&key[..], value.into(), options));
            cache.engine.set_many(&entries.collect::<Vec<_>>())
        })?;
        return Ok(Value::NULL);
    }
    zend::for_each(values, |key, value| {
        let key = as_key(key)?;
        value.with_zval(|value| {
            put_tagged(call, key.bytes(), value, (expiry, &tags), Condition::Always)
        })??;
        Ok(())
    })?;
    Ok(Value::NULL)
}

fn delete_many(call: &Call) -> Result<Value> {
    if handle(call).store.is_remote() {
        return Ok(cache(call).engine.delete_many(&all_keys(call)?)?.into());
    }
    let mut deleted = 0;
    for_each_key(call, |key| {
        deleted += u64::from(cache(call).engine.delete(key.bytes())?);
        Ok(())
    })?;
    Ok(deleted.into())
}

fn increment(call: &Call) -> Result<Value> {
    Ok(cache(call)
        .engine
        .increment(call.string(0)?.bytes(), call.integer(1, 1)?, expiry(call, 2)?)?
        .into())
}

fn compare_and_swap(call: &Call) -> Result<Value> {
    Ok(cache(call).compare_and_swap(call.string(0)?.bytes(), call.any(1), call.any(2))??.into())
}

fn keys(call: &Call) -> Result<Value> {
    let prefix = call.optional_string(0)?.map_or(&[][..], Str::bytes);
    strings(cache(call).engine.keys(prefix)?)
}

fn delete_prefix(call: &Call) -> Result<Value> {
    Ok(cache(call).engine.delete_prefix(call.string(0)?.bytes())?.into())
}

fn stats(call: &Call) -> Result<Value> {
    static NAMES: zend::Fields = zend::Fields::new();
    let store = &handle(call).store;
    let (stats, processes) = (store.stats()?, store.processes()? as u64);
    let fields = stats.fields().chain([("processes", processes)]);
    let counts = fields.clone().map(|(_, count)| Some(count.into()));
    Ok(NAMES.array(fields.map(|(name, _)| name), counts).finish())
}

fn verify(call: &Call) -> Result<Value> {
    strings(handle(call).store.verify()?.problems)
}

fn strings(items: Vec<impl AsRef<[u8]> + 'static>) -> Result<Value> {
    let items = Held::new(items);
    let mut list = ArrayBuilder::new();
    for item in items.iter() {
        check_exception()?;
        list.push(item.as_ref());
    }
    Ok(list.into())
}
