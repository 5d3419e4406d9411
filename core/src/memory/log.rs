//! A shard's heap. Records are appended to segments, and a segment is freed when its last record
//! dies. Allocation is an addition, and the order of segments is the eviction order.

use super::segment::{LogState, SEGMENT_HEADER_LEN};
use super::{
    Chain, Checked, Cursor, Damaged, Holder, PAGE_SIZE, Queue, RECORD_HEAD_ROOM, Region,
    Reservation, Segment, Setback, Step, Urgency,
};
use crate::os::{Window, Word64};

/// The log of a shard whose lock the caller holds.
#[derive(Clone, Copy)]
pub struct Log<'r> {
    pub(super) region: &'r Region,
    pub(super) shard: u32,
    pub(super) state: &'r LogState,
}

/// Where a record is to be written. It counts only once [`Log::commit`] is called.
#[derive(Clone, Copy)]
pub struct Place<'r> {
    pub start: Cursor,
    segment: Segment<'r>,
    len: usize,
    /// The end of the open segment, unless the record has a segment of its own.
    end: Option<&'r Word64>,
}

impl<'r> Log<'r> {
    #[inline(always)]
    pub fn new(region: &'r Region, shard: u32, state: &'r LogState) -> Self {
        Self { region, shard, state }
    }

    /// Room in the page being filled, with slack after it.
    #[inline(always)]
    pub fn place_in_page(self, queue: Queue, len: usize) -> Option<Place<'r>> {
        let state = self.state.queue(queue);
        let (segment, end) =
            (Segment::new(self.region, state.open.get()).ok()?, state.end.get() as usize);
        let room = end.wrapping_neg() % PAGE_SIZE;
        let place = Place { start: Cursor::at(end), segment, len, end: Some(&state.end) };
        (len + Window::SLACK <= room && RECORD_HEAD_ROOM <= room).then_some(place)
    }

    #[inline(always)]
    pub fn place(self, queue: Queue, len: usize, urgency: Urgency) -> Step<Place<'r>> {
        self.place_in_page(queue, len)
            .map_or_else(|| self.place_on_new_pages(queue, len, urgency), Ok)
    }

    fn place_on_new_pages(self, queue: Queue, len: usize, urgency: Urgency) -> Step<Place<'r>> {
        // Enough to start afresh, since making room may well free the open segment.
        let needs_pages =
            Setback::NeedsPages((SEGMENT_HEADER_LEN + len).div_ceil(PAGE_SIZE) as u32);
        let (region, state) = (self.region, self.state.queue(queue));
        let open = Segment::new(region, state.open.get()).ok();
        let segment = match open {
            Some(open) if open.header.pages.get() < region.geometry.segment_pages => open,
            _ => {
                open.map_or(Ok(()), |full| self.close(full))?;
                let mut chain = Chain::default();
                if !region.extend(&mut chain, 1, Holder::Log(self.shard), urgency) {
                    return Err(needs_pages);
                }
                let segment = self.start_segment(chain, queue)?;
                state.open.set(segment.id);
                state.end.set((segment.id as usize * PAGE_SIZE + SEGMENT_HEADER_LEN) as u64);
                segment
            }
        };

        let end = Cursor::ending_at(state.end.get() as usize);
        let skipped = if end.room() < RECORD_HEAD_ROOM { end.room() } else { 0 };
        let missing = (skipped + len).saturating_sub(end.room_in_chain(region, skipped + len));
        if missing > 0 {
            self.lengthen(segment, missing.div_ceil(PAGE_SIZE) as u32, urgency)
                .map_err(|_| needs_pages)?;
        }
        let start = if end.room() < RECORD_HEAD_ROOM { end.next_page(region)? } else { end };
        Ok(Place { start, segment, len, end: Some(&state.end) })
    }

    /// Adds pages to a segment. Those it got stay, even if they were too few.
    pub fn lengthen(self, segment: Segment, pages: u32, urgency: Urgency) -> Step<()> {
        let mut chain = segment.chain();
        let complete = self.region.extend(&mut chain, pages, Holder::Log(self.shard), urgency);
        let added = chain.pages.wrapping_sub(segment.header.pages.get());
        segment.set_chain(chain);

        self.state.queue(segment.queue()).pages.add(added);
        if complete { Ok(()) } else { Err(Setback::NeedsPages(pages)) }
    }

    /// Takes over a filled reservation as a segment of one record.
    pub fn adopt(self, reservation: &mut Reservation, queue: Queue) -> Checked<Place<'r>> {
        let start = reservation.record();
        let (chain, len) = reservation.surrender(Holder::Log(self.shard));
        Ok(Place { start, segment: self.start_segment(chain, queue)?, len, end: None })
    }

    fn start_segment(self, chain: Chain, queue: Queue) -> Checked<Segment<'r>> {
        let segment = Segment::new(self.region, chain.first)?;

        segment.set_chain(chain);
        segment.header.used_bytes.set(0);
        segment.header.live_bytes.set(0);

        segment.header.due_ms.set(u64::MAX);
        self.link_as_newest(segment, queue)?;
        Ok(segment)
    }

    fn link_as_newest(self, segment: Segment, queue: Queue) -> Checked<()> {
        let sequence = self.region.header().segments_made.update(|made| made.wrapping_add(1));
        segment.header.sequence.set(sequence);
        segment.link(self.region, self.state, queue)
    }

    /// Counts a fully written record as live. It must be published next, or recovery follows.
    #[inline(always)]
    pub fn commit(self, place: Place, due_ms: u64) -> Checked<()> {
        let Place { start, segment, len, end } = place;
        if let Some(end) = end {
            let after = if len <= start.room() {
                start.plus(len)
            } else {
                self.end_on_later_page(start, len)?
            };
            end.set(after.address() as u64);
        }
        segment.header.used_bytes.add(len as u64);
        segment.header.live_bytes.add(len as u64);
        self.state.live_bytes.add(len as u64);
        self.note_due(segment, due_ms);
        Ok(())
    }

    #[inline(never)]
    fn end_on_later_page(self, mut start: Cursor, len: usize) -> Checked<Cursor> {
        start.skip(self.region, len).map(|()| start)
    }

    #[inline(always)]
    pub fn note_due(self, segment: Segment, due_ms: u64) {
        if due_ms < segment.due_ms() {
            segment.header.due_ms.set(due_ms);
            self.state.due_ms.set(due_ms.min(self.state.due_ms.get()));
        }
    }

    /// Records the outcome of looking through `segment` for expired records.
    pub fn reset_due(self, segment: Segment, due_ms: u64) {
        segment.header.due_ms.set(due_ms);
    }

    /// Counts a record that is no longer published as garbage.
    #[inline(always)]
    pub fn discard(self, segment: Segment, len: usize) -> Checked<()> {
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
    pub fn close(self, segment: Segment) -> Checked<()> {
        let open = &self.state.queue(segment.queue()).open;
        if open.get() == segment.id {
            open.set(0);
            if segment.header.live_bytes.get() == 0 {
                self.retire(segment)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn retire(self, segment: Segment) -> Checked<()> {
        segment.unlink(self.region, self.state)?;
        self.state.garbage_bytes.subtract(segment.garbage_bytes());
        self.state.has_retired.set(1);
        segment.link(self.region, self.state, Queue::Retired)
    }

    /// Makes a segment the newest of `queue` without copying it.
    pub fn requeue(self, segment: Segment, queue: Queue) -> Checked<()> {
        segment.unlink(self.region, self.state)?;
        self.link_as_newest(segment, queue)
    }

    pub fn is_pinned(self, segment: Segment) -> bool {
        self.region.is_pinned(segment.id)
    }

    /// Frees the retired segments that no pin names.
    #[inline(never)]
    pub fn free_retired(self) -> Checked<()> {
        self.state.has_retired.set(0);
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
    pub fn segments(self, queue: Queue) -> impl Iterator<Item = Checked<Segment<'r>>> + use<'r> {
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
