//! `Larder\Store`. Its documentation is in `stubs/larder.stub.php`.

mod many;
mod opening;

use std::{ffi::CStr, rc::Rc};

use larder::{Condition, Expiry, Frame, WriteOptions};

pub use self::opening::{named_settings, opening};
use crate::cache::{Outcome, PhpCache};
use crate::stores::Handle;
use crate::zend::{
    Array, ArrayBuilder, Call, Class, Fields, Function, Held, Result, SealedClass, Str, Type,
    Value, View, Zval, check_exception, throw,
};
use crate::{computation, frames, frameworks, lists};

pub const NAME: &CStr = c"Larder\\Store";

static CLASS: SealedClass<Rc<Handle>> = SealedClass::new();

pub fn register() {
    let keyed = |method: Function| method.takes(c"key", Type::STRING);
    let writing = |method: Function| tagged(expiring(keyed(method).takes(c"value", Type::MIXED)));
    let mut methods = vec![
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
    methods.extend(opening::methods());
    methods.extend(many::methods());
    methods.extend(computation::store_methods());
    methods.extend(frameworks::store_methods());
    methods.extend(lists::store_methods());
    methods.extend(crate::sessions::store_methods());
    methods.push(crate::structures::store_method());
    CLASS.register(NAME, methods, || &CLASS.0);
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
    static NAMES: Fields = Fields::new();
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
