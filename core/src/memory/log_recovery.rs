//! Rebuilds a log's derived state from the page table, the pins and the published records.

use super::{Chain, Checked, Holder, Log, PageId, Queue, Segment};
use rapidhash::{RapidHashMap, RapidHashSet};

/// What the index says of one segment.
#[derive(Clone, Copy)]
pub struct Tally {
    pub live_bytes: u64,
    pub due_ms: u64,
}

impl Tally {
    pub const EMPTY: Self = Self { live_bytes: 0, due_ms: u64::MAX };
}

impl Log<'_> {
    /// Keeps the segments in `tallies` and the pinned ones, and frees the rest of `pages`, which
    /// are all that the log holds. Readers' versions must have been advanced already.
    ///
    /// Answers whether the old state had been right.
    pub fn rebuild(
        self,
        pages: Vec<PageId>,
        mut tallies: RapidHashMap<PageId, Tally>,
    ) -> Checked<bool> {
        let (region, state, holder) = (self.region, self.state, Holder::Log(self.shard));
        let mut was_right = state.pages() as usize == pages.len();
        let mut unclaimed: RapidHashSet<PageId> = pages.into_iter().collect();
        for pinned in region.live_pins(|segment| unclaimed.contains(&segment)) {
            region.page(pinned)?.maybe_pinned.set(1);
            tallies.entry(pinned).or_insert(Tally::EMPTY);
        }

        let mut segments = Vec::with_capacity(tallies.len());
        for (id, tally) in tallies {
            let mut chain = Chain { first: id, ..Chain::default() };
            for page in region.walk(id, holder).take_while(|page| unclaimed.remove(page)) {
                (chain.last, chain.pages) = (page, chain.pages + 1);
            }
            if chain.pages > 0 {
                let segment = Segment::new(region, id)?;
                was_right &= tally.live_bytes == 0
                    || segment.header.live_bytes.get() == tally.live_bytes
                        && segment.due_ms() <= tally.due_ms;
                region.page(chain.last)?.next.set(0);
                segment.set_chain(chain);
                segments.push((segment, tally));
            }
        }
        region.release(unclaimed.into_iter());

        let live_bytes = segments.iter().map(|(_, tally)| tally.live_bytes).sum();
        was_right &= state.live_bytes.get() == live_bytes;
        state.live_bytes.set(live_bytes);
        segments.sort_by_key(|(segment, _)| segment.header.sequence.get());
        self.relink(&segments)?;
        Ok(was_right)
    }

    fn relink(self, oldest_first: &[(Segment, Tally)]) -> Checked<()> {
        for queue in [Queue::Small, Queue::Main, Queue::Kept, Queue::Sessions, Queue::Retired]
            .map(|queue| self.state.queue(queue))
        {
            [&queue.oldest, &queue.newest, &queue.open, &queue.pages]
                .iter()
                .for_each(|word| word.set(0));
        }
        self.state.garbage_bytes.set(0);
        self.state.due_ms.set(u64::MAX);
        for &(segment, tally) in oldest_first {
            segment.header.live_bytes.set(tally.live_bytes);
            segment.header.due_ms.set(u64::MAX);
            self.note_due(segment, tally.due_ms);
            let queue = match segment.queue() {
                _ if tally.live_bytes == 0 => Queue::Retired,
                Queue::Retired => Queue::Main,
                queue => queue,
            };
            if queue != Queue::Retired {
                self.state.garbage_bytes.add(segment.garbage_bytes());
            }
            segment.link(self.region, self.state, queue)?;
        }
        Ok(())
    }
}
