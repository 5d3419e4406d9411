//! What the processes of a host tell each other about the store's remote.
//!
//! ```text
//! lease    epoch:23 | freshness proved at, in ms:40
//! scope    1 | epoch:23 | release ^ epoch's hash:40    of a local copy; no `release` has the top bit
//! ```
//! The epoch is part of every copy's scope, so advancing it drops them all.

use crate::os::{Word32, Word64, clock, shared_struct};

const TIME_BITS: u32 = 40;
const TIME: u64 = (1 << TIME_BITS) - 1;
const COPY: u64 = 1 << 63;
/// The bits of a release's scope that tell it from others, on every host.
pub const RELEASE_MASK: u64 = TIME;

pub fn is_copy(scope: u64) -> bool {
    scope & COPY != 0
}

shared_struct! {
    #[repr(align(64))]
    pub struct Board {
        lease: Word64,
        /// The hash of the primaries that the listener hears from.
        pub topology: Word64,
        /// The listener's process id, above a number that no earlier listener had.
        pub listener: Word64,
        pub listener_seen_at_ms: Word64,
        /// The hash of the address and the store's name, or zero while the store has no remote.
        pub identity: Word64,
        /// Counts the times that a listener has connected.
        pub hearings: Word32,
        /// The address as it is shown, padded with zeros.
        address: [Word64; 26],
        /// For some nodes: `hash:24 | not to be tried until, in ms:40`.
        pub breakers: [Word64; 32],
        /// Each counts the invalidations of the keys that hash to it.
        pub disturbances: [Word32; 448],
        /// The processes that use the remote, by slot. Of those that share a word, it has the latest.
        pub users: [Word32; 64],
    }
}

impl Board {
    /// The scope of `release`'s copies, if their freshness was proved in the last `lease_ms`.
    #[inline(always)]
    pub fn fresh_scope(&self, release: u64, lease_ms: u64) -> Option<u64> {
        let lease = self.lease.get();
        let age_ms = clock::now_ms().wrapping_sub(lease) & TIME;
        (age_ms < lease_ms).then_some(Self::scope_in(lease, release))
    }

    pub fn scope(&self, release: u64) -> u64 {
        Self::scope_in(self.lease.get(), release)
    }

    /// The scope of `release`'s copies in the epoch of a lease, or of another scope.
    ///
    /// The index tells keys apart by the low bits. Were those the same in every epoch, a key's
    /// dropped copies would pile up in its bucket, in front of the one that counts.
    #[inline(always)]
    pub fn scope_in(word: u64, release: u64) -> u64 {
        let epoch = (word & !COPY) >> TIME_BITS;
        COPY | word & !TIME | (release ^ epoch.wrapping_mul(0x9E37_79B9_7F4A_7C15)) & RELEASE_MASK
    }

    /// Records that no change made before `time_ms` is missing from the copies, unless the caller
    /// has lost the right to say so.
    pub fn prove(&self, time_ms: u64, is_entitled: impl FnOnce() -> bool) -> bool {
        let lease = self.lease.get();
        is_entitled() && self.lease.replace_if(lease, lease & !TIME | time_ms & TIME)
    }

    /// Drops every copy, and stops more from being served until the next proof.
    pub fn advance_epoch(&self) {
        let long_ago = clock::now_ms().wrapping_sub(TIME / 2) & TIME;
        self.lease.update(|lease| (lease & !TIME).wrapping_add(1 << TIME_BITS) & !COPY | long_ago);
    }

    pub fn address(&self) -> String {
        let bytes = self.address.iter().flat_map(|word| word.get().to_le_bytes());
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into()
    }

    pub fn set_address(&self, address: &str) {
        let mut bytes = address.bytes().chain(std::iter::repeat(0));
        for word in &self.address {
            word.set(u64::from_le_bytes(std::array::from_fn(|_| bytes.next().unwrap_or(0))));
        }
    }

    /// A store's successor has the same remote.
    pub fn inherit(&self, earlier: &Self) {
        self.set_address(&earlier.address());
        self.identity.set(earlier.identity.get());
    }
}
