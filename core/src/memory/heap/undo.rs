//! The undo log.
//!
//! ```text
//! page     | where the previous page's records end | record | record | …
//! record   | the old bytes, padded to 8 | kind:8 length:16 target:40 |
//! ```

use super::{Heap, IN_USE, LOOSE, page_of, start_of};
use crate::Result;
use crate::memory::{Checked, Damaged, PAGE_SIZE, PageId};
use rapidhash::RapidHashMap;
use std::sync::atomic::{Ordering, compiler_fence};

/// The log keeps these pages between changes, so that a delete or a pop needs no new one.
pub const KEPT_PAGES: usize = 4;
const WORD: usize = 8;
const SHORT: usize = 32;
/// Once a change has logged this much of a page, it logs all of it and then nothing more.
const PIECEMEAL_BYTES: u16 = 1024;
const COVERED: u16 = u16::MAX;

const BYTES: u64 = 1;
const ROOT: u64 = 2;
const ADOPTED: u64 = 3;
const RETIRED: u64 = 4;

#[derive(Default)]
pub struct Log {
    end: usize,
    /// The end of the page being written.
    limit: usize,
    pages: usize,
    /// For a long change, the bytes logged of each page.
    tally: Option<Box<RapidHashMap<PageId, u16>>>,
}

impl Log {
    #[inline(always)]
    pub fn is_started(&self) -> bool {
        self.pages != 0
    }

    #[inline(always)]
    pub fn reset(&mut self) {
        *self = Self::default();
    }
}

impl Heap<'_> {
    #[inline(always)]
    pub(super) fn log_bytes(&mut self, address: usize, len: usize) -> Result<()> {
        if !self.log.is_started() {
            self.turn_page()?;
        }
        if self.log.end + len.max(SHORT) + 2 * WORD > self.log.limit || self.log.tally.is_some() {
            return self.log_slowly(address, len);
        }
        // A copy of fixed length is a few moves. Its excess is overwritten, or lies past the end.
        if len <= SHORT
            && let Ok(old) = self.array::<SHORT>(address)
        {
            self.view.bytes_mut(self.log.end, SHORT)?.copy_from_slice(&old);
            return self.seal(BYTES, address, len);
        }
        self.append_bytes(address, len)
    }

    #[inline(always)]
    fn append_bytes(&mut self, address: usize, len: usize) -> Result<()> {
        self.view.mapping.copy(address, self.log.end, len).ok_or(Damaged)?;
        self.seal(BYTES, address, len)
    }

    #[inline(never)]
    fn log_slowly(&mut self, mut address: usize, mut len: usize) -> Result<()> {
        if let Some(tally) = &mut self.log.tally {
            let logged = tally.entry(page_of(address)).or_default();
            if *logged == COVERED {
                return Ok(());
            }
            *logged += (len.min(PAGE_SIZE) + WORD) as u16;
            if *logged > PIECEMEAL_BYTES {
                (*logged, address, len) = (COVERED, start_of(page_of(address)), PAGE_SIZE);
            }
        }
        while len > 0 {
            self.make_log_room()?;
            let piece = len.min(self.log.limit - self.log.end - WORD);
            self.append_bytes(address, piece)?;
            (address, len) = (address + piece, len - piece);
        }
        Ok(())
    }

    #[inline(always)]
    fn seal(&mut self, kind: u64, target: usize, len: usize) -> Result<()> {
        let at = self.log.end + len.next_multiple_of(WORD);
        self.put_word(at, kind << 56 | (len as u64) << 40 | target as u64)?;
        self.log.end = at + WORD;
        self.state.undo_end.set(self.log.end as u64);
        // A death must not find the change made and the record missing.
        compiler_fence(Ordering::SeqCst);
        Ok(())
    }

    #[inline(always)]
    fn put_word(&mut self, address: usize, word: u64) -> Checked<()> {
        self.view.bytes_mut(address, WORD)?.copy_from_slice(&word.to_le_bytes());
        Ok(())
    }

    /// Makes room for a record of one word.
    #[inline(always)]
    fn make_log_room(&mut self) -> Result<()> {
        if self.log.end + 2 * WORD > self.log.limit { self.turn_page() } else { Ok(()) }
    }

    fn turn_page(&mut self) -> Result<()> {
        if self.is_disposable {
            self.end_change();
        }
        let page = match self.state.log_pages.get(self.log.pages) {
            Some(kept) if self.member.region.is_single_page_of(kept.get(), LOOSE) => kept.get(),
            Some(kept) => self.claim_log_pages().map(|()| kept.get())?,
            None => self.borrow(LOOSE, self.log.pages).inspect(|&page| self.loose.push(page))?,
        };
        self.put_word(start_of(page), self.log.end as u64)?;
        (self.log.end, self.log.limit) = (start_of(page) + WORD, start_of(page + 1));
        self.log.pages += 1;
        if self.log.pages == KEPT_PAGES - 1 {
            self.log.tally = Some(Box::default());
        }
        Ok(())
    }

    #[cold]
    fn claim_log_pages(&mut self) -> Result<()> {
        for kept in &self.state.log_pages {
            if !self.member.region.is_single_page_of(kept.get(), LOOSE) {
                kept.set(self.claim(LOOSE)?);
            }
        }
        Ok(())
    }

    /// Gives up the log's own pages, between changes.
    pub(super) fn release_log_pages(&mut self) {
        for kept in &self.state.log_pages {
            self.loose.push(kept.swap(0));
        }
        self.release_loose();
    }

    #[inline]
    pub fn set_root(&mut self, index: usize, value: u64) -> Result<()> {
        let old = self.root(index);
        if old != value {
            self.make_log_room()?;
            self.put_word(self.log.end, old)?;
            self.seal(ROOT, index, WORD)?;
            self.state.words[index].set(value);
        }
        Ok(())
    }

    /// Takes a page into use. Nothing written to it from now on needs undoing.
    pub(super) fn adopt_page(&mut self) -> Result<PageId> {
        self.make_log_room()?;
        self.supply.permit(1, self.allowance)?;
        let page = self.claim(LOOSE)?;
        self.loose.push(page);
        self.seal(ADOPTED, page as usize, 0)?;
        self.member.region.hand_over(page, LOOSE, IN_USE);
        if let Some(tally) = &mut self.log.tally {
            tally.insert(page, COVERED);
        }
        Ok(page)
    }

    /// Lets a page go at the commit.
    pub(super) fn retire_page(&mut self, page: PageId) -> Result<()> {
        self.make_log_room()?;
        self.seal(RETIRED, page as usize, 0)?;
        self.loose.push(page);
        self.member.region.hand_over(page, IN_USE, LOOSE);
        Ok(())
    }

    /// Undoes what has not been committed. If this is killed too, it can start again.
    #[cold]
    pub fn roll_back(&mut self) {
        // A damaged log cannot be helped here; `verify` finds what it leaves.
        let _ = self.play_backwards();
        self.freed.clear();
        self.end_change();
    }

    fn play_backwards(&mut self) -> Checked<()> {
        let (region, mut end) = (self.member.region, self.state.undo_end.get() as usize);
        let mut pages_left = region.geometry.page_count;
        while end != 0 {
            let at = end.checked_sub(WORD).ok_or(Damaged)?;
            let last = u64::from_le_bytes(self.array(at)?);
            if at.is_multiple_of(PAGE_SIZE) {
                pages_left = pages_left.checked_sub(1).ok_or(Damaged)?;
                end = last as usize;
                continue;
            }
            let (len, target) = ((last >> 40) as u16 as usize, (last % (1 << 40)) as usize);
            end = at.checked_sub(len.next_multiple_of(WORD)).ok_or(Damaged)?;
            let is_ours = |page| [IN_USE, LOOSE].map(Some).contains(&region.holder(page));
            match last >> 56 {
                _ if page_of(end) != page_of(at) || !is_ours(page_of(at)) => return Err(Damaged),
                BYTES if is_ours(page_of(target)) => {
                    self.view.mapping.copy(end, target, len).ok_or(Damaged)?;
                }
                ROOT => {
                    let old = u64::from_le_bytes(self.array(end)?);
                    self.state.words.get(target).ok_or(Damaged)?.set(old);
                }
                ADOPTED => region.hand_over(target as PageId, IN_USE, LOOSE),
                RETIRED => region.hand_over(target as PageId, LOOSE, IN_USE),
                _ => return Err(Damaged),
            }
        }
        Ok(())
    }
}
