//! Who waits for which lease, kept so that a cycle of waits can be found and broken.
//!
//! A record's key is the waiter, and its value `process id:32 | scope:64 | is a volume:8 | the awaited key`.

use crate::os::clock;
use crate::table::{Body, Draft, Key, NEVER, Party, Space, Table, Tenure};
use crate::{Buffer, Result};

/// Longer cycles are left to `wait`.
const LONGEST_CYCLE: usize = 64;

fn key_of<'k>(table: &Table, waiter: &'k Party) -> Key<'k> {
    Key::new(table.member.region, Space::Wait, 0, &waiter.0)
}

pub(super) fn record(table: &Table, waiter: Party, awaited: &Key) -> Result<()> {
    let head =
        [&waiter.0[..4], &awaited.scope.to_le_bytes(), &[(awaited.space == Space::Volume).into()]]
            .concat();
    let draft = Draft::new(key_of(table, &waiter), Body::Bytes(&head, awaited.bytes), NEVER);
    table.edit(&draft.key, |editor| {
        editor.put(editor.find(&draft.key)?, &draft, None, clock::now_ms()).map(drop)
    })
}

pub(super) fn erase(table: &Table, waiter: Party) -> Result<()> {
    let key = key_of(table, &waiter);
    table.edit(&key, |editor| {
        Ok(editor.find(&key)?.map_or(Ok(()), |record| editor.remove(record))?)
    })
}

/// Whether `holder` is waiting, directly or through others, for a lease of `waiter`'s.
pub(super) fn lead_back_to(table: &Table, mut holder: Party, waiter: Party) -> Result<bool> {
    let mut buffer = Buffer::new();
    for _ in 0..LONGEST_CYCLE {
        let record = table.read(&key_of(table, &holder), |seen| buffer.fill(seen.item))?;
        let awaited = record.and_then(|copied| buffer.value(copied).get(4..)?.split_first_chunk());
        let Some((scope, [is_volume, bytes @ ..])) = awaited else { break };
        let space = if *is_volume == 0 { Space::Lease } else { Space::VolumeLease };
        let lease = Key::new(table.member.region, space, u64::from_le_bytes(*scope), bytes);
        match table.read(&lease, |seen| Tenure::of(seen.item).map(|tenure| tenure.holder))? {
            Some(next) if next == waiter => return Ok(true),
            Some(next) => holder = next,
            None => break,
        }
    }
    Ok(false)
}
