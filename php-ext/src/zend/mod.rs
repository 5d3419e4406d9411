//! The Zend API, wrapped once. This is the only module with `unsafe` code.
//!
//! Everything here must run on a thread that PHP started, inside a call from PHP. Two rules bind its users:
//!
//! - A fatal error, which any PHP allocation can raise, jumps past Rust's destructors. PHP reclaims its own memory
//!   afterwards; whatever else a function owns while it calls into PHP must be [`Held`].
//! - Borrowed values ([`Zval`], [`Str`], [`Array`], [`Object`]) found inside a reference or an object last only until
//!   PHP code runs. Take a [`Value`] to keep one.

#![allow(unsafe_code)]

mod array;
mod array_builder;
mod call;
mod class;
mod errors;
mod fields;
mod held;
mod image;
mod image_pins;
pub mod ini;
pub mod ini_secret;
mod iteration;
mod memory;
pub mod module;
mod native;
mod object;
pub mod runtime;
mod save_handler;
mod signature;
mod sized_array;
mod string;
mod string_hash;
mod sys;
mod template;
mod value;

pub use array::{Array, ArrayKey};
pub use array_builder::ArrayBuilder;
pub use call::Call;
pub use class::{Class, ClassCell, Property};
pub use errors::{Result, Thrown, check_exception, throw, warn};
pub use fields::Fields;
pub(crate) use fields::fields;
pub use held::Held;
pub use image::Layout;
pub use image_pins::{ImagePins, Lent};
pub use iteration::{Batches, for_each};
pub use memory::MemoryWatch;
pub use native::{NativeClass, SealedClass};
pub use object::{NewObject, Object, ObjectList};
pub use save_handler::SaveHandler;
pub use signature::{Function, Type};
pub use sized_array::{ListBuilder, MapBuilder};
pub use string::{OwnedStr, Str};
pub use template::{Row, Template};
pub use value::{Value, View, Zval};

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("Larder needs a 64-bit little-endian processor");
