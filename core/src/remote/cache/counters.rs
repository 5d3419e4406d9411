//! Counters on the server. Redis adds to one in place; anything else is a swap.

use super::RemoteCache;
use super::record::{Body, COUNTER, FORMAT, Head, Record};
use crate::cache::{Counted, Refusal};
use crate::remote::script;
use crate::{Expiry, Result, value};
use redis::Value;

/// Answers the count, as bytes where Lua would round it, or nothing for what is not a live counter.
const ADD: &str = "\
local head = redis.call('GETRANGE', KEYS[1], '0', '21')
if head == '' and ARGV[4] then redis.call('SET', KEYS[1], unpack(ARGV, 4))
elseif #head < 22 or head:sub(1, 2) ~= ARGV[1] or struct.unpack('>I6', head, 17) <= tonumber(ARGV[2]) then return false
else
  local n = redis.call('BITFIELD', KEYS[1], 'OVERFLOW', 'FAIL', 'INCRBY', 'i64', '224', ARGV[3])[1]
  if not n or n * n < 2^100 then return n end
end
return redis.call('GETRANGE', KEYS[1], '28', '35')";

fn counter(count: i64, expires_at_ms: u64) -> Result<Record<'static>> {
    let mut head = Head::new(expires_at_ms, 0)?;
    head.count = Some(count);
    Ok(Record { head, ..Record::default() })
}

/// Reads the integer in an encoded value.
type Parse<'a> = &'a dyn Fn(&[u8]) -> Option<i64>;

impl RemoteCache<'_> {
    /// Applies `change`, which adds `step` if there is one. A missing key starts from zero with
    /// the expiry `start`, or else stays missing.
    pub fn change_count(
        self,
        name: &[u8],
        (start, step): (Option<Expiry>, Option<i64>),
        parse: Parse,
        change: &dyn Fn(i64) -> Counted,
    ) -> Result<Counted> {
        self.count(&self.key(name)?, start.map(|expiry| (0, expiry)), step, parse, change)
    }

    pub(super) fn count(
        self,
        key: &[u8],
        start: Option<(i64, Expiry)>,
        step: Option<i64>,
        parse: Parse,
        change: &dyn Fn(i64) -> Counted,
    ) -> Result<Counted> {
        let start = start.map(|(count, expiry)| (count, expiry.time_ms(self.clock.now_ms())));
        if let (Some(step), Some(start)) = (step, start)
            && let Some(count) = self.add_in_place(key, step, start)?
        {
            return Ok(Ok(count));
        }
        self.update(key, |standing| {
            let old = standing.survey.live(key)?;
            let (from, expires_at_ms) = match (&old, start) {
                (Some(old), _) => {
                    (old.head.count.or_else(|| parse(old.body.parts().1)), old.head.expires_at_ms)
                }
                (None, Some((count, expires_at_ms))) => (Some(count), expires_at_ms),
                (None, None) => return Ok(Some(Err(Refusal::Missing))),
            };
            let counted = from.ok_or(Refusal::NotAnInteger).and_then(change);
            let Ok(count) = counted else { return Ok(Some(counted)) };
            let mut record = counter(count, expires_at_ms)?;
            record.needs = old.map(|old| old.needs).unwrap_or_default();
            if !record.needs.is_empty() {
                record.head.count = None;
                record.body = Body::new(None, value::Head::integer(count).as_bytes().into());
            }
            Ok(standing.replace(Some(record))?.then_some(counted))
        })
    }

    fn add_in_place(
        self,
        key: &[u8],
        step: i64,
        (start, expires_at_ms): (i64, u64),
    ) -> Result<Option<i64>> {
        let Some(redis) = self.remote.as_redis() else { return Ok(None) };
        let mut command = script(ADD, &[key]);
        command.arg(&[FORMAT, COUNTER]).arg(self.clock.now_ms()).arg(step);
        if let Some(first) = counter(start.wrapping_add(step), expires_at_ms)?.content(self.clock) {
            first.add_to(&mut command);
        }
        let reply = redis.call(key, &command);
        self.remote.forget_key(key);
        Ok(match reply? {
            Value::Int(count) => Some(count),
            Value::BulkString(count) => count.try_into().ok().map(i64::from_be_bytes),
            _ => None,
        })
    }
}
