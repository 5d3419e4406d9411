//! Zero-copy reads: a large value that is read repeatedly is handed to PHP in place, as an image in the store.
//!
//! The engine decides which values get one and for how long. `docs/zero-copy.md` has the rules.

pub mod chunks;
mod mode;

use larder::{Cache, ImageOrder, ImageSet, Imaged, Large};

pub use self::mode::{Mode, SETTING};
use crate::codec::Scratch;
use crate::request::Request;
use crate::zend::{Held, ImagePins, Layout, Lent, Result, Value, ini};

/// A shorter encoding is decoded in about the time that mapping an image takes.
const LEAST_SIZE: usize = 2048;

#[derive(Default)]
pub struct State {
    pub pins: ImagePins,
    mode: ini::Derived<Mode>,
}

/// What the engine answers to `ask`, unless images are off.
#[inline]
pub fn lend(ask: impl FnOnce(&mut ImageSet) -> larder::Result<Imaged>) -> Result<Lent> {
    let state = &Request::current().images;
    Ok(match state.mode.get(Mode::from_ini)? {
        Mode::Off => Lent::None,
        mode => state.pins.lend(mode == Mode::Strict, ask)?,
    })
}

/// Stores an image of `value`, if it can have one and there is room.
pub fn build(order: &ImageOrder, value: &Value) -> Result<()> {
    if let Some(layout) = Layout::of(value, order.max_len()?) {
        order.fill(layout.len(), |address, image| {
            layout.place(address, image);
            true
        })?;
    }
    Ok(())
}

/// Reads the `large` value of `key` through its image, or else with `decode`.
#[inline]
pub fn read(
    cache: &Cache,
    key: &[u8],
    large: &Large,
    decode: impl FnOnce() -> Result<Option<Value>>,
) -> Result<Option<Value>> {
    if !large.deserves_image(LEAST_SIZE) {
        return decode();
    }
    match lend(|set| cache.image(key, large, set))? {
        Lent::Image(value) => Ok(Some(value)),
        Lent::Wanted(order) => read_and_build(cache, key, &Held::new(order)),
        Lent::None => decode(),
    }
}

#[cold]
fn read_and_build(cache: &Cache, key: &[u8], order: &ImageOrder) -> Result<Option<Value>> {
    let mut scratch = Scratch::take();
    let (buffer, decoder) = scratch.for_reading();
    let Some(entry) = cache.peek(key, buffer)? else { return Ok(None) };
    let value = decoder.decode(entry.value)?;
    if let Some(value) = value.as_ref().filter(|_| order.is_for(&entry.info)) {
        build(order, value)?;
    }
    Ok(value)
}
