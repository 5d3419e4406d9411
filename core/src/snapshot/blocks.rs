//! A stream of bytes cut into checked blocks, so that nothing damaged is ever parsed.
//!
//! ```text
//! block    256 KB, or less in the last block alone | checksum:64
//! ```
//! Each checksum also covers the one before, so a block cannot be lost, moved or added unnoticed.

use super::damaged;
use crate::{Error, Result};
use rapidhash::v3::rapidhash_v3;
use std::io::{Read, Write};

const BLOCK_LEN: usize = 256 << 10;
const CHECKSUM_LEN: usize = 8;

fn checksum(previous: u64, block: &[u8]) -> u64 {
    rapidhash_v3([previous, rapidhash_v3(block)].map(u64::to_le_bytes).as_flattened())
}

pub struct BlockWriter<'w> {
    out: &'w mut dyn Write,
    block: Vec<u8>,
    checksum: u64,
    written: u64,
}

impl<'w> BlockWriter<'w> {
    /// The `preamble` goes before the first block.
    pub fn new(out: &'w mut dyn Write, preamble: &[u8]) -> Result<Self> {
        out.write_all(preamble).map_err(unwritable)?;
        let block = Vec::with_capacity(BLOCK_LEN + CHECKSUM_LEN);
        Ok(Self { out, block, checksum: checksum(0, preamble), written: preamble.len() as u64 })
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        while let Some((part, rest)) = bytes.split_at_checked(BLOCK_LEN - self.block.len()) {
            self.block.extend_from_slice(part);
            self.seal()?;
            bytes = rest;
        }
        self.block.extend_from_slice(bytes);
        Ok(())
    }

    fn seal(&mut self) -> Result<()> {
        self.checksum = checksum(self.checksum, &self.block);
        self.block.extend(self.checksum.to_le_bytes());
        self.out.write_all(&self.block).map_err(unwritable)?;
        self.written += self.block.len() as u64;
        self.block.clear();
        Ok(())
    }

    /// Answers how many bytes were written in all.
    pub fn finish(mut self) -> Result<u64> {
        self.seal()?;
        self.out.flush().map_err(unwritable)?;
        Ok(self.written)
    }
}

fn unwritable(cause: std::io::Error) -> Error {
    Error::system("write the snapshot", cause)
}

/// Appends up to `len` bytes to `bytes`.
pub fn read_up_to(source: &mut dyn Read, len: usize, bytes: &mut Vec<u8>) -> Result<usize> {
    bytes.reserve_exact(len);
    let read = source.take(len as u64).read_to_end(bytes);
    read.map_err(|cause| Error::system("read the snapshot", cause))
}

pub struct BlockReader<'r> {
    source: &'r mut dyn Read,
    block: Vec<u8>,
    position: usize,
    is_last: bool,
    checksum: u64,
    /// Bytes that lay in several blocks.
    joined: Vec<u8>,
    pub read: u64,
}

impl<'r> BlockReader<'r> {
    /// The `preamble` has been read from `source`.
    pub fn new(source: &'r mut dyn Read, preamble: &[u8]) -> Self {
        Self {
            source,
            block: Vec::new(),
            position: 0,
            is_last: false,
            checksum: checksum(0, preamble),
            joined: Vec::new(),
            read: preamble.len() as u64,
        }
    }

    pub fn is_at_end(&mut self) -> Result<bool> {
        if self.position == self.block.len() && !self.is_last {
            self.next_block()?;
        }
        Ok(self.position == self.block.len())
    }

    fn next_block(&mut self) -> Result<()> {
        self.block.clear();
        let len = read_up_to(self.source, BLOCK_LEN + CHECKSUM_LEN, &mut self.block)?;
        let sound = self.block.split_last_chunk::<CHECKSUM_LEN>().and_then(|(block, stored)| {
            Some(u64::from_le_bytes(*stored)).filter(|&sum| sum == checksum(self.checksum, block))
        });
        self.checksum = sound.ok_or_else(|| {
            damaged(format_args!("it is cut short or altered after byte {}", self.read))
        })?;
        self.block.truncate(len - CHECKSUM_LEN);
        (self.position, self.is_last) = (0, self.block.len() < BLOCK_LEN);
        self.read += len as u64;
        Ok(())
    }

    /// The next `len` bytes. Memory is taken only as they turn out to be there.
    pub fn take(&mut self, len: usize) -> Result<&[u8]> {
        if len <= self.block.len() - self.position {
            self.position += len;
            return Ok(&self.block[self.position - len..self.position]);
        }
        self.joined.clear();
        while self.joined.len() < len {
            if self.is_at_end()? {
                return Err(damaged("it ends within a record"));
            }
            let part = (len - self.joined.len()).min(self.block.len() - self.position);
            self.joined.extend_from_slice(&self.block[self.position..][..part]);
            self.position += part;
        }
        Ok(&self.joined)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N)?);
        Ok(array)
    }
}
