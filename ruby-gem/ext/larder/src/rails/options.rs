//! Reads Rails' options. Whatever is unusual or invalid is left to Rails, which knows what each of
//! its versions does about it.

use crate::Result;
use crate::raw::lookup;
use crate::value::Plain;
use larder::Expiry;
use magnus::rb_sys::AsRawValue;
use magnus::value::{Lazy, LazyId, Opaque, ReprValue};
use magnus::{Module, RClass, RHash, RModule, Ruby, StaticSymbol, Value};
use std::sync::OnceLock;

#[derive(Clone, Copy)]
enum Name {
    Compress,
    ExpiresIn,
    ExpiresAt,
    Namespace,
    Version,
    RaceConditionTtl,
    UnlessExist,
    Tags,
    /// It changes nothing here.
    Ignored,
}

const NAMES: [(&str, Name); 12] = [
    ("compress", Name::Compress),
    ("compress_threshold", Name::Ignored),
    ("expires_in", Name::ExpiresIn),
    ("tags", Name::Tags),
    ("namespace", Name::Namespace),
    ("version", Name::Version),
    ("race_condition_ttl", Name::RaceConditionTtl),
    ("raw", Name::Ignored),
    ("unless_exist", Name::UnlessExist),
    ("expires_at", Name::ExpiresAt),
    ("skip_nil", Name::Ignored),
    ("force", Name::Ignored),
];

/// A store's options, overridden by a call's.
#[derive(Default)]
pub struct Options {
    pub namespace: Option<Value>,
    pub version: Option<Value>,
    pub tags: Option<Value>,
    pub compress: bool,
    pub unless_exist: bool,
    pub expiry: Expiry,
    /// How long to keep the entry once it has expired.
    pub stale_ms: u64,
}

impl Options {
    /// `None` leaves the call to Rails.
    #[inline(always)]
    pub fn of(ruby: &Ruby, defaults: RHash, given: Value) -> Result<Option<Self>> {
        let mut options = Self::default();
        let is_known = options.merge(ruby, defaults)?
            && match RHash::from_value(given) {
                Some(given) => options.merge(ruby, given)?,
                None => given.is_nil(),
            };
        Ok(is_known.then_some(options))
    }

    fn merge(&mut self, ruby: &Ruby, hash: RHash) -> Result<bool> {
        // Looking the names up, the commonest first, is quicker than iterating over the hash.
        let (mut unread, mut expires_in, mut expires_at) = (hash.len(), None, None);
        for (symbol, name) in symbols(ruby) {
            if unread == 0 {
                break;
            }
            let Some(value) = lookup(hash, ruby.get_inner(*symbol)) else { continue };
            let truthy = Some(value).filter(|value| value.to_bool());
            unread -= 1;
            match name {
                Name::Compress => self.compress = truthy.is_some(),
                Name::ExpiresIn => expires_in = Some(value),
                Name::ExpiresAt => expires_at = Some(value),
                Name::Namespace => self.namespace = truthy,
                Name::Tags => self.tags = truthy,
                Name::Version => self.version = truthy,
                Name::RaceConditionTtl => {
                    match truthy.map_or(Ok(Some(0.0)), |ttl| seconds(ruby, ttl))? {
                        Some(ttl) => self.stale_ms = milliseconds(ttl) as u64,
                        None => return Ok(false),
                    }
                }
                Name::UnlessExist => self.unless_exist = truthy.is_some(),
                Name::Ignored => {}
            }
        }
        let is_known = unread == 0;
        let expiry = match (expires_in, expires_at) {
            (None, None) => return Ok(is_known),
            (Some(ttl), None) if ttl.is_nil() => Some(Expiry::Never),
            (Some(ttl), None) => seconds(ruby, ttl)?
                .filter(|&ttl| ttl >= 0.0)
                .map(|ttl| Expiry::InMs(milliseconds(ttl) as i64)),
            (None, Some(time)) => future_ms(ruby, time)?.map(Expiry::AtMs),
            (Some(_), Some(_)) => None,
        };
        let Some(expiry) = expiry else { return Ok(false) };
        self.expiry = expiry;
        Ok(is_known)
    }
}

fn milliseconds(seconds: f64) -> f64 {
    (seconds * 1000.0).ceil()
}

#[inline(always)]
fn symbols(ruby: &Ruby) -> &'static [(Opaque<StaticSymbol>, Name)] {
    static SYMBOLS: OnceLock<[(Opaque<StaticSymbol>, Name); NAMES.len()]> = OnceLock::new();
    let pinned = |text| {
        let symbol = ruby.sym_new(text);
        magnus::gc::register_mark_object(symbol);
        symbol.into()
    };
    SYMBOLS.get_or_init(|| NAMES.map(|(text, name)| (pinned(text), name)))
}

#[inline(always)]
fn seconds(ruby: &Ruby, duration: Value) -> Result<Option<f64>> {
    static VALUE: LazyId = LazyId::new("value");
    static DURATION: Lazy<RClass> = Lazy::new(|ruby| active_support_class(ruby, "Duration"));
    let is_duration = duration.class().as_raw() == ruby.get_inner(&DURATION).as_raw();
    Ok(match Plain::of(if is_duration { duration.funcall(*VALUE, ())? } else { duration }) {
        Plain::Integer(seconds) => Some(seconds as f64),
        Plain::Float(seconds) => Some(seconds),
        _ => None,
    })
}

/// `None` for the past, and for anything but a time.
fn future_ms(ruby: &Ruby, time: Value) -> Result<Option<u64>> {
    static ZONED: Lazy<RClass> = Lazy::new(|ruby| active_support_class(ruby, "TimeWithZone"));
    if !time.is_kind_of(ruby.class_time()) && !time.is_kind_of(ruby.get_inner(&ZONED)) {
        return Ok(None);
    }
    let at: f64 = time.funcall("to_f", ())?;
    Ok(Some((at * 1000.0) as u64).filter(|&at_ms| at_ms > super::now_ms()))
}

fn active_support_class(ruby: &Ruby, name: &str) -> RClass {
    let module = ruby.class_object().const_get::<_, RModule>("ActiveSupport");
    module.and_then(|module| module.const_get(name)).expect("the cache store requires this class")
}
