//! The few things that the cache asks of a server, which Redis and Memcached can both do.

use super::record::HEAD_LEN;
use crate::remote::memcached::Memcached;
use crate::remote::{Backend, Redis, Remote, Request, script};
use crate::{Error, ErrorKind, Result};
use memcache::exp::{self, DeleteOptions, GetOptions, ReturnCode, SetMode, SetOptions};
use redis::{Cmd, RedisWrite, Value, cmd};
use std::io::Write;

/// More keys than this take another round trip, so that no server is held up for long.
pub const BATCH_LEN: usize = 1000;
/// Memcached stops reading while its replies go unread, so the requests must fit in the sockets.
const MEMCACHED_READS_AT_ONCE: usize = 250;
pub const WHOLE: usize = usize::MAX;
/// Memcached reads a longer time as a date. The record's own expiry still holds.
const LONGEST_TTL_S: u64 = 30 * 86_400;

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
    pub cas: Option<u64>,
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

impl<'a> Content<'a> {
    pub fn followed_by(mut self, rest: &'a [u8]) -> Self {
        if !rest.is_empty() {
            self.head.extend(std::mem::replace(&mut self.tail, rest));
        }
        self
    }

    pub fn add_to(&self, command: &mut Cmd) {
        command.reserve_space_for_args([self.head.len() + self.tail.len(), 2, 20, 2]);
        let mut argument = command.writer_for_next_arg();
        // Writing to memory cannot fail.
        let _ = argument.write_all(&self.head).and_then(|()| argument.write_all(self.tail));
        drop(argument);
        command.arg(self.ttl_ms.map(|ttl_ms| ("PX", ttl_ms)));
    }
}

fn read_command(key: &[u8], len: usize) -> Request<'_> {
    let command = match len {
        WHOLE => cmd("GET").arg(key).take(),
        _ => cmd("GETRANGE").arg(key).arg(0).arg(len - 1).take(),
    };
    Request { key, command }
}

fn put_command<'k>(&Put { key, ref content, expect }: &Put<'k>) -> Request<'k> {
    let mut command = match (expect, content) {
        (Expect::Unchanged(Stored { bytes, .. }), _) => {
            script(SWAP, &[key]).arg(HEAD_LEN - 1).arg(&bytes[..bytes.len().min(HEAD_LEN)]).take()
        }
        (_, Some(_)) => cmd("SET").arg(key).take(),
        (_, None) => cmd("DEL").arg(key).take(),
    };
    if let Some(content) = content {
        content.add_to(&mut command);
        command.arg(matches!(expect, Expect::Absent).then_some("NX"));
    }
    Request { key, command }
}

fn meta_command(&Put { key, ref content, expect }: &Put) -> exp::Result<exp::MetaCommand> {
    let cas = if let Expect::Unchanged(stored) = expect { stored.cas } else { None };
    let Some(Content { head, tail, ttl_ms }) = content else {
        let mut options = DeleteOptions::default();
        options.compare_cas = cas;
        return exp::build_delete(Memcached::name(key), &options);
    };
    let mut options = SetOptions::default();
    // Its clock ticks once a second.
    let ttl_s =
        ttl_ms.map(|ttl_ms| ttl_ms.div_ceil(1000) + 1).filter(|&ttl_s| ttl_s <= LONGEST_TTL_S);
    (options.compare_cas, options.ttl) = (cas, ttl_s.map(|ttl_s| ttl_s as u32));
    options.mode = if let Expect::Absent = expect { SetMode::Add } else { SetMode::Set };
    exp::build_set(Memcached::name(key), [head, *tail].concat(), &options)
}

fn meta_read(key: &[u8]) -> exp::Result<exp::MetaCommand> {
    let mut options = GetOptions::default();
    (options.value, options.return_cas) = (true, true);
    exp::build_get(Memcached::name(key), &options)
}

impl Memcached<'_> {
    fn run<'k>(
        self,
        commands: impl ExactSizeIterator<Item = (&'k [u8], exp::Result<exp::MetaCommand>)>,
    ) -> Vec<Result<exp::MetaCommandResult>> {
        let count = commands.len();
        match commands.map(|(key, command)| Ok((key, command?))).collect::<exp::Result<Vec<_>>>() {
            Ok(requests) => self.batch(&requests),
            Err(cause) => {
                let error =
                    Error::new(ErrorKind::Argument, format!("Memcached refuses it: {cause}"));
                vec![Err(error); count]
            }
        }
    }
}

impl Remote {
    pub(super) fn as_memcached(&self) -> Option<Memcached<'_>> {
        let Backend::Memcached(client) = &self.backend else { return None };
        Some(Memcached { remote: self, client })
    }

    fn ask_redis<T>(
        &self,
        requests: &[Request],
        read: impl Fn(Value) -> T,
    ) -> impl Iterator<Item = Result<T>> {
        let replies = match self.redis("these calls") {
            Ok(redis) => {
                let replies = requests.chunks(BATCH_LEN * 2).flat_map(|chunk| redis.batch(chunk));
                replies.map(|reply| redis.checked(reply?)).collect()
            }
            Err(error) => vec![Err(error); requests.len()],
        };
        replies.into_iter().map(move |reply| reply.map(&read))
    }

    /// Up to so many of the first bytes of each key.
    pub(super) fn fetch(&self, keys: &[(&[u8], usize)]) -> Vec<Result<Option<Stored>>> {
        let Some(memcached) = self.as_memcached() else {
            if let Some(redis) = self.as_redis().filter(|redis| !redis.is_cluster())
                && keys.len() > 1
                && keys.iter().all(|&(_, len)| len == WHOLE)
            {
                return keys
                    .chunks(BATCH_LEN)
                    .flat_map(|chunk| fetch_together(redis, chunk))
                    .collect();
            }
            let requests: Vec<_> = keys.iter().map(|&(key, len)| read_command(key, len)).collect();
            return self.ask_redis(&requests, stored_in).collect();
        };
        let read = |chunk: &[(&[u8], _)]| {
            memcached.run(chunk.iter().map(|&(key, _)| (key, meta_read(key))))
        };
        let stored = |(reply, &(_, len)): (Result<exp::MetaCommandResult>, &(_, usize))| {
            let reply = reply?;
            Ok(reply.value.map(|mut bytes| {
                bytes.truncate(len);
                Stored { bytes, cas: reply.cas }
            }))
        };
        keys.chunks(MEMCACHED_READS_AT_ONCE).flat_map(read).zip(keys).map(stored).collect()
    }

    /// Answers for each whether it found what it expected. This host reads the outcome at once.
    pub(super) fn put(&self, puts: &[Put]) -> Vec<Result<bool>> {
        let outcomes = match self.as_memcached() {
            None => {
                let requests: Vec<_> = puts.iter().map(put_command).collect();
                self.ask_redis(&requests, |reply| reply != Value::Nil).collect()
            }
            Some(memcached) => (puts.chunks(BATCH_LEN))
                .flat_map(|chunk| {
                    memcached.run(chunk.iter().map(|put| (put.key, meta_command(put))))
                })
                .zip(puts)
                .map(|(reply, put)| {
                    Ok(reply?.rc == ReturnCode::Hd || matches!(put.expect, Expect::Anything))
                })
                .collect(),
        };
        self.forget_keys(puts.iter().map(|put| put.key));
        outcomes
    }

    pub(super) fn put_one(&self, put: Put) -> Result<bool> {
        self.put(&[put]).swap_remove(0)
    }

    /// Deletes keys, and answers up to `len` of the first bytes of each.
    pub(super) fn take(&self, keys: &[Vec<u8>], len: usize) -> Vec<Result<Option<Stored>>> {
        let Some(memcached) = self.as_memcached() else {
            let delete = |key| put_command(&Put { key, content: None, expect: Expect::Anything });
            let requests: Vec<_> =
                keys.iter().flat_map(|key| [read_command(key, len), delete(key)]).collect();
            let replies: Vec<_> = self.ask_redis(&requests, |reply| reply).collect();
            self.forget_keys(keys.iter().map(Vec::as_slice));
            return in_pairs(replies, |read, deleted| {
                stored_in(read).filter(|_| deleted != Value::Int(0))
            });
        };
        let delete = |key| meta_command(&Put { key, content: None, expect: Expect::Anything });
        let replies = keys.chunks(MEMCACHED_READS_AT_ONCE).flat_map(|chunk| {
            let commands =
                chunk.iter().flat_map(|key| [(&key[..], meta_read(key)), (key, delete(key))]);
            memcached.run(commands.collect::<Vec<_>>().into_iter())
        });
        let replies = replies.collect();
        self.forget_keys(keys.iter().map(Vec::as_slice));
        in_pairs(replies, |read, deleted| {
            read.value
                .filter(|_| deleted.rc == ReturnCode::Hd)
                .map(|bytes| Stored { bytes, cas: None })
        })
    }
}

fn fetch_together(redis: Redis, keys: &[(&[u8], usize)]) -> Vec<Result<Option<Stored>>> {
    let mut command = cmd("MGET");
    for (key, _) in keys {
        command.arg(key);
    }
    match redis.call(&[], &command).and_then(|reply| redis.parse::<Vec<Value>>(reply)) {
        Ok(mut replies) => {
            replies.resize(keys.len(), Value::Nil);
            replies.into_iter().map(|reply| Ok(stored_in(reply))).collect()
        }
        Err(error) => vec![Err(error); keys.len()],
    }
}

fn in_pairs<R, T>(replies: Vec<Result<R>>, join: impl Fn(R, R) -> T) -> Vec<Result<T>> {
    let mut replies = replies.into_iter();
    let pairs = std::iter::from_fn(|| replies.next().zip(replies.next()));
    pairs.map(|(first, second)| Ok(join(first?, second?))).collect()
}

/// No record is empty, and a range of a missing key is.
fn stored_in(reply: Value) -> Option<Stored> {
    let Value::BulkString(bytes) = reply else { return None };
    (!bytes.is_empty()).then_some(Stored { bytes, cas: None })
}
