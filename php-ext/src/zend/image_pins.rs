//! Lending images to PHP, and taking them back when nothing in PHP can point at them any more.

use std::cell::{Cell, OnceCell, RefCell};

use larder::{ImageOrder, ImageSet, Imaged};

use super::{Value, Zval, image, sys};

/// What the engine has for a value.
pub enum Lent {
    /// The value itself, which lasts until the request ends.
    Image(Value),
    Wanted(ImageOrder),
    None,
}

/// The images that one thread's request is using.
#[derive(Default)]
pub struct ImagePins {
    set: OnceCell<RefCell<ImageSet>>,
    is_strict: Cell<bool>,
}

impl ImagePins {
    /// `ask` must answer from the set that it is given. A `strict` request faults if PHP writes to an image or uses
    /// one after the request.
    #[inline]
    pub fn lend(
        &self,
        strict: bool,
        ask: impl FnOnce(&mut ImageSet) -> larder::Result<Imaged>,
    ) -> larder::Result<Lent> {
        // OPcache rewrites in place the arrays that a preload script leaves behind, to keep them for good.
        // SAFETY: a request is running.
        if unsafe { sys::larder_is_preloading() } {
            return Ok(Lent::None);
        }
        let mut set = self.set.get_or_init(|| ImageSet::new(&image::abi()).into()).borrow_mut();
        self.is_strict.set(strict);
        set.absorb_writes(!strict);
        Ok(match ask(&mut set)? {
            // SAFETY: a `Layout` of this ABI starts with its value's zval, and the set keeps it in place until `release`.
            Imaged::Ready(address) => Lent::Image(unsafe { &*(address as *const Zval) }.to_value()),
            Imaged::Wanted(order) => Lent::Wanted(order),
            Imaged::None => Lent::None,
        })
    }

    /// Only once PHP has destroyed the request's values, and Larder has dropped its own.
    pub(super) fn release(&self) {
        if let Some(set) = self.set.get().filter(|set| set.borrow().bytes() > 0) {
            // SAFETY: no PHP code can run any more, so nothing will look for a stream wrapper or a filter.
            unsafe { sys::larder_forget_stream_names() };
            set.borrow_mut().release(self.is_strict.get());
        }
    }
}
