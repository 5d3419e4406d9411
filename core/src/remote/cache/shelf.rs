//! The few things that the cache asks of a server, which Redis and Memcached can both do.

use super::record::HEAD_LEN;
use crate::Result;
use crate::remote::memcached::{Answer, Memcached, Order};
use crate::remote::{Backend, Redis, Remote, Request, script};
use redis::{Cmd, RedisWrite, Value};
use std::io::Write;

/// More keys than this take another round trip, so that no server is held up for long.
pub const BATCH_LEN: usize = 1000;
/// Memcached stops reading while its replies go unread, so the requests must fit in the sockets.
const MEMCACHED_READS_AT_ONCE: usize = 250;
pub const WHOLE: usize = usize::MAX;

/// A record's first bytes differ after every change.
const SWAP: &str = "\
if redis.call('GETRANGE', KEYS[1], 0, ARGV[1]) ~= ARGV[2] then return false end
if not ARGV[3] then return redis.call('DEL', KEYS[1]) end
return redis.call('SET', KEYS[1], unpack(ARGV, 3))";

/// A key's bytes on the server.
#[derive(Clone)]
pub struct Stored {
    pub bytes: Vec<u8>,
    /// Memcached's number for this state of the key.
    pub cas: u64,
}

#[derive(Clone, Copy)]
pub enum Expect<'a> {
    Anything,
    Absent,
    Unchanged(&'a Stored),
}

impl<'a> From<Option<&'a Stored>> for Expect<'a> {
    fn from(stored: Option<&'a Stored>) -> Self {
        stored.map_or(Self::Absent, Self::Unchanged)
    }
}

/// What to store, in two parts.
pub struct Content<'a> {
    pub head: Vec<u8>,
    pub tail: &'a [u8],
    pub ttl_ms: Option<u64>,
}

pub struct Put<'a> {
    pub key: &'a [u8],
    /// None deletes.
    pub content: Option<Content<'a>>,
    pub expect: Expect<'a>,
}

/// What some keys held just before they were deleted.
pub struct Taken {
    pub stored: Vec<Option<Stored>>,
    /// How many of them were still there.
    pub deleted: u64,
}

impl<'a> Content<'a> {
    pub fn followed_by(mut self, rest: &'a [u8]) -> Self {
        if !rest.is_empty() {
            self.head.extend(std::mem::replace(&mut self.tail, rest));
        }
        self
    }

    fn len(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    pub fn add_to(&self, command: &mut Cmd) {
        command.reserve_space_for_args([self.len(), 2, 20, 2]);
        let mut argument = command.writer_for_next_arg();
        // Writing to memory cannot fail.
        let _ = argument.write_all(&self.head).and_then(|()| argument.write_all(self.tail));
        drop(argument);
        command.arg(self.ttl_ms.map(|ttl_ms| ("PX", ttl_ms)));
    }
}

/// The start of a command, with room for a few short arguments and `more` bytes.
fn command_on(name: &str, key: &[u8], more: usize) -> Cmd {
    let mut command = Cmd::with_capacity(8, key.len() + more + 40);
    command.arg(name).arg(key);
    command
}

fn command_on_all<'k>(name: &str, keys: impl ExactSizeIterator<Item = &'k [u8]> + Clone) -> Cmd {
    let len = name.len() + keys.clone().map(<[u8]>::len).sum::<usize>();
    let mut command = Cmd::with_capacity(keys.len() + 1, len);
    command.write_arg(name.as_bytes());
    keys.for_each(|key| command.write_arg(key));
    command
}

fn read_command(key: &[u8], len: usize) -> Request<'_> {
    let command = match len {
        WHOLE => command_on("GET", key, 0),
        _ => command_on("GETRANGE", key, 0).arg(0).arg(len - 1).take(),
    };
    Request { key, command }
}

fn put_command<'k>(&Put { key, ref content, expect }: &Put<'k>) -> Request<'k> {
    let mut command = match (expect, content) {
        (Expect::Unchanged(Stored { bytes, .. }), _) => {
            script(SWAP, &[key]).arg(HEAD_LEN - 1).arg(&bytes[..bytes.len().min(HEAD_LEN)]).take()
        }
        (_, Some(content)) => command_on("SET", key, content.len()),
        (_, None) => command_on("DEL", key, 0),
    };
    if let Some(content) = content {
        content.add_to(&mut command);
        command.arg(matches!(expect, Expect::Absent).then_some("NX"));
    }
    Request { key, command }
}

fn put_order<'p>(put: &'p Put) -> Order<'p> {
    let order = match &put.content {
        Some(Content { head, tail, ttl_ms }) => Order::set(put.key, [head, tail], *ttl_ms),
        None => Order::delete(put.key),
    };
    match put.expect {
        Expect::Unchanged(stored) => order.if_unchanged(stored.cas),
        Expect::Absent if put.content.is_some() => order.if_absent(),
        _ => order,
    }
}

fn stored_by(Answer { value, cas, .. }: Answer, len: usize) -> Option<Stored> {
    value.map(|mut bytes| {
        bytes.truncate(len);
        Stored { bytes, cas }
    })
}

impl Remote {
    pub(super) fn as_memcached(&self) -> Option<Memcached<'_>> {
        let Backend::Memcached(client) = &self.backend else { return None };
        Some(Memcached { remote: self, client })
    }

    fn ask_redis<T>(&self, requests: &[Request], read: impl Fn(Value) -> T) -> Vec<Result<T>> {
        let mut replies = Vec::with_capacity(requests.len());
        match self.redis("these calls") {
            Ok(redis) => requests.chunks(BATCH_LEN * 2).for_each(|chunk| {
                let checked = |reply: Result<Value>| redis.checked(reply?).map(&read);
                replies.extend(redis.batch(chunk).into_iter().map(checked));
            }),
            Err(error) => replies.resize_with(requests.len(), || Err(error.clone())),
        }
        replies
    }

    /// The Redis, if one command may name any of its keys.
    fn as_one_redis(&self) -> Option<Redis<'_>> {
        self.as_redis().filter(|redis| !redis.is_cluster())
    }

    /// Up to so many of the first bytes of each key.
    pub(super) fn fetch(&self, keys: &[(&[u8], usize)]) -> Vec<Result<Option<Stored>>> {
        let mut fetched = Vec::with_capacity(keys.len());
        if let Some(memcached) = self.as_memcached() {
            for chunk in keys.chunks(MEMCACHED_READS_AT_ONCE) {
                let orders: Vec<_> = chunk.iter().map(|(key, _)| Order::get(key)).collect();
                let answers = memcached.batch(&orders).into_iter().zip(chunk);
                fetched.extend(answers.map(|(answer, &(_, len))| Ok(stored_by(answer?, len))));
            }
        } else if let Some(redis) = self.as_one_redis()
            && keys.len() > 1
            && keys.iter().all(|&(_, len)| len == WHOLE)
        {
            keys.chunks(BATCH_LEN).for_each(|chunk| fetch_together(redis, chunk, &mut fetched));
        } else {
            let requests: Vec<_> = keys.iter().map(|&(key, len)| read_command(key, len)).collect();
            return self.ask_redis(&requests, stored_in);
        }
        fetched
    }

    /// Answers for each whether it found what it expected. This host reads the outcome at once.
    pub(super) fn put(&self, puts: &[Put]) -> Vec<Result<bool>> {
        let outcomes = if let Some(memcached) = self.as_memcached() {
            let orders: Vec<_> = puts.iter().map(put_order).collect();
            let answers = orders.chunks(BATCH_LEN).flat_map(|chunk| memcached.batch(chunk));
            (answers.zip(puts))
                .map(|(answer, put)| Ok(answer?.is_done || matches!(put.expect, Expect::Anything)))
                .collect()
        } else {
            let requests: Vec<_> = puts.iter().map(put_command).collect();
            self.ask_redis(&requests, |reply| !matches!(reply, Value::Nil))
        };
        self.forget_keys(puts.iter().map(|put| put.key));
        outcomes
    }

    pub(super) fn put_one(&self, put: Put) -> Result<bool> {
        self.put(&[put]).swap_remove(0)
    }

    /// Deletes keys, and answers up to `len` of the first bytes of each. A node that is down does
    /// not keep the others' keys from going.
    pub(super) fn take(&self, keys: &[&[u8]], len: usize) -> Result<Taken> {
        let (mut stored, mut deleted) = (Vec::with_capacity(keys.len()), Vec::new());
        if let Some(memcached) = self.as_memcached() {
            for chunk in keys.chunks(MEMCACHED_READS_AT_ONCE) {
                let reads = chunk.iter().map(|key| Order::get(key));
                let orders: Vec<_> =
                    reads.chain(chunk.iter().map(|key| Order::delete(key))).collect();
                let mut answers = memcached.batch(&orders).into_iter();
                let found = answers.by_ref().take(chunk.len());
                stored.extend(found.map(|answer| Ok(stored_by(answer?, len))));
                deleted.extend(answers.map(|answer| Ok(u64::from(answer?.is_done))));
            }
        } else {
            for chunk in keys.chunks(BATCH_LEN) {
                let together = if self.as_one_redis().is_some() { chunk.len() } else { 1 };
                let deletions = chunk.chunks(together).map(|keys| Request {
                    key: keys[0],
                    command: command_on_all("DEL", keys.iter().copied()),
                });
                let reads = chunk.iter().map(|key| read_command(key, len));
                let requests: Vec<_> = reads.chain(deletions).collect();
                let mut replies = self.ask_redis(&requests, |reply| reply).into_iter();
                stored.extend(replies.by_ref().take(chunk.len()).map(|reply| reply.map(stored_in)));
                let count = |reply| if let Value::Int(count) = reply { count as u64 } else { 0 };
                deleted.extend(replies.map(|reply| reply.map(count)));
            }
        }
        self.forget_keys(keys.iter().copied());
        let deleted = deleted.into_iter().sum::<Result<_>>()?;
        Ok(Taken { stored: stored.into_iter().collect::<Result<_>>()?, deleted })
    }
}

fn fetch_together(
    redis: Redis,
    keys: &[(&[u8], usize)],
    fetched: &mut Vec<Result<Option<Stored>>>,
) {
    let (command, end) =
        (command_on_all("MGET", keys.iter().map(|&(key, _)| key)), fetched.len() + keys.len());
    match redis.call(&[], &command) {
        Ok(reply) => {
            let replies = reply.into_sequence().unwrap_or_default();
            fetched.extend(replies.into_iter().map(|reply| Ok(stored_in(reply))));
            fetched.resize(end, Ok(None));
        }
        Err(error) => fetched.resize(end, Err(error)),
    }
}

/// No record is empty, and a range of a missing key is.
fn stored_in(reply: Value) -> Option<Stored> {
    let Value::BulkString(bytes) = reply else { return None };
    (!bytes.is_empty()).then_some(Stored { bytes, cas: 0 })
}
