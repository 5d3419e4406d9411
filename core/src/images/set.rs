//! The images that one request is using.

use super::{Label, Version};
use crate::memory::{Pin, Region};
use crate::os::Projection;
use crate::os::fork::Unforked;
use rapidhash::RapidHashMap;
use std::sync::Arc;

/// One set may pin this fraction of a store's size, and at most this many images, which leaves
/// pins for lists. Beyond either, reads copy, so a request that never ends stays bounded.
const SHARE_OF_STORE: usize = 8;
const MAX_IMAGES: usize = 256;
/// A pin keeps its store open, a temporary one too, so a set holds images of only this many.
const MAX_STORES: usize = 8;

struct Held {
    version: Version,
    projection: Arc<Projection>,
    pin: Pin,
}

/// Keeps every image that it was given intact, whatever happens to the keys, until it is released
/// or dropped. That holds in a forked child too.
pub struct ImageSet {
    abi: u64,
    held: RapidHashMap<u64, Held>,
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
            held: RapidHashMap::default(),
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
        for (_, Held { projection, pin, .. }) in self.held.drain() {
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

    pub(super) fn address_of(&self, identity: u64, version: Version) -> Option<usize> {
        self.held
            .get(&identity)
            .filter(|held| held.version == version)
            .map(|held| held.projection.address())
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
        label: Label,
        pin: Pin,
        projection: Arc<Projection>,
    ) {
        self.bytes += label.len;
        if !self.holds_from(pin.region()) {
            self.stores.push(std::ptr::from_ref(pin.region()).addr());
        }
        // Should two identities ever collide, the earlier image must still stay.
        let vacant = (0..)
            .map(|step| identity.wrapping_add(step))
            .find(|slot| !self.held.contains_key(slot));
        self.held
            .insert(vacant.unwrap_or(identity), Held { version: label.version, projection, pin });
    }
}
