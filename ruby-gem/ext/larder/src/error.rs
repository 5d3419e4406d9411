//! Turns the engine's errors, and panics, into the exceptions that `lib/larder/errors.rb` declares.

use crate::Result;
use larder::ErrorKind;
use magnus::{Error, ExceptionClass, Module, RModule, Ruby};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub trait OrRaise<T> {
    fn or_raise(self, ruby: &Ruby) -> Result<T>;
}

impl<T> OrRaise<T> for larder::Result<T> {
    #[inline(always)]
    fn or_raise(self, ruby: &Ruby) -> Result<T> {
        self.map_err(|error| exception(ruby, &error))
    }
}

#[cold]
pub fn exception(ruby: &Ruby, error: &larder::Error) -> Error {
    let class = match error.kind() {
        ErrorKind::Setting | ErrorKind::Argument => {
            return Error::new(ruby.exception_arg_error(), error.to_string());
        }
        ErrorKind::NotFound => "NotFoundError",
        ErrorKind::Denied => "AccessError",
        ErrorKind::Version => "VersionError",
        ErrorKind::Timeout => "TimeoutError",
        ErrorKind::Full => "FullError",
        ErrorKind::NotAnInteger | ErrorKind::Overflow => "CounterError",
        ErrorKind::Value => "ValueError",
        ErrorKind::Damaged | ErrorKind::System => "Error",
    };
    larder_error(ruby, class, error.to_string())
}

fn larder_error(ruby: &Ruby, class: &str, message: String) -> Error {
    let larder = ruby.class_object().const_get::<_, RModule>("Larder");
    match larder.and_then(|larder| larder.const_get::<_, ExceptionClass>(class)) {
        Ok(class) => Error::new(class, message),
        Err(missing) => missing,
    }
}

/// Makes a panic an ordinary exception. Left to magnus it would be `fatal`, which ends the worker.
#[inline(always)]
pub fn guarded<T>(ruby: &Ruby, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let message = "Larder failed internally; please report what it printed on standard error";
        Err(larder_error(ruby, "Error", message.to_owned()))
    })
}
