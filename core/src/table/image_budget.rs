//! How much of a store images may take. They can be built again, so entries come first.

use super::bucket::Slot;
use super::{Editor, Item, Space, Table};
use crate::memory::{PAGE_SIZE, Queue, Step};
use crate::os::clock;

/// Fractions of the store: while it has memory to spare, and once it has had to evict.
const SHARE_WHILE_GROWING: usize = 4;
const SHARE_WHEN_FULL: usize = 24;
/// With the replaced images that are still pinned.
const SHARE_WITH_RETIRED: usize = 4;

impl Editor<'_> {
    /// Removes the images that nobody has asked for since the last time, and others while `is_over`.
    fn sweep_images(self, is_over: impl Fn() -> bool) -> Step<()> {
        for segment in self.log().segments(Queue::Main) {
            let Some(address) = segment?.records().peek(self.index.region)? else { continue };
            let item = Item::at(self.index.region, address)?;
            match item.is_in(Space::Image).then(|| self.find_item(item)).transpose()?.flatten() {
                Some(found) if found.slot.frequency() == 0 || is_over() => self.remove(found)?,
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
        let live = || {
            let of_shards = region.shards().iter().map(|shard| shard.image_bytes.get() as usize);
            of_shards.fold(0, usize::saturating_add)
        };
        let fits = || {
            let all = region.shards().iter().map(taken).fold(len, usize::saturating_add);
            live().saturating_add(len) <= budget && all <= region.geometry.size / SHARE_WITH_RETIRED
        };
        // The budget shrinks when the store fills, and then even images in use must go.
        let is_over = || live() > budget;
        // At most once a second, so that more popular images than fit do not keep replacing each other.
        if !fits() && region.header().images_swept_at_s.swap(now_s) != now_s {
            for number in (0..)
                .zip(region.shards())
                .filter(|(_, shard)| taken(shard) > 0)
                .map(|(number, _)| number)
            {
                let _ = self.edit_shard(number, |editor| editor.sweep_images(is_over));
            }
        }
        fits()
    }
}
