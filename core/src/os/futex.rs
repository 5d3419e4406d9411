//! Sleeping on a shared word. Callers recheck their condition, so outcomes are not reported.

pub use super::system::{wait, wake};
