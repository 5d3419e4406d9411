//! A shard's heap. Records are appended to segments, and a segment is freed when its last record
//! dies. Allocation is an addition, and the order of segments is the eviction order.

use super::segment::{LogState, SEGMENT_HEADER_LEN};
use super::{
    Chain, Checked, Cursor, Damaged, Holder, PAGE_SIZE, Queue, RECORD_HEAD_ROOM, Region,
    Reservation, Segment, Setback, Step, Urgency,
};

/// The log of a shard whose lock the caller holds.
pub struct Log<'r> {
    pub(super) region: &'r Region,
    pub(super) shard: u32,
    pub(super) state: &'r LogState,
    has_retired: bool,
}

/// Where a record is to be written. It counts only once [`Log::commit`] is called.
#[derive(Clone, Copy)]
pub struct Place<'r> {
    pub start: Cursor,
    segment: Segment<'r>,
    len: usize,
    /// Bytes left unused at the end of the previous page.
    skipped: usize,
}

impl<'r> Log<'r> {
    #[inline(always)]
    pub fn new(region: &'r Region, shard: u32, state: &'r LogState) -> Self {
        Self { region, shard, state, has_retired: false }
    }

    #[inline(always)]
    pub fn place(&mut self, queue: Queue, len: usize, urgency: Urgency) -> Step<Place<'r>> {
        if let Ok(segment) = Segment::new(self.region, self.state.queue(queue).open.get()) {
            let start = Cursor::from_bits(segment.header.end.get());
            if len.max(RECORD_HEAD_ROOM) <= start.room() {
                return Ok(Place { start, segment, len, skipped: 0 });
            }
        }
        self.place_on_new_pages(queue, len, urgency)
    }

    #[inline(never)]
    fn place_on_new_pages(
        &mut self,
        queue: Queue,
        len: usize,
        urgency: Urgency,
    ) -> Step<Place<'r>> {
        let (region, state) = (self.region, self.state.queue(queue));
        let open = Segment::new(region, state.open.get()).ok();
        let segment = match open {
            Some(open) if open.header.pages.get() < region.geometry.segment_pages => open,
            _ => {
                open.map_or(Ok(()), |full| self.close(full))?;
                let mut chain = Chain::default();
                if !region.extend(&mut chain, 1, Holder::Log(self.shard), urgency) {
                    return Err(Setback::NeedsPages(1));
                }
                let segment = self.start_segment(chain, queue)?;
                state.open.set(segment.id);
                segment
            }
        };

        let end = Cursor::from_bits(segment.header.end.get());
        let skipped = if end.room() < RECORD_HEAD_ROOM { end.room() } else { 0 };
        let missing = (skipped + len).saturating_sub(segment.header.room.get() as usize);
        if missing > 0 {
            self.lengthen(segment, missing.div_ceil(PAGE_SIZE) as u32, urgency)?;
        }
        let start = if end.room() < RECORD_HEAD_ROOM { end.next_page(region)? } else { end };
        Ok(Place { start, segment, len, skipped })
    }

    /// Adds pages to a segment. Those it got stay, even if they were too few.
    pub fn lengthen(&mut self, segment: Segment, pages: u32, urgency: Urgency) -> Step<()> {
        let mut chain = segment.chain();
        let complete = self.region.extend(&mut chain, pages, Holder::Log(self.shard), urgency);
        let added = chain.pages.wrapping_sub(segment.header.pages.get());
        segment.set_chain(chain);
        segment.header.room.add(added.wrapping_mul(PAGE_SIZE as u32));
        self.state.queue(segment.queue()).pages.add(added);
        if complete { Ok(()) } else { Err(Setback::NeedsPages(pages)) }
    }

    /// Takes over a filled reservation as a segment of one record.
    pub fn adopt(&mut self, reservation: &mut Reservation, queue: Queue) -> Checked<Place<'r>> {
        let start = reservation.record();
        let (chain, len) = reservation.surrender(Holder::Log(self.shard));
        Ok(Place { start, segment: self.start_segment(chain, queue)?, len, skipped: 0 })
    }

    fn start_segment(&self, chain: Chain, queue: Queue) -> Checked<Segment<'r>> {
        let segment = Segment::new(self.region, chain.first)?;
        let first_record = Cursor::at(chain.first as usize * PAGE_SIZE + SEGMENT_HEADER_LEN);
        segment.set_chain(chain);
        segment.header.used_bytes.set(0);
        segment.header.live_bytes.set(0);
        segment.header.end.set(first_record.bits());
        segment.header.room.set(first_record.room() as u32);
        segment.header.due_ms.set(u64::MAX);
        self.link_as_newest(segment, queue)?;
        Ok(segment)
    }

    fn link_as_newest(&self, segment: Segment, queue: Queue) -> Checked<()> {
        let sequence = self.region.header().segments_made.update(|made| made.wrapping_add(1));
        segment.header.sequence.set(sequence);
        segment.link(self.region, self.state, queue)
    }

    /// Counts a fully written record as live. It must be published next, or recovery follows.
    #[inline(always)]
    pub fn commit(&mut self, place: Place, due_ms: u64) -> Checked<()> {
        let Place { start: mut end, segment, len, skipped } = place;
        // A large record's segment is never appended to, so its end does not matter.
        if len <= self.region.geometry.largest_shared_record() {
            end.skip(self.region, len)?;
            segment.header.end.set(end.bits());
            segment.header.room.subtract((skipped + len) as u32);
        }
        segment.header.used_bytes.add(len as u64);
        segment.header.live_bytes.add(len as u64);
        self.state.live_bytes.add(len as u64);
        self.note_due(segment, due_ms);
        Ok(())
    }

    #[inline(always)]
    pub fn note_due(&self, segment: Segment, due_ms: u64) {
        if due_ms < segment.due_ms() {
            segment.header.due_ms.set(due_ms);
            self.state.due_ms.set(due_ms.min(self.state.due_ms.get()));
        }
    }

    /// Records the outcome of looking through `segment` for expired records.
    pub fn reset_due(&self, segment: Segment, due_ms: u64) {
        segment.header.due_ms.set(due_ms);
    }

    /// Counts a record that is no longer published as garbage.
    #[inline(always)]
    pub fn discard(&mut self, segment: Segment, len: usize) -> Checked<()> {
        let live = segment.header.live_bytes.get().checked_sub(len as u64).ok_or(Damaged)?;
        segment.header.live_bytes.set(live);
        self.state.live_bytes.subtract(len as u64);
        self.state.garbage_bytes.add(len as u64);
        if live == 0 && self.state.queue(segment.queue()).open.get() != segment.id {
            self.retire(segment)?;
        }
        Ok(())
    }

    /// Ends appending to `segment`, if it was open.
    pub fn close(&mut self, segment: Segment) -> Checked<()> {
        let open = &self.state.queue(segment.queue()).open;
        if open.get() == segment.id {
            open.set(0);
            if segment.header.live_bytes.get() == 0 {
                self.retire(segment)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn retire(&mut self, segment: Segment) -> Checked<()> {
        segment.unlink(self.region, self.state)?;
        self.state.garbage_bytes.subtract(segment.garbage_bytes());
        self.has_retired = true;
        segment.link(self.region, self.state, Queue::Retired)
    }

    /// Makes a segment the newest of `queue` without copying it.
    pub fn requeue(&mut self, segment: Segment, queue: Queue) -> Checked<()> {
        segment.unlink(self.region, self.state)?;
        self.link_as_newest(segment, queue)
    }

    pub fn is_pinned(&self, segment: Segment) -> bool {
        self.region.is_pinned(segment.id)
    }

    /// Whether this holder of the lock has retired a segment and not yet tried to free it.
    #[inline(always)]
    pub fn has_retired(&self) -> bool {
        self.has_retired
    }

    /// Frees the retired segments that no pin names.
    #[inline(never)]
    pub fn free_retired(&mut self) -> Checked<()> {
        self.has_retired = false;
        for segment in self.segments(Queue::Retired) {
            let segment = segment?;
            if segment.queue() != Queue::Retired || segment.header.live_bytes.get() != 0 {
                return Err(Damaged);
            }
            if !self.is_pinned(segment) {
                segment.unlink(self.region, self.state)?;
                self.region.release(self.region.walk(segment.id, Holder::Log(self.shard)));
            }
        }
        Ok(())
    }

    /// A queue's segments, oldest first. The one just yielded may be unlinked.
    pub fn segments(&self, queue: Queue) -> impl Iterator<Item = Checked<Segment<'r>>> + use<'r> {
        let (region, mut next) = (self.region, self.state.queue(queue).oldest.get());
        let mut budget = region.geometry.page_count;
        std::iter::from_fn(move || {
            let id = std::mem::take(&mut next);
            (id != 0).then(|| {
                budget = budget.checked_sub(1).ok_or(Damaged)?;
                let segment = Segment::new(region, id)?;
                next = segment.header.newer.get();
                Ok(segment)
            })
        })
    }
}
