//! Runs the built command, as a user would.

mod cache;
mod call;
mod dashboard;
mod doctor;
mod import;
mod lists;
mod operations;
mod signatures;
mod stores;
mod support;
mod terminal;
