//! Turns the engine's errors, and panics, into the exceptions that `lib/larder/errors.rb` declares.

use crate::Result;
use larder::ErrorKind;
use magnus::error::ErrorType;
use magnus::{Class, Error, Exception, ExceptionClass, Module, RModule, Ruby};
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
        ErrorKind::Unavailable => "UnavailableError",
        ErrorKind::Full => "FullError",
        ErrorKind::NotAnInteger | ErrorKind::Overflow => "CounterError",
        ErrorKind::Value => "ValueError",
        ErrorKind::Command => "CommandError",
        ErrorKind::Damaged | ErrorKind::System => "Error",
    };
    larder_error(ruby, class, error.to_string())
}

fn larder_class(ruby: &Ruby, name: &str) -> Result<ExceptionClass> {
    ruby.class_object().const_get::<_, RModule>("Larder")?.const_get(name)
}

fn larder_error(ruby: &Ruby, class: &str, message: String) -> Error {
    larder_class(ruby, class).map_or_else(|missing| missing, |class| Error::new(class, message))
}

/// The exception, if it is a `Larder::Error`: the store's fault rather than the caller's.
#[cold]
pub fn as_fault(ruby: &Ruby, error: Error) -> Result<Exception> {
    match error.error_type() {
        ErrorType::Jump(_) => Err(error),
        _ if !error.is_kind_of(larder_class(ruby, "Error")?) => Err(error),
        ErrorType::Error(class, message) => class.new_instance((message.as_ref(),)),
        ErrorType::Exception(exception) => Ok(*exception),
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
