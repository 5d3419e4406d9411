//! Bytes in the heap: inside a tree's entry, or in a *blob* of blocks of their own.
//!
//! A blob longer than one chunk is a directory of chunks, and that directory is a blob again.

use crate::Result;
use crate::memory::heap::{Block, Heap, View, address_of, capacity_for, expect};
use crate::memory::{Checked, Damaged};
use std::borrow::Cow;
use std::cmp::Ordering;

/// Half a page, so that a last chunk wastes little.
const CHUNK: usize = 2016;
const LINK: usize = size_of::<Block>();
const LONGEST: usize = 1 << 30;

/// `1 | length:31 | block:32` for a blob, or else `length:24 | address:40`. It is one word, since
/// copying a struct of narrow fields that were just written stalls the processor.
#[derive(Clone, Copy)]
pub struct Stored(u64);

const IS_BLOB: u64 = 1 << 63;

impl Stored {
    #[inline(always)]
    pub fn inline(address: usize, len: usize) -> Self {
        Self((len as u64) << 40 | address as u64)
    }

    fn blob(block: Block, len: usize) -> Self {
        Self(IS_BLOB | (len as u64) << 32 | u64::from(block))
    }

    #[inline(always)]
    pub fn is_blob(self) -> bool {
        self.0 & IS_BLOB != 0
    }

    #[inline(always)]
    fn address(self) -> usize {
        if self.is_blob() { address_of(self.block()) } else { (self.0 % (1 << 40)) as usize }
    }

    /// The inverse of [`Self::reference`].
    #[inline]
    pub fn from_reference(view: &View, bytes: &[u8]) -> Checked<Self> {
        let word = u64::from_le_bytes(bytes.try_into().map_err(|_| Damaged)?);
        let len = (word >> 32) as usize;
        (1..view.size().min(LONGEST))
            .contains(&len)
            .then(|| Self::blob(word as Block, len))
            .ok_or(Damaged)
    }

    pub fn reference(self) -> [u8; 8] {
        (self.0 & !IS_BLOB).to_le_bytes()
    }

    fn block(self) -> Block {
        self.0 as Block
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (if self.is_blob() { (self.0 & !IS_BLOB) >> 32 } else { self.0 >> 40 }) as usize
    }

    fn directory(self) -> Self {
        Self::blob(self.block(), self.len().div_ceil(CHUNK) * LINK)
    }

    #[inline(always)]
    fn chunk(self, view: &View, index: usize) -> Checked<Self> {
        if self.len() <= CHUNK { Ok(self) } else { self.listed_chunk(view, index) }
    }

    fn listed_chunk(self, view: &View, index: usize) -> Checked<Self> {
        let block = view.u32_at(self.directory().run(view, index * LINK)?.0)?;
        Ok(Self::blob(block, CHUNK.min(self.len() - index * CHUNK)))
    }

    /// The address of a byte, and how many are adjacent from there.
    #[inline(always)]
    fn run(self, view: &View, offset: usize) -> Checked<(usize, usize)> {
        expect(offset < self.len())?;
        let chunk = self.chunk(view, offset / CHUNK)?;
        Ok((chunk.address() + offset % CHUNK, chunk.len() - offset % CHUNK))
    }

    /// Visits the bytes of a range, a piece at a time.
    #[inline]
    pub fn pieces<'v>(
        self,
        view: &'v View,
        range: std::ops::Range<usize>,
        mut visit: impl FnMut(&'v [u8]),
    ) -> Checked<()> {
        let mut offset = range.start;
        while offset < range.end {
            let (address, adjacent) = self.run(view, offset)?;
            let piece = view.bytes(address, adjacent.min(range.end - offset))?;
            offset += piece.len();
            visit(piece);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn get<'v>(self, view: &'v View) -> Checked<Cow<'v, [u8]>> {
        if self.len() <= CHUNK {
            view.bytes(self.address(), self.len()).map(Cow::Borrowed)
        } else {
            self.gather(view).map(Cow::Owned)
        }
    }

    /// The address and the bytes of what cannot be a blob.
    #[inline(always)]
    pub fn in_place<'v>(self, view: &'v View) -> Checked<(usize, &'v [u8])> {
        expect(!self.is_blob())?;
        Ok((self.address(), view.bytes(self.address(), self.len())?))
    }

    #[inline(always)]
    pub fn prefetch(self, view: &View) {
        view.prefetch(self.address(), 1);
    }

    #[cold]
    fn gather(self, view: &View) -> Checked<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.len());
        self.pieces(view, 0..self.len(), |piece| bytes.extend_from_slice(piece))?;
        Ok(bytes)
    }

    /// `N` bytes from `offset`, with zeros for those past the end.
    pub fn read<const N: usize>(self, view: &View, offset: usize) -> Checked<[u8; N]> {
        let (mut bytes, mut filled) = ([0; N], 0);
        self.pieces(view, offset..self.len().min(offset + N), |piece| {
            bytes[filled..filled + piece.len()].copy_from_slice(piece);
            filled += piece.len();
        })?;
        Ok(bytes)
    }

    #[inline(always)]
    pub fn compare(self, view: &View, other: &[u8]) -> Checked<Ordering> {
        Ok((*self.get(view)?).cmp(other))
    }

    #[inline(always)]
    pub fn equals(self, view: &View, other: &[u8]) -> Checked<bool> {
        if self.is_blob() {
            return Ok(self.len() == other.len() && self.compare(view, other)?.is_eq());
        }
        Ok(self.in_place(view)?.1 == other)
    }

    /// Makes a blob of `bytes`, which must not be empty.
    pub fn create(heap: &mut Heap, bytes: &[u8]) -> Result<Self> {
        if bytes.len() <= CHUNK {
            let block = heap.allocate(bytes.len())?;
            heap.fill(address_of(block), bytes.len())?.copy_from_slice(bytes);
            return Ok(Self::blob(block, bytes.len()));
        }
        heap.foresee(bytes.len() / CHUNK, CHUNK)?;
        let mut links = Vec::new();
        for chunk in bytes.chunks(CHUNK) {
            links.extend(Self::create(heap, chunk)?.block().to_le_bytes());
        }
        Ok(Self::blob(Self::create(heap, &links)?.block(), bytes.len()))
    }

    /// Makes a blob of the same bytes.
    pub fn copy(self, heap: &mut Heap) -> Result<Self> {
        let bytes = self.get(heap)?.into_owned();
        Self::create(heap, &bytes)
    }

    /// Overwrites bytes that exist.
    #[inline]
    pub fn write(self, heap: &mut Heap, mut offset: usize, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let (address, adjacent) = self.run(heap, offset)?;
            let (piece, rest) = bytes.split_at(adjacent.min(bytes.len()));
            heap.write(address, piece)?;
            (offset, bytes) = (offset + piece.len(), rest);
        }
        Ok(())
    }

    /// Lengthens a blob to at least `len` bytes, with zeros.
    pub fn grow(self, heap: &mut Heap, len: usize) -> Result<Self> {
        if len <= self.len() {
            return Ok(self);
        }
        if len <= CHUNK {
            return self.grow_chunk(heap, len);
        }
        let (last, chunks) = ((self.len() - 1) / CHUNK, len.div_ceil(CHUNK));
        heap.foresee((len - self.len()).saturating_sub(CHUNK) / CHUNK, CHUNK)?;
        let len_of = |index: usize| CHUNK.min(len - index * CHUNK);
        let lengthened = self.chunk(heap, last)?.grow(heap, len_of(last))?;
        let mut links =
            smallvec::SmallVec::<[u8; 16]>::from_slice(&lengthened.block().to_le_bytes());
        for index in last + 1..chunks {
            links.extend(Self::create(heap, &[0; CHUNK][..len_of(index)])?.block().to_le_bytes());
        }
        if last == 0 {
            return Ok(Self::blob(Self::create(heap, &links)?.block(), len));
        }
        let directory = self.directory().grow(heap, chunks * LINK)?;
        directory.write(heap, last * LINK, &links)?;
        Ok(Self::blob(directory.block(), len))
    }

    fn grow_chunk(self, heap: &mut Heap, len: usize) -> Result<Self> {
        if len <= capacity_for(self.len()) {
            heap.fill(self.address() + self.len(), len - self.len())?.fill(0);
            return Ok(Self::blob(self.block(), len));
        }
        let mut bytes = [0; CHUNK];
        bytes[..self.len()].copy_from_slice(heap.bytes(self.address(), self.len())?);
        heap.free(self.block());
        Self::create(heap, &bytes[..len])
    }

    /// Adds a blob's blocks to `blocks`, each with its length.
    pub fn list_blocks(self, view: &View, blocks: &mut impl Extend<(Block, usize)>) -> Checked<()> {
        if !self.is_blob() {
            return Ok(());
        }
        for index in 0..self.len().div_ceil(CHUNK) {
            let chunk = self.chunk(view, index)?;
            blocks.extend([(chunk.block(), chunk.len())]);
        }
        if self.len() > CHUNK { self.directory().list_blocks(view, blocks) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn free(self, heap: &mut Heap) -> Checked<()> {
        if self.is_blob() { self.free_blob(heap) } else { Ok(()) }
    }

    fn free_blob(self, heap: &mut Heap) -> Checked<()> {
        let mut blocks = smallvec::SmallVec::<[_; 4]>::new();
        self.list_blocks(heap, &mut blocks)?;
        blocks.into_iter().for_each(|(block, _)| heap.free(block));
        Ok(())
    }
}
