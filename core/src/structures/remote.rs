//! Structures on a remote: each command goes to the server, with the store's prefix on its keys.

use super::command::{Command, Shape};
use super::commands::scans::{self, Scan};
use super::commands::{Arguments, is, server};
use super::errors::{refusal, with_code};
use super::numbers::{integer, parse_rounded};
use super::reply::Reply;
use super::transaction::Transaction;
use super::wait::Wait;
use crate::remote::{Kind, Parked, Redis, Remote, Request, random, words};
use crate::{Error, Result};
use redis::{Cmd, Value, cmd};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// A blocking command waits on the server this long at a time, so that its caller can be interrupted.
const SLICE: Duration = Duration::from_millis(100);
/// Redis looks at its blocked clients' timeouts `hz` times a second, which is at least once.
const SLICE_OVERRUN: Duration = Duration::from_secs(1);
const DELETED_AT_ONCE: usize = 1000;

/// The connection on which a transaction's keys are watched.
#[derive(Default)]
pub struct Watch {
    is_watching: bool,
    line: Mutex<Option<Parked>>,
}

impl std::fmt::Debug for Watch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Watch").field(&self.is_watching).finish()
    }
}

impl Watch {
    fn take(&self) -> Option<Parked> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

#[derive(Clone, Copy)]
pub struct RemoteStructures<'a> {
    remote: &'a Remote,
    redis: Redis<'a>,
}

/// Whether it concerns every key, of which the server has other stores' too.
fn is_about_all_keys(command: &Command) -> bool {
    matches!(command.name, "keys" | "scan" | "dbsize" | "randomkey" | "flushdb" | "flushall")
}

/// Whether this host answers it. The server's own `INFO` would describe other stores' data too.
pub fn stays_on_host(command: &Command) -> bool {
    command.is_connection_only() || command.name == "info"
}

/// Whether it does nothing in a transaction, and so stays away from the server.
fn is_idle(command: &Command) -> bool {
    matches!(command.name, "select" | "unwatch")
}

fn as_error(error: &redis::ServerError) -> Error {
    with_code(words(error))
}

impl<'a> RemoteStructures<'a> {
    pub fn new(remote: &'a Remote) -> Result<Self> {
        Ok(Self { remote, redis: remote.redis("structures")? })
    }

    fn key(self, name: &[u8]) -> Vec<u8> {
        self.remote.key(Kind::Structure, name)
    }

    /// The command as the server is to get it, and the key that decides which node does.
    fn translate(self, command: &Command, args: Arguments) -> (Cmd, Option<Vec<u8>>) {
        let (mut sent, mut first_key) = (cmd(command.name), None);
        let (mut keys, mut args) = (command.keys(args).peekable(), args.iter().enumerate());
        while let Some((index, argument)) = args.next() {
            if keys.next_if_eq(&index).is_some() {
                let key = self.key(argument);
                sent.arg(&key);
                first_key.get_or_insert(key);
            } else if command.name == "copy" && is(argument, "db") && args.len() > 0 {
                // The store's only database is whichever the address names, and -1 is never one.
                match args.next().map(|(_, text)| (integer(text).map(i32::try_from), text)) {
                    Some((Ok(Ok(0)), _)) | None => {}
                    Some((Ok(Ok(_)), _)) => _ = sent.arg(argument).arg(-1),
                    Some((_, text)) => _ = sent.arg(argument).arg(text),
                }
            } else {
                sent.arg(argument);
            }
        }
        (sent, first_key)
    }

    pub fn step(
        self,
        command: &Command,
        args: Arguments,
        wait: &mut Wait,
        reply: &mut Reply,
    ) -> Result<bool> {
        if is_about_all_keys(command) {
            return self.run_on_all_keys(command, args, reply).map(|()| true);
        }
        let (answer, is_last) = if command.is_blocking() {
            self.wait_a_slice(command, args, wait)?
        } else {
            let (command, key) = self.translate(command, args);
            let key = &key.unwrap_or_else(|| self.key(b""));
            (self.redis.batch(&[Request { key, command }]).swap_remove(0)?, true)
        };
        match answer {
            Value::ServerError(error) => return Err(as_error(&error)),
            Value::Nil if command.is_blocking() => {
                reply.push_nil_array();
                return Ok(is_last);
            }
            answer => self.push_answer(command, args, answer, reply),
        }
        Ok(true)
    }

    /// Also answers whether the command's time is then up.
    fn wait_a_slice(
        self,
        command: &Command,
        args: Arguments,
        wait: &mut Wait,
    ) -> Result<(Value, bool)> {
        let left = wait.start(command, args)?;
        let seconds = format!("{:.3}", left.clamp(Duration::from_millis(2), SLICE).as_secs_f64());
        let mut args = args.to_vec();
        let position = command.timeout_position(&args);
        args[position] = seconds.as_bytes();
        let (sent, key) = self.translate(command, &args);
        let key = key.unwrap_or_else(|| self.key(b""));
        let (mut answers, line) =
            self.redis.converse(&key, None, &[sent], SLICE + SLICE_OVERRUN)?;
        line.release();
        Ok((answers.swap_remove(0), wait.time_left().is_zero()))
    }

    fn push_answer(self, command: &Command, args: Arguments, answer: Value, reply: &mut Reply) {
        let is_array = matches!(command.shape_for(args), Shape::List | Shape::Mixed);
        let names_its_key = command.name.ends_with("mpop") || command.is_blocking() && is_array;
        match answer {
            Value::Nil if is_array => reply.push_nil_array(),
            Value::Array(items) if names_its_key => {
                reply.push_array(items.len());
                let (mut items, prefix_len) = (items.into_iter(), self.key(b"").len());
                if let Some(Value::BulkString(key)) = items.next() {
                    reply.push_bulk(key.get(prefix_len..).unwrap_or_default());
                }
                push_all(items, command.group == "sorted sets", reply);
            }
            answer => push(answer, false, reply),
        }
    }

    fn run_on_all_keys(self, command: &Command, args: Arguments, reply: &mut Reply) -> Result<()> {
        let all = |pattern: &[u8]| self.redis.scan_all(Kind::Structure, pattern);
        match command.name {
            "scan" => {
                let (cursor, names) = self.scan(Scan::of_keys(args)?)?;
                scans::push_cursor(reply, cursor);
                push_names(&names, reply);
            }
            "keys" => push_names(&all(args[0])?, reply),
            "dbsize" => reply.push_count(all(b"*")?.len()),
            "randomkey" => match &all(b"*")?[..] {
                [] => reply.push_nil(),
                names => reply.push_bulk(&names[random()? as usize % names.len()]),
            },
            _ => {
                server::check_flush_mode(args)?;
                for names in all(b"*")?.chunks(DELETED_AT_ONCE) {
                    self.ask_of_each::<u64>("UNLINK", names)?;
                }
                reply.push_ok();
            }
        }
        Ok(())
    }

    fn scan(self, Scan { cursor, count, pattern, type_name }: Scan) -> Result<(u64, Vec<Vec<u8>>)> {
        let (next, mut names) =
            self.redis.scan(Kind::Structure, pattern.unwrap_or(b"*"), cursor, count)?;
        if let Some(wanted) = type_name {
            let mut types = self.ask_of_each::<String>("TYPE", &names)?.into_iter();
            names.retain(|_| types.next().is_some_and(|found| is(wanted, &found)));
        }
        Ok((next, names))
    }

    fn ask_of_each<T: redis::FromRedisValue>(
        self,
        name: &str,
        names: &[Vec<u8>],
    ) -> Result<Vec<T>> {
        let keys: Vec<_> = names.iter().map(|name| self.key(name)).collect();
        let requests: Vec<_> =
            keys.iter().map(|key| Request { key, command: cmd(name).arg(key).take() }).collect();
        self.redis.batch(&requests).into_iter().map(|reply| self.redis.parse(reply?)).collect()
    }

    pub fn watch(self, watch: &mut Watch, names: &[&[u8]]) -> Result<()> {
        let keys: Vec<_> = names.iter().map(|name| self.key(name)).collect();
        let Some(first) = keys.first() else { return Ok(()) };
        let (was_watching, earlier) =
            (std::mem::replace(&mut watch.is_watching, true), watch.take());
        if was_watching && earlier.is_none() {
            return Ok(());
        }
        let command = cmd("WATCH").arg(&keys).take();
        let (answers, line) = self.redis.converse(first, earlier, &[command], Duration::ZERO)?;
        if let [Value::ServerError(error)] = &answers[..] {
            return Err(as_error(error));
        }
        watch.line = Mutex::new(line.park());
        Ok(())
    }

    pub fn exec(self, transaction: &Transaction, watch: &Watch, reply: &mut Reply) -> Result<bool> {
        let (mut commands, mut first_key) = (vec![cmd("MULTI")], None);
        for (command, args) in transaction.commands().filter(|(command, _)| !is_idle(command)) {
            if is_about_all_keys(command) || stays_on_host(command) {
                let name = command.name;
                return Err(refusal(format_args!(
                    "with `remote`, '{name}' cannot be part of a transaction"
                )));
            }
            let (sent, key) = self.translate(command, &args);
            commands.push(sent);
            first_key = first_key.or(key);
        }
        commands.push(cmd("EXEC"));
        let line = watch.take();
        // Without its connection, nothing shows that the watched keys are unchanged.
        let mut answers = if watch.is_watching && line.is_none() {
            Vec::new()
        } else {
            let key = first_key.unwrap_or_else(|| self.key(b""));
            let (answers, line) = self.redis.converse(&key, line, &commands, Duration::ZERO)?;
            line.release();
            answers
        };
        if let Some(Value::ServerError(error)) =
            answers.iter().find(|answer| matches!(answer, Value::ServerError(_)))
        {
            return Err(as_error(error));
        }
        let Some(Value::Array(answers)) = answers.pop() else {
            reply.push_nil_array();
            return Ok(false);
        };
        reply.push_array(transaction.len());
        let mut answers = answers.into_iter();
        for (command, args) in transaction.commands() {
            if !is_idle(command) {
                self.push_answer(command, &args, answers.next().unwrap_or(Value::Nil), reply);
            } else if let Some(Err(error)) = args.first().map(|text| server::check_database(text)) {
                reply.push_error(&error.to_string());
            } else {
                reply.push_ok();
            }
        }
        Ok(true)
    }
}

fn push_names(names: &[Vec<u8>], reply: &mut Reply) {
    reply.push_array(names.len());
    names.iter().for_each(|name| reply.push_bulk(name));
}

/// With `has_scores`, a string that follows another is that member's score.
fn push_all(items: impl Iterator<Item = Value>, has_scores: bool, reply: &mut Reply) {
    for (index, item) in items.enumerate() {
        match &item {
            Value::BulkString(text) if has_scores && index == 1 => {
                reply.push_float(parse_rounded(text).unwrap_or(f64::NAN));
            }
            _ => push(item, has_scores, reply),
        }
    }
}

fn push(answer: Value, has_scores: bool, reply: &mut Reply) {
    match answer {
        Value::Int(number) => reply.push_integer(number),
        Value::BulkString(bytes) => reply.push_bulk(&bytes),
        Value::SimpleString(text) => reply.push_status(&text),
        Value::Okay => reply.push_ok(),
        Value::ServerError(error) => reply.push_error(&words(&error)),
        Value::Array(items) => {
            reply.push_array(items.len());
            push_all(items.into_iter(), has_scores, reply);
        }
        // RESP2 has nothing else.
        _ => reply.push_nil(),
    }
}
