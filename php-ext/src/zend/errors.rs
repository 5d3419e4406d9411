//! Exceptions and warnings.

use std::{fmt::Display, ptr};

use super::{Class, Held, MemoryWatch, sys};

/// PHP has an exception or a fatal error pending. Return to it without running more PHP code.
#[derive(Clone, Copy, Debug)]
pub struct Thrown;

pub type Result<T> = std::result::Result<T, Thrown>;

#[inline]
pub fn check_exception() -> Result<()> {
    // SAFETY: the executor's globals exist while PHP runs.
    if unsafe { (*sys::ext_php_rs_executor_globals()).exception.is_null() } {
        MemoryWatch::new().check()
    } else {
        Err(Thrown)
    }
}

#[cold]
pub fn throw(class: Class, message: impl Display) -> Thrown {
    let message = c_text(message);
    // SAFETY: the class is valid, and the message ends with a NUL.
    unsafe { sys::zend_throw_exception(class.as_ptr(), message.as_ptr().cast(), 0) };
    Thrown
}

/// Raises an `E_WARNING` that names the running function. An error handler may throw.
#[cold]
pub fn warn(message: impl Display) -> Result<()> {
    let message = c_text(message);
    // SAFETY: the format takes one string, and the message ends with a NUL.
    unsafe {
        sys::php_error_docref(ptr::null(), sys::E_WARNING as _, c"%s".as_ptr(), message.as_ptr())
    };
    check_exception()
}

pub(super) fn c_text(text: impl Display) -> Held<String> {
    Held::new(text.to_string().replace('\0', "\\0") + "\0")
}
