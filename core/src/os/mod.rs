//! What Larder needs from the operating system: shared mappings, liveness, futexes and a clock.

#![allow(unsafe_code)]

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!("Larder runs on Linux, on x86-64 and arm64");

pub mod clock;
#[cfg(test)]
pub mod crash;
mod current;
pub mod file;
pub mod fork;
pub mod futex;
mod mapping;
mod projection;
mod racy;
pub mod users;
mod window;
mod word;

pub use current::Current;
pub use mapping::{Byte, MappedArray, Mapping, PAGE_SIZE};
pub use projection::Projection;
pub use window::Window;
pub(crate) use word::shared_struct;
pub use word::{Shared, Word32, Word64};
