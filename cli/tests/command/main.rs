//! Runs the built command, as a user would.

mod cache;
mod stores;
mod support;
mod terminal;
