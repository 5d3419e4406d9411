//! A cache in shared memory.

#![deny(unsafe_code)]

mod error;
pub mod value;

pub use error::{Error, ErrorKind, Result};
