//! Commands on keys of any type.

use super::{Call, Options, server};
use crate::Result;
use crate::structures::db::Old;
use crate::structures::errors::{ensure, quoted, refusal, syntax};
use crate::structures::numbers::integer;
use crate::structures::record::{NEVER, Object};
use crate::structures::tree::Tree;

/// How a command writes a time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Time {
    unit_ms: i64,
    is_absolute: bool,
}

pub const IN_S: Time = Time { unit_ms: 1000, is_absolute: false };
pub const IN_MS: Time = Time { unit_ms: 1, is_absolute: false };
pub const AT_S: Time = Time { unit_ms: 1000, is_absolute: true };
pub const AT_MS: Time = Time { unit_ms: 1, is_absolute: true };

impl Time {
    /// Milliseconds since the epoch, for an argument of at least `least`.
    pub fn read(self, call: &Call, text: &[u8], least: i64) -> Result<u64> {
        let start = if self.is_absolute { 0 } else { call.db.now_ms as i64 };
        Some(integer(text)?)
            .filter(|&amount| amount >= least)
            .and_then(|amount| amount.checked_mul(self.unit_ms)?.checked_add(start))
            .map(|time_ms| time_ms.max(0) as u64)
            .ok_or_else(|| refusal(format_args!("invalid expire time in '{}' command", call.name)))
    }
}

pub fn delete(call: &mut Call) -> Result<()> {
    let mut deleted = 0;
    for index in 0..call.args.len() {
        deleted += usize::from(call.db.delete(&call.key(index)?)?);
    }
    call.count(deleted)
}

pub fn exists(call: &mut Call) -> Result<()> {
    let found = (0..call.args.len()).map(|index| Ok(usize::from(call.key(index)?.exists())));
    call.count(found.sum::<Result<usize>>()?)
}

pub fn type_of(call: &mut Call) -> Result<()> {
    call.reply.push_status(call.key(0)?.object().map_or("none", Object::type_name));
    Ok(())
}

pub fn expire(call: &mut Call, time: Time) -> Result<()> {
    let mut given = [false; 4];
    for option in &call.args[2..] {
        let unsupported = |_| refusal(format_args!("Unsupported option {}", quoted(option)));
        given[super::one_of(option, &["nx", "xx", "gt", "lt"]).map_err(unsupported)?] = true;
    }
    let [nx, xx, gt, lt] = given;
    ensure(
        !(nx && (xx || gt || lt)),
        "NX and XX, GT or LT options at the same time are not compatible",
    )?;
    ensure(!(gt && lt), "GT and LT options at the same time are not compatible")?;
    let (new, key) = (time.read(call, call.args[1], i64::MIN)?, call.key(0)?);
    let old = key.expires_at_ms();
    let is_refused =
        nx && old != NEVER || xx && old == NEVER || gt && new <= old || lt && new >= old;
    if !key.exists() || is_refused {
        return call.count(false);
    }
    call.db.set_expiry(&key, new)?;
    call.count(true)
}

pub fn persist(call: &mut Call) -> Result<()> {
    let key = call.key(0)?;
    if key.expires_at_ms() != NEVER {
        call.db.set_expiry(&key, NEVER)?;
    }
    call.count(key.expires_at_ms() != NEVER)
}

pub fn time_to_live(call: &mut Call, time: Time) -> Result<()> {
    let (start, unit) = (if time.is_absolute { 0 } else { call.db.now_ms }, time.unit_ms as u64);
    call.integer(match call.key(0)?.record().map(|record| record.expires_at_ms) {
        None => -2,
        Some(NEVER) => -1,
        Some(time_ms) => ((time_ms - start).saturating_add(unit / 2) / unit) as i64,
    })
}

pub fn rename(call: &mut Call, may_replace: bool) -> Result<()> {
    let (source, target) = (call.key(0)?, call.key(1)?);
    let record = source.record().ok_or_else(|| refusal("no such key"))?;
    let is_moved = source.name != target.name && (may_replace || !target.exists());
    if is_moved {
        call.db.put(&target, record.object, record.expires_at_ms, Old::Freed)?;
        call.db.store(&source, None, NEVER, Old::Reused)?;
    }
    if may_replace { call.ok() } else { call.count(is_moved) }
}

pub fn copy(call: &mut Call) -> Result<()> {
    let (mut options, mut may_replace) = (Options(&call.args[2..]), false);
    while options.remain() {
        if options.flag("replace") {
            may_replace = true;
        } else {
            server::check_database(options.value("db").ok_or_else(syntax)?)?;
        }
    }
    ensure(call.args[0] != call.args[1], "source and destination objects are the same")?;
    let target = call.key(1)?;
    let Some(record) = call.key(0)?.record().filter(|_| may_replace || !target.exists()) else {
        return call.count(false);
    };
    let heap = &mut call.db.heap;
    let mut copy_tree = |tree: Tree| tree.copy(heap, |heap, blob| blob.copy(heap));
    let copy = match record.object {
        Object::Text(text) if text.is_blob() => Object::Text(text.copy(heap)?),
        short @ (Object::Text(_) | Object::Fields(_)) => short,
        Object::List(list) => Object::List(copy_tree(list)?),
        Object::Hash(hash) => Object::Hash(copy_tree(hash)?),
        Object::Set(set) => Object::Set(copy_tree(set)?),
        Object::Sorted(sorted) => Object::Sorted(sorted.copy(heap)?),
    };
    call.db.put(&target, copy, record.expires_at_ms, Old::Freed)?;
    call.count(true)
}
