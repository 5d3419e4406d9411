//! The volume of a list that is being created.

use crate::volumes::{Append, NewVolume, next_offset};
use crate::{Error, ErrorKind, Result};
use std::collections::VecDeque;

const MAX_LIST_LEN: u64 = 2 << 30;

/// Goes on counting once the store is full, so that the error can name the size needed. After a
/// timeout it keeps the blocks instead, so that its builder is never left halfway through a step.
pub struct Measured {
    pub volume: Result<NewVolume>,
    pub len: u64,
    timeout: Option<Error>,
    backlog: VecDeque<Vec<u8>>,
}

impl Measured {
    pub fn new(volume: Result<NewVolume>) -> Self {
        let len = volume.as_ref().map_or(0, NewVolume::len);
        Self { volume, len, timeout: None, backlog: VecDeque::new() }
    }

    /// Fails while a timeout is keeping blocks out of the volume.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.timeout.clone().map_or(Ok(()), Err)
    }

    /// Waits again to write those blocks.
    pub fn catch_up(&mut self) -> Result<()> {
        while let Some(block) = self.backlog.front() {
            write(&mut self.volume, block)?;
            self.backlog.pop_front();
        }
        self.timeout = None;
        Ok(())
    }
}

fn write(volume: &mut Result<NewVolume>, bytes: &[u8]) -> Result<()> {
    match volume.as_mut().map(|volume| volume.append(bytes)) {
        Ok(Err(error)) if error.kind() == ErrorKind::Full => *volume = Err(error),
        Ok(Err(error)) => return Err(error),
        _ => {}
    }
    Ok(())
}

impl Append for Measured {
    fn append(&mut self, bytes: &[u8]) -> Result<u64> {
        match self.check().and_then(|()| write(&mut self.volume, bytes)) {
            Err(error) if error.kind() == ErrorKind::Timeout => {
                self.timeout = Some(error);
                self.backlog.push_back(bytes.to_vec());
            }
            result => result?,
        }
        let offset = next_offset(self.len, bytes.len() as u64);
        self.len = offset + bytes.len().next_multiple_of(8) as u64;
        if self.len > MAX_LIST_LEN {
            return Err(Error::new(ErrorKind::Full, "a list may take 2 GB; split this one"));
        }
        Ok(offset)
    }
}

#[cfg(test)]
mod tests {
    use crate::lists::{ListOptions, Query};
    use crate::table::{Clock, Key, Space};
    use crate::value::{Writer, from_json, to_json};
    use crate::{ErrorKind, Expiry, Result, Settings, Store};
    use std::time::Duration;

    #[test]
    fn a_creation_that_timed_out_for_room_is_resumed_with_no_record_lost() -> Result<()> {
        let timeout = Duration::from_millis(20);
        // The smallest store has one lock for all keys.
        let store =
            Store::temporary(&Settings { size: Some(1 << 20), timeout, ..Settings::default() })?;
        let options = ListOptions { chunk_size: Some(7), ..ListOptions::default() };
        let mut builder = store.lists().create(b"list", &options)?;
        for key in 0..2000_u32 {
            store.cache().set(&key.to_le_bytes(), &vec![0; 1000], Expiry::Never)?;
        }
        let texts: Vec<_> = (0..400).map(|n| format!(r#""{n:01000}x""#)).collect();
        let records: Vec<_> =
            texts.iter().map(|text| from_json(text.as_bytes()).unwrap()).collect();
        let table = store.table(Clock::default())?;
        let refusal = table
            .edit(&Key::new(table.member.region, Space::Volume, 0, b"other"), |_| {
                Ok(records.iter().find_map(|record| builder.push(record).err()))
            })?;
        assert_eq!(refusal.map(|error| error.kind()), Some(ErrorKind::Timeout));
        assert!(builder.try_finish().is_err());

        builder.resume()?;
        records[builder.len() as usize..].iter().try_for_each(|record| builder.push(record))?;
        let rows = to_json(builder.finish()?.rows(&Query::new(), &mut Writer::new())?)?;
        assert!(rows == format!("[{}]", texts.join(",")));
        Ok(())
    }
}
