//! The one error type. Bindings map its kind to their own classes and show its message unchanged.

use std::{fmt, io};

/// The result of any Larder call.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, for code that must tell failures apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A setting has an unknown name or a bad value.
    Setting,
    /// An argument is out of range, such as a key that is too long.
    Argument,
    /// No store has that name.
    NotFound,
    /// The store belongs to someone else.
    Denied,
    /// The store was made by a release with another layout.
    Version,
    /// Another process held a lock for longer than `timeout`. Nothing was changed.
    Timeout,
    /// The remote server is down or slow. A write may or may not have reached it.
    Unavailable,
    /// The value does not fit. The key's old entry is gone.
    Full,
    /// A counter's key holds something else.
    NotAnInteger,
    /// A counter would leave the 64-bit range.
    Overflow,
    /// A value cannot be encoded or decoded.
    Value,
    /// A structure's command was refused. The message is Redis's, and starts with its code.
    Command,
    /// Shared memory holds bytes that Larder did not write.
    Damaged,
    /// The operating system refused a call.
    System,
}

/// A failure, with a message that names the cause and the next step.
#[derive(Clone, Debug)]
pub struct Error(Box<(ErrorKind, String)>);

impl Error {
    /// Makes an error.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new((kind, message.into())))
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    /// Whether the arguments or the value were wrong, rather than the store full, busy or broken.
    pub fn lies_with_caller(&self) -> bool {
        matches!(self.kind(), ErrorKind::Argument | ErrorKind::Value)
    }

    #[cold]
    pub(crate) fn system(action: impl fmt::Display, cause: io::Error) -> Self {
        Self::new(ErrorKind::System, format!("cannot {action}: {cause}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.1)
    }
}

impl std::error::Error for Error {}
