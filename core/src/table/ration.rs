//! Sessions and named locks: small kept items, which share segments as cache entries do.

use super::{Draft, Editor, Found, Item, NEVER, Space, Spaces, Table};
use crate::Result;
use crate::memory::{PAGE_SIZE, Queue, Shard, Step};
use crate::os::clock;

/// With more locks than this in a shard, it is worth asking whether their holders live.
const MANY_LOCKS: u32 = 64;

/// What a look under the lock led to.
enum Turn {
    Put,
    Unwanted,
    OverQuota,
    Unfilled,
}

fn pages_of(bytes: u64) -> usize {
    bytes.div_ceil(PAGE_SIZE as u64) as usize
}

/// What the items would take once compacted. Their bytes alone would leave out the unused ends of
/// pages, and the garbage may be the cache's, so either figure can only be too low.
fn rationed_pages(shard: &Shard) -> usize {
    let taken = shard.log.queue(Queue::Sessions).pages.get() as usize;
    pages_of(shard.session_bytes.get())
        .max(taken.saturating_sub(pages_of(shard.log.garbage_bytes.get()) + 1))
}

impl Editor<'_> {
    /// Whether the shard's sessions would need another page. Few writes do, which spares the rest
    /// from adding up every shard.
    fn added_pages(self, old: Option<Found>, draft: &Draft) -> usize {
        if !Spaces::RATIONED.contains(draft.key.space as usize) {
            return 0;
        }
        let bytes = self.index.shard.session_bytes.get();
        let added = draft.len().saturating_sub(old.map_or(0, |old| old.item.len()));
        pages_of(bytes.saturating_add(added as u64)) - pages_of(bytes)
    }

    fn drain_sessions(self, now_ms: u64) -> Step<()> {
        let has_many_locks = self.index.shard.items[Space::Lock as usize].get() > MANY_LOCKS;
        for segment in self.log().segments(Queue::Sessions) {
            let (segment, mut due_ms) = (segment?, NEVER);
            if has_many_locks || segment.due_ms() <= now_ms {
                self.sift(segment, now_ms, false, |_, item| {
                    due_ms = due_ms.min(item.due_ms());
                    Ok(())
                })?;
                self.log().reset_due(segment, due_ms);
            }
        }
        Ok(())
    }
}

impl<'r> Table<'r> {
    /// The pages that count against the share of sessions and locks.
    pub fn session_pages(self) -> usize {
        self.member.region.shards().iter().map(rationed_pages).sum()
    }

    /// Publishes `draft` if `is_wanted`, which is asked under the lock, perhaps several times.
    /// Beyond the quota it fails and changes nothing; an item that does not grow is never beyond it.
    pub fn put_rationed(
        self,
        draft: &Draft,
        mut is_wanted: impl FnMut(Editor<'r>, Option<Found<'r>>) -> Step<bool>,
    ) -> Result<bool> {
        let (mut filled, mut has_drained) = (None, false);
        loop {
            let turn = self.edit(&draft.key, |editor| {
                let old = editor.find(&draft.key)?;
                if !is_wanted(editor, old)? {
                    return Ok(Turn::Unwanted);
                }
                let added = editor.added_pages(old, draft);
                if added > 0 && added > self.room_for_sessions() {
                    return Ok(Turn::OverQuota);
                }
                if filled.is_none() && draft.is_large(self.member.region) {
                    return Ok(Turn::Unfilled);
                }
                editor.put(old, draft, filled.as_mut(), clock::now_ms()).map(|_| Turn::Put)
            })?;
            match turn {
                Turn::Put => return Ok(true),
                Turn::Unwanted => return Ok(false),
                Turn::Unfilled => filled = Some(self.reserve_and_fill(*draft)?),
                Turn::OverQuota if has_drained => return Err(self.sessions_do_not_fit(draft.len())),
                Turn::OverQuota => {
                    self.drain_kept()?;
                    has_drained = true;
                }
            }
        }
    }

    /// Removes expired sessions and locks.
    pub(super) fn drain_sessions(self) -> Result<()> {
        let now_ms = clock::now_ms();
        for (number, shard) in self.member.region.shards().iter().enumerate() {
            if shard.session_bytes.get() > 0 {
                self.edit_shard(number as u32, |editor| editor.drain_sessions(now_ms))?;
            }
        }
        Ok(())
    }

    /// Copies the living items of `spaces` that one shard holds at one moment.
    pub fn each_in_shard(
        self,
        number: u32,
        spaces: &[Space],
        mut copy: impl FnMut(Space, Item<'r>) -> Step<()>,
    ) -> Result<()> {
        self.edit_shard(number, |editor| {
            let items = &editor.index.shard.items;
            if spaces.iter().all(|&space| items[space as usize].get() == 0) {
                return Ok(());
            }
            editor.log().segments(Queue::Sessions).try_for_each(|segment| {
                editor.sift(segment?, clock::now_ms(), true, |editor, item| {
                    match spaces.iter().find(|&&space| item.is_in(space)) {
                        Some(&space) if editor.find_item(item)?.is_some() => copy(space, item),
                        _ => Ok(()),
                    }
                })
            })
        })
    }
}
