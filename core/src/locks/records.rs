//! Sessions and locks as they travel to a file or to a successor store.
//!
//! ```text
//! kind:8 | expires at, in ms:64 | key length:32 | value length:32 | key | value      repeated
//! ```
//! The kind is a position in the list of spaces that the keeper gives.

use crate::os::clock;
use crate::store::kept::{Emit, Restore};
use crate::table::{MAX_KEY_LEN, NEVER, Space, Table};
use crate::{Buffer, Error, ErrorKind, Result};

const BATCH_LEN: usize = 256 << 10;

pub(crate) struct Record<'a> {
    pub space: Space,
    pub expires_at_ms: u64,
    pub key: &'a [u8],
    pub value: &'a [u8],
}

pub(crate) fn damaged() -> Error {
    Error::new(ErrorKind::Damaged, "the saved sessions are damaged; save them again")
}

pub(crate) fn dump(from: Table, spaces: &[Space], emit: &mut Emit) -> Result<u64> {
    let (mut count, mut key, mut buffer) = (0, Vec::new(), Buffer::new());
    for shard in 0..from.member.region.shards().len() as u32 {
        let (mut batches, mut batch) = (Vec::new(), Vec::new());
        from.each_in_shard(shard, spaces, |space, item| {
            key.clear();
            item.append_key_to(&mut key)?;
            let copied = buffer.fill(item)?;
            let value = buffer.value(copied);
            batch.push(spaces.iter().take_while(|&&other| other != space).count() as u8);
            batch.extend(item.expires_at_ms().to_le_bytes());
            batch.extend((key.len() as u32).to_le_bytes());
            batch.extend((value.len() as u32).to_le_bytes());
            batch.extend_from_slice(&key);
            batch.extend_from_slice(value);
            count += 1;
            if batch.len() >= BATCH_LEN {
                batches.push(std::mem::take(&mut batch));
            }
            Ok(())
        })?;
        batches
            .iter()
            .chain([&batch])
            .filter(|batch| !batch.is_empty())
            .try_for_each(|b| emit(b))?;
    }
    Ok(count)
}

fn parse<'a>(bytes: &mut &'a [u8], spaces: &[Space]) -> Option<Record<'a>> {
    let space = *spaces.get(usize::from(*bytes.split_off_first()?))?;
    let expires_at_ms = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?).min(NEVER);
    let mut length = || Some(u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?) as usize);
    let (key_len, value_len) = (length().filter(|&len| len <= MAX_KEY_LEN)?, length()?);
    let (key, value) = (bytes.split_off(..key_len)?, bytes.split_off(..value_len)?);
    Some(Record { space, expires_at_ms, key, value })
}

type Put = fn(Table, Record) -> Result<()>;

struct Restoring<'r> {
    to: Table<'r>,
    spaces: &'static [Space],
    put: Put,
}

/// Gives `put` each record that has not expired.
pub(crate) fn restore<'r>(
    to: Table<'r>,
    spaces: &'static [Space],
    put: Put,
) -> Box<dyn Restore + 'r> {
    Box::new(Restoring { to, spaces, put })
}

impl Restore for Restoring<'_> {
    fn push(&mut self, mut batch: &[u8]) -> Result<()> {
        while !batch.is_empty() {
            let record = parse(&mut batch, self.spaces).ok_or_else(damaged)?;
            if record.expires_at_ms > clock::now_ms() {
                (self.put)(self.to, record)?;
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
