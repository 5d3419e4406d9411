//! What Memcached's replies are made of: lines, and blocks of a given length.

use std::io::{self, BufRead, BufReader, Read};

const READ_AHEAD: usize = 32 << 10;
/// No line of its protocol comes near it.
const LONGEST_LINE: u64 = 1 << 20;

pub struct Inbox<S>(BufReader<S>);

pub fn garbled() -> io::Error {
    io::Error::other("its reply is in another protocol")
}

fn closed() -> io::Error {
    io::Error::other("it closed the connection")
}

impl<S: Read> Inbox<S> {
    pub fn new(stream: S) -> Self {
        Self(BufReader::with_capacity(READ_AHEAD, stream))
    }

    pub fn stream(&self) -> &S {
        self.0.get_ref()
    }

    pub fn stream_mut(&mut self) -> &mut S {
        self.0.get_mut()
    }

    /// Shows the next line, without its end, to `parse`.
    #[inline]
    pub fn line<T>(&mut self, parse: impl FnOnce(&[u8]) -> io::Result<T>) -> io::Result<T> {
        let parse = |line: &[u8]| parse(line.strip_suffix(b"\r\n").ok_or_else(garbled)?);
        let arrived = self.0.fill_buf()?;
        if let Some(last) = arrived.iter().position(|&byte| byte == b'\n') {
            let parsed = parse(&arrived[..=last]);
            self.0.consume(last + 1);
            return parsed;
        }
        let mut line = Vec::new();
        self.0.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)?;
        if line.ends_with(b"\n") { parse(&line) } else { Err(closed()) }
    }

    /// The next `len` bytes, which a line's end follows.
    pub fn block(&mut self, len: u32) -> io::Result<Vec<u8>> {
        let len = len as usize;
        let mut block = self.0.buffer()[..self.0.buffer().len().min(len + 2)].to_vec();
        self.0.consume(block.len());
        if block.len() < len + 2 {
            let arrived = block.len();
            block.try_reserve_exact(len + 2 - arrived)?;
            block.resize(len + 2, 0);
            self.0.read_exact(&mut block[arrived..]).map_err(|cause| match cause.kind() {
                io::ErrorKind::UnexpectedEof => closed(),
                _ => cause,
            })?;
        }
        if !block.ends_with(b"\r\n") {
            return Err(garbled());
        }
        block.truncate(len);
        Ok(block)
    }
}

pub fn number<T: std::str::FromStr>(digits: &[u8]) -> io::Result<T> {
    str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).ok_or_else(garbled)
}
