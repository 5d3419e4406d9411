//! Finding a slot for a new key, and growing the index one bucket at a time (linear hashing).

use super::bucket::{BUCKET_BITS, BUCKETS_PER_PAGE, Bucket, SLOTS, Slot};
use super::editor::Editor;
use crate::memory::{Chain, Checked, Damaged, Holder, PAGE_SIZE, PageId, Setback, Step, Urgency};
use crate::os::Word64;

/// Entries per ten buckets above which the index grows. Higher saves memory; lower shortens
/// chains and leaves more slots for ghosts.
const ENTRIES_PER_TEN_BUCKETS: u64 = 42;

impl<'r> Editor<'r> {
    /// An empty slot or the oldest ghost's, and whether the key was recently evicted on probation.
    #[inline(never)]
    pub(super) fn free_slot(self, hash: u64) -> Step<(&'r Word64, bool)> {
        if self.index.shape().buckets() == 0 {
            self.add_index_page(0)?;
            self.reshape(BUCKETS_PER_PAGE);
            // Later than any stamp of a store that this one replaced within the second.
            self.next_stamp(self.index.region.header().started_at_ms.get().wrapping_add(1));
        }
        let shard = self.index.shard;
        let home = self.index.home(self.index.shape(), hash)?.ok_or(Damaged)?;
        let (clock, mut last) = (shard.ghost_clock.get(), home);
        let (mut choice, mut choice_age) = (None, 0);
        for bucket in home.chain(self.index.region) {
            last = bucket?;
            // An earlier bucket is quicker to read, so its ghosts give way before later room is used.
            let settled = choice.is_some();
            for word in &last.slots {
                let slot = Slot(word.get());
                if slot.is_ghost_of(hash) {
                    return Ok((word, slot.age(clock) <= u64::from(shard.entries.get())));
                }
                if !settled && !slot.is_live() && (choice.is_none() || slot.age(clock) > choice_age)
                {
                    (choice, choice_age) = (Some(word), slot.age(clock));
                }
            }
        }
        if let Some(word) = choice {
            return Ok((word, false));
        }
        self.stock_spare_buckets(1)?;
        Ok((&self.add_overflow(last)?.slots[0], false))
    }

    #[inline(always)]
    pub(super) fn grow_if_crowded(self) -> Checked<()> {
        let buckets = self.index.shape().buckets();
        if u64::from(self.index.shard.entries.get()) * 10
            <= u64::from(buckets) * ENTRIES_PER_TEN_BUCKETS
        {
            return Ok(());
        }
        match self.split(buckets) {
            Err(Setback::Damaged) => Err(Damaged),
            // Short of pages, the split is left to a later write.
            _ => Ok(()),
        }
    }

    /// Adds bucket `new`. Readers find every key throughout: a slot is copied, then the shape
    /// changes, and only then is the original cleared.
    #[inline(never)]
    fn split(self, new: u32) -> Step<()> {
        let region = self.index.region;
        if new >= 1 << BUCKET_BITS
            || (new / BUCKETS_PER_PAGE) as usize >= region.geometry.directory_len
        {
            return Ok(());
        }
        let source = self.index.bucket(new - (1 << new.max(1).ilog2()).min(new))?;
        self.stock_spare_buckets(source.chain(region).count() as u32 - 1)?;
        self.add_index_page(new / BUCKETS_PER_PAGE)?;
        let grown = self.index.shape().with_buckets(new + 1);
        let moves = |slot: Slot| slot.0 != 0 && grown.bucket_of(slot.hash()) == new;

        let (mut target, mut filled) = (self.index.bucket(new)?, 0);
        target.empty();
        for bucket in source.chain(region) {
            for slot in
                bucket?.slots.iter().map(|word| Slot(word.get())).filter(|&slot| moves(slot))
            {
                if filled == SLOTS {
                    (target, filled) = (self.add_overflow(target)?, 0);
                }
                target.slots[filled].set(slot.0);
                filled += 1;
            }
        }
        self.reshape(new + 1);
        for bucket in source.chain(region) {
            bucket?
                .slots
                .iter()
                .filter(|word| moves(Slot(word.get())))
                .for_each(|word| word.set(0));
        }
        let shortened = self.shorten(source);
        source.advance_version();
        Ok(shortened?)
    }

    /// Pulls live slots out of overflow buckets while the home bucket has room.
    fn shorten(self, home: &'r Bucket) -> Checked<()> {
        let buckets = self.index.shape().buckets();
        while let Some(next) = Bucket::linked(self.index.region, home.overflow.get())? {
            for word in next.slots.iter().filter(|word| Slot(word.get()).is_live()) {
                let vacant = home.slots.iter().filter(|word| !Slot(word.get()).is_live());
                let Some(vacancy) = vacant.min_by_key(|word| word.get() != 0) else {
                    return Ok(());
                };
                vacancy.set(word.get());
                self.reshape(buckets);
                word.set(0);
            }
            let link = home.overflow.swap(next.overflow.get());
            self.reshape(buckets);
            self.add_spare_bucket(link)?;
        }
        Ok(())
    }

    pub(super) fn reshape(self, buckets: u32) {
        self.index.shard.shape.set(self.index.shape().with_buckets(buckets).0);
    }

    fn claim_page(self, holder: Holder) -> Step<PageId> {
        let mut chain = Chain::default();
        if !self.index.region.extend(&mut chain, 1, holder, Urgency::Ordinary) {
            return Err(Setback::NeedsPages(1));
        }
        self.index.shard.index_pages.add(1);
        Ok(chain.first)
    }

    fn add_index_page(self, position: u32) -> Step<()> {
        let entry = self.index.region.directory_entry(self.index.number, position as usize)?;
        if entry.get() == 0 {
            let page = self.claim_page(Holder::Index(self.index.number))?;
            self.empty_index_page(page)?;
            entry.set(page);
        }
        Ok(())
    }

    pub(super) fn empty_index_page(self, page: PageId) -> Checked<()> {
        let buckets: &[Bucket; BUCKETS_PER_PAGE as usize] =
            self.index.region.get(page as usize * PAGE_SIZE)?;
        for bucket in buckets {
            bucket.empty();
            // Never zero, which is what a reader finds in a store that has been given up.
            bucket.version.set(bucket.version.get() % (1 << 16) + 1);
        }
        Ok(())
    }

    fn stock_spare_buckets(self, needed: u32) -> Step<()> {
        while self.index.shard.spare_buckets.get() < needed {
            let page = self.claim_page(Holder::Overflow(self.index.number))?;
            links_in(page).try_for_each(|link| self.add_spare_bucket(link))?;
        }
        Ok(())
    }

    pub(super) fn add_spare_bucket(self, link: u32) -> Checked<()> {
        let shard = self.index.shard;
        let bucket = Bucket::linked(self.index.region, link)?.ok_or(Damaged)?;
        bucket.empty();
        // Listed through the unused version word, so that a late reader finds the chain ended.
        bucket.version.set(shard.first_spare_bucket.get());
        shard.first_spare_bucket.set(link);
        shard.spare_buckets.add(1);
        Ok(())
    }

    fn add_overflow(self, last: &Bucket) -> Checked<&'r Bucket> {
        let shard = self.index.shard;
        let link = shard.first_spare_bucket.get();
        let bucket = Bucket::linked(self.index.region, link)?.ok_or(Damaged)?;
        shard.first_spare_bucket.set(bucket.version.get());
        shard.spare_buckets.subtract(1);
        last.overflow.set(link);
        Ok(bucket)
    }
}

/// The links to the buckets of an overflow page.
pub(super) fn links_in(page: PageId) -> std::ops::Range<u32> {
    page * BUCKETS_PER_PAGE..(page + 1) * BUCKETS_PER_PAGE
}
