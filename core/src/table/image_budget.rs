//! How much of a store images may take. They can be built again, so entries come first.

use super::bucket::Slot;
use super::{Editor, Item, Space, Table};
use crate::memory::{PAGE_SIZE, Queue, Step};
use crate::os::clock;

/// Fractions of the store: while it has memory to spare, and once it has had to evict.
const SHARE_WHILE_GROWING: usize = 4;
const SHARE_WHEN_FULL: usize = 8;

impl Editor<'_> {
    /// Removes the images that nobody has asked for since the last time.
    fn sweep_images(self) -> Step<()> {
        for segment in self.log().segments(Queue::Main) {
            let Some(address) = segment?.records().peek(self.index.region)? else { continue };
            let item = Item::at(self.index.region, address)?;
            match item.is_in(Space::Image).then(|| self.find_item(item)).transpose()?.flatten() {
                Some(found) if found.slot.frequency() == 0 => self.remove(found)?,
                Some(found) => found.word.set(Slot::live(found.slot.hash(), 0, address).0),
                None => {}
            }
        }
        Ok(self.log().free_retired()?)
    }
}

impl Table<'_> {
    /// Whether an image of `len` bytes is within the budget, dropping unused ones if it is not.
    /// Retired segments count too, which bounds what all processes' pins can hold.
    pub fn make_room_for_image(&self, len: usize) -> bool {
        let (region, now_s) = (self.member.region, clock::now_s());
        let budget = region.geometry.size
            / if region.can_grow() { SHARE_WHILE_GROWING } else { SHARE_WHEN_FULL };
        let taken = |shard: &crate::memory::Shard| {
            let retired = shard.log.queue(Queue::Retired).pages.get() as usize * PAGE_SIZE;
            retired.saturating_add(shard.image_bytes.get() as usize)
        };
        let fits = || region.shards().iter().map(taken).fold(len, usize::saturating_add) <= budget;
        // At most once a second, so that more popular images than fit do not keep replacing each other.
        if !fits() && region.header().images_swept_at_s.swap(now_s) != now_s {
            for number in (0..)
                .zip(region.shards())
                .filter(|(_, shard)| taken(shard) > 0)
                .map(|(number, _)| number)
            {
                let _ = self.edit_shard(number, Editor::sweep_images);
            }
        }
        fits()
    }
}
