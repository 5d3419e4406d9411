//! Runs the built command, as a user would.

mod cache;
mod dashboard;
mod doctor;
mod import;
mod lists;
mod operations;
mod stores;
mod support;
mod terminal;
