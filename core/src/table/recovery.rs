//! Rebuilding a shard from the truth: its pages, its slots and the items they name.
//!
//! The same walk follows a death, damage, and `verify`. It may itself be killed at any point, and
//! is then run again.

use super::bucket::{BUCKET_BITS, BUCKETS_PER_PAGE, Bucket, Slot};
use super::editor::Editor;
use super::growth::links_in;
use super::{Item, Key, Space, Table};
use crate::Result;
use crate::memory::{Checked, Damaged, Holder, PAGE_SIZE, PageId, SPACES, Segment, Tally};
use rapidhash::{RapidHashMap, RapidHashSet};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scrutiny {
    /// Enough after a death, which leaves published items whole.
    Quick,
    /// Also checks each key against its hash, and that each segment can be walked.
    Thorough,
}

/// What the walk of one shard's index found.
#[derive(Default)]
struct Census {
    segments: RapidHashMap<PageId, Tally>,
    unlinked_buckets: RapidHashSet<u32>,
    /// Under thorough scrutiny, the items met by walking segments. Eviction can free no others.
    walkable: Option<RapidHashSet<usize>>,
    items: [u32; SPACES],
    image_bytes: u64,
    session_bytes: u64,
    problems: Vec<&'static str>,
}

impl Census {
    fn expect(&mut self, holds: bool, problem: &'static str) {
        if !holds && !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}

impl<'r> Editor<'r> {
    #[cold]
    pub(super) fn recover(self, scrutiny: Scrutiny) {
        let shard = self.index.shard;
        shard.recoveries.add(1);
        let failed = self.rebuild(scrutiny).is_err();

        shard.suspect.set(failed.into());
    }

    /// Returns what had been wrong.
    fn rebuild(self, scrutiny: Scrutiny) -> Checked<Vec<&'static str>> {
        let (region, number, shard) = (self.index.region, self.index.number, self.index.shard);
        let (mut log_pages, mut index_pages, mut census) =
            (Vec::new(), RapidHashSet::default(), Census::default());
        if scrutiny == Scrutiny::Thorough {
            region.restore_committed();
        }
        region.survey(|page, holder| match holder {
            Some(Holder::Log(holder)) if holder == number => log_pages.push(page),
            Some(Holder::Index(holder)) if holder == number => index_pages.extend([page]),
            Some(Holder::Overflow(holder)) if holder == number => {
                census.unlinked_buckets.extend(links_in(page))
            }
            _ => {}
        });
        let overflow_pages = census.unlinked_buckets.len() as u32 / BUCKETS_PER_PAGE;
        census.walkable = (scrutiny == Scrutiny::Thorough).then(|| self.walk_segments(&log_pages));

        let listed_pages = self.check_directory(&mut index_pages, &mut census)?;
        for bucket in 0..self.index.shape().buckets() {
            self.fetch_ahead(bucket, self.index.shape().buckets())?;
            self.check_chain(bucket, &mut census)?;
        }
        // Processes may still have shortcuts into buckets that are no longer counted.
        for bucket in self.index.shape().buckets()..listed_pages * BUCKETS_PER_PAGE {
            self.index.bucket(bucket)?.empty();
        }
        index_pages.iter().try_for_each(|&page| self.empty_index_page(page))?;
        // Only now that every version has advanced may anything be freed.
        self.reshape(self.index.shape().buckets());
        census.expect(index_pages.is_empty(), "index pages had leaked");

        region.release(index_pages.into_iter());
        shard.index_pages.set(listed_pages + overflow_pages);

        let spare = std::mem::take(&mut census.unlinked_buckets);
        census.expect(
            shard.spare_buckets.get() as usize == spare.len(),
            "overflow buckets had leaked",
        );
        shard.first_spare_bucket.set(0);
        shard.spare_buckets.set(0);
        spare.into_iter().try_for_each(|link| self.add_spare_bucket(link))?;

        let (entries, image_bytes) = (census.items.iter().sum(), census.image_bytes);
        let mut was_counted = shard.entries.swap(entries) == entries;
        was_counted &= shard.image_bytes.swap(image_bytes) == image_bytes;
        was_counted &= shard.session_bytes.swap(census.session_bytes) == census.session_bytes;
        for (word, count) in shard.items.iter().zip(census.items) {
            was_counted &= word.swap(count) == count;
        }
        census.expect(was_counted, "entries were miscounted");
        let log_was_right = self.log().rebuild(log_pages, std::mem::take(&mut census.segments))?;
        census.expect(log_was_right, "the log's pages or bytes were miscounted");
        Ok(census.problems)
    }

    /// The published items of the segments that can be walked to their end, within their own pages.
    fn walk_segments(self, log_pages: &[PageId]) -> RapidHashSet<usize> {
        let region = self.index.region;
        let walk = |&page: &PageId| -> Checked<Vec<usize>> {
            let (segment, mut addresses) =
                (Segment::holding(region, page as usize * PAGE_SIZE)?, Vec::new());
            if segment.id != page {
                return Err(Damaged);
            }
            let (chain, mut records) = (segment.whole_chain(region)?, segment.records());
            let ends_in_chain = |item: Item| -> Checked<bool> {
                let (mut end, len) = item.body()?;
                end.skip(region, len).map(|()| chain.contains(&end.page()))
            };
            while let Some(address) = records.peek(region)? {
                if !chain.contains(&((address / PAGE_SIZE) as PageId)) {
                    return Err(Damaged);
                }
                let item = Item::at(region, address)?;
                records.pass(region, item.len())?;
                let is_sound = !item.is_unpublished() && ends_in_chain(item).unwrap_or(false);
                addresses.extend(is_sound.then_some(address));
            }
            Ok(addresses)
        };
        log_pages.iter().flat_map(walk).flatten().collect()
    }

    /// Takes the listed pages out of `held`, and returns their number. An index that lacks a page
    /// is dropped whole.
    fn check_directory(self, held: &mut RapidHashSet<PageId>, census: &mut Census) -> Checked<u32> {
        let (region, shape) = (self.index.region, self.index.shape());
        let mut listed = 0;
        for position in 0..region.geometry.directory_len {
            let entry = region.directory_entry(self.index.number, position)?;
            if listed as usize == position && held.remove(&entry.get()) {
                listed += 1;
            } else if entry.get() != 0 {
                entry.set(0);
            }
        }
        let whole = shape.buckets() == 0
            || (BUCKETS_PER_PAGE..=listed * BUCKETS_PER_PAGE).contains(&shape.buckets());
        census.expect(whole, "the index lacked pages");
        self.reshape(if whole { shape.buckets() } else { 0 });
        if !whole {
            for position in 0..std::mem::take(&mut listed) {
                held.insert(region.directory_entry(self.index.number, position as usize)?.swap(0));
            }
        }
        Ok(listed)
    }

    fn check_chain(self, number: u32, census: &mut Census) -> Checked<()> {
        let (region, shape, home) =
            (self.index.region, self.index.shape(), self.index.bucket(number)?);
        let mut next = Some(home);
        while let Some(bucket) = next {
            let slots = bucket.slots.iter().map(|word| (word, Slot(word.get())));
            for (word, slot) in slots.filter(|(_, slot)| slot.is_live()) {
                // A split that was cut short leaves copies of slots that are in their place too.
                let is_first_copy = |&item: &Item| {
                    self.find_item(item).is_ok_and(|found| {
                        found.is_some_and(|found| std::ptr::eq(found.word, word))
                    })
                };
                let Some(item) = self.sound_item(slot, census).ok().filter(is_first_copy) else {
                    census.expect(false, "a slot named no sound item");
                    self.reshape(shape.buckets());
                    word.set(0);
                    continue;
                };
                let tally =
                    census.segments.entry(region.chain_at(item.address)?).or_insert(Tally::EMPTY);
                tally.live_bytes += item.len() as u64;
                tally.due_ms = tally.due_ms.min(item.due_ms());
                census.items[item.space_number()] += 1;
                if item.is_in(Space::Image) {
                    census.image_bytes += item.len() as u64;
                } else if item.is_rationed() {
                    census.session_bytes += item.len() as u64;
                }
            }
            let link = bucket.overflow.get();
            if link != 0 && !census.unlinked_buckets.remove(&link) {
                census.expect(false, "a bucket linked outside its shard");
                bucket.overflow.set(0);
            }
            next = Bucket::linked(region, bucket.overflow.get())?;
        }
        home.advance_version();
        Ok(())
    }

    fn sound_item(self, slot: Slot, census: &Census) -> Checked<Item<'r>> {
        let (region, ours) = (self.index.region, Some(Holder::Log(self.index.number)));
        let item = Item::at(region, slot.address())?;
        let mut sound = region.holder((item.address / PAGE_SIZE) as PageId) == ours
            && region.holder(region.chain_at(item.address)?) == ours
            && item.low_hash() == slot.hash() % (1 << BUCKET_BITS);
        if let Some(walkable) = census.walkable.as_ref().filter(|_| sound) {
            let mut bytes = Vec::new();
            item.append_key_to(&mut bytes)?;
            let key = Key::new(region, Space::Cache, item.scope(), &bytes);
            sound = walkable.contains(&item.address)
                && slot.may_hold(key.hash)
                && key.shard(region) == self.index.number;
        }
        if sound { Ok(item) } else { Err(Damaged) }
    }
}

impl Table<'_> {
    /// Checks and repairs the whole store, one shard at a time. Returns what was wrong, apart from
    /// what dead processes left, which is normal.
    pub fn verify(&self) -> Result<Vec<String>> {
        let region = self.member.region;
        let mut problems = Vec::new();
        for number in 0..region.shards().len() as u32 {
            let found =
                self.edit_shard(number, |editor| Ok(editor.rebuild(Scrutiny::Thorough)?))?;
            problems.extend(found.iter().map(|problem| format!("shard {number}: {problem}")));
        }
        self.remove_where(|item| item.is_orphan())?;

        region.reap_all();
        let unowned = region.release_abandoned(|holder| match holder {
            // One that has died just now is still marked as reserving, and is reaped in its turn.
            Some(Holder::Process(id)) => !region.is_reserving(id) && !region.is_alive(id),
            Some(Holder::Log(shard) | Holder::Index(shard) | Holder::Overflow(shard)) => {
                shard as usize >= region.shards().len()
            }
            Some(Holder::Heap(_)) => false,
            None => true,
        });
        problems.extend((unowned > 0).then(|| format!("{unowned} pages had no owner")));
        Ok(problems)
    }
}
