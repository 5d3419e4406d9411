//! Building an image and putting it in the store.

use super::{ImageSet, Label, Version};
use crate::memory::{PAGE_SIZE, SEGMENT_HEADER_LEN};
use crate::os::clock;
use crate::table::{Body, Clock, Draft, Key, NEVER, Space, Table};
use crate::{Info, Result, Store};
use std::time::Duration;

/// Images take addresses in turn from these 16 TB, which lie far from the heap and the libraries.
const ADDRESSES: std::ops::Range<u64> = 1 << 45..3 << 44;
/// Building happens inside a read, which must not wait.
pub(super) const PATIENCE: Duration = Duration::ZERO;

/// Leave to build one image.
pub struct ImageOrder {
    store: Store,
    subject: Box<[u8]>,
    scope: u64,
    version: Version,
}

impl ImageOrder {
    pub(super) fn new(store: &Store, key: &Key, version: Version) -> Self {
        Self { store: store.clone(), subject: key.bytes.into(), scope: key.scope, version }
    }

    /// Whether an entry read just now is still the one to build from.
    pub fn is_for(&self, entry: &Info) -> bool {
        self.version == [entry.stamp, 0]
    }

    /// No larger image is accepted. It is zero once another process has built this one.
    pub fn max_len(&self) -> Result<usize> {
        let table = self.store.table(Clock::default())?;
        let is_built = self.stored(table)?.is_some_and(|label| label.version == self.version);
        Ok(if is_built { 0 } else { ImageSet::budget(table.member.region) - 1 })
    }

    /// The subject's present image, of whatever version.
    fn stored(&self, table: Table) -> Result<Option<Label>> {
        let key = Key::new(table.member.region, Space::Image, self.scope, &self.subject);
        table.read(&key, |seen| Label::of(seen.item))
    }

    /// Stores an image of `len` bytes, if there is room and no other is being stored. `build` gets
    /// its page-aligned address, and that many zeros to fill; it answers false to give up.
    pub fn fill(&self, len: usize, build: impl FnOnce(usize, &mut [u8]) -> bool) -> Result<bool> {
        let table = Table { timeout: &PATIENCE, ..self.store.table(Clock::default())? };
        let region = table.member.region;
        // Every worker wants a popular value's image at once, and each would evict for its own.
        let Some(_turn) = table.turn_to_write() else { return Ok(false) };
        let growth = len.saturating_sub(self.stored(table)?.map_or(0, |replaced| replaced.len));
        if len == 0 || len > self.max_len()? || !table.make_room_for_image(growth) {
            return Ok(false);
        }
        // A page is left between images, so that running off the end of one faults.
        let span = (len + PAGE_SIZE).next_multiple_of(PAGE_SIZE) as u64;
        let turn = region.header().image_addresses_used.update(|used| used.wrapping_add(span));
        let offset =
            turn.wrapping_add(region.header().seed.get()) % (ADDRESSES.end - ADDRESSES.start);
        let label = Label {
            version: self.version,
            address: (ADDRESSES.start + offset) as usize & !(PAGE_SIZE - 1),
            len,
        };
        let mut image = vec![0; len];
        if !build(label.address, &mut image) || len > self.max_len()? {
            return Ok(false);
        }

        let key = Key::new(region, Space::Image, self.scope, &self.subject);
        let before_label =
            SEGMENT_HEADER_LEN + Draft::new(key, Body::Bytes(&[], &[]), NEVER).body_offset();
        let mut first_page = label.bytes().concat();
        first_page.resize(PAGE_SIZE - before_label, 0);
        let draft = Draft::new(key, Body::Bytes(&first_page, &image), NEVER);
        // A busy or full store is no fault: the value goes on being decoded.
        let Ok(mut filled) = table.reserve_and_fill(draft) else { return Ok(false) };
        let stored = table.edit(&key, |editor| {
            let old = editor.find(&key)?;
            if old
                .is_none_or(|old| !Label::of(old.item).is_ok_and(|old| old.version == self.version))
            {
                editor.put(old, &draft, Some(&mut filled), clock::now_ms())?;
            }
            Ok(())
        });
        Ok(stored.is_ok())
    }
}
