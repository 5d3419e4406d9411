//! Kept data through snapshots and resizes.

mod columns;
mod files;
mod resizing;
mod sample;
#[path = "../support/mod.rs"]
mod support;
