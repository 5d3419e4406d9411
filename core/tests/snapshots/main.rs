//! Kept data through snapshots and resizes.

mod files;
mod resizing;
mod sample;
#[path = "../support/mod.rs"]
mod support;
