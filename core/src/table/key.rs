//! A key, with its keyspace and its hash.

use super::Space;
use crate::memory::Region;
use rapidhash::v3::rapidhash_v3_inline;

/// The longest key, in bytes.
pub const MAX_KEY_LEN: usize = (1 << 20) - 1;

#[derive(Clone, Copy)]
pub struct Key<'k> {
    pub bytes: &'k [u8],
    /// The hash of a `release`, or zero for none.
    pub scope: u64,
    pub space: Space,
    pub(super) hash: u64,
}

impl<'k> Key<'k> {
    #[inline(always)]
    pub fn new(region: &Region, space: Space, scope: u64, bytes: &'k [u8]) -> Self {
        let hash = rapidhash_v3_inline::<true, true, false>(bytes, &region.secrets) ^ scope;
        Self { bytes, scope, space, hash }
    }

    /// A cache key that is good only for comparing with an item.
    #[inline(always)]
    pub(super) fn unhashed(scope: u64, bytes: &'k [u8]) -> Self {
        Self { bytes, scope, space: Space::Cache, hash: 0 }
    }

    #[inline(always)]
    pub fn lease(&self) -> Self {
        let is_volume = matches!(self.space, Space::Volume | Space::VolumeLease);
        Self { space: if is_volume { Space::VolumeLease } else { Space::Lease }, ..*self }
    }

    pub fn in_space(&self, space: Space) -> Self {
        Self { space, ..*self }
    }

    pub fn vacancy(&self) -> Self {
        let is_volume = self.space == Space::Volume;
        Self { space: if is_volume { Space::VolumeVacancy } else { Space::Vacancy }, ..*self }
    }

    /// Tells this key at `version` from others, in this store or another, all but certainly.
    pub fn fingerprint(&self, version: [u64; 2]) -> u64 {
        self.hash ^ rapidhash::v3::rapidhash_v3(version.map(u64::to_le_bytes).as_flattened())
    }

    #[inline(always)]
    pub fn shard(&self, region: &Region) -> u32 {
        Self::shard_of(self.hash, region)
    }

    #[inline(always)]
    pub(super) fn shard_of(hash: u64, region: &Region) -> u32 {
        (hash >> 32) as u32 & (region.shards().len() as u32 - 1)
    }
}
