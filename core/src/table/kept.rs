//! Kept data: what is never evicted, and so must be rationed.

use super::{Editor, Table};
use crate::memory::{PAGE_SIZE, PageId, Queue, Segment, Step, Urgency};
use crate::os::clock;
use crate::{Error, ErrorKind, Result};

/// The share of a store that volumes may take.
const KEPT_PERCENT: usize = 70;
/// The same, counting a volume beside the one that it is about to replace.
const WHILE_REPLACING_PERCENT: usize = 90;

impl Editor<'_> {
    /// Adds pages to a volume, published or retired, which the caller has pinned.
    pub fn lengthen(self, volume: PageId, pages: u32) -> Step<()> {
        self.log().lengthen(Segment::new(self.index.region, volume)?, pages, Urgency::Ordinary)
    }
}

impl Table<'_> {
    pub(super) fn kept_pages(self) -> usize {
        self.member
            .region
            .shards()
            .iter()
            .map(|shard| shard.log.queue(Queue::Kept).pages.get() as usize)
            .sum()
    }

    /// Checks that `pages` more may be kept, given that `replaced` of the kept ones will then go.
    pub fn check_quota(self, pages: u32, replaced: u32) -> Result<()> {
        let total = self.member.region.geometry.page_count as usize;
        let room = || {
            let kept = self.kept_pages();
            let lasting = (total * KEPT_PERCENT / 100 + replaced as usize).saturating_sub(kept);
            lasting.min((total * WHILE_REPLACING_PERCENT / 100).saturating_sub(kept))
        };
        if pages as usize > room() {
            self.kept_names()?;
        }
        let room = room();
        if pages as usize <= room {
            return Ok(());
        }
        let message = format!(
            "lists may take {KEPT_PERCENT}% of the store's {} bytes, which leaves {} for this write; \
             raise `size`, or drop a list",
            total * PAGE_SIZE,
            room * PAGE_SIZE
        );
        Err(Error::new(ErrorKind::Full, message))
    }

    /// The names of all volumes. Those past their time are removed instead.
    pub fn kept_names(self) -> Result<Vec<Vec<u8>>> {
        let (now_ms, mut names) = (clock::now_ms().min(self.clock.now_ms()), Vec::new());
        for number in 0..self.member.region.shards().len() as u32 {
            self.edit_shard(number, |editor| {
                editor.log().segments(Queue::Kept).try_for_each(|segment| {
                    editor.sift(segment?, now_ms, false, |_, item| {
                        let mut name = Vec::new();
                        item.append_key_to(&mut name)?;
                        names.push(name);
                        Ok(())
                    })
                })
            })?;
        }
        Ok(names)
    }
}
