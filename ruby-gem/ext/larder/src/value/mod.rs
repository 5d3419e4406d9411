//! Ruby's values to and from the engine's encoding.

mod decode;
mod encode;
mod interned;
mod opaque;
mod plain;
mod scratch;

pub use decode::{decode, read, read_after, text};
pub use encode::{Payload, encode_record};
pub use plain::{Plain, bytes};
pub use scratch::{Scratch, with_scratch};

use magnus::Ruby;

/// Whether a recursive walk should stop here. A fiber's stack is small.
#[inline(always)]
fn is_stack_short(_: &Ruby, depth: larder::value::Depth) -> bool {
    // SAFETY: it only reads the current thread's state, and `Ruby` proves that there is one.
    depth.level() > 16 && unsafe { rb_sys::ruby_stack_check() } != 0
}

/// Marshal's only limit on nesting is the stack, and a plain `rescue` lets `SystemStackError` through.
#[cold]
fn too_deep_or(ruby: &Ruby, error: magnus::Error) -> magnus::Error {
    if !error.is_kind_of(ruby.exception_sys_stack_error()) {
        return error;
    }
    let message = "the value is nested too deeply for Marshal; flatten it";
    crate::error::exception(ruby, &larder::Error::new(larder::ErrorKind::Value, message))
}
