//! Commands on their way to Memcached, sent with as few system calls and copies as will do.

use std::io::{self, IoSlice, Write};

/// From this length on, copying a piece costs more than handing it to the kernel by itself.
const LONG_PIECE_LEN: usize = 4 << 10;
/// `IOV_MAX` on Linux and on macOS.
const SLICES_AT_ONCE: usize = 1024;

pub struct Outbox<'a> {
    pub copied: Vec<u8>,
    /// Each with its place in `copied`.
    borrowed: Vec<(usize, &'a [u8])>,
}

impl<'a> Outbox<'a> {
    pub fn new() -> Self {
        Self { copied: Vec::with_capacity(512), borrowed: Vec::new() }
    }

    pub fn push(&mut self, piece: &'a [u8]) {
        if piece.len() < LONG_PIECE_LEN {
            self.copied.extend_from_slice(piece);
        } else {
            self.borrowed.push((self.copied.len(), piece));
        }
    }

    pub fn send(self, stream: &mut impl Write) -> io::Result<()> {
        let (mut slices, mut start) = (Vec::with_capacity(self.borrowed.len() * 2 + 1), 0);
        for (place, piece) in self.borrowed {
            slices.extend([&self.copied[start..place], piece].map(IoSlice::new));
            start = place;
        }
        slices.push(IoSlice::new(&self.copied[start..]));
        slices.retain(|slice| !slice.is_empty());
        let mut unsent = &mut slices[..];
        while !unsent.is_empty() {
            match stream.write_vectored(&unsent[..unsent.len().min(SLICES_AT_ONCE)])? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                len => IoSlice::advance_slices(&mut unsent, len),
            }
        }
        stream.flush()
    }
}
