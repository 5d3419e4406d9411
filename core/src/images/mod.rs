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

use crate::cache::Taken;
use crate::memory::{Checked, Damaged, Pin, Setback};
use crate::table::{Clock, Item, Key, Seen, Space, Table};
use crate::value::{Head, string_head};
use crate::{Buffer, Cache, Fetched, Result, Store};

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

/// An entry that is large enough for an image, and has been neither copied nor counted as read.
pub struct Large<'a> {
    table: Table<'a>,
    seen: Seen<'a>,
    scope: u64,
    stamp: u64,
}

/// The outcome of [`Cache::fetch_unless_large`].
pub enum BySize<'a, 'b> {
    /// What [`Cache::fetch`] gives.
    Small(Option<Fetched<'a, 'b>>),
    /// Ask [`Cache::image_of`] for it.
    Large(Large<'a>),
}

impl<'a> Large<'a> {
    #[inline(always)]
    fn of(
        table: Table<'a>,
        scope: u64,
        seen: Seen<'a>,
        least_size: usize,
    ) -> Checked<Option<Self>> {
        let (len, mut head) = (seen.item.len(), [0; Head::MAX_LEN]);
        let is_large = len / STRING_FACTOR >= least_size
            || len >= least_size && string_head(seen.item.read_prefix(&mut head)?).is_none();
        Ok(is_large.then(|| Self { table, seen, scope, stamp: seen.item.stamp() }))
    }
}

impl<'a> Cache<'a> {
    /// Like [`Cache::fetch`], unless the entry takes at least `least_size` bytes, or 16 times that
    /// for a string. Either way the key is looked up once.
    #[inline]
    pub fn fetch_unless_large<'b>(
        &self,
        key: &[u8],
        least_size: usize,
        buffer: &'b mut Buffer,
    ) -> Result<BySize<'a, 'b>> {
        let Some((table, located)) = self.locate_image(key)? else {
            return self.fetch(key, buffer).map(BySize::Small);
        };
        let found = table.read_live(&located, |seen| {
            if let Some(large) = Large::of(table, located.scope, seen, least_size)? {
                return Ok(Err(large));
            }
            seen.note_use();
            Taken::of(seen, buffer).map(Ok)
        })?;
        match found.transpose() {
            Err(large) => Ok(BySize::Large(large)),
            Ok(None) if self.store.is_remote() => self.fetch(key, buffer).map(BySize::Small),
            Ok(taken) => {
                table.count_read(taken.is_some());
                Ok(BySize::Small(taken.map(|taken| taken.fetched(buffer))))
            }
        }
    }

    /// The image of the large value of `key`. Only [`Imaged::Ready`] counts as a read.
    #[inline]
    pub fn image_of(&self, key: &[u8], large: &Large, set: &mut ImageSet) -> Result<Imaged> {
        let Large { table, seen, scope, stamp } = *large;
        let imaged = find(self.store, table, scope, key, [stamp, 0], set)?;
        // Any other answer leads to an ordinary read. Counting twice would favour large entries.
        if matches!(imaged, Imaged::Ready(_)) {
            seen.witness.holds().then(|| seen.note_use());
            table.count_read(true);
        }
        Ok(imaged)
    }

    /// The image of the value of `key`, if that is large, for a read that [`Cache::glance`] has
    /// counted already.
    pub fn peek_image(&self, key: &[u8], least_size: usize, set: &mut ImageSet) -> Result<Imaged> {
        let Some((table, located)) = self.locate_image(key)? else { return Ok(Imaged::None) };
        let large = |seen| Large::of(table, located.scope, seen, least_size);
        match table.read_live(&located, large)?.flatten() {
            Some(Large { scope, stamp, .. }) => {
                find(self.store, table, scope, key, [stamp, 0], set)
            }
            None => Ok(Imaged::None),
        }
    }

    /// A frame has to see the read, so there are no images within one.
    #[inline(always)]
    fn locate_image<'k>(&self, key: &'k [u8]) -> Result<Option<(Table<'a>, Key<'k>)>> {
        if self.frame.is_some() { Ok(None) } else { self.locate_to_read(key) }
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
    if let Some(address) = set.address_of(identity, version) {
        return Ok(Imaged::Ready(address));
    }
    let mut pin = None::<Pin>;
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
                let projection =
                    pin.project(stamp, label.address, label.len, set.absorbs_writes)?;
                return Ok(projection.map_or(Imaged::None, |projection| {
                    set.hold(identity, label, pin, projection);
                    if set.is_due_to_check_budget() {
                        Table { timeout: &order::PATIENCE, ..table }.make_room_for_image(0);
                    }
                    Imaged::Ready(label.address)
                }));
            }
            // A read never waits for memory, so with no pin to be had it copies instead.
            _ => match Pin::lasting(table.member) {
                Ok(Some(new)) => pin.insert(new).move_to(segment),
                Ok(None) | Err(Setback::NeedsPages(_)) => return Ok(Imaged::None),
                Err(Setback::Damaged) => return Err(Damaged.into()),
            },
        }
    }
}
