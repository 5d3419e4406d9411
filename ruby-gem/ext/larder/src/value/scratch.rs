//! Buffers that one call after another reuses.

use crate::Result;
use crate::error::guarded;
use larder::Buffer;
use larder::value::{ShapeTable, Writer};
use magnus::Ruby;
use std::cell::Cell;

#[derive(Default)]
pub struct Scratch {
    pub buffer: Buffer,
    pub shapes: ShapeTable,
    pub writer: Writer,
    pub exchange: larder::structures::binding::Exchange,
    pub key: Vec<u8>,
    pub version: Vec<u8>,
}

thread_local! {
    static SPARE: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

// Out of line, because a Ruby thread may move to another native thread between two of these.
#[inline(never)]
fn swap(scratch: Option<Box<Scratch>>) -> Option<Box<Scratch>> {
    SPARE.replace(scratch)
}

/// Lends buffers to `work`. A call that Ruby code makes meanwhile gets others.
#[inline(always)]
pub fn with_scratch<T>(ruby: &Ruby, work: impl FnOnce(&mut Scratch) -> Result<T>) -> Result<T> {
    let mut scratch = swap(None).unwrap_or_default();
    let outcome = guarded(ruby, || work(&mut scratch));
    scratch.buffer.trim();
    scratch.shapes.trim();
    scratch.writer.trim();
    swap(Some(scratch));
    outcome
}
