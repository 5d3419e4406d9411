//! PHP's values as a command's arguments.

use larder::structures::Command;
use larder::structures::binding::{Arguments, Exchange, Pairing};

use crate::zend::{Array, ArrayKey, Call, Class, Result, View, Zval, throw};

#[inline(always)]
pub fn gather(call: &Call, named: Option<&'static Command>, exchange: &mut Exchange) -> Result<()> {
    exchange.begin(named);
    for index in call.variadic()? {
        match call.any(index).scalar() {
            Some(View::String(text)) => exchange.arguments.push(text.bytes()),
            Some(View::Integer(integer)) => exchange.arguments.push_integer(integer),
            _ => push_any(call, index, named, &mut exchange.arguments)?,
        }
    }
    Ok(())
}

#[inline(never)]
fn push_any(
    call: &Call,
    index: u32,
    named: Option<&Command>,
    arguments: &mut Arguments,
) -> Result<()> {
    let argument = call.any(index);
    match argument.view() {
        // Whether it counts as a string depends on the caller's `strict_types`.
        View::Object(_) => call.string(index).map(|text| arguments.push(text.bytes())),
        View::Array(array) if arguments.takes_list(named) => {
            spread(array, named.and_then(Pairing::of), arguments)
        }
        _ => push(argument, arguments),
    }
}

/// The command alone decides whether the keys count: PHP cannot tell a list from a map of numbers.
pub fn spread(array: Array, pairing: Option<Pairing>, arguments: &mut Arguments) -> Result<()> {
    let push_key = |key, arguments: &mut Arguments| match key {
        ArrayKey::Integer(integer) => arguments.push_integer(integer),
        ArrayKey::String(text) => arguments.push(text.bytes()),
    };
    for (key, value) in array.pairs() {
        match (pairing, key) {
            (Some(Pairing::KeyFirst), _) => {
                push_key(key, arguments);
                push(value, arguments)?;
            }
            (Some(Pairing::ValueFirst), _) => {
                push(value, arguments)?;
                push_key(key, arguments);
            }
            (None, ArrayKey::Integer(_)) => push(value, arguments)?,
            (None, ArrayKey::String(_)) => {
                let message = "only hset(), hmset(), mset(), msetnx() and zadd() take an array \
                    with string keys; write options as Redis does: set('k', 'v', 'EX', 60)";
                return Err(throw(Class::type_error(), message));
            }
        }
    }
    Ok(())
}

fn push(argument: &Zval, arguments: &mut Arguments) -> Result<()> {
    let refuse = |kind| {
        let message = format_args!("this argument must be a string or a number, not {kind}");
        Err(throw(Class::type_error(), message))
    };
    match argument.view() {
        View::String(text) => arguments.push(text.bytes()),
        View::Integer(integer) => arguments.push_integer(integer),
        View::Float(float) => arguments.push_float(float),
        View::Object(_) => arguments.push(argument.to_value().to_str()?.bytes()),
        View::Reference(target, _) | View::Indirect(target) => return push(target, arguments),
        View::Array(_) => return refuse("an array"),
        View::Bool(_) => return refuse("a boolean"),
        View::Resource => return refuse("a resource"),
        View::Null | View::Undefined => return refuse("null"),
    }
    Ok(())
}
