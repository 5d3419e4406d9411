//! Images: a value laid out as a language's own objects, pointers and all, which every process of
//! that language then uses in place.
//!
//! An image is an item of its own, derived from an entry or a list's chunk and evicted by itself.
//! Its pages need not be adjacent: each process projects them at the address that the
//! image was built for. A process that cannot decodes as usual.

mod order;
mod set;

pub use order::ImageOrder;
pub use set::ImageSet;

use crate::memory::{Checked, Damaged, PageId, Pin, Setback};
use crate::table::{Clock, Item, Key, Seen, Space, Table};
use crate::value::{Head, string_head};
use crate::{Cache, Large, Result, Store};

/// Longer keys get no image, so that an image's item fits in its first page.
const MAX_SUBJECT_LEN: usize = 2048;
/// Copying a string is so much quicker than decoding that it must be this many times larger to gain.
const STRING_FACTOR: usize = 16;

/// The answer to asking for an image.
pub enum Imaged {
    /// The image starts at this address, and stays until the [`ImageSet`] is released.
    Ready(usize),
    /// The value has proved popular and has no image: build one.
    Wanted(ImageOrder),
    /// Read the value in the ordinary way.
    None,
}

/// Tells one state of a subject from every other.
pub(crate) type Version = [u64; 2];

/// The start of an image's item: `version:128 | address:64 | length:64`, then padding to a page.
#[derive(Clone, Copy)]
struct Label {
    version: Version,
    address: usize,
    len: usize,
}

impl Label {
    const LEN: usize = 32;

    fn of(item: Item) -> Checked<Self> {
        let mut bytes = [0; Self::LEN];
        let &[first, second, address, len] = item.read_prefix(&mut bytes)?.as_chunks().0 else {
            return Err(Damaged);
        };
        let [first, second, address, len] = [first, second, address, len].map(u64::from_le_bytes);
        let label = Self { version: [first, second], address: address as usize, len: len as usize };
        if (1..item.len()).contains(&label.len) { Ok(label) } else { Err(Damaged) }
    }

    fn bytes(self) -> [[u8; 8]; 4] {
        [self.version[0], self.version[1], self.address as u64, self.len as u64]
            .map(u64::to_le_bytes)
    }
}

impl Large<'_> {
    /// Whether the entry takes at least `least_size` bytes, or 16 times that for a string.
    #[inline]
    pub fn deserves_image(&self, least_size: usize) -> bool {
        let (len, mut head) = (self.item.len(), [0; Head::MAX_LEN]);
        len / STRING_FACTOR >= least_size
            || len >= least_size
                && self.item.read_prefix(&mut head).is_ok_and(|head| string_head(head).is_none())
    }
}

impl Cache<'_> {
    /// The image of the value that a glance at `key` has found.
    #[inline]
    pub fn image(&self, key: &[u8], large: &Large, set: &mut ImageSet) -> Result<Imaged> {
        let stamp = large.item.stamp();
        match self.scope_to_read().filter(|_| large.witness.holds()) {
            Some(scope) => {
                find(self.store, self.store.table(self.clock)?, scope, key, [stamp, 0], set)
            }
            None => Ok(Imaged::None),
        }
    }
}

impl Store {
    /// The image of something other than a cache entry. A new `version` replaces the old image.
    pub(crate) fn image_of(
        &self,
        subject: &[u8],
        version: Version,
        set: &mut ImageSet,
    ) -> Result<Imaged> {
        // No release hashes to this.
        find(self, self.table(Clock::default())?, u64::MAX, subject, version, set)
    }
}

fn find(
    store: &Store,
    table: Table,
    scope: u64,
    subject: &[u8],
    version: Version,
    set: &mut ImageSet,
) -> Result<Imaged> {
    let region = table.member.region;
    let key = Key::new(region, Space::Image, scope ^ set.abi(), subject);
    let identity = key.fingerprint(version);
    let familiar = set.recall(identity, version);
    let mut pin = match familiar {
        Some(familiar) if set.holds(familiar) => return Ok(Imaged::Ready(familiar.address)),
        Some(familiar) => pin_on(table, familiar.segment)?,
        None => None,
    };
    loop {
        let locate = |seen: Seen| {
            let label = Label::of(seen.item)?;
            // An outdated image must grow cold.
            (label.version == version).then(|| seen.note_use());
            Ok((label, seen.item.segment()?.id, seen.item.stamp()))
        };
        let Some((label, segment, stamp)) =
            table.read(&key, locate)?.filter(|(label, ..)| label.version == version)
        else {
            let is_wanted = subject.len() <= MAX_SUBJECT_LEN
                && set.has_room(region, 0)
                && region.interest.note(identity);
            let order = || Imaged::Wanted(ImageOrder::new(store, &key, version));
            return Ok(if is_wanted { order() } else { Imaged::None });
        };
        match pin.take() {
            _ if !set.has_room(region, label.len) => return Ok(Imaged::None),
            Some(pin) if pin.segment() == segment => {
                let projection = match familiar.and_then(|familiar| familiar.projection(stamp)) {
                    None => pin.project(stamp, label.address, label.len, set.absorbs_writes)?,
                    projection => projection,
                };
                return Ok(projection.map_or(Imaged::None, |projection| {
                    set.hold(identity, (label, stamp), pin, projection);
                    if set.is_due_to_check_budget() {
                        Table { timeout: &order::PATIENCE, ..table }.make_room_for_image(0);
                    }
                    Imaged::Ready(label.address)
                }));
            }
            _ => pin = pin_on(table, segment)?,
        }
        if pin.is_none() {
            return Ok(Imaged::None);
        }
    }
}

/// A read never waits for memory, so with no pin to be had it copies instead.
#[inline(always)]
fn pin_on(table: Table, segment: PageId) -> Checked<Option<Pin>> {
    let mut pin = match Pin::lasting(table.member) {
        Ok(Some(pin)) => pin,
        Ok(None) | Err(Setback::NeedsPages(_)) => return Ok(None),
        Err(Setback::Damaged) => return Err(Damaged),
    };
    pin.move_to(segment);
    Ok(Some(pin))
}
