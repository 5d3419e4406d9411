//! What one PHP thread keeps between calls. Without ZTS this is a plain static.

use std::cell::Cell;

use ext_php_rs::zend::{ModuleGlobal, ModuleGlobals};

use crate::zend::{ImagePins, module::Globals};
use crate::{apcu, codec, frames::Frames, image, stores::Stores, structures};

static GLOBALS: ModuleGlobals<Request> = ModuleGlobals::new();

#[derive(Default)]
pub struct Request {
    pub apcu: apcu::State,
    pub codec: codec::State,
    pub frames: Frames,
    pub images: image::State,
    pub sessions: crate::sessions::State,
    pub stores: Stores,
    pub structures: structures::State,
    lease_owner: Cell<Option<larder::Owner>>,
}

impl ModuleGlobal for Request {}

impl Request {
    #[inline(always)]
    pub fn current() -> &'static Request {
        GLOBALS.get()
    }

    /// Fibers share the request's leases: one that waited for another would block the thread that both run on.
    pub fn lease_owner(&self) -> larder::Owner {
        let owner = self.lease_owner.get().unwrap_or_else(larder::Owner::unique);
        self.lease_owner.set(Some(owner));
        owner
    }
}

impl Globals for Request {
    fn storage() -> &'static ModuleGlobals<Self> {
        &GLOBALS
    }

    fn begin_request(&self) {
        self.stores.begin_request();
    }

    /// Lets go of PHP's strings while OPcache still guarantees the interned ones.
    fn wind_down_request(&self) {
        self.codec.clear();
    }

    fn end_request(&self) {
        self.wind_down_request();
        self.apcu.end_request();
        self.frames.clear();
        self.sessions.end_request();
        self.structures.clear();
        self.stores.end_request();
        self.lease_owner.set(None);
    }

    fn image_pins(&self) -> &ImagePins {
        &self.images.pins
    }
}
