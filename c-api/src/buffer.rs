//! Where results of any length go.

use crate::arguments::{Bytes, Len, bad};
use larder::value::Writer;
use larder::{Error, ErrorKind, Result};
use serde::Serialize;
use std::ffi::c_char;

/// Receives a result. Start it as `{0}`, reuse it so that reads do not allocate, and free it with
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
    pub writer: Writer,
    text: Vec<u8>,
}

impl Buffer {
    /// A key that the call may read while it fills this buffer.
    #[inline(always)]
    pub fn key_apart<'k>(&self, key: &'k Bytes, len: Len) -> Result<&'k [u8]> {
        let key = key.read("key", len)?;
        if key.as_ptr().addr().wrapping_sub(self.data.addr()) < self.len {
            return Err(bad("key", "points into the buffer for the result; use another buffer"));
        }
        Ok(key)
    }

    /// Shows the bytes that `produce` leaves in the scratch space, and answers whether it left any.
    #[inline(always)]
    pub fn fill(
        &mut self,
        produce: impl FnOnce(&mut Scratch) -> Result<Option<&[u8]>>,
    ) -> Result<bool> {
        (self.data, self.len) = (std::ptr::null(), 0);
        let Some(bytes) = produce(self.scratch.get_or_insert_with(new_scratch))? else {
            return Ok(false);
        };
        (self.data, self.len) = (bytes.as_ptr().cast(), bytes.len());
        Ok(true)
    }

    /// Shows the text that `write` appends, if it answers true.
    pub fn fill_text(
        &mut self,
        write: impl FnOnce(&mut larder::Buffer, &mut Writer, &mut Vec<u8>) -> Result<bool>,
    ) -> Result<bool> {
        self.fill(|Scratch { entry, writer, text }| {
            text.clear();
            let is_written = write(entry, writer, text)?;
            text.push(0);
            Ok(is_written.then(|| &text[..text.len() - 1]))
        })
    }

    pub fn fill_serialized(&mut self, value: &impl Serialize) -> Result<()> {
        self.fill_text(|_, _, text| serialize(value, text).map(|()| true)).map(drop)
    }
}

pub fn serialize(value: &impl Serialize, text: &mut Vec<u8>) -> Result<()> {
    serde_json::to_writer(text, value)
        .map_err(|cause| Error::new(ErrorKind::Value, cause.to_string()))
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
