//! The methods of `Larder\Store` that compute and invalidate, and `Larder\Computation`.

use std::cell::Cell;

use larder::{Expiry, Frame, Recipe, Tracking};

use crate::frames;
use crate::store_class::{expiring, expiry, handle, seconds, tagged, tags};
use crate::zend::{Call, Function, Held, Result, SealedClass, Type, Value};

/// What a callback of `Store::compute` decides as it runs.
struct Computation {
    frame: Frame,
    /// None once the value has been discarded.
    expiry: Cell<Option<Expiry>>,
}

static CLASS: SealedClass<Computation> = SealedClass::new();

pub fn register() {
    let methods = vec![
        Function::new(c"expireAfter", expire_after, Type::VOID)
            .takes(c"ttl", Type::INT | Type::FLOAT | Type::NULL),
        Function::new(c"tag", tag, Type::VOID).variadic(c"tags", Type::STRING),
        Function::new(c"discard", discard, Type::VOID),
    ];
    CLASS.register(c"Larder\\Computation", methods, || &CLASS.0);
}

pub fn store_methods() -> [Function; 3] {
    let computing =
        |method: Function| method.takes(c"key", Type::STRING).takes(c"compute", Type::CALLABLE);
    let remember = expiring(computing(Function::new(c"remember", remember, Type::MIXED)));
    let compute = computing(Function::new(c"compute", compute, Type::MIXED));
    [
        tagged(seconds(remember, c"stale")),
        compute.optional(c"force", Type::BOOL, c"false"),
        Function::new(c"invalidate", invalidate, Type::VOID).variadic(c"tags", Type::STRING),
    ]
}

fn for_each_tag(call: &Call, action: impl Fn(&[u8]) -> larder::Result<()>) -> Result<Value> {
    for index in call.variadic()? {
        action(call.string(index)?.bytes())?;
    }
    Ok(Value::NULL)
}

fn invalidate(call: &Call) -> Result<Value> {
    for_each_tag(call, |tag| handle(call).store.cache().invalidate(tag))
}

fn remember(call: &Call) -> Result<Value> {
    let (callback, ttl) = (call.callable(1)?, expiry(call, 2)?);
    let stale_ms = expiry(call, 3)?.span_ms();
    let recipe = Recipe { stale_ms, forgives_faults: true, ..Recipe::default() };
    call.array(4)?;
    get_or_compute(call, recipe, Tracking::Reads, |frame| {
        frame.add_tags(tags(call, 4)?.iter())?;
        Ok((callback(None)?, Some(ttl)))
    })
}

fn compute(call: &Call) -> Result<Value> {
    let (callback, recipe) =
        (call.callable(1)?, Recipe { is_forced: call.flag(2)?, ..Recipe::default() });
    get_or_compute(call, recipe, Tracking::Nothing, |frame| {
        let expiry = Cell::new(Some(Expiry::Never));
        let object = CLASS.instantiate(|| Ok(Computation { frame: frame.clone(), expiry }))?;
        let value = object.with_zval(|object| callback(Some(object)))?;
        Ok((value, CLASS.state_of(&object).and_then(|state| state.expiry.get())))
    })
}

#[inline(always)]
fn get_or_compute(
    call: &Call,
    recipe: Recipe,
    tracking: Tracking,
    compute: impl FnOnce(&Frame) -> Result<(Value, Option<Expiry>)>,
) -> Result<Value> {
    let (key, outer, handle) = (call.string(0)?, frames::current(), handle(call));
    let cache = handle.cache().within(outer.as_deref());
    let (value, stored) = cache.get_or_compute(key.bytes(), recipe, || {
        let frame = Held::new(Frame::open(&handle.store, tracking, outer.as_deref())?);
        let (value, expiry) = frames::inside(&frame, || compute(&frame))?;
        Ok((value, expiry, Some(frame)))
    })?;
    Ok(stored.map(|()| value)?)
}

fn expire_after(call: &Call) -> Result<Value> {
    let (state, ttl) = (CLASS.this(call), expiry(call, 0)?);
    state.expiry.set(state.expiry.get().and(Some(ttl)));
    Ok(Value::NULL)
}

fn tag(call: &Call) -> Result<Value> {
    for_each_tag(call, |tag| CLASS.this(call).frame.add_tags([tag]))
}

fn discard(call: &Call) -> Result<Value> {
    CLASS.this(call).expiry.set(None);
    Ok(Value::NULL)
}
