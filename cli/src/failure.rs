//! How a command ends when it has not simply succeeded.

use crate::escape;
use larder::ErrorKind;
use std::io::{self, Write};
use std::process::ExitCode;

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// The command worked, and its answer is no.
    No(String),
    /// The same, when the output has said so.
    Nil,
    Arguments(clap::Error),
    Usage(String),
    Failed(String),
    /// Whoever read the output has had enough.
    ClosedPipe,
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let (status, text) = match self {
            Self::ClosedPipe => return ExitCode::SUCCESS,
            Self::Nil => return 1.into(),
            Self::No(message) => (1, format!("larder: {message}\n")),
            Self::Arguments(mistake) => (2, mistake.to_string()),
            Self::Usage(message) => (2, format!("larder: {message}\n")),
            Self::Failed(message) => (3, format!("larder: {message}\n")),
        };
        // Messages quote keys, records and arguments. If this write fails, there is nobody to tell.
        _ = io::stderr().write_all(escape::lines(&text).as_bytes());
        status.into()
    }
}

impl From<larder::Error> for Failure {
    fn from(error: larder::Error) -> Self {
        match error.kind() {
            ErrorKind::Setting => Self::Usage(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

/// For writing the output. Whoever reads says what could not be read.
impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Failed(format!("cannot write the output: {cause}")),
        }
    }
}
