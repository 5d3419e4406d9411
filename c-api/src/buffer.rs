//! Where results of any length go.

use crate::arguments::{Bytes, Len, bad, required};
use crate::status::Status;
use larder::value::{self, Writer};
use larder::{Error, ErrorKind, Result};
use serde::Serialize;
use std::ffi::c_char;

/// Receives a result. Start it as `{0}`, reuse it from call to call, and free it with
/// larder_buffer_free(). Its bytes stay until the next call that is given it.
#[repr(C)]
pub struct Buffer {
    /// The result, or NULL if the last call gave none. JSON ends with NUL; other bytes do not.
    pub data: *const c_char,
    /// Its length, without any final NUL.
    pub len: usize,
    /// Larder's own.
    scratch: Option<Box<Scratch>>,
}

/// The memory behind a buffer.
#[derive(Default)]
pub struct Scratch {
    pub entry: larder::Buffer,
    writer: Writer,
    pub text: Vec<u8>,
    /// A value that was waited for.
    pub served: Vec<u8>,
}

impl Buffer {
    /// The buffer for a call's result, showing none, so that an early error leaves no earlier one.
    pub fn emptied<'b>(name: &str, buffer: Option<&'b mut Self>) -> Result<&'b mut Self> {
        required(name, buffer).map(Self::empty)
    }

    #[inline(always)]
    pub fn empty(&mut self) -> &mut Self {
        (self.data, self.len) = (std::ptr::null(), 0);
        self
    }

    /// A key that the call may read while it fills this buffer. One that is inside it stays there.
    #[inline(always)]
    pub fn key_apart<'k>(&mut self, key: &'k Bytes, len: Len) -> Result<&'k [u8]> {
        let key = key.read("key", len).inspect_err(|_| _ = self.empty())?;
        if key.as_ptr().addr().wrapping_sub(self.data.addr()) < self.len {
            return Err(bad("key", "points into the buffer for the result; use another buffer"));
        }
        Ok(key)
    }

    /// Shows the bytes that `produce` leaves in the scratch space, or is a miss.
    #[inline(always)]
    pub fn fill(
        &mut self,
        produce: impl FnOnce(&mut Scratch) -> Result<Option<&[u8]>>,
    ) -> Result<Status> {
        self.empty();
        let Some(bytes) = produce(self.scratch.get_or_insert_with(new_scratch))? else {
            return Ok(Status::LarderMiss);
        };
        (self.data, self.len) = (bytes.as_ptr().cast(), bytes.len());
        Ok(Status::LarderOk)
    }

    /// Shows the text that `write` appends, if it answers true.
    #[inline]
    pub fn fill_text(
        &mut self,
        write: impl FnOnce(&mut Scratch) -> Result<bool>,
    ) -> Result<Status> {
        self.fill(|scratch| {
            scratch.text.clear();
            let is_written = write(scratch)?;
            scratch.text.push(0);
            Ok(is_written.then(|| &scratch.text[..scratch.text.len() - 1]))
        })
    }

    /// Shows as JSON the value that `produce` encodes, if any.
    pub fn fill_json(
        &mut self,
        produce: impl FnOnce(&mut Writer) -> Result<Option<&[u8]>>,
    ) -> Result<Status> {
        self.fill_text(|Scratch { writer, text, .. }| match produce(writer)? {
            Some(encoded) => value::write_json(encoded, text).map(|()| true),
            None => Ok(false),
        })
    }

    pub fn fill_serialized(&mut self, value: &impl Serialize) -> Result<Status> {
        self.fill_text(|scratch| match serde_json::to_writer(&mut scratch.text, value) {
            Ok(()) => Ok(true),
            Err(cause) => Err(Error::new(ErrorKind::Value, cause.to_string())),
        })
    }
}

#[cold]
fn new_scratch() -> Box<Scratch> {
    Box::default()
}

/// Frees a buffer's memory and leaves it as `{0}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn larder_buffer_free(buffer: Option<&mut Buffer>) {
    if let Some(buffer) = buffer {
        *buffer = Buffer { data: std::ptr::null(), len: 0, scratch: None };
    }
}
