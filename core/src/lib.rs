//! A cache in shared memory.

#![deny(unsafe_code)]

mod error;

pub use error::{Error, ErrorKind, Result};
