//! Which version of a list is current.
//!
//! ```text
//! mark | length | root | expires at, in ms | stale for, in ms | format       64 bits each
//! ```
//! Every version ends with its *mark*, a random word. Bytes are only ever appended, so whoever has
//! that word at that place has the whole version.

use crate::os::clock;
use crate::table::NEVER;
use crate::volumes::{Terms, Volume};
use crate::{Result, value};

pub const MARK_LEN: u64 = 8;
/// The version of the manifest and of the volume's bytes, which hosts on different releases share.
const FORMAT: u64 = 1 << 32 | value::VERSION as u64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Manifest {
    pub mark: [u8; MARK_LEN as usize],
    pub len: u64,
    pub root: u64,
    pub expires_at_ms: u64,
    pub stale_ms: u64,
}

impl Manifest {
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let words: [[u8; 8]; 6] = bytemuck::try_pod_read_unaligned(bytes).ok()?;
        let [_, len, root, expires_at_ms, stale_ms, format] = words.map(u64::from_le_bytes);
        let is_sound =
            format == FORMAT && len >= 2 * MARK_LEN && len.is_multiple_of(8) && root < len;
        is_sound.then_some(Self { mark: words[0], len, root, expires_at_ms, stale_ms })
    }

    pub fn encode(self) -> Vec<u8> {
        let words =
            [self.len, self.root, self.expires_at_ms, self.stale_ms, FORMAT].map(u64::to_le_bytes);
        [&self.mark, words.as_flattened()].concat()
    }

    /// The version that `volume` shows.
    pub fn of(volume: &Volume) -> Result<Self> {
        let (len, expires_at_ms) = (volume.len(), volume.info().expires_at_ms.unwrap_or(NEVER));
        let mark = mark_before(volume, len)?;
        Ok(Self { mark, len, root: volume.root(), expires_at_ms, stale_ms: volume.stale_ms() })
    }

    /// Whether `volume` holds this version, or a later one that grew out of it.
    pub fn is_within(self, volume: &Volume) -> bool {
        self.len <= volume.len()
            && mark_before(volume, self.len).is_ok_and(|mark| mark == self.mark)
    }

    /// Whether it expired more than `stale_ms` ago.
    pub fn is_over(self, stale_ms: u64) -> bool {
        let ends_at_ms = self.expires_at_ms.saturating_add(stale_ms);
        ends_at_ms < NEVER && ends_at_ms <= clock::now_ms()
    }

    /// The time to live on the server, or zero for none.
    pub fn ttl_ms(self) -> u64 {
        let due_ms = self.expires_at_ms.saturating_add(self.stale_ms);
        if due_ms >= NEVER { 0 } else { due_ms.saturating_sub(clock::now_ms()).max(1) }
    }

    pub fn terms(self) -> Terms {
        Terms::new(self.root, self.expires_at_ms, self.stale_ms)
    }
}

fn mark_before(volume: &Volume, end: u64) -> Result<[u8; MARK_LEN as usize]> {
    let mut mark = [0; MARK_LEN as usize];
    volume.copy_to(end.saturating_sub(MARK_LEN) as usize, &mut mark)?;
    Ok(mark)
}

/// Changes with every edit of the list whose manifest is `bytes`, and when it expires.
pub fn list_revision(bytes: Option<&[u8]>) -> u64 {
    let has_expired = bytes.and_then(Manifest::decode).is_some_and(|manifest| manifest.is_over(0));
    bytes.map_or(0, rapidhash::v3::rapidhash_v3) ^ u64::from(has_expired)
}

/// When that revision changes with no announcement.
pub fn next_list_change_ms(bytes: Option<&[u8]>) -> u64 {
    let live = bytes.and_then(Manifest::decode).filter(|manifest| !manifest.is_over(0));
    live.map_or(NEVER, |manifest| manifest.expires_at_ms)
}
