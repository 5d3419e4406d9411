//! Commands and their replies in RESP2. The `redis` crate would copy each value once more on its
//! way out and twice more on its way in, and allocates for every element of a reply, even a nil.

use super::inbox::{Inbox, garbled, number};
use super::outbox::Outbox;
use redis::{Arg, Cmd, Value};
use std::io::{self, Read};

/// No reply to Larder's commands is nested half as deep.
const DEEPEST: u32 = 16;

pub fn write<'a>(command: &'a Cmd, outbox: &mut Outbox<'a>) {
    let announce = |outbox: &mut Outbox, mark: u8, count: usize| {
        outbox.copied.push(mark);
        outbox.copied.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
        outbox.copied.extend_from_slice(b"\r\n");
    };
    announce(outbox, b'*', command.args_iter().len());
    for argument in command.args_iter() {
        let Arg::Simple(bytes) = argument else { unreachable!("no command has a cursor") };
        announce(outbox, b'$', bytes.len());
        outbox.push(bytes);
        outbox.push(b"\r\n");
    }
}

pub fn read(inbox: &mut Inbox<impl Read>) -> io::Result<Value> {
    read_at(inbox, 0)
}

/// What a reply's first line says.
enum Start {
    Whole(Value),
    String(u32),
    Array(u32),
}

fn read_at(inbox: &mut Inbox<impl Read>, depth: u32) -> io::Result<Value> {
    let start = inbox.line(|line| {
        Ok(match line {
            b"$-1" | b"*-1" => Start::Whole(Value::Nil),
            b"+OK" => Start::Whole(Value::Okay),
            [b':', digits @ ..] => Start::Whole(Value::Int(number(digits)?)),
            [b'$', digits @ ..] => Start::String(number(digits)?),
            [b'*', digits @ ..] if depth < DEEPEST => Start::Array(number(digits)?),
            [b'+', text @ ..] => {
                Start::Whole(Value::SimpleString(String::from_utf8_lossy(text).into()))
            }
            // An error may quote an argument that is not UTF-8.
            [b'-', ..] => {
                let text = String::from_utf8_lossy(line) + "\r\n";
                Start::Whole(redis::parse_redis_value(text.as_bytes()).map_err(|_| garbled())?)
            }
            _ => return Err(garbled()),
        })
    })?;
    Ok(match start {
        Start::Whole(value) => value,
        Start::String(len) => Value::BulkString(inbox.block(len)?),
        Start::Array(len) => {
            let mut items = Vec::with_capacity(len.min(1 << 12) as usize);
            for _ in 0..len {
                items.push(read_at(inbox, depth + 1)?);
            }
            Value::Array(items)
        }
    })
}
