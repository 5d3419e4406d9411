//! Commands with Rust's own types for arguments and replies.

use super::command::Command;
use super::front::Structures;
use super::numbers::{float_text, parse_integer};
use super::reply::{Reply, Value};
use crate::{Error, ErrorKind, Result};
use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::Hash;

/// Something that can be one argument of a command.
pub trait Argument {
    /// Its bytes. A number is written as text.
    fn to_bytes(&self) -> Cow<'_, [u8]>;
}

macro_rules! arguments {
    ($($($type:ty),+ => |$this:ident| $bytes:expr;)*) => {$($(
        impl Argument for $type {
            fn to_bytes(&self) -> Cow<'_, [u8]> {
                let $this = self;
                $bytes.into()
            }
        }
    )+)*};
}

arguments! {
    [u8], Vec<u8> => |bytes| AsRef::<[u8]>::as_ref(bytes);
    str, String => |text| text.as_bytes();
    i32, i64, u32, u64, usize => |number| number.to_string().into_bytes();
    f64 => |number| float_text(*number).as_bytes().to_vec();
}

impl<const N: usize> Argument for [u8; N] {
    fn to_bytes(&self) -> Cow<'_, [u8]> {
        self.into()
    }
}

impl<T: Argument + ?Sized> Argument for &T {
    fn to_bytes(&self) -> Cow<'_, [u8]> {
        (**self).to_bytes()
    }
}

/// Something that a reply can be read as.
pub trait FromValue: Sized {
    /// Answers `None` if the value is something else.
    fn from_value(value: Value) -> Option<Self>;

    /// Reads a vector of them. Bytes come from a string, and pairs from a flat array.
    fn many_from_value(value: Value) -> Option<Vec<Self>> {
        let Value::Array(items) = value else { return None };
        items.map(Self::from_value).collect()
    }
}

macro_rules! values {
    ($($type:ty => { $($pattern:pat => $result:expr),* };)*) => {$(
        impl FromValue for $type {
            fn from_value(value: Value) -> Option<Self> {
                match value {
                    $($pattern => $result,)*
                    _ => None,
                }
            }
        }
    )*};
}

values! {
    () => { Value::Status(_) => Some(()) };
    bool => { Value::Integer(number) => Some(number != 0) };
    i64 => { Value::Integer(number) => Some(number), Value::Bulk(text) => parse_integer(text) };
    u64 => { value @ (Value::Integer(_) | Value::Bulk(_)) => i64::from_value(value)?.try_into().ok() };
    f64 => { value @ (Value::Float(_) | Value::Bulk(_)) => value.as_f64() };
    String => { Value::Status(text) => Some(text.into()), Value::Bulk(bytes) => str::from_utf8(bytes).ok().map(Into::into) };
}

impl FromValue for u8 {
    fn from_value(value: Value) -> Option<Self> {
        i64::from_value(value)?.try_into().ok()
    }

    fn many_from_value(value: Value) -> Option<Vec<Self>> {
        if let Value::Bulk(bytes) = value { Some(bytes.to_vec()) } else { None }
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        if matches!(value, Value::Nil | Value::NilArray) {
            Some(None)
        } else {
            T::from_value(value).map(Some)
        }
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: Value) -> Option<Self> {
        T::many_from_value(value)
    }
}

impl<A: FromValue, B: FromValue> FromValue for (A, B) {
    fn from_value(value: Value) -> Option<Self> {
        Self::many_from_value(value).filter(|pairs| pairs.len() == 1)?.pop()
    }

    fn many_from_value(value: Value) -> Option<Vec<Self>> {
        let Value::Array(mut items) = value else { return None };
        let pair =
            |first, second: Option<Value>| Some((A::from_value(first)?, B::from_value(second?)?));
        std::iter::from_fn(|| Some(pair(items.next()?, items.next()))).collect()
    }
}

impl<K: FromValue + Eq + Hash, V: FromValue> FromValue for HashMap<K, V> {
    fn from_value(value: Value) -> Option<Self> {
        <(K, V)>::many_from_value(value).map(Self::from_iter)
    }
}

macro_rules! methods {
    ($($name:ident $(<$generic:ident>)? ($($parameter:ident: $type:ty),*) -> $answer:ty;)*) => {$(
        #[doc = concat!("Redis's `", stringify!($name), "`. [`Self::query`] takes its options and further arguments.")]
        pub fn $name$(<$generic: FromValue>)?(self, $($parameter: $type),*) -> Result<$answer> {
            self.query(stringify!($name), &[$(&$parameter),*])
        }
    )*};
}

impl Structures<'_> {
    /// Runs any command, and reads its reply as a `T`.
    pub fn query<T: FromValue>(self, command: &str, args: &[&dyn Argument]) -> Result<T> {
        let (owned, mut reply) =
            (args.iter().map(|argument| argument.to_bytes()).collect::<Vec<_>>(), Reply::new());
        let argv: Vec<_> =
            [command.as_bytes()].into_iter().chain(owned.iter().map(|bytes| &**bytes)).collect();
        let (command, args) = Command::resolve(&argv)?;
        self.run(command, args, &mut reply)?;
        T::from_value(reply.value()).ok_or_else(|| {
            let wanted = std::any::type_name::<T>();
            Error::new(
                ErrorKind::Value,
                format!("{command:?} ran, but its reply is not a {wanted}; ask for another type"),
            )
        })
    }

    methods! {
        del(key: impl Argument) -> bool;
        exists(key: impl Argument) -> bool;
        expire(key: impl Argument, seconds: i64) -> bool;
        pexpire(key: impl Argument, milliseconds: i64) -> bool;
        persist(key: impl Argument) -> bool;
        ttl(key: impl Argument) -> i64;
        rename(key: impl Argument, new_key: impl Argument) -> ();
        keys<T>(pattern: impl Argument) -> Vec<T>;
        dbsize() -> u64;
        flushdb() -> ();

        get<T>(key: impl Argument) -> Option<T>;
        set(key: impl Argument, value: impl Argument) -> ();
        setnx(key: impl Argument, value: impl Argument) -> bool;
        setex(key: impl Argument, seconds: u64, value: impl Argument) -> ();
        append(key: impl Argument, value: impl Argument) -> u64;
        incr(key: impl Argument) -> i64;
        incrby(key: impl Argument, increment: i64) -> i64;
        incrbyfloat(key: impl Argument, increment: f64) -> f64;
        getbit(key: impl Argument, offset: u64) -> bool;
        setbit(key: impl Argument, offset: u64, bit: u32) -> bool;
        bitcount(key: impl Argument) -> u64;

        lpush(key: impl Argument, element: impl Argument) -> u64;
        rpush(key: impl Argument, element: impl Argument) -> u64;
        lpop<T>(key: impl Argument) -> Option<T>;
        rpop<T>(key: impl Argument) -> Option<T>;
        blpop<T>(key: impl Argument, timeout_s: f64) -> Option<(Vec<u8>, T)>;
        blmove<T>(source: impl Argument, destination: impl Argument, from: &str, to: &str, timeout_s: f64) -> Option<T>;
        llen(key: impl Argument) -> u64;
        lrange<T>(key: impl Argument, start: i64, stop: i64) -> Vec<T>;
        lrem(key: impl Argument, count: i64, element: impl Argument) -> u64;
        ltrim(key: impl Argument, start: i64, stop: i64) -> ();

        hset(key: impl Argument, field: impl Argument, value: impl Argument) -> bool;
        hget<T>(key: impl Argument, field: impl Argument) -> Option<T>;
        hgetall<T>(key: impl Argument) -> T;
        hincrby(key: impl Argument, field: impl Argument, increment: i64) -> i64;
        hdel(key: impl Argument, field: impl Argument) -> bool;
        hlen(key: impl Argument) -> u64;

        sadd(key: impl Argument, member: impl Argument) -> bool;
        srem(key: impl Argument, member: impl Argument) -> bool;
        sismember(key: impl Argument, member: impl Argument) -> bool;
        smembers<T>(key: impl Argument) -> Vec<T>;
        sinter<T>(key: impl Argument, other_key: impl Argument) -> Vec<T>;
        spop<T>(key: impl Argument) -> Option<T>;
        scard(key: impl Argument) -> u64;

        zadd(key: impl Argument, score: f64, member: impl Argument) -> bool;
        zincrby(key: impl Argument, increment: f64, member: impl Argument) -> f64;
        zrem(key: impl Argument, member: impl Argument) -> bool;
        zscore(key: impl Argument, member: impl Argument) -> Option<f64>;
        zrank(key: impl Argument, member: impl Argument) -> Option<u64>;
        zrevrank(key: impl Argument, member: impl Argument) -> Option<u64>;
        zrange<T>(key: impl Argument, start: i64, stop: i64) -> Vec<T>;
        zrevrange<T>(key: impl Argument, start: i64, stop: i64) -> Vec<T>;
        zcount(key: impl Argument, min: impl Argument, max: impl Argument) -> u64;
        zcard(key: impl Argument) -> u64;

        pfadd(key: impl Argument, element: impl Argument) -> bool;
        pfcount(key: impl Argument) -> u64;
    }
}
