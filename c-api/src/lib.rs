//! Larder's C library. The doc comments of its exports become `include/larder.h`.
//!
//! A pointer to one object arrives as an `Option` of a reference or a box, which has the same ABI
//! and makes the null check unavoidable. Pointers to text and bytes are read in [`arguments`].

mod arguments;
mod buffer;
mod frames;
mod keys;
mod list;
mod list_create;
mod list_query;
mod read;
mod remember;
mod reply;
mod status;
mod store;
mod structures;
mod write;
