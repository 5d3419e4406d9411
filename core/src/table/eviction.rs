//! Emptying one segment of a shard: by expiry, by compaction, or by S3-FIFO.
//!
//! S3-FIFO (Yang et al., SOSP 2023) puts new keys in a small queue. Those used again move to the
//! main queue; the rest are evicted and leave a ghost, which sends the key straight to the main
//! queue if it returns soon. The main queue gives an item one more round per use. Here a queue is
//! a sequence of segments, so moving an item means copying it to the newest one.

use super::bucket::Slot;
use super::editor::{Editor, Found};
use super::{Item, NEVER, Space};
use crate::memory::{Checked, Cursor, Damaged, PAGE_SIZE, Queue, Segment, Setback, Step, Urgency};

const BATCH: usize = 32;
/// Expiry compacts a segment at once when it leaves this much of it garbage.
const COMPACT_AFTER_EXPIRY_PERCENT: u64 = 25;

/// How hard eviction has to push, after fruitless attempts.
#[derive(Clone, Copy)]
pub struct Pressure {
    /// Items used this often or less count as cold.
    pub cold_frequency: u8,
    /// Whether to evict a warm item for which there is no room to move.
    pub evict_stranded: bool,
}

impl<'r> Editor<'r> {
    /// Calls `decide` with each item of `segment` that is still wanted at `now_ms`, and removes
    /// the others.
    pub(super) fn sift(
        self,
        segment: Segment,
        now_ms: u64,
        will_look_up: bool,
        mut decide: impl FnMut(Self, Item<'r>) -> Step<()>,
    ) -> Step<()> {
        let (region, mut records, shape) =
            (self.index.region, segment.records(), self.index.shape());
        let (mut batch, mut is_first) = ([None; BATCH], true);
        loop {
            // Asking for a batch of buckets at once lets their loads overlap.
            let mut filled = 0;
            while let Some(address) = records.peek(region)?.filter(|_| filled < BATCH) {
                let item = Item::at(region, address)?;
                if std::mem::take(&mut is_first) && item.len() < PAGE_SIZE / 4 {
                    segment.prefetch(region);
                }
                records.pass(region, item.len())?;
                let is_due = item.due_ms() <= now_ms;
                if !item.is_unpublished() {
                    if is_due || will_look_up {
                        region
                            .mapping()
                            .prefetch(self.index.address_of(shape.bucket_of(item.low_hash()))?, 1);
                    }
                    batch[filled] = Some((item, is_due));
                    filled += 1;
                }
            }
            if filled == 0 {
                return Ok(());
            }
            for &(item, is_due) in batch[..filled].iter().flatten() {
                if !is_due && !item.is_orphan() {
                    decide(self, item)?;
                } else if let Some(found) = self.find_item(item)? {
                    self.index.shard.expirations.add(u64::from(item.is_in(Space::Cache)));
                    self.remove(found)?;
                }
            }
        }
    }

    fn live_segments(self) -> impl Iterator<Item = Checked<Segment<'r>>> + use<'r> {
        let queues = [Queue::Small, Queue::Main, Queue::Kept, Queue::Sessions];
        queues.map(|queue| self.log().segments(queue)).into_iter().flatten()
    }

    /// Removes the expired items of the segment that has been due the longest.
    pub(super) fn expire(self, now_ms: u64) -> Step<()> {
        let (mut earliest, mut due_ms, mut others_due_ms) = (None, NEVER, NEVER);
        for segment in self.live_segments() {
            let segment = segment?;
            others_due_ms = others_due_ms.min(due_ms.max(segment.due_ms()));
            if segment.due_ms() < due_ms {
                (earliest, due_ms) = (Some(segment), segment.due_ms());
            }
        }
        let swept = earliest.filter(|_| due_ms <= now_ms);
        if let Some(segment) = swept {
            due_ms = NEVER;
            self.sift(segment, now_ms, false, |_, item| {
                due_ms = due_ms.min(item.due_ms());
                Ok(())
            })?;
            self.log().reset_due(segment, due_ms);
        }
        self.index.shard.log.due_ms.set(due_ms.min(others_due_ms));
        let worth_compacting = |segment: &Segment| {
            segment.queue() != Queue::Retired
                && segment.garbage_percent() >= COMPACT_AFTER_EXPIRY_PERCENT
        };
        swept
            .filter(worth_compacting)
            .map_or(Ok(()), |segment| self.compact_segment(segment, now_ms))
    }

    /// Moves the live items out of the segment with the most garbage.
    pub(super) fn compact(self, now_ms: u64) -> Step<()> {
        let mut worst = None::<Segment>;
        for segment in self.live_segments() {
            let segment = segment?;
            if segment.garbage_bytes() > worst.map_or(0, Segment::garbage_bytes) {
                worst = Some(segment);
            }
        }
        self.compact_segment(worst.ok_or(Damaged)?, now_ms)
    }

    fn compact_segment(self, segment: Segment, now_ms: u64) -> Step<()> {
        let queue = segment.queue();
        self.empty(segment, now_ms, |editor, found| {
            editor.relocate(found, queue, found.slot.frequency())
        })
    }

    /// Evicts the cold items of the oldest segment in `queue`, and moves the rest to the main queue.
    pub(super) fn evict(self, queue: Queue, now_ms: u64, pressure: Pressure) -> Step<()> {
        let Some(segment) = self.log().segments(queue).next().transpose()? else { return Ok(()) };
        self.log().close(segment)?;
        if segment.queue() != Queue::Retired && self.log().is_pinned(segment) {
            return Ok(self.log().requeue(segment, Queue::Main)?);
        }
        self.empty(segment, now_ms, |editor, found| {
            let (frequency, kept) = (found.slot.frequency(), found.item.is_kept());
            if kept || frequency > pressure.cold_frequency {
                let next = if queue == Queue::Small { 0 } else { frequency.saturating_sub(1) };
                match editor.relocate(found, Queue::Main, next) {
                    Err(Setback::NeedsPages(_)) if pressure.evict_stranded && !kept => {}
                    Err(Setback::NeedsPages(pages)) if pressure.evict_stranded => {
                        editor.log().requeue(segment, Queue::Main)?;
                        return Err(Setback::NeedsPages(pages));
                    }
                    outcome => return outcome,
                }
            }
            let shard = editor.index.shard;
            shard.evictions.add(u64::from(found.item.is_in(Space::Cache)));
            shard.ghost_clock.add(u64::from(queue == Queue::Small));
            let ghost = Slot::ghost(found.slot.hash(), shard.ghost_clock.get());
            Ok(editor.remove_leaving(found, if queue == Queue::Small { ghost } else { Slot(0) })?)
        })
    }

    fn empty(
        self,
        segment: Segment,
        now_ms: u64,
        mut dispose: impl FnMut(Self, Found<'r>) -> Step<()>,
    ) -> Step<()> {
        let sequence = segment.sequence();
        self.log().close(segment)?;
        self.sift(segment, now_ms, true, |editor, item| {
            editor.find_item(item)?.map_or(Ok(()), |found| dispose(editor, found))
        })?;
        let requeued = segment.sequence() != sequence;
        if requeued || segment.queue() == Queue::Retired { Ok(()) } else { Err(Setback::Damaged) }
    }

    fn relocate(self, found: Found<'r>, queue: Queue, frequency: u8) -> Step<()> {
        let (region, item) = (self.index.region, found.item);
        if item.len() > region.geometry.largest_shared_record() || item.is_in(Space::Image) {
            found.word.set(Slot::live(found.slot.hash(), frequency, item.address).0);
            return Ok(self.log().requeue(item.segment()?, queue)?);
        }
        let place = self.log().place(queue, item.len(), Urgency::Move)?;
        Cursor::at(item.address).copy_to(region, place.start, item.len())?;
        self.log().commit(place, item.due_ms())?;
        found.word.set(Slot::live(found.slot.hash(), frequency, place.start.address()).0);
        Ok(self.let_go(found)?)
    }
}
