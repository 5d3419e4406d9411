//! What Larder needs from the operating system: shared mappings, liveness, futexes and a clock.

#![allow(unsafe_code)]

#[cfg(not(all(
    any(target_os = "linux", target_os = "macos"),
    any(target_arch = "x86_64", target_arch = "aarch64")
)))]
compile_error!("Larder runs on Linux and macOS, on x86-64 and arm64");

pub mod clock;
#[cfg(test)]
pub mod crash;
mod current;
mod draft;
pub mod file;
pub mod fork;
pub mod futex;
pub mod interrupt;
mod mapping;
#[cfg(test)]
pub mod model;
mod projection;
mod racy;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;
pub mod unshared;
pub mod users;
mod window;
mod word;

pub use current::Current;
pub use mapping::{Byte, MappedArray, Mapping, PAGE_SIZE};
#[cfg(test)]
pub use model::fence;
pub use projection::Projection;
pub use racy::prefetch;
#[cfg(not(test))]
pub use std::sync::atomic::fence;
pub use system::DEFAULT_DIRECTORY;
pub use window::Window;
pub(crate) use word::shared_struct;
pub use word::{Shared, Word32, Word64};
