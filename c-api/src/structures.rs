//! Redis's commands.

use crate::arguments::{Bytes, Len, Text, bad, handle, required};
use crate::reply::Reply;
use crate::status::{Status, guard};
use crate::store::{StoreHandle, close};
use larder::Result;
use larder::structures::Connection;
use larder::structures::binding::Arguments;
use std::ffi::c_int;
use std::mem::MaybeUninit;

/// What Redis keeps for one client: an open transaction, and the keys that it watches.
pub struct ConnectionHandle(Connection);

/// A command's words. Only C makes one, and the header binds it to pass `argc` of them.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Words(*const Text);

/// Their lengths, or NULL.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Lengths(*const Len);

/// Copying lets a word point into the reply that is about to be replaced.
#[inline(always)]
fn copy(argc: c_int, argv: Words, lengths: Lengths, arguments: &mut Arguments) -> Result<()> {
    if argc < 1 {
        return Err(bad("argc", "is below 1; the first word names the command"));
    }
    required("argv", (!argv.0.is_null()).then_some(()))?;
    for index in 0..argc as usize {
        // SAFETY: the header binds C to pass `argc` words, and as many lengths unless it passes none.
        let (word, len) =
            unsafe { (*argv.0.add(index), (!lengths.0.is_null()).then(|| *lengths.0.add(index))) };
        match len {
            Some(len) => arguments.push(Bytes::from(word).read("argv", len)?),
            None => arguments.push(word.bytes("argv")?),
        }
    }
    Ok(())
}

/// Runs one of Redis's commands, such as `{"ZADD", "board", "120", "ann"}`. `argv` and `lengths`
/// have `argc` items; `lengths` may be NULL if every word ends with NUL.
///
/// A nil reply is LARDER_MISS, and what Redis answers with an error is LARDER_ERROR_COMMAND. A
/// blocking command holds up only the calling thread, and goes on waiting after a signal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_call(
    store: Option<&StoreHandle>,
    argc: c_int,
    argv: Words,
    lengths: Lengths,
    reply: Option<&mut Reply>,
) -> Status {
    guard(|| {
        let structures = required("store", store)?.0.structures();
        required("reply", reply)?.fill(
            |arguments| copy(argc, argv, lengths, arguments),
            |words, reply| structures.call(words, reply),
        )
    })
}

/// Opens a connection, which MULTI, EXEC and WATCH need.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_connection_open(
    store: Option<&StoreHandle>,
    connection: Option<&mut MaybeUninit<Option<Box<ConnectionHandle>>>>,
) -> Status {
    guard(|| {
        let connection = handle("connection", connection)?;
        let store = required("store", store)?.0.clone();
        *connection = Some(Box::new(ConnectionHandle(Connection::new(store))));
        Ok(())
    })
}

/// As larder_call(), on a connection.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_connection_call(
    connection: Option<&mut ConnectionHandle>,
    argc: c_int,
    argv: Words,
    lengths: Lengths,
    reply: Option<&mut Reply>,
) -> Status {
    guard(|| {
        let connection = &mut required("connection", connection)?.0;
        required("reply", reply)?.fill(
            |arguments| copy(argc, argv, lengths, arguments),
            |words, reply| connection.call(words, reply).and_then(|()| reply.check()),
        )
    })
}

/// Closes a connection, discarding its open transaction.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_connection_close(connection: Option<Box<ConnectionHandle>>) {
    close(connection);
}
