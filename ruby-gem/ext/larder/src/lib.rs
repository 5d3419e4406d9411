//! The native part of the gem. It converts arguments, values and errors; the `larder` crate decides.
//!
//! Two rules hold throughout. Ruby values live only on the stack or inside other Ruby values, where
//! the collector finds them. And a string's bytes are borrowed only while no Ruby code can run and
//! no Ruby object is allocated. The engine has copied them before it waits for a remote server.

#![deny(unsafe_code)]
#![expect(missing_docs, reason = "the only public item is the entry point that magnus generates")]

mod claim;
mod error;
#[allow(unsafe_code)]
mod frame;
#[allow(unsafe_code)]
mod gvl;
mod handle;
mod lists;
mod rails;
#[allow(unsafe_code)]
mod raw;
mod session;
mod store;
#[allow(unsafe_code)]
mod structures;
#[allow(unsafe_code)]
mod value;

use magnus::{Error, Ruby};

type Result<T> = std::result::Result<T, Error>;

#[magnus::init(name = "larder_ruby")]
fn init(ruby: &Ruby) -> Result<()> {
    larder::set_blocking_hook(gvl::around_network);
    larder::set_interrupt_check(gvl::should_give_up);
    let larder = ruby.define_module("Larder")?;
    store::define(ruby, larder)?;
    claim::define(ruby, larder)?;
    session::define(ruby, larder)?;
    frame::define(ruby, larder)?;
    lists::define(ruby, larder)?;
    structures::define(ruby, larder)?;
    rails::define(ruby, larder)
}
