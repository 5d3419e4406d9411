//! A private copy of the heap as it was at one moment, taken while others go on writing.
//!
//! The saver takes a few pages at each turn of the lock, and marks them. A writer that is about to
//! change an unmarked page copies it for the saver first. With no room for that, the save fails.

use super::blocks::SAVED_IN;
use super::{COPY, Heap, IN_USE, ROOTS, Secrets, View, page_of, start_of};
use crate::memory::{Checked, Damaged, PAGE_SIZE, PageId, ProcessId};
use crate::os::{Mapping, Word32, clock, file, shared_struct};
use crate::{Error, Result};

/// In a copy's header: the page that it stands for, and the next copy.
const ORIGINAL: usize = 32;
const NEXT_COPY: usize = 36;
const PAGES_PER_TURN: usize = 128;
/// A save that has not advanced for this long is called off, so that others can save.
const STALLED_S: u32 = 60;

shared_struct! {
    pub struct SaveState {
        number: Word32,
        first_copy: Word32,
        copies: Word32,
        saver_seen_at_s: Word32,
        advanced_at_s: Word32,
    }
}

pub struct Image {
    mapping: Mapping,
    size: usize,
    pub roots: [u64; ROOTS],
    pub secrets: Secrets,
    number: u32,
    next_page: PageId,
    /// Pages taken under the lock, which go into the mapping afterwards: that may fault.
    taken: Vec<PageId>,
    contents: Vec<u8>,
}

impl Image {
    /// An empty image for a store of `size` bytes. It takes memory only for the pages it gets.
    pub fn new(size: usize) -> Result<Self> {
        // Where memory may not be overcommitted, only a file is charged page by page.
        let in_file = |_| {
            let file = file::anonymous()?;
            file::set_len(&file, size as u64).and_then(|()| Mapping::new(&file, size))
        };
        let mapping = Mapping::private(size)
            .or_else(in_file)
            .map_err(|cause| Error::system("make room for a copy of the structures", cause))?;
        let contents = Vec::with_capacity(PAGES_PER_TURN * PAGE_SIZE);
        Ok(Self {
            mapping,
            size,
            roots: [0; ROOTS],
            secrets: Secrets::default(),
            number: 0,
            next_page: 0,
            taken: Vec::new(),
            contents,
        })
    }

    /// Files what the last turn took. Call it with no lock held.
    pub fn absorb(&mut self) -> Checked<()> {
        for run in self.taken.chunk_by(|&page, &next| page.checked_add(1) == Some(next)) {
            self.mapping.populate(start_of(run[0]), run.len() * PAGE_SIZE);
        }
        for (page, contents) in self.taken.drain(..).zip(self.contents.chunks(PAGE_SIZE)) {
            self.mapping.write(start_of(page), contents).ok_or(Damaged)?;
        }
        self.contents.clear();
        Ok(())
    }

    pub fn view(&self) -> View<'_> {
        View { mapping: &self.mapping, size: self.size }
    }
}

impl Heap<'_> {
    #[inline(always)]
    pub fn is_saving(&self) -> bool {
        self.state.saver.get() != 0
    }

    pub(super) fn save_number(&self) -> u32 {
        self.state.save.number.get()
    }

    /// Answers false while another save is under way.
    pub fn begin_save(&mut self, image: &mut Image) -> bool {
        self.forget_dead_saver();
        if self.is_saving() {
            return false;
        }
        self.state.save.number.add(1);
        self.state.save.first_copy.set(0);
        self.state.save.copies.set(0);
        self.state.save.advanced_at_s.set(clock::now_s() as u32);
        self.state.saver.set(self.member.id.bits());
        image.number = self.save_number();
        image.roots = std::array::from_fn(|index| self.root(index));
        image.secrets = self.secrets();
        true
    }

    /// Whether the save into `image` is still on. A writer with no room for a copy calls it off.
    pub fn is_saving_into(&self, image: &Image) -> bool {
        self.is_saving() && self.save_number() == image.number
    }

    /// Takes some more pages, and answers whether those were the last.
    pub fn continue_save(&mut self, image: &mut Image) -> Checked<bool> {
        let (region, first_copy) = (self.member.region, &self.state.save.first_copy);
        self.state.save.advanced_at_s.set(clock::now_s() as u32);
        while image.taken.len() < PAGES_PER_TURN {
            let (copy, page) = (first_copy.get(), image.next_page);
            if copy != 0 {
                region.is_single_page_of(copy, COPY).then_some(()).ok_or(Damaged)?;
                image.taken.push(self.u32_at(start_of(copy) + ORIGINAL)?);
                image.contents.extend_from_slice(self.bytes(start_of(copy), PAGE_SIZE)?);
                first_copy.set(self.u32_at(start_of(copy) + NEXT_COPY)?);
                region.release([copy].into_iter());
                self.state.save.copies.subtract(1);
            } else if page < region.committed().end {
                image.next_page += 1;
                if self.is_unsaved(page) {
                    image.taken.push(page);
                    image.contents.extend_from_slice(self.bytes(start_of(page), PAGE_SIZE)?);
                    self.put_u32(start_of(page) + SAVED_IN, image.number)?;
                }
            } else {
                self.cancel_save();
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn cancel_save(&mut self) {
        self.state.saver.set(0);
        self.member.region.release_abandoned(|holder| holder == Some(COPY));
    }

    #[cold]
    pub fn forget_dead_saver(&mut self) {
        let saver = ProcessId::new(self.state.saver.get());
        let is_stalled =
            self.state.save.advanced_at_s.get().abs_diff(clock::now_s() as u32) > STALLED_S;
        if saver.is_some_and(|saver| is_stalled || !self.member.region.is_alive(saver)) {
            self.cancel_save();
        }
    }

    fn is_unsaved(&self, page: PageId) -> bool {
        self.member.region.is_single_page_of(page, IN_USE)
            && self.u32_at(start_of(page) + SAVED_IN).is_ok_and(|save| save != self.save_number())
    }

    fn put_u32(&mut self, address: usize, value: u32) -> Checked<()> {
        self.view.bytes_mut(address, 4)?.copy_from_slice(&value.to_le_bytes());
        Ok(())
    }

    /// Precedes every change to a page.
    #[inline(always)]
    pub(super) fn preserve(&mut self, address: usize) {
        if self.is_saving() && self.copy_for_saver(page_of(address)).is_err() {
            self.cancel_save();
        }
    }

    #[cold]
    fn copy_for_saver(&mut self, page: PageId) -> Result<()> {
        let (save, now_s) = (&self.state.save, clock::now_s() as u32);
        if save.saver_seen_at_s.get() != now_s {
            save.saver_seen_at_s.set(now_s);
            self.forget_dead_saver();
        }
        if !self.is_saving() || !self.is_unsaved(page) {
            return Ok(());
        }
        // Half of what is spare stays for the writers' own needs.
        let copy = self.borrow(COPY, save.copies.get() as usize * 2)?;
        save.copies.add(1);
        self.view.mapping.copy(start_of(page), start_of(copy), PAGE_SIZE).ok_or(Damaged)?;
        self.put_u32(start_of(copy) + ORIGINAL, page)?;
        self.put_u32(start_of(copy) + NEXT_COPY, save.first_copy.get())?;
        save.first_copy.set(copy);
        std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
        Ok(self.put_u32(start_of(page) + SAVED_IN, save.number.get())?)
    }
}
