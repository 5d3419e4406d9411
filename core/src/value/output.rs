//! The writer's buffer. Unlike a `Vec`'s, its spare room is initialised, so a value is written with one bounds check.

use std::ops::{Deref, DerefMut};

#[derive(Debug)]
pub(super) struct Output {
    room: Vec<u8>,
    len: usize,
}

impl Output {
    pub const fn new() -> Self {
        Self { room: Vec::new(), len: 0 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn capacity(&self) -> usize {
        self.room.len()
    }

    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Lets `write` use the next `N` bytes, and keeps the first `len` of them.
    #[inline(always)]
    pub fn append<const N: usize>(&mut self, len: usize, write: impl FnOnce(&mut [u8; N])) {
        let start = self.len;
        let room = match self.room.get_mut(start..start + N).and_then(<[u8]>::first_chunk_mut) {
            Some(room) => room,
            None => self.grow(N).first_chunk_mut().expect("it has just grown"),
        };
        write(room);
        self.len = start + len;
    }

    #[inline(always)]
    pub fn push(&mut self, byte: u8) {
        self.append(1, |room| *room = [byte]);
    }

    #[inline]
    pub fn extend_from_slice(&mut self, bytes: &[u8]) {
        let end = self.len + bytes.len();
        if end > self.room.len() {
            self.grow(bytes.len());
        }
        self.room[self.len..end].copy_from_slice(bytes);
        self.len = end;
    }

    /// Returns the spare room. The `Vec` doubles, but only a little more than is needed is zeroed each time.
    #[cold]
    fn grow(&mut self, needed: usize) -> &mut [u8] {
        self.room.resize(self.len + needed + self.len.clamp(256, 4096), 0);
        &mut self.room[self.len..]
    }
}

impl Deref for Output {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.room[..self.len]
    }
}

impl DerefMut for Output {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.room[..self.len]
    }
}

/// The most bytes that [`copy_short`] takes.
pub(super) const SHORT: usize = 32;

/// Copies with two overlapping moves, which beats a call to `memcpy`.
#[inline(always)]
pub(super) fn copy_short(bytes: &[u8], room: &mut [u8; SHORT]) {
    #[inline(always)]
    fn ends<const WIDTH: usize>(bytes: &[u8], room: &mut [u8]) {
        let last = bytes.len() - WIDTH;
        room[..WIDTH].copy_from_slice(&bytes[..WIDTH]);
        room[last..][..WIDTH].copy_from_slice(&bytes[last..]);
    }
    match bytes.len() {
        8..=16 => ends::<8>(bytes, room),
        4..8 => ends::<4>(bytes, room),
        17.. => ends::<16>(bytes, room),
        2..4 => ends::<2>(bytes, room),
        1 => room[0] = bytes[0],
        0 => {}
    }
}
