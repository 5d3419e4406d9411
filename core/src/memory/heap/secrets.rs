//! The secrets with which the structures hash names. They are not the cache's, so that they can go
//! with the data into another store, where it then arrives in order.

use super::Heap;
use rapidhash::v3::{RapidSecrets, rapidhash_v3_seeded};

/// The first is zero until they are chosen.
pub type Secrets = [u64; 8];

impl Heap<'_> {
    #[inline(always)]
    pub fn secrets(&self) -> Secrets {
        std::array::from_fn(|index| self.state.secrets[index].get())
    }

    /// For a heap that holds nothing.
    pub fn set_secrets(&mut self, mut secrets: Secrets) {
        secrets[0] |= 1;
        self.state.secrets.iter().zip(secrets).rev().for_each(|(word, secret)| word.set(secret));
    }

    #[cold]
    pub(super) fn choose_secrets(&mut self) {
        let RapidSecrets { seed, secrets: [a, b, c, d, e, f, g] } =
            RapidSecrets::seed(self.own_hash(b"secrets"));
        self.set_secrets([seed, a, b, c, d, e, f, g]);
    }

    #[inline(always)]
    pub fn hash(&self, name: &[u8]) -> u64 {
        let [seed, secrets @ ..] = self.secrets();
        rapidhash_v3_seeded(name, &RapidSecrets { seed, secrets })
    }

    /// A hash that no other store shares.
    pub fn own_hash(&self, bytes: &[u8]) -> u64 {
        rapidhash_v3_seeded(bytes, &self.member.region.secrets)
    }
}
