//! Runs the built command, as a user would.

mod cache;
mod import;
mod lists;
mod stores;
mod support;
mod terminal;
