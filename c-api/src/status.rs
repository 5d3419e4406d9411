//! Status codes, the last error's message, and the guard that keeps panics out of C.

use larder::{Error, ErrorKind, Result};
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call ended. Errors are below zero.
#[repr(C)]
#[derive(Clone, Copy)]
#[expect(clippy::enum_variant_names, reason = "C has one namespace")]
pub enum Status {
    /// It did what was asked.
    LarderOk = 0,
    /// There is no such key, list or record, or no more of them.
    LarderMiss = 1,
    /// A write's condition did not hold, so nothing changed.
    LarderUnchanged = 2,
    /// A null pointer, a key that is too long, a bad query.
    LarderErrorArgument = -1,
    /// A setting has an unknown name or a bad value.
    LarderErrorSetting = -2,
    /// No store has that name, or a list has gone since it was opened.
    LarderErrorNotFound = -3,
    /// The store belongs to someone else.
    LarderErrorDenied = -4,
    /// The store was made by a release with another layout.
    LarderErrorVersion = -5,
    /// A lock was held for longer than `timeout`. Nothing changed.
    LarderErrorTimeout = -6,
    /// It does not fit. A key's old entry is gone; an old list stays.
    LarderErrorFull = -7,
    /// The key holds something other than an integer.
    LarderErrorNotAnInteger = -8,
    /// A counter would leave the 64-bit range.
    LarderErrorOverflow = -9,
    /// Invalid JSON, or a value that cannot be read in the form asked for.
    LarderErrorValue = -10,
    /// Shared memory holds bytes that Larder did not write.
    LarderErrorDamaged = -11,
    /// The operating system refused a call.
    LarderErrorSystem = -12,
    /// A bug in Larder.
    LarderErrorInternal = -13,
    /// A command was refused, as Redis would refuse it. The message is Redis's.
    LarderErrorCommand = -14,
    /// The remote server is down or slow. A write may or may not have reached it.
    LarderErrorUnavailable = -20,
}

impl Status {
    #[inline(always)]
    pub fn found(found: bool) -> Self {
        if found { Self::LarderOk } else { Self::LarderMiss }
    }

    #[inline(always)]
    pub fn changed(changed: bool) -> Self {
        if changed { Self::LarderOk } else { Self::LarderUnchanged }
    }
}

impl From<()> for Status {
    #[inline(always)]
    fn from((): ()) -> Self {
        Self::LarderOk
    }
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Runs the body of an export.
#[inline(always)]
pub fn guard<T: Into<Status>>(body: impl FnOnce() -> Result<T>) -> Status {
    catch_unwind(AssertUnwindSafe(
        #[inline(always)]
        || body().map_or_else(failed, Into::into),
    ))
    .unwrap_or_else(|_| {
        remember("Larder has a bug; please report it, with the message on standard error");
        Status::LarderErrorInternal
    })
}

#[cold]
fn failed(error: Error) -> Status {
    remember(&error.to_string());
    match error.kind() {
        ErrorKind::Argument => Status::LarderErrorArgument,
        ErrorKind::Command => Status::LarderErrorCommand,
        ErrorKind::Setting => Status::LarderErrorSetting,
        ErrorKind::NotFound => Status::LarderErrorNotFound,
        ErrorKind::Denied => Status::LarderErrorDenied,
        ErrorKind::Version => Status::LarderErrorVersion,
        ErrorKind::Timeout => Status::LarderErrorTimeout,
        ErrorKind::Unavailable => Status::LarderErrorUnavailable,
        ErrorKind::Full => Status::LarderErrorFull,
        ErrorKind::NotAnInteger => Status::LarderErrorNotAnInteger,
        ErrorKind::Overflow => Status::LarderErrorOverflow,
        ErrorKind::Value => Status::LarderErrorValue,
        ErrorKind::Damaged => Status::LarderErrorDamaged,
        ErrorKind::System => Status::LarderErrorSystem,
    }
}

#[cold]
fn remember(message: &str) {
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // An `atexit` handler runs after the thread's variables have gone. It still gets its status.
    _ = MESSAGE.try_with(|last| last.replace(message));
}

/// The cause of this thread's last error, valid until its next. Never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn larder_error_message() -> *const c_char {
    MESSAGE.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as "1.2.3".
#[unsafe(no_mangle)]
pub extern "C" fn larder_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
