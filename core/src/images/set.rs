//! The images that one request is using.

use super::{Label, Version};
use crate::memory::{PageId, Pin, Region};
use crate::os::Projection;
use crate::os::fork::Unforked;
use rapidhash::RapidHashMap;
use std::sync::{Arc, Weak};

/// One set may pin this fraction of a store's size, and at most this many images, which leaves
/// pins for lists. Beyond either, reads copy, so a request that never ends stays bounded.
const SHARE_OF_STORE: usize = 8;
const MAX_IMAGES: usize = 256;
/// A pin keeps its store open, a temporary one too, so a set holds images of only this many.
const MAX_STORES: usize = 8;
/// Images that are remembered from one release to the next.
const MAX_FAMILIAR: usize = 4 * MAX_IMAGES;

struct Held {
    projection: Arc<Projection>,
    pin: Pin,
}

/// An image that the set has held. Knowing where it was makes it quicker to pin again.
pub(super) struct Familiar {
    version: Version,
    pub address: usize,
    pub segment: PageId,
    stamp: u64,
    projection: Weak<Projection>,
    held_in_turn: u64,
}

impl Familiar {
    /// Its projection, if that is still mapped and the image with this stamp is the same.
    pub fn projection(&self, stamp: u64) -> Option<Arc<Projection>> {
        (self.stamp == stamp).then(|| self.projection.upgrade())?
    }
}

/// Keeps every image that it was given intact, whatever happens to the keys, until it is released
/// or dropped. That holds in a forked child too.
pub struct ImageSet {
    abi: u64,
    held: Vec<Held>,
    familiar: RapidHashMap<u64, Familiar>,
    /// Counts releases.
    turn: u64,
    /// The addresses of their regions.
    stores: Vec<usize>,
    bytes: usize,
    pins_taken: u8,
    pub(super) absorbs_writes: bool,
}

impl ImageSet {
    /// `abi` names everything that the layout of an image depends on. Processes share images only
    /// with those that give the same.
    pub fn new(abi: &[u8]) -> Self {
        Self {
            abi: rapidhash::v3::rapidhash_v3(abi),
            held: Vec::new(),
            familiar: RapidHashMap::default(),
            turn: 0,
            stores: Vec::new(),
            bytes: 0,
            pins_taken: 0,
            absorbs_writes: false,
        }
    }

    /// Images are read-only, unless this is set before they are mapped: a write to one then gives
    /// this process its own copy of that page. Either way nothing reaches the store.
    pub fn absorb_writes(&mut self, absorb: bool) {
        self.absorbs_writes = absorb;
    }

    /// The bytes of the images held.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Lets go of the images. Nothing may point into them any more; with `unmap`, whatever still
    /// does faults at once, which is slower and suits tests.
    pub fn release(&mut self, unmap: bool) {
        self.bytes = 0;
        self.stores.clear();
        self.turn += 1;
        if self.familiar.len() > MAX_FAMILIAR {
            self.familiar.clear();
        }
        for Held { projection, pin } in self.held.drain(..) {
            // A copy made for a fork is memory that nobody shares.
            let (address, is_unwanted) = (projection.address(), unmap || projection.is_private());
            drop(projection);
            if is_unwanted {
                pin.region()
                    .projections
                    .drop_unused(&Unforked::enter(), |other| other.address() == address);
            }
        }
    }

    pub(super) fn abi(&self) -> u64 {
        self.abi
    }

    pub(super) fn recall(&self, identity: u64, version: Version) -> Option<&Familiar> {
        self.familiar.get(&identity).filter(|familiar| familiar.version == version)
    }

    pub(super) fn holds(&self, familiar: &Familiar) -> bool {
        familiar.held_in_turn == self.turn
    }

    pub(super) fn has_room(&self, region: &Region, len: usize) -> bool {
        (self.stores.len() < MAX_STORES || self.holds_from(region))
            && self.held.len() < MAX_IMAGES
            && self.bytes + len < Self::budget(region)
    }

    fn holds_from(&self, region: &Region) -> bool {
        self.stores.contains(&std::ptr::from_ref(region).addr())
    }

    /// Once in 256 pins, since a store may fill up while no new image is wanted.
    pub(super) fn is_due_to_check_budget(&mut self) -> bool {
        self.pins_taken = self.pins_taken.wrapping_add(1);
        self.pins_taken == 0
    }

    pub(super) fn budget(region: &Region) -> usize {
        region.geometry.size / SHARE_OF_STORE
    }

    pub(super) fn hold(
        &mut self,
        identity: u64,
        (Label { version, address, len }, stamp): (Label, u64),
        pin: Pin,
        projection: Arc<Projection>,
    ) {
        self.bytes += len;
        if !self.holds_from(pin.region()) {
            self.stores.push(std::ptr::from_ref(pin.region()).addr());
        }
        let (segment, held_in_turn) = (pin.segment(), self.turn);
        match self.familiar.get_mut(&identity) {
            Some(known)
                if (known.version, known.stamp) == (version, stamp)
                    && known.projection.as_ptr() == Arc::as_ptr(&projection) =>
            {
                (known.segment, known.held_in_turn) = (segment, held_in_turn);
            }
            _ => {
                let projection = Arc::downgrade(&projection);
                let new = Familiar { version, address, segment, stamp, projection, held_in_turn };
                self.familiar.insert(identity, new);
            }
        }
        self.held.push(Held { projection, pin });
    }
}
